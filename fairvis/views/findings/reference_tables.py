"""For looking things up: the named criteria, and every metric."""

import streamlit as st

from fairvis.charts.markup import data_table
from fairvis.reports import frames
from fairvis.subgroups.criteria import WHY_NOT_ALL, named_criteria
from fairvis.subgroups.groups import audit_groups, worth_listing
from fairvis.tables.population import Population
from fairvis.views import text, widgets
from fairvis.views.figures import Figure
from fairvis.views.sheet import show_sheet
from fairvis.views.workspace import Workspace


def show(workspace: Workspace, population: Population) -> None:
    text.heading("More measures")
    label = "Named criteria: disparate impact, equal opportunity and others"
    if population.roles.task is None:
        with (criteria := st.expander(label, key="criteria", on_change="rerun")):
            if criteria.open:
                _criteria(workspace, population)
    with (metrics := st.expander("Every metric", key="every-metric", on_change="rerun")):
        if metrics.open:
            _every_metric(workspace, population)


def _criteria(workspace: Workspace, population: Population) -> None:
    found = named_criteria(population, workspace.settings)
    text.say(
        "Differences are in percentage points, with 95% intervals; 0 means equal. Disparate impact "
        "is a ratio; 1 means equal. Every row uses the selection rate's reference.",
        "muted",
    )
    if not population.has_truth:
        text.say(
            "Four of the six need to know what really happened, which this file lacks.", "muted"
        )
    show_sheet(frames.criteria_for_reading(found), "criteria")
    widgets.download(lambda: frames.findings_frame(found), "criteria")
    Figure("criteria-help").show(data_table(frames.criteria_help()))
    text.say(WHY_NOT_ALL)


def _every_metric(workspace: Workspace, population: Population) -> None:
    audits = audit_groups(population, workspace.settings)
    text.say("Figures for everyone. Choose a metric above to see it group by group.", "muted")
    Figure("overall").show(data_table(frames.overall_for_reading(worth_listing(audits))))
    widgets.download(
        lambda: frames.findings_frame(f for audit in audits for f in (audit.overall, *audit.cells)),
        "findings",
        label="Download every metric for every group",
    )
