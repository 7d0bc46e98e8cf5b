"""The area under the ROC curve in each of some groups, and how precisely it is known."""

from dataclasses import dataclass

import numpy as np

from fairvis.core.arrays import Floats

# Hanley and McNeil's model overstates the variance of normal scores by about this factor.
_LEEWAY = 1.25


@dataclass(frozen=True, eq=False)
class Areas:
    """`trials` is the number of coin tosses that would fix a share as precisely as `area` is fixed.

    Wilson's interval on that many trials leans away from 1, as a score interval should.
    """

    area: Floats
    variance: Floats
    trials: Floats


def placements(positives: Floats, negatives: Floats) -> tuple[Floats, Floats]:
    """At each score: the share of negatives that it beats, and of positives that beat it."""
    below, above = (
        (each.cumsum(axis=-1) - each / 2) / each.sum(axis=-1, keepdims=True)
        for each in (negatives, positives)
    )
    return below, 1 - above


def areas_from(positives: Floats, negatives: Floats) -> Areas:
    """From counts by score, which rises along the last axis. Ties count a half.

    The variance is DeLong, DeLong and Clarke-Pearson's (1988). Near 1 it rests on a handful of
    misordered pairs and is often far too small, so Hanley and McNeil's (1982) sets a floor.
    """
    m, n = positives.sum(axis=-1), negatives.sum(axis=-1)
    with np.errstate(divide="ignore", invalid="ignore"):
        beats, loses = placements(positives, negatives)
        area = np.clip((positives * beats).sum(axis=-1) / m, 0, 1)
        centre = area[..., np.newaxis]
        variance = (positives * (beats - centre) ** 2).sum(axis=-1) / (m * (m - 1))
        variance += (negatives * (loses - centre) ** 2).sum(axis=-1) / (n * (n - 1))
        # In Newcombe's (2006) form, which treats the two classes alike.
        shape = (1 - area) / (2 - area) + area / (1 + area)
        modelled = m * n / (1 + ((m + n) / 2 - 1) * shape)
        trials = np.fmin(area * (1 - area) / variance, _LEEWAY * modelled)
    return Areas(area, variance, np.where(np.isnan(area), 0.0, trials))
