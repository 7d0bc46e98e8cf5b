"""Findings about groups, as cells, interval charts and a table for a spreadsheet."""

from collections.abc import Iterator, Sequence
from typing import Any

from fairvis.charts import labels
from fairvis.charts.scales import Scale
from fairvis.core.findings import UNDEFINED, Finding
from fairvis.core.slices import Slice, reference_label
from fairvis.core.text import counted, number
from fairvis.metrics.catalogue import Metric, metric_title, unit_of
from fairvis.metrics.rules import Rule
from fairvis.reports import headline, method_notes
from fairvis.reports.documents.blocks import (
    Block,
    Cell,
    Column,
    Heading,
    IntervalChart,
    IntervalRow,
    Paragraph,
    Table,
)
from fairvis.reports.documents.sections.cells import form_of
from fairvis.reports.documents.sections.subject import Subject
from fairvis.reports.frames import four_fifths_label
from fairvis.subgroups.details import GroupFinding, reference_of
from fairvis.subgroups.groups import Grouping, MetricAudit, grouping_label
from fairvis.subgroups.sentences import is_weighed

MOST_ROWS = 20

HOW_TO_READ = (
    "Each dot is a group set against its reference, and the line through it is the range in which "
    "the true figure very likely lies. The shaded side is beyond the limit. A group is outside "
    "the limit only if its whole line is in the shade, and within it only if none of it is. "
    "Where a second limit applies, its figure is beside the result, and the worse verdict stands."
)


def how_to_read(subject: Subject) -> str:
    if any(audit.rule for audit in subject.ruled):
        return HOW_TO_READ
    dots = HOW_TO_READ.partition(" The shaded")[0]
    return f"{dots} A gap is confirmed when its line lies clear of zero, on a side that matters."


def group_name(group: Slice) -> str:
    """Under a title that names the columns, a group of one attribute needs only its value."""
    return next(iter(group.values())) if len(group) == 1 else group.label


def rate_cell(finding: Finding[Any]) -> Cell:
    return Cell(
        labels.rate(finding), labels.counts(finding), finding.value, form_of(finding.metric)
    )


def metric_blocks(
    subject: Subject, audit: MetricAudit, depth: int | None = None
) -> Iterator[Block]:
    """One metric: what it means, its limit, and a chart for each grouping."""
    overall = audit.overall
    yield Heading(audit.metric.title, 2)
    yield Paragraph(
        f"{audit.metric.meaning} For everyone it is {labels.rate(overall)} "
        f"({labels.counts(overall)}). {method_notes.rule_note(audit.rule, audit.metric.name)}"
    )
    if subject.population.weight is not None:
        yield Paragraph("Rates are weighted. The counts beside them are of people.", "muted")
    for note in audit.notes:
        yield Paragraph(note, "warning")
    for grouping, findings in audit.groupings.items():
        is_judged = any(map(labels.is_compared, findings))
        if len(grouping) == 1 or (is_judged and (depth is None or len(grouping) <= depth)):
            yield _chart(audit.metric, grouping, audit.rows_of(grouping))


def _chart(metric: Metric, grouping: Grouping, findings: Sequence[GroupFinding]) -> IntervalChart:
    rule = next((f.details.rule for f in findings if f.details.rule), None) or Rule()
    scale = Scale(metric, rule)
    drawn = [f for f in findings if len(grouping) == 1 or is_weighed(f)]
    shown = headline.in_table_order(drawn, MOST_ROWS)
    has_screen = any(finding.details.four_fifths for finding in shown)
    reference = reference_of(findings)
    against = group_name(reference) if isinstance(reference, Slice) else "everyone else"
    few, cut = len(findings) - len(drawn), len(drawn) - len(shown)
    notes = (
        few and f"Not drawn: {counted(few, 'group')} with too few people to judge.",
        cut and f"The workbook holds {counted(cut, 'more group')}, none of them flagged.",
    )
    return IntervalChart(
        title=f"{metric.title} by {grouping_label(grouping)}"
        + ("" if reference is None else f", against {against}"),
        measure=scale.heading(f"{scale.name} to the reference"),
        label_title="Group",
        columns=(
            Column(metric.unit.noun, is_number=True),
            Column(scale.heading(scale.name), is_number=True),
            Column("Result"),
            *([Column("Ratio to highest", is_number=True)] if has_screen else []),
        ),
        rows=tuple(_row(finding, scale, has_screen) for finding in shown),
        equal=scale.equal,
        limit=scale.limit,
        higher_is_worse=scale.higher_is_worse,
        unit=scale.factor,
        columns_before=1,
        note=" ".join(note for note in notes if note),
    )


def _row(finding: GroupFinding, scale: Scale, has_screen: bool) -> IntervalRow:
    is_compared = labels.is_compared(finding)
    estimate = scale.estimate(finding)
    cells: list[Cell | str] = [rate_cell(finding), "", _result(finding, scale.rule)]
    if is_compared:
        value = (estimate or UNDEFINED).value
        cells[1] = Cell(*scale.figures(estimate), None if value is None else value * scale.factor)
    if has_screen:
        screen = finding.details.four_fifths
        ratio, _, remark = four_fifths_label(finding).partition(" ")
        cells.append(Cell(ratio, remark, screen.ratio if screen else None))
    return IntervalRow(
        group_name(finding.slice),
        estimate if is_compared else None,
        tuple(cells),
        finding.verdict,
        finding.details.is_reference,
    )


def _result(finding: GroupFinding, rule: Rule) -> Cell:
    """The verdict, with whatever decided it that the picture does not show."""
    remarks, unit = labels.remarks(finding), unit_of(finding.metric)
    has_both = (rule.min_ratio or rule.max_ratio) is not None and rule.max_gap is not None
    if has_both and labels.is_compared(finding):
        remarks.append(f"Gap {unit.after(labels.with_range(labels.gap(finding.gap, unit)))}")
    return Cell(labels.mark(finding)[1], ". ".join(remarks), verdict=finding.verdict)


def every_finding(findings: Sequence[Finding[Any]]) -> Table:
    """All metrics and groups, unrounded, one number to a cell."""
    ends = ("", ", low", ", high")
    value = labels.value_heading(finding.metric for finding in findings)
    numbers = ("Count", "Out of", *(x + end for x in (value, "Ratio", "Gap") for end in ends))
    return Table(
        "Every finding",
        (
            *map(Column, ("Group", "Attributes", "Metric", "Result", "Reference")),
            *(Column(title, is_number=True) for title in numbers),
        ),
        tuple(map(_exact_row, findings)),
    )


def _exact_row(finding: Finding[Any]) -> tuple[Cell | str, ...]:
    ratio, gap = finding.ratio or UNDEFINED, finding.gap or UNDEFINED

    def exact(form: Any, *values: float | None) -> list[Cell]:
        return [Cell("" if x is None else number(x), value=x, form=form) for x in values]

    return (
        finding.slice.label,
        grouping_label(list(finding.slice)),
        metric_title(finding.metric),
        Cell(labels.mark(finding)[1], verdict=finding.verdict),
        "" if finding.reference is None else reference_label(finding.reference),
        *exact("count", finding.k, finding.n),
        *exact(form_of(finding.metric), finding.value, finding.low, finding.high),
        *exact("decimal", ratio.value, ratio.low, ratio.high),
        *exact(form_of(finding.metric), gap.value, gap.low, gap.high),
    )
