"""The cut-off curve, and the trade between the gap and accuracy."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go
from plotly.subplots import make_subplots

from fairvis.analyses.alternatives.candidates import Candidate
from fairvis.analyses.alternatives.cut_offs import CutOffCurve
from fairvis.analyses.alternatives.retraining import Retraining
from fairvis.analyses.groups import labels
from fairvis.core.text import number
from fairvis.data.phrases import DENIED
from fairvis.render.plotly import colour, label

_BAND, _WORSE = "rgba(110, 100, 210, 0.2)", "rgba(128, 128, 128, 0.1)"
_GREATEST_RATIO = 6


def curve_chart(curve: CutOffCurve, score: str, limit: float | None) -> Any:
    """Side by side, so that no axis has two meanings: the ratio, people selected, and accuracy."""
    every, at = curve.points, [point.details.threshold for point in curve.points]
    selected = "Good outcomes" if curve.metric.heading else "People selected"
    if curve.metric.bad_event == DENIED:
        selected = "People approved"
    panels: dict[str, list[Any]] = {
        "Worst-off group's ratio, with its interval": [p.ratio and p.ratio.value for p in every],
        selected: [point.details.selected for point in every],
    }
    if curve.current.details.accuracy is not None:
        panels["Accuracy"] = [point.details.accuracy for point in every]
    widths = [2, 1, 1][: len(panels)]
    figure = make_subplots(
        cols=len(panels), subplot_titles=list(panels), column_widths=widths, horizontal_spacing=0.08
    )
    ends = [
        (x, p.ratio)
        for x, p in zip(at, every, strict=True)
        if p.ratio and p.ratio.value is not None
    ]
    highs = [min(_GREATEST_RATIO, _GREATEST_RATIO if r.high is None else r.high) for _, r in ends]
    figure.add_scatter(
        x=[x for x, _ in (*ends, *ends[::-1])],
        y=[*(r.low for _, r in ends), *highs[::-1]],
        fill="toself",
        fillcolor=_BAND,
        mode="none",
        hoverinfo="skip",
    )
    about = [
        f"Cut-off {number(p.details.threshold)}<br>{label(p.slice.label)}: "
        f"{labels.with_range(labels.ratio(p.ratio))}<br>{selected}: "
        f"{p.details.selected:,} ({p.details.selected_change:+,})"
        + ("" if p.details.accuracy is None else f"<br>Accuracy {p.details.accuracy:.1%}")
        for p in every
    ]
    for column, values in enumerate(panels.values(), 1):
        line = {"color": colour("group"), "width": 2}
        options = {"mode": "lines+markers", "line": line, "marker_size": 5, "hoverinfo": "text"}
        figure.add_scatter(x=at, y=values, hovertext=about, row=1, col=column, **options)
        figure.add_vline(
            curve.current.details.threshold,
            line={"color": colour("ink"), "width": 1, "dash": "dot"},
            annotation={"text": "current", "font_size": 12},
            annotation_position="bottom right",
            row=1,
            col=column,
        )
        if curve.best is not None:
            figure.add_scatter(
                x=[curve.best.details.threshold],
                y=[values[every.index(curve.best)]],
                mode="markers+text",
                text=["suggested" if column == 1 else ""],
                textposition="bottom right",
                textfont={"size": 13, "color": colour("ink")},
                marker={"symbol": "star", "size": 15, "color": colour("comparison")},
                cliponaxis=False,
                hoverinfo="skip",
                row=1,
                col=column,
            )
    if limit is not None:
        line = {"color": colour("fail"), "width": 1, "dash": "dash"}
        figure.add_hline(limit, line=line, annotation_text=f"limit {number(limit)}", row=1, col=1)
    _frame(figure, 330).update_xaxes(title_text=label(f"Cut-off on {score}"))
    figure.update_annotations(font={"size": 14, "color": colour("ink")})
    figure.update_yaxes(rangemode="tozero", col=1).update_yaxes(tickformat=",", col=2)
    return figure.update_yaxes(tickformat=".0%", col=3).update_layout(showlegend=False)


def trade_chart(found: Retraining, opened: Candidate | None) -> Any:
    """Up and to the left is better. Marks are numbered as the rows of the table are."""
    every = [found.current, *found.candidates]
    gaps, rights = _places(every)
    x, y = gaps[0], rights[0]
    spread = max(max(rights) - min(rights), 2)
    left, right = -0.04 * max(*gaps, 1), max(*gaps, 1) * 1.25
    low, high = min(rights) - 0.6 * spread, max(rights) + 0.3 * spread
    baseline = found.baseline.gap * 100, found.baseline.accuracy * 100

    figure = go.Figure()
    figure.add_scatter(
        x=[*baseline[0], baseline[0][-1], right, right],
        y=[*baseline[1], 0, 0, y],
        fill="toself",
        fillcolor=_WORSE,
        mode="none",
        hoverinfo="skip",
        showlegend=False,
    )
    _line(figure, "Overwriting decisions at random", *baseline, "muted", "dash")
    front = sorted((each for each in every if each.details.on_frontier), key=lambda c: c.trade.size)
    _line(figure, "Frontier", *_places(front), "comparison", "solid")
    guide = {"color": colour("muted"), "width": 1}
    figure.add_vline(x, line=guide).add_hline(y, line=guide)

    numbers = _numbers(every, (right - left) / 45, (high - low) / 25)

    def kind(each: Candidate) -> tuple[str, str, str]:
        if each is found.current:
            return each.details.name, "diamond", "ink"
        if each.details.is_recommended:
            return "Recommended", "star", "comparison"
        if each.details.at_decision:
            return "Uses the group to decide", "x", "muted"
        return "Candidate", "circle", "group"

    for name, symbol, tone in dict.fromkeys(map(kind, every)):
        own = [each for each in every if kind(each)[0] == name]
        figure.add_scatter(
            name=name,
            x=_places(own)[0],
            y=_places(own)[1],
            mode="markers+text",
            text=[numbers.get(each, "") for each in own],
            textposition="top center",
            textfont={"size": 13, "color": colour("ink")},
            customdata=[[each.details.candidate] for each in own],
            hovertext=[
                f"{label(each.details.name)}<br>Gap {each.trade.size * 100:.1f} points, accuracy "
                f"{each.trade.accuracy:.1%}<br>{each.details.region or ''}"
                for each in own
            ],
            hoverinfo="text",
            marker={
                "symbol": symbol,
                "size": 19 if symbol == "star" else 12,
                "color": colour(tone),
            },
            unselected={"marker": {"opacity": 1}, "textfont": {"color": colour("ink")}},
        )
    if opened is not None:
        ring = {"symbol": "circle-open", "size": 27, "color": colour("ink")}
        (at_x,), (at_y,) = _places([opened])
        figure.add_scatter(
            x=[at_x], y=[at_y], name="Open below", mode="markers", marker=ring, hoverinfo="skip"
        )
    regions = {
        "Win-win": (left, high, "left", "top"),
        "Inverted trade": (right, high, "right", "top"),
        "Lose-lose": (right, low, "right", "bottom"),
        "Good trade": (left, y, "left", "top"),
        "Poor trade": (x, low, "right", "bottom"),
    }
    for words, (at_x, at_y, side, edge) in regions.items():
        font = {"size": 14, "color": colour("muted")}
        figure.add_annotation(
            x=at_x,
            y=at_y,
            text=f"<i>{words}</i>",
            xanchor=side,
            yanchor=edge,
            showarrow=False,
            font=font,
        )
    _frame(figure, 420).update_layout(legend={"orientation": "h", "y": 1.02, "yanchor": "bottom"})
    figure.update_xaxes(title_text="Size of the gap, points (less is better)", range=[left, right])
    return figure.update_yaxes(title_text="Accuracy", ticksuffix="%", range=[low, high])


def _numbers(every: Sequence[Candidate], width: float, height: float) -> dict[Candidate, str]:
    """A number that would be written over another is left to the mark's tooltip."""
    places = dict(zip(every, zip(*_places(every), strict=True), strict=True))
    kept: dict[Candidate, str] = {}
    for each in sorted(every[1:], key=lambda one: not one.details.is_recommended):
        x, y = places[each]
        if all(abs(x - places[k][0]) > width or abs(y - places[k][1]) > height for k in kept):
            kept[each] = str(every.index(each))
    return kept


def _places(candidates: Sequence[Candidate]) -> tuple[list[float], list[float]]:
    trades = [each.trade for each in candidates]
    return [each.size * 100 for each in trades], [each.accuracy * 100 for each in trades]


def _line(figure: Any, name: str, x: Any, y: Any, tone: str, dash: str) -> None:
    line = {"color": colour(tone), "width": 2, "dash": dash}
    figure.add_scatter(x=x, y=y, name=name, mode="lines", line=line, hoverinfo="skip")


def _frame(figure: Any, height: int) -> Any:
    axis = {
        "title_font": {"size": 13, "color": colour("muted")},
        "tickfont": {"size": 13, "color": colour("ink")},
        "gridcolor": colour("line"),
        "zeroline": False,
        "fixedrange": True,
        "automargin": True,
    }
    return (
        figure.update_xaxes(**axis)
        .update_yaxes(**axis)
        .update_layout(
            height=height,
            margin={"l": 8, "r": 16, "t": 36, "b": 48},
            font={"size": 14, "color": colour("ink")},
            hovermode="closest",
        )
    )
