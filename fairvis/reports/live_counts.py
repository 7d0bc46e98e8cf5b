"""What an answer on the Data page amounts to in people, while others are still open."""

from dataclasses import replace

import pandas as pd

from fairvis.core.arrays import Floats
from fairvis.core.outcomes import Outcome
from fairvis.core.roles import Roles
from fairvis.core.text import counted, people, percent
from fairvis.counts.cells import count_cells
from fairvis.metrics.catalogue import find_metric
from fairvis.subgroups.compare import measure
from fairvis.tables.aggregates import read_counts, split_selected
from fairvis.tables.answers import Answers
from fairvis.tables.attributes import Attribute
from fairvis.tables.columns import people_in
from fairvis.tables.exclusions import remaining
from fairvis.tables.population import Population
from fairvis.tables.prepare import (
    as_counts,
    each_person_once,
    read_decision,
    read_truth,
    with_table_spelling,
)
from fairvis.tables.table import Table

_MOST_GROUPS = 12


def decision_counts(table: Table, roles: Roles) -> str:
    frame, roles, count = _people(table, roles)
    return _sentence(read_decision(frame, roles, count), count)


def truth_counts(table: Table, roles: Roles) -> str:
    frame, roles, count = _people(table, roles)
    return _sentence(read_truth(frame, roles, count), count)


def outcome_counts(population: Population) -> str:
    """For another kind of outcome than yes or no: each class's people, or the first metric."""
    tally = count_cells(population, ()).tally
    if classes := population.measures.classes:
        sizes = tally.sums[0, 0].reshape(-1, len(classes)).sum(axis=0)
        return " · ".join(f"{name} ({n:,.0f})" for name, n in zip(classes, sizes, strict=True))
    metric = find_metric(population, None)
    return measure(count_cells(population, ()), metric, 1)[0].summary


def yes_sentence(population: Population) -> str:
    """How many got a yes, whichever way that points."""
    sums = count_cells(population, ()).tally.sums[0, 0]
    yes = sums[Outcome.YES :: 2].sum()
    return f"{people(yes)} ({percent(yes / sums.sum())}) {population.wording.yes}."


def group_counts(attribute: Attribute) -> str:
    sizes = list(zip(attribute.values, attribute.sizes, strict=True))
    parts = [f"{value} ({size:,.0f})" for value, size in sizes[:_MOST_GROUPS]]
    if hidden := len(sizes[_MOST_GROUPS:]):
        parts.append(counted(hidden, "more group"))
    if unknown := attribute.unknown:
        parts.append(f"unknown ({unknown:,})")
    return f"{attribute.name}: {' · '.join(parts)}"


def _people(table: Table, roles: Roles) -> tuple[pd.DataFrame, Roles, Floats | None]:
    roles = with_table_spelling(roles, list(table.frame.columns))
    roles.check_decision()
    table, roles = as_counts(table, roles)
    frame, roles = split_selected(table.frame, roles)
    frame = each_person_once(replace(table, frame=frame), roles).frame
    return frame, roles, None if roles.count is None else read_counts(frame[roles.count])


def _sentence(answers: Answers, count: Floats | None) -> str:
    kept = remaining(answers.left_out, len(answers.is_yes))
    yes, no = (people_in(kept & side, count) for side in (answers.is_yes, ~answers.is_yes))
    left_out = people_in(~kept, count)
    return (
        f"In the whole file, {people(yes)} ({percent(yes / max(yes + no, 1))}) "
        f"{answers.phrases.yes}, and {no:,} {answers.phrases.no}."
        f"{f' Left out: {left_out:,}.' if left_out else ''}"
    )
