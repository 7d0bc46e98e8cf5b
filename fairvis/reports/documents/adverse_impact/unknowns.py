"""How far the people who are in no comparison could move it."""

from collections.abc import Iterator, Mapping, Sequence

from fairvis.core.slices import Slice
from fairvis.core.text import joined, listed, people, quoted
from fairvis.reports.documents.adverse_impact.cells import numbers, ratio_text
from fairvis.reports.documents.blocks import Block, Cell, Column, Heading, Paragraph, Table
from fairvis.subgroups.absences import absences_in
from fairvis.subgroups.impact.bounds import Bounds, Range
from fairvis.subgroups.impact.pairs import Pair
from fairvis.subgroups.impact.reading import undecided_people
from fairvis.tables.population import Population


def sentence(population: Population, pairs: Sequence[Pair], bounds: Mapping[Slice, Bounds]) -> str:
    missing = [f"{people(n)} of unknown {quoted(c)}" for c, n in population.unknown.items() if n]
    if undecided := undecided_people(population):
        missing.append(f"{people(undecided)} left out for a missing answer")
    if not missing:
        return "Everyone has a known group and a decision, so no unknowns could move the answer."
    moved = [pair.group.label for pair in pairs if bounds[pair.group].with_left_out.could_change]
    moved += [each.group.label for each in absences_in(population) if each.is_total]
    if not moved:
        return f"Whoever they are, {joined(missing)} could move no ratio listed across four fifths."
    return (
        f"At the extremes, {joined(missing)} could move the ratio across four fifths for "
        f"{listed(moved, most=4)}."
    )


def blocks(
    population: Population, pairs: Sequence[Pair], bounds: Mapping[Slice, Bounds]
) -> Iterator[Block]:
    yield Heading("How far the unknowns could move the answer")
    yield Paragraph(sentence(population, pairs, bounds))
    has_left_out = bool(undecided_people(population))
    if not pairs or not (has_left_out or any(population.unknown.values())):
        return
    yield Table(
        "Limits on each ratio",
        (
            Column("Group"),
            *numbers("Ratio", "With unknown groups", *["And those left out"] * has_left_out),
            Column("Could cross four fifths"),
        ),
        tuple(
            (
                Cell(pair.group.label, f"against {pair.reference.label}"),
                Cell(ratio_text(pair.ratio), value=pair.ratio),
                _span(bounds[pair.group].unknown),
                *[_span(bounds[pair.group].with_left_out)] * has_left_out,
                "Yes" if bounds[pair.group].with_left_out.could_change else "No",
            )
            for pair in pairs
        ),
        "The lowest puts every unknown person who was turned down in the group, and every one who "
        "was selected in its comparison; the highest does the opposite. People left out are given "
        "the worst decision, then the best. These are extremes and not forecasts, and they make "
        "no allowance for chance.",
    )


def _span(extremes: Range) -> str:
    low = ratio_text(extremes.low or 0, 2)
    return f"{low} or more" if extremes.high is None else f"{low} to {ratio_text(extremes.high, 2)}"
