"""The city's tables, laid out as in its worked examples."""

from collections.abc import Iterator

from fairvis.charts.labels import MISSING
from fairvis.core.text import listed, people, quoted
from fairvis.reports.documents.blocks import Block, Cell, Column, Heading, Paragraph, Table
from fairvis.reports.documents.ll144 import wording
from fairvis.reports.documents.particulars import Particulars
from fairvis.reports.documents.sections.account import count_cell
from fairvis.subgroups.impact.city import CityAudit, CityTable, Row

_TITLES = {
    "sex": ("Sex categories", "Sex"),
    "race": ("Race/ethnicity categories", "Race/ethnicity"),
    "intersectional": ("Intersectional categories", "Sex and race/ethnicity"),
}


def results(audit: CityAudit, particulars: Particulars) -> Iterator[Block]:
    for tier in audit.overall:
        yield Heading("Results" if tier is None else f"Results for the class {quoted(tier)}")
        yield from (_table(table, audit) for table in audit.tables if table.tier == tier)
    if any(row.is_excluded for table in audit.tables for row in table.rows):
        yield Heading("Why categories under 2% have no impact ratio", 2)
        yield Paragraph(particulars.exclude_small.strip(), "quote")


def title(table: CityTable) -> str:
    return _TITLES[table.kind][0] + ("" if table.tier is None else f": {table.tier}")


def note(table: CityTable, audit: CityAudit) -> str:
    unknown = (
        "sex, race or ethnicity" if table.kind == "intersectional" else wording.KINDS[table.kind]
    )
    parts = [f"Not included: {people(table.unknown)} of unknown {unknown}"]
    if table.others:
        parts.append(f", and {people(table.others)} outside the city's categories")
    parts.append(".")
    if table.highest is None:
        parts.append(f" There are no ratios: nobody who counts {wording.event(audit, table.tier)}.")
    else:
        parts.append(f" Ratios are to the highest rate: {wording.name(table.highest)}.")
    return "".join(parts)


def _table(table: CityTable, audit: CityAudit) -> Table:
    chosen = "Selected" if audit.output.median is None else "Above the median"
    numbers = ("Applicants", chosen if table.tier is None else "In this class")
    return Table(
        title(table),
        (
            Column(_TITLES[table.kind][1]),
            *(Column(x, True) for x in (*numbers, wording.rate_name(audit), "Impact ratio")),
        ),
        tuple(_row(row, table) for row in table.rows),
        note(table, audit),
    )


def _row(row: Row, table: CityTable) -> tuple[Cell | str, ...]:
    rate = row.share.rate
    ratio = Cell("Under 2%" if row.is_excluded else MISSING)
    if row.ratio is not None:
        ratio = Cell(f"{row.ratio:.3f}", value=row.ratio, is_strong=row == table.highest)
    return (
        Cell(wording.name(row), "" if row.is_standard else "Not one of the city's categories"),
        count_cell(row.share.n),
        count_cell(row.share.k),
        Cell(MISSING) if rate is None else Cell(f"{rate:.1%}", value=rate, form="percent"),
        ratio,
    )


def readings(audit: CityAudit) -> Table:
    return Table(
        "How the data's values were read",
        (Column("Category"), Column("Column"), Column("Values")),
        tuple(
            (
                category or "None of the city's",
                each.column.name,
                listed(each.values_of(category), most=12),
            )
            for each in audit.demographics.readings
            for category in dict.fromkeys(each.categories)
        ),
    )
