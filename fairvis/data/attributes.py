"""A column as groups of people: categories as they are, numbers in bands, unknowns apart."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from fairvis.core.arrays import Flags, Floats, Ints, look_up
from fairvis.core.errors import InputError
from fairvis.core.findings import Doubt
from fairvis.core.text import joined, listed, people, quoted
from fairvis.data import dates, kinds
from fairvis.data.bands import (
    AGE_EDGES,
    Bands,
    Ranges,
    bands_at,
    long_name,
    parse_span,
    quantile_bands,
    read_ranges,
)
from fairvis.data.columns import (
    Categories,
    Distinct,
    as_categories,
    as_numbers,
    is_numeric,
    people_in,
)
from fairvis.data.numbers import holds_numbered_codes, parse_number
from fairvis.data.spelling import (
    did_you_mean,
    key,
    means_missing,
    means_withheld,
    position_of,
    words_in,
)
from fairvis.data.table import Change, about

UNKNOWN = -1
UNKNOWN_NAME = "(unknown)"
OTHERS_NAME = "(all others)"

# Whole numbers with more distinct values than these are amounts. A protected attribute is given
# more room, since banding coded groups would mix unrelated people.
_MOST_CODES = 12
_MOST_PROTECTED_CODES = 30
_STRAY_SHARE = 0.05
_NO_AMOUNT = re.compile(r"exempt|tb[acd]|pending|confidential|redacted|suppressed|varies")


@dataclass(frozen=True, eq=False)
class Attribute:
    """A column's distinct values, sorted into groups of people.

    `recode` gives each distinct value its group, as a code into `values`, or -1 for unknown.
    `amounts` holds the distinct values as numbers, if they are amounts, with NaN for the others.
    A value that is written as a range counts as its midpoint. `edges` are where the bands begin,
    if there are any. The first `ordered` values have an order, declared or that of their ranges.
    """

    name: str
    distinct: Distinct
    recode: Ints
    values: tuple[str, ...]
    amounts: Floats | None = None
    edges: tuple[float, ...] = ()
    ordered: int = 0
    changes: tuple[Change, ...] = ()

    @cached_property
    def codes(self) -> Ints:
        """Each row's group."""
        return self.recode.astype(np.int32)[self.distinct.of_row]

    @cached_property
    def slots(self) -> Ints:
        """Each row's code plus one, in as few bytes as will do."""
        slots = (self.recode + 1).astype(np.min_scalar_type(len(self.values)))
        return look_up(slots, self.distinct.of_row)

    @cached_property
    def numbers(self) -> Floats | None:
        """Each row's amount."""
        return None if self.amounts is None else self.amounts[self.distinct.of_row]

    @property
    def sizes(self) -> Floats:
        """How many people are in each group."""
        return np.bincount(self.recode + 1, self.distinct.people, len(self.values) + 1)[1:].astype(
            float
        )

    @property
    def unknown(self) -> int:
        """How many people are in none."""
        return people_in(self.recode == UNKNOWN, self.distinct.people)

    def code_of(self, value: str, option: str) -> int:
        """The code of a value that a user typed."""
        if (code := position_of(value, [key(known) for known in self.values])) is not None:
            return code
        if (code := self.band_named_in_full(value)) is not None:
            return code
        raise InputError(
            f"{quoted(self.name)} has no group {quoted(value)}.{did_you_mean(value, self.values)} "
            f"Choose one of {listed(self.values, 'or', most=20)}.",
            option=option,
            choices=self.values,
        )

    def band_named_in_full(self, text: str) -> int | None:
        """The code of the band whose unrounded ends the text gives, as stored conditions may."""
        if self.amounts is None or not self.edges or "." not in text:
            return None
        for code in range(len(self.values)):
            own = self.amounts[(self.recode == code) & ~np.isnan(self.amounts)]
            if len(own) and long_name(own) == key(text).removeprefix("age "):
                return code
        return None

    def only(self, kept: Ints, others: int = UNKNOWN) -> "Attribute":
        """Some of the groups, in this order. The people of the rest get the code `others`."""
        recode = np.full(len(self.values) + 1, others)
        recode[kept], recode[UNKNOWN] = np.arange(len(kept)), UNKNOWN
        values = tuple(self.values[code] for code in kept)
        if others != UNKNOWN:
            values += (OTHERS_NAME,)
        return replace(self, recode=recode[self.recode], values=values)

    def pooled(self, most: int) -> "Attribute":
        """At most so many groups: the commonest, and one for all the others."""
        if len(self.values) <= most:
            return self
        kept = np.sort(np.argsort(-self.sizes, kind="stable")[: most - 1])
        return replace(self.only(kept, others=len(kept)), ordered=0)

    def condensed(self, most: int) -> "Attribute":
        """For models and pictures: pooled, and with unknown as a value."""
        few = self.pooled(most)
        if not few.distinct.people[few.recode == UNKNOWN].any():
            return few
        recode = np.where(few.recode == UNKNOWN, len(few.values), few.recode)
        return replace(few, recode=recode, values=(*few.values, UNKNOWN_NAME))


