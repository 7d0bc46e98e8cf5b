"""Which suggestions only repeat another: the same people, or an echo of the same cause."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fairvis.core.arrays import Flags, Floats
from fairvis.core.errors import InputError
from fairvis.core.findings import Finding
from fairvis.core.slices import Slice
from fairvis.counts.cells import cell_of_each_row, count_cells
from fairvis.counts.counting import count
from fairvis.counts.tally import Tally
from fairvis.metrics.catalogue import Metric
from fairvis.stats.intervals import critical_value
from fairvis.subgroups.groups import families
from fairvis.subgroups.search.excess import excess_in_strata
from fairvis.subgroups.search.tables import metric_sums
from fairvis.tables.population import Population
from fairvis.tables.sampling import SEED

# A pass over the rows gives each slice one bit of a 64-bit number.
_MOST_CAUSES, _AT_ONCE = 20, 40
_MOST_TESTED = 4 * _AT_ONCE
# An echo's evidence falls to less than this share once the causes are allowed for.
_FADES_TO = 0.7
# A group can be behind the audit's reference, and yet not stand out from everyone else.
_STANDS_OUT = 2.0


def without_twins(
    population: Population, findings: Sequence[Finding[Any]], depth: int
) -> list[Finding[Any]]:
    """Of findings about exactly the same people, the first."""
    known = population.derive(("signatures", depth), lambda: _cell_signatures(population, depth))
    first: dict[object, Finding[Any]] = {}
    for finding in findings:
        group = finding.slice
        if group not in known:
            known[group] = float(_row_numbers(population) @ population.inside(group))
        # An engine's sample may hold nobody of a small group.
        first.setdefault((known[group] or group, finding.details.people), finding)
    return list(first.values())


def echoes_among(
    population: Population,
    metric: Metric,
    causes: Sequence[Finding[Any]],
    others: Sequence[Finding[Any]],
) -> dict[Slice, Slice]:
    """Each of the `others` that stands out only by overlapping a cause, with that cause.

    They are tested as the search tests its own, within strata of the causes, the strongest first.
    One that still stands out is a cause in its turn. A protected group is an echo only of a cause
    that names one of its attributes: a gap that comes by way of a postcode is still its gap.
    """
    try:
        population, metric = metric.tallied(population, "A search")
    except InputError:
        return _echoes_by_overlap(population, [*causes, *others])
    standing = [each.slice for each in causes][:_MOST_CAUSES]
    protected, echoes = set(population.roles.protected), {}
    everyone = metric_sums(metric, count_cells(population, ()).tally)
    threshold = critical_value(max(len(causes) + len(others), 1))
    waiting = [each.slice for each in sorted(others, key=_evidence, reverse=True)][:_MOST_TESTED]
    for start in range(0, len(waiting), _AT_ONCE):
        batch = waiting[start : start + _AT_ONCE]
        sums, inside = _overlaps(population, metric, [*standing, *batch], everyone)
        people = metric.from_sums(sums.T).n
        for group in batch:
            own, is_protected = inside[group], group.keys() <= protected
            related = [c for c in standing if not is_protected or c.keys() & group.keys()]
            shared = {cause: people @ (own & inside[cause]) for cause in related}
            alone = _excess(metric, sums, own, [])
            if abs(alone) < _STANDS_OUT:
                continue
            if any(shared.values()):
                left = _excess(metric, sums, own, [inside[c] for c in related]) * np.sign(alone)
                if left < min(threshold, _FADES_TO * abs(alone)):
                    echoes[group] = max(
                        related, key=lambda c: shared[c] / (people @ (own | inside[c]))
                    )
                    continue
            if len(standing) < _MOST_CAUSES:
                standing.append(group)
    return echoes


def shifted_ranges(population: Population, ranked: Sequence[Finding[Any]]) -> dict[Slice, Slice]:
    """Each finding that overlaps an earlier one on the same columns, with that one.

    A harm that grows with age stands out for "under 25", and then again for "under 30".
    """
    standing: list[Slice] = []
    echoes = {}
    for group in (finding.slice for finding in ranked[:_MOST_TESTED]):
        for cause in standing:
            if cause.keys() == group.keys() and _overlap(population, cause, group):
                echoes[group] = cause
                break
        else:
            standing.append(group)
    return echoes


def _overlap(population: Population, one: Slice, other: Slice) -> bool:
    """Two different values of a column share nobody, and need no pass over the rows."""
    differing = [column for column in one if one[column] != other[column]]
    if any({one[c], other[c]} <= set(population.attribute(c).values) for c in differing):
        return False
    return bool((population.inside(one) & population.inside(other)).any())


def _echoes_by_overlap(
    population: Population, findings: Sequence[Finding[Any]]
) -> dict[Slice, Slice]:
    """For a metric that cannot be stratified: those that lie mostly inside a stronger one."""
    standing: dict[Slice, Flags] = {}
    protected, echoes = set(population.roles.protected), {}
    for finding in sorted(findings, key=_evidence, reverse=True)[:_MOST_TESTED]:
        group, own = finding.slice, population.inside(finding.slice)
        for cause, rows in standing.items():
            is_related = not group.keys() <= protected or cause.keys() & group.keys()
            if is_related and 2 * population.people_in(own & rows) > population.people_in(own):
                echoes[group] = cause
                break
        else:
            if len(standing) < _MOST_CAUSES:
                standing[group] = own
    return echoes


def _evidence(finding: Finding[Any]) -> float:
    """About the square of the gap in standard errors, but for a factor that all share."""
    gap = 0.0 if finding.gap is None else finding.gap.value or 0.0
    return gap**2 * (finding.n or 0)


def _overlaps(
    population: Population, metric: Metric, groups: Sequence[Slice], everyone: Floats
) -> tuple[Floats, dict[Slice, Flags]]:
    """The sums for each pattern of belonging to the groups, and the patterns inside each group."""
    (counted,) = count(population, [()], [population.conditions(each) for each in groups])
    marked = metric_sums(metric, Tally(counted.sums))
    sums = np.hstack([everyone - marked.sum(axis=1, keepdims=True), marked])
    patterns = np.append(0, counted.marks)
    return sums, {group: (patterns >> bit) & 1 == 1 for bit, group in enumerate(groups)}


def _excess(metric: Metric, sums: Floats, own: Flags, causes: Sequence[Flags]) -> float:
    keys = sum((each.astype(np.int64) << bit for bit, each in enumerate(causes)), own * 0)
    stratum = np.unique(keys, return_inverse=True)[1]
    strata, inside = (
        np.array([np.bincount(stratum, row) for row in part], dtype=float)
        for part in (sums, sums * own)
    )
    return float(excess_in_strata(metric, inside[:, :, np.newaxis], strata)[0])


def _row_numbers(population: Population) -> Floats:
    """Random whole numbers, whose exact sum tells one set of rows from another."""

    def draw() -> Floats:
        rows = len(population.outcome)
        return np.random.default_rng(SEED).integers(1, 2**52 // rows, rows).astype(float)

    return population.derive("row numbers", draw)


def _cell_signatures(population: Population, depth: int) -> dict[Slice, float]:
    signatures: dict[Slice, float] = {}
    for family in families(population, depth):
        for grouping, cells in family.items():
            cell = cell_of_each_row(population, grouping) + 1
            sums = np.bincount(cell, _row_numbers(population), len(cells) + 1)[1:]
            signatures |= zip(cells.slices, sums.tolist(), strict=True)
    return signatures
