"""The policy on the page, and the widgets that change it."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from fairvis.core.errors import InputError
from fairvis.core.roles import Roles
from fairvis.dashboard import widgets
from fairvis.dashboard.workspace import Workspace
from fairvis.data.direction import assumed
from fairvis.data.reading.source import Upload
from fairvis.governance.gate import model_version_of
from fairvis.governance.policy_file import finished, load_policy
from fairvis.governance.presets import BLANK, roles_of
from fairvis.metrics.catalogue import metrics_for, metrics_of
from fairvis.metrics.metric import Metric
from fairvis.study.policy import Policy, PolicyRule


def written(workspace: Workspace) -> Policy:
    """Until it has roles of its own, a policy follows the answers on the Data page."""
    policy = workspace.policy_work.policy
    return policy if policy.roles else replace(policy, roles=roles_of(workspace.recipe))


def update(workspace: Workspace, **parts: Any) -> None:
    workspace.policy_work = replace(workspace.policy_work, **parts)


def edit(workspace: Workspace, **changes: Any) -> None:
    """A loaded file keeps its text, and so its hash, until the first change."""
    update(workspace, policy=replace(workspace.policy_work.policy, **changes, text=""))


def load(workspace: Workspace, file: Upload) -> None:
    take_up(workspace, load_policy(file))


def take_up(workspace: Workspace, policy: Policy) -> None:
    """Put another policy on the page, and keep the one that it replaces within reach."""
    earlier = workspace.policy_work.policy
    if earlier != policy:
        update(workspace, policy=policy, replaced=None if earlier == BLANK else earlier)


def put_in_force(workspace: Workspace, policy: Policy) -> None:
    """Tried on a copy first, so that a policy for another file costs none of the answers."""
    draft = workspace.draft.under(policy)
    try:
        replace(workspace, draft=draft).bare_population()
    except InputError as error:
        raise InputError(f"This policy does not fit the open file. {error}") from error
    workspace.revise(draft)


def has_changes(workspace: Workspace) -> bool:
    """Whether the policy on the page departs from the one in force."""
    in_force = workspace.draft.policy
    if in_force is None or workspace.policy_work.policy in (BLANK, in_force):
        return False
    try:
        return finished(written(workspace)) != in_force
    except InputError:
        return True


def model_version(workspace: Workspace) -> str:
    """The one that was typed, or else the audit's system and period."""
    if (typed := workspace.policy_work.model_version) or (audit := workspace.audit) is None:
        return typed
    return model_version_of(audit.system, audit.period)


def key_of(thing: object) -> str:
    """For the key of a button that acts on `thing`, so that a second click finds no other."""
    return hashlib.sha256(repr(thing).encode()).hexdigest()[:12]


def edit_rule(workspace: Workspace, index: int, rule: PolicyRule | None) -> None:
    rules = workspace.policy_work.policy.rules
    edit(workspace, rules=(*rules[:index], *filter(None, [rule]), *rules[index + 1 :]))


def field(
    workspace: Workspace,
    name: str,
    to_widget: Callable[[Any], object] = lambda value: value,
    from_widget: Callable[[Any], Any] = lambda value: value,
) -> dict[str, Any]:
    """The arguments that tie a widget to one of the policy's fields."""
    return widgets.bound(
        f"policy-{name}",
        to_widget(getattr(workspace.policy_work.policy, name)),
        lambda value: edit(workspace, **{name: from_widget(value)}),
    )


def entry(workspace: Workspace, table: str, name: str, key: str) -> dict[str, Any]:
    """The same for one line of a table, such as an attribute's source. Blank removes it."""

    def store(value: str) -> None:
        lines = {**getattr(workspace.policy_work.policy, table), name: value}
        edit(workspace, **{table: {each: text for each, text in lines.items() if text}})

    value = getattr(workspace.policy_work.policy, table).get(name, "")
    return widgets.bound(f"policy-{table}-{key}", value, store)


def known_metrics(workspace: Workspace, roles: Roles) -> dict[str, Metric]:
    """Only the data knows which classes there are, and the words for the outcome."""
    if roles == assumed(workspace.recipe.roles):
        with suppress(InputError):
            return metrics_of(workspace.population())
    return metrics_for(roles, *(rule.metric for rule in workspace.policy_work.policy.rules))
