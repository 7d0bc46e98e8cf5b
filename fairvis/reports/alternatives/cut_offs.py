"""The cut-off curve in sentences, and as a table with an interval in each row."""

from collections.abc import Sequence

import numpy as np

from fairvis.charts import labels
from fairvis.core.doubts import reasons_of
from fairvis.core.findings import Verdict
from fairvis.core.slices import reference_label
from fairvis.core.text import counted, number, people, percent, points, quoted
from fairvis.remedies.cut_offs import Curve, CutOff
from fairvis.remedies.sweep import GRID_STEPS
from fairvis.reports.alternatives.remaining import still_outside
from fairvis.reports.documents.blocks import Cell, Column, IntervalChart, IntervalRow
from fairvis.tables.population import Population

MOST_ROWS = 14


def answer(curve: Curve) -> list[str]:
    """Whether another cut-off helps, with any doubt, and then what it changes in people."""
    lead, *rest = _answer(curve)
    doubts = (doubt for point in (curve.best, curve.current) if point for doubt in point.doubts)
    return [" ".join((lead, *reasons_of(doubts))), *rest]


def _answer(curve: Curve) -> list[str]:
    now, best = curve.current, curve.best
    today = f"At the current cut-off of {number(now.details.threshold)}"
    if now.too_few:
        return [f"{today}, too few people are in the groups to compare them."]
    standing = f"{today}, the worst-off group is {_standing(now, curve)}."
    if not now.details.confirmed_gaps:
        return ["No gap is confirmed at the current cut-off, so no other is suggested.", standing]
    if not now.confirmed:
        others = counted(now.details.confirmed_gaps, "other group")
        standing += f" That gap is not confirmed, but one is for {others}."
    cost = f"for at most {points(curve.question.max_loss)} points of accuracy"
    if best is None and now.details.accuracy is not None:
        return [
            f"No other cut-off clearly improves the worst-off group's rate and ratio {cost}.",
            standing,
        ]
    if best is None:
        return [
            "No other cut-off is shown to bring every group within a limit.",
            standing,
            "Without ground truth, the cost of a change in accuracy is not known.",
        ]
    verdicts = {finding.verdict for finding in curve.judged_at_best} - {None}
    if outside := still_outside(curve.judged_at_best):
        limit = f", and {outside}"
    elif Verdict.INCONCLUSIVE in verdicts:
        limit = ", though it is not shown that every group would be within the limit"
    elif verdicts:
        limit = ", and every group that can be judged would be within the limit"
    else:
        limit = ""
    lead = (
        f"A cut-off of {number(best.details.threshold)} would move the worst-off group's ratio "
        f"from {labels.ratio(now.ratio)[0]} to {labels.ratio(best.ratio)[0]}{limit}."
    )
    standing += " The best of many cut-offs can look better than it is: check it on new data."
    return [lead, standing, what_changes(best, curve)]


def what_changes(point: CutOff, curve: Curve) -> str:
    details = point.details
    at = f"At {number(details.threshold)}"
    if details.is_current:
        return (
            f"{at}, the current cut-off, the favourable outcome goes to {people(details.selected)}."
        )
    words = f"{at}, {_more(details.selected_change)} people would get the favourable outcome"
    if details.group_change is not None:
        words += f", {abs(details.group_change):,} of them in {quoted(curve.current.slice.label)}"
    if details.accuracy is not None and details.correct_change is not None:
        words += (
            f". There would be {_more(details.correct_change)} correct decisions: accuracy "
            f"{details.accuracy:.1%}, against {curve.current.details.accuracy:.1%} now"
        )
    harsher = " Nobody gains by that: it only takes the good outcome away from people."
    return f"{words}.{harsher * (details.selected_change < 0)}"


