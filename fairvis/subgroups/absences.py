"""People who were left out for want of a decision, counted by group."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairvis.core.arrays import Floats
from fairvis.core.outcomes import Outcome
from fairvis.core.slices import Slice
from fairvis.core.text import people, percent, quoted
from fairvis.counts.cells import count_cells
from fairvis.counts.counting import count
from fairvis.counts.tally import Tally
from fairvis.metrics.metric import Metric, Share
from fairvis.stats.intervals import critical_value, mover_gap, wilson
from fairvis.tables.attributes import UNKNOWN, UNKNOWN_NAME, Attribute
from fairvis.tables.columns import as_numbers
from fairvis.tables.population import Population
from fairvis.tables.ranges import parse_span
from fairvis.tables.spelling import key

# A group that loses surely this much more of its people than the others do is named.
NOTABLE_GAP = 0.05

_ONE_TRUTH = (
    {Outcome.TRUE_NEGATIVE, Outcome.FALSE_POSITIVE},
    {Outcome.FALSE_NEGATIVE, Outcome.TRUE_POSITIVE},
)


@dataclass(frozen=True, eq=False)
class Attendance:
    """A grouping's cells, and after them any group of which nobody was analysed.

    Of the people who were `left_out`, so many had a `blank`. The others withdrew or are waiting.
    With survey weights, `weighted` holds the share of blanks and the effective number of people.
    """

    slices: tuple[Slice, ...]
    analysed: Floats
    left_out: Floats
    blank: Floats
    weighted: tuple[Floats, Floats] | None = None
    # Whom the counts are of, if not everyone, as the end of "among people who".
    condition: str | None = None

    @property
    def shares(self) -> tuple[Floats, Floats]:
        """Of those who were due a decision: the share with a blank, and how many they are."""
        sizes = np.maximum(self.analysed + self.blank, 1e-300)
        return self.weighted or (self.blank / sizes, sizes)


@dataclass(frozen=True)
class Absence:
    """Of a group's `size` people, `left_out` were not judged. `others` is that share elsewhere."""

    group: Slice
    left_out: int
    size: int
    others: float

    @property
    def is_total(self) -> bool:
        return self.left_out == self.size

    def __str__(self) -> str:
        who, why = quoted(self.group.label), "for a missing or unreadable decision or outcome"
        if self.is_total:
            return f"All of {who} ({people(self.size)}) was left out {why}, so it was not judged."
        return (
            f"{percent(self.left_out / self.size)} of {who} ({self.left_out:,} of {self.size:,}) "
            f"was left out {why}, against {percent(self.others)} of the others."
        )


def attendance(
    population: Population, grouping: Sequence[str], metric: Metric | None = None
) -> Attendance | None:
    """None if nobody was left out, or if their groups cannot be told.

    For a `metric` of the people with one truth, only they are counted. Those who lack a label as
    well as a decision are taken to have that truth as often as the rest of their group.
    """
    absent = population.left_out
    if absent is None or not population.roles.estimated.keys().isdisjoint(grouping):
        return None
    slices, own, theirs = population.derive(
        ("attendance", tuple(grouping)), lambda: _both_sides(population, absent, grouping)
    )
    analysed, blank, condition = own.sum(axis=2), theirs[..., 1::2].sum(axis=2), None
    if population.roles.task is None and isinstance(metric, Share) and metric.among in _ONE_TRUTH:
        analysed, condition = own[..., sorted(metric.among)].sum(axis=2), metric.condition
        labelled = own[:, :1, Outcome.TRUE_NEGATIVE :].sum(axis=2)
        usual = np.divide(analysed[:, :1], labelled, out=np.ones_like(labelled), where=labelled > 0)
        blank = theirs[..., max(metric.among)] + theirs[..., Outcome.YES] * usual
    weighted = None
    if population.weight is not None:
        _, mass, squares = np.maximum(analysed + blank, 1e-150).T
        weighted = blank[:, 1] / mass, mass**2 / squares
    left_out = theirs[:, 0].sum(axis=1)
    return Attendance(slices, analysed[:, 0], left_out, blank[:, 0], weighted, condition)


