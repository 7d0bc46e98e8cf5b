"""Trained models as candidates: how each trades accuracy for the gap, and which to recommend.

Candidates are chosen on the choosing part. Only the reporting part can confirm one.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

import numpy as np

from fairvis.analyses.alternatives.changes import (
    GroupMasks,
    change,
    estimate,
    harm,
    harm_change,
    is_above_zero,
    rate,
    sides_of,
)
from fairvis.analyses.alternatives.splits import Fold
from fairvis.analyses.alternatives.training import (
    CAUTIOUS_SHARE,
    Trained,
    TrainingContext,
    TrainingStrategy,
)
from fairvis.analyses.groups import sentences
from fairvis.analyses.groups.audit import audit_metric
from fairvis.analyses.groups.compare import compare_pair
from fairvis.analyses.groups.details import GroupFinding
from fairvis.core.arrays import Flags, Floats, Ints
from fairvis.core.findings import Estimate, Finding
from fairvis.core.slices import REST, Slice, reference_label
from fairvis.core.text import joined, listed, points, quoted
from fairvis.data.counts.cells import Cells
from fairvis.data.counts.scores import is_true
from fairvis.data.counts.tally import Tally, tally_rows
from fairvis.metrics.catalogue import shares_of
from fairvis.metrics.metric import Share
from fairvis.metrics.rules import rules_in_force

_SHARES = np.linspace(0, 1, 101)
RETRAINED, CURRENT = "retrained", "current"
# A narrowing of which the group's own gain is under this share only levels down.
_OWN_GAIN = 0.1
# Of the current gap, a difference this small between two candidates is not worth any complexity.
_ALIKE = 0.05
# Nor is this much accuracy.
_AS_ACCURATE = 0.005


class Region(StrEnum):
    """Fairea's five, and one for a model that changes neither figure."""

    WIN_WIN = "win-win"
    GOOD = "good trade"
    POOR = "poor trade"
    INVERTED = "inverted trade"
    LOSE_LOSE = "lose-lose"
    SAME = "no change"


@dataclass(frozen=True, eq=False)
class MutationBaseline:
    """Fairea's baseline (Hort et al., 2021): accuracy and the gap's size as ever more decisions
    are overwritten at random. The first element of each is with none overwritten.
    """

    accuracy: Floats
    gap: Floats

    def region(self, accuracy: float, gap: float) -> Region:
        gained, narrowed = round(accuracy - self.accuracy[0], 12), round(self.gap[0] - gap, 12)
        if gained == narrowed == 0:
            return Region.SAME
        if narrowed <= 0 and gained <= 0:
            return Region.LOSE_LOSE
        if gained >= 0:
            return Region.WIN_WIN if narrowed >= 0 else Region.INVERTED
        is_matched = ((self.accuracy >= accuracy) & (self.gap <= gap)).any()
        return Region.POOR if is_matched else Region.GOOD


def mutation_baseline(metric: Share, outcome: Ints, sides: GroupMasks) -> MutationBaseline:
    """Decisions become the commoner label. Expected counts stand in for the paper's 50 draws."""
    truth = is_true(outcome)
    overwritten = outcome // 2 * 2 + (truth.mean() > 0.5)

    def rates(people: Ints) -> Floats:
        now, then = (np.bincount(each[people], minlength=6) for each in (outcome, overwritten))
        sums = np.outer(1 - _SHARES, now) + np.outer(_SHARES, then)
        return metric.rates(Tally(sums[:, np.newaxis])).value

    gap = np.abs(rates(np.flatnonzero(sides.group)) - rates(np.flatnonzero(sides.reference)))
    right = [((each & 1) == truth).mean() for each in (outcome, overwritten)]
    is_defined = np.isfinite(gap) | (_SHARES == 0)
    return MutationBaseline(np.interp(_SHARES, (0, 1), right)[is_defined], gap[is_defined])


@dataclass(frozen=True, kw_only=True)
class Trade:
    """A model against the current decisions on one part. Above zero, a gap harms the group."""

    harm: Estimate
    gap_change: Estimate
    accuracy: float
    accuracy_change: Estimate
    region: Region | None
    levels_down: bool

    @property
    def size(self) -> float:
        return 1.0 if self.harm.value is None else abs(self.harm.value)


@dataclass(frozen=True, kw_only=True)
class CandidateDetails:
    """All on the reporting part. A `gap_change` under zero favours the group.

    `at_decision` is how the model uses a protected attribute when it decides, if it does.

    `candidate` is the key that commands take: a strategy's name, with -2, -3 and so on for its
    later models. `name` is its title. Changes are from the current decisions. `region` is Fairea's,
    `warnings` tell of levelling down and of gaps opened elsewhere, and a model is `on_frontier` if
    no other beats it on both the gap and accuracy.
    """

    candidate: str
    name: str
    accuracy: float
    accuracy_change: Estimate
    gap_change: Estimate
    reference_value: float | None
    region: Region | None = None
    at_decision: str | None = None
    warnings: tuple[str, ...] = ()
    on_frontier: bool = False
    is_recommended: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class Candidate:
    """`part` holds the reporting part under its decisions, for the audit to work on."""

    finding: Finding[CandidateDetails]
    strategy: TrainingStrategy | None = None
    how: dict[str, Any] = field(default_factory=dict)
    model: Any = None
    scores: Floats | None
    yes: Flags
    part: Fold
    trade: Trade

    @property
    def details(self) -> CandidateDetails:
        return self.finding.details

    def with_details(self, **changes: Any) -> "Candidate":
        finding = replace(self.finding, details=replace(self.details, **changes))
        return replace(self, finding=finding)


