"""Who and what is not in the results."""

from collections.abc import Iterator

from fairvis.core.findings import Verdict
from fairvis.core.text import counted, listed, people
from fairvis.metrics.catalogue import metric_title
from fairvis.reports.digests import rows_sentence
from fairvis.reports.documents.blocks import Block, Bullets, Cell, Column, Heading, Paragraph, Table
from fairvis.reports.documents.sections.subject import Subject
from fairvis.subgroups.details import GroupFinding
from fairvis.subgroups.groups import grouping_label

MOST_LISTED = 40


def count_cell(count: float) -> Cell:
    return Cell(f"{count:,.0f}", value=round(count), form="count")


def changes(subject: Subject) -> Iterator[Block]:
    """Row numbers are left out: with the file at hand, they point at people."""
    yield from (Paragraph(warning, "warning") for warning in subject.warnings)
    others = tuple(change.text for change in subject.changes if not change.is_warning)
    yield Bullets(others) if others else Paragraph("No value was changed in reading the data.")


def left_out(subject: Subject) -> Iterator[Block]:
    yield Heading("What was left out or changed")
    yield Paragraph(rows_sentence(subject.population.rows))
    yield from changes(subject)


def not_judged(subject: Subject) -> Iterator[Block]:
    yield Heading("What could not be judged")
    open_ = [f for f in subject.judged if f.verdict is Verdict.INCONCLUSIVE]
    absent = [str(each) for each in subject.absences if each.is_total]
    yield from map(Paragraph, absent)
    if not open_ and not absent and not any(finding.too_few for finding in subject.judged):
        yield Paragraph("Every group had enough people for a clear verdict.")
    yield from too_few(subject)
    if open_:
        yield _unsettled(sorted(open_, key=lambda finding: not finding.confirmed))
    yield Bullets(tuple(blind_spots(subject)))


def too_few(subject: Subject) -> Iterator[Block]:
    rows = tuple(
        (
            grouping_label(grouping),
            audit.metric.title,
            _named([finding for finding in findings if finding.too_few]),
        )
        for audit in subject.ruled
        for grouping, findings in audit.groupings.items()
        if any(finding.too_few for finding in findings)
    )
    if rows:
        yield Table(
            "Too few people to judge",
            (Column("Attributes"), Column("Metric"), Column("Groups, and the people counted")),
            rows,
            f"A verdict needs {people(subject.settings.min_cell)}. None of these groups has "
            "passed.",
        )


def blind_spots(subject: Subject) -> Iterator[str]:
    population = subject.population
    if not population.has_truth:
        yield (
            "The data does not say what really happened to each person, so it cannot show whether "
            "mistakes fall more often on one group."
        )
    if estimated := population.roles.estimated:
        yield f"Membership of {listed(estimated)} was estimated, which adds error of its own."
    yield (
        f"The comparison covers only {listed(population.roles.protected, most=20)}, and only the "
        "people in this data. It says nothing of other groups, other periods, or people who never "
        "reached the system."
    )


def _named(findings: list[GroupFinding]) -> str:
    names = [f"{finding.slice.label} ({finding.n:,})" for finding in findings[:MOST_LISTED]]
    more = len(findings) - len(names)
    return "; ".join(names) + (f"; and {more:,} more, in the workbook" if more else "")


def _unsettled(findings: list[GroupFinding]) -> Table:
    def needs(finding: GroupFinding) -> str:
        settle = finding.details.settle
        if finding.is_withheld:
            return " ".join(doubt.reason for doubt in finding.doubts)
        if finding.details.undefined:
            return finding.details.undefined.capitalize()
        if settle is None or settle.times is None or settle.more_people is None:
            return "Too close to the limit to settle"
        return f"About {settle.times:g} times the data ({settle.more_people:,} more here)"

    more = len(findings) - MOST_LISTED
    return Table(
        "Can't tell yet",
        (Column("Group"), Column("Metric"), Column("Gap"), Column("What would settle it")),
        tuple(
            (f.slice.label, metric_title(f.metric), "Confirmed" if f.confirmed else "", needs(f))
            for f in findings[:MOST_LISTED]
        ),
        "If the rates held, and all groups grew alike."
        + (f" The workbook holds {counted(more, 'more such result')}." if more > 0 else ""),
    )
