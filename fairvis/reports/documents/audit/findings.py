"""The evidence: each group, the hidden groups, and what goes with the worst gaps."""

from collections.abc import Iterator

from fairvis.charts import labels
from fairvis.core.errors import InputError
from fairvis.core.findings import Estimate
from fairvis.core.slices import REST, Slice, reference_label
from fairvis.core.text import counted, people
from fairvis.explanations import story
from fairvis.explanations.details import Explanation, SecondStep
from fairvis.explanations.gap import explain_gap
from fairvis.explanations.sentences import gap_sentence
from fairvis.metrics.catalogue import Metric, find_metric
from fairvis.metrics.medians import Median
from fairvis.reports import headline
from fairvis.reports.documents.blocks import (
    Block,
    Bullets,
    Cell,
    Column,
    Facts,
    Heading,
    IntervalChart,
    IntervalRow,
    Paragraph,
    Statement,
)
from fairvis.reports.documents.sections.answer import decision_phrase
from fairvis.reports.documents.sections.groups import how_to_read, metric_blocks
from fairvis.reports.documents.sections.subject import Subject
from fairvis.subgroups.details import GroupFinding
from fairvis.subgroups.search.details import HiddenGroup
from fairvis.subgroups.search.hidden import Search, beyond_the_audit, fewest_searched, search_hidden
from fairvis.subgroups.sentences import rate_sentence, sureness_sentence
from fairvis.tables.features import features_of

MOST_EXPLAINED = 3
MOST_PARTS = 6


def groups(subject: Subject) -> Iterator[Block]:
    particulars = subject.particulars
    given = {
        "Purpose": particulars.purpose,
        "In use since": particulars.first_used,
        "Decision": decision_phrase(subject.population),
    }
    yield Heading("Findings", on_new_page=True)
    yield Facts(tuple((label, value) for label, value in given.items() if value))
    yield Paragraph(how_to_read(subject))
    if any(finding.details.four_fifths for finding in subject.judged):
        yield Paragraph(
            "“Ratio to highest” is the regulators' four-fifths screen: the bare ratio to the "
            "highest rate. It ignores chance, and is no verdict.",
            "muted",
        )
    for audit in subject.ruled:
        yield from metric_blocks(subject, audit)


def searches(subject: Subject) -> tuple[list[Search], list[str]]:
    """A search on each metric that has a limit, and the reasons for any that was refused."""
    found, refusals = [], []
    # The search on the mean stands for the median, which cannot be searched.
    for audit in (each for each in subject.ruled if not isinstance(each.metric, Median)):
        try:
            found.append(
                search_hidden(subject.population, audit.metric, fewest_searched(subject.settings))
            )
        except InputError as refusal:
            refusals.append(f"The search did not run. {refusal}")
    return found, list(dict.fromkeys(refusals))


def beyond(subject: Subject, search: Search) -> list[HiddenGroup]:
    return beyond_the_audit(search, subject.population, subject.settings.depth)


def hidden_statement(finding: HiddenGroup, metric: Metric) -> Statement:
    effect = ""
    if (affected := finding.details.affected) is not None:
        effect = f" About {people(affected)} would be better off at everyone else's rate."
    return Statement(
        rate_sentence(finding, metric, finding.details.reference_value),
        f"{metric.title}, found by a search. {sureness_sentence(finding)}{effect}",
    )


def hidden_groups(subject: Subject) -> Iterator[Block]:
    found, refusals = searches(subject)
    yield Heading("Hidden groups")
    for refusal in refusals:
        yield Paragraph(refusal, "warning")
    if found:
        yield Paragraph(
            f"{found[0].notes[0].replace('this metric', 'the metric')} Each was compared with "
            "everyone else. Such a gap can have good reasons, so it gets no verdict."
        )
    for search in found:
        new = beyond(subject, search)
        listed = len(search.findings) - len(new)
        which = f"{listed:,} of them {'is' if listed == 1 else 'are'}" if new else "All are"
        which = "It is" if len(search.findings) == 1 else which
        already = f" {which} among the groups compared above." if listed else ""
        yield Paragraph(f"{search.metric.title}: {search.headline}{already}")
        yield from (hidden_statement(finding, search.metric) for finding in new)
        if search.reach_sentence:
            yield Paragraph(search.reach_sentence, "muted")


