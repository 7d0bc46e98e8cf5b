"""Holding some people's decisions to a policy. The gate, the reports and the monitor all do."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from fairvis.analyses.groups.audit import cleared_share
from fairvis.analyses.groups.missing import Absence, absences_in
from fairvis.analyses.groups.sentences import NOBODY_HARMED, rare_harm_phrase
from fairvis.core.findings import UNDEFINED, Estimate, Finding, Verdict, listing_rank, severity_rank
from fairvis.core.slices import Slice
from fairvis.core.text import SHARE, Unit, quoted
from fairvis.data.population import Population
from fairvis.governance.adjusted_rule import gap_unit
from fairvis.governance.kinds import kind_of
from fairvis.governance.signatures import WaivedCell, Waiver
from fairvis.metrics.catalogue import SELECTION_RATE, metrics_of, unit_in
from fairvis.metrics.metric import Metric, Share
from fairvis.metrics.rules import SPECK
from fairvis.metrics.tasks.regression import MEDIAN_OUTCOME
from fairvis.models.model import Model
from fairvis.study.policy import ADJUSTED, GROUP, MEDIA_ROBUSTNESS, SEARCH, Policy, PolicyRule
from fairvis.study.rules import Evidence, rule_contexts

LimitedQuantity = Literal[
    "ratio", "error_ratio", "gap", "harm_ratio", "value", "least_value", "rare_value"
]
# Each quantity's value when two groups fare alike.
LEVELS: dict[LimitedQuantity, float] = {"ratio": 1, "gap": 0, "harm_ratio": 1, "error_ratio": 1}


@dataclass(frozen=True)
class Measure:
    """A quantity held to a threshold. A gap is signed so that above zero is worse."""

    quantity: LimitedQuantity
    estimate: Estimate
    threshold: float
    unit: Unit = SHARE

    @property
    def higher_is_better(self) -> bool:
        return self.quantity in ("ratio", "least_value")

    @property
    def cautious(self) -> float | None:
        """The end of the interval that must be inside the limit for a pass."""
        return self.estimate.low if self.higher_is_better else self.estimate.high

    @property
    def margin(self) -> float:
        """How far the cautious end is inside the limit. Without one, it is as far out as can be."""
        return self._inside(self.cautious, -math.inf)

    @property
    def seems_beyond(self) -> bool:
        """Whether the bare figure is beyond the limit. A multiple of zero has none, and is."""
        value = self.estimate.value
        if value is None:
            return not self.higher_is_better and (self.estimate.low or 0) > 0
        return self._inside(value, 0) < -SPECK

    @property
    def verdict(self) -> Verdict:
        kind = self.estimate.high if self.higher_is_better else self.estimate.low
        if self._inside(kind, math.inf) < 0:
            return Verdict.FAIL
        return Verdict.PASS if self.margin >= 0 else Verdict.INCONCLUSIVE

    def _inside(self, end: float | None, otherwise: float) -> float:
        if end is None:
            return otherwise
        return end - self.threshold if self.higher_is_better else self.threshold - end


@dataclass(frozen=True)
class Ruling:
    """`measure` is the limit that decides the verdict; with too few people there is none.

    A small group has one all the same if its gap is confirmed and seems to be beyond that limit.
    `number` counts the policy's rules from 1. `waiver` is a justification that releases the cell.
    `worded` is its metric, only for reading, where that has a title in the file's own words.
    """

    number: int
    rule: PolicyRule
    finding: Finding[Any]
    measure: Measure | None
    waiver: Waiver | None = None
    named: Slice | None = None
    worded: Metric | None = field(default=None, compare=False, repr=False)

    @property
    def group(self) -> Slice:
        """What was judged: the finding's slice, unless its check has a better name."""
        return self.finding.slice if self.named is None else self.named

    @property
    def verdict(self) -> Verdict:
        if self.measure is None or self.finding.too_few:
            return Verdict.INSUFFICIENT_DATA
        return self.measure.verdict.given(self.finding.doubts)

    @property
    def would_block(self) -> bool:
        is_open = self.verdict is Verdict.INCONCLUSIVE or self.is_withheld
        is_accused = self.verdict is Verdict.FAIL or self.is_small_but_beyond
        return is_accused or (is_open and self.rule.inconclusive == "block")

    @property
    def is_small_but_beyond(self) -> bool:
        """Whether a group under the minimum cell has a confirmed gap beyond the limit."""
        return self.measure is not None and self.finding.too_few

    @property
    def is_withheld(self) -> bool:
        return replace(self.finding, verdict=self.verdict).is_withheld

    @property
    def is_guaranteed(self) -> bool:
        """Whether its bounds are proved, and no 95% interval."""
        return self.finding.metric in kind_of(self.rule.check).guaranteed

    @property
    def blocks(self) -> bool:
        return self.would_block and self.waiver is None

    @property
    def cell(self) -> WaivedCell:
        return WaivedCell(self.rule.check, self.finding.metric, self.group)


