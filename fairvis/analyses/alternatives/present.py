"""How the alternatives read. Only totals: no prediction, and nobody's row."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from fairvis.analyses.alternatives import sentences
from fairvis.analyses.alternatives.candidates import Candidate, gap_of
from fairvis.analyses.alternatives.changes import is_above_zero
from fairvis.analyses.alternatives.cut_offs import (
    CutOff,
    CutOffCurve,
)
from fairvis.analyses.alternatives.options import NAME
from fairvis.analyses.alternatives.retraining import Retraining
from fairvis.analyses.alternatives.search import Alternatives
from fairvis.analyses.alternatives.sentences import (
    LEGAL_REVIEW,
    REGIONS,
    more_or_fewer,
    reference_words,
)
from fairvis.analyses.groups import labels
from fairvis.analyses.groups.audit import audit_metric
from fairvis.analyses.groups.details import GroupFinding
from fairvis.analyses.groups.sentences import other_side
from fairvis.core.blocks import (
    Block,
    Bullets,
    Cell,
    Column,
    Heading,
    IntervalChart,
    IntervalRow,
    Paragraph,
    Presentation,
    Slide,
    Table,
    View,
)
from fairvis.core.findings import Estimate, Verdict
from fairvis.core.slices import reference_label
from fairvis.core.text import counted, number, quoted
from fairvis.data.phrases import DENIED
from fairvis.data.population import Population
from fairvis.metrics.catalogue import shares_of
from fairvis.render.slides import shortened

MOST_ROWS = 14
_FIGURES = ("Gap", "Change in gap", "Accuracy", "Change in accuracy")
MODELS = Heading("Another model", 2)


def present(found: Alternatives, *, with_keys: bool = True) -> Presentation:
    answer: list[str] = []
    blocks: list[Block] = []
    if found.curve is not None:
        answer += sentences.cut_off_answer(found.curve)
        chart = cut_off_chart(found.curve, found.population)
        blocks.append(replace(chart, is_aside=found.retraining is not None))
    if (models := found.retraining) is not None:
        if answer:
            answer.append("")
        answer += sentences.models_answer(models)
        if models.recommended is not None:
            answer += [f"Take care: {each}" for each in sentences.cautions(models.recommended)]
        blocks.append(models_chart(models, with_keys=with_keys))
        if models.steps:
            blocks.append(replace(steps_table(models), is_aside=True))
    return Presentation(answer=tuple(answer), blocks=tuple(blocks), notes=notes_on(found))


def notes_on(found: Alternatives) -> tuple[str, ...]:
    notes = [LEGAL_REVIEW, *found.untried]
    if found.curve is not None:
        notes += sentences.cut_off_notes(found.curve, found.population)
    if found.retraining is not None:
        notes += [*sentences.models_notes(found.retraining), REGIONS]
    return tuple(notes)


def section(found: Alternatives) -> Iterator[Block]:
    """For the audit report: each kind of alternative with its own answer and notes."""
    yield Heading("What could be done instead")
    yield Paragraph(LEGAL_REVIEW)
    if (curve := found.curve) is not None:
        yield Heading("Another cut-off", 2)
        yield Paragraph(" ".join(sentences.cut_off_answer(curve)))
        yield cut_off_chart(curve, found.population)
        yield Paragraph(" ".join(sentences.cut_off_notes(curve, found.population)), "muted")
    if (models := found.retraining) is not None:
        yield MODELS
        yield Paragraph(" ".join(sentences.models_answer(models)))
        yield models_chart(models)
        yield Paragraph(REGIONS, "muted")
        cautions = ((each.details.name, sentences.cautions(each)) for each in models.candidates)
        if warned := tuple(f"{name}: {' '.join(own)}" for name, own in cautions if own):
            yield Bullets(warned)
        if models.steps:
            yield steps_table(models)
        yield Paragraph(" ".join(sentences.models_notes(models)), "muted")


def slides(found: Alternatives) -> Iterator[Slide]:
    def slide(topic: str, answer: Sequence[str], chart: IntervalChart) -> Slide:
        return Slide(
            topic=topic,
            sentence=answer[0],
            view=View(page=NAME),
            sure=" ".join(answer[1:]),
            chart=chart,
            footnote=LEGAL_REVIEW,
        )

    if (models := found.retraining) is not None:
        chart = shortened(models_chart(models), (0, 2, 4))
        yield slide("Another model", sentences.models_answer(models), chart)
    if (curve := found.curve) is not None:
        # The current cut-off and the suggested one are what the sentence compares.
        named = {each.details.threshold for each in (curve.current, curve.best) if each}
        compared = tuple(each for each in curve.points if each.details.threshold in named)
        chart = cut_off_chart(replace(curve, points=compared), found.population)
        columns = (*range(len(chart.columns) - 3), len(chart.columns) - 1)
        yield slide("Another cut-off", sentences.cut_off_answer(curve), shortened(chart, columns))


def cut_off_chart(curve: CutOffCurve, population: Population) -> IntervalChart:
    shown = _thinned(curve)
    has_truth, limit = curve.current.details.accuracy is not None, limit_of(curve)

    def row(point: CutOff) -> IntervalRow:
        details = point.details
        against = "" if point.reference is None else f"against {reference_label(point.reference)}"
        is_tie = details.positive in (0, curve.people) and not (point.gap and point.gap.value)
        has_worst = bool(point.slice) and not is_tie
        accuracy = Cell(
            labels.MISSING if details.accuracy is None else f"{details.accuracy:.1%}",
            "" if details.is_current else f"{more_or_fewer(details.correct_change or 0)} correct",
        )
        remarks = []
        if details.harm_ratio is not None and details.harm_ratio.value is not None:
            remarks.append(f"bad outcome {details.harm_ratio.value:.1f} times as often")
        if (others := (details.outside or 0) - (point.verdict is Verdict.FAIL)) > 0:
            remarks.append(f"{counted(others, 'other group')} outside the limit")
        cells = (
            Cell(
                f"{details.selected:,}",
                "" if details.is_current else more_or_fewer(details.selected_change),
            ),
            *([accuracy] if has_truth else []),
            Cell(point.slice.label, against) if has_worst else Cell(labels.MISSING),
            Cell(*labels.ratio(point.ratio, limit)),
            Cell(*labels.gap(point.gap)),
            Cell(labels.mark(point)[1], "; ".join(remarks), verdict=point.verdict),
        )
        name = number(details.threshold) + (" (current)" if details.is_current else "")
        return IntervalRow(name, point.ratio, cells, point.verdict)

    side = "under" if population.roles.adverse else "at or above"
    counted_as = sentences.counted_as(curve)
    note = f"{quoted(counted_as)} counts those with a score {side} the cut-off."
    if len(shown) < len(curve.points):
        note += f" {len(shown)} of the {len(curve.points)} cut-offs are shown."
    return IntervalChart(
        title=f"Each cut-off and the {curve.metric.phrase}",
        measure="Worst-off group's ratio",
        label_title="Cut-off",
        columns=(
            Column(counted_as, is_number=True),
            *([Column("Accuracy", is_number=True)] if has_truth else []),
            Column("Worst-off group"),
            Column("Ratio", is_number=True),
            Column("Gap, points", is_number=True),
            Column("Result"),
        ),
        rows=tuple(map(row, shown)),
        equal=1,
        limit=limit,
        higher_is_worse=curve.metric.higher_is_worse,
        columns_before=3 if has_truth else 2,
        note=note,
    )


def limit_of(curve: CutOffCurve) -> float | None:
    return None if curve.rule is None else curve.rule.min_ratio or curve.rule.max_ratio


def _thinned(curve: CutOffCurve) -> Sequence[CutOff]:
    if len(curve.points) <= MOST_ROWS:
        return curve.points
    kept = set(np.linspace(0, len(curve.points) - 1, MOST_ROWS - 2).round().tolist())
    best = curve.best
    return [
        p for at, p in enumerate(curve.points) if at in kept or p.details.is_current or p is best
    ]


def models_chart(found: Retraining, *, with_keys: bool = False) -> IntervalChart:
    """The keys are what names a candidate in Python and on the command line."""

    def row(each: Candidate) -> IntervalRow:
        trade, details, is_now = each.trade, each.details, each is found.current
        remarks = ["On the frontier"] if details.on_frontier else []
        if details.at_decision:
            remarks.append(f"To decide, it {details.at_decision}")
        if details.warnings:
            remarks.append(counted(len(details.warnings), "warning"))
        region = (
            f"Recommended: {details.region}" if details.is_recommended else details.region or ""
        )
        cells = (
            Cell(*labels.gap(trade.harm)),
            "" if is_now else Cell(*labels.gap(trade.gap_change)),
            f"{trade.accuracy:.1%}",
            "" if is_now else Cell(*labels.gap(trade.accuracy_change)),
            Cell(region.capitalize(), ". ".join(remarks), is_strong=details.is_recommended),
        )
        name = f"{details.name} [{details.candidate}]" if with_keys else details.name
        return IntervalRow(name, trade.harm, cells, is_reference=is_now)

    context = found.context
    return IntervalChart(
        title="Other models",
        measure="Gap against the group, points",
        label_title="Model",
        columns=(
            *(Column(title, is_number=True) for title in _FIGURES),
            Column("Trade"),
        ),
        rows=tuple(map(row, (found.current, *found.candidates))),
        equal=0,
        unit=100,
        note=f"The gap is by how many points the {context.metric.as_lenders_say.phrase} of "
        f"{quoted(context.group.label)} is worse than that of "
        f"{reference_words(found)}. Changes have paired 95% intervals, each for "
        "that model alone.",
    )


def steps_table(found: Retraining) -> Table:
    def result(change: Estimate) -> str:
        if is_above_zero(-change):
            return "Better for the group"
        return "Worse for the group" if is_above_zero(change) else "No confirmed change"

    rows = (
        (
            details.name,
            Cell(*labels.gap(details.gap_change)),
            Cell(*labels.gap(details.accuracy_change)),
            (details.undefined or result(details.gap_change)).capitalize(),
        )
        for details in (step.details for step in found.steps)
    )
    whose = "your model" if found.context.learner.is_own else "the built-in model, not your system"
    changes = (Column(f"Change in {what}, points", is_number=True) for what in ("gap", "accuracy"))
    return Table(
        "Which step does the harm",
        (Column("The model"), *changes, Column("Result")),
        tuple(rows),
        f"This is about {whose}. Each row is set against the whole model, retrained as it is. "
        "The intervals of the gap are corrected for the number of rows.",
    )


def side_by_side(found: Retraining, candidate: Candidate, metric: str) -> Table:
    """One metric of the full audit, on the reporting part, under both sets of decisions."""
    in_file = shares_of(found.context.split.population)[metric]
    is_denial = in_file.bad_event == DENIED

    def cells(finding: GroupFinding) -> tuple[Cell, ...]:
        finding = other_side(finding) if is_denial else finding
        is_compared = finding.reference is not None and not finding.too_few
        against = f"to {reference_label(finding.reference)}" if finding.reference else ""
        return (
            Cell(labels.rate(finding), labels.counts(finding)),
            Cell(*labels.gap(finding.gap if is_compared else None)),
            Cell(labels.mark(finding)[1], against if is_compared else "", verdict=finding.verdict),
        )

    audits = [
        audit_metric(each.part, shares_of(each.part)[metric], found.context.settings)
        for each in (found.current, candidate)
    ]
    pairs = list(zip(*([audit.overall, *audit.cells] for audit in audits), strict=True))
    if found.question.slice is not None:
        own = (
            gap_of(found.context, each.part, shares_of(each.part)[metric])
            for each in (found.current, candidate)
        )
        pairs.insert(0, tuple(own))
    shown = [(now, new) for now, new in pairs if not (now.too_few and new.too_few)]
    columns = (
        Column(f"{side}: {what}", is_number=what != "result")
        for side in ("Current", "Candidate")
        for what in ("rate", "gap", "result")
    )
    worded = in_file.told if is_denial else audits[0].metric.for_any_decision()
    note = f"{worded.meaning} Gaps are in points."
    if few := len(pairs) - len(shown):
        note += f" Not shown: {counted(few, 'group')} with too few people to judge."
    return Table(
        f"{worded.title}, current and candidate",
        (Column("Group"), *columns),
        tuple((now.slice.label, *cells(now), *cells(new)) for now, new in shown),
        note,
    )
