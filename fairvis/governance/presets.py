"""Policies to start from. Their limits are customs, not law, and are there to be edited."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from fairvis.core.plain import to_plain
from fairvis.core.roles import Roles
from fairvis.core.settings import Settings
from fairvis.data.direction import assumed
from fairvis.data.recipe import Recipe, as_choices
from fairvis.governance.adjusted_rule import usual_rule
from fairvis.governance.kinds import kind_of
from fairvis.governance.policy_file import dump_policy
from fairvis.metrics.catalogue import is_share_of_people, metrics_for
from fairvis.metrics.metric import Metric, Share
from fairvis.metrics.rules import default_rules, hurtful_error
from fairvis.metrics.tasks.yes_no import SELECTION_RATE
from fairvis.study.policy import SEARCH, SETTINGS, Policy, PolicyRule

BLANK = Policy(id="", approver="", roles={}, rules=())

_HIDDEN = "A decision can look even on every listed group and still fail a narrower one."


@dataclass(frozen=True)
class Preset:
    title: str
    about: str
    rules: Callable[[Roles], tuple[PolicyRule, ...]]
    needs_truth: bool = False


def roles_of(recipe: Recipe) -> dict[str, Any]:
    """The answers about a file, as a policy holds them."""
    roles: dict[str, Any] = to_plain(as_choices(replace(recipe, settings=Settings())))
    return roles


def policy_from(recipe: Recipe) -> Policy:
    """The roles and limits that an audit with no policy follows, as if they were one."""
    settings = recipe.settings
    roles = assumed(recipe.roles)
    usual = default_rules(roles, settings, metrics_for(roles))
    rules = [PolicyRule(metric=name, **vars(rule)) for name, rule in usual.items()]
    policy = Policy(
        id="current-limits",
        approver="Nobody yet",
        roles=roles_of(recipe),
        rules=tuple(rules),
        **{name: to_plain(getattr(settings, name)) for name in SETTINGS},
    )
    return replace(policy, text=dump_policy(policy))


def for_check(rule: PolicyRule, check: str) -> PolicyRule:
    """The rule for another check. Limits are kept only where they mean the same."""
    if kind_of(check).metrics is None and kind_of(rule.check).metrics is None:
        return replace(rule, check=check, max_harm_ratio=None, with_features=False, depth=None)
    usual: dict[str, Any] = dict([next(iter(kind_of(check).limits.items()))])
    own = kind_of(check).metrics
    metric = SELECTION_RATE if own is None else own[0] if kind_of(check).needs_metric else ""
    return PolicyRule(check=check, metric=metric, inconclusive=rule.inconclusive, **usual)


def on_metric(rule: PolicyRule, name: str, metric: Metric | None) -> PolicyRule:
    """The rule for another metric. A least ratio would not suit an error, which gets a gap."""
    if metric is not None and not (isinstance(metric, Share) and is_share_of_people(rule.metric)):
        # A limit in one unit means nothing in another.
        fresh = first_rule(metric)
        rule = replace(rule, **vars(fresh.limits))
    elif metric is not None and (metric.higher_is_worse or metric.two_sided):
        if rule.min_ratio is not None or metric.two_sided:
            gap = Settings.max_gap if rule.max_gap is None else rule.max_gap
            rule = replace(rule, min_ratio=None, max_gap=gap)
        if metric.two_sided:
            rule = replace(rule, max_ratio=None, max_harm_ratio=None)
    else:
        rule = replace(rule, max_ratio=None)
    return replace(rule, metric=name, failure_mode="")


def first_rule(metric: Metric) -> PolicyRule:
    """A rule to start from. Where only a gap in an amount will do, the user must give it."""
    rule = PolicyRule(metric=metric.name)
    if metric.two_sided or not metric.has_ratio:
        return replace(rule, max_gap=Settings.max_gap if metric.unit.is_share else None)
    if metric.higher_is_worse:
        return replace(rule, max_ratio=1 / Settings.min_ratio)
    # Four fifths of those who are spared would let a rare harm fall many times as often.
    harm = Settings.max_harm_ratio if metric.bad_event else None
    return replace(rule, min_ratio=Settings.min_ratio, max_harm_ratio=harm)


def presets_for(
    roles: Roles, metrics: Iterable[Metric], adjusted: Mapping[str, Any] | None = None
) -> dict[str, Preset]:
    """The presets for this kind of outcome.

    If the `adjusted` gap's options name factors, those that allocate something limit that gap too.
    """
    presets = PRESETS if roles.task is None else {roles.task: _starting_point(metrics)}
    rule = usual_rule(adjusted or {}, roles)
    if rule is None or rule.max_gap is None:
        return presets
    return {name: it if it.needs_truth else _also(it, rule) for name, it in presets.items()}


def _starting_point(metrics: Iterable[Metric]) -> Preset:
    leading = (first_rule(each) for each in metrics if each.leads and each.condition is None)
    rules = tuple(rule for rule in leading if rule.demand)
    about = "A rule for each main measure. No law sets these limits: change them to suit your case."
    return Preset("A starting point", about, lambda _: rules)


def _also(preset: Preset, rule: PolicyRule) -> Preset:
    about = f"{preset.about} The like-for-like gap is limited too."
    return Preset(preset.title, about, lambda roles: (*preset.rules(roles), rule))


def with_preset(
    rules: Iterable[PolicyRule], preset: Preset, others: Iterable[Preset], roles: Roles
) -> tuple[PolicyRule, ...]:
    """The rules after choosing a preset. Each that was written or changed by hand stays as it is.

    Those that one of the `others` gave, and that nobody touched, make way for the preset's own.
    """
    wanted = preset.rules(roles)
    stock = [rule for other in others for rule in other.rules(roles) if rule not in wanted]
    kept = [rule for rule in rules if rule not in stock]
    covered = {(rule.check, rule.metric) for rule in kept}
    merged = (*kept, *(rule for rule in wanted if (rule.check, rule.metric) not in covered))
    return wanted if all(rule in wanted for rule in merged) else merged


def _allocation(reason: str, failure_mode: str) -> tuple[PolicyRule, PolicyRule]:
    listed = PolicyRule(
        metric=SELECTION_RATE,
        min_ratio=Settings.min_ratio,
        max_harm_ratio=Settings.max_harm_ratio,
        reason=reason,
        failure_mode=failure_mode,
    )
    return listed, _searching(listed)


def _searching(rule: PolicyRule) -> PolicyRule:
    return replace(rule, check=SEARCH, max_harm_ratio=None, reason=_HIDDEN)


def _hiring(roles: Roles) -> tuple[PolicyRule, ...]:
    return _allocation(
        "The system allocates jobs, so groups are compared on how often they are selected.",
        "applicants of one group are selected less often",
    )


def _lending(roles: Roles) -> tuple[PolicyRule, ...]:
    listed, hidden = _allocation(
        "The system allocates credit, so groups are compared on how often they are approved.",
        "applicants of one group are declined more often",
    )
    error = PolicyRule(
        metric=hurtful_error(roles.adverse),
        max_gap=Settings.max_gap,
        reason="People who would repay should have the same chance, whatever their group.",
        failure_mode="creditworthy applicants of one group are declined more often",
    )
    return (listed, hidden) if roles.label is None else (listed, error, hidden)


def _service(roles: Roles) -> tuple[PolicyRule, ...]:
    rule = PolicyRule(
        metric="accuracy",
        max_gap=0.05,
        reason="The system serves everyone, so groups are compared on how often it errs.",
        failure_mode="the system errs more often for one group",
    )
    errors = ("false_negative_rate", "false_positive_rate")
    return (*(replace(rule, metric=name) for name in errors), _searching(rule))


PRESETS = {
    "hiring": Preset(
        "Hiring", "Every group is selected at least four fifths as often as its reference.", _hiring
    ),
    "lending": Preset(
        "Lending",
        "The same for approvals. Where repayment is known, wrong refusals are limited too.",
        _lending,
    ),
    "service": Preset(
        "Quality of service",
        "Each kind of mistake is at most 5 points more common in any group.",
        _service,
        needs_truth=True,
    ),
}
