"""Which findings about groups get a slide, and the slide for one gap or for one attribute."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from fairvis.analyses.groups import headline, method_notes, present
from fairvis.analyses.groups.audit import Grouping, MetricAudit, audit_metric, grouping_label
from fairvis.analyses.groups.calibration import Calibration
from fairvis.analyses.groups.details import GroupDetails, GroupFinding
from fairvis.analyses.groups.headline import leading, most_worrying, worst_first
from fairvis.analyses.groups.present import not_drawn, rate_cell, result_cell
from fairvis.analyses.groups.result import GroupAudit
from fairvis.analyses.groups.sentences import as_told, rate_sentence, verdict_sentence
from fairvis.analyses.groups.views import view_of
from fairvis.core.blocks import Column, IntervalChart, IntervalRow, Slide
from fairvis.core.findings import Finding, Verdict
from fairvis.core.slices import Slice
from fairvis.core.text import column_words, counted, joined
from fairvis.data.population import Population
from fairvis.metrics.catalogue import find_metric, metrics_of
from fairvis.metrics.metric import Metric, metric_phrase
from fairvis.metrics.tasks.score import CALIBRATION_ERROR
from fairvis.render.content import as_cell
from fairvis.render.slides import MOST_ROWS

WHY = "What goes with the gap"
NO_CAUSE = "These are associations: they are not causes, and they justify nothing."
MOST_GAPS, MOST_FURTHER, MOST_OFFERED = 6, 7, 30


def audit_slides(found: GroupAudit) -> Iterator[Slide]:
    """The gaps that are worth a slide, the worst first, and then every other attribute."""
    gaps = worth_a_slide(found.answered)[:MOST_GAPS]
    listed = [finding for finding in gaps if isinstance(finding.details, GroupDetails)]
    for finding in listed:
        yield from finding_slides(found, finding)
    yield from attribute_slides(found, {x for f in listed if len(f.slice) == 1 for x in f.slice})


def finding_slides(found: GroupAudit, finding: GroupFinding) -> Iterator[Slide]:
    """A flagged group, and then its flagged neighbours for which that slide had no room."""
    metric = find_metric(found.population, finding.metric)
    audit = audit_metric(found.population, metric, found.settings)
    yield gap_slide(audit, finding, found.judged)
    if len(finding.slice) == 1:
        yield from islice(further_slides(audit, finding), MOST_FURTHER)


def attribute_slides(found: GroupAudit, told: Collection[str]) -> Iterator[Slide]:
    """A meeting will ask about every attribute, so each that is not yet `told` of gets a slide."""
    uneven = {each.attribute: each for each in found.miscalibrated}
    for name in found.population.roles.protected:
        audits = [audit for audit in found.ruled if audit.groupings.get((name,))]
        if audits and name not in told:
            slide = grouping_slide(audits, (name,))
            yield replace(slide, cautions=(uneven[name].difference,)) if name in uneven else slide
        if name in uneven:
            yield score_slide(found.population, uneven[name])


def metric_slides(found: GroupAudit, audit: MetricAudit) -> Iterator[Slide]:
    """All that the Findings page shows of one metric, for the user to choose from."""
    flagged = {f.slice: f for f in (*leading(audit.judged), *most_worrying(audit.judged))}
    for finding in list(flagged.values())[:MOST_OFFERED]:
        yield gap_slide(audit, finding, found.judged)
    is_all = all(each.metric.name == audit.metric.name for each in found.ruled)
    for grouping, cells in audit.groupings.items():
        if cells:
            yield grouping_slide([audit], grouping, has_every_metric=is_all)
    if found.population.has_truth:
        yield from (score_slide(found.population, each) for each in found.calibrations)


def groups_chart(
    metric: Metric, findings: Sequence[GroupFinding], subject: GroupFinding | None = None
) -> IntervalChart:
    """What a slide has room for: the `subject`, the worst of the others, and their reference."""
    ordered = sorted(worst_first(findings), key=lambda finding: finding is not subject)
    reference = [finding for finding in ordered if finding.details.is_reference]
    others = [finding for finding in ordered if not finding.details.is_reference]
    most = MOST_ROWS - (len(findings[0].slice) > 1) - len(reference)
    shown = (*others[:most], *reference)
    chart = present.groups_chart(metric, findings, shown, "slide")

    def marked(row: IntervalRow, finding: GroupFinding) -> IntervalRow:
        value, *rest = row.cells
        value = replace(as_cell(value), is_strong=finding is subject)
        return replace(row, cells=(value, *rest), links=(), meaning="")

    return replace(chart, rows=tuple(map(marked, chart.rows, shown)))


def gaps_chart(metric: Metric, named: Sequence[tuple[str, Finding[Any]]]) -> IntervalChart:
    """Subgroups, each against everyone else."""
    rows = (
        IntervalRow(
            name,
            None if finding.too_few else as_told(finding, metric).gap,
            (rate_cell(as_told(finding, metric)), result_cell(finding)),
            finding.verdict,
        )
        for name, finding in named[:MOST_ROWS]
    )
    return IntervalChart(
        title=f"{metric.told.title}, against everyone else",
        measure=metric.unit.heading("Gap to everyone else"),
        label_title="Group",
        columns=(Column(metric.value_heading, is_number=True), Column("Result")),
        rows=tuple(rows),
        equal=0,
        higher_is_worse=metric.told.higher_is_worse,
        unit=metric.unit.scale,
        columns_before=1,
        note=not_drawn([finding for _, finding in named[MOST_ROWS:]]),
    )


def gap_slide(
    audit: MetricAudit, finding: GroupFinding, judged: Sequence[Finding[Any]] = ()
) -> Slide:
    """A flagged group among its neighbours. `judged` may flag it on other metrics too."""
    metric, is_cell = audit.metric, not finding.details.is_no_cell
    return Slide(
        topic=f"{finding.slice.label}: {metric.told.phrase}",
        sentence=rate_sentence(finding, metric, finding.details.reference_value),
        view=view_of("explain", metric.name, finding.slice, finding.reference)
        if is_cell
        else view_of("findings", metric.name),
        sure=verdict_sentence(finding) + _on_other_metrics(finding, metric, judged),
        verdict=finding.verdict,
        confirmed=bool(finding.confirmed),
        chart=groups_chart(metric, audit.rows_of(tuple(finding.slice)), finding),
        points_title=WHY if is_cell else "",
    )


def _on_other_metrics(finding: GroupFinding, metric: Metric, judged: Sequence[Finding[Any]]) -> str:
    """A slide with a milder verdict must not hide that its group fails on another metric."""
    others = [
        other
        for other in judged
        if other.flagged and other.slice == finding.slice and other.metric != finding.metric
    ]
    worse = [other for other in others if other.verdict is Verdict.FAIL]
    worse = [] if finding.verdict is Verdict.FAIL else worse
    population = getattr(metric, "population", None)
    known = {} if population is None else metrics_of(population)
    also = [
        known[other.metric].told.phrase if other.metric in known else metric_phrase(other.metric)
        for other in worse or others
    ]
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
    room = MOST_ROWS - len(reference)
    for start in range(room - 1, len(flagged), room):
        part = flagged[start : start + room]
        first, last = start + 2, start + 1 + len(part)
        places = f"numbers {first} to {last}" if part[1:] else f"number {first}"
        yield Slide(
            topic=f"By {grouping_label(grouping)}, continued: {metric.told.phrase}",
            sentence=f"{len(flagged) + 1} groups are flagged. This slide has {places}.",
            view=view_of("findings", metric.name),
            sure=metric.told.meaning,
            chart=groups_chart(metric, [*part, *reference]),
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
    alone = " alone" if len(grouping) == 1 else ""
    only = "" if has_every_metric else f", and on the {metric.told.phrase} only"
    return Slide(
        topic=f"By {grouping_label(grouping)}: {metric.told.phrase}",
        sentence=f"By {grouping_label(grouping)}{alone}{only}, {said[0].lower()}{said[1:]}",
        view=view_of("findings", metric.name),
        sure=" ".join(qualifiers[:1])
        or f"{metric.told.meaning} {method_notes.rule_note(worst.rule, metric)}",
        chart=groups_chart(metric, worst.rows_of(grouping)),
    )


def score_slide(population: Population, found: Calibration) -> Slide:
    """Whether a score means the same for each group of an attribute."""
    error, gap = metrics_of(population).get(CALIBRATION_ERROR), found.confirmed
    has_chart = error is not None and found.errors and (gap is None or gap.metric == error.name)
    return Slide(
        topic=f"By {column_words(found.attribute)}: calibration of the score",
        sentence=found.headline if gap is None else found.difference,
        view=view_of("findings"),
        sure="" if gap is None else gap.summary,
        confirmed=gap is not None,
        chart=groups_chart(error, found.errors, gap) if error and has_chart else None,
        footnote=error.meaning if error and has_chart else "",
    )


def answer_of(judged: Sequence[Finding[Any]], population: Population | None = None) -> list[str]:
    """The headline's sentences, without their names if they would have to cut one short."""
    said = headline.headline_parts(judged, population)
    return headline.headline_parts(judged, population, named=False) if "…”" in said[0] else said


