"""Choosing whom a grouping's cells are compared with, and counting those comparisons."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np

from fairvis.core.arrays import Flags, Floats, Ints
from fairvis.core.findings import Doubt
from fairvis.core.settings import Settings
from fairvis.core.slices import Slice
from fairvis.core.text import quoted
from fairvis.data.counts.cells import Cells
from fairvis.data.counts.tally import Tally
from fairvis.data.hmda import is_joint_group
from fairvis.metrics.contrast import Contrast, contrast
from fairvis.metrics.estimates import Estimates, Rates
from fairvis.metrics.means import Mean, Means
from fairvis.metrics.metric import Metric, Share
from fairvis.metrics.rules import PASS, Rule, notable
from fairvis.stats.best_group import best_treated, large_groups

# Cells with so many people can show that others fare worse, whatever the minimum cell.
SIZEABLE = 30
# Only a share has an exact test. Other metrics are not tested on fewer people than this.
FEWEST_TESTED = 10
FAVOURED_GROUP = "favoured_group"
NOBODY: Ints = np.array([], dtype=int)
# Cells are compared in blocks of about this many pairs, to bound memory.
_BLOCK = 250_000
_MOST_FAVOURED = 5
T = TypeVar("T")


class Memo(dict[Hashable, Any]):
    """Results for one family's groupings, kept by a caller who judges it again with a few changed.

    The metric and the settings must stay the same. Cells and plans are told apart by identity.
    """

    def call(self, step: Callable[..., T], *arguments: Hashable) -> T:
        key = (step.__name__, *arguments)
        if key not in self:
            self[key] = step(*arguments)
        return cast(T, self[key])


@dataclass(frozen=True, eq=False)
class Comparison:
    """One metric over one grouping's cells, and the cells that might be their reference.

    With `rest`, each cell is compared with everyone else, and there are no candidates. Otherwise
    only the reference is, if `reference_rest` is given: that too has an element for each cell.
    A cell that `is_enough` can get a verdict. A smaller one that `is_tested` gets an exact test.
    """

    cells: Cells
    metric: Metric
    rates: Estimates
    min_cell: int
    is_enough: Flags
    is_tested: Flags
    candidates: Ints
    rest: Estimates | None = None
    reference_rest: Estimates | None = None

    @cached_property
    def reference(self) -> int | None:
        """The best-treated candidate."""
        return self.best_of(self.candidates) if len(self.candidates) else None

    @property
    def yardsticks(self) -> Ints:
        """The candidates that intervals must hold against. Two-sided, none is least favourable."""
        is_single = self.metric.two_sided and len(self.candidates)
        return np.array([self.reference]) if is_single else self.candidates

    @property
    def is_sizeable(self) -> Flags:
        return self.rates.is_enough(min(SIZEABLE, self.min_cell))

    @property
    def rivals(self) -> Ints:
        """The cells that are no candidates, and could still show that others fare worse."""
        may_lead = self.is_sizeable & ~self.cells.is_joint
        may_lead[self.candidates] = False
        return np.flatnonzero(may_lead)

    @cached_property
    def pairs(self) -> float:
        """How many unordered pairs are compared. One that is tested only one way is half a pair."""
        candidates = len(self.candidates)
        both_ways = self.is_sizeable if self.rest is None else self.is_enough
        judged = float(both_ways.sum() + (self.is_tested & ~both_ways).sum() / 2)
        if self.rest is not None:
            are_each_others_rest = len(self.cells) == 2 and self.rest.n[0] == self.rates.n[1]
            return min(judged, 1) if are_each_others_rest else judged
        own = 0.5 if len(self.cells) > 2 and self.is_reference_behind else 0
        return candidates * (candidates - 1) / 2 + candidates * (judged - candidates) + own

    @property
    def against_rest(self) -> "Comparison":
        """The same cells against everyone else, which is how the reference is judged."""
        assert self.reference_rest is not None
        return replace(self, candidates=NOBODY, rest=self.reference_rest, reference_rest=None)

    @cached_property
    def is_reference_behind(self) -> bool:
        """Whether the reference fares worse than everyone else, and those are not a mere few."""
        if (at := self.reference) is None or (rest := self.reference_rest) is None:
            return False
        own, others = self.metric.badness(np.array([self.rates.value[at], rest.value[at]]))
        return bool(own > others and rest.is_enough(min(SIZEABLE, self.min_cell))[at])

    def is_reference_judged(self, comparisons: int) -> bool:
        """Whether the reference gets a verdict against everyone else, because it is behind them.

        If the others are under the minimum cell, that takes a confirmed gap.
        """
        if not self.is_reference_behind:
            return False
        assert self.reference_rest is not None
        at = np.array([self.reference])
        if self.reference_rest.is_enough(self.min_cell)[at].all():
            return True
        return bool(self.against_rest.contrast(comparisons, at, exact=True).confirmed[0])

    def best_of(self, cells: Ints) -> int:
        """The best-treated of some cells; of equals, the largest."""
        worse = self.metric.badness(self.rates.value[cells])
        return int(cells[best_treated(worse, True, self.rates.n[cells])])

    def contrasts(
        self, comparisons: int, *, with_reference: bool = False
    ) -> Iterator[tuple["Comparison", Ints, Contrast]]:
        """Every cell that is compared, in blocks, each with the comparison that it comes from.

        The reference is among them if it is behind everyone else, or if that is asked for.
        """
        if (reference := self.reference) is None and self.rest is None:
            return
        is_compared = np.arange(len(self.cells)) != reference
        for exact in (False, True):
            cells = np.flatnonzero(is_compared & (self.is_enough != exact))
            step = max(_BLOCK // max(len(self.candidates), 1), 1)
            for block in (cells[start : start + step] for start in range(0, len(cells), step)):
                yield self, block, self.contrast(comparisons, block, exact=exact)
        if self.reference_rest is None or reference is None:
            return
        if with_reference or self.is_reference_judged(comparisons):
            alone, at = self.against_rest, np.array([reference])
            yield alone, at, alone.contrast(comparisons, at, exact=not self.is_enough[reference])

    def standing(self, rule: Rule | None, comparisons: int) -> tuple[Ints, Flags]:
        """Each cell's verdict, whatever its size, and whether its gap is confirmed.

        With no rule, and for a reference that is not judged, nothing stands in a pass's way.
        """
        verdicts, confirmed = np.full(len(self.cells), PASS), np.zeros(len(self.cells), dtype=bool)
        for _, cells, found in self.contrasts(comparisons):
            confirmed[cells] = found.confirmed & self.is_tested[cells]
            verdicts[cells] = PASS if rule is None else rule.judge(found)
        return verdicts, confirmed

    def contrast(
        self, comparisons: int, cells: Ints, growth: Floats | None = None, *, exact: bool = False
    ) -> Contrast:
        """Some cells against the candidates, or as they would be in `growth` times the data."""
        seen = self._contrast(comparisons, cells, growth, exact)
        if (sharp := self._unblurred) is None:
            return seen
        return seen.spanning(sharp._contrast(comparisons, cells, growth, exact))

    @cached_property
    def _unblurred(self) -> "Comparison | None":
        metric, cells = self.metric, self.cells
        if cells.overlap is None:
            return None
        rates: Estimates
        rest: Estimates
        if isinstance(metric, Mean):
            rates, rest = unblurred_means(metric, cells)
        else:
            assert isinstance(metric, Share)
            seen = metric.rates(cells.tally), metric.rates(cells.rest)
            rates, rest = unblurred(metric, cells.overlap, *seen)
        return replace(self, rates=rates, rest=None if self.rest is None else rest)

    def _contrast(
        self, comparisons: int, cells: Ints, growth: Floats | None, exact: bool
    ) -> Contrast:
        own, applies = self.rates[cells], None
        if self.rest is not None:
            others = self.rest[cells, np.newaxis]
        else:
            candidates = self.yardsticks
            others = self.rates[np.newaxis, candidates]
            applies = cells[:, np.newaxis] != candidates
        if growth is not None:
            own, others = own.grown(growth), others.grown(growth[:, np.newaxis])
        return contrast(
            own, others, self.metric, comparisons=comparisons, applies=applies, exact=exact
        )


def plan_family(
    family: Sequence[Cells],
    metric: Metric,
    settings: Settings,
    rules: Sequence[Rule | None],
    memo: Memo | None = None,
) -> tuple[list[Comparison], int]:
    """Whom each grouping is compared with, and the number of comparisons to correct for."""
    once = (Memo() if memo is None else memo).call

    def planned(cells: Cells, judges_reference: bool) -> Comparison:
        return plan_comparison(cells, metric, settings, judges_reference=judges_reference)

    plans = [
        once(planned, cells, rule is not None or metric.leads)
        for cells, rule in zip(family, rules, strict=True)
    ]
    comparisons = count_comparisons(plans, settings)
    plans = [once(_with_small_cells, plan, comparisons) for plan in plans]
    if settings.reference != "rest":
        comparisons = count_comparisons(plans, settings)
        for at, (plan, rule) in enumerate(zip(plans, rules, strict=True)):
            if named_cells(plan.cells, settings) is None:
                plans[at] = once(_taken_over, plan, notable(metric, rule, settings), comparisons)
    return plans, count_comparisons(plans, settings)


def plan_comparison(
    cells: Cells, metric: Metric, settings: Settings, *, judges_reference: bool = False
) -> Comparison:
    """Pick the candidates for reference. If no cell is large enough, each meets all the others."""
    rates, least = metric.in_cells(cells), settings.min_cell
    is_enough, named = rates.is_enough(least), named_cells(cells, settings)
    is_joint = cells.is_joint
    # Joint applications are a reference only for someone who names them.
    if (
        isinstance(settings.reference, Slice)
        and named is not None
        and is_joint_group(settings.reference)
    ):
        is_joint = is_joint & ~named
    eligible = is_enough & ~is_joint
    if settings.reference == "rest" or (len(cells) > 1 and not eligible.any()):
        rest = metric.in_rests(cells if settings.reference == "rest" else _without(cells, is_joint))
        is_enough &= rest.is_enough(least)
        return Comparison(cells, metric, rates, least, is_enough, is_enough, NOBODY, rest)

    if named is not None and (named & eligible).any():
        eligible = named & eligible
    judges_reference = judges_reference and (metric.has_tallied_rests or not is_joint.any())
    if settings.reference != "highest" and eligible.any():
        eligible = large_groups(cells.tally.people, eligible)
    plan = Comparison(
        cells,
        metric,
        rates,
        least,
        is_enough,
        is_tested=rates.is_enough(min(SIZEABLE, least)),
        candidates=np.flatnonzero(eligible),
        reference_rest=metric.in_rests(_without(cells, is_joint)) if judges_reference else None,
    )
    # Where no value is better than another, the largest cell is the only candidate.
    return replace(plan, candidates=plan.yardsticks) if metric.is_neutral else plan


def _without(cells: Cells, apart: Flags) -> Cells:
    """The cells, where "everyone else" leaves out those that are kept apart, but for themselves."""
    if not apart.any():
        return cells
    sums = (cells.rest - cells.tally[np.flatnonzero(apart)].total()).sums
    sums[apart] = cells.rest.sums[apart]
    return replace(cells, rest=Tally(sums))


def count_comparisons(plans: Sequence[Comparison], settings: Settings) -> int:
    """What Bonferroni's correction divides the 5% by."""
    if settings.correction != "bonferroni":
        return settings.looks
    pairs = max(sum(plan.pairs * plan.metric.siblings for plan in plans), 1)
    return math.ceil(pairs * settings.looks / settings.risk_share - 1e-9)


