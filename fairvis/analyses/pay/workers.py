"""The people whom the law counts, with their pay, their category and who was on full pay."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairvis.analyses.pay.options import BY_NAME, UK, PayChoices
from fairvis.core.arrays import Flags, Floats, Ints
from fairvis.core.errors import CannotRunError, InputError
from fairvis.core.text import listed, people, quoted
from fairvis.data.attributes import Attribute, make_attribute
from fairvis.data.columns import distinct_of, find_column
from fairvis.data.pay.amounts import FULL_TIME_PAY, HOURLY_PAY
from fairvis.data.pay.headers import period_of
from fairvis.data.pay.hours import IN_A_YEAR, PAID
from fairvis.data.payroll import Payroll, exact, payroll_of
from fairvis.data.phrases import AFFIRMATIVE, NEGATIVE
from fairvis.data.population import Population
from fairvis.data.spelling import key

Part = Literal["total", "basic", "variable"]
NO_PAYROLL = "A pay gap needs a payroll. Choose the columns that hold basic pay."
FOR_THE_PERIOD = "for the period"
_MOST_LONE_CATEGORIES = 20


@dataclass(frozen=True, kw_only=True, eq=False)
class Workers:
    """Each array has an element for each person, and NaN where she is in no such figure.

    Annual amounts are `in_a_year` times the payroll's. `category` indexes `category_names`, with
    -1 for none. `by` and `reduced_by` are columns, as the table spells them. Total pay holds
    the `bonus_share` of variable pay.
    """

    payroll: Payroll
    basic: Floats
    variable: Floats
    hours: Floats
    is_woman: Flags
    is_man: Flags
    is_full_pay: Flags
    category: Ints
    category_names: tuple[str, ...]
    by: str | None
    reduced_by: str | None
    in_a_year: float
    bonus_share: float = 1.0

    def __len__(self) -> int:
        return len(self.basic)

    @property
    def has_hours(self) -> bool:
        """Whether pay for equal hours is known: from the hours, or since it was given as that."""
        return self.payroll.noun in (HOURLY_PAY, FULL_TIME_PAY)

    @property
    def has_annual(self) -> bool:
        """False if the payroll gives a rate of pay, and not the hours that it was paid for."""
        return self.payroll.hours is not None or not self.has_hours

    @property
    def has_variable(self) -> bool:
        return bool(self.payroll.population.roles.variable_pay)

    @property
    def rate_word(self) -> str:
        """What pay for equal hours is called: "hourly" or "full-time"."""
        return self.payroll.noun.removesuffix(" pay")

    @property
    def period_word(self) -> str:
        """What pay with no allowance for hours is called: "annual" only if its period is known."""
        return FOR_THE_PERIOD if self.payroll.per is None else "annual"

    def amounts(self, part: Part, rows: Ints, is_hourly: bool = False) -> Floats:
        pay = np.sum([each[rows] for each in self._parts(part)], axis=0)
        amounts: Floats = pay / self.hours[rows] if is_hourly else pay * self.in_a_year
        return amounts

    def exact_mean(self, part: Part, rows: Ints, is_hourly: bool) -> Fraction:
        """The mean in the payroll's own period, with no error from floating point."""
        hours = exact(self.hours[rows] if is_hourly else np.ones(len(rows)))
        paid_for: dict[Fraction, Fraction] = {}
        for column in self._parts(part):
            for pay, time in zip(exact(column[rows]), hours, strict=True):
                paid_for[time] = paid_for.get(time, Fraction()) + pay
        return sum((pay / time for time, pay in paid_for.items()), Fraction()) / len(rows)

    def groups(self) -> Iterator[tuple[str | None, Ints]]:
        """Each category's name and rows, with None for the women and men who have none."""
        if self.by is None:
            return
        order = np.argsort(self.category, kind="stable")
        codes, starts = np.unique(self.category[order], return_index=True)
        for code, rows in zip(codes.tolist(), np.split(order, starts[1:]), strict=True):
            if code >= 0:
                yield self.category_names[code], rows
            elif (self.is_woman | self.is_man)[rows].any():
                yield None, rows

    def _parts(self, part: Part) -> list[Floats]:
        parts = {"basic": [self.basic], "variable": [self.variable]}
        return parts.get(part, [self.basic, self.variable * self.bonus_share])


