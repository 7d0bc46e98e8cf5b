"""The audit that is open now: its slides, and what they rest on."""

from fairvis.core.errors import InputError
from fairvis.reports.meeting.basis import basis_of
from fairvis.reports.meeting.deck import deck_of
from fairvis.reports.meeting.slides import Basis, Deck
from fairvis.views.whole_study import whole_study
from fairvis.views.workspace import Workspace


def deck_in(workspace: Workspace) -> Deck:
    return workspace.once("deck", deck_of, whole_study(workspace))


def basis_in(workspace: Workspace) -> Basis | None:
    """None while there is no file, or its answers cannot be used."""
    if workspace.draft.source is None:
        return None
    try:
        return workspace.once("basis", basis_of, whole_study(workspace))
    except InputError:
        return None
