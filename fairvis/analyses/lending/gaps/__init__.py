"""What underwriting and pricing share: each group against its control group, at every focal point.

A focal point is one prohibited basis group, in one product or over all of them. Every gap here is
the group's figure less the control group's: in the denial rate, or in the price's own unit.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from fairvis.analyses.lending.gaps import doubts as gaps_doubts
from fairvis.core.arrays import Flags, Floats
from fairvis.core.findings import UNDEFINED, Doubt, Estimate, Finding, Verdict, Withholds
from fairvis.core.plain import OPTIONAL
from fairvis.core.progress import Progress
from fairvis.core.settings import Settings
from fairvis.core.slices import EVERYONE, Slice
from fairvis.data.loan_book import Basis, LoanBook
from fairvis.data.loans.bases import AGE
from fairvis.metrics.catalogue import SELECTION_RATE
from fairvis.metrics.tasks.regression import MEAN_OUTCOME
from fairvis.models.fitted.adjusted.factors import Factor
from fairvis.models.fitted.adjusted.flexible import CheckedGap, checked_gaps
from fairvis.models.fitted.adjusted.gap import GroupGap, fit_gaps, gap_between
from fairvis.models.fitted.adjusted.problem import FEWEST, GapProblem, whole_people
from fairvis.stats.intervals import critical_value

PRODUCT = "product"
NO_FACTORS, IN_ONE_PRODUCT, UNKNOWN_GROUP = "no_factors", "in_one_product", "unknown_group"
_HELD_PRODUCT = "product and purpose"
NAME_THE_FACTORS = "Name the credit factors that the lender goes by, to see what remains of a gap."


@dataclass(frozen=True, eq=False, kw_only=True)
class Outcome:
    """A denial (1 or 0) or a price for each of the book's rows, with NaN where it has none.

    `factors` are the user's, and `terms` those of the loan that are held equal in any case. Given
    the control group's figure, `margin` is the greatest gap at which a group is cleared.
    """

    metric: str
    kind: Literal["yes_no", "amount"]
    values: Floats
    factors: tuple[Factor, ...]
    margin: Callable[[float], float]
    terms: tuple[Factor, ...] = ()
    higher_is_worse: bool = True


@dataclass(frozen=True, kw_only=True)
class Cost:
    """What a gap in a price comes to in money, for the average borrower and for all of them."""

    each: float
    total: float
    assumption: str


@dataclass(frozen=True, kw_only=True)
class GapDetails:
    """`group` and `control` are labels. `product` is None for the gap over all products.

    `raw` is the gap before anything is held equal, and `cautious` the finding's gap with an
    interval that allows for both models. A group is cleared only if that stays within `margin`.
    `factors` are the user's, and `held` the rest of what is held equal. A finding that `is_reverse`
    is the control group's own, against a group that is treated better. Without a gap, `undefined`
    says why. The odds are those of denial.
    """

    basis: str
    group: str
    control: str
    product: str | None
    is_estimated: bool
    is_reverse: bool
    higher_is_worse: bool
    control_k: int | None
    control_n: int
    control_value: float | None
    raw: Estimate | None
    cautious: Estimate | None
    margin: float
    factors: tuple[str, ...]
    held: tuple[str, ...]
    coefficient: float | None
    standard_error: float | None
    comparisons: int
    undefined: str | None
    raw_odds_ratio: Estimate | None = field(default=None, metadata=OPTIONAL)
    odds_ratio: Estimate | None = field(default=None, metadata=OPTIONAL)
    raw_basis_points: Estimate | None = field(default=None, metadata=OPTIONAL)
    basis_points: Estimate | None = field(default=None, metadata=OPTIONAL)
    cost: Cost | None = field(default=None, metadata=OPTIONAL)


GapFinding = Finding[GapDetails]


@dataclass(frozen=True, kw_only=True)
class Joint:
    """The `n` joint applications on one basis, with their denial rate or average price."""

    basis: str
    metric: str
    n: int
    value: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Gaps:
    """A part's result. `analysed` and `left_out` add up to the book's rows.

    `factors` are the user's that were used, and `dropped` has a sentence on each of the others.
    """

    book: LoanBook = field(repr=False)
    findings: tuple[GapFinding, ...]
    joint: tuple[Joint, ...]
    factors: tuple[str, ...]
    dropped: tuple[str, ...]
    analysed: int
    left_out: Mapping[str, int]

    @property
    def overall(self) -> list[GapFinding]:
        """The findings over all products, worst first."""
        return worst_first(each for each in self.findings if each.details.product is None)

    @property
    def flagged(self) -> list[GapFinding]:
        """Worst first, and those over all products before those in one."""
        return worst_first(each for each in self.findings if each.flagged)

    @property
    def verdict(self) -> Verdict:
        """A pass takes every group that is large enough to judge. A raw gap settles nothing."""
        if self.flagged:
            return Verdict.FAIL if self.factors else Verdict.INCONCLUSIVE
        verdicts = {each.verdict for each in self.overall if not each.too_few}
        if not verdicts:
            return Verdict.INSUFFICIENT_DATA
        return Verdict.PASS if verdicts == {Verdict.PASS} else Verdict.INCONCLUSIVE


def harm(finding: GapFinding, gap: Estimate | None) -> Estimate:
    """One of a finding's gaps, signed so that above zero is worse for the group."""
    if gap is None:
        return UNDEFINED
    return gap if finding.details.higher_is_worse else -gap