def notes(curve: Curve, population: Population) -> list[str]:
    score = quoted(population.roles.score)
    tried = (
        f"Every value of {score} was tried as the cut-off."
        if curve.is_every_score
        else f"{len(curve.points)} cut-offs were tried: the current one, and rounded values of "
        f"{score} that lie about {1 / GRID_STEPS:.0%} of the people apart."
    )
    return [
        f"{tried} A score at or above the cut-off means yes, and everyone is counted.",
        "The worst-off group has the worst ratio among those with enough people, and may differ "
        "from one cut-off to the next. Each interval is the audit's own for that cut-off.",
    ]


def chart(curve: Curve, population: Population, most: int | None = MOST_ROWS) -> IntervalChart:
    shown = _thinned(curve, most)
    has_truth, limit = curve.current.details.accuracy is not None, limit_of(curve)

    def row(point: CutOff) -> IntervalRow:
        details = point.details
        against = "" if point.reference is None else f"against {reference_label(point.reference)}"
        is_tie = details.positive in (0, curve.people) and not (point.gap and point.gap.value)
        has_worst = bool(point.slice) and not is_tie
        accuracy = Cell(
            labels.MISSING if details.accuracy is None else f"{details.accuracy:.1%}",
            "" if details.is_current else f"{_more(details.correct_change or 0)} correct",
        )
        others = (details.outside or 0) - (point.verdict is Verdict.FAIL)
        remarks = [f"{counted(others, 'other group')} outside the limit"] * (others > 0)
        if details.harm_ratio is not None and details.harm_ratio.value is not None:
            remarks.insert(0, f"bad outcome {details.harm_ratio.value:.1f} times as often")
        cells = (
            Cell(
                f"{details.selected:,}",
                "" if details.is_current else _more(details.selected_change),
            ),
            *[accuracy] * has_truth,
            Cell(point.slice.label, against) if has_worst else Cell(labels.MISSING),
            Cell(*labels.ratio(point.ratio, limit)),
            Cell(*labels.gap(point.gap)),
            Cell(labels.mark(point)[1], "; ".join(remarks), verdict=point.verdict),
        )
        name = number(details.threshold) + " (current)" * details.is_current
        return IntervalRow(name, point.ratio, cells, point.verdict)

    side = "under" if population.roles.adverse else "at or above"
    part = f" {len(shown)} of the {len(curve.points)} cut-offs are shown."
    return IntervalChart(
        title=f"{curve.metric.title} at each cut-off",
        measure="Worst-off group's ratio",
        label_title="Cut-off",
        columns=(
            Column("Selected", is_number=True),
            *[Column("Accuracy", is_number=True)] * has_truth,
            Column("Worst-off group"),
            Column("Ratio", is_number=True),
            Column("Gap, points", is_number=True),
            Column("Result"),
        ),
        rows=tuple(map(row, shown)),
        equal=1,
        limit=limit,
        higher_is_worse=curve.metric.higher_is_worse,
        columns_before=2 + has_truth,
        note=f"Selected are those who get the favourable outcome: a score {side} the cut-off."
        + part * (len(shown) < len(curve.points)),
    )


def limit_of(curve: Curve) -> float | None:
    return None if curve.rule is None else curve.rule.min_ratio or curve.rule.max_ratio


def _thinned(curve: Curve, most: int | None) -> Sequence[CutOff]:
    if most is None or len(curve.points) <= most:
        return curve.points
    kept, best = set(np.linspace(0, len(curve.points) - 1, most - 2).round().tolist()), curve.best
    return [
        p for at, p in enumerate(curve.points) if at in kept or p.details.is_current or p is best
    ]


def _standing(point: CutOff, curve: Curve) -> str:
    assert point.reference is not None
    return (
        f"{quoted(point.slice.label)}: its {curve.metric.phrase} is {labels.rate(point)}, against "
        f"{percent(point.details.reference_value or 0)} for "
        f"{quoted(reference_label(point.reference))}, a ratio of "
        f"{labels.with_range(labels.ratio(point.ratio))}"
    )


def _more(change: int) -> str:
    return f"{abs(change):,} {'fewer' if change < 0 else 'more'}" if change else "no more"
