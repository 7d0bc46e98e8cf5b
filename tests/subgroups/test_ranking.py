import numpy as np
import pandas as pd
import pytest

import fairvis
from tests.making import RANDOM, random_people


def planted(seed):
    people = random_people(seed, 8000).drop(columns="years")
    inside = (people.sex == "Female") & (people.region == "North") & (people.job == "Sales")
    wrong = np.random.default_rng(seed + 100).random(len(people)) < np.where(inside, 0.6, 0.1)
    people["decision"] = people.truth ^ wrong
    return people


@pytest.mark.parametrize("seed", range(5))
def test_a_planted_subgroup_is_suggested_first(seed):
    first = fairvis.suggest(planted(seed), metric="accuracy", **RANDOM).findings[0]
    plant = {"sex": "Female", "region": "North", "job": "Sales"}
    assert first.confirmed
    assert len(plant.items() & first.slice.items()) >= 2
    assert all(first.slice[name] == value for name, value in plant.items() if name in first.slice)


def test_clusters_of_people_treated_alike_are_rarely_confirmed():
    runs = [
        fairvis.suggest(random_people(seed, 1500), metric="accuracy", **RANDOM)
        for seed in range(40)
    ]
    assert sum(bool(run.flagged) for run in runs) <= 3


def test_a_clusters_figures_are_of_the_people_whom_its_name_picks_out():
    people = planted(0)
    is_right = people.truth == people.decision
    result = fairvis.suggest(people, metric="accuracy", clusters=12, with_groups=True, **RANDOM)
    clusters = [finding for finding in result.findings if finding.check == "cluster"]
    assert len(clusters) > 5
    for finding in clusters:
        members = (people[list(finding.slice)] == pd.Series(dict(finding.slice))).all(axis=1)
        gap, score = is_right[members].mean() - is_right[~members].mean(), finding.details.score
        weight = finding.details.weight
        assert (finding.n, finding.gap.value) == pytest.approx((members.sum(), gap))
        assert (score.value, score.low, score.high) == pytest.approx(
            (-weight * gap, -weight * finding.gap.high, -weight * finding.gap.low)
        )


def test_the_order_is_by_lower_bound_with_too_small_cells_last():
    result = fairvis.suggest(
        planted(1), metric="recall", clusters=60, min_cell=50, with_groups=True, **RANDOM
    )
    places = [(f.too_few, -f.details.score.low) for f in result.findings]
    assert places == sorted(places)
    assert {too_few for too_few, _ in places} == {False, True}
    assert {f.details.weight for f in result.findings if f.check == "group"} == {1}


def test_a_cluster_is_named_by_what_sets_it_apart_and_not_by_what_is_common(shared_file):
    result = fairvis.suggest(
        shared_file("fairvis-adult.csv"), protected=["race", "sex"], score="out", threshold=0.5
    )
    names = [set(f.slice.values()) for f in result.findings if f.check == "cluster"]
    assert any("Bachelors" in name for name in names)
    assert all(name - {"United-States", "White", "Male"} for name in names)


def test_fewer_kinds_of_people_than_clusters_gives_one_for_each():
    people = random_people(0)[["sex", "decision"]]
    result = fairvis.suggest(people, protected="sex", prediction="decision", positive=1)
    assert {finding.slice["sex"] for finding in result.findings} == {"Female", "Male"}


def test_a_suggested_cluster_is_the_one_that_gets_explained():
    people = planted(2)
    ranked = fairvis.suggest(people, metric="accuracy", **RANDOM).findings
    first = next(finding for finding in ranked if finding.check == "cluster")
    explained = fairvis.explain(people, metric="accuracy", cluster=first.details.cluster, **RANDOM)
    assert (explained.findings[0].n, explained.findings[0].gap) == (first.n, first.gap)


def test_a_cluster_that_is_exactly_a_group_is_ranked_once():
    people = random_people(0)[["sex", "decision"]]
    result = fairvis.suggest(
        people, protected="sex", prediction="decision", positive=1, with_groups=True
    )
    assert [finding.check for finding in result.findings] == ["group", "group"]
