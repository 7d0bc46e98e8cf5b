"""What a monitor returns, prints, saves and posts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, TypeVar

from fairvis.analyses.groups import labels
from fairvis.analyses.groups.slides import MOST_OFFERED, first_caution
from fairvis.core.blocks import (
    Bullets,
    Cell,
    Column,
    IntervalChart,
    IntervalRow,
    Presentation,
    Slide,
    Table,
    View,
)
from fairvis.core.findings import CONFIRMED_SYMBOL, Verdict
from fairvis.core.plain import to_plain
from fairvis.core.slices import reference_label
from fairvis.core.text import counted, percent
from fairvis.governance.history.reopening import inferred_in
from fairvis.governance.history.store import Entry, SavedRun
from fairvis.governance.judging import LEVELS
from fairvis.governance.monitoring import sentences
from fairvis.governance.monitoring.shifts import Shift
from fairvis.governance.monitoring.trends import (
    Point,
    Trend,
    amount,
    change,
    point_result,
    quantity_words,
    trend_title,
    trends_of,
)
from fairvis.governance.monitoring.watching import Watch, Window
from fairvis.governance.monitoring.webhook import alert_body
from fairvis.render.slides import MOST_ROWS, shortened
from fairvis.study.result import Result, direction_note, rows_sentence
from fairvis.study.study import Study

KIND = "monitor"
MOST_SHOWN = 12

Rows = TypeVar("Rows", Table, IntervalChart)


@dataclass(frozen=True, kw_only=True, repr=False)
class MonitorResult(Result):
    """`findings` are the latest window's, then those with the checks "accumulated" and "drift".

    `passed` is False when there is an alert. `windows` sums each window up, oldest first, and
    `monitor` says how they were made, who has vanished and how long the feed has been silent.
    """

    passed: bool
    warnings: tuple[str, ...]
    monitor: Mapping[str, Any]
    windows: tuple[Mapping[str, Any], ...]
    _watch: Watch = field(compare=False)

    def to_dict(self) -> dict[str, Any]:
        own = ("passed", "warnings", "monitor", "windows")
        return super().to_dict() | {part: to_plain(getattr(self, part)) for part in own}

    def with_remarks(self, warnings: Sequence[str], notes: Sequence[str]) -> "MonitorResult":
        """With what became of it afterwards: whether it was saved, and posted."""

        def present() -> Presentation:
            own = self._present()
            return replace(own, warnings=(*warnings, *own.warnings), notes=(*own.notes, *notes))

        return replace(
            self,
            warnings=(*warnings, *self.warnings),
            notes=(*warnings, *self.notes, *notes),
            _present=present,
        )


def monitor_result(
    study: Study, watch: Watch, warnings: Sequence[str], model_version: str | None = None
) -> MonitorResult:
    population, latest, baseline = watch.population, watch.latest, watch.baseline
    warnings, silence = tuple(warnings), watch.silence
    rows, undated = population.rows, watch.days.excluded
    analysed = rows.analysed - sum(undated.values())
    rows = replace(rows, analysed=analysed, excluded={**rows.excluded, **undated})
    notes = (
        *sentences.notes(watch),
        direction_note(population),
        *(str(each) for each in population.changes if not each.is_warning),
    )
    return MonitorResult(
        rows=rows,
        unknown=population.unknown,
        notes=(*warnings, *notes),
        findings=(*latest.judgement.findings, *latest.harms, *latest.drifts),
        provenance=study.provenance,
        passed=not watch.alerts,
        warnings=warnings,
        monitor={
            "model_version": model_version,
            "status": watch.status,
            "summary": sentences.headline(watch),
            "time": watch.days.name,
            "window_days": watch.schedule.window,
            "step_days": watch.schedule.stride,
            "looks": watch.looks,
            "baseline": baseline
            and {"days": baseline.span, "run": baseline.run and baseline.run.id},
            "drift_tested": watch.is_compared,
            "shifts": [each for each in watch.shifts if each.confirmed],
            "reasons": sentences.reasons(watch),
            "vanished": latest.vanished,
            "today": silence.today,
            "last_decision": silence.last,
            "stopped": silence.is_overdue,
        },
        windows=tuple(map(_summed_up, watch.windows)),
        _watch=watch,
        _recipe=study.recipe,
        _present=lambda: replace(
            present_watch(watch), warnings=warnings, notes=(rows_sentence(rows), *notes)
        ),
    )


def look_name(watch: Watch) -> str:
    """The days of the latest window. Runs on the same days are one look."""
    return f"{counted(watch.schedule.window, 'day')} to {watch.latest.span.end}"


def look_of(run: Entry) -> str:
    """The `look_name` in a saved run's name, which may begin with a model's version."""
    return run.name.split(", ")[-1]


def monitor_run(study: Study, result: MonitorResult) -> SavedRun:
    names = (result.monitor["model_version"], look_name(result._watch))
    return SavedRun(
        time=datetime.now(UTC),
        kind=KIND,
        name=", ".join(filter(None, names)),
        provenance=study.provenance,
        policy_text=result._watch.policy.text,
        passed=result.passed,
        document=result.to_dict() | inferred_in(study),
    )


def alert_of(result: MonitorResult) -> dict[str, Any]:
    watch = result._watch
    lines = [
        f"FairVis, under the policy {watch.policy.id}. {sentences.headline(watch)}",
        *sentences.reasons(watch),
    ]
    facts = {"status": watch.status, "window": result.windows[-1], "provenance": result.provenance}
    return alert_body(lines, to_plain(facts))


def _summed_up(window: Window) -> dict[str, Any]:
    return {
        "start": window.span.start,
        "end": window.span.end,
        "people": window.people,
        "status": window.status,
        "alert": window.alerts,
        "verdicts": {verdict.value: len(window.with_verdict(verdict)) for verdict in Verdict},
        "drifted": len(window.drifts),
    }


def present_watch(watch: Watch) -> Presentation:
    """The answer and its reasons, the latest window, every window, and the confirmed shifts."""
    reasons = tuple(sentences.reasons(watch)[:MOST_SHOWN])
    shifts = shifts_table(each for each in watch.shifts if each.confirmed)
    return Presentation(
        answer=(sentences.headline(watch),),
        blocks=(
            *([Bullets(reasons)] if reasons else []),
            *map(_first_rows, latest_charts(trends_of(watch))),
            _first_rows(windows_table(watch)),
            *([_first_rows(shifts)] if shifts.rows else []),
        ),
    )


def watch_slides(watch: Watch, trends: Sequence[Trend]) -> Iterator[Slide]:
    """The answer once beside each trend's latest windows."""
    slide = Slide(
        topic="Monitoring",
        sentence=sentences.headline(watch),
        view=View(page="monitoring"),
        sure=" ".join(sentences.reasons(watch)[:1]),
        cautions=first_caution(sentences.warnings(watch), "Monitoring"),
    )
    for trend in trends[:MOST_OFFERED]:
        chart = windows_chart(replace(trend, points=trend.points[-MOST_ROWS:]))
        topic = f"{slide.topic} · {chart.title}" if trends[1:] else slide.topic
        yield replace(slide, topic=topic, chart=shortened(chart, columns=(1, 2)))
    if not trends:
        yield slide


