"""How often a system that treats all groups alike would get through a policy's gate.

It is simulated at the data's own cell sizes and overall rates, so it gives no result away.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from fairvis.core.arrays import Flags, Floats, Ints
from fairvis.core.errors import InputError
from fairvis.counts.cells import Cells, count_cells
from fairvis.counts.counting import count
from fairvis.counts.tally import Tally
from fairvis.governance.enforcing import recipe_of
from fairvis.governance.policy import GROUP, Policy, PolicyRule
from fairvis.metrics.catalogue import Metric, find_metric
from fairvis.metrics.contrast import Contrast, contrast
from fairvis.metrics.metric import Share
from fairvis.metrics.rates import Rates
from fairvis.metrics.rules import FAIL, PASS
from fairvis.subgroups.groups import Grouping, families, with_table_reference
from fairvis.subgroups.references import Comparison, count_comparisons, plan_comparison
from fairvis.subgroups.risk import depth_for, family_settings
from fairvis.tables.population import Population

GOOD_CHANCE = 0.8
MOST_DRAWS, FEWEST_DRAWS = 1_000, 20

# About as many comparisons as are simulated in half a second, and as fit well in memory at once.
_BUDGET, _BLOCK = 1_000_000, 200_000
_MOST_JOINT_CELLS = 5_000
_GROWTHS = (2, 3, 5, 10, 20, 50, 100)


@dataclass(frozen=True)
class Remedy:
    """A way to a better chance. `policy` is the changed one; more data changes none."""

    title: str
    chance: float
    policy: Policy | None = None


def pass_chance(population: Population, policy: Policy, growth: int = 1) -> float:
    """The chance of meeting the rules on listed groups, with `growth` times the data.

    Each metric is drawn by itself, since no system can be even on all of them at once.
    """
    rules = [rule for rule in policy.rules if rule.check == GROUP]
    metrics = (find_metric(population, name) for name in dict.fromkeys(r.metric for r in rules))
    chances = [_chance(population, policy, _simulable(metric), growth) for metric in metrics]
    judged = [chance for chance in chances if chance is not None]
    return math.prod(judged) if judged or not rules else 0.0


def remedies(population: Population, policy: Policy) -> list[Remedy]:
    """The usual ways out of a gate that rarely opens, each with the chance that it would give."""

    def changed(title: str, change: Callable[[PolicyRule], PolicyRule]) -> Iterator[Remedy]:
        rules = tuple(change(rule) if rule.check == GROUP else rule for rule in policy.rules)
        if rules != policy.rules:
            other = replace(policy, rules=rules, text="")
            yield Remedy(title, pass_chance(population, other), other)

    for growth in _GROWTHS:
        if (chance := pass_chance(population, policy, growth)) >= GOOD_CHANCE:
            break
    is_crossed = len(population.roles.protected) > 1
    return [
        Remedy(f"Collect {growth} times the data", chance),
        *changed(
            "Judge each attribute alone, not where they meet",
            lambda rule: (
                replace(rule, depth=1) if is_crossed and policy.depth_of(rule) > 1 else rule
            ),
        ),
        *changed(
            "Block only sure failures, and warn where it is too early to tell",
            lambda rule: replace(rule, inconclusive="warn"),
        ),
    ]


def unsimulated(population: Population, policy: Policy) -> list[Metric]:
    """The ruled metrics for which no chance can be drawn: all but shares with a better side."""
    names = dict.fromkeys(rule.metric for rule in policy.rules if rule.check == GROUP)
    metrics = (find_metric(population, name) for name in names)
    return [metric for metric in metrics if not isinstance(metric, Share) or metric.two_sided]


def _simulable(metric: Metric) -> Share:
    if not isinstance(metric, Share) or metric.two_sided:
        raise InputError(f"The chance of passing cannot be simulated for the {metric.phrase}.")
    return metric


def _chance(population: Population, policy: Policy, metric: Share, growth: int) -> float | None:
    """None where no rule can judge anything, and none minds."""
    settings = with_table_reference(population, recipe_of(policy).settings)
    rules = [r for r in policy.rules if r.check == GROUP and r.metric == metric.name]
    plans: dict[Grouping, tuple[Comparison, int]] = {}
    for family in families(population, depth_for(metric, settings)):
        grown = [_grown(cells, growth) for cells in family.values()]
        shared = family_settings(population, metric, settings)
        planned = [plan_comparison(cells, metric, shared) for cells in grown]
        comparisons = count_comparisons(planned, shared)
        plans |= {g: (p, comparisons) for g, p in zip(family, planned, strict=True) if p.pairs}
    reach = {rule: [g for g in plans if len(g) <= policy.depth_of(rule)] for rule in rules}
    if any(rule.inconclusive == "block" and not groupings for rule, groupings in reach.items()):
        return 0.0
    if not any(reach.values()):
        return None

    pairs = sum(int(p.is_enough.sum()) * max(len(p.candidates), 1) for p, _ in plans.values())
    draws = int(np.clip(_BUDGET // pairs, FEWEST_DRAWS, MOST_DRAWS))
    world = _World.drawn(population, metric, growth, draws)
    is_open = np.ones(draws, dtype=bool)
    for grouping, (plan, comparisons) in plans.items():
        own, rest = world.rates(grouping, plan)
        step = max(_BLOCK // (len(plan.cells) * max(len(plan.candidates), 1)), 1)
        alive = np.flatnonzero(is_open)
        for some in np.split(alive, range(step, len(alive), step)) if len(alive) else ():
            compared, is_judged = _compared(plan, comparisons, own[some], rest[some])
            for rule in (rule for rule in rules if grouping in reach[rule]):
                verdicts = rule.limits.judge(compared).reshape(is_judged.shape)
                blocks = verdicts == FAIL if rule.inconclusive == "warn" else verdicts != PASS
                is_open[some] &= ~(blocks & is_judged).any(axis=1)
    return float(is_open.mean())


@dataclass(frozen=True, eq=False)
class _World:
    """Draws in which everyone has the same `share`.

    Groupings hold the same people, so where it is affordable they are summed from one set of
    draws: `counted` has a row for each draw, and a column for each row of `codes`.
    """

    population: Population
    share: float
    random: np.random.Generator
    draws: int
    codes: Ints | None = None
    counted: Ints | None = None

    @classmethod
    def drawn(cls, population: Population, metric: Share, growth: int, draws: int) -> "_World":
        share = float(metric.rates(count_cells(population, ()).tally).share[0])
        world = cls(population, share, np.random.default_rng(0), draws)
        size = math.prod(len(attribute.values) + 1 for attribute in population.protected)
        is_plain = population.weight is None and population.person is None and not population.parts
        if size > _MOST_JOINT_CELLS or not is_plain:
            return world
        (joint,) = count(population, [population.protected])
        sizes = metric.rates(Tally(joint.sums)).n * growth
        return replace(world, codes=joint.codes, counted=world.draw(sizes))

    def draw(self, sizes: Floats) -> Ints:
        return self.random.binomial(
            np.rint(sizes).astype(int), self.share, (self.draws, len(sizes))
        )

    def rates(self, grouping: Grouping, plan: Comparison) -> tuple[Rates, Rates]:
        """Each cell's, and those of everyone else, with a row for each draw."""
        n = np.rint(plan.rates.effective_n)
        k = self.draw(n) if self.counted is None else self._summed(grouping, plan.cells)
        others = n.sum() - n
        # People of no known cell can be known to be outside one.
        beyond = np.maximum(np.rint((plan.rest or plan.rates).effective_n) - others, 0)
        rest = k.sum(axis=1, keepdims=True) - k + self.draw(beyond)
        return _as_rates(k, n, plan.metric), _as_rates(rest, others + beyond, plan.metric)

    def _summed(self, grouping: Grouping, cells: Cells) -> Ints:
        assert self.codes is not None
        assert self.counted is not None
        names = self.population.roles.protected
        values = [(*self.population.attribute(name).values, None) for name in grouping]
        place = {tuple(cell.values()): at for at, cell in enumerate(cells.slices)}
        into = [
            place.get(tuple(each[code] for each, code in zip(values, row, strict=True)), -1)
            for row in self.codes[:, [names.index(name) for name in grouping]].tolist()
        ]
        sums = np.zeros((len(cells) + 1, self.draws), dtype=int)
        np.add.at(sums, into, self.counted.T)
        return sums[:-1].T


