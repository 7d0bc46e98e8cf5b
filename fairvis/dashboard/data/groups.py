"""The groups to compare: choosing them, banding them, and merging or naming their values."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from fairvis.core.errors import InputError
from fairvis.core.roles import RACE
from fairvis.core.text import joined, listed, number, quoted
from fairvis.dashboard import text, widgets
from fairvis.dashboard.data import forms, race, read_back, second_file
from fairvis.dashboard.data.forms import offer
from fairvis.dashboard.widgets import bound
from fairvis.dashboard.workspace import Workspace
from fairvis.data import kinds, spelling
from fairvis.data.ages import births_in, day_in, find_decision_date
from fairvis.data.attributes import Attribute, unknown_values
from fairvis.data.bands import parse_edges
from fairvis.data.columns import as_categories, holds_numbers
from fairvis.data.folding import one_hot_offers, probability_offers
from fairvis.data.limits import MAX_GROUPS
from fairvis.data.role_hints.people import better_names
from fairvis.data.spelling import key, tidy
from fairvis.data.table import DataTable

_SHOWN, _UNKNOWN = "Show as", "Unknown"
_MOST_IN_SIGHT = 20


def choose(workspace: Workspace, frame: pd.DataFrame) -> None:
    roles = workspace.recipe.roles
    forms.pick_many(
        "Columns that describe people",
        "protected",
        frame.columns,
        roles.protected,
        partial(_protect, workspace),
        none="Such as sex, race or age",
        hide_label=True,
    )
    race.show(workspace, frame)
    second_file.panel(workspace)
    attributes: Mapping[str, Attribute] = {}
    persons = None
    with suppress(InputError):
        population = workspace.bare_population()
        attributes = {attribute.name: attribute for attribute in population.protected}
        persons = population.measures.persons
    for name, attribute in attributes.items():
        text.say(read_back.group_counts(attribute), "muted")
        if name in frame:
            _offers(workspace, attribute)

    present = [name for name in roles.protected if name in frame]
    births = _ask_about_ages(workspace, frame)
    for name in present:
        edges = attributes[name].edges if name in attributes else ()
        is_amount = holds_numbers(frame[name]) and not kinds.is_code(name)
        if edges or name in roles.bands or (is_amount and frame[name].nunique() > 7):
            _bands(workspace, name, edges, "Age bands" if name in births else None)
    if persons is not None and roles.query is None and roles.speaker is None:
        keep = partial(workspace.change, "roles")
        offer(
            "repeats",
            f"Some people have several rows, going by {quoted(persons.column)}. Every row counts, "
            "and intervals go by people. If only one of a person's rows is the real decision, "
            "keep that one.",
            {f"Keep the {end}": partial(keep, one_row_each=end) for end in ("first", "last")},
        )


def _protect(workspace: Workspace, names: tuple[str, ...]) -> None:
    roles = workspace.recipe.roles
    if roles.surname is not None and RACE in roles.protected and RACE not in names:
        roles = roles.without(RACE)
    workspace.put(roles=replace(roles, protected=names))


def _ask_about_ages(workspace: Workspace, frame: pd.DataFrame) -> list[str]:
    """Ask when ages are taken, and return the protected columns that hold birth dates."""
    roles = workspace.recipe.roles
    if not (births := births_in(frame, roles)):
        return births
    try:
        as_of, is_order_open = workspace.bare_population().roles.as_of, False
    except InputError as error:
        as_of, is_order_open = roles.as_of, error.option == "date_order"
    columns = find_decision_date(frame, roles, np.zeros(len(frame), dtype=int)).columns
    places = iter(st.columns(2))
    if columns:
        with next(places):
            forms.pick_one(
                "Ages are taken on the date in",
                "as-of-column",
                columns,
                as_of,
                lambda name: workspace.change("roles", as_of=name),
                none="Choose a column",
            )
    next(places).date_input(
        "Or on one day for everyone" if columns else "Date of the decisions, for ages",
        value=None,
        min_value=date(1900, 1, 1),
        max_value=date(2100, 1, 1),
        format="YYYY-MM-DD",
        **widgets.bound(
            "as-of",
            day_in(roles),
            lambda day: workspace.change("roles", as_of=day and day.isoformat()),
        ),
    )
    if is_order_open or roles.date_order is not None:
        with next(places, st.container()):
            widgets.ask_date_order(
                widgets.bound(
                    "date-order",
                    roles.date_order,
                    lambda order: workspace.change("roles", date_order=order),
                )
            )
    return births


def _offers(workspace: Workspace, attribute: Attribute) -> None:
    name, sizes = attribute.name, attribute.sizes.tolist()
    if merges := spelling.likely_merges(attribute.values, sizes):
        _offer(workspace, name, spelling.merges_sentence(name, merges), "Merge them", merges)
    elif name not in workspace.recipe.cleaning.rename and (
        labels := workspace.once(f"names of {name}", _better_names, workspace.table(), name)
    ):
        meanings = joined(
            f"{quoted(old)} as {quoted(new)}" for old, new in list(labels.items())[:2]
        )
        more = ", and so on" if len(labels) > 2 else ""
        sentence = f"{quoted(name)} could show {meanings}{more}."
        _offer(workspace, name, sentence, "Label them", labels)


def _better_names(table: DataTable, name: str) -> dict[str, str]:
    return better_names(table.frame, name)


def _offer(
    workspace: Workspace, column: str, sentence: str, action: str, names: dict[str, str]
) -> None:
    offer(column, sentence, {action: partial(_rename, workspace, column, names)})


def _bands(workspace: Workspace, name: str, edges: tuple[float, ...], title: str | None) -> None:
    key, bands = f"bands-{name}", workspace.recipe.roles.bands

    def store(typed: str) -> None:
        chosen = parse_edges(typed) if typed.strip() else ()
        workspace.change("roles", bands={**bands, name: chosen})

    st.text_input(
        f"{title or f'Bands of {text.plain(name)}'} begin at",
        placeholder="No bands: each number is a group",
        help="For example 25, 40, 60. Leave it empty if the numbers are codes.",
        **bound(
            key,
            ", ".join(map(number, bands.get(name, edges))),
            lambda typed: forms.attempt(key, partial(store, typed)),
        ),
    )
    forms.show_refusal(key)


def offers(workspace: Workspace, table: DataTable) -> None:
    ticked, chances = workspace.once(
        "offers",
        lambda table: (one_hot_offers(table.frame), probability_offers(table.frame)),
        table,
    )
    in_use = {column for columns in workspace.recipe.roles.estimated.values() for column in columns}
    for found, sentence, action, accept in (
        (ticked, "look like ticks for one attribute,", "Combine them", _fold),
        (chances, "look like estimated chances of", "Use them", _estimate),
    ):
        for name, columns in list(found.items())[:5]:
            if in_use.isdisjoint(columns):
                offer(
                    f"{action}-{name}",
                    f"{listed(columns, most=4)} {sentence} {quoted(name)}.",
                    {action: partial(accept, workspace, name, columns)},
                )


def _fold(workspace: Workspace, name: str, columns: tuple[str, ...]) -> None:
    cleaning, roles = workspace.recipe.cleaning, workspace.recipe.roles
    protected = (*(column for column in roles.protected if column not in columns), name)
    ignore = tuple(column for column in roles.ignore if column not in columns)
    workspace.put(
        cleaning=replace(cleaning, fold={**cleaning.fold, name: columns}),
        roles=replace(roles, protected=protected, ignore=ignore),
    )


def _estimate(workspace: Workspace, name: str, columns: tuple[str, ...]) -> None:
    roles = workspace.recipe.roles
    protected = tuple(column for column in roles.protected if column not in columns)
    workspace.change("roles", estimated={**roles.estimated, name: columns}, protected=protected)


def ask_spread(workspace: Workspace, table: DataTable) -> None:
    def separate(name: str) -> None:
        cleaning, roles = workspace.recipe.cleaning, workspace.recipe.roles
        workspace.put(
            cleaning=replace(
                cleaning,
                fold=forms.with_entry(cleaning.fold, name, None),
                rename=forms.with_entry(cleaning.rename, name, None),
            ),
            roles=roles.without(name),
        )

    for name, columns in {
        **workspace.recipe.cleaning.fold,
        **workspace.recipe.roles.estimated,
    }.items():
        with st.container(horizontal=True, vertical_alignment="center"):
            text.say(f"{quoted(name)} is made from {listed(columns)}.")
            st.button("Separate again", key=f"separate-{name}", on_click=separate, args=(name,))
    columns = tuple(
        st.multiselect("The columns, one for each group", table.frame.columns, key="spread")
    )
    name = st.text_input("A name for the attribute", key="spread-name", placeholder="race").strip()
    with st.container(horizontal=True):
        for label, accept in (
            ("They are ticks, yes or no", _fold),
            ("They are probabilities", _estimate),
        ):
            st.button(
                label,
                disabled=not (columns and name),
                on_click=accept,
                args=(workspace, name, columns),
            )


def edit_values(workspace: Workspace, table: DataTable) -> None:
    roles = workspace.recipe.roles
    columns = [
        name
        for name in dict.fromkeys([*roles.protected, *table.frame.columns])
        if name in table.frame
    ]
    column = st.selectbox("Column", columns, key="values-column")
    try:
        typed = workspace.loader().combined().frame[column]
    except InputError:
        typed = table.frame[column]
    if typed.nunique() > MAX_GROUPS or kinds.is_id(typed):
        text.say("This column has too many different values to rename one by one.", "muted")
        return
    text.say(
        "Type a new name under “Show as”: double-click it or press Enter first. Values with "
        "the same name merge. People who are unknown count overall, and form no group.",
        "muted",
    )
    listing = _listing(workspace, column, typed)
    # A new key for each state of the list keeps an undone edit from being applied again.
    editor = f"values-{hash((column, *map(tuple, listing.to_numpy().tolist())))}"
    # Long names would push “Show as” out of sight. They wrap only in rows this tall.
    names = ["In the file", _SHOWN]
    is_long = any(len(str(name)) > 28 for each in names for name in listing[each])
    narrow = st.column_config.Column(width=190)
    st.data_editor(
        listing,
        row_height=80 if is_long else None,
        column_config=dict.fromkeys(names, narrow) if is_long else None,
        hide_index=True,
        height="content" if len(listing) <= _MOST_IN_SIGHT else "auto",
        disabled=["In the file", "Rows"],
        key=editor,
        on_change=lambda: _apply(
            workspace, column, listing, st.session_state[editor]["edited_rows"]
        ),
    )


def _rename(workspace: Workspace, column: str, names: Mapping[str, str]) -> None:
    rename_values(workspace, {column: names})


def rename_values(workspace: Workspace, by_column: Mapping[str, Mapping[str, str]]) -> None:
    """Rename values as they are shown now, in one step for Undo."""
    changed = {column: _renames(workspace, column, names) for column, names in by_column.items()}
    workspace.change("cleaning", rename={**workspace.recipe.cleaning.rename, **changed})


def _renames(workspace: Workspace, column: str, names: Mapping[str, str]) -> dict[str, str]:
    """The column's new names by typed value, carrying along those already merged."""
    earlier = workspace.recipe.cleaning.rename.get(column, {})
    typed = as_categories(workspace.loader().combined().frame[column])
    direct = {
        old: new for old, new in names.items() if old not in earlier and typed.find(old) is not None
    }
    carried = {old: names.get(new, new) for old, new in earlier.items()}
    return carried | direct


