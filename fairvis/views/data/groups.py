"""The groups to compare: choosing them, banding them, and merging or naming their values."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial

import pandas as pd
import streamlit as st

from fairvis.core.errors import InputError
from fairvis.core.text import joined, number, quoted
from fairvis.reports import live_counts
from fairvis.tables import kinds, synonyms
from fairvis.tables.attributes import Attribute
from fairvis.tables.bands import parse_edges
from fairvis.tables.columns import holds_numbers
from fairvis.tables.role_hints.people import better_names
from fairvis.tables.table import Table
from fairvis.views import text
from fairvis.views.data import ages, forms, second_file, values
from fairvis.views.data.offers import offer
from fairvis.views.widgets import bound
from fairvis.views.workspace import Workspace


def choose(workspace: Workspace, frame: pd.DataFrame) -> None:
    roles = workspace.recipe.roles
    forms.pick_many(
        "Columns that describe people",
        "protected",
        frame.columns,
        roles.protected,
        lambda names: workspace.change("roles", protected=names),
        none="Such as sex, race or age",
        hide_label=True,
    )
    second_file.panel(workspace)
    attributes: Mapping[str, Attribute] = {}
    persons = None
    with suppress(InputError):
        population = workspace.bare_population()
        attributes = {attribute.name: attribute for attribute in population.protected}
        persons = population.measures.persons
    for name, attribute in attributes.items():
        text.say(live_counts.group_counts(attribute), "muted")
        if name in frame:
            _offers(workspace, attribute)

    present = [name for name in roles.protected if name in frame]
    births = ages.ask(workspace, frame)
    for name in present:
        edges = attributes[name].edges if name in attributes else ()
        is_amount = holds_numbers(frame[name]) and not kinds.is_code(name)
        if edges or name in roles.bands or (is_amount and frame[name].nunique() > 7):
            _bands(workspace, name, edges, "Age bands" if name in births else None)
    if persons is not None and roles.query is None and roles.speaker is None:
        keep = partial(workspace.change, "roles")
        offer(
            "repeats",
            f"Some people have several rows, going by {quoted(persons.column)}. Every row counts, "
            "and intervals go by people. If only one of a person's rows is the real decision, "
            "keep that one.",
            {f"Keep the {end}": partial(keep, one_row_each=end) for end in ("first", "last")},
        )


def _offers(workspace: Workspace, attribute: Attribute) -> None:
    name, sizes = attribute.name, attribute.sizes.tolist()
    if merges := synonyms.likely_merges(attribute.values, sizes):
        _offer(workspace, name, synonyms.merges_sentence(name, merges), "Merge them", merges)
    elif name not in workspace.recipe.cleaning.rename and (
        labels := workspace.once(f"names of {name}", _better_names, workspace.table(), name)
    ):
        meanings = joined(
            f"{quoted(old)} as {quoted(new)}" for old, new in list(labels.items())[:2]
        )
        more = ", and so on" if len(labels) > 2 else ""
        sentence = f"{quoted(name)} could show {meanings}{more}."
        _offer(workspace, name, sentence, "Label them", labels)


def _better_names(table: Table, name: str) -> dict[str, str]:
    return better_names(table.frame, name)


def _offer(
    workspace: Workspace, column: str, sentence: str, action: str, names: dict[str, str]
) -> None:
    offer(column, sentence, {action: partial(values.rename, workspace, column, names)})


def _bands(workspace: Workspace, name: str, edges: tuple[float, ...], title: str | None) -> None:
    key, bands = f"bands-{name}", workspace.recipe.roles.bands

    def store(typed: str) -> None:
        chosen = parse_edges(typed) if typed.strip() else ()
        workspace.change("roles", bands={**bands, name: chosen})

    st.text_input(
        f"{title or f'Bands of {text.plain(name)}'} begin at",
        placeholder="No bands: each number is a group",
        help="For example 25, 40, 60. Leave it empty if the numbers are codes.",
        **bound(
            key,
            ", ".join(map(number, bands.get(name, edges))),
            lambda typed: forms.attempt(key, partial(store, typed)),
        ),
    )
    forms.show_refusal(key)
