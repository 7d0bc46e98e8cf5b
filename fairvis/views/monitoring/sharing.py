"""Who else may open a saved run, on a team's server."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from fairvis.core.errors import InputError
from fairvis.core.text import listed
from fairvis.governance.history import Entry
from fairvis.governance.history.personal import EVERYONE, PersonalHistory
from fairvis.views import text, widgets
from fairvis.views.data import forms
from fairvis.views.team import seat


def columns(history: PersonalHistory, runs: Sequence[Entry]) -> dict[str, list[str]]:
    """For the list of runs."""
    owners, readers = history.owners(), history.readers()

    def shared_with(run: int) -> str:
        if owners.get(run) != history.person:
            return "You"
        return ", ".join(map(_title, readers.get(run, ()))) or "Nobody"

    savers = (owners.get(run.id or 0, "The command line") for run in runs)
    return {
        "Saved by": ["You" if each == history.person else each for each in savers],
        "Shared with": [shared_with(run.id or 0) for run in runs],
    }


def ask(history: PersonalHistory, run: int) -> None:
    if (owner := history.owners().get(run)) != history.person:
        text.say(f"Shared with you by {owner or 'whoever runs this server'}.", "muted")
        return
    readers, taken = history.readers().get(run, ()), seat.current()
    assert taken is not None
    colleagues = (each for each in (taken.people.named if taken.people else ()) if each != owner)

    def store(chosen: list[str]) -> None:
        forms.attempt("share", partial(_share, history, taken, run, chosen))

    st.multiselect(
        "Share this run with",
        list(dict.fromkeys([EVERYONE, *colleagues, *readers])),
        format_func=_title,
        placeholder=f"Nobody. Choose a colleague, or type {_known_by(taken)}",
        accept_new_options=True,
        select_all=False,
        **widgets.bound(f"share-{run}", list(readers), store),
    )
    forms.show_refusal("share")


def _share(history: PersonalHistory, taken: seat.Seat, run: int, chosen: list[str]) -> None:
    readers = {each.strip().lower() for each in chosen} - {""}
    new = readers - {EVERYONE, *history.readers().get(run, ())}
    if strangers := sorted(each for each in new if not taken.could_admit(each)):
        who = listed(strangers)
        raise InputError(f"{who} cannot enter this server. Type {_known_by(taken)}.")
    history.share(run, readers)


def _known_by(taken: seat.Seat) -> str:
    if taken.people is not None and taken.people.entra is not None:
        return "what they see under “Your account”"
    return "the address that they sign in with"


def _title(reader: str) -> str:
    return "Everyone on this server" if reader == EVERYONE else reader
