"""The answer, before any table: what was found, and how sure that is."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Protocol, TypeVar

from fairvis.analyses.groups.audit import cleared_share
from fairvis.analyses.groups.details import GroupFinding
from fairvis.analyses.groups.missing import BLANK_DECISIONS, absences_in
from fairvis.analyses.groups.pooling import HIDDEN_BY_POOLING, MADE_BY_POOLING
from fairvis.analyses.groups.sentences import is_weighed, pay_share, rare_harm_phrase
from fairvis.core.findings import Doubt, Finding, Verdict, Withholds, severity_rank
from fairvis.core.slices import Slice, reference_label
from fairvis.core.text import counted, joined, listed, percent, quoted
from fairvis.data.estimated import ESTIMATED_GROUPS
from fairvis.data.payroll import sexes_of
from fairvis.data.population import Population
from fairvis.metrics.catalogue import SELECTION_RATE, unit_in
from fairvis.metrics.metric import metric_phrase

F = TypeVar("F", bound=Finding[Any])

NO_LIMIT = "No limit is set, so no group passes or fails. A policy can set one."
NO_RAW_LIMIT = "The policy sets no limit on the raw gap."

_ALL_WITHIN = "Every group that could be judged is within the limits"
_MOST_REASONS = 3
_WIDE_GAP = 0.05


class Judged(Protocol):
    @property
    def slice(self) -> Slice: ...
    @property
    def verdict(self) -> Verdict | None: ...


def worst_first(findings: Iterable[F]) -> list[F]:
    """Failures, confirmed gaps, open cases, the rest, too-small cells; each by its surest gap."""

    def place(finding: F) -> tuple[int, float]:
        if finding.flagged:
            assert finding.gap is not None
            least = min(abs(finding.gap.low or 0), abs(finding.gap.high or 0))
            return (0 if finding.verdict is Verdict.FAIL else 1), -least
        if finding.too_few:
            return 4, -(finding.n or 0)
        return (2 if finding.verdict is Verdict.INCONCLUSIVE else 3), 0

    return sorted(findings, key=place)


def most_worrying(findings: Iterable[F]) -> list[F]:
    """The flagged findings. Of two failures the simpler group leads: it is the wider harm."""
    flagged = worst_first(finding for finding in findings if finding.flagged)
    return sorted(flagged, key=lambda f: (f.verdict is not Verdict.FAIL, len(f.slice)))


def leading(judged: Sequence[F], most: int = 3) -> list[F]:
    """The findings to read first: the worst of each attribute, in the order the user gave them.

    An intersection leads only where none of its attributes is as worrying alone.
    """
    order = list(dict.fromkeys((finding.metric, *finding.slice) for finding in judged))
    chosen: list[F] = []
    for finding in sorted(
        most_worrying(judged),
        key=lambda f: (
            f.verdict is not Verdict.FAIL,
            bool(getattr(f.details, "is_difference", False)),
            len(f.slice),
            order.index((f.metric, *f.slice)) * (len(f.slice) == 1),
        ),
    ):
        if all(earlier.slice.keys().isdisjoint(finding.slice) for earlier in chosen):
            chosen.append(finding)
    # Without limits no metric outranks another, so each that has a gap is heard.
    for finding in most_worrying(judged):
        if finding.verdict is None and all(finding.metric != each.metric for each in chosen):
            chosen.append(finding)
    return chosen[:most]


def in_table_order(findings: Iterable[GroupFinding], most: int) -> list[GroupFinding]:
    """The reference, then the worst first: `most` of them, but every flagged one."""
    ordered = sorted(worst_first(findings), key=lambda finding: not finding.details.is_reference)
    return [finding for place, finding in enumerate(ordered) if place < most or finding.flagged]


def verdict_counts(judged: Iterable[Judged]) -> dict[Verdict, int]:
    """How many groups got each verdict. Over several metrics, a group has its least comforting."""
    worst: dict[Slice, Verdict] = {}
    for finding in judged:
        if finding.verdict is not None:
            so_far = worst.get(finding.slice, Verdict.PASS)
            worst[finding.slice] = min(so_far, finding.verdict, key=severity_rank)
    counts = Counter(worst.values())
    return {verdict: counts[verdict] for verdict in Verdict}


def headline(
    judged: Sequence[Finding[Any]], population: Population | None = None, *, named: bool = True
) -> str:
    """The answer on the findings that a rule applies to. It never says that all is fair."""
    return " ".join(headline_parts(judged, population, named=named))


def headline_parts(
    judged: Sequence[Finding[Any]], population: Population | None = None, *, named: bool = True
) -> list[str]:
    """The sentence to set large, and then whatever it would mislead without.

    Given the `population`, that includes how many of its people are cleared, unless a group fails:
    nobody takes that answer for a pass.
    """
    cleared = (
        None if population is None or has_failure(judged) else cleared_share(population, judged)
    )
    if is_unruled(judged):
        usual = _without_limits(judged, named)
        leads = [usual] if population is None or not named else _on_pay(judged, population, usual)
        return [*leads, *qualifiers(judged, None)]
    lead, *rest = *_verdict_sentences(judged, named), *qualifiers(judged, cleared)
    # Where all pass, a wide sure gap is the news.
    if lead.startswith(_ALL_WITHIN) and (widest := _widest_within(judged)) and _is_wide(widest):
        gap = _sure_gap(widest)
        return [f"{lead} {gap}", *(sentence for sentence in rest if sentence != gap)]
    return [lead, *rest]


def _on_pay(judged: Sequence[Finding[Any]], population: Population, lead: str) -> list[str]:
    """A sure gap between women and men leads, as money and as a share of men's pay."""
    if population.pay is None or (sexes := sexes_of(population)) is None:
        return [lead]
    women, men = ([Slice({sexes.column: v}) for v in own] for own in (sexes.women, sexes.men))
    theirs = [f for f in judged if f.slice in women and f.reference in men and is_weighed(f)]
    if len(women) > 1 or not theirs:
        return [lead]
    finding = next((each for each in theirs if each.confirmed), theirs[0])
    share, unit = pay_share(finding) or 0.0, unit_in(finding)
    figures = (
        f"{unit.noun.lower()} {population.pay.noun} is {unit.value(finding.value or 0)}, against "
        f"{unit.value(finding.details.reference_value)} for men"
    )
    if not finding.confirmed:
        return [lead, f"Women's {figures}."]
    said = f"Women are paid {abs(share):.1%} less than men: their {figures}."
    others = any(each.flagged and each.slice not in women for each in judged)
    return [said, lead] if others else [said]


