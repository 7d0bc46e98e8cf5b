"""What a search tries: each column's values and ranges, within a budget."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, pairwise

import numpy as np

from fairvis.core.arrays import Floats, Ints
from fairvis.core.errors import InputError
from fairvis.core.settings import MOST_DEPTH
from fairvis.core.text import joined, listed, number, quoted
from fairvis.data.attributes import OTHERS_NAME, Attribute
from fairvis.data.bands import short_end
from fairvis.data.conditions import Condition, ordered_ranges
from fairvis.data.counts.cells import count_cells
from fairvis.data.features import features_of
from fairvis.data.kinds import is_age
from fairvis.data.population import Population

MOST_STEPS = 16
# A band with more of the people than this is split. Of its pieces, one at either end of the scale
# is split further, since harm often falls on the extremes.
_CROWDED, _CROWDED_END = 0.2, 0.03
MOST_SLICES = 1_000_000
MOST_COMBINATIONS = 20_000
_MOST_CODES, _MOST_SINGLES = 12, 120
_FEWEST_CONDITIONS = 4


def round_edges(amounts: Floats, people: Floats) -> tuple[float, ...]:
    """Where an amount's ranges begin: at even round steps, and more often where people crowd.

    >>> round_edges(np.arange(18.0, 60), np.ones(42))
    (20.0, 25.0, 30.0, 35.0, 40.0, 45.0, 50.0, 55.0)
    """
    if len(amounts) <= MOST_STEPS:
        return tuple(short_end(amount, below) for below, amount in pairwise(amounts.tolist()))
    shares = people / people.sum()
    lowest, low, high, highest = amounts[
        np.searchsorted(shares.cumsum(), [0.001, 0.01, 0.99, 0.999])
    ]
    edges: list[float] = []
    if high > low:
        rough = (high - low) / MOST_STEPS
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        first, last = max(lowest, low - 3 * step), min(highest, high + 3 * step)
        edges = [
            _tidy(i * step)
            for i in range(math.floor(first / step) + 1, math.floor(last / step) + 1)
        ]
    places = np.unique([0, *np.searchsorted(amounts, edges), len(amounts)]).tolist()
    for start, stop in pairwise(places):
        edges += _splits(amounts, shares, start, stop, _CROWDED)
    return with_people_between(edges, amounts)


def with_people_between(edges: Sequence[float], amounts: Floats) -> tuple[float, ...]:
    """Without the edges that would leave a band empty, so that bands and codes line up."""
    kept = {int(np.searchsorted(amounts, edge)): edge for edge in sorted(edges)}
    return tuple(edge for below, edge in kept.items() if 0 < below < len(amounts))


def _splits(amounts: Floats, shares: Floats, start: int, stop: int, most: float) -> Iterator[float]:
    through = shares[start:stop].cumsum()
    if stop - start < 2 or through[-1] <= most:
        return
    low, high = start + np.searchsorted(through, through[-1] * np.array([0.4, 0.6]))
    low = min(low, stop - 2)
    edge = _roundest(amounts[low], amounts[max(high, low + 1)])
    middle = int(np.clip(np.searchsorted(amounts, edge), start + 1, stop - 1))
    yield edge
    yield from _splits(amounts, shares, start, middle, _CROWDED_END if start == 0 else _CROWDED)
    yield from _splits(
        amounts, shares, middle, stop, _CROWDED_END if stop == len(amounts) else _CROWDED
    )


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits that is above `low` and at most `high`."""
    top = math.ceil(math.log10(max(abs(low), abs(high))))
    steps = (factor * 10.0**power for power in range(top, top - 12, -1) for factor in (1, 0.5))
    multiples = (_tidy(math.floor(_tidy(high / step)) * step) for step in steps)
    return next((each for each in multiples if low < each <= high), float(high))


def _tidy(number: float) -> float:
    return float(f"{number:.12g}")