def rule_on(
    number: int,
    rule: PolicyRule,
    finding: Finding[Any],
    higher_is_worse: bool,
    two_sided: bool = False,
    rare: tuple[Estimate, float] | None = None,
) -> Ruling:
    """The worst verdict over the rule's limits, from the finding's own intervals.

    `rare` is its share among those who could get a rare decision, and the limit on that.
    """
    is_compared = any(x is not None for x in (rule.min_ratio, rule.max_ratio, rule.max_gap))
    tests_small_groups = finding.check in (GROUP, ADJUSTED) or rule.check == MEDIA_ROBUSTNESS
    is_decisive = is_compared and tests_small_groups and finding.confirmed
    if finding.too_few and not is_decisive:
        return Ruling(number, rule, finding, None)
    if finding.reference is None if is_compared else finding.value is None:
        return Ruling(number, rule, finding, None)
    measures, own = [], Estimate(finding.value, finding.low, finding.high)
    if rule.max_value is not None:
        measures.append(Measure("value", own, rule.max_value))
        if rare is not None:
            measures.append(Measure("rare_value", *rare))
    if rule.min_value is not None:
        measures.append(Measure("least_value", own, rule.min_value))
    if rule.min_ratio is not None:
        measures.append(Measure("ratio", finding.ratio or UNDEFINED, rule.min_ratio))
    if rule.max_gap is not None:
        gap = finding.gap or UNDEFINED
        harmful = gap.size() if two_sided else gap if higher_is_worse else -gap
        measures.append(Measure("gap", harmful, rule.max_gap, gap_unit(rule, unit_in(finding))))
    if rule.max_ratio is not None:
        measures.append(Measure("error_ratio", finding.ratio or UNDEFINED, rule.max_ratio))
    if rule.max_harm_ratio is not None:
        harm = finding.details.harm_ratio
        if harm is not None or finding.details.undefined == NOBODY_HARMED:
            measures.append(Measure("harm_ratio", harm or UNDEFINED, rule.max_harm_ratio))
    if finding.too_few:
        measures = [each for each in measures if each.seems_beyond]
    worst = min(measures, key=lambda each: severity_rank(each.verdict), default=None)
    return Ruling(number, rule, finding, worst)


@dataclass(frozen=True)
class Judgement:
    """`findings` are all that the rules drew on, everyone's and the references' included.

    `absences` are the groups that lack many or all of their decisions. `cleared` is the share of
    the people whose every group is within the rules on listed groups, if any was judged. `unrun`
    has the numbers of the rules whose check did not run to its end. `obstacles` says, by number,
    what kept a rule from judging, where its check knows. `worded` is as in a ruling.
    """

    policy: Policy
    rulings: tuple[Ruling, ...]
    findings: tuple[Finding[Any], ...]
    warnings: tuple[str, ...]
    notes: tuple[str, ...]
    unrun: frozenset[int] = frozenset()
    absences: tuple[Absence, ...] = ()
    cleared: float | None = None
    obstacles: Mapping[int, str] = field(default_factory=dict)
    worded: Metric | None = field(default=None, compare=False, repr=False)

    def title_of(self, rule: PolicyRule) -> str:
        """The rule's title in the file's own words, even if it judged nothing."""
        return rule.title_on(self.worded if rule.metric == SELECTION_RATE else None)

    @property
    def judged(self) -> list[Ruling]:
        return [ruling for ruling in self.rulings if ruling.measure is not None]

    @property
    def too_few(self) -> list[Ruling]:
        return [ruling for ruling in self.rulings if ruling.measure is None]

    @property
    def blocking(self) -> list[Ruling]:
        return [ruling for ruling in self.rulings if ruling.blocks]

    @property
    def idle_rules(self) -> dict[int, PolicyRule]:
        """The rules that could judge nothing, by number. A search that finds nothing has run."""
        used = {ruling.number for ruling in self.judged}
        rules = enumerate(self.policy.rules, 1)
        return {
            n: rule
            for n, rule in rules
            if n not in used and (n in self.unrun or not kind_of(rule.check).only_finds)
        }

    @property
    def untested(self) -> dict[int, PolicyRule]:
        """The idle rules that block."""
        idle = self.idle_rules.items()
        return {n: r for n, r in idle if r.inconclusive == "block" or kind_of(r.check).must_run}

    @property
    def has_judged(self) -> bool:
        """Whether anything was judged that could have passed."""
        return any(not kind_of(ruling.rule.check).only_finds for ruling in self.judged)

    @property
    def passes(self) -> bool:
        """Something was judged, nothing blocks, and no rule that may block went untested."""
        return self.has_judged and not self.blocking and not self.untested


