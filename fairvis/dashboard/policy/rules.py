"""A policy's rules, each as a small form."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairvis.analyses.model_tests.catalogue import PROBES
from fairvis.analyses.model_tests.space import space_of
from fairvis.core.errors import InputError
from fairvis.core.options import Option
from fairvis.core.roles import Roles
from fairvis.core.settings import SETTING_OPTIONS
from fairvis.dashboard import option_fields, text, widgets
from fairvis.dashboard.model_tests.options import ask_menus, has_menus
from fairvis.dashboard.policy import editing
from fairvis.dashboard.workspace import Workspace
from fairvis.data.population import Population
from fairvis.governance.adjusted_rule import REPLACED_CHECKS, gap_unit, in_new_unit, usual_rule
from fairvis.governance.kinds import every_kind
from fairvis.governance.presets import first_rule, for_check, on_metric
from fairvis.metrics.catalogue import is_share_of_people, unit_of
from fairvis.metrics.metric import Metric, metric_title
from fairvis.study.legitimate import LOG
from fairvis.study.policy import ADJUSTED, GROUP, SEARCH, PolicyRule
from fairvis.study.rules import RuleKind

_LIMITS = {
    "min_ratio": "Least ratio to the reference",
    "max_gap": "Greatest gap, where 0.1 is ten points",
    "max_ratio": "Greatest ratio to the reference",
    "max_harm_ratio": "A rare harm: most times as often",
    "min_value": "Least value",
    "max_value": "Greatest value",
}
_IF_OPEN = {"block": "Block the release", "warn": "Only warn"}
_REMOVED = "rules-removed"
Bind = Callable[..., dict[str, Any]]


def show(workspace: Workspace, roles: Roles) -> None:
    policy = workspace.policy_work.policy
    if not policy.rules:
        text.say("Choose what the system does, above, or add a rule of your own.", "muted")
    metrics = editing.known_metrics(workspace, roles)
    for index, rule in enumerate(policy.rules):
        # The key keeps a rule open while its title changes.
        key = f"rule-{index}--{st.session_state.get(_REMOVED, 0)}"
        title = f"{index + 1}. {_in_brief(rule, metrics.get(rule.metric))}"
        with st.expander(text.plain(title), key=key):
            _form(workspace, index, rule, roles)
    first = next(iter(metrics.values()), None)
    new = PolicyRule() if first is None else first_rule(first)
    st.button(
        "Add a rule",
        icon=":material/add:",
        on_click=partial(editing.edit_rule, workspace, len(policy.rules), new),
    )


def _in_brief(rule: PolicyRule, metric: Metric | None) -> str:
    """A folded rule's title, which also says what makes it more lenient."""
    parts = [f"{rule.title_on(metric)}: {rule.demand}"]
    if rule.depth == 1:
        parts.append("Each attribute alone")
    if rule.inconclusive == "warn":
        parts.append("Only sure failures block")
    return ". ".join(parts)


def _in_words(option: object) -> str:
    if isinstance(option, dict):
        return "; ".join(f"{name} {_in_words(each)}" for name, each in option.items())
    return ", ".join(map(str, option)) if isinstance(option, list) else str(option)


