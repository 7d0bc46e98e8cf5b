"""Explaining the connected model itself, in place of a surrogate."""

import streamlit as st

from fairvis.core.progress import Progress
from fairvis.explanations.details import Explanation
from fairvis.explanations.gap import explain_gap
from fairvis.explanations.individuals import Individual, explain_individuals
from fairvis.explanations.own_model import MODEL_METRICS
from fairvis.metrics.metric import Metric
from fairvis.models.model import Model
from fairvis.tables.population import Population
from fairvis.views import text
from fairvis.views.model_tests import asking
from fairvis.views.widgets import bound
from fairvis.views.work.focus import Target
from fairvis.views.workspace import Workspace


def chosen_model(workspace: Workspace, population: Population, metric: Metric) -> Model | None:
    """It is on at first, unless each answer costs or the model did not make these decisions."""
    if (model := workspace.model()) is None or not model.is_interactive:
        return None
    if population.roles.task is not None or metric.name not in MODEL_METRICS:
        why = "depends on what really happened, which the connected model does not give"
        text.say(f"{metric.title} {why}, so a surrogate is explained.", "muted")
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


def explained(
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
    return asking.result(workspace, "explain", inputs, work)
