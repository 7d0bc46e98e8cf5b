"""A verdict must survive pooling: groups compared within each job, department, product or site."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from fairvis.core.arrays import Flags, Floats, Ints
from fairvis.core.doubts import Doubt, Withholds
from fairvis.core.errors import InputError
from fairvis.core.settings import Settings
from fairvis.core.text import quoted
from fairvis.counts.cells import cell_of_each_row
from fairvis.counts.counting import count
from fairvis.counts.tally import Tally
from fairvis.metrics.metric import Share
from fairvis.metrics.rules import FAIL, Rule
from fairvis.stats.intervals import critical_value
from fairvis.stats.mantel_haenszel import Standardised, standardise
from fairvis.subgroups.references import Comparison
from fairvis.tables.attributes import Attribute
from fairvis.tables.population import Population
from fairvis.tables.spelling import key, words_in

HIDDEN_BY_POOLING, MADE_BY_POOLING = "hidden_by_pooling", "made_by_pooling"
MOST_STRATA = 5_000

_NAMES = (
    *("job", "jobtitle", "position", "role", "vacancy", "opening", "requisition", "req"),
    *("department", "dept", "division", "team", "unit", "faculty", "major", "program"),
    *("programme", "product", "site", "location", "branch", "office", "store", "plant"),
)
# Words that may follow one of those, and words that turn one into something else.
_ENDINGS = {
    *("id", "code", "name", "title", "type", "family", "group", "category", "number", "no"),
    *("line", "applied", "for", "to"),
}
_OTHER_THINGS = {"years", "months", "days", "time", "tenure", "previous", "prior", "last", "per"}
_MOST_COLUMNS, _MOST_YARDSTICKS = 4, 10
# A column that leaves less than this of a decision's variance was filled in after the decision.
_LEAST_VARIANCE = 0.1


def strata_columns(population: Population) -> list[str]:
    """The columns that have no other job."""
    taken = {*population.roles.outcome_columns.values(), population.roles.id}
    return [name for name in population.frame.columns if name not in taken]


def named_strata(population: Population, chosen: tuple[str, ...] = ()) -> list[Attribute]:
    """The `chosen` columns, and those named like jobs or sites, if people share their values."""

    def find() -> Iterator[Attribute]:
        roles, most = population.roles, min(MOST_STRATA, population.rows.analysed / 2)
        free = [name for name in strata_columns(population) if name not in roles.protected]
        named = (name for name in free if _kind(name) and name not in roles.ignore)
        own = (name for name in free if key(name) in map(key, chosen))
        for name in dict.fromkeys((*own, *sorted(named, key=lambda c: _NAMES.index(_kind(c))))):
            if 2 <= population.frame[name].nunique() <= most:
                # Job codes are numbers too, and bands of them would mix unrelated jobs.
                yield population.attribute(name, None if name in roles.bands else ())

    return population.derive(("strata", chosen), lambda: list(islice(find(), _MOST_COLUMNS)))


def comparing_within(settings: Settings, column: str | None) -> Settings:
    """The settings, with a column that the user says holds jobs or sites."""
    return replace(settings, within=(column,)) if column and not _kind(column) else settings


def pooling_doubts(
    population: Population,
    plan: Comparison,
    rule: Rule | None,
    comparisons: int,
    chosen: tuple[str, ...] = (),
) -> Iterator[Doubt]:
    """Where comparing like with like tells another story than the pooled figures do."""
    if plan.metric.two_sided or (plan.reference is None and plan.rest is None):
        return
    columns = named_strata(population, chosen)
    tables = [table for column in columns if (table := _table(population, plan, column))]
    if not tables:
        return
    verdicts, confirmed = plan.standing(rule, comparisons)
    z = critical_value(comparisons * len(tables))
    found: dict[tuple[int, Withholds], Doubt] = {}
    for table in tables:
        for within in _comparisons(plan, table):
            for cell, doubt in within.doubts(rule, z, verdicts, confirmed):
                found.setdefault((cell, doubt.withholds), doubt)
    # Of two groups, that one is behind says that the other is not.
    hidden = [doubt for doubt in found.values() if doubt.code == HIDDEN_BY_POOLING]
    yield from hidden if hidden and len(plan.cells) == 2 else found.values()


@dataclass(frozen=True, eq=False)
class _Table:
    """For each cell in each stratum that it has people in, the sums that `standardise` takes."""

    column: str
    cell: Ints
    stratum: Ints
    sums: Floats

    def by_stratum(self, rows: Flags) -> Floats:
        """Those rows' sums, added up in each stratum, and given again for every row."""
        size = int(self.stratum.max(initial=0)) + 1
        added = [np.bincount(self.stratum[rows], each[rows], size) for each in self.sums]
        return np.array(added, dtype=float)[:, self.stratum]


