"""What only a score has: a cut-off to move, calibration, and where each group's scores lie."""

from functools import partial

import streamlit as st

from fairvis.analyses.groups import tables
from fairvis.analyses.groups.calibration import Calibration, CalibrationCurve
from fairvis.analyses.groups.charts import MOST_CURVES, calibration_chart, spread_chart
from fairvis.analyses.groups.method_notes import score_notes
from fairvis.analyses.groups.result import GroupAudit
from fairvis.core.text import column_words, number, quoted
from fairvis.dashboard import blocks, text, widgets
from fairvis.dashboard.data.read_back import yes_sentence
from fairvis.dashboard.figures import Chart, plot
from fairvis.dashboard.findings.lines import Fold
from fairvis.dashboard.workspace import Workspace
from fairvis.data.counts.scores import cut_offs, has_scores
from fairvis.data.population import Population
from fairvis.study.result import findings_frame

FOLD = Fold("the-score", "The score itself")


def cut_off(workspace: Workspace, population: Population) -> None:
    roles = population.roles
    if roles.score is None or roles.threshold is None:
        return
    if (policy := workspace.draft.policy) is not None:
        text.say(
            f"The policy {quoted(policy.id)} fixes the cut-off at {number(roles.threshold)}.",
            "muted",
        )
        return

    def move(threshold: float) -> None:
        metric = workspace.focus.metric
        workspace.change("roles", threshold=threshold)
        # The focus is reset with the people, and she is still looking at the same metric.
        workspace.population()
        workspace.focus.metric = metric

    if len(options := sorted({*cut_offs(population), roles.threshold})) < 2:
        return
    st.select_slider(
        text.plain(f"Cut-off: yes from this {quoted(column_words(roles.score))} upward"),
        options,
        format_func=number,
        **widgets.bound("cut-off", roles.threshold, move),
    )
    text.say(
        f"{yes_sentence(population)} Every page and report follows the cut-off, so leave it at "
        "the one that is really used.",
        "muted",
    )


def has_any(population: Population) -> bool:
    """Whether `show` has anything to say."""
    return has_scores(population.roles) or bool(score_notes(population))


def show(workspace: Workspace, audit: GroupAudit) -> None:
    every, notes = audit.calibrations, score_notes(audit.population)
    for note in notes:
        text.say(note, "muted")
    if not every:
        return
    if not every[1:]:
        _attribute(workspace, audit, every[0], "score-0")
        return
    # Only the open tab is drawn: hidden charts would double the time of every click on the page.
    names = [text.plain(column_words(each.attribute)) for each in every]
    first = names[every.index((audit.miscalibrated or every)[0])]
    tabs = st.tabs(names, default=first, on_change="rerun")
    for place, (tab, found) in enumerate(zip(tabs, every, strict=True)):
        if tab.open:
            with tab:
                _attribute(workspace, audit, found, f"score-{place}")


def _attribute(workspace: Workspace, audit: GroupAudit, found: Calibration, key: str) -> None:
    population = audit.population
    if population.has_truth:
        text.say(found.headline)
    else:
        text.say("With a column of what really happened, calibration and AUC are compared too.")
    if curves := _chosen(found, key):
        charts = [("Where each group's scores lie", spread_chart)]
        if population.has_truth:
            charts.insert(0, ("Calibration: what happened at each score", calibration_chart))
        if not charts[1:]:
            st.markdown(f"**{charts[0][0]}**")
        plot(
            *(Chart(draw(found, curves), f"{key}-{draw.__name__}", name) for name, draw in charts),
            told=partial(_bands, workspace, found, curves, key),
        )
    blocks.show(workspace, [tables.score_table(audit, found.attribute)], f"{key}-metrics")
    findings = [f for curve in found.curves for f in (*curve.observed, *curve.share)]
    widgets.download(partial(findings_frame, findings), key, label="Download the bands")


def _bands(
    workspace: Workspace, found: Calibration, curves: list[CalibrationCurve], key: str
) -> None:
    text.say("Upright lines are 95% intervals. A band with too few people has no mark.", "muted")
    with st.expander("Band by band, in numbers"):
        blocks.show(workspace, [tables.bands_table(found, curves)], f"{key}-bands")


def _chosen(found: Calibration, key: str) -> list[CalibrationCurve]:
    if len(found.curves) <= 2:
        return list(found.curves)
    curves = {curve.group[found.attribute]: curve for curve in found.curves}
    usual = [curve.group[found.attribute] for curve in tables.largest(found)[:3]]
    kept = st.session_state.get(f"{key}-chosen", usual)
    names = st.multiselect(
        "Groups to draw",
        list(curves),
        max_selections=MOST_CURVES,
        **widgets.bound(
            f"{key}-groups",
            kept if set(kept) <= curves.keys() else usual,
            lambda names: st.session_state.update({f"{key}-chosen": names}),
        ),
    )
    return [curves[name] for name in names]
