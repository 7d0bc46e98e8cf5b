"""Every metric for everyone, each attribute and their intersections, and how many are cleared."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, combinations
from math import comb
from typing import Any

import numpy as np

from fairvis.analyses.groups.compare import (
    LEADING_SHARE,
    compare_family,
    depth_for,
    family_settings,
    leading_names,
    measure,
)
from fairvis.analyses.groups.details import GroupFinding, is_no_cell
from fairvis.analyses.groups.missing import attendance, blank_doubts, label_doubts, undecided_groups
from fairvis.analyses.groups.pooling import pooling_doubts
from fairvis.analyses.groups.references import Comparison
from fairvis.analyses.groups.sentences import group_phrase, is_weighed
from fairvis.analyses.groups.unknowns import UNKNOWN_SHARE, harmed_unknowns, unknown_notes
from fairvis.core.errors import InputError
from fairvis.core.findings import Doubt, Finding, Verdict
from fairvis.core.settings import Settings
from fairvis.core.slices import Slice
from fairvis.core.text import columns_in_words, joined, listed, quoted
from fairvis.data.conditions import range_in_signs, values_in
from fairvis.data.counts.cells import Cells, count_cells, count_groupings
from fairvis.data.counts.counting import count
from fairvis.data.counts.memory import combine
from fairvis.data.estimated import estimated_doubt
from fairvis.data.limits import MAX_SUBGROUPS
from fairvis.data.population import Population
from fairvis.data.spelling import key
from fairvis.data.use_cases import with_usual_reference
from fairvis.metrics.catalogue import find_metric, metrics_of
from fairvis.metrics.metric import Metric
from fairvis.metrics.rules import Rule, notable, rules_in_force
from fairvis.metrics.tasks.regression import MEAN_OUTCOME, MEDIAN_OUTCOME

MEDIAN_BEYOND = "median_beyond_limit"
Grouping = tuple[str, ...]
_FEW_SIBLINGS = 6
# The findings of each metric and grouping.
_Tables = dict[tuple[str, tuple[str, ...]], list[Finding[Any]]]


@dataclass(frozen=True)
class MetricAudit:
    """One metric's findings: for everyone, and for the cells of each grouping.

    `rule` is the one for single attributes. Each finding's details hold its own. `outside` are the
    people who form no cell and must not be passed over: those of unknown group who are surely
    beyond the limit, and groups whose decisions are all blank.
    """

    metric: Metric
    rule: Rule | None
    overall: GroupFinding
    groupings: dict[Grouping, list[GroupFinding]]
    notes: tuple[str, ...]
    outside: tuple[GroupFinding, ...] = ()

    @property
    def cells(self) -> list[GroupFinding]:
        return [finding for findings in self.groupings.values() for finding in findings]

    @property
    def judged(self) -> list[GroupFinding]:
        """The cells, and the people outside them."""
        return [*self.cells, *self.outside]

    def rows_of(self, grouping: Grouping) -> list[GroupFinding]:
        """All that a table of one grouping shows."""
        return [*self.groupings[grouping], *(f for f in self.outside if tuple(f.slice) == grouping)]


def audit_groups(population: Population, settings: Settings) -> list[MetricAudit]:
    """Every metric that the data allows, with the rules in force."""
    return [audit_metric(population, m, settings) for m in metrics_of(population).values()]


def leading_audits(population: Population, settings: Settings) -> list[MetricAudit]:
    """The audits that the answer is drawn from: metrics with a limit and, with no policy, leads.

    Under a policy that limits none of them, they are the usual ones, which then get no verdict.
    """
    metrics, usual = metrics_of(population), replace(settings, limits=None)
    names = leading_names(population, settings) or leading_names(population, usual)
    audits = [audit_metric(population, metrics[name], settings) for name in names]
    return [*audits, *filter(None, [median_beyond_limits(population, settings)])]


def median_beyond_limits(population: Population, settings: Settings) -> MetricAudit | None:
    """The median held to a policy's limits on the mean, if that shows a group to be beyond them."""
    if (held := median_settings(population, settings)) is None:
        return None
    audit = audit_metric(population, metrics_of(population)[MEDIAN_OUTCOME], held)
    return audit if any(is_beyond(each, audit.metric) for each in audit.judged) else None


