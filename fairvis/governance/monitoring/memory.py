"""Harms that no one window can confirm, from the evidence of all of them together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from fairvis.analyses.groups.audit import Grouping, audit_metric, families, with_table_reference
from fairvis.analyses.groups.references import named_cells, plan_comparison
from fairvis.analyses.groups.sentences import as_told
from fairvis.core.arrays import Flags, Floats, Ints
from fairvis.core.findings import Doubt, Estimate, Finding, Verdict
from fairvis.core.settings import Settings
from fairvis.core.slices import REST, Reference, Slice, reference_label
from fairvis.core.text import number, people, quoted
from fairvis.data.attributes import UNKNOWN_NAME
from fairvis.data.counts.cells import Cells, count_groupings
from fairvis.data.population import Population
from fairvis.data.spelling import key
from fairvis.governance.judging import LimitedQuantity
from fairvis.governance.monitoring.drift import LIMITS, quantities_of
from fairvis.governance.monitoring.windows import Span
from fairvis.metrics.catalogue import SELECTION_RATE, find_metric, unit_of
from fairvis.metrics.estimates import Estimates
from fairvis.metrics.metric import Metric, Share, metric_title
from fairvis.metrics.rules import RARE_HARM
from fairvis.metrics.tasks.regression import MEAN_OUTCOME, MEDIAN_OUTCOME
from fairvis.stats.intervals import ALPHA, critical_value
from fairvis.stats.sequential import (
    NO_EPISODE,
    Claim,
    Series,
    episodes,
    log_evidence,
    start_weights,
)
from fairvis.study.policy import GROUP, Policy, PolicyRule, recipe_of

ACCUMULATED = "accumulated"
# Of a year's 5% risk of a false alarm, the part that is spent here.
RISK = 0.02

# Single windows spend risk on so large a group too, and it has evidence to spare.
_LARGE = 5_000
# Other values than shares are taken to be normal, which needs a few people in a block.
_FEWEST_MEASURED = 5
# Pairs are tested about this many blocks' worth at a time, to bound memory.
_AT_ONCE = 100_000


@dataclass(frozen=True, kw_only=True)
class Accumulated:
    """Over `days`, the `quantity` that rule number `rule` limits had this `value`.

    `reference_value` is the reference's in the same windows, weighted by the group's people.
    """

    days: Span
    rule: int
    quantity: LimitedQuantity
    value: float | None
    limit: float
    reference_value: float


Harm = Finding[Accumulated]


class _Values(NamedTuple):
    """A metric in some groups. The first axis is the cells and then, for each, everyone else."""

    value: Floats
    n: Floats
    effective_n: Floats


@dataclass(frozen=True, eq=False)
class _BlockSeries:
    """One metric over one grouping, block by block, and the pairs of rows that are compared."""

    metric: Metric
    slices: tuple[Slice, ...]
    values: _Values
    variance: Floats
    own: Ints
    other: Ints

    def claim(self, pairs: Ints, is_flipped: bool) -> Claim:
        """That there is no gap. Flipped, a value is one minus itself, so more is better."""
        value, _, n = self.values
        series = Series(np.where(n > 0, 1 - value if is_flipped else value, 0), n, self.variance)
        return Claim(series[self.own[pairs]], series[self.other[pairs]], _is_share(self.metric))

    @property
    def flips(self) -> tuple[bool, ...]:
        return (False, True) if self.metric.two_sided else (self.metric.higher_is_worse,)


def remembered_harms(
    whole: Population, periods: Sequence[Population], blocks: Sequence[Span], policy: Policy
) -> list[list[Harm]]:
    """After each block, the groups that have been outside a limit for a while, and still are.

    It takes two things. The gap is confirmed, with the risk shared among all the pairs. And the
    evidence against the limit itself reaches 20 to 1 for each group whose gap is confirmed, since
    only those can be near it. For a large group it must reach 50 to 1.
    A harm ends when the group is within the limit over the whole stretch, or is so of late and
    surely better off than before.
    """
    weights = start_weights(np.array([block.days for block in blocks], dtype=float))
    ledgers = list(_ledgers(whole, periods, policy))
    # Single attributes and intersections get equal parts, however many pairs each has.
    tests = {False: 0, True: 0}
    for ledger in ledgers:
        tests[_is_crossed(ledger)] += len(ledger.own) * len(ledger.flips)
    parts = sum(count > 0 for count in tests.values())
    confirmed = {
        (ledger, flip): _confirmed(ledger, flip, weights, parts * tests[_is_crossed(ledger)] / RISK)
        for ledger in ledgers
        for flip in ledger.flips
    }
    suspects = {False: np.zeros(len(blocks)), True: np.zeros(len(blocks))}
    for (ledger, _), flags in confirmed.items():
        for cell in np.unique(ledger.own[flags[:, -1]]):
            suspects[_is_crossed(ledger)] += flags[ledger.own == cell].any(axis=0)
    suspects[True] += suspects[False]

    @cache
    def doubts_of(name: str, group: Slice) -> list[Doubt]:
        """What an audit of all the days would hold against accusing this group."""
        audit = audit_metric(whole, find_metric(whole, name), recipe_of(policy).settings)
        own = (doubt for each in audit.judged if each.slice == group for doubt in each.doubts)
        return [doubt for doubt in (*whole.doubts, *own) if doubt.bars_accusation]

    harms: list[list[Harm]] = [[] for _ in blocks]
    for (ledger, flip), flags in confirmed.items():
        is_large = ledger.values.n[ledger.own].sum(axis=1, keepdims=True) >= _LARGE
        bars = suspects[_is_crossed(ledger)] / np.where(is_large, RISK, ALPHA)
        bars = np.where(flags, bars, np.inf)
        for at, harm in _harms(ledger, flip, policy, blocks, weights, bars):
            harms[at].append(harm.doubted(doubts_of(harm.metric, harm.slice)))
    return [_worst_for_each_group(each) for each in harms]


def _ledgers(
    whole: Population, periods: Sequence[Population], policy: Policy
) -> Iterator[_BlockSeries]:
    settings = with_table_reference(whole, recipe_of(policy).settings)
    depths: dict[str, int] = {}
    for rule in (rule for rule in policy.rules if rule.check == GROUP):
        for name in (find_metric(whole, each).name for each in _metrics_held_by(rule)):
            depths[name] = max(depths.get(name, 1), policy.depth_of(rule))
    for name, depth in depths.items():
        metric = find_metric(whole, name)
        groupings = [grouping for family in families(whole, depth) for grouping in family]
        has_counts = _is_share(metric) and not whole.roles.estimated
        unknown = [column for column, size in whole.unknown.items() if size and has_counts]
        tables = _tables(whole, groupings, unknown)
        by_block = [
            _block_values(find_metric(period, name), _tables(period, groupings, unknown), tables)
            for period in periods
        ]
        for at, cells in enumerate(tables):
            overall = metric.in_cells(cells), metric.in_rests(cells)
            against = settings if at < len(groupings) else replace(settings, reference="rest")
            own, other = _pairs(cells, metric, against)
            if not len(own):
                continue
            value, n, size = np.stack([each[at] for each in by_block], axis=-1)
            _, all_n, all_size = np.hstack([_values(each) for each in overall])
            # People who come back in later windows tell less than each window alone suggests.
            size = np.minimum(size, n * (all_size / np.maximum(all_n, 1e-9))[:, np.newaxis])
            variance = np.concatenate([_variance(each) for each in overall])[:, np.newaxis]
            is_usable = np.isfinite(variance) & (_is_share(metric) | (n >= _FEWEST_MEASURED))
            values = _Values(value, n, size * is_usable)
            yield _BlockSeries(metric, cells.slices, values, np.nan_to_num(variance), own, other)


def _tables(
    population: Population, groupings: Sequence[Grouping], unknown: Sequence[str]
) -> list[Cells]:
    """Each grouping's cells. Then, for these columns, the people of no group beside the others."""
    everyone, *tables = count_groupings(population, [(), *groupings])
    for column in unknown:
        known = tables[groupings.index((column,))].tally.total()
        tables.append(Cells((Slice({column: UNKNOWN_NAME}),), everyone.tally - known, known))
    return tables


