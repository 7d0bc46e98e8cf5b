"""The questions that a monitor asks: which dates, how long a window, and since when."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any

import streamlit as st

from fairvis.core.errors import InputError
from fairvis.governance.history import Entry, Run, open_history
from fairvis.governance.monitoring.days import time_columns
from fairvis.governance.monitoring.sample import LAST_DAY, LENDING
from fairvis.governance.monitoring.watching import looks_under
from fairvis.governance.monitoring.windows import MOST_DAYS, Schedule
from fairvis.governance.policy import Policy
from fairvis.tables import dates
from fairvis.tables.population import Population
from fairvis.views import widgets
from fairvis.views.workspace import Workspace

_FIRST = 0
_EARLIEST, _LATEST = date(1900, 1, 1), date(2200, 1, 1)


def ask(
    workspace: Workspace, population: Population, policy: Policy
) -> tuple[Schedule, Run | None]:
    """The schedule has no `time` until it is clear which column that is."""
    schedule, found = workspace.schedule, time_columns(population)
    if schedule.time not in found.columns:
        schedule = replace(schedule, time=found.chosen or "")

    def bound(name: str, value: object) -> dict[str, Any]:
        def store(new: Any) -> None:
            workspace.schedule = replace(workspace.schedule, **{name: new})

        return widgets.bound(f"monitor-{name}", value, store)

    def store_time(name: str | None) -> None:
        workspace.schedule = replace(workspace.schedule, time=name or "", date_order=None)

    if schedule.today is None and workspace.draft.sample is LENDING:
        schedule = replace(schedule, today=LAST_DAY)
    first, second, third, day, more = st.columns([5, 4, 6, 4, 4], vertical_alignment="bottom")
    first.selectbox(
        "Date of the decision",
        found.columns,
        placeholder="Choose a column",
        index=None,
        **widgets.bound("monitor-time", schedule.time or None, store_time),
    )
    second.number_input("Days in a window", 1, MOST_DAYS, **bound("window", schedule.window))
    day.date_input(
        "Judge as of",
        value=None,
        min_value=_EARLIEST,
        max_value=_LATEST,
        format="YYYY-MM-DD",
        help="Leave it empty for today. To replay an old file, choose a day of its own time.",
        **bound("today", schedule.today),
    )
    panel = more.popover("How often", width="stretch")
    panel.number_input(
        "Days between windows",
        1,
        MOST_DAYS,
        help="From the end of one window to the end of the next.",
        **bound("step", schedule.stride),
    )
    panel.number_input(
        "How many times you will look",
        1,
        1_000_000,
        help="One 5% risk of a false alarm is spread over them all: 52 is a year of weekly looks.",
        **bound("looks", looks_under(policy, schedule)),
    )
    if schedule.time and dates.is_order_open(population.distinct(schedule.time).values):
        order = schedule.date_order or population.roles.date_order
        with st.columns([9, 14])[0]:
            widgets.ask_date_order(bound("date_order", order))
    with third:
        return schedule, _baseline(workspace)


def run_label(run: Entry) -> str:
    return f"Run {run.id} · {run.name} · {run.kind}, {run.time:%Y-%m-%d %H:%M}"


def _baseline(workspace: Workspace) -> Run | None:
    try:
        history = open_history()
        runs = [] if history is None else history.runs()
    except InputError:
        history, runs = None, []
    names = {_FIRST: "The first full window"} | {run.id or 0: run_label(run) for run in runs}
    chosen = workspace.baseline_run if workspace.baseline_run in names else _FIRST
    store: Callable[[int], None] = partial(setattr, workspace, "baseline_run")
    st.selectbox(
        "Baseline",
        list(names),
        format_func=names.__getitem__,
        **widgets.bound("monitor-baseline", chosen, store),
    )
    return history.load(chosen) if history is not None and chosen else None