def median_settings(population: Population, settings: Settings) -> Settings | None:
    """With the mean's limits on the median instead. None if it has its own, or the mean has none.

    A policy's limits on the mean amount hold the median too, which one large amount cannot move.
    The median gets the share of the risk that the ruled metrics leave.
    """
    limits = [(find_metric(population, x.metric).name, x) for x in settings.limits or ()]
    copies = tuple(replace(x, metric=MEDIAN_OUTCOME) for name, x in limits if name == MEAN_OUTCOME)
    has_own = any(name == MEDIAN_OUTCOME for name, _ in limits)
    if not copies or has_own or population.roles.estimated:
        return None
    share = settings.risk_share * (1 - LEADING_SHARE) / LEADING_SHARE
    return replace(settings, limits=copies, risk_share=share)


def is_beyond(finding: GroupFinding, metric: Metric) -> bool:
    """Whether it fails, or its gap is confirmed and its bare figure is beyond the limit."""
    rule, other = finding.details.rule, finding.details.reference_value
    if not finding.confirmed or rule is None:
        return finding.verdict is Verdict.FAIL
    own, theirs = np.array([[finding.value], [other]], dtype=float)
    return bool(rule.is_beyond(metric, own, theirs)[0])


def median_doubts(medians: Iterable[GroupFinding], metric: Metric) -> Iterator[Doubt]:
    """A group whose median is beyond the limit may not pass on its mean."""
    for finding in (each for each in medians if is_beyond(each, metric)):
        assert finding.reference is not None
        figures = finding.value, finding.details.reference_value
        own, theirs = (metric.unit.value(each or 0) for each in figures)
        yield Doubt(
            code=MEDIAN_BEYOND,
            reason=f"The {metric.noun} of {quoted(finding.slice.label)} is {own}, against {theirs} "
            f"for {group_phrase(finding.reference)}. That is beyond the limit, so the average "
            "cannot clear it.",
            slice=finding.slice,
            metrics=(MEAN_OUTCOME,),
        )


def worth_showing(audits: Sequence[MetricAudit]) -> list[MetricAudit]:
    """The audits to show group by group.

    Of many metrics alike, such as one for each class, that is only those with a limit or a gap.
    """
    return [
        audit
        for audit in audits
        if audit.rule is not None
        or (audit.metric.siblings <= _FEW_SIBLINGS and audit.metric.condition is None)
        or audit.metric.siblings == 1
        or any(finding.flagged for finding in audit.cells)
    ]


def worth_listing(audits: Sequence[MetricAudit]) -> list[MetricAudit]:
    """All but the confusions that never happen."""
    return [a for a in audits if a.overall.k != 0 or "mistaken_for" not in a.metric.about]


def audit_metric(population: Population, metric: Metric, settings: Settings) -> MetricAudit:
    def rule_for(size: int) -> Rule | None:
        return rules_in_force(population, settings, size).get(metric.name)

    def audit() -> MetricAudit:
        is_amount = metric.name in (MEAN_OUTCOME, MEDIAN_OUTCOME)
        median = median_beyond_limits(population, settings) if is_amount else None
        if median is not None and metric.name == MEDIAN_OUTCOME:
            return median
        named, rule = with_table_reference(population, settings), rule_for(1)
        shared = family_settings(population, metric, named)
        groupings = _compared(population, metric, shared, rule_for, median)
        (overall,) = measure(count_cells(population, ()), metric, settings.min_cell)
        if not is_read(metric, rule):
            return MetricAudit(metric, rule, overall, groupings, ())
        undecided = (
            finding
            for grouping in groupings
            for finding in undecided_groups(population, metric, grouping, settings.min_cell)
        )
        outside = tuple(_widest((*_unknown(population, metric, shared, rule_for), *undecided)))
        said = {name for f in outside if f.reference and len(f.slice) == 1 for name in f.slice}
        unsaid = [name for name in population.roles.protected if name not in said]
        unknown = unknown_notes(population, metric, unsaid, settings.min_cell)
        notes = (
            *_notes(groupings, metric, named, is_own=isinstance(settings.reference, Slice)),
            *unknown,
        )
        return MetricAudit(metric, rule, overall, groupings, notes, outside)

    return population.derive(("audit", metric.name, settings), audit)


def is_read(metric: Metric, rule: Rule | None) -> bool:
    # Of many metrics alike, such as confusions, a rare one has too few people as a rule.
    return rule is not None or (metric.leads and metric.condition is None)


