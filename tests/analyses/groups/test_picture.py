"""The one picture of all groups: what it draws, what it counts, and how each format shows it."""

import re
from functools import cache
from itertools import product

import pandas as pd
import pytest

import fairvis
from fairvis.analyses.groups import labels
from fairvis.analyses.groups.audit import audit_metric
from fairvis.analyses.groups.overview import leaves_out, overview_chart
from fairvis.analyses.groups.result import GroupAudit
from fairvis.api.studies import open_study
from fairvis.core import block_json
from fairvis.core.blocks import Document, without_links
from fairvis.metrics.catalogue import find_metric
from fairvis.render import render
from fairvis.render.content import as_cell
from fairvis.render.html import html_of
from tests.making import COUNTED, audit_counts, counts

DECIDED = {"prediction": "decision", "positive": "yes", "count": "people"}


def picture(frame, roles, metric="selection_rate", most=14):
    found = GroupAudit.of(open_study(frame, roles))
    audit = audit_metric(found.population, find_metric(found.population, metric), found.settings)
    return overview_chart(found, audit, most)


def crossed(selected, size=1000, **values):
    """Every combination of the values has `size` people, of whom `selected` says how many."""
    rows = [
        (*cell, decision, people)
        for cell in product(*values.values())
        for decision, people in (("yes", selected(*cell)), ("no", size - selected(*cell)))
    ]
    return pd.DataFrame(rows, columns=[*values, "decision", "people"])


@cache
def two_attributes():
    frame = crossed(
        lambda sex, region: {("Female", "North"): 100, ("Male", "South"): 520}.get(
            (sex, region), 500
        ),
        sex=("Female", "Male"),
        region=("North", "South", "West"),
    )
    return picture(frame, DECIDED | {"protected": ["sex", "region"]})


def cells_of(chart, label):
    (row,) = (row for row in chart.rows if row.label == label)
    return dict(zip((each.title for each in chart.columns), map(as_cell, row.cells), strict=True))


def key_of(chart):
    return [mark.words for mark in chart.key]


@pytest.mark.parametrize(
    ("own", "words"),
    [
        ((2000, 10_000), "Outside the limit"),
        ((400, 1000), "Surely behind; may be beyond the limit"),
        ((23, 50), "Can't tell yet"),
        ((4600, 10_000), "Behind, but within the limit"),
        ((4990, 10_000), "Within the limit"),
        ((5, 10), "Too few to judge"),
        ((0, 25), "Few people, but surely behind"),
    ],
)
def test_each_state_has_one_phrase(own, words):
    finding = audit_counts({"Most": (10_000, 20_000), "Ours": own})["Ours"]
    assert labels.mark(finding)[1] == words
    assert not any("confirmed" in remark for remark in labels.remarks(finding))


def test_the_attribute_with_most_groups_makes_no_columns():
    chart = two_attributes()
    assert [row.section for row in chart.rows] == ["region"] * 3 + ["sex"] * 2
    assert {(c.section, c.title) for c in chart.columns[2:]} == {("sex", "Female"), ("sex", "Male")}
    north = cells_of(chart, "North")
    assert (north["Rate"].text, north["Female"].text, north["Male"].text) == ("30%", "10%", "50%")
    assert north["Female"].mark.words == "Outside the limit"
    assert "100 of 1,000" in " ".join(north["Female"].more)
    assert cells_of(chart, "South")["Male"].is_strong
    assert not leaves_out(chart)


def test_a_group_that_fails_on_another_metric_is_not_shown_to_pass():
    # Both groups have a false negative rate of 20%, but 26% of ours are selected, against 50%.
    cells = {"Ours": (800, 200, 1800, 7200), "Theirs": (4000, 1000, 1000, 4000)}
    kinds = (("yes", 1), ("no", 1), ("yes", 0), ("no", 0))
    rows = [(g, *kind, n) for g, own in cells.items() for kind, n in zip(kinds, own, strict=True)]
    frame = pd.DataFrame(rows, columns=["group", "decision", "truth", "people"])
    roles = COUNTED | {"label": "truth", "label_positive": 1}
    chart = picture(frame, roles, "false_negative_rate")
    ours = cells_of(chart, "Ours")
    assert ours["Rate"].text == "20%"
    assert "outside the limit on the selection rate" in ours["Result"].text.lower()
    assert ours["Result"].links[0].metric == "selection_rate"
    assert key_of(chart)[0] == "1 outside the limit"


