"""Amounts are judged on the median as well as the mean."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

import fairvis
from tests.making import ends
from tests.outcomes import found, pay, salaries

AMOUNTS = {"task": "regression", "protected": "sex", "prediction": "pay"}
MEDIAN = "median_outcome"


@pytest.mark.parametrize("each", [31, 100, 2001])
def test_a_median_lies_between_the_order_statistics_of_the_sign_test(each):
    frame = salaries(0, each=each)
    rising = np.sort(frame.pay[frame.sex == "Female"])
    rank = int(binom.ppf(0.025, each, 0.5))
    finding = found(fairvis.audit(frame, **AMOUNTS), MEDIAN, sex="Female")
    assert ends(finding) == pytest.approx((np.median(rising), rising[rank - 1], rising[-rank]))


def test_everyone_else_includes_those_who_are_known_to_be_outside():
    frame = pay(900).assign(race=lambda f: f.race.mask(f.index % 5 == 0))
    result = fairvis.audit(frame, **AMOUNTS | {"protected": ["sex", "race"]}, reference="rest")
    is_outside = (frame.sex == "Male") | frame.race.isin(["Black", "White"])
    finding = found(result, MEDIAN, sex="Female", race="Asian")
    assert finding.details.reference_value == pytest.approx(frame.pay[is_outside].median())


def test_counts_stand_for_their_rows_and_a_persons_copies_do_not():
    frame = salaries(0).assign(people=np.tile([1, 2, 3, 9], 250))
    counted = found(fairvis.audit(frame, count="people", **AMOUNTS), MEDIAN, sex="Male")
    rows = frame.loc[frame.index.repeat(frame.people)]
    assert ends(counted) == ends(found(fairvis.audit(rows, **AMOUNTS), MEDIAN, sex="Male"))

    monthly = pd.concat([frame.reset_index(names="employee_id")] * 12)
    once, copied = (
        found(fairvis.audit(x, **AMOUNTS), MEDIAN, sex="Male") for x in (frame, monthly)
    )
    assert ends(copied) == ends(once)


def test_one_woman_on_two_million_hides_no_gap():
    for seed in range(10):
        result = fairvis.audit(salaries(seed), **AMOUNTS)
        assert found(result, MEDIAN, sex="Female").confirmed
    assert not found(result, "mean_outcome", sex="Female").confirmed
    headline = repr(result).splitlines()[0]
    assert "surely treated worse, by the median outcome: “Female”" in headline


def test_a_median_is_neither_searched_nor_explained_and_says_what_is():
    with pytest.raises(fairvis.InputError, match="Use the mean outcome"):
        fairvis.search(salaries(0), **AMOUNTS, metric=MEDIAN)


def even_handed(kind, seed):
    random = np.random.default_rng(seed)
    sex = np.repeat(["Female", "Male"], [60, 600] if kind == "executives" else 500)
    amounts = 50_000 * random.lognormal(0, 0.3, len(sex))
    changed = {
        "plain": amounts,
        "grades": amounts.round(-4),
        "bonuses": amounts * (random.random(len(sex)) < 0.5),
        "executives": amounts * np.where(random.random(len(sex)) < 0.02, 10, 1),
    }
    return pd.DataFrame({"sex": sex, "pay": changed[kind]})


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["plain", "grades", "bonuses", "executives"])
def test_even_handed_pay_has_a_gap_in_at_most_five_of_a_hundred(kind):
    results = (fairvis.audit(even_handed(kind, seed), **AMOUNTS) for seed in range(300))
    assert sum(any(f.confirmed for f in each.findings) for each in results) <= 15