def trade_on(context: TrainingContext, people: Ints, yes: Flags, comparisons: int = 1) -> Trade:
    metric, sides = context.metric, context.sides[people]
    before, after = (context.split.outcomes(each)[people] for each in (context.current, yes))
    accuracy = shares_of(context.split.population)["accuracy"]
    gap, moved = harm(metric, after, sides, comparisons), harm_change(metric, before, after, sides)
    own = estimate(metric.harm(change(metric, before[sides.group], after[sides.group])))
    right = float(rate(accuracy, after).value[0])
    return Trade(
        harm=gap,
        gap_change=moved,
        accuracy=right,
        accuracy_change=estimate(change(accuracy, before, after)),
        region=None
        if gap.value is None
        else mutation_baseline(metric, before, sides).region(right, abs(gap.value)),
        levels_down=is_above_zero(-moved) and (own.value or 0) > _OWN_GAIN * (moved.value or 0),
    )


def use_of_group(context: TrainingContext, trained: Trained) -> str | None:
    protected = context.split.population.roles.protected
    if trained.adjusts_by_group:
        return f"adjusts each person's inputs by {quoted(context.attribute)}"
    if trained.decides_by_group:
        return f"has other leaves for each group of {quoted(context.attribute)}"
    if read := [n for n in protected if n in context.learner.columns and n not in trained.dropped]:
        return f"reads {listed(read)}"
    return f"uses a guess of {quoted(context.attribute)}" if trained.guesses_group else None


def gap_of(context: TrainingContext, part: Fold, metric: Share) -> GroupFinding:
    """The group against its reference, on the reporting `part` under some decisions.

    If an audit of the part makes that comparison, this is its finding.
    """
    audited = audit_metric(part, metric, context.settings).cells
    wanted = context.group, context.reference
    if (same := next((f for f in audited if (f.slice, f.reference) == wanted), None)) is not None:
        return replace(same, verdict=same.verdict if same.too_few else None)
    sides = context.sides[context.split.report]
    both = tally_rows(part, sides.group, sides.reference)
    pair = compare_pair(
        Cells((context.group,), both[:1], both[1:]), metric, context.settings.min_cell
    )
    return replace(pair, reference=context.reference)


def current_of(context: TrainingContext, title: str, scores: Floats | None) -> Candidate:
    return _candidate(context, CURRENT, title, context.current, scores)


def candidate_of(
    context: TrainingContext,
    key: str,
    strategy: TrainingStrategy,
    trained: Trained,
    current: Candidate,
) -> Candidate:
    cut_off = context.cut_off(trained.scores) if trained.cut_off is None else trained.cut_off
    yes, use = trained.scores >= cut_off, use_of_group(context, trained)
    plain = _candidate(context, key, trained.title, yes, trained.scores)
    warnings = tuple(_warnings(context, current.part, plain.part, plain.trade))
    marked = plain.with_details(region=plain.trade.region, at_decision=use, warnings=warnings)
    how = {**trained.how, "cut_off": cut_off}
    return replace(marked, strategy=strategy, how=how, model=trained.model)


def _candidate(
    context: TrainingContext, key: str, title: str, yes: Flags, scores: Floats | None
) -> Candidate:
    people = context.split.report
    part, trade = context.split.part(people, yes), trade_on(context, people, yes)
    metric = shares_of(part)[context.metric.name]
    pair = gap_of(context, part, metric)
    details = CandidateDetails(
        candidate=key,
        name=title,
        accuracy=trade.accuracy,
        accuracy_change=trade.accuracy_change,
        gap_change=trade.gap_change,
        reference_value=pair.details.reference_value,
    )
    summary = f"{title}: {sentences.summary(pair, metric, details.reference_value)}"
    finding = pair.restated(check=RETRAINED, summary=summary, details=details)
    return Candidate(finding=finding, scores=scores, yes=yes, part=part, trade=trade)