def latest_charts(trends: Iterable[Trend]) -> list[IntervalChart]:
    """A chart for each limit, with a row for each group that the latest window judged."""
    by_limit: dict[object, list[Trend]] = defaultdict(list)
    for trend in (each for each in trends if each.points[-1].reading):
        by_limit[trend.rule, trend.quantity].append(trend)
    return [
        _chart(
            own[0],
            f"The latest window · {own[0].title}, {quantity_words(own[0])}",
            "Group",
            (_row(each.group.label, each, each.points[-1]) for each in own),
        )
        for own in by_limit.values()
    ]


def windows_chart(trend: Trend) -> IntervalChart:
    """One trend, with a row for each window."""
    rows = (_row(str(point.window.span.end), trend, point) for point in trend.points)
    return _chart(trend, trend_title(trend), "Window ending", rows)


def windows_table(watch: Watch) -> Table:
    baseline = watch.baseline.span if watch.baseline and not watch.baseline.run else None
    counts = ("Outside", "Outside over time", "Drifted", "Can't tell", "Within", "Too few")
    columns = (
        *map(Column, ("From", "To")),
        Column("People", is_number=True),
        Column("Result"),
        *(Column(title, is_number=True) for title in counts),
    )
    others = (Verdict.INCONCLUSIVE, Verdict.PASS, Verdict.INSUFFICIENT_DATA)
    rows: tuple[tuple[Cell | str, ...], ...] = tuple(
        (
            str(each.span.start),
            str(each.span.end),
            _count(each.people),
            Cell(sentences.STATUS_WORDS[each.status], "baseline" if each.span == baseline else ""),
            *(_count(len(found)) for found in (each.failures, each.harms, each.drifts)),
            *(_count(len(each.with_verdict(verdict))) for verdict in others),
        )
        for each in reversed(watch.windows)
    )
    return Table("Windows, the latest first", columns, rows)


