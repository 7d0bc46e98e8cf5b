"""The paired change in every metric and in every gap, within one 5% risk for the run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from fairvis.analyses.compare.pairing import PairedRows, pair
from fairvis.analyses.compare.reading import Version
from fairvis.analyses.compare.result import Change, ChangeDetails, GapChange, VersionComparison
from fairvis.analyses.compare.sentences import summary
from fairvis.analyses.groups.audit import audit_metric
from fairvis.analyses.groups.by_row import Known, RowGrouping, crossed, families
from fairvis.analyses.groups.compare import LEADING_SHARE, leading_names
from fairvis.analyses.groups.details import GroupFinding, reference_of
from fairvis.analyses.groups.missing import BLANK_DECISIONS
from fairvis.core.arrays import Flags, Floats
from fairvis.core.findings import UNDEFINED, Doubt, Estimate, Finding, Verdict, Withholds
from fairvis.core.progress import Progress
from fairvis.core.settings import LARGE_SHARE, Settings
from fairvis.core.slices import REST, Reference, Slice
from fairvis.core.text import counted, quoted
from fairvis.data.attributes import UNKNOWN, UNKNOWN_NAME
from fairvis.data.table import Change as Note
from fairvis.data.table import FileDoubt, doubting
from fairvis.metrics.catalogue import SELECTION_RATE, shares_of
from fairvis.metrics.metric import Share
from fairvis.stats.intervals import Interval, critical_value, mcnemar, mover_gap
from fairvis.stats.paired import PairedShares, PairedSums

ACCURACY = "accuracy"
# How the 5% is shared: the gaps, everyone's selection rate and accuracy, and the groups' own gains.
_FOR_GAPS, _FOR_EVERYONE, _FOR_GAINS = 0.7, 0.15, 0.15
# Fewer people than this cannot show a change, and so take no part of the risk.
_FEWEST_TESTED = 10
# Two versions of one system do not go against each other this much.
_OPPOSED = -0.3
_Audited = Mapping[Slice, GroupFinding]


@dataclass(frozen=True, eq=False)
class _Table:
    """One grouping's sums, and for each group its people who gain, lose, or lack one decision."""

    slices: tuple[Slice, ...]
    sums: PairedSums
    gained: Floats
    lost: Floats
    blank: Floats

    @property
    def is_known(self) -> Flags:
        return np.array([UNKNOWN_NAME not in each.values() for each in self.slices], dtype=bool)


@dataclass(frozen=True, eq=False)
class _Run:
    pairs: PairedRows
    settings: Settings
    families: list[list[_Table]]

    @classmethod
    def of(cls, pairs: PairedRows, settings: Settings) -> "_Run":
        def table(grouping: RowGrouping) -> _Table:
            gained, lost = (grouping.total(pairs.count * (pairs.gains == way)) for way in (1, -1))
            blank = grouping.total(pairs.people * pairs.is_blank.any(axis=0))
            return _Table(grouping.slices, pairs.sums(grouping), gained, lost, blank)

        everyone, _, *deeper = families(pairs.groups, settings.depth)
        singles = [crossed([_with_unknown(each)]) for each in pairs.groups]
        every = (everyone, singles, *deeper)
        return cls(pairs, settings, [[table(g) for g in each if g.slices] for each in every])

    def comparisons(self, tests: float, share: float) -> int:
        if self.settings.correction == "none":
            return 1
        return ceil(max(tests, 1) * self.settings.looks / share - 1e-9)


def compare_versions(
    before: Version, after: Version, settings: Settings, progress: Progress
) -> VersionComparison:
    pairs, settings = pair(before, after), replace(settings, settles=False)
    old, new = (shares_of(each.population) for each in (before, after))
    metrics = {name: each.for_any_decision() for name, each in old.items() if name != "base_rate"}
    metrics = {n: each for n, each in metrics.items() if not (each.undefined or new[n].undefined)}
    leading = [name for name in leading_names(before.population, settings) if name in metrics]
    leading = list(dict.fromkeys((*leading, SELECTION_RATE)))
    run = _Run.of(pairs, settings)
    worst = _Run.of(pairs.counting_blanks(), settings) if pairs.is_blank.any() else None
    standing = (*before.population.doubts, *after.population.doubts, *_opposed(run, before, after))
    findings: list[Change] = []
    for done, (name, metric) in enumerate(metrics.items()):
        progress(done / len(metrics), metric.title)
        audits = tuple(
            {f.slice: f for f in audit_metric(version.population, own[name], settings).judged}
            for version, own in ((before, old), (after, new))
        )
        risk = _FOR_GAPS * _share_of(metric, metrics, leading) / (len(run.families) - 1)
        own_findings = list(_findings(run, metric, audits, risk))
        if worst is not None:
            others = _findings(worst, metric, audits, risk)
            own_findings = list(_surviving(own_findings, list(others), run, before, after))
        for finding in (_doubted(each, standing) for each in own_findings):
            findings.append(replace(finding, summary=summary(finding, metric)))
    return VersionComparison(before, after, pairs, metrics, tuple(leading), tuple(findings))


