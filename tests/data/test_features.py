import numpy as np
import pytest

from fairvis.data.features import features_of
from fairvis.data.loading import recipe_from
from fairvis.data.prepare import prepare
from fairvis.data.reading import read_table
from tests.making import COMPAS, RANDOM, random_people


def features(data, **choices):
    recipe = recipe_from(choices)
    return features_of(prepare(read_table(data), recipe.roles))


@pytest.mark.parametrize(
    "decision",
    [
        {},
        {
            "score": None,
            "threshold": None,
            "prediction": "score_text",
            "positive": ["Medium", "High"],
        },
    ],
)
def test_no_score_column_and_no_copy_of_the_label_is_a_feature_of_compas(shared_file, decision):
    found = features(
        shared_file("compas-scores-two-years.csv"), protected="race", **COMPAS | decision
    )
    assert not [name for name in found.names if "score" in name or "recid" in name]
    assert {"race", "age", "priors_count"} <= set(found.names)
    assert not {"priors_count (2)", "age_cat"} & set(found.names)


def test_salary_and_the_old_clusters_are_no_features_of_adult(shared_file):
    roles = {
        "protected": "sex",
        "score": "out",
        "threshold": 0.5,
        "label": "class",
        "label_positive": 1,
    }
    assert set(features(shared_file("fairvis-adult.csv"), **roles).left_out) == {
        "salary",
        "cluster",
    }


def test_salary_stays_out_of_adult_when_the_class_is_the_decision(shared_file):
    found = features(
        shared_file("fairvis-adult.csv"), protected="sex", prediction="class", positive=1
    )
    assert "salary" in found.left_out


def test_a_column_whose_blanks_reveal_the_outcome_is_left_out(shared_file):
    roles = {"protected": "derived_race", "prediction": "action_taken", "positive": 1}
    assert (
        "gives away"
        in features(shared_file("hmda-derived-sample.csv"), **roles).left_out["interest_rate"]
    )


def test_ids_and_leaks_are_left_out_while_honest_features_stay():
    rng = np.random.default_rng(1)
    people = random_people(0).assign(
        serial=rng.permutation(3000) + 100,
        email=[f"{number}@example.org" for number in range(3000)],
        income=rng.integers(10_000, 900_000, 3000),
        town=rng.integers(0, 900, 3000).astype(str).astype(object) + " Town",
    )
    people["logit"] = people.decision * 0.9 + rng.random(3000) * 0.8
    people["strong"] = people.decision ^ (rng.random(3000) < 0.15)
    found = features(people, **RANDOM)
    assert set(found.left_out) == {"serial", "email", "logit"}
    assert all(name in found.notes[0] for name in found.left_out)


def test_a_protected_attribute_stays_even_when_it_decides_everything():
    people = random_people(0).assign(decision=lambda p: (p.sex == "Male").astype(int))
    assert features(people, feature="job", ignore="sex", **RANDOM).names == ["race", "sex", "job"]


def test_a_leak_that_is_asked_for_is_kept_with_a_note():
    found = features(random_people(0).assign(copy=lambda p: p.decision), feature="copy", **RANDOM)
    assert "copy" in found.names
    assert "gives away the decision" in found.notes[0]


def test_a_reason_for_denial_is_left_out_and_a_branchs_id_is_not():
    people = random_people(0).assign(branch_id=np.resize(range(25), 3000))
    people["reason"] = np.where((people.decision == 0) & (people.index % 5 > 0), "Debt", None)
    assert set(features(people, **RANDOM).left_out) == {"reason"}


def test_what_a_register_fills_in_after_the_decision_explains_nothing(shared_file):
    roles = {"protected": "derived_sex", "prediction": "action_taken", "positive": [1, 2, 8]}
    names = set(features(shared_file("real/hmda-register-2024.csv"), **roles).explaining_names)
    assert not {"hoepa_status", "purchaser_type", "initially_payable_to_institution"} & names
    assert "debt_to_income_ratio" in names
