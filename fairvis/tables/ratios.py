"""Quantities for a ratio of two sums, whose rows may come in clusters such as speakers."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fairvis.core.arrays import Floats, Ints
from fairvis.stats.means import ratio_terms
from fairvis.tables.quantities import Binned, Summand
from fairvis.tables.sampling import SEED

# More clusters than this are dealt into as many bundles, which then serve as the clusters: the
# method of random groups (Wolter, 2007). So every group's sums stay few, and still add up.
MOST_BUNDLES = 64


@dataclass(frozen=True, eq=False)
class Clusters:
    """Each row's `bundle`, and the `part` of its cluster that it is."""

    bundle: Ints
    bundles: int
    part: Floats

    def __getitem__(self, rows: Any) -> "Clusters":
        return Clusters(self.bundle[rows], self.bundles, self.part[rows])


@dataclass(frozen=True, eq=False)
class Ratio:
    """Each row's `top` and `bottom`.

    Without `clusters` a row is a unit, and adds its `ratio_terms`. With them it adds its part of
    a cluster, then its top to its bundle's, then its bottom.
    """

    top: Floats
    bottom: Floats
    clusters: Clusters | None = None

    def __getitem__(self, rows: Any) -> "Ratio":
        clusters = self.clusters and self.clusters[rows]
        return replace(self, top=self.top[rows], bottom=self.bottom[rows], clusters=clusters)

    @property
    def width(self) -> int:
        return 9 if self.clusters is None else 1 + 2 * self.clusters.bundles

    @property
    def sides(self) -> tuple[Floats, Floats]:
        return self.top * 1.0, self.bottom * 1.0

    def summands(self, count: Floats | None) -> list[Summand]:
        size = 1.0 if count is None else count
        if (clusters := self.clusters) is None:
            return [size * term for term in ratio_terms(self.top, self.bottom)]
        sides = (self.top, self.bottom)
        return [
            clusters.part,
            *(Binned(clusters.bundle, clusters.bundles, size * x) for x in sides),
        ]


def cluster_numbers(column: pd.Series) -> Ints:
    """Each row's cluster, whatever the order of the rows, and -1 for a blank."""
    of_row, values = pd.factorize(column)
    names = np.array([str(value).strip() for value in values], dtype=object)
    numbers = np.where(names == "", -1, pd.factorize(names, sort=True)[0])
    return np.append(numbers, -1)[of_row]


def bundled(numbers: Ints) -> Clusters:
    """From `cluster_numbers` that have no blanks."""
    _, cluster, sizes = np.unique(numbers, return_inverse=True, return_counts=True)
    dealt = np.random.default_rng(SEED).permutation(len(sizes)) % MOST_BUNDLES
    return Clusters(dealt[cluster], min(len(sizes), MOST_BUNDLES), 1 / sizes[cluster])
