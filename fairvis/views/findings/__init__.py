"""The Findings page: which groups are treated worse, and how sure that is."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from fairvis.charts import verdicts
from fairvis.governance.gate import judge_study
from fairvis.metrics.catalogue import metrics_of
from fairvis.reports import headline, method_notes
from fairvis.reports.digests import rows_sentence
from fairvis.reports.gate.answer import as_ruled
from fairvis.reports.gate.words import outcome_sentence
from fairvis.reports.meeting import results as slides
from fairvis.subgroups.absences import absences_in
from fairvis.subgroups.calibration import beyond_the_verdicts
from fairvis.subgroups.groups import MetricAudit, audit_metric, leading_audits
from fairvis.tables.population import Population
from fairvis.views import hidden_groups, pinning, shell, text
from fairvis.views.figures import Figure
from fairvis.views.findings import (
    controls,
    funnel,
    groups,
    reference_tables,
    scores,
    strata,
    suggestions,
    top_places,
    unaudited,
)
from fairvis.views.whole_study import released, whole_study
from fairvis.views.workspace import Workspace


def show(workspace: Workspace) -> None:
    st.title("Findings", anchor=False)
    population = shell.need_population(workspace, "says which groups are treated worse")
    controls.drop_stale_reference(workspace, population)
    ruled = leading_audits(population, workspace.settings)
    cells = [finding for audit in ruled for finding in audit.cells]
    _answer(workspace, population, ruled)
    under_the_answer = st.container()
    scores.cut_off(workspace, population)

    text.heading("Group by group")
    metric = controls.show(workspace, population)
    audit = audit_metric(population, metric, workspace.settings)
    groups.show(workspace, population, audit)
    pinning.offer(lambda: slides.of_findings(whole_study(workspace), audit))

    top_places.show(workspace, population)

    # These come last: clustering holds up the server, and loading Plotly holds up the browser.
    look_here_first, the_score = st.container(), st.container()
    strata.show(workspace, population)
    funnel.show(workspace, population)
    reference_tables.show(workspace, population)
    _account(workspace, population)
    uneven = beyond_the_verdicts(population, workspace.settings, cells)
    with under_the_answer:
        scores.point_out(uneven)
        hidden_groups.point_out(workspace, population, metric, ruled)
    with look_here_first:
        hidden_groups.mention(workspace, population, metric)
        suggestions.show(workspace, population, metric)
    with the_score:
        scores.show(workspace, population, uneven)


def _answer(workspace: Workspace, population: Population, ruled: Sequence[MetricAudit]) -> None:
    judgement = None
    if workspace.draft.policy is not None:
        judgement, _ = judge_study(released(workspace, workspace.study(), "findings"))
    judged = as_ruled([finding for audit in ruled for finding in audit.judged], judgement)
    lead, *qualifiers = headline.headline_parts(judged, population)
    changes = [change for change in population.changes if change.is_warning]
    told = headline.told_in(" ".join(qualifiers), population)
    text.warnings(
        [said for said in map(str, (*absences_in(population), *changes)) if said not in told]
    )
    text.say(lead, "lead")
    if qualifiers:
        text.say(" ".join(qualifiers))
    if population is not workspace.population():
        shell.link("model_tests", "Settle this under Model tests")
    unaudited.show(workspace, population)
    if judgement is not None:
        text.say(outcome_sentence(judgement), "info")

    figure = Figure("answer")
    explain = figure.action(partial(shell.explain_finding, workspace))
    metrics = metrics_of(population)
    statements = [
        verdicts.statement(finding, metrics[finding.metric], explain(finding))
        for finding in headline.leading(judged)
    ]
    if is_unruled := headline.is_unruled(judged):
        tiles = verdicts.gap_tiles(*headline.gap_counts(judged))
    else:
        tiles = verdicts.tiles(headline.verdict_counts(headline.ruled_among(judged)))
    figure.show(*statements, tiles)
    notes = (
        headline.NO_LIMIT if is_unruled else "",
        method_notes.counting_note(ruled),
        rows_sentence(population.rows) if population.rows.excluded else "",
        method_notes.direction_note(population),
        "A test can show bias, not its absence.",
    )
    text.say(" ".join(filter(None, notes)), "muted")
    shell.link("reports", "Write a report to sign or publish")


def _account(workspace: Workspace, population: Population) -> None:
    text.heading("What this rests on")
    lines = [rows_sentence(population.rows), *map(str, population.changes)]
    if (sample := workspace.draft.sample) is not None:
        lines.insert(0, f"{sample.about} {sample.credit}")
    text.bullets(lines)
    shell.link("data", "Change your answers")
