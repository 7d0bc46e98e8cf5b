"""Saving the current audit, reopening a run, and comparing two."""

import json
from functools import partial

import streamlit as st

from fairvis.core.text import counted
from fairvis.governance.history import History, Run, open_history
from fairvis.governance.history.comparing import compare_runs
from fairvis.governance.history.personal import PersonalHistory
from fairvis.reports.digest import Digest
from fairvis.reports.monitoring import runs as reading
from fairvis.views import text, widgets
from fairvis.views.monitoring import sharing
from fairvis.views.monitoring.controls import run_label
from fairvis.views.team import seat
from fairvis.views.workspace import Workspace

_NONE = 0


def show(workspace: Workspace) -> None:
    if (history := open_history()) is None:
        why = "this server has no history" if seat.current() else "FAIRVIS_HISTORY is set to none"
        text.say(f"Saving is switched off, because {why}.", "muted")
        return
    summary = st.container()
    if workspace.draft.source is not None:
        _save(workspace, history)
    runs, personal = history.runs(), history if isinstance(history, PersonalHistory) else None
    seen_by = (
        "You see your own runs, and those shared with you. Reopen one of yours to share it."
        if personal
        else f"Anyone who uses this FairVis can open it. They are kept in {history.name}."
    )
    with summary:
        text.say(
            f"{counted(len(runs), 'run is', 'runs are') if runs else 'No run is'} saved. Gates and "
            "monitors save theirs, and the audit of an open file can be saved here."
        )
        text.say(
            f"A run holds findings, the policy and hashes, and no person's row. {seen_by}", "muted"
        )
    if not runs:
        return
    more = sharing.columns(personal, runs) if personal else {}
    widgets.table(reading.runs_frame(runs).assign(**more), "runs")
    names = {run.id or 0: run_label(run) for run in runs}
    left, right = st.columns(2)
    with left:
        opened = _choose(workspace, "Reopen", "opened_run", {_NONE: "Choose a run"} | names)
    if not opened:
        return
    with right:
        others = {number: name for number, name in names.items() if number != opened}
        other = _choose(workspace, "Compare with", "compared_run", {_NONE: "No other"} | others)
    run = history.load(opened)
    if other:
        both = sorted((run, history.load(other)), key=lambda each: (each.time, each.id))
        _digest(reading.comparison_digest(compare_runs(*both)), "comparison")
    else:
        if personal:
            sharing.ask(personal, opened)
        _digest(reading.run_digest(run), "run")
        _files(run)


def _save(workspace: Workspace, history: History) -> None:
    with (
        st.form("save-run", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        name = st.text_input("A name for this audit", placeholder="Before the new model", width=360)
        is_asked = st.form_submit_button("Save as a run", icon=":material/save:")
    if is_asked:
        run = history.save(reading.audit_run(workspace.study(), name))
        text.say(f"Saved as run {run.id}.", "info")


def _choose(workspace: Workspace, title: str, field: str, names: dict[int, str]) -> int:
    chosen: int = getattr(workspace, field) if getattr(workspace, field) in names else _NONE
    st.selectbox(
        title,
        list(names),
        format_func=names.__getitem__,
        **widgets.bound(field.replace("_", "-"), chosen, partial(setattr, workspace, field)),
    )
    return chosen


def _digest(digest: Digest, name: str) -> None:
    text.say(digest.answer[0], "lead")
    for line in digest.answer[1:]:
        text.say(line)
    text.warnings([*digest.warnings])
    for number, section in enumerate(digest.sections, 1):
        st.markdown(f"**{text.plain(section.title)}**")
        if section.caption:
            text.say(section.caption, "muted")
        widgets.table(section.frame, f"{name}-{number}")
    if digest.notes:
        with st.expander("Notes"):
            text.bullets([*digest.notes])


def _files(run: Run) -> None:
    files = {"the whole run": (f"fairvis-run-{run.id}.json", partial(json.dumps, run.document))}
    if run.policy_text:
        files["its policy"] = (f"fairvis-run-{run.id}-policy.toml", partial(str, run.policy_text))
    with st.container(horizontal=True):
        for what, (name, content) in files.items():
            st.download_button(
                f"Download {what}", content, name, icon=":material/download:", on_click="ignore"
            )
