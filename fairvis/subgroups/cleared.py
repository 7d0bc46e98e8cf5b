"""How many people an answer clears, which a count of groups does not tell."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from fairvis.core.findings import Finding, Verdict
from fairvis.core.slices import Slice
from fairvis.counts.counting import count
from fairvis.counts.memory import combine
from fairvis.subgroups.absences import attendance
from fairvis.subgroups.details import is_no_cell
from fairvis.tables.population import Population

# The findings of each metric and grouping.
_Tables = dict[tuple[str, tuple[str, ...]], list[Finding[Any]]]


def cleared_share(
    population: Population, judged: Sequence[Finding[Any]], *, at_least: bool = False
) -> float | None:
    """The share of the people whose every group is within every limit.

    A reference with no verdict is cleared if some group got one against it. Someone whose group is
    unknown is not, and nor are the people whose blank decisions keep their group from a pass.
    None if no limit was applied to any group. Where a table does not say how its groups overlap,
    it is None too, unless the least that the share can be will do.
    """
    tables: _Tables = defaultdict(list)
    for finding in judged:
        if finding.check == "group" and finding.slice and not is_no_cell(finding):
            tables[finding.metric, tuple(finding.slice)].append(finding)
    ruled = {
        metric
        for (metric, _), findings in tables.items()
        if any(each.verdict is not None and not each.too_few for each in findings)
    }
    tables = {(metric, names): each for (metric, names), each in tables.items() if metric in ruled}
    columns = tuple(dict.fromkeys(name for _, names in tables for name in names))
    if not columns:
        return None
    if not population.is_joint(columns):
        shares = [
            _share_in(population, {k: v for k, v in tables.items() if k[1] == names}, judged)
            for names in {names for _, names in tables}
        ]
        least = max(1 - sum(1 - share for share in shares), 0.0)
        return least if at_least or np.isclose(least, min(shares)) else None
    return _share_in(population, tables, judged)


def _share_in(population: Population, tables: _Tables, judged: Sequence[Finding[Any]]) -> float:
    columns = tuple(dict.fromkeys(name for _, names in tables for name in names))
    block = [*map(population.attribute, columns)]
    (counted,) = population.derive(("joint", columns), lambda: count(population, [block]))
    # Where people have several rows, each row is its part of one.
    moment = 0 if population.measures.persons is None else population.measures.of_persons[0]
    people = counted.sums[:, moment].sum(axis=1)
    is_cleared = np.ones(len(people), dtype=bool)
    for (_, names), findings in tables.items():
        if (cleared := _cleared(findings)) is None:
            continue
        both = []
        for name in names:
            slot = {value: at for at, value in enumerate(population.attribute(name).values, 1)}
            own = np.array([slot[group[name]] for group in cleared], dtype=np.intp)
            both.append((np.append(own, counted.codes[:, columns.index(name)] + 1), len(slot) + 1))
        keys, _, _ = combine(both, len(cleared) + len(people))
        is_cleared &= np.isin(keys[len(cleared) :], keys[: len(cleared)])
    share = 1.0 if is_cleared.all() else float(people[is_cleared].sum() / people.sum())
    return share if share == 1 else share / (1 + _uncleared_blanks(population, judged))


def _uncleared_blanks(population: Population, judged: Sequence[Finding[Any]]) -> float:
    """The blank decisions of the groups that they keep from a pass, for each analysed row."""
    blanks = []
    for name in population.roles.protected:
        if (seen := attendance(population, (name,))) is not None:
            withheld = {finding.slice for finding in judged if finding.is_withheld}
            blanks.append(seen.blank[[group in withheld for group in seen.slices]].sum())
    return float(max(blanks, default=0)) / population.rows.analysed


def _cleared(findings: list[Finding[Any]]) -> list[Slice] | None:
    """None for a grouping that the metric's rule does not reach."""
    compared = [each for each in findings if each.reference is not None and not each.too_few]
    if compared and all(each.verdict is None for each in compared):
        return None
    return [f.slice for f in findings if compared and f.verdict in (Verdict.PASS, None)]
