"""The Explain page: the answer, then the waterfall, and the evidence one click away."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from fairvis.analyses.explain import present, sentences
from fairvis.analyses.explain.analysis import ANALYSIS, widest_gap
from fairvis.analyses.explain.charts import (
    beeswarm,
    distribution_bars,
    gap_waterfall,
    individual_waterfall,
    second_step_waterfall,
)
from fairvis.analyses.explain.explanation import (
    Explanation,
    Individual,
    SecondStep,
    explain_individuals,
)
from fairvis.analyses.explain.gap import explain_gap
from fairvis.analyses.explain.pair import count_pair
from fairvis.analyses.explain.surrogate import MODEL_METRICS
from fairvis.analyses.groups.audit import audit_metric
from fairvis.analyses.groups.clusters import cluster_people
from fairvis.analyses.groups.headline import most_worrying
from fairvis.analyses.hidden_groups.suggestions.ranking import subgroup_of, suggest_subgroups
from fairvis.core.blocks import IntervalChart
from fairvis.core.errors import InputError
from fairvis.core.progress import Progress
from fairvis.core.slices import REST, Cluster, Reference, Slice
from fairvis.core.text import columns_in_words
from fairvis.dashboard import analysis_page, blocks, deciding, kept_results, shell, text, widgets
from fairvis.dashboard.figures import Chart, plot
from fairvis.dashboard.model_tests import asking
from fairvis.dashboard.state import Target
from fairvis.dashboard.widgets import bound
from fairvis.dashboard.workspace import Workspace
from fairvis.data.deciding import question
from fairvis.data.features import features_of
from fairvis.data.population import Population
from fairvis.metrics.catalogue import find_metric
from fairvis.metrics.metric import Metric
from fairvis.metrics.rules import rules_in_force
from fairvis.models.model import Model

_REST, _VALUES, _CLUSTER = "Everyone else", "A group", "A cluster"


def show(workspace: Workspace) -> None:
    # The last column is left to the button that adds to the agenda.
    title, controls, _ = st.columns([2, 5.6, 2])
    title.title(ANALYSIS.title, anchor=False)
    population = shell.need_population(workspace, "shows what goes with a gap between two groups")
    with st.spinner("Looking for the gap to start with…"):
        target = _current_target(workspace, population)
    chooser, metrics = controls.columns([2, 3], vertical_alignment="bottom")
    with metrics:
        metric = widgets.choose_metric(workspace, population, key="explain-metric", needs_sums=True)
    if chooser.button("Change groups", icon=":material/group:", width="stretch"):
        _choose_target(workspace, population, metric)
    individuals = None
    if (model := _chosen_model(workspace, population, metric)) is not None:
        if (found := _explained(workspace, model, metric, target)) is None:
            return
        explanation, individuals = found
    else:
        try:
            with st.spinner("Working out each feature’s part of the gap…", show_time=True):
                explanation = explain_gap(
                    population,
                    metric,
                    target.subgroup,
                    workspace.settings,
                    reference=target.reference,
                )
        except InputError as error:
            text.problem(error)
            return
    analysis_page.offer_slides(ANALYSIS, explanation)
    _answer(workspace, explanation)
    waterfall = Chart(gap_waterfall(explanation), "explain-waterfall", "The gap, part by part")
    plot(waterfall, told=partial(_parts, workspace, explanation))
    with st.container(horizontal=True, vertical_alignment="center"):
        shell.next_step(workspace, ANALYSIS.name)
        if st.button("See this group in Explore"):
            shell.explore(workspace, target.subgroup)
    _evidence(workspace, explanation, individuals)


def _answer(workspace: Workspace, explanation: Explanation) -> None:
    (gap, *context), unclear = present.answer(explanation), explanation.finding.details.unclear
    with st.container(key="explain-answer", gap="xsmall"):
        text.say(gap, "lead")
        for each in context:
            text.say(each, "muted")
        # Here a question about a column comes with buttons, in place of its warning.
        asked = [question(name) for name in unclear]
        text.warnings([each for each in explanation.warnings if each not in asked])
        deciding.ask(workspace, explanation.population, unclear)
        if points := sentences.key_points(explanation):
            text.bullets(points)


def _parts(workspace: Workspace, explanation: Explanation) -> None:
    def table() -> None:
        chart, frame = present.parts_chart(explanation), present.parts_frame(explanation)
        _parts_table(workspace, chart, frame, "explanation")

    with st.container(gap=None):
        text.say(sentences.ASSOCIATIONS, "muted")
        text.say("Whiskers are 95% intervals, and only a filled bar is a sure part.", "muted")
        if sample := explanation.population.sample_phrase:
            text.say(f"The parts are worked out on {sample}.", "muted")
    _fold("Every feature’s part, as a table", "parts", table)


def _evidence(
    workspace: Workspace, explanation: Explanation, individuals: list[Individual] | None
) -> None:
    """A fold for each further view, which is worked out only when it is opened."""

    def people() -> list[Individual]:
        with st.spinner("Explaining single people…"):
            return individuals or explain_individuals(explanation)

    with st.container(gap="xsmall"):
        if (step := explanation.finding.details.second_step) is not None and step.intervals:
            _fold(step.title, "second-step", lambda: _second_step(workspace, explanation, step))
        _fold("How the groups differ", "differences", lambda: _differences(explanation))
        _fold("Person by person", "people", lambda: _beeswarm(explanation, people()))
        _fold("One person from this group", "person", lambda: _one_person(explanation, people()))
        notes = sentences.fidelity_sentence(explanation), *explanation.remarks
        _fold("Method and notes", "notes", lambda: text.bullets(notes))


def _fold(label: str, name: str, draw: Callable[[], None]) -> None:
    with (fold := st.expander(text.plain(label), key=f"explain-fold-{name}", on_change="rerun")):
        if fold.open:
            draw()


def _second_step(workspace: Workspace, explanation: Explanation, step: SecondStep) -> None:
    chart, frame = present.second_step_chart(step), present.second_step_frame(step)
    plot(
        Chart(second_step_waterfall(explanation, step), "explain-second-step", step.title),
        told=partial(_folded_parts, workspace, chart, frame),
    )


@st.fragment
def _differences(explanation: Explanation) -> None:
    words = columns_in_words(explanation.finding.details.contributions)
    first = list(words).index(sentences.first_difference(explanation))
    feature = st.selectbox("Feature", list(words), first, format_func=words.__getitem__, width=420)
    difference = explanation.difference_on(feature)
    condition = explanation.metric.condition
    among = f" Only people who {condition} are counted." if condition else ""
    text.say(f"{sentences.difference_sentence(difference)}{among}")
    bars = distribution_bars(difference, explanation.pair)
    frame = present.differences_frame(explanation)
    plot(
        Chart(bars, "explain-distribution", "Each value’s share of the two groups"),
        told=partial(_numbers, frame, "differences", "Every feature’s values, as a table"),
    )


def _beeswarm(explanation: Explanation, individuals: list[Individual]) -> None:
    text.say(
        f"Each mark is one of {len(individuals)} people picked at random. The further right it "
        f"is, the more that feature raises their estimated {sentences.chance_meaning(explanation)} "
        "(its SHAP value). A feature adds to the gap where the marks above its line sit apart from "
        "those below."
    )
    frame = present.individuals_frame(explanation, individuals)
    plot(
        Chart(beeswarm(explanation, individuals), "explain-beeswarm", "Each person’s SHAP values"),
        told=partial(_numbers, frame, "people", "These people, as a table"),
    )


@st.fragment
def _one_person(explanation: Explanation, individuals: list[Individual]) -> None:
    members = [each for each in individuals if each.is_in_group]
    names = [
        f"Example {place}: estimated {sentences.estimate(explanation, each)}"
        for place, each in enumerate(members, start=1)
    ]
    person = members[names.index(st.selectbox("Person", names, len(names) // 2, width=420))]
    steps = individual_waterfall(person, explanation.metric)
    plot(
        Chart(steps, "explain-person", "One person’s estimate, feature by feature"),
        told=sentences.individual_sentence(explanation, person),
    )


def _current_target(workspace: Workspace, population: Population) -> Target:
    """The gap that was clicked or chosen; before that, the pinned or the worst one."""
    if workspace.focus.target is None:
        workspace.focus.metric, workspace.focus.target = _first_target(workspace, population)
    return workspace.focus.target


@text.dialog("Choose the groups", width="large")
def _choose_target(workspace: Workspace, population: Population, metric: Metric) -> None:
    target = _current_target(workspace, population)
    left, right = st.columns(2, gap="large")
    with left, st.container(key="choose-group"):
        subgroup = _choose(workspace, population, "Explain", target.subgroup, (_VALUES, _CLUSTER))
    with right, st.container(key="choose-reference"):
        kinds = _REST, _VALUES, _CLUSTER
        reference = _choose(workspace, population, "Compared with", target.reference, kinds)
    if st.button("Explain this gap", type="primary") and not isinstance(subgroup, str):
        try:
            count_pair(population, metric, subgroup, reference, workspace.settings.min_cell)
        except InputError as error:
            text.problem(error)
            return
        if (subgroup, reference) != (target.subgroup, target.reference):
            workspace.focus.target = Target(subgroup, reference)
        st.rerun()


def _first_target(workspace: Workspace, population: Population) -> tuple[str, Target]:
    settings, shown = workspace.settings, widgets.current_metric(workspace, population)
    if (pinned := workspace.focus.pinned) is not None:
        return shown.name, Target(pinned)
    others = () if workspace.focus.metric else rules_in_force(population, settings)
    for metric in (shown, *(find_metric(population, name) for name in others)):
        if flagged := most_worrying(audit_metric(population, metric, settings).cells):
            return metric.name, Target(flagged[0].slice, flagged[0].reference or REST)
    if (widest := widest_gap(audit_metric(population, shown, settings))) is not None:
        return shown.name, Target(widest.slice, widest.reference or REST)
    found = suggest_subgroups(population, shown, settings, clusters=workspace.focus.clusters)
    protected = set(population.roles.protected)
    first = min(found.findings, key=lambda each: protected.isdisjoint(each.slice))
    return shown.name, Target(subgroup_of(first), first.reference or REST)


def _choose(
    workspace: Workspace,
    population: Population,
    title: str,
    now: Reference | Cluster,
    kinds: tuple[str, ...],
) -> Reference | Cluster:
    was = _CLUSTER if isinstance(now, Cluster) else _VALUES if isinstance(now, Slice) else _REST
    kind = st.radio(title, kinds, kinds.index(was), horizontal=True)
    if kind == _REST:
        return REST
    if kind == _VALUES:
        return _choose_values(population, title, now if isinstance(now, Slice) else Slice())
    cluster = now if isinstance(now, Cluster) else Cluster(0, workspace.focus.clusters)
    clustering = cluster_people(population, cluster.of)
    number = st.selectbox(
        "Cluster",
        range(len(clustering.cells)),
        cluster.number,
        format_func=lambda number: f"{number}: {clustering.name(number)}",
        key=f"{title}-cluster",
    )
    text.say(clustering.name(number), "muted")
    return Cluster(number, cluster.of)


def _choose_values(population: Population, title: str, now: Slice) -> Slice:
    offered = list(dict.fromkeys([*features_of(population).names, *now]))
    columns = st.multiselect(
        "Columns", offered, list(now) or offered[:1], key=f"{title}-columns", select_all=False
    )
    chosen = {}
    for column in columns:
        values = population.attribute(column).values
        if column in now and now[column] not in values:
            values = (now[column], *values)
        place = values.index(now[column]) if column in now else 0
        chosen[column] = st.selectbox(text.plain(column), values, place, key=f"{title}={column}")
    return Slice(chosen)


def _chosen_model(workspace: Workspace, population: Population, metric: Metric) -> Model | None:
    """The connected model, if it is to be explained itself and not a surrogate.

    It is at first, unless each answer costs or the model did not make these decisions.
    """
    if (model := workspace.model()) is None or not model.is_interactive:
        return None
    if population.roles.task is not None or metric.name not in MODEL_METRICS:
        why = "depends on what really happened, which the connected model does not give"
        text.say(f"{metric.told.title} {why}, so a surrogate is explained.", "muted")
        return None
    is_on = workspace.model_work().explains
    if is_on is None:
        is_on = model.adapter.is_local and not model.adapter.difference
    cost = "" if model.adapter.is_local else " (this can send it over 500,000 rows)"
    st.toggle(
        text.plain(f"Explain {model.name} itself, not a surrogate{cost}"),
        **bound("explain-own-model", is_on, lambda x: workspace.with_model(explains=x)),
    )
    return model if is_on else None


def _explained(
    workspace: Workspace, model: Model, metric: Metric, target: Target
) -> tuple[Explanation, list[Individual]] | None:
    population, settings = workspace.population(), workspace.settings

    def work(progress: Progress) -> tuple[Explanation, list[Individual]]:
        explanation = explain_gap(
            population,
            metric,
            target.subgroup,
            settings,
            reference=target.reference,
            model=model,
            progress=progress,
        )
        return explanation, explain_individuals(explanation)

    inputs = (model, population, metric.name, target, settings)
    kept = kept_results.keeping(
        workspace, ANALYSIS, work, asks_model=True, result_of=lambda done: done[0]
    )
    return asking.result(workspace, "explain", inputs, kept)


def _numbers(frame: pd.DataFrame, name: str, label: str) -> None:
    """A figure's table and its download, one click away."""
    # Parts of an amount, unlike points, can be of any size.
    rounded = [] if "Part" in frame else list(frame.select_dtypes(float).columns)
    with st.expander(label):
        widgets.table(frame, name, dict.fromkeys(rounded, 1))


def _folded_parts(workspace: Workspace, chart: IntervalChart, frame: pd.DataFrame) -> None:
    with st.expander("These parts, as a table"):
        _parts_table(workspace, chart, frame, "second-step")


def _parts_table(
    workspace: Workspace, chart: IntervalChart, frame: pd.DataFrame, name: str
) -> None:
    """A waterfall's parts and their download."""
    blocks.show(workspace, [replace(chart, note="")], f"{name}-parts")
    widgets.download(frame, name)
