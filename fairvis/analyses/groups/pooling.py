"""A verdict must survive pooling: groups compared within each job, department, product or site.

Each cell meets each of the 30 largest within the strata of up to four columns, and the reference
meets everyone else. Both sides are standardised with Mantel and Haenszel's weights, n₁n₂ / (n₁ +
n₂), so their ratio is the Mantel-Haenszel ratio. Amounts are capped at their 0.5th and 99.5th
percentiles.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from fairvis.analyses.groups.missing import excess_growth
from fairvis.analyses.groups.references import Comparison
from fairvis.core.arrays import Flags, Floats, Ints
from fairvis.core.errors import InputError
from fairvis.core.findings import Doubt, Withholds
from fairvis.core.settings import Settings
from fairvis.core.text import column_words, quoted
from fairvis.data.attributes import Attribute
from fairvis.data.counts.cells import cell_of_each_row
from fairvis.data.counts.counting import count
from fairvis.data.counts.tally import Tally
from fairvis.data.population import Population
from fairvis.data.ranks import CAPPED, codes_of, crossed, ranks_of
from fairvis.data.spelling import key, words_in
from fairvis.metrics.means import Mean
from fairvis.metrics.medians import Median
from fairvis.metrics.metric import Metric, Share
from fairvis.metrics.rules import PASS, Rule
from fairvis.stats.intervals import critical_value
from fairvis.stats.mantel_haenszel import Standardised, standardise

HIDDEN_BY_POOLING, MADE_BY_POOLING = "hidden_by_pooling", "made_by_pooling"
MOST_STRATA = 5_000

_NAMES = (
    *("job", "jobtitle", "position", "role", "occupation", "vacancy", "opening", "posting"),
    *("requisition", "req", "department", "dept", "division", "team", "unit", "faculty"),
    *("major", "program", "programme", "product", "site", "location", "branch", "office"),
    *("facility", "store", "plant"),
)
_PRODUCTS = (("loan", "type"), ("loan", "purpose"), ("account", "type"), ("policy", "type"))
# Words that may follow one of those, and words that turn one into something else.
_ENDINGS = {
    *("id", "code", "name", "title", "type", "family", "group", "category", "number", "no"),
    *("line", "level", "grade", "class", "applied", "for", "to"),
}
_OTHER_THINGS = {"years", "months", "days", "time", "tenure", "previous", "prior", "last", "per"}
_MOST_COLUMNS, _MOST_YARDSTICKS = 4, 30
# An engine's pass may give sums for this many combinations, to serve several groupings.
_MOST_SHARED = 100_000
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
    growth = excess_growth(population, plan) * isinstance(plan.metric, Share)
    found: dict[tuple[int, Withholds], Doubt] = {}
    for table in tables:
        for within in _comparisons(plan, table, growth):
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
    """The `cells` against one `other` cell, or against everyone else, within a column's strata.

    `growth` is each side's, with its excess of blank decisions counted in.
    """

    plan: Comparison
    column: str
    other: int | None
    cells: Flags
    found: Standardised
    pooled: Floats
    growth: tuple[Floats, Floats]

    @property
    def is_usual(self) -> bool:
        """Whether the pooled audit makes this comparison too."""
        return self.other is None or self.other in self.plan.candidates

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
        margin = z * error + (found.step / 2 if is_share else 0)
        is_behind = self.cells & (harm > margin)
        is_barred = is_stressed = np.zeros(len(harm), dtype=bool)
        if rule is not None:
            # Only what would otherwise be let through needs barring.
            is_caught = confirmed & rule.is_beyond(plan.metric, rates.value, self.pooled)
            is_open = self.cells & np.where(plan.is_enough, verdicts == PASS, ~is_caught)
            is_barred = is_open & is_behind & rule.is_beyond(plan.metric, found.own, found.other)
            own, other = (
                (side + more * plan.metric.higher_is_worse) / (1 + more)
                for side, more in zip(found[:2], self.growth, strict=True)
            )
            is_stressed = is_open & ~is_barred & (sign * (own - other) > margin)
            is_stressed &= rule.is_beyond(plan.metric, own, other)
        is_said = is_behind & (pooled <= harm / 2) & self.is_usual
        for cell in np.flatnonzero(is_barred | is_stressed | is_said).tolist():
            why = f"The overall figures {'reverse' if pooled[cell] < 0 else 'hide'} that."
            how = "is surely behind"
            if is_stressed[cell]:
                how = "may be behind"
                why = "It is far behind if its excess of blank decisions were bad outcomes."
            is_withheld = is_barred[cell] or is_stressed[cell]
            withholds = Withholds.PASS if is_withheld else Withholds.NOTHING
            yield cell, self._doubt(cell, HIDDEN_BY_POOLING, how, why, withholds)
        is_made = self.cells & confirmed & (harm < pooled / 2) & (harm + z * error < pooled)
        is_made &= rule is None or ~rule.is_beyond(plan.metric, found.own, found.other)
        for cell in np.flatnonzero(is_made & (self.other in (None, plan.reference))).tolist():
            how = "is not behind" if harm[cell] <= 0 else "is much less behind"
            what = "reverses" if harm[cell] < 0 else "shrinks"
            why = f"So the overall gap {what}: it comes from that mix, which may itself be unfair."
            yield cell, self._doubt(cell, MADE_BY_POOLING, how, why, Withholds.NOTHING)

    def _doubt(self, cell: int, code: str, how: str, why: str, withholds: Withholds) -> Doubt:
        metric, slices = self.plan.metric, self.plan.cells.slices
        other = self.other if self.other is not None or len(slices) != 2 else 1 - cell
        whom = "everyone else" if other is None else quoted(slices[other].label)
        ours, theirs = (metric.unit.value(metric.told_value(x[cell])) for x in self.found[:2])
        column = quoted(column_words(self.column))
        return Doubt(
            code=code,
            reason=f"Compared within {column}, {quoted(slices[cell].label)} {how} "
            f"{whom}: given the same mix of {column}, its {_measured(metric).told.phrase} "
            f"would be {ours}, against {theirs}. {why}",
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
    if tuple(words[-2:]) in _PRODUCTS:
        return "product"
    while words and words[-1] in _ENDINGS:
        words.pop()
    # A plural may count things, as "total_units" does, unless it stands alone.
    last = words[0].removesuffix("s") if len(words) == 1 else "".join(words[-1:])
    return last if last in _NAMES else ""


def _comparisons(plan: Comparison, table: _Table, growth: Floats) -> Iterator[_Within]:
    """Every cell against each of the largest, and the reference against everyone else."""
    size, rates, column = len(plan.cells), plan.rates, table.column
    every, sizeable = np.arange(size), np.flatnonzero(plan.is_sizeable)
    largest = sizeable[np.argsort(-rates.n[sizeable])[:_MOST_YARDSTICKS]].tolist()
    for other in dict.fromkeys([*([] if plan.reference is None else [plan.reference]), *largest]):
        found = standardise(table.sums, table.by_stratum(table.cell == other), table.cell, size)
        cells = (plan.is_sizeable if other in plan.candidates else plan.is_enough) & (
            every != other
        )
        pooled, theirs = np.full(size, rates.value[other]), np.full(size, growth[other])
        yield _Within(plan, column, other, cells, found, pooled, (growth, theirs))
    if (rest := plan.rest or plan.reference_rest) is not None:
        others = table.by_stratum(table.cell >= 0) - table.sums
        found = standardise(table.sums, np.where(others[0] > 1e-9, others, 0), table.cell, size)
        cells = plan.is_sizeable & ((every == plan.reference) | (plan.rest is not None))
        theirs = (growth @ rates.n - growth * rates.n) / np.maximum(rest.n, 1)
        yield _Within(plan, column, None, cells, found, rest.value, (growth, theirs))


def _measured(metric: Metric) -> Metric:
    """A median is no sum over people, so within strata the capped mean stands in for it."""
    return metric.mean if isinstance(metric, Median) else metric


def _table(population: Population, plan: Comparison, column: Attribute) -> _Table | None:
    """People whose job is unknown form a stratum. None if this column can tell nothing."""
    metric, grouping = plan.metric, tuple(plan.cells.slices[0])
    if isinstance(mean := _measured(metric), Mean) and population.sample_phrase is not None:
        return population.derive(
            ("within", grouping, column.name, mean.quantity),
            lambda: _table_from_engine(population, plan, column, mean.quantity),
        )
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
    cell, rates = _cells_of(counted.codes, block, plan), metric.rates(Tally(counted.sums))
    kept = (cell >= 0) & (rates.n > 0)
    mass = Tally(counted.sums).moments(metric.among)[kept, 0 if population.weight is None else 1]
    n = _as_people(cell[kept], mass, rates.n[kept])
    k = rates.share[kept] * n
    table = _Table(column.name, cell[kept], counted.codes[kept, -1] + 1, np.array([n, k, k]))
    people, total, _ = table.by_stratum(table.cell >= 0)
    overall = k.sum() / max(n.sum(), 1)
    left = (n * (total / people) * (1 - total / people)).sum()
    return table if left > _LEAST_VARIANCE * n.sum() * overall * (1 - overall) else None


def _cells_of(codes: Ints, block: Sequence[Attribute], plan: Comparison) -> Ints:
    """The cell of each row of codes, or -1. The block ends with the column of strata."""
    values = [each.values for each in block[:-1]]
    place = {tuple(cell.values()): at for at, cell in enumerate(plan.cells.slices)}
    distinct, inverse = np.unique(codes[:, :-1], axis=0, return_inverse=True)
    places = [
        -1 if -1 in row else place[tuple(v[code] for v, code in zip(values, row, strict=True))]
        for row in distinct.tolist()
    ]
    return np.array(places)[inverse.ravel()]


def _table_from_engine(
    population: Population, plan: Comparison, column: Attribute, quantity: str
) -> _Table | None:
    """What `_table_of_rows` would give if every row were at hand."""
    own = [*map(population.attribute, plan.cells.slices[0])]
    ranks = ranks_of(population, quantity, plan.cells.slices, by_row=True)
    if not ranks.size(known := ranks.known(own)):
        return None
    # Groupings that leave out the same people have the same caps, and share a pass.
    is_shared = len(ranks.cells) * len(column.values) <= _MOST_SHARED
    block = [*(ranks.block if is_shared else own), column]
    try:
        amounts = crossed(population, quantity, block)
    except InputError:
        # The column has too many values to list.
        return None
    caps = ranks.quantiles(known, [CAPPED, 1 - CAPPED]).tolist()
    found, sums = population.derive(
        ("capped", quantity, *block, *caps), lambda: amounts.capped(*caps)
    )
    codes = codes_of(found, block)[:, [*map(block.index, own), -1]]
    cell, strata = _cells_of(codes, [*own, column], plan), len(column.values) + 1
    pairs, pair = np.unique((cell * strata + codes[:, -1] + 1)[cell >= 0], return_inverse=True)
    sums = np.array([np.bincount(pair, each[cell >= 0]) for each in sums], float)
    return _Table(column.name, pairs // strata, pairs % strata, sums)


def _table_of_rows(population: Population, plan: Comparison, column: Attribute) -> _Table | None:
    metric = _measured(plan.metric)
    if (per_row := metric.per_row(population)) is None:
        return None
    cell = cell_of_each_row(population, tuple(plan.cells.slices[0]))
    if not (kept := (cell >= 0) & metric.eligible(population)).any():
        return None
    strata = len(column.values) + 1
    pairs, pair = np.unique(cell[kept] * strata + column.slots[kept], return_inverse=True)
    values, people = per_row.values[kept].astype(float), population.people_by_row[kept]
    if not plan.metric.unit.is_share:
        values = np.clip(values, *np.quantile(values, [CAPPED, 1 - CAPPED]))
    mass = people
    for weights in (population.weight, per_row.weights):
        mass = mass if weights is None else mass * weights[kept]
    mass = _as_people(cell[kept], mass, people)
    sums = np.array([np.bincount(pair, mass * values**power) for power in range(3)], float)
    return _Table(column.name, pairs // strata, pairs % strata, sums)


def _as_people(cell: Ints, mass: Floats, people: Floats) -> Floats:
    """Weights, scaled so that each cell's add up to its people."""
    scaled: Floats = mass * np.bincount(cell, people)[cell] / np.bincount(cell, mass)[cell]
    return scaled