def named_cells(cells: Cells, settings: Settings) -> Flags | None:
    """The cells that match a named reference, or None if it names none of their columns."""
    if not isinstance(settings.reference, Slice) or not cells.slices:
        return None
    named = {c: value for c, value in settings.reference.items() if c in cells.slices[0]}
    if not named:
        return None
    return np.array([named.items() <= cell.items() for cell in cells.slices])


def favoured_doubts(plan: Comparison, rule: Rule, comparisons: int) -> Iterator[Doubt]:
    """A cell may not pass against its reference while it is surely far behind some other cell."""
    metric, values, tops = plan.metric, plan.rates.value, far_ahead_of(plan, rule, comparisons)
    if (tops < 0).all():
        return
    verdicts, _ = plan.standing(rule, comparisons)
    for cell in np.flatnonzero((tops >= 0) & (verdicts == PASS)).tolist():
        top = int(tops[cell])
        group, best = plan.cells.slices[cell], plan.cells.slices[top]
        ours, theirs = (metric.unit.value(metric.told_value(values[at])) for at in (cell, top))
        yield Doubt(
            code=FAVOURED_GROUP,
            reason=f"{quoted(group.label)} is surely behind {quoted(best.label)}, "
            f"and seems to be so by more than the limit: its {metric.told.phrase} is "
            f"{ours}, against {theirs}.",
            slice=group,
            metrics=(metric.name,),
        )


