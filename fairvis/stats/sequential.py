"""Evidence that adds up over time, and may be looked at after every period.

Each period gives an e-value against the claim that a group's value is on or above a line,
`intercept + slope * other`. A Shiryaev-Roberts e-detector (Shin, Ramdas and Rinaldo, "E-detectors:
a nonparametric framework for sequential change detection") sums their products over every period
in which the claim might have stopped holding. While it holds, Ville's inequality keeps the chance
that the sum ever reaches `bar` under the starts' total weight divided by `bar`.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fairvis.core.arrays import Floats, Ints

NO_EPISODE = -1

# Each stake suits a shortfall of about that much in log odds. A mixture of e-values is one too.
_STAKES = np.array([0.05, 0.12, 0.28, 0.6, 1.4])
_STAKE_WEIGHTS = np.log([0.05, 0.12, 0.55, 0.22, 0.06])
# No one person's outcome may cost more than this share of the evidence.
_MOST_LOSS = 0.9
# Rates move with the seasons, so each earlier period counts this much less in predicting them.
_DECAY = 0.6
# To end an episode, at least so many people must fare so many standard errors better.
_RECOVERED, _RECOVERY = 30, 3.5


@dataclass(frozen=True, eq=False)
class Series:
    """A row for each group, and a column for each period. Where `n` is 0, so is `value`.

    `variance` is one person's, with a single column.
    """

    value: Floats
    n: Floats
    variance: Floats

    def __getitem__(self, rows: Any) -> "Series":
        return Series(self.value[rows], self.n[rows], self.variance[rows])


@dataclass(frozen=True, eq=False)
class Claim:
    """That in every period each row of `own` is at least `intercept + slope * other`.

    Groups are compared within a period, so a season that moves everyone's rate is no evidence.
    """

    own: Series
    other: Series
    are_shares: bool
    intercept: float = 0.0
    slope: float = 1.0

    def rows(self, rows: Any) -> "Claim":
        return Claim(self.own[rows], self.other[rows], self.are_shares, self.intercept, self.slope)

    @property
    def shortfall(self) -> Floats:
        return self.intercept + self.slope * self.other.value - self.own.value

    @property
    def size(self) -> Floats:
        """The people who would tell as much if the other side's value were known exactly."""
        with np.errstate(divide="ignore"):
            return 1 / (1 / self.own.n + self.slope**2 / self.other.n)

    @property
    def variance(self) -> Floats:
        """Of `size * shortfall`."""
        own, other = (side.variance / _nonzero(side.n) for side in (self.own, self.other))
        return self.size**2 * (own + self.slope**2 * other)

    def log_e_values(self) -> Floats:
        """By row, period and stake."""
        return self._of_shares() if self.are_shares else self._of_means()

    def _of_shares(self) -> Floats:
        """Exact at any size: a product over people of 1 + λ(x − q), with each side's own λ and q.

        It is Turner and Grünwald's e-variable for two streams, with the stake fixed in place of
        the alternative. Since 1 + y ≤ exp(y), and the two q lie on the line, its expectation is at
        most exp(stake × true shortfall), whatever the rates. Only earlier periods choose q.
        """
        q_other = self._predicted()[..., np.newaxis]
        q_own = self.intercept + self.slope * q_other
        n_own, n_other = (_nonzero(side.n)[..., np.newaxis] for side in (self.own, self.other))
        exposure = np.maximum((1 - q_own) / n_own, self.slope * q_other / n_other)
        stake = np.minimum(_STAKES * self.size[..., np.newaxis], _MOST_LOSS / exposure)

        def log_wealth(side: Series, n: Floats, bet: Floats, q: Floats) -> Floats:
            share = side.value[..., np.newaxis]
            return n * (share * np.log1p(bet * (1 - q)) + (1 - share) * np.log1p(-bet * q))

        return log_wealth(self.own, n_own, -stake / n_own, q_own) + log_wealth(
            self.other, n_other, stake * self.slope / n_other, q_other
        )

    def _predicted(self) -> Floats:
        """The other side's rate at the point of the line that the earlier periods suggest."""
        own, other, slope = self.own, self.other, self.slope
        sums = other.n * other.value + own.n * slope * (own.value - self.intercept)
        sizes = other.n + own.n * slope**2
        predicted, total, size = np.empty_like(sums), np.zeros(len(sums)), np.zeros(len(sums))
        for period in range(sums.shape[1]):
            predicted[:, period] = (total + 1) / (size + 2)
            total, size = _DECAY * total + sums[:, period], _DECAY * size + sizes[:, period]
        lowest, highest = max(-self.intercept / slope, 0), min((1 - self.intercept) / slope, 1)
        return np.clip(predicted, lowest + 1e-9, highest - 1e-9)

    def _of_means(self) -> Floats:
        """The normal likelihood ratio, which is right only as the people add up."""
        size, variance = self.size, self.variance
        spread = np.sqrt(variance.sum(axis=1) / _nonzero(size.sum(axis=1)))
        # A share's spread is a half at most, so the same stakes suit.
        stake = _STAKES / (2 * _nonzero(spread))[:, np.newaxis, np.newaxis]
        gain = (size * self.shortfall)[..., np.newaxis]
        log_e: Floats = stake * gain - stake**2 * variance[..., np.newaxis] / 2
        return log_e