def workers_of(population: Population, choices: PayChoices) -> Workers:
    """Raises CannotRunError without pay or sex, and InputError for a column that does not suit."""
    if not population.roles.pay:
        raise CannotRunError(NO_PAYROLL)
    if population.sample_phrase:
        raise CannotRunError(
            f"The legal figures need everyone, and this is {population.sample_phrase}. Export the "
            "payroll to a file, and open that."
        )
    try:
        payroll = payroll_of(population)
    except InputError as refusal:
        raise CannotRunError(str(refusal)) from None
    parts = [payroll, *filter(None, [payroll.unrated])]

    def stacked(arrays: list[NDArray[Any]]) -> NDArray[Any]:
        return np.concatenate(arrays)

    basic, variable = stacked([p.basic for p in parts]), stacked([p.variable for p in parts])
    hours = stacked([np.ones(len(p.basic)) if p.hours is None else p.hours for p in parts])
    is_rated = np.arange(len(basic)) < len(payroll.basic)
    is_woman, is_man = stacked([p.is_woman for p in parts]), stacked([p.is_man for p in parts])
    # With both pay and hours, only a starter or leaver whom she left out has no rate.
    is_employed = is_rated | ~((basic > 0) & (hours > 0))
    counts = stacked([p.population.people_by_row for p in parts]).round().astype(int)
    # Someone with neither pay nor hours did not work.
    is_unpaid = (basic == 0) & (hours > 0) & ((variable == 0) | (choices.law == UK))
    if choices.law == UK and payroll.hours is not None and _are_worked(population):
        # Commission alone, for hours that she worked, is full pay.
        is_unpaid &= variable == 0
    keeps_unpaid = _keeps_unpaid(choices, int(counts[is_unpaid & (is_woman | is_man)].sum()))
    is_full_pay, reduced_by = np.ones(len(basic), dtype=bool), None
    if choices.law == UK:
        is_full_pay = np.where(is_unpaid, keeps_unpaid, is_rated | (basic > 0))
        if choices.reduced_pay is not None:
            marks = _attribute(parts, choices.reduced_pay, "reduced_pay")
            is_full_pay, reduced_by = is_full_pay & ~_marked(marks, choices), marks.name
    else:
        is_paid = ((basic >= 0) & (basic + variable > 0)) | (is_unpaid & keeps_unpaid)
        basic, variable = (np.where(is_paid, each, np.nan) for each in (basic, variable))
    by = None if choices.by is None else _attribute(parts, choices.by, "by")
    if by is not None and (by.name == payroll.sexes.column or _names_people(by)):
        raise InputError(
            f"{quoted(by.name)} does not put people who do like work together. Choose a column of "
            "jobs, grades or categories.",
            option="by",
        )

    rows = np.repeat(np.flatnonzero(is_employed), counts[is_employed])
    return Workers(
        payroll=payroll,
        basic=basic[rows],
        variable=variable[rows],
        hours=np.where(hours > 0, hours, np.nan)[rows],
        is_woman=is_woman[rows],
        is_man=is_man[rows],
        is_full_pay=is_full_pay[rows],
        category=np.full(len(rows), -1) if by is None else by.codes[rows],
        category_names=() if by is None else by.values,
        by=None if by is None else by.name,
        reduced_by=reduced_by,
        in_a_year=1 if choices.law == UK else IN_A_YEAR[payroll.per or "year"],
        bonus_share=_bonus_share(payroll, choices),
    )


def _are_worked(population: Population) -> bool:
    """Whether the hours are those paid for, and not a contract's."""
    return population.pay is not None and population.pay.terms.hours_as == PAID


def _keeps_unpaid(choices: PayChoices, size: int) -> bool:
    """The UK's regulations leave out whoever is on no pay. The directive does not say."""
    if size and choices.zero_pay is None and choices.law != UK:
        raise InputError(
            f"The pay is zero for {people(size)}. Should they count at zero, or be left out, as "
            "for unpaid leave?",
            option="zero_pay",
            choices=BY_NAME["zero_pay"].choices,
        )
    return choices.zero_pay == "keep"


def _bonus_share(payroll: Payroll, choices: PayChoices) -> float:
    """The part of the bonus that is in the UK's hourly rate, if any is."""
    if choices.law != UK or payroll.per in (None, "year"):
        return 1.0
    unstated = [name for name in payroll.population.roles.variable_pay if period_of(name) is None]
    if unstated and choices.hourly_bonus is None:
        raise InputError(
            f"Basic pay is for a {payroll.per}, and the UK's bonus figures are for 12 months. In "
            f"the hourly rate, is {listed(unstated)} included whole, pro-rata or excluded?",
            option="hourly_bonus",
            choices=BY_NAME["hourly_bonus"].choices,
        )
    return 1 / IN_A_YEAR[str(payroll.per)] if choices.hourly_bonus == "pro-rata" else 1.0


def _attribute(parts: list[Payroll], column: str, option: str) -> Attribute:
    """A column's values, each apart unless she has asked for bands."""
    population = parts[0].population
    name, roles = find_column(list(population.frame.columns), column, option), population.roles
    if name in roles.outcome_columns.values() and name != roles.hours:
        raise InputError(f"{quoted(name)} holds pay. Choose another column.", option=option)
    return make_attribute(
        distinct_of(pd.concat([each.population.frame[name] for each in parts])),
        edges=roles.bands.get(name, ()),
        known=roles.known.get(name, ()),
        unknown=roles.unknown.get(name, ()),
        order=roles.ordered.get(name, ()),
    )


def _names_people(column: Attribute) -> bool:
    """Whether nearly every value is one person's, as with names or staff numbers."""
    return int((column.sizes == 1).sum()) > max(_MOST_LONE_CATEGORIES, 0.9 * column.sizes.sum())


def _marked(marks: Attribute, choices: PayChoices) -> Flags:
    """Who was on reduced pay. A yes is taken to mean that only if few have one."""
    if choices.reduced_pay_is:
        codes = [marks.code_of(str(value), "reduced_pay_is") for value in choices.reduced_pay_is]
        return np.isin(marks.codes, codes)
    keys = [key(value) for value in marks.values]
    is_marked = np.isin(marks.codes, [at for at, each in enumerate(keys) if each in AFFIRMATIVE])
    if not set(keys) <= AFFIRMATIVE | NEGATIVE or is_marked.mean() > 0.5:
        raise InputError(
            f"Which values of {quoted(marks.name)} mean reduced pay because of leave? It holds "
            f"{listed(marks.values)}.",
            option="reduced_pay_is",
            choices=marks.values,
        )
    return is_marked