def explanations(subject: Subject) -> Iterator[Block]:
    population, worst = subject.population, _to_explain(subject)
    yield Heading("What goes with the gaps")
    if not worst:
        is_open = any(finding.flagged or finding.is_withheld for finding in subject.judged)
        yield Paragraph(
            "What page one reports is no listed group's overall gap, so it is not explained here."
            if is_open
            else "No group in the findings is flagged, so there is no gap to explain."
        )
        return
    features = features_of(population)
    if set(features.explaining_names) <= set(population.roles.protected):
        reason = "The data has no usable columns besides those that define the groups"
        yield Paragraph(" ".join((f"{reason}, so the gaps cannot be explained.", *features.notes)))
        return
    flagged = len({finding.slice for finding in subject.judged if finding.flagged})
    yield Paragraph(
        (
            f"Of the {counted(flagged, 'flagged group')}, these {len(worst)} worry most. "
            * (flagged > len(worst))
        )
        + f"Each gap is shared out among the data's columns. {story.ASSOCIATIONS}"
    )
    remarks: list[str] = []
    for finding in worst:
        metric, reference = find_metric(population, finding.metric), finding.reference or REST
        yield Heading(f"{finding.slice.label}, against {reference_label(reference)}", 2)
        try:
            explanation = explain_gap(
                population,
                metric,
                finding.slice,
                subject.settings,
                reference=reference,
            )
        except InputError as refusal:
            yield Paragraph(f"This gap could not be explained. {refusal}")
            continue
        yield from _explained(explanation)
        remarks += explanation.remarks
    for remark in dict.fromkeys(remarks):
        yield Paragraph(remark, "muted")


def _to_explain(subject: Subject) -> list[GroupFinding]:
    """The findings of page one, then the next worst: one for each group."""
    chosen: dict[Slice, GroupFinding] = {}
    for finding in (*headline.leading(subject.judged), *headline.most_worrying(subject.judged)):
        if not finding.details.is_no_cell:
            chosen.setdefault(finding.slice, finding)
    return list(chosen.values())[:MOST_EXPLAINED]


def _explained(explanation: Explanation) -> Iterator[Block]:
    yield Paragraph(gap_sentence(explanation.metric, explanation.sides))
    for warning in explanation.warnings:
        yield Paragraph(warning, "warning")
    if told := story.top_parts(explanation):
        yield Bullets(tuple(told))
    if explanation.finding.details.reliable:
        yield parts_chart(explanation)
    if (step := explanation.finding.details.second_step) is not None and step.intervals:
        yield _second_step_chart(step)


def _second_step_chart(step: SecondStep) -> IntervalChart:
    parts = list(step.intervals.items())
    totals = [("Unexplained", step.unexplained), ("The whole difference", step.gap)]
    if others := parts[MOST_PARTS:]:
        rest = sum(part.value or 0.0 for _, part in others)
        totals.insert(0, (counted(len(others), "other column"), rest))
    rows = [*parts[:MOST_PARTS], *((name, Estimate(size, None, None)) for name, size in totals)]

    def cell(part: Estimate) -> Cell:
        ends = (story.step_amount(step, end) for end in (part.low, part.high) if end is not None)
        return Cell(story.step_amount(step, part.value or 0.0), " to ".join(ends), part.value)

    return IntervalChart(
        title=step.title,
        measure=f"Part of the difference in average {step.column}",
        label_title="Column",
        columns=(Column("Part", is_number=True),),
        rows=tuple(IntervalRow(name, part, (cell(part),)) for name, part in rows),
        equal=0,
        higher_is_worse=step.gap > 0,
        unit=1,
        as_bars=True,
        note="SHAP values, with 95% intervals.",
    )


def parts_chart(explanation: Explanation, most: int = MOST_PARTS) -> IntervalChart:
    details, unit = explanation.finding.details, explanation.metric.unit
    parts = list(details.intervals.items())

    def row(label: str, part: Estimate, is_strong: bool = False) -> IntervalRow:
        value = part.value or 0.0
        cell = Cell(
            unit.gap(value, signed=True),
            labels.gap(part, unit)[1],
            value * unit.scale,
            is_strong=is_strong,
        )
        return IntervalRow(label, part, (cell,))

    rows = [row(name, part) for name, part in parts[:most]]
    if others := parts[most:]:
        rest = sum(part.value or 0.0 for _, part in others)
        rows.append(row(counted(len(others), "other column"), Estimate(rest, None, None)))
    rows.append(row("Unexplained", Estimate(details.unexplained, None, None)))
    rows.append(row("The whole gap", Estimate(explanation.sides.gap, None, None), is_strong=True))
    return IntervalChart(
        title=f"Parts of the gap in {explanation.metric.phrase} for {details.name}",
        measure=unit.heading("Part of the gap"),
        label_title="Column",
        columns=(Column("Points" if unit.is_share else "Part", is_number=True),),
        rows=tuple(rows),
        equal=0,
        higher_is_worse=explanation.metric.higher_is_worse,
        unit=unit.scale,
        as_bars=True,
        note=f"SHAP values, with 95% intervals. {story.fidelity_sentence(explanation)}",
    )
