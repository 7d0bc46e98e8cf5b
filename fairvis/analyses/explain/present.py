"""How an explanation reads, and the tables behind its figures.

Shares are in percent, and their parts in percentage points.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from fairvis.analyses.explain import sentences
from fairvis.analyses.explain.explanation import (
    Explanation,
    Individual,
    RefusedExplanation,
    SecondStep,
    is_clear,
    is_sure_lead,
)
from fairvis.analyses.explain.gap import has_features
from fairvis.analyses.groups.sentences import BEHIND_WORDS, sureness_sentence
from fairvis.analyses.groups.slides import NO_CAUSE, WHY
from fairvis.analyses.groups.views import view_of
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
)
from fairvis.core.findings import CONFIRMED_SYMBOL, Estimate, Finding, Verdict
from fairvis.core.plain import to_plain
from fairvis.core.slices import Cluster, reference_label
from fairvis.core.text import column_words, columns_in_words, counted
from fairvis.data.features import features_of
from fairvis.data.population import Population

NO_FEATURES = "The data has no usable columns besides those that define the groups"
MOST_IN_REPORT, MOST_ON_SLIDE = 6, 4
_METHOD = "SHAP values, with 95% intervals."

# A row of parts: its label, its estimate and its note.
_Part = tuple[str, Estimate, str]


def present(explanation: Explanation | RefusedExplanation, most: int | None = None) -> Presentation:
    """The gap, its largest parts in words, and the `most` parts in a chart, or all of them."""
    if isinstance(explanation, RefusedExplanation):
        return Presentation(
            title=f"{explanation.group.label}, against {reference_label(explanation.reference)}",
            answer=(f"This gap could not be explained. {explanation.reason}",),
        )
    finding, pair = explanation.finding, explanation.pair
    blocks: list[Block] = []
    if told := sentences.top_parts(explanation):
        blocks.append(Bullets(tuple(told)))
    blocks.append(parts_chart(explanation, most))
    if (step := finding.details.second_step) is not None and step.intervals:
        blocks.append(second_step_chart(step, most))
    other = (
        reference_label(pair.other.group) if isinstance(pair.other.group, str) else pair.other.name
    )
    return Presentation(
        title=f"{pair.own.name}, against {other}",
        answer=answer(explanation),
        verdict=finding.verdict,
        warnings=explanation.warnings,
        blocks=tuple(blocks),
        notes=(*explanation.remarks, sentences.ASSOCIATIONS),
    )


def answer(explanation: Explanation) -> tuple[str, ...]:
    """The gap, and then its verdict and how sure it is, if there is any to give."""
    finding, pair = explanation.finding, explanation.pair
    context = [
        f"{group.phrase.capitalize()} is {group.name}."
        for group in (pair.own, pair.other)
        if isinstance(group.group, Cluster)
    ]
    if finding.verdict is not None and not finding.too_few:
        context.append(_verdict_sentence(finding.verdict, finding.confirmed))
    gap, judged = sentences.gap_sentence(explanation.metric, pair), _sureness(explanation)
    return tuple(filter(None, (gap, " ".join((*context, *judged)))))


def section(
    population: Population,
    judged: Sequence[Finding[Any]],
    results: Sequence[Explanation | RefusedExplanation],
) -> Iterator[Block]:
    """For the audit report, whose findings are `judged`. An unreliable chart is left out."""
    yield Heading("What goes with the gaps")
    if not results:
        is_open = any(finding.flagged or finding.is_withheld for finding in judged)
        yield Paragraph(
            "What page one reports is no listed group's overall gap, so it is not explained here."
            if is_open
            else "No group in the findings is flagged, so there is no gap to explain."
        )
        return
    if not has_features(population):
        reason = f"{NO_FEATURES}, so the gaps cannot be explained."
        yield Paragraph(" ".join((reason, *features_of(population).notes)))
        return
    opening = f"Each gap is shared out among the data's columns. {sentences.ASSOCIATIONS}"
    if (flagged := len({finding.slice for finding in judged if finding.flagged})) > len(results):
        chosen = f"Of the {counted(flagged, 'flagged group')}, these {len(results)} worry most."
        opening = f"{chosen} {opening}"
    yield Paragraph(opening)
    remarks: list[str] = []
    for result in results:
        said = present(result, MOST_IN_REPORT)
        yield Heading(said.title, 2)
        yield Paragraph(said.answer[0])
        yield from (Paragraph(warning, "warning") for warning in said.warnings)
        if isinstance(result, Explanation):
            remarks += result.remarks
            if result.finding.details.reliable:
                yield from said.blocks
    yield from (Paragraph(remark, "muted") for remark in dict.fromkeys(remarks))


def slides(explanation: Explanation | RefusedExplanation) -> Iterator[Slide]:
    if isinstance(explanation, RefusedExplanation):
        return
    finding, pair, metric = explanation.finding, explanation.pair, explanation.metric
    verdict = (
        [] if finding.verdict is None else [_verdict_sentence(finding.verdict, finding.confirmed)]
    )
    chart = replace(parts_chart(explanation, MOST_ON_SLIDE), note="")
    assert not isinstance(pair.own.group, str)
    slide = Slide(
        topic=f"{pair.own.name} against {pair.other.name}: the parts of the gap",
        sentence=sentences.gap_sentence(metric, pair),
        view=view_of("explain", metric.name, pair.own.group, pair.other.group),
        sure=" ".join((*verdict, *_sureness(explanation))),
        verdict=finding.verdict,
        confirmed=bool(finding.confirmed),
        chart=chart if finding.details.reliable else None,
        points_title=WHY,
    )
    yield with_points(slide, explanation)


def with_points(slide: Slide, explanation: Explanation) -> Slide:
    """The slide with the gap's largest parts or, if they are unreliable, with the reasons."""
    if told := tuple(sentences.top_parts(explanation)):
        cautions = (*slide.cautions, *explanation.warnings)
        return replace(slide, points=told, cautions=cautions, footnote=NO_CAUSE)
    return replace(slide, points=explanation.warnings or ("No one feature stands out.",))


