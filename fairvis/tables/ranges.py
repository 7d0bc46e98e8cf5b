"""Amounts that are written as ranges, such as "50%-60%", "<20%" and "10+ years"."""

import math
import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from fairvis.core.arrays import Floats
from fairvis.tables.numbers import CURRENCY, parse_number
from fairvis.tables.spelling import key, means_missing

_MOST_WORDS = 200
# Of the people with a value, those whose value is a number or a range. "Exempt" is neither.
_LEAST_SHARE = 0.5

_AMOUNT = rf"(?:(?i:{CURRENCY}) ?)?(\d[\d,]*(?:\.\d+)?)(k\b)? ?%?"
_UNIT = r"(?: ?(?!(?:to|and|or|plus)\b)(?P<unit>[a-z]+))?(?: old)?"
_BELOW = r"(?:<=?|≤|under|below|less than|fewer than|up to) ?"
_ABOVE = r"(?:>=?|≥|over|above|more than|greater than|at least) ?"
_AND_BELOW = r" (?:and|or) (?:under|below|less|fewer|younger)"
_AND_ABOVE = r"(?: ?\+| plus| (?:and|or) (?:over|above|up|more|older))"
_FORMS = tuple(
    (kind, re.compile(f"(?:aged? )?{pattern}"))
    for kind, pattern in (
        ("between", rf"{_AMOUNT} ?(?:[-–—]|to) ?(?:{_BELOW})?{_AMOUNT}{_UNIT}"),
        ("between", rf"[(\[]{_AMOUNT}, {_AMOUNT}[)\]]{_UNIT}"),
        ("below", f"{_BELOW}{_AMOUNT}{_UNIT}"),
        ("below", f"{_AMOUNT}{_UNIT}{_AND_BELOW}"),
        ("above", f"{_ABOVE}{_AMOUNT}{_UNIT}"),
        ("above", f"{_AMOUNT}{_UNIT}{_AND_ABOVE}"),
        ("above", f"{_AMOUNT}{_AND_ABOVE}{_UNIT}"),
        ("at", f"{_AMOUNT}{_UNIT}"),
    )
)


@dataclass(frozen=True, eq=False)
class Ranges:
    """For each of a column's distinct values its ends, and the amount that stands for it.

    All three are NaN for a value that is no range, a plain number included.
    """

    low: Floats
    high: Floats
    middle: Floats

    @property
    def are_open(self) -> bool:
        """Whether they only close off the column's ends, as "90+" does among ages."""
        return not np.isfinite(self.high - self.low).any()


def parse_span(text: str) -> tuple[float, float, str] | None:
    """The two ends and the unit, or None if the text is no range.

    >>> parse_span("30%-<36%"), parse_span("10+ years"), parse_span("$25-50k")
    ((30.0, 36.0, ''), (10.0, inf, 'year'), (25000.0, 50000.0, ''))
    >>> parse_span("2024-03"), parse_span("Exempt")
    (None, None)
    """
    for kind, pattern in _FORMS:
        if (match := pattern.fullmatch(key(text))) is None:
            continue
        *written, unit = match.groups()
        ends = [parse_number(each) for each in written[::2]]
        if ends[0] is None or ends[-1] is None:
            return None
        high = ends[-1] * (1000 if written[-1] else 1)
        is_in_thousands = written[1] or (written[-1] and ends[0] < ends[-1])
        low = ends[0] * (1000 if is_in_thousands else 1)
        if kind == "between" and low >= high:
            return None
        low, high = -math.inf if kind == "below" else low, math.inf if kind == "above" else high
        return low, high, (unit or "").removesuffix("s")
    return None


def read_ranges(values: pd.Series, numbers: Floats, people: Floats) -> Ranges | None:
    """None unless the ranges and the plain `numbers` make one scale of three steps or more.

    Ranges that overlap, or are in different units, are labels of some other kind.
    """
    places = np.flatnonzero(values.notna().to_numpy() & np.isnan(numbers))
    if not 0 < len(places) <= _MOST_WORDS:
        return None
    texts = dict(zip(places.tolist(), map(str, values.iloc[places]), strict=True))
    spans = {at: span for at, text in texts.items() if (span := parse_span(text))}
    if all(low == high for low, high, _ in spans.values()):
        return None
    others = [at for at, text in texts.items() if at not in spans and not means_missing(text)]
    on_scale = people[list(spans)].sum() + people[~np.isnan(numbers)].sum()
    plain = np.unique(numbers[~np.isnan(numbers)])
    steps = sorted({span[:2] for span in spans.values()})
    if (
        on_scale < _LEAST_SHARE * (on_scale + people[others].sum())
        or len({unit for *_, unit in spans.values()} - {""}) > 1
        or len(steps) + len(plain) < 3
        or any(first[1] > second[0] for first, second in pairwise(steps))
        or any(((plain > low) & (plain < high)).any() for low, high in steps)
    ):
        return None
    low, high, middle = np.full((3, len(values)), np.nan)
    for at, (start, end, _) in spans.items():
        low[at], high[at], middle[at] = start, end, _middle(start, end, steps)
    return Ranges(low, high, middle)


def _middle(low: float, high: float, steps: list[tuple[float, float]]) -> float:
    """An open range is taken to be as wide as the nearest closed one."""
    if math.isfinite(high - low):
        return (low + high) / 2
    widths = [end - start for start, end in steps if 0 < end - start < math.inf]
    if math.isfinite(low):
        return low + (widths[-1] / 2 if widths else 0)
    below = high - (widths[0] / 2 if widths else 1)
    return max(below, high / 2) if 0 < high <= 1 or below < 0 < high else below
