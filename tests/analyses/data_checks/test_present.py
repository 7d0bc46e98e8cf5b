"""What pages and reports show of the checks, beside what programs get."""

import pandas as pd
import pytest

import fairvis
from fairvis.analyses.data_checks import present
from fairvis.core.blocks import Table

# Of 200 each, 160 in "a" and 100 in "b" had the good outcome. Of "b", 50 gave no region.
FRAME = pd.DataFrame(
    {
        "group": ["a"] * 200 + ["b"] * 200,
        "outcome": [1] * 160 + [0] * 40 + [1, 0] * 100,
        "home_region": ["north", "north", "south", "south"] * 87 + ["north"] * 2 + [None] * 50,
    }
)
LABELS, DECISIONS = (
    {"label": "outcome", "label_positive": 1},
    {"prediction": "outcome", "positive": 1},
)


def checked(roles):
    only = ["representation", "outcome_balance", "missing_values"]
    return fairvis.check(FRAME, protected="group", only=only, **roles)


@pytest.mark.parametrize(
    ("roles", "titles"),
    [
        (LABELS, ["Base rates", "Missing values", "Representation"]),
        (DECISIONS, ["Missing values", "Representation"]),
    ],
)
def test_a_report_leads_with_what_was_found_and_does_not_repeat_the_findings(roles, titles):
    result = checked(roles)
    table = next(each for each in present.section(result._checklist) if isinstance(each, Table))
    assert [row[0] for row in table.rows] == titles
    statuses = {each["code"]: each["status"] for each in result.to_dict()["checks"]}
    assert statuses["outcome_balance"] == "found"


def test_in_the_picture_more_is_worse_whichever_check_found_it():
    (chart,) = present.picture(checked(LABELS)._checklist)
    assert [(row.label, *row.cells) for row in chart.rows] == [
        ("Base rates", "group b, against everyone else", "30.0 points"),
        ("Missing values", "group b, in home region", "25.0 points"),
    ]
    assert all(0 < row.estimate.low < row.estimate.value < row.estimate.high for row in chart.rows)


def test_a_bad_outcome_is_told_as_it_happened():
    frame = FRAME.assign(denied=1 - FRAME["outcome"])
    roles = {"prediction": "denied", "positive": 1, "adverse": True}
    (line,) = fairvis.check(frame, protected="group", only="outcome_balance", **roles).checks
    assert line.summary == (
        "The share who were denied is 50% for “group b” (100 of 200), and 20% for everyone else."
    )
