"""What the city's tables say, in words. The law sets no pass mark, so nothing is judged."""

from collections.abc import Iterator

from fairvis.core.roles import Roles
from fairvis.core.text import listed, number, people, quoted
from fairvis.metrics.catalogue import SELECTION_RATE, metrics_of
from fairvis.subgroups.impact.city import SMALL, CityAudit, CityTable, Row
from fairvis.tables.direction import is_adverse

KINDS = {
    "sex": "sex",
    "race": "race or ethnicity",
    "intersectional": "sex and race or ethnicity together",
}


def rate_name(audit: CityAudit) -> str:
    return "Selection rate" if audit.output.median is None else "Scoring rate"


def event(audit: CityAudit, tier: str | None) -> str:
    """What completes "people who …"."""
    if tier is not None:
        return f"were placed in {quoted(tier)}"
    return metrics_of(audit.output.population)[SELECTION_RATE].event


def name(row: Row) -> str:
    return " · ".join(row.names)


def answer(audit: CityAudit) -> tuple[str, ...]:
    everyone = people(audit.output.population.rows.analysed)
    if audit.output.tiers:
        lead = (
            f"The tool placed {everyone} in {len(audit.overall)} classes: "
            f"{listed(audit.overall, most=20)}. Each class has its own tables."
        )
        return lead, "Whether a high rate is good for a category depends on the class."
    k, n = audit.overall[None]
    lowest = " ".join(filter(None, map(_lowest, audit.tables)))
    return (
        f"Of the {everyone} assessed, {k:,} ({k / n:.1%}) {event(audit, None)}.",
        f"{lowest or 'No impact ratio can be calculated.'} The law sets no pass mark.",
    )


def _lowest(table: CityTable) -> str:
    rows = [r for r in table.rows if r.ratio is not None and r.is_standard and r != table.highest]
    if not rows:
        return ""
    row = min(rows, key=lambda row: row.ratio or 0)
    among = " among categories of 2% or more" * any(r.is_excluded and r.share.n for r in table.rows)
    return (
        f"By {KINDS[table.kind]}, the lowest impact ratio{among} is {row.ratio:.3f} ({name(row)}, "
        f"{people(row.share.n)})."
    )


def cautions(audit: CityAudit, roles: Roles) -> Iterator[str]:
    found = audit.demographics
    for reading, kind in ((found.sex, "sex"), (found.race, "race")):
        if reading is None:
            yield (
                f"This summary is incomplete: no column of {KINDS[kind]} was given, so the table "
                f"by {KINDS[kind]} and the intersectional table, which the law requires, are "
                "missing."
            )
    if found.sex and found.race and all(table.kind != "intersectional" for table in audit.tables):
        yield (
            "This summary is incomplete: the data gives totals by sex and by race or ethnicity, "
            "and none for the two together. The law requires that intersectional table too."
        )
    yield from _small_references(audit)
    for reading in found.readings:
        if reading.strangers:
            fate = (
                "were taken as no answer"
                if reading is found.ethnicity
                else "have rows of their own, and never set the highest rate"
            )
            yield (
                f"{quoted(reading.column.name)} holds {listed(reading.strangers)}, outside the "
                f"city's categories. Such values {fate}. If one is another name for a category, "
                "rename it."
            )
    if audit.unsettled and found.ethnicity is not None:
        yield (
            f"For {people(audit.unsettled)} with a race, {quoted(found.ethnicity.column.name)} "
            "does not settle whether they are Hispanic or Latino, so their category is unknown."
        )
    if audit.output.median is not None and (adverse := is_adverse(roles)) is not False:
        yield (
            f"A high score {'is' if adverse else 'may be'} bad for the person here, but the law's "
            "rate is the share above the median. So a higher rate "
            f"{'means' if adverse else 'may mean'} worse treatment."
        )


def _small_references(audit: CityAudit) -> Iterator[str]:
    everyone = audit.output.population.rows.analysed
    tiers: dict[tuple[str, str, int], list[str]] = {}
    for table in audit.tables:
        if (top := table.highest) is not None and top.share.n < SMALL * everyone:
            own = tiers.setdefault((table.kind, name(top), top.share.n), [])
            own += [] if table.tier is None else [table.tier]
    for (kind, category, size), own in tiers.items():
        where = f" for {listed(own)}" if own else ""
        yield (
            f"By {KINDS[kind]}, every ratio{where} rests on the rate of {people(size)} "
            f"({category}), who are under 2% of those assessed. The law lets the auditor leave "
            "such a category out of the ratios, with a reason."
        )


def method(audit: CityAudit) -> Iterator[str]:
    if (median := audit.output.median) is not None:
        yield (
            f"A scoring rate is the share of a category who scored above {number(median)}, the "
            "median of the whole sample. People of unknown category count toward the median, and "
            "a score equal to it is not above it."
        )
    elif audit.output.tiers:
        yield "A selection rate is the share of a category who were placed in the class."
    else:
        yield f"A selection rate is the share of a category who {event(audit, None)}."
    yield "An impact ratio is a category's rate divided by the highest rate in its table."
    yield (
        "The categories are those of the federal EEO-1 form. The races leave out people who are "
        "Hispanic or Latino. Each table leaves out only the people whom it cannot place."
    )
    yield (
        "As in the city's rules (6 RCNY 5-300 to 5-303), there is no minimum size and no test of "
        "chance. The ratio of a small category can move a long way with one person."
    )
    if unused := unused_columns(audit):
        yield f"The law's tables make no use of {listed(unused)}."


def unused_columns(audit: CityAudit) -> list[str]:
    used = {reading.column.name for reading in audit.demographics.readings}
    return [name for name in audit.output.population.roles.protected if name not in used]
