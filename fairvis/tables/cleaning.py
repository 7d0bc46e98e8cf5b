"""The user's own tidying, before any column has a role: joining, folding and renaming."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from fairvis.core.arrays import Floats
from fairvis.core.text import counted, listed, quoted
from fairvis.tables.columns import as_categories, find_column, people_in
from fairvis.tables.folding import NONE_OF_THESE, fold, with_rest_named
from fairvis.tables.joining import join_tables
from fairvis.tables.spelling import tidy
from fairvis.tables.table import Change, Table

_MOST_TOLD_APART = 3


@dataclass(frozen=True, kw_only=True)
class Cleaning:
    """`rename` maps a column's values to new names, and values given one name are merged.

    `fold` maps a new attribute to its one-hot columns. The `join_` fields are about a second
    file: its id column, if that has another name than the first file's, and its sheet.
    """

    rename: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    fold: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    join_id: str | None = None
    join_sheet: str | None = None


def combine(table: Table, other: Table | None, cleaning: Cleaning, id: str | None) -> Table:
    """The table with all its columns, and every value as it was typed."""
    if other is not None:
        table = join_tables(table, other, id, cleaning.join_id)
    for name, columns in cleaning.fold.items():
        table = fold(table, name, columns)
    return table


def rename_values(table: Table, cleaning: Cleaning) -> Table:
    for column, names in cleaning.rename.items():
        table = _renamed(table, find_column(list(table.frame.columns), column, "rename"), names)
    return table


def _renamed(table: Table, column: str, names: Mapping[str, str]) -> Table:
    frame = table.frame.copy(deep=False)
    frame[column], changes = rename_column(frame[column], names)
    originals = {column: table.frame[column], **table.originals}
    earlier = with_rest_named(table.changes, column) if NONE_OF_THESE in names else table.changes
    return replace(table, frame=frame, changes=(*earlier, *changes), originals=originals)


def rename_column(
    column: pd.Series, names: Mapping[str, str], times: Floats | None = None
) -> tuple[pd.Series, list[Change]]:
    """`times` is how many rows of the file each cell stands for, if not one."""
    seen, name = as_categories(column, times), quoted(column.name)
    values, changes, absent = list(seen.values), [], []
    for old, new in names.items():
        if (code := seen.find(old)) is None:
            absent.append(old)
            continue
        values[code] = tidy(new)
        size, rows = people_in(seen.codes == code, times), column.index[seen.codes == code]
        text = f"In {name}, {quoted(old)} was renamed {quoted(new)}"
        changes.append(Change.at(f"{text} in {counted(size, 'row')}.", size, rows))
    if len(changes) > _MOST_TOLD_APART:
        olds = defaultdict(list)
        for old in (old for old in names if old not in absent):
            olds[names[old]].append(old)
        pairs = "; ".join(f"{listed(each, most=20)} to {quoted(new)}" for new, each in olds.items())
        changes = [Change(f"In {name}, {len(changes)} values were renamed: {pairs}.")]
    if absent:
        changes.append(Change(f"{name} has no {listed(absent, 'or')} to rename.", is_warning=True))
    recode, categories = pd.factorize(np.array(values, dtype=object))
    renamed = pd.Categorical.from_codes(np.append(recode, -1)[seen.codes], pd.Index(categories))
    return pd.Series(renamed, column.index, name=column.name), changes
