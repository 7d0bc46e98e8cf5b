"""A slide for one gap, or for one attribute, and what goes with the gap."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from fairvis.charts import labels
from fairvis.core.errors import InputError
from fairvis.core.findings import Finding, Verdict
from fairvis.core.settings import Settings
from fairvis.core.text import counted, joined, people
from fairvis.explanations import story
from fairvis.explanations.details import Explanation
from fairvis.explanations.gap import explain_gap
from fairvis.metrics.catalogue import Metric, find_metric, metrics_of
from fairvis.metrics.metric import metric_phrase
from fairvis.metrics.tasks.score import CALIBRATION_ERROR
from fairvis.reports import headline, method_notes
from fairvis.reports.meeting import pictures
from fairvis.reports.meeting.pointing import groups_in, view_of
from fairvis.reports.meeting.slides import Slide
from fairvis.subgroups.calibration import Calibration
from fairvis.subgroups.details import GroupFinding
from fairvis.subgroups.groups import Grouping, MetricAudit, grouping_label
from fairvis.subgroups.search.details import HiddenGroup
from fairvis.subgroups.sentences import rate_sentence, sureness_sentence, verdict_sentence
from fairvis.tables.features import features_of
from fairvis.tables.population import Population

WHY = "What goes with the gap"
NO_CAUSE = "These are associations: they are not causes, and they justify nothing."


def gap_slide(
    audit: MetricAudit, finding: GroupFinding, judged: Sequence[Finding[Any]] = ()
) -> Slide:
    """A flagged group among its neighbours. `judged` may flag it on other metrics too."""
    metric, is_cell = audit.metric, not finding.details.is_no_cell
    return Slide(
        topic=f"{finding.slice.label}: {metric.phrase}",
        sentence=rate_sentence(finding, metric, finding.details.reference_value),
        view=view_of("explain", metric.name, finding.slice, finding.reference)
        if is_cell
        else view_of("findings", metric.name),
        sure=verdict_sentence(finding) + _on_other_metrics(finding, judged),
        verdict=finding.verdict,
        confirmed=bool(finding.confirmed),
        chart=pictures.groups_chart(metric, audit.rows_of(tuple(finding.slice)), finding),
        points_title=WHY if is_cell else "",
    )


def _on_other_metrics(finding: GroupFinding, judged: Sequence[Finding[Any]]) -> str:
    """A slide with a milder verdict must not hide that its group fails on another metric."""
    others = [
        other
        for other in judged
        if other.flagged and other.slice == finding.slice and other.metric != finding.metric
    ]
    worse = [other for other in others if other.verdict is Verdict.FAIL]
    worse = [] if finding.verdict is Verdict.FAIL else worse
    also = [metric_phrase(other.metric) for other in worse or others]
    more = also if len(also) < 4 else [*also[:2], f"{len(also) - 2} more metrics"]
    lead = "It is outside the limit" if worse else "Also flagged"
    return f" {lead} on {joined(more)}." if also else ""


def further_slides(audit: MetricAudit, finding: GroupFinding) -> Iterator[Slide]:
    """The flagged groups for which the finding's own chart had no room."""
    grouping, metric = tuple(finding.slice), audit.metric
    cells = audit.rows_of(grouping)
    reference = [each for each in cells if each.details.is_reference]
    told = (finding, *reference)
    flagged = [f for f in headline.worst_first(cells) if f.flagged and f not in told]
    room = pictures.MOST_ROWS - len(reference)
    for start in range(room - 1, len(flagged), room):
        part = flagged[start : start + room]
        first, last = start + 2, start + 1 + len(part)
        places = f"numbers {first} to {last}" if part[1:] else f"number {first}"
        yield Slide(
            topic=f"By {grouping_label(grouping)}, continued: {metric.phrase}",
            sentence=f"{len(flagged) + 1} groups are flagged. This slide has {places}.",
            view=view_of("findings", metric.name),
            sure=metric.meaning,
            chart=pictures.groups_chart(metric, [*part, *reference]),
        )


