"""The chance that the policy's gate would open for a system that treats groups alike."""

from dataclasses import replace
from functools import partial

import streamlit as st

from fairvis.core.errors import InputError
from fairvis.core.text import joined
from fairvis.governance.chance import GOOD_CHANCE, Remedy, pass_chance, remedies, unsimulated
from fairvis.governance.kinds import needs_decision
from fairvis.governance.policy import GROUP, Policy
from fairvis.governance.policy_file import finished
from fairvis.governance.presets import BLANK
from fairvis.reports.gate.words import chance_words
from fairvis.tables.population import Population
from fairvis.views import text
from fairvis.views.policy import editing
from fairvis.views.workspace import Workspace

_NO_CHANCE = 0.01


def show(workspace: Workspace) -> None:
    policy = editing.written(workspace)
    if workspace.draft.source is None or not policy.rules or not needs_decision(policy):
        return
    text.heading("Can a system pass this policy?")
    # Names, sources and keys change nothing here, so they neither hold it up nor set it off.
    settings = {
        name: getattr(policy, name) for name in ("min_cell", "correction", "reference", "depth")
    }
    bare = replace(BLANK, id="-", approver="-", roles=policy.roles, rules=policy.rules, **settings)
    try:
        bare = finished(bare)
        population = _people(workspace, bare)
        if beyond := unsimulated(population, bare):
            names = joined(metric.phrase for metric in beyond)
            text.say(
                f"The chance of passing cannot be simulated for the {names}. "
                "Run the gate on trial data to see how wide the intervals are.",
                "info",
            )
            return
        with st.spinner("Simulating…"):
            chance, ways = workspace.once("pass-chance", _outlook, population, bare)
    except InputError as error:
        text.say(f"That cannot be worked out yet. {error}", "muted")
        return
    text.say(
        "With as many people in each group as this file has, a system that treats every group "
        f"alike would {chance_words(chance)}.",
        "info" if chance >= GOOD_CHANCE else "warning",
    )
    # A change that still leaves no chance is no way out.
    for place, way in enumerate(each for each in ways if each.chance > _NO_CHANCE):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            text.say(f"{way.title}: it would {chance_words(way.chance)}.")
            if way.policy is not None:
                adopt = partial(editing.edit, workspace, rules=way.policy.rules)
                st.button("Do this", key=f"remedy-{place}", on_click=adopt)
    notes = ["Simulated from the groups' sizes and the overall rate, so it gives no result away."]
    if any(rule.check != GROUP for rule in policy.rules):
        notes.append("It covers the rules on listed groups; the others can only lower it.")
    if population.roles.estimated:
        notes.append("Estimated groups widen the intervals, which lowers it further.")
    text.say(" ".join(notes), "muted")


def _people(workspace: Workspace, policy: Policy) -> Population:
    draft = workspace.draft.under(policy)
    theirs = replace(draft.recipe, settings=workspace.settings)
    if theirs == workspace.recipe:
        return workspace.population()

    def load(*_: object) -> Population:
        return replace(workspace, draft=draft).population()

    return workspace.once("policy-people", load, draft.source, draft.second, theirs)


def _outlook(population: Population, policy: Policy) -> tuple[float, list[Remedy]]:
    chance = pass_chance(population, policy)
    return chance, remedies(population, policy) if chance < GOOD_CHANCE else []
