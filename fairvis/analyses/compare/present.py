"""How a comparison of two versions reads."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from fairvis.analyses.compare.options import NAME, TITLE
from fairvis.analyses.compare.result import Change, GapChange, VersionComparison
from fairvis.analyses.compare.sentences import TREND_WORDS, answer, from_to, has_gaps, lead_finding
from fairvis.analyses.groups import labels
from fairvis.core.blocks import (
    Block,
    Cell,
    Column,
    IntervalChart,
    IntervalRow,
    Presentation,
    Slide,
    Table,
    View,
)
from fairvis.core.findings import CONFIRMED_SYMBOL, Estimate, Verdict
from fairvis.core.slices import reference_label
from fairvis.core.text import counted, points
from fairvis.metrics.catalogue import SELECTION_RATE
from fairvis.metrics.metric import Share
from fairvis.render.slides import MOST_ROWS as ROWS_ON_A_SLIDE
from fairvis.study.analysis import slides_from

MOST_DRAWN, MOST_LISTED = 5, 20
_CHANGE = Column("Change, points", True)


def present(found: VersionComparison) -> Presentation:
    found = found.as_told()
    is_failing = any(
        each.confirmed and each.details.verdict_after is Verdict.FAIL for each in found.findings
    )
    return Presentation(
        answer=answer(found),
        verdict=Verdict.FAIL if is_failing else None,
        blocks=tuple(_blocks(found)),
        notes=tuple(_notes(found)),
    )


def slides(found: VersionComparison) -> Iterator[Slide]:
    """The first groups of the picture, each with both of its rows."""
    said = present(found)
    blocks = (
        replace(each, rows=each.rows[:ROWS_ON_A_SLIDE]) if isinstance(each, IntervalChart) else each
        for each in said.blocks
    )
    return slides_from(replace(said, blocks=tuple(blocks)), TITLE, View(page=NAME))


def _blocks(found: VersionComparison) -> Iterator[Block]:
    if (lead := lead_finding(found)) is not None:
        yield _chart(found, lead)
    yield _gains(found)
    for name in found.leading:
        if gaps := list(filter(has_gaps, found.groups(name))):
            yield _gap_table(f"Every gap in {found.metrics[name].phrase}", found, gaps)
    if others := [name for name in found.metrics if name not in found.leading]:
        yield _overall(found)
        if sure := [
            f for f in found.groups(*others) if f.details.trend and f.details.trend.is_sure
        ]:
            table = _gap_table("Sure changes in the other metrics' gaps", found, sure)
            yield replace(table, is_aside=True)


def _of_most_concern(findings: Sequence[Change], most: int) -> list[Change]:
    def concern(finding: Change) -> tuple[bool, bool, bool, float]:
        size = abs((finding.gap.value if finding.gap else finding.value) or 0)
        is_worse = finding.confirmed or finding.details.trend is GapChange.WITHHELD
        return not is_worse, finding.too_few, len(finding.slice) > 1, -size

    return sorted(findings, key=concern)[:most]


def _shown(shown: Sequence[Change], every: Sequence[Change]) -> str:
    if len(shown) == len(every):
        return ""
    return f"These are the {len(shown):,} of most concern among {len(every):,}."


def _chart(found: VersionComparison, lead: Change) -> IntervalChart:
    metric = found.metrics[lead.metric]
    others = [
        each
        for each in found.groups(lead.metric)
        if has_gaps(each) and each is not lead and len(each.slice) == 1
        if each.confirmed or not each.too_few
    ]
    shown = [lead, *_of_most_concern(others, MOST_DRAWN - 1)]
    return IntervalChart(
        title=f"Each group's gap in {metric.phrase}, before and after",
        measure=f"Gap, points ({labels.worse_hint(metric)})",
        label_title="Group",
        columns=(Column("Gap", True), Column("Verdict"), Column("Change, points")),
        rows=tuple(row for each in shown for row in _rows(each)),
        equal=0,
        higher_is_worse=metric.higher_is_worse,
        unit=100,
        note=_shown(shown, [lead, *others]),
    )


def _rows(finding: Change) -> Iterator[IntervalRow]:
    details, label = finding.details, finding.slice.label
    assert finding.reference is not None
    yield IntervalRow(
        f"{label}, before",
        details.gap_before,
        (_figure(details.gap_before), _verdict(details.verdict_before), ""),
        detail=f"against {reference_label(finding.reference)}",
        tone="muted",
    )
    moved = _trend(finding)
    moved = replace(moved, detail=moved.detail or labels.gap(finding.gap)[1])
    yield IntervalRow(
        f"{label}, after",
        details.gap_after,
        (_figure(details.gap_after), _verdict(details.verdict_after), moved),
        tone="group",
    )


def _figure(estimate: Estimate | None) -> Cell:
    value = None if estimate is None else estimate.value
    return Cell(*labels.gap(estimate), value=value, form="percent")


def _verdict(verdict: Verdict | None) -> Cell:
    return Cell(labels.MISSING) if verdict is None else Cell(verdict.words, verdict=verdict)


def _trend(finding: Change) -> Cell:
    trend = finding.details.trend or GapChange.UNSURE
    if finding.too_few and trend is GapChange.UNSURE:
        return _verdict(finding.verdict)
    words = f"{CONFIRMED_SYMBOL} {TREND_WORDS[trend]}" if trend.is_worse else TREND_WORDS[trend]
    remark = "Few people" if finding.too_few else ""
    if finding.details.levels_down:
        remark = "The reference does worse"
    return Cell(words, remark, is_strong=trend.is_sure)


def _course(finding: Change) -> str:
    before, after = finding.details.before, finding.details.after
    return labels.MISSING if before is None or after is None else from_to(before, after, "→")


def _own_change(finding: Change) -> Cell:
    return _figure(Estimate(finding.value, finding.low, finding.high))


def _gains(found: VersionComparison) -> Table:
    def count(value: int | None) -> Cell:
        return Cell(f"{value or 0:,}", value=value or 0, form="count")

    def result(finding: Change) -> Cell:
        words = {"better": "Gains", "worse": f"{CONFIRMED_SYMBOL} Loses", "withheld": "Can't tell"}
        if (way := finding.details.own_change) is not None:
            return Cell(words[way], "Few people" if finding.too_few else "", is_strong=True)
        return _verdict(finding.verdict) if finding.too_few else Cell(TREND_WORDS[GapChange.UNSURE])

    def row(finding: Change) -> Iterator[Cell | str]:
        details, noun = finding.details, "compared" if has_blanks else ""
        size = counted(finding.n or 0, *nouns)
        yield Cell(finding.slice.label, f"{size} {noun}".strip())
        yield from (count(details.gained), count(details.lost))
        if has_blanks:
            yield count(details.blank)
        yield from (_course(finding), _own_change(finding), result(finding))
        if accuracy:
            yield _own_change(accuracy[finding.slice])

    groups, has_blanks = found.groups(SELECTION_RATE), bool(found.pairs.is_blank.any())
    nouns = ("person", "people") if found.pairs.person is None else ("row", "rows")
    accuracy = {each.slice: each for each in found.findings if each.metric == "accuracy"}
    losers_first = sorted(
        groups, key=lambda f: (f.details.own_change not in ("worse", "withheld"), len(f.slice))
    )
    kept = {each.slice for each in losers_first[:MOST_LISTED]}
    shown = [each for each in groups if each.slice in kept]
    columns = (
        *(Column("Group"), Column("Gain", True), Column("Lose", True)),
        *([Column("One decision only", True)] if has_blanks else []),
        *(Column(found.metrics[SELECTION_RATE].title, True), _CHANGE, Column("On balance")),
        *([Column("Accuracy, points", True)] if accuracy else []),
    )
    every = filter(None, [found.everyone(SELECTION_RATE), *shown])
    rows = tuple(tuple(row(each)) for each in every)
    return Table("Who gains and who loses", columns, rows, _shown(shown, groups))


def _gap_table(title: str, found: VersionComparison, findings: Sequence[Change]) -> Table:
    is_mixed = any(each.metric not in found.leading for each in findings)

    def row(finding: Change, metric: Share) -> Iterator[Cell | str]:
        details, reference = finding.details, finding.reference
        assert reference is not None
        yield Cell(finding.slice.label, f"against {reference_label(reference)}")
        if is_mixed:
            yield metric.title
        ends = ((each and each.value) or 0 for each in (details.gap_before, details.gap_after))
        yield " → ".join(points(each, signed=True) for each in ends)
        yield from (_figure(finding.gap), _trend(finding))
        if not is_mixed:
            yield from map(_verdict, (details.verdict_before, details.verdict_after))

    shown = _of_most_concern(findings, MOST_LISTED)
    columns = (
        Column("Group"),
        *([Column("Metric")] if is_mixed else []),
        *(Column("Gap, points", True), _CHANGE, Column("Result")),
        *([] if is_mixed else [Column("Verdict before"), Column("Verdict after")]),
    )
    rows = tuple(tuple(row(each, found.metrics[each.metric])) for each in shown)
    return Table(title, columns, rows, _shown(shown, findings), is_aside=len(findings) > MOST_DRAWN)


def _overall(found: VersionComparison) -> Table:
    rows = tuple(
        (found.metrics[each.metric].title, _course(each), _own_change(each))
        for each in found.findings
        if not each.slice
    )
    columns = (Column("Metric"), Column("Before → after", True), _CHANGE)
    return Table("Every metric, for everyone", columns, rows, is_aside=True)


def _notes(found: VersionComparison) -> Iterator[str]:
    pairs = found.pairs
    yield f"The old version is {found.before.name}, and the new one is {found.after.name}."
    yield (
        "Someone gains if only the new version gives her the better decision. A change's interval "
        "is for paired decisions, and is widened so that chance alone shows a sure change in at "
        "most 1 run in 20. A verdict is that of the version's own audit."
    )
    if blank := float(pairs.people[pairs.is_blank.any(axis=0)].sum()):
        yield (
            f"Changes leave out {counted(blank, 'row')} with a decision from only one version. A "
            "change is stated only if it also holds with the missing one as the bad outcome."
        )
    if any(each.gap is not None and each.details.verdict_after for each in found.findings):
        yield (
            "Both of a group's gaps are to one reference: the new audit's if that finds a group "
            "behind, and otherwise the old one's. A verdict may be against the other."
        )
