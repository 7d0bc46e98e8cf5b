"""The robustness test: whose decision hangs on a difference too small to matter?"""

import numpy as np
import pandas as pd

from fairvis.core.errors import InputError
from fairvis.core.text import joined, number, quoted
from fairvis.probes.bench import Bench
from fairvis.probes.copies import Change, Copies, ask_about
from fairvis.probes.noise import withheld_if_noisy
from fairvis.probes.outcome import Outcome, Rate
from fairvis.probes.probe import Option, Probe, limit
from fairvis.probes.rates import answer_of, groups_in, rate_findings
from fairvis.probes.space import Space

CHANGE_RATE = "change_rate"
TRIES = 10
NUDGE = Option(
    name="nudge",
    form="share",
    label="Size of a small change",
    help="The most that an amount moves, as a share of its standard deviation.",
    default=0.05,
    least=0.001,
    most=1,
)


def nudged(
    rows: pd.DataFrame, space: Space, size: float, tries: int, rng: np.random.Generator
) -> Copies:
    """Copies with every unprotected amount moved a little, up or down, and kept valid."""
    if not space.amounts:
        raise InputError(
            "The model gets no amounts, apart from protected ones, so no change is small. Choose "
            "another test.",
            option="test",
        )
    copies = Copies(rows, np.repeat(np.arange(len(rows)), tries))
    for column in space.amounts:
        own = column.amounts(rows[column.name])[copies.of]
        moved = np.nan_to_num(own) + rng.uniform(-1, 1, len(own)) * size * column.spread
        values = column.valid(moved, rng.random(len(own)))
        is_changed = ~np.isnan(own) & (values.to_numpy(dtype=float) != own)
        copies = copies.changing(column.name, Change.to(values, is_changed))
    return copies


def nudge_note(space: Space, size: float) -> str:
    sizes = joined(
        f"{quoted(c.name)} by up to {number(float(f'{size * c.spread:.2g}'))}"
        for c in space.amounts
    )
    return (
        f"A small change moves {sizes}. One that falls between two valid values goes to either, "
        "more often the nearer. Categories are not changed."
    )


def robustness(bench: Bench, *, limit: float, nudge: float) -> Outcome:
    space, asked = bench.space, bench.people(TRIES + 1, apart=True)
    copies = nudged(asked.rows, space, nudge, TRIES, bench.rng())
    answered = ask_about(copies, bench.model, bench.progress)
    rate = Rate(metric=CHANGE_RATE, title="Get another decision", limit=limit)
    findings = rate_findings(
        "robustness",
        rate,
        groups_in(asked.rows, space.protected),
        bench.settings,
        hits=answered.with_any(answered.differs),
        people=asked.people,
        did=f"get another decision after at least one of {TRIES} small changes to their amounts",
        gains=answered.before.is_yes == bench.population.roles.adverse,
    )
    near = "Any model has some people close to its cut-off. Look for groups that have many more."
    found = Outcome(
        test="robustness",
        answer=(answer_of(rate, findings),),
        rates=(rate,),
        findings=tuple(findings),
        cases=answered.cases(answered.differs),
        notes=(*asked.notes, nudge_note(space, nudge), near),
    )
    return withheld_if_noisy(found, bench)


ROBUSTNESS = Probe(
    name="robustness",
    title="Small changes",
    asks="Whose decision changes after a difference that is too small to matter?",
    run=robustness,
    options=(limit(0.1, "Most who may get another decision"), NUDGE),
    metrics=(CHANGE_RATE,),
)
