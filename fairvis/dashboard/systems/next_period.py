"""Starting a system's next period from a new export, and saying what did not carry over."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import streamlit as st

from fairvis.analyses.groups.details import is_no_cell
from fairvis.core.errors import InputError
from fairvis.core.formats import check_format
from fairvis.core.plain import to_plain
from fairvis.core.text import joined, listed, quoted
from fairvis.dashboard import sessions, shell, text
from fairvis.dashboard.data import forms
from fairvis.dashboard.saving import parts
from fairvis.dashboard.state import Draft, PolicyWork
from fairvis.dashboard.systems import new_values
from fairvis.dashboard.systems.carrying import carried, misfits
from fairvis.dashboard.workspace import Workspace
from fairvis.data.reading.source import Upload
from fairvis.data.recipe import Recipe
from fairvis.governance.history.audits import AuditEntry
from fairvis.governance.history.reopening import findings_of, load_run
from fairvis.governance.policy_file import parse_policy
from fairvis.governance.systems import next_period_name
from fairvis.governance.systems.records import LONGEST_NAME
from fairvis.governance.systems.timeline import RUN_PART
from fairvis.server.allowlist import DataLocation
from fairvis.study.policy import GROUP, Policy

PART, FORMAT = "last period", 1
_STARTED = "period-started"
# These analyses' options are answers about the system, and must hold for periods to compare.
_CARRIED_OPTIONS = ("adjusted", "pay", "lending")
_OF_ONE_PERIOD = ("no_variable_pay", "peer")


@dataclass(frozen=True, kw_only=True)
class LastPeriod:
    """What an audit remembers of the one that it took its answers from.

    `policy` is the text of the one in force, `second` names the second file, and `groups` holds
    each protected column with each of its values. `peer` names a lender's peer file.
    """

    name: str
    policy: str | None = None
    second: str | None = None
    groups: tuple[tuple[str, str], ...] = ()
    peer: str | None = None


def start(earlier: str, source: Upload | DataLocation, *, system: str, period: str) -> Workspace:
    """Turn this tab to a new audit of the file, with the answers and policy of the `earlier` one.

    Its notes, signatures, justifications and ticks stay behind. Raises InputError for a file that
    is no table, and then starts nothing.
    """
    before = sessions.workspace_of(earlier)
    assert before.audit is not None
    draft = carried(before.draft, source)
    last = LastPeriod(
        name=before.audit.period or before.audit.name,
        policy=before.draft.policy.text if before.draft.policy else None,
        second=_second_file(before),
        groups=tuple(_groups(before)),
        peer=(before.options.get("lending", {}).get("peer") or {}).get("name"),
    )
    expected = new_values.remembered(before)
    workspace = _start(draft, system, period)
    workspace.store_part(new_values.EXPECTED, expected)
    workspace.particulars = before.particulars.of_columns()
    workspace.options = {
        analysis: {name: value for name, value in chosen.items() if name not in _OF_ONE_PERIOD}
        for analysis, chosen in before.options.items()
        if analysis in _CARRIED_OPTIONS
    }
    workspace.policy_work = PolicyWork(policy=before.policy_work.policy)
    workspace.schedule = replace(before.schedule, date_order=None, today=None)
    workspace.store_part(PART, json.dumps({"format": FORMAT, **to_plain(last)}).encode())
    return workspace


def last_period(workspace: Workspace) -> LastPeriod | None:
    """None unless the audit was started as a next period."""
    with suppress(InputError, LookupError, TypeError, ValueError):
        stored = json.loads(workspace.parts[PART])
        check_format(stored["format"], FORMAT, "The note of the last period")
        groups = tuple((column, value) for column, value in stored["groups"])
        return LastPeriod(
            name=stored["name"],
            policy=stored["policy"],
            second=stored["second"],
            groups=groups,
            peer=stored.get("peer"),
        )
    return None


def drop_zone(system: str, audits: Sequence[AuditEntry], first_period: str = "") -> None:
    """For a system whose `audits` are these, the latest first.

    A file leads to its findings, or to the Data page if there is anything to answer or check.
    """
    if page := st.session_state.pop(_STARTED, None):
        shell.go_to(page)
    earlier = next((each for each in audits if sessions.data_of(each.id).files), None)
    left, right = st.columns([1, 3])
    suggested = next_period_name(next((each.period for each in audits if each.period), ""))
    suggested = suggested if audits else first_period
    key = f"period-of-{system}-{suggested}"
    left.text_input("Period", suggested, LONGEST_NAME, key=key, placeholder="Such as 2026 Q1")

    def use(upload: Upload) -> None:
        period = " ".join(st.session_state.get(key, suggested).split())
        if earlier is None:
            _start_afresh(upload, system, period)
            st.session_state[_STARTED] = "data"
        else:
            before = sessions.workspace_of(earlier.id).recipe
            started = start(earlier.id, upload, system=system, period=period)
            st.session_state[_STARTED] = "findings" if _fits(started, before) else "data"

    label = "Drop its export here"
    if earlier is not None:
        label += f": the answers and policy of {earlier.period or earlier.name} carry over"
    with right:
        forms.uploader(text.plain(label), "next-period", use)


def _fits(workspace: Workspace, before: Recipe) -> bool:
    """Whether a finished period's answers fit the new file, with nothing to warn of or check."""
    last, roles = last_period(workspace), workspace.recipe.roles
    if last is None or not last.groups or last.second or last.peer:
        return False
    if roles != before.roles or roles.where or roles.pay:
        return False
    if workspace.once("misfits", misfits, workspace.loader(), last.groups):
        return False
    try:
        changes = workspace.population().changes
    except InputError:
        return False
    return not new_values.unexplained(workspace) and not any(
        each.is_warning or each.doubt for each in changes
    )