def qualifiers(judged: Sequence[Finding[Any]], cleared: float | None) -> Iterator[str]:
    """The reasons for doubt, a sure gap that is within the limit, and the share who are cleared."""
    yield from (doubt.reason for doubt, _ in _cited(judged))
    if not has_failure(judged) and (widest := _widest_within(judged)):
        yield _sure_gap(widest)
    if cleared is None or cleared >= 1:
        return
    if cleared > 0 and any(finding.verdict is Verdict.PASS for finding in judged):
        yield f"The groups within the limits cover {percent(cleared)} of the people."
    else:
        yield "No group could be cleared."


def has_failure(judged: Iterable[Finding[Any]]) -> bool:
    return any(finding.verdict is Verdict.FAIL for finding in judged)


def _cited(judged: Sequence[Finding[Any]]) -> list[tuple[Doubt, Finding[Any]]]:
    """The doubts that the headline gives, one of each kind, with a finding that each touches."""
    doubts: dict[str, tuple[Doubt, Finding[Any]]] = {}
    failed = {finding.slice for finding in judged if finding.verdict is Verdict.FAIL}
    for finding in sorted(judged, key=lambda f: (len(f.slice), not f.is_withheld, not f.flagged)):
        for doubt in finding.doubts:
            # Beside a failure, a doubt about a crossing or a failed group is left to its own row.
            is_aside = (failed and len(doubt.slice) > 1) or doubt.slice in failed
            if _bears_on(doubt, finding) and (finding.verdict is Verdict.FAIL or not is_aside):
                doubts.setdefault(doubt.code, (doubt, finding))
    barring = sorted(doubts.values(), key=lambda pair: pair[0].withholds is Withholds.NOTHING)
    return barring[:_MOST_REASONS]


