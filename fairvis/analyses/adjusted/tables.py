"""What stands behind the answer: each factor's part, how it was read, and the regression."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from fairvis.analyses.adjusted.charts import gap_cell
from fairvis.analyses.adjusted.result import (
    Adjusted,
    AdjustedFinding,
    Grouping,
    is_read,
    worst_first,
)
from fairvis.analyses.adjusted.scale import Scale
from fairvis.analyses.groups.audit import grouping_label
from fairvis.analyses.groups.labels import MISSING
from fairvis.core.blocks import Cell, Column, Table
from fairvis.core.findings import UNDEFINED, Estimate
from fairvis.core.plain import to_plain
from fairvis.core.text import amount, column_words, percent, points
from fairvis.study.result import Tables

MOST_GROUPS = 4
_MOST_TERMS = 40


def compared(grouping: Grouping, scale: Scale) -> list[AdjustedFinding]:
    """The groups that have a gap worth taking apart, the worst first."""
    readable = (each for each in grouping.shown if is_read(each) and each.gap)
    return worst_first((f for f in readable if f.confirmed or not f.details.is_reference), scale)


def readings(found: Adjusted) -> Table:
    return Table(
        "How each factor was read",
        (Column("Factor"), Column("Reading, and blanks")),
        tuple((each.name, each.sentence) for each in found.factors),
        is_aside=True,
    )


def suspects(found: Adjusted) -> Iterator[Table]:
    """Each flagged factor, with the gap with it and without it."""
    rows: list[tuple[Cell | str, ...]] = []
    for grouping in found.main:
        for suspect in grouping.suspects:
            for at, each in enumerate(compared(grouping, found.scale)[:MOST_GROUPS]):
                gaps = (each.gap, suspect.without.get(each.slice))
                name = Cell(column_words(suspect.name), "" if at else suspect.reason)
                rows.append((name, each.slice.label, *(gap_cell(x, found.scale) for x in gaps)))
    titles = map(found.scale.heading, ("Gap with it", "Without it"))
    columns = (Column("Factor"), Column("Group"), *(Column(title, True) for title in titles))
    if rows:
        yield Table("Factors that may hide a gap", columns, tuple(rows), is_aside=True)


def split(grouping: Grouping, scale: Scale) -> Iterator[Table]:
    """The Oaxaca-Blinder split: a row for each factor, and a column for each group."""
    by_group = {each.group: each for each in grouping.splits}
    groups = [each for each in compared(grouping, scale) if each.slice in by_group][:MOST_GROUPS]
    if not (splits := [by_group[each.slice] for each in groups]):
        return
    # A part of a gap that may be nothing is no share of anything.
    are_sure = [((each.details.raw or UNDEFINED).size().low or 0) > 0 for each in groups]

    def row(label: str, parts: list[float], *, is_strong: bool = False) -> tuple[Cell | str, ...]:
        cells = []
        for part, whole, is_sure in zip(parts, splits, are_sure, strict=True):
            told = -part if scale.is_negated else part
            text = points(told, signed=True) if scale.is_log else scale.figure(told, signed=True)
            share = _share_of_gap(part / whole.raw) if is_sure and whole.raw else ""
            cells.append(Cell(text, share, told * scale.factor, is_strong=is_strong))
        return Cell(label, is_strong=is_strong), *cells

    names = sorted(splits[0].parts, key=lambda name: -abs(splits[0].parts[name]))
    rows = (
        *(row(column_words(name), [each.parts[name] for each in splits]) for name in names),
        row("All the factors", [each.explained for each in splits], is_strong=True),
        row("Left unexplained", [each.unexplained for each in splits], is_strong=True),
        row("The whole gap", [each.raw for each in splits], is_strong=True),
    )
    note = "The Oaxaca-Blinder split, which does not depend on the order of the factors."
    if scale.is_log:
        note += " It is in log points, which add up, and are close to percentages."
    yield Table(
        f"What each factor accounts for, by {grouping_label(grouping.attributes)}",
        (Column("Factor"), *(Column(scale.heading(each.slice.label), True) for each in groups)),
        rows,
        note,
        is_aside=True,
    )


def _share_of_gap(share: float) -> str:
    if round(share, 2) == 0 or share == 1:
        return ""
    return f"{share:.0%} of the gap" if share > 0 else "works the other way"


def effects(found: Adjusted) -> Iterator[Table]:
    """Each group's coefficient, as an examiner would quote it, beside the second model's gap."""
    scale = found.scale
    every = [each for grouping in found.main for each in compared(grouping, scale)][:_MOST_TERMS]

    def row(finding: AdjustedFinding) -> tuple[Cell | str, ...]:
        own = finding.details
        odds = Estimate(own.odds_ratio, own.odds_ratio_low, own.odds_ratio_high)
        of_yes_no = (_odds(odds), _with_error(own.marginal_effect, own.marginal_error))
        return (
            finding.slice.label,
            _with_error(own.coefficient, own.standard_error),
            *(of_yes_no if scale.is_share else ()),
            gap_cell(own.flexible, scale),
            Cell(percent(own.comparable), value=own.comparable, form="percent"),
        )

    titles = (
        "Coefficient",
        *(("Odds ratio", "Average marginal effect") if scale.is_share else ()),
        scale.heading("Second model's gap"),
        "Have someone alike",
    )
    if every:
        yield Table(
            "Each group's effect",
            (Column("Group"), *(Column(title, True) for title in titles)),
            tuple(map(row, every)),
            f"Coefficients are about {scale.predicted}. The second model allows for cut-offs and "
            "curves, and a gap is confirmed only if both find it.",
            is_aside=True,
        )


def terms(grouping: Grouping, scale: Scale) -> Iterator[Table]:
    """The regression's table, under a note of its method and its fit."""
    fit = grouping.fit
    rows: list[tuple[Cell | str, ...]] = []
    for term in fit.terms[:_MOST_TERMS]:
        odds = (_odds(Estimate(term.odds_ratio, None, None)),) if scale.is_share else ()
        rows.append(
            (
                term.label,
                Cell(_digits(term.coefficient), value=term.coefficient),
                Cell(_digits(term.standard_error), value=term.standard_error),
                f"{_digits(term.low)} to {_digits(term.high)}",
                *odds,
                _p_value(term.p_value),
            )
        )
    if not rows:
        return
    titles = ["Coefficient", "Standard error", "95% interval"]
    titles += ["Odds ratio", "p-value"] if scale.is_share else ["p-value"]
    name = "McFadden's R²" if scale.is_share else "R²"
    note = (
        f"{fit.method[:1].upper()}{fit.method[1:]}, with {fit.error_name} standard errors. "
        f"People: {fit.people:,}. Degrees of freedom: {fit.freedom:,}. {name}: {fit.r_squared:.2f}."
    )
    note += (
        " These intervals are the textbook ones. Those of the gaps above also allow for small "
        "groups and for the number of comparisons, and decide what is confirmed."
    )
    if fit.terms[_MOST_TERMS:]:
        note += f" The first {_MOST_TERMS} of {len(fit.terms):,} terms are shown."
    yield Table(
        f"The regression, by {grouping_label(grouping.attributes)}",
        (Column("Term"), *(Column(title, True) for title in titles)),
        tuple(rows),
        note,
        is_aside=True,
    )


