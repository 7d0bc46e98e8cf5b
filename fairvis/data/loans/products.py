"""The product and purpose of each application, in words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairvis.core.arrays import Ints
from fairvis.core.errors import InputError
from fairvis.core.slices import exact_value_label
from fairvis.core.text import listed
from fairvis.data import hmda
from fairvis.data.columns import as_categories, find_column
from fairvis.data.loans.headers import named, plain
from fairvis.data.population import Population
from fairvis.data.spelling import means_missing

ALL_LOANS, NOT_STATED = "All loans", "Product not stated"
_USUAL = (
    (r"(loan )?purpose( name| desc| description)?", r"purpose of loan"),
    (
        r"(loan )?(product|program)( type| name| line)?",
        r"(loan|credit) type( name)?",
        r"derived loan product type",
    ),
    (r"lien( status| position| type)?( name)?",),
    (r"open end line of credit",),
    (r"reverse mortgage",),
    (r"(vehicle )?(new (or )?used|condition)",),
)
# A product is taken to be these unless it says otherwise.
_UNSAID = frozenset({"Closed-end", "Not a reverse mortgage", "Exempt"})
_MOST_VALUES, _MOST_PRODUCTS = 40, 500


@dataclass(frozen=True, eq=False)
class Products:
    """`codes` gives every row its place in `names`, the commonest first. None is unknown."""

    columns: tuple[str, ...]
    codes: Ints
    names: tuple[str, ...]


def products_of(population: Population, chosen: Sequence[str]) -> Products:
    """Each combination of the `chosen` columns, or else of those named as product or purpose."""
    frame, roles = population.frame, population.roles
    columns = [find_column(list(frame.columns), each, "product") for each in chosen]
    if not columns:
        free = [c for c in frame.columns if c not in (*roles.protected, roles.decision)]
        usual = filter(None, (named(free, *patterns) for patterns in _USUAL))
        columns = [name for name in usual if 1 < frame[name].nunique() <= _MOST_VALUES]
        while len(columns) > 1 and len(frame[columns].drop_duplicates()) > _MOST_PRODUCTS:
            columns.pop()
    columns = list(dict.fromkeys(columns))
    if not columns:
        return Products((), np.zeros(len(frame), dtype=np.intp), (ALL_LOANS,))
    parts = [in_words(frame, name) for name in columns]
    of_row, combinations = pd.MultiIndex.from_arrays(parts).factorize()
    labels = [_name(columns, each) for each in combinations]
    codes, names = pd.factorize(np.array(labels, dtype=object)[of_row], sort=True)
    if len(names) > _MOST_PRODUCTS:
        raise InputError(
            f"{listed(columns)} would make {len(names):,} products. Choose columns that many "
            "loans share a value in.",
            option="product",
        )
    order = np.argsort(-np.bincount(codes, population.count), kind="stable")
    return Products(tuple(columns), np.argsort(order)[codes], tuple(names[order].tolist()))


def in_words(frame: pd.DataFrame, column: str) -> pd.Series:
    """A column as text, with a register's codes spelled out, and "" where it says nothing."""
    seen = as_categories(frame[column])
    labels = hmda.loan_labels(column, seen.values) if hmda.has_coded_fields(frame.columns) else {}
    words = ["" if means_missing(value) else labels.get(value, value) for value in seen.values]
    return pd.Series(np.array([*words, ""], dtype=object)[seen.codes], frame.index, name=column)


def _name(columns: Sequence[str], values: Sequence[str]) -> str:
    """Such as "Home purchase, FHA, first lien"."""
    pairs = [(c, v) for c, v in zip(columns, values, strict=True) if v]
    said = [(c, v) for c, v in pairs if v not in _UNSAID] or pairs
    words = [v if len(v) > 3 or v.isupper() else exact_value_label(plain(c), v) for c, v in said]
    later = (each.lower() if each[1:].islower() else each for each in words[1:])
    name = ", ".join([*words[:1], *later])
    return name[:1].upper() + name[1:] or NOT_STATED
