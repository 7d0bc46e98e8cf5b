"""Pricing: what each group paid for the loans that were made, against its control group."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from fairvis.analyses.lending.gaps import (
    Cost,
    GapFinding,
    Gaps,
    Outcome,
    can_compare,
    compare,
    harm,
    is_read,
    joint_of,
    rows_of,
    tally,
    words,
)
from fairvis.analyses.lending.gaps.factors import for_price
from fairvis.analyses.lending.part import PRICING, TITLES
from fairvis.analyses.lending.pricing_terms import average_loan, cost_of, terms_for
from fairvis.core.blocks import Cell, Column, IntervalChart, IntervalRow, Presentation, Table
from fairvis.core.errors import CannotRunError
from fairvis.core.findings import Estimate
from fairvis.core.progress import Progress, unwatched
from fairvis.core.settings import Settings
from fairvis.core.text import counted, joined
from fairvis.data.loan_book import LoanBook, Price
from fairvis.models.fitted.adjusted.problem import FEWEST

# A cleared group's gap is surely under so many basis points or, for a fee on loans of unknown
# size, under this share of the control group's fee.
_MARGIN, _MARGIN_SHARE = 10, 0.05
_BASIS_POINT = "100 basis points are one percentage point."


def why_not(book: LoanBook) -> str:
    """What keeps prices from being compared, or "" if nothing does."""
    if not book.prices:
        return "The file has no prices. Add each loan's rate, spread, fees or dealer markup."
    if not _comparable(book):
        return "Too few loans with a price went to a group and to its control group."
    return ""


def measure(
    book: LoanBook,
    factors: Sequence[str],
    settings: Settings,
    risk_share: float = 1.0,
    progress: Progress = unwatched,
) -> Gaps:
    """The gaps in every price. Raises CannotRunError with `why_not`, if it gives a reason."""
    if reason := why_not(book):
        raise CannotRunError(reason)
    used, dropped = for_price(book, factors)
    prices = _comparable(book)
    outcomes = [
        Outcome(
            metric=price.name,
            kind="amount",
            values=price.values,
            factors=used,
            terms=terms_for(book, price),
            margin=partial(_margin, price, average_loan(book, ~np.isnan(price.values))),
            higher_is_worse=price.higher_is_worse,
        )
        for price in prices
    ]
    found = compare(
        book, PRICING, outcomes, settings, risk_share, progress, has_named_factors=bool(factors)
    )
    findings, voice = [_in_money(book, _discreet(each)) for each in found], _voice(book)
    reasons = {
        "it was denied": book.is_denied,
        "the lender made no loan": ~book.is_made,
        "the loan has no price": np.logical_and.reduce([np.isnan(p.values) for p in prices]),
    }
    analysed, left_out = tally(book, reasons)
    dropped += [
        f"Too few loans have a {p.label} to compare." for p in book.prices if p not in prices
    ]
    return Gaps(
        book=book,
        findings=tuple(replace(f, summary=words.summary(book, f, voice)) for f in findings),
        joint=tuple(each for outcome in outcomes for each in joint_of(book, outcome)),
        factors=tuple(each.name for each in used),
        dropped=tuple(dropped),
        analysed=analysed,
        left_out=left_out,
    )


def present(part: Gaps) -> Presentation:
    """The answer, its chart, and tables of the groups and the products."""
    answer = words.answer(part, _voice(part.book))
    chart = _chart(part)
    return Presentation(
        title=TITLES[PRICING],
        answer=answer,
        verdict=part.verdict,
        warnings=words.warnings(part, answer),
        blocks=(*([chart] if chart.rows else []), *_groups(part), *_products(part)),
        notes=(*words.notes(part), *_held(part), *filter(None, (p.how for p in part.book.prices))),
    )


def method(part: Gaps) -> tuple[str, ...]:
    """How the figures were reached."""
    return (
        "Only loans that were made have a price. The gap after factors comes from a least-squares "
        "regression of the price on the group, the credit factors, the product and the loan's own "
        "terms. Each product also has a regression of its own. Holding the product equal cannot "
        "show whether a group was steered to a dearer one.",
        *words.shared_method(part, f"{_MARGIN} basis points"),
        "A gap in a rate is put in money as the extra level payments over each loan's full term, "
        "with no early repayment or discounting or, if terms are not known, as a year's interest. "
        "A fee is paid once, and its basis points are of the group's average loan. A rate and a "
        "spread or markup measure the same money: do not add them up.",
    )


def full_table(part: Gaps) -> Table:
    """Every price for every group in every product, which is too long for a page."""
    rows: tuple[tuple[Cell | str, ...], ...] = tuple(
        (
            each.details.product or words.ALL_PRODUCTS,
            words.capital(_price(part.book, each).label),
            *_figures(part.book, each),
        )
        for each in part.findings
    )
    columns = (Column("Product"), Column("Price"), *_columns(part))
    return Table("Prices at every focal point", columns, rows)


def _comparable(book: LoanBook) -> list[Price]:
    return [price for price in book.prices if can_compare(book, ~np.isnan(price.values))]


def _price(book: LoanBook, finding: GapFinding) -> Price:
    return next(price for price in book.prices if price.name == finding.metric)


def _margin(price: Price, loan: float | None, control_value: float) -> float:
    if price.unit == "percent":
        return _MARGIN / 100
    return _MARGIN_SHARE * abs(control_value) if loan is None else _MARGIN * loan / 10_000


def _discreet(finding: GapFinding) -> GapFinding:
    """Without the average of a handful of loans, which would give their prices away."""
    if (finding.n or 0) < FEWEST:
        details = replace(finding.details, raw=None)
        finding = replace(finding, value=None, low=None, high=None, details=details)
    if finding.details.control_n < FEWEST:
        # A fee's margin may be a share of the control group's average.
        details = replace(finding.details, raw=None, control_value=None, margin=0.0)
        finding = replace(finding, details=details)
    return finding


def _in_money(book: LoanBook, finding: GapFinding) -> GapFinding:
    """With its gaps in basis points, and its cost if the group is the worse off."""
    price, details = _price(book, finding), finding.details
    rows = rows_of(book, finding) & ~np.isnan(price.values)
    scale = 100.0
    if price.unit == "money":
        loan = average_loan(book, rows)
        scale = 0.0 if loan is None else 10_000 / loan
    if scale:
        raw, gap = (words.times(each, scale) for each in (details.raw, finding.gap))
        details = replace(details, raw_basis_points=raw, basis_points=gap)
    if (size := harm(finding, finding.gap).value or 0) > 0:
        details = replace(details, cost=cost_of(book, price, rows, size))
    return replace(finding, details=details)


def _basis_points(gap: float, *, signed: bool = True) -> str:
    size = f"{abs(gap):,.{1 if abs(gap) < 9.95 else 0}f}"
    return f"{'+' if gap > 0 else '−'}{size}" if signed and size != "0.0" else size


def _money(book: LoanBook, value: float, *, signed: bool = False) -> str:
    """To the whole unit, unless that would hide it."""
    size = f"{book.currency}{abs(value):,.{2 if 0 < abs(value) < 10 else 0}f}"
    return f"−{size}" if value < 0 else f"+{size}" if signed and value > 0 else size


def _about(book: LoanBook, value: float) -> str:
    """An estimated cost, to three figures."""
    return _money(book, float(f"{value:.3g}"))


def _value(book: LoanBook, price: Price, value: float | None) -> str:
    if value is None:
        return words.NONE
    return _money(book, value) if price.unit == "money" else f"{value:.2f}%".replace("-", "−")


def _voice(book: LoanBook) -> words.Voice:
    def size(finding: GapFinding, gap: float) -> str:
        price = _price(book, finding)
        if price.unit == "money":
            return f"{_money(book, abs(gap))} in {price.label}"
        return f"{_basis_points(gap * 100, signed=False)} basis points in {price.label}"

    def happened(finding: GapFinding) -> str:
        price = _price(book, finding)
        own, other = (words.who(finding, "borrowers", of_control=each) for each in (False, True))
        ours, theirs = (
            _value(book, price, x) for x in (finding.value, finding.details.control_value)
        )
        return f"the {price.label} averaged {ours} for {own}, against {theirs} for {other}"

    def remains(finding: GapFinding) -> str:
        price = _price(book, finding)
        much, _, label = size(finding, (finding.gap and finding.gap.value) or 0).partition(" in ")
        did = f"paid {much} more" if price.higher_is_worse else f"got {much} less"
        return f"{did} in {label} than {words.who(finding, 'borrowers', of_control=True)}"

    def follows(finding: GapFinding) -> str:
        if (cost := finding.details.cost) is None:
            return f"In all, {happened(finding)}."
        loans = counted(finding.n or 0, "loan")
        loans = f"an estimated {loans}" if finding.details.is_estimated else f"their {loans}"
        return (
            f"That is about {_about(book, cost.each)} a borrower {cost.assumption}, or "
            f"{_about(book, cost.total)} on {loans}."
        )

    return words.Voice(
        people="borrowers",
        topic="prices",
        size=size,
        happened=happened,
        remains=remains,
        follows=follows,
    )


def _held(part: Gaps) -> Iterator[str]:
    prices: dict[tuple[str, ...], dict[str, None]] = {}
    for each in part.findings:
        if each.details.product is None and each.details.held:
            prices.setdefault(each.details.held, {})[_price(part.book, each).label] = None
    for held, labels in prices.items():
        yield f"Held equal for the {joined(labels)}: {', '.join(held)}."


def _gap(book: LoanBook, price: Price, gap: Estimate | None, *, is_strong: bool = False) -> Cell:
    """In basis points, or in money for a fee."""
    if price.unit == "money":
        return words.gap_cell(gap, partial(_money, book, signed=True), is_strong=is_strong)
    cell = words.gap_cell(words.times(gap, 100), _basis_points, is_strong=is_strong)
    return cell if cell.value is None else replace(cell, text=f"{cell.text} bp")


def _chart(part: Gaps) -> IntervalChart:
    """The leading price for every group, with the gaps that remain in any other on its scale."""
    book = part.book
    lead = (part.flagged or part.overall)[0]
    first, in_points = _price(book, lead), lead.details.basis_points is not None
    in_points |= first.unit == "percent"
    found = [
        each
        for each in words.charted(part, first.name)
        if each.metric == first.name
        or (
            in_points
            and each.details.basis_points
            and each.details.higher_is_worse == first.higher_is_worse
        )
    ]
    is_mixed, rows = any(each.metric != first.name for each in found), []
    for each in found:
        details, price = each.details, _price(book, each)
        theirs = _value(book, price, details.control_value)
        cells = (
            Cell(_value(book, price, each.value), f"against {theirs}", each.value),
            replace(_gap(book, price, details.raw), detail=""),
            _gap(book, price, each.gap, is_strong=True),
        )
        gap = details.basis_points if in_points else each.gap
        detail = words.capital(price.label) if is_mixed else ""
        rows.append((each, IntervalRow(details.group, gap, cells, detail=detail)))
    unit = "basis points" if first.unit == "percent" else "basis points of the loan"
    side = "higher" if first.higher_is_worse else "lower"
    return words.chart(
        part,
        f"{'Prices' if is_mixed else words.capital(first.label)} against the control group",
        f"Gap in {unit if in_points else book.currency} ({side} is worse)",
        "Average",
        rows,
        higher_is_worse=first.higher_is_worse,
    )


def _columns(part: Gaps) -> tuple[Column, ...]:
    return (
        Column("Group"),
        Column("Average", True),
        Column("Control group", True),
        Column("Raw gap", True, meaning=_BASIS_POINT),
        Column(words.adjusted_title(part), True, meaning=_BASIS_POINT),
        Column("In money", True, meaning="For a confirmed gap: each borrower, and all of them."),
        Column("Result"),
    )


def _average(book: LoanBook, price: Price, value: float | None, loans: int) -> Cell:
    """The average of a handful of loans would give their prices away."""
    shown = value if loans >= FEWEST else None
    return Cell(_value(book, price, shown), counted(loans, "loan"), shown)


def _figures(book: LoanBook, finding: GapFinding) -> tuple[Cell, ...]:
    details, price = finding.details, _price(book, finding)
    raw, gap = (details.raw, finding.gap) if is_read(finding) else (None, None)
    after, money = _gap(book, price, gap, is_strong=True), Cell(words.NONE)
    share = details.basis_points.value if details.basis_points else None
    if price.unit == "money" and gap is not None and share is not None:
        after = replace(after, detail=f"{after.detail}; {_basis_points(share)} bp of the loan")
    if cost := _confirmed_cost(finding):
        money = Cell(
            f"{_about(book, cost.each)} each", f"{_about(book, cost.total)} in all", cost.each
        )
    return (
        Cell(details.group, words.against(finding)),
        _average(book, price, finding.value, finding.n or 0),
        _average(book, price, details.control_value, details.control_n),
        _gap(book, price, raw),
        after,
        money,
        words.result_cell(finding),
    )


def _confirmed_cost(finding: GapFinding) -> Cost | None:
    return finding.details.cost if finding.flagged and finding.details.factors else None


def _without_empty_money(table: Table, findings: Sequence[GapFinding]) -> Table:
    """The column of money is the last but one."""
    if any(map(_confirmed_cost, findings)):
        return table
    rows = tuple((*row[:-2], row[-1]) for row in table.rows)
    return replace(table, columns=(*table.columns[:-2], table.columns[-1]), rows=rows)


def _money_note(findings: Sequence[GapFinding]) -> str:
    costs = map(_confirmed_cost, findings)
    assumptions = dict.fromkeys(cost.assumption for cost in costs if cost)
    return f"The money is {joined(assumptions, 'or')}." if assumptions else ""


def _groups(part: Gaps) -> Iterator[Table]:
    """A table for each price. Groups that are too small are named once, under the first."""
    book, overall = part.book, part.overall
    for at, price in enumerate(_comparable(book)):
        own = [f for f in overall if f.metric == price.name and (not at or is_read(f))]
        rows: list[tuple[Cell | str, ...]] = [_figures(book, each) for each in own]
        for each in (each for each in part.joint if each.metric == price.name):
            average = _average(book, price, each.value, each.n)
            rows.append(
                (
                    Cell("Joint applications", f"by {each.basis}"),
                    average,
                    *[words.NONE] * 4,
                    "Kept apart",
                )
            )
        note = f"A basis point (bp) is 0.01 of a percentage point. {_money_note(own)}".strip()
        title = f"{words.capital(price.label)} by group"
        yield _without_empty_money(
            Table(title, _columns(part), tuple(rows), note, is_aside=True), own
        )


def _products(part: Gaps) -> Iterator[Table]:
    book, found = part.book, words.by_product(part)
    if found:
        said = (
            "Each product's confirmed gaps or, if it has none, its widest.",
            _money_note(found),
            words.small_products(part, found),
        )
        rows = tuple(
            (Cell(str(f.details.product), words.capital(_price(book, f).label)), *_figures(book, f))
            for f in found
        )
        columns = (Column("Product"), *_columns(part))
        note = " ".join(filter(None, said))
        table = Table("Prices by product and purpose", columns, rows, note, is_aside=True)
        yield _without_empty_money(table, found)
