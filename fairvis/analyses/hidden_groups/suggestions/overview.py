"""Everything that FairVis's four linked views show (Cabrera et al., 2019), as plain data."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fairvis.analyses.groups.audit import Grouping, MetricAudit, audit_metric
from fairvis.analyses.groups.clusters import (
    Profiles,
    cluster_people,
    profile_cells,
    profile_each,
    profile_everyone,
    rule_of,
)
from fairvis.analyses.groups.compare import measure
from fairvis.analyses.groups.details import GroupFinding, RankedFinding
from fairvis.analyses.groups.headline import most_worrying
from fairvis.analyses.groups.search.gaps import gaps_to_rest, in_column_order, is_small_crossing
from fairvis.analyses.groups.sentences import as_told, rate_sentence
from fairvis.analyses.hidden_groups.suggestions.contrasts import Contrast, contrasts
from fairvis.analyses.hidden_groups.suggestions.ranking import subgroup_of, suggest_subgroups
from fairvis.analyses.hidden_groups.suggestions.similar import Neighbour, similar_groups
from fairvis.core.errors import InputError
from fairvis.core.findings import Finding, Verdict, reasons_of
from fairvis.core.settings import Settings
from fairvis.core.slices import REST, Cluster, Slice, Subgroup
from fairvis.core.text import counted, people
from fairvis.data.counts.cells import count_cells
from fairvis.data.population import Population
from fairvis.metrics.catalogue import metrics_of
from fairvis.metrics.metric import Metric

MOST_SHOWN = 1_500
MOST_SUGGESTED = 60
LABEL_BALANCE = "base_rate"


@dataclass(frozen=True, eq=False)
class SubgroupSummary:
    """A subgroup's metrics, and what its people are like.

    `findings` are against everyone else, by metric. `judged` are the same, except that a group
    which the audit judges has the audit's finding, with its reference and its verdict. `counts`
    and `entropies` have an entry for each feature. `traits` are what sets the group apart from
    everyone else, beyond the values that define it.
    """

    subgroup: Subgroup
    name: str
    people: int
    findings: Mapping[str, Finding[Any]]
    judged: Mapping[str, Finding[Any]]
    counts: Sequence[Sequence[int]]
    entropies: Sequence[float]
    traits: tuple[Contrast, ...]


def summarise(
    population: Population,
    subgroups: Iterable[Subgroup],
    metrics: Sequence[Metric],
    settings: Settings,
    clusters: int | None = None,
) -> dict[Subgroup, SubgroupSummary]:
    """A summary of each subgroup that has people in it. The first of `metrics` is in focus.

    A gap is corrected for the subgroup's whole family, whichever of them are asked for. So
    narrowing the view never confirms a gap, and a group reads the same here as in the ranking.
    """
    by_grouping: dict[Grouping, set[Slice]] = defaultdict(set)
    others: list[Subgroup] = []
    for subgroup in dict.fromkeys(subgroups):
        if isinstance(subgroup, Slice) and is_small_crossing(population, subgroup):
            by_grouping[in_column_order(population, subgroup)].add(subgroup)
        else:
            others.append(subgroup)

    audited = {
        metric.name: {cell.slice: cell for cell in audit_metric(population, metric, settings).cells}
        for metric in metrics
    }

    def summaries(chosen: Sequence[Subgroup], profiles: Profiles) -> Iterator[SubgroupSummary]:
        rules = [rule_of(population, subgroup) for subgroup in chosen]
        by_metric = {
            metric.name: gaps_to_rest(
                population, metric, settings, chosen, clusters, searches=metric is metrics[0]
            )
            for metric in metrics
        }
        for subgroup, rule, traits, counts, entropies in zip(
            chosen, rules, contrasts(population, rules, profiles), *_by_group(profiles), strict=True
        ):
            findings = {name: found[subgroup] for name, found in by_metric.items()}
            yield SubgroupSummary(
                subgroup=subgroup,
                name=rule.label,
                people=findings[metrics[0].name].details.people,
                findings=findings,
                judged={m: _judged(audited[m].get(rule), own) for m, own in findings.items()},
                counts=counts,
                entropies=entropies,
                traits=traits,
            )

    found: list[SubgroupSummary] = []
    for grouping, wanted in by_grouping.items():
        cells = count_cells(population, grouping)
        places = [cell for cell, each in enumerate(cells.slices) if each in wanted]
        profiles = profile_cells(population, grouping, places)
        found += summaries([cells.slices[cell] for cell in places], profiles)
    if others:
        rows = (population.inside(rule_of(population, each)) for each in others)
        found += summaries(others, profile_each(population, rows))
    return {summary.subgroup: summary for summary in found if summary.people}


def _judged(cell: GroupFinding | None, to_rest: Finding[Any]) -> Finding[Any]:
    """The audit's finding, if there is one. Its reference is shown beside everyone else."""
    if cell is None:
        return to_rest
    if cell.reference is None and cell.details.is_reference:
        details = replace(cell.details, reference_value=to_rest.details.reference_value)
        return replace(cell, reference=REST, gap=to_rest.gap, details=details)
    return cell


