"""The top of the entropy-weighted ranking."""

from functools import partial

import streamlit as st

from fairvis.charts.ranking import ranking
from fairvis.core.slices import REST
from fairvis.metrics.catalogue import Metric
from fairvis.reports.frames import findings_frame
from fairvis.reports.meeting import results as slides
from fairvis.subgroups.details import RankedFinding
from fairvis.subgroups.ranking import subgroup_of, suggest_subgroups
from fairvis.tables.population import Population
from fairvis.views import pinning, shell, text, widgets
from fairvis.views.figures import Figure
from fairvis.views.work.focus import Target
from fairvis.views.workspace import Workspace

SHOWN = 5


def show(workspace: Workspace, population: Population, metric: Metric) -> None:
    if population.apart:
        return
    text.heading("Look here first")
    with st.spinner("Searching and clustering…"):
        found = suggest_subgroups(
            population, metric, workspace.settings, clusters=workspace.focus.clusters
        )
    ranked = found.findings
    pinning.offer(partial(slides.of_suggestions, found))
    if not any(finding.confirmed for finding in ranked):
        text.say(found.answer)
    text.say(
        "Protected groups, groups found by searching the columns, and clusters of similar people, "
        f"by their gap in {metric.phrase}. Large, sure gaps come first. Only a protected group "
        "gets a verdict: any other gap can have good reasons, such as qualifications.",
        "muted",
    )

    def explore(finding: RankedFinding) -> None:
        shell.explore(workspace, subgroup_of(finding))

    def explain(finding: RankedFinding) -> None:
        target = Target(subgroup_of(finding), finding.reference or REST, finding)
        shell.explain(workspace, metric.name, target)

    figure = Figure("ranking")
    figure.show(ranking(ranked[:SHOWN], figure.action(explore), figure.action(explain)))
    with st.container(horizontal=True, vertical_alignment="center"):
        widgets.download(partial(findings_frame, ranked), "ranking")
        shell.link("explore", f"Explore all {len(ranked):,} subgroups")
