"""A fairness policy: what is measured, the limits, and who answers for them.

Under a policy every analysis follows its recipe, so that none can disagree with the gate.
"""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal

from fairvis.core.errors import InputError
from fairvis.core.roles import Roles
from fairvis.core.settings import SEARCH_DEPTH, SETTING_OPTIONS, Correction, Limit, Settings
from fairvis.core.text import joined, listed, number, quoted
from fairvis.data import direction
from fairvis.data.reading.source import ReadOptions
from fairvis.data.recipe import CHOICE_OPTIONS, Recipe, apply_choices, as_choices
from fairvis.data.spelling import key
from fairvis.metrics.catalogue import unit_of
from fairvis.metrics.metric import Metric, metric_title
from fairvis.metrics.rules import Rule
from fairvis.study.legitimate import ADJUSTED as ADJUSTED

GROUP, SEARCH, MEDIA_ROBUSTNESS = "group", "search", "media_robustness"
LIMIT_KEYS = ("min_ratio", "max_gap", "max_ratio", "max_harm_ratio", "min_value", "max_value")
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


@dataclass(frozen=True, kw_only=True)
class PolicyRule:
    """Limits on the findings that one `check` makes about one `metric`.

    `min_value` and `max_value` limit a finding's own value, and the others its gap or ratio.
    `obligation` and `failure_mode` are the user's words, carried into the evaluation records.
    """

    check: str = GROUP
    metric: str = ""
    min_ratio: float | None = None
    max_gap: float | None = None
    max_ratio: float | None = None
    max_harm_ratio: float | None = None
    min_value: float | None = None
    max_value: float | None = None
    depth: int | None = None
    with_features: bool = False
    inconclusive: Literal["block", "warn"] = "block"
    reason: str = ""
    obligation: str = ""
    failure_mode: str = ""
    options: Mapping[str, Any] = field(default_factory=dict, hash=False)

    @property
    def limits(self) -> Rule:
        return Rule(self.min_ratio, self.max_gap, self.max_harm_ratio, self.max_ratio)

    @property
    def title(self) -> str:
        if self.check == ADJUSTED:
            return "Like-for-like gap"
        if self.check not in (GROUP, SEARCH):
            check = f"{metric_title(self.check.replace('llm_', 'language_model_'))} test"
            return f"{check}: {metric_title(self.metric).lower()}" if self.metric else check
        hidden = " in hidden groups" if self.check == SEARCH else ""
        return metric_title(self.metric) + hidden

    def title_on(self, metric: Metric | None) -> str:
        """Its title in the file's own words, which name the side that the limit is on."""
        if metric is None or self.check not in (GROUP, SEARCH):
            return self.title
        return self.title.replace(metric_title(self.metric), metric.title)

    @property
    def demand(self) -> str:
        """The limits in words."""
        if self.check == ADJUSTED and self.max_gap is not None:
            gap = unit_of(self.metric).limit(self.max_gap)
            if self.options.get("log"):
                gap = f"{number(round(self.max_gap * 100, 10))}%"
            factors = listed(self.options.get("legitimate", ()), most=30)
            after = f", after allowing for {factors}" if factors else ""
            return f"at most {gap} worse than the reference{after}"
        limits = [words] if (words := self.limits.words(self.metric)) else []
        if self.max_harm_ratio is not None:
            limits.append(f"a rare harm at most {number(self.max_harm_ratio)} times as often")
        for words, value in {"least": self.min_value, "most": self.max_value}.items():
            if value is not None:
                limits.append(f"at {words} {number(value)}")
        return joined(limits)


@dataclass(frozen=True, kw_only=True)
class Monitoring:
    """The 5% risk of a false alarm is spent over this many `looks` at live decisions."""

    looks: int = 52


@dataclass(frozen=True, kw_only=True)
class Policy:
    """`roles` holds choices under their flags' names, and `keys` each signer's public key.

    `sources` says where each attribute's values come from, and `estimated` how membership was
    inferred, for attributes that people did not state. `text` is the file that all this was read
    from.
    """

    id: str
    approver: str
    jurisdiction: str = ""
    lawful_basis: str = ""
    min_cell: int = Settings.min_cell
    correction: Correction = Settings.correction
    reference: str | Mapping[str, str] = Settings.reference
    depth: int = Settings.depth
    roles: Mapping[str, Any]
    sources: Mapping[str, str] = field(default_factory=dict)
    estimated: Mapping[str, str] = field(default_factory=dict)
    keys: Mapping[str, str] = field(default_factory=dict)
    monitor: Monitoring = Monitoring()
    rules: tuple[PolicyRule, ...]
    text: str = field(default="", repr=False)

    @property
    def hash(self) -> str:
        return f"sha256:{hashlib.sha256(self.text.encode()).hexdigest()}"

    def depth_of(self, rule: PolicyRule) -> int:
        return rule.depth or (SEARCH_DEPTH if rule.check == SEARCH else self.depth)


# The settings that stand at the top of a policy. The others are limits, which its rules set.
SETTINGS = tuple(each.name for each in fields(Policy) if each.name in SETTING_OPTIONS)
SETTING_LIMITS = tuple(name for name in SETTING_OPTIONS if name in LIMIT_KEYS)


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
    """The policy's roles, as far as they can be known without the data."""
    return direction.assumed(apply_choices(Recipe(), policy.roles).roles)


def recipe_under(policy: Policy, asked: Recipe, given: Iterable[str] = ()) -> Recipe:
    """The policy's recipe. Choices that were `asked` for as well may repeat it, not change it."""
    recipe = recipe_of(policy, asked)
    roles = direction.with_usual_yes(recipe.roles)
    if (adverse := direction.is_adverse(roles)) is None:
        raise InputError(
            f"{direction.question(roles)} In the policy, add adverse = true or "
            "favourable = true under [roles].",
            option="policy",
        )
    theirs = _values(asked)
    ours = _values(recipe) | {"adverse": adverse, "favourable": not adverse}
    for name in (*as_choices(asked), *given):
        if name in SETTING_LIMITS or theirs.get(name) != ours.get(name):
            raise InputError(
                f"The policy {quoted(policy.id)} decides {name}, so that it cannot be changed "
                "after the results are seen. Leave it out here, or change the policy.",
                option=name,
            )
    return recipe


@contextmanager
def blaming(policy: Policy | None) -> Iterator[None]:
    """Points an error about a choice that the policy decides to the policy, not to that flag."""
    try:
        yield
    except InputError as error:
        is_role = error.option in CHOICE_OPTIONS.keys() - {*FILE_CHOICES, *_FILE_DEFAULTS}
        if policy is None or not is_role or error.option in SETTING_LIMITS:
            raise
        where = "" if error.option in SETTINGS else ", under [roles]"
        raise InputError(
            f"{error} In the policy, the key is {error.option}{where}.",
            option="policy",
        ) from error


def _values(recipe: Recipe) -> dict[str, Any]:
    return {**vars(recipe.cleaning), **vars(recipe.roles), **vars(recipe.settings)}
