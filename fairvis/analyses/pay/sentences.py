"""What a pay gap report says in words: the answer, what is due, what is missing, the method."""

from collections.abc import Iterator

import numpy as np

from fairvis.analyses.pay.gaps import MEAN_GAP, MEDIAN_GAP, Gap, PayGaps, gap_figure, pay_name
from fairvis.analyses.pay.options import EU, UK, WORDS, open_choices
from fairvis.analyses.pay.workers import FOR_THE_PERIOD
from fairvis.core.blocks import Facts
from fairvis.core.text import counted, listed, people, quoted
from fairvis.data.pay.headers import is_overtime

NOT_COMPLETE = "This report is not complete."
SIGN = "A gap is (men − women) ÷ men. Below zero, women are paid more."


def _difference(gap: Gap) -> str:
    """Such as "18.0% less than men"."""
    size = gap_figure(gap).lstrip("−")
    if size == "0.0%":
        return "the same as men"
    return f"{size} {'less' if (gap.value or 0) > 0 else 'more'} than men"


def headline(found: PayGaps) -> str:
    """The mean and the median gap, with no amount of money."""
    mean, median = found.gaps[MEAN_GAP], found.gaps[MEDIAN_GAP]
    if mean.value is None:
        return f"There is no pay gap to give: {mean.why_none}."
    middle = f" The median gap is {gap_figure(median)}." if median.value is not None else ""
    hours = " for the same hours" if mean.is_hourly else ", with no allowance for hours"
    return f"On average, women are paid {_difference(mean)}{hours}.{middle}"


def shows_amounts(gap: Gap) -> bool:
    """False where either average would be one person's pay, or give it away beside the gap."""
    return 1 not in (gap.women.paid, gap.men.paid)


def in_money(found: PayGaps) -> str:
    mean = found.gaps[MEAN_GAP]
    if mean.women.amount is None or mean.men.amount is None or not shows_amounts(mean):
        return ""
    payroll = found.workers.payroll
    women, men = map(payroll.money, (mean.women.amount, mean.men.amount))
    per = {"hourly": " an hour", "full-time": " for full time"}.get(mean.basis, "")
    return f"Women get {women}{per}, and men {men}."


def units(found: PayGaps) -> Iterator[str]:
    """What the amounts are in, which a workbook's bare numbers do not say."""
    workers = found.workers
    if currency := workers.payroll.currency:
        yield f"Amounts are in {currency}."
    if workers.in_a_year != 1:
        yield f"Annual amounts are {workers.in_a_year:.3g} times one {workers.payroll.per}'s."
    if workers.rate_word == "full-time":
        yield "Full-time pay has the same gap as hourly pay, if full time is the same for all."


def zero_medians(found: PayGaps) -> Iterator[str]:
    """Why a median gap in variable pay is 100%, or has no figure."""
    if (gap := found.gaps.get("variable_median_gap")) is not None:
        sides = {"women": gap.women, "men": gap.men}
        if sexes := [sex for sex, side in sides.items() if side.amount == 0]:
            yield f"Most {' and most '.join(sexes)} got no variable pay, so their median is zero."


def trigger_sentence(found: PayGaps) -> str:
    """How many categories reach Article 10's 5%, and how many cannot be compared."""
    if found.law != EU or not found.categories:
        return ""
    reached, total = found.triggered, len(found.categories)
    open_ = [c for c in found.categories if c.trigger.value is None and not c.is_triggered]
    if len(open_) == total:
        return "No category has both women and men, so none can be held to the 5% of Article 10."
    if reached:
        said = (
            f"{len(reached):,} of {counted(total, 'category', 'categories')} "
            f"{'has' if len(reached) == 1 else 'have'} a gap of 5% or more, to justify or remedy: "
            f"{listed((each.name for each in reached), most=4)}."
        )
    else:
        which = "No category with both women and men" if open_ else "No category"
        hourly = found.categories[0].trigger.is_hourly and found.choices.trigger_on == "hourly"
        said = f"{which} has a gap of 5% or more{' for the same hours' if hourly else ''}."
    if open_:
        said += f" In {len(open_):,}, women and men cannot be compared."
    return said


def missing(found: PayGaps) -> list[str]:
    """A sentence for each required figure that this payroll cannot give, saying what to do."""
    workers, is_eu, lacks = found.workers, found.law == EU, []
    if not workers.has_hours:
        figures = "the hourly gaps" if is_eu else "the hourly gaps and the hourly pay bands"
        lacks.append(f"Choose the column of hours, to get {figures}.")
    if _without_hours(found):
        lacks.append("Fill in the hours of the people who have none, to get their hourly pay.")
    if workers.payroll.left_out.get("no pay given"):
        lacks.append("Fill in the pay of the people for whom no amount is given.")
    if is_eu and not workers.has_annual:
        lacks.append("Choose the column of hours, to get the annual gaps.")
    if not workers.has_variable and not found.choices.no_variable_pay:
        kind = "bonuses and other variable pay" if is_eu else "bonuses"
        lacks.append(f"Choose the columns of {kind}, or say that none were paid.")
    overtime = list(filter(is_overtime, workers.payroll.population.roles.variable_pay))
    if overtime and not is_eu:
        lacks.append(f"Take {listed(overtime)} out of variable pay: the law excludes overtime.")
    if is_eu and not found.categories:
        lacks.append(
            "Choose the column that holds the categories of workers, such as job or grade: the law "
            "asks for the gap in each."
        )
    elif is_eu and found.uncategorised is not None:
        lacks.append("Give a category to each worker who has none.")
    if None in (found.gaps[MEAN_GAP].women.amount, found.gaps[MEAN_GAP].men.amount):
        lacks.append("Use a payroll with both women and men: every gap needs both.")
    return lacks


