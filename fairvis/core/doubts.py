"""Reasons to hold a verdict back, as data. `Finding.doubted` is where they take effect."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from fairvis.core.slices import EVERYONE, Slice


class Withholds(StrEnum):
    """What a doubt keeps a finding from saying."""

    PASS = "pass"
    # A failure, or a confirmed gap.
    ACCUSATION = "accusation"
    BOTH = "both"
    # The verdict stands, but the headline would mislead without the reason.
    NOTHING = "nothing"


@dataclass(frozen=True, slots=True, kw_only=True)
class Doubt:
    """Something that nobody knows, and that could change the answer.

    `code` is stable, for programs. `reason` is for the headline: a sentence or two with the cause
    and the way out. It touches the findings whose slice has all of `slice`'s values and, if they
    are given, one of `attributes` and one of `metrics`.
    """

    code: str
    reason: str
    withholds: Withholds = Withholds.PASS
    slice: Slice = EVERYONE
    attributes: tuple[str, ...] = ()
    metrics: tuple[str, ...] = ()

    @property
    def bars_pass(self) -> bool:
        return self.withholds in (Withholds.PASS, Withholds.BOTH)

    @property
    def bars_accusation(self) -> bool:
        return self.withholds in (Withholds.ACCUSATION, Withholds.BOTH)

    def touches(self, group: Slice, metric: str) -> bool:
        return (
            self.slice.items() <= group.items()
            and (not self.attributes or not group.keys().isdisjoint(self.attributes))
            and (not self.metrics or metric in self.metrics)
        )


def reasons_of(doubts: Iterable[Doubt], most: int = 3) -> list[str]:
    """For a headline: the first reason of each kind, and only a few."""
    first: dict[str, str] = {}
    for doubt in doubts:
        first.setdefault(doubt.code, doubt.reason)
    return list(first.values())[:most]
