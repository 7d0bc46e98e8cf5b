"""Counting many slices that overlap and have few columns in common, in few passes."""

from collections.abc import Sequence

import numpy as np

from fairvis.core.slices import Slice
from fairvis.counts.cells import Cells, count_cells
from fairvis.counts.counting import count, count_slices
from fairvis.counts.tally import Tally
from fairvis.tables.population import Population

# A pass gives each slice one bit of a 64-bit number.
_AT_ONCE = 60


def count_each(population: Population, slices: Sequence[Slice]) -> list[Cells]:
    """Each slice as a cell of its own, beside the people known to be outside it."""
    everyone, found = count_cells(population, ()).tally, {}
    marks = {group: population.conditions(group) for group in slices}
    known = [g for g in marks if not any(condition.attribute.unknown for condition in marks[g])]
    for start in range(0, len(known), _AT_ONCE):
        batch = known[start : start + _AT_ONCE]
        (counted,) = count(population, [()], [marks[group] for group in batch])
        for bit, group in enumerate(batch):
            inside = Tally(counted.sums[(counted.marks >> bit) & 1 == 1].sum(axis=0)[np.newaxis])
            found[group] = inside, everyone - inside
    return [Cells((g,), *(found.get(g) or count_slices(population, [g]))) for g in slices]
