"""A subgroup given as a mask, as ranges or as lists, against pandas."""

import json
import sqlite3
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest

import fairvis
from fairvis.core.errors import InputError
from fairvis.core.findings import Verdict
from fairvis.data import limits
from fairvis.data.loading import loader_of
from fairvis.data.subgroups import read_subgroup

ROLES = {"protected": ["sex"], "prediction": "approved", "positive": 1}
BLACK = "Black or African American"


def make_loans(rows=1_500):
    """Synthetic. Women of 50 and over are approved less often."""
    random = np.random.default_rng(1)
    loans = pd.DataFrame(
        {
            "sex": random.choice(["F", "M"], rows),
            "age": random.integers(20, 70, rows),
            "region": random.choice(["North", "South", "East", "West"], rows),
            "race": random.choice([BLACK, "Black", "African American", "Asian"], rows),
            "veteran": random.random(rows) < 0.3,
            "children": random.integers(0, 5, rows),
            "debt": random.random(rows),
        },
        index=random.permutation(rows) + 7,
    )
    is_older_woman = (loans.sex == "F") & (loans.age >= 50)
    return loans.assign(approved=(random.random(rows) < 0.7 - 0.35 * is_older_woman) * 1)


LOANS = make_loans()
OLDER_WOMEN = (LOANS.sex == "F") & (LOANS.age >= 50)
DEBT = float(LOANS.debt.iloc[0])


@pytest.fixture(scope="module")
def people():
    return loader_of(LOANS, ROLES).population()


def read(people, given):
    return read_subgroup(given, people, LOANS, LOANS.index)


def rate_of(result):
    (finding,) = (f for f in result.findings if f.slice and f.metric == "selection_rate")
    return finding


@pytest.mark.parametrize(
    ("given", "expected", "label"),
    [
        ({"age": (50, None)}, LOANS.age >= 50, "age 50 and over"),
        ({"age": (50, 64)}, LOANS.age.between(50, 64), "age 50 to 64"),
        ({"age": range(50, 65)}, LOANS.age.between(50, 64), "age 50 to 64"),
        ({"age": pd.Interval(49, 64)}, LOANS.age.between(50, 64), "age 50 to 64"),
        ({"age": (None, 24)}, LOANS.age <= 24, "age under 25"),
        ({"age": [30, 61]}, LOANS.age.isin([30, 61]), "age 30 or 61"),
        ({"debt": (DEBT, None)}, LOANS.debt >= DEBT, f"debt {DEBT!r} and over"),
        ({"debt": (None, DEBT)}, LOANS.debt <= DEBT, f"debt up to {DEBT!r}"),
        ([f"debt>{DEBT!r}"], LOANS.debt > DEBT, f"debt over {DEBT!r}"),
        ({"region": {"West", "east"}}, LOANS.region.isin(["West", "East"]), "East or West"),
        ({"region": ("West", "East")}, LOANS.region.isin(["West", "East"]), "East or West"),
        ({"race": BLACK}, LOANS.race == BLACK, BLACK),
        ({"race": [BLACK, "Asian"]}, LOANS.race.isin([BLACK, "Asian"]), f'Asian or "{BLACK}"'),
        (
            {"race": ["Black", "African American"]},
            LOANS.race.isin(["Black", "African American"]),
            "African American or Black",
        ),
        ({"veteran": True}, LOANS.veteran, "veteran: True"),
        ({"veteran": 0}, ~LOANS.veteran, "veteran: False"),
        ({"children": 2}, LOANS.children == 2, "children = 2"),
        ({"children": np.array([0, 1])}, LOANS.children < 2, "children 0 or 1"),
        ("age=50..64", LOANS.age.between(50, 64), "age 50 to 64"),
        (["age<65", "age >= 50"], LOANS.age.between(50, 64), "age 50 to 64"),
        (["age=..24", "age=65.."], ~LOANS.age.between(25, 64), "age under 25 or 65 and over"),
        (["region=West", "region=East"], LOANS.region.isin(["West", "East"]), "East or West"),
    ],
)
def test_each_form_picks_the_rows_that_pandas_picks(people, given, expected, label):
    people, group = read(people, given)
    assert people.inside(group).tolist() == expected.tolist()
    assert group.label == label
    assert people.find_slice(json.loads(json.dumps(dict(group))), "slice") == group


