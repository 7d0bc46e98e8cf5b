"""The audit: every metric for everyone, each protected attribute and their intersections."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from math import comb

from fairvis.core.doubts import Doubt
from fairvis.core.errors import InputError
from fairvis.core.settings import Settings
from fairvis.core.slices import Slice
from fairvis.core.text import joined, listed, quoted
from fairvis.counts.cells import Cells, count_cells, count_groupings
from fairvis.metrics.catalogue import Metric, metrics_of
from fairvis.metrics.rules import Rule, rules_in_force
from fairvis.metrics.tasks.regression import MEAN_OUTCOME, MEDIAN_OUTCOME
from fairvis.subgroups.compare import compare_family, measure
from fairvis.subgroups.details import GroupFinding
from fairvis.subgroups.medians import is_beyond, median_doubts, median_settings
from fairvis.subgroups.missing import blank_doubts, label_doubts, undecided_groups
from fairvis.subgroups.pooling import pooling_doubts
from fairvis.subgroups.references import Comparison
from fairvis.subgroups.risk import depth_for, family_settings, leading_names
from fairvis.subgroups.sentences import is_weighed
from fairvis.subgroups.unknowns import unknown_finding, unknown_notes
from fairvis.tables.estimated import estimated_doubt
from fairvis.tables.limits import MAX_SUBGROUPS
from fairvis.tables.population import Population
from fairvis.tables.spelling import key

Grouping = tuple[str, ...]

_FEW_SIBLINGS = 6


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
        """All that an answer is drawn from."""
        return [*self.cells, *self.outside]

    def rows_of(self, grouping: Grouping) -> list[GroupFinding]:
        """All that a table of one grouping shows."""
        return [*self.groupings[grouping], *(f for f in self.outside if tuple(f.slice) == grouping)]


def audit_groups(population: Population, settings: Settings) -> list[MetricAudit]:
    """Every metric that the data allows, with the rules in force."""
    return [audit_metric(population, m, settings) for m in metrics_of(population).values()]


def leading_audits(population: Population, settings: Settings) -> list[MetricAudit]:
    """Those that the answer is drawn from: the ruled ones and, with no policy, those that lead."""
    metrics = metrics_of(population)
    names = leading_names(population, settings)
    audits = [audit_metric(population, metrics[name], settings) for name in names]
    return [*audits, *filter(None, [median_beyond_limits(population, settings)])]


def median_beyond_limits(population: Population, settings: Settings) -> MetricAudit | None:
    """The median held to a policy's limits on the mean, if that shows a group to be beyond them."""
    if (held := median_settings(population, settings)) is None:
        return None
    audit = audit_metric(population, metrics_of(population)[MEDIAN_OUTCOME], held)
    return audit if any(is_beyond(each, audit.metric) for each in audit.cells) else None


def worth_showing(audits: Sequence[MetricAudit]) -> list[MetricAudit]:
    """To be shown group by group. Of many metrics alike, only those with a rule or a finding."""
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
        # Of many metrics alike, such as confusions, a rare one has too few people as a rule.
        is_read = rule is not None or (metric.leads and metric.condition is None)
        standing = (*population.doubts, *map(estimated_doubt, _inferred(population, settings)))

        def examine(plan: Comparison, own: Rule | None, comparisons: int) -> Iterator[Doubt]:
            yield from standing
            if median is not None:
                yield from median_doubts(
                    median.groupings.get(tuple(plan.cells.slices[0]), ()), median.metric
                )
            yield from blank_doubts(population, plan, own, comparisons)
            yield from label_doubts(population, plan, own, comparisons)
            if is_read:
                yield from pooling_doubts(population, plan, own, comparisons, settings.within)

        groupings: dict[Grouping, list[GroupFinding]] = {}
        shared = family_settings(population, metric, named)
        for family in families(population, depth_for(metric, settings)):
            rules = [rule_for(len(grouping)) for grouping in family]
            findings = compare_family(list(family.values()), metric, shared, rules, examine)
            groupings |= zip(family, findings, strict=True)
        (overall,) = measure(count_cells(population, ()), metric, settings.min_cell)
        if not is_read:
            return MetricAudit(metric, rule, overall, groupings, ())
        outside = tuple(_outside(population, metric, rule, settings, groupings))
        said = {name for finding in outside if finding.flagged for name in finding.slice}
        unsaid = [name for name in population.roles.protected if name not in said]
        unknown = unknown_notes(population, metric, unsaid, settings.min_cell)
        notes = (*_notes(groupings, metric, named), *unknown)
        return MetricAudit(metric, rule, overall, groupings, notes, outside)

    return population.derive(("audit", metric.name, settings), audit)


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
    alone: list[Grouping] = [(name,) for name in protected]
    _, *cells = count_groupings(population, [(), *alone, *crossings])
    if sum(map(len, cells)) > MAX_SUBGROUPS:
        raise too_many
    singles = dict(zip(alone, cells, strict=False))
    crossed = dict(zip(crossings, cells[len(alone) :], strict=True))
    return [singles, crossed] if crossed else [singles]


def with_table_reference(population: Population, settings: Settings) -> Settings:
    """The settings, with a named reference checked and spelled as the table spells it."""
    if not isinstance(settings.reference, Slice):
        return settings
    reference = population.find_slice(settings.reference, "reference")
    if strangers := [column for column in reference if column not in population.roles.protected]:
        raise InputError(
            f"The reference names {listed(strangers)}, which is not being compared. Name a group "
            f"of {listed(population.roles.protected, 'or')}.",
            option="reference",
        )
    return replace(settings, reference=reference)


def grouping_label(grouping: Sequence[str]) -> str:
    return " × ".join(grouping)


def _inferred(population: Population, settings: Settings) -> list[str]:
    """The attributes that a policy says were estimated, though the file gives them outright."""
    named = set(map(key, settings.inferred))
    return [name for name in population.roles.protected if key(name) in named]


def _outside(
    population: Population,
    metric: Metric,
    rule: Rule | None,
    settings: Settings,
    groupings: dict[Grouping, list[GroupFinding]],
) -> Iterator[GroupFinding]:
    gone: list[Slice] = []
    for grouping, findings in groupings.items():
        is_alone = len(grouping) == 1 and findings
        if is_alone and (found := unknown_finding(population, metric, rule, settings, findings)):
            yield found
        for finding in undecided_groups(population, metric, grouping, settings.min_cell):
            if not any(wider.items() <= finding.slice.items() for wider in gone):
                gone.append(finding.slice)
                yield finding


def _notes(
    groupings: dict[Grouping, list[GroupFinding]], metric: Metric, settings: Settings
) -> Iterator[str]:
    if metric.undefined is not None:
        yield f"{metric.title}: nothing could be judged, because {metric.undefined}."
        return
    unjudged = [
        quoted(grouping_label(grouping))
        for grouping, findings in groupings.items()
        if not any(f.reference is not None and is_weighed(f) for f in findings)
    ]
    if unjudged:
        yield (
            f"{metric.title}: nothing could be judged for {joined(unjudged)}, where fewer than two "
            f"groups have the {settings.min_cell:,} {metric.members} needed."
        )
    if isinstance(named := settings.reference, Slice):
        for grouping, findings in groupings.items():
            used = next((f.slice for f in findings if f.details.is_reference), None)
            if used and any(
                used[column] != named[column] for column in grouping if column in named
            ):
                yield (
                    f"{metric.title}: the reference you named has too few people in "
                    f"{quoted(grouping_label(grouping))}, so {quoted(used.label)} stands in."
                )
