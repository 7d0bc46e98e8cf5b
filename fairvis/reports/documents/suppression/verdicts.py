"""A verdict says something about the counts behind it, so it is shown only if no move alters it."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from fairvis.core.arrays import Ints
from fairvis.core.doubts import Doubt
from fairvis.core.findings import Verdict
from fairvis.core.outcomes import Outcome
from fairvis.core.settings import Settings
from fairvis.counts.cells import Cells
from fairvis.counts.tally import Tally
from fairvis.metrics.catalogue import Metric
from fairvis.reports.documents.suppression.linked import Linked
from fairvis.subgroups.compare import compare_family
from fairvis.subgroups.details import GroupFinding
from fairvis.subgroups.references import FAVOURED_GROUP, Comparison
from fairvis.subgroups.risk import family_settings
from fairvis.tables.population import Population

# A row's verdict, whether it is the reference, and whether it is small and yet flagged.
Standing = tuple[Verdict | None, bool, bool]


def steady_standings(
    population: Population, linked: Linked, moves: Sequence[Ints], settings: Settings
) -> list[Standing | None]:
    """Each row's standing, or None if it would tell the real people from those after a move."""
    judges = list(_judges(population, linked, settings))
    real = [_standing(row) for row in linked.rows]
    spare = np.maximum(linked.people - 1, 0)
    altered: set[int] = set()

    def alters(move: Ints) -> set[int]:
        found = (pair for judge in judges for pair in judge(move))
        return {row for row, standing in found if standing != real[row]} - altered

    for move in moves:
        newly = alters(move)
        # A step the other way leaves the count just as open, and may keep the verdict.
        if newly and (move <= spare).all():
            newly = min(newly, alters(-move), key=len)
        altered |= newly
    return [None if row in altered else standing for row, standing in enumerate(real)]


def _standing(finding: GroupFinding) -> Standing:
    if not finding.slice:
        return None, False, False
    return finding.verdict, finding.details.is_reference, finding.too_few and finding.flagged


def _judges(
    population: Population, linked: Linked, settings: Settings
) -> Iterator[Callable[[Ints], list[tuple[int, Standing]]]]:
    for metric, _, groupings in linked.audits:
        for is_single in (True, False):
            if family := [rows for g, rows in groupings.items() if (len(g) == 1) == is_single]:
                yield _judge(linked, metric, family, family_settings(population, metric, settings))


def _judge(
    linked: Linked, metric: Metric, family: list[list[GroupFinding]], settings: Settings
) -> Callable[[Ints], list[tuple[int, Standing]]]:
    """The audit of one family of groupings, run again on the people after a move."""
    place = {id(row): index for index, row in enumerate(linked.rows)}
    groups = [[row.slice for row in rows] for rows in family]
    inside = [linked.members(each) for each in groups]
    possibly = [linked.members(each, or_unknown=True) for each in groups]
    rules = [next((row.details.rule for row in rows if row.details.rule), None) for rows in family]
    # These rest on other counts than the ones that move.
    doubts = {
        tuple(rows[0].slice): {d: None for f in rows for d in f.doubts if d.code != FAVOURED_GROUP}
        for rows in family
    }

    def examine(plan: Comparison, *_: object) -> Iterable[Doubt]:
        return doubts[tuple(plan.cells.slices[0])]

    def judge(move: Ints) -> list[tuple[int, Standing]]:
        table = np.zeros((len(linked.codes), len(Outcome)))
        table[:, linked.outcomes] = (linked.people + move).reshape(len(table), -1)
        cells = [
            Cells(
                tuple(slices),
                Tally((own @ table)[:, None]),
                Tally((table.sum(axis=0) - maybe @ table)[:, None]),
            )
            for slices, own, maybe in zip(groups, inside, possibly, strict=True)
        ]
        return [
            (place[id(row)], _standing(finding))
            for rows, found in zip(
                family, compare_family(cells, metric, settings, rules, examine), strict=True
            )
            for row, finding in zip(rows, found, strict=True)
        ]

    return judge
