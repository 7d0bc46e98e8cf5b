"""A second model, to compare with the connected one or with the file's own decisions."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import streamlit as st

from fairvis.core.errors import InputError
from fairvis.core.text import quoted
from fairvis.models.connection import Connection
from fairvis.models.files import open_file
from fairvis.models.model import Model
from fairvis.probes.probe import Option
from fairvis.tables.reading import Upload
from fairvis.views import text
from fairvis.views.workspace import Workspace


@dataclass(frozen=True, eq=False)
class Newer:
    """One that `was_connected` keeps its own yes and cut-off. A file takes the connected one's."""

    name: str
    connection: Connection
    was_connected: bool = False

    def model(self, workspace: Workspace) -> Model:
        own, first = self.connection, workspace.connection()
        if first is not None and not self.was_connected:
            own = replace(own, positive=first.positive, threshold=first.threshold)
        return workspace.model_of(own, "second ")


def ask(
    workspace: Workspace,
    option: Option,
    chosen: Newer | None,
    store: Callable[[Newer | None], None],
) -> None:
    if chosen is not None:
        with st.container(horizontal=True, vertical_alignment="center"):
            text.say(f"The second, newer model is {quoted(chosen.name)}.")
            st.button("Remove it", key="model-second-remove", on_click=partial(store, None))
        return
    first, connection = workspace.model(), workspace.connection()
    if first is not None:
        text.say(
            "With no second column or model, the model is compared with the file's decisions.",
            "muted",
        )
    with st.expander(option.label):
        file = st.file_uploader("The newer model, as a file", key="model-second")
        if first is not None and connection is not None and first.is_interactive:
            st.button(
                "Use the connected model as the newer one",
                help="Then connect the older one above. This way, either can be an endpoint.",
                on_click=partial(store, Newer(first.name, connection, was_connected=True)),
            )
        if file is not None:
            try:
                newer = Newer(file.name, Connection(open_file(Upload(file.name, file.getvalue()))))
                name = newer.model(workspace).name
            except InputError as refusal:
                text.problem(refusal)
                return
            store(replace(newer, name=name))
            st.rerun()
