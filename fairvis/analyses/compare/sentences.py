"""Each change, and the whole comparison, as plain sentences."""

from collections.abc import Sequence

from fairvis.analyses.compare.result import Change, GapChange, VersionComparison, told_change
from fairvis.analyses.groups.sentences import group_phrase
from fairvis.core.findings import Verdict, reasons_of
from fairvis.core.text import counted, joined, percent, points
from fairvis.metrics.catalogue import SELECTION_RATE
from fairvis.metrics.metric import Share

TREND_WORDS = {
    GapChange.WIDENS: "Gap widens",
    GapChange.REVERSES: "Falls behind",
    GapChange.NARROWS: "Gap narrows",
    GapChange.LEAD_GROWS: "Pulls ahead",
    GapChange.LEAD_SHRINKS: "Lead shrinks",
    GapChange.UNSURE: "No sure change",
    GapChange.WITHHELD: "Can't tell",
}
_MOST_NAMED = 2
_MANY_BLANKS = 0.05


def summary(finding: Change, metric: Share) -> str:
    finding, metric = told_change(finding, metric), metric.told
    details, who = finding.details, group_phrase(finding.slice)
    if details.before is None or details.after is None:
        return f"The {metric.phrase} of {who} is not known under both versions."
    said = f"The {metric.phrase} of {who} goes from {from_to(details.before, details.after)}"
    if details.trend is None or finding.reference is None or not has_gaps(finding):
        return f"{said}."
    return (
        f"{said}, and against {group_phrase(finding.reference)} {_gap_course(finding, metric)}: "
        f"{TREND_WORDS[details.trend].lower()}."
    )


def from_to(before: float, after: float, word: str = "to") -> str:
    """Two shares, with a decimal if they are close."""
    if abs(after - before) < 0.02:
        return f"{before:.1%} {word} {after:.1%}"
    return f"{percent(before)} {word} {percent(after)}"


def has_gaps(finding: Change) -> bool:
    return finding.gap is not None and finding.gap.value is not None


def _behind(finding: Change, metric: Share) -> tuple[float, float]:
    """How far behind its reference the group is, before and after."""
    sign, details = 1 if metric.higher_is_worse else -1, finding.details
    before, after = ((each and each.value) or 0 for each in (details.gap_before, details.gap_after))
    return sign * before, sign * after


def _gap_course(finding: Change, metric: Share) -> str:
    before, after = _behind(finding, metric)
    first, second = ("ahead" if each < 0 else "behind" for each in (before, after))
    if first == second:
        return f"from {points(before)} to {points(after)} points {second}"
    return f"from {points(before)} points {first} to {points(after)} {second}"


def lead_finding(found: VersionComparison) -> Change | None:
    """The gap to speak of first: one that worsens, or else surely changes, or is widest."""

    def concern(finding: Change) -> tuple[bool, int, bool, int, float]:
        trend, gap = finding.details.trend or GapChange.UNSURE, finding.gap
        assert gap is not None
        kind = (
            0 if trend.is_worse else 1 if trend is GapChange.NARROWS else 2 if trend.is_sure else 3
        )
        surely = min(abs(gap.low or 0), abs(gap.high or 0))
        size = surely if trend.is_sure else max(_behind(finding, found.metrics[finding.metric]))
        is_aside = finding.too_few and not trend.is_worse
        return is_aside, kind, len(finding.slice) > 1, found.leading.index(finding.metric), -size

    return min(filter(has_gaps, found.groups(*found.leading)), key=concern, default=None)


def answer(found: VersionComparison) -> tuple[str, ...]:
    """What happens to the gaps, to people and to accuracy. Then the other groups, and verdicts."""
    lead, reasons = lead_finding(found), reasons_of(found.doubts)
    is_withheld = any(_is_open(each) for each in found.findings if each.metric in found.leading)
    if is_withheld and not (lead and lead.confirmed):
        first = ["It cannot be said whether the new version is better or worse.", *reasons]
        return " ".join(first), *_verdicts(found)
    if not found.pairs.gains.any():
        size = _size(found, float(found.pairs.count.sum()))
        first = [f"The two versions give the same decision to all {size}.", *reasons]
        return " ".join(first), *_verdicts(found)
    first = [_gap_sentence(found, lead), _people_sentence(found), *reasons]
    return " ".join(first), *_others(found, lead), *_verdicts(found)


def _is_open(finding: Change) -> bool:
    """Whether a doubt keeps back so much that no answer can be given without it."""
    details = finding.details
    is_thinned = (details.blank or 0) > _MANY_BLANKS * (finding.n or 0)
    is_barred = details.trend is GapChange.WITHHELD and len(finding.slice) == 1
    return is_barred or (details.own_change == "withheld" and is_thinned)


