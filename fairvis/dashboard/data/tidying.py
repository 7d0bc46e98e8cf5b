"""How the file is read, and what an untidy one may need."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any

import streamlit as st

from fairvis.core.errors import InputError
from fairvis.core.text import counted, quoted
from fairvis.dashboard import text
from fairvis.dashboard.data import forms, groups, opening, race
from fairvis.dashboard.widgets import bound
from fairvis.dashboard.workspace import Workspace
from fairvis.data import dates
from fairvis.data.admission import filter_values
from fairvis.data.columns import holds_numbers
from fairvis.data.limits import MAX_GROUPS
from fairvis.data.reading.encoding import ENCODINGS
from fairvis.data.reading.formats import format_of
from fairvis.data.reading.source import Upload
from fairvis.data.table import DataTable

_ONE_ROW = {"first": "Keep each person's first row", "last": "Keep each person's last row"}
_WORDS = {
    "yes": ("A yes: people who…", "were hired"),
    "no": ("A no: people who…", "were turned down"),
    "true": ("It really happened: people who…", "repaid the loan"),
    "false": ("It did not: people who…", "did not repay"),
}
_AUTOMATIC = "Tell from the file"
_OPTIONS = {
    "sheet": ("Which sheet holds the decisions?", {}),
    "header_row": ("Which row holds the column names?", {"0": "None of them"}),
    "separator": (
        "What separates the columns?",
        {",": "Commas", ";": "Semicolons", "tab": "Tabs", "|": "Vertical bars", "space": "Spaces"},
    ),
    "decimal": ("Which is the decimal mark?", {".": "A point: 1,234.5", ",": "A comma: 1.234,5"}),
    "encoding": ("How is the text encoded?", ENCODINGS),
}


def ask_reading(workspace: Workspace, error: InputError) -> None:
    """Turn a refusal into the question that would settle it."""
    if error.option not in _OPTIONS or not error.choices:
        text.problem(error)
        if error.option == "visible_only":
            _hidden_button(workspace)
        return
    text.say(str(error), "info")
    question, names = _OPTIONS[error.option]
    store = partial(_store, workspace, error.option)
    forms.pick_one(question, "reading-question", error.choices, None, store, names=names)


def reading_options(workspace: Workspace) -> None:
    chosen = workspace.recipe.reading
    with suppress(InputError):
        table = workspace.file()
        if len(table.sheets) > 1:
            store = partial(_store, workspace, "sheet")
            forms.pick_one(_OPTIONS["sheet"][0], "reading-sheet", table.sheets, table.sheet, store)
    left, right = st.columns(2)
    left.number_input(
        _OPTIONS["header_row"][0],
        min_value=0,
        value=None,
        placeholder=_AUTOMATIC,
        help="Count from 1. Enter 0 if the columns have no names.",
        **bound("reading-header", chosen.header_row, partial(_store, workspace, "header_row")),
    )
    places = [(right, "decimal")]
    # A workbook has no separator or encoding, but saved choices may have brought one along.
    if not _is_workbook(workspace) or chosen.separator or chosen.encoding:
        places += [(left, "separator"), (right, "encoding")]
    for column, option in places:
        question, names = _OPTIONS[option]
        with column:
            store = partial(_store, workspace, option)
            forms.pick_one(
                question,
                f"reading-{option}",
                names,
                getattr(chosen, option),
                store,
                none=_AUTOMATIC,
                names=names,
            )


def offer_hidden(workspace: Workspace, table: DataTable) -> None:
    """Say that the sheet hides rows, if it does, with a button to leave them out or count them."""
    if not table.hidden:
        return
    fate = "left out of" if workspace.recipe.reading.visible_only else "counted in"
    rows = counted(table.hidden, "row")
    text.say(
        f"The sheet hides {rows}, with a filter or by hand. Hidden rows are {fate} this audit.",
        "warning",
    )
    _hidden_button(workspace)


def _hidden_button(workspace: Workspace) -> None:
    is_left_out = workspace.recipe.reading.visible_only
    st.button(
        "Count the hidden rows too" if is_left_out else "Leave out the hidden rows",
        key="reading-hidden",
        on_click=_store,
        args=(workspace, "visible_only", not is_left_out),
    )


def _is_workbook(workspace: Workspace) -> bool:
    source = workspace.draft.source
    return isinstance(source, Upload) and format_of(source.content) == "workbook"


def _store(workspace: Workspace, option: str, value: str | int | None) -> None:
    workspace.change(
        "reading", **{option: int(value) if option == "header_row" and value is not None else value}
    )
    opening.suggest_answers(workspace)


def show(workspace: Workspace, table: DataTable) -> None:
    tools: dict[str, Callable[[Workspace, DataTable], None]] = {
        "Merge, rename or label groups": groups.edit_values,
        "Keep only some rows, such as one job or one year": _filters,
        "Counts, survey weights and repeated people": _people,
        "One attribute that is spread over several columns": groups.ask_spread,
        "Use your own words in the findings": _words,
        "The sheet, heading row, separator or encoding": lambda *_: reading_options(workspace),
        "Estimate race from surname and area": race.ask,
    }
    about = "Tidy up: merge groups, filter rows, add weights or change the wording"
    with st.expander(about), st.container(gap="xxsmall"):
        for number, (title, tool) in enumerate(tools.items()):
            with (panel := st.expander(title, key=f"tool-{number}", on_change="rerun")):
                if panel.open:
                    tool(workspace, table)


def _filters(workspace: Workspace, table: DataTable) -> None:
    where = workspace.recipe.roles.where

    def store(column: str, wanted: tuple[str, ...]) -> None:
        workspace.change("roles", where=forms.with_entry(where, column, wanted or None))

    chosen = st.selectbox(
        "Filter by", table.frame.columns, index=None, placeholder="Choose a column", key="filter-by"
    )
    for name in dict.fromkeys([*where, *filter(None, [chosen])]):
        options: tuple[str, ...] = ()
        if name in table.frame:
            column = table.frame[name]
            if column.nunique() > MAX_GROUPS and not dates.is_date(column):
                text.say(f"{quoted(name)} has too many different values to filter by.", "muted")
                continue
            options = filter_values(column).values
        label = f"Keep the rows where {text.plain(name)} is"
        forms.pick_many(
            label,
            f"where-{name}",
            options,
            where.get(name, ()),
            partial(store, name),
            none="Anything",
        )


def _people(workspace: Workspace, table: DataTable) -> None:
    roles, frame = workspace.recipe.roles, table.frame
    numbers = [name for name in frame.columns if holds_numbers(frame[name])]

    def pick(label: str, role: str, options: Iterable[str], none: str, **more: Any) -> None:
        forms.pick_one(
            label,
            f"role-{role}",
            options,
            getattr(roles, role),
            lambda value: workspace.change("roles", **{role: value}),
            none=none,
            **more,
        )

    if roles.selected is None:
        pick(
            "Does a row stand for several people? Their number is in",
            "count",
            numbers,
            "Each row is one person",
        )
    pick(
        "Is this a weighted survey? The weights are in",
        "weight",
        numbers,
        "No weights",
        help="Weights change the rates but add no certainty: intervals use the effective size.",
    )
    pick("Each person's id is in", "id", frame.columns, "Tell from the column's name")
    pick(
        "If a person has several rows", "one_row_each", _ONE_ROW, "Count every row", names=_ONE_ROW
    )


def _words(workspace: Workspace, _: DataTable) -> None:
    def store(part: str, phrase: str) -> None:
        workspace.change("wording", **{part: phrase.strip()})

    parts = list(_WORDS)[: 2 if workspace.recipe.roles.label is None else 4]
    for part, column in zip(parts, [*st.columns(2), *st.columns(2)], strict=False):
        label, example = _WORDS[part]
        phrase = getattr(workspace.recipe.wording, part)
        column.text_input(
            label,
            placeholder=f"e.g. {example}",
            **bound(f"words-{part}", phrase, partial(store, part)),
        )
