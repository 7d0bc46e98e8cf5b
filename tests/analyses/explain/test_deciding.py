"""Columns that nearly give the decision, near-copies of a group, and the parts of a total."""

import numpy as np
import pandas as pd
import pytest

import fairvis
from fairvis.analyses.explain.present import slides
from fairvis.analyses.explain.sentences import MEMBERSHIP, top_parts
from tests.analyses.explain.worlds import (
    BLACK,
    LOANS,
    applicants,
    borrowers,
    explain,
    population_of,
    share_of_gap,
)

WOMEN = {"protected": "sex", "slice": {"sex": "Female"}}


def explained(frame, **choices):
    return fairvis.explain(frame, slice=BLACK, **LOANS | choices)


def share(result, name):
    (finding,) = result.findings
    return finding.details.contributions[name] / finding.gap.value


@pytest.fixture(scope="module")
def loans():
    return borrowers(0, 1100)


@pytest.mark.parametrize("slips", [0, 0.02, 0.1])
def test_a_score_with_a_cut_off_gets_the_gap_with_or_without_exceptions(slips):
    result = explained(borrowers(1, 2000, slips=slips))
    assert share(result, "credit_score") >= 0.8
    assert MEMBERSHIP not in str(result)
    assert "Take care" not in str(result)


def test_the_second_step_shows_what_goes_with_the_difference_in_the_score():
    frame = borrowers(2, 3000)
    result = explained(frame)
    details = result.to_dict()["findings"][0]["details"]
    step, means = details["second_step"], frame.groupby("race").credit_score.mean()
    assert details["decided_by"] == ["credit_score"]
    assert (step["value"], step["reference_value"]) == pytest.approx(tuple(means))
    assert step["intervals"]["income"]["low"] < -15 < step["intervals"]["income"]["high"]
    assert step["unexplained"] == pytest.approx(-30, abs=6)
    assert "What goes with the difference in “credit score”" in str(result)


def test_a_penalty_on_top_of_the_cut_off_still_goes_to_the_group():
    result = explained(borrowers(0, 2000, bar=30))
    assert 0.25 < share(result, "race") < 0.55
    assert MEMBERSHIP in result.findings[0].summary


@pytest.mark.slow
def test_height_gets_the_gap_on_the_slide_and_in_the_report(shared_file, tmp_path):
    path = shared_file("../failing/height.csv")
    roles = {"protected": ("Gender",), "prediction": "Decision", "positive": ("Hired",)}
    population = population_of(pd.read_csv(path), **roles)
    explanation = explain(population, population.find_slice({"Gender": "Female"}, "slice"))
    assert share_of_gap(explanation, "Height cm") > 0.95
    (slide,) = slides(explanation)
    fairvis.report(path, kind="audit", out=tmp_path / "audit.html", **roles)
    for said in (" ".join(slide.points), (tmp_path / "audit.html").read_text()):
        assert "“Height cm” accounts for 44." in said
        assert "no other column accounts for a clear part" in said
        assert MEMBERSHIP not in said


def test_what_restates_the_decision_or_came_after_it_is_left_out(loans):
    random, is_approved = np.random.default_rng(0), loans.approved == "yes"
    later = {
        "letter": np.where(is_approved, "Offer", "Regret"),
        "apr": np.where(is_approved, random.uniform(3, 9, len(loans)).round(2), np.nan),
        "lent": is_approved * random.integers(5, 90, len(loans)) * 1000,
        "days_open": random.normal(np.where(is_approved, 40, 8), 3).round(),
    }
    details = explained(loans.assign(**later)).findings[0].details
    assert details.decided_by == ("credit_score",)
    assert set(details.contributions).isdisjoint(later)


def test_an_unclear_column_is_kept_until_the_user_says(loans):
    frame = loans.rename(columns={"credit_score": "score"})
    asked = explained(frame)
    assert share(asked, "score") >= 0.8
    assert "--feature" in str(asked).splitlines()[0]
    assert "which is not known" in asked.findings[0].summary

    made_from = explained(frame, feature=["score", "income"])
    assert made_from.findings[0].details.decided_by == ("score",)
    assert "Take care" not in str(made_from)
    own_score = explained(frame, ignore="score").findings[0].summary
    assert "“race” (a difference in “score” that no other column accounts for)" in own_score


