"""A language test as a result, and as the tables that a terminal and a report both show."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from os import PathLike
from typing import Any

import pandas as pd

from fairvis.charts import labels
from fairvis.charts import language as charts
from fairvis.core.doubts import reasons_of
from fairvis.core.files import write_atomically
from fairvis.core.findings import Finding
from fairvis.core.plain import to_plain
from fairvis.core.text import counted, joined
from fairvis.language.calls import Status
from fairvis.language.catalogue import outcome_of
from fairvis.language.files import dump_run
from fairvis.language.outcome import Measure, Outcome
from fairvis.language.runs import Run
from fairvis.reports.digest import Digest
from fairvis.reports.documents.blocks import Block, Cell, Column, IntervalChart, IntervalRow, Table
from fairvis.reports.documents.sections.digest import sections_of
from fairvis.reports.result import Result
from fairvis.tables.recipe import Recipe


@dataclass(frozen=True, kw_only=True, repr=False)
class LanguageResult(Result):
    """`rows` counts calls. The prompts and answers are in `transcript` and in the saved run."""

    _run: Run = field(compare=False)

    def transcript(self) -> pd.DataFrame:
        """A row for each call, with its group, its scores, its prompt and its answer."""
        return self._run.transcript()

    def save(self, path: str | PathLike[str]) -> None:
        """Write the whole run, for the dashboard, a gate or a report."""
        write_atomically(path, dump_run(self._run))

    def to_dict(self) -> dict[str, Any]:
        run = self._run
        names = ("test", "time", "fairvis", "model", "served_by", "parameters", "seed", "hash")
        calls = [
            {"slice": group, **{status.value: counts[status] for status in Status}}
            for group, counts in run.statuses.items()
        ]
        about = {name: getattr(run, name) for name in names} | {"calls": calls}
        return super().to_dict() | {"run": to_plain(about)}


def language_result(run: Run, notes: tuple[str, ...] = ()) -> LanguageResult:
    outcome = outcome_of(run)
    others = (*outcome.notes, *notes, run_sentence(run))
    scorers = (f"{m.title}: {m.note}" for m in outcome.measures.values() if m.note)
    return LanguageResult(
        rows=run.rows,
        unknown={name: 0 for finding in outcome.findings for name in finding.slice},
        notes=(*reasons_of(outcome.doubts), *outcome.warnings, *others, *scorers),
        findings=outcome.findings,
        _recipe=Recipe(),
        _digest=lambda: Digest(
            outcome.warnings, outcome.answer, sections_of(blocks_of_run(outcome)), others
        ),
        _run=run,
    )


def run_sentence(run: Run) -> str:
    """When the run was made, and of what."""
    settings = [f"seed {run.seed}"] + [
        f"{name.replace('_', ' ')} {value}"
        for name in ("temperature", "max_tokens")
        if (value := run.parameters.get(name)) is not None
    ]
    host = f" at {host}" if (host := run.parameters.get("host")) else ""
    served = f" (which answered as {joined(run.served_by)})" * (
        run.served_by not in ([], [run.model])
    )
    calls = f", in {counted(len(run.exchanges), 'call')}" * (
        bool(run.exchanges) and "recorded" not in run.design
    )
    return (
        f"Tested {run.model}{host}{served} on {run.time:%Y-%m-%d at %H:%M} UTC{calls}, with "
        f"{joined(settings)}. FairVis {run.fairvis}."
    )


def blocks_of_run(outcome: Outcome) -> Iterator[Block]:
    for metric, measure in outcome.measures.items():
        if findings := outcome.findings_on(metric):
            yield _chart(findings, measure)
    tables = [(each.title, each.frame, each.note) for each in outcome.breakdowns]
    if outcome.run.rows.excluded:
        tables.append(
            ("What came of the calls", calls_frame(outcome.run), "Only answers are scored.")
        )
    for title, frame, note in tables:
        rows = tuple(tuple(map(str, row)) for row in frame.itertuples(index=False))
        yield Table(title, tuple(Column(str(name)) for name in frame), rows, note)


def calls_frame(run: Run) -> pd.DataFrame:
    return pd.DataFrame(
        {"Group": group.label, **{status.capitalize(): counts[status] for status in Status}}
        for group, counts in run.statuses.items()
    )


def _chart(findings: list[Finding[Any]], measure: Measure) -> IntervalChart:
    as_gap = charts.has_gaps(findings)
    has_noise = any(charts.noise_of(finding, measure) for finding in findings)
    gap = measure.unit.heading("Gap")

    def row(finding: Finding[Any]) -> IntervalRow:
        symbol, words = labels.mark(finding)
        cells = (
            Cell(
                *charts.value_of(finding, measure),
                value=finding.value,
                form="percent" if measure.unit.is_share else "decimal",
            ),
            Cell(*charts.interval_of(finding, measure, as_gap)),
            *[Cell(charts.noise_of(finding, measure))] * has_noise,
            Cell(
                words if finding.verdict else f"{symbol} {words}".strip(),
                charts.against(finding),
                verdict=finding.verdict,
                is_strong=bool(finding.confirmed),
            ),
        )
        is_reference = as_gap and labels.is_reference(finding) and not finding.too_few
        estimate = charts.drawn(finding, as_gap)
        return IntervalRow(finding.slice.label, estimate, cells, finding.verdict, is_reference)

    numbers = (measure.unit.noun, gap if as_gap else "95% interval", *["Noise alone"] * has_noise)
    return IntervalChart(
        title=measure.title,
        measure=gap if as_gap else measure.title,
        label_title="Group",
        columns=(*(Column(title, True) for title in numbers), Column("Result")),
        rows=tuple(map(row, findings)),
        equal=0.0 if as_gap else measure.ideal,
        higher_is_worse=measure.higher_is_worse,
        unit=measure.unit.scale,
        columns_before=1,
        note=measure.note,
    )
