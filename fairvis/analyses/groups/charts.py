"""Groups band by band of a score: calibration curves, and where the scores lie."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from fairvis.analyses.groups import labels
from fairvis.analyses.groups.calibration import Calibration, CalibrationCurve
from fairvis.analyses.groups.details import GroupFinding
from fairvis.core.text import column_words
from fairvis.render.plotly import colour, label

# Each group has its own shape and dashes as well as its colour.
_STYLES = (
    ("group", "circle", "solid"),
    ("comparison", "square", "dash"),
    ("inconclusive", "diamond", "dot"),
    ("ink", "triangle-up", "dashdot"),
)
MOST_CURVES = len(_STYLES)


def calibration_chart(found: Calibration, curves: Sequence[CalibrationCurve]) -> Any:
    """A probability is drawn at its average in each band, beside the line where it is right."""
    figure = _frame(found, f"Share who {found.event}", by_band=not found.is_probability)
    if found.is_probability:
        line = {"color": colour("muted"), "width": 1, "dash": "dot"}
        name = "As the score says"
        figure.add_scatter(x=[0, 1], y=[0, 1], mode="lines", line=line, name=name, hoverinfo="skip")
    for place, curve in enumerate(curves):
        at = curve.centre.tolist() if found.is_probability else _dodged(found, place, len(curves))
        _add(figure, place, curve, at, curve.observed)
    figure.update_yaxes(range=[0, 1.02])
    return figure


def spread_chart(found: Calibration, curves: Sequence[CalibrationCurve]) -> Any:
    figure = _frame(found, "Share of each group", by_band=True)
    for place, curve in enumerate(curves):
        _add(figure, place, curve, _dodged(found, place, len(curves)), curve.share)
    return figure


def _dodged(found: Calibration, place: int, curves: int) -> list[float]:
    return [band + 0.12 * (place - (curves - 1) / 2) for band in range(len(found.bands))]


def _add(
    figure: Any,
    place: int,
    curve: CalibrationCurve,
    at: Sequence[float],
    findings: Sequence[GroupFinding],
) -> None:
    tone, shape, dash = _STYLES[place]
    values = [None if f.too_few else f.value for f in findings]
    ends = {
        key: [abs((getattr(f, end) or 0) - (f.value or 0)) for f in findings]
        for key, end in (("array", "high"), ("arrayminus", "low"))
    }
    figure.add_scatter(
        x=at,
        y=values,
        name=label(f"{', '.join(curve.group.values())} ({curve.people:,})", 40),
        mode="lines+markers",
        line={"color": colour(tone), "width": 1.5, "dash": dash},
        marker={"color": colour(tone), "size": 8, "symbol": shape},
        error_y={"type": "data", "color": colour(tone), "thickness": 1, "width": 0, **ends},
        hovertext=[
            label(f"{f.slice.label}: {labels.rate(f)} ({labels.counts(f)})", 60) for f in findings
        ],
        hoverinfo="text",
    )


def _frame(found: Calibration, y_title: str, *, by_band: bool) -> Any:
    figure = go.Figure()
    figure.update_layout(
        height=380,
        margin={"l": 8, "r": 16, "t": 8, "b": 8},
        font={"size": 13, "color": colour("ink")},
        legend={"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
        showlegend=True,
        hovermode="closest",
        dragmode=False,
    )
    axis = {"fixedrange": True, "automargin": True, "tickfont": {"color": colour("ink")}}
    figure.update_xaxes(
        title=label(column_words(found.score), 60), showgrid=False, zeroline=False, **axis
    )
    if by_band:
        names = [name.replace(" to under ", "–") for name in found.bands]
        figure.update_xaxes(tickvals=list(range(len(names))), ticktext=names)
    figure.update_yaxes(
        title=label(y_title, 45),
        tickformat=".0%",
        rangemode="tozero",
        gridcolor=colour("line"),
        zeroline=False,
        **axis,
    )
    return figure