@pytest.mark.parametrize(
    ("name", "choices"),
    [
        ("credit_score", {"ignore": "credit_score"}),
        ("credit_score", {"feature": "region"}),
        ("credit_score", {"prediction": None, "positive": None, "threshold": 660}),
        ("model_score", {}),
    ],
)
def test_membership_is_not_blamed_for_what_a_left_out_column_holds(loans, name, choices):
    score = {"score": name} if "threshold" in choices else {}
    result = explained(loans.rename(columns={"credit_score": name}), **choices, **score)
    assert MEMBERSHIP not in str(result)
    # A column that she can put back keeps its exact name.
    named = name if result.findings[0].details.left_out else name.replace("_", " ")
    assert f"“{named}”" in result.findings[0].summary


@pytest.mark.parametrize(("cause", "is_blamed"), [("shift", False), ("membership", True)])
def test_a_left_out_column_that_is_no_cause_excuses_nothing(cause, is_blamed):
    explanation = explain(population_of(applicants(0, 1500, cause=cause), ignore=("shift",)))
    assert (MEMBERSHIP in " ".join(top_parts(explanation))) == is_blamed
    assert explanation.finding.details.left_out == (() if is_blamed else ("shift",))


@pytest.mark.parametrize(("name", "doctors"), [("title", 0.0), ("title", 0.3), ("x1", 0.1)])
def test_a_title_shares_the_bar_of_sex(name, doctors):
    frame = applicants(0, 1500, cause="membership")[["sex", "region", "hired"]]
    is_doctor = np.random.default_rng(0).random(1500) < doctors
    frame[name] = np.where(is_doctor, "Dr", np.where(frame.sex == "Female", "Ms", "Mr"))
    # The file misrecords the sex of a few, so the title predicts better than it does.
    frame.loc[:29, "sex"] = np.where(frame.loc[:29, "sex"] == "Female", "Male", "Female")
    explanation = explain(population_of(frame))
    assert list(explanation.finding.details.contributions) == ["sex", "region"]
    assert share_of_gap(explanation, "sex") >= 0.8
    assert f"“{name}”, which nearly repeats it" in top_parts(explanation)[0]


def payroll(penalty=0.0, size=1500):
    random = np.random.default_rng(0)
    is_woman = random.random(size) < 0.5
    grade = random.integers(2, 7, size) - (is_woman & (random.random(size) < 0.8))
    base = (30_000 + 8_000 * grade - penalty * is_woman + random.normal(0, 4_000, size)).round()
    parts = {"a": base, "b": random.gamma(2, 1_000, size).round(), "c": (base * 0.05).round(-2)}
    sex = np.where(is_woman, "Female", "Male")
    return pd.DataFrame({"sex": sex, "grade": grade, **parts, "total": sum(parts.values())})


@pytest.mark.parametrize("names", [("a", "b", "c"), ("base_pay", "overtime", "bonus")])
def test_grade_explains_total_pay_and_its_parts_do_not(names):
    frame = payroll().rename(columns=dict(zip("abc", names, strict=True)))
    result = fairvis.explain(frame, task="regression", prediction="total", **WOMEN)
    assert set(result.findings[0].details.contributions) == {"sex", "grade"}
    assert share(result, "grade") >= 0.8


def test_a_penalty_within_grades_does_not_hide_in_base_pay():
    result = fairvis.explain(payroll(12_000), task="regression", prediction="total", **WOMEN)
    assert share(result, "sex") > 0.5
    assert MEMBERSHIP not in str(result)


def test_a_formulas_inputs_are_no_parts():
    frame = payroll()[["sex", "grade"]].assign(years=np.resize(range(30), 1500))
    frame["total"] = 30_000 + 8_000 * frame.grade + 900 * frame.years
    result = fairvis.explain(frame, task="regression", prediction="total", **WOMEN)
    assert share(result, "grade") >= 0.8
