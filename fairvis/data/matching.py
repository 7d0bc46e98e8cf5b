"""Finding, among a column's values, those that a condition's text stands for."""

import math
from collections.abc import Callable

import numpy as np

from fairvis.core.arrays import Floats
from fairvis.core.errors import InputError
from fairvis.core.text import listed, number, quoted
from fairvis.data.attributes import UNKNOWN, Attribute
from fairvis.data.bands import parse_span
from fairvis.data.columns import is_numeric
from fairvis.data.conditions import (
    Condition,
    NumberRange,
    among,
    codes_within,
    one_of,
    ordered_ranges,
    range_in,
    range_in_signs,
    values_in,
)
from fairvis.data.spelling import did_you_mean, key, position_of

Cut = Callable[[tuple[float, ...]], Attribute]
_TWINS = {"1": "true", "true": "1", "0": "false", "false": "0"}
# Of a column with more values than this, an engine may have listed only some.
_SURELY_LISTED = 1_000


def match(attribute: Attribute, text: str, cut: Cut, option: str) -> tuple[str, Condition]:
    """The condition, with its proper spelling. `cut` gives the column in bands at some edges.

    A value of the column is always read as itself, even if it looks like a range or a list.
    """
    if (found := _single(attribute, text, cut, option)) is not None:
        return found
    items = values_in(text)
    matches = [_single(attribute, item, cut, option) for item in items]
    if not items or not all(matches):
        # Typed without quotes, it may have been meant as one value.
        is_list = text.startswith('"') or any(matches)
        raise _no_match(attribute, items[matches.index(None)] if is_list else text, option)
    parts = dict(filter(None, matches))
    if len(parts) == 1:
        return next(iter(parts.items()))
    if any(each.attribute is not attribute for each in parts.values()):
        return _several_ranges(attribute, list(parts), cut, option)
    codes = sorted({code for each in parts.values() for code in range(each.start, each.stop)})
    return _list_name(attribute, [attribute.values[c] for c in codes]), among(attribute, codes)


def _list_name(attribute: Attribute, names: list[str]) -> str:
    return one_of(names, in_quotes=_code(attribute, one_of(names)) is not None)


def _code(attribute: Attribute, text: str) -> int | None:
    keys = [key(value) for value in attribute.values]
    if (code := position_of(text, keys)) is None and {*keys} <= _TWINS.keys():
        return position_of(_TWINS.get(key(text), ""), keys)
    return attribute.band_named_in_full(text) if code is None else code


def _single(attribute: Attribute, text: str, cut: Cut, option: str) -> tuple[str, Condition] | None:
    """A value, or one range. None if nobody has it."""
    if (code := _code(attribute, text)) is not None:
        return attribute.values[code], Condition(attribute, code, code + 1)
    if attribute.amounts is not None and (wanted := range_in(text)) is not None:
        in_signs = range_in_signs(text) is not None
        if in_signs:
            _check_whole_values(attribute, wanted, option)
            wanted = _plainest(attribute, wanted)
        banded = cut(tuple(filter(math.isfinite, wanted.edges)))
        if codes := codes_within(banded, wanted):
            condition = among(banded, codes)
            if not in_signs:
                return key(text), condition
            name = f"age {wanted.words}" if attribute.values[0].startswith("age ") else wanted.words
            return _same_group(attribute, condition) or (name, condition)
    named = ordered_ranges(attribute).items()
    return next(((name, each) for name, each in named if key(name) == key(text)), None)


def _known_amounts(attribute: Attribute) -> Floats:
    assert attribute.amounts is not None
    is_held = (attribute.recode != UNKNOWN) & ~np.isnan(attribute.amounts)
    amounts: Floats = attribute.amounts[is_held & (attribute.distinct.people > 0)]
    return amounts


def _plainest(attribute: Attribute, wanted: NumberRange) -> NumberRange:
    """Among whole numbers, "over 49" is "50 and over"."""
    amounts = _known_amounts(attribute)
    is_whole = len(amounts) <= _SURELY_LISTED and not (amounts % 1).any()
    return wanted.of_whole_numbers() if is_whole else wanted


def _same_group(attribute: Attribute, condition: Condition) -> tuple[str, Condition] | None:
    """The column's own group, if it has just these people."""
    if condition.attribute.distinct is not attribute.distinct:
        return None
    is_held = attribute.distinct.people > 0
    codes, is_in = attribute.recode[is_held], condition.holds(condition.attribute.recode[is_held])
    if not is_in.any() or (code := int(codes[is_in][0])) == UNKNOWN:
        return None
    if not np.array_equal(codes == code, is_in):
        return None
    return attribute.values[code], Condition(attribute, code, code + 1)


def _check_whole_values(attribute: Attribute, wanted: NumberRange, option: str) -> None:
    """Where the file says only "25-34", nobody knows who is 30 and over."""
    values = attribute.distinct.values
    if is_numeric(values) or len(values) > _SURELY_LISTED:
        return
    for value in values[attribute.distinct.people > 0].dropna().astype(str):
        if (span := parse_span(value)) is None:
            continue
        if any(span[0] < end < span[1] for end in (wanted.low, wanted.high)):
            raise InputError(
                f"The range {quoted(wanted.words)} cuts through {quoted(value)}, a value of "
                f"{quoted(attribute.name)}. List the values that you mean.",
                option=option,
            )


def _several_ranges(
    attribute: Attribute, names: list[str], cut: Cut, option: str
) -> tuple[str, Condition]:
    ranges = {name: found for name in names if (found := range_in(name)) is not None}
    edges = {edge for each in ranges.values() for edge in each.edges if math.isfinite(edge)}
    banded, words = cut(tuple(sorted(edges))), sorted(set(names) - ranges.keys())
    codes = [code for each in ranges.values() for code in codes_within(banded, each)]
    codes += [banded.code_of(word, option) for word in words]
    in_order = [*sorted(ranges, key=lambda name: ranges[name].edges), *words]
    return _list_name(attribute, in_order), among(banded, codes)


def _no_match(attribute: Attribute, text: str, option: str) -> InputError:
    name, wanted = quoted(attribute.name), range_in(text)
    if wanted and attribute.amounts is not None and len(amounts := _known_amounts(attribute)):
        return InputError(
            f"{name} has no group {quoted(wanted.words)}: nobody is in it. Its numbers run from "
            f"{number(amounts.min())} to {number(amounts.max())}.",
            option=option,
        )
    if range_in_signs(text):
        return InputError(
            f"{name} holds no amounts, so it has no ranges. List the values that you mean, of "
            f"{listed(attribute.values, most=20)}.",
            option=option,
            choices=attribute.values,
        )
    return InputError(
        f"{name} has no group {quoted(text)}.{did_you_mean(text, attribute.values)} "
        f"Choose one of {listed(attribute.values, 'or', most=20)}.",
        option=option,
        choices=attribute.values,
    )
