"""Getting a table in: a file, pasted cells or a sample."""

import copy
from dataclasses import replace

import streamlit as st

from fairvis.core.errors import InputError
from fairvis.core.roles import Roles
from fairvis.tables.prepare import with_table_spelling
from fairvis.tables.reading import Upload
from fairvis.tables.reading.saved_audits import is_saved_audit
from fairvis.tables.role_hints import suggest_recipe
from fairvis.tables.samples import SAMPLES
from fairvis.views import shell, text
from fairvis.views.data import carrying_over, connecting, forms
from fairvis.views.saving import unpacking
from fairvis.views.team import seat
from fairvis.views.work.draft import Draft, Place
from fairvis.views.workspace import Workspace

DROP = "Drop a spreadsheet here, or a saved audit"


def welcome(workspace: Workspace) -> None:
    text.say(
        "Find out which groups an automated decision treats worse, how sure that is, and why.",
        "lead",
    )
    text.say(
        "Bring a table with a row for each person, or counts for each group, just as it was "
        "exported: Excel, CSV, Parquet, JSON, SPSS, Stata or SAS. If sex and race are in "
        f"another file, start with the decisions. {seat.where_files_stay()}",
        "muted",
    )
    forms.uploader(DROP, "file", lambda upload: _open(workspace, upload))
    with st.expander("Or paste cells from a spreadsheet"):
        _paste(workspace)
    if connecting.is_offered():
        with st.expander(connecting.TITLE):
            connecting.form(lambda place: _open(workspace, place))
    text.heading("Or try a sample")
    _samples(workspace)


def another(workspace: Workspace, *, with_places: bool = True) -> None:
    # A panel of its own for each file, so that it closes once one has been opened.
    key = f"another-{id(workspace.draft.source)}"
    with st.expander("Open another file or a sample", forms.has_refusal("file"), key=key):
        forms.uploader(DROP, "file", lambda upload: _open(workspace, upload))
        _paste(workspace)
        if with_places and connecting.is_offered():
            connecting.form(lambda place: _open(workspace, place))
        _samples(workspace)
    forms.show_notice()


def suggest_answers(workspace: Workspace) -> None:
    """Fill in the questions, unless the answers so far fit the table's columns."""
    try:
        frame = workspace.table().frame
    except InputError:
        return
    try:
        is_fitting = with_table_spelling(workspace.recipe.roles, list(frame.columns)) != Roles()
    except InputError:
        is_fitting = False
    if not is_fitting:
        is_large = (opened := workspace.opened()) is not None and opened.is_large
        own, suggested = workspace.recipe.cleaning, suggest_recipe(frame, can_fold=not is_large)
        fold, rename = suggested.cleaning.fold, suggested.cleaning.rename
        cleaning = replace(own, fold={**own.fold, **fold}, rename={**rename, **own.rename})
        workspace.amend(roles=suggested.roles, cleaning=cleaning)


def _open(workspace: Workspace, upload: Upload | Place) -> None:
    if isinstance(upload, Upload) and is_saved_audit(upload):
        unpacking.open_audit(workspace, upload)
        return
    before = copy.copy(workspace)
    workspace.revise(Draft(source=upload))
    if carrying_over.keep_answers(workspace, before):
        return
    try:
        workspace.file()
    except InputError as error:
        if error.option in (None, "table"):
            # No answer could save this file, so the work so far stays as it was.
            vars(workspace).update(vars(before))
            raise
        return
    suggest_answers(workspace)


def _paste(workspace: Workspace) -> None:
    def use() -> None:
        upload = Upload("Pasted table", st.session_state.pasted.encode())
        forms.attempt("file", lambda: _open(workspace, upload))

    with st.form("paste", border=False):
        st.text_area("Copy the cells, with their headings, and paste them here", key="pasted")
        st.form_submit_button("Use these cells", on_click=use)


def _samples(workspace: Workspace) -> None:
    for column, (name, sample) in zip(st.columns(len(SAMPLES)), SAMPLES.items(), strict=True):
        with column, st.container(border=True, height="stretch"):
            st.markdown(f"**{sample.title}**")
            text.say(sample.about)
            text.say(sample.credit, "muted")
            st.space("stretch")
            if st.button(f"Open {name.capitalize()}", key=f"sample-{name}", width="stretch"):
                workspace.revise(Draft(source=sample.path, sample=sample, recipe=sample.recipe))
                shell.go_to("findings")
