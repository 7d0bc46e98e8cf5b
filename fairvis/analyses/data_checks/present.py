"""How the data checks read. Nothing here lists a person's row."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from fairvis.analyses.data_checks.balance import AMPLIFICATION, MISSING_VALUES, OUTCOME_BALANCE
from fairvis.analyses.data_checks.check import CheckResult, CheckStatus
from fairvis.analyses.data_checks.checklist import (
    ALIKE,
    LIKE_FOR_LIKE,
    Checklist,
    found_for,
    worst_first,
)
from fairvis.analyses.data_checks.gaps import LABEL_BIAS, LEGITIMATE_GAP
from fairvis.analyses.data_checks.matching import (
    FLIPSET,
    SITUATION_TESTING,
    FlipsetDifference,
)
from fairvis.analyses.data_checks.options import NAME
from fairvis.analyses.data_checks.proxies import PROXY, ProxyFinding
from fairvis.analyses.data_checks.representation import REPRESENTATION
from fairvis.analyses.groups import labels
from fairvis.analyses.groups.method_notes import correction_note
from fairvis.core.blocks import (
    Block,
    Cell,
    Column,
    Heading,
    IntervalChart,
    IntervalRow,
    Mark,
    Paragraph,
    Presentation,
    Slide,
    Statement,
    Table,
    View,
)
from fairvis.core.findings import CONFIRMED_SYMBOL, Estimate, Finding, Verdict
from fairvis.core.slices import reference_label
from fairvis.core.text import column_words, counted, joined, listed, people, percent, points, quoted
from fairvis.data.features import features_of
from fairvis.models.fitted.proxies import WEAKEST, gives_away
from fairvis.study.analysis import slides_from

TITLE = "Data checks"
MOST_ROWS, MOST_CLUES, MOST_FLIPSETS, MOST_PICTURED = 20, 6, 3, 4
# In the order of a checklist. No tick: finding nothing is not a pass.
MARKS = {
    CheckStatus.FOUND: Mark(CONFIRMED_SYMBOL, "Found", "group"),
    CheckStatus.NOTHING_CONFIRMED: Mark("○", "Nothing confirmed", "muted"),
    CheckStatus.DESCRIBED: Mark("◇", "Described only", "muted"),
    CheckStatus.NOT_RUN: Mark("–", "Could not run", "muted"),
}
_ALIKE = (
    ("Like for like", "Raw gap", "Have a match"),
    "“Have a match” is the share of the group with anyone like them in the other.",
)
# The columns and the note beside a check's gaps. A check that is not here shows only the gap.
_COLUMNS = {
    LABEL_BIAS: _ALIKE,
    LEGITIMATE_GAP: _ALIKE,
    OUTCOME_BALANCE: (("Gap", "Good outcome", "Bad outcome", "Everyone else"), ""),
    MISSING_VALUES: (("Gap", "Missing", "Everyone else"), ""),
    AMPLIFICATION: (("Added gap", "In the labels", "In the decisions"), ""),
    SITUATION_TESTING: _ALIKE,
    FLIPSET: _ALIKE,
}


def present(checklist: Checklist, *, with_codes: bool = True) -> Presentation:
    """Every check's answer, under the code that `only` takes, and then the figures."""
    blocks: list[Block] = []
    for check in checklist.lines:
        codes = checklist.codes_in(check) if with_codes else ()
        blocks += [Heading(title_of(check, codes), 2), statement(check)]
    if drawn := [block for check in checklist.lines for block in figures(check)]:
        blocks += [Heading("The figures", 2), *drawn]
    return Presentation(
        answer=(headline(checklist),), blocks=tuple(blocks), notes=notes_on(checklist)
    )


def section(
    checklist: Checklist, *, is_brief: bool = False, has_adjusted: bool = False
) -> Iterator[Block]:
    """For a report: the checklist and, unless it `is_brief`, the figures of what was found.

    In a report that `has_adjusted` gaps, like for like is theirs to answer.
    """
    checklist = checklist.beside_findings()
    if has_adjusted:
        checklist = checklist.without_like_for_like()
    yield Heading(TITLE, 2 if is_brief else 1)
    yield Paragraph(headline(checklist))
    yield _checklist_table(checklist)
    if has_adjusted:
        yield Paragraph(f"For the gap between people who are alike, see {quoted(LIKE_FOR_LIKE)}.")
    for check in checklist.lines:
        if check.status is CheckStatus.FOUND and not is_brief:
            yield from figures(check)
    if notes := notes_on(checklist):
        yield Paragraph(" ".join(notes), "muted")


