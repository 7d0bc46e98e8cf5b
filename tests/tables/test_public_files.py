"""Public files, as they are: the roles suggested for them, and their known figures."""

import pandas as pd
import pytest

import fairvis
from tests.making import find

SEX, RACE, AGE = "sex", "race", "age"
TRUTH = {"label": "class", "label_positive": ["1"], "adverse": True}


@pytest.mark.parametrize(
    ("name", "protected", "roles"),
    [
        (
            "compas-scores-two-years.csv",
            [RACE, SEX, AGE],
            {
                "score": "decile_score",
                "threshold": 5,
                "label": "two_year_recid",
                "label_positive": ["1"],
                "adverse": True,
            }
            | {
                "ignore": [
                    "is_recid",
                    "violent_recid",
                    "decile_score (2)",
                    "score_text",
                    "v_decile_score",
                    "v_score_text",
                ]
            },
        ),
        ("fairvis-compas.csv", [RACE, SEX, AGE], {"prediction": "out", "positive": ["1"], **TRUTH}),
        (
            "fairvis-adult.csv",
            [RACE, SEX, AGE, "marital-status"],
            {"score": "out", "threshold": 0.5, **TRUTH},
        ),
        (
            "adult.data",
            ["column 9", "column 10", "column 1", "column 6", "column 14"],
            {"prediction": "column 15", "positive": [">50K"]},
        ),
        (
            "adult.test",
            ["column 9", "column 10", "column 1", "column 6", "column 14"],
            {"prediction": "column 15", "positive": [">50K."]},
        ),
        ("german.data", ["column 13"], {"prediction": "column 21", "positive": ["1"]}),
        ("bank-additional.csv", [AGE, "marital"], {"prediction": "y", "positive": ["yes"]}),
        ("student-mat.csv", [SEX, AGE], {"task": "regression", "prediction": "G3"}),
        ("student-por.csv", [SEX, AGE], {"task": "regression", "prediction": "G3"}),
        (
            "hmda-coded-sample.csv",
            ["applicant_race-1", "applicant_sex", "applicant_age"],
            {"prediction": "approved", "positive": ["1"]},
        ),
        (
            "hmda-derived-sample.csv",
            ["derived_race", "derived_sex", "derived_ethnicity", "applicant_age"],
            {"prediction": "action_taken", "positive": ["1"]},
        ),
        ("xing-rankings.csv", [SEX], {"task": "ranking", "query": "query", "rank": "rank"}),
    ],
)
def test_suggested_roles(shared_file, name, protected, roles):
    suggested = fairvis.preview(shared_file(name)).suggested
    assert suggested.pop("protected", None) == protected
    assert suggested == roles


def test_a_table_of_totals_is_recognised():
    totals = pd.DataFrame(
        {"Sex": ["Men", "Women"], "Applicants": [1390, 1181], "Selected": [667, 555]}
    )
    assert fairvis.preview(totals).suggested == {
        "protected": ["Sex"],
        "selected": "Selected",
        "count": "Applicants",
    }


GERMAN_SEX = {"column 9": {"A92": "female", **dict.fromkeys(["A91", "A93", "A94"], "male")}}


@pytest.mark.parametrize(
    ("name", "column", "choices", "expected"),
    [
        ("adult.data", "column 10", {}, {"Female": (1179, 10771), "Male": (6662, 21790)}),
        ("adult.test", "column 10", {}, {"Female": (590, 5421), "Male": (3256, 10860)}),
        (
            "german.data",
            "column 9",
            {"rename": GERMAN_SEX},
            {"female": (201, 310), "male": (499, 690)},
        ),
        ("bank-additional.csv", "marital", {}, {None: (451, 4119)}),
        (
            "hmda-coded-sample.csv",
            "applicant_race-1",
            {},
            {
                None: (3776, 5000),
                "5": (2425, 3121),
                "3": (304, 464),
                "2": (359, 417),
            },
        ),
        (
            "hmda-derived-sample.csv",
            "derived_race",
            {},
            {
                None: (2563, 5229),
                "White": (1438, 2720),
                "Black or African American": (135, 356),
                "Asian": (524, 817),
            },
        ),
        ("xing-rankings.csv", SEX, {}, {None: (570, 2237), "f": (173, 767)}),
        (
            "xing-rankings.csv",
            SEX,
            {"where": {"query": "Economist"}},
            {None: (10, 40), "f": (1, 11)},
        ),
    ],
)
def test_known_selection_counts(shared_file, name, column, choices, expected):
    path = shared_file(name)
    result = fairvis.audit(
        path, **fairvis.preview(path).suggested | {"protected": column} | choices
    )
    metric = "top_k_rate" if name == "xing-rankings.csv" else "selection_rate"
    for value, counts in expected.items():
        finding = find(result, metric, value and {column: value})
        assert (finding.k, finding.n) == counts


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("student-mat.csv", [9.9663, 208, 10.9144, 187]),
        ("student-por.csv", [12.2533, 383, 11.4060, 266]),
    ],
)
def test_known_mean_grades(shared_file, name, expected):
    grades = fairvis.preview(shared_file(name)).frame.groupby("sex").G3.agg(["mean", "size"])
    assert grades.loc[["F", "M"]].to_numpy().ravel() == pytest.approx(expected, abs=5e-5)


def test_one_meaning_low_income_does_not_report_men_as_harmed(shared_file):
    path = shared_file("fairvis-adult.csv")
    result = fairvis.audit(path, **fairvis.preview(path).suggested)
    errors = [find(result, metric) for metric in ("false_positive_rate", "false_negative_rate")]
    assert [(error.k, error.n) for error in errors] == [(3259, 3259 + 4582), (1544, 1544 + 23176)]
    assert (find(result, sex="Female").verdict, find(result, sex="Male").verdict) == ("fail", None)


def test_mortgage_sentinels_and_codes_for_no_answer_are_noticed(shared_file):
    roles = {"prediction": "action_taken", "positive": 1}
    result = fairvis.audit(
        shared_file("hmda-derived-sample.csv"),
        protected=["applicant_age", "applicant_sex"],
        **roles,
    )
    assert result.unknown["applicant_age"] == 255
    assert any("“3” or “4” means no answer" in note for note in result.notes)
    sexes = {f.slice.get("applicant_sex") for f in result.findings}
    assert sexes - {None, "(unknown)"} == {"1", "2", "6"}


@pytest.mark.parametrize(
    ("last", "decision"),
    [("hours_per_week", None), ("years", None), ("y", "y"), ("loan amount", "loan amount")],
)
def test_a_last_column_of_numbers_is_the_outcome_only_if_named_like_one(last, decision):
    frame = pd.DataFrame({"sex": ["Female", "Male"] * 20, last: range(40)})
    assert fairvis.preview(frame).suggested.get("prediction") == decision
