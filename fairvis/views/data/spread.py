"""One attribute that is spread over several columns, as ticks or as probabilities."""

from dataclasses import replace
from functools import partial

import streamlit as st

from fairvis.core.text import listed, quoted
from fairvis.tables.folding import one_hot_offers, probability_offers
from fairvis.tables.table import Table
from fairvis.views import text
from fairvis.views.data import forms
from fairvis.views.data.offers import offer
from fairvis.views.workspace import Workspace


def offers(workspace: Workspace, table: Table) -> None:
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


def show(workspace: Workspace, table: Table) -> None:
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
