"""How much less some rows tell when they are the same people's: the design effect (Kish, 1965)."""

from dataclasses import dataclass

import numpy as np

from fairvis.core.arrays import Floats, Ints
from fairvis.stats.intervals import critical_value
from fairvis.stats.means import student_value

# A sum of squares below this share of its terms is rounding noise.
_NOISE = 1e-10


@dataclass(frozen=True, eq=False)
class Clustering:
    """For a ratio of sums in each of some groups.

    `measured` is its cluster-robust variance over the one that takes rows to be independent, and
    NaN if the rows do not vary. `alike` is what that would be if each person's rows were all the
    same, and `clusters` is Kish's effective number of people.
    """

    measured: Floats
    alike: Floats
    clusters: Floats

    @classmethod
    def of(cls, value: Floats, total: Floats, by_person: Floats, by_row: Floats) -> "Clustering":
        """`by_person` and `by_row` have three columns: with y and x for a unit's top and bottom,
        the sums of y², 2xy and x². `total` is the sum of x.
        """

        def squares(terms: Floats) -> Floats:
            return terms[:, 0] - value * (terms[:, 1] - value * terms[:, 2])

        with np.errstate(divide="ignore", invalid="ignore"):
            varies = squares(by_row) > _NOISE * by_row[:, 0]
            return cls(
                np.where(varies, squares(by_person) / squares(by_row), np.nan),
                np.fmax(by_person[:, 2] / by_row[:, 2], 1),
                np.nan_to_num(total**2 / by_person[:, 2], posinf=0),
            )

    @classmethod
    def of_rows(cls, values: Floats, person: Ints) -> "Clustering":
        """For the mean of one group's rows, given each one's value and person."""
        off, rows = values - values.mean(), np.array([len(values)], dtype=float)
        totals, sizes = np.bincount(person, off), np.bincount(person) * 1.0
        by_person, by_row = [[totals @ totals, 0, sizes @ sizes]], [[off @ off, 0, len(off)]]
        return cls.of(np.zeros(1), rows, np.array(by_person), np.array(by_row))

    @property
    def correlation(self) -> Floats:
        """Between two rows of one person, from 0 to 1. It is 1 where that cannot be told."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.clip(np.nan_to_num((self.measured - 1) / (self.alike - 1), nan=1), 0, 1)

    def design_effect(self, least_correlation: float) -> Floats:
        """The number of rows that tell as much as one independent row would.

        Few people measure it poorly, so it grows by Korn and Graubard's (1998) factor. And a group
        whose people are all unlucky looks as if they did not differ, so no group's rows are taken
        to be less alike than `least_correlation`, which is everyone's.
        """
        freedom = np.maximum(self.clusters - 1, 1e-9)
        factor = (student_value(freedom) / critical_value()) ** 2 * (1 + 1 / freedom)
        with np.errstate(invalid="ignore"):
            own = np.fmax(self.measured, np.fmin(self.measured * factor, self.alike))
        return np.maximum(own, 1 + least_correlation * (self.alike - 1))
