"""The legal figures as blocks: the pay bands, the employer's gaps, and each category's."""

from collections.abc import Iterator

from fairvis.analyses.pay import sentences
from fairvis.analyses.pay.gaps import (
    MEAN_GAP,
    MEDIAN_GAP,
    Category,
    Gap,
    PayGaps,
    Side,
    gap_figure,
    pay_name,
)
from fairvis.analyses.pay.options import EU
from fairvis.analyses.pay.quartiles import Quartile
from fairvis.core.blocks import (
    Block,
    Cell,
    Column,
    IntervalChart,
    IntervalRow,
    Presentation,
    Table,
)
from fairvis.core.findings import Estimate, Verdict, reasons_of

# In the law's order: each gap's metric, and its letter in Article 9(1).
_LETTERS = {
    MEAN_GAP: "a",
    "annual_mean_gap": "a",
    "variable_mean_gap": "b",
    "hourly_variable_mean_gap": "b",
    MEDIAN_GAP: "c",
    "annual_median_gap": "c",
    "variable_median_gap": "d",
    "hourly_variable_median_gap": "d",
}
_UK_ORDER = (MEAN_GAP, MEDIAN_GAP, "variable_mean_gap", "variable_median_gap")
_LONE = "Amounts are left out where one would be a single person's pay."


def present(found: PayGaps) -> Presentation:
    answer = (sentences.headline(found), sentences.in_money(found))
    return Presentation(
        answer=tuple(filter(None, (*answer, sentences.trigger_sentence(found)))),
        warnings=(*sentences.incomplete(sentences.missing(found)), *reasons_of(found.doubts)),
        blocks=(
            quartile_chart(found),
            gaps_table(found),
            *receiving_table(found),
            *category_tables(found),
        ),
        notes=(
            *sentences.who_is_counted(found),
            *(f"{label}: {said}." for label, said in sentences.choices_made(found).items),
            *sentences.method(found),
        ),
    )


def lettered(found: PayGaps, letter: str, title: str) -> str:
    return f"({letter}) {title}" if found.law == EU else title


def named_gaps(found: PayGaps) -> Iterator[tuple[str, Gap]]:
    """The whole employer's gaps with their titles, in the law's order."""
    for metric in _LETTERS if found.law == EU else _UK_ORDER:
        if (gap := found.gaps.get(metric)) is not None:
            title = f"{gap.average.capitalize()} {pay_name(gap, found.law)}"
            yield lettered(found, _LETTERS[metric], title), gap


def gap_cell(gap: Gap, *, is_strong: bool = False) -> Cell:
    if gap.value is None:
        return Cell("No figure", gap.why_none.capitalize())
    return Cell(gap_figure(gap), value=gap.value, form="percent", is_strong=is_strong)


def share_cell(k: int, n: int, *, with_count: bool = True) -> Cell:
    if not n:
        return Cell("Nobody")
    if not with_count:
        return Cell(f"{k / n:.1%}", value=round(k / n, 3), form="percent")
    return Cell(f"{k / n:.1%}", f"{k:,} of {n:,}", k / n, "percent")


def _money_cell(found: PayGaps, gap: Gap, side: Side) -> Cell:
    if side.amount is None:
        return Cell("Nobody")
    if not sentences.shows_amounts(gap):
        return Cell("Not shown")
    text = found.workers.payroll.money(side.amount)
    return Cell(text, value=side.amount, form="decimal" if "." in text else "count")


def _count_cell(count: int) -> Cell:
    return Cell(f"{count:,}", value=count, form="count")


def _numbers(*titles: str) -> tuple[Column, ...]:
    return tuple(Column(title, is_number=True) for title in titles)


def quartile_chart(found: PayGaps, *, with_counts: bool = True) -> IntervalChart:
    """The share of women in each band, the best paid on top."""
    has_others = any(band.others for band in found.quartiles)

    def row(band: Quartile) -> IntervalRow:
        counts = (band.women, band.men, *([band.others] if has_others else []))
        cells = tuple(share_cell(each, band.size, with_count=with_counts) for each in counts)
        drawn = None if cells[0].value is None else Estimate(cells[0].value, None, None)
        return IntervalRow(band.name, drawn, cells)

    is_hourly = found.workers.has_hours and found.choices.quartiles_on == "hourly"
    title = f"Women and men in each quarter of the staff, by {'hourly ' if is_hourly else ''}pay"
    columns = _numbers("Women", "Men", *(["Neither"] if has_others else []))
    return IntervalChart(
        title=lettered(found, "f", title),
        measure="Women, % of the band",
        label_title="Pay band",
        columns=columns,
        rows=tuple(map(row, reversed(found.quartiles))),
        equal=0,
        unit=100,
        as_bars=True,
        columns_before=len(columns),
        scale_from=(Estimate(1, None, None),),
    )


