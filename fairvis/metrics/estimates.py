"""What every metric gives for some groups, whatever it is made from."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fairvis.core.arrays import Flags, Floats
from fairvis.stats.intervals import Interval, mover_gap, mover_ratio


@dataclass(frozen=True, eq=False)
class Pair:
    """Two sides' intervals. These are independent; sides that share clusters are a subclass."""

    own: Interval
    other: Interval
    has_ratio: bool = True

    @property
    def gap(self) -> Interval:
        return mover_gap(self.own, self.other)

    @property
    def ratio(self) -> Interval:
        if self.has_ratio:
            return mover_ratio(self.own, self.other)
        nothing = np.full(np.broadcast(self.own.value, self.other.value).shape, np.nan)
        return Interval(nothing, nothing, nothing)

    @property
    def complement_ratio(self) -> Interval:
        """For shares: how many times as often the counted thing does not happen."""
        return mover_ratio(self.own.complement(), self.other.complement())


class Estimates(ABC):
    """A metric in each of some groups. They index and broadcast as an array of groups would.

    `n` is what a finding reports, and `effective_n` what must reach the minimum cell. Where people
    have several rows, the number of `people` must instead.
    """

    n: Floats
    effective_n: Floats
    people: Floats | None

    @abstractmethod
    def __getitem__(self, index: Any) -> Self: ...

    @property
    @abstractmethod
    def value(self) -> Floats:
        """NaN where nobody was eligible."""

    @abstractmethod
    def interval(self, comparisons: int = 1) -> Interval:
        """The 95% interval, corrected for that many comparisons."""

    @abstractmethod
    def exact_interval(self, comparisons: int) -> Interval:
        """One that holds in the far tails, for corrections as severe as a search's."""

    @abstractmethod
    def grown(self, factor: Floats) -> Self:
        """The same values in `factor` times the data."""

    @property
    def counted(self) -> Floats | None:
        """A finding's `k`, if the value is so many out of `n`."""
        return None

    @property
    def has_ratio(self) -> bool:
        """Whether one group's value over another's means anything."""
        return True

    def is_enough(self, min_cell: int) -> Flags:
        return (self.effective_n if self.people is None else self.people) >= min_cell - 1e-6

    def against(self, other: Self, comparisons: int = 1, *, exact: bool = False) -> Pair:
        own, theirs = (
            side.exact_interval(comparisons) if exact else side.interval(comparisons)
            for side in (self, other)
        )
        return Pair(own, theirs, self.has_ratio)
