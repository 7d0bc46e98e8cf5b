"""Where to look first: subgroups ranked by their entropy-weighted gap.

Protected groups, the search's results and clusters are ranked in one list. Those that only repeat
another, as the same people or by overlapping the same cause, are folded under it.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from fairvis.analyses.groups.audit import audit_metric, families
from fairvis.analyses.groups.clusters import cluster_people
from fairvis.analyses.groups.details import RankedFinding
from fairvis.analyses.groups.search.gaps import (
    judged_clusters,
    judged_groups,
    run_searches,
    scored,
    searched_groups,
)
from fairvis.analyses.groups.search.scan import excess_in_strata, metric_sums
from fairvis.core.arrays import Flags, Floats
from fairvis.core.errors import InputError
from fairvis.core.findings import Doubt, Finding, reasons_of
from fairvis.core.settings import Settings
from fairvis.core.slices import Cluster, Slice, Subgroup
from fairvis.core.text import counted
from fairvis.data.counts.cells import cell_of_each_row, count_cells
from fairvis.data.counts.counting import count
from fairvis.data.counts.tally import Tally
from fairvis.data.features import features_of
from fairvis.data.population import Population
from fairvis.data.sampling import SEED
from fairvis.metrics.catalogue import find_metric
from fairvis.metrics.metric import Metric
from fairvis.stats.intervals import critical_value

# A pass over the rows gives each slice one bit of a 64-bit number.
_MOST_CAUSES, _AT_ONCE = 20, 40
_MOST_TESTED = 4 * _AT_ONCE
# A redundant slice's evidence falls to less than this share once the causes are allowed for.
_FADES_TO = 0.7
# A group can be behind the audit's reference, and yet not stand out from everyone else.
_STANDS_OUT = 2.0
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
            "A protected group has the audit's reference and verdict. Any other is compared with "
            "everyone else, and gets no verdict, since its gap can have good reasons. The low end "
            f"of the score sets the order. {correction}"
        )

    @property
    def headline(self) -> str:
        reasons = () if self.metric.undefined else reasons_of(self.doubts)
        return " ".join((self.answer, *reasons))

    @property
    def answer(self) -> str:
        """The headline without its reasons, for where the audit's has given them."""
        if (first := next((each for each in self.findings if each.confirmed), None)) is not None:
            return first.summary
        if self.metric.undefined is not None:
            return f"Nothing could be ranked, because {self.metric.undefined}."
        if all(finding.too_few for finding in self.findings):
            return "No subgroup has enough people to be judged."
        if any(doubt.bars_pass or doubt.bars_accusation for doubt in self.doubts):
            return "Can't tell whether any subgroup is treated worse."
        if self.metric.condition:
            return f"No subgroup has a confirmed gap in the {self.metric.told.phrase}."
        return "No subgroup has a confirmed gap."


def suggest_subgroups(
    population: Population,
    metric: Metric,
    settings: Settings,
    *,
    clusters: int | None = None,
    with_groups: bool = False,
) -> Suggestions:
    """Subgroups by the lower bound of their score, so that a large, sure gap comes first.

    One whose gap comes from overlapping another is named under it, and not listed. `with_groups`
    lists every protected group and every cluster all the same, and the audit's references against
    everyone else. Too-small groups come last.
    """
    population.need_joint("Ranking subgroups")

    def rank(metric: str, settings: Settings, k: int | None, with_groups: bool) -> Suggestions:
        return _rank(population, find_metric(population, metric), settings, k, with_groups)

    remembered = population.derive("suggestions", lambda: lru_cache(_REMEMBERED)(rank))
    return remembered(metric.name, settings, clusters, with_groups)


def other_features(population: Population) -> list[str]:
    """The columns that subgroups are made from, besides the protected ones."""
    return [n for n in features_of(population).names if n not in population.roles.protected]


def subgroup_of(finding: RankedFinding) -> Subgroup:
    details = finding.details
    return finding.slice if details.cluster is None else Cluster(details.cluster, details.clusters)


def kind_of(finding: RankedFinding) -> str:
    """Where a suggestion came from, in words."""
    if finding.details.cluster is not None:
        return f"Cluster {finding.details.cluster}"
    return "Found by search" if finding.check == "search" else "Protected group"


def is_scored(finding: RankedFinding) -> bool:
    """A group under the minimum cell has a place in the order only if its gap is confirmed."""
    return not finding.too_few or bool(finding.confirmed)


def against_label(finding: RankedFinding) -> str:
    """Whom a suggestion is compared with. It is empty if there is nobody."""
    if isinstance(finding.reference, Slice):
        return finding.reference.label
    return "" if finding.reference is None else "everyone else"


