"""Charts with few enough rows and columns to be read from the back of a room."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from fairvis.charts import labels
from fairvis.charts.scales import Scale
from fairvis.core.findings import CONFIRMED_SYMBOL, Finding, Verdict
from fairvis.core.slices import Slice, value_label
from fairvis.core.text import counted
from fairvis.metrics.catalogue import Metric
from fairvis.metrics.rules import Rule
from fairvis.reports.documents.blocks import Cell, Column, IntervalChart, IntervalRow, Table
from fairvis.reports.documents.sections.groups import group_name, rate_cell
from fairvis.reports.headline import worst_first
from fairvis.reports.render.content import as_cell
from fairvis.subgroups.details import GroupFinding, reference_of
from fairvis.subgroups.groups import grouping_label
from fairvis.subgroups.search.details import HiddenGroup
from fairvis.subgroups.sentences import size_phrase

MOST_ROWS = 6


def groups_chart(
    metric: Metric, findings: Sequence[GroupFinding], subject: GroupFinding | None = None
) -> IntervalChart:
    """One grouping: the `subject`, the worst of the others, and their reference."""
    ordered = sorted(worst_first(findings), key=lambda finding: finding is not subject)
    reference = [finding for finding in ordered if finding.details.is_reference]
    others = [finding for finding in ordered if not finding.details.is_reference]
    most = MOST_ROWS - (len(findings[0].slice) > 1) - len(reference)
    scale = Scale(metric, next((f.details.rule for f in findings if f.details.rule), Rule()))
    against = reference_of(findings)
    name = group_name(against) if isinstance(against, Slice) else "everyone else"

    def row(finding: GroupFinding) -> IntervalRow:
        is_compared = labels.is_compared(finding)
        return IntervalRow(
            group_name(finding.slice),
            scale.estimate(finding) if is_compared else None,
            (replace(rate_cell(finding), is_strong=finding is subject), _result(finding)),
            finding.verdict,
            finding.details.is_reference,
        )

    return IntervalChart(
        title=f"{metric.title} by {grouping_label(list(findings[0].slice))}",
        measure=scale.heading(f"{scale.name} to {name}"),
        label_title="Group",
        columns=(Column(metric.unit.noun, is_number=True), Column("Result")),
        rows=tuple(map(row, (*others[:most], *reference))),
        equal=scale.equal,
        limit=scale.limit,
        higher_is_worse=scale.higher_is_worse,
        unit=scale.factor,
        columns_before=1,
        note=_not_drawn(others[most:]),
    )


def gaps_chart(metric: Metric, named: Sequence[tuple[str, Finding[Any]]]) -> IntervalChart:
    """Subgroups, each against everyone else."""
    rows = (
        IntervalRow(
            name,
            None if finding.too_few else finding.gap,
            (rate_cell(finding), _result(finding)),
            finding.verdict,
        )
        for name, finding in named[:MOST_ROWS]
    )
    note = _not_drawn([finding for _, finding in named[MOST_ROWS:]])
    return replace(_against_the_rest(metric, tuple(rows)), note=note)


def steps_chart(metric: Metric, finding: HiddenGroup) -> IntervalChart:
    """How a hidden group's gap builds up, as each condition is added."""
    rows, before = [], Slice()
    for step in finding.details.steps:
        ((column, value),) = step.slice.items() - before.items()
        rate = labels.MISSING if step.value is None else metric.unit.value(step.value)
        cells = (
            Cell(rate, size_phrase(step.k, step.n), is_strong=step.slice == finding.slice),
            f"{CONFIRMED_SYMBOL} Confirmed gap" if step.confirmed else "Not confirmed",
        )
        label = "… and " * bool(before) + value_label(column, value)
        rows.append(IntervalRow(label, step.gap, cells))
        before = step.slice
    return _against_the_rest(metric, tuple(rows))


def shortened(chart: IntervalChart, columns: Sequence[int] | None = None) -> IntervalChart:
    """A report's chart, with the rows of most concern, in their order, and some `columns`."""
    concern = {Verdict.FAIL: 0, Verdict.INCONCLUSIVE: 2, Verdict.INSUFFICIENT_DATA: 4}

    def place(at: int) -> int:
        row = chart.rows[at]
        is_marked = row.is_reference or any(as_cell(cell).is_strong for cell in row.cells)
        return 1 if is_marked and row.verdict is None else concern.get(row.verdict, 3)  # type: ignore[arg-type]

    kept = sorted(sorted(range(len(chart.rows)), key=place)[:MOST_ROWS])
    columns = range(len(chart.columns)) if columns is None else columns
    rows = (chart.rows[at] for at in kept)
    return replace(
        chart,
        columns=tuple(chart.columns[at] for at in columns),
        rows=tuple(replace(row, cells=tuple(row.cells[at] for at in columns)) for row in rows),
        columns_before=min(chart.columns_before, 1),
        note=_of(len(kept), len(chart.rows)),
    )


def first_rows(table: Table) -> Table:
    rows = table.rows[:MOST_ROWS]
    return replace(table, rows=rows, note=_of(len(rows), len(table.rows)))


def _of(shown: int, every: int) -> str:
    return f"{shown} of {every:,} rows are shown." if shown < every else ""


def _against_the_rest(metric: Metric, rows: tuple[IntervalRow, ...]) -> IntervalChart:
    return IntervalChart(
        title=f"{metric.title}, against everyone else",
        measure=metric.unit.heading("Gap to everyone else"),
        label_title="Group",
        columns=(Column(metric.unit.noun, is_number=True), Column("Result")),
        rows=rows,
        equal=0,
        higher_is_worse=metric.higher_is_worse,
        unit=metric.unit.scale,
        columns_before=1,
    )


def _result(finding: Finding[Any]) -> Cell:
    """With a rare harm, the verdict can rest on a multiple that the picture does not show."""
    symbol, words = labels.mark(finding)
    harm, detail = getattr(finding.details, "harm_ratio", None), ""
    if harm is not None and harm.value is not None and finding.verdict is not Verdict.PASS:
        detail = f"harm {harm.value:.1f} times as often"
    if finding.too_few and finding.confirmed:
        detail = "but the gap is confirmed"
    elif labels.is_reference(finding) and finding.reference is not None:
        detail = "against everyone else"
    if finding.verdict is None:
        return Cell(f"{symbol} {words}".strip())
    return Cell(words, detail, verdict=finding.verdict)


def _not_drawn(findings: Sequence[Finding[Any]]) -> str:
    if not findings:
        return ""
    kinds = {
        "outside the limit": sum(f.verdict is Verdict.FAIL for f in findings),
        "with a confirmed gap": sum(f.flagged and f.verdict is not Verdict.FAIL for f in findings),
        "with no clear result": sum(
            f.verdict is Verdict.INCONCLUSIVE and not f.flagged for f in findings
        ),
        "too small to judge": sum(f.too_few and not f.flagged for f in findings),
    }
    of_them = ", ".join(f"{count:,} {words}" for words, count in kinds.items() if count)
    return f"Not drawn: {counted(len(findings), 'more group')}{f' ({of_them})' * bool(of_them)}."
