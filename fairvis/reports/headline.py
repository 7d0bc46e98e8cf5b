"""The answer, before any table: what was found, and how sure that is."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, Protocol, TypeVar

from fairvis.core.findings import Finding, Verdict
from fairvis.core.slices import Slice
from fairvis.core.text import counted, joined, listed
from fairvis.metrics.metric import metric_phrase
from fairvis.subgroups.details import GroupFinding

F = TypeVar("F", bound=Finding[Any])

NO_LIMIT = "No limit is set, so no group passes or fails. A policy can set one."


class Judged(Protocol):
    @property
    def slice(self) -> Slice: ...
    @property
    def verdict(self) -> Verdict | None: ...


def worst_first(findings: Iterable[F]) -> list[F]:
    """Failures, confirmed gaps, open cases, the rest, too-small cells; each by its surest gap."""

    def place(finding: F) -> tuple[int, float]:
        if finding.too_few:
            return 4, -(finding.n or 0)
        if finding.flagged:
            assert finding.gap is not None
            least = min(abs(finding.gap.low or 0), abs(finding.gap.high or 0))
            return (0 if finding.verdict is Verdict.FAIL else 1), -least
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
    order = (Verdict.FAIL, Verdict.INCONCLUSIVE, Verdict.INSUFFICIENT_DATA, Verdict.PASS)
    worst: dict[Slice, Verdict] = {}
    for finding in judged:
        if finding.verdict is not None:
            so_far = worst.get(finding.slice, Verdict.PASS)
            worst[finding.slice] = min(so_far, finding.verdict, key=order.index)
    counts = Counter(worst.values())
    return {verdict: counts[verdict] for verdict in Verdict}


def headline(judged: Sequence[Finding[Any]], *, named: bool = True) -> str:
    """One sentence on the findings that a rule applies to. It never says that all is fair."""
    if is_unruled(judged):
        return _without_limits(judged, named)
    failing, open_, _, few = verdict_counts(ruled_among(judged)).values()
    passing = any(finding.verdict is Verdict.PASS for finding in judged)
    confirmed = len({f.slice for f in judged if f.flagged and f.verdict is not None})
    unlimited = _gaps_sentence([finding for finding in judged if finding.verdict is None], named)
    unlimited = f" {unlimited} No limit is set for that." if unlimited else ""
    if failing:
        worst = (f.slice.label for f in most_worrying(judged) if f.verdict is Verdict.FAIL)
        names = f": {listed(dict.fromkeys(worst), most=3)}" * named
        return f"{_groups(failing, 'is', 'are')} treated worse than the limits allow{names}."
    if confirmed:
        return (
            f"{_groups(confirmed, 'is', 'are')} surely treated worse, but it is too early to tell "
            "whether by more than the limits allow."
        )
    if open_:
        return (
            f"No group is surely outside the limits, but for {counted(open_, 'group')} it is too "
            f"early to tell.{_screened(judged)}{unlimited}"
        )
    if passing:
        unjudged = f", but {_groups(few, 'has', 'have')} too few people to judge" if few else ""
        return (
            f"Every group that could be judged is within the limits{unjudged}.{_screened(judged)}"
            f"{unlimited}"
        )
    return "Nothing could be judged: there are too few people to compare any two groups."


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
    names = list(dict.fromkeys(finding.slice.label for finding in harmed or flagged))
    titles = list(dict.fromkeys(metric_phrase(finding.metric) for finding in harmed or flagged))
    what = joined(titles if len(titles) <= 3 else [*titles[:2], f"{len(titles) - 2} more metrics"])
    how = (
        _groups(len(names), "is", "are") + f" surely treated {'worse' if harmed else 'differently'}"
    )
    return f"{how}, by the {what}" + f": {listed(names, most=3)}" * named + "."


def gap_counts(judged: Sequence[Finding[Any]]) -> tuple[int, int, int]:
    """Without limits: the groups with a confirmed gap, with none, and with too few people."""
    confirmed = {finding.slice for finding in judged if finding.confirmed}
    compared = {f.slice for f in judged if f.reference is not None and not f.too_few}
    few = {f.slice for f in judged} - {f.slice for f in judged if not f.too_few}
    return len(confirmed), len(compared - confirmed), len(few)


def ruled_among(judged: Sequence[F]) -> list[F]:
    """The findings of the metrics on which some group got a verdict against a limit."""
    ruled = {f.metric for f in judged if f.verdict is not None and not f.too_few}
    return [finding for finding in judged if finding.metric in ruled or not ruled]


def _screened(judged: Sequence[Finding[Any]]) -> str:
    """A group can pass against the reference while a smaller group does far better than it."""
    screens = (f.details.four_fifths for f in judged if f.verdict is Verdict.PASS)
    if not (below := [screen for screen in screens if screen and screen.below]):
        return ""
    return (
        f" But {_groups(len(below), 'that passes is', 'that pass are')} under four fifths of the "
        f"rate of {listed(dict.fromkeys(screen.highest.label for screen in below), 'or', most=2)}."
    )


def _groups(count: int, one: str, many: str) -> str:
    return f"{counted(count, 'group')} {one if count == 1 else many}"
