"""The model card: what a system is for, how it does for each group, and the data behind that."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from fairvis.analyses.data_checks import present as data_checks
from fairvis.analyses.groups import headline, labels
from fairvis.analyses.groups.audit import Grouping, MetricAudit, grouping_label
from fairvis.analyses.groups.details import GroupFinding
from fairvis.analyses.groups.present import group_name, rate_cell
from fairvis.analyses.groups.report import every_finding, how_to_read, metric_blocks
from fairvis.analyses.groups.sentences import as_told
from fairvis.analyses.groups.tables import overall_table
from fairvis.analyses.hiring.cells import count_cell
from fairvis.core.blocks import (
    Block,
    Bullets,
    Cell,
    Column,
    Document,
    Facts,
    Heading,
    Paragraph,
    Table,
)
from fairvis.core.findings import Verdict
from fairvis.core.text import counted, people, quoted
from fairvis.documents import data_card, first_page, sections
from fairvis.documents.preparation import Layout
from fairvis.documents.subject import ReportSection, Subject, blocks_of, document_of, sections_of

NEEDS = ("groups", "hidden_groups", "model_tests", "language", "data_checks")
MOST_GROUPS = 40
MOST_METRICS = 5
MOST_FLAGGED = 8
_USUAL = ("selection_rate", "accuracy", "precision", "false_positive_rate", "false_negative_rate")


def details(subject: Subject) -> Iterator[Block]:
    particulars, population = subject.particulars, subject.population
    label = population.roles.label if population.has_truth else None
    yield Heading("The system and its intended use")
    yield Facts(
        (
            ("System and version", particulars.system or None),
            ("Owner", particulars.organisation or None),
            ("Intended use", particulars.purpose or None),
            ("In use since", particulars.first_used or None),
            ("Decision", sections.decision_phrase(population)),
            ("What really happened", f"The column {quoted(label)}" if label else "Not in the data"),
            ("Groups", sections.attributes_phrase(subject)),
            ("Limits", sections.limits_phrase(subject)),
        )
    )


def overall(subject: Subject) -> Iterator[Block]:
    yield Heading("Results for everyone")
    yield replace(
        overall_table(subject.groups.metrics), title="Every metric, with its 95% interval"
    )


def by_group(subject: Subject) -> Iterator[Block]:
    ruled = [audit.metric.name for audit in subject.ruled]
    audits = subject.groups.metrics
    usual = _USUAL if subject.population.roles.task is None else [a.metric.name for a in audits]
    wanted = sorted(
        (audit for audit in audits if audit.metric.name in (*ruled, *usual)),
        key=lambda audit: audit.metric.name not in ruled,
    )[:MOST_METRICS]
    yield Heading("Results by group")
    yield Paragraph(
        "Under each figure is its 95% interval. None is shown where it would rest on fewer "
        f"than {people(subject.settings.min_cell)}. The workbook has all metrics and groups."
    )
    for grouping in wanted[0].groupings:
        yield from _disaggregated(grouping, [a for a in wanted if grouping in a.groupings])


def against_limits(subject: Subject) -> Iterator[Block]:
    has_limits = any(audit.rule for audit in subject.ruled)
    yield Heading(f"Groups against {'the limits' if has_limits else 'their references'}")
    yield Paragraph(how_to_read(subject.groups))
    for audit in subject.ruled:
        yield from metric_blocks(subject.groups, audit, depth=1)
    crossed = [f for f in headline.most_worrying(subject.judged) if len(f.slice) > 1]
    if crossed:
        more = len(crossed) - MOST_FLAGGED
        yield Heading("Flagged where attributes meet", 2)
        yield Bullets(tuple(finding.summary for finding in crossed[:MOST_FLAGGED]))
        if more > 0:
            yield Paragraph(f"The workbook holds {counted(more, 'more such finding')}.", "muted")


def limitations(subject: Subject) -> Iterator[Block]:
    counts = headline.verdict_counts(subject.answered)
    unsettled = counts[Verdict.INCONCLUSIVE] + counts[Verdict.INSUFFICIENT_DATA]
    lines = [
        *([f"There is no clear verdict for {counted(unsettled, 'group')}."] if unsettled else []),
        *sections.blind_spots(subject),
        "The results hold for this way of deciding. Another cut-off or version needs a new card.",
    ]
    if subject.population.has_truth:
        lines.append("What really happened is taken as recorded. A bias in that record is unseen.")
    yield Heading("Limitations")
    yield Bullets(tuple(lines))
    yield from sections.too_few(subject)


def _rate(finding: GroupFinding) -> Cell:
    if finding.too_few:
        return Cell("Too few", verdict=Verdict.INSUFFICIENT_DATA)
    return replace(rate_cell(finding), detail=labels.rate_range(finding))


def _disaggregated(grouping: Grouping, audits: Sequence[MetricAudit]) -> Iterator[Table]:
    every = list(zip(*(audit.groupings[grouping] for audit in audits), strict=True))
    rows = [row for row in every if len(grouping) == 1 or not all(f.too_few for f in row)]
    largest = sorted(rows, key=lambda row: -row[0].details.people)[:MOST_GROUPS]
    kept = {row[0].slice for row in largest}
    more = len(every) - len(kept)
    if kept:
        yield Table(
            f"By {grouping_label(grouping)}",
            (
                Column("Group"),
                Column("People", is_number=True),
                *(Column(audit.metric.told.title, is_number=True) for audit in audits),
            ),
            tuple(
                (
                    group_name(row[0].slice),
                    count_cell(row[0].details.people),
                    *(_rate(as_told(f, a.metric)) for f, a in zip(row, audits, strict=True)),
                )
                for row in rows
                if row[0].slice in kept
            ),
            f"Not listed: {counted(more, 'smaller group')}." if more else "",
        )


def checks(subject: Subject) -> Iterator[Block]:
    for checklist in subject.study.results.get("data_checks", ()):
        yield from data_checks.section(checklist, is_brief=True)


SECTIONS: tuple[ReportSection, ...] = (
    first_page.answer,
    partial(first_page.statements, names=NEEDS),
    first_page.counts,
    details,
    overall,
    by_group,
    against_limits,
    sections_of("model_tests", "language"),
    sections.policy,
    limitations,
    sections.own_notes,
    *data_card.CARD,
    checks,
    partial(sections.method, says_direction=True),
    sections.mappings,
    sections.hashes,
)


def _document(subject: Subject) -> Document:
    exact = every_finding(subject.groups.findings)
    return document_of(subject, "Model card", blocks_of(subject, SECTIONS), [exact])


LAYOUT = Layout(
    needs=NEEDS,
    document=_document,
    result="groups",
    is_published=True,
)
