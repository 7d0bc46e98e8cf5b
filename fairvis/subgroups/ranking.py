"""Where to look first: subgroups ranked by their entropy-weighted gap to everyone else.

Protected groups, the search's results and clusters are ranked in one list. A slice can be more
than one of these. It then has the interval of the first, here and wherever else it is shown.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from fairvis.core.doubts import Doubt
from fairvis.core.errors import InputError
from fairvis.core.findings import Estimate, Finding
from fairvis.core.settings import Settings
from fairvis.core.slices import REST, Cluster, Slice, Subgroup
from fairvis.core.text import counted
from fairvis.counts.cells import Cells
from fairvis.metrics.catalogue import Metric, find_metric
from fairvis.subgroups.clusters import Clustering, cluster_people
from fairvis.subgroups.compare import compare_family
from fairvis.subgroups.details import GroupFinding, RankedFinding, RankingDetails
from fairvis.subgroups.groups import audit_metric, families
from fairvis.subgroups.repeats import echoes_among, shifted_ranges, without_twins
from fairvis.subgroups.search.details import HiddenGroup, SearchDetails
from fairvis.subgroups.search.hidden import Search, search_hidden, search_widely
from fairvis.subgroups.sentences import summary
from fairvis.tables.population import Population

# The list's risk of a false alarm is shared by the groups, the clusters and two searches.
SOURCES = 4

_REMEMBERED = 32


@dataclass(frozen=True, eq=False)
class Suggestions:
    """The ranking, with what it was drawn from. `doubts` are those that touch any of it."""

    metric: Metric
    findings: tuple[RankedFinding, ...]
    doubts: tuple[Doubt, ...]
    notes: tuple[str, ...]
    is_corrected: bool

    @property
    def method(self) -> str:
        correction = (
            "Intervals are widened for all that was compared, so that chance alone rarely "
            "confirms any."
            if self.is_corrected
            else "Groups and clusters are not corrected for their number, so some will be chance."
        )
        return (
            "Each subgroup is compared with everyone else, and the low end of its score sets the "
            f"order. {correction} Such a gap can have good reasons, so it gets no verdict."
        )

    @property
    def headline(self) -> str:
        first = next((finding for finding in self.findings if finding.confirmed), None)
        if first is not None:
            answer = first.summary
        elif all(finding.too_few for finding in self.findings):
            answer = "No subgroup has enough people to be judged."
        elif self.doubts:
            answer = "Can't tell whether any subgroup is treated worse."
        else:
            answer = "No subgroup has a confirmed gap."
        doubts = self.doubts if first is None else ()
        return " ".join((answer, *(doubt.reason for doubt in doubts)))


def suggest_subgroups(
    population: Population,
    metric: Metric,
    settings: Settings,
    *,
    clusters: int | None = None,
    with_groups: bool = False,
) -> Suggestions:
    """Subgroups by the lower bound of their score, so that a large, sure gap comes first.

    An echo of another is named under it, and not listed. `with_groups` lists every protected
    group and every cluster all the same. Too-small groups come last.
    """

    def rank(metric: str, settings: Settings, k: int | None, with_groups: bool) -> Suggestions:
        return _rank(population, find_metric(population, metric), settings, k, with_groups)

    remembered = population.derive("suggestions", lambda: lru_cache(_REMEMBERED)(rank))
    return remembered(metric.name, settings, clusters, with_groups)


def subgroup_of(finding: RankedFinding) -> Subgroup:
    details = finding.details
    return finding.slice if details.cluster is None else Cluster(details.cluster, details.clusters)


def kind_of(finding: RankedFinding) -> str:
    """Where a suggestion came from, in words."""
    if finding.details.cluster is not None:
        return f"Cluster {finding.details.cluster}"
    return "Found by search" if finding.check == "search" else "Protected group"


def against_rest(
    population: Population, metric: Metric, settings: Settings, family: Sequence[Cells]
) -> dict[Slice, GroupFinding]:
    """Each cell against everyone else, corrected for the whole family, with the doubts applied."""
    compared = compare_family(family, metric, replace(settings, reference=REST))
    doubts = population.doubts
    return {f.slice: _doubted(f, metric, doubts) for findings in compared for f in findings}


def judged_groups(
    population: Population, metric: Metric, settings: Settings
) -> dict[Slice, GroupFinding]:
    """The audit's cells against everyone else."""

    def judge(name: str, settings: Settings) -> dict[Slice, GroupFinding]:
        metric = find_metric(population, name)
        cells = [each for f in families(population, settings.depth) for each in f.values()]
        judged = against_rest(population, metric, _shared(settings), cells)
        return judged | {f.slice: f for f in _audited_pairs(population, metric, settings)}

    remembered = population.derive("judged groups", lambda: lru_cache(_REMEMBERED)(judge))
    return remembered(metric.name, settings)


def judged_clusters(
    population: Population, metric: Metric, settings: Settings, clusters: int | None
) -> dict[Slice, GroupFinding]:
    """The people of each cluster's rule against everyone else."""

    def judge(name: str, settings: Settings, k: int) -> dict[Slice, GroupFinding]:
        cells = cluster_people(population, k).cells
        return against_rest(population, find_metric(population, name), _shared(settings), cells)

    remembered = population.derive("judged clusters", lambda: lru_cache(_REMEMBERED)(judge))
    return remembered(metric.name, settings, cluster_people(population, clusters).k)


def searched_groups(
    population: Population, metric: Metric, settings: Settings
) -> dict[Slice, RankedFinding]:
    """What the searches found, on the protected attributes and on all the features."""
    searches, _ = _searches(population, metric, settings)
    return {f.slice: _scored(f, metric) for each in reversed(searches) for f in each.findings}


