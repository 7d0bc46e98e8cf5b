"""Each comparison as plain sentences, in the file's own words."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from fairvis.analyses.groups.details import (
    GroupDetails,
    GroupFinding,
    Repeats,
    Settling,
    repeats_of,
)
from fairvis.core.findings import Finding, Verdict
from fairvis.core.settings import Settings
from fairvis.core.slices import Reference, Slice, value_label
from fairvis.core.text import (
    column_words,
    columns_in_words,
    counted,
    joined,
    people,
    percent,
    quoted,
)
from fairvis.data.attributes import UNKNOWN_NAME
from fairvis.data.spelling import words_in
from fairvis.metrics.catalogue import is_share_of_people, unit_in
from fairvis.metrics.metric import Metric
from fairvis.metrics.rules import RARE_HARM
from fairvis.metrics.tasks.transcription import WORD_ERROR_RATE

NOBODY_HARMED = "nobody in either group had the bad outcome, so it cannot be compared"
# The one phrase for a confirmed gap that does not fail, in a row or a sentence.
BEHIND_WORDS = {
    Verdict.INCONCLUSIVE: "Surely behind; may be beyond the limit",
    Verdict.PASS: "Behind, but within the limit",
    Verdict.INSUFFICIENT_DATA: "Few people, but surely behind",
}
_AROUND_AGE = frozenset({"applicant", "band", "bracket", "cat", "category", "group", "range"})


def group_phrase(group: Reference) -> str:
    """A group inside a sentence.

    >>> group_phrase(Slice({"sex": "Female", "age": "under 25", "home_owner": "yes"}))
    'the Female group aged under 25 with home owner “yes”'
    """
    if not isinstance(group, Slice):
        return "everyone else"
    if not group:
        return "everyone"
    names = columns_in_words(group)
    if len(group) == 1 and UNKNOWN_NAME in group.values():
        return f"the people of unknown {next(iter(names.values()))}"
    plain, having = [], []
    aged: list[str] = []
    for column, value in group.items():
        label = value_label(column, value)
        if label == value or not label.startswith(column_words(column)):
            plain.append(label)
        elif _is_age(column, value) and not aged:
            aged.append(f"aged {value[0].lower()}{value[1:]}")
        elif label.endswith(f": {value}") or value.isalpha():
            having.append(f"{names[column]} {quoted(value)}")
        else:
            having.append(names[column] + label.removeprefix(column_words(column)))
    kind = " · ".join(plain)
    if kind.lower().startswith(("not ", "no ")):
        kind = quoted(kind)
    parts = ("the", kind, "group", *aged, f"with {joined(having)}" if having else "")
    return " ".join(filter(None, parts))


def _is_age(column: str, value: str) -> bool:
    """Whether the value is the person's own age in years, and not a code for a band."""
    words = set(words_in(column))
    is_years = any(map(str.isdigit, value)) and (words == {"age"} or not value.isdigit())
    return is_years and words - _AROUND_AGE == {"age"}


def people_phrase(group: Reference) -> str:
    """Like `group_phrase`, where no verb has to agree with it: "women", not "the women group"."""
    if isinstance(group, Slice) and group.label.lower() in ("women", "men", "woman", "man"):
        return group.label.lower().replace("man", "men")
    return group_phrase(group)


def summary(
    finding: Finding[Any], metric: Metric, reference_value: float | None, who: str | None = None
) -> str:
    """A whole finding in one sentence: the rates, then what can be said of them."""
    rates = rate_sentence(finding, metric, reference_value, who)
    if finding.verdict is None:
        what = "difference" if metric.is_no_harm(finding.value, reference_value) else "gap"
        judgement = f"a confirmed {what}" if finding.confirmed else ""
    elif finding.is_withheld and not finding.too_few:
        judgement = (
            f"no verdict can be given{', though a gap is confirmed' if finding.confirmed else ''}"
        )
    elif finding.confirmed and finding.verdict is not Verdict.FAIL:
        judgement = BEHIND_WORDS[finding.verdict].lower()
    else:
        judgement = finding.verdict.words.lower()
    return f"{rates[:-1]}: {judgement}." if judgement and finding.value is not None else rates


