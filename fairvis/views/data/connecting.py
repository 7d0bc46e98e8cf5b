"""Opening data where it lies: a path on this computer, a database, or Spark."""

from collections.abc import Callable
from ipaddress import ip_address

import streamlit as st

from fairvis.counts.engines.addresses import split_password, with_password
from fairvis.views import text
from fairvis.views.data import forms
from fairvis.views.work.draft import Place
from fairvis.views.workspace import Workspace

TITLE = "Or open a large file, a folder or a database"


def is_offered() -> bool:
    """Only to someone at this computer: a path reads whatever the server's own user may read."""
    address = st.get_option("server.address") or ""
    try:
        return address == "localhost" or ip_address(address).is_loopback
    except ValueError:
        return False


def form(use: Callable[[Place], object]) -> None:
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
