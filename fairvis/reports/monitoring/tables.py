"""A watch's numbers, rounded for reading."""

from collections.abc import Iterable

import pandas as pd

from fairvis.charts import labels
from fairvis.charts.trend_labels import amount, change, point_words, quantity_words
from fairvis.core.findings import Verdict
from fairvis.core.slices import reference_label
from fairvis.core.text import percent
from fairvis.governance.monitoring.sentences import STATUS_WORDS
from fairvis.governance.monitoring.shifts import Shift
from fairvis.governance.monitoring.trends import Point, Trend
from fairvis.governance.monitoring.watching import Watch


def windows_frame(watch: Watch) -> pd.DataFrame:
    """The latest first."""
    baseline = watch.baseline.span if watch.baseline and not watch.baseline.run else None
    return pd.DataFrame(
        {
            "From": str(window.span.start),
            "To": str(window.span.end),
            "People": window.people,
            "Result": STATUS_WORDS[window.status] + " (baseline)" * (window.span == baseline),
            "Outside": len(window.failures),
            "Outside over time": len(window.harms),
            "Drifted": len(window.drifts),
            "Can't tell": len(window.with_verdict(Verdict.INCONCLUSIVE)),
            "Within": len(window.with_verdict(Verdict.PASS)),
            "Too few": len(window.with_verdict(Verdict.INSUFFICIENT_DATA)),
        }
        for window in reversed(watch.windows)
    )


def latest_frame(trends: Iterable[Trend]) -> pd.DataFrame:
    return pd.DataFrame(_row(t, t.points[-1]) for t in trends if t.points[-1].reading)


def trends_frame(trends: Iterable[Trend]) -> pd.DataFrame:
    return pd.DataFrame(
        {"From": str(p.window.span.start), "To": str(p.window.span.end), **_row(trend, p)}
        for trend in trends
        for p in trend.points
    )


def shifts_frame(shifts: Iterable[Shift]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Column": shift.column,
            "Value": shift.value,
            "Baseline": f"{percent(shift.before)} ({shift.people_before:,})",
            "Latest": f"{percent(shift.after)} ({shift.people_after:,})",
            "Change, in points": labels.with_range(labels.gap(shift.change)),
            "Shift": "▲ Confirmed" if shift.confirmed else "Not confirmed",
        }
        for shift in shifts
    )


def _row(trend: Trend, point: Point) -> dict[str, str]:
    finding, reading = point.finding, point.reading
    moved, estimate = (reading.movement, reading.measure.estimate) if reading else (None, None)
    reference = finding.reference if finding else None
    return {
        "Group": trend.group.label,
        "Measure": f"{trend.rule.title}: {quantity_words(trend)}",
        "Result": point_words(point),
        trend.unit.noun: f"{labels.rate(finding)} ({labels.counts(finding)})"
        if finding
        else labels.MISSING,
        "Against": labels.MISSING if reference is None else reference_label(reference),
        "Value": labels.with_range(amount(trend, estimate, trend.limit)),
        "Baseline": amount(trend, moved.before if moved else None)[0],
        "Change": labels.with_range(change(trend, moved.change if moved else None)),
    }
