from datetime import date, timedelta

import pandas as pd
import pytest

import fairvis
from fairvis import InputError
from tests.governance.monitoring.worlds import EVEN, FAILING, monitor, weeks, write_policy

THREE = EVEN | {"C": (120, 200)}


def on(days):
    """Even-handed decisions on each of these days."""
    return pd.concat(weeks(EVEN).assign(when=f"{day:%Y-%m-%d}") for day in days)


WEEKDAYS = pd.bdate_range("2025-05-01", "2025-06-27")
MONTHLY = pd.date_range("2025-01-01", "2025-06-01", freq="MS")
AUTUMNS = pd.date_range("2024-09-01", "2025-11-30", freq="W")
AUTUMNS = AUTUMNS[AUTUMNS.month.isin([9, 10, 11])]


@pytest.mark.parametrize(
    ("days", "window", "today", "stopped"),
    [
        (WEEKDAYS, 1, "2025-06-30", False),
        (WEEKDAYS, 7, "2025-07-04", False),
        (WEEKDAYS, 7, "2025-07-05", True),
        (WEEKDAYS, 30, "2025-07-27", False),
        (WEEKDAYS, 30, "2025-07-28", True),
        (WEEKDAYS, 365, "2026-04-27", True),
        (MONTHLY, 30, "2025-07-10", False),
        (MONTHLY, 7, "2025-07-10", False),
        (MONTHLY, 30, "2025-08-01", True),
        (AUTUMNS, 30, "2026-06-01", False),
        (AUTUMNS, 30, "2026-10-15", True),
    ],
)
def test_a_feed_has_stopped_when_its_pause_is_not_its_habit(days, window, today, stopped, policy):
    result = monitor(on(days), policy, window=window, today=today)
    assert (result.monitor["status"] == "stopped", result.passed) == (stopped, not stopped)


def test_without_a_day_it_is_today(policy):
    def ending(ago):
        return monitor(on([date.today() - timedelta(ago)]), policy, today=None)

    assert ending(1).passed
    assert ending(300).monitor["summary"].startswith("Alert: the feed has stopped.")
    both = monitor(weeks(FAILING), policy, today=date(2026, 1, 1)).monitor
    assert (both["status"], both["stopped"]) == ("fail", True)


@pytest.mark.parametrize("today", ["yesterday", "2025-02-30", "01/02/2025", "2024-12-31"])
def test_a_day_that_cannot_be_used_is_refused(today, policy):
    with pytest.raises(InputError) as caught:
        monitor(weeks(EVEN), policy, today=today)
    assert caught.value.option == "today"


def gone(result):
    return [each.slice.label for each in result.monitor["vanished"]]


@pytest.mark.parametrize(
    ("history", "vanished"),
    [
        pytest.param([THREE] * 4 + [EVEN], True, id="gone"),
        pytest.param([THREE] * 4 + [EVEN | {"C": (1, 2)}], True, id="all but gone"),
        pytest.param([THREE] * 4 + [EVEN] * 20, True, id="long gone"),
        pytest.param([EVEN] * 4 + [THREE] * 4 + [EVEN], True, id="came, stayed and went"),
        pytest.param([EVEN | {"C": (3, 5)}] * 30 + [EVEN] * 10, True, id="rare, and long gone"),
        pytest.param([EVEN | {"C": (3, 5)}] * 30 + [EVEN], False, id="rare"),
        pytest.param([THREE] * 4 + [EVEN | {"C": (48, 80)}], False, id="fewer"),
        pytest.param([THREE] * 4 + [EVEN, THREE], False, id="back"),
        pytest.param([EVEN] * 4 + [THREE, EVEN], False, id="passed through"),
        pytest.param([THREE, EVEN, EVEN, EVEN] * 3, False, id="comes monthly"),
        pytest.param([THREE] * 4 + [THREE | {"A": (300_000, 500_000)}], False, id="outnumbered"),
    ],
)
def test_a_group_has_vanished_when_chance_and_habit_cannot_explain_it(history, vanished, policy):
    result = monitor(weeks(*history), policy)
    assert (gone(result), result.passed) == (["group C"] if vanished else [], not vanished)


def test_an_intersection_can_vanish_and_a_group_is_named_without_its_parts(tmp_path):
    policy = write_policy(tmp_path, protected=("group", "sex"))
    women = weeks(THREE, THREE, EVEN).assign(sex="Female")
    for last, who in ((THREE, "group C · Female"), (EVEN, "group C")):
        data = pd.concat([women, weeks(THREE, THREE, last).assign(sex="Male")])
        assert gone(monitor(data, policy)) == [who]


def test_a_group_of_the_saved_baseline_is_missed_though_the_file_never_held_it(policy):
    fairvis.gate(weeks(THREE), policy=policy, model_version="credit@1")
    options = {"baseline": "credit@1", "history": None}
    assert gone(monitor(weeks(EVEN, EVEN), policy, **options)) == ["group C"]
    assert monitor(weeks({name.lower(): n for name, n in THREE.items()}), policy, **options).passed