def is_read(finding: GapFinding) -> bool:
    """Whether its gap is worth reading: it has enough people, or decisive evidence."""
    return not finding.too_few or finding.flagged


def worst_first(findings: Iterable[GapFinding]) -> list[GapFinding]:
    """Confirmed gaps, open ones, cleared ones and small groups. Each outcome keeps its place."""
    listed = list(findings)
    metrics = list(dict.fromkeys(each.metric for each in listed))

    def place(finding: GapFinding) -> tuple[float, ...]:
        details, gap = finding.details, harm(finding, finding.gap)
        simplest = details.is_reverse, details.product is not None, metrics.index(finding.metric)
        if finding.flagged:
            return 0, *simplest, -(gap.low or 0)
        if finding.too_few:
            return 3, *simplest, -(finding.n or 0)
        rank = 2 if finding.verdict is Verdict.PASS else 1
        return rank, *simplest, math.inf if gap.value is None else -gap.value

    return sorted(listed, key=place)


def can_compare(book: LoanBook, rows: Flags) -> bool:
    """Whether these rows hold a control group and another, each with enough people for a gap."""
    for basis in book.bases:
        known = rows & (basis.codes >= 0)
        sizes = np.bincount(
            basis.codes[known], book.population.people_by_row[known], len(basis.groups)
        )
        if min(sizes[basis.control], sizes[list(basis.compared)].max()) >= FEWEST:
            return True
    return False


def tally(book: LoanBook, reasons: Mapping[str, Flags]) -> tuple[int, dict[str, int]]:
    """The applications that were used, and the others, each under the first reason that fits."""
    is_unknown = np.logical_and.reduce([basis.codes < 0 for basis in book.bases])
    left, counts = np.ones(len(is_unknown), dtype=bool), {}
    for why, rows in {**reasons, "the applicant's group is not known": is_unknown}.items():
        if size := book.population.people_in(left & rows):
            counts[why] = size
        left = left & ~rows
    return book.population.people_in(left), counts


def joint_of(book: LoanBook, outcome: Outcome) -> Iterator[Joint]:
    """The joint applications, which are counted and enter no comparison."""
    population = book.population
    for basis in book.bases:
        rows = np.isin(basis.codes, basis.apart) & ~np.isnan(outcome.values)
        if size := population.people_in(rows):
            value = float(np.average(outcome.values[rows], weights=mass_of(book)[rows]))
            yield Joint(basis=basis.name, metric=outcome.metric, n=size, value=value)


def mass_of(book: LoanBook) -> Floats:
    """What each row weighs in an average."""
    people, weight = book.population.people_by_row, book.population.weight
    return people if weight is None else people * weight


