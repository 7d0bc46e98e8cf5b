"""Another cut-off: one for everyone, swept, with the audit's own finding at each."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from fairvis.core.doubts import Doubt
from fairvis.core.findings import Estimate, Finding, Verdict
from fairvis.core.outcomes import Outcome
from fairvis.core.settings import Settings
from fairvis.core.slices import EVERYONE, Slice
from fairvis.core.text import number, people
from fairvis.counts.cells import Cells
from fairvis.metrics.catalogue import SELECTION_RATE, shares_of
from fairvis.metrics.metric import Share
from fairvis.metrics.rules import Rule, rules_in_force
from fairvis.remedies.question import Question, settings_for
from fairvis.remedies.sweep import Swept, grid_of, sweep
from fairvis.subgroups.compare import compare_family
from fairvis.subgroups.details import GroupFinding
from fairvis.subgroups.groups import Grouping, audit_metric, families
from fairvis.subgroups.missing import BLANK_DECISIONS, UNEVEN_LABELS, blank_doubts, label_doubts
from fairvis.subgroups.references import Comparison
from fairvis.subgroups.risk import depth_for, family_settings, leading_names
from fairvis.subgroups.sentences import is_weighed
from fairvis.tables.population import Population

THRESHOLD = "threshold"
_TOO_FEW = "fewer than two groups have enough people to be compared"


@dataclass(frozen=True, kw_only=True)
class CutOffDetails:
    """`selected` people get the favourable outcome, and `positive` ones reach the cut-off.

    Each `_change` is in people, against the current cut-off: `group_change` is for the group that
    is worst off today. `outside` and `unsettled` count groups, and are None without a limit.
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
class Curve:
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


def curve_of(population: Population, settings: Settings, question: Question) -> Curve:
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


def _curve(population: Population, settings: Settings, question: Question) -> Curve:
    # The table's own words for a decision may name the current cut-off.
    words = replace(population.wording, yes="reached the cut-off", no="scored under the cut-off")
    shares = shares_of(replace(population, wording=words))
    metric, grid = shares[question.metric], grid_of(population)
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
    curve = Curve(question, metric, rule, points, grid.is_every_score, population.rows.analysed)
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