def slides(checklist: Checklist) -> Iterator[Slide]:
    """Each check that ran, with those that found something first, and then the whole list."""
    view, checklist = View(page=NAME), checklist.beside_findings()
    for check in in_order(checklist):
        if check.status is not CheckStatus.NOT_RUN:
            said = Presentation(answer=(check.summary, _next(check)), blocks=figures(check))
            yield from slides_from(said, f"Data check: {check.title.lower()}", view)
    table = _checklist_table(checklist)
    table = replace(table, columns=table.columns[:2], rows=tuple(row[:2] for row in table.rows))
    yield Slide(topic="The data checks", sentence=headline(checklist), view=view, table=table)


def headline(checklist: Checklist) -> str:
    ran = [check for check in checklist.lines if check.status is not CheckStatus.NOT_RUN]
    if not ran:
        return "No check could run on this data. Each says what it needs."
    if found := [check.title.lower() for check in ran if check.status is CheckStatus.FOUND]:
        result = f", and {len(found)} found something: {joined(found)}."
    else:
        result = " and confirmed nothing, which does not show that there is nothing to find."
    if others := len(checklist.lines) - len(ran):
        result += f" {counted(others, 'other')} could not run."
    return f"{counted(len(ran), 'check')} ran{result}"


def in_order(checklist: Checklist) -> list[CheckResult]:
    """The lines, from those that found something to those that could not run."""
    return sorted(checklist.lines, key=lambda each: list(MARKS).index(each.status))


def in_brief(check: CheckResult) -> str:
    """A check's result in a few words, such as "found for “Female”"."""
    if check.status is CheckStatus.FOUND:
        return f"found for {listed(found_for(check.findings), most=4)}"
    return MARKS[check.status].words.lower()


