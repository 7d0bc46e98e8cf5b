"""Each feature's part of a gap between two shares, with its interval."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy.special import stdtrit

from fairvis.core.arrays import Floats, Ints
from fairvis.core.findings import Estimate
from fairvis.explanations.sample import FOLDS, OTHER, OWN, Pairs, Sample
from fairvis.explanations.shapley import shapley_values

# The folds' models are compared with each other on this many pairs.
_COMMON_PAIRS = 600


class Predictor(Protocol):
    def predict(self, inputs: Ints) -> Floats: ...

    def shap_values(self, people: Ints, background: Ints) -> Floats: ...


@dataclass(frozen=True, eq=False)
class Study:
    """A sample, the names of its inputs, and what predicts for the people of each fold.

    `scale` turns a difference in prediction into the metric's own units.
    """

    sample: Sample
    names: tuple[str, ...]
    predictors: Sequence[Predictor]
    scale: float = 1.0

    def part(self, names: Iterable[str]) -> Estimate:
        """The part of some features together, with its 95% interval.

        With the reference as background, its own mean SHAP value is zero, so a part is the mean
        value in the group. The variance of sampling people and that of fitting are added, with
        Student's t at Satterthwaite's degrees of freedom.
        """
        columns, pairs = [self.names.index(name) for name in names], self._pairs
        values = self._values[:, columns].sum(axis=1)
        part = float(pairs.weight @ values)
        own, other = self.sample.unit[pairs.own], self.sample.unit[pairs.other]
        fewest = max(min(len(np.unique(own)), len(np.unique(other))), 2)
        sampling = _sampling_variance(own, other, pairs.weight * (values - part))
        sampling *= fewest / (fewest - 1)
        fitting = (FOLDS - 1) * float(np.var(self._by_fold[:, columns].sum(axis=1)))
        variance = sampling + fitting
        spread = sampling**2 / (fewest - 1) + fitting**2 / (FOLDS - 1)
        margin = float(stdtrit(variance**2 / spread, 0.975)) * variance**0.5 if spread else 0.0
        return Estimate(*(self.scale * end for end in (part, part - margin, part + margin)))

    @cached_property
    def _pairs(self) -> Pairs:
        return self.sample.pairs()

    @cached_property
    def _values(self) -> Floats:
        """Each pair's Shapley values, by the model that has seen neither of them."""
        inputs, pairs = self.sample.inputs, self._pairs
        values = np.zeros((len(pairs.weight), len(self.names)))
        for fold, predictor in enumerate(self.predictors):
            here = pairs.fold == fold
            own, other = inputs[pairs.own[here]], inputs[pairs.other[here]]
            values[here] = shapley_values(predictor.predict, own, other, seed=fold)
        return values

    @cached_property
    def _by_fold(self) -> Floats:
        """For the jackknife: the parts when each fold in turn is left out of the fit."""
        if len(set(self.predictors)) == 1:
            return np.zeros((1, len(self.names)))
        positions = (np.arange(_COMMON_PAIRS) + 0.5) / _COMMON_PAIRS
        own, other = (self.sample.inputs[self.sample.at(side, positions)] for side in (OWN, OTHER))
        return np.array(
            [shapley_values(each.predict, own, other).mean(axis=0) for each in self.predictors]
        )


def _sampling_variance(own: Ints, other: Ints, errors: Floats) -> float:
    """Pairs that share a unit move together, on whichever side it is: one list has both groups.

    This is the variance clustered by both members of a dyad. It is at least that by either side.
    """

    def by(unit: Ints, each: Floats) -> float:
        return float((np.bincount(np.unique(unit, return_inverse=True)[1], each) ** 2).sum())

    apart = own != other
    dyad = np.minimum(own, other) * (int(max(own.max(), other.max())) + 1) + np.maximum(own, other)
    either = by(np.append(own, other[apart]), np.append(errors, errors[apart]))
    return max(either - by(dyad[apart], errors[apart]), by(own, errors), by(other, errors))