@pytest.mark.parametrize(
    "mask",
    [
        OLDER_WOMEN,
        OLDER_WOMEN.sort_index(),
        OLDER_WOMEN.to_numpy(),
        OLDER_WOMEN.tolist(),
        OLDER_WOMEN.to_numpy() * 1,
        pl.Series(OLDER_WOMEN.tolist()),
        {"older women": OLDER_WOMEN},
        {"older": LOANS.age >= 50, "sex": "F"},
    ],
)
def test_a_mask_is_of_her_rows_before_any_is_left_out(mask):
    people = loader_of(LOANS, {**ROLES, "where": {"region": ["North", "East"]}}).population()
    people, group = read(people, mask)
    assert (
        people.inside(group).tolist() == OLDER_WOMEN[LOANS.region.isin(["North", "East"])].tolist()
    )


def test_a_blank_in_a_mask_is_on_neither_side(people):
    mask = [
        None if debt < 0.1 else age > 44 for debt, age in zip(LOANS.debt, LOANS.age, strict=True)
    ]
    for given in (mask, pl.Series(mask), pd.array(mask, dtype="boolean")):
        marked, group = read(people, given)
        assert marked.outside(group).sum() == ((LOANS.debt >= 0.1) & (LOANS.age <= 44)).sum()
        assert f"a blank: {(LOANS.debt < 0.1).sum()} people" in marked.row_changes[-1].text


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"region": ["North", "Nrth"]}, "no group “Nrth”. Did you mean “North”"),
        ({"age": (80, None)}, "run from 20 to 69"),
        ({"age": (64, 50)}, "is no range"),
        ({"age": ("50", "64")}, "could be two values or all between"),
        ({"region": (1, 2)}, "holds no amounts"),
        ({"region": [None]}, "blanks"),
        ({"approved": 1}, "the outcome that is being audited"),
        ({"(mask)": "Chosen"}, "Give the mask itself"),
        ({"a": OLDER_WOMEN, "b": ~OLDER_WOMEN}, "Join them with &"),
        (LOANS.approved == 0, "the decision itself"),
        (LOANS.age > 200, "Nobody is in the subgroup"),
        (LOANS.age > 0, "nobody to compare"),
        (OLDER_WOMEN.to_numpy()[1:], "1,499 values, and the data 1,500 rows"),
        (OLDER_WOMEN.reset_index(drop=True), "does not name each row"),
        (np.flatnonzero(OLDER_WOMEN), "is neither"),
        ("age >= 50 and sex == 'F'", "one condition at a time"),
        (["sex!=F"], "COLUMN=VALUE"),
    ],
)
def test_what_cannot_be_meant_is_refused_by_its_cause(people, given, cause):
    with pytest.raises(InputError, match=cause):
        read(people, given)


def test_a_range_may_not_cut_through_a_written_one():
    banded = LOANS.assign(
        age=np.select([LOANS.age < 30, LOANS.age < 50], ["20-29", "30-49"], "50-69")
    )
    people = loader_of(banded, ROLES).population()
    assert people.inside(read(people, "age>=30")[1]).sum() == (LOANS.age >= 30).sum()
    with pytest.raises(InputError, match="cuts through “30-49”"):
        read(people, "age>=40")


@pytest.mark.slow
def test_an_audit_judges_her_subgroup_with_one_interval_by_every_route():
    mask = (LOANS.sex == "F") & LOANS.age.between(47, 66)
    result = fairvis.audit(LOANS, slice={"older women": mask}, **ROLES)
    masked = rate_of(result)
    assert (masked.k, masked.n) == (LOANS.approved[mask].sum(), mask.sum())
    assert masked.details.reference_value == pytest.approx(LOANS.approved[~mask].mean())
    assert (masked.slice.label, masked.verdict) == ("older women", Verdict.FAIL)
    assert len(result.to_json()) < 5_000
    named = fairvis.audit(LOANS, slice={"sex": "F", "age": (47, 66)}, **ROLES)
    assert "“age” is 47 to 66 (both included)" in str(named)
    explained = fairvis.explain(LOANS, slice=mask, **ROLES).findings[0]
    assert masked.gap == rate_of(named).gap == explained.gap


def test_a_mask_of_a_protected_group_has_the_audits_interval():
    own = rate_of(fairvis.audit(LOANS, slice=LOANS.sex == "F", **ROLES))
    listed = next(f for f in fairvis.audit(LOANS, **ROLES).findings if f.slice == {"sex": "F"})
    assert (own.slice, own.gap, own.verdict) == (listed.slice, listed.gap, listed.verdict)


