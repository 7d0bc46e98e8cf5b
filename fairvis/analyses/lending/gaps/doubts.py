"""What a lender's file leaves open about a gap: blank decisions, blank factors and blank prices."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from fairvis.analyses.groups.blank_gaps import allowing_for_blanks
from fairvis.analyses.groups.missing import NOTABLE_GAP, attendance
from fairvis.core.arrays import Flags, Floats, Ints
from fairvis.core.findings import Doubt, Withholds
from fairvis.core.settings import Settings
from fairvis.core.slices import Slice
from fairvis.core.text import column_words, percent, quoted
from fairvis.data.estimated import estimated_doubt
from fairvis.data.loan_book import Basis, LoanBook
from fairvis.data.spelling import key
from fairvis.models.fitted.adjusted.factors import Factor
from fairvis.models.fitted.adjusted.flexible import CheckedGap
from fairvis.models.fitted.adjusted.gap import GroupGap, gap_between
from fairvis.models.fitted.adjusted.problem import GapProblem
from fairvis.models.fitted.adjusted.stand_ins import suspect_factors
from fairvis.stats.intervals import critical_value, mover_gap, wilson

BLANKS_FOLLOW_DECISION, BLANK_PRICES = "blanks_follow_decision", "blank_prices"
UNDECIDED = "undecided"
# Two shares of blanks differ if they are this many standard errors apart, and by this much.
_SURELY, _UNEVEN_FACTOR, _UNEVEN_PRICE = 3, 0.02, 0.05


def of_data(
    book: LoanBook, basis: Basis, problem: GapProblem, settings: Settings
) -> Iterator[Doubt]:
    """The population's own doubts that bear on this basis, and that of a guessed attribute."""
    columns = set(basis.columns)
    for doubt in book.population.doubts:
        about = {*doubt.attributes, *doubt.slice}
        if (not about or about & columns) and problem.metric in (doubt.metrics or [problem.metric]):
            yield doubt
    inferred = set(map(key, settings.inferred))
    yield from (estimated_doubt(name) for name in basis.columns if key(name) in inferred)


def with_stand_ins(
    problem: GapProblem, gaps: Sequence[CheckedGap], comparisons: int
) -> list[CheckedGap]:
    """The gaps, with a doubt where a suspect factor is all that keeps one from being confirmed."""
    doubts = [doubt for each in suspect_factors(problem, comparisons) for doubt in each.doubts]
    return [_with(each, *(d for d in doubts if d.slice == each.gap.group)) for each in gaps]


def allowing_for_missing(
    book: LoanBook, basis: Basis, problem: GapProblem, gaps: Sequence[CheckedGap], comparisons: int
) -> list[CheckedGap]:
    """The gaps, with whatever the file's blanks keep them from saying."""
    if problem.refusal is not None:
        return list(gaps)
    if problem.kind != "yes_no":
        return [_with(each, *_blank_prices(book, basis, problem, each.gap)) for each in gaps]
    found = [_with_blank_decisions(book, basis, problem, each) for each in gaps]
    # The same rows for every basis, so that one file gives one answer.
    products = book.products.codes
    rows = np.flatnonzero(book.is_decided & np.isin(products, products[problem.rows]))
    linked = [each for each in problem.factors if _follows_decision(book, rows, each)]
    if not linked:
        return found
    is_blank = np.logical_or.reduce([each.is_unknown(problem.rows) for each in linked])
    complete = problem.only(~is_blank)
    denied, approved = _blank_shares(book, rows, linked[0].is_unknown(rows))
    reason = (
        f"{quoted(column_words(linked[0].name))} is blank for {percent(denied)} of denials and "
        f"{percent(approved)} of approvals"
    )
    clears = Doubt(
        code=BLANKS_FOLLOW_DECISION,
        reason=f"{reason}, which could hide a gap. Until it is filled in, no group is cleared on "
        "denials.",
    )
    accuses = Doubt(
        code=BLANKS_FOLLOW_DECISION,
        reason=f"{reason}, which could be all that makes the gap. Fill it in to settle this.",
        withholds=Withholds.BOTH,
    )
    for at, each in enumerate(found):
        if not each.confirmed:
            found[at] = _with(each, clears)
        elif not _holds_without_blanks(problem, complete, each.gap, comparisons):
            found[at] = _with(each, accuses)
    return found


def _with(gap: CheckedGap, *doubts: Doubt) -> CheckedGap:
    confirmed = gap.confirmed and not any(each.bars_accusation for each in doubts)
    return replace(gap, doubts=(*gap.doubts, *doubts), confirmed=confirmed)


def _blank_shares(book: LoanBook, rows: Ints, is_blank: Flags) -> tuple[float, float]:
    """The share of denials with a blank, and of approvals."""
    mass, is_denied = book.population.people_by_row[rows], book.is_denied[rows]
    denied, approved = mass * is_denied, mass * ~is_denied
    first, second = (
        float(each @ is_blank / max(each.sum(), 1e-300)) for each in (denied, approved)
    )
    return first, second


