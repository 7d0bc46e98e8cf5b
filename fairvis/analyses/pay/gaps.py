"""The figures of Directive (EU) 2023/970, Articles 9 and 10, and of the UK's SI 2017/172.

They describe a whole payroll, so none has an interval, a test or a minimum number of people.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Literal

import numpy as np

from fairvis.analyses.pay.options import EU, UK, PayChoices
from fairvis.analyses.pay.quartiles import Quartile, quartiles_of
from fairvis.analyses.pay.workers import FOR_THE_PERIOD, Part, Workers, workers_of
from fairvis.core.arrays import Floats, Ints
from fairvis.core.findings import Doubt, Finding, Verdict
from fairvis.core.slices import EVERYONE, Slice
from fairvis.data.population import Population

CHECK, MEAN_GAP, MEDIAN_GAP = "pay_gap", "mean_gap", "median_gap"
TRIGGER = Fraction(5, 100)
# Nearer than this to a threshold, floating point cannot say on which side a gap lies.
_CLOSE = 1e-9
Average = Literal["mean", "median"]


@dataclass(frozen=True)
class Side:
    """One sex's average, over `n` people of whom `paid` got anything.

    It `is_flat` if half of those or more got the very same amount, which many will then know.
    """

    amount: float | None
    n: int
    paid: int
    is_flat: bool


@dataclass(frozen=True, kw_only=True)
class Gap:
    """Women's average against men's. `value` is (men − women) / men, unless `why_none`."""

    average: Average
    part: Part
    is_hourly: bool
    # "hourly", "full-time", "annual" or, where the period is not known, "for the period".
    basis: str
    women: Side
    men: Side
    value: float | None
    why_none: str
    # Exact, for a mean.
    reaches_trigger: bool = False


@dataclass(frozen=True, kw_only=True)
class Category:
    """`gaps` are means, by the name of their metric. `trigger` is the one held to Article 10."""

    slice: Slice
    name: str
    women: int
    men: int
    gaps: Mapping[str, Gap]
    trigger: Gap

    @property
    def total(self) -> Gap:
        return self.gaps[MEAN_GAP]

    @property
    def is_triggered(self) -> bool:
        return self.trigger.reaches_trigger


@dataclass(frozen=True)
class Receiving:
    """Of `n` people of one sex, `k` got variable pay."""

    k: int
    n: int

    @property
    def share(self) -> float | None:
        return self.k / self.n if self.n else None


@dataclass(frozen=True, kw_only=True)
class Details:
    """The amounts behind a gap, and the people behind those. A share has none."""

    law: str
    women: float | None = None
    men: float | None = None
    n_women: int | None = None
    n_men: int | None = None
    is_hourly: bool | None = None
    undefined: str | None = None
    reaches_5_percent: bool | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class PayGaps:
    """The whole employer's `gaps` by the name of their metric, and the rest of the report.

    `receiving` is for women and then men, if there is variable pay. `uncategorised` holds the
    people with no category, who cannot be held to Article 10.
    """

    choices: PayChoices
    workers: Workers
    gaps: Mapping[str, Gap]
    receiving: tuple[Receiving, Receiving] | None
    quartiles: tuple[Quartile, ...]
    categories: tuple[Category, ...]
    uncategorised: Category | None
    doubts: tuple[Doubt, ...]

    @property
    def law(self) -> str:
        return self.choices.law

    @property
    def triggered(self) -> list[Category]:
        """The categories at 5% or more, the widest gap first."""
        found = (each for each in self.categories if each.is_triggered and self.law == EU)
        return sorted(found, key=lambda each: -abs(each.trigger.value or np.inf))

    @cached_property
    def findings(self) -> tuple[Finding[Details], ...]:
        return tuple(each.doubted(self.doubts) for each in _findings(self))


def pay_gaps(population: Population, choices: PayChoices) -> PayGaps:
    """Every figure that the chosen law asks for, as far as the payroll allows."""
    if choices.law == UK:
        # The regulations settle these.
        choices = replace(choices, variable_over="recipients", quartiles_on="hourly", ties="split")
    workers = workers_of(population, choices)
    choices = replace(choices, by=workers.by, hourly_bonus=choices.hourly_bonus or "included")
    everyone = np.arange(len(workers))
    gaps = _gaps(workers, everyone, choices, "mean") | _gaps(workers, everyone, choices, "median")
    receiving = None
    if workers.has_variable:
        is_paid, is_counted = workers.variable > 0, np.isfinite(workers.variable)
        women, men = (
            Receiving(int(is_paid[sex].sum()), int(is_counted[sex].sum()))
            for sex in (workers.is_woman, workers.is_man)
        )
        receiving = women, men
    categories = {name: _category(workers, name, rows, choices) for name, rows in workers.groups()}
    uncategorised = categories.pop(None, None)
    return PayGaps(
        choices=choices,
        workers=workers,
        gaps=gaps,
        receiving=receiving,
        quartiles=_quartiles(workers, choices),
        categories=tuple(categories.values()),
        uncategorised=uncategorised,
        doubts=population.doubts,
    )


def _main_part(choices: PayChoices) -> Part:
    return "basic" if choices.law == UK and choices.hourly_bonus == "excluded" else "total"


def _gaps(workers: Workers, rows: Ints, choices: PayChoices, average: Average) -> dict[str, Gap]:
    """By metric. The plain names are for pay by the hour, where there are hours.

    The EU's `annual_` gaps are in the same total pay, with no allowance for hours. The `variable_`
    gaps are in the amounts as paid, and the EU's `hourly_variable_` gaps are by the hour.
    """
    name, hourly = f"{average}_gap", workers.has_hours
    full_pay = rows[workers.is_full_pay[rows]]
    gaps = {name: _gap(workers, full_pay, average, _main_part(choices), hourly)}
    if choices.law == EU and hourly and workers.has_annual:
        gaps[f"annual_{name}"] = _gap(workers, rows, average, "total", False)
    if not workers.has_variable:
        return gaps
    counted = rows
    if choices.variable_over == "recipients":
        counted = rows[workers.amounts("variable", rows) > 0]
    gaps[f"variable_{name}"] = _gap(workers, counted, average, "variable", False)
    if choices.law == EU and hourly:
        gaps[f"hourly_variable_{name}"] = _gap(workers, counted, average, "variable", True)
    return gaps


def _category(workers: Workers, name: str | None, rows: Ints, choices: PayChoices) -> Category:
    gaps = _gaps(workers, rows, choices, "mean")
    if choices.law == EU:
        gaps["basic_mean_gap"] = _gap(workers, rows, "mean", "basic", workers.has_hours)
        if workers.has_hours and workers.has_annual:
            gaps["annual_basic_mean_gap"] = _gap(workers, rows, "mean", "basic", False)
    hourly = gaps[MEAN_GAP]
    annual = gaps.get("annual_mean_gap", hourly)
    is_annual = choices.trigger_on == "annual" or (
        choices.trigger_on == "either" and annual.reaches_trigger and not hourly.reaches_trigger
    )
    full_pay = rows[workers.is_full_pay[rows]]
    gaps[MEDIAN_GAP] = _gap(workers, full_pay, "median", hourly.part, hourly.is_hourly)
    group = Slice({str(workers.by): name or ""})
    return Category(
        slice=group,
        name="No category" if name is None else group.label,
        women=int(workers.is_woman[rows].sum()),
        men=int(workers.is_man[rows].sum()),
        gaps=gaps,
        trigger=annual if is_annual else hourly,
    )


def _gap(workers: Workers, rows: Ints, average: Average, part: Part, is_hourly: bool) -> Gap:
    has_both = workers.is_woman[rows].any() and workers.is_man[rows].any()
    rows = rows[np.isfinite(workers.amounts(part, rows, is_hourly))]
    of_sex = rows[workers.is_woman[rows]], rows[workers.is_man[rows]]
    women, men = (_side(workers.amounts(part, each, is_hourly), average) for each in of_sex)
    value, why_none, reaches = None, "", False
    if women.amount is None or men.amount is None:
        absent = "no women" if men.n else "no men" if women.n else "nobody"
        why_none = f"{absent} who got any" if part == "variable" else f"{absent} to compare"
        if has_both:
            why_none = f"{absent} with pay above zero{' and hours' if is_hourly else ''}"
    elif men.amount <= 0:
        why_none = f"men's {average} is {'zero' if men.amount == 0 else 'below zero'}"
        # Any difference at all is more than 5% of nothing.
        reaches = women.amount != men.amount
    else:
        value = (men.amount - women.amount) / men.amount
        reaches = abs(value) >= TRIGGER
        if average == "mean" and abs(abs(value) - TRIGGER) < _CLOSE:
            hers, his = (workers.exact_mean(part, each, is_hourly) for each in of_sex)
            value, reaches = float(1 - hers / his), abs(1 - hers / his) >= TRIGGER
    return Gap(
        average=average,
        part=part,
        is_hourly=is_hourly,
        basis=workers.rate_word if is_hourly else workers.period_word,
        women=women,
        men=men,
        value=value,
        why_none=why_none,
        reaches_trigger=bool(reaches),
    )


def _side(amounts: Floats, average: Average) -> Side:
    paid = amounts[amounts != 0]
    commonest = np.unique(paid, return_counts=True)[1].max(initial=0)
    amount = None
    if len(amounts):
        amount = float(np.mean(amounts) if average == "mean" else np.median(amounts))
    return Side(amount, len(amounts), len(paid), bool(len(paid) and 2 * commonest >= len(paid)))


def _quartiles(workers: Workers, choices: PayChoices) -> tuple[Quartile, ...]:
    is_hourly = workers.has_hours and choices.quartiles_on == "hourly"
    pay = workers.amounts(_main_part(choices), np.arange(len(workers)), is_hourly)
    counted = workers.is_full_pay & np.isfinite(pay)
    if choices.neither_sex == "left-out":
        counted &= workers.is_woman | workers.is_man
    return quartiles_of(
        pay[counted],
        workers.is_woman[counted],
        workers.is_man[counted],
        split_ties=choices.ties == "split",
    )


def gap_figure(gap: Gap) -> str:
    """To one decimal, or more where that would round a smaller gap up to 5%. "" if it has none."""
    if gap.value is None:
        return ""
    size, places = abs(gap.value) * 100, 1
    while gap.average == "mean" and places < 8 and size < 5 <= round(size, places):
        places += 1
    sign = "−" if gap.value < 0 and round(size, places) else ""
    return f"{sign}{size:,.{places}f}%"


def pay_name(gap: Gap, law: str) -> str:
    """What the gap is in, such as "hourly pay"."""
    if law == UK and gap.part == "variable":
        return "bonus pay"
    if law == UK:
        return f"{gap.basis} pay" if gap.is_hourly else "pay"
    part = "" if gap.part == "total" else f"{gap.part} "
    return f"{part}pay {gap.basis}" if gap.basis == FOR_THE_PERIOD else f"{gap.basis} {part}pay"


def _findings(found: PayGaps) -> Iterator[Finding[Details]]:
    for metric, gap in found.gaps.items():
        yield _gap_finding(found.law, EVERYONE, metric, gap)
    for sex, each in zip(("women", "men"), found.receiving or (), strict=False):
        yield _share_finding(found.law, f"{sex}_with_variable_pay", each.k, each.n)
    for band in found.quartiles:
        where = f"in_{band.name.lower().replace(' ', '_')}_quartile"
        yield _share_finding(found.law, f"women_{where}", band.women, band.size)
        yield _share_finding(found.law, f"men_{where}", band.men, band.size)
    for category in found.categories:
        for metric, gap in category.gaps.items():
            finding = _gap_finding(found.law, category.slice, metric, gap)
            is_judged = gap.value is not None or gap.reaches_trigger
            if found.law == EU and gap is category.trigger and is_judged:
                finding = replace(
                    finding,
                    verdict=Verdict.FAIL if gap.reaches_trigger else Verdict.PASS,
                    details=replace(finding.details, reaches_5_percent=gap.reaches_trigger),
                )
            yield finding


def _gap_finding(law: str, group: Slice, metric: str, gap: Gap) -> Finding[Details]:
    figure = gap_figure(gap) or f"not defined: {gap.why_none}"
    return Finding(
        check=CHECK,
        slice=group,
        metric=metric,
        n=gap.women.n + gap.men.n,
        value=gap.value,
        summary=f"{group.label}: the {gap.average} gap in {pay_name(gap, law)} is {figure}.",
        details=Details(
            law=law,
            women=gap.women.amount,
            men=gap.men.amount,
            n_women=gap.women.n,
            n_men=gap.men.n,
            is_hourly=gap.is_hourly,
            undefined=gap.why_none or None,
        ),
    )


def _share_finding(law: str, metric: str, k: int, n: int) -> Finding[Details]:
    return Finding(
        check=CHECK,
        slice=EVERYONE,
        metric=metric,
        k=k,
        n=n,
        value=k / n if n else None,
        summary=f"{metric.replace('_', ' ').capitalize()}: {k:,} of {n:,}.",
        details=Details(law=law),
    )
