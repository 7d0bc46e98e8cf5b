"""The pay of the people in an audit whose roles name columns of pay."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from fairvis.core import text
from fairvis.core.arrays import Flags, Floats
from fairvis.core.errors import InputError
from fairvis.core.settings import Settings
from fairvis.core.slices import Slice
from fairvis.data.population import Population
from fairvis.data.spelling import key

if TYPE_CHECKING:
    from fairvis.data.pay.amounts import PayAmounts
    from fairvis.data.pay.sexes import Sexes

# No amount of money, hours or share of a year in a payroll has a larger denominator.
_FINEST = 10**6


@dataclass(frozen=True, eq=False)
class Payroll:
    """Each array has an element for each row of `population.frame`, which is one employee.

    `basic` and `variable` are what she was paid in one period, which is a `per` if that is known.
    `hours` are those paid for or, unless it `is_hourly`, her share of full time. `hourly` is what
    is audited: total pay over `hours`, or total pay if there are none. `noun` is its truthful
    name, such as "hourly pay" or "full-time pay", and `how` a sentence on how it was made.

    `left_out` counts the people without such a figure, by reason. `unrated` holds them, with NaN
    for whatever they lack, for figures that need no hours.
    """

    population: Population
    basic: Floats
    variable: Floats
    hours: Floats | None
    hourly: Floats
    is_woman: Flags
    is_man: Flags
    sexes: Sexes
    currency: str
    noun: str
    how: str
    per: str | None
    left_out: Mapping[str, int]
    unrated: Payroll | None = None

    @property
    def total(self) -> Floats:
        return self.basic + self.variable

    @property
    def is_hourly(self) -> bool:
        from fairvis.data.pay.amounts import HOURLY_PAY

        return self.noun == HOURLY_PAY

    def money(self, value: float) -> str:
        return text.money(value, self.currency)


def payroll_of(population: Population) -> Payroll:
    """Raises InputError if no pay is named, or no protected column tells women from men."""

    def build() -> Payroll:
        if (amounts := population.pay) is None:
            raise InputError("Choose the columns that hold basic pay.", option="pay")
        if (sexes := sexes_of(population)) is None:
            raise InputError(
                "A pay gap compares women with men. Choose the column that gives people's sex or, "
                "if it is chosen already, say which of its values are the women.",
                option="protected",
                other_option="women",
            )
        others = population.left_out
        unrated = None if others is None else _payroll(others, amounts, sexes)
        return replace(_payroll(population, amounts, sexes), unrated=unrated)

    return population.derive("payroll", build)


def sexes_of(population: Population) -> Sexes | None:
    """The first protected column that tells women from men. Its codes may raise InputError."""
    from fairvis.data.pay.sexes import sexes_in

    found = (sexes_in(each.name, each.values, population.roles) for each in population.protected)
    return population.derive("sexes", lambda: next(filter(None, found), None))


def with_men_as_reference(population: Population, settings: Settings) -> Settings:
    """For pay, the settings with men as the reference, unless she has chosen another."""
    if population.pay is None or settings.reference != Settings.reference:
        return settings
    if (sexes := sexes_of(population)) is None:
        return settings
    attribute = population.attribute(sexes.column)
    men = max(sexes.men, key=lambda value: attribute.sizes[attribute.values.index(value)])
    return replace(settings, reference=Slice({sexes.column: men}))


def exact(amounts: Floats) -> list[Fraction]:
    """Amounts of `basic`, `variable` or `hours`, without the error of floating point.

    >>> exact(np.array([0.1 + 0.7, 37.5 * 52 / 12]))
    [Fraction(4, 5), Fraction(325, 2)]
    """
    values, places = np.unique(amounts, return_inverse=True)
    fractions = [Fraction(value).limit_denominator(_FINEST) for value in values.tolist()]
    return [fractions[at] for at in places.tolist()]


def _payroll(population: Population, amounts: PayAmounts, sexes: Sexes) -> Payroll:
    rows, sex = amounts.by_row.loc[population.frame.index], population.attribute(sexes.column)

    def having(values: tuple[str, ...]) -> Flags:
        keys = set(map(key, values))
        return np.isin(sex.codes, [at for at, each in enumerate(sex.values) if key(each) in keys])

    return Payroll(
        population=population,
        basic=rows["basic"].to_numpy(),
        variable=rows["variable"].to_numpy(),
        hours=None if population.roles.hours is None else rows["hours"].to_numpy(),
        hourly=rows["rate"].to_numpy(),
        is_woman=having(sexes.women),
        is_man=having(sexes.men),
        sexes=sexes,
        currency=amounts.currency,
        noun=amounts.noun,
        how=amounts.how,
        per=amounts.per,
        left_out=population.rows.excluded,
    )
