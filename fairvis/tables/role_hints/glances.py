"""A quick look at each column, on enough rows to guess from."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from fairvis.tables.answers import is_undecided
from fairvis.tables.columns import as_categories, is_numeric
from fairvis.tables.spelling import means_missing, words_in

FEW = 12
_ROWS_LOOKED_AT = 50_000


@dataclass(frozen=True, eq=False)
class Glance:
    """What a column's name and values show at first sight."""

    cells: pd.Series

    @property
    def name(self) -> str:
        return str(self.cells.name)

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(words_in(self.name))

    @cached_property
    def distinct(self) -> int:
        return self.cells.nunique()

    @cached_property
    def answers(self) -> list[str]:
        """Its real values, if it has few."""
        values = as_categories(self.cells).values if self.distinct <= 4 * FEW else ()
        return [value for value in values if not means_missing(value) and not is_undecided(value)]

    @property
    def is_binary(self) -> bool:
        return len(self.answers) == 2

    @property
    def is_scale(self) -> bool:
        return is_numeric(self.cells) and self.distinct > 2


def glances_at(frame: pd.DataFrame) -> list[Glance]:
    some = frame.iloc[:: len(frame) // _ROWS_LOOKED_AT + 1]
    return [column for name in some.columns if (column := Glance(some[name])).distinct > 1]


def first_of(columns: Iterable[Glance]) -> Glance | None:
    return next(iter(columns), None)