def _form(workspace: Workspace, index: int, rule: PolicyRule, roles: Roles) -> None:
    def bind(name: str, value: object, change: Callable[[PolicyRule, Any], PolicyRule]) -> Any:
        def store(new: object) -> None:
            # Looked up afresh: two fields can change in one step.
            editing.edit_rule(
                workspace, index, change(workspace.policy_work.policy.rules[index], new)
            )

        return widgets.bound(f"rule-{index}-{name}", value, store)

    def field(name: str) -> Any:
        return bind(name, getattr(rule, name), lambda old, new: replace(old, **{name: new}))

    metrics = editing.known_metrics(workspace, roles)
    titles = {name: each.title for name, each in metrics.items()}
    first, second = st.columns(2)
    kinds = dict(every_kind())
    kind = kinds[rule.check]
    first.selectbox(
        "What is tested?",
        [check for check in kinds if check not in REPLACED_CHECKS or check == rule.check],
        format_func=lambda check: kinds[check].title,
        **bind("check", rule.check, partial(_for_check, workspace, roles)),
    )
    if rule.check != ADJUSTED and (kind.metrics is None or len(kind.metrics) > 1):
        second.selectbox(
            "What is measured?",
            list(
                dict.fromkeys(
                    [*(metrics if kind.metrics is None else ("", *kind.metrics)), rule.metric]
                )
            ),
            format_func=lambda name: titles.get(name) or metric_title(name) or "Each of them",
            **bind(
                "metric", rule.metric, lambda old, name: on_metric(old, name, metrics.get(name))
            ),
        )
    if kind.metrics is None and "min_ratio" in kind.limits:
        _limits(rule, metrics.get(rule.metric), field, bind)
    elif rule.check == ADJUSTED:
        _gap_limit(second, rule, bind)
    else:
        for column, name in zip(st.columns(len(kind.limits)), kind.limits, strict=True):
            column.number_input(
                "Greatest gap"
                if name == "max_gap" and not unit_of(rule.metric).is_share
                else _LIMITS[name],
                value=None,
                format="%g",
                placeholder="No limit",
                **_as_float(field(name)),
            )
    if kind.scope:
        text.say(f"For {kind.scope}.", "muted")
    _options(workspace, index, kind, roles)
    first, second = st.columns(2)
    first.number_input(
        SETTING_OPTIONS["depth"].label,
        1,
        help="1 judges women and Black applicants. 2 also judges Black women.",
        **bind(
            "depth",
            workspace.policy_work.policy.depth_of(rule),
            lambda old, n: replace(old, depth=n),
        ),
    )
    second.selectbox(
        "When it is too early to tell",
        list(_IF_OPEN),
        format_func=_IF_OPEN.__getitem__,
        help="A group that is surely outside the limit always blocks.",
        **field("inconclusive"),
    )
    if rule.check == SEARCH:
        st.toggle("Search the other usable columns too", **field("with_features"))
    st.text_input("Why this measure, and this limit?", **field("reason"))
    st.text_input("Which law or standard does it serve, if any?", **field("obligation"))
    st.button(
        "Remove this rule",
        key=f"remove-rule-{index}-{editing.key_of(workspace.policy_work.policy.rules)}",
        type="tertiary",
        icon=":material/delete:",
        on_click=partial(_remove, workspace, index, rule),
    )


def _for_check(workspace: Workspace, roles: Roles, rule: PolicyRule, check: str) -> PolicyRule:
    """The rule for another check. The like-for-like gap starts from the factors on Findings."""
    usual = usual_rule(workspace.options.get(ADJUSTED, {}), roles)
    if usual is not None and usual.check == check:
        return replace(usual, inconclusive=rule.inconclusive)
    return in_new_unit(for_check(rule, check), roles)


def _remove(workspace: Workspace, index: int, rule: PolicyRule) -> None:
    """The rules then fold, or the next one's button would move under a second click."""
    if workspace.policy_work.policy.rules[index : index + 1] == (rule,):
        editing.edit_rule(workspace, index, None)
        st.session_state[_REMOVED] = st.session_state.get(_REMOVED, 0) + 1


