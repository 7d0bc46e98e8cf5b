import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import jensenshannon

from fairvis.analyses.groups.clusters import members_of, rule_of
from fairvis.analyses.hidden_groups.suggestions.similar import similar_groups
from fairvis.core.roles import Roles
from fairvis.core.slices import Cluster, Slice
from fairvis.data.prepare import prepare
from fairvis.data.table import DataTable

GRADES = ("Trainee", "Junior", "Senior", "Chief")
FEATURES = {
    "sex": ["Female", "Male"],
    "race": ["Asian", "Black", "White"],
    "team": ["Care", "Sales", "Stores"],
}


@pytest.fixture(scope="module")
def population():
    random = np.random.default_rng(0)
    columns = FEATURES | {"decision": ["Hired", "Rejected"]}
    frame = pd.DataFrame({name: random.choice(values, 600) for name, values in columns.items()})
    roles = Roles(protected=("sex", "race"), prediction="decision", positive=("Hired",))
    return prepare(DataTable(frame), roles)


def test_groups_that_differ_in_one_attribute_come_first(population):
    similar = similar_groups(population, Slice({"race": "Black", "sex": "Female"}))
    assert {
        (each.subgroup["sex"], each.subgroup["race"], each.differs_in) for each in similar[:3]
    } == {
        ("Male", "Black", "sex"),
        ("Female", "Asian", "race"),
        ("Female", "White", "race"),
    }
    assert not any(each.change for each in similar[3:])


def test_clusters_are_ordered_by_divergence_and_name_the_feature_that_differs_most(population):
    def counts(subgroup, feature):
        column = population.frame[feature][members_of(population, subgroup)]
        return [(column == value).sum() for value in FEATURES[feature]]

    chosen = Cluster(0, 6)
    found = similar_groups(population, chosen)
    siblings = {each.subgroup for each in found if each.change}
    assert {each.differs_in for each in found if each.change} == set(rule_of(population, chosen))
    others = {Cluster(number, 6) for number in range(1, 6)}
    similar = found[len(siblings) :]
    assert {each.subgroup for each in similar} == {
        each for each in others if rule_of(population, each) not in siblings
    }
    assert sorted(similar, key=lambda each: each.divergence) == similar
    for each in similar:
        bits = {
            feature: jensenshannon(counts(chosen, feature), counts(each.subgroup, feature), 2) ** 2
            for feature in FEATURES
        }
        assert each.divergence == pytest.approx(np.mean(list(bits.values())))
        assert bits[each.differs_in] == pytest.approx(max(bits.values()))


@pytest.fixture(scope="module")
def town():
    random, size = np.random.default_rng(1), 3000
    frame = pd.DataFrame(
        {
            "age": random.integers(18, 70, size),
            "debt": random.uniform(0, 1, size).round(3),
            "area": random.choice([f"Area {letter}" for letter in "ABCDEFGHIJKLMNOPQRST"], size),
            "grade": random.choice(GRADES, size),
            "sex": random.choice(["Female", "Male"], size),
            "decision": random.choice(["Hired", "Rejected"], size),
        }
    )
    roles = Roles(
        protected=("sex", "age"),
        prediction="decision",
        positive=("Hired",),
        ordered={"grade": GRADES},
    )
    return prepare(DataTable(frame), roles)


def siblings_of(population, conditions, **options):
    chosen = population.find_slice(conditions, "slice")
    return [each for each in similar_groups(population, chosen, **options) if each.change]


@pytest.mark.parametrize(
    ("column", "condition", "others"),
    [
        ("age", "under 27", {"27 and over": "age >= 27"}),
        ("age", "30 to 44", {"under 30": "age < 30", "45 and over": "age > 44"}),
        ("age", "under 21 or 65 and over", {"21 to 64": "21 <= age <= 64"}),
        ("debt", "over 0.35", {"up to 0.35": "debt <= 0.35"}),
        ("grade", "up to Junior", {"Senior and over": "grade in ['Senior', 'Chief']"}),
        (
            "grade",
            "Junior to Senior",
            {"Trainee": "grade == 'Trainee'", "Chief": "grade == 'Chief'"},
        ),
    ],
)
def test_a_range_is_changed_for_the_rest_of_it(town, column, condition, others):
    found = siblings_of(town, {column: condition, "sex": "Female"})
    changed = {each.subgroup[column]: each for each in found if each.differs_in == column}
    assert changed.keys() == others.keys()
    for text, query in others.items():
        rows = town.frame.eval(f"({query}) and sex == 'Female'")
        assert town.inside(changed[text].subgroup).tolist() == rows.tolist()


def test_every_condition_is_changed_before_any_is_changed_again(town):
    conditions = {"area": "Area A or Area B", "age": "30 to 44", "sex": "Female"}
    found = siblings_of(town, conditions)
    assert [each.differs_in for each in found[:6]] == ["area", "age", "sex", "area", "age", "area"]
    assert [each.change for each in found[1:3]] == [
        "age 45 and over instead of 30 to 44",
        "Male instead of Female",
    ]
    areas = [each.subgroup["area"] for each in found if each.differs_in == "area"]
    assert len(found) == 12
    assert not {"Area A", "Area B"} & set(areas)
    assert [each.differs_in for each in siblings_of(town, conditions, most=2)] == list(conditions)
