"""Each limit on each group through the windows, and the words that its charts share."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from fairvis.analyses.groups import labels
from fairvis.analyses.groups.sentences import as_told
from fairvis.core.blocks import Cell
from fairvis.core.findings import CONFIRMED_SYMBOL, Estimate, Finding, Verdict
from fairvis.core.slices import Slice
from fairvis.core.text import Unit
from fairvis.governance.judging import LEVELS, LimitedQuantity
from fairvis.governance.monitoring.drift import LIMITS, WindowReading
from fairvis.governance.monitoring.watching import Watch, Window
from fairvis.metrics.catalogue import METRIC_NAMES, unit_of
from fairvis.metrics.metric import Metric
from fairvis.study.policy import PolicyRule


@dataclass(frozen=True)
class Point:
    """Without a `reading`, the group was the reference, had too few people, or was not limited."""

    window: Window
    finding: Finding[Any] | None
    reading: WindowReading | None

    @property
    def is_reference(self) -> bool:
        return self.finding is not None and bool(self.finding.details.is_reference)

    @property
    def has_accumulated(self) -> bool:
        """Whether the group is outside a limit on this metric, with the earlier windows."""
        own = self.finding and (self.finding.metric, self.finding.slice)
        return any((harm.metric, harm.slice) == own for harm in self.window.harms)

    @property
    def too_few(self) -> bool:
        return self.finding is None or self.finding.too_few


@dataclass(frozen=True)
class Trend:
    rule: PolicyRule
    group: Slice
    quantity: LimitedQuantity
    points: tuple[Point, ...]

    @property
    def limit(self) -> float:
        return float(getattr(self.rule, LIMITS[self.quantity]))

    @property
    def unit(self) -> Unit:
        return unit_of(self.rule.metric)

    @property
    def worded(self) -> Metric | None:
        """Its metric, only for reading, where that has a title in the file's own words."""
        return next((each.reading.ruling.worded for each in self.points if each.reading), None)

    @property
    def title(self) -> str:
        return self.rule.title if self.worded is None else self.worded.title

    def told(self, finding: Finding[Any]) -> Finding[Any]:
        """A point's finding, with the bad outcome's rate if that is the one readers are told."""
        return finding if self.worded is None else as_told(finding, self.worded)

    @property
    def baseline(self) -> float | None:
        """What the latest point was compared with: the same two groups, in the baseline."""
        reading = self.points[-1].reading
        return reading.movement.before.value if reading and reading.movement else None


def trends_of(watch: Watch) -> list[Trend]:
    """Those that raise the latest alert come first, and then those furthest behind."""
    readings = [
        {(r.ruling.rule, r.ruling.finding.slice, r.measure.quantity): r for r in window.readings}
        for window in watch.windows
    ]
    findings = [
        {(f.check, f.metric, f.slice): f for f in window.judgement.findings}
        for window in watch.windows
    ]
    trends = []
    for name in dict.fromkeys(name for each in readings for name in each):
        rule, group, quantity = name
        points = (
            Point(window, found.get((rule.check, rule.metric, group)), read.get(name))
            for window, found, read in zip(watch.windows, findings, readings, strict=True)
        )
        trends.append(Trend(rule, group, quantity, tuple(points)))
    return sorted(trends, key=_concern)


def _concern(trend: Trend) -> tuple[int, int, float]:
    latest = trend.points[-1].reading
    alarms = 2 * (latest.measure.verdict is Verdict.FAIL) + latest.has_drifted if latest else 0
    alarms += 2 * trend.points[-1].has_accumulated
    # In all the windows together, as a share of the way from no gap to the limit.
    level = LEVELS[trend.quantity]
    values = (point.reading.measure.estimate.value for point in trend.points if point.reading)
    behind = sum(value - level for value in values if value is not None)
    room = max(abs(trend.limit - level), 0.01) * (-1 if trend.quantity == "ratio" else 1)
    return -alarms, len(trend.group), -behind / room


def quantity_words(trend: Trend) -> str:
    if trend.quantity != "gap":
        return "times the harm" if trend.quantity == "harm_ratio" else "ratio"
    return "points worse" if trend.rule.metric in METRIC_NAMES else trend.unit.heading("gap")


def amount(trend: Trend, estimate: Estimate | None, limit: float | None = None) -> tuple[str, str]:
    if trend.quantity == "gap":
        return labels.gap(estimate, trend.unit)
    return labels.ratio(estimate, limit)


def change(trend: Trend, estimate: Estimate | None) -> tuple[str, str]:
    if trend.quantity == "gap" or estimate is None:
        return labels.gap(estimate, trend.unit)
    value, low, high = (
        labels.MISSING if x is None else f"{x:+.2f}".replace("-", "−")
        for x in (estimate.value, estimate.low, estimate.high)
    )
    return value, f"{low} to {high}"


def point_result(point: Point) -> Cell:
    """The window's verdict, with any drift or harm over time as its detail."""
    reading, marks = point.reading, []
    if reading is not None and reading.has_drifted:
        marks.append(f"{CONFIRMED_SYMBOL} Drifted")
    if point.has_accumulated:
        marks.append(f"{Verdict.FAIL.symbol} Outside over time")
    if reading is None and not point.too_few:
        words = "◆ Is the reference" if point.is_reference else "This limit does not apply"
        return Cell(words, " ".join(marks))
    verdict = Verdict.INSUFFICIENT_DATA if reading is None else reading.measure.verdict
    return Cell(verdict.words, " ".join(marks), verdict=verdict)


def trend_sentence(trend: Trend) -> str:
    """What a trend's chart shows: the latest window, and how all of them were judged."""
    states = [_state(point) for point in trend.points]
    latest = states[-1]
    if (reading := trend.points[-1].reading) is not None:
        size = labels.with_range(amount(trend, reading.measure.estimate, trend.limit))
        latest = f"{size}, {latest}{', and it has drifted' if reading.has_drifted else ''}"
    tally = ", ".join(f"{count:,} {words}" for words, count in Counter(states).most_common())
    together = " Together they are outside the limit." if trend.points[-1].has_accumulated else ""
    return f"Latest window: {latest}. All windows: {tally}.{together}"


def _state(point: Point) -> str:
    if point.reading is not None:
        return point.reading.measure.verdict.words.lower()
    return "as the reference" if point.is_reference else "not judged"


def trend_title(trend: Trend) -> str:
    return (
        f"{trend.group.label} · {trend.title[0].lower()}{trend.title[1:]}, {quantity_words(trend)}"
    )
