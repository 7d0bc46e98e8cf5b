"""A user's rows, with an account of everything that was done to them."""

from collections.abc import Iterable, Mapping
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


@dataclass(frozen=True, eq=False)
class Table:
    """Rows under unique column names, indexed by the row numbers that a spreadsheet would show.

    A column of numbers has a numeric type, and one of dates from a typed file a datetime type.
    Anything else is text as it was typed: only an empty cell is missing, and `NA` is two letters.
    `unreadable` counts the rows that are not in the frame because their cells fit no columns.
    `hidden` counts the rows of data that the sheet hides, whether or not they were left out.
    `originals` holds the columns whose values were renamed, as they were: a model expects those.
    """

    frame: pd.DataFrame
    name: str = "the data"
    changes: tuple[Change, ...] = ()
    sheets: tuple[str, ...] = ()
    sheet: str | None = None
    unreadable: int = 0
    hidden: int = 0
    originals: Mapping[str, pd.Series] = field(default_factory=dict)