def start_weights(days: Floats) -> Floats:
    """For periods of these lengths: half for the first, and another half for each year's others."""
    return np.append(0.5, 0.5 * days[1:] / 365)


def log_evidence(log_e_values: Floats, weights: Floats) -> Floats:
    """The detector after each period, for each row."""
    wealth = np.full((len(log_e_values), len(_STAKES)), -np.inf)
    evidence = np.empty(log_e_values.shape[:2])
    for period, weight in enumerate(np.log(weights)):
        wealth = np.logaddexp(wealth, weight) + log_e_values[:, period]
        evidence[:, period] = _mixed(wealth)
    return evidence


def episodes(claim: Claim, weights: Floats, bars: Floats) -> Ints:
    """For a claim of one row: after each period, where the episode that still lasts began.

    An episode opens when the detector reaches that period's bar, and begins at the likeliest
    start. When it ends the detector forgets, which can only lower the chance of a false alarm.
    """
    (log_e,) = claim.log_e_values()
    gains, sizes, variances = (claim.size * claim.shortfall)[0], claim.size[0], claim.variance[0]
    starts, start, remembered = np.full(len(weights), NO_EPISODE), NO_EPISODE, 0
    for period in range(len(weights)):
        if start == NO_EPISODE:
            since = slice(remembered, period + 1)
            by_start = _mixed(_tails(log_e[since])) + np.log(weights[since])
            if np.logaddexp.reduce(by_start) >= np.log(bars[period]):
                start = remembered + int(by_start.argmax())
        if start != NO_EPISODE and _has_ended(
            *(each[start : period + 1] for each in (gains, sizes, variances))
        ):
            start, remembered = NO_EPISODE, period + 1
        starts[period] = start
    return starts


def _has_ended(gains: Floats, sizes: Floats, variances: Floats) -> bool:
    """Over the line as a whole, or so of late and surely better than before."""
    if gains.sum() <= 0:
        return True
    late = [_tails(each)[1:] for each in (gains, sizes, variances)]
    early = [np.cumsum(each)[:-1] for each in (gains, sizes, variances)]
    with np.errstate(divide="ignore", invalid="ignore"):
        (was, was_variance), (now, now_variance) = (
            (gain / size, variance / size**2) for gain, size, variance in (early, late)
        )
        is_better = was - now >= _RECOVERY * np.sqrt(was_variance + now_variance)
    return bool((is_better & (now <= 0) & (late[1] >= _RECOVERED)).any())


def _tails(values: Floats) -> Floats:
    """The sum from each period to the last."""
    return np.cumsum(values[::-1], axis=0)[::-1]


def _mixed(log_wealth: Floats) -> Floats:
    mixed: Floats = np.logaddexp.reduce(log_wealth + _STAKE_WEIGHTS, axis=-1)
    return mixed


def _nonzero(divisor: Floats) -> Floats:
    return np.where(divisor > 0, divisor, 1)
