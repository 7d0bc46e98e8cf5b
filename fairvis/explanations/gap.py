"""Explaining a gap: each feature's part of it, and what is left."""

from dataclasses import replace
from typing import Any

from fairvis.core.findings import Estimate, Finding, Verdict
from fairvis.core.progress import Progress, unwatched
from fairvis.core.settings import Settings
from fairvis.core.slices import REST, Cluster, Reference, Slice, Subgroup
from fairvis.core.text import people, percent, quoted
from fairvis.explanations import sentences
from fairvis.explanations.details import Explanation, ExplanationDetails
from fairvis.explanations.doubts import doubts, is_beyond_chance, stand_ins
from fairvis.explanations.own_model import MODEL_METRICS, own_model
from fairvis.explanations.parts import Study, estimate_parts
from fairvis.explanations.sample import FOLDS, NEITHER, draw_sample
from fairvis.explanations.sides import Sides, describing, find_sides
from fairvis.explanations.surrogate import fit_surrogates, surrogate_inputs
from fairvis.metrics.catalogue import Metric
from fairvis.metrics.metric import Share
from fairvis.models.fitted import MOST_DISAGREEMENT, Fitted, read_model
from fairvis.tables.features import features_of
from fairvis.tables.population import Population


def explain_gap(
    population: Population,
    metric: Metric,
    subgroup: Subgroup,
    settings: Settings,
    *,
    reference: Reference | Cluster = REST,
    clicked: Finding[Any] | None = None,
    model: object | None = None,
    progress: Progress = unwatched,
) -> Explanation:
    """Share out the gap between a subgroup and its reference among the features, by SHAP values.

    If `clicked` is a finding about this gap, its intervals and verdict are kept, so that pages
    agree. `model` is a fitted estimator, a pipeline or a function; without one, or for a metric
    that is no rate of its output, a surrogate is fitted.
    """
    if reference == REST and clicked is not None and isinstance(clicked.reference, Slice):
        reference = clicked.reference
    population, metric = metric.tallied(population, "An explanation")
    sides = find_sides(population, metric, subgroup, reference, settings.min_cell)
    finding = clicked if clicked and sides.agree_with(clicked) else _measured(population, sides)

    remarks = features_of(population).notes
    if (unit := population.roles.query or population.roles.speaker) is not None:
        remarks = (
            f"The gap's interval allows for rows that share a {quoted(unit)}. Those of its parts "
            "do not, so they are too narrow.",
            *remarks,
        )
    is_yes_no = population.roles.task is None
    if model is not None and is_yes_no and metric.name in MODEL_METRICS:
        fitted = read_model(model, population, progress)
        study, parts = _through_model(population, metric, sides, fitted)
        remarks = (*remarks, "Your model was explained, on all the columns that it reads.")
    else:
        fitted = None
        study, parts = population.derive(
            ("explanation", metric.name, sides.own.group, sides.other.group),
            lambda: _through_surrogate(population, metric, sides),
        )
        if model is not None:
            why = f"{metric.title} depends on what really happened, which your model does not give"
            why = why if is_yes_no else "Only a model that says yes or no can be explained itself"
            remarks = (f"{why}, so a surrogate was explained instead.", *remarks)

    contributions = {name: part.value or 0.0 for name, part in parts.items()}
    explained = sum(contributions.values())
    fidelity = explained / sides.gap if abs(sides.gap) > 1e-12 else None
    warnings = list(doubts(finding, sides, fidelity, settings.min_cell))
    is_reliable = not warnings
    if is_reliable and fitted is None:
        warnings += stand_ins(population, sides, parts)
    if fitted is not None and fitted.disagrees:
        warnings.append(_disagreement(population, fitted))
        is_reliable &= fitted.disagrees <= MOST_DISAGREEMENT * population.at_hand
    if is_beyond_chance(finding) and not finding.confirmed and not finding.too_few:
        remarks = ("The gap is in this group's favour, so no harm to it is confirmed.", *remarks)

    own, other = sides.own.group, sides.other.group
    if sample := population.sample_phrase:
        remarks = (f"The gap counts everyone. Its parts are worked out on {sample}.", *remarks)
    details = ExplanationDetails(
        contributions=contributions,
        unexplained=sides.gap - explained,
        fidelity=fidelity,
        intervals=dict(parts),
        reliable=is_reliable,
        method="surrogate" if fitted is None else "model",
        sample_size=int((study.sample.side != NEITHER).sum()),
        name=sides.own.name,
        cluster=own.number if isinstance(own, Cluster) else None,
        clusters=own.of if isinstance(own, Cluster) else None,
        reference_name=sides.other.name,
        reference_cluster=other.number if isinstance(other, Cluster) else None,
        reference_value=sides.other.value,
        reference_k=sides.other.k,
        reference_n=sides.other.n,
    )
    summary = sentences.summary(metric, sides, details, population.roles.protected)
    restated = finding.restated(check="explanation", summary=summary, details=details)
    return Explanation(restated, tuple(warnings), remarks, population, metric, sides, study)


def _measured(population: Population, sides: Sides) -> Finding[Any]:
    other = sides.other.group
    reference = other if isinstance(other, str) else describing(population, other)
    finding = replace(sides.finding, reference=reference)
    if sides.other.is_enough:
        return finding
    return replace(finding, verdict=Verdict.INSUFFICIENT_DATA, confirmed=False)


def _through_surrogate(
    population: Population, metric: Metric, sides: Sides
) -> tuple[Study, dict[str, Estimate]]:
    # Only the thread pools of libraries that are already loaded can be limited.
    import sklearn.ensemble  # noqa: F401
    from threadpoolctl import threadpool_limits

    features = features_of(population)
    sample = draw_sample(population, sides, surrogate_inputs(population))
    # Threads gain nothing on a sample this small, and on a busy machine they cost a great deal.
    with threadpool_limits(1, user_api="openmp"):
        study = Study(sample, tuple(features.names), fit_surrogates(sample, features.attributes))
        return study, _parts(study, metric, sides)


def _through_model(
    population: Population, metric: Metric, sides: Sides, fitted: Fitted
) -> tuple[Study, dict[str, Estimate]]:
    assert isinstance(metric, Share)
    predictor = own_model(fitted, metric)
    sample = draw_sample(population, sides, predictor.inputs)
    study = Study(sample, tuple(predictor.values), [predictor] * FOLDS)
    # A function is handed every column, so one that was left out is listed only if it is used.
    usable, unused = features_of(population).names, Estimate(0.0, 0.0, 0.0)
    parts = _parts(study, metric, sides)
    return study, {name: part for name, part in parts.items() if name in usable or part != unused}


def _parts(study: Study, metric: Metric, sides: Sides) -> dict[str, Estimate]:
    # F1 is 2s / (1 + s), and this is the slope of its secant between the two groups' shares.
    scale = (2 - sides.own.value) * (2 - sides.other.value) / 2 if metric.is_f1 else 1.0
    values, margins = ((scale * each).tolist() for each in estimate_parts(study))
    parts = sorted(zip(study.names, values, margins, strict=True), key=lambda part: -abs(part[1]))
    return {name: Estimate(value, value - margin, value + margin) for name, value, margin in parts}


def _disagreement(population: Population, model: Fitted) -> str:
    return (
        f"Your model gives {people(model.disagrees)} "
        f"({percent(model.disagrees / population.at_hand)}) another decision than the data "
        "records. The parts describe the model, and the difference counts as unexplained. Check "
        "that this is the model, and the cut-off, that made the decisions."
    )