def _shared(settings: Settings) -> Settings:
    if settings.correction == "none":
        return settings
    return replace(settings, looks=settings.looks * SOURCES)


def _audited_pairs(
    population: Population, metric: Metric, settings: Settings
) -> Iterator[GroupFinding]:
    """With two groups, everyone else is the other, so the audit has measured this very gap.

    Its interval is kept, unless it would use up more than a share of the list's risk.
    """
    for grouping, findings in audit_metric(population, metric, settings).groupings.items():
        for finding in findings if len(grouping) == 1 and len(findings) == 2 else ():
            if (finding.details.comparisons or 0) >= SOURCES and finding.reference is not None:
                verdict = finding.verdict if finding.too_few else None
                yield _reworded(replace(finding, reference=REST, verdict=verdict), metric)


def _doubted(finding: GroupFinding, metric: Metric, doubts: Sequence[Doubt]) -> GroupFinding:
    doubted = finding.doubted(doubts)
    return finding if doubted is finding else _reworded(doubted, metric)


def _reworded(finding: GroupFinding, metric: Metric) -> GroupFinding:
    return replace(finding, summary=summary(finding, metric, finding.details.reference_value))


def _searches(
    population: Population, metric: Metric, settings: Settings
) -> tuple[list[Search], list[str]]:
    """The search of the protected attributes, then the wider one, and why either did not run."""
    searches, refusals = [], []
    for search in (search_hidden, search_widely):
        try:
            searches.append(search(population, metric, settings.min_cell, looks=settings.looks))
        except InputError as refusal:
            refusals.append(f"A search for other groups did not run. {refusal}")
    return searches, list(dict.fromkeys(refusals))


def _rank(
    population: Population, metric: Metric, settings: Settings, k: int | None, with_groups: bool
) -> Suggestions:
    clustering = cluster_people(population, k)
    searches, refusals = _searches(population, metric, settings)
    groups = judged_groups(population, metric, settings)
    searched = searched_groups(population, metric, settings)
    clusters = judged_clusters(population, metric, settings, k)
    candidates = [
        *(_scored(finding, metric) for finding in groups.values()),
        *sorted(searched.values(), key=lambda finding: len(finding.slice)),
        *(_scored(clusters[rule], metric, clustering) for rule in clustering.rules),
    ]
    distinct = without_twins(population, candidates, settings.depth)

    # The widest search has tried the most, and has told its own causes apart already.
    found = {f.slice for search in searches[-1:] for f in search.findings}
    confirmed = [finding for finding in distinct if finding.confirmed]
    cause_of = echoes_among(
        population,
        metric,
        [finding for finding in confirmed if finding.slice in found],
        [finding for finding in confirmed if finding.slice not in found],
    )
    ranked = sorted(distinct, key=lambda finding: _place(finding, metric))
    shifted = shifted_ranges(
        population, [f for f in ranked if f.confirmed and f.slice not in cause_of]
    )
    cause_of = {echo: shifted.get(cause, cause) for echo, cause in cause_of.items()} | shifted
    if with_groups:
        cause_of = {e: c for e, c in cause_of.items() if e not in groups and e not in clusters}
    echoes: dict[Slice, list[Slice]] = defaultdict(list)
    for finding in ranked:
        if finding.slice in cause_of:
            echoes[cause_of[finding.slice]].append(finding.slice)
    listed = tuple(
        replace(f, details=replace(f.details, echoes=tuple(echoes[f.slice])))
        if f.slice in echoes
        else f
        for f in ranked
        if f.slice not in cause_of
    )

    doubts = (*(d for f in listed for d in f.doubts), *(d for s in searches[:1] for d in s.doubts))
    notes = [clustering.note, *refusals, *(s.extent for s in searches[-1:] if s.scope.tried)]
    if cause_of:
        notes.append(
            f"Not listed: {counted(len(cause_of), 'subgroup')} whose gap comes from overlapping "
            "one that is."
        )
    return Suggestions(
        metric, listed, tuple(dict.fromkeys(doubts)), tuple(notes), settings.correction != "none"
    )


def _place(finding: RankedFinding, metric: Metric) -> tuple[bool, bool, bool, float]:
    low = None if finding.details.score is None else finding.details.score.low
    # The group whose error is nearer to zero has the same gap as the one that it falls on.
    is_no_harm = metric.is_no_harm(finding.value, finding.details.reference_value)
    return finding.too_few and not finding.confirmed, is_no_harm, low is None, -(low or 0)


def _scored(
    finding: GroupFinding | HiddenGroup, metric: Metric, clustering: Clustering | None = None
) -> RankedFinding:
    own: Any = finding.details
    is_searched = isinstance(own, SearchDetails)
    number, weight = None, 1.0
    if clustering is not None:
        number = clustering.rules.index(finding.slice)
        weight = clustering.weight(number)
    gap = finding.gap.size() if finding.gap and metric.two_sided else finding.gap
    details = RankingDetails(
        name=finding.slice.label,
        people=own.people,
        cluster=number,
        clusters=None if clustering is None else clustering.k,
        weight=weight,
        score=_weighted(gap, weight if metric.higher_is_worse or metric.two_sided else -weight),
        traits=() if clustering is None or number is None else clustering.naming[number],
        reference_value=own.reference_value,
        comparisons=own.tried if is_searched else own.comparisons,
        undefined=None if is_searched else own.undefined,
    )
    check = "search" if is_searched else "group" if clustering is None else "cluster"
    same: Finding[Any] = finding
    return same.restated(check=check, summary=finding.summary, details=details)


def _weighted(gap: Estimate | None, factor: float) -> Estimate | None:
    if gap is None or gap.value is None or gap.low is None or gap.high is None:
        return None
    low, high = sorted((gap.low * factor, gap.high * factor))
    return Estimate(gap.value * factor + 0.0, low, high)
