"""A beeswarm: each person's SHAP value for each feature, the two groups facing each other."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from fairvis.charts.plotting import colour, label, rows_figure
from fairvis.core.arrays import Floats
from fairvis.explanations.details import Explanation
from fairvis.explanations.individuals import Individual

MOST_ROWS = 8

_COLUMNS, _HALF_ROW, _SPACING = 90, 0.34, 0.07


def beeswarm(explanation: Explanation, individuals: Sequence[Individual]) -> Any:
    """The group stands above each feature's line and the comparison group hangs below it."""
    features = list(explanation.finding.details.contributions)[:MOST_ROWS]
    unit = explanation.metric.unit
    what = "chance" if explanation.metric.noun is None else "value"
    what += ", in percentage points" if unit.is_share else ""
    figure = rows_figure(
        [label(name) for name in features],
        row_height=62,
        x_title=f"Change in a person’s estimated {what}",
        legend=True,
    )
    span = np.ptp([each.parts[name] for each in individuals for name in features]) or 1.0
    for is_in_group, side, tone, symbol, way in (
        (True, explanation.sides.own, "group", "circle", -1),
        (False, explanation.sides.other, "comparison", "diamond", 1),
    ):
        shown = [each for each in individuals if each.is_in_group == is_in_group]
        values = np.array([[each.parts[name] for each in shown] for name in features])
        figure.add_scatter(
            name=label(side.name, 60),
            x=(values.ravel() * unit.scale).tolist(),
            y=[
                row + way * y for row, xs in enumerate(values) for y in _stacked(xs / span).tolist()
            ],
            mode="markers",
            marker={"color": colour(tone), "symbol": symbol, "size": 6, "opacity": 0.8},
            hovertext=[
                label(f"{name}: {each.values[name]}")
                + f"<br>{unit.size(each.parts[name], signed=True)}"
                for name in features
                for each in shown
            ],
            hoverinfo="text",
        )
    figure.update_xaxes(zeroline=True, zerolinecolor=colour("muted"), zerolinewidth=1)
    figure.update_yaxes(showgrid=True, gridcolor=colour("line"))
    return figure


def _stacked(positions: Floats) -> Floats:
    """How far from the line each point goes, so that near neighbours pile up."""
    columns = np.round(positions * _COLUMNS)
    places = pd.Series(columns).groupby(columns).cumcount().to_numpy()
    heights: Floats = _SPACING + places * min(_SPACING, _HALF_ROW / max(places.max(), 1))
    return heights