def judge(
    population: Population,
    policy: Policy,
    *,
    looks: int = 1,
    model: Model | None = None,
    settles: bool = True,
    results: Mapping[str, tuple[Any, ...]] | None = None,
) -> Judgement:
    """Every rule's verdicts. The risk of a false alarm is shared among `looks` such calls."""
    contexts = rule_contexts(
        population, policy, model=model, results=results, looks=looks, settles=settles
    )
    rulings: list[Ruling] = []
    findings: dict[int, Finding[Any]] = {}
    seen: set[int] = set()
    unrun: set[int] = set()
    obstacles: dict[int, str] = {}
    warnings: list[str] = []
    notes: list[str] = []
    for number, (rule, context) in enumerate(contexts, 1):
        found = kind_of(rule.check).gather(context, rule)
        ruled = [_ruling(number, rule, found, each) for each in found.findings]
        if (worded := worded_for(population, rule)) is not None:
            ruled = [replace(each, worded=worded) for each in ruled]
        rulings += ruled
        findings |= {id(each): each for each in found.context if id(each) not in findings}
        for ruling in ruled:
            so_far = findings.get(id(ruling.finding), ruling.finding)
            findings[id(ruling.finding)] = _with_verdict(
                so_far, ruling, id(ruling.finding) not in seen
            )
            seen.add(id(ruling.finding))
        if not found.has_run:
            unrun.add(number)
        if found.obstacle:
            obstacles[number] = found.obstacle
        warnings += found.warnings
        notes += found.notes
    absences = tuple(absences_in(population))
    warnings += (*map(str, absences), *_unlimited_rare_harms(rulings, policy))
    return Judgement(
        policy,
        tuple(rulings),
        tuple(findings.values()),
        tuple(dict.fromkeys(warnings)),
        tuple(dict.fromkeys(notes)),
        frozenset(unrun),
        absences,
        cleared_share(population, list(findings.values())),
        obstacles,
        next(filter(None, (worded_for(population, rule) for rule in policy.rules)), None),
    )


def _ruling(number: int, rule: PolicyRule, found: Evidence, finding: Finding[Any]) -> Ruling:
    if finding.metric == MEDIAN_OUTCOME:
        # A rule on the mean holds the median too, and must then be named for that.
        rule = replace(rule, metric=MEDIAN_OUTCOME)
    ruling = rule_on(
        number, rule, finding, found.higher_is_worse, found.two_sided, found.also_limited(finding)
    )
    return replace(ruling, named=found.name(finding))


def worded_for(population: Population, rule: PolicyRule) -> Metric | None:
    """The selection rate, if it goes by another name. A ruling must not keep the people alive."""
    if rule.check not in (GROUP, SEARCH) or rule.metric != SELECTION_RATE:
        return None
    metric = metrics_of(population).get(SELECTION_RATE)
    return (
        replace(metric, population=None) if isinstance(metric, Share) and metric.heading else None
    )


def _with_verdict(finding: Finding[Any], ruling: Ruling, is_first: bool) -> Finding[Any]:
    """A finding takes the worst verdict that a rule gives it, whatever it had by default."""
    is_worse = is_first or listing_rank(ruling.verdict) < listing_rank(finding.verdict)
    if is_worse and finding.verdict is not ruling.verdict:
        return replace(finding, verdict=ruling.verdict)
    return finding


def _unlimited_rare_harms(rulings: Sequence[Ruling], policy: Policy) -> Iterator[str]:
    """A warning for each pass that hides a rare harm on which the policy sets no limit."""
    passed = [r for r in rulings if r.rule.check == GROUP and r.verdict is Verdict.PASS]
    guarded = {rule.metric for rule in policy.rules if rule.max_harm_ratio is not None}
    for ruling in passed:
        if ruling.rule.metric not in guarded and (times := rare_harm_phrase(ruling.finding)):
            yield (
                f"{ruling.rule.title_on(ruling.worded)}: {quoted(ruling.finding.slice.label)} "
                f"passes, yet the bad outcome falls on it {times}. No rule sets max_harm_ratio, "
                "which would limit that."
            )