def _listing(workspace: Workspace, column: str, typed: pd.Series) -> pd.DataFrame:
    recipe, seen = workspace.recipe, as_categories(typed)
    names = {key(old): new for old, new in recipe.cleaning.rename.get(column, {}).items()}
    shown = [names.get(key(value), value) for value in seen.values]
    unknown = unknown_values(
        column,
        shown,
        seen.sizes(),
        is_protected=column in recipe.roles.protected,
        known=recipe.roles.known.get(column, ()),
        unknown=recipe.roles.unknown.get(column, ()),
    )
    sizes = seen.sizes().astype(int)
    return pd.DataFrame(
        {"In the file": seen.values, "Rows": sizes, _SHOWN: shown, _UNKNOWN: unknown}
    )


def _apply(
    workspace: Workspace, column: str, listing: pd.DataFrame, edits: Mapping[int, Mapping[str, Any]]
) -> None:
    cleaning, roles = workspace.recipe.cleaning, workspace.recipe.roles
    names = dict(zip(listing["In the file"], listing[_SHOWN], strict=True))
    known, unknown = set(roles.known.get(column, ())), set(roles.unknown.get(column, ()))
    for row, edit in edits.items():
        typed = listing["In the file"][int(row)]
        if _SHOWN in edit:
            names[typed] = tidy(edit[_SHOWN] or "") or typed
        if _UNKNOWN in edit:
            into, out_of = (unknown, known) if edit[_UNKNOWN] else (known, unknown)
            into.add(names[typed])
            out_of.discard(names[typed])
    renamed = {typed: name for typed, name in names.items() if name != typed}
    workspace.put(
        cleaning=replace(
            cleaning, rename=forms.with_entry(cleaning.rename, column, renamed or None)
        ),
        roles=replace(
            roles,
            known=forms.with_entry(roles.known, column, tuple(sorted(known)) or None),
            unknown=forms.with_entry(roles.unknown, column, tuple(sorted(unknown)) or None),
        ),
    )
