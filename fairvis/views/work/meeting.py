"""What a meeting keeps in the workspace."""

from dataclasses import dataclass, field

from fairvis.reports.meeting.agenda import Agenda


@dataclass(frozen=True)
class MeetingWork:
    """The agenda outlasts the file that it was begun on."""

    agenda: Agenda = field(default_factory=Agenda)
