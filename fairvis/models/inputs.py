"""The rows that a model is asked about, with the values that the file has."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from fairvis.core.errors import InputError
from fairvis.core.text import quoted
from fairvis.tables import kinds
from fairvis.tables.population import Population

# How the column begins that holds a model's own decisions, where the file had none.
SCORED = "model's decision"


def inputs_of(population: Population) -> pd.DataFrame:
    """Every feature and protected column, unbanded, in the file's order, numbered from 0.

    By default the features are all columns but the outcomes, the ignored ones and those that
    identify people. That is more than clusters use: a model may well read a column that repeats
    another, is the same for everyone, happens to differ for everyone or all but gives its decision.
    """
    return population.derive("model inputs", lambda: _inputs(population)).copy(deep=False)


def folds_of(population: Population, whole: Collection[str] = ()) -> dict[str, pd.DataFrame]:
    """For each folded input, the file's own columns by its value. Those `whole` stay one column."""
    folds = {}
    for name in (name for name in population.folds if _is_folded(population, name)):
        cells, parts = _patterns(population, name)
        if name in whole and name not in parts:
            parts = _as_fitted(population, name).to_frame()
        is_first = ~cells.duplicated()
        folds[name] = parts[is_first].set_axis(pd.Index(cells[is_first]))
    return folds


def _inputs(population: Population) -> pd.DataFrame:
    def column(name: str) -> pd.Series:
        is_folded = _is_folded(population, name)
        return _patterns(population, name)[0] if is_folded else _as_fitted(population, name)

    names = [name for name in population.frame.columns if _is_input(population, name)]
    return pd.DataFrame({name: column(name) for name in names})


def _is_folded(population: Population, name: str) -> bool:
    if name not in population.folds or name not in population.frame or population.unfolded is None:
        return False
    return set(population.folds[name]) <= set(population.unfolded) and _is_input(population, name)


def _patterns(population: Population, name: str) -> tuple[pd.Series, pd.DataFrame]:
    """A folded attribute with a value for each pattern of ticks, and the columns that were folded.

    A group's commonest pattern has its plain name, and stands for it in a changed copy.
    """

    def find() -> tuple[pd.Series, pd.DataFrame]:
        assert population.unfolded is not None
        own = population.unfolded.loc[population.frame.index, list(population.folds[name])]
        parts = pd.DataFrame({part: _plain(column) for part, column in own.items()})
        pattern = parts.groupby(list(parts), dropna=False, sort=False).ngroup().to_numpy()
        _, first, sizes = np.unique(pattern, return_index=True, return_counts=True)
        groups = _as_fitted(population, name).iloc[first].reset_index(drop=True)
        is_rarer = groups.iloc[np.argsort(-sizes, kind="stable")].duplicated().sort_index()
        for place in np.flatnonzero(is_rarer).tolist():
            ticks = ", ".join(f"{n} {column.iloc[first[place]]}" for n, column in parts.items())
            groups.iloc[place] = f"{groups.fillna('Unknown').iloc[place]} ({ticks})"
        return groups.take(pattern).reset_index(drop=True), parts

    return population.derive(("patterns", name), find)


def _is_input(population: Population, name: str) -> bool:
    roles = population.roles
    if name in roles.protected:
        return True
    if name in roles.outcome_columns.values() or name in roles.ignore:
        return False
    if roles.feature:
        return name in roles.feature
    seen = population.distinct(name)
    return name != roles.id and (kinds.may_be_amount(seen) or not kinds.is_id(seen))


def _as_fitted(population: Population, name: str) -> pd.Series:
    column = population.frame[name]
    if population.census is not None and name in {*population.ages, *population.originals}:
        raise InputError(
            f"The model needs {quoted(name)} as the data has it, and of a table this large only "
            "the tidied values are kept. Read it into memory, or test a part of it.",
            option="engine",
        )
    if name in population.originals:
        column = population.originals[name].loc[column.index]
    return _plain(column)


def _plain(column: pd.Series) -> pd.Series:
    """A table holds True and False as words and text as categories. A model met neither."""
    column = column.reset_index(drop=True)
    if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.categories.dtype.kind == "O":
        words = column.cat.categories.astype("str").array
        column = pd.Series(
            words.take(column.cat.codes.to_numpy(), allow_fill=True), name=column.name
        )
    if pd.api.types.is_string_dtype(column) and column.isin(["True", "False"]).all():
        return column == "True"
    return column
