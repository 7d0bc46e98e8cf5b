"""A rate beside a count: how many people a rounded percentage or fraction stands for."""

import re

import numpy as np
import pandas as pd

from fairvis.core.arrays import Floats
from fairvis.core.doubts import Withholds
from fairvis.core.errors import InputError
from fairvis.core.text import quoted
from fairvis.tables.aggregates import first_cell
from fairvis.tables.columns import as_numbers
from fairvis.tables.file_doubts import FileDoubt, doubting
from fairvis.tables.published.tallies import Tally, is_named_as_rate
from fairvis.tables.spelling import words_in
from fairvis.tables.table import Change

COUNT, PERCENT, FRACTION = UNITS = ("count", "percent", "fraction")

_WHOLE = {PERCENT: 100, FRACTION: 1}
_FEWEST_ROWS, _FEWEST_ROWS_TO_ASK = 4, 6
# Numbers this small are as likely a fixed quota of places.
_QUOTA = 10
_MOST_DECIMALS = 6
_PER_THOUSAND = re.compile(r"per[ _]?(10*([, ]?000|k)|thousand|million)", re.IGNORECASE)


def unit_of(column: pd.Series, people: Floats, *, has_signs: bool) -> str:
    """Whether a column beside the number of people is a count or a rate. In doubt, an error."""
    values, name = as_numbers(column), str(column.name)
    is_known = ~np.isnan(values) & (people > 0)
    values, people = values[is_known], people[is_known]
    fitting = [unit for unit, whole in _WHOLE.items() if _fits(values, people, whole)]
    says_percent = "%" in name or not {"pct", "percent", "percentage"}.isdisjoint(words_in(name))
    if Tally(name, values).is_make_up:
        raise InputError(
            f"{quoted(name)} adds up to a whole, so it seems to be each group's share of those "
            "selected, from which no rate follows. Choose the number selected or, if it is each "
            "group's own rate, say that it is a percentage or a fraction.",
            option="selected",
            other_option="selected_as",
        )
    if _PER_THOUSAND.search(name):
        raise InputError(
            f"{quoted(name)} is neither a number of people nor a percentage. Choose or add a "
            "column with the number selected.",
            option="selected",
        )
    if has_signs:
        return PERCENT
    if is_named_as_rate(name) and "per" not in words_in(name):
        if (values > 1).any():
            return PERCENT
        if len(fitting) == 1 or not says_percent:
            return fitting[0] if len(fitting) == 1 else FRACTION
        raise _question(name, "percentages, in which 0.5 is one in 200, or fractions")
    if (values % 1 > 0).any():
        return fitting[-1] if fitting and "per" not in words_in(name) else COUNT
    if PERCENT not in fitting or len(values) < _FEWEST_ROWS or not _is_steady(values, people):
        return COUNT
    if 0 < (values > people).mean() < 0.5:
        return PERCENT
    if len(values) < _FEWEST_ROWS_TO_ASK or np.median(values) <= _QUOTA or (values > people).any():
        return COUNT
    raise _question(name, "numbers of people or percentages")


def people_at_rate(
    column: pd.Series, people: Floats, unit: str, out_of: str
) -> tuple[Floats, Change]:
    values, whole = as_numbers(column), _WHOLE[unit]
    if (is_bad := (values < 0) | (values > whole)).any():
        raise InputError(
            f"{first_cell(column, is_bad)}, but a rate lies between 0 and {whole}. Correct it, or "
            "choose a column with the number of people.",
            option="selected",
        )
    share, slack = values / whole, _half_step(values) / whole * people
    selected = np.where(people == 0, 0, np.rint(share * people))
    change = Change(
        f"{quoted(column.name)} was read as a {'percentage' if unit == PERCENT else unit} of "
        f"{quoted(out_of)}, and turned into the nearest whole number of people."
    )
    # Rounding matters where it is large beside both chance and the number itself.
    is_rough = (slack > 1) & (slack > np.sqrt(selected * (1 - share)) / 2) & (slack > selected / 50)
    if not is_rough.any():
        return selected, change
    text = (
        f"{change.text} It is rounded so much that a number may be out by "
        f"{slack[is_rough].max():,.0f}: use the counts, if you have them."
    )
    return selected, doubting(Change(text), FileDoubt.ROUNDED_RATES, Withholds.BOTH)


def _question(name: str, either: str) -> InputError:
    return InputError(
        f"Does {quoted(name)} hold {either}? Its values fit both, so say which.",
        option="selected_as",
        choices=UNITS,
    )


def _fits(values: Floats, people: Floats, whole: int) -> bool:
    """Whether each value is a whole number of people, as a rounded share of their row."""
    nearest = np.rint(values / whole * people) / people * whole
    return bool(((values <= whole) & (abs(nearest - values) <= _half_step(values) * 1.001)).all())


def _half_step(values: Floats) -> float:
    known = values[~np.isnan(values)]
    places = (d for d in range(_MOST_DECIMALS) if np.allclose(known.round(d), known, 0, 1e-9))
    return 0.5 * 10.0 ** -next(places, _MOST_DECIMALS)


def _is_steady(values: Floats, people: Floats) -> bool:
    """Whether the values fail to grow with the size of the group, as a count does."""
    own, size = np.log(values + 1), np.log(people + 1)
    return bool(np.ptp(size) > np.log(3) and own.std() < (own - size).std())