def _share_of(metric: Share, metrics: Mapping[str, Share], leading: Sequence[str]) -> float:
    """Its part of the risk for gaps. Complements, such as hits and misses, are one test."""

    def test(each: Share) -> tuple[frozenset[int], frozenset[int]]:
        harmed = each.counted if each.higher_is_worse else each.among - each.counted
        return frozenset(each.among), frozenset(harmed)

    first = {test(metrics[name]) for name in leading}
    others = set(map(test, metrics.values())) - first
    if test(metric) in first:
        return (LEADING_SHARE if others else 1) / len(first)
    return (1 - LEADING_SHARE) / len(others)


def _with_unknown(attribute: Known) -> Known:
    """People of unknown group can lose like any others."""
    codes = np.where(attribute.of_row == UNKNOWN, len(attribute.groups), attribute.of_row)
    return Known(attribute.name, [*attribute.groups, UNKNOWN_NAME], codes)


def _findings(
    run: _Run, metric: Share, audits: Sequence[_Audited], risk: float
) -> Iterator[Change]:
    for family in filter(None, run.families):
        shares = [run.pairs.shares(table.sums, metric) for table in family]
        tested = [each.size.min(axis=0) >= _FEWEST_TESTED - 1e-6 for each in shares]
        own_tests = None
        if not family[0].slices[0]:
            if metric.name in (SELECTION_RATE, ACCURACY):
                own_tests = run.comparisons(2, _FOR_EVERYONE)
        elif metric.name == SELECTION_RATE:
            groups = sum(int(each.sum()) for each in tested)
            own_tests = run.comparisons(groups, _FOR_GAINS / (len(run.families) - 1))
        pairs = sum(map(_possible_pairs, shares, tested, [run.settings] * len(family)))
        for table, own, is_tested in zip(family, shares, tested, strict=True):
            changes = _own_changes(run, table, metric, own, is_tested, own_tests, audits)
            gaps = _Gaps(run, table, metric, own, is_tested, run.comparisons(pairs, risk), audits)
            yield from gaps.added_to(list(changes))


