"""Another cut-off: one for everyone, swept, with the audit's own finding at each.

Each group is counted once by steps of the score. Running sums give its counts at every cut-off.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fairvis.analyses.alternatives.options import Question, settings_for, titled
from fairvis.analyses.groups.audit import Grouping, audit_metric, families
from fairvis.analyses.groups.compare import (
    compare_family,
    depth_for,
    family_settings,
    leading_names,
)
from fairvis.analyses.groups.details import GroupFinding
from fairvis.analyses.groups.missing import (
    BLANK_DECISIONS,
    UNEVEN_LABELS,
    blank_doubts,
    label_doubts,
)
from fairvis.analyses.groups.references import Comparison
from fairvis.analyses.groups.sentences import is_weighed
from fairvis.core.arrays import Floats, Ints
from fairvis.core.findings import Doubt, Estimate, Finding, Verdict
from fairvis.core.roles import Outcome
from fairvis.core.settings import Settings
from fairvis.core.slices import EVERYONE, Slice
from fairvis.core.text import number, people
from fairvis.data.attributes import UNKNOWN, Attribute
from fairvis.data.columns import Distinct, as_numbers
from fairvis.data.counts.cells import Cells
from fairvis.data.counts.counting import count
from fairvis.data.counts.memory import count_slots, moments_of
from fairvis.data.counts.scores import scores_of
from fairvis.data.counts.tally import Tally
from fairvis.data.phrases import DENIED
from fairvis.data.population import Counted, Population
from fairvis.metrics.catalogue import shares_of
from fairvis.metrics.metric import Share
from fairvis.metrics.rules import Rule, rules_in_force
from fairvis.metrics.tasks.yes_no import SELECTION_RATE

FEW_SCORES, GRID_STEPS = 100, 50
_GLANCE = 50_000
THRESHOLD = "threshold"
_TOO_FEW = "fewer than two groups have enough people to be compared"


@dataclass(frozen=True, eq=False)
class ScoreGrid:
    cut_offs: tuple[float, ...]
    is_every_score: bool


@dataclass(frozen=True, eq=False)
class Swept:
    """One grouping. `sums` and `rests` hold a tally's sums for each cut-off."""

    slices: tuple[Slice, ...]
    sums: Floats
    rests: Floats

    def at(self, step: int) -> Cells:
        return Cells(self.slices, Tally(self.sums[step]), Tally(self.rests[step]))


