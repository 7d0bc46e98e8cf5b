"""The chance that the policy's gate would open for a system that treats groups alike."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import streamlit as st

from fairvis.core.errors import InputError
from fairvis.core.text import joined
from fairvis.governance.chance import GOOD_CHANCE, Remedy, pass_chance, remedies, unsimulated
from fairvis.governance.enforcing import SETTINGS
from fairvis.governance.kinds import needs_decision
from fairvis.governance.minimum import Outlook, outlook_of, suited_min_cell
from fairvis.governance.policy import GROUP, Policy, PolicyRule
from fairvis.governance.policy_file import finished
from fairvis.governance.presets import BLANK
from fairvis.reports import policy as words
from fairvis.tables.population import Population
from fairvis.views import text
from fairvis.views.policy import editing
from fairvis.views.workspace import Workspace


def show(workspace: Workspace) -> None:
    policy = editing.written(workspace)
    if workspace.draft.source is None or not policy.rules or not needs_decision(policy):
        return
    text.heading("Can a system pass this policy?")
    try:
        bare = _bare(policy)
        population = _people(workspace, bare)
        with st.spinner("Simulating…"):
            outlook, ways = workspace.once("pass-chance", _outlook, population, bare)
    except InputError as error:
        text.say(f"That cannot be worked out yet. {error}", "muted")
        return
    if outlook.chance is None:
        names = joined(metric.phrase for metric in unsimulated(population, bare))
        text.say(
            f"The chance of passing cannot be simulated for the {names}. "
            "Run the gate on trial data to see how wide the intervals are.",
            "info",
        )
    else:
        is_good = outlook.chance >= GOOD_CHANCE
        text.say(words.chance_sentence(outlook.chance), "info" if is_good else "warning")
    text.say(words.minimum_sentence(outlook))
    for place, way in enumerate(words.useful(ways)):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            text.say(words.remedy_sentence(way))
            if (other := way.policy) is not None:
                adopt = partial(editing.edit, workspace, rules=other.rules, min_cell=other.min_cell)
                st.button("Do this", key=f"remedy-{place}", on_click=adopt)
    text.warnings(words.obstacles(population, policy))
    if outlook.chance is not None:
        notes = ["Simulated from the groups' sizes and the overall rate: it gives no result away."]
        if any(rule.check != GROUP for rule in policy.rules):
            notes.append("It covers the rules on listed groups; the others can only lower it.")
        text.say(" ".join(notes), "muted")


def adopt_preset(workspace: Workspace, rules: tuple[PolicyRule, ...]) -> None:
    """The preset's rules and, if a file is open and fits, the minimum cell that suits it."""
    editing.edit(workspace, rules=rules)
    if workspace.draft.source is not None:
        # What does not fit is said beside the policy.
        with suppress(InputError):
            bare = _bare(editing.written(workspace))
            editing.edit(workspace, min_cell=suited_min_cell(_people(workspace, bare), bare))


def _bare(policy: Policy) -> Policy:
    """Names, sources and keys change nothing here, so they neither hold it up nor set it off."""
    own = {name: getattr(policy, name) for name in ("roles", "rules", *SETTINGS)}
    return finished(replace(BLANK, id="-", approver="-", **own))


def _people(workspace: Workspace, policy: Policy) -> Population:
    draft = workspace.draft.under(policy)
    theirs = replace(draft.recipe, settings=workspace.settings)
    if theirs == workspace.recipe:
        return workspace.population()

    def load(*_: object) -> Population:
        return replace(workspace, draft=draft).population()

    return workspace.once("policy-people", load, draft.source, draft.second, theirs)


def _outlook(population: Population, policy: Policy) -> tuple[Outlook, list[Remedy]]:
    outlook = outlook_of(population, policy)
    if outlook.chance is None or outlook.chance >= GOOD_CHANCE:
        return outlook, []
    ways = remedies(population, policy)
    if (size := suited_min_cell(population, policy)) > policy.min_cell:
        other = replace(policy, min_cell=size, text="")
        title = f"Raise the minimum cell to {size:,}"
        ways.insert(0, Remedy(title, pass_chance(population, other), other))
    return outlook, ways