def _follows_decision(book: LoanBook, rows: Ints, factor: Factor) -> bool:
    """Whether its blanks go with the decision within products, by Mantel and Haenszel's test."""
    is_blank, mass = factor.is_unknown(rows), book.population.people_by_row[rows]
    products, is_denied = book.products.codes[rows], book.is_denied[rows]
    denied, approved = _blank_shares(book, rows, is_blank)
    if abs(denied - approved) < _UNEVEN_FACTOR:
        return False
    size = np.maximum(np.bincount(products, mass), 1e-9)
    blank, denials = (np.bincount(products, mass * x) / size for x in (is_blank, is_denied))
    excess = float(mass @ (is_blank & is_denied) - size @ (blank * denials))
    variance = float(size @ (blank * (1 - blank) * denials * (1 - denials)))
    return variance > 1e-9 and abs(excess) > _SURELY * variance**0.5


def _holds_without_blanks(
    problem: GapProblem, complete: GapProblem, gap: GroupGap, comparisons: int
) -> bool:
    """Whether the gap is confirmed among the complete files, and not made by picking them.

    If the control group's denials are the ones left blank, dropping them raises the raw odds
    ratio, and the adjusted one by as much. That rise is taken off again.
    """
    known = gap_between(complete, gap.code, gap.against, comparisons)
    if not known.confirmed or known.coefficient is None or known.standard_error is None:
        return False
    rise = max(_log_odds_ratio(known) - _log_odds_ratio(gap), 0)
    return known.coefficient - rise > critical_value(comparisons) * known.standard_error


def _log_odds_ratio(gap: GroupGap) -> float:
    own, other = (min(max(each or 0, 1e-4), 1 - 1e-4) for each in gap.values)
    return math.log((1 - own) / own * other / (1 - other))


def _with_blank_decisions(
    book: LoanBook, basis: Basis, problem: GapProblem, checked: CheckedGap
) -> CheckedGap:
    """Undecided rows are counted by the file's own columns, so each group is found in those."""
    population, gap = book.population, checked.gap
    if population.left_out is None or basis.is_estimated:
        return checked
    for name in (each for each in basis.columns if each in population.roles.protected):
        attribute = population.attribute(name)
        own, other = (
            int(np.bincount(attribute.codes[basis.codes == code] + 1).argmax()) - 1
            for code in (gap.code, gap.against)
        )
        if own != other and min(own, other) >= 0:
            group, reference = (Slice({name: attribute.values[code]}) for code in (own, other))
            renamed = replace(checked, gap=replace(gap, group=group, reference=reference))
            allowed = replace(allowing_for_blanks(population, problem, renamed), gap=gap)
            return _with(allowed, *_undecided(book, group, reference))
    return checked


def _undecided(book: LoanBook, group: Slice, reference: Slice) -> Iterator[Doubt]:
    """No pass if surely far more of a group's applications ended without a decision."""
    seen = attendance(book.population, list(group))
    if seen is None or not {group, reference} <= set(seen.slices):
        return
    places = [seen.slices.index(each) for each in (group, reference)]
    sizes = (seen.analysed + seen.left_out)[places]
    shares = (seen.left_out - seen.blank)[places] / sizes
    own, other = (wilson(shares[[at]], sizes[[at]], critical_value()) for at in (0, 1))
    if mover_gap(own, other).low[0] > NOTABLE_GAP:
        yield Doubt(
            code=UNDECIDED,
            reason=f"{percent(shares[0])} of the applications from {quoted(group.label)} ended "
            f"without a decision, against {percent(shares[1])} from {quoted(reference.label)}. "
            "Denials could lie among them, so the group is not cleared. Read some of those files.",
        )


def _blank_prices(
    book: LoanBook, basis: Basis, problem: GapProblem, gap: GroupGap
) -> Iterator[Doubt]:
    """No pass if most of a group's loans have no price, or surely more than the other's do."""
    products, people = book.products.codes, book.population.people_by_row
    is_due = book.is_made & np.isin(products, products[problem.rows])
    codes = [gap.code, gap.against]
    made: Floats = np.array([people[is_due & (basis.codes == code)].sum() for code in codes])
    if not made.all():
        return
    own, other = shares = np.clip(1 - problem.estimates.n[codes] / made, 0, 1)
    error = float((shares * (1 - shares) / made).sum()) ** 0.5
    if shares.max() > 0.5 or abs(own - other) > max(_SURELY * error, _UNEVEN_PRICE):
        yield Doubt(
            code=BLANK_PRICES,
            reason=f"A price is blank for {percent(own)} of the loans to "
            f"{quoted(basis.labels[gap.code])} and {percent(other)} of those to "
            f"{quoted(basis.labels[gap.against])}, so the group cannot be cleared. Fill them in.",
        )