def _possible_pairs(shares: PairedShares, is_tested: Flags, settings: Settings) -> int:
    """The data chooses the reference, so every pair that it could have led to is allowed for."""
    groups, rows = int(is_tested.sum()), shares.rows[0]
    if settings.reference == REST and groups > 2:
        return groups
    large = max(int((is_tested & (rows >= LARGE_SHARE * rows.sum())).sum()), 1)
    return max(large * (groups - 1) - large * (large - 1) // 2, 0)


def _own_changes(
    run: _Run,
    table: _Table,
    metric: Share,
    shares: PairedShares,
    is_tested: Flags,
    tests: int | None,
    audits: Sequence[_Audited],
) -> Iterator[Change]:
    """Each group against itself. Without a number of `tests`, the change is only described."""
    change = shares.change(critical_value(tests or 1))
    harm, pairs = metric.harm(change), run.pairs
    before, after = (side.estimates() for side in shares.sides(critical_value()))
    p_values = mcnemar(table.lost, table.gained)
    for at, (group, estimate) in enumerate(zip(table.slices, change.estimates(), strict=True)):
        old, new = (audit.get(group) for audit in audits)
        way = "worse" if harm.low[at] > 0 else "better" if harm.high[at] < 0 else None
        details = ChangeDetails(
            before=(before[at] or UNDEFINED).value,
            after=(after[at] or UNDEFINED).value,
            own_change=way if tests and is_tested[at] else None,
            verdict_before=None if old is None else old.verdict,
            verdict_after=None if new is None else new.verdict,
        )
        if metric.name == SELECTION_RATE:
            is_plain = pairs.weight is None and pairs.person is None
            details = replace(
                details,
                gained=round(table.gained[at]),
                lost=round(table.lost[at]),
                blank=round(table.blank[at]),
                p_value=float(p_values[at]) if is_plain else None,
            )
        sizes = shares.rows if old and new else shares.size
        is_few = sizes[:, at].min() < run.settings.min_cell - 1e-6
        is_few = is_few or any(each.too_few for each in (old, new) if each)
        estimate = estimate or UNDEFINED
        yield Finding(
            check="version_change",
            slice=group,
            metric=metric.name,
            n=round(shares.rows[:, at].min()),
            value=estimate.value,
            low=estimate.low,
            high=estimate.high,
            verdict=Verdict.INSUFFICIENT_DATA if is_few else None,
            summary="",
            details=details,
        )


@dataclass(frozen=True, eq=False)
class _Gaps:
    run: _Run
    table: _Table
    metric: Share
    shares: PairedShares
    is_tested: Flags
    comparisons: int
    audits: Sequence[_Audited]

    def added_to(self, changes: list[Change]) -> Iterator[Change]:
        table, plain, z = self.table, critical_value(), critical_value(self.comparisons)
        if (reference := self._reference()) is None:
            yield from changes
            return
        size, places = len(changes), np.arange(len(changes))
        if isinstance(reference, Slice):
            places = np.where(places == (at := table.slices.index(reference)), at, size + at)
        sums = PairedSums.joined([table.sums.rests(table.is_known), table.sums])[places]
        own, other = self.shares, self.run.pairs.shares(sums, self.metric)
        gaps = list(map(mover_gap, own.sides(plain), other.sides(plain)))
        change = mover_gap(own.change(z), other.change(z))
        harm, old, new = map(self.metric.harm, (change, *gaps))
        is_behind = self.metric.harm(mover_gap(own.sides(z)[1], other.sides(z)[1])).low > 0
        ours, theirs = (self.metric.harm(each.change(plain)) for each in (own, other))
        levels_down = (theirs.low > 0) & (ours.high >= 0)
        is_tested = self.is_tested & (other.size.min(axis=0) >= _FEWEST_TESTED - 1e-6)
        estimates = zip(changes, *(each.estimates() for each in (change, *gaps)), strict=True)
        for at, (finding, moved, *sides) in enumerate(estimates):
            against = reference
            if finding.slice == reference:
                finding = replace(finding, details=replace(finding.details, is_reference=True))
                # A named reference that is itself behind is held against everyone else.
                judged, against = self.audits[1].get(finding.slice), REST
                if judged is None or judged.reference != REST or not judged.confirmed:
                    yield finding
                    continue
            trend = _trend(harm, old, new, is_behind, at) if is_tested[at] else GapChange.UNSURE
            audited = (audit.get(finding.slice) for audit in self.audits)
            first, second = map(_as_audited, sides, audited, [against] * 2)
            details = replace(
                finding.details,
                gap_before=first,
                gap_after=second,
                trend=trend,
                levels_down=trend is GapChange.NARROWS and bool(levels_down[at]),
                comparisons=self.comparisons,
            )
            yield replace(
                finding, reference=against, gap=moved, confirmed=trend.is_worse, details=details
            )

    def _reference(self) -> Reference | None:
        """The old audit's, unless the new one shows some group to be behind another reference."""
        slices = self.table.slices
        old, new = ([audit[each] for each in slices if each in audit] for audit in self.audits)
        order = (new, old) if any(each.confirmed for each in new) else (old, new)
        is_there = dict(zip(slices, self.shares.rows.min(axis=0) > 0, strict=True))
        chosen = (each for each in map(reference_of, order) if each is not None)
        return next((it for it in chosen if not isinstance(it, Slice) or is_there.get(it)), None)


def _trend(change: Interval, old: Interval, new: Interval, is_behind: Flags, at: int) -> GapChange:
    """All three are signed so that above zero is worse for the group."""
    before, after = old.value[at], new.value[at]
    if change.high[at] < 0:
        return GapChange.NARROWS if before > 0 and before > -after else GapChange.LEAD_GROWS
    if not change.low[at] > 0:
        return GapChange.UNSURE
    if old.high[at] < 0 and is_behind[at]:
        return GapChange.REVERSES
    return GapChange.WIDENS if after > -before or is_behind[at] else GapChange.LEAD_SHRINKS


def _as_audited(
    gap: Estimate | None, audited: GroupFinding | None, reference: Reference
) -> Estimate | None:
    """The audit's own interval, wherever this is the very same gap."""
    if gap is None or audited is None or audited.gap is None or audited.reference != reference:
        return gap
    if gap.value is None or audited.gap.value is None:
        return gap
    return audited.gap if abs(gap.value - audited.gap.value) < 1e-9 else gap


def _surviving(
    findings: Sequence[Change], worst: Sequence[Change], run: _Run, before: Version, after: Version
) -> Iterator[Change]:
    """The findings, with a doubt on each that reads otherwise if blanks are the bad outcome."""
    reason = _blank_reason(run, before, after)
    for finding, other in zip(findings, worst, strict=True):
        details, theirs = finding.details, other.details
        if (details.trend or GapChange.UNSURE) != (theirs.trend or GapChange.UNSURE):
            details = replace(details, trend=GapChange.WITHHELD, levels_down=False)
        if details.own_change != theirs.own_change:
            details = replace(details, own_change="withheld")
        is_lost = finding.too_few and not other.too_few
        if is_lost and (details.blank or 0) > (finding.n or 0):
            details = replace(details, trend=GapChange.WITHHELD, own_change="withheld")
        if details is finding.details:
            yield finding
            continue
        withholds = Withholds.BOTH if details.trend is GapChange.WITHHELD else Withholds.NOTHING
        doubt = Doubt(code=BLANK_DECISIONS, reason=reason, withholds=withholds)
        yield replace(finding, details=details).doubted([doubt])


def _blank_reason(run: _Run, before: Version, after: Version) -> str:
    pairs = run.pairs
    sizes = pairs.is_blank @ pairs.people
    name = (before, after)[int(sizes.argmax())].name
    blank = pairs.people * pairs.is_blank[sizes.argmax()]
    groupings = [crossed([_with_unknown(each)]) for each in pairs.groups]
    _, most, group = max(
        (own**2 / size, own, group.label)
        for each in groupings
        for group, own, size in zip(
            each.slices, each.total(blank), each.total(pairs.people), strict=True
        )
    )
    nouns = ("person", "people") if pairs.person is None else ("row", "rows")
    return (
        f"{name[:1].upper()}{name[1:]} has no decision for {counted(sizes.max(), *nouns)} that the "
        f"other version decided, {most:,.0f} of them in {quoted(group)}. Counted as the bad "
        "outcome they change the result, so fill them in, or filter those rows out."
    )


def _opposed(run: _Run, before: Version, after: Version) -> Iterator[Doubt]:
    """Versions that mostly disagree are likelier to be written the other way round."""
    selection = shares_of(before.population)[SELECTION_RATE]
    shares = run.pairs.shares(run.families[0][0].sums, selection)
    is_sure = shares.phi[0] * np.sqrt(shares.size.min()) < -critical_value(50)
    is_meant = FileDoubt.OTHER_MODEL in before.population.roles.checked
    if shares.phi[0] < _OPPOSED and is_sure and not is_meant:
        text = (
            f"Where {before.name} says yes, {after.name} tends to say no, so nothing can be "
            "confirmed. Check that yes means the same in both."
        )
        yield from filter(None, [doubting(Note(text), FileDoubt.OTHER_MODEL, Withholds.BOTH).doubt])


def _doubted(finding: Change, doubts: Sequence[Doubt]) -> Change:
    """A change for the better is withheld as a pass is, and one for the worse as an accusation."""
    own = [each for each in doubts if each.touches(finding.slice, finding.metric)]
    details = finding.details

    def is_barred(is_worse: bool) -> bool:
        return any(each.bars_accusation if is_worse else each.bars_pass for each in own)

    if details.trend is not None and is_barred(details.trend.is_worse):
        details = replace(details, trend=GapChange.WITHHELD, levels_down=False)
    if details.own_change is not None and is_barred(details.own_change == "worse"):
        details = replace(details, own_change="withheld")
    return replace(finding, details=details).doubted(own) if own else finding