def _options(workspace: Workspace, index: int, kind: RuleKind, roles: Roles) -> None:
    """A widget for each of the rule's options. A value that no widget can hold is said in words."""
    rule, population = workspace.policy_work.policy.rules[index], None
    if kind.options and workspace.draft.source is not None:
        with suppress(InputError):
            population = workspace.bare_population()

    def store(name: str, value: Any) -> None:
        latest = workspace.policy_work.policy.rules[index]
        chosen = {**latest.options, name: list(value) if isinstance(value, tuple) else value}
        kept = {name: each for name, each in chosen.items() if each not in (None, [], "")}
        editing.edit_rule(workspace, index, in_new_unit(replace(latest, options=kept), roles))

    untold = dict(rule.options)
    for option in kind.options:
        if option is LOG and roles.task is None and not rule.options.get(LOG.name):
            untold.pop(LOG.name, None)
            continue
        is_plain = option.name in kind.option_types and option.name not in kind.tables
        # An option may share its name with one of the rule's own keys, such as depth.
        name = f"option-{option.name}" if hasattr(rule, option.name) else option.name
        key, keep = f"rule-{index}-{name}", partial(store, option.name)
        if is_plain and _option(option, rule, population, keep, key):
            untold.pop(option.name, None)
    for name, value in untold.items():
        text.say(f"{metric_title(name)}: {_in_words(value)}.", "muted")


def _option(
    option: Option,
    rule: PolicyRule,
    population: Population | None,
    store: option_fields.Store,
    key: str,
) -> bool:
    """Draws the option's widget, and says whether that could be done."""
    value = rule.options.get(option.name, option.default)
    if value is not None and option.unmet(value):
        return False
    if option.form == "lines":
        value = option.checked(value)
    if population is None:
        if option.form in ("column", "columns"):
            return False
        option_fields.plain_field(option, value, store, key)
    elif rule.check in PROBES and has_menus(option):
        ask_menus(option, space_of(population), value, store, key)
    else:
        option_fields.field(option, population, value, store, key)
    return True


def _limits(rule: PolicyRule, metric: Metric | None, field: Bind, bind: Bind) -> None:
    first, second, third = st.columns(3, vertical_alignment="bottom")
    unset: dict[str, Any] = {"value": None, "placeholder": "No limit"}
    is_error = metric is not None and metric.higher_is_worse
    if rule.max_ratio is not None or (is_error and rule.min_ratio is None):
        first.number_input(
            _LIMITS["max_ratio"],
            1.0,
            step=0.05,
            help="1.25 lets a group's figure be a quarter higher than its reference's.",
            **unset,
            **_as_float(field("max_ratio")),
        )
    else:
        first.number_input(
            _LIMITS["min_ratio"],
            0.0,
            1.0,
            step=0.05,
            disabled=metric is not None and metric.two_sided and rule.min_ratio is None,
            help="0.8 is the four-fifths rule. It suits only measures on which more is better.",
            **unset,
            **_as_float(field("min_ratio")),
        )
    _gap_limit(second, rule, bind)
    is_rare = is_share_of_people(rule.metric) or rule.max_harm_ratio is not None
    if rule.check == GROUP and is_rare:
        third.number_input(
            _LIMITS["max_harm_ratio"],
            1.0,
            step=0.5,
            help="16% refused against 2% passes the four-fifths rule, yet is eight times as often.",
            **unset,
            **_as_float(field("max_harm_ratio")),
        )


def _gap_limit(place: DeltaGenerator, rule: PolicyRule, bind: Bind) -> None:
    unit = gap_unit(rule, unit_of(rule.metric))
    name = "points" if unit.is_share else "the measure’s own unit"

    def changed(old: PolicyRule, gap: float | None) -> PolicyRule:
        return replace(old, max_gap=None if gap is None else round(gap / unit.scale, 10))

    shown = None if rule.max_gap is None else round(rule.max_gap * unit.scale, 8)
    place.number_input(
        f"Greatest gap, in {'percent' if rule.options.get(LOG.name) else name}",
        0.0,
        100.0 if unit.is_share else None,
        step=1.0,
        value=None,
        placeholder="No limit",
        **_as_float(bind("max_gap", shown, changed)),
    )


def _as_float(binding: dict[str, Any]) -> dict[str, Any]:
    """A file may say 2 where the widget needs 2.0."""
    if (value := st.session_state[binding["key"]]) is not None:
        st.session_state[binding["key"]] = float(value)
    return binding
