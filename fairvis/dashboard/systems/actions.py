"""A system's actions: the list, and adding, editing, closing and reopening one."""

from dataclasses import replace
from datetime import date
from functools import partial

import streamlit as st

from fairvis.core.errors import InputError
from fairvis.dashboard import text
from fairvis.dashboard.systems import tables
from fairvis.governance.history.audits import AuditStore
from fairvis.governance.systems import (
    Action,
    ActionStatus,
    SystemStatus,
    delete_action,
    find_action,
    save_action,
)
from fairvis.governance.systems.present import actions_table
from fairvis.governance.systems.records import LONGEST_NAME
from fairvis.governance.systems.standing import day_in_words
from fairvis.governance.systems.status import ActionProgress

LONGEST_TITLE, LONGEST_NOTE = 200, 2000
_EDITED = "edited-action"
_DAYS = date(2000, 1, 1), date(2100, 1, 1)


def show(store: AuditStore, status: SystemStatus) -> None:
    edit = partial(_edit, status)
    with st.container():
        if status.actions:
            buttons = {"Edit": edit, "Close": partial(_turn, store, status, ActionStatus.CLOSED)}
            table = replace(actions_table(status.actions, status.today), title="")
            tables.show(table, status.actions, buttons, "actions")
        else:
            text.say("No action is open. A decision in a meeting becomes one.", "muted")
    edited = st.session_state.get(_EDITED)
    with st.container():
        if edited is not None and edited[0] == status.system.key:
            _form(store, status, edited[1])
        elif not status.is_unassigned and st.button("Add an action", icon=":material/add:"):
            st.session_state[_EDITED] = status.system.key, Action(title="", system=status.name)
            st.rerun()
    closed = [status.progress(each) for each in reversed(status.all_actions) if not each.is_open]
    if closed:
        with st.expander(f"Closed actions ({len(closed):,})"):
            table = replace(actions_table(closed, status.today), title="Closed actions")
            reopen = partial(_turn, store, status, ActionStatus.OPEN)
            tables.show(table, closed, {"Edit": edit, "Reopen": reopen}, "closed-actions")


def _edit(status: SystemStatus, progress: ActionProgress) -> None:
    st.session_state[_EDITED] = status.system.key, progress.action
    st.rerun()


def _turn(
    store: AuditStore, status: SystemStatus, to: ActionStatus, progress: ActionProgress
) -> None:
    if (action := find_action(store, progress.action.id)) is not None:
        save_action(store, action.with_status(to, status.today))
    st.rerun()


def _form(store: AuditStore, status: SystemStatus, shown: Action) -> None:
    """Only what she changes is written, so a change that another tab made meanwhile stays."""
    name = f"action-{shown.id if shown.title else 'new'}"
    with st.form(name):
        title = st.text_input(
            "What is to be done", shown.title, max_chars=LONGEST_TITLE, key=f"{name}-title"
        )
        left, middle, right = st.columns(3)
        owner = left.text_input("Who does it", shown.owner, LONGEST_NAME, key=f"{name}-owner")
        due = middle.date_input("Due", shown.due, *_DAYS, format="YYYY-MM-DD", key=f"{name}-due")
        state = right.selectbox(
            "Status",
            list(ActionStatus),
            list(ActionStatus).index(shown.status),
            format_func=lambda each: each.words,
            key=f"{name}-status",
        )
        note = st.text_area("Note", shown.note, max_chars=LONGEST_NOTE, key=f"{name}-note")
        if origin := _origin(status, shown):
            text.say(origin, "muted")
        with st.container(horizontal=True):
            is_saved = st.form_submit_button("Save the action", type="primary")
            is_dropped = st.form_submit_button("Cancel")
            # One that was decided in a meeting is on record, and can only be closed.
            is_deleted = (
                bool(shown.title)
                and not shown.is_open
                and not shown.audit
                and st.form_submit_button("Delete it")
            )
    if is_saved:
        typed = {"title": title, "owner": owner.strip(), "due": due, "note": note}
        changed = {part: new for part, new in typed.items() if new != getattr(shown, part)}
        action = replace(find_action(store, shown.id) or shown, **changed)  # type: ignore[arg-type]
        if state is not None and state is not shown.status:
            action = action.with_status(state, status.today)
        try:
            save_action(store, action)
        except InputError as error:
            text.problem(error)
            return
    if is_deleted:
        delete_action(store, shown.id)
    if is_saved or is_dropped or is_deleted:
        del st.session_state[_EDITED]
        st.rerun()


def _origin(status: SystemStatus, action: Action) -> str:
    if not action.audit:
        return ""
    audit = next((each for each in status.audits if each.id == action.audit), None)
    about = "an audit since deleted" if audit is None else audit.period or audit.name
    return f"Decided on {day_in_words(action.opened)}, in the meeting about {about}."
