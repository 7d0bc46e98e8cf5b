"""How the whole review reads: one answer, one picture, and then each part's own."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from fairvis.analyses.lending.options import NAME, TITLE
from fairvis.analyses.lending.part import GEOGRAPHY, PRICING, UNDERWRITING
from fairvis.core.blocks import (
    Block,
    Bullets,
    Heading,
    IntervalChart,
    Mark,
    Paragraph,
    Presentation,
    Slide,
    Statement,
    View,
)
from fairvis.core.findings import Verdict
from fairvis.core.text import column_words, joined, listed
from fairvis.render.slides import MOST_ROWS
from fairvis.study.analysis import slides_from

if TYPE_CHECKING:
    from fairvis.analyses.lending.review import Review, Reviewed

NOTHING_ALLOWED_FOR = (
    "Nothing has been allowed for. Without credit factors, these gaps neither show unequal "
    "treatment nor rule it out."
)
NO_FINDING = "A gap is a reason to look further, and never by itself a finding of discrimination."
_REMAINS = Mark(Verdict.FAIL.symbol, "Gap remains", Verdict.FAIL.value)
_SHORT = Mark(Verdict.FAIL.symbol, "Below peers", Verdict.FAIL.value)
_OPEN = Mark(Verdict.INCONCLUSIVE.symbol, Verdict.INCONCLUSIVE.words, Verdict.INCONCLUSIVE.value)
_NOTHING_CONFIRMED = Mark("○", "Nothing confirmed", "muted")
_DESCRIBED = Mark("◇", "Described only", "muted")
_NOT_RUN = Mark("–", "Could not run", "muted")


def present(review: Review) -> Presentation:
    """It holds every part's totals, and nobody's row."""
    chart = picture(review)
    sections = (block for part in review.parts for block in _section(part, chart))
    return Presentation(
        answer=answer(review),
        blocks=(*filter(None, [chart]), *sections),
        notes=(factors_sentence(review),) if review.factors else (),
    )


def answer(review: Review) -> tuple[str, ...]:
    """What remains after the factors, and then how to read that."""
    gaps, places = gap_parts(review), review.part(GEOGRAPHY)
    short = "The lender falls short of its peers in geography."
    if not gaps:
        lead = short if places.is_flagged else "Only geography could be looked at."
        return lead, "Nothing here bears on underwriting or pricing."
    if not any(part.is_judged for part in gaps):
        advice = "Name the factors that the lender decides on, to see what remains after them."
        return (NOTHING_ALLOWED_FOR, *([short] if places.is_flagged else []), advice)
    if flagged := [part.name for part in gaps if part.is_flagged]:
        also = ", and the lender falls short of its peers in geography" if places.is_flagged else ""
        return f"After credit factors, a gap remains in {joined(flagged)}{also}.", NO_FINDING
    judged = joined((part.name for part in gaps if part.is_judged), "or")
    none = f"After credit factors, no gap is confirmed in {judged}"
    if places.is_flagged:
        return f"{none}, but the lender falls short of its peers in geography.", NO_FINDING
    if unsettled := [part.name for part in gaps if is_open(part)]:
        return (
            f"{none}, but one cannot be ruled out.",
            f"That does not clear the lender: the answer on {joined(unsettled)} is open.",
        )
    return f"{none}.", "That holds for these data and these factors, and is no legal finding."


def gap_parts(review: Review) -> list[Reviewed]:
    """Those of underwriting and pricing that ran."""
    return [part for part in map(review.part, (UNDERWRITING, PRICING)) if part.found is not None]


def is_open(part: Reviewed) -> bool:
    """Whether the part confirms no gap, and yet leaves room for one that matters."""
    verdict = part.said and part.said.verdict
    return not part.is_flagged and verdict in (Verdict.INCONCLUSIVE, Verdict.INSUFFICIENT_DATA)


def factors_sentence(review: Review, most: int = 50) -> str:
    if not review.factors:
        return "No credit factors were allowed for."
    return f"The credit factors are {listed(map(column_words, review.factors), most=most)}."


def picture(review: Review, most: int = MOST_ROWS) -> IntervalChart | None:
    """The chart of the first part that confirms a gap, or else of the first part.

    Of more than `most` rows, it keeps the confirmed gaps before the others.
    """
    parts = sorted(review.parts, key=lambda part: not part.is_flagged)
    blocks = (block for part in parts if part.said for block in part.said.totals)
    chart = next((each for each in blocks if isinstance(each, IntervalChart)), None)
    if chart is None or len(rows := chart.rows) <= most:
        return chart
    order = sorted(
        range(len(rows)), key=lambda at: Verdict.FAIL not in (rows[at].verdict, rows[at].tone)
    )
    note = f"{most} of {len(rows)} rows are shown."
    return replace(chart, rows=tuple(rows[at] for at in sorted(order[:most])), note=note)


def statement(part: Reviewed) -> Statement:
    """The part's answer in one sentence, or what it needs."""
    if part.said is None:
        return Statement(f"Not run. {part.reason}", mark=_NOT_RUN)
    return Statement(part.said.answer[0], mark=_mark(part))


def _mark(part: Reviewed) -> Mark:
    if part.is_flagged:
        return _SHORT if part.name == GEOGRAPHY else _REMAINS
    if not part.is_judged:
        return _DESCRIBED
    return _OPEN if is_open(part) else _NOTHING_CONFIRMED


def _section(part: Reviewed, shown: IntervalChart | None) -> Iterator[Block]:
    yield Heading(part.title, 2)
    yield statement(part)
    if (said := part.said) is None:
        return
    if rest := " ".join(said.answer[1:]):
        yield Paragraph(rest)
    yield from (Paragraph(warning, "warning") for warning in said.warnings)
    yield from (block for block in said.totals if block is not shown)
    if said.notes:
        yield Bullets(said.notes)


def slides(review: Review) -> Iterator[Slide]:
    """The answer with a line for each part, and then a slide for each part that ran."""
    view, (lead, *rest) = View(page=NAME), answer(review)
    footnote = factors_sentence(review, most=6)
    yield Slide(
        topic=TITLE,
        sentence=lead,
        view=view,
        sure=" ".join(rest),
        confirmed=any(part.is_flagged for part in review.parts),
        points=tuple(f"{part.title}: {statement(part).text}" for part in review.parts),
        footnote=footnote,
    )
    for part in review.parts:
        if part.said is not None:
            said = replace(part.said, blocks=part.said.totals[:1])
            note = "" if part.name == GEOGRAPHY else footnote
            for slide in slides_from(said, f"{TITLE}: {part.title.lower()}", view, note):
                yield replace(slide, confirmed=part.is_flagged)
