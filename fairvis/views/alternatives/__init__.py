"""The Alternatives page: another cut-off, another model, and whether the trade is worth it."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from fairvis.charts.alternatives import curve_chart
from fairvis.metrics.catalogue import SELECTION_RATE, shares_of
from fairvis.remedies.cut_offs import Curve, curve_of, why_no_curve
from fairvis.remedies.question import CHANGEABLE, LEGAL_REVIEW, Question
from fairvis.remedies.retraining import why_no_retraining
from fairvis.reports.alternatives import cut_offs
from fairvis.reports.alternatives import models as words
from fairvis.reports.frames import findings_frame
from fairvis.tables.population import Population
from fairvis.views import shell, text, widgets
from fairvis.views.alternatives import models, tables
from fairvis.views.figures import Chart, plot
from fairvis.views.workspace import Workspace


def show(workspace: Workspace) -> None:
    st.title("Alternatives", anchor=False)
    population = shell.need_population(workspace, "looks for a less discriminatory way", bare=True)
    population.need_yes_no("Looking for alternatives")
    no_curve, no_models = why_no_curve(population), why_no_retraining(population)
    if no_curve and no_models:
        text.say("There is nothing to try on this data yet.", "lead")
        text.bullets([no_curve, f"No other model can be trained. {no_models}"])
        shell.link("data", "Add a score, or what really happened")
        return

    answer = st.container()
    question = _ask(workspace, population)
    curve = None if no_curve else curve_of(population, workspace.settings, question)
    text.say(LEGAL_REVIEW, "info")
    text.heading("Another model")
    found = models.show(workspace, population, question, no_models)
    text.heading("Another cut-off")
    if curve is None:
        text.say(no_curve or "", "muted")
    else:
        _cut_offs(population, curve, is_lead=found is None)
    with answer:
        if found is not None:
            text.say(words.answer(found)[0], "lead")
        elif curve is not None:
            text.say(cut_offs.answer(curve)[0], "lead")
        else:
            text.say(
                "Train other models, to see if one has a smaller gap and works as well.", "lead"
            )
        text.warnings([str(change) for change in population.changes if change.is_warning])


def _ask(workspace: Workspace, population: Population) -> Question:
    """What was asked of other data is kept only as far as it fits this."""
    shares, protected = shares_of(population), population.roles.protected
    kept = workspace.remedying.question
    question = replace(
        kept,
        metric=kept.metric if kept.metric in shares else SELECTION_RATE,
        attribute=kept.attribute if kept.attribute in protected else protected[0],
    )

    def store(**parts: Any) -> None:
        workspace.remedying = replace(workspace.remedying, question=replace(question, **parts))

    metric, groups, loss = st.columns(3)
    metric.selectbox(
        "Gap to narrow",
        [name for name in CHANGEABLE if name in shares],
        format_func=lambda name: shares[name].title,
        **widgets.bound("alternatives-metric", question.metric, lambda x: store(metric=x)),
    )
    groups.selectbox(
        "Between groups of",
        protected,
        **widgets.bound("alternatives-groups", question.attribute, lambda x: store(attribute=x)),
    )
    if population.has_truth:
        allowed = round(question.max_loss * 100, 6)
        loss.number_input(
            "Accuracy that may be given up, points",
            min_value=0.0,
            max_value=50.0,
            step=0.5,
            format="%.1f",
            **widgets.bound("alternatives-loss", allowed, lambda x: store(max_loss=x / 100)),
        )
    return question


def _cut_offs(population: Population, curve: Curve, *, is_lead: bool) -> None:
    """If its answer `is_lead`, the first sentence is already at the top of the page."""
    if rest := cut_offs.answer(curve)[is_lead:]:
        text.say(" ".join(rest))
    figure = curve_chart(curve, str(population.roles.score), cut_offs.limit_of(curve))
    plot(
        Chart(figure, "cut-off-curve", "What each cut-off would do"),
        told=partial(tables.show, cut_offs.chart(curve, population), "cut-offs"),
    )
    widgets.download(
        partial(findings_frame, curve.points), "cut-offs", label="Download every cut-off"
    )
    text.say(" ".join(cut_offs.notes(curve, population)), "muted")
