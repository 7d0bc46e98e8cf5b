"""A finding's numbers and marks, rounded for reading. Every table and chart uses these."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum, auto
from typing import Any, Literal

from fairvis.analyses.groups.details import GroupDetails, GroupFinding, Settling, repeats_of
from fairvis.analyses.groups.sentences import BEHIND_WORDS, is_weighed, size_phrase
from fairvis.core.blocks import Cell, Mark
from fairvis.core.findings import CONFIRMED_SYMBOL, Estimate, Finding, Verdict
from fairvis.core.text import SHARE, Unit, number, people
from fairvis.metrics.catalogue import CustomName, unit_in, unit_of
from fairvis.metrics.metric import Metric
from fairvis.metrics.rules import Rule

MISSING = "–"
_NARROW = 0.005
# Why a verdict is withheld, by the doubt's code, where a row has room for only a few words.
_WITHHELD = {
    "blank_decisions": "too many decisions are blank",
    "blank_labels": "too many outcomes are unknown",
    "estimated_groups": "the group is only estimated",
    "favoured_group": "far behind a smaller group",
    "hidden_by_pooling": "behind, like for like",
    "median_beyond_limit": "the median is beyond the limit",
    "one_sided_labels": "too many outcomes are unknown",
    "same_groups": "two names may be one group",
    "uneven_labels": "too many outcomes are unknown",
}
REFERENCE = Mark("◆", "Reference", "ink")
_BEHIND, _NO_VERDICT = "Surely behind", "No verdict"
_AFTER_A_COUNT = {"Not confirmed": "with nothing confirmed", "": "not compared"}


class State(IntEnum):
    """What can be said of a group, worst first."""

    OUTSIDE = auto()
    BEHIND = auto()
    WITHHELD = auto()
    OPEN = auto()
    TOO_FEW = auto()
    WITHIN = auto()
    # With no limit, and no confirmed gap.
    UNCONFIRMED = auto()
    REFERENCE = auto()


def rate(finding: Finding[Any]) -> str:
    return MISSING if finding.value is None else _rounded(finding, finding.value)


def rate_range(finding: Finding[Any]) -> str:
    if finding.low is None or finding.high is None:
        return ""
    return f"{_rounded(finding, finding.low)} to {_rounded(finding, finding.high)}"


def _rounded(finding: Finding[Any], value: float) -> str:
    """Among very many people, whole percents would give “13% (13% to 13%)”."""
    unit, low, high = unit_in(finding), finding.low, finding.high
    if isinstance(finding.metric, CustomName) and 0.1 <= abs(value) <= 1:
        return f"{value:.3f}".replace("-", "−")
    is_narrow = low is not None and high is not None and 0 < high - low < _NARROW
    return (
        f"{value:.1%}" if unit.is_share and is_narrow and 0.01 < value < 0.99 else unit.value(value)
    )


def value_heading(metrics: Iterable[str]) -> str:
    """For a column that holds the values of these metrics."""
    nouns = {unit_of(name).noun for name in metrics} or {SHARE.noun}
    return nouns.pop() if len(nouns) == 1 else "Value"


def form_of(metric: str) -> Literal["percent", "decimal"]:
    """How a spreadsheet shows the metric's numbers."""
    return "percent" if unit_of(metric).is_share else "decimal"


def counts(finding: Finding[Any]) -> str:
    # The F1 score is not a share of anyone, so "k of n" would not come to the rate beside it.
    if finding.metric == "f1":
        return f"from {people(finding.n or 0)}"
    return size_phrase(finding.k, finding.n or 0, finding.metric, repeats_of(finding))


def gap(estimate: Estimate | None, unit: Unit = SHARE) -> tuple[str, str]:
    """A gap in its unit, and its interval."""
    if estimate is None or estimate.value is None or estimate.low is None or estimate.high is None:
        return MISSING, ""
    value, low, high = (
        unit.gap(x, signed=True) for x in (estimate.value, estimate.low, estimate.high)
    )
    return value, f"{low} to {high}"


def ratio(estimate: Estimate | None, limit: float | None = None) -> tuple[str, str]:
    """A ratio and its interval, with more digits where two would round onto the limit."""
    if estimate is None or estimate.low is None:
        return MISSING, ""

    def digits(x: float) -> str:
        return next(
            (f"{x:.{n}f}" for n in (2, 3, 4) if x == limit or round(x, n) != limit), f"{x:.5f}"
        )

    value = MISSING if estimate.value is None else digits(estimate.value)
    if estimate.high is None:
        return value, f"at least {digits(estimate.low)}"
    return value, f"{digits(estimate.low)} to {digits(estimate.high)}"


