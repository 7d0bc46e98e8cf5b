"""A saved report, with what a meeting has added since."""

from fairvis.reports.documents.blocks import Document
from fairvis.reports.documents.kinds import AUDIT
from fairvis.reports.documents.sections.meeting import with_agenda
from fairvis.reports.meeting.agenda import Agenda
from fairvis.reports.saved_audit.contents import SavedAudit


def report_with_agenda(audit: SavedAudit, kind: str, agenda: Agenda) -> Document:
    if kind != AUDIT.name:
        return audit.reports[kind]
    return with_agenda(audit.reports[kind], agenda, audit.deck and audit.deck.basis)