def _block_values(metric: Metric, own: Sequence[Cells], whole: Sequence[Cells]) -> list[Floats]:
    """For each table, the three parts of `_Values`, in the order of the whole file's cells."""
    found: list[Floats] = [np.zeros((3, 2 * len(cells))) for cells in whole]
    for values, every, cells in zip(found, whole, own, strict=True):
        place = {cell: at for at, cell in enumerate(every.slices)}
        rows = np.array([place[cell] for cell in cells.slices], dtype=int)
        if len(rows):
            values[:, rows] = _values(metric.in_cells(cells))
            values[:, rows + len(every)] = _values(metric.in_rests(cells))
    return found


def _values(estimates: Estimates) -> Floats:
    parts = np.array([estimates.value, estimates.n, estimates.effective_n], dtype=float)
    return np.where(np.isfinite(parts).all(axis=0), parts, 0)


def _variance(estimates: Estimates) -> Floats:
    """One person's, from the wider side of the whole file's interval."""
    interval = estimates.interval()
    half_width = np.maximum(interval.high - interval.value, interval.value - interval.low)
    return estimates.effective_n * (half_width / critical_value()) ** 2


def _pairs(cells: Cells, metric: Metric, settings: Settings) -> tuple[Ints, Ints]:
    """Each cell against each possible reference, and each of those against who may be ahead of it.

    Sizes alone choose them, and the minimum cell spares no group.
    """
    plan = plan_comparison(cells, metric, replace(settings, min_cell=Settings.min_cell))
    every, candidates = range(len(cells)), plan.candidates.tolist()
    if settings.reference == "rest":
        pairs = {(cell, len(cells) + cell) for cell in every}
    else:
        pairs = set(product(every, candidates))
        if named_cells(cells, settings) is None and len(cells) > 2:
            pairs |= set(product(candidates, np.flatnonzero(plan.is_enough).tolist()))
        # Of two cells, each is the other's everyone else.
        pairs |= {(c, len(cells) + c if len(cells) > 2 else len(cells) - 1 - c) for c in candidates}
    chosen = np.array(sorted(pair for pair in pairs if pair[0] != pair[1]), dtype=int)
    own, other = chosen.reshape(-1, 2).T
    return own, other


