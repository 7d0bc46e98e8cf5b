"""A hiring funnel, in words, as pictures and as tables."""

from collections.abc import Iterator

from fairvis.charts import labels
from fairvis.core.findings import Verdict
from fairvis.core.settings import Settings
from fairvis.core.slices import reference_label
from fairvis.core.text import counted, listed, quoted
from fairvis.reports import headline, method_notes
from fairvis.reports.documents.adverse_impact import comparisons
from fairvis.reports.documents.adverse_impact.cells import numbers, ratio_cell, share_cell
from fairvis.reports.documents.blocks import (
    Block,
    Bullets,
    Cell,
    Column,
    Heading,
    IntervalChart,
    IntervalRow,
    Paragraph,
    Table,
)
from fairvis.reports.documents.sections.groups import group_name, rate_cell
from fairvis.stats.two_by_two import Share
from fairvis.subgroups.details import GroupFinding
from fairvis.subgroups.groups import Grouping, grouping_label
from fairvis.subgroups.impact.funnel import Funnel, Stage
from fairvis.subgroups.impact.pairs import Pair, pairs_of

MOST_GROUPS = 12


def sentence(funnel: Funnel) -> str:
    stage_of = {id(finding): stage for stage in funnel.stages for finding in stage.findings}
    every = [finding for stage in funnel.stages for finding in stage.findings]
    if worrying := headline.most_worrying(every):
        first, *others = dict.fromkeys(stage_of[id(finding)].name for finding in worrying)
        also = f" There is also a gap at {listed(others)}." if others else ""
        return (
            f"The clearest gap is at {quoted(first)}. Of those who reached it, "
            f"{worrying[0].summary}{also}"
        )
    if all(finding.details.rule is None for finding in every) and any(f.gap for f in every):
        return "No stage has a confirmed gap. No limit is set for selection rates."
    if not any(f.verdict in (Verdict.PASS, Verdict.INCONCLUSIVE) for f in every):
        return "No stage could be judged: too few people reached them."
    open_ = [
        stage.name
        for stage in funnel.stages
        if any(finding.verdict is Verdict.INCONCLUSIVE for finding in stage.findings)
        or not any(finding.verdict is Verdict.PASS for finding in stage.findings)
    ]
    if open_:
        return f"No stage is surely outside the limits. At {listed(open_)} it is too early to tell."
    return (
        "At each stage, every group that could be judged is within the limits. Small gaps can "
        "still add up over the stages."
    )


def groupings(funnel: Funnel) -> list[Grouping]:
    """Those with a flagged group, the most worrying first, then the other single attributes."""
    every = (finding for stage in funnel.stages for finding in stage.findings)
    flagged = (tuple(finding.slice) for finding in headline.most_worrying(every))
    singles = (names for names in funnel.stages[0].groupings if len(names) == 1)
    return list(dict.fromkeys((*flagged, *singles)))


def blocks(funnel: Funnel, settings: Settings) -> Iterator[Block]:
    yield Heading("Stage by stage")
    yield Paragraph(
        "Each stage's rate is among the people who reached it. One stage can hold a group back "
        "even when the final numbers look even."
    )
    yield Paragraph(sentence(funnel))
    yield overview(funnel)
    if funnel.notes:
        yield Bullets(funnel.notes)
    for names in groupings(funnel):
        yield chart(funnel, names)
    for stage in funnel.stages:
        for names in groupings(funnel):
            pairs = [p for p in pairs_of(stage.groupings[names], settings) if _stands_out(p)]
            if pairs:
                title = f"{grouping_label(names)} at {quoted(stage.name)}"
                yield comparisons.tests_table(title, pairs[: comparisons.MOST_ROWS])


def _stands_out(pair: Pair) -> bool:
    return pair.below_four_fifths or comparisons.is_significant(pair)


def overview(funnel: Funnel) -> Table:
    return Table(
        "Everyone, stage by stage",
        (Column("Stage"), *numbers("Got through")),
        tuple((x.name, share_cell(Share(x.passed, x.reached))) for x in funnel.stages),
    )


def chart(funnel: Funnel, names: Grouping) -> IntervalChart:
    every = [finding for stage in funnel.stages for finding in stage.groupings[names]]
    rule = next((f.details.rule for f in every if f.details.rule), None)
    rows = [
        _row(stage, finding)
        for stage in funnel.stages
        for finding in headline.in_table_order(stage.groupings[names], MOST_GROUPS)
        if len(names) == 1 or finding.flagged or finding.details.is_reference
    ]
    made = max((finding.details.comparisons or 1 for finding in every), default=1)
    cut = f" Not drawn: {counted(len(every) - len(rows), 'result')}, none of them flagged."
    return IntervalChart(
        title=f"Each stage by {grouping_label(names)}",
        measure="Ratio to the stage's reference",
        label_title="Stage and group",
        columns=(*numbers("Got through", "Ratio"), Column("Result")),
        rows=tuple(rows),
        equal=1,
        limit=rule.min_ratio if rule else None,
        higher_is_worse=False,
        columns_before=1,
        note=method_notes.correction_note(made) + cut * (len(rows) < len(every)),
    )


def _row(stage: Stage, finding: GroupFinding) -> IntervalRow:
    ratio = finding.ratio if labels.is_compared(finding) else None
    remarks = []
    if finding.confirmed and finding.verdict in (Verdict.PASS, Verdict.INCONCLUSIVE):
        remarks.append("Gap confirmed")
    harm = finding.details.harm_ratio
    if harm and harm.value and finding.verdict is not Verdict.PASS:
        remarks.append(f"Stopped {labels.ratio(harm)[0]}× as often")
    if (screen := finding.details.four_fifths) and screen.below:
        remarks.append(f"Under 4/5 of {reference_label(screen.highest)}")
    return IntervalRow(
        f"{stage.name}: {group_name(finding.slice)}",
        ratio,
        (
            rate_cell(finding),
            ratio_cell(ratio) if ratio else "",
            Cell(labels.mark(finding)[1], ". ".join(remarks), verdict=finding.verdict),
        ),
        finding.verdict,
        finding.details.is_reference,
    )
