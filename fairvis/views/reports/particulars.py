"""What a report says that the data cannot."""

from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from fairvis.reports.documents.kinds import AUDIT, LL144, MODEL_CARD, Kind
from fairvis.views import text
from fairvis.views.widgets import bound
from fairvis.views.workspace import Workspace

_LINES = {
    "system": "The system, and its version",
    "organisation": "Organisation",
    "author": "Prepared by",
}
# A field has the name and the place that its report gives it, so that a blank is easy to find.
_OWN_LINES = {
    LL144.name: {
        "organisation": "Employer or agency",
        "system": "Tool",
        "author": "Independent auditor",
        "audit_date": "Date of the bias audit",
        "first_used": "Distribution date (first use)",
    },
    MODEL_CARD.name: _LINES | {"organisation": "Owner"},
}
_DATES = ("audit_date", "first_used")
_CONTEXT = {
    "purpose": "Intended use",
    "data_source": "Source and period of the data",
    "first_used": "In use since",
    "audit_date": "Date of the report, if not today",
}


def ask(workspace: Workspace, kind: Kind) -> None:
    if not kind.why_not_public:
        st.toggle(
            "Public version",
            help="Hides small counts, and whatever would let a reader work them out.",
            **kept(workspace, "public"),
        )
    for name, label in _OWN_LINES.get(kind.name, _LINES).items():
        typed = st.text_input(label, **kept(workspace, name))
        if name in _DATES and typed.strip() and not _is_date(typed):
            text.say("This does not read as a real date. The report prints it as typed.", "warning")
    if kind is LL144:
        st.text_area(
            "Source and explanation of the data",
            help="Whose records, and which period. If this is test data, say why historical data "
            "was not used, and how the test data was made.",
            **kept(workspace, "data_source"),
        )
    if kind in (AUDIT, MODEL_CARD):
        with st.expander("Purpose, source and dates", expanded=kind is MODEL_CARD):
            for name, label in _CONTEXT.items():
                st.text_input(label, **kept(workspace, name))


def _is_date(typed: str) -> bool:
    """
    >>> [_is_date(each) for each in ("13/02/2026", "2 May 2026", "31/02/2026", "next spring")]
    [True, True, False, False]
    """
    return not pd.isna(pd.to_datetime(typed, errors="coerce", format="mixed"))


def ask_notes(workspace: Workspace, kind: Kind) -> None:
    said = workspace.particulars
    with st.expander("Notes, and another title", expanded=bool(said.notes or said.title)):
        st.text_area("Your notes", height=130, **kept(workspace, "notes"))
        if said.public and said.notes and not kind.why_not_public:
            text.say("They are left out of the public version: they may quote counts.", "muted")
        st.text_input("Title, if not the system's name", **kept(workspace, "title"))


def kept(workspace: Workspace, name: str) -> dict[str, Any]:
    def store(value: Any) -> None:
        workspace.particulars = replace(workspace.particulars, **{name: value})

    return bound(f"report-{name}", getattr(workspace.particulars, name), store)