def _confirmed(ledger: _BlockSeries, is_flipped: bool, weights: Floats, bar: float) -> Flags:
    """For each pair and block: whether the gap has been confirmed by then."""
    pairs = np.arange(len(ledger.own))
    some = np.array_split(pairs, 1 + len(pairs) * len(weights) // _AT_ONCE)
    evidence = (log_evidence(ledger.claim(s, is_flipped).log_e_values(), weights) for s in some)
    return np.logical_or.accumulate(np.vstack(list(evidence)) >= np.log(bar), axis=1)


def _harms(
    ledger: _BlockSeries,
    is_flipped: bool,
    policy: Policy,
    blocks: Sequence[Span],
    weights: Floats,
    bars: Floats,
) -> Iterator[tuple[int, Harm]]:
    pairs = np.flatnonzero(np.isfinite(bars[:, -1]))
    if not len(pairs):
        return
    level = ledger.claim(pairs, is_flipped)
    for rule_number, rule in enumerate(policy.rules, 1):
        if rule.check != GROUP or not _rules_on(rule, ledger, policy):
            continue
        for quantity in quantities_of(rule):
            claim = _within(level, quantity, getattr(rule, LIMITS[quantity]))
            evidence = log_evidence(claim.log_e_values(), weights)
            is_reached = (evidence >= np.log(bars[pairs])).any(axis=1)
            for row in np.flatnonzero(is_reached & _applies(level, quantity, ledger.metric)):
                starts = episodes(claim.rows([row]), weights, bars[pairs[row]])
                for at in np.flatnonzero(starts != NO_EPISODE).tolist():
                    stretch = slice(starts[at], at + 1)
                    days = Span(blocks[starts[at]].start, blocks[at].end)
                    yield (
                        at,
                        _harm(ledger, pairs[row], stretch, days, policy, rule_number, quantity),
                    )


def _rules_on(rule: PolicyRule, ledger: _BlockSeries, policy: Policy) -> bool:
    is_deep_enough = len(ledger.slices[0]) <= policy.depth_of(rule)
    return is_deep_enough and key(ledger.metric.name) in map(key, _metrics_held_by(rule))


def _metrics_held_by(rule: PolicyRule) -> tuple[str, ...]:
    """A rule on the mean holds the median too, which no single amount can move far."""
    return (
        (MEAN_OUTCOME, MEDIAN_OUTCOME) if key(rule.metric) == key(MEAN_OUTCOME) else (rule.metric,)
    )


def _within(level: Claim, quantity: LimitedQuantity, limit: float) -> Claim:
    """The claim that a limit is met, as a line through the values on which more is better."""
    if quantity == "gap":
        return replace(level, intercept=-limit)
    return replace(level, intercept=0 if quantity == "ratio" else 1 - limit, slope=limit)


def _applies(level: Claim, quantity: LimitedQuantity, metric: Metric) -> Flags:
    if quantity != "harm_ratio":
        return np.full(len(level.own.n), quantity == "gap" or metric.has_ratio)
    other = level.other
    is_rare: Flags = ((1 - other.value) * other.n).sum(axis=1) < RARE_HARM * other.n.sum(axis=1)
    return is_rare


def _harm(
    ledger: _BlockSeries,
    pair: int,
    stretch: slice,
    days: Span,
    policy: Policy,
    rule_number: int,
    quantity: LimitedQuantity,
) -> Harm:
    metric, own, other = ledger.metric, ledger.own[pair], ledger.other[pair]
    values, sizes, effective = (part[[own, other], stretch] for part in ledger.values)
    weights = sizes[0] * effective.all(axis=0)
    ours, theirs = (values @ weights / weights.sum()).tolist()
    ratio = ours / theirs if theirs and metric.has_ratio else None
    measured = ratio
    if quantity == "gap":
        measured = abs(ours - theirs)
    elif quantity == "harm_ratio" and not metric.higher_is_worse:
        measured = (1 - ours) / (1 - theirs) if theirs < 1 else None
    reference: Reference = ledger.slices[other] if other < len(ledger.slices) else REST
    n, is_counted = round(weights.sum()), _is_share(metric) and (sizes == effective).all()
    harm = Finding(
        check=ACCUMULATED,
        slice=ledger.slices[own],
        metric=metric.name,
        k=round(ours * n) if is_counted else None,
        n=n,
        value=ours,
        reference=reference,
        ratio=None if ratio is None else Estimate(ratio, None, None),
        gap=Estimate(ours - theirs, None, None),
        confirmed=True,
        verdict=Verdict.FAIL if n >= policy.min_cell else Verdict.INSUFFICIENT_DATA,
        summary="",
        details=Accumulated(
            days=days,
            rule=rule_number,
            quantity=quantity,
            value=measured,
            limit=getattr(policy.rules[rule_number - 1], LIMITS[quantity]),
            reference_value=theirs,
        ),
    )
    return replace(harm, summary=_sentence(as_told(harm, metric), metric))


def _worst_for_each_group(harms: Sequence[Harm]) -> list[Harm]:
    """Single attributes first. Of a group's references, the one that it is furthest behind."""
    worst: dict[tuple[Slice, int], Harm] = {}
    for harm in sorted(harms, key=lambda h: (len(h.slice), -_gap_of(h))):
        if harm.confirmed:
            worst.setdefault((harm.slice, harm.details.rule), harm)
    return list(worst.values())


def _gap_of(harm: Harm) -> float:
    return abs((harm.value or 0) - harm.details.reference_value)


def _sentence(harm: Harm, metric: Metric) -> str:
    """Of a harm as it is told: by the bad outcome's rate, where the metric has one."""
    assert harm.reference is not None
    details, unit = harm.details, unit_of(harm.metric)
    other = reference_label(harm.reference)
    other = other if isinstance(harm.reference, str) else quoted(other)
    size = people(harm.n or 0) if harm.k is None else f"{harm.k:,} of {harm.n:,}"
    times = "without measure" if details.value is None else f"{details.value:.2f}"
    if details.quantity == "gap":
        outside = f"That gap is over the limit of {unit.limit(details.limit)}"
    elif details.quantity == "harm_ratio":
        outside = f"The bad outcome is {times} times as common, and the limit is {{}}"
    else:
        outside = f"The {metric.untold_heading('ratio').lower()} is {times}, and the limit is {{}}"
    title = metric.told.title if metric.name == SELECTION_RATE else metric_title(harm.metric)
    theirs = unit.value(metric.told_value(details.reference_value))
    return (
        f"{title}, from {details.days}: {unit.value(harm.value or 0)} for "
        f"{quoted(harm.slice.label)} ({size}), against {theirs} for {other} in the same "
        f"windows. {outside.format(number(details.limit))}."
    )


def _is_share(metric: Metric) -> bool:
    return isinstance(metric, Share) and not metric.is_f1


def _is_crossed(ledger: _BlockSeries) -> bool:
    return len(ledger.slices[0]) > 1
