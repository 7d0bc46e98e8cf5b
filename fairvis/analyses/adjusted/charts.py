"""The pictures: each gap before and after the factors, and as they are added one by one."""

from collections import Counter
from collections.abc import Sequence

from fairvis.analyses.adjusted.result import AdjustedFinding, Grouping, is_read, worst_first
from fairvis.analyses.adjusted.scale import Scale
from fairvis.analyses.adjusted.sentences import own_part
from fairvis.analyses.groups import labels
from fairvis.core.blocks import Cell, Column, IntervalChart, IntervalRow
from fairvis.core.findings import CONFIRMED_SYMBOL, Estimate
from fairvis.core.slices import Slice, reference_label
from fairvis.core.text import column_words, people

MOST_PAIRS = 4
MOST_ROWS = 20
# Why a result is withheld, by the doubt's code, in the few words that a row has room for.
_WITHHELD = {
    "blank_decisions": "Too many decisions are blank",
    "estimated_groups": "Estimates cannot clear a group",
    "rests_on_shape": "A second model does not find it",
    "borderline": "A second model cannot tell it from chance",
    "hidden_by_shape": "A second model finds a gap",
    "behind_another": "Behind another group too",
    "blank_factors": "A factor is often blank",
    "no_logarithm": "Some amounts are zero or less",
    "few_alike": "Too few people are alike",
    "copies_group": "A factor gives the group away",
    "restates_outcome": "A factor restates the outcome",
}


def gap_cell(gap: Estimate | None, scale: Scale, *, is_strong: bool = False) -> Cell:
    """A gap as it is told, over its interval."""
    if gap is None or (told := scale.told(gap)).value is None:
        return Cell(labels.MISSING)
    ends = [scale.figure(end, signed=True) for end in (told.low, told.high) if end is not None]
    return Cell(
        scale.figure(told.value, signed=True),
        " to ".join(ends) if len(ends) == 2 else "",
        told.value * scale.factor,
        is_strong=is_strong,
    )


def before_and_after(
    title: str, findings: Sequence[AdjustedFinding], scale: Scale
) -> IntervalChart:
    """Two rows for each group, so that the two gaps are drawn one over the other."""
    rows, usual = [], _usual_reference(findings)
    for each in worst_first(findings, scale):
        raw, gap = _shown(each)
        name = _name(each, usual)
        rows += [
            IntervalRow(
                f"{name}: before",
                raw and scale.told(raw),
                (gap_cell(raw, scale), ""),
                detail=people(each.n or 0),
                tone="muted",
            ),
            IntervalRow(
                f"{name}: like for like",
                gap and scale.told(gap),
                (gap_cell(gap, scale, is_strong=True), _result(each)),
                each.verdict,
                tone=labels.tone(each),
            ),
        ]
    columns = (Column(scale.heading("Gap"), True), Column("Result"))
    return _chart(title, columns, rows, scale)


def many_groups(
    title: str, findings: Sequence[AdjustedFinding], scale: Scale, *, is_aside: bool = False
) -> IntervalChart:
    """One row for each group, the worst first. Every confirmed gap has its row."""
    ordered = worst_first(findings, scale)
    kept = [each for at, each in enumerate(ordered) if at < MOST_ROWS or each.confirmed]
    rows, usual = [], _usual_reference(findings)
    for each in kept:
        raw, gap = _shown(each)
        cells = (gap_cell(raw, scale), gap_cell(gap, scale, is_strong=True), _result(each))
        rows.append(
            IntervalRow(
                _name(each, usual),
                gap and scale.told(gap),
                cells,
                each.verdict,
                detail=people(each.n or 0),
                tone=labels.tone(each),
            )
        )
    columns = (
        Column(scale.heading("Before"), True),
        Column(scale.heading("Like for like"), True),
        Column("Result"),
    )
    note = f"The first {len(kept)} of {len(ordered):,} are shown." if ordered[len(kept) :] else ""
    return _chart(title, columns, rows, scale, note=note, is_aside=is_aside, before=1)


