"""The answers about a file said back in people and plain bars, so that a wrong one looks wrong."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import pandas as pd
from markupsafe import Markup

from fairvis.analyses.groups.compare import measure
from fairvis.core.arrays import Floats
from fairvis.core.roles import Outcome, Roles
from fairvis.core.text import column_words, counted, joined, listed, people, percent, quoted
from fairvis.data import kinds
from fairvis.data.admission import remaining
from fairvis.data.aggregates import read_counts, split_selected
from fairvis.data.answers import RowAnswers
from fairvis.data.attributes import Attribute
from fairvis.data.bisg.headings import holds_names
from fairvis.data.columns import people_in
from fairvis.data.counts.cells import count_cells
from fairvis.data.population import Population
from fairvis.data.prepare import (
    as_counts,
    each_person_once,
    read_decision,
    read_truth,
    with_table_spelling,
)
from fairvis.data.table import DataTable
from fairvis.data.tasks import task_of
from fairvis.data.use_cases import use_case_of
from fairvis.metrics.catalogue import find_metric
from fairvis.metrics.metric import Metric
from fairvis.metrics.tasks.regression import MEAN_OUTCOME
from fairvis.render.markup import tag

_MOST_BARS, _MOST_ATTRIBUTES = 8, 2
_MOST_ROWS, _MOST_COLUMNS = 4, 6
_MOST_GROUPS = 12


class Bar(NamedTuple):
    group: str
    value: float
    label: str
    size: int


def bars(title: str, sections: Mapping[str, Sequence[Bar]]) -> Markup:
    """All the bars start at zero and share one scale. A negative one runs to the left."""
    ends = [0.0, *(bar.value for each in sections.values() for bar in each)]
    low, span = min(ends), max(ends) - min(ends) or 1

    def row(bar: Bar) -> Markup:
        start, width = (min(bar.value, 0) - low) / span, abs(bar.value) / span
        return tag(
            "tr",
            tag("th", bar.group, scope="row"),
            tag(
                "td",
                tag("div", style=f"margin-left: {start:.1%}; width: {width:.1%}"),
                class_="bar",
            ),
            tag("td", bar.label, " ", tag("small", f"({bar.size:,})")),
        )

    bodies = (
        tag("tbody", tag("tr", tag("th", name, colspan=3, scope="rowgroup")), *map(row, each))
        for name, each in sections.items()
    )
    return tag("table", tag("caption", title), *bodies, class_="fv-bars")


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
    if metric.name == MEAN_OUTCOME and population.pay is None:
        what = f"Average {quoted(roles.decision)}"
    return ReadBack(_sentence(population), f"{what} (group size)", groups)


def glimpse(frame: pd.DataFrame, roles: Roles, likely: list[str]) -> pd.DataFrame:
    """The first rows of the columns that matter most. Ids and names stay off screens."""
    first = [*roles.outcome_columns.values(), *roles.protected, *likely]
    first = [*roles.protected[:1], *first] if roles.pay else first
    names = (name for name in dict.fromkeys([*first, *frame.columns]) if name in frame)
    some = frame.head(1000)
    columns = (some[name] for name in list(names)[: 3 * _MOST_COLUMNS])
    shown = [each.name for each in columns if not (kinds.is_id(each) or holds_names(each))]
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
        if population.pay is not None:
            return f"{who} are {compared}, on their {population.pay.noun}."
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
    if column_words(str(roles.decision)) in population.wording.yes or roles.count is not None:
        return ""
    values = listed((value or "(blank)" for value in roles.positive), "or", most=4)
    return f" ({quoted(roles.decision)} is {values})" if roles.positive else ""


def decision_counts(table: DataTable, roles: Roles) -> str:
    frame, roles, count = _people(table, roles)
    return _live_counts_sentence(read_decision(frame, roles, count), count)


def truth_counts(table: DataTable, roles: Roles) -> str:
    frame, roles, count = _people(table, roles)
    return _live_counts_sentence(read_truth(frame, roles, count), count)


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


def _people(table: DataTable, roles: Roles) -> tuple[pd.DataFrame, Roles, Floats | None]:
    roles = with_table_spelling(roles, list(table.frame.columns))
    roles.check_decision()
    table, roles = as_counts(table, roles)
    frame, roles = split_selected(table.frame, roles)
    frame = each_person_once(replace(table, frame=frame), roles).frame
    return frame, roles, None if roles.count is None else read_counts(frame[roles.count])


def _live_counts_sentence(answers: RowAnswers, count: Floats | None) -> str:
    kept = remaining(answers.left_out, len(answers.is_yes))
    yes, no = (people_in(kept & side, count) for side in (answers.is_yes, ~answers.is_yes))
    left_out = people_in(~kept, count)
    return (
        f"In the whole file, {people(yes)} ({percent(yes / max(yes + no, 1))}) "
        f"{answers.phrases.yes}, and {no:,} {answers.phrases.no}."
        f"{f' Left out: {left_out:,}.' if left_out else ''}"
    )
