"""Each group against its yardstick: the four-fifths rule, the tests and the shortfalls."""

from collections.abc import Iterator, Sequence

from fairvis.charts import labels
from fairvis.core.findings import Verdict
from fairvis.core.slices import reference_label
from fairvis.core.text import counted, listed, percent
from fairvis.reports.documents.adverse_impact.cells import (
    decimal_cell,
    numbers,
    p_cell,
    p_phrase,
    ratio_text,
    share_cell,
)
from fairvis.reports.documents.blocks import Block, Cell, Column, Heading, Statement, Table
from fairvis.reports.documents.sections.groups import group_name
from fairvis.stats.intervals import ALPHA
from fairvis.subgroups.details import GroupFinding
from fairvis.subgroups.groups import grouping_label
from fairvis.subgroups.impact.analysis import Impact
from fairvis.subgroups.impact.pairs import Pair
from fairvis.subgroups.sentences import group_phrase

MOST_ROWS = 40
MOST_STATEMENTS = 3


def answer(impact: Impact) -> str:
    if all(pair.ratio is None for pair in impact.pairs):
        return "No ratio can be calculated: nobody was selected in the groups compared with."
    below = _below(impact)
    if not below:
        tested = [p.group.label for p in impact.pairs if is_significant(p)]
        but = f", but for {listed(tested, most=3)} the gap is statistically significant"
        clear = f"No group is under four fifths of the comparison group's rate{but * bool(tested)}."
        if not any(f.is_withheld or f.details.is_no_cell for f in impact.audit.judged):
            return clear
        return f"The decisions are not cleared, though on the bare figures n{clear[1:]}"
    verb = "is" if len(below) == 1 else "are"
    sure = [pair.group.label for pair in below if is_significant(pair)]
    lead = f"{counted(len(below), 'group')} {verb} under four fifths of the comparison group's rate"
    if not sure:
        return f"{lead}, but none of those gaps is statistically significant."
    return (
        f"{lead}. Before any correction for many tests, the gap is statistically significant for "
        f"{listed(sure, most=4)}."
    )


def is_significant(pair: Pair) -> bool:
    return pair.fisher_p < ALPHA and (pair.z or 0) < 0


def _below(impact: Impact) -> list[Pair]:
    below = (pair for pair in impact.pairs if pair.below_four_fifths)
    return sorted(below, key=lambda pair: pair.fisher_p)


def statements(impact: Impact) -> Iterator[Statement]:
    found = {finding.slice: finding for finding in impact.audit.cells}
    compared = [p for p in _below(impact) if found[p.group].reference is not None]
    for pair in compared[:MOST_STATEMENTS]:
        finding = found[pair.group]
        flip = " Moving one selection would reverse it, so it is no evidence." * pair.flips
        yield Statement(
            f"{percent(pair.k / pair.n)} of {group_phrase(pair.group)} ({pair.k:,} of {pair.n:,}) "
            f"{impact.audit.metric.event}, against {percent(pair.reference_k / pair.reference_n)} "
            f"for {group_phrase(pair.reference)}.",
            f"Ratio {ratio_text(pair.ratio)}; Fisher's {p_phrase(pair.fisher_p)}; "
            f"{pair.shortfall.to_overall:,.1f} selections short of the two groups' overall rate."
            f"{flip} The audit's verdict: {labels.result(finding).lstrip('✕?✓░▲ ').lower()}.",
            finding.verdict,
        )


def blocks(impact: Impact) -> Iterator[Block]:
    for names, pairs in impact.groupings.items():
        if pairs:
            yield Heading(f"By {grouping_label(names)}", 2)
            shown = _shown(pairs)
            more = f" The workbook holds {counted(len(pairs) - len(shown), 'more group')}."
            title, findings = grouping_label(names), impact.audit.groupings[names]
            yield rates_table(title, shown, findings, more * (shown != pairs))
            yield tests_table(title, shown)


def _shown(pairs: list[Pair]) -> list[Pair]:
    kept = {p.group for p in sorted(pairs, key=lambda pair: pair.z or 0)[:MOST_ROWS]}
    return [pair for pair in pairs if pair.group in kept]


