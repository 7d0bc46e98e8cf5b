"""Waterfalls: from one rate to another, a bar for each feature."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from fairvis.charts.plotting import colour, label, rows_figure
from fairvis.core.findings import Estimate, Verdict
from fairvis.core.text import counted
from fairvis.core.units import AMOUNT, Unit
from fairvis.explanations.details import Explanation, SecondStep
from fairvis.explanations.individuals import Individual
from fairvis.explanations.sentences import is_clear, part_note
from fairvis.explanations.sides import Side
from fairvis.metrics.catalogue import Metric

MOST_BARS = 7


@dataclass(frozen=True)
class Step:
    """`label` is escaped already. A step that is not `is_solid` is drawn hollow."""

    label: str
    size: float
    margin: float | None = None
    tone: str = "muted"
    is_solid: bool = False


def gap_waterfall(explanation: Explanation) -> Any:
    """From the comparison group's rate to the group's, with each part's interval."""
    details, sides = explanation.finding.details, explanation.sides

    def step(name: str, part: Estimate) -> Step:
        size, text = part.value or 0, label(name)
        if note := part_note(name, sides, details, explanation.population.roles.protected):
            text += f'<br><span style="font-size:11px">{label(note, 70)}</span>'
        tone = "group" if size * sides.gap > 0 else "comparison"
        return Step(
            text, size, (part.high or 0) - size, tone, details.reliable and is_clear(part, sides)
        )

    steps = _gathered([step(name, part) for name, part in details.intervals.items()])
    return _waterfall(
        (_side_label(sides.other), sides.other.value),
        [*steps, Step("Unexplained", details.unexplained)],
        _side_label(sides.own),
        label(explanation.metric.title, 90),
        explanation.metric.unit,
    )


def second_step_waterfall(explanation: Explanation, step: SecondStep) -> Any:
    """From the comparison group's mean of the deciding column to the group's."""
    steps = [
        Step(
            label(name),
            part.value or 0,
            (part.high or 0) - (part.value or 0),
            "group" if (part.value or 0) * step.gap > 0 else "comparison",
            (part.low or 0) > 0 or (part.high or 0) < 0,
        )
        for name, part in step.intervals.items()
    ]
    return _waterfall(
        (_side_label(explanation.sides.other), step.reference_value),
        [*_gathered(steps), Step("Unexplained", step.unexplained)],
        _side_label(explanation.sides.own),
        label(f"Average {step.column}", 90),
        AMOUNT,
    )


def individual_waterfall(person: Individual, metric: Metric) -> Any:
    steps = [
        Step(label(f"{name}: {person.values[name]}"), part, tone="group", is_solid=True)
        for name, part in sorted(person.parts.items(), key=lambda item: -abs(item[1]))
    ]
    start = "Comparison group, estimated", person.baseline
    title = "Estimated chance" if metric.noun is None else "Estimated value"
    return _waterfall(start, _gathered(steps), "This person, estimated", title, metric.unit)


def _side_label(side: Side) -> str:
    few = Verdict.INSUFFICIENT_DATA
    return label(
        side.name if side.is_enough else f"{side.name} ({few.symbol} {few.words.lower()})", 46
    )


def _gathered(steps: list[Step]) -> list[Step]:
    if len(steps) <= MOST_BARS:
        return steps
    shown, rest = steps[: MOST_BARS - 1], steps[MOST_BARS - 1 :]
    return [*shown, Step(counted(len(rest), "other feature"), sum(step.size for step in rest))]


def _waterfall(
    start: tuple[str, float], steps: Sequence[Step], end: str, title: str, unit: Unit
) -> Any:
    levels = list(accumulate((step.size for step in steps), initial=start[1]))
    last = len(steps) + 1
    labels = [f"<b>{start[0]}</b>", *(step.label for step in steps), f"<b>{end}</b>"]
    figure = rows_figure(labels, row_height=32, x_title=title)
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


def _part(step: Step, unit: Unit) -> str:
    size = unit.size(step.size, signed=True)
    if not step.margin:
        return size
    low, high = (unit.gap(step.size + side * step.margin, signed=True) for side in (-1, 1))
    return f"{size} ({low} to {high})"
