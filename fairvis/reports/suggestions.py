"""The top of the suggested subgroups, for a report and for a slide."""

from collections.abc import Iterator

from fairvis.charts import labels
from fairvis.core.text import listed
from fairvis.reports.documents.blocks import Block, Cell, Column, Heading, Paragraph, Table
from fairvis.reports.documents.sections.subject import Subject
from fairvis.subgroups.details import RankedFinding
from fairvis.subgroups.ranking import Suggestions, against_label, kind_of, suggest_subgroups
from fairvis.tables.features import features_of

MOST_ROWS = 5


def confirmed_table(found: Suggestions) -> Table | None:
    """The first few whose gap is confirmed, or None if there are none."""
    unit = found.metric.unit

    def row(finding: RankedFinding) -> tuple[Cell, ...]:
        details, other = finding.details, finding.details.reference_value
        return (
            Cell(details.name, kind_of(finding)),
            Cell(labels.rate(finding), labels.counts(finding)),
            Cell(labels.MISSING if other is None else unit.value(other), against_label(finding)),
            Cell(*labels.gap(finding.gap, unit)),
            Cell(labels.mark(finding)[1], verdict=finding.verdict),
        )

    if not (confirmed := [finding for finding in found.findings if finding.confirmed]):
        return None
    figures = (unit.noun, "Compared with", unit.heading("Gap"))
    return Table(
        f"Suggested subgroups: {found.metric.phrase}",
        (Column("Subgroup"), *(Column(each, is_number=True) for each in figures), Column("Result")),
        tuple(map(row, confirmed[:MOST_ROWS])),
    )


def report_section(subject: Subject) -> Iterator[Block]:
    """Without other columns there is nothing to add to the audit and its search."""
    population = subject.population
    others = [n for n in features_of(population).names if n not in population.roles.protected]
    if not others or not subject.ruled or population.apart:
        return
    found = suggest_subgroups(population, subject.ruled[0].metric, subject.settings)
    yield Heading("Where to look first")
    yield Paragraph(found.headline)
    if table := confirmed_table(found):
        yield table
    yield Paragraph(
        f"Subgroups were also made from {listed(others, most=8)}. {found.method}", "muted"
    )
