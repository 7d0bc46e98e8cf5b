"""A user's rows, with an account of everything that was done to them."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice

import pandas as pd

from fairvis.core.doubts import Doubt
from fairvis.core.text import joined

EXAMPLE_ROWS = 3


@dataclass(frozen=True)
class Change:
    """Something changed, left out or noticed, as a sentence, with where to see it in the file.

    One that could change a verdict carries its `doubt`. `is_warning` only makes it stand out.
    `columns` are those that the doubt is about, if it is not about whole rows.
    """

    text: str
    count: int | None = None
    rows: tuple[int, ...] = ()
    is_warning: bool = False
    doubt: Doubt | None = None
    columns: tuple[str, ...] = ()

    @classmethod
    def at(
        cls, text: str, count: int, rows: Iterable[int], *, is_warning: bool = False
    ) -> "Change":
        """A change to `count` rows, keeping the first few of their numbers as examples."""
        return cls(text, count, tuple(int(row) for row in islice(rows, EXAMPLE_ROWS)), is_warning)

    def __str__(self) -> str:
        if not self.rows:
            return self.text
        lead = "See" if self.count in (None, len(self.rows)) else "See for example"
        return f"{self.text} {lead} row{'s' * (len(self.rows) > 1)} {joined(map(str, self.rows))}."


def without_warnings(changes: Iterable[Change], rows: Collection[int]) -> list[Change]:
    """Without the warnings that point only at these rows, which have since been understood."""
    return [c for c in changes if not (c.is_warning and c.rows and all(r in rows for r in c.rows))]


@dataclass(frozen=True, eq=False)
class Table:
    """Rows under unique column names, indexed by the row numbers that a spreadsheet would show.

    A column of numbers has a numeric type, and one of dates from a typed file a datetime type.
    Anything else is text as it was typed: only an empty cell is missing, and `NA` is two letters.
    `unreadable` counts the rows that are not in the frame because their cells fit no columns.
    `hidden` counts the rows of data that the sheet hides, whether or not they were left out.
    `originals` holds the columns whose values were renamed, as they were: a model expects those.
    For the same reason `unfolded` is the frame before any of `folds` replaced their columns.

    The rest is for tables of counts. `percentages` are the columns that were written with that
    sign, and `headings` the first words of the rows that were left out. `stacked` maps a column
    that holds the groups of several attributes to the columns that were made for them.
    """

    frame: pd.DataFrame
    name: str = "the data"
    changes: tuple[Change, ...] = ()
    sheets: tuple[str, ...] = ()
    sheet: str | None = None
    unreadable: int = 0
    hidden: int = 0
    originals: Mapping[str, pd.Series] = field(default_factory=dict)
    folds: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    unfolded: pd.DataFrame | None = None
    percentages: frozenset[str] = frozenset()
    headings: Mapping[int, str] = field(default_factory=dict)
    stacked: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
