"""Hiding small counts so that they cannot be worked out from what is shown.

For each small count we find a move: a way of shifting people between groups and outcomes that
raises that count to the threshold. Whatever the move would change is hidden. So there is always
another set of people, in which the count is not small, that gives the very same report.
"""

from dataclasses import dataclass

from fairvis.core.errors import InputError
from fairvis.core.findings import Verdict
from fairvis.core.settings import Settings
from fairvis.core.slices import Slice
from fairvis.reports.documents.suppression.linked import Linked, link_tables
from fairvis.reports.documents.suppression.moves import find_moves
from fairvis.reports.documents.suppression.verdicts import steady_standings
from fairvis.subgroups.groups import MetricAudit, with_table_reference
from fairvis.tables.population import Population

THRESHOLD = 10

# The work grows with the small counts times the cells of the joint table.
_MOST_SMALL = 1_500
_MOST_WORK = 1_500_000


@dataclass(frozen=True)
class Shown:
    """All that the public may see of one group on one metric. None is hidden.

    `is_withheld` marks a verdict, or the role of reference, that would give a count away.
    """

    metric: str
    slice: Slice
    counts: tuple[int, int] | None
    verdict: Verdict | None
    is_reference: bool
    is_withheld: bool
    is_small_but_flagged: bool = False


def suppress(
    population: Population, audits: list[MetricAudit], settings: Settings
) -> tuple[Shown, ...]:
    """Everyone's row and each group's. Intersections are dropped if too fine to protect."""
    population.need_joint("Hiding small counts")
    if population.weight is not None or population.parts is not None:
        raise InputError(
            "With survey weights or estimated groups, rates are not plain counts of people, and "
            "hiding small ones cannot be guaranteed. Make the full report instead.",
            option="public",
        )
    linked = _within_reach(population, audits)
    repeats = ((f.n or 0, f.details.repeats.people) for f in linked.rows if f.details.repeats)
    if any(people < THRESHOLD <= rows for rows, people in repeats):
        raise InputError(
            f"Some group has {THRESHOLD} rows or more from fewer than {THRESHOLD} people, whom its "
            "counts would give away. Keep one row for each person, or make the full report.",
            option="one_row_each",
        )
    hidden, moves = find_moves(linked, THRESHOLD)
    named = with_table_reference(population, settings)
    standings = steady_standings(population, linked, moves, named)
    return tuple(
        Shown(
            finding.metric,
            finding.slice,
            None if is_hidden else (finding.k or 0, finding.n or 0),
            None if standing is None else finding.verdict,
            standing is not None and finding.details.is_reference,
            standing is None,
            standing is not None and finding.too_few and finding.flagged,
        )
        for finding, is_hidden, standing in zip(linked.rows, hidden, standings, strict=True)
    )


def _within_reach(population: Population, audits: list[MetricAudit]) -> Linked:
    for with_intersections in (True, False):
        linked = link_tables(population, audits, with_intersections)
        small = linked.small_counts(THRESHOLD).shape[0]
        if small <= _MOST_SMALL and small * len(linked.people) <= _MOST_WORK:
            return linked
    raise InputError(
        "There are too many small groups to hide safely. Compare fewer columns, or merge their "
        "values.",
        option="public",
    )
