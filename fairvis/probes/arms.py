"""Two systems as the arms of an A/B test, in which each person met only one."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fairvis.core.doubts import Doubt, Withholds
from fairvis.core.errors import InputError
from fairvis.core.findings import Finding, Verdict
from fairvis.core.text import counted, listed, people, quoted
from fairvis.probes.bench import Bench
from fairvis.probes.losses import Arm, change_words, loss_findings, winners_and_losers
from fairvis.probes.outcome import Outcome, Rate
from fairvis.probes.rates import groups_at, limit_words
from fairvis.tables.columns import find_column
from fairvis.tables.spelling import key

# Failing these, the old arm is the one that sorts first.
_OLD_ARMS = ("control", "old", "baseline", "current", "before", "champion")


def compare_arms(bench: Bench, loss: Rate, typed: str) -> Outcome:
    population = bench.population
    arm = population.attribute(find_column(list(population.frame.columns), typed, "arm"))
    if population.roles.decision is None:
        raise InputError("Choose the column with each arm's decisions.", option="prediction")
    if len(arm.values) != 2:
        raise InputError(
            f"A trial has two arms, and {quoted(arm.name)} holds {listed(arm.values)}. Choose "
            "another column, or keep only the rows of two arms.",
            option="arm",
        )
    order = sorted((0, 1), key=lambda code: key(arm.values[code]) not in _OLD_ARMS)
    count = population.people_by_row
    is_favoured = (population.outcome % 2 == 1) != population.roles.adverse
    old, new = (Arm(count * (arm.codes == code), is_favoured) for code in order)
    groups = groups_at(population, np.arange(len(count)))
    losses = loss_findings(loss, groups, bench.settings, old, new)
    first, second = (quoted(arm.values[code]) for code in order)

    def answer(findings: Sequence[Finding[Any]]) -> tuple[str, ...]:
        failing = sum(finding.verdict is Verdict.FAIL for finding in findings if finding.slice)
        return (
            f"From arm {first} to arm {second}, {change_words(findings[0].details)}. "
            f"{counted(failing, 'group is', 'groups are')} outside the limit, a loss of "
            f"{limit_words(loss)}.",
            winners_and_losers(findings),
        )

    unrandom = Doubt(
        code="different_people",
        reason="The arms hold different people, so a difference is due to the system only if they "
        "were assigned at random.",
        withholds=Withholds.NOTHING,
    )
    notes = (
        *bench.notes_on(population.at_hand),
        *(f"Left out, in neither arm: {people(arm.unknown)}.",) * bool(arm.unknown),
    )
    return Outcome(
        test="compare",
        answer=answer(losses),
        restate=lambda now: answer(now.findings),
        doubts=(unrandom,),
        rates=(loss,),
        findings=tuple(losses),
        notes=notes,
        asked_model=False,
    )
