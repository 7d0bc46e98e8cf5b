"""A limit on one group through the windows, and the shifts in the mix of people."""

from collections.abc import Callable, Sequence
from datetime import date, timedelta
from itertools import groupby
from typing import Any

import plotly.graph_objects as go

from fairvis.analyses.groups import labels
from fairvis.core.findings import CONFIRMED_SYMBOL, Verdict
from fairvis.core.slices import reference_label
from fairvis.core.text import column_words, number, percent
from fairvis.governance.judging import LEVELS
from fairvis.governance.monitoring.shifts import Shift
from fairvis.governance.monitoring.trends import Point, Trend, amount, point_result
from fairvis.render.plotly import colour, label, rows_figure

_SHAPES = {Verdict.FAIL: "x", Verdict.INCONCLUSIVE: "circle-open", Verdict.PASS: "circle"}


def trend_chart(trend: Trend, baseline_end: date | None) -> Any:
    """A mark for each window on its last day, in the band of its interval."""
    scale, level = (trend.unit.scale if trend.quantity == "gap" else 1), LEVELS[trend.quantity]
    low, high = _extent(trend)

    def height(value: float | None) -> float:
        return scale * (high if value is None else min(max(value, low), high))

    figure = go.Figure()
    for is_read, run in groupby(trend.points, key=lambda point: point.reading is not None):
        if is_read:
            _band(figure, [*run], height, _stride(trend))
    heights = [
        height(p.reading.measure.estimate.value if p.reading else level if p.is_reference else low)
        for p in trend.points
    ]
    figure.add_scatter(
        x=[p.window.span.end for p in trend.points],
        y=[
            y if p.reading or p.is_reference else None
            for p, y in zip(trend.points, heights, strict=True)
        ],
        mode="lines",
        line={"color": colour("group"), "width": 1.5},
        hoverinfo="skip",
        showlegend=False,
    )
    _marks(figure, trend, heights)
    _limit_line(figure, scale * trend.limit)
    if trend.baseline is not None:
        figure.add_scatter(
            x=[trend.points[0].window.span.end, trend.points[-1].window.span.end],
            y=[height(trend.baseline)] * 2,
            mode="lines",
            name="Baseline",
            line={"color": colour("comparison"), "width": 1.5, "dash": "dot"},
            hoverinfo="skip",
        )
    if baseline_end is not None:
        figure.add_vline(
            baseline_end, line={"color": colour("comparison"), "width": 1, "dash": "dot"}
        )
    figure.update_layout(
        height=280,
        margin={"l": 8, "r": 72, "t": 8, "b": 8},
        font={"size": 13, "color": colour("ink")},
        legend={"orientation": "h", "x": 0, "y": -0.12, "yanchor": "top", "itemclick": False},
        showlegend=True,
        hovermode="closest",
        dragmode=False,
    )
    axis = {"fixedrange": True, "automargin": True, "tickfont": {"color": colour("ink")}}
    figure.update_xaxes(type="date", showgrid=False, **axis)
    figure.update_yaxes(
        range=[scale * low, scale * high], gridcolor=colour("line"), zeroline=False, **axis
    )
    return figure


def shifts_chart(shifts: Sequence[Shift]) -> Any:
    """Each value's share of people, in the baseline and now."""

    def named(shift: Shift) -> str:
        words = f"{column_words(shift.column)}: {shift.value}"
        return label(f"{CONFIRMED_SYMBOL} {words}" if shift.confirmed else words)

    names = list(map(named, shifts))
    figure = rows_figure(names, row_height=28, x_title="Share of people", legend=True)
    figure.add_scatter(
        x=[x for each in shifts for x in (each.before, each.after, None)],
        y=[row for row in range(len(shifts)) for _ in range(3)],
        mode="lines",
        line={"color": colour("muted"), "width": 2},
        hoverinfo="skip",
        showlegend=False,
    )
    for name, part, tone, shape in (
        ("Baseline", "before", "comparison", "circle-open"),
        ("Latest window", "after", "group", "circle"),
    ):
        shares = [getattr(each, part) for each in shifts]
        figure.add_scatter(
            x=shares,
            y=list(range(len(shifts))),
            mode="markers",
            name=name,
            marker={
                "color": colour(tone),
                "size": 11,
                "symbol": shape,
                "line": {"width": 2 if part == "before" else 0},
            },
            hovertext=[f"{name}: {percent(share)}" for share in shares],
            hoverinfo="text",
        )
    figure.update_xaxes(tickformat=".0%", rangemode="tozero")
    return figure