def _warnings(context: TrainingContext, before: Fold, after: Fold, trade: Trade) -> Iterator[str]:
    if trade.levels_down:
        yield (
            f"It levels down: the gap narrows because {quoted(reference_label(context.reference))} "
            f"does worse, while {quoted(context.group.label)} gains little or nothing."
        )
    names = dict.fromkeys([context.metric.name, *rules_in_force(after, context.settings)])
    for metric in (shares_of(after)[name].for_any_decision() for name in names):
        cells = audit_metric(after, metric, context.settings).cells
        compared = sum(each.reference is not None and not each.too_few for each in cells)
        opened: dict[Slice, float] = {}
        for found in (each for each in cells if each.confirmed and each.reference is not None):
            sides = sides_of(after, found.slice, found.reference or REST)
            moved = harm_change(metric, before.outcome, after.outcome, sides, compared * len(names))
            if is_above_zero(moved):
                was = max(harm(metric, before.outcome, sides).value or 0, 0)
                if (wider := (harm(metric, after.outcome, sides).value or 0) - was) > 0:
                    opened[found.slice] = wider
        if worst := sorted(opened, key=opened.__getitem__, reverse=True):
            named = [
                f"{quoted(each.label)} (by {points(opened[each])} points)" for each in worst[:2]
            ]
            if len(worst) > 2:
                named.append(f"{len(worst) - 2} more")
            rate = metric.as_lenders_say.phrase
            yield f"It opens or widens a gap in the {rate} for {joined(named)}."


class Conclusion(StrEnum):
    RECOMMENDED = "recommended"
    NO_GAP = "no_confirmed_gap"
    NONE_BETTER = "none_better"
    NOT_CONFIRMED = "not_confirmed"


def choose(context: TrainingContext, candidates: Sequence[Candidate]) -> list[Candidate]:
    """A first choice, and one in reserve that costs less. The candidates come simplest first.

    One that only just meets the allowance here would as likely miss it on other people.
    """
    people = context.split.choose
    now = trade_on(context, people, context.current)
    trades = {
        each: trade_on(context, people, each.yes, len(candidates))
        for each in candidates
        if each.details.at_decision is None
    }
    fitting = (
        {each: trade for each, trade in trades.items() if _is_better(trade, now, allowed)}
        for allowed in (context.max_loss, CAUTIOUS_SHARE * context.max_loss)
    )
    return list(dict.fromkeys(_simplest(context, fit, now) for fit in fitting if fit))


def conclude(
    context: TrainingContext, current: Candidate, chosen: Sequence[Candidate]
) -> tuple[Conclusion, Candidate | None]:
    """Only the chosen are tested on the reporting part, so only they are corrected for."""
    if not current.finding.confirmed:
        return Conclusion.NO_GAP, None
    if not chosen:
        return Conclusion.NONE_BETTER, None
    sides = context.sides[context.split.report]
    for each in chosen:
        moved = harm_change(
            context.metric, current.part.outcome, each.part.outcome, sides, len(chosen)
        )
        if _is_better(replace(each.trade, gap_change=moved), current.trade, context.max_loss):
            return Conclusion.RECOMMENDED, each
    return Conclusion.NOT_CONFIRMED, chosen[0]


def on_frontier(one: Candidate, every: Sequence[Candidate]) -> bool:
    """Whether no other has both a smaller gap and more accuracy."""
    own = one.trade.size, -one.trade.accuracy
    others = ((each.trade.size, -each.trade.accuracy) for each in every)
    return not any(other != own and other[0] <= own[0] and other[1] <= own[1] for other in others)


def _is_better(trade: Trade, now: Trade, max_loss: float) -> bool:
    """Surely narrower, not just turned round, worth its cost, and not by levelling down."""
    is_turned = is_above_zero(-trade.harm) and -(trade.harm.low or 0) >= (now.harm.low or 0)
    return (
        is_above_zero(-trade.gap_change)
        and not is_turned
        and trade.region in (Region.WIN_WIN, Region.GOOD)
        and (trade.accuracy_change.value or 0) >= -max_loss
        and not trade.levels_down
    )


def _simplest(context: TrainingContext, trades: Mapping[Candidate, Trade], now: Trade) -> Candidate:
    """The first whose gap is about as small as the smallest, unless it is needlessly inaccurate."""
    people, best = context.split.choose, min(trades, key=lambda each: trades[each].size)

    outcome = {each: context.split.outcomes(each.yes)[people] for each in trades}

    def is_alike(each: Candidate) -> bool:
        own = trades[each]
        behind = harm_change(context.metric, outcome[best], outcome[each], context.sides[people])
        is_closed = not is_above_zero(own.harm) and not is_above_zero(-own.harm)
        is_near = own.size - trades[best].size <= _ALIKE * now.size
        return is_closed or is_near or (not is_above_zero(behind) and (own.harm.value or 0) > 0)

    alike, accuracy = list(filter(is_alike, trades)), shares_of(best.part)["accuracy"]
    keenest = max(alike, key=lambda each: trades[each].accuracy)

    def is_as_accurate(each: Candidate) -> bool:
        # The most accurate of many owes some of its lead to luck.
        lost = estimate(change(accuracy, outcome[each], outcome[keenest], len(alike)))
        return not is_above_zero(lost) or (lost.value or 0) <= _AS_ACCURATE

    simplest, *others = filter(is_as_accurate, alike)
    equals = [each for each in others if _complexity(each) == _complexity(simplest)]
    return min([simplest, *equals], key=lambda each: trades[each].size)


def _complexity(candidate: Candidate) -> tuple[object, int]:
    """One strength of a repair is as simple as another, but dropping more columns is not."""
    return candidate.strategy, len(candidate.how.get("dropped", ()))
