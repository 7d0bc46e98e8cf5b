"""FlipTest (Black, Yeom and Fredrikson, 2020): two groups paired off by optimal transport."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairvis.checks.gaps import (
    LikeForLike,
    alike_in_everything,
    answer_of,
    gap_finding,
    not_allowed_for,
)
from fairvis.checks.items import Answer, Case
from fairvis.checks.learning import one_thread
from fairvis.checks.pairs import Pair
from fairvis.checks.targets import decisions, gap_words
from fairvis.core.arrays import Floats, Ints
from fairvis.core.text import quoted
from fairvis.tables.attributes import UNKNOWN_NAME, Attribute

FLIPSET = "flipset"

_MOST_PAIRS, _PAIRS_AT_ONCE, _MOST_DIFFERENCES = 3_000, 600, 5
# A smaller flipset would describe a few individuals, and show nothing.
_FEWEST_DESCRIBED = 10
_LEAST_SIZE = 0.2


@dataclass(frozen=True)
class Difference:
    """How a flipset differs from its counterparts in one column.

    For a category, `own` and `counterparts` are the shares who have `value`; for an amount they
    are means. `size` is their difference in standard deviations.
    """

    column: str
    value: str | None
    own: float
    counterparts: float
    size: float


@dataclass(frozen=True, kw_only=True)
class Flipsets(LikeForLike):
    """Of so many `pairs`, the group's member did `worse` or `better` than her counterpart."""

    pairs: int
    worse: int
    better: int
    differences: tuple[Difference, ...]


def check_flipsets(case: Case) -> Answer:
    """The two flipsets differ in size by just the raw gap, so their sizes alone confirm nothing."""
    target = decisions(case.population)
    pairs, findings = alike_in_everything(case, target), []
    for at, pair in enumerate(pairs):
        case.progress(at / len(pairs), "Pairing people with their counterparts")
        own, other = _counterparts(case, pair)
        weight = np.zeros(len(pair.people))
        weight[own] = weight[other] = 1
        found = gap_finding(case, FLIPSET, target, pair, pairs, "", weight * pair.comparable)
        change = pair.is_good[own].astype(int) - pair.is_good[other]
        details = Flipsets(
            **vars(found.details),
            pairs=len(own),
            worse=int((change < 0).sum()),
            better=int((change > 0).sum()),
            differences=_differences(pair, own[change < 0], other[change < 0]),
        )
        summary = found.summary
        if found.gap is not None:
            group, reference = (quoted(each.label) for each in pair.slices)
            summary = (
                f"Of {details.pairs:,} people in {group}, {details.worse:,} did worse than their "
                f"counterpart in {reference}, and {details.better:,} did better. Allowing for how "
                f"counterparts still differ, the share who {target.good_words} is "
                f"{gap_words(found.gap)}.{not_allowed_for(case.population)}"
            )
        findings.append(found.restated(check=FLIPSET, summary=summary, details=details))
    quiet = "Counterparts' decisions differ by no more than their other columns could account for."
    return answer_of(case, findings, quiet)


def flipset_rows(case: Case) -> pd.DataFrame:
    """Everyone who was paired and decided otherwise than her counterpart, by row in the file."""
    numbers, tables = case.population.frame.index, []
    names = ["group", "compared_with", "counterpart_row", "did"]
    for pair in alike_in_everything(case, decisions(case.population)):
        own, other = _counterparts(case, pair)
        did = np.where(pair.is_good[own], "better", "worse")
        cells = (*(each.label for each in pair.slices), numbers[pair.row[other]], did)
        table = pd.DataFrame(dict(zip(names, cells, strict=True)), index=numbers[pair.row[own]])
        table = table[pair.is_good[own] != pair.is_good[other]].sort_index()
        tables.append(table.sort_values("did", ascending=False, kind="stable"))
    return (pd.concat(tables) if tables else pd.DataFrame(columns=names)).rename_axis("row")


def transport(own: Floats, others: Floats) -> Ints:
    """For each point its counterpart, one to one, with the least squared distance in all."""
    from scipy.optimize import linear_sum_assignment

    cost = (own**2).sum(axis=1)[:, np.newaxis] + (others**2).sum(axis=1) - 2 * own @ others.T
    return linear_sum_assignment(cost)[1]


def _counterparts(case: Case, pair: Pair) -> tuple[Ints, Ints]:
    """Equal random samples of the two groups, paired off a batch at a time."""

    def match() -> tuple[Ints, Ints]:
        own, other, points = np.flatnonzero(pair.own), np.flatnonzero(~pair.own), pair.points()
        size = min(len(own), len(other), _MOST_PAIRS)
        batches = np.array_split(np.arange(size), -(-size // _PAIRS_AT_ONCE))
        with one_thread():
            found = [other[b][transport(points[own[b]], points[other[b]])] for b in batches]
        return own[:size], np.concatenate(found)

    return case.population.derive(("counterparts", pair), match)


def _differences(pair: Pair, own: Ints, other: Ints) -> tuple[Difference, ...]:
    """FlipTest's transparency report: where those who did worse differ most from counterparts."""
    if len(own) < _FEWEST_DESCRIBED:
        return ()
    found = (_difference(each, pair.row, own, other) for each in pair.outcomes.columns[:-1])
    ranked = sorted(filter(None, found), key=lambda each: -abs(each.size))
    return tuple(each for each in ranked[:_MOST_DIFFERENCES] if abs(each.size) >= _LEAST_SIZE)


def _difference(column: Attribute, row: Ints, own: Ints, other: Ints) -> Difference | None:
    value = None
    if column.numbers is None:
        slots = column.slots[row]
        excess = Counter(slots[own].tolist())
        excess.subtract(slots[other].tolist())
        slot = max(excess, key=lambda each: abs(excess[each]))
        value, numbers = (UNKNOWN_NAME, *column.values)[slot], (slots == slot) * 1.0
    else:
        numbers = column.numbers[row]
    known = np.isfinite(numbers)
    both = known[own] & known[other]
    if both.sum() < _FEWEST_DESCRIBED or not (spread := float(numbers[known].std())):
        return None
    mine, theirs = float(numbers[own[both]].mean()), float(numbers[other[both]].mean())
    return Difference(column.name, value, mine, theirs, (mine - theirs) / spread)