def _gap_sentence(found: VersionComparison, lead: Change | None) -> str:
    if lead is None or lead.reference is None or (lead.too_few and not lead.confirmed):
        return "Too few people are in each group to say how the gaps change."
    metric, details = found.metrics[lead.metric], lead.details
    who, other = group_phrase(lead.slice), group_phrase(lead.reference)
    what = f"gap in {metric.phrase}"
    before, after = _behind(lead, metric)
    course = _gap_course(lead, metric)
    if min(before, after) >= 0:
        course = course.removesuffix(" behind")
    match details.trend:
        case GapChange.WIDENS:
            return f"The new version widens the {what} for {who}, {course}."
        case GapChange.REVERSES:
            return f"The new version turns the {what} round: {who} goes {course}."
        case GapChange.NARROWS if details.levels_down:
            return (
                f"The new version narrows the {what} for {who}, {course}, but only because "
                f"{other} does worse."
            )
        case GapChange.NARROWS:
            return f"The new version narrows the {what} for {who}, {course}."
        case GapChange.LEAD_GROWS | GapChange.LEAD_SHRINKS:
            return f"The new version moves {who} {course} in {metric.phrase}, against {other}."
    assert lead.gap is not None
    low, high = (points(each or 0, signed=True) for each in (lead.gap.low, lead.gap.high))
    return (
        f"No {what} surely changes: for {who} it goes {course}, and the true change could be "
        f"{low} to {high}."
    )


def _size(found: VersionComparison, count: float) -> str:
    if found.pairs.person is not None:
        return counted(count, "row")
    return counted(count, "person", "people")


def _people_sentence(found: VersionComparison) -> str:
    everyone, accuracy = found.everyone(SELECTION_RATE), found.everyone("accuracy")
    assert everyone is not None
    gained, lost = everyone.details.gained or 0, everyone.details.lost or 0
    said = f"{_size(found, gained)} {'gains' if gained == 1 else 'gain'} and {lost:,} "
    said += "loses" if lost == 1 else "lose"
    if accuracy is None or accuracy.value is None or accuracy.details.own_change == "withheld":
        return f"{said}."
    if accuracy.details.own_change is None:
        change = points(accuracy.value, signed=True)
        return f"{said}; accuracy shows no sure change ({change} points)."
    way = "rises" if accuracy.value > 0 else "falls"
    return f"{said}; accuracy {way} {points(accuracy.value)} points."


def _others(found: VersionComparison, lead: Change | None) -> list[str]:
    """Whatever else is surely worse, which the first sentence must not hide."""
    said, told = [], None if lead is None or not lead.confirmed else lead.slice
    worse = [f for f in found.groups(*found.leading) if f.confirmed and not _within(f, told)]
    if worse:
        said.append(f"A gap also widens for {_named(worse)}.")
    elif told is None and (rest := [each for each in found.findings if each.confirmed]):
        phrase = found.metrics[rest[0].metric].phrase
        same = [each for each in rest if each.metric == rest[0].metric]
        said.append(f"The gap in {phrase} widens for {_named(same)}.")
    narrowing = [f for f in found.groups(*found.leading) if f.details.trend is GapChange.NARROWS]
    if told is not None and narrowing:
        said.append(f"A gap narrows for {_named(narrowing)}.")
    if losers := [f for f in found.groups(SELECTION_RATE) if f.details.own_change == "worse"]:
        said.append(f"More surely lose than gain in {_named(losers)}.")
    return said


def _within(finding: Change, group: object) -> bool:
    return isinstance(group, type(finding.slice)) and group.items() <= finding.slice.items()


def _named(findings: Sequence[Change]) -> str:
    """The widest groups, and not the crossings inside them."""
    groups = list(dict.fromkeys(each.slice for each in findings))
    singles = {pair for each in groups if len(each) == 1 for pair in each.items()}
    widest = (each for each in groups if len(each) == 1 or singles.isdisjoint(each.items()))
    names = [each.label for each in sorted(widest, key=len)]
    if len(names) > _MOST_NAMED + 1:
        names[_MOST_NAMED:] = [f"{len(names) - _MOST_NAMED:,} more groups"]
    return joined(names)


def _verdicts(found: VersionComparison) -> list[str]:
    judged = found.groups(*found.leading)
    before = {each.slice for each in judged if each.details.verdict_before is Verdict.FAIL}
    failing = [each for each in judged if each.details.verdict_after is Verdict.FAIL]
    after = {each.slice for each in failing}
    said = f"Groups outside a limit: {len(before):,} before, {len(after):,} after"
    if newly := [each for each in failing if each.slice not in before]:
        said += f" (newly {_named(newly)})"
    undecided = (Verdict.INCONCLUSIVE, Verdict.INSUFFICIENT_DATA)
    unsure = {each.slice for each in judged if each.details.verdict_after in undecided}
    if open_ := len(unsure - after):
        said += f", with {open_:,} not yet cleared"
    return [f"{said}."]