def offer(workspace: Workspace) -> None:
    """The same drop zone for the Data page, where it follows the open audit."""
    if (audit := workspace.audit) is None or not workspace.has_data:
        return
    title, key = "Start the next period", f"next-period-{audit.id}"
    with st.expander(title, forms.has_refusal("next-period"), key=key):
        left, right = st.columns(2)
        if not audit.system:
            left.text_input("The system that both are of", "", LONGEST_NAME, key=f"{key}-system")
        suggested = next_period_name(audit.period)
        box = right if not audit.system else left
        name = f"{key}-{suggested}"
        box.text_input("The new period", suggested, LONGEST_NAME, key=name, placeholder="2026 Q2")

        def use(upload: Upload) -> None:
            typed = " ".join(st.session_state.get(f"{key}-system", "").split())
            if not (system := audit.system or typed):
                raise InputError("Name the system first, so that its periods can be compared.")
            period = " ".join(st.session_state.get(name, suggested).split())
            start(audit.id, upload, system=system, period=period)
            sessions.relabel(audit.id, system=system)

        forms.uploader(
            "Drop the new export here: answers and policy carry over", "next-period", use
        )


def notice(workspace: Workspace) -> None:
    """For the top of the Data page: what carried over, and what the new files lack."""
    with st.container():
        ask_about_values(workspace)
        if (last := last_period(workspace)) is None or workspace.draft.source is None:
            return
        lacking = workspace.once("misfits", misfits, workspace.loader(), last.groups)
        if last.second and workspace.draft.second is None and lacking:
            _ask_for_second(workspace, last.second)
        elif lacking:
            text.warnings(lacking)
        text.say(" ".join(_account(workspace, last)), "muted")
        policy_notice(workspace)