@dataclass(frozen=True, eq=False)
class Dimension:
    """A column's conditions, each a run of codes from a start up to a stop.

    Ranges begin and end at the codes in `cuts`. For an amount, `edges` are those numbers.
    """

    attribute: Attribute
    starts: Ints
    stops: Ints
    cuts: tuple[int, ...] = ()
    edges: tuple[float, ...] = ()

    @property
    def ranked(self) -> int:
        """How many of the codes are in order."""
        return self.cuts[-1] if self.cuts else 0

    def __len__(self) -> int:
        return len(self.starts)

    def condition(self, index: int) -> Condition:
        return Condition(self.attribute, int(self.starts[index]), int(self.stops[index]))

    def narrowed(self) -> "Dimension":
        """With fewer conditions: the commoner half of the values, or else simpler ranges."""
        if not self.ranked:
            return _of_values(self.attribute.pooled(len(self) // 2 + 1), 0)
        is_range = self.stops <= self.ranked
        is_open = is_range & ((self.starts == 0) | (self.stops == self.ranked))
        kept = is_open | (self.stops - self.starts == 1)
        if kept.all():
            kept = is_open & np.isin(self.starts, self.cuts) & np.isin(self.stops, self.cuts)
        if kept.all():
            cuts = np.where(self.starts == 0, self.stops, self.starts)
            kept = np.isin(cuts, np.unique(cuts)[1::2])
        return replace(self, starts=self.starts[kept], stops=self.stops[kept])


Combination = tuple[Dimension, ...]


@dataclass(frozen=True, eq=False)
class SearchPlan:
    """The combinations of columns to scan, and the columns that had to be narrowed for them."""

    combinations: list[Combination]
    narrowed: list[str]

    def notes(self, columns: Collection[str]) -> list[str]:
        """How these columns were cut, and which were narrowed."""
        singles = (each[0] for each in self.combinations if len(each) == 1)
        amounts = [each for each in singles if each.edges and each.attribute.name in columns]
        notes = [
            f"Ranges of {quoted(each.attribute.name)} begin at {joined(map(number, each.edges))}."
            for each in amounts
        ]
        if amounts:
            notes.append("A group that begins between those numbers is harder to find.")
        if self.narrowed:
            notes.append(
                f"To stay under {MOST_SLICES:,} slices, only the commoner values or simpler ranges "
                f"of {listed(self.narrowed)} were tried together with other columns."
            )
        return notes


class TooManySlicesError(InputError):
    """The columns cannot all be combined, however far each is narrowed."""


def plan_search(
    population: Population,
    columns: Sequence[str],
    depth: int,
    min_cell: int,
    *,
    combined: Collection[str] | None = None,
) -> SearchPlan:
    """Every column alone, and the combinations of those `combined`, which by default is all."""
    if not 1 <= depth <= MOST_DEPTH:
        raise InputError(f"Choose a depth from 1 to {MOST_DEPTH}, not {depth}.", option="depth")
    every = [d for name in columns if len(d := _dimension(population, name, min_cell))]
    whole = [d for d in every if combined is None or d.attribute.name in combined]
    too_large = TooManySlicesError(
        f"Combining {len(whole)} columns {depth} at a time makes more than {MOST_SLICES:,} slices "
        f"or {MOST_COMBINATIONS:,} combinations. Choose a smaller depth, or fewer columns.",
        option="depth",
    )
    if depth > 1 and math.comb(len(whole), min(depth, len(whole) // 2)) > MOST_COMBINATIONS:
        raise too_large
    crossed = list(whole)
    while depth > 1 and _slices(crossed, depth) > MOST_SLICES:
        widest = max(range(len(crossed)), key=lambda index: len(crossed[index]))
        if len(crossed[widest]) <= _FEWEST_CONDITIONS:
            raise too_large
        crossed[widest] = crossed[widest].narrowed()
    deeper = [each for size in range(2, depth + 1) for each in combinations(crossed, size)]
    narrowed = [a.attribute.name for a, b in zip(whole, crossed, strict=True) if a is not b]
    return SearchPlan([*((dimension,) for dimension in every), *deeper], narrowed)


def countable_features(population: Population) -> list[str]:
    """The features, but for those of which an engine knows only the sample's values."""

    def is_countable(name: str) -> bool:
        try:
            if population.distinct(name).note:
                count_cells(population, [name])
        except InputError:
            return False
        return True

    return population.derive(
        "countable features", lambda: list(filter(is_countable, features_of(population).names))
    )


def possible_slices(plan: SearchPlan, depth: int) -> float:
    """How many slices the plan's columns make, up to `depth` at a time, with none narrowed."""
    return _slices([each[0] for each in plan.combinations if len(each) == 1], depth)


def condition_name(population: Population, condition: Condition) -> str:
    """The text that stands for a condition in a slice, and that `find_slice` reads back."""
    attribute, start, stop = condition.attribute, condition.start, condition.stop
    if stop - start > 1 and attribute.ordered:
        ranges = ordered_ranges(attribute).items()
        return next(name for name, c in ranges if (c.start, c.stop) == (start, stop))
    if not attribute.edges or start > len(attribute.edges):
        return attribute.values[start]
    assert attribute.amounts is not None
    amounts = attribute.amounts[~np.isnan(attribute.amounts)]
    inside = np.unique(attribute.amounts[condition.holds(attribute.recode)])
    if len(inside) == 1 and short_end(inside[0], -math.inf) == inside[0]:
        name = number(inside[0])
    elif len(attribute.values) > len(attribute.edges) + 1:
        # Beside words such as "70+", an open end would seem to take in their people.
        name = f"{number(inside[0])} to {number(inside[-1])}"
    elif start == 0:
        name = f"under {number(attribute.edges[stop - 1])}"
    elif stop > len(attribute.edges):
        name = f"{number(attribute.edges[start - 1])} and over"
    else:
        low, high = attribute.edges[start - 1], attribute.edges[stop - 1]
        is_whole = bool((np.append(amounts, [low, high]) % 1 == 0).all())
        name = f"{number(low)} to {number(high - 1) if is_whole else f'under {number(high)}'}"
    return f"age {name}" if attribute.name in population.ages else name


def _slices(dimensions: Sequence[Dimension], depth: int) -> float:
    """Every product of up to `depth` sizes, summed: the coefficients of Π(1 + size·x)."""
    return float(np.poly([0, *(-len(dimension) for dimension in dimensions)])[1 : depth + 1].sum())


def _dimension(population: Population, name: str, min_cell: int) -> Dimension:
    attribute, roles = population.attribute(name), population.roles
    if attribute.ordered:
        return _with_ranges(attribute, range(attribute.ordered + 1))
    # A protected attribute's few whole numbers are likely codes, whose order means nothing.
    is_coded = name in roles.protected and not is_age(name) and len(attribute.values) <= _MOST_CODES
    if (
        attribute.amounts is not None
        and (attribute.edges or not is_coded)
        and roles.bands.get(name) != ()
    ):
        known = ~np.isnan(attribute.amounts)
        amounts, places = np.unique(attribute.amounts[known], return_inverse=True)
        people = np.bincount(places, attribute.distinct.people[known]).astype(float)
        edges = with_people_between(roles.bands.get(name) or round_edges(amounts, people), amounts)
        is_whole = len(amounts) <= _MOST_SINGLES and not (amounts % 1).any()
        if (
            edges
            and is_whole
            and not (name in roles.bands or is_age(name) or name in population.ages)
        ):
            # These may be codes after all, such as a state's, so each is also tried by itself.
            cuts = [0, *np.searchsorted(amounts, edges).tolist(), len(amounts)]
            return _with_ranges(
                population.attribute(name, tuple(amounts[1:].tolist())), cuts, edges
            )
        if edges:
            return _with_ranges(population.attribute(name, edges), range(len(edges) + 2), edges)
    return _of_values(attribute.pooled(int((attribute.sizes >= min_cell).sum()) + 1), min_cell)


def _of_values(attribute: Attribute, min_cell: int) -> Dimension:
    is_real = [value != OTHERS_NAME for value in attribute.values]
    codes = np.flatnonzero((attribute.sizes >= min_cell) & np.array(is_real, dtype=bool))
    return Dimension(attribute, codes, codes + 1)


def _with_ranges(
    attribute: Attribute, cuts: Sequence[int], edges: tuple[float, ...] = ()
) -> Dimension:
    """Each value, and each run of them between two `cuts`, short of all."""
    runs = {run for run in combinations(cuts, 2) if run != (0, cuts[-1])}
    runs |= {(code, code + 1) for code in range(len(attribute.values))}
    starts, stops = np.array(sorted(runs)).T
    return Dimension(attribute, starts, stops, tuple(cuts), edges)