def warnings_told(judged: Sequence[Finding[Any]], population: Population) -> set[str]:
    """The warnings about the data that the headline gives already, as the reasons for doubts."""
    cited = _cited(judged)
    changes = [each for each in population.changes if any(each.doubt == x for x, _ in cited)]
    told = {*map(str, changes), *(change.text for change in changes)}
    for doubt, finding in (pair for pair in cited if pair[0].code == BLANK_DECISIONS):
        absences = [x for x in absences_in(population) if x.group.keys() == finding.slice.keys()]
        if doubt.slice and doubt.withholds is Withholds.PASS:
            told.update(str(each) for each in absences if each.group == doubt.slice)
        elif len(absences) == 1:
            # The blanks are those of whoever the group is compared with.
            told.add(str(absences[0]))
    return told


def _bears_on(doubt: Doubt, finding: Finding[Any]) -> bool:
    if doubt.withholds is Withholds.NOTHING or finding.is_withheld or finding.value is None:
        return True
    return finding.verdict is None and finding.reference is not None


def _phrase(finding: Finding[Any]) -> str:
    unit = unit_in(finding)
    return metric_phrase(finding.metric) if unit.currency is None else f"{unit.noun.lower()} pay"


def _gap_of(finding: Finding[Any]) -> float:
    return (finding.gap and finding.gap.value) or 0.0


def _widest_within(judged: Sequence[Finding[Any]]) -> Finding[Any] | None:
    """The widest confirmed gap that is within the limit, among the simplest groups with one."""
    within = [f for f in judged if f.confirmed and f.verdict is Verdict.PASS and f.reference]
    return min(within, key=lambda f: (len(f.slice), -abs(_gap_of(f))), default=None)


def _is_wide(finding: Finding[Any]) -> bool:
    is_slight = unit_in(finding).is_share and abs(_gap_of(finding)) < _WIDE_GAP
    return not is_slight or bool(rare_harm_phrase(finding))


def _sure_gap(finding: Finding[Any]) -> str:
    assert finding.reference is not None
    gap, whom = _gap_of(finding), reference_label(finding.reference)
    whom = quoted(whom) if isinstance(finding.reference, Slice) else whom
    who, size = quoted(finding.slice.label), unit_in(finding).size(gap)
    if finding.metric == SELECTION_RATE:
        # "Behind" holds whether the good outcome or the bad one is told.
        said = f"{who} is {size} behind {whom}"
    else:
        side = "above" if gap > 0 else "below"
        said = f"the {_phrase(finding)} of {who} is {size} {side} that of {whom}"
    if often := rare_harm_phrase(finding):
        said += f", so the bad outcome falls on it {often}"
    return f"There is a sure gap, though within the limit: {said}."


def _verdict_sentences(judged: Sequence[Finding[Any]], named: bool) -> Iterator[str]:
    """The worst that can be said, and any small group with decisive evidence."""
    flagged = most_worrying(judged)
    failing = _slices(f for f in flagged if f.verdict is Verdict.FAIL)
    unsure = _slices(f for f in flagged if f.verdict is Verdict.INCONCLUSIVE)
    small = [each for each in _slices(f for f in flagged if f.too_few) if each not in failing]

    def names(groups: Sequence[Slice]) -> str:
        return f": {listed((group.label for group in groups), most=3)}" if named else ""

    if failing:
        who = _groups(len(failing), "is", "are")
        explained = {f.slice for f in flagged if _has(f, MADE_BY_POOLING)}
        how = " overall, though not like for like" if explained >= set(failing) else ""
        yield f"{who} treated worse than the limits allow{how}{names(failing)}."
    elif unsure and all(f.is_withheld for f in flagged if f.verdict is Verdict.INCONCLUSIVE):
        who = _groups(len(unsure), "is", "are")
        yield f"{who} surely treated worse, and cannot be cleared{names(unsure)}."
    elif unsure:
        who = _groups(len(unsure), "is", "are")
        yield f"{who} surely treated worse, and may be beyond the limits{names(unsure)}."
    if small:
        verb = "is" if len(small) == 1 else "are"
        more = " more" if failing or unsure else ""
        yield (
            f"{counted(len(small), f'{more} group'.strip())} {verb} surely treated worse, though "
            f"too small for a verdict{names(small)}."
        )
    behind = _slices(f for f in judged if f.is_withheld and _has(f, HIDDEN_BY_POOLING))
    if behind and not (failing or unsure or small):
        who = _groups(len(behind), "is", "are")
        yield f"{who} treated worse like for like, and cannot be cleared{names(behind)}."
    elif not (failing or unsure or small):
        yield _nothing_found(judged, names(_slices(f for f in judged if f.is_withheld)))
    if not failing and (gaps := _gaps_sentence([f for f in judged if f.verdict is None], named)):
        yield f"{gaps} No limit is set for that."