def rows_of(book: LoanBook, finding: GapFinding) -> Flags:
    """The rows of a finding's group and product."""
    details = finding.details
    basis = next(b for b in book.bases if b.groups[0].keys() <= finding.slice.keys())
    rows: Flags = basis.codes == next(
        at for at, group in enumerate(basis.groups) if group.items() <= finding.slice.items()
    )
    if details.product is None:
        return rows
    return np.asarray(rows & (book.products.codes == book.products.names.index(details.product)))


@dataclass(frozen=True, eq=False)
class _Comparison:
    """One regression: an outcome on one basis, in one product or over all."""

    outcome: Outcome
    basis: Basis
    product: str | None
    problem: GapProblem


def compare(
    book: LoanBook,
    check: str,
    outcomes: Sequence[Outcome],
    settings: Settings,
    risk_share: float,
    progress: Progress,
    *,
    has_named_factors: bool,
) -> tuple[GapFinding, ...]:
    """A finding, as yet without its summary, for every focal point of each outcome.

    The gaps over all products get half of the `risk_share` and those within products the other
    half, which Bonferroni's correction divides among them.
    """
    every = [each for outcome in outcomes for each in _comparisons(book, outcome, settings)]
    tests = {
        is_overall: sum(_tests(e.problem) for e in every if (e.product is None) == is_overall)
        for is_overall in (True, False)
    }
    share = risk_share * settings.risk_share / max(sum(map(bool, tests.values())), 1)
    found: list[GapFinding] = []
    for at, each in enumerate(every):
        progress(at / len(every), f"Comparing {check} like for like")
        comparisons = settings.looks
        if settings.correction != "none":
            comparisons = math.ceil(
                max(tests[each.product is None], 1) * comparisons / share - 1e-9
            )
        doubts = (
            *gaps_doubts.of_data(book, each.basis, each.problem, settings),
            *_unadjusted(each.outcome, has_named_factors),
            *_of_unknown_group(book, each),
        )
        for gap in _checked(book, each, comparisons):
            found.append(_finding(check, each, gap, comparisons, (*gap.doubts, *doubts)))
    return tuple(_surviving_products(found))


def _problem(
    book: LoanBook, outcome: Outcome, basis: Basis, factors: Iterable[Factor], min_cell: int
) -> GapProblem:
    """Everyone with this outcome and a group, but for the joint applications."""
    population = book.population
    is_used = (basis.codes >= 0) & ~np.isin(basis.codes, basis.apart)
    rows = np.flatnonzero(is_used & ~np.isnan(outcome.values) & (mass_of(book) > 0))
    unit, count, weight = population.person, population.count, population.weight
    problem = GapProblem(
        rows=rows,
        outcome=outcome.values[rows],
        kind=outcome.kind,
        group=basis.codes[rows],
        groups=basis.groups,
        reference=basis.control,
        factors=tuple(factors),
        adverse=outcome.higher_is_worse,
        unit=None if unit is None else unit[rows],
        count=None if count is None else count[rows],
        weight=None if weight is None else weight[rows],
        metric=SELECTION_RATE if outcome.kind == "yes_no" else MEAN_OUTCOME,
        min_cell=min_cell,
    )
    return whole_people(problem, population)


def _comparisons(book: LoanBook, outcome: Outcome, settings: Settings) -> Iterator[_Comparison]:
    products = book.products
    has_products = len(np.unique(products.codes[~np.isnan(outcome.values)])) > 1
    product = Factor(_HELD_PRODUCT, "categories", "", products.codes, products.names)
    for basis in book.bases:
        factors = [f for f in (*outcome.factors, *outcome.terms) if f.name not in basis.columns]
        whole = _problem(book, outcome, basis, factors, settings.min_cell)
        if not len(whole.rows):
            continue
        if not has_products:
            yield _Comparison(outcome, basis, None, _if_testable(whole))
            continue
        yield _Comparison(
            outcome, basis, None, _if_testable(whole.with_factors([*factors, product]))
        )
        codes = products.codes[whole.rows]
        for code in np.unique(codes).tolist():
            part = _if_testable(whole.only(codes == code))
            yield _Comparison(outcome, basis, products.names[code], part)