def incomplete(lacks: list[str]) -> Iterator[str]:
    if lacks:
        yield " ".join((NOT_COMPLETE, *lacks))


def what_is_due(found: PayGaps) -> tuple[str, ...]:
    if found.law == UK:
        return (
            "Publish the six figures and the signed statement within 12 months of the snapshot "
            "date, on your website and on the government's. This applies from 250 employees.",
        )
    duties = (
        "Send (a) to (g) to the national authority, and give (g) to all workers and their "
        "representatives. You may publish (a) to (f).",
        "From 150 workers the first report is due by 7 June 2027, and from 100 by 7 June 2031. It "
        "covers the calendar year before. National law may ask for more, or sooner.",
    )
    if not found.triggered:
        return duties
    return (
        "For each category at 5% or more, justify the gap by objective, gender-neutral criteria, "
        "or remedy it within six months of submitting this report.",
        "If you do neither, a joint pay assessment with the workers' representatives is due "
        "(Article 10). Whether a gap is justified is not decided here.",
        *duties,
    )


def choices_made(found: PayGaps) -> Facts:
    """Each choice that the law leaves open, with the answer that was used."""
    choices, workers = found.choices, found.workers
    facts: list[tuple[str, str | None]] = []
    for option in open_choices(found.law):
        answer = getattr(choices, option.name)
        if option.name in ("trigger_on", "quartiles_on") and not workers.has_hours:
            answer = "annual"
        elif option.name in ("trigger_on", "quartiles_on") and not workers.has_annual:
            answer = "hourly"
        if answer == "annual" and workers.payroll.per is None:
            facts.append((option.label, f"Pay {FOR_THE_PERIOD}"))
        elif answer is not None:
            facts.append((option.label, WORDS[option.name][answer]))
    if found.law == UK:
        marked = [] if choices.zero_pay == "keep" else ["People with no basic pay"]
        if workers.reduced_by:
            those = "those" if marked else "Those"
            marked.append(f"{those} marked in {quoted(workers.reduced_by)}")
        facts.append(("Not counted as on full pay", ", and ".join(marked) or "Nobody"))
    if workers.payroll.population.roles.part_year == "leave-out":
        facts.append(("Starters and leavers", "Left out of every figure"))
    return Facts(tuple(facts))


def other_readings(found: PayGaps) -> Iterator[str]:
    """Categories that reach 5% only on the pay that was not chosen for the test."""
    for metric in ("annual_mean_gap", MEAN_GAP):
        gaps = {c.name: c.gaps.get(metric) for c in found.categories if not c.is_triggered}
        if over := {name: gap for name, gap in gaps.items() if gap and gap.reaches_trigger}:
            yield (
                f"In {pay_name(next(iter(over.values())), EU)}, {listed(over, most=5)} would "
                "also reach 5%. The directive does not say which of the two is tested."
            )


def _without_hours(found: PayGaps) -> int:
    """The women and men who belong in the hourly figures, and have no hours."""
    workers = found.workers
    belongs = workers.is_full_pay & np.isfinite(workers.basic) & (workers.is_woman | workers.is_man)
    return int((belongs & np.isnan(workers.hours)).sum())


def who_is_counted(found: PayGaps) -> Iterator[str]:
    workers = found.workers
    yield f"Women: {int(workers.is_woman.sum()):,}. Men: {int(workers.is_man.sum()):,}."
    if neither := int((~workers.is_woman & ~workers.is_man).sum()):
        yield f"Recorded as neither, or not recorded: {people(neither)}. They are in no gap."
    if reduced := int((~workers.is_full_pay).sum()):
        yield f"Not on full pay: {people(reduced)}. They count only in the bonus figures."
    if unpaid := int((workers.is_full_pay & np.isnan(workers.basic)).sum()):
        yield f"With a pay of zero, or none given: {people(unpaid)}. They are in no figure."
    if lacking := _without_hours(found):
        where = "the figures that do not need hours" if found.law == EU else "the bonus figures"
        yield f"Without hours: {people(lacking)}. They count only in {where}."


def method(found: PayGaps) -> tuple[str, ...]:
    """It holds nothing that depends on anyone's pay."""
    shared = (
        SIGN,
        "The figures describe the whole payroll, so there is no test of significance and no "
        "minimum number of people. The median of an even number is halfway between the middle two.",
        "People left over from four equal bands go to the lower, the upper middle and the lower "
        "middle band, in that order.",
    )
    if found.law == UK:
        return (
            "The Equality Act 2010 (Gender Pay Gap Information) Regulations 2017, SI 2017/172.",
            *shared,
            "Hourly figures and bands count full-pay employees. The bonus gaps count everyone who "
            "got a bonus, on the amounts as paid. People on one rate at a band's edge are split, "
            "with the same mix in each band.",
            "Under the regulations, overtime is neither ordinary pay nor bonus pay, and only a "
            "bonus paid in the snapshot's pay period enters the hourly rate, pro rata.",
        )
    period = "Annual pay is the payroll's amount over a year, with no allowance for hours."
    if found.workers.payroll.per is None:
        period = (
            f"Pay {FOR_THE_PERIOD} is the payroll's amount, with no allowance for hours. The "
            "payroll does not say how long that period is, and the directive asks for a year."
        )
    return (
        "Directive (EU) 2023/970, Articles 3, 9 and 10.",
        *shared,
        f"Pay is basic plus variable pay. {period}",
        "The 5% is tested on each category's mean, in either direction and without rounding.",
    )
