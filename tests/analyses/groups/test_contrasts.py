import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact

from fairvis.analyses.groups.clusters import profile_each
from fairvis.analyses.hidden_groups.suggestions.contrasts import contrasts
from fairvis.core.roles import Roles
from fairvis.core.slices import Slice
from fairvis.data.prepare import prepare
from fairvis.data.table import DataTable

WOMEN = Slice({"sex": "Female"})


def found_in(frame, *rules, protected=("sex",), **roles):
    decisions = np.random.default_rng(9).choice(["Hired", "Rejected"], len(frame))
    roles = Roles(protected=protected, prediction="decision", positive=("Hired",), **roles)
    population = prepare(DataTable(frame.assign(decision=decisions)), roles)
    return contrasts(population, rules, profile_each(population, map(population.inside, rules)))


def shifts(women, men, each):
    """So many of each sex work nights."""
    nights = np.concatenate([np.arange(each) < women, np.arange(each) < men])
    sexes = np.repeat(["Female", "Male"], each)
    return pd.DataFrame({"sex": sexes, "shift": np.where(nights, "Night", "Day")})


def test_the_test_is_fishers_corrected_for_features_and_values():
    frame = shifts(40, 15, 100).assign(site=["North", "South"] * 100)
    ((shift,),) = found_in(frame, WOMEN)
    assert (shift.value, shift.share, shift.rest_share) == ("Night", 0.4, 0.15)
    assert shift.p == pytest.approx(2 * 2 * fisher_exact([[40, 60], [15, 85]]).pvalue)


@pytest.mark.parametrize("counts", [(6, 2, 10), (10_600, 10_000, 20_000)])
def test_a_difference_that_is_unsure_or_slight_is_not_listed(counts):
    assert found_in(shifts(*counts), WOMEN) == [()]


def test_a_persons_rows_count_once():
    frame = shifts(12, 6, 20).rename_axis("applicant_id").reset_index()
    repeated = pd.concat([frame] * 10, ignore_index=True)
    assert found_in(repeated.drop(columns="applicant_id"), WOMEN) != [()]
    assert found_in(repeated, WOMEN, id="applicant_id") == [()]


def test_shares_are_weighted_and_the_scale_of_weights_is_no_evidence():
    frame = shifts(200, 200, 400)
    is_heavy = (frame.sex == "Female") & (frame["shift"] == "Night")
    ((shift,),) = found_in(frame.assign(w=np.where(is_heavy, 3, 1)), WOMEN, weight="w")
    assert (shift.share, shift.rest_share) == pytest.approx((0.75, 0.5))
    assert found_in(shifts(6, 2, 10).assign(w=1000), WOMEN, weight="w") == [()]


def test_restatements_are_not_news_and_a_close_proxy_is():
    random, size = np.random.default_rng(0), 1000
    is_woman, income = random.random(size) < 0.5, random.uniform(10, 90, size).round(2)
    frame = pd.DataFrame(
        {
            "sex": np.where(is_woman, "Female", "Male"),
            "title": np.where(is_woman, random.choice(["Ms", "Mrs"], size), "Mr"),
            "job": np.where(is_woman ^ (random.random(size) < 0.04), "Nurse", "Porter"),
            "income": income,
            "monthly": (income / 12).round(3),
            "bracket": np.where(income < 35, "Basic", "Higher"),
            "office": (office := random.choice(["Leeds", "York", "Bath", "Wells"], size)),
            "region": np.where(np.isin(office, ["Leeds", "York"]), "North", "South"),
        }
    )
    rules = {"income": "under 30"}, {"bracket": "Basic"}, {"office": "York"}
    women, *others = found_in(frame, WOMEN, *map(Slice, rules))
    assert [(each.feature, each.value) for each in women] == [("job", "Nurse")]
    assert others == [(), (), ()]


def test_a_shift_in_an_amount_is_told_as_a_range():
    frame = shifts(0, 0, 1000).drop(columns="shift")
    frame["age"] = np.repeat([20, 30, 50, 65] * 2, [150, 150, 350, 350, 250, 250, 250, 250])
    frame["age"] += np.arange(2000) % 4
    ((age,),) = found_in(frame, WOMEN)
    assert (age.value, age.share, age.rest_share) == ("40 and over", 0.7, 0.5)


def noise(seed, size, teams):
    random = np.random.default_rng(seed)
    skewed = 1 / np.arange(1, 46)
    return pd.DataFrame(
        {
            "team": [f"Team {each % teams}" for each in range(size)],
            "sex": random.choice(["Female", "Male"], size),
            "town": random.choice([f"Town {i}" for i in range(45)], size, p=skewed / skewed.sum()),
            "income": random.lognormal(3, 1, size).round(1),
            "veteran": random.choice(["yes", "no"], size, p=[0.05, 0.95]),
            "site": random.choice(["North", "South", "East", "West"], size),
        }
    )


@pytest.mark.slow
@pytest.mark.parametrize("unit", ["rows", "weights", "persons"])
@pytest.mark.parametrize("members", [5, 30, 200])
def test_noise_is_listed_for_at_most_one_group_in_twenty(members, unit):
    teams, listed = [Slice({"team": f"Team {each}"}) for each in range(40)], []
    for seed in range(10):
        frame, random, roles = noise(seed, 40 * members, 40), np.random.default_rng(seed + 99), {}
        if unit == "weights":
            frame["w"], roles = random.lognormal(0, 1.2, len(frame)), {"weight": "w"}
        if unit == "persons":
            rows = frame.index.repeat(random.geometric(0.3, len(frame)))
            frame = frame.loc[rows].rename_axis("applicant_id").reset_index()
            roles = {"id": "applicant_id"}
        listed += map(bool, found_in(frame, *teams, **roles))
    print("RATE", members, unit, np.mean(listed))
    assert np.mean(listed) <= 0.05


@pytest.mark.slow
def test_a_planted_difference_is_found():
    hits = 0
    for seed in range(40):
        frame = noise(seed, 2000, 20)
        is_moved = (frame.team == "Team 0") & (np.random.default_rng(seed + 99).random(2000) < 0.33)
        frame.loc[is_moved, "site"] = "North"
        (found,) = found_in(frame, Slice({"team": "Team 0"}))
        hits += ("site", "North") in [(each.feature, each.value) for each in found]
    print("HITS", hits)
    assert hits >= 36
