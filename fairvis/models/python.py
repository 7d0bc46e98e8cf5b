"""A function or a fitted estimator in this process."""

import importlib
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairvis.core.errors import InputError
from fairvis.core.roles import Roles
from fairvis.core.text import listed, quoted
from fairvis.models.adapter import Adapter, Input, Outputs, Waiting, in_order, one_each
from fairvis.tables.spelling import tidy

PREFIX = "python:"


def imported(spec: str) -> object:
    """What python:MODULE:FUNCTION names. Only a command line or a program may ask for it."""
    module, _, name = spec.removeprefix(PREFIX).partition(":")
    if not all(part.isidentifier() for part in (*module.split("."), *name.split("."))):
        raise InputError(
            f"Write {quoted(spec)} as python:MODULE:FUNCTION, such as python:scoring:decide for "
            "the function decide in scoring.py.",
            option="model",
        )
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.insert(0, here)
    importlib.invalidate_caches()
    try:
        return reduce(getattr, name.split("."), importlib.import_module(module))
    except (Exception, SystemExit) as error:
        raise InputError(
            f"{quoted(spec)} could not be loaded ({type(error).__name__}: {error}). Check both "
            "names, and that the module is installed or in the working directory.",
            option="model",
        ) from error


def python_adapter(model: Any, roles: Roles, name: str | None = None) -> Adapter:
    if not callable(model) and not hasattr(model, "predict"):
        raise InputError(
            f"A {type(model).__name__} is not a model. Give a fitted estimator or pipeline, or a "
            "function from a DataFrame to one answer for each row.",
            option="model",
        )
    names = getattr(model, "feature_names_in_", None)
    width = getattr(model, "n_features_in_", None) if names is None else None

    def call(rows: pd.DataFrame, _: Waiting) -> Outputs:
        given = rows if width is None else in_order(rows, width, roles.feature).to_numpy()
        return _outputs(model, given, roles.threshold)

    name = name or getattr(model, "__name__", type(model).__name__)
    inputs = () if names is None else tuple(Input(str(each)) for each in names)
    return Adapter(name=name, identity=name, call=call, inputs=inputs)


def with_categories(adapter: Adapter, data: pd.DataFrame) -> Adapter:
    """Hand over as categories what the user's own DataFrame holds so: boosters insist on it."""
    types = {n: t for n, t in data.dtypes.items() if isinstance(t, pd.CategoricalDtype)}

    def call(rows: pd.DataFrame, waiting: Waiting) -> Outputs:
        fitting = {n: t for n, t in types.items() if n in rows and _is_within(rows[n], t)}
        return adapter.call(rows.astype(fitting), waiting)

    return replace(adapter, call=call) if types else adapter


def _is_within(column: pd.Series, kind: pd.CategoricalDtype) -> bool:
    return bool((column.isin(kind.categories) | column.isna()).all())


def _outputs(model: Any, rows: Any, threshold: float | None) -> Outputs:
    classes = tuple(map(tidy, np.ravel(getattr(model, "classes_", ())).tolist()))
    has_chances = bool(classes) and hasattr(model, "predict_proba")
    wants_margin = threshold is not None and not (has_chances and 0 < threshold <= 1)
    if wants_margin and len(classes) == 2 and hasattr(model, "decision_function"):
        return one_each(_guarded(model.decision_function, rows), len(rows))
    if has_chances:
        chances = np.asarray(_guarded(model.predict_proba, rows), dtype=float)
        if chances.shape == (len(rows), len(classes)):
            decisions = one_each(_guarded(model.predict, rows), len(rows))
            return Outputs(decisions.values, chances, classes)
    output = _guarded(getattr(model, "predict", model), rows)
    if isinstance(output, pd.Series) and _is_reordered(output.index):
        raise InputError(
            "The model gave its answers in another order than the rows'. Keep the order, as with "
            "sort_index.",
            option="model",
        )
    return one_each(output, len(rows))


def _is_reordered(index: pd.Index) -> bool:
    is_numbered = index.dtype.kind == "i" and not index.is_monotonic_increasing
    return is_numbered and np.array_equal(np.sort(index), np.arange(len(index)))


def _guarded(function: Callable[[Any], Any], rows: Any) -> Any:
    try:
        return function(rows.copy())
    except (Exception, SystemExit) as error:
        if isinstance(error, KeyError | AttributeError) and isinstance(rows, pd.DataFrame):
            raise InputError(
                f"The model failed on the data ({type(error).__name__}: {error}). It was given "
                f"{listed(rows.columns, most=12)}. Outcomes, ids and ignored columns are not sent: "
                "to send an id, name the features, with it among them.",
                option="model",
            ) from error
        raise InputError(
            f"The model failed on the data ({type(error).__name__}: {error}). Check that it is "
            "fitted and reads these columns, or give a function that prepares them.",
            option="model",
        ) from error
