"""What a meeting took up, what it noted and what it decided."""

from collections.abc import Iterator
from dataclasses import replace

from fairvis.reports.documents.blocks import (
    Block,
    Bullets,
    Document,
    Facts,
    Heading,
    Paragraph,
    SignOff,
    Statement,
)
from fairvis.reports.meeting.agenda import Agenda, Item
from fairvis.reports.meeting.basis import outdated
from fairvis.reports.meeting.showing import decisions_sentence
from fairvis.reports.meeting.slides import Basis


def with_agenda(document: Document, agenda: Agenda, now: Basis | None) -> Document:
    """The report with the agenda ahead of its sign-off. `now` is what the report was made from.

    Not for a report that will be published: a note can quote any count.
    """
    blocks = document.blocks
    signed = next((at for at, block in enumerate(blocks) if isinstance(block, SignOff)), None)
    headings = [at for at, block in enumerate(blocks[:signed]) if isinstance(block, Heading)]
    at = headings[-1] if signed is not None and headings else len(blocks)
    return replace(document, blocks=(*blocks[:at], *_section(agenda, now), *blocks[at:]))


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


def _item(item: Item) -> Iterator[Block]:
    slide = item.slide
    if slide.verdict is not None or slide.confirmed:
        yield Statement(slide.sentence, slide.sure, slide.verdict)
    else:
        yield Paragraph(f"{slide.sentence} {slide.sure}".strip())
    yield Facts(
        (
            ("Decision", item.decision.words),
            *[("Who follows up", item.owner)] * bool(item.owner),
            ("Recorded", f"{item.day.day} {item.day:%B %Y}"),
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
