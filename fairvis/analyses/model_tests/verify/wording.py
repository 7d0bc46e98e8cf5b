"""How a proof reads. Every bound is rounded outwards, so each sentence is true as it stands."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

from fairvis.analyses.model_tests.rates import deciding_rare
from fairvis.analyses.model_tests.verify.bounds import ProofBounds
from fairvis.analyses.model_tests.verify.regions import UnfairRegion, in_words
from fairvis.core.blocks import Cell, Column, IntervalChart, IntervalRow, Table
from fairvis.core.findings import Estimate, Finding, Verdict
from fairvis.core.text import column_words, joined, number, people, percent

PROXIES = (
    "A proof about {0} says nothing of proxies, such as a postcode. The causal test and the audit "
    "of outcomes can see those."
)
_MOST_DECIMALS = 6
_MOST_GROUPS = 12


@dataclass(frozen=True, kw_only=True)
class RealShare:
    """Of `n` real people, `k` get another decision: `gained` the better one, and `lost` the worse.

    `in_regions` lie in one of the stated regions, `changed_in_regions` of them among the `k`.
    They are a sample, unless they are `everyone`.
    """

    k: int
    n: int
    share: float
    gained: int
    lost: int
    in_regions: int
    changed_in_regions: int
    everyone: bool


@dataclass(frozen=True, kw_only=True)
class ProofDetails:
    """The grid has so many `inputs`, in words, from each column's number of `values`.
    `ranges` are those that the user stated.

    Unless the bounds meet and it `is_exact`, the finding's value is an estimate from `sampled`
    inputs. `reads_attribute` is false if no protected value can move the model's score.

    `model` is its kind, `attributes` those that were changed, and `seconds` the time for the proof.
    `regions` are rules for where decisions change, and `people` what the model itself does to real
    people.
    """

    limit: float
    model: str
    attributes: tuple[str, ...]
    reads_attribute: bool
    inputs: str
    values: dict[str, int]
    ranges: dict[str, tuple[float, float]]
    seconds: float
    is_exact: bool
    sampled: int
    regions: tuple[UnfairRegion, ...]
    people: RealShare


def rounded(share: Fraction, *, up: bool) -> str:
    """A percentage, with two figures of its distance from none or all.

    >>> rounded(Fraction(99289, 10**5), up=False), rounded(Fraction(711, 10**5), up=True)
    ('99.28%', '0.72%')
    >>> rounded(1 - Fraction(1, 10**30), up=False), rounded(Fraction(1, 4), up=True)
    ('99.999999%', '25%')
    """
    edge = 100 * min(share, 1 - share)
    decimals = next((n for n in range(1, _MOST_DECIMALS) if edge * 10**n >= 10), _MOST_DECIMALS)
    digits = (math.ceil if up else math.floor)(share * 100 * 10**decimals)
    return f"{Decimal(digits).scaleb(-decimals).normalize():f}%"


def size_in_words(count: int) -> str:
    """
    >>> size_in_words(1200), size_in_words(7 * 10**400)
    ('1,200', '7.0 × 10^400')
    """
    return f"{count:,}" if count < 10**15 else f"{Decimal(count):.1e}".replace("e+", " × 10^")


def _shares(bounds: ProofBounds) -> tuple[Fraction, Fraction]:
    """The least and the most that is unfair."""
    return Fraction(bounds.unfair, bounds.points), 1 - Fraction(bounds.fair, bounds.points)


def _is_loose(bounds: ProofBounds) -> bool:
    """Whether most inputs are undecided."""
    return 2 * bounds.undecided > bounds.points


def _sample_says(finding: Finding[ProofDetails]) -> str:
    size, share = finding.details.sampled, finding.value
    if not share:
        return f"It changes for none in a sample of {size:,} inputs, which is no proof."
    return (
        f"A sample of {size:,} inputs puts the share that changes at about {percent(share)}, "
        "which is no proof."
    )


def _at_least(share: Fraction) -> str:
    """It goes before "possible inputs"."""
    if share == 1:
        return "all"
    words = rounded(share, up=False)
    return "some" if words == "0%" else f"at least {words} of all"


def summary(
    bounds: ProofBounds, details: ProofDetails, failing: Sequence[Finding[Any]], estimate: float
) -> str:
    """The worst that is known comes first."""
    (low, high), who = (
        _shares(bounds),
        f"{joined(map(column_words, details.attributes), 'or')} alone",
    )
    if bounds.low > details.limit:
        return f"For {_at_least(low)} possible inputs, {who} changes the decision."
    if failing:
        worst = max(failing, key=lambda each: (not each.slice, each.low or 0))
        whom = f"{percent(worst.value or 0)} of the real people"
        if rare := deciding_rare(worst):
            whom = f"{percent(rare.share.value or 0)} of the real people who could get a "
            whom += rare.decision
        among = f" with {worst.slice.label}" if worst.slice else ""
        though = f", though for {_at_least(1 - high)} possible inputs it never does"
        ending = though if 2 * high < 1 else ""
        return f"For {whom}{among}, {who} changes the decision{ending}."
    if bounds.high > details.limit and _is_loose(bounds):
        if not details.sampled:
            return f"Nothing was proved of how often {who} changes the decision."
        share = f"about {percent(estimate)}" if estimate else "none"
        return (
            f"For {share} of {details.sampled:,} sampled inputs, {who} changes the decision, "
            "which is no proof."
        )
    return f"For {_at_least(1 - high)} possible inputs, {who} never changes the decision."


def answer(
    finding: Finding[ProofDetails], bounds: ProofBounds, groups: Sequence[Finding[Any]]
) -> Iterator[str]:
    details = finding.details
    limit = f"the limit of {number(round(details.limit * 100, 6))}%"
    way_out = "More time, or one attribute at a time," if details.attributes[1:] else "More time"
    verdict = f"The rest could be on either side of {limit}. {way_out} may settle it."
    if finding.verdict is Verdict.FAIL:
        verdict = f"That is outside {limit}."
    elif finding.verdict is Verdict.PASS:
        verdict = f"The rest is within {limit}." if bounds.high else "That is proved."
    elif finding.is_withheld:
        verdict = "That is not a pass."
    elif details.is_exact:
        verdict = f"The rest is at {limit}."
    elif _is_loose(bounds):
        low, high = _shares(bounds)
        verdict = (
            f"The guaranteed bounds, {rounded(low, up=False)} to {rounded(high, up=True)}, do not "
            f"settle {limit}, and for a large model they may never."
        )
    yield f"{finding.summary} {verdict}"
    # A loose proof that settles nothing has led with the sample.
    adds = _is_loose(bounds) if finding.verdict is Verdict.FAIL else not _is_loose(bounds)
    if details.sampled and adds and finding.verdict is not Verdict.PASS:
        yield _sample_says(finding)
    if details.ranges:
        stated = (f"{n} from {number(a)} to {number(b)}" for n, (a, b) in details.ranges.items())
        yield f"The proof covers only {joined(stated)}."
    if not details.reads_attribute:
        yield f"The model makes no use of {joined(map(column_words, details.attributes), 'or')}."
    elif bounds.high or details.people.k:
        real = details.people
        whom = f"the file's {people(real.n)}" if real.everyone else f"{people(real.n)} sampled"
        yield (
            f"It changes for {real.k:,} of {whom} ({percent(real.share)}){_direction(groups)}."
            if real.k
            else f"It changes for none of {whom}."
        )
    yield PROXIES.format(joined(map(column_words, details.attributes), "or"))


def _direction(groups: Sequence[Finding[Any]]) -> str:
    """Those who would lose by a change are the ones whom the model favours."""

    def net(group: Finding[Any]) -> float:
        return float(group.details.lost - group.details.gained) / (group.n or 1)

    def is_clear(group: Finding[Any]) -> bool:
        return 3 * abs(group.details.lost - group.details.gained) > (group.k or 0) > 0

    clear = [each for each in groups if is_clear(each) and not each.too_few]
    ways = []
    if clear and net(best := max(clear, key=net)) > 0:
        ways.append(f"in favour of {best.slice.label}")
    if clear and net(worst := min(clear, key=net)) < 0:
        ways.append(f"against {worst.slice.label}")
    return f", {joined(ways)}" if ways else ""


def chart(finding: Finding[ProofDetails], bounds: ProofBounds) -> IntervalChart:
    details, (low, high) = finding.details, _shares(bounds)
    real = details.people

    def row(label: str, share: float, text: str, tone: str, detail: str = "") -> IntervalRow:
        cell = Cell(text, detail, value=share, form="percent")
        return IntervalRow(label, Estimate(share, None, None), (cell,), tone=tone)

    least = rounded(low, up=False)
    estimate = f" {_sample_says(finding)}" if details.sampled else ""
    return IntervalChart(
        title="All possible inputs, beside real people",
        measure="Share, %",
        label_title="The decision",
        columns=(Column("Share", True),),
        rows=(
            row(
                "Inputs: proved never to change",
                float(1 - high),
                rounded(1 - high, up=False),
                "pass",
            ),
            row("Inputs: undecided", float(high - low), rounded(high - low, up=True), "muted"),
            row(
                "Inputs: proved to change",
                bounds.low,
                "Some" if low and least == "0%" else least,
                "fail",
            ),
            row("Real people: changes", real.share, percent(real.share), "group"),
        ),
        equal=0,
        unit=100,
        as_bars=True,
        note=f"The inputs are all {details.inputs} combinations of the columns' values.{estimate}",
    )


def tables(details: ProofDetails, groups: Sequence[Finding[Any]]) -> Iterator[Table]:
    if details.regions:
        yield _regions_table(details)
    if details.people.k:
        yield _groups_table(groups)


def _regions_table(details: ProofDetails) -> Table:
    def row(region: UnfairRegion) -> tuple[Cell | str, ...]:
        often = Cell("Always", "proved", is_strong=True)
        if not region.is_proved:
            changed = round(region.share * region.sampled)
            words = {0: "Seldom", region.sampled: "Nearly all, or all"}
            often = Cell(
                words.get(changed, f"About {percent(region.share)}"),
                f"{changed:,} of {region.sampled:,} sampled",
            )
        real = f"{region.changed:,} of {region.people:,}" if region.people else "Nobody is here"
        favours = ", ".join(f"{name} = {value}" for name, value in region.favours.items())
        return in_words(region.where) or "Anywhere", often, real, favours or "Varies"

    real = details.people
    note = f"These regions hold {percent(real.in_regions / real.n)} of the real people"
    if real.k:
        note += f", and {real.changed_in_regions:,} of the {real.k:,} whose decision changes"
    columns = (
        Column("Where"),
        Column("Inputs that change", True),
        Column("Real people who do", True),
        Column("Most favoured"),
    )
    note += ". They can overlap, and the decision can change outside them too."
    return Table("Where the decision changes", columns, tuple(map(row, details.regions)), note)


def _groups_table(groups: Sequence[Finding[Any]]) -> Table:
    def row(group: Finding[Any]) -> tuple[Cell | str, ...]:
        share = Cell(
            percent(group.value or 0),
            f"{group.k:,} of {group.n:,}",
            verdict=Verdict.FAIL if group.verdict is Verdict.FAIL else None,
        )
        return group.slice.label, share, f"{group.details.gained:,}", f"{group.details.lost:,}"

    worst = sorted(groups, key=lambda each: (each.verdict is not Verdict.FAIL, -(each.k or 0)))
    shown = [each for each in groups if each in worst[:_MOST_GROUPS]]
    note = "Those who would gain get the better decision only as members of another group."
    if any(each.verdict is Verdict.FAIL for each in groups):
        note += f" {Verdict.FAIL.symbol} marks a group that is surely outside the limit."
    if len(groups) > _MOST_GROUPS:
        note += f" These are the {_MOST_GROUPS} of {len(groups):,} groups of most concern."
    titles = ("Decision changes", "Would gain", "Would lose")
    columns = (Column("Group"), *(Column(title, True) for title in titles))
    return Table("Real people, by group", columns, tuple(map(row, shown)), note)
