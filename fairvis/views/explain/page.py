"""The answer, then the waterfall, then the evidence behind it."""

from functools import partial

import streamlit as st

from fairvis.charts import labels
from fairvis.charts.beeswarm import beeswarm
from fairvis.charts.distribution import distribution_bars
from fairvis.charts.waterfall import gap_waterfall, individual_waterfall, second_step_waterfall
from fairvis.core.errors import InputError
from fairvis.core.findings import Verdict
from fairvis.core.slices import Cluster
from fairvis.explanations import frames, story
from fairvis.explanations.details import Explanation
from fairvis.explanations.doubts import is_sure_lead
from fairvis.explanations.gap import explain_gap
from fairvis.explanations.individuals import Individual, explain_individuals
from fairvis.explanations.sentences import gap_sentence
from fairvis.reports.meeting import results as slides
from fairvis.subgroups.sentences import sureness_sentence
from fairvis.tables.deciding import question
from fairvis.views import deciding, pinning, shell, text, widgets
from fairvis.views.explain import own_model
from fairvis.views.explain.choice import choose_target, current_target
from fairvis.views.explain.figures import numbers
from fairvis.views.figures import Chart, plot
from fairvis.views.workspace import Workspace


def show(workspace: Workspace) -> None:
    title, controls = st.columns([4, 5])
    title.title("Explain", anchor=False)
    population = shell.need_population(workspace, "shows what goes with a gap between two groups")
    with st.spinner("Looking for the gap to start with…"):
        target = current_target(workspace, population)
    chooser, metrics = controls.columns([2, 3], vertical_alignment="bottom")
    with metrics:
        metric = widgets.choose_metric(workspace, population, key="explain-metric", needs_sums=True)
    if chooser.button("Change groups", icon=":material/group:", width="stretch"):
        choose_target(workspace, population, metric)
    individuals = None
    if (model := own_model.chosen_model(workspace, population, metric)) is not None:
        if (found := own_model.explained(workspace, model, metric, target)) is None:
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
    pinning.offer(partial(slides.of_explanation, explanation))
    _answer(workspace, explanation)
    _waterfall(explanation)
    _second_step(explanation)
    if st.button("See this group in Explore", icon=":material/arrow_forward:"):
        shell.explore(workspace, target.subgroup)
    _differences(explanation)
    with st.spinner("Explaining single people…"):
        individuals = individuals or explain_individuals(explanation)
    _beeswarm(explanation, individuals)
    _one_person(explanation, individuals)
    if explanation.remarks:
        text.heading("Notes")
        text.bullets(list(explanation.remarks))


def _answer(workspace: Workspace, explanation: Explanation) -> None:
    finding, sides = explanation.finding, explanation.sides
    with st.container(key="explain-answer", gap="small"):
        text.say(gap_sentence(explanation.metric, sides), "lead")
        context = [
            f"{side.phrase.capitalize()} is {side.name}."
            for side in (sides.own, sides.other)
            if isinstance(side.group, Cluster)
        ]
        if finding.verdict is not None and not finding.too_few:
            is_open = finding.verdict is Verdict.INCONCLUSIVE
            what = " whether it is within the limit" if is_open else ""
            context.append(f"{' '.join(labels.mark(finding))}{what}.")
        if finding.confirmed or is_sure_lead(finding, explanation.metric):
            context.append(sureness_sentence(finding))
        if context:
            text.say(" ".join(context), "muted")
        asked = [question(name) for name in finding.details.unclear]
        for warning in (each for each in explanation.warnings if each not in asked):
            text.say(warning, "warning")
        deciding.ask(workspace, explanation.population, finding.details.unclear)
        if told := story.top_parts(explanation):
            text.bullets(told)


def _waterfall(explanation: Explanation) -> None:
    name = "The gap, feature by feature"
    chart = Chart(gap_waterfall(explanation), "explain-waterfall", name)
    plot(chart, told=partial(_parts, explanation))


def _parts(explanation: Explanation) -> None:
    text.say(
        "Read from the top: each bar moves the comparison group’s "
        f"{explanation.metric.unit.noun.lower()} towards this group’s, or away from it. Whiskers "
        "are 95% intervals. Only a filled bar is a clear part of the gap.",
        "muted",
    )
    text.say(story.fidelity_sentence(explanation))
    text.say(story.ASSOCIATIONS, "info")
    numbers(frames.parts_frame(explanation), "explanation", "Every feature’s part, as a table")


def _second_step(explanation: Explanation) -> None:
    step = explanation.finding.details.second_step
    if step is None or not step.intervals:
        return
    text.heading(step.title)
    frame = frames.second_step_frame(step)
    plot(
        Chart(second_step_waterfall(explanation, step), "explain-second-step", step.title),
        told=partial(numbers, frame, "second-step", "These parts, as a table"),
    )


@st.fragment
def _differences(explanation: Explanation) -> None:
    text.heading("How the groups differ")
    features = list(explanation.finding.details.contributions)
    first = features.index(story.first_difference(explanation))
    difference = explanation.difference_on(st.selectbox("Feature", features, first, width=420))
    condition = explanation.metric.condition
    among = f" Only people who {condition} are counted." if condition else ""
    text.say(f"{story.difference_sentence(difference)}{among}")
    bars, frame = (
        distribution_bars(difference, explanation.sides),
        frames.differences_frame(explanation),
    )
    plot(
        Chart(bars, "explain-distribution", "Each value’s share of the two groups"),
        told=partial(numbers, frame, "differences", "Every feature’s values, as a table"),
    )


def _beeswarm(explanation: Explanation, individuals: list[Individual]) -> None:
    text.heading("Person by person")
    text.say(
        f"Each mark is one of {len(individuals)} people picked at random. The further right it "
        f"is, the more that feature raises their estimated "
        f"{story.chance_meaning(explanation)} (its SHAP value). A feature adds to the gap where "
        "the marks above its line sit apart from those below."
    )
    frame = frames.individuals_frame(explanation, individuals)
    plot(
        Chart(beeswarm(explanation, individuals), "explain-beeswarm", "Each person’s SHAP values"),
        told=partial(numbers, frame, "people", "These people, as a table"),
    )


@st.fragment
def _one_person(explanation: Explanation, individuals: list[Individual]) -> None:
    text.heading("One person from this group")
    members = [each for each in individuals if each.is_in_group]
    names = [
        f"Example {place}: estimated {story.estimate(explanation, each)}"
        for place, each in enumerate(members, start=1)
    ]
    person = members[names.index(st.selectbox("Person", names, len(names) // 2, width=420))]
    steps = individual_waterfall(person, explanation.metric)
    plot(
        Chart(steps, "explain-person", "One person’s estimate, feature by feature"),
        told=story.individual_sentence(explanation, person),
    )
