"""The dialog in which a subgroup is built from conditions, and pinned."""

import math
from dataclasses import dataclass, field
from secrets import token_hex

import numpy as np
import streamlit as st

from fairvis.core.errors import InputError
from fairvis.core.slices import Slice
from fairvis.core.text import column_words, columns_in_words, number
from fairvis.dashboard import address, text
from fairvis.dashboard.workspace import Workspace
from fairvis.data.attributes import UNKNOWN, Attribute
from fairvis.data.conditions import NumberRange, one_of, range_in, values_in
from fairvis.data.features import features_of
from fairvis.data.population import Population
from fairvis.data.subgroups import reading_of

# Where the subgroup is kept among the audit's options.
_OPTIONS, _BUILT = "explore", "subgroup"
_KEY = "subgroup-builder"


@dataclass
class _Row:
    """One condition as it stood when its row was added. `key` names the row's widgets."""

    column: str | None = None
    condition: str = ""
    key: str = field(default_factory=lambda: f"{_KEY}-{token_hex(4)}")


def last_built(workspace: Workspace) -> Slice | None:
    """The subgroup that is saved with the audit, if it fits the data as it is read now."""
    population, kept = workspace.population(), workspace.options.get(_OPTIONS, {}).get(_BUILT)
    if not isinstance(kept, dict) or not kept or not {*kept} <= {*features_of(population).names}:
        return None
    try:
        return population.find_slice(kept, "slice")
    except InputError:
        return None


def show(workspace: Workspace) -> None:
    """Open the dialog on the pinned subgroup, or else on the one that was last built."""
    pinned, usable = workspace.focus.pinned, features_of(workspace.population()).names
    start = pinned if isinstance(pinned, Slice) else last_built(workspace) or Slice()
    rows = [_Row(column, each) for column, each in start.items() if column in usable]
    _dialog(workspace, rows or [_Row()])


@text.dialog("Build a subgroup")
def _dialog(workspace: Workspace, rows: list[_Row]) -> None:
    population = workspace.population()
    # Only features are offered: a name or an id would single a person out.
    usable, typed = features_of(population).names, dict[str, str]()
    titles = columns_in_words(usable)
    taken = [st.session_state.get(row.key, row.column) for row in rows]
    for place, row in enumerate(rows):
        offered = [name for name in usable if name == taken[place] or name not in taken]
        choice, values, last = st.columns([3, 5, 1.4], vertical_alignment="bottom")
        column = choice.selectbox(
            f"Column {place + 1}",
            offered,
            offered.index(row.column) if row.column in offered else None,
            format_func=titles.__getitem__,
            placeholder="Choose one",
            key=row.key,
        )
        if column is not None:
            with values:
                if condition := _condition(population.attribute(column), row):
                    typed[column] = condition
        last.button(
            f"Remove {place + 1}",
            type="tertiary",
            on_click=rows.remove,
            args=(row,),
            key=f"{row.key}-remove",
        )
    st.button(
        "Add a condition",
        icon=":material/add:",
        on_click=lambda: rows.append(_Row()),
        disabled=len(rows) >= len(usable),
    )
    group = _counted(population, typed)
    if st.button("Pin it", type="primary") and group is not None:
        workspace.choose(_OPTIONS, **{_BUILT: dict(group)})
        address.pin(workspace.focus, group)
        st.rerun()


def _counted(population: Population, typed: dict[str, str]) -> Slice | None:
    """Say who meets the conditions. None, with the reason, if they make no subgroup."""
    if not typed:
        text.say(
            "Choose a column, then its values or a range. People must meet every condition.",
            "muted",
        )
        return None
    try:
        group = population.find_slice(typed, "slice")
        text.say(reading_of(population, group), "info")
    except InputError as refusal:
        text.problem(refusal)
        return None
    return group


def _condition(attribute: Attribute, row: _Row) -> str:
    """A range for a column of plain numbers, and otherwise a list of values."""
    key, was = f"{row.key}={attribute.name}", row.condition if row.column == attribute.name else ""
    name = text.plain(column_words(attribute.name))
    if attribute.amounts is not None and not attribute.ordered and (not was or range_in(was)):
        return _range(attribute, range_in(was) or NumberRange(), key)
    chosen = [was] if was in attribute.values else values_in(was)
    offered = list(dict.fromkeys([*attribute.values, *chosen]))
    values = st.multiselect(f"{name} is any of", offered, chosen, key=key, select_all=False)
    return one_of(values, in_quotes=True)


def _range(attribute: Attribute, was: NumberRange, key: str) -> str:
    assert attribute.amounts is not None
    amounts = attribute.amounts[(attribute.recode != UNKNOWN) & (attribute.distinct.people > 0)]
    amounts = amounts[~np.isnan(amounts)]
    if not (amounts % 1).any():
        was = was.of_whole_numbers()
        was = NumberRange(high=was.high - 1) if was.under else was
    name = text.plain(column_words(attribute.name))
    fields = (
        (f"{name} {'over' if was.over else 'at least'}", was.low, amounts.min()),
        (f"{name} {'under' if was.under else 'at most'}", was.high, amounts.max()),
    )
    low, high = (
        place.number_input(
            label,
            value=end if math.isfinite(end) else None,
            step=1.0,
            format="%.15g",
            placeholder=number(furthest),
            key=f"{key}-{label}",
        )
        for place, (label, end, furthest) in zip(st.columns(2), fields, strict=True)
    )
    low, high = -math.inf if low is None else low, math.inf if high is None else high
    return NumberRange(low, high, was.over, was.under).signs
