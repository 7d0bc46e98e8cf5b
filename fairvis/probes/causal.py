"""The causal test: the flip test, with what depends on a protected attribute changing too.

This is the counterfactual fairness of Kusner, Loftus, Russell and Silva (2017).
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from math import sqrt
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from fairvis.core.doubts import Doubt, Withholds
from fairvis.core.findings import Finding, Verdict
from fairvis.core.text import joined, percent
from fairvis.probes.bench import Bench
from fairvis.probes.copies import KEPT, ask_about, protected_variants
from fairvis.probes.flip import FLIP_LIMIT, FLIP_RATE, read_flips, rows_for_flips
from fairvis.probes.graph import fit, is_measured, parents_in
from fairvis.probes.outcome import Breakdown, Outcome
from fairvis.probes.probe import Option, Probe
from fairvis.stats.intervals import critical_value

_CAVEAT = (
    "The result is only as good as the arrows, which the data cannot confirm. An amount keeps the "
    "person's own distance from the fitted line, within the range seen in the file. A category "
    "changes only to one that has become more likely."
)


def causal(bench: Bench, *, limit: float, cause: tuple[str, ...]) -> Outcome:
    space, count = bench.space, bench.population.count
    graph = parents_in(cause, space)
    asked = bench.people(rows_for_flips(bench, bench.inputs), apart=True)
    copies, rng, rows = protected_variants(asked.rows, space.protected), bench.rng(), []
    people = np.ones(len(bench.inputs)) if count is None else count
    for child, parents in graph.items():
        bench.progress(0, f"Working out how {child} follows")
        equation = fit(space[child], [space[name] for name in parents], bench.inputs, people)
        copies = equation.follow(copies, rng)
        moved = len(np.unique(copies.of[copies.changes[child].places != KEPT])) / len(asked.rows)
        how = "Straight line" if is_measured(space[child]) else "Chance of each value"
        rows.append((child, joined(parents), how, percent(moved)))
    names = joined((column.name for column in space.protected), "or")
    found = read_flips(
        "causal",
        bench,
        ask_about(copies, bench.model, bench.progress),
        asked.people,
        limit,
        changes=f"their {names} is changed, and {joined(graph)} with it",
    )
    equations = Breakdown(
        "The causal graph",
        pd.DataFrame(rows, columns=["Column", "Depends on", "Fitted as", "People it changes for"]),
    )
    return replace(
        found,
        breakdowns=(equations, *found.breakdowns),
        notes=(*asked.notes, *found.notes, _CAVEAT),
        doubts=(*found.doubts, *_within_chance(found, limit, _chance_shift(bench, graph))),
    )


def _chance_shift(bench: Bench, graph: Mapping[str, Sequence[str]]) -> float:
    """How far, in standard deviations, arrows with no real effect could move people by their fit.

    Between the two smallest groups, chance gives up to about two standard errors, or for many
    categories the root of their number.
    """
    total, protected = 0.0, {each.name: each for each in bench.population.protected}
    for child, parents in graph.items():
        column = bench.space[child]
        errors = critical_value()
        if not is_measured(column):
            errors = max(errors, sqrt(len(column.groups) - 1))
        for sizes in (protected[name].sizes for name in parents if name in protected):
            total += errors * sqrt((1 / np.sort(sizes[sizes > 0])[:2]).sum())
    return total


def _within_chance(found: Outcome, limit: float, shift: float) -> Iterator[Doubt]:
    # A shift of d standard deviations takes at most 0.4 d of the people across any one line.
    chance = 0.4 * shift
    failing = [finding for finding in found.findings if finding.verdict is Verdict.FAIL]
    if failing and not any(
        (finding.low or 0) - chance > limit or _is_rare_beyond(finding, shift)
        for finding in failing
    ):
        yield Doubt(
            code="uncertain_equations",
            reason="With so few people in a group, arrows with no real effect could change up to "
            f"{percent(min(chance, 1))} of the decisions. It takes more people, or the flip test.",
            withholds=Withholds.ACCUSATION,
        )


def _is_rare_beyond(finding: Finding[Any], shift: float) -> bool:
    """Whether a rare decision flips for more than the shift would take out of a normal tail."""
    if (rare := finding.details.rare) is None:
        return False
    normal, tail = NormalDist(), min(rare.n / (finding.n or 1), 0.5)
    chance = 1 - normal.cdf(normal.inv_cdf(tail) - shift) / tail
    return bool((rare.share.low or 0) - chance > rare.limit)


CAUSAL = Probe(
    name="causal",
    title="Causal test",
    asks="Would the decision change if what follows from a person's group changed with it?",
    run=causal,
    options=(
        FLIP_LIMIT,
        Option(
            name="cause",
            form="lines",
            label="What depends on what",
            help="An arrow of the causal graph, as 'CAUSE->EFFECT'. Repeats.",
        ),
    ),
    metrics=(FLIP_RATE,),
)
