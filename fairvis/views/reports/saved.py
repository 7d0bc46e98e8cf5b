"""A report as it stands in a saved audit."""

import streamlit as st

from fairvis.reports.documents.blocks import Document
from fairvis.reports.documents.kinds import KINDS
from fairvis.reports.saved_audit.reading import report_with_agenda
from fairvis.views import shell, text
from fairvis.views.reports import preview
from fairvis.views.work.received import Received
from fairvis.views.workspace import Workspace


def alone(workspace: Workspace, received: Received) -> None:
    """The whole page, for an audit that came without its rows."""
    text.say("The saved report is ready to read and download.", "lead")
    text.say(received.as_saved, "info")
    shell.link("data", "Add the data to check it, or to change it")
    kind, document = _chosen(workspace, received)
    preview.paper(workspace, document, f"fairvis-{kind}")


def beside(workspace: Workspace, received: Received) -> None:
    """Tests of a model are not run again when an audit is opened, but its report holds them."""
    with st.expander(f"The report as it was saved on {received.day}"):
        kind, document = _chosen(workspace, received)
        preview.download_buttons(document, f"fairvis-{kind}-as-saved", "download-saved")


def _chosen(workspace: Workspace, received: Received) -> tuple[str, Document]:
    kind, *others = received.audit.reports
    if others:
        kind = st.radio(
            "Which of the saved reports?",
            [kind, *others],
            format_func=lambda name: KINDS[name].title,
            horizontal=True,
        )
    agenda = workspace.meeting.agenda
    return kind, workspace.once("saved report", report_with_agenda, received.audit, kind, agenda)
