"""What a report says that the data cannot."""

from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from fairvis.dashboard import sessions, text
from fairvis.dashboard.reports import pay_form
from fairvis.dashboard.widgets import bound
from fairvis.dashboard.workspace import Workspace, with_system
from fairvis.documents.kinds import (
    AUDIT,
    FAIR_LENDING,
    LL144,
    MODEL_CARD,
    PAY_GAP,
    ReportKind,
    particulars_for,
    report_name,
)
from fairvis.documents.pay_gap import PERIODS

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
        "audit_date": "Date of the bias audit",
        "first_used": "Distribution date (first use)",
        "author": "Independent auditor",
    },
    MODEL_CARD.name: _LINES | {"organisation": "Owner"},
    PAY_GAP.name: {"organisation": "Employer", "author": "Prepared by"},
    FAIR_LENDING.name: {
        "organisation": "Lender",
        "data_source": "Period covered, and source",
        "author": "Prepared by",
    },
}
_DATES = ("audit_date", "first_used")
_CONTEXT = {
    "purpose": "Intended use",
    "data_source": "Source and period of the data",
    "first_used": "In use since",
    "audit_date": "Date of the report, if not today",
}


def ask_public(workspace: Workspace, kind: ReportKind) -> None:
    if not kind.why_not_public:
        st.toggle(
            "Public version",
            help="Hides small counts, and whatever would let a reader work them out.",
            **kept(workspace, "public"),
        )


def ask(workspace: Workspace, kind: ReportKind) -> None:
    """The author comes last, because she is the first to sign, and does so just below."""
    lines = _OWN_LINES.get(kind.name, _LINES)
    for name, label in lines.items():
        if name != "author":
            _line(workspace, kind, name, label)
    if kind is LL144:
        st.text_area(
            "Source and explanation of the data",
            help="Whose records, and which period. If this is test data, say why historical data "
            "was not used, and how the test data was made.",
            **_own(workspace, kind, "data_source"),
        )
    _offer_names(workspace, kind)
    if kind is PAY_GAP:
        _line(workspace, kind, "data_source", PERIODS[pay_form.chosen(workspace)["law"]])
    else:
        _line(workspace, kind, "author", lines["author"])


def author_label(kind: ReportKind) -> str:
    """The name of the author's field, which is also that of her place to sign, if she has one."""
    return _OWN_LINES.get(kind.name, _LINES)["author"]


def lacking_by_law(workspace: Workspace, kind: ReportKind) -> list[str]:
    """The empty fields without which the report is nobody's, and so cannot be signed."""
    is_blank = not workspace.particulars_of(kind).organisation.strip()
    if is_blank and kind in (LL144, PAY_GAP, FAIR_LENDING):
        return [_OWN_LINES[kind.name]["organisation"]]
    return []


def _line(workspace: Workspace, kind: ReportKind, name: str, label: str) -> None:
    typed = st.text_input(label, **_own(workspace, kind, name))
    if name in _DATES and typed.strip() and not _is_date(typed):
        text.say("This does not read as a real date. The report prints it as typed.", "warning")


def _offer_names(workspace: Workspace, kind: ReportKind) -> None:
    """Nothing passes from one report or file to another, unless she asks for it."""
    said = workspace.particulars_of(kind)
    offers = [("the audit report", workspace.particulars, ["organisation", "system"])]
    if (last := sessions.earlier_words()) is not None:
        particulars, own_words = last
        earlier = particulars_for(kind, replace(particulars, public=said.public), own_words)
        offers.append(("the last file", earlier, list(_LINES)))
    for where, theirs, names in offers:
        lacking = (name for name in names if not getattr(said, name))
        if given := {name: getattr(theirs, name) for name in lacking if getattr(theirs, name)}:
            st.button(
                f"Copy the names from {where}",
                icon=":material/content_copy:",
                type="tertiary",
                on_click=partial(workspace.write, report_name(kind, said), **given),
            )
            return


def _is_date(typed: str) -> bool:
    """
    >>> [_is_date(each) for each in ("13/02/2026", "2 May 2026", "31/02/2026", "next spring")]
    [True, True, False, False]
    """
    return not pd.isna(pd.to_datetime(typed, errors="coerce", format="mixed"))


def ask_more(workspace: Workspace, kind: ReportKind) -> None:
    """What a report can do without."""
    said = workspace.particulars_of(kind)
    if kind is PAY_GAP:
        st.text_input("Prepared by, if not the signer", **_own(workspace, kind, "author"))
    if kind in (AUDIT, MODEL_CARD):
        with st.expander("Purpose, source and dates", expanded=kind is MODEL_CARD):
            for name, label in _CONTEXT.items():
                st.text_input(label, **_own(workspace, kind, name))
    with st.expander("Notes, and another title", expanded=bool(said.notes or said.title)):
        if said.public:
            text.say("The public version has no notes, since they may quote counts.", "muted")
        else:
            st.text_area("Your notes", height=130, **_own(workspace, kind, "notes"))
            where = ", which is for publication" if kind.is_for_publication else ""
            text.say(f"They are printed only in this report{where}.", "muted")
        st.text_input("Title, if not the system's name", **_own(workspace, kind, "title"))


def _own(workspace: Workspace, kind: ReportKind, name: str) -> dict[str, Any]:
    """Each report has its own widget, so that text that is sent late cannot land in another."""
    report = report_name(kind, workspace.particulars)

    def store(typed: str) -> None:
        workspace.write(report, **{name: typed})

    said = with_system(workspace, kind, workspace.particulars_of(kind))
    return bound(f"report-{name}--{report}", getattr(said, name), store)


def kept(workspace: Workspace, name: str) -> dict[str, Any]:
    def store(value: Any) -> None:
        workspace.particulars = replace(workspace.particulars, **{name: value})

    return bound(f"report-{name}", getattr(workspace.particulars, name), store)
