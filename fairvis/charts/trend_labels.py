"""A trend's numbers and marks, in words. Its chart and its tables share them."""

from collections import Counter

from fairvis.charts import labels
from fairvis.core.findings import CONFIRMED_SYMBOL, Estimate, Verdict
from fairvis.governance.monitoring.trends import Point, Trend
from fairvis.metrics.catalogue import METRIC_NAMES

_REFERENCE, _DRIFTED = "◆ Is the reference", f"{CONFIRMED_SYMBOL} Drifted"
_ACCUMULATED = f"{Verdict.FAIL.symbol} Outside over time"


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


def point_words(point: Point) -> str:
    few = Verdict.INSUFFICIENT_DATA
    if point.reading is not None:
        verdict = point.reading.measure.verdict
        words = [f"{verdict.symbol} {verdict.words}"]
        if point.reading.has_drifted:
            words.append(_DRIFTED)
    elif point.too_few:
        words = [f"{few.symbol} {few.words}"]
    else:
        words = [_REFERENCE if point.is_reference else "This limit does not apply"]
    if point.has_accumulated:
        words.append(_ACCUMULATED)
    return " ".join(words)


def trend_sentence(trend: Trend) -> str:
    """What a trend's chart shows: the latest window, and how all of them were judged."""
    states = [_state(point) for point in trend.points]
    latest = states[-1]
    if (reading := trend.points[-1].reading) is not None:
        size = labels.with_range(amount(trend, reading.measure.estimate, trend.limit))
        latest = f"{size}, {latest}{', and it has drifted' * reading.has_drifted}"
    tally = ", ".join(f"{count:,} {words}" for words, count in Counter(states).most_common())
    together = " Together they are outside the limit." if trend.points[-1].has_accumulated else ""
    return f"Latest window: {latest}. All windows: {tally}.{together}"


def _state(point: Point) -> str:
    if point.reading is not None:
        return point.reading.measure.verdict.words.lower()
    return "as the reference" if point.is_reference else "not judged"


def trend_title(trend: Trend) -> str:
    return f"{trend.group.label} · {trend.rule.title.lower()}, {quantity_words(trend)}"
