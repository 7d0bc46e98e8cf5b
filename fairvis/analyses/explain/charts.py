"""An explanation's Plotly figures: waterfalls, a beeswarm, and a feature's distribution."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import pandas as pd

from fairvis.analyses.explain.explanation import (
    Explanation,
    Individual,
    SecondStep,
    is_clear,
    is_sizeable,
)
from fairvis.analyses.explain.pair import ComparedGroup, FeatureDifference, GroupPair
from fairvis.analyses.explain.sentences import bar_note
from fairvis.core.arrays import Floats
from fairvis.core.findings import Estimate, Verdict
from fairvis.core.slices import Slice
from fairvis.core.text import AMOUNT, Unit, column_words, columns_in_words, counted, percent
from fairvis.metrics.metric import Metric
from fairvis.render.plotly import LINE_HEIGHT, colour, label, rows_figure

MOST_BARS, MOST_PARTS = 7, 5
MOST_ROWS = 8
_ROW_HEIGHT = 29
_COLUMNS, _HALF_ROW, _SPACING = 90, 0.34, 0.07
DISTRIBUTION_MOST_ROWS = 10


@dataclass(frozen=True)
class WaterfallStep:
    """`label` is escaped already. A step that is not `is_solid` is drawn hollow."""

    label: str
    size: float
    margin: float | None = None
    tone: str = "muted"
    is_solid: bool = False


def gap_waterfall(explanation: Explanation) -> Any:
    """From the comparison group's rate to the group's, with each part's interval.

    Slight parts share a bar. A column that tells the two groups apart always keeps its own, and so
    does a protected attribute with a sizeable part.
    """
    details, pair, metric = explanation.finding.details, explanation.pair, explanation.metric
    words, protected = columns_in_words(details.intervals), explanation.population.roles.protected

    def step(name: str, part: Estimate) -> WaterfallStep:
        size, text = part.value or 0, label(words[name])
        if note := bar_note(name, details, protected):
            text += f'<br><span style="font-size:11px">{label(note, 70)}</span>'
        tone = "group" if size * pair.gap > 0 else "comparison"
        is_solid = details.reliable and is_clear(part, pair)
        return WaterfallStep(text, metric.told_gap(size), (part.high or 0) - size, tone, is_solid)

    steps = {name: step(name, part) for name, part in details.intervals.items()}
    sizeable = [name for name, part in details.intervals.items() if is_sizeable(part, pair.gap)]
    finding = explanation.finding
    theirs = finding.reference if isinstance(finding.reference, Slice) else Slice()
    kept = {
        *(sizeable or list(steps))[:MOST_PARTS],
        *(name for name in sizeable if name in protected),
        *(name for name, value in finding.slice.items() if theirs.get(name) != value),
    }
    return _waterfall(
        (_group_label(pair.other), metric.told_value(pair.other.value)),
        [
            *(each for name, each in steps.items() if name in kept),
            *_as_one([each for name, each in steps.items() if name not in kept]),
            WaterfallStep("Unexplained", metric.told_gap(details.unexplained)),
        ],
        _group_label(pair.own),
        label(metric.told.title, 90),
        metric.unit,
    )


def second_step_waterfall(explanation: Explanation, step: SecondStep) -> Any:
    """From the comparison group's mean of the deciding column to the group's."""
    steps = [
        WaterfallStep(
            label(column_words(name)),
            part.value or 0,
            (part.high or 0) - (part.value or 0),
            "group" if (part.value or 0) * step.gap > 0 else "comparison",
            (part.low or 0) > 0 or (part.high or 0) < 0,
        )
        for name, part in step.intervals.items()
    ]
    return _waterfall(
        (_group_label(explanation.pair.other), step.reference_value),
        [*_gathered(steps), WaterfallStep("Unexplained", step.unexplained)],
        _group_label(explanation.pair.own),
        label(f"Average {column_words(step.column)}", 90),
        AMOUNT,
    )


def individual_waterfall(person: Individual, metric: Metric) -> Any:
    steps = [
        WaterfallStep(_value_label(person, name), part, tone="group", is_solid=True)
        for name, part in sorted(person.parts.items(), key=lambda item: -abs(item[1]))
    ]
    start = "Comparison group, estimated", person.baseline
    title = "Estimated chance" if metric.noun is None else "Estimated value"
    return _waterfall(start, _gathered(steps), "This person, estimated", title, metric.unit)


def _group_label(side: ComparedGroup) -> str:
    few = Verdict.INSUFFICIENT_DATA
    return label(
        side.name if side.is_enough else f"{side.name} ({few.symbol} {few.words.lower()})", 46
    )


def _value_label(person: Individual, name: str) -> str:
    return label(f"{column_words(name)}: {person.values[name]}")


def _gathered(steps: list[WaterfallStep]) -> list[WaterfallStep]:
    return [*steps[: MOST_BARS - 1], *_as_one(steps[MOST_BARS - 1 :])]


def _as_one(steps: list[WaterfallStep]) -> list[WaterfallStep]:
    if len(steps) < 2:
        return steps
    return [WaterfallStep(counted(len(steps), "other feature"), sum(each.size for each in steps))]


def _waterfall(
    start: tuple[str, float], steps: Sequence[WaterfallStep], end: str, title: str, unit: Unit
) -> Any:
    levels = list(accumulate((step.size for step in steps), initial=start[1]))
    last = len(steps) + 1
    labels = [f"<b>{start[0]}</b>", *(step.label for step in steps), f"<b>{end}</b>"]
    figure = rows_figure(labels, row_height=_ROW_HEIGHT, x_title=title)
    # One label of two lines does not make every row as tall.
    lines = [text.count("<br>") + 1 for text in labels]
    needed = max((above + below) * LINE_HEIGHT / 2 + 3 for above, below in pairwise(lines))
    figure.update_layout(height=round(len(labels) * max(_ROW_HEIGHT, needed)) + 60)
    figure.add_scatter(
        x=[x for level in levels for x in (level, level, None)],
        y=[y for row in range(last) for y in (row, row + 1, None)],
        mode="lines",
        line={"color": colour("muted"), "width": 1, "dash": "dot"},
        hoverinfo="skip",
        zorder=-1,
    )
    figure.add_bar(
        orientation="h",
        y=list(range(1, last)),
        x=[step.size for step in steps],
        base=levels[:-1],
        width=0.56,
        marker={
            "color": [colour(step.tone if step.is_solid else "paper") for step in steps],
            "line": {"color": [colour(step.tone) for step in steps], "width": 1.5},
        },
        hoverinfo="skip",
    )
    measured = [(row, step) for row, step in enumerate(steps, start=1) if step.margin]
    figure.add_scatter(
        x=[levels[row] for row, _ in measured],
        y=[row for row, _ in measured],
        error_x={
            "array": [step.margin for _, step in measured],
            "color": colour("ink"),
            "thickness": 1.5,
        },
        mode="markers",
        marker={"color": colour("ink"), "size": 5},
        hoverinfo="skip",
    )
    figure.add_scatter(
        x=[levels[0], levels[-1]],
        y=[0, last],
        mode="markers",
        marker={
            "color": [colour("comparison"), colour("group")],
            "symbol": ["diamond", "circle"],
            "size": 15,
        },
        hoverinfo="skip",
        cliponaxis=False,
    )
    figures = [_level(levels[0], unit), *(_part(s, unit) for s in steps), _level(levels[-1], unit)]
    for row, text in enumerate(figures):
        figure.add_annotation(
            text=text,
            x=1,
            xref="paper",
            xanchor="left",
            xshift=12,
            y=row,
            showarrow=False,
            font={"color": colour("ink")},
        )
    figure.update_layout(margin={"r": 215 if measured else 110})
    figure.update_xaxes(tickformat=".1~%" if unit.is_share else ",~g", nticks=8)
    return figure


def _level(level: float, unit: Unit) -> str:
    if not unit.is_share:
        return f"<b>{unit.value(level)}</b>"
    return f"<b>{level:.1%}</b>".replace("-0.0%", "0.0%").replace("-", "−")


def _part(step: WaterfallStep, unit: Unit) -> str:
    size = unit.size(step.size, signed=True)
    if not step.margin:
        return size
    low, high = (unit.gap(step.size + side * step.margin, signed=True) for side in (-1, 1))
    return f"{size} ({low} to {high})"


def beeswarm(explanation: Explanation, individuals: Sequence[Individual]) -> Any:
    """Each person's SHAP values: the group above each feature's line, the comparison below it."""
    features = list(explanation.finding.details.contributions)[:MOST_ROWS]
    unit = explanation.metric.unit
    what = "chance" if explanation.metric.noun is None else "value"
    what += ", in percentage points" if unit.is_share else ""
    figure = rows_figure(
        [label(column_words(name)) for name in features],
        row_height=62,
        x_title=f"Change in a person’s estimated {what}",
        legend=True,
    )
    span = np.ptp([each.parts[name] for each in individuals for name in features]) or 1.0
    for is_in_group, side, tone, symbol, way in (
        (True, explanation.pair.own, "group", "circle", -1),
        (False, explanation.pair.other, "comparison", "diamond", 1),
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
                _value_label(each, name) + f"<br>{unit.size(each.parts[name], signed=True)}"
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


def distribution_bars(difference: FeatureDifference, pair: GroupPair) -> Any:
    """One feature's values in the two groups, as pairs of bars.

    Amounts keep their order. Other values go by how much the groups differ on them.
    """
    own, other = difference.own, difference.other
    codes = range(len(difference.values)) if difference.is_amount else difference.by_size()
    rows = [[code] for code in codes if own.people[code] or other.people[code]]
    labels = [label(difference.values[code], 30) for (code,) in rows]
    if len(rows) > DISTRIBUTION_MOST_ROWS and not difference.is_amount:
        rest = [code for (code,) in rows[DISTRIBUTION_MOST_ROWS - 1 :]]
        rows = [*rows[: DISTRIBUTION_MOST_ROWS - 1], rest]
        labels = [*labels[: DISTRIBUTION_MOST_ROWS - 1], counted(len(rest), "other value")]
    figure = rows_figure(labels, row_height=44, x_title="Share of each group", legend=True)
    widest = 0.0
    for spread, side, tone, is_solid in (
        (own, pair.own, "group", True),
        (other, pair.other, "comparison", False),
    ):
        shares = [min(float(spread.shares[row].sum()), 1.0) for row in rows]
        sizes = [spread.people[row].sum() for row in rows]
        widest = max(widest, *shares)
        figure.add_bar(
            name=label(side.name, 60),
            orientation="h",
            x=shares,
            y=list(range(len(rows))),
            marker={
                "color": colour(tone if is_solid else "paper"),
                "line": {"color": colour(tone), "width": 2},
            },
            text=[
                f"{percent(share)} ({size:,.0f})" for share, size in zip(shares, sizes, strict=True)
            ],
            textposition="outside",
            textfont={"color": colour("ink"), "size": 13},
            constraintext="none",
            cliponaxis=False,
            hoverinfo="skip",
        )
    figure.update_layout(barmode="group", bargap=0.2, bargroupgap=0.2, margin={"r": 120})
    figure.update_xaxes(tickformat=".0%", range=[0, widest])
    return figure
