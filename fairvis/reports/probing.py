"""A model test as a result, and as the tables that a terminal and a report both show."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from fairvis.charts import labels, probes
from fairvis.core.findings import Finding
from fairvis.core.text import joined, percent
from fairvis.probes.outcome import Cases, Outcome, Rate
from fairvis.probes.rates import limit_words
from fairvis.probes.simulatability import tree_of
from fairvis.reports.documents.blocks import Block, Cell, Column, IntervalChart, IntervalRow, Table
from fairvis.reports.documents.sections.digest import sections_of
from fairvis.reports.result import Result
from fairvis.reports.results import result_of
from fairvis.tables.population import Population
from fairvis.tables.recipe import Recipe


@dataclass(frozen=True, kw_only=True, repr=False)
class ProbeResult(Result):
    """Findings that hold only totals. People's rows are given by `failures`, and nowhere else."""

    _cases: Cases | None = field(compare=False)

    def failures(self) -> pd.DataFrame:
        """The failing cases, with two rows for each pair."""
        return (
            pd.DataFrame(columns=["Pair", "Side"]) if self._cases is None else self._cases.frame()
        )


def probe_result(population: Population, recipe: Recipe, outcome: Outcome) -> ProbeResult:
    result = result_of(
        population,
        recipe,
        findings=outcome.findings,
        notes=(*(d.reason for d in outcome.doubts if d not in population.doubts), *outcome.notes),
        read=lambda: (outcome.answer, sections_of(blocks_of_test(outcome))),
    )
    return ProbeResult(**vars(result), _cases=outcome.cases)


def blocks_of_test(outcome: Outcome) -> Iterator[Block]:
    for rate in outcome.rates:
        yield _chart(outcome, rate)
    if (tree := tree_of(outcome)) is not None:
        rules = tuple(
            (
                joined(path) or "Everyone",
                Cell("Yes" if leaf.is_yes else "No", probes.leaf_words(leaf)),
            )
            for path, leaf in tree.leaves()
        )
        yield Table("The tree, rule by rule", (Column("If"), Column("It answers")), rules)
    for each in outcome.breakdowns:
        rows = tuple(tuple(map(str, row)) for row in each.frame.itertuples(index=False))
        yield Table(each.title, tuple(Column(str(name)) for name in each.frame), rows, each.note)


def reading_note(outcome: Outcome, rate: Rate) -> str:
    """The limit, and how the groups' intervals allow for there being many."""
    findings = outcome.findings_on(rate)
    notes = [f"The limit is {limit_words(rate)}."] * (rate.limit is not None)
    if rare := getattr(findings[0].details, "rare", None):
        notes.append(
            f"A {rare.decision} is rare, so there is a second limit: at most "
            f"{percent(rare.limit)} of those who could get one."
        )
    if getattr(findings[0].details, "gained", None) is not None and findings[0].k:
        notes.append("Those who gain get the better decision only after the change.")
    if any(getattr(finding.details, "comparisons", 1) > 1 for finding in findings):
        end = "upper" if rate.higher_is_better else "lower"
        notes.append(
            f"A group's {end} end is widened for the number of groups, so that none fails by luck."
        )
    return " ".join(notes)


def _chart(outcome: Outcome, rate: Rate) -> IntervalChart:
    every = outcome.findings_on(rate)
    shown = [finding for group in probes.sections_of(every, rate).values() for finding in group]
    cut = f" The {len(shown) - 1} groups shown are those of most concern among {len(every) - 1:,}."
    return IntervalChart(
        title=f"{rate.title}, by group",
        measure=f"{rate.title}, {'points' if rate.is_change else '%'}",
        label_title="Group",
        columns=(
            Column("Better decision" if rate.is_change else "Count", True),
            Column("Points" if rate.is_change else "Share", True),
            Column("Result"),
        ),
        rows=tuple(_row(finding, rate) for finding in shown),
        equal=float(rate.higher_is_better),
        limit=rate.limit,
        higher_is_worse=not rate.higher_is_better,
        unit=100,
        columns_before=1,
        note=reading_note(outcome, rate) + cut * (len(shown) < len(every)),
    )


def _row(finding: Finding[Any], rate: Rate) -> IntervalRow:
    cells = (
        Cell(*probes.counted_as(finding)),
        Cell(*probes.measured(finding, rate), value=finding.value, form="percent"),
        Cell(labels.mark(finding)[1], probes.remark(finding), verdict=finding.verdict),
    )
    return IntervalRow(finding.slice.label, probes.estimate_of(finding), cells, finding.verdict)
