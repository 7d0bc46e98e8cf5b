"""Who is left out of an audit, and the account of it."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd

from fairvis.core.arrays import Flags, Floats
from fairvis.core.errors import InputError
from fairvis.core.roles import Roles
from fairvis.core.text import counted, joined, listed, people, quoted
from fairvis.tables import dates
from fairvis.tables.columns import BLANK, Categories, as_categories, people_in
from fairvis.tables.person_ids import find_persons, id_codes, person_id
from fairvis.tables.population import RowCounts
from fairvis.tables.spelling import did_you_mean
from fairvis.tables.table import Change

# Reason → the rows that it leaves out. A row counts under the first reason that it has.
Reasons = Mapping[str, Flags]

_BLANKS = ("no decision", "no amount", "no score")


def remaining(reasons: Reasons, rows: int) -> Flags:
    kept = np.ones(rows, dtype=bool)
    for leaving in reasons.values():
        kept &= ~leaving
    return kept


def filter_values(column: pd.Series) -> Categories:
    """What a column can be filtered by: its values or, for dates, their years."""
    return as_categories(pd.Series(dates.years(column)) if dates.is_date(column) else column)


def filtered_out(column: pd.Series, wanted: Sequence[str]) -> Reasons:
    by_year = all(value.isdigit() for value in wanted) and dates.is_date(column, needs_days=False)
    seen = as_categories(pd.Series(dates.years(column)) if by_year else column)
    for value in wanted:
        if seen.find(value) is None:
            raise InputError(
                f"No row has {quoted(value)} in {quoted(column.name)}."
                f"{did_you_mean(value, seen.values[:1000])} "
                f"Filter by {listed(seen.values, 'or', most=12)}.",
                option="where",
                choices=seen.values,
            )
    undated = (
        {f"{column.name} is blank or no readable date": seen.codes == BLANK} if by_year else {}
    )
    others = ~seen.rows_with(map(seen.find, wanted))
    return {**undated, f"{column.name} is not {joined(wanted, 'or')}": others}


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


def unwanted_among(reasons: Reasons, filters: Reasons) -> Reasons:
    """The reasons that would leave a row out even if it had an answer."""
    return {why: rows for why, rows in reasons.items() if why in filters or why == "no weight"}


def absent_rows(
    kept: Flags, unwanted: Reasons, extra: Callable[[Flags], Reasons], count: Floats | None
) -> Flags:
    """The rows that the user wanted audited, and that were left out for want of an answer.

    `extra` leaves out all but one of each person's, if that was asked for.
    """
    wanted = remaining(unwanted, len(kept))
    absent = ~kept & wanted & remaining(extra(wanted), len(kept))
    return absent if count is None else absent & (count > 0)


def blank_rows(left_out: Reasons, rows: int) -> Flags:
    """The rows whose answer is missing. Someone who withdrew, or is waiting, has none to miss."""
    return ~remaining({why: left_out[why] for why in _BLANKS if why in left_out}, rows)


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
