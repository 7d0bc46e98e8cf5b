"""Controls that several pages share."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd
import streamlit as st

from fairvis.analyses.groups.first_metric import named_or_first
from fairvis.dashboard.sheet import show_sheet
from fairvis.dashboard.text import plain
from fairvis.dashboard.workspace import Workspace
from fairvis.data.dates import DAY_FIRST, MONTH_FIRST
from fairvis.data.population import Population
from fairvis.metrics.catalogue import metrics_of
from fairvis.metrics.metric import Metric
from fairvis.metrics.tasks.regression import MEAN_OUTCOME, MEDIAN_OUTCOME
from fairvis.render.spreadsheet import to_csv


def bound(key: str, value: object, store: Callable[[Any], object]) -> dict[str, Any]:
    """The arguments that make a widget show `value` and hand each change to `store`.

    Streamlit forgets a widget's state when its page is left, so the workspace holds the truth.
    A value that the widget did not choose, as after Undo, gets a new widget: the browser can send
    the old one's state once more, which would count as a change and overwrite the answer.
    """
    shown = st.session_state.setdefault("bound", {})
    turn, last = shown.get(key, (0, value))
    turn += last != value
    shown[key] = turn, value
    name = f"{key}--{turn}"
    st.session_state[name] = value

    def hand_on() -> None:
        shown[key] = turn, st.session_state[name]
        store(st.session_state[name])

    return {"key": name, "on_change": hand_on}


def ask_date_order(binding: dict[str, Any]) -> None:
    orders = {
        DAY_FIRST: "Day first: 03/04 is 3 April",
        MONTH_FIRST: "Month first: 03/04 is March 4",
    }
    st.selectbox(
        "Does the day or the month come first?",
        list(orders),
        index=None,
        format_func=orders.__getitem__,
        placeholder="Choose one",
        **binding,
    )


def current_metric(workspace: Workspace, population: Population) -> Metric:
    """The metric in focus, which at first is the one that the audit's answer begins with."""
    name = workspace.focus.metric if workspace.focus.metric in metrics_of(population) else None
    return named_or_first(population, workspace.settings, name)


def choose_metric(
    workspace: Workspace, population: Population, *, key: str, needs_sums: bool = False
) -> Metric:
    """The one metric choice, which every page shows and follows.

    A page that `needs_sums` over people shows the mean for the median.
    """
    metrics = metrics_of(population)
    metric = wanted = current_metric(workspace, population)
    if needs_sums:
        metrics = {name: each for name, each in metrics.items() if name != MEDIAN_OUTCOME}
        metric = metrics[MEAN_OUTCOME] if metric.name == MEDIAN_OUTCOME else metric

    def remember(name: str) -> None:
        workspace.focus.metric = name

    st.selectbox(
        "Metric",
        list(metrics),
        format_func=lambda name: metrics[name].told.title,
        help=plain(metric.told.meaning),
        **bound(key, metric.name, remember),
    )
    if metric is not wanted:
        st.caption("This page works on the mean, since a median is no sum over people.")
    return metric


def download(
    frame: pd.DataFrame | Callable[[], pd.DataFrame], name: str, *, label: str = "Download table"
) -> None:
    """A button for a table as CSV. `name` is ours, and names both the file and the widget."""
    st.download_button(
        label,
        lambda: to_csv(frame if isinstance(frame, pd.DataFrame) else frame()),
        file_name=f"fairvis-{name}.csv",
        mime="text/csv",
        key=f"download-{name}",
        icon=":material/download:",
        on_click="ignore",
    )


def table(
    frame: pd.DataFrame,
    name: str,
    decimals: Mapping[str, int] | None = None,
    *,
    is_verbatim: bool = False,
) -> None:
    """A table with its download."""
    show_sheet(frame, name, decimals, is_verbatim=is_verbatim)
    download(frame, name)
