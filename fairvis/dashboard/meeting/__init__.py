"""The Meeting page: the findings as slides, and the agenda."""

import streamlit as st

from fairvis.core.blocks import Basis, Deck
from fairvis.core.errors import InputError
from fairvis.core.text import counted
from fairvis.dashboard import shell, text
from fairvis.dashboard.meeting import agenda, stage
from fairvis.dashboard.meeting.agenda import basis_in, deck_in
from fairvis.dashboard.workspace import Workspace
from fairvis.documents.meeting.agenda import running_order
from fairvis.documents.meeting.deck import of_system


def show(workspace: Workspace) -> None:
    st.title("Meeting", anchor=False)
    saved = workspace.saved_audit
    if workspace.draft.source is None and saved is not None and saved.audit.deck is not None:
        text.say(saved.as_saved, "info")
        present(workspace, saved.audit.deck)
        return
    try:
        if workspace.draft.source is None and workspace.meeting.agenda.items:
            raise InputError("No file is open, so only the agenda can be presented.")
        shell.need_population(workspace, "presents the findings, one at a time")
        with st.spinner("Making the slides, and explaining each gap…", show_time=True):
            deck = deck_in(workspace)
    except InputError as refusal:
        if not workspace.meeting.agenda.items:
            raise
        text.say(str(refusal), "info")
        _present(workspace, None, basis_in(workspace), has_rows=False)
    else:
        _present(workspace, deck, deck.basis, has_rows=True)


def present(workspace: Workspace, deck: Deck) -> None:
    """The page below its title, for slides whose rows are not at hand."""
    _present(workspace, deck, deck.basis, has_rows=False)


def _present(workspace: Workspace, deck: Deck | None, now: Basis | None, *, has_rows: bool) -> None:
    if deck is not None and workspace.audit is not None:
        deck = of_system(deck, workspace.audit.system)
    shown = running_order(deck, workspace.meeting.agenda, now)
    text.say(
        f"{counted(len(shown), 'slide')} for a shared screen. They hold totals, and nobody's row.",
        "lead",
    )
    slides, items = st.columns(2, gap="large")
    with slides:
        stage.show(workspace, shown, has_rows=has_rows)
    with items:
        agenda.show(workspace, now)
