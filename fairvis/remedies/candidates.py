"""A trained model as a candidate: its audit on the reporting part, and what to beware of."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from fairvis.core.arrays import Flags, Floats, Ints
from fairvis.core.findings import Estimate, Finding
from fairvis.core.slices import REST, Slice, reference_label
from fairvis.core.text import joined, listed, points, quoted
from fairvis.counts.cells import Cells
from fairvis.counts.tally import tally_rows
from fairvis.metrics.catalogue import shares_of
from fairvis.metrics.metric import Share
from fairvis.metrics.rules import rules_in_force
from fairvis.remedies.bench import Bench, Strategy, Trained
from fairvis.remedies.fairea import Region, yardstick
from fairvis.remedies.measuring import (
    change,
    estimate,
    harm,
    harm_change,
    is_above_zero,
    rate,
    sides_of,
)
from fairvis.remedies.parts import Part
from fairvis.subgroups import sentences
from fairvis.subgroups.compare import compare_pair
from fairvis.subgroups.details import GroupFinding
from fairvis.subgroups.groups import audit_metric

RETRAINED, CURRENT = "retrained", "current"

# A narrowing of which the group's own gain is under this share only levels down.
_OWN_GAIN = 0.1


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
    """

    candidate: str
    name: str
    accuracy: float
    accuracy_change: Estimate
    gap_change: Estimate
    reference_value: float | None
    region: Region | None
    at_decision: str | None
    warnings: tuple[str, ...]
    on_frontier: bool = False
    is_recommended: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class Candidate:
    """`part` holds the reporting part under its decisions, for the audit to work on."""

    finding: Finding[CandidateDetails]
    strategy: Strategy | None
    how: dict[str, Any]
    scores: Floats | None
    yes: Flags
    part: Part
    trade: Trade

    @property
    def details(self) -> CandidateDetails:
        return self.finding.details


def trade_on(bench: Bench, people: Ints, yes: Flags, comparisons: int = 1) -> Trade:
    metric, sides = bench.metric, bench.sides[people]
    before, after = (bench.split.outcomes(each)[people] for each in (bench.current, yes))
    accuracy = shares_of(bench.split.population)["accuracy"]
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
        else yardstick(metric, before, sides).region(right, abs(gap.value)),
        levels_down=is_above_zero(-moved) and (own.value or 0) > _OWN_GAIN * (moved.value or 0),
    )


def use_of_group(bench: Bench, trained: Trained) -> str | None:
    protected = bench.split.population.roles.protected
    if trained.adjusts_by_group:
        return f"adjusts each person's inputs by {quoted(bench.attribute)}"
    if read := [n for n in protected if n in bench.learner.columns and n not in trained.dropped]:
        return f"reads {listed(read)}"
    return f"uses a guess of {quoted(bench.attribute)}" if trained.guesses_group else None


def current_of(bench: Bench, title: str, scores: Floats | None) -> Candidate:
    return _candidate(bench, CURRENT, title, bench.current, None, None, {}, scores, None)


def candidate_of(
    bench: Bench, key: str, strategy: Strategy, trained: Trained, current: Candidate
) -> Candidate:
    yes, use = bench.decisions(trained.scores), use_of_group(bench, trained)
    how = {**trained.how, "cut_off": bench.cut_off(trained.scores)}
    return _candidate(bench, key, trained.title, yes, use, strategy, how, trained.scores, current)


def gap_of(bench: Bench, part: Part, metric: Share) -> GroupFinding:
    """The group against its reference, on the reporting `part` under some decisions.

    If an audit of the part makes that comparison, this is its finding.
    """
    audited = audit_metric(part, metric, bench.settings).cells
    wanted = bench.group, bench.reference
    if (same := next((f for f in audited if (f.slice, f.reference) == wanted), None)) is not None:
        return replace(same, verdict=same.verdict if same.too_few else None)
    sides = bench.sides[bench.split.report]
    both = tally_rows(part, sides.group, sides.reference)
    pair = compare_pair(Cells((bench.group,), both[:1], both[1:]), metric, bench.settings.min_cell)
    return replace(pair, reference=bench.reference)


def _candidate(
    bench: Bench,
    key: str,
    title: str,
    yes: Flags,
    use: str | None,
    strategy: Strategy | None,
    how: dict[str, Any],
    scores: Floats | None,
    current: Candidate | None,
) -> Candidate:
    people = bench.split.report
    part, trade = bench.split.part(people, yes), trade_on(bench, people, yes)
    metric = shares_of(part)[bench.metric.name]
    pair = gap_of(bench, part, metric)
    details = CandidateDetails(
        candidate=key,
        name=title,
        accuracy=trade.accuracy,
        accuracy_change=trade.accuracy_change,
        gap_change=trade.gap_change,
        reference_value=pair.details.reference_value,
        region=None if current is None else trade.region,
        at_decision=use,
        warnings=() if current is None else tuple(_warnings(bench, current.part, part, trade)),
    )
    summary = f"{title}: {sentences.summary(pair, metric, details.reference_value)}"
    finding = pair.restated(check=RETRAINED, summary=summary, details=details)
    return Candidate(
        finding=finding, strategy=strategy, how=how, scores=scores, yes=yes, part=part, trade=trade
    )


def _warnings(bench: Bench, before: Part, after: Part, trade: Trade) -> Iterator[str]:
    if trade.levels_down:
        yield (
            f"It levels down: the gap narrows because {quoted(reference_label(bench.reference))} "
            f"does worse, while {quoted(bench.group.label)} gains little or nothing."
        )
    names = dict.fromkeys([bench.metric.name, *rules_in_force(after, bench.settings)])
    for metric in (shares_of(after)[name] for name in names):
        cells = audit_metric(after, metric, bench.settings).cells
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
            more = [f"{len(worst) - 2} more"] * (len(worst) > 2)
            yield f"It opens or widens a gap in the {metric.phrase} for {joined(named + more)}."
