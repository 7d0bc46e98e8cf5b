"""What a meeting took up, and what it decided. Stored in saved audits: a field keeps its name."""

from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum

from fairvis.reports.meeting.slides import Basis, Slide

LONGEST_NOTE, LONGEST_NAME = 2000, 80


class Decision(StrEnum):
    OPEN = "open"
    CHANGE = "change"
    INVESTIGATE = "investigate"
    MORE_DATA = "more_data"
    ACCEPT = "accept"

    @property
    def words(self) -> str:
        return _WORDS[self]


_WORDS = {
    Decision.OPEN: "Not decided",
    Decision.CHANGE: "Change the system",
    Decision.INVESTIGATE: "Investigate",
    Decision.MORE_DATA: "Gather more data",
    Decision.ACCEPT: "Accept as it is",
}


@dataclass(frozen=True, kw_only=True)
class Item:
    """A slide as it was on the `day` that it was last discussed. `owner` follows it up."""

    slide: Slide
    basis: Basis
    day: date
    note: str = ""
    decision: Decision = Decision.OPEN
    owner: str = ""

    def is_about(self, slide: Slide, basis: Basis) -> bool:
        """Whether it is the same result, even if the slide has since gained its explanation."""
        own = self.slide
        is_same = (own.topic, own.sentence, own.view) == (slide.topic, slide.sentence, slide.view)
        return is_same and not self.basis.changed_in(basis)


@dataclass(frozen=True)
class Agenda:
    items: tuple[Item, ...] = ()

    def find(self, slide: Slide, basis: Basis) -> Item | None:
        return next((item for item in self.items if item.is_about(slide, basis)), None)

    def with_item(self, item: Item) -> "Agenda":
        """The item in place of the one about the same result, or else at the end."""
        if (earlier := self.find(item.slide, item.basis)) is None:
            return Agenda((*self.items, item))
        return Agenda(tuple(item if each is earlier else each for each in self.items))

    def without(self, item: Item) -> "Agenda":
        return Agenda(tuple(each for each in self.items if each != item))

    def moved(self, item: Item, by: int) -> "Agenda":
        if item not in self.items:
            return self
        others = list(self.without(item).items)
        others.insert(max(self.items.index(item) + by, 0), item)
        return replace(self, items=tuple(others))
