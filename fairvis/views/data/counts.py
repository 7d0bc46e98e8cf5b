"""For a table of counts: out of how many were they selected, and is that a count or a rate?"""

import streamlit as st

from fairvis.core.errors import InputError
from fairvis.tables.columns import as_numbers
from fairvis.tables.published import rates
from fairvis.tables.published.tallies import MOST_ROWS, holds_figures
from fairvis.tables.table import Table
from fairvis.views.data import forms
from fairvis.views.widgets import bound
from fairvis.views.workspace import Workspace

_UNITS = {
    rates.COUNT: "Numbers of people",
    rates.PERCENT: "Percentages, such as 45",
    rates.FRACTION: "Fractions, such as 0.45",
}


def out_of(workspace: Workspace, table: Table) -> None:
    roles = workspace.recipe.roles
    numbers = [c for c in workspace.once("figures", _figures, table) if c != roles.selected]
    total, rest = st.columns(2)
    with total:
        forms.pick_one(
            "Out of how many in all?",
            "out-of",
            numbers,
            roles.count,
            lambda name: workspace.change("roles", count=name, not_selected=None),
        )
    with rest:
        forms.pick_one(
            "Or: how many were not selected?",
            "not-selected",
            numbers,
            roles.not_selected,
            lambda name: workspace.change("roles", count=None, not_selected=name, selected_as=None),
        )
    if roles.count in table.frame:
        _unit(workspace, table, str(roles.selected), str(roles.count))


def _figures(table: Table) -> list[str]:
    top = table.frame.head(MOST_ROWS)
    return [name for name in top.columns if holds_figures(top[name])]


def _unit(workspace: Workspace, table: Table, selected: str, count: str) -> None:
    """Asked only of a column that could be a rate."""
    column = table.frame[selected]
    if (as_numbers(column) > 100).any():
        return
    try:
        unit = workspace.recipe.roles.selected_as or rates.unit_of(
            column, as_numbers(table.frame[count]), has_signs=selected in table.percentages
        )
    except InputError:
        unit = None
    st.radio(
        "The decision's column holds",
        list(_UNITS),
        index=None,
        format_func=_UNITS.__getitem__,
        horizontal=True,
        **bound("selected-as", unit, lambda unit: workspace.change("roles", selected_as=unit)),
    )
