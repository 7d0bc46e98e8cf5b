"""The dialog that exports an audit as one file, with its rows or without."""

import json
import re
from dataclasses import replace
from functools import partial
from pathlib import Path

import streamlit as st
from pydantic import TypeAdapter

from fairvis.analyses.language.run_file import runs_in
from fairvis.core.block_json import dump, dump_report, load_report
from fairvis.core.blocks import Deck
from fairvis.core.errors import InputError
from fairvis.dashboard import text
from fairvis.dashboard.meeting.agenda import deck_in
from fairvis.dashboard.saving import parts, strays
from fairvis.dashboard.saving.rows import EVERY_SAMPLE
from fairvis.dashboard.workspace import Workspace, credited, whole_study
from fairvis.data.reading.source import SUFFIX, Upload, load
from fairvis.data.recipe import dump_recipe
from fairvis.documents.kinds import AUDIT, KINDS
from fairvis.documents.particulars import words_of
from fairvis.documents.saved_audit.archive import MOST_ROW_BYTES, dump_audit
from fairvis.documents.saved_audit.contents import (
    SavedAudit,
    SavedRows,
    after_meeting,
    audit_of,
    with_signatures,
)
from fairvis.governance.accounts import changed_policy_note
from fairvis.governance.presets import BLANK

_WITH_ROWS = "With the rows"
_WAYS = {
    "Without the rows": "Totals only. A colleague can read the report, present it and add to the "
    "agenda.",
    _WITH_ROWS: "Every page works. The file then holds every column of your data, names too.",
}


def without_rows(workspace: Workspace) -> SavedAudit:
    """The whole audit but its rows, under its name, system and period."""
    audit = reports_and_slides(workspace)
    kept = {name: it.decode() for name, it in workspace.parts.items() if parts.is_exported(name)}
    notes = replace(audit.notes, parts=kept)
    if (entry := workspace.audit) is not None:
        notes = replace(notes, name=entry.name, system=entry.system, period=entry.period)
    return replace(audit, notes=notes)


def reports_and_slides(workspace: Workspace) -> SavedAudit:
    """As they stand or, without the rows, as they were last made. Raises InputError if neither."""
    if workspace.lacks_rows:
        if (received := workspace.saved_audit) is None:
            raise InputError(
                "Its report has not been written yet, and that takes the rows. Add the same file "
                "on the Data page first."
            )
        audit = after_meeting(received.audit, workspace.meeting.agenda)
        return _with_her_notes(audit, workspace)
    study, draft = whole_study(workspace), workspace.draft
    particulars, kind = credited(workspace, AUDIT, workspace.particulars), workspace.report_kind
    make = partial(audit_of, slides=lambda _: deck_in(workspace))
    own = {
        name: words_of(credited(workspace, each, workspace.particulars_of(each)))
        for name, each in KINDS.items()
    }
    audit = workspace.once(
        "saved audit", make, study, particulars, kind, changed_policy_note(study), own
    )
    notes = replace(
        audit.notes,
        was_scored=workspace.is_scored,
        had_outdated_scores=workspace.has_outdated_scores,
        metric=workspace.focus.metric,
        sample=next((name for name, it in EVERY_SAMPLE.items() if it is draft.sample), None),
    )
    audit = with_signatures(_with_her_notes(replace(audit, notes=notes), workspace))
    return _without_strays(audit, strays.rewording(workspace))


def _without_strays(audit: SavedAudit, words: strays.Rewording) -> SavedAudit:
    """A report that is signed stays word for word."""
    if not words:
        return audit
    reports = {
        kind: it if kind in audit.signed else load_report(strays.reworded(dump_report(it), words))
        for kind, it in audit.reports.items()
    }
    if (deck := audit.deck) is not None:
        deck = TypeAdapter(Deck).validate_python(json.loads(strays.reworded(dump(deck), words)))
    return replace(audit, reports=reports, deck=deck)


def _with_her_notes(audit: SavedAudit, workspace: Workspace) -> SavedAudit:
    work = workspace.policy_work
    notes = replace(
        audit.notes,
        particulars=workspace.particulars,
        own_words=workspace.own_words,
        agenda=workspace.meeting.agenda,
        schedule=workspace.schedule,
        unfinished_policy=None if work.policy in (BLANK, workspace.draft.policy) else work.policy,
        model_version=work.model_version,
    )
    return replace(audit, notes=notes, justifications=work.justifications)


def why_no_rows(workspace: Workspace) -> str:
    """Why the rows cannot go into the file. Empty if they can."""
    if (draft := workspace.draft).source is None:
        return "The rows of this audit are not here."
    if isinstance(draft.source, Upload):
        size = len(draft.source.content)
    elif (path := _file_of(workspace)) is not None:
        size = path.stat().st_size
    else:
        return "The rows of a folder or a database stay where they are."
    size += 0 if draft.second is None else len(draft.second.content)
    return "The rows come to more than 1 GB, so they stay here." if size > MOST_ROW_BYTES else ""


def rows_of(workspace: Workspace) -> SavedRows:
    draft = workspace.draft
    first = draft.source if isinstance(draft.source, Upload) else _file_of(workspace)
    assert first is not None
    files = tuple(load(each) for each in (first, draft.second) if each is not None)
    return SavedRows(files=files, scored=draft.scored, language=runs_in(workspace.attached))


def _file_of(workspace: Workspace) -> Path | None:
    source, opened = workspace.draft.source, workspace.opened()
    if opened is None:
        return source if isinstance(source, Path) else None
    is_path = isinstance(opened.data, str | Path) and not workspace.study().origin.table
    return path if is_path and (path := Path(str(opened.data))).is_file() else None


@text.dialog("Export this audit")
def show(workspace: Workspace) -> None:
    text.say(
        "One file for a colleague or an archive, with your answers, the policy, the report, the "
        "slides and the agenda. To open it, drop it on the Data page."
    )
    try:
        _ask(workspace)
    except InputError as error:
        text.say(f"The audit cannot be exported yet. {error}", "problem")
    st.download_button(
        "Download only the choices, for the command line",
        dump_recipe(workspace.recipe),
        file_name="fairvis-choices.json",
        mime="application/json",
        type="tertiary",
        on_click="ignore",
    )


def _ask(workspace: Workspace) -> None:
    way = None
    if why_not := why_no_rows(workspace):
        text.say(f"{why_not} The file holds totals only.")
    else:
        way = st.radio("What may the file hold?", list(_WAYS), captions=list(_WAYS.values()))
    text.say(
        "It is not for publishing: it counts small groups too. No model, password or signing key "
        "goes into it.",
        "muted",
    )
    with st.spinner("Writing the report and the slides…", show_time=True):
        audit = without_rows(workspace)
        if way == _WITH_ROWS:
            audit = replace(audit, rows=rows_of(workspace))
        # Now, since a button that works after its click drops the keyboard's focus.
        content = dump_audit(audit)
    # The label names what is saved, since the button of the earlier choice stays for a moment.
    st.download_button(
        f"Download {'without' if audit.rows is None else 'with'} the rows",
        content,
        file_name=_file_name(audit),
        mime="application/octet-stream",
        icon=":material/download:",
        type="primary",
        on_click="ignore",
    )


def _file_name(audit: SavedAudit) -> str:
    stem = re.sub(r"\W+", "-", audit.parts[0].name.rsplit(".", 1)[0]).strip("-")[:60]
    rows = "" if audit.rows is None else "-with-rows"
    return f"{stem or 'data'}-audit-{audit.saved.astimezone():%Y-%m-%d}{rows}{SUFFIX}"
