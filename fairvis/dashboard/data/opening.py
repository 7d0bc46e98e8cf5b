"""Getting a table in: a file, pasted cells, a sample, or data where it lies."""

from collections.abc import Callable
from dataclasses import replace

import streamlit as st

from fairvis.core.errors import InputError
from fairvis.core.roles import Roles
from fairvis.core.text import quoted
from fairvis.dashboard import sessions, shell, text
from fairvis.dashboard.data import following, forms, pay
from fairvis.dashboard.navigation import ICONS
from fairvis.dashboard.saving import listing, rows, unpacking
from fairvis.dashboard.state import Draft
from fairvis.dashboard.workspace import Workspace
from fairvis.data.engines.addresses import split_password, with_password
from fairvis.data.prepare import with_table_spelling
from fairvis.data.reading.source import Upload, is_saved_audit
from fairvis.data.role_hints.suggestion import suggest_recipe
from fairvis.data.samples import SAMPLES
from fairvis.server import allowlist, current_user
from fairvis.server.allowlist import DataLocation
from fairvis.server.settings import Allowed

TITLE = "Or open a large file, a folder or a database"
_DROP = "Drop a spreadsheet here, or an exported audit"
_DROP_ANOTHER = "Drop a spreadsheet here to start another audit. This one stays in your list"
_OTHER_JOBS = {
    "model_tests": "Test a model",
    "language_models": "Test a chat model",
    "media": "Test a model of images or speech",
    "systems": "Prepare for a committee",
}


def welcome(workspace: Workspace) -> None:
    text.say(
        "Find out which groups your hiring, lending, pay or risk score treats worse, and why.",
        "lead",
    )
    with st.container(key="ways-in", gap="xxsmall"):
        drop_zone(workspace, _DROP)
        text.say(
            "A row for each person, or counts for each group, just as it was exported: Excel, CSV, "
            "Parquet, JSON, SPSS, Stata or SAS. If sex and race are in another file, start with "
            f"the decisions. {current_user.where_files_stay()}",
            "muted",
        )
        with st.expander("Or paste cells from a spreadsheet"):
            _paste(workspace)
        if is_offered():
            with st.expander(TITLE):
                form(lambda place: _open(workspace, place))
    with st.container(key="other-jobs", horizontal=True, gap="xsmall"):
        for page, label in _OTHER_JOBS.items():
            st.page_link(f"pages/{page}.py", label=label, icon=f":material/{ICONS[page]}:")
    listing.show(workspace)
    text.heading("Or try a sample")
    _samples()


def drop_zone(workspace: Workspace, label: str) -> None:
    """A file that is dropped here starts an audit."""
    forms.uploader(label, "file", lambda upload: _open(workspace, upload))


def another(workspace: Workspace, *, with_places: bool = True) -> None:
    place = st.container(key="ways-in", gap="xxsmall")
    with place, st.container(key="next-file"):
        drop_zone(workspace, _DROP_ANOTHER)
    # A panel of its own for each audit, so that it closes once another has been opened.
    title, key = "Open another file, a sample or an earlier audit", f"another-{id(workspace)}"
    with (panel := place.expander(title, key=key, on_change="rerun")):
        with st.container():
            if panel.open:
                listing.show(workspace)
        _paste(workspace)
        if with_places and is_offered():
            form(lambda place: _open(workspace, place))
        _samples()
    forms.show_notice()
    listing.offer_earlier(workspace)


def is_offered() -> bool:
    return (lists := allowlist.allowed()) is None or bool(lists.folders or lists.databases)


def form(use: Callable[[DataLocation], object]) -> None:
    if (lists := allowlist.allowed()) is None:
        _any_place(use)
    else:
        _listed_place(lists, use)


