"""Choosing the metric, the reference and the limits."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairvis.analyses.groups.audit import with_table_reference
from fairvis.core.errors import InputError
from fairvis.core.settings import SETTING_OPTIONS
from fairvis.core.slices import Slice
from fairvis.core.text import quoted
from fairvis.dashboard import option_fields, shell, text, widgets
from fairvis.dashboard.findings import scores
from fairvis.dashboard.workspace import Workspace
from fairvis.data.attributes import Attribute
from fairvis.data.hmda import is_joint_group
from fairvis.data.population import Population
from fairvis.data.use_cases import has_control_groups
from fairvis.metrics.metric import Metric
from fairvis.metrics.rules import rules_in_force

_KINDS = {
    "best": "The best-treated large group",
    "highest": "The best-treated group of any size",
    "rest": "Everyone else",
}


def show(workspace: Workspace, population: Population) -> tuple[Metric, DeltaGenerator]:
    """Draw one line of controls. Gives the metric, and the room that is left on the line."""
    with st.container(horizontal=True, vertical_alignment="center", key="findings-controls"):
        room = st.container().empty()
        with st.container(width=310):
            metric = widgets.choose_metric(workspace, population, key="findings-metric")
        has_cut_off = population.roles.score is not None and population.roles.threshold is not None
        label = "Cut-off, reference and limits" if has_cut_off else "Reference and limits"
        with st.popover(label, icon=":material/tune:"), st.container(width=330):
            scores.cut_off(workspace, population)
            _settings(workspace, population)
    return metric, room


def _settings(workspace: Workspace, population: Population) -> None:
    if (policy := workspace.draft.policy) is not None:
        text.say(f"The policy {quoted(policy.id)} sets the references and limits.", "muted")
        shell.link("policy", "See the policy")
        return
    store = partial(_store, workspace, "reference")
    binding = widgets.bound("setting-reference", workspace.settings.reference, store)
    reference_box(population.protected, binding, usual=_usual_reference(population))
    _limits(workspace, population)


def drop_stale_reference(workspace: Workspace, population: Population) -> None:
    """A named reference may have been merged or renamed away on the Data page."""
    if workspace.draft.policy is not None or not isinstance(workspace.settings.reference, Slice):
        return
    try:
        settings = with_table_reference(population, workspace.settings)
    except InputError:
        settings = replace(workspace.settings, reference="best")
        text.say("The reference group that you named is no longer in the data.", "info")
    workspace.amend(settings=settings)


def _usual_reference(population: Population) -> str:
    if population.pay is not None:
        return "Men, or the best-paid large group"
    return "The usual control groups" if has_control_groups(population) else _KINDS["best"]


def reference_box(
    attributes: Sequence[Attribute], binding: dict[str, Any], *, usual: str = _KINDS["best"]
) -> None:
    options: list[Any] = [*_KINDS]
    groups = (Slice({a.name: value}) for a in attributes for value in a.values)
    options += [group for group in groups if not is_joint_group(group)]
    if (current := st.session_state[binding["key"]]) not in options:
        options.append(current)

    def name(option: str | Slice) -> str:
        if isinstance(option, Slice):
            return ", ".join(f"{column}: {value}" for column, value in option.items())
        return usual if option == "best" else _KINDS[option]

    option = SETTING_OPTIONS["reference"]
    st.selectbox(option.label, options, format_func=name, help=option.tooltip, **binding)


def _limits(workspace: Workspace, population: Population) -> None:
    names = ["min_cell", "depth", "correction"]
    if not rules_in_force(population, workspace.settings):
        shell.link("policy", "Set limits in a policy")
    elif population.has_truth and population.roles.task is None:
        names = ["min_ratio", "max_gap", "max_harm_ratio", *names]
    else:
        names = ["min_ratio", "max_harm_ratio", *names]
    for name in names:
        value = getattr(workspace.settings, name)
        option_fields.setting(name, value, partial(_store, workspace, name), f"setting-{name}")


def _store(workspace: Workspace, setting: str, value: object) -> None:
    workspace.change("settings", **{setting: value})
