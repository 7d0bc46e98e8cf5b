"""The one question before an audit is saved: with its rows, or without."""

import re
from dataclasses import replace

import streamlit as st

from fairvis.core.errors import InputError
from fairvis.reports.saved_audit.archive import dump_audit
from fairvis.reports.saved_audit.contents import SavedAudit
from fairvis.tables.reading.saved_audits import SUFFIX
from fairvis.views import dialogs, text
from fairvis.views.saving import packing
from fairvis.views.workspace import Workspace

_WITH_ROWS = "With the rows"
_WAYS = {
    "Without the rows": "Totals only. A colleague can read the report, present it and add to the "
    "agenda.",
    _WITH_ROWS: "Every page works. The file then holds every column of your data, names too.",
}


@dialogs.dialog("Save this audit")
def show(workspace: Workspace) -> None:
    text.say(
        "One file with your answers, the policy, the report, the slides and the agenda. To open "
        "it, drop it on the Data page."
    )
    try:
        _ask(workspace)
    except InputError as error:
        text.say(f"The audit cannot be saved yet. {error}", "problem")


def _ask(workspace: Workspace) -> None:
    way = None
    if why_not := packing.why_no_rows(workspace):
        text.say(f"{why_not} The file holds totals only.")
    else:
        way = st.radio("What may the file hold?", list(_WAYS), captions=list(_WAYS.values()))
    text.say(
        "It is not for publishing: it counts small groups too. No model, password or signing key "
        "goes into it.",
        "muted",
    )
    with st.spinner("Writing the report and the slides…", show_time=True):
        audit = packing.without_rows(workspace)
        if way == _WITH_ROWS:
            audit = replace(audit, rows=packing.rows_of(workspace))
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