def parts_chart(explanation: Explanation, most: int | None = None) -> IntervalChart:
    """Every feature's part, with its note, or only the `most` largest and a sum of the others."""
    metric, unit = explanation.metric.told, explanation.metric.unit
    columns = [Column("Points" if unit.is_share else "Part", is_number=True)]
    if most is None:
        columns.append(Column("Note"))
    rows = _rows(_parts(explanation, most), partial(unit.gap, signed=True), unit.scale)
    return IntervalChart(
        title=f"Parts of the gap in {metric.phrase} for {explanation.pair.own.name}",
        measure=unit.heading("Part of the gap"),
        label_title="Column",
        columns=tuple(columns),
        rows=tuple(replace(row, cells=row.cells[: len(columns)]) for row in rows),
        equal=0,
        higher_is_worse=metric.higher_is_worse,
        unit=unit.scale,
        as_bars=True,
        note=f"{_METHOD} {sentences.fidelity_sentence(explanation)}",
    )


def second_step_chart(step: SecondStep, most: int | None = None) -> IntervalChart:
    rows = _rows(_second_step_parts(step, most), partial(sentences.step_amount, step), 1)
    return IntervalChart(
        title=step.title,
        measure=f"Part of the difference in average {column_words(step.column)}",
        label_title="Column",
        columns=(Column("Part", is_number=True),),
        rows=tuple(replace(row, cells=row.cells[:1]) for row in rows),
        equal=0,
        higher_is_worse=step.gap > 0,
        as_bars=True,
        note=_METHOD,
    )


def contributions_frame(explanation: Explanation) -> pd.DataFrame:
    """Each feature's part in the metric's own units, with the names that the JSON has."""
    details = explanation.finding.details
    return pd.DataFrame(
        {"feature": name, **to_plain(details.intervals[name]), "value": part}
        for name, part in details.contributions.items()
    )


def parts_frame(explanation: Explanation) -> pd.DataFrame:
    """The rows of `parts_chart`, unrounded."""
    return _frame(_parts(explanation), _part_heading(explanation), explanation.metric.unit.scale)


def second_step_frame(step: SecondStep) -> pd.DataFrame:
    """The rows of `second_step_chart`, unrounded."""
    return _frame(_second_step_parts(step), "Part", 1).drop(columns="Note")