def shifts_table(shifts: Iterable[Shift]) -> Table:
    columns = (
        *map(Column, ("Column", "Value")),
        *(Column(title, is_number=True) for title in ("Baseline", "Latest", "Change, in points")),
        Column("Shift"),
    )
    rows = tuple(
        (
            shift.column,
            shift.value,
            Cell(percent(shift.before), f"{shift.people_before:,}"),
            Cell(percent(shift.after), f"{shift.people_after:,}"),
            Cell(*labels.gap(shift.change)),
            f"{CONFIRMED_SYMBOL} Confirmed" if shift.confirmed else "Not confirmed",
        )
        for shift in shifts
    )
    return Table("Shifts in the mix", columns, rows)


def _chart(
    trend: Trend, title: str, label_title: str, rows: Iterable[IntervalRow]
) -> IntervalChart:
    return IntervalChart(
        title=title,
        measure=quantity_words(trend).capitalize(),
        label_title=label_title,
        columns=(
            Column(trend.worded.value_heading if trend.worded else trend.unit.noun, True),
            Column("Measured", is_number=True),
            Column("Result"),
            *(Column(each, is_number=True) for each in ("Baseline", "Change")),
        ),
        rows=tuple(rows),
        equal=LEVELS[trend.quantity],
        limit=trend.limit,
        higher_is_worse=trend.quantity != "ratio",
        unit=trend.unit.scale if trend.quantity == "gap" else 1,
        columns_before=1,
    )


def _row(label: str, trend: Trend, point: Point) -> IntervalRow:
    finding, reading = point.finding, point.reading
    moved, estimate = (reading.movement, reading.measure.estimate) if reading else (None, None)
    reference = finding.reference if finding else None
    told = None if finding is None else trend.told(finding)
    cells = (
        Cell(labels.rate(told), labels.counts(told)) if told else labels.MISSING,
        Cell(*amount(trend, estimate, trend.limit), estimate.value if estimate else None),
        point_result(point),
        amount(trend, moved.before if moved else None)[0],
        Cell(*change(trend, moved.change if moved else None)),
    )
    against = "" if reference is None else f"against {reference_label(reference)}"
    verdict = reading.measure.verdict if reading else None
    return IntervalRow(label, estimate, cells, verdict, detail=against)


def _count(count: int) -> Cell:
    return Cell(f"{count:,}", value=count, form="count")


def _first_rows(block: Rows) -> Rows:
    if len(block.rows) <= MOST_SHOWN:
        return block
    note = f"The first {MOST_SHOWN} of {len(block.rows):,}."
    return replace(block, rows=block.rows[:MOST_SHOWN], note=note)