def far_ahead_of(plan: Comparison, rule: Rule, comparisons: int) -> Ints:
    """For each cell, one that is no candidate and that it is surely far behind, or else -1."""
    metric, tops = plan.metric, np.full(len(plan.cells), -1)
    others = plan.rivals
    if metric.two_sided or not len(others):
        return tops
    least = plan.rates[others].interval(comparisons)
    surest = np.argsort(least.high if metric.higher_is_worse else -least.low)[:_MOST_FAVOURED]
    cells = np.flatnonzero(plan.is_enough)
    for other in others[surest[::-1]]:
        tops[cells[_is_far_behind(plan, rule, comparisons, cells, np.full(len(cells), other))]] = (
            other
        )
    return tops


def _with_small_cells(plan: Comparison, comparisons: int) -> Comparison:
    """The plan, with an exact test for each small cell in which a gap could be confirmed.

    One so small that not even the worst outcome could be needs no share of the risk (Tarone, 1990).
    """
    rates, metric = plan.rates, plan.metric
    small = np.flatnonzero(~plan.is_tested & (rates.n > 0))
    if not len(small) or (plan.reference is None and plan.rest is None):
        return plan
    if isinstance(metric, Share) and isinstance(rates, Rates) and not metric.two_sided:
        shares = rates.share.copy()
        shares[small] = float(metric.higher_is_worse)
        worst = replace(plan, rates=replace(rates, share=shares))
        is_testable = worst._contrast(comparisons, small, None, exact=True).confirmed
    else:
        sides = (rates,) if plan.rest is None else (rates, plan.rest)
        is_testable = np.all([side.is_enough(FEWEST_TESTED)[small] for side in sides], axis=0)
    is_tested = plan.is_tested.copy()
    is_tested[small] = is_testable
    return replace(plan, is_tested=is_tested)


