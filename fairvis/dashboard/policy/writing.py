"""Building a policy from plain questions, loading and saving it, and putting it in force."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from fairvis.core.errors import InputError
from fairvis.core.roles import Roles
from fairvis.core.slices import Slice
from fairvis.core.text import column_words, counted, joined, listed, number, quoted
from fairvis.dashboard import messages, option_fields, shell, text, widgets
from fairvis.dashboard.data import forms
from fairvis.dashboard.findings.controls import reference_box
from fairvis.dashboard.policy import editing, keys, rules
from fairvis.dashboard.workspace import Workspace
from fairvis.data.direction import assumed
from fairvis.data.population import Population
from fairvis.data.tasks import TASKS
from fairvis.governance.kinds import needs_decision
from fairvis.governance.outlook import (
    Outlook,
    chance_sentence,
    minimum_sentence,
    obstacles,
    outlook_of,
    suited_min_cell,
    useful,
    way_sentence,
)
from fairvis.governance.policy_file import finished
from fairvis.governance.presets import BLANK, Preset, presets_for, roles_of, with_preset
from fairvis.governance.simulation import (
    GOOD_CHANCE,
    WayToPass,
    pass_chance,
    unsimulated,
    ways_to_pass,
)
from fairvis.study.policy import ADJUSTED, GROUP, SETTINGS, Monitoring, Policy, PolicyRule, roles_in


def show(workspace: Workspace) -> None:
    policy, mistake = _finished(workspace)
    text.say(_state(workspace, policy), "lead")
    main, side = st.columns([5, 3], gap="medium")
    with main:
        _offer_replaced(workspace)
        _questions(workspace)
    with side, st.container(key="summary"):
        with st.container():
            _adopt(workspace, policy, mistake)
        with st.container():
            _chance_of_passing(workspace)
        with st.expander("Load a policy file", forms.has_refusal("policy-file")):
            forms.uploader("Drop a policy here", "policy-file", partial(editing.load, workspace))


def _offer_replaced(workspace: Workspace) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        if (earlier := workspace.policy_work.replaced) is not None:
            name = quoted(earlier.id) if earlier.id else "the policy that you were writing"
            rules = counted(len(earlier.rules), "rule")
            text.say(f"This took the place of {name}, with {rules}.", "muted")
            st.button("Go back to that one", on_click=partial(editing.take_up, workspace, earlier))


def _questions(workspace: Workspace) -> None:
    roles = roles_in(editing.written(workspace))
    text.question(1, "What does the system do?")
    _presets(workspace, roles)
    text.question(2, "Who answers for the policy?")
    _owner(workspace)
    text.question(3, "What must hold?")
    with st.container():
        rules.show(workspace, roles)
    with st.expander("How groups are compared"):
        _method(workspace)
    text.question(4, "Whose treatment is compared?")
    _columns(workspace, roles)
    _sources(workspace, roles)
    text.question(5, "Who may release a result that blocks?")
    keys.show(workspace)


def _presets(workspace: Workspace, roles: Roles) -> None:
    metrics = editing.known_metrics(workspace, roles).values()
    presets = presets_for(roles, metrics, workspace.options.get(ADJUSTED))
    for column, (name, preset) in zip(st.columns(len(presets)), presets.items(), strict=True):
        is_possible = roles.label is not None or not preset.needs_truth
        aims = _aims(preset.rules(roles))
        is_chosen = bool(aims) and aims <= _aims(workspace.policy_work.policy.rules)
        with column:
            st.button(
                preset.title,
                key=f"preset-{name}",
                icon=":material/check:" if is_chosen else None,
                width="stretch",
                disabled=not is_possible,
                on_click=partial(_adopt_preset, workspace, preset, presets.values(), roles),
            )
            need = "" if is_possible else " It needs a column with what really happened."
            text.say(preset.about + need, "muted")
    with st.container():
        if notice := messages.get("preset"):
            text.say(notice, "info")


def _aims(rules: Iterable[PolicyRule]) -> set[tuple[str, str, str]]:
    """The rules without their limits, so that a preset stays ticked while those are adjusted."""
    return {(rule.check, rule.metric, rule.reason) for rule in rules}


def _owner(workspace: Workspace) -> None:
    first, second, third = st.columns(3)
    first.text_input(
        "Name and version", placeholder="Such as: hiring.v1", **editing.field(workspace, "id")
    )
    second.text_input(
        "Who approves it?", placeholder="A name or a post", **editing.field(workspace, "approver")
    )
    third.text_input(
        "Where does it apply?",
        placeholder="Country, state or city",
        **editing.field(workspace, "jurisdiction"),
    )


def _columns(workspace: Workspace, roles: Roles) -> None:
    own = workspace.policy_work.policy.roles
    if roles.protected and roles.decision:
        text.say(_roles_sentence(roles))
    elif roles.protected:
        text.say(f"People are grouped by {listed(roles.protected)}. No decision is named.")
    if workspace.draft.source is None:
        if not own:
            text.say(
                "A policy names your file's columns. Open an earlier export, or one with a few "
                "rows, and answer the questions on it.",
                "info",
            )
        shell.link("data", "Open a file or a sample")
    elif own and roles != assumed(workspace.recipe.roles):
        text.say(
            "Your answers on the Data page differ from these. Putting the policy in force "
            "replaces them.",
            "info",
        )
        st.button(
            "Use my answers in the policy",
            on_click=partial(editing.edit, workspace, roles=roles_of(workspace.recipe)),
        )
    else:
        shell.link("data", "Change this on the Data page")


def _roles_sentence(roles: Roles) -> str:
    """Who is compared, and which decision is the good one."""
    if (task := TASKS.get(roles.task or "")) is not None:
        truth = f" What really happened is in {quoted(roles.label)}." if roles.has_truth else ""
        return f"People are grouped by {listed(roles.protected)}. {task.direction(roles)}{truth}"
    yes = f"{quoted(roles.decision)} is {listed(roles.positive, 'or')}"
    if roles.threshold is not None:
        yes = f"{quoted(roles.decision)} is at least {number(roles.threshold)}"
    elif not roles.positive:
        yes = f"{quoted(roles.decision)} says yes"
    truth = f" What really happened is in {quoted(roles.label)}." if roles.label else ""
    return (
        f"People are grouped by {listed(roles.protected)}. It is "
        f"{'bad' if roles.adverse else 'good'} for a person when {yes}.{truth}"
    )


def _sources(workspace: Workspace, roles: Roles) -> None:
    for place, name in enumerate(roles.protected):
        first, second = st.columns(2)
        first.text_input(
            f"Where does {text.plain(column_words(name))} come from?",
            placeholder="Such as: the application form",
            **editing.entry(workspace, "sources", name, str(place)),
        )
        second.text_input(
            "If it was estimated, how, and how well?",
            placeholder="Leave empty if people stated it",
            help="Groups guessed from names, addresses or photographs blur real gaps. Give the "
            "method and its known error.",
            **editing.entry(workspace, "estimated", name, str(place)),
        )
    st.text_input(
        "What is the lawful basis for holding this data?",
        help="Race, health, religion and the like are special-category data in the EU and the UK. "
        "Ask your legal adviser which basis covers testing for bias.",
        **editing.field(workspace, "lawful_basis"),
    )


def _method(workspace: Workspace) -> None:
    first, second = st.columns(2)
    with first:
        try:
            attributes = [] if workspace.draft.source is None else workspace.population().protected
        except InputError:
            attributes = []
        reference_box(attributes, editing.field(workspace, "reference", _as_option, _as_written))
        _setting(workspace, "min_cell")
    with second:
        monitor: Monitoring = workspace.policy_work.policy.monitor
        st.number_input(
            "Planned looks at live decisions",
            1,
            help="Monitoring shares one 5% risk of a false alarm among this many looks. Weekly "
            "for a year is 52.",
            **widgets.bound(
                "policy-looks",
                monitor.looks,
                lambda looks: editing.edit(workspace, monitor=replace(monitor, looks=looks)),
            ),
        )
    _setting(workspace, "correction")


def _setting(workspace: Workspace, name: str) -> None:
    value = getattr(workspace.policy_work.policy, name)
    option_fields.setting(
        name, value, lambda new: editing.edit(workspace, **{name: new}), f"policy-{name}"
    )


def _as_option(reference: Any) -> object:
    return reference if isinstance(reference, str) else Slice(reference)


def _as_written(option: Any) -> object:
    return option if isinstance(option, str) else dict(option)


def _finished(workspace: Workspace) -> tuple[Policy | None, str]:
    try:
        return finished(editing.written(workspace)), ""
    except InputError as error:
        return None, str(error)


def _state(workspace: Workspace, policy: Policy | None) -> str:
    if (in_force := workspace.draft.policy) is None:
        return "No policy is in force. Write down the limits before you look at the results."
    if policy == in_force:
        return f"{quoted(in_force.id)} is in force: Findings, the gate and the reports follow it."
    return f"{quoted(in_force.id)} is in force, without the changes that you have made here."


def _adopt(workspace: Workspace, policy: Policy | None, mistake: str) -> None:
    text.heading("Your policy")
    if policy is None:
        text.say(f"Not finished yet. {mistake}", "info")
        return
    with st.container(horizontal=True):
        st.button(
            "Put it in force",
            type="primary",
            disabled=workspace.draft.source is None or policy == workspace.draft.policy,
            on_click=forms.attempt,
            args=("in-force", lambda: editing.put_in_force(workspace, policy)),
        )
        st.download_button(
            "Save as a file",
            policy.text,
            file_name=f"{re.sub(r'[^A-Za-z0-9._-]+', '-', policy.id).strip('.-') or 'policy'}.toml",
            mime="application/toml",
            icon=":material/download:",
            on_click="ignore",
        )
        if workspace.draft.policy is not None:
            st.button(
                "Take it out of force",
                type="tertiary",
                on_click=lambda: workspace.revise(workspace.draft.under(None)),
            )
    forms.show_refusal("in-force")
    asked = {"where it applies": policy.jurisdiction, "the lawful basis": policy.lawful_basis}
    if blanks := [what for what, given in asked.items() if not given]:
        text.say(
            f"Reports will show a blank for {joined(blanks)}. Fill that in before anyone signs: "
            "a signature holds only for the policy as it was.",
            "muted",
        )
    with st.expander("See the file"):
        st.code(policy.text, language="toml", wrap_lines=True)
        text.say(policy.hash, "muted")


def _chance_of_passing(workspace: Workspace) -> None:
    policy = editing.written(workspace)
    if workspace.draft.source is None or not policy.rules or not needs_decision(policy):
        return
    text.heading("Can a system pass this policy?")
    if all(rule.check != GROUP for rule in policy.rules):
        text.say("That cannot be simulated for these rules. Run the gate on trial data.", "muted")
        return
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
        text.say(chance_sentence(outlook.chance), "info" if is_good else "warning")
    text.say(minimum_sentence(outlook))
    for way in useful(ways):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            text.say(way_sentence(way))
            if (other := way.policy) is not None:
                adopt = partial(editing.edit, workspace, rules=other.rules, min_cell=other.min_cell)
                st.button("Do this", key=f"way-{editing.key_of(way.title)}", on_click=adopt)
    text.warnings(obstacles(population, policy))
    if outlook.chance is not None:
        notes = ["Simulated from the groups' sizes and the overall rate: it gives no result away."]
        if any(rule.check != GROUP for rule in policy.rules):
            notes.append("It covers the rules on listed groups; the others can only lower it.")
        text.say(" ".join(notes), "muted")


def _adopt_preset(
    workspace: Workspace, preset: Preset, presets: Iterable[Preset], roles: Roles
) -> None:
    """The preset's rules beside her own. The minimum cell follows, unless she has set it."""
    before = workspace.policy_work.policy
    rules = with_preset(before.rules, preset, presets, roles)
    if own := sum(rule not in preset.rules(roles) for rule in rules):
        messages.put(
            "preset",
            f"Kept as you had set: {counted(own, 'rule')}. To start afresh, remove them under "
            "“What must hold?”, and choose again.",
        )
    if rules == before.rules:
        return
    is_hers = before.min_cell not in (BLANK.min_cell, _suited_cell(workspace))
    editing.edit(workspace, rules=rules)
    if not is_hers and (size := _suited_cell(workspace)) is not None:
        editing.edit(workspace, min_cell=size)


def _suited_cell(workspace: Workspace) -> int | None:
    """The minimum cell that suits the written rules, if a file is open and fits them."""
    policy = replace(editing.written(workspace), min_cell=BLANK.min_cell)
    if workspace.draft.source is not None and policy.rules:
        # What does not fit is said beside the policy.
        with suppress(InputError):
            bare = _bare(policy)
            return suited_min_cell(_people(workspace, bare), bare)
    return None


def _bare(policy: Policy) -> Policy:
    """Only the parts that the simulation needs, so that typing a name does not rerun it."""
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


def _outlook(population: Population, policy: Policy) -> tuple[Outlook, list[WayToPass]]:
    outlook = outlook_of(population, policy)
    if outlook.chance is None or outlook.chance >= GOOD_CHANCE:
        return outlook, []
    ways = ways_to_pass(population, policy)
    if (size := suited_min_cell(population, policy)) > policy.min_cell:
        other = replace(policy, min_cell=size, text="")
        title = f"Raise the minimum cell to {size:,}"
        ways.insert(0, WayToPass(title, pass_chance(population, other), other))
    return outlook, ways
