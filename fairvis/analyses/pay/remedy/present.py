"""How a plan of raises reads. Everything here is a total: nobody's row is in it."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import isclose
from typing import Any

from fairvis.analyses.pay.remedy import NAME, Action, Aim, Outcome, Remedy
from fairvis.analyses.pay.remedy.model import NO_CATEGORY, PayGap
from fairvis.analyses.pay.remedy.study import remedy_of
from fairvis.core.blocks import (
    Block,
    Bullets,
    Cell,
    Column,
    Heading,
    IntervalChart,
    IntervalRow,
    Paragraph,
    Presentation,
    Table,
)
from fairvis.core.errors import CannotRunError
from fairvis.core.findings import Estimate, Finding, reasons_of
from fairvis.core.slices import EVERYONE, Slice
from fairvis.core.text import column_words, counted, joined, listed, people, quoted
from fairvis.study.legitimate import legitimate_of
from fairvis.study.study import Study

TITLE = "What closing the gap costs"
_WHY = {
    Action.RAISED: "",
    Action.OUT_OF_REACH: "Target out of reach",
    Action.ON_TARGET: "Within the target",
    Action.UNCONFIRMED: "No gap is shown",
    Action.UNMEASURED: "Too few to compare",
    Action.ONE_SEX: "One sex only",
}
_TRIGGER = 0.05 - 1e-12


@dataclass(frozen=True, kw_only=True)
class Details:
    """`cost` is for one `per`, if the period is known. `gap_before` has the sign of `gap`."""

    cost: float
    per: str | None
    women_raised: int
    men_raised: int
    action: str
    is_pooled: bool
    gap_before: Estimate | None
    mean_gap_before: float | None
    mean_gap_after: float | None


def findings_of(remedy: Remedy) -> tuple[Finding[Details], ...]:
    """One for everyone and one for each category, whose `gap` is women's after the raises."""

    def finding(group: Slice, own: Outcome) -> Finding[Details]:
        return Finding(
            check=NAME,
            slice=group,
            metric="adjusted_gap_after",
            k=own.raised,
            n=own.people,
            gap=own.after.estimate,
            summary=f"{_name(remedy, own)}: raises for {people(own.raised)} cost "
            f"{_cost(remedy, own.cost)}.",
            details=Details(
                cost=own.cost,
                per=remedy.payroll.per,
                women_raised=own.women_raised,
                men_raised=own.men_raised,
                action=own.action.value,
                is_pooled=own.is_pooled,
                gap_before=own.before.estimate,
                mean_gap_before=own.mean_gap_before,
                mean_gap_after=own.mean_gap_after,
            ),
        )

    by_category = (finding(Slice({str(remedy.by): c.name}), c) for c in remedy.categories)
    return finding(EVERYONE, remedy.overall), *by_category


def present(remedy: Remedy) -> Presentation:
    return Presentation(
        answer=tuple(_answer(remedy)),
        warnings=tuple(reasons_of(remedy.doubts)),
        blocks=(_chart(remedy), *([_table(remedy)] if remedy.categories else [])),
        notes=tuple(_notes(remedy)),
    )


def report_blocks(study: Study, by: str | None, told: Finding[Any] | None) -> tuple[Block, ...]:
    """For the internal pay report, after the gap that it has `told`. None without factors."""
    if not legitimate_of(study):
        return ()
    try:
        remedy = remedy_of(study, by, Aim.of(study.options.get(NAME, {})))
    except CannotRunError as reason:
        return Heading(TITLE), Paragraph(str(reason))
    said = present(remedy)
    return (
        Heading(TITLE),
        Paragraph(" ".join(said.answer)),
        *map(Paragraph, _why_another_gap(remedy, told)),
        *(Paragraph(each, "warning") for each in said.warnings),
        *said.totals,
        Bullets(said.notes),
    )


def _why_another_gap(remedy: Remedy, told: Finding[Any] | None) -> Iterator[str]:
    """How the plan's gap differs from the one that was `told`. Nothing if they are one."""
    own = remedy.overall.before.estimate
    if told is None or told.gap is None or own is None:
        return
    pairs = ((own.value, told.gap.value), (own.low, told.gap.low), (own.high, told.gap.high))
    if all(isclose(ours or 0, theirs or 0, abs_tol=1e-6) for ours, theirs in pairs):
        return
    payroll, by, details = remedy.payroll, remedy.by, told.details
    is_of_women = told.slice[payroll.sexes.column] in payroll.sexes.women
    ways = {
        "is worked out in percent rather than in money": not details.log,
        f"also allows for {quoted(by)}": by is not None and by not in details.factors,
        "sets women against men rather than men against women": not is_of_women,
        "leaves out some people, as noted below": len(remedy.rows) < len(payroll.hourly),
        "has a range that is not widened for other comparisons": details.comparisons > 1,
    }
    how = joined(way for way, holds in ways.items() if holds)
    yield (
        "This gap is measured differently from the one in the section above, so their figures "
        f"differ: it {how or 'comes from a separate fit of women against men'}."
    )