def _compared(
    plan: Comparison, comparisons: int, own: Rates, rest: Rates
) -> tuple[Contrast, Flags]:
    """Every cell of every draw against its references, and which of them get a verdict."""
    draws, cells = own.n.shape
    draw, cell = np.divmod(np.arange(draws * cells), cells)
    is_judged, applies = np.tile(plan.is_enough, (draws, 1)), None
    if plan.rest is None:
        others = own[draw[:, np.newaxis], plan.candidates]
        applies = cell[:, np.newaxis] != plan.candidates
        values = own.value[:, plan.candidates]
        best = values.argmin(axis=1) if plan.metric.higher_is_worse else values.argmax(axis=1)
        is_judged[np.arange(draws), plan.candidates[best]] = False
    else:
        others = rest[draw, cell, np.newaxis]
    compared = contrast(
        own[draw, cell],
        others,
        plan.metric,
        comparisons=comparisons,
        applies=applies,
    )
    return compared, is_judged


def _as_rates(k: Ints, n: Floats, metric: Metric) -> Rates:
    sizes = np.broadcast_to(n, k.shape)
    with np.errstate(invalid="ignore", divide="ignore"):
        return Rates(k.astype(float), sizes, k / sizes, sizes, metric.is_f1)


def _grown(cells: Cells, growth: int) -> Cells:
    return Cells(cells.slices, Tally(cells.tally.sums * growth), Tally(cells.rest.sums * growth))