def _by_group(profiles: Profiles) -> tuple[list[Sequence[list[int]]], list[list[float]]]:
    by_feature = (np.rint(table).astype(int).tolist() for table in profiles.counts)
    return list(zip(*by_feature, strict=True)), profiles.entropies.tolist()


@dataclass(frozen=True)
class Tick:
    """A feature to cross, with some of its values. No values means all of them."""

    feature: str
    values: tuple[str, ...] = ()


@dataclass(frozen=True)
class Selection:
    """The features to cross, and the metrics to show beside the one in focus."""

    ticks: tuple[Tick, ...]
    metrics: tuple[str, ...]


@dataclass(frozen=True)
class Distribution:
    """Everyone's spread over a feature's values. Pooled and unknown ones form no subgroup."""

    feature: str
    values: tuple[str, ...]
    forms_subgroup: tuple[bool, ...]
    counts: tuple[int, ...]
    entropy: float


@dataclass(frozen=True, eq=False)
class Overview:
    """The subgroups of a selection, worst first, and the suggested ones, in rank order.

    The first of `metrics` is in focus. `suggested` summarises the top of `ranking`. `left_out`
    says who or what is not among the `subgroups`.
    """

    people: int
    metrics: tuple[Metric, ...]
    overall: dict[str, GroupFinding]
    distributions: tuple[Distribution, ...]
    subgroups: tuple[SubgroupSummary, ...]
    left_out: tuple[str, ...]
    clusters: int
    ranking: tuple[RankedFinding, ...]
    suggested: tuple[SubgroupSummary, ...]

    def at_least(self, min_size: int) -> list[SubgroupSummary]:
        return [summary for summary in self.subgroups if summary.people >= min_size]

    def worst(self, min_size: int = 1) -> SubgroupSummary | None:
        """The subgroup that the page opens with. None if none of those shown has a value."""
        shown = (
            s for s in self.at_least(min_size) if s.judged[self.metrics[0].name].value is not None
        )
        return next(shown, None)


@dataclass(frozen=True, eq=False)
class Pin:
    """The pinned subgroup, and the groups that are like it. A judged one has a `reference`."""

    summary: SubgroupSummary
    similar: tuple[tuple[Neighbour, SubgroupSummary], ...]
    reference: SubgroupSummary | None = None


def first_selection(population: Population, audit: MetricAudit | None = None) -> Selection:
    """The protected attributes, or as many as the `audit` crosses, so that marks have verdicts.

    Of its widest crossings, it is the worst of those that take in its leading finding.
    """
    columns = population.roles.protected
    if audit is not None and audit.groupings:
        depth = max(map(len, audit.groupings))
        widest = [grouping for grouping in audit.groupings if len(grouping) == depth]
        leading = {name for finding in most_worrying(audit.cells)[:1] for name in finding.slice}
        widest = [grouping for grouping in widest if leading <= set(grouping)] or widest
        worst = most_worrying(cell for grouping in widest for cell in audit.groupings[grouping])
        columns = tuple(worst[0].slice) if worst else widest[0]
    return Selection(tuple(Tick(name) for name in columns), ())