def rate_sentence(
    finding: Finding[Any], metric: Metric, reference_value: float | None, who: str | None = None
) -> str:
    """The group's rate with its counts, beside its reference's. `who` overrides its name."""
    who = who or people_phrase(finding.slice)
    if finding.value is None:
        return f"There is no {metric.told.phrase} for {who}: {undefined_reason(metric)}."
    if metric.bad_event:
        theirs = None if reference_value is None else metric.told_value(reference_value)
        return rate_sentence(other_side(finding), metric.told, theirs, who)
    against = ""
    if finding.reference is not None and reference_value is not None and is_weighed(finding):
        figure = metric.unit.value(reference_value)
        against = f", against {figure} for {people_phrase(finding.reference)}"
        if share := pay_share(finding):
            against += f", or {abs(share):.1%} {'less' if share < 0 else 'more'}"
    if metric.is_f1:
        return f"The F1 score is {percent(finding.value)} for {who}{against}."
    own = value_clause(metric, finding.value, who, finding.k, finding.n or 0, repeats_of(finding))
    return f"{own}{against}."


def as_told(finding: Finding[Any], metric: Metric) -> Finding[Any]:
    """For reading only: the finding with the figures that go with `metric.told`."""
    return other_side(finding) if metric.bad_event else finding


def other_side(finding: Finding[Any]) -> Finding[Any]:
    """For reading only: the share who were denied, from a finding on those who were approved.

    The count, the value and the gap turn. The ratio and the details stay the good outcome's.
    """
    value, low, high = (
        None if each is None else 1 - each for each in (finding.value, finding.high, finding.low)
    )
    k = None if finding.k is None or finding.n is None else finding.n - finding.k
    gap = None if finding.gap is None else -finding.gap
    return replace(finding, k=k, value=value, low=low, high=high, gap=gap)


def ratio_note(metric: Metric, findings: Iterable[Finding[Any]] = ()) -> str:
    """Why rates of a bad outcome do not give the ratio beside them, with the lowest as an example.

    It is "" where the good outcome is told.
    """
    if not metric.bad_event:
        return ""
    said = f"Ratios compare the share who {metric.event}"
    pairs = [
        (each.value / theirs, each.value, theirs)
        for each in findings
        if each.value is not None
        and is_weighed(each)
        and each.reference is not None
        and (theirs := getattr(each.details, "reference_value", None))
    ]
    if not pairs:
        return f"{said}."
    ratio, own, theirs = min(pairs)
    return f"{said}: {percent(own)} against {percent(theirs)} is {ratio:.2f}."


def pay_share(finding: Finding[Any]) -> float | None:
    """A gap in pay as a share of the reference's pay, below zero if the group has less."""
    if unit_in(finding).currency is None or finding.ratio is None or finding.ratio.value is None:
        return None
    return finding.ratio.value - 1


def is_weighed(finding: Finding[Any]) -> bool:
    """Whether its comparison is worth reading: it has enough people, or decisive evidence."""
    return not finding.too_few or bool(finding.confirmed)


def value_clause(
    metric: Metric, value: float, who: str, k: int | None, n: int, repeats: Repeats | None = None
) -> str:
    """The start of a sentence: one group's value, with the people behind it."""
    among = f"Among people who {metric.condition}, " if metric.condition else ""
    figure, size = metric.unit.value(value), size_phrase(k, n, metric.name, repeats)
    if metric.noun is None:
        return f"{among}{figure} of {who} ({size}) {metric.event}"
    return f"{among}{'the' if among else 'The'} {metric.noun} is {figure} for {who} ({size})"


def size_phrase(k: int | None, n: int, metric: str = "", repeats: Repeats | None = None) -> str:
    if metric == WORD_ERROR_RATE:
        return f"{counted(k or 0, 'error')} in {counted(n, 'word')}"
    if repeats is not None:
        return f"{'' if k is None else f'{k:,} of '}{n:,} rows from {people(repeats.people)}"
    return people(n) if k is None else f"{k:,} of {n:,}"


