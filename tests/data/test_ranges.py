"""Amounts that are written as ranges."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import fairvis
from fairvis.core.roles import Roles
from fairvis.data.matching import match
from fairvis.data.prepare import prepare
from fairvis.data.reading import read_table

MIDPOINTS = {"<20%": 15, "20%-<30%": 25, "30%-<36%": 33, "50%-60%": 55, ">60%": 65}


def attribute(values):
    frame = pd.DataFrame({"x": np.repeat(values, 40)})
    frame = frame.assign(sex=np.resize(["F", "M"], len(frame)), y=np.resize([0, 0, 1], len(frame)))
    roles = Roles(protected=("sex",), prediction="y", positive=("1",))
    return prepare(read_table(frame), roles).attribute("x")


@pytest.mark.parametrize(
    "amounts",
    [
        {">60%": 65, "43": 43, "<20%": 15, "50%-60%": 55, "20%-<30%": 25, "Exempt": np.nan},
        {"$50k-100k": 75_000, "under $25k": 12_500, "$25k-50k": 37_500},
        {"10+ years": 10, "< 1 year": 0.5, "2 years": 2, "3 years": 3},
    ],
)
def test_ranges_are_in_order_and_count_as_their_midpoints(amounts):
    found = attribute(list(amounts))
    assert found.numbers[::40] == pytest.approx(list(amounts.values()), nan_ok=True)
    in_order = pd.Series(amounts).dropna().sort_values().index
    assert found.values[: found.ordered] == tuple(in_order)


@pytest.mark.parametrize(
    "values",
    [
        ["2024-03", "2024-04", "2024-05"],
        ["9-17", "8-16", "10-18"],
        ["1-2 days", "3-4 weeks", "5-6 months"],
        ["1-2", "Sales", "Admin", "Trades"],
    ],
)
def test_labels_that_only_look_like_ranges_stay_labels(values):
    assert attribute(values).numbers is None


def test_debt_to_income_in_bands_explains_what_its_midpoints_do(shared_file):
    path, column = shared_file("hmda-coded-sample.csv"), "debt_to_income_ratio"
    roles = {"protected": "applicant_race-1", "prediction": "approved", "positive": 1}
    roles["reference"] = {"applicant_race-1": "5"}
    result = fairvis.check(path, only="legitimate_gap", legitimate=column, **roles)
    (black,) = (f for f in result.findings if f.slice == {"applicant_race-1": "3"})

    frame = pd.read_csv(path).rename(columns={"applicant_race-1": "race"}).query("race in (3, 5)")
    frame["debt"] = pd.to_numeric(frame[column].map(lambda v: MIDPOINTS.get(v, v)), errors="coerce")
    frame = frame.assign(is_black=(frame.race == 3) * 1, debt=frame.debt.fillna(-1))
    by_value = smf.ols("approved ~ is_black + C(debt)", frame).fit().params["is_black"]
    assert black.gap.value == pytest.approx(by_value, abs=0.01)
    assert black.gap.value == pytest.approx(-0.081, abs=0.005)


def test_a_search_finds_a_run_of_ranges():
    random = np.random.default_rng(0)
    debt = random.choice([*MIDPOINTS, "38", "43"], 3000)
    is_approved = random.random(3000) < np.where(np.isin(debt, ["50%-60%", ">60%"]), 0.3, 0.7)
    frame = pd.DataFrame({"sex": random.choice(["F", "M"], 3000), "debt": debt, "y": is_approved})
    roles = {"protected": "sex", "prediction": "y", "positive": True}
    first = fairvis.search(frame, with_features=True, **roles).findings[0]
    assert first.n == np.isin(debt, ["50%-60%", ">60%"]).sum()


def test_bands_have_short_names_and_their_long_ones_select_the_same_rows():
    amounts = np.float32(np.arange(101, 201) / 1000).astype(float)
    found, rows = attribute(amounts), np.repeat(amounts, 40)
    for code, name in enumerate(found.values):
        own = amounts[20 * code : 20 * code + 20]
        low, high = map(float, name.split(" to "))
        assert len(name) <= len("0.1234 to 0.1234")
        assert np.array_equal((rows >= low) & (rows <= high), np.isin(rows, own))
        _, stored = match(found, f"{own[0]:.15g} to {own[-1]:.15g}", lambda _: found, "slice")
        assert np.array_equal(stored.holds(stored.attribute.codes), np.isin(rows, own))
