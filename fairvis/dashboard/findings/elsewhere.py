"""Where else to look: runs the searches, and draws one short list of their leads."""

from collections.abc import Sequence
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairvis.analyses.groups.audit import MetricAudit
from fairvis.analyses.groups.result import GroupAudit
from fairvis.analyses.groups.search.hidden import beyond_the_audit
from fairvis.analyses.groups.views import view_of
from fairvis.analyses.hidden_groups.suggestions.analysis import ANALYSIS as SUGGESTIONS
from fairvis.analyses.hidden_groups.suggestions.ranking import (
    Suggestions,
    suggest_subgroups,
)
from fairvis.core.blocks import IntervalChart
from fairvis.core.errors import InputError
from fairvis.core.text import counted
from fairvis.dashboard import analysis_page, hidden_groups, shell, text, widgets
from fairvis.dashboard.findings import hiring, lines
from fairvis.dashboard.findings.leads import (
    Kind,
    Lead,
    distinct,
    first_few,
    is_plain_failure,
    job_leads,
    lead_of,
    pictured_groups,
    pointer,
    score_leads,
    stage_leads,
    suggested,
)
from fairvis.dashboard.workspace import Workspace
from fairvis.metrics.metric import Metric
from fairvis.study.result import findings_frame


def show(
    workspace: Workspace,
    found: GroupAudit,
    audit: MetricAudit,
    picture: IntervalChart,
    above_the_picture: DeltaGenerator,
) -> None:
    """Draw the list. If the headline could be read as a pass, say so `above_the_picture` too."""
    population = found.population
    text.heading("Where else to look")
    with st.spinner("Trying every combination…"):
        hidden, remarks = hidden_leads(workspace, found, audit.metric)
    pictured = pictured_groups(found, picture)
    every = [
        *stage_leads(hiring.chosen_funnel(workspace, population)),
        *job_leads(hiring.chosen_strata(workspace, population), found),
        *hidden,
        *score_leads(found),
    ]
    # Clustering can take seconds, and the first screen does not wait for it.
    _point_out(above_the_picture, found, distinct(every, population, pictured))
    ranking = _ranking(workspace, found, audit.metric)
    if ranking is not None:
        every += suggested(ranking, found, audit)
    leads = distinct(every, population, pictured)
    _point_out(above_the_picture, found, leads)

    if shown := first_few(leads):
        lines.show(workspace, (each.line for each in shown), "leads", "lead")
    if more := sum(each.kind <= Kind.SCORE for each in leads if each not in shown):
        remarks.append(f"Not listed: {counted(more, 'more gap')} of the same kinds.")
    if any(each.kind in (Kind.HIDDEN, Kind.SUGGESTED) for each in shown):
        remarks.append("A gap found by searching gets no verdict, since it can have good reasons.")
    text.say(" ".join(remarks), "muted")
    with st.container(horizontal=True, vertical_alignment="center"):
        shell.link("hidden_groups", "See the search, or widen it")
        if ranking is not None:
            shell.link("explore", f"Explore all {len(ranking.findings):,} subgroups")
            ranked = partial(findings_frame, ranking.findings)
            widgets.download(ranked, "ranking", label="Download them")


def hidden_leads(
    workspace: Workspace, found: GroupAudit, shown: Metric
) -> tuple[list[Lead], list[str]]:
    """The hidden groups, or else sentences on how the search ended.

    An answer that sounds like a pass speaks for every ruled metric, so then each is searched.
    """
    population, leads, remarks = found.population, [], []
    others = [] if is_plain_failure(found) else [audit.metric for audit in found.ruled]
    for metric in {each.name: each for each in (shown, *others)}.values():
        try:
            search = hidden_groups.search_for(workspace, population, metric)
        except InputError as refusal:
            remarks.append(f"The search for hidden groups did not run. {refusal}")
            continue
        for each in beyond_the_audit(search, population, found.settings.depth):
            target = view_of("explain", search.metric.name, each.slice)
            leads.append(lead_of(Kind.HIDDEN, each, search.metric, target))
        if metric.name != shown.name:
            continue
        if not search.scope.tried or (search.doubts and not search.confirmed):
            remarks.append(search.answer)
        elif not leads:
            tried = counted(search.scope.tried, "slice")
            remarks.append(
                f"A search of {tried} of the protected attributes confirmed no further group."
            )
    return leads, list(dict.fromkeys(remarks))


def _point_out(place: DeltaGenerator, found: GroupAudit, leads: Sequence[Lead]) -> None:
    if said := pointer(found, leads):
        with place:
            text.say(said, "info")


def _ranking(workspace: Workspace, found: GroupAudit, metric: Metric) -> Suggestions | None:
    if found.population.apart:
        return None
    with st.spinner("Searching and clustering…"):
        ranking = suggest_subgroups(
            found.population, metric, found.settings, clusters=workspace.focus.clusters
        )
    analysis_page.offer_slides(SUGGESTIONS, ranking)
    return ranking
