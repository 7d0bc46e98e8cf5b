"""A policy as the recipe that every analysis follows, so that none can disagree with the gate."""

from collections.abc import Iterable
from dataclasses import fields, replace
from typing import Any

from fairvis.core.errors import InputError
from fairvis.core.roles import Roles
from fairvis.core.settings import Limit
from fairvis.core.text import quoted
from fairvis.governance.policy import GROUP, Policy
from fairvis.tables import direction
from fairvis.tables.choices import apply_choices, as_choices
from fairvis.tables.reading import ReadOptions
from fairvis.tables.recipe import Recipe
from fairvis.tables.spelling import key

# These say how one file is laid out, not what is judged, so a run may add them to a policy's.
FILE_CHOICES = (
    *(each.name for each in fields(ReadOptions)),
    "id",
    "join_id",
    "join_sheet",
    "words",
)
# These belong to one file too, unless the policy has settled them.
_FILE_DEFAULTS = ("as_of", "date_order")
SETTINGS = ("min_cell", "correction", "reference", "depth")


def recipe_of(policy: Policy, file: Recipe | None = None) -> Recipe:
    """The policy's roles and limits, with what `file` says about how the data is laid out."""
    own = as_choices(file or Recipe())
    layout = {name: own[name] for name in FILE_CHOICES if name in own}
    defaults = {name: own[name] for name in _FILE_DEFAULTS if name in own}
    settings = {name: getattr(policy, name) for name in SETTINGS}
    recipe = apply_choices(Recipe(), {**defaults, **policy.roles, **settings, **layout})
    limits = tuple(
        Limit(metric=rule.metric, depth=policy.depth_of(rule), **vars(rule.limits))
        for rule in policy.rules
        if rule.check == GROUP
    )
    # Rules on one metric's groups are ruled on the same intervals, so they are one test.
    tests = len({key(limit.metric) for limit in limits})
    under = replace(
        recipe.settings,
        limits=limits,
        risk_share=max(tests, 1) / tests_in(policy),
        inferred=tuple(policy.estimated),
    )
    return replace(recipe, settings=under)


def tests_in(policy: Policy) -> int:
    """Into how many equal parts the gate's 5% risk of a false alarm is split."""
    metrics = {key(rule.metric) for rule in policy.rules if rule.check == GROUP}
    return max(len(metrics) + sum(rule.check != GROUP for rule in policy.rules), 1)


def roles_in(policy: Policy) -> Roles:
    """As far as they can be known without the data."""
    return direction.assumed(apply_choices(Recipe(), policy.roles).roles)


def recipe_under(policy: Policy, asked: Recipe, given: Iterable[str] = ()) -> Recipe:
    """The policy's recipe. Choices that were `asked` for as well may repeat it, not change it."""
    recipe = recipe_of(policy, asked)
    if (adverse := direction.is_adverse(recipe.roles)) is None:
        raise InputError(
            f"{direction.question(recipe.roles)} In the policy, add adverse = true or "
            "favourable = true under [roles].",
            option="policy",
        )
    theirs = _values(asked)
    ours = _values(recipe) | {"adverse": adverse, "favourable": not adverse}
    for name in (*as_choices(asked), *given):
        is_limit = name in ("min_ratio", "max_gap", "max_harm_ratio")
        if is_limit or theirs.get(name) != ours.get(name):
            raise InputError(
                f"The policy {quoted(policy.id)} decides {name}, so that it cannot be changed "
                "after the results are seen. Leave it out here, or change the policy.",
                option=name,
            )
    return recipe


def _values(recipe: Recipe) -> dict[str, Any]:
    return {**vars(recipe.cleaning), **vars(recipe.roles), **vars(recipe.settings)}
