"""The Systems page: how every system stands, one system in full, and the committee's pack."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import streamlit as st

from fairvis.core.errors import InputError
from fairvis.core.text import quoted
from fairvis.dashboard import blocks, sessions, shell, text
from fairvis.dashboard.saving import latest
from fairvis.dashboard.systems import actions, next_period, tables
from fairvis.dashboard.workspace import Workspace
from fairvis.governance import signatures
from fairvis.governance.history import History, open_history
from fairvis.governance.history.audits import AuditStore
from fairvis.governance.systems import (
    System,
    SystemStatus,
    load_systems,
    overview,
    present,
    save_system,
    system_key,
)
from fairvis.governance.systems.records import LONGEST_NAME, delete_system
from fairvis.governance.systems.status import put_under
from fairvis.governance.systems.timeline import RUN_PART, Event
from fairvis.server import current_user

# No system's key has a space.
OVERVIEW, PACK = "the overview", "the pack"
MOST_EVENTS = 12
_SHOWN, _TO_PACK, _TO_OVERVIEW = "shown-system", "to-pack", "to-overview"


def show(workspace: Workspace) -> None:
    if (history := open_history()) is None:
        st.title("Systems", anchor=False)
        why = "this server has no history" if current_user.current() else "FAIRVIS_HISTORY is none"
        text.say(f"Systems cannot be followed: saving is switched off, because {why}.", "lead")
        return
    try:
        _show(workspace, history)
    except InputError as error:
        text.problem(error)


def _show(workspace: Workspace, history: History) -> None:
    _catch_up(workspace)
    store, statuses = history.audit_store(), overview(history, signatures.today())
    # Streamlit forgets a page's buttons when it is left, so each visit begins with the overview.
    if _TO_PACK not in st.session_state and _TO_OVERVIEW not in st.session_state:
        _turn_to(OVERVIEW)
    shown = st.session_state.get(_SHOWN, OVERVIEW)
    status = next((each for each in statuses if each.system.key == shown), None)
    with st.container(horizontal=True, vertical_alignment="center"):
        title = status.name if status else "Committee's pack" if shown == PACK else "Systems"
        st.title(text.plain(title), anchor=False)
        if status is None and shown != PACK:
            if statuses:
                with st.popover("Add a system", icon=":material/add:"):
                    _add(store, statuses)
            st.button(
                "Committee's pack",
                key=_TO_PACK,
                icon=":material/description:",
                disabled=not statuses,
                on_click=partial(_turn_to, PACK),
            )
        else:
            icon, back = ":material/arrow_back:", partial(_turn_to, OVERVIEW)
            st.button("All systems", key=_TO_OVERVIEW, icon=icon, on_click=back)
    if shown == PACK:
        # It brings the writers of reports with it.
        from fairvis.dashboard.systems import pack

        pack.show(workspace, history)
    elif status is None:
        _overview(workspace, store, statuses)
    else:
        _system(workspace, store, status, statuses)


def _catch_up(workspace: Workspace) -> None:
    """The open audit's findings are kept in the background, which may not have finished."""
    draft = workspace.draft
    if workspace.audit is not None and draft.source is not None and RUN_PART not in workspace.parts:
        changes = latest.findings_of(workspace)
        with workspace.stored.lock:
            if workspace.draft is draft:
                workspace.stored.put(changes)


def _turn_to(shown: str) -> None:
    st.session_state[_SHOWN] = shown


def _open_system(status: SystemStatus) -> None:
    _turn_to(status.system.key)
    st.rerun()


def _overview(workspace: Workspace, store: AuditStore, statuses: Sequence[SystemStatus]) -> None:
    said = present.present_overview(statuses)
    blocks.show_answer(said)
    if not statuses:
        text.say(
            "Add each system that you answer for, and drop its export on it. This page then shows "
            "its latest result, its trend and its actions, from one period to the next."
        )
        _add(store, statuses)
        return
    table = replace(present.overview_table(statuses), title="")
    tables.show(table, statuses, {"Open": _open_system}, "overview")
    blocks.show(workspace, said.blocks[1:], "expiring")
    with st.expander("How to read this"):
        text.bullets(said.notes)


def _add(store: AuditStore, statuses: Sequence[SystemStatus]) -> None:
    with st.form(f"add-system-{len(statuses)}", border=False, width=320):
        name = st.text_input("Name of the system", max_chars=LONGEST_NAME)
        owner = st.text_input("Who answers for it", max_chars=LONGEST_NAME)
        if st.form_submit_button("Add it", type="primary"):
            _save(store, System(name, owner), None, statuses)


def _save(
    store: AuditStore, system: System, was: System | None, statuses: Sequence[SystemStatus]
) -> None:
    """A name that only an audit or a run goes by is taken too, unless she adds it as another."""
    others = (each for each in statuses if was is None or each.system.key != was.key)
    taken = next((each for each in others if system.key in each.system.keys), None)
    try:
        if taken is not None:
            raise InputError(f"There is already a system {quoted(taken.name)}.")
        _turn_to(save_system(store, system, was).key)
    except InputError as error:
        text.problem(error)
    else:
        st.rerun()


