"""The answers about a file said back, so that a wrong one looks wrong."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from fairvis.charts.bars import Bar
from fairvis.core.outcomes import Outcome
from fairvis.core.roles import Roles
from fairvis.core.text import counted, joined, listed, percent, quoted
from fairvis.counts.cells import count_cells
from fairvis.metrics.catalogue import Metric, find_metric
from fairvis.metrics.tasks.regression import MEAN_OUTCOME
from fairvis.subgroups.compare import measure
from fairvis.tables import kinds
from fairvis.tables.population import Population
from fairvis.tables.tasks import task_of
from fairvis.tables.use_cases import use_case_of

_MOST_BARS, _MOST_ATTRIBUTES = 8, 2
_MOST_ROWS, _MOST_COLUMNS = 4, 6


@dataclass(frozen=True)
class ReadBack:
    """`groups` has the outcome, called `title`, for the largest groups of the first attributes."""

    sentence: str
    title: str
    groups: dict[str, list[Bar]]


def read_back(population: Population) -> ReadBack:
    metric, roles = find_metric(population, None), population.roles
    every = {
        name: list(_bars(population, metric, name)) for name in roles.protected[:_MOST_ATTRIBUTES]
    }
    largest = {name: sorted(each, key=lambda bar: -bar.size) for name, each in every.items()}
    # The attributes take turns, so the room that one does not need goes to the other.
    turns = sorted((at, name) for name, each in every.items() for at in range(len(each)))
    room = Counter(name for _, name in turns[:_MOST_BARS])
    groups = {}
    for name, each in every.items():
        cut = f" (the {room[name]} largest of {len(each):,})" if room[name] < len(each) else ""
        groups[name + cut] = [bar for bar in each if bar in largest[name][: room[name]]]
    what = f"Share who {population.wording.yes}" if roles.task is None else metric.title
    what = f"Average {quoted(roles.decision)}" if metric.name == MEAN_OUTCOME else what
    return ReadBack(_sentence(population), f"{what} (group size)", groups)


def glimpse(frame: pd.DataFrame, roles: Roles, likely: list[str]) -> pd.DataFrame:
    """The first rows of the columns that matter most. Ids and names stay off screens."""
    first = [*roles.outcome_columns.values(), *roles.protected, *likely]
    names = (name for name in dict.fromkeys([*first, *frame.columns]) if name in frame)
    some = frame.head(1000)
    shown = [name for name in list(names)[: 3 * _MOST_COLUMNS] if not kinds.is_id(some[name])]
    return some[shown[:_MOST_COLUMNS]].head(_MOST_ROWS)


def _bars(population: Population, metric: Metric, name: str) -> Iterator[Bar]:
    """A selection rate counts the good outcome, while a bad one is shown as it happens."""
    is_turned = population.roles.task is None and population.roles.adverse
    for each in measure(count_cells(population, (name,)), metric, 1):
        if each.value is not None:
            value = 1 - each.value if is_turned else each.value
            yield Bar(each.slice[name], value, metric.unit.value(value), each.n or 0)


def _sentence(population: Population) -> str:
    roles, rows = population.roles, population.rows
    person = use_case_of(roles).person
    compared = f"compared by {joined(map(quoted, roles.protected))}"
    if (task := task_of(roles)) is not None:
        who = counted(rows.analysed, *person) if rows.noun == "people" else "The groups"
        way = task.direction(roles).removesuffix(".")
        return f"{who} are {compared}, on {quoted(roles.decision)}: {way[:1].lower()}{way[1:]}."
    sums = count_cells(population, ()).tally.sums[0, 0]
    yes, everyone = sums[Outcome.YES :: 2].sum(), sums.sum()
    is_of_rows = population.measures.persons is not None
    whole = counted(everyone, "decision") if is_of_rows else counted(everyone, *person)
    way = "bad" if roles.adverse else "good"
    return (
        f"Of {whole}, {compared}, {yes:,.0f} ({percent(yes / everyone)}) {population.wording.yes}"
        f"{_source(population)}, which is {way} for them."
    )


def _source(population: Population) -> str:
    """Where the yes is read from, unless the wording says so already."""
    roles = population.roles
    if str(roles.decision) in population.wording.yes or roles.count is not None:
        return ""
    values = listed((value or "(blank)" for value in roles.positive), "or", most=4)
    return f" ({quoted(roles.decision)} is {values})" if roles.positive else ""