def _rank(
    population: Population, metric: Metric, settings: Settings, k: int | None, with_groups: bool
) -> Suggestions:
    clustering = cluster_people(population, k)
    searches, refusals = run_searches(population, metric, settings)
    searched = searched_groups(population, metric, settings)
    clusters = judged_clusters(population, metric, settings, k)
    groups = {}
    for cell in audit_metric(population, metric, settings).cells:
        if cell.gap is not None or not cell.details.is_reference:
            groups[cell.slice] = cell
        elif with_groups or cell.slice in searched or cell.slice in clusters:
            groups[cell.slice] = judged_groups(population, metric, settings)[cell.slice]
    candidates = [
        *(scored(finding, metric) for finding in groups.values()),
        *sorted(searched.values(), key=lambda finding: len(finding.slice)),
        *(scored(clusters[rule], metric, clustering) for rule in clustering.rules),
    ]
    distinct = _without_duplicates(population, candidates, settings.depth)

    # The widest search has tried the most, and has told its own causes apart already.
    found = {f.slice for search in searches[-1:] for f in search.findings}
    confirmed = [finding for finding in distinct if finding.confirmed]
    cause_of = _redundant_among(
        population,
        metric,
        [finding for finding in confirmed if finding.slice in found],
        [finding for finding in confirmed if finding.slice not in found],
    )
    ranked = sorted(distinct, key=lambda finding: _place(finding, metric))
    shifted = _shifted_ranges(
        population, [f for f in ranked if f.confirmed and f.slice not in cause_of]
    )
    cause_of = {group: shifted.get(cause, cause) for group, cause in cause_of.items()} | shifted
    if with_groups:
        cause_of = {e: c for e, c in cause_of.items() if e not in groups and e not in clusters}
    folded: dict[Slice, list[Slice]] = defaultdict(list)
    for finding in ranked:
        if finding.slice in cause_of:
            folded[cause_of[finding.slice]].append(finding.slice)
    listed = tuple(
        replace(f, details=replace(f.details, echoes=tuple(folded[f.slice])))
        if f.slice in folded
        else f
        for f in ranked
        if f.slice not in cause_of
    )

    # What the wide search adds is of people with a blank feature. Beside a finding, that is a note.
    telling = searches[:1] if any(finding.confirmed for finding in listed) else searches
    doubts = (*(d for f in listed for d in f.doubts), *(d for s in telling for d in s.doubts))
    notes = [clustering.note, *refusals, *(s.extent for s in searches[-1:] if s.scope.tried)]
    notes += (d.reason for s in searches for d in s.doubts if d not in doubts)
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
    return not is_scored(finding), is_no_harm, low is None, -(low or 0)


def _without_duplicates(
    population: Population, findings: Sequence[Finding[Any]], depth: int
) -> list[Finding[Any]]:
    """Of findings about exactly the same people, the first."""
    known = population.derive(("signatures", depth), lambda: _cell_signatures(population, depth))
    first: dict[object, Finding[Any]] = {}
    for finding in findings:
        group = finding.slice
        if group not in known:
            known[group] = float(_row_numbers(population) @ population.inside(group))
        # An engine's sample may hold nobody of a small group.
        first.setdefault((known[group] or group, finding.details.people), finding)
    return list(first.values())


def _redundant_among(
    population: Population,
    metric: Metric,
    causes: Sequence[Finding[Any]],
    others: Sequence[Finding[Any]],
) -> dict[Slice, Slice]:
    """Each of the `others` that stands out only by overlapping a cause, with that cause.

    They are tested as the search tests its own, within strata of the causes, the strongest first.
    One that still stands out is a cause in its turn. A protected group is folded only under a
    cause that names one of its attributes: a gap that comes by way of a postcode is still its gap.
    """
    try:
        population, metric = metric.tallied(population, "A search")
    except InputError:
        return _redundant_by_overlap(population, [*causes, *others])
    standing = [each.slice for each in causes][:_MOST_CAUSES]
    protected, folded = set(population.roles.protected), {}
    everyone = metric_sums(metric, count_cells(population, ()).tally)
    threshold = critical_value(max(len(causes) + len(others), 1))
    waiting = [each.slice for each in sorted(others, key=_evidence, reverse=True)][:_MOST_TESTED]
    for start in range(0, len(waiting), _AT_ONCE):
        batch = waiting[start : start + _AT_ONCE]
        sums, inside = _overlaps(population, metric, [*standing, *batch], everyone)
        people = metric.from_sums(sums.T).n
        for group in batch:
            own, is_protected = inside[group], group.keys() <= protected
            related = [c for c in standing if not is_protected or c.keys() & group.keys()]
            shared = {cause: people @ (own & inside[cause]) for cause in related}
            alone = _excess(metric, sums, own, [])
            if abs(alone) < _STANDS_OUT:
                continue
            if any(shared.values()):
                left = _excess(metric, sums, own, [inside[c] for c in related]) * np.sign(alone)
                if left < min(threshold, _FADES_TO * abs(alone)):
                    folded[group] = max(
                        related, key=lambda c: shared[c] / (people @ (own | inside[c]))
                    )
                    continue
            if len(standing) < _MOST_CAUSES:
                standing.append(group)
    return folded