@dataclass(frozen=True, eq=False)
class _Within:
    """The `cells` against one `other` cell, or against everyone else, within a column's strata."""

    plan: Comparison
    column: str
    other: int | None
    cells: Flags
    found: Standardised
    pooled: Floats

    def doubts(
        self, rule: Rule | None, z: float, verdicts: Ints, confirmed: Flags
    ) -> Iterator[tuple[int, Doubt]]:
        plan, found, rates = self.plan, self.found, self.plan.rates
        sign = 1 if plan.metric.higher_is_worse else -1
        harm, pooled = sign * (found.own - found.other), sign * (rates.value - self.pooled)
        # Weights, and people with several rows, make a cell's rows worth less than their number.
        inflation = np.maximum(rates.n / np.maximum(rates.effective_n, 1e-300), 1)
        is_share = isinstance(plan.metric, Share)
        theirs = np.median(inflation) if self.other is None else inflation[self.other]
        error = found.error * np.sqrt(np.maximum(inflation, theirs))
        is_behind = self.cells & (harm - (found.step / 2 if is_share else 0) > z * error)
        is_barred = is_behind & ((verdicts != FAIL) | ~plan.is_enough)
        is_barred &= rule is not None and rule.is_beyond(plan.metric, found.own, found.other)
        for cell in np.flatnonzero(is_barred | (is_behind & (pooled <= 0))).tolist():
            how = "puts it ahead" if pooled[cell] < 0 else "hides that"
            yield (
                cell,
                self._doubt(
                    cell,
                    HIDDEN_BY_POOLING,
                    "is surely behind",
                    f"Adding them all together {how}.",
                    Withholds.PASS if is_barred[cell] else Withholds.NOTHING,
                ),
            )
        is_made = self.cells & confirmed & (harm < pooled / 2) & (harm + z * error < pooled)
        for cell in np.flatnonzero(is_made & (self.other in (None, plan.reference))).tolist():
            how = "is not behind" if harm[cell] <= 0 else "is much less behind"
            what = "reverses" if harm[cell] < 0 else "shrinks"
            why = f"The gap {what} because the groups are spread differently over them."
            yield cell, self._doubt(cell, MADE_BY_POOLING, how, why, Withholds.NOTHING)

    def _doubt(self, cell: int, code: str, how: str, why: str, withholds: Withholds) -> Doubt:
        metric, slices = self.plan.metric, self.plan.cells.slices
        other = self.other if self.other is not None or len(slices) != 2 else 1 - cell
        whom = "everyone else" if other is None else quoted(slices[other].label)
        ours, theirs = (metric.unit.value(side[cell]) for side in self.found[:2])
        return Doubt(
            code=code,
            reason=f"Compared within each {quoted(self.column)}, {quoted(slices[cell].label)} "
            f"{how} {whom}: its {metric.phrase} is {ours}, against {theirs}. {why}",
            withholds=withholds,
            slice=slices[cell],
            metrics=(metric.name,),
        )


def _kind(name: str) -> str:
    """The word that makes a column one of strata, if there is one.

    >>> [_kind(name) for name in ("Job Title", "site_id", "years_in_role", "job_satisfaction")]
    ['job', 'site', '', '']
    """
    words = list(words_in(name))
    if not _OTHER_THINGS.isdisjoint(words):
        return ""
    while words and words[-1] in _ENDINGS:
        words.pop()
    return words[-1] if words and words[-1] in _NAMES else ""


def _comparisons(plan: Comparison, table: _Table) -> Iterator[_Within]:
    """Every cell against each large candidate, and the reference against everyone else."""
    size, rates = len(plan.cells), plan.rates
    every = np.arange(size)
    largest = plan.candidates[np.argsort(-rates.n[plan.candidates])[:_MOST_YARDSTICKS]].tolist()
    for other in dict.fromkeys([] if plan.reference is None else [plan.reference, *largest]):
        found = standardise(table.sums, table.by_stratum(table.cell == other), table.cell, size)
        cells = plan.is_sizeable & (every != other)
        yield _Within(plan, table.column, other, cells, found, np.full(size, rates.value[other]))
    if (rest := plan.rest or plan.reference_rest) is not None:
        others = table.by_stratum(table.cell >= 0) - table.sums
        found = standardise(table.sums, np.where(others[0] > 1e-9, others, 0), table.cell, size)
        cells = plan.is_sizeable & ((every == plan.reference) | (plan.rest is not None))
        yield _Within(plan, table.column, None, cells, found, rest.value)


def _table(population: Population, plan: Comparison, column: Attribute) -> _Table | None:
    """People whose job is unknown form a stratum. None if this column can tell nothing."""
    metric, grouping = plan.metric, tuple(plan.cells.slices[0])
    if not isinstance(metric, Share):
        return _table_of_rows(population, plan, column)
    block = [*map(population.attribute, grouping), column]
    try:
        (counted,) = population.derive(
            ("within", grouping, column.name), lambda: count(population, [block])
        )
    except InputError:
        # An engine found more values in the column than the sample showed, too many to list.
        return None
    values = [each.values for each in block[:-1]]
    place = {tuple(cell.values()): at for at, cell in enumerate(plan.cells.slices)}
    codes, inverse = np.unique(counted.codes[:, :-1], axis=0, return_inverse=True)
    places = [
        -1 if -1 in row else place[tuple(v[code] for v, code in zip(values, row, strict=True))]
        for row in codes.tolist()
    ]
    cell, rates = np.array(places)[inverse.ravel()], metric.rates(Tally(counted.sums))
    kept = (cell >= 0) & (rates.n > 0)
    n, k = rates.n[kept], (rates.share * rates.n)[kept]
    table = _Table(column.name, cell[kept], counted.codes[kept, -1] + 1, np.array([n, k, k]))
    people, total, _ = table.by_stratum(table.cell >= 0)
    overall = k.sum() / max(n.sum(), 1)
    left = (n * (total / people) * (1 - total / people)).sum()
    return table if left > _LEAST_VARIANCE * n.sum() * overall * (1 - overall) else None


def _table_of_rows(population: Population, plan: Comparison, column: Attribute) -> _Table | None:
    if (per_row := plan.metric.per_row(population)) is None or per_row.weights is not None:
        return None
    cell = cell_of_each_row(population, tuple(plan.cells.slices[0]))
    kept = (cell >= 0) & plan.metric.eligible(population)
    strata = len(column.values) + 1
    pairs, pair = np.unique(cell[kept] * strata + column.slots[kept], return_inverse=True)
    values, people = per_row.values[kept].astype(float), population.people_by_row[kept]
    sums = np.array([np.bincount(pair, people * values**power) for power in range(3)], float)
    return _Table(column.name, pairs // strata, pairs % strata, sums) if len(pairs) else None
