"""Opening data where it lies: a path, a database, or Spark."""

from collections.abc import Callable

import streamlit as st

from fairvis.core.errors import InputError
from fairvis.counts.engines.addresses import split_password, with_password
from fairvis.views import text
from fairvis.views.data import forms
from fairvis.views.team import reach
from fairvis.views.team.settings import Allowed
from fairvis.views.work.draft import Place
from fairvis.views.workspace import Workspace

TITLE = "Or open a large file, a folder or a database"


def is_offered() -> bool:
    return (lists := reach.allowed()) is None or bool(lists.folders or lists.databases)


def form(use: Callable[[Place], object]) -> None:
    if (lists := reach.allowed()) is None:
        _any_place(use)
    else:
        _listed_place(lists, use)


def _listed_place(lists: Allowed, use: Callable[[Place], object]) -> None:
    left, right = st.columns(2)
    name = left.selectbox("Where is it?", [*lists.folders, *lists.databases], key="place-listed")
    if (folder := lists.folders.get(name)) is not None:
        entry = right.selectbox(
            "File or folder",
            reach.entries(folder),
            index=None,
            placeholder="Choose one, or type a path within",
            accept_new_options=True,
            key=f"place-entry-{name}",
        )
        table = left.text_input("Table, for a SQLite file", key="place_table")
        place = Place(str(folder / entry.strip()), table.strip() or None) if entry else None
    else:
        database = lists.databases[name]
        if database.tables:
            table = right.selectbox("Table", database.tables, key=f"place-table-{name}")
        else:
            table = right.text_input("Table", key="place_table").strip()
        place = Place(database.url, table or None)

    def connect() -> None:
        if place is None:
            raise InputError("Choose a file, or a folder of one table's parts.")
        use(place)

    # Not a callback, which would miss a name that was still being typed.
    if st.button("Open it", key="place-open"):
        forms.attempt("place", connect)
        if not forms.has_refusal("place"):
            st.rerun()
    forms.show_refusal("place")


def _any_place(use: Callable[[Place], object]) -> None:
    state = st.session_state

    def connect() -> None:
        # A password pasted with the address moves to the box that hides it.
        state.place, pasted = split_password(state.place.strip().strip('"'))
        state.place_password = pasted or state.place_password
        address = with_password(state.place, state.place_password)
        use(Place(address, state.place_table.strip() or None))
        state.place = state.place_password = state.place_table = ""

    with st.form("place-form", border=False):
        st.text_input(
            "The path of a file or a folder, or the address of a database",
            key="place",
            placeholder="/data/applications.parquet or postgresql://user@host/database",
        )
        left, right = st.columns(2)
        left.text_input("Table, for a database", key="place_table")
        right.text_input("Password, if it needs one", key="place_password", type="password")
        st.form_submit_button("Open it", on_click=forms.attempt, args=("place", connect))
        forms.show_refusal("place")


def sample_notice(workspace: Workspace) -> None:
    opened = workspace.opened()
    if opened is not None and opened.engine is not None and opened.is_large:
        text.say(
            f"The counts and values beside these questions come from a sample of "
            f"{len(workspace.file().frame):,} of the {opened.engine.rows:,} rows. "
            "The findings count all of them.",
            "info",
        )