def _compared(
    population: Population,
    metric: Metric,
    settings: Settings,
    rule_for: Callable[[int], Rule | None],
    median: MetricAudit | None = None,
) -> dict[Grouping, list[GroupFinding]]:
    """Every grouping's findings, with every doubt applied. `settings` are those of one family."""
    standing = (*population.doubts, *inferred_doubts(population, settings))

    def examine(plan: Comparison, rule: Rule | None, comparisons: int) -> Iterator[Doubt]:
        yield from standing
        if median is not None:
            medians = median.groupings.get(tuple(plan.cells.slices[0]), ())
            yield from median_doubts(medians, median.metric)
        yield from blank_doubts(population, plan, rule, comparisons)
        yield from label_doubts(population, plan, rule, comparisons)
        if is_read(metric, rule_for(1)):
            yield from pooling_doubts(population, plan, rule, comparisons, settings.within)

    groupings: dict[Grouping, list[GroupFinding]] = {}
    for family in families(population, depth_for(metric, settings)):
        rules = [rule_for(len(grouping)) for grouping in family]
        findings = compare_family(list(family.values()), metric, settings, rules, examine)
        groupings |= zip(family, findings, strict=True)
    return groupings


def families(population: Population, depth: int) -> list[dict[Grouping, Cells]]:
    """The single attributes, then their intersections: each is corrected by itself."""
    protected = population.roles.protected
    sizes = range(2, min(depth, len(protected)) + 1)
    too_many = InputError(
        f"Crossing {listed(protected)} makes more than {MAX_SUBGROUPS:,} subgroups, the most that "
        "can be compared. Choose fewer columns or a smaller depth, or merge their values.",
        option="depth",
    )
    if sum(comb(len(protected), size) for size in sizes) > MAX_SUBGROUPS / 4:
        raise too_many
    crossings = [names for size in sizes for names in combinations(protected, size)]
    crossings = [names for names in crossings if population.crossing(names) is not None]
    alone: list[Grouping] = [(name,) for name in protected]
    _, *cells = count_groupings(population, [(), *alone, *crossings])
    if sum(map(len, cells)) > MAX_SUBGROUPS:
        raise too_many
    singles = dict(zip(alone, cells, strict=False))
    crossed = dict(zip(crossings, cells[len(alone) :], strict=True))
    return [singles, crossed] if crossed else [singles]


def with_table_reference(population: Population, settings: Settings) -> Settings:
    """The settings, with a named reference checked and spelled as the table spells it.

    Unless she names another, it is men for pay, and the control groups for lending.
    """
    if not isinstance(settings.reference, Slice):
        return with_usual_reference(population, settings)
    reference = population.find_slice(settings.reference, "reference")
    if strangers := [column for column in reference if column not in population.roles.protected]:
        raise InputError(
            f"The reference names {listed(strangers)}, which is not being compared. Name a group "
            f"of {listed(population.roles.protected, 'or')}.",
            option="reference",
        )
    for (column, text), typed in zip(reference.items(), settings.reference.values(), strict=False):
        is_own = len(values_in(typed)) > 1 or range_in_signs(typed) is not None
        if is_own and text not in population.attribute(column).values:
            raise InputError(
                f"An audit's reference is one of the groups of {quoted(column)}, and "
                f"{quoted(text)} is none. Make it one with bands, or by merging values, or use "
                "explain, which compares any two groups.",
                option="reference",
            )
    return replace(settings, reference=reference)


def grouping_label(grouping: Sequence[str]) -> str:
    return " × ".join(columns_in_words(grouping).values())


def inferred_doubts(population: Population, settings: Settings) -> list[Doubt]:
    """On the attributes that a policy says were estimated, though the file gives them outright."""
    named = set(map(key, settings.inferred))
    return [estimated_doubt(name) for name in population.roles.protected if key(name) in named]


def _unknown(
    population: Population,
    metric: Metric,
    settings: Settings,
    rule_for: Callable[[int], Rule | None],
) -> Iterator[GroupFinding]:
    """People of unknown group are put through the same audit, and only a sure harm is kept."""
    if not any(population.unknown.values()):
        return
    wider, is_ruled = population.with_unknown_groups(), rule_for(1) is not None
    if (own := metrics_of(wider).get(metric.name)) is None:
        return
    sparing = replace(settings, risk_share=settings.risk_share * UNKNOWN_SHARE, settles=False)
    limit = rule_for if is_ruled else lambda _: notable(metric, None, settings)
    try:
        groupings = _compared(wider, own, sparing, limit)
    except InputError:
        # Their crossings make too many subgroups.
        groupings = _compared(wider, own, replace(sparing, depth=1, limits=None), limit)
    yield from harmed_unknowns(population, chain(*groupings.values()), metric, is_ruled=is_ruled)


def _widest(findings: Iterable[GroupFinding]) -> Iterator[GroupFinding]:
    """The findings, without those whose group is part of an earlier one's."""
    told: list[Slice] = []
    for finding in findings:
        if not any(wider.items() <= finding.slice.items() for wider in told):
            told.append(finding.slice)
            yield finding