def period_of(remedy: Remedy) -> str:
    return period_words(remedy.payroll.per)


def period_words(per: str | None) -> str:
    if per is None:
        return "for the period that the pay covers"
    return f"{'an' if per == 'hour' else 'a'} {per}"


def _money(remedy: Remedy, amount: float) -> str:
    """To the cent, so that it can be checked against the list."""
    sign = remedy.payroll.currency
    space = "\N{NO-BREAK SPACE}" if sign[-1:].isalpha() else ""
    return f"{sign}{space}{amount:,.2f}".removesuffix(".00")


def _cost(remedy: Remedy, amount: float) -> str:
    return f"{_money(remedy, amount)} {period_of(remedy)}"


def _figure(share: float) -> str:
    """With a decimal more where one would round a smaller gap up to the law's 5%."""
    size, places = abs(share) * 100, 1
    while places < 6 and abs(share) < _TRIGGER and round(size, places) >= 5:
        places += 1
    return f"{'−' if share < 0 and round(size, places) else ''}{size:.{places}f}%"


def _less(value: float) -> str:
    """Women's pay against men's."""
    if round(value, 3) == 0:
        return "the same"
    return f"{_figure(abs(value))} {'less' if value < 0 else 'more'}"


def _span(gap: PayGap) -> str:
    ends = gap.estimate
    if ends is None or ends.low is None or ends.high is None:
        return ""
    return f" (likely between {_less(ends.low)} and {_less(ends.high)})"


def _name(remedy: Remedy, own: Outcome) -> str:
    """A category as the legal figures name it: with its column, if it would mean little alone."""
    if own is remedy.overall or own.name == NO_CATEGORY:
        return own.name
    return Slice({str(remedy.by): own.name}).label


def _answer(remedy: Remedy) -> Iterator[str]:
    own, aim = remedy.overall, remedy.aim
    before = _less(own.before.value or 0)
    if not remedy.needed:
        yield _why_none(remedy)
        yield f"Like for like, women are paid {_than_men(before)}{_span(own.before)}."
        yield from _legal(remedy)
        return
    whom = [(own.women_raised, "woman", "women"), (own.men_raised, "man", "men")]
    raised = joined(counted(*each) for each in whom if each[0]) or "nobody"
    goal = f"narrowing the gap to {aim.target * 100:g}%" if aim.target else "closing the gap"
    if remedy.is_cut:
        yield (
            f"A budget of {_cost(remedy, own.cost)} gives raises to {raised}. It is not enough: "
            f"{goal} takes {_money(remedy, remedy.needed)}."
        )
    elif own.action is Action.OUT_OF_REACH:
        yield f"Raises for {raised} cost {_cost(remedy, own.cost)}, and miss the target."
    else:
        yield f"{goal.capitalize()} costs {_cost(remedy, own.cost)}, in raises for {raised}."
    yield (
        f"Like for like, women are paid {_than_men(before)} now, and would be paid "
        f"{_less(own.after.value or 0)} afterwards{_span(own.after)}."
    )
    if own.action is Action.OUT_OF_REACH:
        missed = [_name(remedy, each) for each in remedy.categories if each.action is own.action]
        where = f" in {listed(missed, most=3)}" if missed else ""
        yield f"The target is out of reach{where}, since nobody is raised above the predicted pay."
    if aim.budget is not None and aim.budget - own.cost >= 0.01:
        yield f"{_money(remedy, aim.budget - own.cost)} of the budget is not needed."
    if aim.unconfirmed:
        yield "As you asked, this also spends on gaps that could be chance."
    elif left := [each for each in remedy.categories if each.action is Action.UNCONFIRMED]:
        yield f"Nothing is spent in {_categories(len(left))} where no gap is shown."
    elif pooled := [each for each in remedy.categories if each.is_pooled and each.raised]:
        yield (
            f"In {_categories(len(pooled))} a gap shows only when they are taken together, so "
            "they are raised together."
        )
    yield from _legal(remedy)


def _than_men(less: str) -> str:
    return "the same as men" if less == "the same" else f"{less} than men"


def _categories(count: int) -> str:
    return counted(count, "category", "categories")