def with_range(parts: tuple[str, str]) -> str:
    return f"{parts[0]} ({parts[1]})" if parts[1] else parts[0]


def is_reference(finding: Finding[Any]) -> bool:
    return bool(getattr(finding.details, "is_reference", False))


def state(finding: Finding[Any]) -> State:
    if finding.verdict is Verdict.FAIL:
        return State.OUTSIDE
    if finding.flagged:
        return State.BEHIND
    if finding.is_withheld:
        return State.WITHHELD
    if finding.verdict is None:
        return State.REFERENCE if is_reference(finding) else State.UNCONFIRMED
    states = {Verdict.INCONCLUSIVE: State.OPEN, Verdict.PASS: State.WITHIN}
    return states.get(finding.verdict, State.TOO_FEW)


def short_mark(finding: Finding[Any]) -> Mark:
    """The mark that all findings in its state share, for a key or a count."""
    verdict = finding.verdict
    if verdict is None:
        return full_mark(finding)
    if state(finding) is State.BEHIND and finding.reference is not None:
        return Mark(CONFIRMED_SYMBOL, _BEHIND, "group")
    if state(finding) is State.WITHHELD:
        return Mark(Verdict.INCONCLUSIVE.symbol, _NO_VERDICT, Verdict.INCONCLUSIVE.value)
    return Mark(verdict.symbol, verdict.words, verdict.value)


def tallied(count: int, words: str) -> str:
    """So many groups with a short mark's words.

    >>> [tallied(2, each) for each in ("Within the limit", "No verdict", "Confirmed gap")]
    ['2 within the limit', '2 with no verdict', '2 with a confirmed gap']
    """
    words = _AFTER_A_COUNT.get(words, words.lower())
    if words.startswith("no "):
        words = f"with {words}"
    elif words.startswith("confirmed "):
        words = f"with a {words}"
    return f"{count:,} {words}"


def withheld_reason(finding: Finding[Any]) -> str:
    """In a few words, or "" where only the headline has room for it."""
    barring = (each for each in finding.doubts if each.bars_pass or each.bars_accusation)
    return next((_WITHHELD[each.code] for each in barring if each.code in _WITHHELD), "")


def _verdict_words(finding: Finding[Any], verdict: Verdict) -> str:
    # What is tested against zero is behind nobody.
    is_behind = finding.confirmed and finding.reference is not None
    if finding.is_withheld:
        reason = withheld_reason(finding)
        if is_behind:
            return f"{_BEHIND}; {reason or 'no verdict can be given'}"
        return f"{_NO_VERDICT}: {reason}" if reason else f"{_NO_VERDICT} can be given"
    if not is_behind:
        return verdict.words
    return BEHIND_WORDS.get(verdict, verdict.words)


def mark(finding: Finding[Any]) -> tuple[str, str]:
    """The symbol and the one phrase for what can be said of a finding."""
    is_difference = getattr(finding.details, "is_difference", False)
    if finding.verdict is not None:
        return short_mark(finding).symbol, _verdict_words(finding, finding.verdict)
    # What is tested against zero, and not against a group, has a name of its own.
    noun = getattr(finding.details, "NOUN", "")
    if noun and finding.reference is None and finding.confirmed is not None:
        return (
            (CONFIRMED_SYMBOL, f"Confirmed {noun}") if finding.confirmed else ("", "Not confirmed")
        )
    if finding.confirmed:
        return CONFIRMED_SYMBOL, f"Confirmed {'difference' if is_difference else 'gap'}"
    if is_reference(finding):
        return REFERENCE.symbol, REFERENCE.words
    if finding.reference is None:
        return "", ""
    return "", f"No confirmed {'difference' if is_difference else 'harm'}"


def full_mark(finding: Finding[Any]) -> Mark:
    """Its symbol and its own phrase, in its colour."""
    return Mark(*mark(finding), tone(finding))


def verdict_cell(finding: Finding[Any], detail: str = "") -> Cell:
    """The mark of a finding that has a verdict, for its row."""
    own = full_mark(finding)
    return Cell(own.words, detail, verdict=finding.verdict, mark=own)


def result(finding: Finding[Any]) -> str:
    """The mark on one line, for a sentence or a list that has no room for remarks."""
    return " ".join(mark(finding)).strip()


