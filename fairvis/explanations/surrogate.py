"""Gradient-boosted trees that learn a metric's outcome for each person from the features."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from fairvis.core.arrays import Floats, Ints
from fairvis.explanations.parts import Study
from fairvis.explanations.sample import FOLDS, NEITHER, Sample, draw_sample
from fairvis.explanations.shapley import check_additivity
from fairvis.explanations.sides import Sides
from fairvis.tables.attributes import Attribute
from fairvis.tables.features import told_apart
from fairvis.tables.population import Population
from fairvis.tables.sampling import SEED

TREES = {"max_iter": 60, "learning_rate": 0.12, "max_depth": 4, "min_samples_leaf": 10}

# A value's rate is pulled towards everyone's as if by this many people, so rare ones sort midway.
_PRIOR_PEOPLE = 10
# The trees would bin finer amounts themselves, which with weights takes most of their time.
_MOST_STEPS = 200


@dataclass(frozen=True, eq=False)
class Surrogate:
    """`ranks` turns each category's code into its place by rate. Amounts are in order already.

    One plain column for each feature keeps shap clear of native categories, which it misreads,
    and small whole numbers in float32 keep it from rounding a value across a split.
    """

    trees: Any
    ranks: dict[int, Ints]

    def predict(self, inputs: Ints) -> Floats:
        predictions: Floats = self.trees.predict(self.encode(inputs))
        return predictions

    def shap_values(self, people: Ints, background: Ints) -> Floats:
        """Exact interventional values, by TreeSHAP."""
        import shap

        masker = shap.maskers.Independent(self.encode(background), max_samples=len(background))
        explainer = shap.TreeExplainer(self.trees, masker, feature_perturbation="interventional")
        values: Floats = explainer.shap_values(self.encode(people), check_additivity=False)
        check_additivity(values, self.predict(people) - self.predict(background).mean())
        return values

    def encode(self, inputs: Ints) -> Floats:
        encoded = inputs.astype(np.float32)
        for column, ranks in self.ranks.items():
            encoded[:, column] = ranks[inputs[:, column]]
        return encoded


def surrogate_study(
    population: Population, sides: Sides, names: Sequence[str], scale: float = 1.0
) -> Study:
    """Surrogates of the sides' values from these columns, with their Shapley values worked out."""
    # Only the thread pools of libraries that are already loaded can be limited.
    import sklearn.ensemble  # noqa: F401
    from threadpoolctl import threadpool_limits

    features = tuple(told_apart(population.attribute(name)) for name in names)
    codes = [
        population.derive(("surrogate input", each.name), partial(_codes, each, population.count))
        for each in features
    ]
    sample = draw_sample(population, sides, np.column_stack(codes))
    # Threads gain nothing on a sample this small, and on a busy machine they cost a great deal.
    with threadpool_limits(1, user_api="openmp"):
        study = Study(sample, tuple(names), fit_surrogates(sample, features), scale)
        study.part(names)
    return study


def fit_surrogates(sample: Sample, features: tuple[Attribute, ...]) -> list[Surrogate]:
    """For each fold, trees that have seen none of its people."""
    from sklearn.ensemble import HistGradientBoostingRegressor

    weights, surrogates = _fitting_weights(sample), []
    for fold in range(FOLDS):
        seen = ~sample.held_out(fold)
        # With a person or two on each side there is nobody to hold out, and no tree can split.
        seen = seen if seen.any() else ~seen
        inputs, outcome, weight = sample.inputs[seen], sample.values[seen] * 1.0, weights[seen]
        ranks = {
            column: _ranks(inputs[:, column], outcome, weight, len(feature.values))
            for column, feature in enumerate(features)
            if feature.numbers is None
        }
        trees = HistGradientBoostingRegressor(early_stopping=False, random_state=SEED, **TREES)
        surrogate = Surrogate(trees, ranks)
        trees.fit(surrogate.encode(inputs), outcome, sample_weight=weight)
        surrogates.append(surrogate)
    return surrogates


def _codes(feature: Attribute, count: Floats | None) -> Ints:
    """The step that an amount is on. Words and blanks come before all amounts."""
    codes = feature.codes.astype(np.int32)
    if feature.numbers is not None:
        known = ~np.isnan(feature.numbers)
        starts, places = np.unique(feature.numbers[known], return_inverse=True)
        if len(starts) > _MOST_STEPS:
            through = np.cumsum(np.bincount(places, None if count is None else count[known]))
            quantiles = np.searchsorted(through, np.linspace(0, through[-1], _MOST_STEPS))
            starts = np.union1d(starts[quantiles], feature.edges)
        steps = np.searchsorted(starts, feature.numbers[known], side="right")
        codes[known] = len(feature.values) + steps
    return codes


def _fitting_weights(sample: Sample) -> Floats:
    """Survey weights, with the smaller side raised part of the way to the larger.

    Left as it is, a small group is not worth a split. Raised all the way, its noise is learned.
    People of neither side only break ties: in full, they would drown out what sets two small
    groups apart.
    """
    sizes = np.bincount(sample.side).astype(float)
    sizes[:NEITHER] = np.sqrt(sizes[:NEITHER] * sizes[:NEITHER].max())
    sizes[NEITHER:] = np.minimum(sizes[NEITHER:], sizes[:NEITHER].min() / 2)
    weights: Floats = sample.share * sizes[sample.side]
    return weights


def _ranks(codes: Ints, outcome: Floats, weight: Floats, values: int) -> Ints:
    excess = np.bincount(codes, weight * (outcome - np.average(outcome, weights=weight)), values)
    rates = excess / (np.bincount(codes, weight, values) + _PRIOR_PEOPLE)
    return np.argsort(np.argsort(rates, kind="stable"))
