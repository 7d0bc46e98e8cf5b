"""A meeting's agenda, its place among the slides, and its section of the report.

Saved audits store the agenda, so a field keeps its name.
"""

import re
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from enum import StrEnum

from fairvis.core.blocks import (
    Basis,
    Block,
    Bullets,
    Cell,
    Column,
    Deck,
    Document,
    Facts,
    Heading,
    Paragraph,
    SignOff,
    Slide,
    Statement,
    Table,
    View,
)
from fairvis.core.text import counted
from fairvis.data.phrases import unworded
from fairvis.documents.meeting.basis import of_later_slide, of_opening, outdated
from fairvis.render.appendix import appendix_at, with_appendix

LONGEST_NOTE, LONGEST_NAME = 2000, 80
OPENING = "Fairness audit of "
_DECISIONS_TO_A_SLIDE = 5
_LONGEST_NOTE = 140
_LONGEST_SENTENCE = 130
_RAISED = ": raised for discussion"
_NUMBER = re.compile(r"\d+")


class Decision(StrEnum):
    OPEN = "open"
    CHANGE = "change"
    INVESTIGATE = "investigate"
    MORE_DATA = "more_data"
    ACCEPT = "accept"

    @property
    def words(self) -> str:
        return _WORDS[self]

    @property
    def needs_action(self) -> bool:
        """Whether someone has to do something about it."""
        return self not in (Decision.OPEN, Decision.ACCEPT)


_WORDS = {
    Decision.OPEN: "Not decided",
    Decision.CHANGE: "Change the system",
    Decision.INVESTIGATE: "Investigate",
    Decision.MORE_DATA: "Gather more data",
    Decision.ACCEPT: "Accept as it is",
}


@dataclass(frozen=True, kw_only=True)
class Minute:
    """What a form says about one slide. `owner` follows it up, by the day that it is `due`."""

    note: str = ""
    decision: Decision = Decision.OPEN
    owner: str = ""
    due: date | None = None

    def merged(self, before: "Minute", edited: "Minute") -> "Minute":
        """This, with the changes of a form that showed `before` and was sent as `edited`.

        Where both changed the note, it holds both. Where both changed anything else, the form
        wins and the note says what it replaced.
        """
        changes = {name: new for name, new in vars(edited).items() if new != vars(before)[name]}
        if "note" in changes and self.note != before.note:
            changes["note"] = _both(self.note, edited.note, before.note)
        merged = replace(self, **changes)
        replaced = [
            words
            for name, words in self._in_words().items()
            if words and vars(self)[name] not in (vars(before)[name], vars(merged)[name])
        ]
        if not replaced:
            return merged
        note = f"{merged.note}\nRecorded earlier: {', '.join(replaced)}."
        return replace(merged, note=note.strip())

    def _in_words(self) -> dict[str, str]:
        return {
            "decision": "" if self.decision is Decision.OPEN else self.decision.words,
            "owner": self.owner,
            "due": f"due {long_date(self.due)}" if self.due else "",
        }


def _both(theirs: str, ours: str, before: str) -> str:
    """Two notes that grew from one, with what they began with said once."""
    if theirs in ours:
        return ours
    if theirs.startswith(before):
        ours = ours.removeprefix(before).strip()
    return theirs if ours in theirs.splitlines() else f"{theirs}\n{ours}".strip()


