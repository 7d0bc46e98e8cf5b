"""How a search of a model went: the cases found, against the rows asked about."""

from typing import Any

import plotly.graph_objects as go

from fairvis.charts.plotting import colour
from fairvis.probes.search.details import SearchDetails


def course_sentence(details: SearchDetails) -> str:
    """What the chart shows, once there is a case to show."""
    asked, found = details.course[-1]
    first = next(rows for rows, cases in details.course if cases)
    return (
        f"The first case was found within {first:,} rows, and {found:,} in all "
        f"after asking about {asked:,} rows."
    )


def course_chart(details: SearchDetails) -> Any:
    rows, cases = zip(*details.course, strict=True)
    line = go.Scatter(
        x=rows,
        y=cases,
        mode="lines",
        line={"color": colour("group"), "width": 3},
        hovertemplate="%{y:,} found after %{x:,} rows<extra></extra>",
    )
    figure = go.Figure(line).update_layout(
        height=250,
        margin={"l": 8, "r": 16, "t": 8, "b": 48},
        font={"size": 14, "color": colour("ink")},
        dragmode=False,
    )
    axis = {
        "title_font": {"size": 13, "color": colour("muted")},
        "tickfont": {"size": 13, "color": colour("ink")},
        "gridcolor": colour("line"),
        "tickformat": ",",
        "rangemode": "tozero",
        "fixedrange": True,
        "automargin": True,
    }
    figure.update_xaxes(title_text="Rows asked about", **axis)
    return figure.update_yaxes(title_text="Distinct cases found", **axis)
