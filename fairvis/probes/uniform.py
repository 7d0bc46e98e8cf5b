"""The flip test on inputs drawn evenly from the space, as in Themis (Galhotra et al., 2017)."""

from dataclasses import replace
from math import ceil, sqrt

import numpy as np

from fairvis.core.text import points
from fairvis.probes.bench import Bench
from fairvis.probes.copies import ask_about, protected_variants
from fairvis.probes.flip import FLIP_LIMIT, FLIP_RATE, MADE_UP, only, read_flips, rows_for_flips
from fairvis.probes.outcome import Outcome
from fairvis.probes.probe import Option, Probe
from fairvis.stats.intervals import critical_value

NOT_PEOPLE = "These inputs are made up, so this is not the rate among real people."


def inputs_for(precision: float) -> int:
    """How many inputs keep a 95% Wilson interval within ± `precision`, whatever the rate.

    Themis stops when its interval looks narrow enough, which favours runs that began with few
    hits. A number fixed beforehand keeps the interval's coverage.

    >>> inputs_for(0.01)
    9600
    """
    return ceil(critical_value() ** 2 * (1 / (4 * precision**2) - 1))


def random_inputs(bench: Bench, *, limit: float, precision: float) -> Outcome:
    space, wanted = bench.space, inputs_for(precision)
    rows_each = rows_for_flips(bench, bench.inputs[:0])
    size = min(wanted, bench.affordable(rows_each))
    rows = space.sample(size, bench.rng())
    answered = ask_about(protected_variants(rows, space.protected), bench.model, bench.progress)
    found = read_flips(
        "random", bench, answered, np.ones(size), limit, changes=only(space.protected), unit=MADE_UP
    )
    overall, short = found.findings[0], []
    reached = ((overall.high or 0) - (overall.low or 0)) / 2
    if reached > precision:
        short.append(
            f"The rows that may be sent cover {size:,} of the {wanted:,} inputs needed, so the "
            f"rate is known to ±{points(reached)} points, not ±{points(precision)}."
        )
    z = critical_value()
    how = (
        "Each column was drawn by itself, evenly over its values or its range, so some inputs are "
        f"unlike anyone real. Their number was fixed beforehand (seed {bench.seed}), to give "
        f"±{points(z / (2 * sqrt(size + z**2)))} points or better."
    )
    return replace(
        found,
        answer=(found.answer[0], NOT_PEOPLE, *found.answer[1:]),
        notes=(*short, how, *found.notes),
    )


RANDOM = Probe(
    name="random",
    title="Random inputs",
    asks="Over all the inputs that the model could get, how often does a flip change its answer?",
    run=random_inputs,
    options=(
        FLIP_LIMIT,
        Option(
            name="precision",
            form="share",
            label="Margin of error",
            help="Half the width of the 95% interval, at most.",
            default=0.01,
            least=0.001,
            most=0.25,
        ),
    ),
    metrics=(FLIP_RATE,),
)
