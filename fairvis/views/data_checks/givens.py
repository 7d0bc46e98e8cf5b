"""What only the user can know: the population's shares, and which factors are legitimate."""

from dataclasses import replace
from functools import partial

import streamlit as st

from fairvis.checks.columns import control_columns
from fairvis.checks.gaps import LEGITIMATE_GAP
from fairvis.checks.items import Case, Givens
from fairvis.checks.representation import REPRESENTATION, checked_shares
from fairvis.core.text import listed
from fairvis.governance.kinds.data import givens_in, rules_with
from fairvis.tables.attributes import Attribute
from fairvis.views import shell, text, widgets
from fairvis.views.data import forms
from fairvis.views.policy import editing
from fairvis.views.workspace import Workspace

MOST_GROUPS = 24

_ACROSS = 4


def ask(workspace: Workspace, case: Case, code: str) -> None:
    fixed, roles = givens_in(workspace.draft.policy), case.population.roles
    if code == REPRESENTATION:
        with st.expander("Population shares", forms.has_refusal("shares")):
            if fixed.shares:
                text.say(
                    f"The policy in force gives the shares for {listed(fixed.shares)}.", "muted"
                )
            else:
                _shares(workspace, case)
    elif code == LEGITIMATE_GAP and fixed.legitimate:
        text.say("The policy in force names the legitimate factors.", "muted")
    elif code == LEGITIMATE_GAP and roles.task is None and (roles.decision or roles.label):
        names = [each.name for each in control_columns(case.population)]
        st.multiselect(
            "Which columns may rightly bear on the outcome?",
            list(dict.fromkeys([*names, *case.givens.legitimate])),
            **widgets.bound(
                "legitimate",
                list(case.givens.legitimate),
                lambda chosen: _keep(workspace, replace(case.givens, legitimate=tuple(chosen))),
            ),
        )
        _offer_rule(workspace, Givens(legitimate=case.givens.legitimate), code)


def _shares(workspace: Workspace, case: Case) -> None:
    keys: dict[str, dict[str, str]] = {}
    with st.form("shares", border=False):
        text.say(
            "Each group's percentage of the people whom the system will serve. Blanks are fine.",
            "muted",
        )
        for attribute in case.population.protected:
            keys[attribute.name] = _boxes(attribute, case.givens)
        store = partial(_store_shares, workspace, case, keys)
        st.form_submit_button("Compare", on_click=forms.attempt, args=("shares", store))
    forms.show_refusal("shares")
    _offer_rule(workspace, Givens(shares=case.givens.shares), REPRESENTATION)


def _boxes(attribute: Attribute, givens: Givens) -> dict[str, str]:
    known, keys = givens.shares.get(attribute.name, {}), {}
    values = [value for value in attribute.pooled(MOST_GROUPS).values if value in attribute.values]
    text.say(f"{attribute.name}, in percent")
    for at, value in enumerate(values):
        if at % _ACROSS == 0:
            columns = st.columns(_ACROSS, vertical_alignment="bottom")
        keys[value] = f"share-{hash((attribute.name, value))}"
        columns[at % _ACROSS].number_input(
            text.plain(value),
            value=round(known[value] * 100, 8) if value in known else None,
            step=1.0,
            placeholder="%",
            format="%g",
            key=keys[value],
        )
    return keys


def _store_shares(workspace: Workspace, case: Case, keys: dict[str, dict[str, str]]) -> None:
    typed = {
        name: {v: round(x / 100, 10) for v, key in each.items() if (x := st.session_state[key])}
        for name, each in keys.items()
    }
    _keep(workspace, replace(case.givens, shares=checked_shares(case.population, typed)))


def _keep(workspace: Workspace, givens: Givens) -> None:
    workspace.checking = replace(workspace.checking, source=workspace.draft.source, givens=givens)


def _offer_rule(workspace: Workspace, givens: Givens, code: str) -> None:
    if givens == Givens():
        return
    rules = workspace.policy_work.policy.rules
    if (wanted := rules_with(rules, givens)) == rules:
        shell.link("policy", "These are in the policy that you are writing. See its rule")
    else:
        save = partial(editing.edit, workspace, rules=wanted)
        st.button(
            "Add to the policy", key=f"to-policy-{code}", icon=":material/gavel:", on_click=save
        )
