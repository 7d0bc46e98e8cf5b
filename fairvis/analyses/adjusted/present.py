"""How a like-for-like comparison reads: on a page, in a report, and on slides."""

from collections.abc import Iterator
from dataclasses import replace

from fairvis.analyses.adjusted import charts, sentences, tables
from fairvis.analyses.adjusted.options import TITLE
from fairvis.analyses.adjusted.result import Adjusted, AdjustedFinding, Grouping, worst_first
from fairvis.analyses.groups.audit import grouping_label
from fairvis.analyses.groups.method_notes import rule_note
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
from fairvis.core.findings import Verdict, reasons_of
from fairvis.core.text import columns_in_words, listed, people, quoted
from fairvis.render.slides import MOST_ROWS, shortened

PAGE = "findings"
NO_CAUSE = (
    "A gap that remains may come from a factor that is not in the data. A factor that is itself "
    "unfair can hide a gap."
)
_NOT_CONFIRMED = Mark(Verdict.INCONCLUSIVE.symbol, "Not confirmed", Verdict.INCONCLUSIVE.value)
_MOST_DROPPED = 8


def present(found: Adjusted) -> Presentation:
    """Only the single attributes, the jobs and the leading group are unfolded."""
    lead = found.lead
    return Presentation(
        answer=sentences.answer(found),
        title="After the factors that may rightly count",
        verdict=found.verdict,
        blocks=() if lead is None else (*_on_one_scale([*_pictures(found, lead)]), *_method(found)),
        notes=() if lead is None else tuple(dict.fromkeys(_notes(found, lead))),
    )


def on_page(found: Adjusted) -> Presentation:
    """The leading group's picture, and the jobs'. Other gaps and doubts stay in the answer."""
    said = present(found)
    if (lead := found.lead) is None:
        return said
    pictures = _on_one_scale([*_pictures(found, lead, is_brief=True)])
    # The picture gives the range.
    ranges = tuple(sentences.how_large(lead, found.scale))
    return replace(
        said,
        answer=tuple(each for each in said.answer if each not in ranges),
        blocks=(*pictures, *said.blocks[len(pictures) :]),
        notes=(*ranges, *said.notes),
    )


def _on_one_scale(pictures: list[IntervalChart]) -> list[IntervalChart]:
    """Those that are unfolded share an axis, so that a small gap does not look like a large one."""
    rows = (row for chart in pictures if not chart.is_aside for row in chart.rows)
    every = tuple(row.estimate for row in rows if row.estimate is not None)
    return [each if each.is_aside else replace(each, scale_from=every) for each in pictures]


def _pictures(
    found: Adjusted, lead: AdjustedFinding, *, is_brief: bool = False
) -> Iterator[IntervalChart]:
    scale, leading = found.scale, found.grouping_of(lead)
    overall = [each for each in found.groupings if each.shown and not each.is_within]
    for grouping in sorted(overall, key=lambda each: each is not leading):
        if grouping.is_main or grouping is leading:
            yield replace(_gaps(found, grouping), is_aside=is_brief and grouping is not leading)
    if within := [f for each in found.groupings if each.is_within for f in each.shown]:
        title = f"Within each {quoted(within[0].details.within)}{charts.against(within)}"
        yield charts.many_groups(title, within, scale)
    if any(each is lead for each in tables.compared(leading, scale)) and leading.steps[2:]:
        yield charts.steps(leading, lead, scale, is_aside=is_brief)
    for grouping in overall:
        if not grouping.is_main and grouping is not leading:
            yield replace(_gaps(found, grouping), is_aside=True)
    for grouping in found.main:
        for each in tables.compared(grouping, scale)[: tables.MOST_GROUPS]:
            if each is not lead and each.confirmed and grouping.steps[2:]:
                yield charts.steps(grouping, each, scale, is_aside=True)


def _gaps(found: Adjusted, grouping: Grouping) -> IntervalChart:
    shown = grouping.shown
    draw = charts.before_and_after if len(shown) <= charts.MOST_PAIRS else charts.many_groups
    return draw(_title(grouping, shown), shown, found.scale)


def _title(grouping: Grouping, shown: list[AdjustedFinding]) -> str:
    return f"The gap by {grouping_label(grouping.attributes)}{charts.against(shown)}"


def _method(found: Adjusted) -> Iterator[Block]:
    for grouping in found.main:
        yield from tables.split(grouping, found.scale)
    yield from tables.suspects(found)
    yield tables.readings(found)
    yield from tables.effects(found)
    for grouping in found.main:
        yield from tables.terms(grouping, found.scale)