def long_date(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def new_id() -> str:
    return secrets.token_hex(8)


@dataclass(frozen=True, kw_only=True)
class AgendaItem:
    """A slide as it was on the `day` that it was last discussed, with the fields of its `Minute`.

    `id` stays through every edit, and names its action too. `received` holds the ids of the latest
    notes that a browser sent for it, so that one which is sent again is not applied again.
    """

    slide: Slide
    basis: Basis
    day: date
    note: str = ""
    decision: Decision = Decision.OPEN
    owner: str = ""
    due: date | None = None
    id: str = field(default_factory=new_id, compare=False)
    received: tuple[str, ...] = field(default=(), compare=False)

    @property
    def minute(self) -> Minute:
        return Minute(note=self.note, decision=self.decision, owner=self.owner, due=self.due)

    @property
    def follow_up(self) -> str:
        """Who follows it up and by when, as far as that was said."""
        due = f"due {long_date(self.due)}" if self.due else ""
        return ", ".join(filter(None, (self.owner, due)))

    def is_about(self, slide: Slide, basis: Basis) -> bool:
        """Whether it is the same result, even if the slide has since been explained or reworded."""
        own = self.slide
        if is_raised(own) or self.basis.changed_in(basis):
            return False
        # The opening slide is the same whether it names the file or the system.
        both_open = own.topic.startswith(OPENING) and slide.topic.startswith(OPENING)
        if not both_open and unworded(own.topic) != unworded(slide.topic):
            return False
        if replace(own.view, options=None) != replace(slide.view, options=None):
            return False
        options = {own.view.options, slide.view.options} - {None}
        if len(options) > 1:
            # Other choices are another result, unless they changed nothing that is shown.
            return _shown(own) == _shown(slide)
        if own.sentence == slide.sentence:
            return True
        if drawn := _drawn(own):
            return drawn == _drawn(slide)
        is_result = own.table is not None or own.facts is not None
        return is_result and _NUMBER.findall(own.sentence) == _NUMBER.findall(slide.sentence)


def raised_point(page: str, title: str, said: str) -> Slide:
    """The slide for a point in someone's own words about the page with this name and title."""
    sentence = said.strip() or f"A point about the {title} page."
    return Slide(topic=title + _RAISED, sentence=sentence, view=View(page=page))


def is_raised(slide: Slide) -> bool:
    """Whether it is such a point. Each is an item of its own, even in the words of another."""
    return slide.topic.endswith(_RAISED)


def name_of(slide: Slide) -> str:
    """What a list calls it: a result by its topic, and a raised point by its own words."""
    return slide.sentence if is_raised(slide) else slide.topic


def _shown(slide: Slide) -> tuple[object, ...]:
    return slide.sentence, slide.sure, _drawn(slide), slide.table, slide.points


def _drawn(slide: Slide) -> set[object]:
    """The figures in a slide's chart and tiles. A gap's sign turns with the outcome told."""
    rows = slide.chart.rows if slide.chart else ()
    values = ((unworded(row.label), row.estimate.value) for row in rows if row.estimate)
    counts = slide.tiles.counts if slide.tiles else ()
    return {*counts, *((label, f"{abs(x):.6g}") for label, x in values if x is not None)}


@dataclass(frozen=True)
class Agenda:
    items: tuple[AgendaItem, ...] = ()

    def find(self, slide: Slide, basis: Basis) -> AgendaItem | None:
        return next((item for item in self.items if item.is_about(slide, basis)), None)

    def get(self, id_: str | None) -> AgendaItem | None:
        return next((item for item in self.items if item.id == id_), None)

    def with_item(self, item: AgendaItem) -> "Agenda":
        """The item in place of itself or of the one about the same result, or else at the end."""
        if (earlier := self.get(item.id) or self.find(item.slide, item.basis)) is None:
            return Agenda((*self.items, item))
        item = replace(item, id=earlier.id)
        return Agenda(tuple(item if each is earlier else each for each in self.items))

    def without(self, item: AgendaItem) -> "Agenda":
        return Agenda(tuple(each for each in self.items if each.id != item.id))

    def put_back(self, item: AgendaItem, at: int) -> "Agenda":
        """With a removed item at its old place, and every other item as it is now."""
        if self.get(item.id) is not None:
            return self
        return Agenda((*self.items[:at], item, *self.items[at:]))

    def moved(self, item: AgendaItem, by: int) -> "Agenda":
        if (own := self.get(item.id)) is None:
            return self
        at = [each.id for each in self.items].index(own.id)
        return self.without(own).put_back(own, max(at + by, 0))


@dataclass(frozen=True)
class ShownSlide:
    """A slide in its turn. Without a `basis`, it sums up the others and takes no decision."""

    slide: Slide
    basis: Basis | None = None
    item: AgendaItem | None = None
    outdated: str = ""


def running_order(deck: Deck | None, agenda: Agenda, now: Basis | None) -> list[ShownSlide]:
    """`now` is what is open. An item about one of the audit's slides is shown on that slide."""
    shown: list[ShownSlide] = []
    if deck is not None:
        for slide in deck.slides:
            basis = of_later_slide(deck.basis, slide) if shown else of_opening(deck.basis)
            shown.append(ShownSlide(slide, basis, agenda.find(slide, basis)))
    placed = {each.item.id for each in shown if each.item}
    shown += [
        ShownSlide(item.slide, item.basis, item, outdated(item.basis, now))
        for item in agenda.items
        if item.id not in placed
    ]
    return [*shown, *map(ShownSlide, _decisions(agenda.items, now))]


def decisions_sentence(items: Sequence[AgendaItem]) -> str:
    decided = sum(item.decision is not Decision.OPEN for item in items)
    if not decided:
        return "No decision has been recorded."
    open_ = counted(len(items) - decided, "item is", "items are")
    rest = f", and {open_} still open" if decided < len(items) else ""
    return f"{counted(decided, 'decision was', 'decisions were')} recorded{rest}."


def brief(note: str, longest: int = _LONGEST_NOTE) -> str:
    """The start of a note, on one line. The report has all of it."""
    words = " ".join(note.split())
    return words if len(words) <= longest else f"{words[: longest - 1]}…"


def _about(number: int, item: AgendaItem, items: Sequence[AgendaItem], now: Basis | None) -> Cell:
    """An item under its number on the agenda, with its sentence where its topic says too little."""
    slide, caution = item.slide, outdated(item.basis, now)
    said = brief(slide.sentence, _LONGEST_SENTENCE)
    if is_raised(slide):
        return Cell(f"{number}. {said}", caution)
    is_shared = sum(each.slide.topic == slide.topic for each in items) > 1
    return Cell(f"{number}. {slide.topic}", f"{said} {caution}".strip() if is_shared else caution)


def _decisions(items: Sequence[AgendaItem], now: Basis | None) -> Iterator[Slide]:
    columns = tuple(map(Column, ("About", "Decision", "Note")))
    for start in range(0, max(len(items), 1), _DECISIONS_TO_A_SLIDE):
        rows = tuple(
            (
                _about(number, item, items, now),
                Cell(item.decision.words, item.follow_up),
                brief(item.note),
            )
            for number, item in enumerate(items[start : start + _DECISIONS_TO_A_SLIDE], start + 1)
        )
        yield Slide(
            topic=f"Decisions, from item {start + 1}" if start else "Decisions",
            sentence=decisions_sentence(items),
            view=View(page="reports"),
            sure="" if rows else "Go back to a slide, and choose “Note and decision”.",
            table=Table("Decisions", columns, rows) if rows else None,
            footnote="Notes and decisions go into the audit report.",
        )


def with_agenda(document: Document, agenda: Agenda, now: Basis | None) -> Document:
    """The report with the agenda ahead of its sign-off. `now` is what the report was made from.

    Where an appendix follows the sign-off, the agenda opens that, and the summary counts it.
    Not for a report that will be published: a note can quote any count.
    """
    blocks = document.blocks
    signed = next((at for at, block in enumerate(blocks) if isinstance(block, SignOff)), None)
    headings = [at for at, block in enumerate(blocks[:signed]) if isinstance(block, Heading)]
    at = headings[-1] if signed is not None and headings else len(blocks)
    if appendix_at(blocks) is None or not agenda.items:
        return replace(document, blocks=(*blocks[:at], *_section(agenda, now), *blocks[at:]))
    told = Paragraph(f"The meeting's notes open the appendix. {decisions_sentence(agenda.items)}")
    counting = (*blocks[:at], told, *blocks[at:])
    return replace(document, blocks=with_appendix(counting, _section(agenda, now)))


def _section(agenda: Agenda, now: Basis | None) -> Iterator[Block]:
    if not agenda.items:
        return
    yield Heading("The meeting's notes and decisions")
    yield Paragraph(f"{decisions_sentence(agenda.items)} A decision changes no verdict.")
    for number, item in enumerate(agenda.items, 1):
        yield Heading(f"{number}. {item.slide.topic}", 2)
        if caution := outdated(item.basis, now):
            yield Paragraph(caution, "warning")
        yield from _item(item)


def _item(item: AgendaItem) -> Iterator[Block]:
    slide = item.slide
    if slide.verdict is not None or slide.confirmed:
        yield Statement(slide.sentence, slide.sure, slide.verdict)
    else:
        yield Paragraph(f"{slide.sentence} {slide.sure}".strip())
    yield Facts(
        (
            ("Decision", item.decision.words),
            *([("Who follows up", item.owner)] if item.owner else []),
            *([("Due", long_date(item.due))] if item.due else []),
            ("Recorded", long_date(item.day)),
        )
    )
    if item.note:
        yield Paragraph(item.note, "quote")
    yield from (Paragraph(caution, "warning") for caution in slide.cautions)
    yield from (each for each in (slide.tiles, slide.facts, slide.chart, slide.table) if each)
    if slide.points:
        yield Bullets(slide.points)
    if slide.footnote:
        yield Paragraph(slide.footnote, "muted")
