"""The Data page: a file, a few plain questions, and an account of what was understood."""

import streamlit as st

from fairvis.core.errors import InputError
from fairvis.core.text import quoted
from fairvis.views import text
from fairvis.views.data import connecting, opening, questions, reading, summary, tidying, understood
from fairvis.views.saving import received
from fairvis.views.workspace import Workspace


def show(workspace: Workspace) -> None:
    st.title("Data", anchor=False)
    saved = workspace.saved_audit
    if saved is not None and saved.source is None:
        received.without_its_rows(workspace, saved)
        opening.another(workspace, with_places=False)
        return
    if workspace.draft.source is None:
        opening.welcome(workspace)
        return

    main, side = st.columns([5, 3], gap="medium")
    with side, st.container(key="summary"):
        summary.show(workspace)
    with main:
        opening.another(workspace)
        with st.container():
            if saved is not None:
                received.with_its_rows(workspace, saved)
            if (policy := workspace.draft.policy) is not None:
                text.say(
                    f"These answers come from the policy {quoted(policy.id)}. Changing one takes "
                    "the policy out of force; Undo brings it back.",
                    "info",
                )
        try:
            workspace.file()
        except InputError as error:
            reading.ask(workspace, error)
            with st.expander("More about how the file is read", expanded=not error.choices):
                reading.options(workspace)
            return
        try:
            table = workspace.table()
        except InputError:
            # The summary says what is wrong, and the questions stay so that it can be put right.
            table = workspace.file()
        connecting.sample_notice(workspace)
        questions.show(workspace, table)
        tidying.show(workspace, table)
    understood.show(workspace, table)
