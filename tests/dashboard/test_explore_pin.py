"""Which subgroup Explore pins, and what it sends to the browser about it."""

import json

import pandas as pd
import pytest

from fairvis.analyses.hidden_groups.suggestions.overview import first_selection, headline
from fairvis.core.roles import Roles, Wording
from fairvis.core.settings import Settings
from fairvis.core.slices import Slice
from fairvis.dashboard import explore
from fairvis.dashboard.explore import component
from fairvis.dashboard.state import Focus
from fairvis.data.prepare import prepare
from fairvis.data.table import DataTable

FPR, FNR = "false_positive_rate", "false_negative_rate"
# Of 200 who did not default and of 200 who did, how many were flagged.
FLAGGED = {"North": (100, 180), "South": (20, 80), "West": (20, 180)}


@pytest.fixture(scope="module")
def people():
    rows = [
        (area, "yes" if at < count else "no", defaulted)
        for area, counts in FLAGGED.items()
        for defaulted, count in zip(("no", "yes"), counts, strict=True)
        for at in range(200)
    ]
    roles = Roles(
        protected=("home_area",),
        prediction="flagged",
        positive=("yes",),
        adverse=True,
        label="defaulted",
        label_positive=("yes",),
    )
    frame = pd.DataFrame(rows, columns=["home_area", "flagged", "defaulted"])
    return prepare(DataTable(frame), roles, Wording(yes="were flagged"))


def scene_for(people, metric):
    return explore._scene(people, metric, Settings(), first_selection(people), None)


def pinned(people, focus, metric):
    pin = explore._pin(people, focus, scene_for(people, metric).overview, Settings())
    return pin and pin.summary.name


def choose(people, focus, **changes):
    choices = {"ticks": [], "metrics": [], "minSize": 1, "clusters": None, "colourBy": None}
    choices |= {"showsList": False, "showsSimilar": False} | changes
    component._remember(choices, focus, people, scene_for(people, FPR).summaries)


@pytest.mark.parametrize(("metric", "worst"), [(FPR, "North"), (FNR, "South")])
def test_the_sentence_the_pin_and_the_first_name_agree_on_each_metric(people, metric, worst):
    scene = scene_for(people, metric)
    (strip,) = json.loads(scene.json)["metrics"]
    assert f"of the {worst} group" in headline(scene.overview).partition("against")[0]
    assert pinned(people, Focus(), metric) == worst
    assert scene.summaries[strip["worstFirst"][0]].name == worst


def test_the_pin_follows_the_metric_until_she_chooses_or_unpins(people):
    focus, north = Focus(), component.key_of(Slice({"home_area": "North"}))
    choose(people, focus, pinned=north, followsWorst=True, colourBy="home_area")
    assert (pinned(people, focus, FNR), focus.colour_by) == ("South", "home_area")
    choose(people, focus, pinned=north, followsWorst=False)
    assert pinned(people, focus, FNR) == "North"
    choose(people, focus, pinned=None, followsWorst=False)
    assert pinned(people, focus, FNR) is None
    focus.pinned = Slice({"home_area": "West"})
    assert pinned(people, focus, FNR) == "West"
    choose(people, focus, pinned=None, followsWorst=True)
    assert pinned(people, focus, FNR) == "South"


def test_a_bad_outcome_is_drawn_as_it_happened_and_columns_read_as_words(people):
    sent = json.loads(scene_for(people, "selection_rate").json)
    (strip,), (feature,) = sent["metrics"], sent["features"]
    assert (strip["meaning"], strip["hint"]) == ("The share who were flagged.", "worse →")
    assert feature["title"] == "home area"
    north = next(group for group in sent["groups"] if group["name"] == "North")
    reading = north["readings"]["selection_rate"]
    assert (reading["k"], reading["n"], reading["against"]) == (280, 400, "South")
    assert (reading["value"], reading["other"]) == pytest.approx((0.7, 0.25))
    assert reading["words"] == "Outside the limit"
