"""The flip test on a covering array of the unprotected columns."""

from dataclasses import dataclass, replace
from math import comb, prod

import numpy as np
import pandas as pd

from fairvis.core.arrays import Ints
from fairvis.core.doubts import Doubt
from fairvis.core.errors import InputError
from fairvis.core.text import counted, listed, percent
from fairvis.probes.bench import Bench
from fairvis.probes.copies import ask_about, protected_variants
from fairvis.probes.covering import coverage, covering_array
from fairvis.probes.flip import (
    FLIP_LIMIT,
    FLIP_RATE,
    MADE_UP,
    FlipDetails,
    only,
    read_flips,
    rows_for_flips,
)
from fairvis.probes.outcome import Outcome
from fairvis.probes.probe import Option, Probe
from fairvis.probes.space import Column
from fairvis.probes.uniform import NOT_PEOPLE

MOST_LEVELS = 50

# The fewest cases there can be, times the sets of columns: planning takes about that many steps.
_MOST_STEPS = 5_000_000
_CHOSEN = (
    "The cases are planned, with each column's values dealt at random, so any input is as likely "
    "as any other. Each is tried with every combination of the protected attributes."
)


@dataclass(frozen=True, kw_only=True)
class CoverageDetails(FlipDetails):
    """`coverage` is the share of the `combinations` of `strength` columns that the cases hold."""

    strength: int
    cases: int
    combinations: int
    coverage: float


def t_way(bench: Bench, *, limit: float, strength: int) -> Outcome:
    space, rng = bench.space, bench.rng()
    if not space.others:
        raise InputError(
            "The model gets only protected columns, so there is nothing to combine. Use the flip "
            "test.",
            option="test",
        )
    strength = min(strength, len(space.others))
    places = {column.name: _levels(column) for column in space.others}
    levels = [len(each) for each in places.values()]
    if prod(sorted(levels)[-strength:]) * comb(len(levels), strength) > _MOST_STEPS:
        raise InputError(
            f"There are too many combinations of {strength} columns. Combine fewer at a time, or "
            "use the random test.",
            option="strength",
        )
    planned = covering_array(levels, strength, bench.progress)
    # A plan favours each column's first values. Renaming them keeps every combination.
    planned = np.column_stack([rng.permutation(n)[planned[:, i]] for i, n in enumerate(levels)])
    room = bench.affordable(rows_for_flips(bench, bench.inputs[:0]))
    cases = planned if len(planned) <= room else planned[rng.permutation(len(planned))[:room]]
    cells = {name: space[name].at(at[cases[:, i]]) for i, (name, at) in enumerate(places.items())}
    for column in space.protected:
        cells[column.name] = column.at(rng.permutation(np.resize(column.typical, len(cases))))
    rows = pd.DataFrame({column.name: cells[column.name] for column in space})
    answered = ask_about(protected_variants(rows, space.protected), bench.model, bench.progress)
    people = np.ones(len(rows))
    found = read_flips(
        "t-way", bench, answered, people, limit, changes=only(space.protected), unit=MADE_UP
    )

    held, possible = coverage(cases, levels, strength)
    overall, *groups = found.findings
    details = CoverageDetails(
        **vars(overall.details),
        strength=strength,
        cases=len(cases),
        combinations=possible,
        coverage=held / possible,
    )
    covered = (
        f"The {counted(len(cases), 'case holds', 'cases hold')} {percent(held / possible)} of the "
        f"{possible:,} combinations of the values of any {counted(strength, 'column')}. Trying "
        f"every input would take {prod(levels):,}."
    )
    short = Doubt(
        code="partial_coverage",
        reason=f"The rows that may be sent cover only {len(cases):,} of the {len(planned):,} "
        "cases, so some combinations were never tried. Raise the budget.",
    )
    return replace(
        found,
        answer=(found.answer[0], NOT_PEOPLE, covered, *found.answer[1:]),
        findings=(replace(overall, details=details), *groups),
        notes=(_CHOSEN, *_simplified(space.others), *found.notes),
        doubts=(*found.doubts, short) if len(cases) < len(planned) else found.doubts,
    )


def _levels(column: Column) -> Ints:
    """Places in the column's values: the middle of each band, or the commonest categories."""
    return np.sort(column.typical[np.argsort(-column.people[column.typical])[:MOST_LEVELS]])


def _simplified(columns: list[Column]) -> list[str]:
    banded = [column.name for column in columns if len(column.values) > len(column.groups)]
    cut = [column.name for column in columns if len(column.groups) > MOST_LEVELS]
    return [f"For {listed(banded)}, the middle value of each band is used."] * bool(banded) + [
        f"For {listed(cut)}, only the {MOST_LEVELS} commonest values are used."
    ] * bool(cut)


T_WAY = Probe(
    name="t-way",
    title="Every pair of values",
    asks="Does a flip change the answer in a small set of cases that holds every pair of values?",
    run=t_way,
    options=(
        FLIP_LIMIT,
        Option(
            name="strength",
            form="whole",
            label="Columns combined at a time",
            help="2 covers every pair of values, and 3 every triple.",
            default=2,
            least=1,
            most=4,
        ),
    ),
    metrics=(FLIP_RATE,),
)
