"""What was understood of the file, and everything that was changed or left out."""

from contextlib import suppress

import pandas as pd
import streamlit as st

from fairvis.core.errors import InputError
from fairvis.core.text import listed
from fairvis.reports.preview import describe_columns, first_rows
from fairvis.tables.features import features_of
from fairvis.tables.table import Table
from fairvis.views import text, widgets
from fairvis.views.data import forms
from fairvis.views.workspace import Workspace


def show(workspace: Workspace, table: Table) -> None:
    changes = table.changes
    with suppress(InputError):
        changes = workspace.bare_population().changes
    text.heading("What was changed or left out")
    if changes:
        lines = [f"{'Take care: ' * change.is_warning}{change}" for change in changes]
        text.bullets(lines)
        widgets.download(pd.DataFrame({"Change": lines}), "changes", label="Download this list")
    else:
        text.say("Nothing. The file was read just as it is.")

    text.heading("What was understood")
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
    widgets.table(pd.DataFrame(features.left_out.items(), columns=["Column", "Why"]), "left-out")
    forms.pick_one(
        "If the decision really is made from one of these, use it anyway",
        "use-anyway",
        [name for name, why in features.left_out.items() if "gives away" in why],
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