def _notes(found: Adjusted, lead: AdjustedFinding) -> Iterator[str]:
    yield NO_CAUSE
    yield rule_note(lead.details.rule, lead.metric)
    if any(each.details.is_estimated for each in found.findings):
        # Late, so that a report with no factors does not load the regression.
        from fairvis.models.fitted.adjusted.mixture import ESTIMATED_METHOD

        yield from ESTIMATED_METHOD
        yield (
            "Findings shows the weighted averages, so a gap looks smaller there. The gap is not "
            "split among the factors, since that takes each person's own group."
        )
    if found.scale.is_log:
        yield (
            "A like-for-like percentage is Kennedy's estimate, from a regression of the logarithm. "
            "Amounts beside it are that share of the reference's average."
        )
    main = (each for grouping in found.main for each in grouping.findings)
    unsaid = [each.details.undefined for each in main if each.details.undefined]
    dropped = [sentence for grouping in found.main for sentence in grouping.fit.dropped]
    yield from list(dict.fromkeys((*unsaid, *dropped)))[:_MOST_DROPPED]
    if sample := max((each.sample or 0 for each in found.groupings), default=0):
        yield f"The second model was measured on a sample of {people(sample)}."


def summary(found: Adjusted) -> Statement:
    """For a report's first page, whatever was found: an explained gap is news too.

    Rates are told the way round that Findings tells them just above.
    """
    found = replace(found, scale=replace(found.scale, bad_event=found.scale.metric.bad_event))
    lead, verdict = found.lead, found.verdict
    is_marked = lead is not None and (verdict is not None or lead.confirmed)
    return Statement(
        sentences.answer(found)[0],
        f"See “{TITLE}”.",
        None if lead and lead.confirmed and verdict is not Verdict.FAIL else verdict,
        mark=None if is_marked else _NOT_CONFIRMED,
    )


def section(found: Adjusted) -> Iterator[Block]:
    said = present(found)
    yield Heading(TITLE)
    yield Paragraph(said.answer[0])
    if said.answer[1:]:
        yield Bullets(said.answer[1:])
    if found.factors:
        names = listed((each.name for each in found.factors), most=len(found.factors))
        yield Paragraph(f"Taken to count rightly: {names}.", "muted")
    yield from said.blocks
    if said.notes:
        yield Bullets(said.notes)


def slides(found: Adjusted) -> Iterator[Slide]:
    """The leading group's slide and its steps, and one for each other attribute with a gap."""
    if (lead := found.lead) is None:
        return
    scale, leading = found.scale, found.grouping_of(lead)
    first = _slide(found, leading, lead)
    yield first
    parts = next((each.parts for each in leading.splits if each.group == lead.slice), None)
    if parts and leading.steps[2:] and lead in tables.compared(leading, scale):
        chart = charts.steps(leading, lead, scale)
        rows = (*chart.rows[: min(MOST_ROWS, len(chart.rows)) - 1], chart.rows[-1])
        if rest := len(chart.rows) - len(rows):
            rows = (*rows[:-1], replace(rows[-1], label=f"+ the other {rest + 1} factors"))
        most = max(parts, key=lambda name: abs(parts[name]))
        yield replace(
            first,
            topic=f"{TITLE}: {lead.slice.label}, factor by factor",
            sentence=f"Of the factors, {quoted(most)} moves the gap most.",
            sure=sentences.like_for_like(lead, scale),
            chart=replace(chart, rows=rows, note=""),
        )
    for grouping in found.main:
        worst = next(iter(worst_first(grouping.shown, scale)), None)
        if grouping is not leading and worst is not None and (worst.confirmed or worst.doubts):
            yield _slide(found, grouping, worst)


def _slide(found: Adjusted, grouping: Grouping, finding: AdjustedFinding) -> Slide:
    scale = found.scale
    shown = worst_first(grouping.shown, scale)
    if len(shown) * 2 <= MOST_ROWS:
        chart = charts.before_and_after(_title(grouping, shown), shown, scale)
    else:
        chart = shortened(charts.many_groups(_title(grouping, shown), shown, scale))
    # "Can't tell yet" is about the limit, and over a confirmed gap it would read as a doubt of it.
    is_only_size_open = finding.confirmed and finding.verdict is Verdict.INCONCLUSIVE
    sure = (
        sentences.as_they_stand(finding, scale),
        *(reasons_of(finding.doubts, 1) or sentences.how_large(finding, scale)),
    )
    factors = listed(columns_in_words(finding.details.factors).values())
    return Slide(
        topic=f"{TITLE}: {finding.slice.label}",
        sentence=sentences.like_for_like(finding, scale, names_group=True),
        view=View(page=PAGE),
        sure=" ".join(sure),
        verdict=None if is_only_size_open else finding.verdict,
        confirmed=bool(finding.confirmed),
        chart=chart,
        footnote=f"Allowing for {factors}. {NO_CAUSE}",
    )