def _tests(problem: GapProblem) -> int:
    """How many groups can be set against the control group."""
    is_tested = (problem.people >= FEWEST) & ~np.isnan(problem.estimates.value)
    return int(is_tested.sum()) - 1 if is_tested[problem.reference] else 0


def _if_testable(problem: GapProblem) -> GapProblem:
    """The problem or, to spare its regression, one that gives only the counts."""
    if _tests(problem):
        return problem
    why = "Too few to compare." if problem.chances is None else "The estimates say too little."
    return replace(problem, refusal=why)


def _unadjusted(outcome: Outcome, has_named_factors: bool) -> Iterator[Doubt]:
    if not outcome.factors:
        yield Doubt(
            code=NO_FACTORS,
            reason=NAME_THE_FACTORS,
            withholds=Withholds.BOTH if has_named_factors else Withholds.PASS,
        )


def _of_unknown_group(book: LoanBook, each: _Comparison) -> Iterator[Doubt]:
    """No pass while those of no known group surely fare worse: they may be of any group."""
    basis, outcome, problem = each.basis, each.outcome, each.problem
    if each.product is not None or basis.is_estimated or not outcome.factors:
        return
    is_unknown = (basis.codes < 0) & ~np.isnan(outcome.values)
    if book.population.people_in(is_unknown) < problem.min_cell:
        return
    codes = np.select([basis.codes == basis.control, is_unknown], [0, 1], -1)
    groups = (basis.groups[basis.control], Slice({basis.name: "not known"}))
    pair = replace(basis, codes=codes, groups=groups, control=0, apart=())
    gap = gap_between(_problem(book, outcome, pair, problem.factors, problem.min_cell), 1, 0)
    size = abs((gap.adjusted and gap.adjusted.value) or 0)
    if gap.confirmed and size > outcome.margin(_values(each, gap)[1] or 0):
        yield Doubt(
            code=UNKNOWN_GROUP,
            reason=f"Applicants whose {basis.name} is not known fared worse than the control "
            f"group, like for like. They may be of any group, so none is cleared by {basis.name}.",
        )


def _checked(book: LoanBook, each: _Comparison, comparisons: int) -> Iterator[CheckedGap]:
    """The groups' gaps, and the control group's own where it is surely the one that is behind."""
    problem = each.problem
    gaps: Sequence[CheckedGap] = [
        CheckedGap(
            gap=gap,
            flexible=None,
            cautious=gap.adjusted,
            comparable=1.0,
            confirmed=gap.confirmed and not any(doubt.bars_accusation for doubt in gap.doubts),
            doubts=gap.doubts,
        )
        for gap in fit_gaps(problem, comparisons).gaps
    ]
    # The second model is slow, so within a product it runs only to check an accusation.
    if each.outcome.factors and (each.product is None or any(gap.gap.confirmed for gap in gaps)):
        gaps = checked_gaps(problem, comparisons).gaps
    gaps = gaps_doubts.allowing_for_missing(book, each.basis, problem, gaps, comparisons)
    if each.product is None and each.outcome.factors:
        gaps = gaps_doubts.with_stand_ins(problem, gaps, comparisons)
    # Regulation B lets a lender favour the elderly.
    may_reverse = bool(each.outcome.factors) and each.basis.name != AGE
    for gap in gaps:
        if gap.gap.code != problem.reference or (may_reverse and gap.confirmed):
            yield gap


def _told(each: _Comparison, gap: Estimate | None) -> Estimate | None:
    """The engine gives a yes or no as the rate of approval. Here it is the rate of denial."""
    return -gap if gap is not None and each.outcome.kind == "yes_no" else gap


def _values(each: _Comparison, gap: GroupGap) -> list[float | None]:
    is_rate = each.outcome.kind == "yes_no"
    return [1 - value if is_rate and value is not None else value for value in gap.values]


def _is_within(each: _Comparison, gap: GroupGap, estimate: Estimate | None) -> bool:
    """Whether the gap is surely within the margin. Only one over all products can clear."""
    if each.product is not None or (told := _told(each, estimate)) is None:
        return False
    most = (told if each.outcome.higher_is_worse else -told).high
    return most is not None and most <= each.outcome.margin(_values(each, gap)[1] or 0)


