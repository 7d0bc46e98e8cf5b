"""What a meeting keeps in the workspace."""

from dataclasses import dataclass


@dataclass(frozen=True)
class MeetingWork:
    """`step` is the place in the presentation."""

    step: int = 0