def _system(
    workspace: Workspace, store: AuditStore, status: SystemStatus, statuses: Sequence[SystemStatus]
) -> None:
    text.say(present.system_sentence(status), "lead")
    if not status.is_unassigned:
        owner = status.system.owner
        text.say(f"Owner: {owner}" if owner else "It has no owner yet.", "muted")
        blocks.show(workspace, present.standing_blocks(status), "standing")
        text.heading("Next period" if status.audits else "First period")
        next_period.drop_zone(status.name, status.audits, _period_in_hand(statuses))
    if status.all_actions or not status.is_unassigned:
        text.heading("Actions")
        actions.show(store, status)
    if (signed := present.justifications_table([status], all_of_them=True)).rows:
        blocks.show(workspace, [signed], "justifications")
    if status.events:
        text.heading("Periods and runs")
        _events(workspace, status)
        title = "Put one under a system" if status.is_unassigned else "Change a period, or move one"
        with st.expander(title, expanded=status.is_unassigned):
            _move(store, status, [each for each in statuses if not each.is_unassigned])
    if not status.is_unassigned:
        with st.expander("Change its name or owner"):
            _edit(store, status, statuses)


def _period_in_hand(statuses: Sequence[SystemStatus]) -> str:
    """That of the audit that was started last, since a committee takes its systems together."""
    audits = [audit for each in statuses for audit in each.audits if audit.period]
    return max(audits, key=lambda audit: audit.created).period if audits else ""


def _events(workspace: Workspace, status: SystemStatus) -> None:
    most = len(status.events)
    place = st.container()
    if most > MOST_EVENTS and not st.toggle(f"Show all {most:,}"):
        most = MOST_EVENTS
    # What still stands is always listed, however many runs have come since.
    events = [e for at, e in enumerate(status.events) if at < most or e in status.current]
    table = present.events_table(replace(status, events=tuple(events)), len(events))
    with place:
        tables.show(replace(table, title=""), events, {"Open": partial(_open, workspace)}, "events")


def _open(workspace: Workspace, event: Event) -> None:
    if event.audit is not None:
        sessions.open_audit(event.audit.id)
        shell.go_to("data" if event.entry is None else "findings")
    assert event.entry is not None
    workspace.opened_run, workspace.compared_run = event.entry.id or 0, 0
    shell.go_to("monitoring")


def _move(store: AuditStore, status: SystemStatus, systems: Sequence[SystemStatus]) -> None:
    events = {
        each.audit.id if each.audit else each.entry and each.entry.id: each
        for each in status.events
    }
    names = {key: present.event_cell(each) for key, each in events.items()}
    chosen = st.selectbox(
        "Audit or run",
        list(events),
        format_func=lambda key: f"{names[key].text} ({names[key].detail})",
        key=f"move-{status.system.key}",
    )
    event, options = events[chosen], [each.name for each in systems]
    with st.form(f"move-{chosen}", border=False):
        left, right = st.columns(2)
        name = left.selectbox(
            "System",
            options,
            None if status.is_unassigned else options.index(status.name),
            placeholder="Choose one, or type a new name",
            accept_new_options=True,
        )
        period = ""
        if event.audit is not None:
            period = right.text_input(
                "Period", event.audit.period, LONGEST_NAME, placeholder="2026 Q1"
            )
        if not st.form_submit_button("Save"):
            return
    known = (each.system for each in systems if system_key(name or "") in each.system.keys)
    try:
        put_under(store, event, next(known, System(name or "")), period)
    except InputError as error:
        text.problem(error)
    else:
        st.rerun()


def _edit(store: AuditStore, status: SystemStatus, statuses: Sequence[SystemStatus]) -> None:
    system = status.system
    with st.form(f"system-{system.key}", border=False):
        left, right = st.columns(2)
        name = left.text_input("Name", system.name, LONGEST_NAME)
        owner = right.text_input("Owner", system.owner, LONGEST_NAME)
        others = st.multiselect(
            "Other names that it goes by, as in a model version",
            list(dict.fromkeys([*system.other_names, *_unrecorded(store, status, statuses)])),
            system.other_names,
            placeholder="None",
            accept_new_options=True,
            help="Gates and monitors join a system by the name before the @ in their version.",
        )
        with st.container(horizontal=True):
            is_saved = st.form_submit_button("Save the system", type="primary")
            is_empty = not status.events and not status.all_actions
            is_deleted = is_empty and st.form_submit_button("Remove this system")
    if is_saved:
        names = tuple(each.partition("@")[0] for each in others)
        _save(store, replace(system, name=name, owner=owner, other_names=names), system, statuses)
    elif is_deleted:
        delete_system(store, system)
        st.rerun()


def _unrecorded(
    store: AuditStore, status: SystemStatus, statuses: Sequence[SystemStatus]
) -> list[str]:
    """The other systems that only an audit or a run names, and that may be this one."""
    recorded = {"", status.system.key, *(each.key for each in load_systems(store))}
    return [each.name for each in statuses if each.system.key not in recorded]