def make_attribute(
    distinct: Distinct,
    *,
    edges: Sequence[float] | None = None,
    is_protected: bool = False,
    from_birth_dates: bool = False,
    known: Collection[str] = (),
    unknown: Collection[str] = (),
    order: Sequence[str] = (),
) -> Attribute:
    """Group a column's values.

    `edges` are where bands begin: None leaves that to the column, and none keeps values apart.
    `known` and `unknown` overrule which values mean that the answer is missing.
    """
    column, sizes = distinct.values, distinct.people
    if not sizes[:-1].all():
        column = column.where(sizes > 0)
    name = str(column.name)
    kind = "age" if from_birth_dates else name
    numbers = as_numbers(column)
    if not edges and not np.isnan(numbers).all() and holds_numbered_codes(distinct.values):
        numbers = np.full(len(numbers), np.nan)
    keep, drop = overruled(kind, _sorted(numbers), known, unknown)
    if not order and edges != ():
        drop |= _strays(kind, column, numbers, sizes, is_protected) - keep
    dropped = [number for text in drop if (number := parse_number(text)) is not None]
    amounts = np.where(np.isin(numbers, dropped), np.nan, numbers)

    ranges = None if order else _ranges_in(column, numbers, amounts, sizes, drop)
    if edges and np.isnan(numbers).all() and ranges is None:
        raise InputError(
            f"{quoted(name)} holds no numbers, so it cannot be put in bands. Leave it as it is.",
            option="bands",
        )
    bands = (
        None
        if order
        else _choose_bands(kind, amounts, _sorted(amounts), sizes, edges, is_protected)
    )
    banded = amounts
    if ranges is not None:
        amounts = np.where(np.isnan(amounts), ranges.middle, amounts)
        if bands is not None and bands.edges and (edges or ranges.are_open):
            bands = bands_at(bands.edges, banded)
            banded = np.where(_fits(ranges, bands), amounts, banded)
    # Banded numbers are blanked, so that only the words of a mixed column are spelled out.
    words = as_categories(column if bands is None else column.where(np.isnan(banded)), sizes)
    missing = [
        code for code, v in enumerate(words.values) if _is_unknown(v, is_protected, keep, drop)
    ]
    recode = np.where(words.rows_with(missing), UNKNOWN, words.codes.astype(np.intp))
    values = words.values
    if bands is not None:
        recode = np.where(recode == UNKNOWN, bands.codes(banded), recode + len(bands.names))
        values = (*bands.names, *values)
    if from_birth_dates:
        values = tuple(f"age {value}" for value in values)

    is_listed = bool(order) or bool(getattr(column.dtype, "ordered", False))
    grouped = amounts[recode != UNKNOWN]
    has_only_numbers = not is_listed and len(grouped) > 0 and not np.isnan(grouped).any()
    is_plain = (is_numeric(column) or has_only_numbers) and not kinds.is_code(kind)
    is_amount = bands is not None or ranges is not None or is_plain
    attribute = Attribute(
        name, distinct, recode, values, amounts if is_amount else None, bands.edges if bands else ()
    )
    attribute = attribute.only(np.flatnonzero(attribute.sizes > 0))
    if ranges is not None and (bands is None or not ranges.are_open):
        attribute = _by_amount(attribute)
    elif bands is None:
        attribute = _in_order(attribute, order)
    return replace(attribute, changes=_changes(attribute, words, missing, drop))


def _sorted(numbers: Floats) -> Floats:
    return np.unique(numbers[~np.isnan(numbers)])


