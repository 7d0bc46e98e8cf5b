"""Training under one of fairlearn's constraints, by its grid search."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairvis.checks.items import CannotRunError
from fairvis.core.arrays import Floats
from fairvis.core.extras import missing_extra
from fairvis.remedies.bench import Bench, Trained

_CONSTRAINTS = {
    "selection_rate": "DemographicParity",
    "accuracy": "ErrorRateParity",
    "recall": "TruePositiveRateParity",
    "false_negative_rate": "TruePositiveRateParity",
    "specificity": "FalsePositiveRateParity",
    "false_positive_rate": "FalsePositiveRateParity",
}
# How far the constraint may shift the cost of a row, where getting it wrong costs 1.
_PUSHES = (0.15, 0.3, 0.5, 0.75)


@dataclass
class _Oracle:
    """What fairlearn trains. Its rows are people's numbers, so any pipeline can stand behind it."""

    learn: Callable[[Any, Any], Floats]
    people: Any
    scores: Any = None

    def fit(self, _: object, labels: Any, sample_weight: Any) -> None:
        self.scores = self.learn(np.asarray(labels, bool), np.asarray(sample_weight, float))

    def predict(self, _: object) -> Any:
        return (self.scores[self.people] >= 0.5).astype(int)


def constrain(bench: Bench) -> Iterator[Trained]:
    """One model from the grid. Fairlearn's other reduction would decide people by lottery."""
    if (name := _CONSTRAINTS.get(bench.metric.name)) is None:
        raise CannotRunError(f"Fairlearn has no constraint on the {bench.metric.phrase}.")
    try:
        from fairlearn import reductions
    except ImportError:
        raise CannotRunError(str(missing_extra("It", "constraints"))) from None

    train, learner = bench.split.train, bench.learner
    rows, truth = train[:, np.newaxis], bench.split.truth[train].astype(int)
    side = np.where(bench.sides.group[train], "group", "others")
    moment = getattr(reductions, name)()
    with warnings.catch_warnings(action="ignore"):
        moment.load_data(rows, truth, sensitive_features=side)
    broken = moment.gamma(lambda _: bench.current[train].astype(int))
    unit = pd.Series(0.0, broken.index)
    unit[broken.idxmax()] = 1
    unit /= moment.signed_weights(unit).abs().max()

    def learn(labels: Any, weights: Floats) -> Floats:
        bench.tick()
        return learner.scores(learner.fit(learner.inputs.iloc[train], labels, weights))

    grid = pd.DataFrame({place: unit * push for place, push in enumerate(_PUSHES)})
    search = reductions.GridSearch(_Oracle(learn, train), getattr(reductions, name)(), grid=grid)
    with warnings.catch_warnings(action="ignore"):
        search.fit(rows, truth, sensitive_features=side)
    models = (
        Trained("Train under a constraint", each.scores, {"constraint": name, "push": push})
        for each, push in zip(search.predictors_, _PUSHES, strict=True)
    )
    yield min(models, key=bench.merit)