def ask_about_values(workspace: Workspace, *, links: bool = False) -> None:
    """What the new values mean, with a button to confirm. `links` leads to the Data page."""
    if not (new := new_values.unexplained(workspace)):
        return
    for role, values in new.items():
        column = getattr(workspace.recipe.roles, role)
        text.say(
            f"{quoted(column)} has {listed(values, most=40)}, which you did not explain last "
            "period. A new value counts as no, unless it reads as a yes or as undecided. Does any "
            "mean yes, or belong left out? Until you say, nothing can pass.",
            "warning",
        )
    with st.container(horizontal=True, vertical_alignment="center"):
        label = "None does: keep my answers"
        st.button(label, key="values-right", on_click=confirm_values, args=(workspace,))
        if links:
            shell.link("data", "Change my answers")
        else:
            text.say("Or change what the values mean, below.", "muted")


def confirm_values(workspace: Workspace) -> None:
    """Take the new values as they are read now. What was found while they were in doubt goes."""
    void = dict.fromkeys((parts.RUN, parts.HEADLINE, parts.LAST_MADE))
    settled = new_values.remembered(workspace, confirming=True)
    workspace.stored.put({**void, new_values.EXPECTED: settled})


def policy_notice(workspace: Workspace) -> None:
    """That the last period's policy is not in force, with the button that puts it back."""
    last = last_period(workspace)
    if last is None or last.policy is None or workspace.draft.policy is not None:
        return
    with suppress(InputError):
        policy = workspace.once("last policy", _parsed, last.policy)
        said, button = st.columns([4, 1], gap="xsmall", vertical_alignment="center")
        with said:
            text.say(
                f"The policy {quoted(policy.id)} held in {last.name}, and is not in force here. "
                "Put it back, which restores its answers, or write these answers into it on the "
                "Policy page.",
                "warning",
            )
        if workspace.draft.source is not None:
            button.button(
                "Put it back",
                key="policy-back",
                on_click=lambda: workspace.revise(workspace.draft.under(policy)),
                width="stretch",
            )


def _parsed(policy: str) -> Policy:
    return parse_policy(policy, has_model=True)


def _account(workspace: Workspace, last: LastPeriod) -> Iterator[str]:
    yield f"This audit began with the answers of {last.name}, but not its notes or signatures."
    if where := workspace.recipe.roles.where:
        kept = joined(f"{quoted(name)} is {listed(each, 'or')}" for name, each in where.items())
        yield f"It keeps only the rows where {kept}: check that this suits the new period."


def _ask_for_second(workspace: Workspace, name: str) -> None:
    def use(upload: Upload) -> None:
        workspace.loader().revised(second=upload).second_file()
        workspace.revise(replace(workspace.draft, second=upload))

    text.say(
        f"Last time a second file, {quoted(name)}, described the people. Add this period's, and "
        "it is matched in the same way.",
        "warning",
    )
    forms.uploader("This period's second file", "next-second", use)


def _start(draft: Draft, system: str, period: str) -> Workspace:
    """Whatever was typed in this tab before any data came is not this system's."""
    sessions.close_audit()
    return sessions.start_audit(draft, system=system, period=period)


def _start_afresh(upload: Upload, system: str, period: str) -> None:
    # That module offers this one's drop zone.
    from fairvis.dashboard.data.opening import suggest_answers

    suggest_answers(_start(carried(Draft(), upload), system, period))


def _second_file(before: Workspace) -> str | None:
    if before.draft.second is not None:
        return before.draft.second.name
    if files := before.data.files[1:]:
        return files[0].name
    # An audit that was left before its second file came still knows of it.
    last = last_period(before)
    return None if last is None or RUN_PART in before.parts else last.second


def _groups(before: Workspace) -> Iterator[tuple[str, str]]:
    with suppress(InputError, KeyError):
        findings = findings_of(load_run(before.parts[RUN_PART]))
        single = (f for f in findings if f.check == GROUP and len(f.slice) == 1)
        protected = before.recipe.roles.protected
        pairs = (pair for f in single if not is_no_cell(f) for pair in f.slice.items())
        yield from dict.fromkeys(pair for pair in pairs if pair[0] in protected)
