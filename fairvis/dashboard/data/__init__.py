"""The Data page: a file, a few plain questions, and an account of what was understood."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import pandas as pd
import streamlit as st

from fairvis.core.errors import InputError
from fairvis.core.text import listed, quoted
from fairvis.dashboard import text, widgets
from fairvis.dashboard.data import following, forms, opening, questions, summary, tidying
from fairvis.dashboard.saving import listing, received
from fairvis.dashboard.systems import next_period
from fairvis.dashboard.workspace import Workspace
from fairvis.data.features import features_of
from fairvis.data.preview import describe_columns, first_rows
from fairvis.data.table import Change, DataTable


def show(workspace: Workspace) -> None:
    st.title("Data", anchor=False)
    if not workspace.has_data:
        opening.welcome(workspace)
        return

    main, side = st.columns([5, 3], gap="medium")
    if workspace.lacks_rows:
        with main:
            received.without_its_rows(workspace)
        with side:
            listing.about(workspace)
            next_period.offer(workspace)
        text.heading("Or start another audit")
        opening.another(workspace, with_places=False)
        return
    with side, st.container(key="summary"):
        has_warned = summary.show(workspace)
        listing.about(workspace)
        next_period.offer(workspace)
    with main:
        opening.another(workspace)
        following.offer(workspace)
        next_period.notice(workspace)
        with st.container():
            received.with_its_rows(workspace)
            if (policy := workspace.draft.policy) is not None:
                text.say(
                    f"These answers come from the policy {quoted(policy.id)}. Changing one takes "
                    "the policy out of force; Undo brings it back.",
                    "info",
                )
        try:
            workspace.file()
        except InputError as error:
            tidying.ask_reading(workspace, error)
            with st.expander("More about how the file is read", expanded=not error.choices):
                tidying.reading_options(workspace)
            return
        try:
            table = workspace.table()
        except InputError:
            # The summary says what is wrong, and the questions stay so that it can be put right.
            table = workspace.file()
            if (surname := workspace.recipe.roles.surname) in table.frame:
                table = workspace.once("unnamed", _without, table, surname)
        opening.sample_notice(workspace)
        questions.show(workspace, table)
        _about_the_file(workspace, table, has_warned=has_warned)


def _without(table: DataTable, column: str) -> DataTable:
    return replace(table, frame=table.frame.drop(columns=column))


def _about_the_file(workspace: Workspace, table: DataTable, *, has_warned: bool) -> None:
    """Three folds under the questions. Warnings stay outside them, unless the summary gave them."""
    changes = table.changes
    with suppress(InputError):
        changes = workspace.bare_population().changes
    text.heading("More about the file")
    with st.container(key="about-the-file", gap="xxsmall"):
        with st.container():
            if not has_warned:
                text.warnings([str(each) for each in changes if each.is_warning])
        tidying.show(workspace, table)
        with st.expander(f"What was changed or left out ({len(changes) or 'nothing'})"):
            _changes(changes)
        with (panel := st.expander("What was understood", key="contents", on_change="rerun")):
            if panel.open:
                _understood(workspace, table)


def _changes(changes: Sequence[Change]) -> None:
    if not changes:
        text.say("The file was read just as it is.")
        return
    lines = [f"Take care: {each}" if each.is_warning else str(each) for each in changes]
    text.bullets(lines)
    widgets.download(pd.DataFrame({"Change": lines}), "changes", label="Download this list")


def _understood(workspace: Workspace, table: DataTable) -> None:
    columns = workspace.once("columns", lambda table: describe_columns(table.frame), table)
    by_column, by_row, unused = st.tabs(
        ["Columns", "First rows", "Left out of clusters and explanations"],
        key="understood",
        on_change="rerun",
    )
    with unused, suppress(InputError):
        if unused.open:
            _left_out(workspace)
    with by_column:
        widgets.table(columns, "columns", is_verbatim=True)
    with by_row:
        widgets.table(first_rows(table.frame, columns), "first-rows", is_verbatim=True)


def _left_out(workspace: Workspace) -> None:
    features = features_of(workspace.bare_population())
    found = features.giveaways
    widgets.table(pd.DataFrame(features.left_out.items(), columns=["Column", "Why"]), "left-out")
    forms.pick_one(
        "If the decision really is made from one of these, use it anyway",
        "use-anyway",
        [name for name in features.left_out if name in found and found[name].is_by_values],
        None,
        lambda name: workspace.change("roles", feature=(*features.explaining_names, name)),
    )
    if workspace.recipe.roles.feature:
        in_use = listed(features.explaining_names, most=40)
        text.say(f"The columns in use are {in_use}.", "muted")
        st.button(
            "Choose them automatically again",
            on_click=lambda: workspace.change("roles", feature=()),
        )
