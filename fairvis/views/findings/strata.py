"""The same groups, compared within each job or site."""

from dataclasses import replace

import streamlit as st

from fairvis.core.errors import InputError
from fairvis.reports.documents.adverse_impact import strata
from fairvis.reports.documents.sections.digest import frame_of
from fairvis.subgroups.impact.analysis import within_strata
from fairvis.subgroups.impact.strata import suggest_strata
from fairvis.subgroups.pooling import strata_columns
from fairvis.tables.population import Population
from fairvis.views import text, widgets
from fairvis.views.findings import interval_table
from fairvis.views.workspace import Workspace

_NONE = ""


def show(workspace: Workspace, population: Population) -> None:
    if population.roles.task is not None:
        return
    text.heading("By job or site")
    answer = st.container()
    first, second = st.columns(2)
    with first:
        by = ask(workspace, population)
    with answer:
        if not by:
            text.say(
                "Adding up jobs or sites can create a gap, hide one or reverse it. Choose a column "
                "to compare selection rates within each."
            )
            return
        try:
            found = within_strata(population, workspace.settings, by)
        except InputError as refusal:
            text.problem(refusal)
            return
    with second:
        place = _choose_pair(found)
    with answer:
        text.say(f"{strata.sentence(*found[place])} {strata.CAVEAT}")
    interval_table.show(strata.chart(*found[place]), "strata")
    with st.expander("The tests: Mantel-Haenszel and Breslow-Day"):
        summary = strata.summary(found)
        widgets.table(frame_of(summary), "strata-tests")
        text.say(summary.note, "muted")
    widgets.download(lambda: frame_of(strata.every_stratum(found)), "strata")


def ask(workspace: Workspace, population: Population) -> str:
    """The one choice of column, which Findings and the report share."""
    by = _column(workspace, population)
    st.selectbox(
        "Compare within each",
        [_NONE, *strata_columns(population)],
        format_func=lambda name: name or "(no column)",
        help="A column of jobs, requisitions, departments or sites.",
        **widgets.bound("strata-by", by, lambda name: _store(workspace, name)),
    )
    return by


def _column(workspace: Workspace, population: Population) -> str:
    """Until she chooses, and when her choice has left the data, a likely column is suggested."""
    by = workspace.particulars.by
    if by is None or by not in (_NONE, *strata_columns(population)):
        by = population.derive("suggested strata", lambda: suggest_strata(population))
        _store(workspace, by)
    return by or _NONE


def _store(workspace: Workspace, by: str | None) -> None:
    workspace.particulars = replace(workspace.particulars, by=by)


def _choose_pair(found: strata.Found) -> int:
    if len(found) == 1:
        return 0
    names = [f"{pair.group.label} against {pair.reference.label}" for pair, _ in found]
    kept = st.session_state.get("strata-chosen")
    name = st.selectbox(
        "Comparison",
        names,
        **widgets.bound(
            "strata-pair",
            kept if kept in names else names[0],
            lambda name: st.session_state.update({"strata-chosen": name}),
        ),
    )
    return names.index(name or names[0])