def steps(
    grouping: Grouping, finding: AdjustedFinding, scale: Scale, *, is_aside: bool = False
) -> IntervalChart:
    """The group's gap with no factor, then with the first, the first two, and so on."""
    rows = []
    for step in grouping.steps:
        gap, is_last = step.gaps.get(finding.slice), step is grouping.steps[-1]
        rows.append(
            IntervalRow(
                "Before any factor" if step.factor is None else f"+ {column_words(step.factor)}",
                gap and scale.told(gap),
                (gap_cell(gap, scale, is_strong=is_last),),
                tone="group" if is_last else "muted",
            )
        )
    note = (
        "Each row allows for the factors above it too. Their order changes the steps, not the end."
    )
    if any(step.is_sampled for step in grouping.steps):
        note += " The steps in between are measured on a sample."
    return IntervalChart(
        f"{finding.slice.label}: the gap as each factor is added",
        scale.measure,
        "Allowing for",
        (Column(scale.heading("Gap"), True),),
        tuple(rows),
        equal=0,
        higher_is_worse=scale.higher_is_worse,
        unit=scale.factor,
        as_bars=True,
        note=note,
        is_aside=is_aside,
    )


def against(findings: Sequence[AdjustedFinding]) -> str:
    """The end of a title: whom these groups are compared with, unless their row says otherwise."""
    return f", against {_usual_reference(findings)}"


def _usual_reference(findings: Sequence[AdjustedFinding]) -> str:
    usual = [each for each in findings if not each.details.is_reference] or findings
    return Counter(map(_reference, usual)).most_common(1)[0][0]


def _reference(finding: AdjustedFinding) -> str:
    other = finding.reference
    return reference_label(own_part(other, finding) if isinstance(other, Slice) else "rest")


def _name(finding: AdjustedFinding, usual: str) -> str:
    name, other = finding.slice.label, _reference(finding)
    return name if other == usual else f"{name}, against {other}"


def _shown(finding: AdjustedFinding) -> tuple[Estimate | None, Estimate | None]:
    """The gaps before and after. Those of a handful of people are left out, as in Findings."""
    return (finding.details.raw, finding.gap) if is_read(finding) else (None, None)


def _result(finding: AdjustedFinding) -> Cell:
    barring = (each for each in finding.doubts if each.bars_pass or each.bars_accusation)
    remarks = [*dict.fromkeys(_WITHHELD.get(each.code, "Withheld") for each in barring)]
    if finding.confirmed and finding.details.is_estimated:
        remarks = [each for each in remarks if each != _WITHHELD["estimated_groups"]]
    if finding.value is None and finding.details.is_estimated:
        remarks = ["The estimates say too little of this group"]
    elif not is_read(finding):
        remarks = []
    elif finding.gap is None:
        remarks = ["No gap can be given"]
    if finding.verdict is None:
        words = f"{CONFIRMED_SYMBOL} Confirmed gap" if finding.confirmed else "Not confirmed"
        return Cell(words, ". ".join(remarks), is_strong=bool(finding.confirmed))
    is_told = finding.is_withheld and labels.withheld_reason(finding) and len(remarks) == 1
    if is_told and finding.gap is not None:
        remarks = []
    return labels.verdict_cell(finding, ". ".join(remarks))


def _chart(
    title: str,
    columns: tuple[Column, ...],
    rows: Sequence[IntervalRow],
    scale: Scale,
    *,
    note: str = "",
    is_aside: bool = False,
    before: int = 0,
) -> IntervalChart:
    return IntervalChart(
        title,
        scale.measure,
        "Group",
        columns,
        tuple(rows),
        equal=0,
        higher_is_worse=scale.higher_is_worse,
        unit=scale.factor,
        columns_before=before,
        note=note,
        is_aside=is_aside,
    )