def picture(checklist: Checklist) -> tuple[Block, ...]:
    """The worst gaps that the checks confirmed or, with none, the first check's first figure."""
    lines = in_order(checklist)
    gaps = {
        check.title: confirmed
        for check in lines
        if check.code not in (PROXY, REPRESENTATION)
        and (confirmed := [each for each in worst_first(check.findings) if each.confirmed])
    }
    if not gaps:
        return next(filter(None, map(figures, lines)), ())[:1]
    most = max(MOST_PICTURED // len(gaps), 1)
    chart = IntervalChart(
        title="The worst gaps that the checks confirmed",
        measure="points worse off →",
        label_title="Check",
        columns=(Column("Group"), Column("Gap", is_number=True)),
        rows=tuple(_harm_row(title, each) for title, own in gaps.items() for each in own[:most]),
        equal=0,
        unit=100,
        as_bars=True,
        columns_before=1,
    )
    return (chart,)


def _harm_row(title: str, finding: Finding[Any]) -> IntervalRow:
    """A confirmed gap, turned so that more is worse whichever check found it."""
    gap = finding.gap
    assert gap is not None
    low, value, high = sorted(abs(x or 0.0) for x in (gap.low, gap.value, gap.high))
    cells = _compared(finding), f"{points(value)} points"
    return IntervalRow(title, Estimate(value, low, high), cells, tone="group")


def title_of(check: CheckResult, codes: Sequence[str] = ()) -> str:
    name = f"{check.title} [{', '.join(codes)}]" if codes else check.title
    return f"{name}: {MARKS[check.status].words.lower()}"


def statement(check: CheckResult) -> Statement:
    return Statement(check.summary, _next(check), mark=MARKS[check.status])


def figures(check: CheckResult) -> tuple[Block, ...]:
    """A check's charts and, for flipsets, the columns that set counterparts apart."""
    if check.status is CheckStatus.NOT_RUN:
        return ()
    if check.code == REPRESENTATION:
        names = dict.fromkeys(name for finding in check.findings for name in finding.slice)
        return tuple(_shares_chart(name, check.findings) for name in names)
    findings = worst_first(check.findings)
    if check.code == PROXY:
        return tuple(_proxies_chart(finding) for finding in findings if not finding.too_few)
    if check.code == MISSING_VALUES and not findings[0].details.column:
        return ()
    if check.code == ALIKE:
        return tuple(_like_for_like(findings))
    return (_gaps_chart(check.title, findings),)


def _like_for_like(findings: Sequence[Finding[Any]]) -> Iterator[Block]:
    if named := [each for each in findings if each.check == LEGITIMATE_GAP]:
        yield _gaps_chart("Alike in the factors that may rightly count", named)
    if others := [each for each in findings if each.check != LEGITIMATE_GAP]:
        yield _gaps_chart("Alike in every other column", others)
    yield from _flipset_remarks([each for each in findings if each.check == FLIPSET])


def notes_on(checklist: Checklist) -> tuple[str, ...]:
    """The columns that no check looked at, and then each check's notes, each once."""
    proxies = (finding.details for finding in checklist.findings if finding.check == PROXY)
    tried = {name for details in proxies for clue in details.clues for name in clue.columns}
    left_out = features_of(checklist.context.population).left_out
    unused = "; ".join(f"{name} ({why})" for name, why in left_out.items() if name not in tried)
    notes = tuple(dict.fromkeys(note for check in checklist.checks for note in check.notes))
    return (f"Not used as features: {unused}.", *notes) if unused else notes


def _next(check: CheckResult) -> str:
    return f"Next: {check.next_step}" if check.next_step else ""


def _checklist_table(checklist: Checklist) -> Table:
    def row(check: CheckResult) -> tuple[Cell | str, ...]:
        mark, is_found = MARKS[check.status], check.status is CheckStatus.FOUND
        result = Cell(f"{mark.symbol} {mark.words}", is_strong=is_found)
        return check.title, result, Cell(check.summary, _next(check))

    columns = Column("Check"), Column("Result"), Column("What it found, or why it could not run")
    return Table("The checklist", columns, tuple(map(row, in_order(checklist))))


def _gaps_chart(title: str, findings: Sequence[Finding[Any]]) -> IntervalChart:
    titles, note = _COLUMNS.get(findings[0].check, (("Gap",), ""))
    is_rising = findings[0].check == MISSING_VALUES
    # The sentences may tell the bad outcome, whose gap has the other sign.
    what = "gap" if findings[0].check == AMPLIFICATION else "good-outcome gap"
    return IntervalChart(
        title=title + _first_of(findings),
        measure="gap in points · worse →" if is_rising else f"← worse · {what} in points",
        label_title="Group",
        columns=(*_numbers(*titles), Column("Result")),
        rows=tuple(map(_gap_row, findings[:MOST_ROWS])),
        equal=0,
        higher_is_worse=is_rising,
        unit=100,
        note=f"{note} {correction_note(findings[0].details.comparisons)}".strip(),
    )


def _compared(finding: Finding[Any]) -> str:
    """The group, with the column that it lacks or the group that it is set against."""
    label = finding.slice.label
    if finding.check == MISSING_VALUES:
        return f"{label}, in {column_words(finding.details.column)}"
    if finding.reference is not None:
        return f"{label}, against {reference_label(finding.reference)}"
    return label


def _gap_row(finding: Finding[Any]) -> IntervalRow:
    label = finding.slice.label if finding.check == OUTCOME_BALANCE else _compared(finding)
    cells = [Cell(*labels.gap(finding.gap)), *_gap_cells(finding)]
    if finding.too_few:
        few = Verdict.INSUFFICIENT_DATA
        return IntervalRow(
            label, finding.gap, (*cells, f"{few.symbol} {few.words}"), tone=few.value
        )
    return _tested_row(label, finding.gap, cells, finding.confirmed, "No confirmed harm")


def _gap_cells(finding: Finding[Any]) -> list[Cell]:
    details, k, n = finding.details, finding.k or 0, finding.n or 0
    if finding.check not in _COLUMNS:
        return []
    if finding.check in (OUTCOME_BALANCE, MISSING_VALUES):
        own, rest = _rate(finding), _share(details.reference_value)
        bad = _share(None if finding.value is None else 1 - finding.value, people(n - k))
        return [own, bad, rest] if finding.check == OUTCOME_BALANCE else [own, rest]
    if finding.check == AMPLIFICATION:
        gaps = details.label_gap, details.decision_gap
        return [Cell(labels.MISSING if finding.too_few else points(x, signed=True)) for x in gaps]
    matched = _share(details.comparable, f"{n:,} used")
    return [Cell(points(details.raw_gap, signed=True)), matched]


def _proxies_chart(finding: ProxyFinding) -> IntervalChart:
    details, auc = finding.details, Estimate(finding.value, finding.low, finding.high)
    columns = _numbers("AUC", "Tied to it")
    if len(details.groups) > 1:
        columns += (Column("Picks out"),)

    def row(
        label: str, auc: Estimate, group: str, tied: Estimate | None, found: bool
    ) -> IntervalRow:
        ends = ""
        if tied and tied.low and tied.high:
            ends = f"{percent(tied.low)} to {percent(tied.high)}"
        cells = Cell(*labels.ratio(auc)), _share(tied.value if tied else None, ends), group
        return _tested_row(label, auc, cells[: len(columns)], found)

    most = max(MOST_CLUES // 2, min(sum(clue.is_proxy for clue in details.clues), MOST_CLUES))
    note = (
        f"Tested on {finding.n:,} held-out people. An AUC of 0.5 is guessing and 1 is certainty; "
        f"under {WEAKEST} is not counted. “Tied to it” is the share of the column's variation "
        "that lies between the groups."
    )
    if weaker := details.clues[most:]:
        note += f" Not shown: {len(weaker):,} weaker."
    return IntervalChart(
        title=f"What gives away {column_words(details.attribute)}",
        measure="AUC · gives more away →",
        label_title="Column",
        columns=(*columns, Column("Result")),
        rows=(
            row("All columns together", auc, details.group or "", None, gives_away(auc)),
            *(
                row(
                    " with ".join(map(column_words, clue.columns)),
                    clue.auc,
                    clue.group,
                    clue.tied,
                    clue.is_proxy,
                )
                for clue in details.clues[:most]
            ),
        ),
        equal=0.5,
        note=note,
    )


def _shares_chart(name: str, findings: Sequence[Finding[Any]]) -> IntervalChart:
    """Each group against its share of the population or, if that is not known, as a bar."""
    own = sorted((f for f in findings if name in f.slice), key=lambda f: (not f.confirmed, f.k))
    is_known = any(finding.details.population_share for finding in own)

    def row(finding: Finding[Any]) -> IntervalRow:
        label, rate, ratio = finding.slice.label, _rate(finding), Cell(*labels.ratio(finding.ratio))
        if is_known:
            cells = rate, _share(finding.details.population_share), ratio
            return _tested_row(label, finding.ratio, cells, finding.confirmed)
        share = Estimate(finding.value, finding.low, finding.high)
        return IntervalRow(label, share, (rate, ratio), tone="ink")

    columns = _numbers("In the data", "Against the largest")
    if is_known:
        columns = (*_numbers("In the data", "In the population", "Ratio"), Column("Result"))
    return IntervalChart(
        title=f"People by {column_words(name)}{_first_of(own)}",
        measure="← too few · ratio to the population" if is_known else "share of the data, %",
        label_title="Group",
        columns=columns,
        rows=tuple(map(row, own[:MOST_ROWS])),
        equal=1 if is_known else 0,
        higher_is_worse=False,
        unit=1 if is_known else 100,
        as_bars=not is_known,
    )


def _tested_row(
    label: str,
    estimate: Estimate | None,
    cells: Sequence[Cell | str],
    confirmed: bool | None,
    otherwise: str = "Not confirmed",
) -> IntervalRow:
    """A row whose last cell says if it is confirmed. With None, it was not tested."""
    if confirmed:
        result, tone = Cell(f"{CONFIRMED_SYMBOL} Confirmed", is_strong=True), "group"
    else:
        result, tone = (Cell(""), "ink") if confirmed is None else (Cell(otherwise), "muted")
    return IntervalRow(label, estimate, (*cells, result), tone=tone)


def _flipset_remarks(findings: Sequence[Finding[Any]]) -> list[Paragraph]:
    told = [each for each in findings if each.details.differences and not each.too_few]
    return [
        Paragraph(
            f"Of {people(f.details.pairs)} in {quoted(f.slice.label)}, {f.details.worse:,} did "
            f"worse than a counterpart in the other group, and {f.details.better:,} did better. "
            "Those who did worse still differ from their counterparts, most in "
            f"{joined(map(_difference, f.details.differences[:3]))}."
        )
        for f in told[:MOST_FLIPSETS]
    ]


def _difference(each: FlipsetDifference) -> str:
    if each.value is None:
        means = (
            f"{x:,.0f}" if abs(x) >= 100 else f"{x:.3g}" for x in (each.own, each.counterparts)
        )
        return f"{column_words(each.column)} (on average {' against '.join(means)})"
    shares = f"{percent(each.own)} against {percent(each.counterparts)}"
    return f"{column_words(each.column)} ({quoted(each.value)}: {shares})"


def _numbers(*titles: str) -> tuple[Column, ...]:
    return tuple(Column(title, is_number=True) for title in titles)


def _rate(finding: Finding[Any]) -> Cell:
    return Cell(labels.rate(finding), labels.counts(finding))


def _share(share: float | None, detail: str = "") -> Cell:
    return Cell(labels.MISSING) if share is None else Cell(percent(share), detail)


def _first_of(every: Sequence[object]) -> str:
    return f" (the first {MOST_ROWS} of {len(every):,})" if len(every) > MOST_ROWS else ""
