"""Trying every slice against everyone else, with exact limits corrected for all that are tried."""

from dataclasses import dataclass

import numpy as np

from fairvis.core.arrays import Flags, Floats, Ints
from fairvis.counts.cells import count_cells
from fairvis.metrics.catalogue import Metric
from fairvis.metrics.estimates import Estimates
from fairvis.metrics.rates import Rates
from fairvis.stats.exact import may_exceed
from fairvis.stats.intervals import mover_gap
from fairvis.subgroups.search.dimensions import Combination, Plan
from fairvis.subgroups.search.excess import excess_in_strata
from fairvis.subgroups.search.tables import dense_tables, every_slice, metric_sums
from fairvis.tables.conditions import Condition
from fairvis.tables.population import Population


@dataclass(frozen=True, eq=False)
class Scan:
    """The confirmed slices, each as a `combination` and a `place` among that one's slices.

    `sums` holds their `metric_sums`, `total` everyone's, and `floor` the least harmful gap that
    each one's interval allows. `signs` is 1 where its value is above everyone else's, or else -1.
    `comparisons` is what the intervals are corrected for.
    """

    plan: Plan
    tried: int
    comparisons: int
    combination: Ints
    place: Ints
    sums: Floats
    total: Floats
    floor: Floats
    signs: Floats

    def __len__(self) -> int:
        return len(self.place)

    def dimensions(self, index: int) -> Combination:
        return self.plan.combinations[int(self.combination[index])]

    def conditions(self, index: int) -> list[Condition]:
        dimensions = self.dimensions(index)
        picks = np.unravel_index(self.place[index], [len(each) for each in dimensions])
        return [each.condition(int(pick)) for each, pick in zip(dimensions, picks, strict=True)]


def scan_slices(
    population: Population,
    metric: Metric,
    plan: Plan,
    min_cell: int,
    looks: int = 1,
    possible_slices: float = 0,
) -> Scan:
    """A slice is tried if both it and everyone else have enough people for the metric.

    A plan that was chosen by looking at the outcomes is corrected for all the `possible_slices`.
    """
    total = metric_sums(metric, count_cells(population, ()).tally)
    found: dict[int, tuple[Floats, Floats]] = {}
    for index, table in dense_tables(population, metric, plan.combinations):
        combination = plan.combinations[index]
        inside = possible = every_slice(table, combination)
        if any(table.take(0, axis).any() for axis in range(1, table.ndim)):
            possible = every_slice(table, combination, with_unknown=True)
        found[index] = inside, possible
    # In the plan's order, so that of equal slices the simplest comes first.
    parts = [found[index] for index in range(len(found))]
    inside, possible = (
        np.hstack([total[:, :0], *(part[side] for part in parts)]) for side in (0, 1)
    )
    own, rest = as_rates(metric, inside), as_rates(metric, total - possible)

    tried = np.flatnonzero(own.is_enough(min_cell) & rest.is_enough(min_cell))
    comparisons = max(len(tried), round(possible_slices) if len(tried) else 0) * looks
    likely = tried[_may_be_harmed(metric, own[tried], rest[tried], comparisons)]
    floor = least_harmful_gap(metric, own[likely], rest[likely], comparisons)
    confirmed = likely[floor > 0]

    firsts = np.cumsum([0, *(part[0].shape[1] for part in parts)])
    which = np.searchsorted(firsts, confirmed, side="right") - 1
    return Scan(
        plan,
        len(tried),
        comparisons,
        which,
        confirmed - firsts[which],
        inside[:, confirmed],
        total,
        floor[floor > 0],
        np.sign(own.value[confirmed] - rest.value[confirmed]),
    )


def most_telling(population: Population, metric: Metric, plan: Plan) -> list[str]:
    """The plan's columns, from the one with the condition that stands out most by itself."""
    total = metric_sums(metric, count_cells(population, ()).tally)
    singles = [each for each in plan.combinations if len(each) == 1]
    strength = {}
    for index, table in dense_tables(population, metric, singles):
        (dimension,) = singles[index]
        z = excess_in_strata(metric, every_slice(table, singles[index])[:, np.newaxis], total)
        # The best of many conditions gains about this much by chance.
        strength[index] = round(float(np.nan_to_num(z**2).max()) - np.log(len(dimension)), 6)
    order = sorted(strength, key=lambda index: (-strength[index], index))
    return [singles[index][0].attribute.name for index in order]


def as_rates(metric: Metric, sums: Floats) -> Estimates:
    return metric.from_sums(sums.T)


def least_harmful_gap(metric: Metric, own: Estimates, rest: Estimates, tried: int) -> Floats:
    """The kinder end of each gap's interval, signed so that above zero is worse for the slice."""
    if metric.two_sided or not (isinstance(own, Rates) and isinstance(rest, Rates)):
        return metric.harm(own.against(rest, tried, exact=True).gap).low
    # Exact limits are slow to find, and only one of each side's matters.
    higher, lower = (own, rest) if metric.higher_is_worse else (rest, own)
    return mover_gap(higher.exact_interval(tried, "low"), lower.exact_interval(tried, "high")).low


def _may_be_harmed(metric: Metric, own: Estimates, rest: Estimates, tried: int) -> Flags:
    """A cheap screen, which lets through every slice that could be confirmed."""
    if not (isinstance(own, Rates) and isinstance(rest, Rates)):
        possible: Flags = metric.two_sided | (
            metric.badness(own.value) > metric.badness(rest.value)
        )
        return possible
    is_rising = own.share > rest.share if metric.two_sided else metric.higher_is_worse
    own_harm, rest_harm = (np.where(is_rising, r.share, 1 - r.share) for r in (own, rest))
    return may_exceed(own_harm, own.effective_n, rest_harm, tried)