def _notes(
    groupings: dict[Grouping, list[GroupFinding]],
    metric: Metric,
    settings: Settings,
    *,
    is_own: bool,
) -> Iterator[str]:
    if metric.undefined is not None:
        yield f"{metric.told.title}: nothing could be judged, because {metric.undefined}."
        return
    unjudged = [
        quoted(grouping_label(grouping))
        for grouping, findings in groupings.items()
        if not any(f.reference is not None and is_weighed(f) for f in findings)
    ]
    if unjudged:
        yield (
            f"{metric.told.title}: nothing could be judged for {joined(unjudged)}, where fewer "
            f"than two groups have the {settings.min_cell:,} {metric.members} needed."
        )
    if isinstance(named := settings.reference, Slice):
        for grouping, findings in groupings.items():
            used = next((f.slice for f in findings if f.details.is_reference), None)
            if used and any(
                used[column] != named[column] for column in grouping if column in named
            ):
                usual = Slice({column: named[column] for column in grouping if column in named})
                is_named = is_own and metric.unit.currency is None
                who = "you named" if is_named else quoted(usual.label)
                yield (
                    f"{metric.told.title}: the reference {who} has too few people in "
                    f"{quoted(grouping_label(grouping))}, so {quoted(used.label)} stands in."
                )


def cleared_share(
    population: Population, judged: Sequence[Finding[Any]], *, at_least: bool = False
) -> float | None:
    """The share of the people whose every group is within every limit.

    A reference with no verdict is cleared if some group got one against it. Someone whose group is
    unknown is not, and nor are the people whose blank decisions keep their group from a pass.
    None if no limit was applied to any group. Where a table does not say how its groups overlap,
    it is None too, unless the least that the share can be will do.
    """
    tables: _Tables = defaultdict(list)
    for finding in judged:
        if finding.check == "group" and finding.slice and not is_no_cell(finding):
            tables[finding.metric, tuple(finding.slice)].append(finding)
    ruled = {
        metric
        for (metric, _), findings in tables.items()
        if any(each.verdict is not None and not each.too_few for each in findings)
    }
    tables = {(metric, names): each for (metric, names), each in tables.items() if metric in ruled}
    columns = tuple(dict.fromkeys(name for _, names in tables for name in names))
    if not columns:
        return None
    if not population.is_joint(columns):
        shares = [
            _share_in(population, {k: v for k, v in tables.items() if k[1] == names}, judged)
            for names in {names for _, names in tables}
        ]
        least = max(1 - sum(1 - share for share in shares), 0.0)
        return least if at_least or np.isclose(least, min(shares)) else None
    return _share_in(population, tables, judged)


def _share_in(population: Population, tables: _Tables, judged: Sequence[Finding[Any]]) -> float:
    columns = tuple(dict.fromkeys(name for _, names in tables for name in names))
    block = [*map(population.attribute, columns)]
    (counted,) = population.derive(("joint", columns), lambda: count(population, [block]))
    # Where people have several rows, each row is its part of one.
    moment = 0 if population.measures.persons is None else population.measures.of_persons[0]
    people = counted.sums[:, moment].sum(axis=1)
    is_cleared = np.ones(len(people), dtype=bool)
    for (_, names), findings in tables.items():
        if (cleared := _cleared(findings)) is None:
            continue
        both = []
        for name in names:
            slot = {value: at for at, value in enumerate(population.attribute(name).values, 1)}
            own = np.array([slot[group[name]] for group in cleared], dtype=np.intp)
            both.append((np.append(own, counted.codes[:, columns.index(name)] + 1), len(slot) + 1))
        keys, _, _ = combine(both, len(cleared) + len(people))
        is_cleared &= np.isin(keys[len(cleared) :], keys[: len(cleared)])
    share = 1.0 if is_cleared.all() else float(people[is_cleared].sum() / people.sum())
    return share if share == 1 else share / (1 + _uncleared_blanks(population, judged))


def _uncleared_blanks(population: Population, judged: Sequence[Finding[Any]]) -> float:
    """The blank decisions of the groups that they keep from a pass, for each analysed row."""
    blanks = []
    for name in population.roles.protected:
        if (seen := attendance(population, (name,))) is not None:
            withheld = {finding.slice for finding in judged if finding.is_withheld}
            blanks.append(seen.blank[[group in withheld for group in seen.slices]].sum())
    return float(max(blanks, default=0)) / population.rows.analysed


def _cleared(findings: list[Finding[Any]]) -> list[Slice] | None:
    """None for a grouping that the metric's rule does not reach."""
    compared = [each for each in findings if each.reference is not None and not each.too_few]
    if compared and all(each.verdict is None for each in compared):
        return None
    return [f.slice for f in findings if compared and f.verdict in (Verdict.PASS, None)]
