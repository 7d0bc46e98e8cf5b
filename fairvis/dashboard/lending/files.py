"""On the Lending page: the files to review. The list is shown or downloaded, and never stored."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import streamlit as st

from fairvis.analyses.lending.file_review import FileReview
from fairvis.analyses.lending.file_review.listing import files_frame, files_workbook, pairs_table
from fairvis.analyses.lending.options import NAME
from fairvis.analyses.lending.review import Reviewed
from fairvis.core.blocks import Column, Table
from fairvis.core.text import column_words, joined
from fairvis.dashboard import blocks, text, use_case_pages, widgets
from fairvis.dashboard.lending import choices
from fairvis.dashboard.workspace import Workspace
from fairvis.models.fitted.overlap.criteria import Criterion
from fairvis.models.fitted.overlap.options import BETTER

_WAYS = {"higher": "Higher is better", "lower": "Lower is better", "equal": "Must be equal"}


def show(workspace: Workspace, part: Reviewed) -> None:
    found = part.found if isinstance(part.found, FileReview) else None
    with st.container():
        if found is not None and found.listed:
            _offer_list(workspace, found)
    with st.container():
        if found is not None:
            _ask_directions(workspace, [each for each in found.criteria if each.can_be_ordered])
        elif _directions(workspace):
            forget = partial(_store, workspace, {})
            st.button("Forget which way each factor is better", on_click=forget)


def drop_stale_directions(workspace: Workspace, factors: Iterable[str]) -> None:
    """A direction goes with its factor."""
    names, directions = set(factors), _directions(workspace)
    if directions.keys() - names:
        _store(workspace, {name: way for name, way in directions.items() if name in names})


def _offer_list(workspace: Workspace, found: FileReview) -> None:
    text.say(
        "The list is about single applicants, so keep it confidential. No report or saved audit "
        "holds it.",
        "muted",
    )
    frame, workbook = partial(files_frame, found), partial(files_workbook, found)
    if not use_case_pages.offer_list("files-to-review", frame, workbook):
        return
    group = st.selectbox("Denials in the group", found.listed_groups, key="files-group", width=360)
    blocks.show(workspace, [_narrowed(pairs_table(found, group), found.criteria)], "files-pairs")


def _narrowed(table: Table, criteria: Sequence[Criterion]) -> Table:
    """With each factor's direction in its heading, and no column for one that must be equal."""
    by_title = {each.name.replace("_", " "): each for each in criteria}
    equal = [title for title, each in by_title.items() if each.better == "equal"]
    kept = [at for at, column in enumerate(table.columns) if column.title not in equal]

    def titled(column: Column) -> Column:
        if (own := by_title.get(column.title)) is None:
            return column
        return replace(column, title=f"{column.title} ({own.way})")

    return replace(
        table,
        columns=tuple(titled(table.columns[at]) for at in kept),
        rows=tuple(tuple(row[at] for at in kept) for row in table.rows),
        note=f"Each pair has the same {joined(equal)}. {table.note}" if equal else table.note,
    )


def _ask_directions(workspace: Workspace, criteria: Sequence[Criterion]) -> None:
    def store(name: str, way: str) -> None:
        _store(workspace, {**_directions(workspace), name: way})

    if not criteria:
        return
    with st.expander("Say which way each factor is better"), st.container(horizontal=True):
        for at, each in enumerate(criteria):
            way = None if each.is_open else each.better
            st.selectbox(
                text.plain(column_words(each.name)),
                list(_WAYS),
                index=None if way is None else 0,
                format_func=_WAYS.__getitem__,
                placeholder="Choose one",
                width=220,
                **widgets.bound(f"lending-better-{at}", way, partial(store, each.name)),
            )


def _directions(workspace: Workspace) -> dict[str, str]:
    lines = BETTER.checked(choices.chosen(workspace).get(BETTER.name))
    return {name: way for name, _, way in (line.rpartition("=") for line in lines)}


def _store(workspace: Workspace, directions: Mapping[str, str]) -> None:
    workspace.choose(NAME, **{BETTER.name: BETTER.checked(directions)})
