"""Comparisons within jobs or sites, in words, as a picture and as a table."""

from collections.abc import Iterator, Sequence

from fairvis.charts.labels import MISSING
from fairvis.core.findings import Estimate
from fairvis.core.text import counted, quoted
from fairvis.reports.documents.adverse_impact.cells import (
    FOUR_FIFTHS,
    decimal_cell,
    numbers,
    p_cell,
    p_phrase,
    ratio_cell,
    ratio_text,
    share_cell,
)
from fairvis.reports.documents.blocks import (
    Block,
    Cell,
    Column,
    Heading,
    IntervalChart,
    IntervalRow,
    Paragraph,
    Table,
)
from fairvis.stats.mantel_haenszel import ChiSquare
from fairvis.stats.two_by_two import Share
from fairvis.subgroups.impact.pairs import Pair
from fairvis.subgroups.impact.strata import Pooling, Stratified, ratio_intervals
from fairvis.subgroups.sentences import group_phrase

MOST_ROWS = 20
MOST_CHARTS = 4

Found = Sequence[tuple[Pair, Stratified]]

CAVEAT = (
    "Comparing like with like is no defence if people were steered toward jobs or sites by who "
    "they are."
)
_LEADS = {
    Pooling.REVERSES: "Pooling reverses the result. ",
    Pooling.HIDES: "Pooling hides a gap. ",
    Pooling.INFLATES: "Pooling exaggerates the gap. ",
    Pooling.AGREES: "",
}


def sentence(pair: Pair, within: Stratified) -> str:
    by, combined = quoted(within.by), within.combined
    who, other = group_phrase(pair.group), group_phrase(pair.reference)
    if combined.mantel_haenszel is None:
        return (
            f"No value of {by} has both {who} and {other}, with some people selected and some "
            "not, so they cannot be compared within it."
        )
    ratio = combined.ratio.value
    inside = "has no upper bound" if ratio is None else f"is {ratio_text(ratio, 2)}"
    p = p_phrase(combined.mantel_haenszel.p)
    many = f" among {within.comparisons:,} comparisons" * (within.comparisons > 1)
    sure = (
        "more than chance explains" if within.is_clear else f"one that chance could explain{many}"
    )
    varies = " The gap is not the same everywhere, so read each one." * within.varies
    return (
        f"{_LEADS[within.pooling]}Overall, {who} has {ratio_text(pair.ratio, 2)} times the "
        f"selection rate of {other}. Within the same {by}, the ratio {inside}, and the "
        f"difference is {sure} ({p}).{varies}"
    )


def warnings(found: Found) -> list[str]:
    return [sentence(*each) for each in found if each[1].pooling.misleads][:MOST_CHARTS]


def blocks(found: Found) -> Iterator[Block]:
    yield Heading(f"Within each {quoted(found[0][1].by)}")
    yield Paragraph(
        "Adding up jobs or sites that select at different rates can create a gap, hide one or "
        "reverse it. Here each group is set against the audit's reference group in the same "
        f"one. {CAVEAT}"
    )
    yield summary(found)
    telling = [
        each for each in found if each[1].pooling.misleads or each[1].is_clear or each[1].varies
    ]
    for pair, within in (telling or found[:1])[:MOST_CHARTS]:
        yield Heading(f"{pair.group.label} against {pair.reference.label}", 2)
        yield Paragraph(sentence(pair, within), "warning" if within.pooling.misleads else "body")
        yield chart(pair, within)


def chart(pair: Pair, within: Stratified) -> IntervalChart:
    def row(
        label: str, shares: Sequence[Share], ratio: Estimate | None, p: float | None
    ) -> IntervalRow:
        rates = map(share_cell, shares) if shares else ("", "")
        return IntervalRow(label, ratio, (*rates, ratio_cell(ratio), p_cell(p)))

    largest = sorted(within.strata, key=lambda x: -min(x.n, x.reference_n))[:MOST_ROWS]
    rows = [
        row(x.name, (Share(x.k, x.n), Share(x.reference_k, x.reference_n)), x.ratio, x.fisher_p)
        for x in within.strata
        if x in largest
    ]
    both, test = (pair.own, pair.other), within.combined.mantel_haenszel
    cut = len(within.strata) - len(largest)
    return IntervalChart(
        title=f"{pair.group.label} against {pair.reference.label}, by {within.by}",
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
        note="Plain 95% intervals and uncorrected p-values: Fisher's, and in the last row "
        "Mantel and Haenszel's. The limit drawn is four fifths."
        + f" Not drawn, but counted in the totals: {counted(cut, 'smaller one')}."
        * bool(cut),
    )


def summary(found: Found) -> Table:
    def row(pair: Pair, within: Stratified) -> tuple[Cell | str, ...]:
        combined, odds = within.combined, within.combined.odds_ratio.value
        return (
            Cell(pair.group.label, f"against {pair.reference.label}"),
            Cell(ratio_text(pair.ratio), value=pair.ratio),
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


def every_stratum(found: Found) -> Table:
    counts = ("Selected", "Applicants", "Comparison selected", "Comparison applicants")
    return Table(
        "Every job or site",
        (
            *map(Column, ("Group", "Compared with", "Job or site")),
            *numbers(*counts, "Ratio", "Fisher's p"),
        ),
        tuple(
            (
                pair.group.label,
                pair.reference.label,
                x.name,
                *(
                    Cell(f"{count}", value=count, form="count")
                    for count in (x.k, x.n, x.reference_k, x.reference_n)
                ),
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