def _why_none(remedy: Remedy) -> str:
    if remedy.overall.action is Action.ON_TARGET:
        return f"No raises are needed to keep the gap within {remedy.aim.target * 100:g}%."
    if remedy.overall.action is Action.OUT_OF_REACH:
        return "No raises are proposed: nobody of the sex that is behind is below the prediction."
    gap = remedy.overall.before
    if withheld := reasons_of(each for each in gap.doubts if each.bars_accusation):
        return f"No raises are proposed. {withheld[0]}"
    return "No raises are proposed: the gap could be chance. That does not show that pay is equal."


def _legal(remedy: Remedy) -> Iterator[str]:
    """The adjusted gap is not the law's, so closing one may leave the other."""
    wide = [_name(remedy, c) for c in remedy.categories if abs(c.mean_gap_after or 0) >= _TRIGGER]
    if wide:
        yield (
            f"The plain mean gap, which allows for no factors, would be 5% or more in "
            f"{listed(wide, most=4)}."
        )


def _chart(remedy: Remedy) -> IntervalChart:
    own = remedy.overall

    def row(label: str, gap: PayGap, mean: float | None) -> IntervalRow:
        cells = (_gap_cell(gap, with_span=False), _mean_cell(mean))
        return IntervalRow(label, None if gap.estimate is None else -gap.estimate, cells)

    rows = [row("Now", own.before, own.mean_gap_before)]
    if own.raised:
        rows.append(row("After the raises", own.after, own.mean_gap_after))
    return IntervalChart(
        title="The gap now and after the raises" if own.raised else "The gap now",
        measure="Women paid less, like for like, %",
        label_title="Everyone",
        columns=(Column("Like for like", True), Column("Plain mean gap", True)),
        rows=tuple(rows),
        equal=0,
        unit=100,
    )


def _gap_cell(gap: PayGap, *, with_span: bool = True) -> Cell:
    if gap.estimate is None or gap.value is None:
        return Cell("Too few")
    ends, span = -gap.estimate, ""
    if with_span and ends.low is not None and ends.high is not None:
        span = f"{_figure(ends.low)} to {_figure(ends.high)}"
    return Cell(_figure(-gap.value), span, -gap.value, "percent")


def _mean_cell(gap: float | None) -> Cell:
    return Cell("None") if gap is None else Cell(_figure(gap), value=gap, form="percent")


def _table(remedy: Remedy) -> Table:
    def row(own: Outcome) -> tuple[Cell | str, ...]:
        why = _WHY[own.action]
        if own.is_pooled and own.raised:
            why = why or "Raised with the others"
        gaps = [_gap_cell(own.before), _gap_cell(own.after)]
        return (
            Cell(_name(remedy, own), why),
            Cell(f"{own.raised:,}", f"of {own.people:,}", own.raised, "count"),
            Cell(_money(remedy, own.cost), value=own.cost, is_strong=bool(own.cost)),
            *([Cell("None")] * 2 if own.action is Action.ONE_SEX else gaps),
            _mean_cell(own.mean_gap_before),
            _mean_cell(own.mean_gap_after),
        )

    titles = (
        "People raised",
        f"Cost {period_of(remedy)}" if remedy.payroll.per else "Cost",
        "Like for like, now",
        "Like for like, after",
        "Plain mean gap, now",
        "Plain mean gap, after",
    )
    return Table(
        "Raises in each category",
        (Column(column_words(str(remedy.by))), *(Column(title, True) for title in titles)),
        tuple(map(row, sorted(remedy.categories, key=lambda each: -each.cost))),
        "A gap above zero means that women are paid less, and one below zero that men are.",
    )


def _notes(remedy: Remedy) -> Iterator[str]:
    payroll = remedy.payroll
    factors = dict.fromkeys((*remedy.factors, *([remedy.by] if remedy.by else [])))
    yield (
        f"Each person's {payroll.noun} is predicted from {listed(factors, most=30)}, as if she "
        "or he were of the better-paid sex. The fit is least squares on the logarithm of pay."
    )
    yield (
        "Those of the sex that is behind who are paid less than predicted all get the same share "
        "of their shortfall. Nobody's pay is cut, or raised above the prediction."
    )
    if remedy.categories:
        yield (
            "A category with a gap of its own is fitted and closed by itself. The others are "
            "taken together, and get raises if together they have a gap. The categories' "
            "intervals are widened for their number."
        )
    if remedy.is_cut:
        yield "Every raise is cut by the same share, to fit the budget."
    yield (
        "Costs are for the hours that each person works, without the employer's contributions or "
        "back pay. The gap afterwards comes of fitting again on the raised pay."
    )
    if outside := len(payroll.hourly) - len(remedy.rows):
        yield (
            f"Left out of the plan: {people(outside)} recorded as neither a woman nor a man, or "
            "on no pay or reduced pay. Review their pay by hand."
        )
    yield "A shortfall is a reason to review someone's pay, and no proof that it is unlawful."
