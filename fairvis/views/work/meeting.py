"""What a meeting keeps in the workspace."""

from dataclasses import dataclass, field

from fairvis.reports.meeting.agenda import Agenda


@dataclass
class MeetingWork:
    """The agenda outlasts the file that it was begun on.

    It is changed in place, so that the tab that presents and the tab that explores share it.
    """

    agenda: Agenda = field(default_factory=Agenda)
