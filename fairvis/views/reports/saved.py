"""A report as it stands in a saved audit."""

import streamlit as st

from fairvis.reports.documents.blocks import Document
from fairvis.reports.documents.kinds import KINDS
from fairvis.reports.saved_audit.reports import after_meeting, report_of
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
    audit = received.audit
    if received.source is None:
        audit = after_meeting(audit, workspace.meeting.agenda)
    if kind in received.audit.signed and kind not in audit.signed:
        text.say(
            "The agenda has changed since this report was signed, so it is unsigned.", "warning"
        )
    return kind, report_of(audit, kind)