def test_too_few_people_get_no_figure_until_their_row_is_opened():
    chart = picture(counts(Most=(500, 1000), Others=(490, 1000), Few=(5, 10)), COUNTED)
    few = cells_of(chart, "Few")
    assert (few["Rate"].text, few["Result"].text) == ("", "Too few to judge")
    assert "5 of 10" in " ".join(few["Result"].more)


def test_failures_that_do_not_fit_are_counted():
    groups = {f"Group {n}x": (100 + n, 1000) for n in range(30)} | {"Most": (5000, 10_000)}
    chart = picture(counts(**groups), COUNTED)
    assert [row.label for row in chart.rows[:3]] == ["Most", "Group 0x", "Group 1x"]
    assert len(chart.rows) == 14
    assert key_of(chart)[0] == "30 outside the limit"
    assert chart.note == "Not drawn: 17 groups (17 outside the limit)."
    whole = picture(counts(**groups), COUNTED, most=None)
    assert (len(whole.rows), leaves_out(whole)) == (31, False)


def test_a_failing_three_way_crossing_has_a_row():
    frame = crossed(
        lambda *cell: 3500 if cell == ("Female", "North", "Old") else 5000,
        size=10_000,
        sex=("Female", "Male"),
        region=("North", "South"),
        band=("Old", "Young"),
    )
    chart = picture(frame, DECIDED | {"protected": ["sex", "region", "band"], "depth": 3})
    last = chart.rows[-1]
    assert (last.label, last.cells[1].text) == ("Female · North · Old", "Outside the limit")
    assert "Not drawn: 7 crossings" in chart.note


def test_only_the_cards_hold_the_counts_and_the_screen():
    markup = str(html_of(two_attributes(), lambda *_: None, opens=True))
    shut = re.sub(r"<div id=\"more-.*?</div>", "", markup)
    for words in ("600 of 2,000", "Four-fifths screen"):
        assert words in markup
        assert words not in shut
    targets = re.findall(r'popovertarget="(.+?)"', markup)
    assert len(set(targets)) == 5 + 6
    assert targets == re.findall(r' id="(.+?)"', markup)


def test_a_format_without_pictures_has_the_marks_and_the_key():
    document = Document(kind="Audit", title="Audit", blocks=(two_attributes(),))
    lines = render(document, "md").content.decode().splitlines()
    assert "× sex: Female" in next(line for line in lines if line.startswith("| Group"))
    assert "✕ 10%" in next(line for line in lines if line.startswith("| region: North"))
    assert any(line.startswith("✕ 3 outside the limit") for line in lines)


def test_it_is_saved_whole_and_a_kept_copy_leads_nowhere():
    document = Document(kind="Audit", title="Audit", blocks=(two_attributes(),))
    assert block_json.load_report(block_json.dump_report(document)) == document
    kept = without_links(two_attributes())
    assert not any(as_cell(cell).links for row in kept.rows for cell in row.cells)


def test_plotly_draws_the_charts_that_it_sums_up():
    result = fairvis.audit(counts(Most=(500, 1000), Ours=(200, 1000)), **COUNTED)
    assert result.charts == ["Selection rate by group, against Most"]


@pytest.mark.parametrize(
    ("words", "counted"),
    [
        ("No confirmed harm", "1 with no confirmed harm"),
        ("Confirmed difference", "1 with a confirmed difference"),
        ("Too few to judge", "1 too few to judge"),
        ("Surely behind", "1 surely behind"),
    ],
)
def test_a_count_in_the_key_is_grammatical(words, counted):
    assert labels.tallied(1, words) == counted
