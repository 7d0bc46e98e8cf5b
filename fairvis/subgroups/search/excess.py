"""How far a slice stands out once others are allowed for, in standard errors of its metric."""

from fairvis.core.arrays import Floats, Ints
from fairvis.metrics.metric import Metric, Share
from fairvis.stats.intervals import critical_value
from fairvis.stats.strata import (
    Averages,
    Harms,
    additive_mean_z,
    additive_z,
    stratified_mean_z,
    stratified_z,
)


def excess_in_strata(metric: Metric, inside: Floats, strata: Floats) -> Floats:
    """Above zero where a slice's value is higher. The sums' axes are the strata, then slices."""
    if isinstance(metric, Share):
        return stratified_z(_harms(metric, inside), _harms(metric, strata))
    own = metric.from_sums(inside.reshape(len(inside), -1).T)
    values, sizes = (part.reshape(inside.shape[1:]) for part in (own.value, own.n))
    return stratified_mean_z(values, sizes, _averages(metric, strata))


def own_effects(metric: Metric, members: Ints, strata: Floats, signs: Floats) -> Floats:
    """Each cause's effect beside the others, in the direction of its sign."""
    if isinstance(metric, Share):
        return additive_z(members, _harms(metric, strata), signs)
    return additive_mean_z(members, _averages(metric, strata), signs)


def _harms(metric: Share, sums: Floats) -> Harms:
    top, bottom = (side.T for side in metric.sides(sums.T))
    counted, people = (top[0], bottom[0]) if len(top) == 1 else (top[1], bottom[1])
    return Harms(counted, people, bottom[-1] * metric.design_effect)


def _averages(metric: Metric, sums: Floats) -> Averages:
    estimates = metric.from_sums(sums.T)
    interval = estimates.interval()
    return Averages(
        interval.value, estimates.n, (interval.high - interval.low) / 2 / critical_value()
    )
