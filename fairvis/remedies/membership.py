"""A slice as an attribute with two groups, so that every strategy can be aimed at it."""

import numpy as np
import pandas as pd

from fairvis.core.slices import Slice
from fairvis.tables.distinct import distinct_of
from fairvis.tables.population import Population

_SIDES = ("In the group", "Everyone else")


def with_membership(population: Population, group: Slice) -> tuple[Population, str]:
    """The same people, and the name of their attribute that says who is in the group.

    It is no column of theirs, so no model can read it.
    """
    name = group.label
    while name in population.frame:
        name += " (the group)"
    codes = np.select([population.inside(group), population.outside(group)], [0, 1], -1)
    sides = pd.Categorical.from_codes(codes, pd.Index(_SIDES))
    column, marked = pd.Series(sides, population.frame.index, name=name), population.noting(())
    marked.derive(("distinct", name), lambda: distinct_of(column, population.count))
    return marked, name