def _listed_place(lists: Allowed, use: Callable[[DataLocation], object]) -> None:
    left, right = st.columns(2)
    name = left.selectbox("Where is it?", [*lists.folders, *lists.databases], key="place-listed")
    if (folder := lists.folders.get(name)) is not None:
        entry = right.selectbox(
            "File or folder",
            allowlist.entries(folder),
            index=None,
            placeholder="Choose one, or type a path within",
            accept_new_options=True,
            key=f"place-entry-{name}",
        )
        table = left.text_input("Table, for a SQLite file", key="place_table")
        place = DataLocation(str(folder / entry.strip()), table.strip() or None) if entry else None
    else:
        database = lists.databases[name]
        if database.tables:
            table = right.selectbox("Table", database.tables, key=f"place-table-{name}")
        else:
            table = right.text_input("Table", key="place_table").strip()
        place = DataLocation(database.url, table or None)

    def connect() -> None:
        if place is None:
            raise InputError("Choose a file, or a folder of one table's parts.")
        use(place)

    # Not a callback, which would miss a name that was still being typed.
    if st.button("Open it", key="place-open"):
        forms.attempt("place", connect)
        if not forms.has_refusal("place"):
            st.rerun()
    forms.show_refusal("place")


def _any_place(use: Callable[[DataLocation], object]) -> None:
    state = st.session_state

    def connect() -> None:
        # A password pasted with the address moves to the box that hides it.
        state.place, pasted = split_password(state.place.strip().strip('"'))
        state.place_password = pasted or state.place_password
        address = with_password(state.place, state.place_password)
        use(DataLocation(address, state.place_table.strip() or None))
        state.place = state.place_password = state.place_table = ""

    with st.form("place-form", border=False):
        st.text_input(
            "The path of a file or a folder, or the address of a database",
            key="place",
            placeholder="/data/applications.parquet or postgresql://user@host/database",
        )
        left, right = st.columns(2)
        left.text_input("Table, for a database", key="place_table")
        right.text_input("Password, if it needs one", key="place_password", type="password")
        st.form_submit_button("Open it", on_click=forms.attempt, args=("place", connect))
        forms.show_refusal("place")


def sample_notice(workspace: Workspace) -> None:
    opened = workspace.opened()
    if opened is not None and opened.engine is not None and opened.is_large:
        text.say(
            f"The counts and values beside these questions come from a sample of "
            f"{len(workspace.file().frame):,} of the {opened.engine.rows:,} rows. "
            "The findings count all of them.",
            "info",
        )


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
        pay.suggest_law(workspace)


def _open(workspace: Workspace, source: Upload | DataLocation) -> None:
    """Start an audit. If the data is refused, the tab stays where it was and nothing is stored."""
    if isinstance(source, Upload):
        if is_saved_audit(source):
            unpacking.open_audit(opened := sessions.new_workspace(), source)
            sessions.turn_to(opened)
            return
        if workspace.lacks_rows and rows.fitting(workspace, source):
            rows.add_data(workspace, source)
            return
        if workspace.data.files and workspace.data.files[0].hash == rows.file_of(source).hash:
            forms.notify("This is the very file of the audit that is open, so nothing changed.")
            return
    if following.has_its_columns(workspace, source):
        following.start(workspace, source)
        return
    trial = Workspace(Draft(source=source))
    try:
        trial.file()
    except InputError as error:
        if error.option in (None, "table"):
            # No answer could save this file.
            raise
    else:
        suggest_answers(trial)
    sessions.start_audit(trial.draft).learn_from(trial)
    pay.suggest_law(sessions.current_workspace())
    listing.look_for_earlier(sessions.current_workspace())
    if (policy := workspace.draft.policy) is not None and workspace.draft.source != source:
        forms.notify(
            f"This data has other columns, so it is a new audit, with no policy. The policy "
            f"{quoted(policy.id)} stays in force in the earlier audit."
        )


def _paste(workspace: Workspace) -> None:
    def use() -> None:
        upload = Upload("Pasted table", st.session_state.pasted.encode())
        forms.attempt("file", lambda: _open(workspace, upload))

    with st.form("paste", border=False):
        st.text_area("Copy the cells, with their headings, and paste them here", key="pasted")
        st.form_submit_button("Use these cells", on_click=use)


def _samples() -> None:
    columns = st.container(key="samples").columns(len(SAMPLES), gap="xsmall")
    for column, (name, sample) in zip(columns, SAMPLES.items(), strict=True):
        with column, st.container(border=True, height="stretch"):
            # The button comes first, so that it shows on a small screen without scrolling.
            if st.button(f"Open {name.capitalize()}", key=f"sample-{name}", width="stretch"):
                sessions.open_sample(sample)
                is_lending = sample.recipe.roles.use_case == "lending"
                shell.go_to("lending" if is_lending else "findings")
            text.say(sample.about)
            text.say(sample.credit, "muted")
