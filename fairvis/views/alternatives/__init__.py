"""The Alternatives page: another cut-off, another model, and whether the trade is worth it."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from fairvis.charts.alternatives import curve_chart
from fairvis.core.errors import InputError
from fairvis.core.slices import Slice
from fairvis.metrics.catalogue import SELECTION_RATE, Metric, shares_of
from fairvis.remedies.cut_offs import Curve, curve_of, why_no_curve
from fairvis.remedies.question import CHANGEABLE, LEGAL_REVIEW, Question
from fairvis.remedies.retraining import why_no_retraining
from fairvis.reports.alternatives import cut_offs
from fairvis.reports.alternatives import models as words
from fairvis.reports.frames import findings_frame
from fairvis.reports.meeting import results as slides
from fairvis.subgroups.search.hidden import beyond_the_audit, fewest_searched, search_hidden
from fairvis.tables.population import Population
from fairvis.views import pinning, shell, text, widgets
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
    question = _ask(workspace, population, can_train=not no_models)
    no_curve = why_no_curve(population, question)
    curve = None if no_curve else curve_of(population, workspace.settings, question)
    text.say(LEGAL_REVIEW, "info")
    text.heading("Another model")
    found = models.show(workspace, population, question, no_models)
    text.heading("Another cut-off")
    if curve is None:
        text.say(no_curve or "", "muted")
    else:
        _cut_offs(population, curve, is_lead=found is None)
    pinning.offer(partial(slides.of_alternatives, population, curve, found))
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


def _ask(workspace: Workspace, population: Population, *, can_train: bool) -> Question:
    """What was asked of other data is kept only as far as it fits this."""
    shares, protected = shares_of(population), population.roles.protected
    kept = workspace.remedying.question
    target, name = workspace.focus.target, kept.metric
    if kept == Question() and target and target.finding and target.finding.check == "search":
        name = target.finding.metric
    name = name if name in shares and name in CHANGEABLE else SELECTION_RATE
    slices = _slices(workspace, population, shares[name], kept.slice) if can_train else []
    whom: dict[str, str | Slice] = {f"The groups of {each}": each for each in protected}
    whom |= {each.label: each for each in slices}
    wanted = (kept.slice, kept.attribute, target and target.subgroup, protected[0])
    chosen = next(label for each in wanted for label in whom if whom[label] == each)

    def aimed(label: str) -> dict[str, Any]:
        is_slice = isinstance(whom[label], Slice)
        return {"attribute": None, "slice": None} | {
            "slice" if is_slice else "attribute": whom[label]
        }

    question = replace(kept, metric=name, **aimed(chosen))

    def store(**parts: Any) -> None:
        workspace.remedying = replace(workspace.remedying, question=replace(question, **parts))

    metric, groups, loss = st.columns([3, 4, 3])
    metric.selectbox(
        "Gap to narrow",
        [name for name in CHANGEABLE if name in shares],
        format_func=lambda name: shares[name].title,
        **widgets.bound("alternatives-metric", question.metric, lambda x: store(metric=x)),
    )
    groups.selectbox(
        "For whom",
        list(whom),
        help="A hidden group is compared with everyone else." if slices else None,
        **widgets.bound("alternatives-groups", chosen, lambda x: store(**aimed(x))),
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


def _slices(
    workspace: Workspace, population: Population, metric: Metric, kept: Slice | None
) -> list[Slice]:
    """The crossed groups worth a remedy: the one last explained, and those that a search finds."""
    target, found = workspace.focus.target, []
    if target and isinstance(target.subgroup, Slice) and len(target.subgroup) > 1:
        found.append(target.subgroup)
    with suppress(InputError):
        search = search_hidden(population, metric, fewest_searched(workspace.settings))
        found += [each.slice for each in beyond_the_audit(search, population, depth=1)]
    with suppress(InputError):
        found += [population.find_slice(kept, "slice")] if kept else []
    return found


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
