"""The cells of a table of counts as numbers of people: dashes, rates and suppressed numbers."""

from dataclasses import replace

import numpy as np

from fairvis.core.arrays import Flags
from fairvis.core.errors import InputError
from fairvis.core.roles import Roles
from fairvis.core.text import counted, listed, quoted
from fairvis.tables.aggregates import first_cell
from fairvis.tables.columns import as_numbers, is_numeric
from fairvis.tables.published import rates
from fairvis.tables.published.tallies import (
    MOST_ROWS,
    dashes_in,
    is_row_number,
    suppressed_in,
    tallies_in,
)
from fairvis.tables.table import Change, Table
from fairvis.tables.tone import Tone


def with_plain_counts(table: Table, roles: Roles, is_wanted: Flags) -> Table:
    """A row that is not wanted and cannot be read stands for nobody."""
    counts = {
        role: name
        for role, name in roles.outcome_columns.items()
        if role in ("count", "not_selected", "selected")
    }
    for role, name in counts.items():
        table = _without_marks(table, name, role, is_wanted)
    table = _without_rates(table, roles, is_wanted)
    if not is_wanted.all():
        numbers = {role: as_numbers(table.frame[name]) for role, name in counts.items()}
        is_read = np.all([(each >= 0) & (each % 1 == 0) for each in numbers.values()], axis=0)
        if {"selected", "count"} <= numbers.keys():
            is_read &= numbers["selected"] <= numbers["count"]
        if not (is_kept := is_wanted | is_read).all():
            zeroed = {counts[role]: np.where(is_kept, each, 0) for role, each in numbers.items()}
            table = replace(table, frame=table.frame.assign(**zeroed))
    return table if roles.selected is None else _without_other_figures(table, roles)


def _without_marks(table: Table, name: str, role: str, is_wanted: Flags) -> Table:
    column = table.frame[name]
    if is_numeric(column):
        return table
    is_dash, is_hidden = dashes_in(column) & is_wanted, suppressed_in(column) & is_wanted
    if role != "selected" and is_hidden.any():
        raise InputError(
            f"{first_cell(column, is_hidden)}, so it is not known how many people the row stands "
            "for. Fill in the number, or filter the row out.",
            option=role,
        )
    if not is_dash.any():
        return table
    numbers, rows = as_numbers(column), column.index[is_dash]
    if role == "selected" and (numbers == 0).any():
        # Where zero is written as 0, a dash says that the number is not given.
        return table
    text = f"In {quoted(name)}, a dash was read as zero in {counted(len(rows), 'row')}."
    return replace(
        table,
        frame=table.frame.assign(**{name: column.astype("str").mask(is_dash, "0")}),
        changes=(*table.changes, Change.at(text, len(rows), rows)),
    )


def _without_rates(table: Table, roles: Roles, is_wanted: Flags) -> Table:
    if roles.selected_as not in (None, *rates.UNITS):
        raise InputError(
            f"What is selected is given as {listed(rates.UNITS, 'or')}.",
            option="selected_as",
            choices=rates.UNITS,
        )
    for role, name in (("count", roles.count), ("not_selected", roles.not_selected)):
        if name in table.percentages:
            raise InputError(
                f"{quoted(name)} holds percentages, which do not say how many people there were. "
                "Choose a column with the number of people, or add one.",
                option=role,
            )
    if roles.selected is None or roles.count is None:
        return table
    column, people = table.frame[roles.selected], as_numbers(table.frame[roles.count])
    unit = roles.selected_as or rates.unit_of(
        column[is_wanted], people[is_wanted], has_signs=roles.selected in table.percentages
    )
    if unit == rates.COUNT:
        return table
    selected, change = rates.people_at_rate(column.where(is_wanted), people, unit, roles.count)
    is_read = ~np.isnan(selected)
    cells = selected if is_numeric(column) else column.astype(object).mask(is_read, selected)
    frame = table.frame.assign(**{roles.selected: cells})
    return replace(table, frame=frame, changes=(*table.changes, change))


def _without_other_figures(table: Table, roles: Roles) -> Table:
    """A row's rate, or its number interviewed, is no trait of the people in it."""
    frame = table.frame
    if len(frame) > MOST_ROWS:
        return table
    used = {*roles.outcome_columns.values(), *roles.protected, *roles.feature, *roles.where}
    figures = [
        each.name
        for each in tallies_in(frame)
        if each.name not in used and each.is_about_rows and each.tone is not Tone.UNCLEAR
    ]
    numbering = [name for name in frame.columns if name not in used and is_row_number(frame[name])]
    note = Change(f"The figures in {listed(figures)} were not used.")
    changes = (*table.changes, note) if figures else table.changes
    return replace(table, frame=frame.drop(columns=figures + numbering), changes=changes)
