"""The rows as a model gets them."""

import pandas as pd

from fairvis.core.errors import InputError
from fairvis.core.text import quoted
from fairvis.tables import kinds
from fairvis.tables.population import Population


def inputs_of(population: Population) -> pd.DataFrame:
    """Every feature and protected column, unbanded, in the file's order, numbered from 0.

    By default the features are all columns but the outcomes, the ignored ones and those that
    identify people. That is more than clusters use: a model may well read a column that repeats
    another, is the same for everyone, happens to differ for everyone or all but gives its decision.
    """
    return population.derive("model inputs", lambda: _inputs(population)).copy(deep=False)


def _inputs(population: Population) -> pd.DataFrame:
    names = [name for name in population.frame.columns if _is_input(population, name)]
    return pd.DataFrame({name: _as_fitted(population, name) for name in names})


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
    """A table holds True and False as words and text as categories. A model met neither."""
    column = population.frame[name]
    if population.census is not None and name in {*population.ages, *population.originals}:
        raise InputError(
            f"The model needs {quoted(name)} as the data has it, and of a table this large only "
            "the tidied values are kept. Read it into memory, or test a part of it.",
            option="engine",
        )
    if name in population.originals:
        column = population.originals[name].loc[column.index]
    column = column.reset_index(drop=True)
    if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.categories.dtype.kind == "O":
        words = column.cat.categories.astype("str").array
        column = pd.Series(words.take(column.cat.codes.to_numpy(), allow_fill=True), name=name)
    if pd.api.types.is_string_dtype(column) and column.isin(["True", "False"]).all():
        return column == "True"
    return column
