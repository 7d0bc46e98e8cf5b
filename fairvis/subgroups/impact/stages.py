"""Reading a funnel: from a yes or no column for each stage, or one column of furthest stages."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from fairvis.core.arrays import Ints
from fairvis.core.errors import InputError
from fairvis.core.roles import Roles
from fairvis.core.text import listed, quoted
from fairvis.subgroups.impact.reading import is_favourable
from fairvis.tables.answers import MOST_ANSWERS
from fairvis.tables.attributes import Attribute
from fairvis.tables.columns import as_categories, find_column
from fairvis.tables.population import Population
from fairvis.tables.spelling import key, means_missing
from fairvis.tables.statuses import Meaning, is_undecided, meanings

MOST_STAGES = 12
STOPPED, PASSED, UNDECIDED = range(3)


@dataclass(frozen=True, eq=False)
class Step:
    """`results` says what each value of `column`, and last the blank, means at this step."""

    name: str
    column: Attribute
    results: Ints
    note: str = ""


def stage_columns(population: Population) -> list[str]:
    """The columns that could say how far people got, the decision first."""
    roles = population.roles
    taken = {*roles.protected, roles.count, roles.weight, roles.id}
    names = sorted(population.frame.columns, key=lambda name: name != roles.prediction)
    return [c for c in names if c not in taken and population.frame[c].nunique() <= MOST_ANSWERS]


def stage_choices(population: Population) -> dict[str, str]:
    """What could be given as a stage → its description: yes or no columns, then values."""
    columns: dict[str, str] = {}
    values: dict[str, str] = {}
    for name in stage_columns(population):
        held = as_categories(population.frame[name]).values
        held = tuple(v for v in held if not means_missing(v) and not is_undecided(v))
        is_plain = all(is_favourable(name, value) is not None for value in held)
        if held and (is_plain or name == population.roles.prediction):
            columns[name] = name
        elif len(held) == 2:
            columns |= {f"{name}={value}": f"{name} is {value}" for value in held}
        if 2 < len(held) <= MOST_STAGES:
            values |= {v: f"{v} (in {name})" for v in held if v not in values}
    return columns | {value: text for value, text in values.items() if value not in columns}


def column_of_stages(population: Population, stages: Sequence[str]) -> str | None:
    """The one column whose values the stages are. None if they name columns themselves."""
    names = {key(name) for name in population.frame.columns}
    are_columns = [key(s) in names or key(s.partition("=")[0]) in names for s in stages]
    if all(are_columns):
        return None
    wanted = set(map(key, stages))
    held = {
        name: len(wanted & set(map(key, population.frame[name].dropna().unique().tolist())))
        for name in stage_columns(population)
    }
    if max(held.values(), default=0) > sum(are_columns):
        return max(held, key=held.__getitem__)
    raise InputError(
        f"{quoted(stages[are_columns.index(False)])} is neither a column nor a value of one. Name "
        "a yes or no column for each stage, or the values of the column that says how far each "
        "person got, in order.",
        option="stages",
    )


def split_stage(population: Population, stage: str) -> tuple[str, str | None]:
    """A stage's column and, if it is written COLUMN=VALUE, the value that means passing."""
    names = list(population.frame.columns)
    if key(stage) in map(key, names):
        return find_column(names, stage, "stages"), None
    column, _, value = stage.partition("=")
    return find_column(names, column, "stages"), value


def steps_in_one_column(
    everyone: Population, name: str, stages: Sequence[str], left_out: Sequence[str]
) -> list[Step]:
    column = everyone.attribute(name, ())
    order = [column.code_of(stage, "stages") for stage in stages]
    unlisted = [v for code, v in enumerate(column.values) if code not in order]
    if strangers := [v for v in unlisted if not _is_open(v, left_out)]:
        raise InputError(
            f"{quoted(name)} also holds {listed(strangers)}. Give every stage that people got "
            "to, from the earliest to the last.",
            option="stages",
        )
    steps = []
    for place, (code, following) in enumerate(pairwise(order)):
        results = np.full(len(column.values) + 1, UNDECIDED)
        results[order[: place + 1]], results[order[place + 1 :]] = STOPPED, PASSED
        steps.append(Step(f"{column.values[code]} → {column.values[following]}", column, results))
    return steps


def step_of_column(population: Population, everyone: Population, stage: str) -> Step:
    """The decision's own column is read as the user said, and any other by its words."""
    name, passing = split_stage(population, stage)
    column, roles = everyone.attribute(name, ()), population.roles
    is_decision = name == roles.prediction
    if is_decision and passing is None:
        return _step_of_decision(column, roles)
    said: list[bool | None]
    if passing is not None:
        said = [at == column.code_of(passing, "stages") for at in range(len(column.values))]
    else:
        said = [is_favourable(name, value) for value in column.values]
    left_out = roles.leave_out if is_decision else ()
    results = [
        UNDECIDED if _is_open(value, left_out) and key(value) != key(passing or "") else answer
        for value, answer in zip(column.values, said, strict=True)
    ]
    if strangers := [v for v, each in zip(column.values, results, strict=True) if each is None]:
        raise InputError(
            f"{quoted(name)} holds {listed(strangers, most=4)}, which is not a plain yes or no. "
            f"Rename the values to yes and no, or give the stage as {name}=VALUE with the value "
            "that means passing.",
            option="stages",
        )
    note, blank = _passing_note(column, results), UNDECIDED
    if is_decision and "" in roles.negative:
        blank = PASSED if roles.adverse else STOPPED
    elif STOPPED not in results and column.unknown:
        blank, note = STOPPED, f"{note} No value there means no, so a blank does."
    return Step(name, column, np.array([*results, blank], dtype=int), note)


def _step_of_decision(column: Attribute, roles: Roles) -> Step:
    values = [*column.values, ""]
    meant = meanings(column.name, values, roles.positive, roles.negative, roles.leave_out)
    yes, no = (STOPPED, PASSED) if roles.adverse else (PASSED, STOPPED)
    results = [{Meaning.YES: yes, Meaning.NO: no}.get(meant[value], UNDECIDED) for value in values]
    return Step(column.name, column, np.array(results), _passing_note(column, results))


def _passing_note(column: Attribute, results: Sequence[int | None]) -> str:
    passes = [v for v, each in zip(column.values, results, strict=False) if each == PASSED]
    return f"In {quoted(column.name)}, {listed(passes, 'or') or 'no value'} counts as passing."


def _is_open(value: str, left_out: Sequence[str]) -> bool:
    return is_undecided(value) or key(value) in map(key, left_out)
