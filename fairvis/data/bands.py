"""Putting numbers in bands, and reading amounts that are written as ranges, such as "<20%"."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from itertools import pairwise

import numpy as np
import pandas as pd

from fairvis.core.arrays import Floats, Ints
from fairvis.core.errors import InputError
from fairvis.core.text import number, quoted
from fairvis.data.columns import cells_of
from fairvis.data.numbers import CURRENCY, parse_number
from fairvis.data.spelling import key, means_missing

# 40 is where US age-discrimination law begins to protect, so no default band straddles it.
AGE_EDGES = (25.0, 40.0, 60.0)
QUANTILE_BANDS = 5
# An end with more decimals than this is shortened, to no fewer digits than that.
_PLAIN_DECIMALS, _LEAST_DIGITS = 6, 4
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
    (kind, f"(?:aged? )?{pattern}")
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
class Bands:
    """Ranges that begin at `edges`, with one more below the first."""

    edges: tuple[float, ...]
    names: tuple[str, ...]

    def codes(self, numbers: Floats) -> Ints:
        """The band of each number, and -1 for NaN."""
        return np.where(np.isnan(numbers), -1, np.searchsorted(self.edges, numbers, side="right"))


def parse_edges(text: str) -> tuple[float, ...]:
    """The edges that a user typed.

    >>> parse_edges("40, 25 60")
    (25.0, 40.0, 60.0)
    """
    try:
        edges = {float(word) for word in text.replace(",", " ").replace(";", " ").split()}
    except ValueError:
        edges = set()
    if not edges or not all(map(math.isfinite, edges)):
        raise InputError(
            f"{quoted(text)} is not a list of numbers. Write where each band begins: 25, 40, 60.",
            option="bands",
        )
    return tuple(sorted(edges))


def bands_at(edges: Sequence[float], numbers: Floats) -> Bands:
    """Bands at chosen edges, open at both ends.

    >>> bands_at([25, 40], np.array([18.0, 30.0])).names
    ('under 25', '25 to 39', '40 and over')
    """
    cuts = sorted({float(edge) for edge in edges})
    known = numbers[~np.isnan(numbers)]
    is_whole = all(cut.is_integer() for cut in cuts) and bool((known % 1 == 0).all())
    middle = [
        _span(low, high - 1) if is_whole else f"{number(low)} to under {number(high)}"
        for low, high in pairwise(cuts)
    ]
    names = (f"under {number(cuts[0])}", *middle, f"{number(cuts[-1])} and over")
    return Bands(tuple(cuts), names)


def quantile_bands(numbers: Floats, count: Floats | None) -> Bands:
    """Bands of about equally many people, named by the least and greatest number in each.

    >>> quantile_bands(np.array([0.0] * 8 + [5.0, 9.0]), None).names
    ('0', '5 to 9')
    """
    known = ~np.isnan(numbers)
    values, codes = np.unique(numbers[known], return_inverse=True)
    sizes = np.bincount(codes, None if count is None else count[known])
    through = np.cumsum(sizes) * QUANTILE_BANDS
    ends = np.searchsorted(through, sizes.sum() * np.arange(1, QUANTILE_BANDS))
    # A value that fills a band by itself, such as zero capital gains, is kept apart.
    crowded = np.flatnonzero(sizes * QUANTILE_BANDS > sizes.sum())
    starts = np.unique(np.concatenate([[0], ends + 1, crowded, [len(values)]]))
    around = np.concatenate([[-math.inf], values, [math.inf]])
    names = tuple(
        _span(short_end(around[start + 1], around[start]), short_end(*around[stop : stop + 2]))
        for start, stop in pairwise(starts.tolist())
    )
    return Bands(tuple(values[starts[1:-1]].tolist()), names)


def short_end(end: float, outside: float) -> float:
    """A range's end without a long tail of decimals. It moves towards `outside`, the nearest
    number beyond the range, and never reaches it, so the range holds the same people.

    >>> short_end(0.2704000091552734, 0.27), short_end(0.2704000091552734, 0.28)
    (0.2704, 0.2705)
    >>> short_end(0.2704000091552734, 0.27041), short_end(0.921875, 1)
    (0.270401, 0.921875)
    """
    end = float(end)
    if not math.isfinite(end) or round(end, _PLAIN_DECIMALS) == end:
        return end
    exact, way = Decimal(repr(end)), ROUND_CEILING if outside > end else ROUND_FLOOR
    fewest = max(_LEAST_DIGITS, exact.adjusted() + 1)
    rounded = (float(Context(digits, way).plus(exact)) for digits in range(fewest, 16))
    return next((each for each in rounded if abs(each - end) < abs(outside - end)), end)


def long_name(amounts: Floats) -> str:
    """A band of these amounts with its ends unrounded, as a stored condition may name it."""
    return _span(amounts.min(), amounts.max())


def _span(low: float, high: float) -> str:
    return number(low) if low == high else f"{number(low)} to {number(high)}"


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
    text = key(text)
    # The forms take long to compile, and every one has a digit.
    if not re.search(r"\d", text):
        return None
    for kind, pattern in _FORMS:
        if (match := re.fullmatch(pattern, text)) is None:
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
    texts = dict(zip(places.tolist(), map(str, cells_of(values.iloc[places])), strict=True))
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