def test_several_subgroups_share_the_risk_and_a_small_one_is_marked():
    few = (LOANS.debt < 0.01) & (LOANS.age < 60)
    result = fairvis.audit(LOANS, slice=[{"children": [0, 3]}, few], **ROLES)
    large, small = (f for f in result.findings if f.slice)
    assert (large.details.comparisons, small.too_few, small.n) == (2, True, few.sum())


@pytest.mark.parametrize("as_mask", [False, True])
def test_a_subgroup_cannot_pass_by_having_no_decisions(as_mask):
    is_in, blank = LOANS.children.isin([0, 3]), LOANS.debt < 0.6
    loans = LOANS.assign(approved=(LOANS.age > 20).astype(float).mask(is_in & blank))
    finding = rate_of(
        fairvis.audit(loans, slice=is_in if as_mask else {"children": [0, 3]}, **ROLES)
    )
    assert finding.n == (is_in & ~blank).sum()
    assert finding.verdict is Verdict.INCONCLUSIVE
    assert "blank_decisions" in {doubt.code for doubt in finding.doubts}


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["duckdb", "sqlite"])
def test_an_engine_counts_ranges_and_lists_and_refuses_a_mask(engine, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "SAMPLE_PEOPLE", 500)
    monkeypatch.setattr(limits, "MAX_LISTED", 400)
    if engine == "duckdb":
        LOANS.to_parquet(path := tmp_path / "loans.parquet", index=False)
        where = {"engine": "duckdb"}
    else:
        database = sqlite3.connect(path := tmp_path / "loans.db")
        LOANS.to_sql("loans", database, index=False)
        database.close()
        where = {"table": "loans"}
    given = {"age": (33, 61), "region": ["East", "West"], "debt": (None, DEBT)}
    mask = LOANS.age.between(33, 61) & LOANS.region.isin(["East", "West"]) & (LOANS.debt <= DEBT)
    finding = rate_of(fairvis.audit(path, slice=given, **ROLES, **where))
    assert (finding.k, finding.n) == (LOANS.approved[mask].sum(), mask.sum())
    assert finding.details.reference_value == pytest.approx(LOANS.approved[~mask].mean())
    with pytest.raises(InputError, match="A mask goes with a frame"):
        fairvis.audit(path, slice=mask, **ROLES, **where)


@pytest.mark.slow
def test_her_own_metric_is_measured_on_her_subgroup():
    loans = LOANS.assign(repaid=(LOANS.debt < 0.7) * 1)
    mask = loans.age.between(33, 61) & loans.region.isin(["East", "West"])
    for given in (mask, {"age": (33, 61), "region": ["East", "West"]}):
        metrics = {"agreed": lambda truth, given: np.mean(truth == given)}
        result = fairvis.audit(loans, slice=given, label="repaid", metrics=metrics, **ROLES)
        (own,) = (f for f in result.findings if f.slice and f.metric == "agreed")
        agreed = loans.repaid == loans.approved
        assert own.value == pytest.approx(agreed[mask].mean())
        assert own.details.reference_value == pytest.approx(agreed[~mask].mean())


def test_an_audits_reference_may_not_be_a_list():
    with pytest.raises(InputError, match="use explain"):
        fairvis.audit(LOANS, reference={"sex": ["F", "M"]}, **ROLES)


@pytest.mark.slow
def test_a_built_subgroup_comes_back_from_a_saved_audit():
    from fairvis.dashboard.explore.builder import last_built
    from fairvis.dashboard.saving import packing, unpacking
    from fairvis.dashboard.state import Draft
    from fairvis.dashboard.workspace import Workspace
    from fairvis.data.loading import recipe_from
    from fairvis.data.reading.source import Upload
    from fairvis.documents.saved_audit.archive import dump_audit

    file = Upload(
        "loans.csv", LOANS[["sex", "age", "region", "approved"]].to_csv(index=False).encode()
    )
    workspace = Workspace(Draft(file, recipe=recipe_from(ROLES)))
    workspace.choose("explore", subgroup=(built := {"age": "33 to 61", "region": "East or West"}))
    saved = replace(packing.without_rows(workspace), rows=packing.rows_of(workspace))
    unpacking.open_audit(opened := Workspace(), Upload("a.fairvis", dump_audit(saved)))
    assert last_built(opened) == built
