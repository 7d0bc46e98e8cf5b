"""The public version's tables, made only from the rows that `suppress` lets through."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from fairvis.charts import labels
from fairvis.core.findings import Estimate, Verdict
from fairvis.core.slices import Slice
from fairvis.core.text import people, percent, points
from fairvis.metrics.catalogue import Metric
from fairvis.metrics.metric import Share
from fairvis.metrics.rates import rates_from
from fairvis.metrics.rules import Rule
from fairvis.reports import method_notes
from fairvis.reports.documents.blocks import (
    Block,
    Cell,
    Column,
    Heading,
    IntervalChart,
    IntervalRow,
    Paragraph,
)
from fairvis.reports.documents.sections.groups import group_name
from fairvis.reports.documents.sections.subject import Subject
from fairvis.reports.documents.suppression import Shown
from fairvis.subgroups.groups import grouping_label

HIDDEN, WITHHELD = "Hidden", "Withheld"


def findings(subject: Subject, rows: Sequence[Shown]) -> Iterator[Block]:
    yield Heading("Findings", on_new_page=True)
    yield Paragraph(
        "Each bar is a group's rate, and the line at its end is its 95% interval. The results are "
        "those of the full report, which compares each group with its reference."
    )
    for audit in subject.ruled:
        metric = audit.metric
        everyone, *groups = (row for row in rows if row.metric == metric.name)
        cell = rate_cell(everyone, metric)
        overall = f"{cell.text} ({cell.detail})" if everyone.counts else "hidden"
        yield Heading(metric.title, 2)
        yield Paragraph(
            f"{metric.meaning} For everyone it is {overall}. "
            f"{method_notes.rule_note(audit.rule, metric.name)}"
        )
        for grouping, table in groupby(groups, lambda row: tuple(row.slice)):
            yield _chart(metric, audit.rule or Rule(), grouping_label(grouping), list(table))


def _rate(row: Shown, metric: Metric) -> Estimate | None:
    if row.counts is None:
        return None
    k, n = (np.array([[count]], dtype=float) for count in row.counts)
    rates = rates_from(k, n, is_f1=metric.is_f1)
    # Everyone's design effect tells nothing of one group's hidden counts, as its own might.
    effect = metric.design_effect if isinstance(metric, Share) else 1
    return rates.grown(np.array(1 / effect)).interval().estimates()[0]


def rate_cell(row: Shown, metric: Metric) -> Cell:
    rate = _rate(row, metric)
    if row.counts is None or rate is None or rate.value is None:
        return Cell(HIDDEN)
    k, n = row.counts
    counts = f"from {people(n)}" if metric.is_f1 else f"{k:,} of {n:,}"
    return Cell(percent(rate.value), counts, rate.value, "percent")


def _chart(metric: Metric, rule: Rule, grouping: str, table: Sequence[Shown]) -> IntervalChart:
    reference = next((_rate(row, metric) for row in table if row.is_reference), None)
    base = None if reference is None else reference.value

    def drawn(row: Shown) -> IntervalRow:
        rate, against = _rate(row, metric), Cell("")
        is_compared = row.verdict not in (None, Verdict.INSUFFICIENT_DATA) and not row.is_reference
        if rate and rate.value and base and is_compared:
            ratio, gap = rate.value / base, rate.value - base
            against = (
                Cell(points(gap, signed=True), value=gap * 100)
                if rule.min_ratio is None
                else Cell(labels.ratio(Estimate(ratio, 0, None), rule.min_ratio)[0], value=ratio)
            )
        words = WITHHELD if row.is_withheld else "Reference" if row.is_reference else ""
        remark = "The reference, against everyone else" if row.verdict and row.is_reference else ""
        remark = "A gap is confirmed" if row.is_small_but_flagged else remark
        result = Cell(row.verdict.words if row.verdict else words, remark, verdict=row.verdict)
        cells = (rate_cell(row, metric), against, result)
        return IntervalRow(group_name(row.slice), rate, cells, row.verdict)

    few = [row.slice for row in table if _is_empty(row)]
    return IntervalChart(
        title=f"{metric.title} by {grouping}",
        measure="Rate, %",
        label_title="Group",
        columns=(
            Column("Rate", True),
            Column("Gap, points" if rule.min_ratio is None else "Ratio", True),
            Column("Result"),
        ),
        rows=tuple(drawn(row) for row in table if not _is_empty(row)),
        equal=0,
        as_bars=True,
        higher_is_worse=metric.higher_is_worse,
        unit=100,
        columns_before=1,
        note=f"Too few to judge, and hidden: {_names(few)}." if few else "",
    )


def _is_empty(row: Shown) -> bool:
    is_few = row.verdict is Verdict.INSUFFICIENT_DATA and not row.is_small_but_flagged
    return row.counts is None and is_few


def _names(groups: Sequence[Slice]) -> str:
    return "; ".join(map(group_name, groups))
