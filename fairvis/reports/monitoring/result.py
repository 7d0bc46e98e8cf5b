"""What a monitor returns, prints, saves and posts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from fairvis.core.findings import Verdict
from fairvis.core.plain import to_plain
from fairvis.core.text import counted
from fairvis.governance.history import Run
from fairvis.governance.history.reopening import inferred_in
from fairvis.governance.monitoring import sentences
from fairvis.governance.monitoring.trends import trends_of
from fairvis.governance.monitoring.watching import Watch, Window
from fairvis.governance.monitoring.webhook import alert_body
from fairvis.governance.study import Study
from fairvis.reports.digest import Digest, Section
from fairvis.reports.digests import rows_sentence
from fairvis.reports.method_notes import direction_note
from fairvis.reports.monitoring import tables
from fairvis.reports.result import Result

KIND = "monitor"
MOST_SHOWN = 12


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

        def digest() -> Digest:
            own = self._digest()
            return replace(own, warnings=(*warnings, *own.warnings), notes=(*own.notes, *notes))

        return replace(
            self,
            warnings=(*warnings, *self.warnings),
            notes=(*warnings, *self.notes, *notes),
            _digest=digest,
        )


def monitor_result(study: Study, watch: Watch, warnings: Sequence[str]) -> MonitorResult:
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
        _digest=lambda: Digest(warnings, *_reading(watch), (rows_sentence(rows), *notes)),
    )


def run_name(watch: Watch) -> str:
    """Runs of one name looked at the same days, so they are one look."""
    return f"{counted(watch.schedule.window, 'day')} to {watch.latest.span.end}"


def monitor_run(study: Study, result: MonitorResult) -> Run:
    return Run(
        time=datetime.now(UTC),
        kind=KIND,
        name=run_name(result._watch),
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


def _reading(watch: Watch) -> tuple[tuple[str, ...], tuple[Section, ...]]:
    frames = {
        "The latest window": tables.latest_frame(trends_of(watch)),
        "Windows, the latest first": tables.windows_frame(watch),
        "Shifts in the mix": tables.shifts_frame(s for s in watch.shifts if s.confirmed),
    }
    sections = (
        Section(
            title,
            frame.head(MOST_SHOWN),
            f"The first {MOST_SHOWN} of {len(frame):,}." if len(frame) > MOST_SHOWN else "",
        )
        for title, frame in frames.items()
        if len(frame)
    )
    answer = (sentences.headline(watch), *sentences.reasons(watch)[:MOST_SHOWN])
    return answer, tuple(sections)