def hidden_slide(metric: Metric, finding: HiddenGroup) -> Slide:
    sure = f"{labels.mark(finding)[1]}. " if finding.verdict else ""
    sure += f"Found by a search. {sureness_sentence(finding)}"
    if (affected := finding.details.affected) is not None:
        sure += f" About {people(affected)} would be better off at everyone else's rate."
    return Slide(
        topic=f"Hidden group {finding.slice.label}: {metric.phrase}",
        sentence=rate_sentence(finding, metric, finding.details.reference_value),
        view=view_of("explain", metric.name, finding.slice),
        sure=sure,
        verdict=finding.verdict,
        confirmed=bool(finding.confirmed),
        chart=pictures.steps_chart(metric, finding),
        points_title=WHY,
    )


def grouping_slide(
    audits: Sequence[MetricAudit], grouping: Grouping, *, has_every_metric: bool = True
) -> Slide:
    """The answer for one grouping, beside the chart of the metric that is least comforting."""

    def concern(audit: MetricAudit) -> tuple[bool, ...]:
        cells = audit.rows_of(grouping)
        verdicts = {finding.verdict for finding in cells}
        is_flagged = any(finding.flagged for finding in cells)
        return Verdict.FAIL in verdicts, is_flagged, Verdict.INCONCLUSIVE in verdicts

    worst = max(audits, key=concern)
    judged = [finding for audit in audits for finding in audit.rows_of(grouping)]
    metric, (said, *qualifiers) = worst.metric, answer_of(judged)
    alone = " alone" * (len(grouping) == 1)
    only = f", and on the {metric.phrase} only" * (not has_every_metric)
    return Slide(
        topic=f"By {grouping_label(grouping)}: {metric.phrase}",
        sentence=f"By {grouping_label(grouping)}{alone}{only}, {said[0].lower()}{said[1:]}",
        view=view_of("findings", metric.name),
        sure=" ".join(qualifiers[:1])
        or f"{metric.meaning} {method_notes.rule_note(worst.rule, metric.name)}",
        chart=pictures.groups_chart(metric, worst.rows_of(grouping)),
    )


def score_slide(population: Population, found: Calibration) -> Slide:
    """Whether a score means the same for each group of an attribute."""
    error, gap = metrics_of(population).get(CALIBRATION_ERROR), found.confirmed
    has_chart = error is not None and found.errors and (gap is None or gap.metric == error.name)
    return Slide(
        topic=f"By {found.attribute}: calibration of the score",
        sentence=found.headline if gap is None else found.difference,
        view=view_of("findings"),
        sure="" if gap is None else gap.summary,
        confirmed=gap is not None,
        chart=pictures.groups_chart(error, found.errors, gap) if error and has_chart else None,
        footnote=error.meaning if error and has_chart else "",
    )


def answer_of(judged: Sequence[Finding[Any]], population: Population | None = None) -> list[str]:
    """The headline's sentences, without their names if they would have to cut one short."""
    said = headline.headline_parts(judged, population)
    return headline.headline_parts(judged, population, named=False) if "…”" in said[0] else said


def first_caution(cautions: Sequence[str], page: str) -> tuple[str, ...]:
    """A slide has room for one. It says where the others are."""
    more = f" {page} lists {counted(len(cautions) - 1, 'more caution')}." * (len(cautions) > 1)
    return tuple(first + more for first in cautions[:1])


def lacks_why(slide: Slide) -> bool:
    return slide.points_title == WHY and not slide.points


def with_why(slide: Slide, population: Population, settings: Settings) -> Slide:
    """The slide with its gap explained, which takes a second or so."""
    if not lacks_why(slide):
        return slide
    if set(features_of(population).explaining_names) <= set(population.roles.protected):
        reason = "The data has no usable columns besides those that define the groups"
        return replace(slide, points_title="", footnote=f"{reason}, so no explanation is given.")
    try:
        metric = find_metric(population, slide.view.metric)
        group, reference = groups_in(slide.view, population)
        assert group is not None
        explanation = explain_gap(population, metric, group, settings, reference=reference)
    except InputError as refusal:
        return replace(slide, points_title="", footnote=f"The gap was not explained. {refusal}")
    return told_why(slide, explanation)


def told_why(slide: Slide, explanation: Explanation) -> Slide:
    """A doubtful explanation gives its doubts in place of a story."""
    if told := tuple(story.top_parts(explanation)):
        cautions = (*slide.cautions, *explanation.warnings)
        return replace(slide, points=told, cautions=cautions, footnote=NO_CAUSE)
    return replace(slide, points=explanation.warnings or ("No one feature stands out.",))