def harm_clause(finding: Finding[Any], rule: Rule, harm: Estimate | None) -> str:
    """What to put after "Outside the limit" where only the `harm` ratio shows why. Or ""."""
    most = rule.max_harm_ratio
    if finding.verdict is not Verdict.FAIL or not (harm and most) or (harm.low or 0) <= most:
        return ""
    if rule.min_ratio is not None:
        high = None if finding.ratio is None else finding.ratio.high
        is_plain = high is not None and high < rule.min_ratio
    else:
        least = None if finding.gap is None else finding.gap.size().low
        is_plain = least is not None and rule.max_gap is not None and least > rule.max_gap
    if is_plain:
        return ""
    if harm.value is None:
        return "harmed, and the reference never"
    return f"harmed {harm.value:.1f}× as often"


def remarks(finding: Finding[Any]) -> list[str]:
    """What else decided a result or would settle it, which neither mark nor interval shows."""
    details, said = finding.details, []
    if is_reference(finding) and finding.reference is not None:
        said.append("The reference, against everyone else")
    is_untold = finding.reference is None and finding.verdict not in (None, Verdict.FAIL)
    if finding.confirmed and is_untold:
        said.append("A gap is confirmed")
    if not isinstance(details, GroupDetails):
        return said
    rule, unit = details.rule or Rule(), unit_in(finding)
    if details.harm_ratio is not None and (most := rule.max_harm_ratio):
        value, interval = ratio(details.harm_ratio, most)
        said.append(f"Harm {value}× as often ({interval}); limit {number(most)}×")
    # With both limits, the ratio is drawn.
    if (rule.min_ratio or rule.max_ratio) and rule.max_gap is not None and is_compared(finding):
        said.append(f"Gap {unit.after(with_range(gap(finding.gap, unit)))}")
    if finding.is_withheld:
        return said
    if details.undefined and finding.verdict is Verdict.INCONCLUSIVE:
        said.append(details.undefined.capitalize())
    elif details.settle is not None and not details.undefined:
        said.append(settling(details.settle))
    return said


def settling(settle: Settling) -> str:
    if settle.times is None or settle.more_people is None:
        return "Too close to the limit to settle"
    return f"Needs about {number(settle.times)}× the data: {settle.more_people:,} more here"


def is_compared(finding: Finding[Any]) -> bool:
    """Whether its gap is shown: it has a reference, and enough people or decisive evidence."""
    return finding.reference is not None and is_weighed(finding)


def tone(finding: Finding[Any]) -> str:
    """The name of the finding's colour in the palette."""
    if finding.verdict is not None:
        return short_mark(finding).tone
    return "group" if finding.confirmed else "ink" if is_reference(finding) else "muted"


@dataclass(frozen=True)
class GapScale:
    """What a chart of groups draws for a metric: its ratio or its gap, and which side is worse.

    A limit on a two-sided gap is a limit on its size, so then the size is drawn.
    """

    metric: Metric
    rule: Rule

    @property
    def as_ratio(self) -> bool:
        return self.rule.min_ratio is not None or self.rule.max_ratio is not None

    @property
    def as_size(self) -> bool:
        return self.metric.two_sided and self.rule.max_gap is not None

    @property
    def higher_is_worse(self) -> bool:
        return self.as_size or self.metric.higher_is_worse

    @property
    def equal(self) -> int:
        return int(self.as_ratio)

    @property
    def limit(self) -> float | None:
        if self.as_ratio:
            return self.rule.min_ratio or self.rule.max_ratio
        gap = self.rule.max_gap
        return gap if gap is None or self.higher_is_worse else -gap

    @property
    def factor(self) -> int:
        return 1 if self.as_ratio else self.metric.unit.scale

    @property
    def name(self) -> str:
        name = "Ratio" if self.as_ratio else "Size of gap" if self.as_size else "Gap"
        return self.metric.untold_heading(name)

    def heading(self, title: str) -> str:
        return title if self.as_ratio else self.metric.unit.heading(title)

    @property
    def direction(self) -> str:
        """For a chart with no shaded side."""
        if self.metric.is_neutral:
            return "Neither side is worse: a gap is only a difference."
        if self.metric.two_sided:
            return "Both too low and too high are errors."
        return f"{'Higher' if self.higher_is_worse else 'Lower'} is worse."

    def estimate(self, finding: GroupFinding) -> Estimate | None:
        if self.as_ratio:
            return finding.ratio
        return finding.gap.size() if finding.gap and self.as_size else finding.gap

    def figures(self, estimate: Estimate | None) -> tuple[str, str]:
        if self.as_ratio:
            return ratio(estimate, self.limit)
        return gap(estimate, self.metric.unit)


def worse_hint(metric: Metric) -> str:
    if metric.two_sided:
        return "← lower · higher →" if metric.is_neutral else "← too low · too high →"
    return "worse →" if metric.higher_is_worse else "← worse"
