"""The answer in plain words: the gap, what remains of it, and how sure that is."""

from collections.abc import Iterator, Sequence

from fairvis.analyses.adjusted.result import Adjusted, AdjustedFinding, is_read, worst_first
from fairvis.analyses.adjusted.scale import Scale
from fairvis.analyses.groups.sentences import group_phrase
from fairvis.core.findings import UNDEFINED, Doubt, Verdict, reasons_of
from fairvis.core.slices import Slice
from fairvis.core.text import column_words, columns_in_words, counted, joined, listed, quoted

_ROOM_FOR_NAMES = 45
_MOST_NAMED = 3
_ONLY_ABOUT_A_PASS = ("behind_another", "estimated_groups")


def answer(found: Adjusted) -> tuple[str, ...]:
    """The first part stands alone: the leading group, with whatever would mislead if left out."""
    if (lead := found.lead) is None:
        return (found.failure,)
    others = [each for each in found.shown if each is not lead]
    about_others = list(_others(others, is_lead_confirmed=bool(lead.confirmed)))
    # With nothing confirmed, one group's good result must not seem to speak for all.
    at_once = 0 if lead.confirmed else 1
    # Without a gap, the summary has given its reason, which the doubts would only repeat.
    telling = [] if lead.gap is None and is_read(lead) else _telling([lead])
    own = reasons_of(telling)
    first = (summary(lead, found.scale), *own[:1], *about_others[:at_once])
    overall = [each for each in others if len(each.slice) == 1]
    further = reasons_of([*telling, *_telling(overall), *_telling(others)])
    rest = (
        *how_large(lead, found.scale),
        *_over_everyone(lead, overall, found.scale),
        *about_others[at_once:],
        *(reason for reason in further if reason not in first),
    )
    return " ".join(first), *rest


def _telling(findings: Sequence[AdjustedFinding]) -> list[Doubt]:
    """The doubts that a reader needs, with those that withhold something first."""
    doubts = (
        doubt
        for finding in findings
        for doubt in finding.doubts
        if not (finding.confirmed and doubt.code in _ONLY_ABOUT_A_PASS)
        if is_read(finding) or len(findings) == 1
    )
    return sorted(doubts, key=lambda doubt: not (doubt.bars_pass or doubt.bars_accusation))


def _over_everyone(
    lead: AdjustedFinding, overall: Sequence[AdjustedFinding], scale: Scale
) -> Iterator[str]:
    """Where one job leads, the same attribute's gap in all the jobs together."""
    if lead.details.within is not None:
        alike = (each for each in overall if each.slice.keys() <= lead.slice.keys())
        for each in worst_first(alike, scale)[:1]:
            yield f"Over everyone: {summary(each, scale)}"


def summary(finding: AdjustedFinding, scale: Scale) -> str:
    """One finding: the two groups as they stand, and then like for like."""
    if finding.value is None and finding.details.is_estimated and finding.details.undefined:
        return finding.details.undefined
    if finding.value is None:
        return f"Nobody in {_who(finding.slice, finding)} can be compared like for like."
    return f"{as_they_stand(finding, scale)} {like_for_like(finding, scale)}"


def factors_phrase(names: Sequence[str]) -> str:
    """By name if that is short, and otherwise by number."""
    named = listed(columns_in_words(names).values()) or "the job or site"
    return named if len(named) <= _ROOM_FOR_NAMES else counted(len(names), "factor")


def own_part(group: Slice, finding: AdjustedFinding) -> Slice:
    """The group without the job or site that it is compared within."""
    return Slice({name: value for name, value in group.items() if name != finding.details.within})


def _who(group: object, finding: AdjustedFinding) -> str:
    return group_phrase(own_part(group, finding)) if isinstance(group, Slice) else "everyone else"


def as_they_stand(finding: AdjustedFinding, scale: Scale) -> str:
    own, other = _who(finding.slice, finding), _who(finding.reference, finding)
    value, theirs = finding.value or 0.0, finding.details.reference_value
    against = "" if theirs is None else f", against {scale.value(theirs)} for {other}"
    within = finding.details.within
    where = ""
    if within is not None:
        where = f"Where {quoted(column_words(within))} is {quoted(finding.slice[within])}, "
    if finding.details.is_estimated:
        where += f"{'with' if where else 'With'} the blur of the estimates taken out, "
    if scale.is_share:
        return f"{where}{scale.value(value)} of {own} {scale.event}{against}."
    the = "the" if where else "The"
    return f"{where}{the} {scale.metric.noun} is {scale.value(value)} for {own}{against}."