def _stride(trend: Trend) -> timedelta:
    ends = [point.window.span.end for point in trend.points[-2:]]
    return ends[-1] - ends[0]


def _extent(trend: Trend) -> tuple[float, float]:
    """Every value and the limit. A vast interval is cut off, so that it flattens nothing."""
    estimates = [p.reading.measure.estimate for p in trend.points if p.reading]
    values = [trend.limit, LEVELS[trend.quantity], trend.baseline, *(e.value for e in estimates)]
    known = [value for value in values if value is not None]
    ends = [end for each in estimates for end in (each.low, each.high) if end is not None]
    low, high = min(*known, *ends), min(max(*known, *ends), 2 * max(known) + 0.5)
    margin = 0.08 * (high - low) or 0.1
    return low - margin, high + margin


def _band(
    figure: Any, points: Sequence[Point], height: Callable[[float | None], float], stride: timedelta
) -> None:
    days = [point.window.span.end for point in points]
    ends = [point.reading.measure.estimate for point in points if point.reading]
    if len(points) == 1:
        half = max(stride / 6, timedelta(1))
        days, ends = [days[0] - half, days[0] + half], ends * 2
    figure.add_scatter(
        x=[*days, *reversed(days)],
        y=[*(height(e.low or 0) for e in ends), *(height(e.high) for e in reversed(ends))],
        mode="lines",
        fill="toself",
        fillcolor=colour("group"),
        opacity=0.18,
        line={"width": 0},
        hoverinfo="skip",
        showlegend=False,
    )


def _marks(figure: Any, trend: Trend, heights: Sequence[float]) -> None:
    kinds: dict[tuple[str, str, str, int], list[tuple[Point, float]]] = {}
    for point, height in zip(trend.points, heights, strict=True):
        if (reading := point.reading) is not None:
            verdict = reading.measure.verdict
            kind = (verdict.words, verdict.value, _SHAPES[verdict], 9)
        elif point.is_reference:
            kind = ("Is the reference", "ink", "diamond", 8)
        else:
            words = Verdict.INSUFFICIENT_DATA.words if point.too_few else "Limit does not apply"
            shape = "square-x-open" if point.too_few else "line-ew-open"
            kind = (words, Verdict.INSUFFICIENT_DATA.value, shape, 9)
        kinds.setdefault(kind, []).append((point, height))
        if reading is not None and reading.has_drifted:
            drifted = ("Drifted", Verdict.FAIL.value, "triangle-up-open", 24)
            kinds.setdefault(drifted, []).append((point, height))
    for (name, tone, shape, size), marks in kinds.items():
        figure.add_scatter(
            x=[point.window.span.end for point, _ in marks],
            y=[height for _, height in marks],
            mode="markers",
            name=name,
            marker={"color": colour(tone), "symbol": shape, "size": size},
            marker_line_width=1.5 if shape.endswith("open") else 0,
            cliponaxis=False,
            hovertext=[_hover(trend, point) for point, _ in marks],
            hoverinfo="text",
        )


def _hover(trend: Trend, point: Point) -> str:
    result, finding = point_result(point), point.finding
    symbol = result.verdict.symbol if result.verdict else ""
    lines = [str(point.window.span), f"{symbol} {result.text} {result.detail}".strip()]
    if finding is not None:
        told, event = trend.told(finding), trend.worded.bad_event if trend.worded else ""
        lines.append(f"{labels.rate(told)} ({labels.counts(told)}) {event}".strip())
    if point.reading is not None and finding is not None and finding.reference is not None:
        size = amount(trend, point.reading.measure.estimate, trend.limit)
        lines.append(f"{labels.with_range(size)} against {reference_label(finding.reference)}")
    return "<br>".join(label(line, 50) for line in lines)


def _limit_line(figure: Any, height: float) -> None:
    words = f"limit {number(round(height, 6))}"
    figure.add_hline(height, line={"color": colour("ink"), "width": 1.5, "dash": "dash"})
    figure.add_annotation(
        x=1, xref="paper", xanchor="left", y=height, text=words, showarrow=False, font_size=13
    )
