"""Saving a whole audit as one file, and working with one that a colleague saved."""

import streamlit as st

from fairvis.views.workspace import Workspace


def offer(workspace: Workspace) -> None:
    """The sidebar's button, whenever there is something to save."""
    if workspace.draft.source is None and workspace.saved_audit is None:
        return
    if st.sidebar.button("Save this audit", icon=":material/save:", width="stretch"):
        # It draws on every page's work, and so imports them all.
        from fairvis.views.saving import dialog

        dialog.show(workspace)