def overview_of(
    population: Population,
    metric: Metric,
    settings: Settings,
    selection: Selection,
    clusters: int | None = None,
) -> Overview:
    beside = (m for m in metrics_of(population).values() if m.name in selection.metrics)
    metrics = (metric, *(other for other in beside if other.name != metric.name))
    measured = _with_label_balance(population, metrics)
    slices, left_out = _intersections(population, selection.ticks)
    if sample := population.sample_phrase:
        left_out += (f"The features' bars count {sample}; the rates count everyone.",)
    ranking = suggest_subgroups(population, metric, settings, clusters=clusters).findings
    top = [subgroup_of(finding) for finding in ranking[:MOST_SUGGESTED]]
    summaries = summarise(population, [*slices, *top], measured, settings, clusters)
    everyone = count_cells(population, ())
    return Overview(
        people=population.rows.analysed,
        metrics=metrics,
        overall={m.name: measure(everyone, m, settings.min_cell)[0] for m in measured},
        distributions=_distributions(population),
        subgroups=worst_first([summaries[each] for each in slices], metric),
        left_out=left_out,
        clusters=cluster_people(population, clusters).k,
        ranking=tuple(ranking),
        suggested=tuple(summaries[each] for each in top),
    )


def pin_of(
    population: Population, pinned: Subgroup, overview: Overview, settings: Settings
) -> Pin | None:
    """None if nobody is in the subgroup."""
    if isinstance(pinned, Cluster):
        pinned = Cluster(pinned.number, cluster_people(population, pinned.of).k)
    neighbours = similar_groups(population, pinned, clusters=overview.clusters)
    measured = _with_label_balance(population, overview.metrics)
    wanted = [pinned, *(neighbour.subgroup for neighbour in neighbours)]
    summaries = summarise(population, wanted, measured, settings, overview.clusters)
    if pinned not in summaries:
        return None
    similar = tuple((each, summaries[each.subgroup]) for each in neighbours)
    reference = summaries[pinned].judged[measured[0].name].reference
    if not isinstance(reference, Slice):
        return Pin(summaries[pinned], similar)
    if reference not in summaries:
        summaries |= summarise(population, [reference], measured, settings, overview.clusters)
    return Pin(summaries[pinned], similar, summaries.get(reference))


def headline(overview: Overview, min_size: int = 1) -> str:
    """The worst of the subgroups shown, and how sure its gap is."""
    metric, shown = overview.metrics[0], overview.at_least(min_size)
    findings = [summary.judged[metric.name] for summary in shown]
    what = "The F1 score" if metric.is_f1 else metric.told.meaning.removesuffix(".")
    what = f"The {metric.noun}" if metric.definition else what
    values = [f.value for f in findings if f.value is not None and not f.too_few]
    if not values and not any(finding.confirmed for finding in findings):
        overall = as_told(overview.overall[metric.name], metric).value
        start = "" if overall is None else f"{what} is {metric.unit.value(overall)} overall. "
        if not shown:
            return f"{start}No subgroups are shown."
        return f"{start}No subgroup shown can be judged: too few people are in it, or outside."
    worst = findings[0]
    rates = rate_sentence(worst, metric, worst.details.reference_value)
    rates = rates[0].lower() + rates[1:]
    doubted = [worst] if worst.confirmed else findings
    reasons = reasons_of(d for f in doubted for d in f.doubts if d.bars_pass or d.bars_accusation)
    if worst.confirmed or worst.flagged:
        return " ".join((f"{_standing(worst, metric)}: {rates}", *reasons))
    if reasons:
        answer = "Can't tell whether any subgroup is treated worse."
    elif unsure := sum(finding.verdict is Verdict.INCONCLUSIVE for finding in findings):
        answer = f"No gap is confirmed, but {counted(unsure, 'subgroup')} cannot be cleared yet."
    else:
        answer = f"No {'difference' if metric.is_neutral else 'gap'} is confirmed."
    if min(values) == max(values):
        which = "shown" if len(values) == len(shown) else "large enough to judge"
        value = metric.unit.value(metric.told_value(values[0]))
        rates = f"{what} is {value} in the {counted(len(values), 'subgroup')} {which}."
    else:
        rates = f"Furthest {'apart' if metric.two_sided else 'behind'}: {rates}"
    return " ".join((answer, rates, *reasons))