def _digits(value: float) -> str:
    return amount(value) if abs(value) >= 100 or 0 < abs(value) < 0.001 else _minus(f"{value:.4f}")


def _minus(text: str) -> str:
    return text.replace("-", "−")


def _with_error(value: float | None, error: float | None) -> Cell:
    if value is None:
        return Cell(MISSING)
    return Cell(_digits(value), "" if error is None else f"error {_digits(error)}", value)


def _odds(odds: Estimate) -> Cell:
    if odds.value is None:
        return Cell(MISSING)
    ends = [amount(end) for end in (odds.low, odds.high) if end is not None]
    return Cell(amount(odds.value), " to ".join(ends) if len(ends) == 2 else "", odds.value)


def _p_value(p: float | None) -> Cell:
    return Cell(MISSING) if p is None else Cell("<0.001" if p < 0.001 else f"{p:.3f}", value=p)


def frames(found: Adjusted) -> Tables:
    """The tables of `Result.to_frame`, unrounded and in the findings' own sign."""

    def term_rows() -> Iterator[dict[str, Any]]:
        for grouping in found.groupings:
            within = grouping.fit.problem.within.label if grouping.is_within else None
            for term in grouping.fit.terms:
                yield {"grouping": grouping.label, "within": within, **to_plain(term)}

    def step_rows() -> Iterator[dict[str, Any]]:
        for step in (each for grouping in found.main for each in grouping.steps):
            for group, gap in step.gaps.items():
                ends = gap or UNDEFINED
                figures = {"gap": ends.value, "gap_low": ends.low, "gap_high": ends.high}
                yield {"group": group.label, "factor": step.factor, **figures}

    def split_rows() -> Iterator[dict[str, Any]]:
        for each in (each for grouping in found.main for each in grouping.splits):
            whole = {"raw": each.raw, "explained": each.explained, "unexplained": each.unexplained}
            for name, part in each.parts.items():
                yield {"group": each.group.label, "factor": name, "part": part, **whole}

    return {
        "terms": lambda: pd.DataFrame(term_rows()),
        "steps": lambda: pd.DataFrame(step_rows()),
        "split": lambda: pd.DataFrame(split_rows()),
    }