def _strays(
    name: str, column: pd.Series, numbers: Floats, sizes: Floats, is_protected: bool
) -> set[str]:
    """The keys of the values that are no amount, in a column of amounts.

    In a feature a word such as "Exempt" may explain something, so there only dates are stray.
    """
    is_number, distinct = ~np.isnan(numbers), _sorted(numbers)
    if not len(distinct) or not (kinds.is_age(name) or _are_amounts(name, distinct, is_protected)):
        return set()
    found = {"0"} if is_protected and kinds.has_false_zeros(numbers, sizes) else set()
    words = as_categories(column.where(~is_number), sizes)
    if sizes[is_number].sum() < (people := words.sizes(sizes)).sum() / 4:
        return found
    for word, size in zip(words.values, people.tolist(), strict=True):
        is_rare = size < _STRAY_SHARE * sizes.sum() and parse_span(word) is None
        is_no_amount = is_rare or _NO_AMOUNT.fullmatch(key(word)) is not None
        if dates.is_written_as_date(word) or (is_protected and is_no_amount):
            found.add(key(word))
    return {each for each in found if not means_missing(each)}


def _ranges_in(
    column: pd.Series, numbers: Floats, amounts: Floats, sizes: Floats, drop: set[str]
) -> Ranges | None:
    """The values that are written as ranges, without the unknown ones, such as an age of 8888."""
    if is_numeric(column):
        return None
    is_dropped = np.isnan(amounts) & ~np.isnan(numbers)
    if drop:
        is_dropped |= np.array([key(value) in drop for value in column.tolist()])
    return read_ranges(column.where(~is_dropped) if is_dropped.any() else column, amounts, sizes)


def _fits(ranges: Ranges, bands: Bands) -> Flags:
    """The ranges that lie within one band. One that an edge cuts through stays a group."""
    edges = np.array(bands.edges)[:, np.newaxis]
    fits: Flags = ((ranges.low < edges) & (edges < ranges.high)).sum(axis=0) == 0
    return fits


def _by_amount(attribute: Attribute) -> Attribute:
    """The groups from low to high, and then those that are mere words."""
    assert attribute.amounts is not None
    least = np.full(len(attribute.values) + 1, np.inf)
    np.fmin.at(least, attribute.recode, attribute.amounts)
    in_order = np.argsort(least[:-1], kind="stable")
    return replace(attribute.only(in_order), ordered=int(np.isfinite(least[:-1]).sum()))


def _in_order(attribute: Attribute, order: Sequence[str]) -> Attribute:
    """The values in their declared order, by the user or by an ordered categorical, come first."""
    kind = attribute.distinct.values.dtype
    if order:
        first = [attribute.code_of(value, "ordered") for value in order]
    elif isinstance(kind, pd.CategoricalDtype) and kind.ordered:
        first = [code for code in attribute.recode.tolist() if code != UNKNOWN]
    else:
        return attribute
    codes = np.array(list(dict.fromkeys([*first, *range(len(attribute.values))])), dtype=int)
    return replace(attribute.only(codes), ordered=len(set(first)))


def unknown_values(
    name: str,
    values: Sequence[str],
    sizes: Floats,
    *,
    is_protected: bool,
    known: Collection[str],
    unknown: Collection[str],
) -> list[bool]:
    """Which of a column's distinct values `make_attribute` takes as unknown."""
    numbers = as_numbers(column := pd.Series(values, dtype=str))
    keep, drop = overruled(name, _sorted(numbers), known, unknown)
    drop |= _strays(name, column, numbers, sizes, is_protected) - keep
    return [_is_unknown(value, is_protected, keep, drop) for value in values]


def overruled(
    name: str, numbers: Floats, known: Collection[str], unknown: Collection[str]
) -> tuple[set[str], set[str]]:
    """The keys of the values that are known, and unknown, whatever their words say."""
    keep, drop = ({key(value) for value in values} for values in (known, unknown))
    return keep, drop | {key(value) for value in kinds.sentinels(name, numbers).tolist()} - keep


def _is_unknown(value: str, is_protected: bool, keep: set[str], drop: set[str]) -> bool:
    says_so = means_missing(value) or (is_protected and means_withheld(value))
    return key(value) in drop or (says_so and key(value) not in keep)


def _choose_bands(
    name: str,
    numbers: Floats,
    distinct: Floats,
    count: Floats | None,
    edges: Sequence[float] | None,
    is_protected: bool,
) -> Bands | None:
    if edges is not None:
        return bands_at(edges, numbers) if edges else None
    if kinds.is_age(name) and _spans_age_bands(distinct):
        return bands_at(AGE_EDGES, numbers)
    return quantile_bands(numbers, count) if _are_amounts(name, distinct, is_protected) else None