def _shifted_ranges(population: Population, ranked: Sequence[Finding[Any]]) -> dict[Slice, Slice]:
    """Each finding that overlaps an earlier one on the same columns, with that one.

    A harm that grows with age stands out for "under 25", and then again for "under 30".
    """
    standing: list[Slice] = []
    folded = {}
    for group in (finding.slice for finding in ranked[:_MOST_TESTED]):
        for cause in standing:
            if cause.keys() == group.keys() and _overlap(population, cause, group):
                folded[group] = cause
                break
        else:
            standing.append(group)
    return folded


def _overlap(population: Population, one: Slice, other: Slice) -> bool:
    """Two different values of a column share nobody, and need no pass over the rows."""
    differing = [column for column in one if one[column] != other[column]]
    if any({one[c], other[c]} <= set(population.attribute(c).values) for c in differing):
        return False
    return bool((population.inside(one) & population.inside(other)).any())


def _redundant_by_overlap(
    population: Population, findings: Sequence[Finding[Any]]
) -> dict[Slice, Slice]:
    """For a metric that cannot be stratified: those that lie mostly inside a stronger one."""
    standing: dict[Slice, Flags] = {}
    protected, folded = set(population.roles.protected), {}
    for finding in sorted(findings, key=_evidence, reverse=True)[:_MOST_TESTED]:
        group, own = finding.slice, population.inside(finding.slice)
        for cause, rows in standing.items():
            is_related = not group.keys() <= protected or cause.keys() & group.keys()
            if is_related and 2 * population.people_in(own & rows) > population.people_in(own):
                folded[group] = cause
                break
        else:
            if len(standing) < _MOST_CAUSES:
                standing[group] = own
    return folded


def _evidence(finding: Finding[Any]) -> float:
    """About the square of the gap in standard errors, but for a factor that all share."""
    gap = 0.0 if finding.gap is None else finding.gap.value or 0.0
    return gap**2 * (finding.n or 0)


def _overlaps(
    population: Population, metric: Metric, groups: Sequence[Slice], everyone: Floats
) -> tuple[Floats, dict[Slice, Flags]]:
    """The sums for each pattern of belonging to the groups, and the patterns inside each group."""
    (counted,) = count(population, [()], [population.conditions(each) for each in groups])
    marked = metric_sums(metric, Tally(counted.sums))
    sums = np.hstack([everyone - marked.sum(axis=1, keepdims=True), marked])
    patterns = np.append(0, counted.marks)
    return sums, {group: (patterns >> bit) & 1 == 1 for bit, group in enumerate(groups)}


def _excess(metric: Metric, sums: Floats, own: Flags, causes: Sequence[Flags]) -> float:
    keys = sum((each.astype(np.int64) << bit for bit, each in enumerate(causes)), own * 0)
    stratum = np.unique(keys, return_inverse=True)[1]
    strata, inside = (
        np.array([np.bincount(stratum, row) for row in part], dtype=float)
        for part in (sums, sums * own)
    )
    return float(excess_in_strata(metric, inside[:, :, np.newaxis], strata)[0])


def _row_numbers(population: Population) -> Floats:
    """Random whole numbers, whose exact sum tells one set of rows from another."""

    def draw() -> Floats:
        rows = len(population.outcome)
        return np.random.default_rng(SEED).integers(1, 2**52 // rows, rows).astype(float)

    return population.derive("row numbers", draw)


def _cell_signatures(population: Population, depth: int) -> dict[Slice, float]:
    signatures: dict[Slice, float] = {}
    for family in families(population, depth):
        for grouping, cells in family.items():
            cell = cell_of_each_row(population, grouping) + 1
            sums = np.bincount(cell, _row_numbers(population), len(cells) + 1)[1:]
            signatures |= zip(cells.slices, sums.tolist(), strict=True)
    return signatures
