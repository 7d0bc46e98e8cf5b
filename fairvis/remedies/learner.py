"""A model that can be trained again and again: the user's own, or the built-in one."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fairvis.checks.columns import encoding_of, needed_columns, values_of
from fairvis.checks.items import CannotRunError
from fairvis.core.arrays import Flags, Floats
from fairvis.core.errors import InputError
from fairvis.models.adapter import Input
from fairvis.models.declared import inputs_declared_by, library_of
from fairvis.models.feed import Feed
from fairvis.models.inputs import inputs_of
from fairvis.remedies.boosters import trainable
from fairvis.remedies.parts import Split
from fairvis.tables.population import Population
from fairvis.tables.sampling import SEED


@dataclass(frozen=True, eq=False)
class Learner:
    """An unfitted scikit-learn `estimator`, and its `inputs`: a row for each person of a split."""

    estimator: Any
    inputs: pd.DataFrame
    description: str
    is_own: bool

    @property
    def columns(self) -> list[str]:
        return list(self.inputs.columns)

    def fit(self, rows: pd.DataFrame, truth: Flags, weights: Floats | None = None) -> Any:
        """A model that takes no weights gets a seeded sample that is drawn by them."""
        from sklearn.base import clone

        if truth.all() or not truth.any():
            raise CannotRunError("It would leave only one kind of label to learn from.")
        model, options = clone(self.estimator), {}
        seeds = (n for n, v in model.get_params().items() if v is None and "random_state" in n)
        model.set_params(**dict.fromkeys(seeds, SEED))
        if weights is not None and (name := _weight_name(model)):
            options[name] = weights / weights.mean()
        elif weights is not None:
            drawn = np.random.default_rng(SEED).choice(
                len(rows), len(rows), p=weights / weights.sum()
            )
            rows, truth = rows.iloc[drawn], truth[drawn]
        return self._guarded(model.fit, rows, truth.astype(int), **options)

    def scores(self, model: Any, rows: pd.DataFrame | None = None) -> Floats:
        """Everyone's score, which rises with the chance of a yes."""
        method = next(
            m for m in ("predict_proba", "decision_function", "predict") if hasattr(model, m)
        )
        found = self._guarded(getattr(model, method), self.inputs if rows is None else rows)
        return np.asarray(found, dtype=float).reshape(len(self.inputs), -1)[:, -1]

    def without(self, columns: Sequence[str], split: Split) -> "Learner":
        """Everyone gets the same value in these columns, so any pipeline can still read them."""
        inputs = self.inputs.copy()
        for name in columns:
            usual = inputs[name].iloc[split.train].mode(dropna=False).iloc[0]
            inputs[name] = pd.Series(usual, inputs.index, dtype=inputs[name].dtype)
        return replace(self, inputs=inputs)

    def with_categories(self) -> "Learner":
        """LightGBM and XGBoost take text only as categories, and unfitted they cannot say so."""
        texts = [n for n, kind in self.inputs.dtypes.items() if isinstance(kind, pd.StringDtype)]
        return replace(self, inputs=self.inputs.astype(dict.fromkeys(texts, "category")))

    def _guarded(self, call: Any, *arguments: Any, **options: Any) -> Any:
        try:
            with warnings.catch_warnings(action="ignore"):
                return call(*arguments, **options)
        except MemoryError:
            raise
        except Exception as error:
            if not self.is_own:
                raise
            raise CannotRunError(f"The model failed with {type(error).__name__}.") from error


def built_in(split: Split, also: Sequence[str] = ()) -> Learner:
    """It reads a protected attribute only if that was named as a feature, or is in `also`."""
    from fairvis.remedies.baseline import baseline_for, shape_for

    population = split.population
    named = [n for n in population.roles.protected if n in (*population.roles.feature, *also)]
    columns = [*needed_columns(population), *map(population.attribute, named)]
    values = values_of(columns, split.row)
    inputs = pd.DataFrame(values, columns=[each.name for each in columns])
    encoding = encoding_of(columns, values[split.train])
    shape = shape_for(encoding, inputs.iloc[split.train], split.truth[split.train])
    return Learner(baseline_for(encoding, shape), inputs, shape.description, False)


def own(split: Split, estimator: Any) -> Learner:
    """The user's estimator is copied, never changed. It reads what it was fitted on, if it was."""
    from sklearn.base import BaseEstimator, is_classifier

    is_booster = bool(library_of(estimator)) and hasattr(estimator, "predict_proba")
    if not is_booster and not (isinstance(estimator, BaseEstimator) and is_classifier(estimator)):
        raise InputError(
            "Only a classifier or pipeline in scikit-learn's style, such as LGBMClassifier, can be "
            f"retrained, and this is a {type(estimator).__name__}. Leave it out to use the "
            "built-in model.",
            option="pipeline",
        )
    rows = _inputs_for(estimator, split.population).iloc[split.row].reset_index(drop=True)
    return Learner(trainable(estimator), rows, f"Your own {type(estimator).__name__}.", True)


def _inputs_for(estimator: Any, population: Population) -> pd.DataFrame:
    """Under the data's own names. What a booster was fitted on as categories stays so."""
    inputs, declared = inputs_of(population), inputs_declared_by(estimator)
    if not any(each.name for each in declared):
        names = population.roles.feature or [each.name for each in needed_columns(population)]
        declared = tuple(map(Input, names))
    try:
        sent = Feed().sent(list(inputs.columns), declared)
    except InputError as error:
        raise InputError(str(error), option="pipeline") from None
    categories = [name for name, each in sent.items() if each.kind == "category"]
    return inputs[list(sent)].astype(dict.fromkeys(categories, "category"))


def _weight_name(model: Any) -> str | None:
    from sklearn.utils.validation import has_fit_parameter

    if steps := getattr(model, "steps", None):
        name = _weight_name(steps[-1][1])
        return name and f"{steps[-1][0]}__{name}"
    if members := getattr(model, "estimators", None):
        takes = all(_weight_name(m[1]) == "sample_weight" for m in members if m[1] != "drop")
        return "sample_weight" if takes else None
    return "sample_weight" if has_fit_parameter(model, "sample_weight") else None
