"""The public report, checked from outside: by what a reader of the finished file could work out."""

import io
import re
from itertools import product

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.optimize import Bounds, LinearConstraint, milp

import fairvis
from fairvis import InputError, Verdict
from fairvis.api.studies import open_study
from fairvis.core.blocks import Bullets, IntervalChart, Paragraph
from fairvis.documents import suppression
from fairvis.documents.kinds import AUDIT, build_report
from fairvis.documents.particulars import Particulars
from fairvis.documents.sections import APPENDIX
from fairvis.render import render
from tests.making import COUNTED, counts

SMALL = 10
VALUES = {"sex": ["Women", "Men"], "race": ["Asian", "Black", "White"], "area": ["East", "West"]}


def public(frame, notes="", **choices):
    return build_report(AUDIT, open_study(frame, choices), Particulars(public=True, notes=notes))


def random_table(seed):
    """Every combination, with unknowns, and sizes from none to hundreds."""
    rng = np.random.default_rng(seed)
    names = list(VALUES)[: 1 + seed % 3]
    truths = [0, 1] if seed % 2 else [0]
    levels = [[*VALUES[name], None] for name in names]
    table = pd.DataFrame(product(*levels, truths, [0, 1]), columns=[*names, "truth", "decision"])
    scale = np.repeat(rng.choice([0, 3, 15, 80, 300], len(table) // 2), 2).astype(float)
    scale[table[names].isna().any(axis=1)] *= 0.03
    table["people"] = rng.poisson(scale * rng.uniform(0.2, 1, len(table)))
    for place in (0, 1):
        is_sure = np.all([table[name] == VALUES[name][place] for name in names], axis=0)
        table.loc[is_sure, "people"] += rng.choice([1, 40], is_sure.sum())
    roles = {"protected": names, "prediction": "decision", "positive": 1, "count": "people"}
    return table, roles | ({"label": "truth", "label_positive": 1} if seed % 2 else {})


def published(document, table):
    """Each "k of n" in the report, as a pair of (which rows are summed, their sum)."""
    sums = {
        "Selection rate": (table.decision == 1, table.people >= 0),
        "False negative rate": ((table.decision == 0) & (table.truth == 1), table.truth == 1),
    }
    found = []

    def add(metric, inside, text):
        for pair in re.findall(r"([\d,]+) of ([\d,]+)", text):
            found.extend(
                (inside & rows, int(count.replace(",", "")))
                for rows, count in zip(sums[metric], pair, strict=True)
            )

    for before, block in zip(document.blocks, document.blocks[1:], strict=False):
        if isinstance(block, Paragraph) and getattr(before, "text", None) in sums:
            add(before.text, True, block.text)
        if isinstance(block, IntervalChart):
            metric, columns = block.title.split(" by ")
            for row in block.rows:
                values = zip(columns.split(" × "), row.label.split(" · "), strict=True)
                add(metric, np.all([table[c] == v for c, v in values], axis=0), row.cells[0].detail)
    return found


def small_counts(table, names):
    """The rows behind every count of 1 to 9 people, in any margin, by any outcome."""
    outcomes = [table.people >= 0]
    outcomes += [table[column] == value for column in ("truth", "decision") for value in (0, 1)]
    outcomes += [(table.truth == t) & (table.decision == d) for t, d in product((0, 1), repeat=2)]
    cells, filled = [np.ones(len(table), dtype=bool)], table.fillna("?")
    for pair in {tuple(sorted({a, b})) for a, b in product(names, repeat=2)}:
        cells += [filled.index.isin(rows.index) for _, rows in filled.groupby(list(pair))]
    every = np.unique([cell & outcome for cell in cells for outcome in outcomes], axis=0)
    sizes = every @ table.people.to_numpy()
    return every[(sizes > 0) & (sizes < SMALL)]


def greatest(rows, known, table, names):
    """The most that a count can be, for a reader who also knows which combinations are empty."""
    exists = table.fillna("?").groupby(names).people.transform("sum") > 0
    totals = [total for _, total in known]
    matrix = np.array([each for each, _ in known], dtype=float).reshape(-1, len(table))
    solved = milp(
        -rows.astype(float),
        constraints=[
            LinearConstraint(matrix, totals, totals),
            LinearConstraint(rows, 0, SMALL * 9),
        ],
        bounds=Bounds(0, np.where(exists, np.inf, 0)),
        integrality=1,
    )
    return round(-solved.fun)


@pytest.mark.parametrize(
    ("seed", "is_exact"),
    [
        *((seed, True) for seed in (0, 1, 4)),
        (1, False),
        *(pytest.param(seed, True, marks=pytest.mark.slow) for seed in range(5, 35)),
        *(pytest.param(seed, False, marks=pytest.mark.slow) for seed in (7, 8, 11, 14)),
    ],
)
def test_any_small_count_could_be_ten_or_more_for_all_that_is_published(
    seed, is_exact, monkeypatch
):
    if not is_exact:
        monkeypatch.setattr(suppression, "_MOST_EXACT_CELLS", 0)
    table, roles = random_table(seed)
    document, _ = public(table, **roles)
    known, names = published(document, table), roles["protected"]

    assert all(table.people[rows].sum() == total for rows, total in known)
    for (_, k), (_, n) in zip(known[::2], known[1::2], strict=True):
        assert min(k, n - k) >= SMALL
    for rows in small_counts(table, names):
        assert greatest(rows, known, table, names) >= SMALL


@pytest.mark.parametrize("seed", [1, pytest.param(8, marks=pytest.mark.slow)])
def test_keeping_unmoved_groupings_changes_nothing_that_is_published(seed, monkeypatch):
    table, roles = random_table(seed)
    kept, _ = public(table, **roles)
    monkeypatch.setattr(suppression, "_is_same", lambda *_: False)
    assert public(table, **roles)[0] == kept


def test_the_check_catches_hiding_only_the_small_count():
    table = pd.DataFrame({"sex": ["Women", "Men"], "people": [3, 200]})
    known = [(np.array([True, True]), 203), (np.array([False, True]), 200)]
    assert greatest(np.array([True, False]), known, table, ["sex"]) == 3


def test_two_files_that_differ_in_small_counts_give_the_same_files():
    def files(small, left_out):
        table = counts(Large=(300, 600), Middle=(60, 200), Small=small)
        table.loc[len(table)] = ["Large", None, left_out]
        document, _ = public(table, notes=f"Only {small[0]} were hired.", **COUNTED)
        book = openpyxl.load_workbook(io.BytesIO(render(document, "xlsx").content))
        texts = [render(document, form).content for form in ("md", "html")]
        return document, texts, [list(sheet.values) for sheet in book]

    first, second = files((1, 4), 2), files((6, 8), 7)
    assert first == second
    assert b"60 of 200" in first[1][0]


def test_the_chart_and_the_steps_of_the_first_pages_hold_no_hidden_figure():
    def first_pages(small, other):
        table = counts(Large=(300, 600), Middle=(60, 200), Small=small, Other=other)
        blocks = public(table, **COUNTED)[0].blocks
        return blocks[: blocks.index(APPENDIX)]

    first, second = first_pages((3, 9), (8, 16)), first_pages((4, 8), (7, 17))
    # Equality covers the fields that `repr` leaves out, such as a row's meaning.
    assert first == second
    (chart,) = (block for block in first if isinstance(block, IntervalChart))
    drawn = {row.label: row.estimate.value for row in chart.rows if row.estimate}
    assert drawn == {"Large": 0.5, "Middle": 0.3}
    (steps,) = (" ".join(block.items) for block in first if isinstance(block, Bullets))
    assert "“Middle”" in steps
    assert not re.search(r"\d", steps)


def test_a_bad_outcome_is_published_as_it_happened():
    document, _ = public(counts(Women=(150, 300), Men=(100, 700)), **COUNTED, adverse=True)
    (chart,) = (block for block in document.blocks if isinstance(block, IntervalChart))
    rate, ratio, _ = next(row.cells for row in chart.rows if row.label == "Women")
    assert (rate.detail, ratio.value) == ("150 of 300", pytest.approx(0.5 / (600 / 700)))
    assert chart.rows[0].cells[0].detail == "100 of 700"


def test_a_failure_is_still_told_when_its_counts_are_hidden():
    document, _ = public(counts(Women=(2, 300), Men=(200, 400)), **COUNTED)
    text = render(document, "md").content.decode()
    assert "1 group is treated worse than the limits allow: “Women”" in text
    assert "200 of 400" in text
    assert "300" not in text
    assert "700" not in text


def test_a_verdict_that_would_pin_a_count_is_withheld():
    def verdict(k):
        result = fairvis.audit(counts(Women=(k, 30), Men=(52, 300)), **COUNTED)
        return next(f.verdict for f in result.findings if f.slice == {"group": "Women"})

    assert (verdict(0), verdict(1)) == (Verdict.FAIL, Verdict.INCONCLUSIVE)
    document, _ = public(counts(Women=(0, 30), Men=(52, 300)), **COUNTED)
    text = render(document, "md").content.decode()
    assert "The result for 1 group is withheld" in text
    assert "treated worse" not in text


def test_nothing_is_hidden_where_nothing_is_small():
    document, result = public(counts(Women=(100, 300), Men=(300, 700)), **COUNTED)
    (chart,) = (block for block in document.blocks if isinstance(block, IntervalChart))
    assert {r.label: (r.estimate.value, r.estimate.low, r.verdict) for r in chart.rows} == {
        f.slice.label: (f.value, f.low, f.verdict) for f in result.findings if f.slice
    }
    assert "400 of 1,000" in render(document, "md").content.decode()


def test_weighted_rates_have_no_public_version():
    table = counts(Women=(100, 300), Men=(300, 700)).assign(weight=[1, 2, 1, 2])
    with pytest.raises(InputError, match="survey weights"):
        public(table, weight="weight", **COUNTED)