def differences_frame(explanation: Explanation) -> pd.DataFrame:
    differences = (explanation.difference_on(n) for n in explanation.finding.details.contributions)
    return pd.concat(
        [
            pd.DataFrame(
                {
                    "Feature": each.feature,
                    "Value": each.values,
                    "Group (people)": each.own.people.astype(int),
                    "Group (%)": each.own.shares * 100,
                    "Comparison (people)": each.other.people.astype(int),
                    "Comparison (%)": each.other.shares * 100,
                }
            )
            for each in differences
        ],
        ignore_index=True,
    )


def individuals_frame(explanation: Explanation, individuals: Sequence[Individual]) -> pd.DataFrame:
    pair = explanation.pair
    rows = [
        (
            place,
            (pair.own if each.is_in_group else pair.other).name,
            name,
            each.values[name],
            part * explanation.metric.unit.scale,
        )
        for place, each in enumerate(individuals, start=1)
        for name, part in each.parts.items()
    ]
    return pd.DataFrame(
        rows, columns=["Example", "Group", "Feature", "Value", _part_heading(explanation)]
    )


def _verdict_sentence(verdict: Verdict, is_confirmed: bool | None) -> str:
    """With the symbol and the words that the group has in the audit."""
    if verdict is not Verdict.INCONCLUSIVE:
        return f"{verdict.symbol} {verdict.words}."
    if is_confirmed:
        return f"{CONFIRMED_SYMBOL} {BEHIND_WORDS[verdict]}."
    return f"{verdict.symbol} {verdict.words} whether it is within the limit."


def _sureness(explanation: Explanation) -> Iterator[str]:
    finding = explanation.finding
    if finding.confirmed or is_sure_lead(finding, explanation.metric):
        yield sureness_sentence(finding)


def _parts(explanation: Explanation, most: int | None = None) -> list[_Part]:
    finding, pair = explanation.finding, explanation.pair
    details, protected = finding.details, explanation.population.roles.protected
    too_few = "too few to judge" if finding.too_few else ""
    doubt = too_few or ("" if details.reliable else "not reliable")

    def note(name: str, part: Estimate) -> str:
        caution = doubt or ("" if is_clear(part, pair) else "no clear part")
        return "; ".join(
            filter(None, (caution, sentences.part_note(name, pair, details, protected)))
        )

    parts = [
        *_largest(details.intervals, most, note),
        ("Unexplained", Estimate(details.unexplained, None, None), ""),
        ("The whole gap", finding.gap or Estimate(pair.gap, None, None), too_few),
    ]
    is_turned = bool(explanation.metric.bad_event)
    return [(name, -part if is_turned else part, said) for name, part, said in parts]


def _second_step_parts(step: SecondStep, most: int | None = None) -> list[_Part]:
    return [
        *_largest(step.intervals, most, lambda *_: ""),
        ("Unexplained", Estimate(step.unexplained, None, None), ""),
        ("The whole difference", Estimate(step.gap, None, None), ""),
    ]


def _largest(
    intervals: Mapping[str, Estimate], most: int | None, note: Callable[[str, Estimate], str]
) -> Iterator[_Part]:
    """The first `most` parts, and then the sum of the others."""
    parts = list(intervals.items())
    shown = parts[:most]
    yield from ((name, part, note(name, part)) for name, part in shown)
    if others := parts[len(shown) :]:
        rest = sum(part.value or 0.0 for _, part in others)
        yield counted(len(others), "other column"), Estimate(rest, None, None), ""


def _rows(
    parts: Sequence[_Part], rounded: Callable[[float], str], scale: float
) -> Iterator[IntervalRow]:
    """The last row is the whole, and stands out."""
    words = columns_in_words(label for label, _, _ in parts)
    for place, (label, part, note) in enumerate(parts, 1):
        value = part.value or 0.0
        interval = " to ".join(rounded(end) for end in (part.low, part.high) if end is not None)
        cell = Cell(rounded(value), interval, value * scale, is_strong=place == len(parts))
        yield IntervalRow(words[label], part, (cell, note))


def _frame(parts: Sequence[_Part], heading: str, scale: float) -> pd.DataFrame:
    rows = (
        (name, *(None if x is None else x * scale for x in (part.value, part.low, part.high)), note)
        for name, part, note in parts
    )
    return pd.DataFrame(rows, columns=["Feature", heading, "Low", "High", "Note"])


def _part_heading(explanation: Explanation) -> str:
    metric = explanation.metric
    if metric.bad_event:
        return f"Part of the {metric.told.phrase} (points)"
    return "Part (points)" if metric.unit.is_share else "Part"
