"""The running order: the audit's slides, what was added to the agenda, then the decisions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fairvis.core.text import counted
from fairvis.reports.documents.blocks import Cell, Column, Table
from fairvis.reports.meeting.agenda import Agenda, Decision, Item
from fairvis.reports.meeting.basis import of_opening, outdated, resting_on
from fairvis.reports.meeting.slides import Basis, Deck, Slide, View

_DECISIONS_TO_A_SLIDE = 5
_LONGEST_NOTE = 140


@dataclass(frozen=True)
class Shown:
    """A slide in its turn. Without a `basis`, it sums up the others and takes no decision."""

    slide: Slide
    basis: Basis | None = None
    item: Item | None = None
    outdated: str = ""


def running_order(deck: Deck | None, agenda: Agenda, now: Basis | None) -> list[Shown]:
    """`now` is what is open. An item about one of the audit's slides is shown on that slide."""
    shown: list[Shown] = []
    if deck is not None:
        for slide in deck.slides:
            basis = resting_on(deck.basis) if shown else of_opening(deck.basis)
            shown.append(Shown(slide, basis, agenda.find(slide, basis)))
    placed = [each.item for each in shown]
    shown += [
        Shown(item.slide, item.basis, item, outdated(item.basis, now))
        for item in agenda.items
        if item not in placed
    ]
    return [*shown, *map(Shown, _decisions(agenda.items, now))]


def decisions_sentence(items: Sequence[Item]) -> str:
    decided = sum(item.decision is not Decision.OPEN for item in items)
    if not decided:
        return "No decision has been recorded."
    open_ = counted(len(items) - decided, "item is", "items are")
    rest = f", and {open_} still open" * (decided < len(items))
    return f"{counted(decided, 'decision was', 'decisions were')} recorded{rest}."


def brief(note: str) -> str:
    """The start of a note, on one line. The report has all of it."""
    words = " ".join(note.split())
    return words if len(words) <= _LONGEST_NOTE else f"{words[: _LONGEST_NOTE - 1]}…"


def _decisions(items: Sequence[Item], now: Basis | None) -> Iterator[Slide]:
    columns = tuple(map(Column, ("About", "Decision", "Note")))
    for start in range(0, max(len(items), 1), _DECISIONS_TO_A_SLIDE):
        rows = tuple(
            (
                Cell(item.slide.topic, outdated(item.basis, now)),
                Cell(item.decision.words, item.owner),
                brief(item.note),
            )
            for item in items[start : start + _DECISIONS_TO_A_SLIDE]
        )
        yield Slide(
            topic=f"Decisions, from item {start + 1}" if start else "Decisions",
            sentence=decisions_sentence(items),
            view=View(page="reports"),
            sure="" if rows else "Go back to a slide, and choose “Note and decision”.",
            table=Table("Decisions", columns, rows) if rows else None,
            footnote="Notes and decisions go into the audit report.",
        )