def _both_sides(
    population: Population, absent: Population, grouping: Sequence[str]
) -> tuple[tuple[Slice, ...], Floats, Floats]:
    """Every group, with the plain moments by outcome of its analysed and of its absent people."""
    cells = count_cells(population, grouping)
    matched = [_matched(population.attribute(name), absent) for name in grouping]
    (counted,) = count(absent, [[attribute for attribute, _ in matched]])
    place = {cell: at for at, cell in enumerate(cells.slices)}
    is_known, places = (counted.codes != UNKNOWN).all(axis=1), []
    for codes in counted.codes[is_known].tolist():
        values = (names[code] for (_, names), code in zip(matched, codes, strict=True))
        places.append(place.setdefault(Slice(dict(zip(grouping, values, strict=True))), len(place)))
    theirs = Tally(counted.sums[is_known]).merged(np.array(places, dtype=int), len(place)).sums
    own = cells.tally.sums[:, : theirs.shape[1]]
    return tuple(place), np.pad(own, ((0, len(place) - len(cells)), (0, 0), (0, 0))), theirs


def absences_in(population: Population) -> list[Absence]:
    """The groups that were left out wholly, or surely more often than the others."""
    every = [
        each for name in population.roles.protected if (each := attendance(population, [name]))
    ]
    z, found = critical_value(sum(len(each.slices) for each in every)), []
    for each in every:
        lost, sizes = np.rint(each.left_out), np.rint(each.left_out + each.analysed)
        rest = np.maximum(sizes.sum() - sizes, 1)
        others = (lost.sum() - lost) / rest
        gap = mover_gap(wilson(lost / np.maximum(sizes, 1), sizes, z), wilson(others, rest, z))
        found += [
            Absence(each.slices[at], int(lost[at]), int(sizes[at]), float(others[at]))
            for at in np.flatnonzero((lost > 0) & ((lost == sizes) | (gap.low > NOTABLE_GAP)))
        ]
    return found


def _matched(own: Attribute, absent: Population) -> tuple[Attribute, list[str]]:
    """The absent people's attribute, and its groups by the names that they have in `own`.

    Each side spells its groups, and names its bands, after its own rows.
    """
    seen = absent.distinct(own.name)
    has_numbers = not np.isnan(as_numbers(seen.values)[seen.people > 0]).all()
    theirs = absent.attribute(own.name, own.edges if has_numbers else ())
    spelled = {key(value): value for value in own.values}
    if own.edges:
        # Among amounts, a word that is no group of the analysed is a stray one.
        is_group = [key(value) in spelled or bool(parse_span(value)) for value in theirs.values]
        bands = np.array([*_bands(theirs).values()], dtype=int)
        theirs = theirs.only(np.union1d(np.flatnonzero(is_group), bands))
    if UNKNOWN_NAME in own.values:
        theirs = theirs.condensed(len(theirs.values))
    names = [spelled.get(key(value), value) for value in theirs.values]
    ours = _bands(own)
    for band, code in _bands(theirs).items():
        if band in ours:
            names[code] = own.values[ours[band]]
    return theirs, names


def _bands(attribute: Attribute) -> dict[int, int]:
    """The place of each band among the edges → its code. A band with nobody in it has none."""
    if attribute.amounts is None or not attribute.edges:
        return {}
    is_banded = ~np.isnan(attribute.amounts) & (attribute.recode != UNKNOWN)
    bands = np.searchsorted(attribute.edges, attribute.amounts[is_banded], side="right")
    places, first = np.unique(bands, return_index=True)
    return dict(zip(places.tolist(), attribute.recode[is_banded][first].tolist(), strict=True))