def _taken_over(plan: Comparison, rule: Rule, comparisons: int) -> Comparison:
    """The plan, with each smaller cell that is surely far ahead of the reference as a candidate."""
    if (reference := plan.reference) is None or not len(others := plan.rivals):
        return plan
    badness = plan.metric.badness(plan.rates.value)
    others = others[badness[others] < badness[reference]]
    is_ahead = _is_far_behind(plan, rule, comparisons, np.full(len(others), reference), others)
    return replace(plan, candidates=np.union1d(plan.candidates, others[is_ahead]))


def _is_far_behind(
    plan: Comparison, rule: Rule, comparisons: int, cells: Ints, others: Ints
) -> Flags:
    """Pair by pair: whether the gap to the other is confirmed, and seems beyond the limit."""
    rates, metric = plan.rates, plan.metric
    is_far = rule.is_beyond(metric, rates.value[cells], rates.value[others])
    if len(far := np.flatnonzero(is_far)):
        own, theirs = rates[cells[far]], rates[others[far], np.newaxis]
        is_far[far] = contrast(own, theirs, metric, comparisons=comparisons).confirmed
    return is_far


def unblurred(metric: Share, overlap: Floats, seen: Rates, rest: Rates) -> tuple[Rates, Rates]:
    """Each cell's rate and everyone else's, by regressing outcomes on the probabilities.

    This linear estimator takes out the blur of estimated membership. It is right where the
    decision depends on the true group, as the weighted rates in `seen` are where it depends on
    what the estimate was made from. `overlap` is as in `Cells`.
    """
    gram = overlap[sorted(metric.among)].sum(axis=0)
    counted = overlap[sorted(metric.counted)].sum(axis=(0, 2))
    own, others = (
        replace(like, share=np.clip(value, 0, 1), effective_n=like.effective_n * kept)
        for like, (value, kept) in zip((seen, rest), _regressed(gram, counted), strict=True)
    )
    return own, others


def unblurred_means(metric: Mean, cells: Cells) -> tuple[Means, Means]:
    """Each cell's mean and everyone else's, as `unblurred` gives rates."""
    assert cells.overlap is not None
    seen, rest = (metric.from_sums(metric.sums(each)) for each in (cells.tally, cells.rest))
    # Taken from everyone's mean the totals add up to zero, which gives that of those in no cell.
    centre = seen.everyone.mean
    totals = np.nan_to_num(seen.value - centre) * seen.n
    gram = cells.overlap[sorted(metric.among)].sum(axis=0)

    def means(like: Means, value: Floats, kept: Floats) -> Means:
        n, mean = like.effective_n * kept, np.clip(centre + value, *like.bounds)
        return replace(like, effective_n=n, cells=replace(like.cells, n=n, mean=mean))

    own, others = _regressed(gram, np.append(totals, -totals.sum()))
    return means(seen, *own), means(rest, *others)


def _regressed(gram: Floats, totals: Floats) -> list[tuple[Floats, Floats]]:
    """For the cells and then their rests: the means, and the share of people that each rests on."""
    sizes = gram.sum(axis=1)
    # The ridge leaves groups that the probabilities cannot tell apart with a vast variance.
    inverse = np.linalg.inv(gram + np.diag(1e-9 * sizes + 1e-300 + (sizes == 0)))
    means, cells = inverse @ totals, len(totals) - 1

    spread = np.sqrt(np.diag(inverse))
    # Confusable groups' errors run against each other, which widens the gap between them.
    inflation = 1 - (inverse / np.outer(spread, spread)).min(axis=1).clip(max=0)
    others = np.append(sizes[:cells], 0) * (1 - np.eye(cells, cells + 1))

    def mixed(mix: Floats) -> tuple[Floats, Floats]:
        with np.errstate(divide="ignore", invalid="ignore"):
            size = mix.sum(axis=1)
            mix = mix / size[:, np.newaxis]
            variance = ((mix @ inverse) * mix).sum(axis=1) * inflation[:cells]
            kept = np.nan_to_num(np.minimum(1 / (variance * size), 1))
        return mix @ means, kept

    return [mixed(np.eye(cells, cells + 1) * sizes), mixed(others)]
