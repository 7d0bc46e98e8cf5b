"""The explanation of a gap, as an analysis: which gaps are explained, and against whom."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from fairvis.analyses.explain import present
from fairvis.analyses.explain.explanation import Explanation, RefusedExplanation, is_sure_lead
from fairvis.analyses.explain.gap import explain_gap, has_features
from fairvis.analyses.explain.options import OPTIONS
from fairvis.analyses.groups.audit import MetricAudit
from fairvis.analyses.groups.details import GroupFinding
from fairvis.analyses.groups.first_metric import first_with_harm
from fairvis.analyses.groups.headline import leading, most_worrying
from fairvis.analyses.groups.lookup import reference_for
from fairvis.analyses.groups.result import GroupAudit
from fairvis.analyses.groups.slides import WHY
from fairvis.analyses.groups.views import groups_in
from fairvis.core.blocks import Block, Slide
from fairvis.core.errors import InputError
from fairvis.core.findings import Finding
from fairvis.core.progress import Progress, unwatched
from fairvis.core.settings import Settings
from fairvis.core.slices import REST, Cluster, Slice, Subgroup
from fairvis.data.conditions import slice_from_pairs
from fairvis.data.population import Population
from fairvis.metrics.catalogue import find_metric
from fairvis.metrics.metric import Metric
from fairvis.study.analysis import Analysis
from fairvis.study.result import Result, result_of
from fairvis.study.study import Study

MOST_EXPLAINED = 3
Explained = Explanation | RefusedExplanation


def subgroup_named(group: Slice, cluster: int | None, clusters: int | None) -> Subgroup:
    """The slice or the cluster. Raises InputError unless exactly one is given."""
    if bool(group) == (cluster is not None):
        raise InputError("Say whose gap to explain: one slice, or one cluster.", option="slice")
    return group if cluster is None else Cluster(cluster, clusters)


def explain_subgroup(
    study: Study,
    subgroup: Subgroup,
    metric: str | None,
    progress: Progress = unwatched,
    *,
    names_reference: bool = False,
    model: object | None = None,
) -> Explanation:
    """A subgroup's gap to everyone else, or to the reference that the study's settings give.

    `names_reference` says that the reference was named for this explanation, and not for the
    audit. The study's own model takes the place of `model`, if it can be asked at will.
    """
    population, settings, usual = study.population, study.recipe.settings, Settings().reference
    if study.model is not None:
        model = study.model if study.model.is_interactive else None
    if isinstance(subgroup, Slice):
        subgroup = population.find_slice(subgroup, "slice")
    is_open = not names_reference and settings.reference == usual
    judging = settings
    if names_reference and settings.reference != "highest":
        # As on the page, naming whom to compare with takes nothing off the audit's correction.
        judging = replace(settings, reference=usual)

    def explain(by: Metric) -> Explanation:
        reference = REST if is_open else reference_for(population, by, settings, subgroup)
        return explain_gap(
            population, by, subgroup, judging, reference=reference, model=model, progress=progress
        )

    def harms(found: Explanation) -> list[tuple[Finding[Any], int]]:
        is_harm = found.finding.confirmed and not is_sure_lead(found.finding, found.metric)
        return [(found.finding, 1)] if is_harm else []

    return first_with_harm(population, settings, metric, explain, harms)


def widest_gap(audit: MetricAudit) -> GroupFinding | None:
    """The protected group that is furthest behind, for when none is flagged. None if none is.

    A confirmed gap comes first, as on Findings, and a single group before a crossing.
    """

    def harm(finding: GroupFinding) -> float:
        gap = (finding.gap and finding.gap.value) or 0.0
        return abs(gap) if audit.metric.two_sided else gap if audit.metric.higher_is_worse else -gap

    behind = (each for each in audit.cells if not each.too_few and harm(each) > 0)
    return min(behind, key=lambda f: (not f.confirmed, len(f.slice), -harm(f)), default=None)


def lacks_why(slide: Slide) -> bool:
    """Whether a slide has a place for the explanation of its gap, and none yet."""
    return slide.points_title == WHY and not slide.points


def with_why(slide: Slide, population: Population, settings: Settings) -> Slide:
    """The slide with its gap explained, which takes a second or so."""
    if not lacks_why(slide):
        return slide
    if not has_features(population):
        footnote = f"{present.NO_FEATURES}, so no explanation is given."
        return replace(slide, points_title="", footnote=footnote)
    try:
        metric = find_metric(population, slide.view.metric)
        group, reference = groups_in(slide.view, population)
        assert group is not None
        explanation = explain_gap(population, metric, group, settings, reference=reference)
    except InputError as refusal:
        return replace(slide, points_title="", footnote=f"The gap was not explained. {refusal}")
    return present.with_points(slide, explanation)


def _run(
    study: Study,
    progress: Progress,
    *,
    metric: str | None,
    slice: Sequence[str],
    cluster: int | None,
    clusters: int | None,
) -> Explanation:
    subgroup = subgroup_named(slice_from_pairs(slice, "slice"), cluster, clusters)
    return explain_subgroup(study, subgroup, metric, progress)


def _result(study: Study, explanation: Explained) -> Result:
    assert isinstance(explanation, Explanation)
    return result_of(
        study.population,
        study.recipe,
        findings=explanation.findings,
        warnings=explanation.warnings,
        notes=explanation.remarks,
        present=lambda: present.present(explanation),
        tables={"contributions": lambda: present.contributions_frame(explanation)},
    )


def _for_report(study: Study, progress: Progress) -> Iterator[Explained]:
    """The findings of the report's first page, then the next worst: one for each group."""
    population, judged = study.population, GroupAudit.of(study).judged
    by_group: dict[Slice, GroupFinding] = {}
    for finding in (*leading(judged), *most_worrying(judged)):
        if not finding.details.is_no_cell:
            by_group.setdefault(finding.slice, finding)
    worst = list(by_group.values())[:MOST_EXPLAINED]
    for done, finding in enumerate(worst):
        progress(done / len(worst), "Explaining the largest gaps")
        metric, reference = find_metric(population, finding.metric), finding.reference or REST
        if not has_features(population):
            yield RefusedExplanation(finding.slice, reference, f"{present.NO_FEATURES}.")
            continue
        try:
            yield explain_gap(
                population, metric, finding.slice, study.recipe.settings, reference=reference
            )
        except InputError as refusal:
            yield RefusedExplanation(finding.slice, reference, str(refusal))


def _section(study: Study, results: Sequence[Explained]) -> Iterator[Block]:
    return present.section(study.population, GroupAudit.of(study).judged, results)


def _slot(explanation: Explained) -> str:
    """The metric and the two groups."""
    if not isinstance(explanation, Explanation):
        return ""
    pair = explanation.pair
    return f"{explanation.metric.title}: {pair.own.name}, against {pair.other.name}"


ANALYSIS: Analysis[Explained] = Analysis(
    name="explain",
    title="Explain",
    asks="What goes with the gap between two groups?",
    icon="waterfall_chart",
    run=_run,
    present=present.present,
    options=OPTIONS,
    rests_on="data",
    result=_result,
    for_report=_for_report,
    section=_section,
    summary=lambda study, results: (),
    slides=present.slides,
    slot_of=_slot,
)
