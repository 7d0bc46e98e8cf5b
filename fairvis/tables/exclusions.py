"""Who is left out of an audit, and the account of it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from fairvis.core.arrays import Flags, Floats, Ints
from fairvis.core.errors import InputError
from fairvis.core.roles import Roles
from fairvis.core.text import counted, joined, listed, people, percent, quoted
from fairvis.core.wording import Wording
from fairvis.stats.intervals import critical_value, mover_gap, wilson
from fairvis.tables import dates
from fairvis.tables.columns import Categories, as_categories, people_in
from fairvis.tables.distinct import distinct_of
from fairvis.tables.limits import MAX_GROUPS
from fairvis.tables.person_ids import find_persons, id_codes, person_id
from fairvis.tables.population import RowCounts
from fairvis.tables.spelling import did_you_mean
from fairvis.tables.table import Change

# Reason → the rows that it leaves out. A row counts under the first reason that it has.
Reasons = Mapping[str, Flags]
# A column's values, and for each its people of four kinds: twice the decision, plus 1 with a label.
LabelTable = tuple[pd.Series, Floats]

# Blank labels may be this much commoner with one decision than the other before it matters.
_HARMLESS = 0.02


def remaining(reasons: Reasons, rows: int) -> Flags:
    kept = np.ones(rows, dtype=bool)
    for leaving in reasons.values():
        kept &= ~leaving
    return kept


def filter_values(column: pd.Series) -> Categories:
    """What a column can be filtered by: its values or, for dates, their years."""
    return as_categories(pd.Series(dates.years(column)) if dates.is_date(column) else column)


def filtered_out(column: pd.Series, wanted: Sequence[str]) -> Reasons:
    seen = filter_values(column)
    if dates.is_date(column) and not all(value.isdigit() for value in wanted):
        seen = as_categories(column)
    for value in wanted:
        if seen.find(value) is None:
            raise InputError(
                f"No row has {quoted(value)} in {quoted(column.name)}."
                f"{did_you_mean(value, seen.values[:1000])} "
                f"Filter by {listed(seen.values, 'or', most=12)}.",
                option="where",
                choices=seen.values,
            )
    return {f"{column.name} is not {joined(wanted, 'or')}": ~seen.rows_with(map(seen.find, wanted))}


def extra_rows(frame: pd.DataFrame, roles: Roles, kept: Flags) -> Reasons:
    """All but one row of each person, if the user asked for that."""
    if roles.one_row_each is None:
        return {}
    if roles.id is None and (found := find_persons(frame, roles)) is not None:
        ids = found[1]
    elif (name := person_id(frame.columns, roles)) is not None:
        ids = id_codes(frame[name])
    else:
        raise InputError("Choose the column that identifies each person.", option="id")
    ids = np.where(kept, ids, -1)
    is_extra = pd.Series(ids).duplicated(keep=roles.one_row_each).to_numpy() & (ids >= 0)
    return {f"not the person's {roles.one_row_each} row": is_extra}


def label_tables(groups: pd.DataFrame, kind: Ints, count: Floats) -> Iterator[LabelTable]:
    for name in groups.columns:
        seen = distinct_of(groups[name])
        if len(seen.values) <= MAX_GROUPS:
            slots = seen.of_row.astype(np.intp) % len(seen.values)
            yield (
                seen.values,
                np.bincount(slots * 4 + kind, count, len(seen.values) * 4).astype(float),
            )


def selective_labels(
    label: str, overall: Floats, groups: Iterable[LabelTable], wording: Wording
) -> Change | None:
    """A warning if the truth is missing because of the decision, overall or in any of `groups`.

    That is so for loans never made. Leaving such people out would hide the rejections, so they
    stay in the selection rate.
    """
    names, tables = [""], [overall]
    for values, table in groups:
        tables.append(table)
        names += [f"Where {values.name} is {quoted(value)}, " for value in values]
    cells = np.concatenate(tables).astype(float).reshape(-1, 2, 2)
    sizes = cells.sum(axis=2)
    with np.errstate(invalid="ignore"):
        missing = cells[:, :, 0] / sizes
    z = critical_value(int(sizes.all(axis=1).sum()))
    gap = mover_gap(*(wilson(missing[:, side], sizes[:, side], z) for side in (0, 1)))
    if not (is_tied := (gap.low > _HARMLESS) | (gap.high < -_HARMLESS)).any():
        return None
    at = int(is_tied.argmax())
    return Change(
        f"{names[at]}{quoted(label)} is blank for {percent(missing[at, 1])} of the people who "
        f"{wording.yes} and {percent(missing[at, 0])} of those who {wording.no}. Leaving them out "
        "would distort the selection rate, so they stay in it. The other metrics cover only people "
        "with a known outcome, and may mislead.",
        is_warning=True,
    )


def account(
    row_numbers: pd.Index,
    reasons: Reasons,
    count: Floats | None,
    unreadable: int,
    *,
    has_repeats: bool,
) -> tuple[Flags, RowCounts, list[Change]]:
    """The rows that are kept, and people read = analysed + left out."""
    kept = np.ones(len(row_numbers), dtype=bool) if count is None else count > 0
    excluded, changes = {"unreadable row": unreadable} if unreadable else {}, []
    read = people_in(kept, count) + unreadable
    for reason, rows in reasons.items():
        if size := people_in(leaving := rows & kept, count):
            excluded[reason] = size
            text = f"Left out {counted(size, 'row') if has_repeats else people(size)}: {reason}."
            changes.append(Change.at(text, size, row_numbers[leaving].unique()))
            kept = kept & ~rows
    if not kept.any():
        why = joined(f"{n:,} left out ({reason})" for reason, n in excluded.items()) or "no people"
        raise InputError(f"Nobody is left to audit: the table has {why}. Check the columns chosen.")
    return kept, RowCounts(read, people_in(kept, count), excluded), changes