def like_for_like(finding: AdjustedFinding, scale: Scale, *, names_group: bool = False) -> str:
    """What remains after the factors, and how sure that is."""
    names = [name for name in finding.details.factors if name != finding.details.within]
    factors = factors_phrase(names)
    whose = f"For {group_phrase(finding.slice)}, " if names_group else ""
    if not is_read(finding):
        said = "there are too few people to judge the gap like for like, which is no pass."
    elif finding.gap is None or finding.gap.value is None:
        why = finding.details.undefined or ""
        said = f"no gap after allowing for {factors} can be given, which is no pass. {why}".strip()
    elif not names:
        gap = scale.harm(finding.gap).value or 0.0
        side = "against them" if gap > 0 else "in their favour"
        said = f"the gap is {scale.size(gap)} {side}{_sureness(finding, scale)}"
    else:
        moved = _movement(finding, scale)
        said = f"after allowing for {factors}, {moved}{_sureness(finding, scale)}"
    return whose + said if whose else said[0].upper() + said[1:]


def _movement(finding: AdjustedFinding, scale: Scale) -> str:
    """What the factors did to the gap, a reversal included."""
    raw, left = (
        scale.harm(gap or UNDEFINED).value or 0.0 for gap in (finding.details.raw, finding.gap)
    )
    before, after = scale.size(raw), scale.size(left)
    if otherwise := scale.otherwise(left, finding.details.reference_value):
        after += f" ({otherwise})"
    was_level, is_level = (not scale.shows(gap) for gap in (raw, left))
    if is_level:
        return "the two are level" if was_level or raw < 0 else f"the gap of {before} is gone"
    if was_level:
        return f"a gap of {after} opens {'against them' if left > 0 else 'in their favour'}"
    if raw > 0 > left:
        return f"the gap of {before} reverses, to {after} in their favour"
    if left > 0 > raw:
        return f"their lead of {before} reverses, to a gap of {after} against them"
    what = "the gap" if left > 0 else "their lead"
    if scale.figure(raw) == scale.figure(left):
        return f"{what} stays at {after}"
    return f"{what} of {before} {'falls' if abs(left) < abs(raw) else 'grows'} to {after}"


def _sureness(finding: AdjustedFinding, scale: Scale) -> str:
    """The end of that sentence. A gap that is not confirmed is given with the most it could be."""
    if finding.confirmed:
        ending = {
            Verdict.FAIL: ", and outside the limit",
            Verdict.PASS: ", though within the limit",
            Verdict.INSUFFICIENT_DATA: ", though the group is small",
        }
        return (
            f". That is more than chance{ending.get(finding.verdict or Verdict.INCONCLUSIVE, '')}."
        )
    if any(doubt.bars_accusation for doubt in finding.doubts):
        return "."
    most = scale.harm(finding.gap or UNDEFINED).high
    if most is None:
        return ". That could be chance, but a large gap is not ruled out."
    is_barred = any(doubt.bars_pass for doubt in finding.doubts)
    if finding.details.is_estimated and most > 0:
        return (
            f". No gap is confirmed in the estimates: it could be up to {scale.size(most)} against "
            "them."
        )
    if finding.details.is_estimated:
        return ". No gap against them is seen in the estimates."
    if most <= 0:
        return "." if is_barred else ". No gap against them remains."
    if finding.verdict is Verdict.PASS:
        return f". Any true gap against them is at most {scale.size(most)}, within the limit."
    return (
        f". No gap is confirmed, but they are not cleared: it could be up to {scale.size(most)} "
        "against them."
    )


def how_large(finding: AdjustedFinding, scale: Scale) -> Iterator[str]:
    harm = scale.harm(finding.gap or UNDEFINED)
    if finding.confirmed and harm.low is not None and harm.high is not None:
        open_limit = finding.verdict is Verdict.INCONCLUSIVE and not finding.is_withheld
        yield (
            f"The gap that remains is between {scale.figure(harm.low)} and {scale.size(harm.high)}"
            f"{', which may or may not be within the limit' if open_limit else ''}."
        )


def _others(others: Sequence[AdjustedFinding], *, is_lead_confirmed: bool) -> Iterator[str]:
    """Who else has a confirmed gap, and how many are left open."""
    if confirmed := [each.slice.label for each in others if each.confirmed]:
        named = [*map(quoted, confirmed[:_MOST_NAMED])]
        if more := len(confirmed) - len(named):
            named.append(f"{more:,} more")
        yield f"A gap {'also ' if is_lead_confirmed else ''}remains for {joined(named)}."
    rest = [each for each in others if not each.confirmed]
    if still_open := sum(each.verdict is not Verdict.PASS for each in rest):
        groups = counted(still_open, "other group")
        yield f"For {groups}, a gap is neither confirmed nor ruled out."
    elif rest and not confirmed:
        yield "Every other group is within the limit."
