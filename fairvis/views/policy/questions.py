"""The plain questions that a policy is built from."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from fairvis.core.errors import InputError
from fairvis.core.roles import Roles
from fairvis.core.slices import Slice
from fairvis.core.text import listed
from fairvis.governance.enforcing import roles_in
from fairvis.governance.policy import Monitoring, PolicyRule
from fairvis.governance.presets import presets_for, roles_of
from fairvis.reports.gate.words import roles_sentence
from fairvis.tables.direction import assumed
from fairvis.views import shell, text, widgets
from fairvis.views.findings.controls import reference_box
from fairvis.views.policy import editing, keys, outlook, rules
from fairvis.views.workspace import Workspace


def show(workspace: Workspace) -> None:
    roles = roles_in(editing.written(workspace))
    text.question(1, "What does the system do?")
    _presets(workspace, roles)
    text.question(2, "Who answers for the policy?")
    _owner(workspace)
    text.question(3, "Whose treatment is compared?")
    _columns(workspace, roles)
    _sources(workspace, roles)
    text.question(4, "What must hold?")
    rules.show(workspace, roles)
    text.question(5, "How are groups compared?")
    _method(workspace)
    text.question(6, "Who may release a result that blocks?")
    keys.show(workspace)


def _presets(workspace: Workspace, roles: Roles) -> None:
    presets = presets_for(roles, editing.known_metrics(workspace, roles).values())
    for column, (name, preset) in zip(st.columns(len(presets)), presets.items(), strict=True):
        is_possible = roles.label is not None or not preset.needs_truth
        is_chosen = _aims(workspace.policy_work.policy.rules) == _aims(preset.rules(roles))
        with column:
            st.button(
                preset.title,
                key=f"preset-{name}",
                icon=":material/check:" if is_chosen else None,
                width="stretch",
                disabled=not is_possible,
                on_click=partial(outlook.adopt_preset, workspace, preset.rules(roles)),
            )
            need = "" if is_possible else " It needs a column with what really happened."
            text.say(preset.about + need, "muted")


def _aims(rules: Iterable[PolicyRule]) -> list[tuple[str, str, str]]:
    """A preset stays ticked while its limits are adjusted."""
    return [(rule.check, rule.metric, rule.reason) for rule in rules]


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
        text.say(roles_sentence(roles))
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


def _sources(workspace: Workspace, roles: Roles) -> None:
    for place, name in enumerate(roles.protected):
        first, second = st.columns(2)
        first.text_input(
            f"Where does {text.plain(name)} come from?",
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
        st.number_input(
            "Fewest people in a group that is judged",
            1,
            help="A smaller group is never cleared, and blocks only on decisive evidence. Choosing "
            "what the system does, above, sets this to suit the open file.",
            **editing.field(workspace, "min_cell"),
        )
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
        st.toggle(
            "Allow for the number of comparisons",
            help="Among many comparisons, some look bad by chance. This widens intervals to match.",
            **editing.field(
                workspace,
                "correction",
                lambda kind: kind == "bonferroni",
                lambda is_on: "bonferroni" if is_on else "none",
            ),
        )


def _as_option(reference: Any) -> object:
    return reference if isinstance(reference, str) else Slice(reference)


def _as_written(option: Any) -> object:
    return option if isinstance(option, str) else dict(option)