def _finding(
    check: str, each: _Comparison, checked: CheckedGap, comparisons: int, doubts: Sequence[Doubt]
) -> GapFinding:
    problem, outcome, basis, gap = each.problem, each.outcome, each.basis, checked.gap
    is_rate, control_value = outcome.kind == "yes_no", _values(each, gap)[1]
    own = problem.estimates[np.array([gap.code])].interval()
    value = (own.complement() if is_rate else own).estimates()[0] or UNDEFINED
    confirmed = checked.confirmed and not any(doubt.bars_accusation for doubt in doubts)
    if gap.too_few:
        verdict = Verdict.INSUFFICIENT_DATA
    elif confirmed:
        verdict = Verdict.FAIL if outcome.factors else Verdict.INCONCLUSIVE
    elif not gap.confirmed and _is_within(each, gap, checked.cautious):
        verdict = Verdict.PASS.given(doubts)
    else:
        verdict = Verdict.INCONCLUSIVE
    sizes = [round(float(problem.estimates.n[code])) for code in (gap.code, gap.against)]
    denied: list[int | None] = [None, None]
    if is_rate and problem.chances is None:
        counts = problem.outcome if problem.count is None else problem.outcome * problem.count
        denied = [round(float(counts[problem.group == c].sum())) for c in (gap.code, gap.against)]
    place = EVERYONE if each.product is None else Slice({PRODUCT: each.product})
    names = [factor.name for factor in problem.factors]
    named = {factor.name for factor in outcome.factors}
    return Finding(
        check=check,
        slice=Slice({**gap.group, **place}),
        metric=outcome.metric,
        k=denied[0],
        n=sizes[0],
        value=value.value,
        low=value.low,
        high=value.high,
        reference=Slice({**gap.reference, **place}),
        gap=_told(each, checked.cautious),
        confirmed=confirmed,
        verdict=verdict,
        summary="",
        details=GapDetails(
            basis=basis.name,
            group=basis.labels[gap.code],
            control=basis.labels[gap.against],
            product=each.product,
            is_estimated=basis.is_estimated,
            is_reverse=gap.code == problem.reference,
            higher_is_worse=outcome.higher_is_worse,
            control_k=denied[1],
            control_n=sizes[1],
            control_value=control_value,
            raw=_told(each, gap.raw),
            cautious=_told(each, checked.cautious),
            margin=outcome.margin(control_value or 0),
            factors=tuple(name for name in names if name in named),
            held=tuple(name for name in names if name not in named),
            coefficient=gap.coefficient,
            standard_error=gap.standard_error,
            comparisons=comparisons,
            undefined=gap.reason,
            raw_odds_ratio=_raw_odds(problem, gap) if is_rate else None,
            odds_ratio=gap.odds_ratio,
        ),
        doubts=tuple(dict.fromkeys(doubts)),
    )


def _raw_odds(problem: GapProblem, gap: GroupGap) -> Estimate | None:
    """The odds ratio of denial, with Woolf's interval. None where a count is zero."""
    pair = problem.estimates[np.array([gap.code, gap.against])]
    approved = pair.value
    if not ((approved > 0) & (approved < 1)).all():
        return None
    own, other = (1 - approved) / approved
    ratio = float(own / other)
    if problem.chances is not None:
        return Estimate(ratio, None, None)
    error = float((1 / (pair.effective_n * approved * (1 - approved))).sum()) ** 0.5
    reach = math.exp(critical_value() * error)
    return Estimate(ratio, ratio / reach, ratio * reach)


def _surviving_products(findings: Sequence[GapFinding]) -> Iterator[GapFinding]:
    """No group is cleared over all products while a gap remains for it in one of them."""
    flagged = [each for each in findings if each.flagged and each.details.product is not None]
    for each in findings:
        own = (f for f in flagged if f.metric == each.metric)
        worst = next((f for f in own if each.slice.items() < f.slice.items()), None)
        if worst is None or each.flagged:
            yield each
        else:
            reason = f"A gap remains in one product: {worst.details.product}."
            yield each.doubted([Doubt(code=IN_ONE_PRODUCT, reason=reason)])
