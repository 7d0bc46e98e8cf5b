"""What was understood of a file, before anything is judged."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from fairvis.core.plain import RESULT_FORMAT, to_plain
from fairvis.core.text import counted, joined, listed, number, quoted
from fairvis.reports.digest import Digest, Section
from fairvis.tables import dates, kinds
from fairvis.tables.choices import as_choices
from fairvis.tables.columns import as_categories, as_numbers, is_numeric
from fairvis.tables.folding import one_hot_offers, probability_offers
from fairvis.tables.recipe import Recipe
from fairvis.tables.role_hints import suggest_roles
from fairvis.tables.table import Table

_MOST_SPELLED_OUT = 5_000


@dataclass(frozen=True, repr=False, eq=False)
class Preview:
    """The table as it was read, a line on each column, and `suggested` keywords for an audit."""

    frame: pd.DataFrame
    columns: pd.DataFrame
    notes: tuple[str, ...]
    suggested: dict[str, Any]

    def to_json(self) -> str:
        columns = self.columns.rename(columns=str.lower).to_dict("records")
        document = {"format": RESULT_FORMAT, "rows": len(self.frame), "columns": columns}
        return json.dumps(to_plain(document | {"notes": self.notes, "suggested": self.suggested}))

    def __repr__(self) -> str:
        return self._digest().to_text()

    def _repr_html_(self) -> str:
        return self._digest().to_html()

    def _digest(self) -> Digest:
        return Digest(
            (), (size_sentence(self.frame),), (Section("Columns", self.columns),), self.notes
        )


def preview_of(table: Table) -> Preview:
    suggested = to_plain(as_choices(Recipe(roles=suggest_roles(table.frame))))
    notes = (*map(str, table.changes), *_offers(table.frame))
    return Preview(table.frame, describe_columns(table.frame), notes, suggested)


def size_sentence(frame: pd.DataFrame) -> str:
    return f"{counted(len(frame), 'row')} and {counted(frame.shape[1], 'column')}"


def describe_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """Ids and names are not quoted: they stay off screens."""
    rows = [
        (name, *_described(frame[name]), int(frame[name].isna().sum())) for name in frame.columns
    ]
    return pd.DataFrame(rows, columns=["Column", "Kind", "Values", "Blank"])


def first_rows(frame: pd.DataFrame, columns: pd.DataFrame, most: int = 20) -> pd.DataFrame:
    """The top of the table under its row numbers, without ids and names."""
    shown = frame.head(most).loc[:, (columns["Kind"] != "id").to_numpy()]
    return shown.rename_axis("Row in the file").reset_index(allow_duplicates=True)


def _described(column: pd.Series) -> tuple[str, str]:
    distinct = column.nunique()
    if distinct == 0:
        return "empty", ""
    if kinds.is_id(column):
        return "id", f"{distinct:,} different; not shown"
    if dates.is_date(column):
        years = pd.Series(dates.years(column))
        return "dates", " to ".join(dict.fromkeys(f"{x:.0f}" for x in (years.min(), years.max())))
    if is_numeric(column) and distinct > 12:
        numbers = pd.Series(as_numbers(column))
        return "numbers", f"{number(numbers.min())} to {number(numbers.max())}"
    if distinct > _MOST_SPELLED_OUT:
        return "text", f"{distinct:,} different"
    return "categories", listed(as_categories(column).values, most=6)


def _offers(frame: pd.DataFrame) -> Iterator[str]:
    for name, columns in one_hot_offers(frame).items():
        yield f"{joined(map(quoted, columns))} could be folded into one attribute, {quoted(name)}."
    for name, columns in probability_offers(frame).items():
        yield f"{joined(map(quoted, columns))} could give an estimated attribute, {quoted(name)}."
