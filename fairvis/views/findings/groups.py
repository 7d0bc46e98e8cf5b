"""One metric, for each protected attribute and where they meet."""

import math
from collections.abc import Mapping, Sequence
from functools import partial

import streamlit as st

from fairvis.charts import labels
from fairvis.charts.forest import forest
from fairvis.charts.grid import grid
from fairvis.charts.markup import tag
from fairvis.reports import headline, method_notes
from fairvis.reports.frames import findings_frame
from fairvis.subgroups.details import GroupFinding
from fairvis.subgroups.groups import Grouping, MetricAudit, grouping_label
from fairvis.tables.population import Population
from fairvis.views import shell, text, widgets
from fairvis.views.figures import Figure
from fairvis.views.workspace import Workspace

MOST_ROWS = 60
MOST_GRID_CELLS = 400

Groupings = Mapping[Grouping, Sequence[GroupFinding]]


def show(workspace: Workspace, population: Population, audit: MetricAudit) -> None:
    overall = audit.overall
    text.say(
        f"{audit.metric.meaning} For everyone it is {labels.rate(overall)} "
        f"({labels.counts(overall)}). {method_notes.rule_note(audit.rule, audit.metric.name)}"
    )
    if kind := method_notes.kind_mistake_note(population, audit.metric.name):
        text.say(kind, "muted")
    if population.weight is not None:
        text.say("Rates are weighted. The counts beside them are of people, unweighted.", "muted")
    text.warnings(list(audit.notes))
    singles: Groupings = {
        grouping: audit.rows_of(grouping) for grouping in audit.groupings if len(grouping) == 1
    }
    crossed = {each: audit.rows_of(each) for each in audit.groupings if len(each) > 1}
    _forest(workspace, audit, singles, "groups")
    _footer(singles, "groups")
    if crossed:
        text.heading("Where attributes meet")
        _intersections(workspace, population, audit, crossed)
        _footer(crossed, "intersections")


def _intersections(
    workspace: Workspace, population: Population, audit: MetricAudit, crossed: Groupings
) -> None:
    figure = Figure("grids")
    explain = figure.action(partial(shell.explain_finding, workspace))
    grids = []
    for grouping, findings in crossed.items():
        values = {name: population.attribute(name).values for name in grouping}
        if len(grouping) == 2 and math.prod(map(len, values.values())) <= MOST_GRID_CELLS:
            grids.append(grid(findings, values, explain))
    text.say(
        "A decision can look even on each attribute alone and still fail people who have two. "
        "◆ marks each table's reference. Click a cell to see what is behind its gap.",
        "muted",
    )
    figure.show(tag("div", *grids, class_="grids"))
    with st.expander("As a list, with intervals", expanded=len(grids) < len(crossed)):
        _forest(workspace, audit, crossed, "intersections")


def _forest(workspace: Workspace, audit: MetricAudit, groupings: Groupings, key: str) -> None:
    sections = {
        grouping_label(grouping): headline.in_table_order(findings, MOST_ROWS)
        for grouping, findings in groupings.items()
    }
    figure = Figure(key)
    explain = figure.action(partial(shell.explain_finding, workspace))
    figure.show(forest(sections, audit.metric, audit.rule, explain))
    if hidden := sum(map(len, groupings.values())) - sum(map(len, sections.values())):
        text.say(f"{hidden:,} more groups, none of them flagged, are in the download.", "muted")


def _footer(groupings: Groupings, name: str) -> None:
    findings = [finding for found in groupings.values() for finding in found]
    comparisons = max((finding.details.comparisons or 1 for finding in findings), default=1)
    with st.container(horizontal=True, vertical_alignment="center"):
        widgets.download(partial(findings_frame, findings), name)
        text.say(method_notes.correction_note(comparisons), "muted")