def _are_amounts(name: str, distinct: Floats, is_protected: bool) -> bool:
    """Whether the numbers are too many to be codes, or to be groups by themselves."""
    is_whole = bool((distinct % 1 == 0).all())
    may_be_codes = is_whole and not kinds.is_age(name)
    most = _MOST_PROTECTED_CODES if is_protected and may_be_codes else _MOST_CODES
    return len(distinct) > most and not (is_whole and kinds.is_code(name))


def _spans_age_bands(ages: Floats) -> bool:
    """Whether ages fall in several of the usual bands, unlike codes or one school's pupils."""
    if not len(ages) or ages[-1] > kinds.OLDEST_AGE:
        return False
    if np.ptp(ages) <= _MOST_CODES:
        return len(ages) > 2 and bool(ages[0] < AGE_EDGES[1] <= ages[-1])
    youngest, oldest = np.searchsorted(AGE_EDGES, ages[[0, -1]], side="right")
    return bool(youngest != oldest)


def _changes(
    attribute: Attribute, words: Categories, missing: Sequence[int], drop: set[str]
) -> tuple[Change, ...]:
    name, distinct = quoted(attribute.name), attribute.distinct

    def change(text: str, values: Flags, *, is_warning: bool = False) -> Change:
        size, numbers = people_in(values, distinct.people), distinct.row_numbers
        rows = (
            ()
            if numbers is None
            else numbers[np.flatnonzero(values[distinct.of_row])[:20]].unique()
        )
        return Change.at(
            text.replace("{people}", people(size), 1), size, rows, is_warning=is_warning
        )

    changes = []
    if attribute.ordered and attribute.amounts is not None and not is_numeric(distinct.values):
        scale = listed(attribute.values[: attribute.ordered], most=12)
        text = f"{name} was read as a scale, each range counting as its midpoint: {scale}."
        changes.append(Change(text))
    elif attribute.edges:
        changes.append(Change(f"{name} was put in bands: {listed(attribute.values)}."))
    if words.respelled.any():
        shown = listed(words.values[code] for code in np.unique(words.codes[words.respelled]))
        text = f"For {{people}}, {name} had another spelling of {shown}, and was read as that."
        changes.append(change(text, words.respelled))
    is_unknown = (attribute.recode == UNKNOWN) & (distinct.people > 0)
    if is_unknown.any():
        spellings = _spellings([words.values[code] for code in missing])
        blanks = ["blank"] if (is_unknown & ~words.rows_with(missing)).any() else []
        text = (
            f"For {{people}}, {name} is unknown ({joined(blanks + spellings, 'or')}). "
            "They count overall, and form no group."
        )
        if attribute.edges and "0" in drop:
            text += " If 0 is a real amount, mark it as known."
        has_na = any(key(words.values[code]) == "na" for code in missing)
        is_doubtful = has_na and "na" not in drop and attribute.amounts is None
        if is_doubtful:
            text += " If “NA” is a real group, such as Native American, mark it as known."
        unknown = change(text, is_unknown, is_warning=is_doubtful)
        changes.append(replace(unknown, doubt=_na_doubt(attribute) if is_doubtful else None))
    return about(attribute.name, changes)


def _spellings(values: Sequence[str]) -> list[str]:
    """The values for a note. Dates are not quoted: among ages they are someone's birth date."""
    words = [value for value in values if not dates.is_written_as_date(value)]
    shown = [quoted(word) for word in words[:_MOST_CODES]]
    if len(words) < len(values):
        shown.append("a date")
    return [*shown, "the like"] if len(words) > _MOST_CODES else shown


def _na_doubt(attribute: Attribute) -> Doubt | None:
    """Among races that are all written as initials, "NA" is as likely a group as a blank."""
    is_race = not {"race", "ethnicity", "ethnic"}.isdisjoint(words_in(attribute.name))
    if not is_race or not all(len(value) <= 4 and value.isupper() for value in attribute.values):
        return None
    return Doubt(
        code="na_may_be_a_group",
        reason=f"In {quoted(attribute.name)}, “NA” may mean Native American or no answer, so a "
        "group may be going unjudged. Mark it as known (--known) or as unknown (--unknown).",
        attributes=(attribute.name,),
    )