def rates_table(
    title: str, pairs: Sequence[Pair], findings: Sequence[GroupFinding], note: str = ""
) -> Table:
    found, top = {finding.slice: finding for finding in findings}, pairs[0].reference
    first = (
        group_name(top),
        share_cell(pairs[0].other),
        "",
        "Compared with",
        verdict_cell(found[top]),
    )
    rows = (
        (
            group_name(pair.group),
            share_cell(pair.own),
            Cell(ratio_text(pair.ratio), value=pair.ratio),
            _screen(pair),
            verdict_cell(found[pair.group]),
        )
        for pair in pairs
    )
    higher = [pair.group.label for pair in pairs if (pair.z or 0) > 0]
    remark = f" Higher still: {listed(higher, most=4)}." if higher else ""
    return Table(
        f"Selection rates by {title}",
        (
            Column("Group"),
            *numbers("Rate", "Ratio"),
            Column("Four fifths"),
            Column("The audit's verdict"),
        ),
        (first, *rows),
        f"Ratios are to {group_name(top)}.{remark}{note}",
    )


def tests_table(title: str, pairs: Sequence[Pair]) -> Table:
    repeats = ""
    if any(pair.design_effect for pair in pairs):
        repeats = " The tests allow for people with several rows, by Rao and Scott's correction."
    return Table(
        f"Tests and shortfalls by {title}",
        (
            Column("Group"),
            *numbers("z", "Fisher's p", "Mid-p"),
            *numbers("Short of overall", "Short of comparison", "Short of four fifths"),
        ),
        tuple(
            (
                group_name(pair.group),
                decimal_cell(pair.z, 3),
                p_cell(pair.fisher_p),
                p_cell(pair.mid_p),
                *(decimal_cell(each, 1) for each in vars(pair.shortfall).values()),
            )
            for pair in pairs
        ),
        f"Each group against {group_name(pairs[0].reference)}. The p-values are two-sided and "
        f"uncorrected. Shortfalls are numbers of selections.{repeats}",
    )


def _screen(pair: Pair) -> Cell:
    if pair.ratio is None:
        return Cell("No ratio")
    if not pair.below_four_fifths:
        return Cell("Not under")
    return Cell("Under", "Flip-flop: one selection reverses it" * pair.flips, is_strong=True)


def verdict_cell(finding: GroupFinding) -> Cell:
    """As on the Findings page, whose reference need not be the highest rate."""
    detail = ""
    if finding.reference is not None and labels.is_compared(finding):
        interval = labels.ratio(finding.ratio, 0.8)[1]
        detail = interval and f"{interval} against {reference_label(finding.reference)}"
        if finding.confirmed and finding.verdict in (Verdict.PASS, Verdict.INCONCLUSIVE):
            detail += "; gap confirmed"
        harm = finding.details.harm_ratio
        if harm and harm.value and finding.verdict is not Verdict.PASS:
            detail += f"; turned down {labels.ratio(harm)[0]}× as often"
    return Cell(labels.mark(finding)[1], detail, verdict=finding.verdict)


def every_pair(pairs: Sequence[Pair]) -> Table:
    """Unrounded, one number to a cell."""
    counts = ("Selected", "Applicants", "Comparison selected", "Comparison applicants")
    tests = ("Ratio", "z", "p of z", "Fisher's p", "Mid-p")
    shortfalls = ("Short of overall", "Short of comparison", "Short of four fifths")
    return Table(
        "Every comparison",
        (
            *map(Column, ("Group", "Compared with", "Under four fifths", "Flip-flop")),
            *numbers(*counts, *tests, *shortfalls),
        ),
        tuple(
            (
                p.group.label,
                p.reference.label,
                *("Yes" if each else "No" for each in (p.below_four_fifths, p.flips)),
                *(Cell(f"{x:,}", value=x, form="count") for x in (*p.own, *p.other)),
                *(decimal_cell(x, 5) for x in (p.ratio, p.z, p.z_p, p.fisher_p, p.mid_p)),
                *(decimal_cell(x, 1) for x in vars(p.shortfall).values()),
            )
            for p in pairs
        ),
    )