def _nothing_found(judged: Sequence[Finding[Any]], withheld_names: str) -> str:
    _, open_, _, few = verdict_counts(ruled_among(judged)).values()
    if withheld := [finding for finding in judged if finding.is_withheld]:
        groups = counted(len(_slices(withheld)), "group")
        codes = {doubt.code for finding in withheld for doubt in finding.doubts}
        if codes == {ESTIMATED_GROUPS} and not any(finding.confirmed for finding in withheld):
            return f"No gap is seen in the estimates, but {groups} cannot be cleared."
        return f"No verdict can be given for {groups}{withheld_names}."
    if open_:
        return (
            f"No group is surely outside the limits, but for {counted(open_, 'group')} it is too "
            "early to tell."
        )
    if any(finding.verdict is Verdict.PASS for finding in judged):
        unjudged = f", but {_groups(few, 'has', 'have')} too few people to judge" if few else ""
        return f"{_ALL_WITHIN}{unjudged}."
    return "Nothing could be judged: there are too few people to compare any two groups."


def _has(finding: Finding[Any], code: str) -> bool:
    return any(doubt.code == code for doubt in finding.doubts)


def _slices(findings: Iterable[Finding[Any]]) -> list[Slice]:
    return sorted(dict.fromkeys(finding.slice for finding in findings), key=len)


def is_unruled(judged: Sequence[Finding[Any]]) -> bool:
    """Whether groups were compared, and none of them against a limit."""
    compared = [f for f in judged if f.reference is not None and not f.too_few]
    return bool(compared) and all(finding.verdict is None for finding in compared)


def _without_limits(judged: Sequence[Finding[Any]], named: bool) -> str:
    if gaps := _gaps_sentence(judged, named):
        return gaps
    _, compared, few = gap_counts(judged)
    unjudged = f", and {_groups(few, 'has', 'have')} too few people to judge" if few else ""
    return (
        f"No gap is confirmed for the {counted(compared, 'group')} compared{unjudged}. The "
        "intervals show how large a gap could still be."
    )


def _gaps_sentence(findings: Sequence[Finding[Any]], named: bool) -> str:
    """The confirmed gaps. Those in a class's rate may be no harm, so they are differences."""
    if not (flagged := most_worrying(findings)):
        return ""
    harmed = [finding for finding in flagged if not finding.details.is_difference]
    names = [group.label for group in dict.fromkeys(f.slice for f in harmed or flagged)]
    titles = list(dict.fromkeys(_phrase(finding) for finding in harmed or flagged))
    what = joined(titles if len(titles) <= 3 else [*titles[:2], f"{len(titles) - 2} more metrics"])
    how = (
        _groups(len(names), "is", "are") + f" surely treated {'worse' if harmed else 'differently'}"
    )
    who = f": {listed(names, most=3)}" if named else ""
    return f"{how}, by the {what}{who}."


def gap_counts(judged: Sequence[Finding[Any]]) -> tuple[int, int, int]:
    """Without limits: the groups with a confirmed gap, with none, and with too few people."""
    confirmed = {finding.slice for finding in judged if finding.confirmed}
    compared = {f.slice for f in judged if f.reference is not None and not f.too_few}
    few = {f.slice for f in judged} - {f.slice for f in judged if not f.too_few} - confirmed
    return len(confirmed), len(compared - confirmed), len(few)


def ruled_among(judged: Sequence[F]) -> list[F]:
    """The findings of the metrics on which some group got a verdict against a limit."""
    ruled = {f.metric for f in judged if f.verdict is not None and not f.too_few}
    return [finding for finding in judged if finding.metric in ruled or not ruled]


def _groups(count: int, one: str, many: str) -> str:
    return f"{counted(count, 'group')} {one if count == 1 else many}"
