"""The tables and interval charts of an adverse-impact analysis."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from fairvis.analyses.groups import headline, labels, method_notes
from fairvis.analyses.groups.audit import Grouping, grouping_label
from fairvis.analyses.groups.details import GroupFinding
from fairvis.analyses.groups.labels import MISSING
from fairvis.analyses.groups.present import group_name, rate_cell, result_cell
from fairvis.analyses.hiring.adverse_impact import Bounds, Range, StratifiedPairs
from fairvis.analyses.hiring.cells import (
    FOUR_FIFTHS,
    count_cell,
    decimal_cell,
    numbers,
    p_cell,
    p_phrase,
    ratio_cell,
    ratio_text,
    share_cell,
)
from fairvis.analyses.hiring.funnel import Funnel, Stage
from fairvis.analyses.hiring.pairs import SelectionPair
from fairvis.analyses.hiring.strata import Stratified, ratio_intervals
from fairvis.core.blocks import Cell, Column, IntervalChart, IntervalRow, Table
from fairvis.core.findings import Estimate
from fairvis.core.slices import Slice, reference_label
from fairvis.core.text import column_words, counted, listed
from fairvis.stats.mantel_haenszel import ChiSquare
from fairvis.stats.two_by_two import Selected

MOST_STRATA = 20
MOST_GROUPS = 12
_COUNTS = ("Selected", "Applicants", "Comparison selected", "Comparison applicants")
_SHORTFALLS = ("Short of overall", "Short of comparison", "Short of four fifths")


def rates_table(
    title: str, pairs: Sequence[SelectionPair], findings: Sequence[GroupFinding], note: str = ""
) -> Table:
    found, top = {finding.slice: finding for finding in findings}, pairs[0].reference
    first = (
        group_name(top),
        share_cell(pairs[0].other),
        "",
        "Compared with",
        _verdict_cell(found[top]),
    )
    rows = (
        (
            group_name(pair.group),
            share_cell(pair.own),
            Cell(ratio_text(pair.ratio), value=pair.ratio),
            _screen(pair),
            _verdict_cell(found[pair.group]),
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


def tests_table(title: str, pairs: Sequence[SelectionPair]) -> Table:
    repeats = ""
    if any(pair.design_effect for pair in pairs):
        repeats = " The tests allow for people with several rows, by Rao and Scott's correction."
    return Table(
        f"Tests and shortfalls by {title}",
        (
            Column("Group"),
            *numbers("z", "Fisher's p", "Mid-p", *_SHORTFALLS),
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


def _screen(pair: SelectionPair) -> Cell:
    if pair.ratio is None:
        return Cell("No ratio")
    if not pair.below_four_fifths:
        return Cell("Not under")
    remark = "Flip-flop: one selection reverses it" if pair.flips else ""
    return Cell("Under", remark, is_strong=True)


def _verdict_cell(finding: GroupFinding) -> Cell:
    """As on the Findings page, with the interval, since its reference need not be the highest."""
    interval = labels.ratio(finding.ratio, FOUR_FIFTHS)[1] if labels.is_compared(finding) else ""
    if not interval or finding.reference is None:
        return result_cell(finding)
    cell, against = result_cell(finding), f"{interval} against {reference_label(finding.reference)}"
    return replace(cell, detail=". ".join(filter(None, (against, cell.detail))))


def every_pair(pairs: Sequence[SelectionPair]) -> Table:
    """Unrounded, one number to a cell."""
    tests = ("Ratio", "z", "p of z", "Fisher's p", "Mid-p")
    return Table(
        "Every comparison",
        (
            *map(Column, ("Group", "Compared with", "Under four fifths", "Flip-flop")),
            *numbers(*_COUNTS, *tests, *_SHORTFALLS),
        ),
        tuple(
            (
                p.group.label,
                p.reference.label,
                *("Yes" if each else "No" for each in (p.below_four_fifths, p.flips)),
                *map(count_cell, (*p.own, *p.other)),
                *(decimal_cell(x, 5) for x in (p.ratio, p.z, p.z_p, p.fisher_p, p.mid_p)),
                *(decimal_cell(x, 1) for x in vars(p.shortfall).values()),
            )
            for p in pairs
        ),
    )


def bounds_table(
    pairs: Sequence[SelectionPair], bounds: Mapping[Slice, Bounds], *, has_left_out: bool
) -> Table:
    titles = ["With unknown groups"]
    if has_left_out:
        titles.append("And those left out")

    def row(pair: SelectionPair) -> tuple[Cell | str, ...]:
        own = bounds[pair.group]
        ranges = (own.unknown, own.with_left_out) if has_left_out else (own.unknown,)
        crosses = "Yes" if own.with_left_out.could_change else "No"
        return *_pair_cells(pair), *map(_span, ranges), crosses

    return Table(
        "Limits on each ratio",
        (Column("Group"), *numbers("Ratio", *titles), Column("Could cross four fifths")),
        tuple(map(row, pairs)),
        "The lowest puts every unknown person who was turned down in the group, and every one who "
        "was selected in its comparison; the highest does the opposite. People left out are given "
        "the worst decision, then the best. These are extremes and not forecasts, and they make "
        "no allowance for chance.",
    )


def _span(extremes: Range) -> str:
    low = ratio_text(extremes.low or 0, 2)
    return f"{low} or more" if extremes.high is None else f"{low} to {ratio_text(extremes.high, 2)}"


def _pair_cells(pair: SelectionPair) -> tuple[Cell, Cell]:
    return (
        Cell(pair.group.label, f"against {pair.reference.label}"),
        Cell(ratio_text(pair.ratio), value=pair.ratio),
    )


def strata_chart(pair: SelectionPair, within: Stratified) -> IntervalChart:
    def row(
        label: str, shares: Sequence[Selected], ratio: Estimate | None, p: float | None
    ) -> IntervalRow:
        rates = map(share_cell, shares) if shares else ("", "")
        return IntervalRow(label, ratio, (*rates, ratio_cell(ratio), p_cell(p)))

    largest = sorted(within.strata, key=lambda x: -min(x.n, x.reference_n))[:MOST_STRATA]
    rows = [
        row(
            x.name,
            (Selected(x.k, x.n), Selected(x.reference_k, x.reference_n)),
            x.ratio,
            x.fisher_p,
        )
        for x in within.strata
        if x in largest
    ]
    both, test = (pair.own, pair.other), within.combined.mantel_haenszel
    note = (
        "Plain 95% intervals and uncorrected p-values: Fisher's, and in the last row Mantel and "
        "Haenszel's. The limit drawn is four fifths."
    )
    if cut := len(within.strata) - len(largest):
        note += f" Not drawn, but counted in the totals: {counted(cut, 'smaller one')}."
    return IntervalChart(
        title=f"{pair.name}, by {column_words(within.by)}",
        measure="Ratio of selection rates",
        label_title=within.by,
        columns=numbers(pair.group.label, pair.reference.label, "Ratio", "p"),
        rows=(
            *rows,
            row(
                "All, pooled",
                both,
                ratio_intervals([both], pair.design_effect or 1)[0],
                pair.fisher_p,
            ),
            row("All, like with like", (), within.combined.ratio, test.p if test else None),
        ),
        equal=1,
        limit=FOUR_FIFTHS,
        higher_is_worse=False,
        columns_before=2,
        note=note,
    )


def pooling_table(found: StratifiedPairs) -> Table:
    def row(pair: SelectionPair, within: Stratified) -> tuple[Cell | str, ...]:
        combined, odds = within.combined, within.combined.odds_ratio.value
        return (
            *_pair_cells(pair),
            ratio_cell(combined.ratio),
            decimal_cell(odds, 4, f"inverse {1 / odds:.4f}" if odds else ""),
            _test_cell(combined.mantel_haenszel, 4),
            _test_cell(combined.breslow_day, 2),
            Cell(within.pooling.value.capitalize(), is_strong=within.pooling.misleads),
        )

    return Table(
        f"Pooled, and within each {found[0][1].by}",
        (
            Column("Group"),
            *numbers("Pooled ratio", "Ratio within", "Common odds ratio"),
            *numbers("Mantel-Haenszel χ²", "Breslow-Day χ²"),
            Column("Pooling"),
        ),
        tuple(row(*each) for each in found),
        "Mantel-Haenszel (continuity-corrected) tests for a gap among people in the same job or "
        "site. Breslow-Day tests whether that gap differs between them, and is unreliable when "
        "many are small. The odds ratio is the group's odds of selection over its comparison's. "
        "The p-values are uncorrected.",
    )


def every_stratum(found: StratifiedPairs) -> Table:
    return Table(
        "Every job or site",
        (
            *map(Column, ("Group", "Compared with", "Job or site")),
            *numbers(*_COUNTS, "Ratio", "Fisher's p"),
        ),
        tuple(
            (
                pair.group.label,
                pair.reference.label,
                x.name,
                *map(count_cell, (x.k, x.n, x.reference_k, x.reference_n)),
                decimal_cell(x.ratio.value if x.ratio else None, 4),
                p_cell(x.fisher_p),
            )
            for pair, within in found
            for x in within.strata
        ),
    )


def _test_cell(test: ChiSquare | None, digits: int) -> Cell:
    if test is None:
        return Cell(MISSING)
    return decimal_cell(test.statistic, digits, p_phrase(test.p))


def funnel_table(funnel: Funnel) -> Table:
    return Table(
        "Everyone, stage by stage",
        (Column("Stage"), *numbers("Got through")),
        tuple((x.name, share_cell(Selected(x.passed, x.reached))) for x in funnel.stages),
    )


def funnel_chart(funnel: Funnel, names: Grouping) -> IntervalChart:
    every = [finding for stage in funnel.stages for finding in stage.groupings[names]]
    rule = next((f.details.rule for f in every if f.details.rule), None)
    rows = [
        _stage_row(stage, finding)
        for stage in funnel.stages
        for finding in headline.in_table_order(stage.groupings[names], MOST_GROUPS)
        if len(names) == 1 or finding.flagged or finding.details.is_reference
    ]
    made = max((finding.details.comparisons or 1 for finding in every), default=1)
    note = method_notes.correction_note(made)
    if cut := len(every) - len(rows):
        note += f" Not drawn: {counted(cut, 'result')}, none of them flagged."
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
        note=note,
    )


def _stage_row(stage: Stage, finding: GroupFinding) -> IntervalRow:
    ratio = finding.ratio if labels.is_compared(finding) else None
    result = result_cell(finding)
    if (screen := finding.details.four_fifths) and screen.below:
        under = f"Under 4/5 of {reference_label(screen.highest)}"
        result = replace(result, detail=". ".join(filter(None, (result.detail, under))))
    return IntervalRow(
        f"{stage.name}: {group_name(finding.slice)}",
        ratio,
        (
            rate_cell(finding),
            ratio_cell(ratio) if ratio else "",
            result,
        ),
        finding.verdict,
        finding.details.is_reference,
        tone=labels.tone(finding),
    )
