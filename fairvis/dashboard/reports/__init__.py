"""The Reports page: choose a report, add what the data cannot say, read it, and download it."""

import streamlit as st

from fairvis.core.errors import InputError
from fairvis.dashboard import shell, text
from fairvis.dashboard.reports import hiring_forms, particulars, pay_form, preview, signing
from fairvis.dashboard.widgets import bound
from fairvis.dashboard.workspace import Workspace
from fairvis.data.role_hints.suggestion import suggest_use_case
from fairvis.data.use_cases import PAY
from fairvis.documents.kinds import (
    ADVERSE_IMPACT,
    AUDIT,
    KINDS,
    LL144,
    MODEL_CARD,
    PAY_GAP,
    ReportKind,
    kinds_for,
    own_kind,
)

_FORMS = {
    LL144: hiring_forms.ask_ll144,
    ADVERSE_IMPACT: hiring_forms.ask_adverse_impact,
    PAY_GAP: pay_form.ask,
}
_ALL_KINDS = "all-report-kinds"


def show(workspace: Workspace) -> None:
    st.title("Reports", anchor=False)
    received = workspace.saved_audit
    if received is not None and received.source is None:
        preview.alone(workspace, received)
        return
    signatures = signing.ReportSignatures(workspace)
    if workspace.draft.source is None:
        top = st.container()
        signing.list_copies(signatures)
        with top:
            for page in workspace.standalone:
                label = f"The report on the {shell.TITLES[page]} page is under its findings"
                shell.link(page, label)
            shell.need_population(workspace, "writes a report that you can sign")
    answer = st.empty()
    # The line keeps its room while the report is written, so that the fields below do not move.
    with answer:
        text.say("Writing the report…", "lead")
    with st.container(gap="xxsmall"):
        kind = _choose_kind(workspace)
    questions, paper = st.columns([2, 5], gap="medium")
    with questions, st.container(gap="xsmall"):
        text.heading("Fill in" if kind is MODEL_CARD else "Fill in and sign")
        if kind in _FORMS:
            _FORMS[kind](workspace)
        particulars.ask(workspace, kind)
        foot = st.container(gap="xsmall")
        particulars.ask_more(workspace, kind)
        copies = st.container()
        if received is not None:
            preview.beside(workspace, received)
    with paper, st.container(key="paper"):
        try:
            preview.show(workspace, kind, answer, foot)
        except InputError as refusal:
            with answer:
                text.say("This report cannot be written yet.", "lead")
            text.problem(refusal)
            if kind is not LL144 and _has_no_yes(workspace):
                text.say(f"The {LL144.title} can be made from scores or tiers as they are.")
            shell.link("data", "Change your answers")
            shell.offer_checks(workspace)
    with copies:
        signing.list_copies(signatures)


def _choose_kind(workspace: Workspace) -> ReportKind:
    roles = workspace.recipe.roles
    is_undecided = roles.decision is None and roles.task is None
    usual = own_kind(roles) or (MODEL_CARD if is_undecided else AUDIT)
    name = workspace.report_kind or (LL144 if _has_no_yes(workspace) else usual).name
    offered = [kind.name for kind in kinds_for(_use_case(workspace))]
    is_short = name in offered and not st.session_state.get(_ALL_KINDS)
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        st.radio(
            "Which report do you need?",
            offered if is_short else list(dict.fromkeys([*offered, *KINDS])),
            format_func=lambda name: KINDS[name].title,
            horizontal=True,
            label_visibility="collapsed",
            **bound("report-kind", name, lambda name: setattr(workspace, "report_kind", name)),
        )
        if is_short:
            st.button("Other reports", icon=":material/add:", type="tertiary", on_click=_offer_all)
        particulars.ask_public(workspace, KINDS[name])
    text.say(KINDS[name].about, "muted")
    return KINDS[name]


def _offer_all() -> None:
    st.session_state[_ALL_KINDS] = True


def _use_case(workspace: Workspace) -> str:
    """The job that the Data page shows, whether she chose it or left its suggestion."""
    roles = workspace.recipe.roles
    if roles.pay:
        return PAY.name
    try:
        return suggest_use_case(roles, workspace.table().frame)
    except InputError:
        return roles.use_case or ""


def _has_no_yes(workspace: Workspace) -> bool:
    """Whether a yes or no is wanted, but a score has no cut-off, or no tier means yes."""
    roles = workspace.recipe.roles
    if roles.task is not None:
        return False
    if roles.score is not None:
        return roles.threshold is None
    if roles.prediction is None or roles.positive:
        return False
    try:
        # The yes of a column of 1 and 0 need not be said.
        return not workspace.population().roles.positive
    except InputError:
        return True
