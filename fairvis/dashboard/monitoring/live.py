"""The open file, window by window: the answer, each trend, and the shifts in the mix."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any

import streamlit as st

from fairvis.core.blocks import Presentation
from fairvis.core.errors import InputError
from fairvis.dashboard import (
    blocks,
    kept_page,
    kept_results,
    pinning,
    sessions,
    shell,
    text,
    widgets,
)
from fairvis.dashboard.blocks import download_rows, sortable_table
from fairvis.dashboard.figures import Chart, plot
from fairvis.dashboard.monitoring import recording
from fairvis.dashboard.workspace import Workspace
from fairvis.data import dates
from fairvis.data.population import Population
from fairvis.data.samples import LAST_DAY, LENDING
from fairvis.governance.accounts import changed_policy_note
from fairvis.governance.history import open_history
from fairvis.governance.history.store import Entry, SavedRun
from fairvis.governance.monitoring import sentences
from fairvis.governance.monitoring.charts import shifts_chart, trend_chart
from fairvis.governance.monitoring.drift import baseline_from
from fairvis.governance.monitoring.present import (
    latest_charts,
    present_watch,
    shifts_table,
    watch_slides,
    windows_chart,
    windows_table,
)
from fairvis.governance.monitoring.trends import Trend, trend_sentence, trend_title, trends_of
from fairvis.governance.monitoring.watching import Watch, looks_under, watch
from fairvis.governance.monitoring.windows import MOST_DAYS, Schedule, time_columns, with_time
from fairvis.governance.presets import policy_from
from fairvis.study.policy import Policy
from fairvis.study.study import Study

PAGE = "monitoring"
_FIRST = 0
_EARLIEST, _LATEST = date(1900, 1, 1), date(2200, 1, 1)
_MARKS = (
    "Each mark is a window, on its last day, and compares the group with its reference. The band "
    "is its interval: a window is outside the limit only when the whole band is. Many windows that "
    "lean the same way can be outside it together."
)
MOST_CHARTS, MOST_REASONS, MOST_SHIFTS = 2, 3, 10


def show(workspace: Workspace) -> None:
    if workspace.draft.source is None:
        if not kept_page.show(workspace, PAGE):
            _invite(workspace, "Open a file with the date of each decision.")
        return
    try:
        population = shell.need_population(workspace, "follows each gap through time")
    except InputError as error:
        text.problem(error)
        shell.link("data", "Change your answers")
        return
    if not time_columns(population).columns:
        _invite(workspace, "This file has no column with the date of each decision.")
        return

    answer = st.container()
    policy = workspace.draft.policy or policy_from(workspace.recipe)
    if not policy.rules:
        text.say("Monitoring needs a limit, and this kind of outcome has none by default.", "lead")
        shell.link("policy", "Write a policy, and put it in force")
        return
    schedule, run = _ask(workspace, population, policy)
    try:
        schedule = with_time(population, schedule)
        with st.spinner("Judging each window…"):
            seen = workspace.once(
                "watch", _watch, workspace.study(), policy, schedule, run, date.today()
            )
    except InputError as error:
        with answer:
            if error.option == "date_order" or not schedule.time:
                text.say(str(error), "info")
            else:
                text.problem(error)
        return
    with answer:
        text.say(sentences.headline(seen), "lead")
        last = seen.silence.last
        if seen.silence.is_overdue and st.button(f"It is an old file: judge it as of {last}"):
            workspace.schedule = replace(workspace.schedule, today=last)
            st.rerun()
    changed = changed_policy_note(workspace.study())
    warnings = [*filter(None, [changed]), *sentences.warnings(seen)]
    trends = workspace.once("trends", trends_of, seen)
    slides = partial(watch_slides, seen, trends)
    pinning.offer(slides)
    said = partial(_presented, seen, tuple(warnings))
    kept_results.keep_said(workspace, PAGE, said, slides, made_of=seen)
    with st.container():
        _trends(workspace, seen, trends)
    with st.container():
        if reasons := sentences.reasons(seen):
            text.bullets(reasons[:MOST_REASONS])
        text.warnings(warnings)
    with st.container(horizontal=True, vertical_alignment="center"):
        recording.record(workspace, seen, warnings)
        if workspace.draft.policy is None:
            shell.link("policy", "These are the limits of Findings. Write a policy to set your own")
    _tables(workspace, seen, trends)
    _shifts(seen)
    with st.expander("How the windows are made, judged and drawn"):
        text.bullets([_MARKS, *sentences.notes(seen)])


def _presented(seen: Watch, warnings: tuple[str, ...]) -> Presentation:
    return replace(present_watch(seen), warnings=warnings, notes=tuple(sentences.notes(seen)))


def _watch(
    study: Study, policy: Policy, schedule: Schedule, run: SavedRun | None, _day: date
) -> Watch:
    """The day is given so that a page left open overnight is judged anew."""
    baseline = None if run is None else baseline_from(run, study)
    return watch(study.population, policy, schedule, baseline)


def _invite(workspace: Workspace, need: str) -> None:
    text.say(f"{need} With one, this page shows whether any gap is growing.", "lead")
    aside = " It opens as an audit of its own."
    text.say(f"Or try a sample. {LENDING.about}{aside if workspace.draft.source else ''}", "muted")
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Open the lending sample", key="sample-lending"):
            sessions.open_sample(LENDING)
            st.rerun()
        shell.link("data", "Open a file")


def _trends(workspace: Workspace, seen: Watch, trends: list[Trend]) -> None:
    if not trends:
        return
    others = {trend_title(trend): trend for trend in trends[MOST_CHARTS:]}
    added = [title for title in workspace.more_trends if title in others]
    chosen = [*trends[:MOST_CHARTS], *map(others.__getitem__, added)]
    baseline = seen.baseline
    end = baseline.span.end if baseline and baseline.span and not baseline.run else None
    for at, trend in enumerate(chosen):
        if at % 2 == 0:
            columns = st.columns(2 if len(chosen) > 1 else 1)
        with columns[at % 2], st.container(border=True):
            st.markdown(f"**{text.plain(trend_title(trend))}**")
            chart = Chart(trend_chart(trend, end), f"monitor-chart-trend-{at}", trend_title(trend))
            plot(chart, told=trend_sentence(trend))
    if others:
        st.multiselect(
            f"The {MOST_CHARTS} of most concern are drawn. Add others",
            list(others),
            placeholder="Choose a group",
            **widgets.bound(
                "monitor-more", added, lambda new: setattr(workspace, "more_trends", tuple(new))
            ),
        )


def _tables(workspace: Workspace, seen: Watch, trends: list[Trend]) -> None:
    latest, windows = st.tabs(["The latest window", "Every window"])
    with latest:
        if charts := latest_charts(trends):
            blocks.show(workspace, charts, "latest-window")
            download_rows(partial(latest_charts, trends), "latest-window")
        else:
            text.say("Nothing could be judged in it.", "muted")
    with windows:
        sortable_table(windows_table(seen), "windows")
        download_rows(partial(map, windows_chart, trends), "trends", "Download the trends")


def _shifts(seen: Watch) -> None:
    text.heading("The mix of people and features")
    text.say(sentences.shift_sentence(seen))
    if not seen.shifts:
        return
    with (more := st.expander("Every value's share", key="monitor-shares", on_change="rerun")):
        if more.open:
            said = "A shift (▲) raises no alert, but it may be why a gap has moved."
            if seen.baseline and seen.baseline.run:
                said += " A saved run holds only the protected groups."
            text.say(said, "muted")
            name = "Each value's share of people, in the baseline and now"
            chart = Chart(shifts_chart(seen.shifts[:MOST_SHIFTS]), "monitor-chart-shifts", name)
            plot(chart, told=partial(sortable_table, shifts_table(seen.shifts), "shifts"))


def _ask(
    workspace: Workspace, population: Population, policy: Policy
) -> tuple[Schedule, SavedRun | None]:
    """The schedule and the baseline. The schedule has no `time` until that column is clear."""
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


def _baseline(workspace: Workspace) -> SavedRun | None:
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
