"""Which of the groups' blocks a report holds, and the table of every finding for its workbook."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from fairvis.analyses.groups import headline, labels, present, tables
from fairvis.analyses.groups.audit import MetricAudit
from fairvis.analyses.groups.method_notes import score_notes
from fairvis.analyses.groups.result import GroupAudit
from fairvis.analyses.groups.sentences import is_weighed
from fairvis.analyses.groups.top_places import least_represented
from fairvis.core.blocks import Block, Cell, Column, Heading, Paragraph, Statement, Table
from fairvis.core.findings import UNDEFINED, Finding
from fairvis.core.slices import Slice, reference_label
from fairvis.core.text import number
from fairvis.metrics.metric import metric_title
from fairvis.study.study import Study

MOST_ROWS = 20
_DOTS = (
    "Each dot is a group set against its reference, and the line through it is the range in which "
    "the true figure very likely lies."
)
_SHADE = (
    "The shaded side is beyond the limit. A group is outside the limit only if its whole line is "
    "in the shade, and within it only if none of it is. Where a second limit applies, its figure "
    "is beside the result, and the worse verdict stands."
)
_ZERO = "A gap is confirmed when its line lies clear of zero, on a side that matters."
_SCREEN = (
    "“Ratio to highest” is the regulators' four-fifths screen: the bare ratio to the highest "
    "rate. It ignores chance, and is no verdict."
)


def summary(_study: Study, results: Sequence[GroupAudit]) -> Iterator[Block]:
    """Beside the report's headline: an uneven score, since the verdicts may all be passes."""
    for uneven in (each for found in results for each in found.miscalibrated[:1]):
        assert uneven.confirmed is not None
        yield Statement(uneven.difference, uneven.confirmed.summary)


def section(_study: Study, results: Sequence[GroupAudit]) -> Iterator[Block]:
    """What stands under the report's own heading for the findings."""
    for found in results:
        yield Paragraph(how_to_read(found))
        if any(finding.details.four_fifths for finding in found.judged):
            yield Paragraph(_SCREEN, "muted")
        for audit in found.ruled:
            yield from metric_blocks(found, audit)
        yield from scores_and_places(found)


def how_to_read(found: GroupAudit) -> str:
    return f"{_DOTS} {_SHADE if any(audit.rule for audit in found.ruled) else _ZERO}"


def metric_blocks(
    found: GroupAudit, audit: MetricAudit, depth: int | None = None
) -> Iterator[Block]:
    """One metric, with a chart for each grouping of up to `depth` attributes.

    Where attributes meet, groups with too few people are counted and not drawn.
    """
    yield Heading(audit.metric.told.title, 2)
    yield from present.about_metric(found, audit)
    yield from (Paragraph(note, "warning") for note in audit.notes)
    for grouping, cells in audit.groupings.items():
        is_deeper = depth is not None and len(grouping) > depth
        if len(grouping) > 1 and (is_deeper or not any(map(labels.is_compared, cells))):
            continue
        findings = audit.rows_of(grouping)
        drawn = [each for each in findings if len(grouping) == 1 or is_weighed(each)]
        shown = headline.in_table_order(drawn, MOST_ROWS)
        chart = present.groups_chart(audit.metric, findings, shown)
        if len(shown) < len(drawn):
            chart = replace(chart, note=f"{chart.note} None is flagged. The workbook holds them.")
        yield chart


def scores_and_places(found: GroupAudit) -> Iterator[Block]:
    """What only a ranking or a score has."""
    if found.top_places:
        yield Heading("The top places", 2)
        yield Paragraph(least_represented(found.top_places).summary)
        yield tables.places_table(found.top_places)
    if found.calibrations:
        yield Heading("The score itself", 2)
    yield from (Paragraph(note, "muted") for note in score_notes(found.population))
    for each in found.calibrations:
        if found.population.has_truth:
            yield Paragraph(each.headline)
        yield tables.score_table(found, each.attribute)
        yield tables.bands_table(each, tables.largest(each))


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
    reference = finding.reference
    against = "" if reference is None else reference_label(reference)

    def exact(form: Any, *values: float | None) -> list[Cell]:
        return [Cell("" if x is None else number(x), value=x, form=form) for x in values]

    return (
        finding.slice.exact_label,
        " × ".join(finding.slice),
        metric_title(finding.metric),
        Cell(labels.mark(finding)[1], verdict=finding.verdict),
        reference.exact_label if isinstance(reference, Slice) else against,
        *exact("count", finding.k, finding.n),
        *exact(labels.form_of(finding.metric), finding.value, finding.low, finding.high),
        *exact("decimal", ratio.value, ratio.low, ratio.high),
        *exact(labels.form_of(finding.metric), gap.value, gap.low, gap.high),
    )