def grid_of(population: Population) -> ScoreGrid:
    """Each of a few scores, or else rounded quantiles. The current cut-off is always one."""
    roles, scores = population.roles, scores_of(population)
    assert roles.threshold is not None
    stride = max(len(scores) // _GLANCE, 1)
    values = pd.unique(scores[::stride])
    if len(values) <= FEW_SCORES and population.census is None:
        values = pd.unique(scores)
    elif len(values) <= FEW_SCORES:
        every = population.distinct(str(roles.score))
        values = np.unique(as_numbers(every.values)[every.people > 0])
    if is_every := len(values) <= FEW_SCORES:
        found = [float(str(x)) for x in values.astype(_precision(population))]
    else:
        weights = None if population.count is None else population.count[::stride]
        shares = np.arange(1, GRID_STEPS) / GRID_STEPS
        cuts = np.unique(
            np.quantile(scores[::stride], shares, method="inverted_cdf", weights=weights)
        )
        found = _rounded(cuts, float(scores.max()))
    return ScoreGrid(tuple(sorted({*filter(np.isfinite, found), float(roles.threshold)})), is_every)


def sweep(
    population: Population, cut_offs: Sequence[float], groupings: Sequence[Grouping]
) -> list[Swept]:
    """Everyone is counted, on an engine too."""
    edges = np.array(cut_offs, dtype=_precision(population)).astype(float)
    blocks = [list(map(population.attribute, grouping)) for grouping in groupings]
    if population.census is None:
        reached = np.searchsorted(edges, scores_of(population), side="right")
        step_of = np.arange(len(edges) + 1)
        distinct = Distinct(pd.Series(step_of), step_of * 0.0, reached)
        steps = Attribute("steps", distinct, step_of, tuple(map(str, step_of)))
        slots = {each: each.slots for block in (*blocks, [steps]) for each in block}
        blocks = [[*block, steps] for block in blocks]
        counts = count_slots(blocks, slots, population.outcome, moments_of(population), None)
    else:
        steps = population.attribute(str(population.roles.score), tuple(np.unique(edges).tolist()))
        assert steps.amounts is not None
        # No band straddles a cut-off, so any score in it reaches the same ones.
        step_of, is_known = np.zeros(len(steps.values), dtype=np.intp), steps.recode >= 0
        step_of[steps.recode[is_known]] = np.searchsorted(edges, steps.amounts[is_known], "right")
        counts = count(population, [[*block, steps] for block in blocks])
    return [
        _swept(population, grouping, counted, step_of, len(edges))
        for grouping, counted in zip(groupings, counts, strict=True)
    ]


def _swept(
    population: Population,
    grouping: Grouping,
    counted: Counted,
    step_of: Ints,
    cut_offs: int,
) -> Swept:
    codes, kind = np.unique(counted.codes[:, :-1], axis=0, return_inverse=True)
    plain = counted.sums[:, : len(moments_of(population))]
    by_truth = np.zeros((cut_offs + 1, len(codes), plain.shape[1], 3))
    # An outcome's lowest bit is the decision, and the rest is the truth.
    at = step_of[counted.codes[:, -1]], kind.ravel()
    np.add.at(by_truth, at, plain[..., 0::2] + plain[..., 1::2])
    sums = np.empty((cut_offs, *by_truth.shape[1:-1], 6))
    sums[..., 0::2] = np.cumsum(by_truth, axis=0)[:-1]
    sums[..., 1::2] = np.cumsum(by_truth[::-1], axis=0)[::-1][1:]

    is_known = codes != UNKNOWN
    cells = np.flatnonzero(is_known.all(axis=1))
    values = [population.attribute(name).values for name in grouping]
    slices = tuple(
        Slice({name: own[code] for name, own, code in zip(grouping, values, row, strict=True)})
        for row in codes[cells].tolist()
    )
    own = sums[:, cells]
    rests = sums.sum(axis=1, keepdims=True) - own
    # People with an unknown value are outside only the cells that a known one rules out.
    for kind_of in np.flatnonzero(~is_known.all(axis=1)):
        may_belong = ~(is_known[kind_of] & (codes[cells] != codes[kind_of])).any(axis=1)
        rests[:, may_belong] -= sums[:, kind_of, np.newaxis]
    return Swept(slices, own, np.where(rests[:, :, :1] > 1e-9, rests, 0))


def _precision(population: Population) -> type[np.float32] | type[np.float64]:
    """A float32 0.7 lies just under the float64 one, yet is meant to reach a cut-off of 0.7."""
    kind = str(population.frame[str(population.roles.score)].dtype).lower()
    return np.float32 if kind.startswith("float32") else np.float64


def _rounded(cuts: Floats, highest: float) -> list[float]:
    """To the fewest digits that keep most of them apart."""
    for digits in range(2, 17):
        found = sorted({float(f"{cut:.{digits}g}") for cut in cuts})
        if len(found) >= 0.9 * len(cuts):
            break
    return [cut for cut in found if cut <= highest]


@dataclass(frozen=True, kw_only=True)
class CutOffDetails:
    """`selected` people get the favourable outcome, and `positive` ones reach the cut-off.

    Each `_change` is in people, against the current cut-off: `group_change` is for the group that
    is worst off today. `outside` and `unsettled` count groups, and are None without a limit.

    A score at or above `threshold` means yes. `accuracy` is everyone's, and None without ground
    truth. `correct_change` counts people judged correctly, and `confirmed_gaps` groups. The finding
    is that of the group with the worst ratio, and its other keys are as in `GroupDetails`.
    """

    threshold: float
    accuracy: float | None
    is_current: bool
    positive: int
    selected: int
    selected_change: int
    group_change: int | None
    correct_change: int | None
    reference_value: float | None
    harm_ratio: Estimate | None
    confirmed_gaps: int
    outside: int | None
    unsettled: int | None
    undefined: str | None


CutOff = Finding[CutOffDetails]


@dataclass(frozen=True, eq=False)
class CutOffCurve:
    """`judged_at_best` is the whole audit at the best cut-off, whatever the question is about."""

    question: Question
    metric: Share
    rule: Rule | None
    points: tuple[CutOff, ...]
    is_every_score: bool
    people: int
    judged_at_best: tuple[GroupFinding, ...] = ()

    @property
    def current(self) -> CutOff:
        return next(point for point in self.points if point.details.is_current)

    @property
    def affordable(self) -> list[CutOff]:
        """The other cut-offs that still tell people apart, and cost little enough accuracy."""
        least = (self.current.details.accuracy or 0) - self.question.max_loss - 1e-12
        return [
            point
            for point in self.points
            if not point.details.is_current
            and 0 < point.details.positive < self.people
            and (point.details.accuracy or 0) >= least
            and point.ratio is not None
        ]

    @property
    def best(self) -> CutOff | None:
        """Given a confirmed gap, the nearest with every group within the limit, or the best ratio.

        Without ground truth nothing would stop the ratio from leading to selecting everyone.
        """
        now = self.current
        if not now.details.confirmed_gaps:
            return None
        sign = 1 if self.metric.higher_is_worse else -1
        # Within today's own interval a better ratio may be chance. And one can be mended by
        # treating everyone worse, which helps nobody.
        edge = now.ratio and (now.ratio.low if self.metric.higher_is_worse else now.ratio.high)
        to_beat = sign * edge if now.confirmed and edge else badness(now, self.metric)
        others = [
            point
            for point in self.affordable
            if badness(point, self.metric) < to_beat
            and sign * (point.value or 0) <= sign * (now.value or 0)
        ]
        clear = [p for p in others if p.details.outside == p.details.unsettled == 0]
        if clear:
            return min(clear, key=lambda point: abs(point.details.selected_change))
        if now.details.accuracy is None:
            return None
        return min(others, key=lambda point: badness(point, self.metric), default=None)


def why_no_curve(population: Population, question: Question | None = None) -> str | None:
    if population.roles.score is None:
        return "Other cut-offs need a score, and none was named."
    if question is not None and question.slice is not None:
        return "Other cut-offs are compared for the groups of a protected column, not for a slice."
    if population.roles.estimated:
        return "Other cut-offs are not tried where group membership is only estimated."
    return None


def curve_of(population: Population, settings: Settings, question: Question) -> CutOffCurve:
    return population.derive(
        ("cut-off curve", settings, question),
        lambda: _curve(population, settings_for(population, settings), question),
    )


def badness(finding: Finding[Any], metric: Share) -> float:
    """Rises as a group's ratio worsens. Against a reference of zero, any more is without bound."""
    if finding.ratio is None or finding.ratio.value is None:
        is_above = finding.gap is not None and (finding.gap.value or 0) > 0
        return math.inf if is_above and metric.higher_is_worse else -math.inf
    return finding.ratio.value * (1 if metric.higher_is_worse else -1)


def _audits(
    population: Population,
    settings: Settings,
    metric: Share,
    cut_offs: Sequence[float],
    attribute: str | None = None,
) -> tuple[dict[Grouping, Swept], list[list[GroupFinding]]]:
    """The counts of each grouping, and the audit's findings at each cut-off."""
    tiers = [list(each) for each in families(population, depth_for(metric, settings))]
    if attribute is not None:
        tiers = tiers[:1]
    groupings: list[Grouping] = [(), *(grouping for tier in tiers for grouping in tier)]
    swept = dict(zip(groupings, sweep(population, cut_offs, groupings), strict=True))
    rules = {
        g: rules_in_force(population, settings, len(g)).get(metric.name) for g in groupings[1:]
    }
    shared = family_settings(population, metric, settings)

    today_cells = audit_metric(population, shares_of(population)[metric.name], settings).judged
    # Jobs or sites are compared at the current cut-off only. What they withhold there is kept.
    lasting = dict.fromkeys(
        doubt
        for finding in today_cells
        for doubt in finding.doubts
        if doubt.bars_pass and doubt.code not in (BLANK_DECISIONS, UNEVEN_LABELS)
    )

    def examine(plan: Comparison, rule: Rule | None, comparisons: int) -> Iterator[Doubt]:
        yield from (*population.doubts, *lasting)
        yield from blank_doubts(population, plan, rule, comparisons)
        yield from label_doubts(population, plan, rule, comparisons)

    def judged(step: int) -> list[GroupFinding]:
        # Whole families are compared, so that each interval is corrected as in the audit.
        compared = (
            compare_family(
                [swept[g].at(step) for g in tier], metric, shared, [*map(rules.get, tier)], examine
            )
            for tier in tiers
        )
        return [
            finding
            for family in compared
            for findings in family
            for finding in findings
            if finding.reference is not None and is_weighed(finding)
            if attribute is None or attribute in finding.slice
        ]

    return swept, [judged(step) for step in range(len(cut_offs))]


def _curve(population: Population, settings: Settings, question: Question) -> CutOffCurve:
    # The table's own words for a decision may name the current cut-off.
    words = replace(population.wording, yes="reached the cut-off", no="scored under the cut-off")
    is_denial = DENIED in (population.wording.yes, population.wording.no)
    shares = shares_of(population if is_denial else replace(population, wording=words))
    metric = titled(shares[question.metric].for_any_decision(), population)
    grid = grid_of(population)
    swept, every = _audits(population, settings, metric, grid.cut_offs, question.attribute)

    def worst_of(findings: Sequence[GroupFinding]) -> GroupFinding | None:
        # A small group's ratio swings too far from one cut-off to the next to draw a curve by.
        sized = (finding for finding in findings if not finding.too_few)
        return max(sized, key=lambda f: (badness(f, metric), f.n), default=None)

    def people_who(name: str, cells: Cells, cell: int = 0) -> int:
        return round(float(cells.tally.moments(shares[name].counted)[cell, 0]))

    now = grid.cut_offs.index(float(population.roles.threshold or 0))
    today = worst_of(every[now])

    def change(name: str, step: int, group: Slice = EVERYONE) -> int:
        own = swept[tuple(group)]
        cell = own.slices.index(group)
        return people_who(name, own.at(step), cell) - people_who(name, own.at(now), cell)

    def point(step: int, findings: Sequence[GroupFinding]) -> CutOff:
        everyone, worst = swept[()].at(step), worst_of(findings)
        verdicts = [finding.verdict for finding in findings if finding.verdict is not None]
        accuracy = shares["accuracy"].in_cells(everyone).value[0] if "accuracy" in shares else None
        details = CutOffDetails(
            threshold=grid.cut_offs[step],
            accuracy=None if accuracy is None or math.isnan(accuracy) else float(accuracy),
            is_current=step == now,
            positive=round(float(everyone.tally.moments([o for o in Outcome if o & 1])[0, 0])),
            selected=people_who(SELECTION_RATE, everyone),
            selected_change=change(SELECTION_RATE, step),
            group_change=None if today is None else change(SELECTION_RATE, step, today.slice),
            correct_change=None if accuracy is None else change("accuracy", step),
            reference_value=None if worst is None else worst.details.reference_value,
            harm_ratio=None if worst is None else worst.details.harm_ratio,
            confirmed_gaps=sum(bool(finding.confirmed) for finding in findings),
            outside=verdicts.count(Verdict.FAIL) if verdicts else None,
            unsettled=verdicts.count(Verdict.INCONCLUSIVE) if verdicts else None,
            undefined=_TOO_FEW if worst is None else worst.details.undefined,
        )
        return _finding(metric, worst, details)

    points = tuple(point(step, findings) for step, findings in enumerate(every))
    rule = rules_in_force(population, settings, 1).get(metric.name)
    curve = CutOffCurve(
        question, metric, rule, points, grid.is_every_score, population.rows.analysed
    )
    if (best := curve.best) is None:
        return curve
    judged: list[GroupFinding] = []
    for name in filter(shares.__contains__, leading_names(population, settings)):
        if name == metric.name and question.attribute is None:
            judged += every[grid.cut_offs.index(best.details.threshold)]
        else:
            judged += _audits(population, settings, shares[name], [best.details.threshold])[1][0]
    return replace(curve, judged_at_best=tuple(judged))


def _finding(metric: Share, worst: GroupFinding | None, details: CutOffDetails) -> CutOff:
    opening = (
        f"At a cut-off of {number(details.threshold)}, {people(details.selected)} "
        "would get the favourable outcome."
    )
    if worst is not None:
        return worst.restated(
            check=THRESHOLD, summary=f"{opening} {worst.summary}", details=details
        )
    return Finding(
        check=THRESHOLD,
        slice=EVERYONE,
        metric=metric.name,
        verdict=Verdict.INSUFFICIENT_DATA,
        summary=f"{opening} There is no ratio: {_TOO_FEW}.",
        details=details,
    )
