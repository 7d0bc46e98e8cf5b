"""The same two groups within each job or site, and whether pooling them misleads."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from fairvis.analyses.groups.pooling import MOST_STRATA, named_strata, strata_columns
from fairvis.analyses.hiring.pairs import FOUR_FIFTHS, SelectionPair
from fairvis.core.errors import InputError
from fairvis.core.findings import Estimate
from fairvis.core.slices import Slice
from fairvis.core.text import quoted
from fairvis.data.attributes import UNKNOWN_NAME, Attribute
from fairvis.data.columns import find_column
from fairvis.data.counts.counting import count
from fairvis.data.counts.tally import Tally
from fairvis.data.population import Population
from fairvis.metrics.catalogue import shares_of
from fairvis.metrics.tasks.yes_no import SELECTION_RATE
from fairvis.stats.intervals import ALPHA, critical_value, mover_ratio, wilson
from fairvis.stats.mantel_haenszel import Combined, combine_strata
from fairvis.stats.two_by_two import Selected, exact_p

_MOST_SUGGESTED = 50


class Pooling(StrEnum):
    """What adding the strata together does to a comparison."""

    REVERSES = "reverses"
    HIDES = "hides"
    INFLATES = "inflates"
    AGREES = "agrees"
    UNTESTED = "untested"

    @property
    def misleads(self) -> bool:
        return self in (Pooling.REVERSES, Pooling.HIDES, Pooling.INFLATES)


@dataclass(frozen=True, kw_only=True)
class Stratum:
    """`ratio` and `fisher_p` are None unless both groups have people here."""

    name: str
    k: int
    n: int
    reference_k: int
    reference_n: int
    ratio: Estimate | None
    fisher_p: float | None


@dataclass(frozen=True, kw_only=True)
class Stratified:
    """`is_clear` and `varies` hold after correcting for `comparisons`. The p-values are plain."""

    by: str
    reference: Slice
    strata: tuple[Stratum, ...]
    combined: Combined
    pooling: Pooling
    is_clear: bool
    varies: bool
    comparisons: int

    @property
    def furthest_behind(self) -> Stratum | None:
        """The job where the group is surely behind by most, if that is under four fifths."""
        ratios = {x: x.k * x.reference_n / (x.reference_k * x.n) for x in self.surely_behind}
        under = (each for each in ratios if ratios[each] < FOUR_FIFTHS)
        return min(under, key=ratios.__getitem__, default=None)

    @property
    def surely_behind(self) -> dict[Stratum, float]:
        """The p-value of each in which the group is behind, corrected for all strata and pairs."""
        return {
            each: each.fisher_p
            for each in self.strata
            if each.fisher_p is not None
            and each.fisher_p < ALPHA / (self.comparisons * len(self.strata))
            and each.k * each.reference_n < each.reference_k * each.n
        }


def suggest_strata(population: Population) -> str | None:
    """A column of jobs or sites that has few enough values to list."""
    named = named_strata(population)
    return next((each.name for each in named if len(each.values) <= _MOST_SUGGESTED), None)


def stratify(
    population: Population, by: str, pairs: Sequence[SelectionPair], comparisons: int
) -> dict[Slice, Stratified]:
    """People whose job is unknown form a stratum, so that the strata add up to the whole."""
    column = _strata(population, by)
    pairs = [pair for pair in pairs if column.name not in pair.group]
    if not pairs:
        raise InputError(
            f"{quoted(column.name)} holds the groups that are being compared. Choose a column of "
            "jobs or sites.",
            option="by",
        )
    groupings = dict.fromkeys(tuple(pair.group) for pair in pairs)
    blocks = [[*map(population.attribute, names), column] for names in groupings]
    counts = dict(zip(groupings, count(population, blocks), strict=True))
    metric = shares_of(population, "An adverse-impact analysis")[SELECTION_RATE]

    def shares(group: Slice) -> dict[int, Selected]:
        counted = counts[tuple(group)]
        codes = [population.attribute(c).values.index(value) for c, value in group.items()]
        rows = (counted.codes[:, :-1] == codes).all(axis=1)
        rates = metric.rates(Tally(counted.sums[rows]))
        found = np.rint([counted.codes[rows, -1], rates.k, rates.n]).astype(np.int64).T.tolist()
        return {code: Selected(k, n) for code, k, n in found}

    return {
        pair.group: _stratified(
            column, pair, shares(pair.group), shares(pair.reference), comparisons
        )
        for pair in pairs
    }


def _strata(population: Population, by: str) -> Attribute:
    name = find_column(list(population.frame.columns), by, "by")
    if name not in strata_columns(population):
        raise InputError(
            f"{quoted(name)} already has another job. Choose a column of jobs or sites.",
            option="by",
        )
    # Job codes are numbers too, and bands of them would mix unrelated jobs.
    is_banded = name in population.roles.bands or name in population.roles.protected
    column = population.attribute(name, None if is_banded else ())
    if not 2 <= len(column.values) <= max(min(MOST_STRATA, population.rows.analysed / 2), 2):
        raise InputError(
            f"{quoted(name)} has {'too many' if column.values[1:] else 'too few'} different "
            f"values ({len(column.values):,}) to compare people within each. Choose a column of "
            "jobs or sites that applicants share.",
            option="by",
        )
    return column


def _stratified(
    column: Attribute,
    pair: SelectionPair,
    own: dict[int, Selected],
    other: dict[int, Selected],
    comparisons: int,
) -> Stratified:
    names, nobody = (*column.values, UNKNOWN_NAME), Selected(0, 0)
    codes = sorted(own.keys() | other.keys(), key=lambda code: code % len(names))
    tables = [(own.get(code, nobody), other.get(code, nobody)) for code in codes]
    effect = pair.design_effect or 1
    strata = tuple(
        Stratum(
            name=names[code],
            k=x.k,
            n=x.n,
            reference_k=y.k,
            reference_n=y.n,
            ratio=ratio if x.n and y.n else None,
            fisher_p=exact_p(x.deflated(effect), y.deflated(effect)).fisher
            if x.n and y.n
            else None,
        )
        for code, (x, y), ratio in zip(codes, tables, ratio_intervals(tables, effect), strict=True)
    )
    combined, alpha = combine_strata(tables, effect), ALPHA / comparisons
    is_clear, varies = (
        test is not None and test.p < alpha
        for test in (combined.mantel_haenszel, combined.breslow_day)
    )
    return Stratified(
        by=column.name,
        reference=pair.reference,
        strata=strata,
        combined=combined,
        pooling=_pooling(pair, combined, pair.fisher_p < alpha, is_clear),
        is_clear=is_clear,
        varies=varies and _is_dense(tables),
        comparisons=comparisons,
    )


def ratio_intervals(
    tables: Sequence[tuple[Selected, Selected]], design_effect: float
) -> list[Estimate | None]:
    """Plain 95% intervals, made as on the Findings page."""
    k, n = np.array(tables, dtype=float).T
    with np.errstate(invalid="ignore"):
        own, other = (
            wilson(k[side] / n[side], n[side] / design_effect, critical_value()) for side in (0, 1)
        )
    return mover_ratio(own, other).estimates()


def _is_dense(tables: Sequence[tuple[Selected, Selected]]) -> bool:
    """Cochran's rule, four in five expected counts at least 5: Breslow-Day needs large strata."""
    expected = [
        side.n * outcome / (x.n + y.n)
        for x, y in tables
        if x.n and y.n and 0 < x.k + y.k < x.n + y.n
        for side in (x, y)
        for outcome in (x.k + y.k, x.n + y.n - x.k - y.k)
    ]
    return sum(each >= 5 for each in expected) >= 0.8 * len(expected)


def _pooling(
    pair: SelectionPair, combined: Combined, pooled_is_clear: bool, is_clear: bool
) -> Pooling:
    """A result is reversed, hidden or inflated only if it is clear on at least one side.

    Clear means p under 0.05 after correcting for the pairs of groups. Pooling hides or inflates a
    gap when one log ratio is over twice the other.
    """
    if combined.mantel_haenszel is None:
        return Pooling.UNTESTED
    pooled, within = _log(pair.ratio), _log(combined.ratio.value)
    if pooled * within < 0 and (pooled_is_clear or is_clear):
        return Pooling.REVERSES
    # Under four fifths within strata, and not so when pooled.
    is_masked = (combined.ratio.high or math.inf) < 0.8 and not pair.below_four_fifths
    if is_clear and (abs(pooled) < abs(within) / 2 or is_masked):
        return Pooling.HIDES
    if pooled_is_clear and abs(within) < abs(pooled) / 2:
        return Pooling.INFLATES
    return Pooling.AGREES


def _log(ratio: float | None) -> float:
    return math.inf if ratio is None else math.log(ratio) if ratio else -math.inf
