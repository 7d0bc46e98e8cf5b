"""Which columns a model is sent, in what order, and as which types."""

from dataclasses import replace
from functools import partial

import streamlit as st

from fairvis.core.errors import InputError
from fairvis.models.column_types import TYPES
from fairvis.views import text
from fairvis.views.widgets import bound
from fairvis.views.workspace import Workspace


def show(workspace: Workspace) -> None:
    connection, roles = workspace.connection(), workspace.recipe.roles
    assert connection is not None
    try:
        table = workspace.table()
    except InputError as error:
        text.problem(error)
        return
    names = [name for name in table.frame.columns if name not in roles.outcome_columns.values()]

    def send(chosen: list[str]) -> None:
        ignore = tuple(name for name in roles.ignore if name not in chosen)
        workspace.change("roles", feature=tuple(chosen), ignore=ignore)

    def retype(kind: str, chosen: list[str]) -> None:
        others = {name: each for name, each in connection.types.items() if each != kind}
        types = others | dict.fromkeys(chosen, kind)
        workspace.with_model(connection=replace(connection, types=types))

    text.say(
        "To name the model's features, pick every column that it was trained on, one by one and in "
        "that order. Whoever built the model will know.",
        "muted",
    )
    st.multiselect(
        "Columns to send, in the order of training",
        names,
        placeholder="All but ids and outcomes, in the file's order",
        help="Include any id or protected column that the model takes. These are the features on "
        "the other pages too.",
        **bound("model-columns", [name for name in roles.feature if name in names], send),
    )
    text.say(
        "FairVis works out whether the model takes a column as numbers or as text. Choose below "
        "only if it asks you to, or has it wrong.",
        "muted",
    )
    parts = [part for name in names for part in table.folds.get(name, [name])]
    for place, (kind, words) in zip([*st.columns(3), *st.columns(3)], TYPES.items(), strict=False):
        own = [name for name, each in connection.types.items() if each == kind]
        place.multiselect(
            f"As {words}",
            list(dict.fromkeys((*parts, *own))),
            placeholder="Choose columns",
            **bound(f"model-type-{kind}", own, partial(retype, kind)),
        )