def gaps_table(found: PayGaps) -> Table:
    rows = tuple(
        (
            title,
            _money_cell(found, gap, gap.women),
            _money_cell(found, gap, gap.men),
            gap_cell(gap, is_strong=True),
        )
        for title, gap in named_gaps(found)
    )
    notes = [sentences.SIGN, *sentences.zero_medians(found), *sentences.units(found)]
    if not all(map(sentences.shows_amounts, found.gaps.values())):
        notes.append(_LONE)
    columns = (Column("Figure"), *_numbers("Women", "Men", "Gap"))
    return Table("The pay gaps", columns, rows, " ".join(notes))


def receiving_table(found: PayGaps, *, with_counts: bool = True) -> Iterator[Table]:
    kind = "variable pay" if found.law == EU else "a bonus"
    title = lettered(found, "e", f"Who got {kind}")
    columns = (Column("Figure"), *_numbers("Women", "Men"))
    if found.receiving is not None:
        cells = (share_cell(each.k, each.n, with_count=with_counts) for each in found.receiving)
        yield Table(title, columns, ((f"Share who got {kind}", *cells),))
    elif found.choices.no_variable_pay:
        none = Cell("0.0%", value=0, form="percent")
        note = "The employer states that none was paid, so there is no gap in it."
        yield Table(title, columns, ((f"Share who got {kind}", none, none),), note)


def trigger_cell(category: Category) -> Cell:
    gap = category.trigger
    if category.is_triggered:
        less = "Women" if (gap.women.amount or 0) < (gap.men.amount or 0) else "Men"
        period = " a year" if gap.basis == "annual" else f" {gap.basis}"
        where = "" if gap is category.total else period
        return Cell("5% or more", f"{less} get less{where}", verdict=Verdict.FAIL)
    if gap.value is None:
        return Cell("Cannot be tested")
    return Cell("Under 5%", verdict=Verdict.PASS)


def in_order(found: PayGaps) -> list[Category]:
    """Those at 5% or more come first."""
    rest = (c for c in found.categories if found.law != EU or not c.is_triggered)
    return [*found.triggered, *rest, *filter(None, [found.uncategorised])]


def category_tables(found: PayGaps) -> Iterator[Block]:
    if not found.categories:
        return
    is_eu = found.law == EU

    def tested(category: Category) -> Cell:
        if not is_eu:
            return gap_cell(category.gaps[MEDIAN_GAP])
        return Cell("Not tested") if category is found.uncategorised else trigger_cell(category)

    rows = tuple(
        (
            each.name,
            _count_cell(each.women),
            _count_cell(each.men),
            _money_cell(found, each.total, each.total.women),
            _money_cell(found, each.total, each.total.men),
            gap_cell(each.total, is_strong=True),
            tested(each),
        )
        for each in in_order(found)
    )
    notes = [*sentences.other_readings(found)] if is_eu else ["The law does not ask for these."]
    if not all(sentences.shows_amounts(each.total) for each in in_order(found)):
        notes.append(_LONE)
    columns = (
        Column("Category"),
        *_numbers("Women", "Men", "Women's pay", "Men's pay", "Mean gap"),
        Column("Article 10") if is_eu else Column("Median gap", is_number=True),
    )
    title = f"Mean {pay_name(found.gaps[MEAN_GAP], found.law)} in each category"
    yield Table(title, columns, rows, " ".join(notes))
    if is_eu:
        parts = part_titles(found)
        yield Table(
            "(g) Mean gaps in each category, for basic and variable pay",
            (Column("Category"), *_numbers(*parts.values())),
            tuple((c.name, *(gap_cell(c.gaps[part]) for part in parts)) for c in in_order(found)),
            is_aside=True,
        )


def part_titles(found: PayGaps) -> dict[str, str]:
    """The headings of Article 9(1)(g)'s figures, by metric."""
    gaps = found.categories[0].gaps
    metrics = (
        "basic_mean_gap",
        "annual_basic_mean_gap",
        "hourly_variable_mean_gap",
        "variable_mean_gap",
        *(["annual_mean_gap"] if found.workers.has_variable else []),
    )
    return {
        metric: f"{gap.part.capitalize()}, {gap.basis}"
        for metric in metrics
        if (gap := gaps.get(metric)) is not None
    }