def undefined_reason(metric: Metric) -> str:
    if metric.undefined is not None:
        return metric.undefined
    if metric.condition is None:
        return "nobody in it has a known outcome"
    return f"it has no people who {metric.condition}"


def sureness_sentence(finding: Finding[Any]) -> str:
    """How large the gap may truly be."""
    gap = finding.gap
    if not is_weighed(finding):
        return "Too few people to judge."
    if gap is None or gap.value is None or gap.low is None or gap.high is None:
        return ""
    if finding.confirmed:
        least, most = sorted((abs(gap.low), abs(gap.high)))
        unit = unit_in(finding)
        return f"The gap is confirmed: between {unit.gap(least)} and {unit.size(most)}."
    if gap.low > 0 or gap.high < 0:
        return "The difference is in this group's favour."
    return "The difference could be chance."


def verdict_sentence(finding: GroupFinding) -> str:
    """The verdict in plain words, with what it rests on."""
    if finding.check == "search" and finding.verdict is not None:
        return f"{finding.verdict.words}, by the policy's search. {sureness_sentence(finding)}"
    details = finding.details
    if finding.is_withheld:
        reasons = (each.reason for each in finding.doubts if each.bars_pass or each.bars_accusation)
        return " ".join(("No verdict can be given.", *reasons))
    if details.is_reference and finding.reference is None:
        return "The other groups are compared with this one."
    if finding.verdict is Verdict.PASS:
        return f"{BEHIND_WORDS[Verdict.PASS]}." if finding.confirmed else "Within the limit."
    if finding.verdict is Verdict.FAIL:
        parts = ["Outside the limit.", sureness_sentence(finding), _harm_sentence(details)]
    elif finding.verdict is Verdict.INCONCLUSIVE:
        lead = "Can't tell yet whether that is within the limit"
        parts = [
            f"{BEHIND_WORDS[Verdict.INCONCLUSIVE] if finding.confirmed else lead}.",
            _harm_sentence(details),
            f"{details.undefined.capitalize()}." if details.undefined else "",
            settling_sentence(details.settle) if details.settle and not details.undefined else "",
        ]
    elif finding.too_few and finding.confirmed:
        parts = [f"{BEHIND_WORDS[Verdict.INSUFFICIENT_DATA]}.", sureness_sentence(finding)]
    else:
        parts = [sureness_sentence(finding)]
    return " ".join(part for part in parts if part)


def settling_sentence(settle: Settling) -> str:
    if settle.times is None or settle.more_people is None:
        return "It is too close to the limit to settle."
    times = f"{settle.times:.0f}" if settle.times >= 10 else f"{settle.times:g}"
    return (
        f"About {times} times the data ({people(settle.more_people)} more in this group) would "
        "settle it if the rates held."
    )


def rare_harm_phrase(finding: Finding[Any]) -> str:
    """How much more often a rare bad outcome falls on a group, if a small gap hides that."""
    own, other = finding.value, getattr(finding.details, "reference_value", None)
    if not is_share_of_people(finding.metric) or getattr(finding.details, "is_difference", False):
        return ""
    if not finding.confirmed or own is None or other is None:
        return ""
    if own < other:
        own, other = 1 - own, 1 - other
    if other >= RARE_HARM or own <= Settings.max_harm_ratio * other:
        return ""
    return f"{own / other:.1f} times as often" if other else "and never on the reference"


def _harm_sentence(details: GroupDetails) -> str:
    harm = details.harm_ratio
    if harm is None or harm.low is None:
        return ""
    if harm.value is None:
        return "The bad outcome never falls on the reference group."
    ends = f"at least {harm.low:.1f}" if harm.high is None else f"{harm.low:.1f} to {harm.high:.1f}"
    return f"The bad outcome falls on this group {harm.value:.1f} times as often ({ends})."