def _standing(worst: Finding[Any], metric: Metric) -> str:
    if metric.is_no_harm(worst.value, worst.details.reference_value):
        return "Largest confirmed difference"
    if worst.verdict is Verdict.FAIL:
        return "Worst, and outside the limit"
    if worst.verdict is Verdict.PASS:
        return "Worst confirmed gap, though within the limit"
    return "Worst confirmed gap, among few people" if worst.too_few else "Worst confirmed gap"


def _with_label_balance(population: Population, metrics: Sequence[Metric]) -> list[Metric]:
    balance = [m for name, m in metrics_of(population).items() if name == LABEL_BALANCE]
    return list({metric.name: metric for metric in (*metrics, *balance)}.values())


def _intersections(
    population: Population, ticks: Sequence[Tick]
) -> tuple[list[Slice], tuple[str, ...]]:
    """The ticked values' intersections, largest first, and sentences on what is left out."""
    if not ticks:
        return [], ()
    try:
        cells = count_cells(population, in_column_order(population, (t.feature for t in ticks)))
    except InputError as too_many:
        return [], (str(too_many),)
    sizes = cells.tally.people
    wanted = [
        cell
        for cell in np.argsort(-sizes, kind="stable").tolist()
        if all(cells.slices[cell][t.feature] in t.values for t in ticks if t.values)
    ]
    left_out = []
    if beyond := wanted[MOST_SHOWN:]:
        left_out.append(
            f"Only the {MOST_SHOWN:,} largest subgroups are shown. Left out: {len(beyond):,} more, "
            f"with at most {people(sizes[beyond[0]])} each and {sizes[beyond].sum():,.0f} in all."
        )
    if unknown := population.rows.analysed - round(sizes.sum()):
        left_out.append(f"In no subgroup, because a ticked feature is unknown: {people(unknown)}.")
    return [cells.slices[cell] for cell in wanted[:MOST_SHOWN]], tuple(left_out)


def worst_first(
    summaries: Iterable[SubgroupSummary], metric: Metric
) -> tuple[SubgroupSummary, ...]:
    """Flagged groups, other confirmed gaps, then the rest. Each part goes by value, few last."""

    def place(summary: SubgroupSummary) -> tuple[bool, bool, bool, bool, float]:
        finding = summary.judged[metric.name]
        value = (finding.gap.value if finding.gap and metric.is_neutral else finding.value) or 0.0
        badness = abs(value) if metric.two_sided else value if metric.higher_is_worse else -value
        is_sure = finding.flagged or finding.confirmed
        return finding.value is None, not finding.flagged, not is_sure, finding.too_few, -badness

    return tuple(sorted(summaries, key=place))


def _distributions(population: Population) -> tuple[Distribution, ...]:
    everyone = profile_everyone(population)
    return tuple(
        Distribution(
            feature=feature.name,
            values=feature.values,
            forms_subgroup=tuple(
                value in population.attribute(feature.name).values for value in feature.values
            ),
            counts=tuple(round(count) for count in counts),
            entropy=float(entropy),
        )
        for feature, (counts,), entropy in zip(
            everyone.features, everyone.counts, everyone.entropies[0], strict=True
        )
    )