def first_caution(cautions: Sequence[str], page: str) -> tuple[str, ...]:
    """A slide has room for one. It says where the others are."""
    if len(cautions) < 2:
        return tuple(cautions)
    return (f"{cautions[0]} {page} lists {counted(len(cautions) - 1, 'more caution')}.",)


def worth_a_slide(judged: Sequence[Finding[Any]]) -> list[Finding[Any]]:
    """The flagged findings, without those that repeat an earlier slide.

    A slide tells of its group on every metric, and its chart of that group's flagged neighbours.
    Part of a group that has been told of is new only if it surely fares worse than the whole.
    """
    flagged = most_worrying(judged)
    cells = {(finding.metric, finding.slice): finding for finding in judged}
    ordered = sorted((*leading(judged, len(judged)), *flagged), key=_is_mild)
    chosen: list[Finding[Any]] = []
    told: set[Slice] = set()
    for finding in ordered:
        wholes = (cells.get((finding.metric, g)) for g in told if g.items() < finding.slice.items())
        if finding.slice in told or not all(_is_worse(finding, whole) for whole in wholes):
            continue
        chosen.append(finding)
        told |= {each.slice for each in flagged if are_neighbours(each, finding)}
    return chosen


def are_neighbours(one: Finding[Any], other: Finding[Any]) -> bool:
    """Whether two findings are rows of one table."""
    return (one.check, one.metric, set(one.slice)) == (other.check, other.metric, set(other.slice))


def _is_mild(finding: Finding[Any]) -> bool:
    return finding.verdict is not Verdict.FAIL


def _is_worse(part: Finding[Any], whole: Finding[Any] | None) -> bool:
    if whole is None or not whole.flagged or _is_mild(whole) > _is_mild(part):
        return True
    if part.low is None or part.high is None or whole.low is None or whole.high is None:
        return False
    assert part.gap is not None
    return part.low > whole.high if (part.gap.value or 0) > 0 else part.high < whole.low
