"""The questions about a payroll: its columns of pay, the hours, and who the women and men are."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from fairvis.analyses.pay.options import LAW, NAME, UK
from fairvis.core.errors import InputError
from fairvis.core.roles import Roles
from fairvis.core.text import listed, money, quoted
from fairvis.dashboard import text
from fairvis.dashboard.data import forms
from fairvis.dashboard.widgets import bound
from fairvis.dashboard.workspace import Workspace
from fairvis.data.columns import as_categories, holds_numbers
from fairvis.data.pay.amounts import PayAmounts
from fairvis.data.pay.currency import currency_of, sign_of
from fairvis.data.pay.headers import PayColumn, is_overtime, kind_of
from fairvis.data.pay.sexes import is_named_as_sex, sexes_in
from fairvis.data.role_hints.pay import with_suggested_pay
from fairvis.data.table import DataTable
from fairvis.data.tasks.regression import REGRESSION
from fairvis.data.use_cases import OTHER, PAY

# A role → its label, and the words for its answers.
_TERMS = {
    "pay_as": (
        "Basic pay is",
        {"paid": "What was paid", "full-time": "A full-time salary", "hourly": "An hourly rate"},
    ),
    "pay_per": ("It is for", {"year": "A year", "month": "A month", "week": "A week"}),
    "hours_as": (
        "The hours are",
        {
            "paid": "Those paid for",
            "weekly": "Hours a week",
            "monthly": "Hours a month",
            "yearly": "Hours a year",
            "fte": "A share of full time",
        },
    ),
}
_PART_YEAR = {"keep": "Keep them, with their pay as it is", "leave-out": "Leave them out"}
_OF_PAY = (PayColumn.BASIC, PayColumn.TOTAL)
_MOST_SEXES = 12


def is_asked(roles: Roles) -> bool:
    """Whether these questions take the place of those about a decision."""
    return bool(roles.pay) or (roles.use_case == PAY.name and roles.decision is None)


def as_pay(roles: Roles, frame: pd.DataFrame) -> Roles | None:
    """If the audited amount is a column of pay, the roles that read it as a payroll's."""
    name = roles.decision
    is_amount = roles.task == REGRESSION.name and not (roles.pay or roles.has_truth)
    if not is_amount or name not in frame or kind_of(str(name)) not in _OF_PAY:
        return None
    return replace(with_suggested_pay(roles, frame, name), use_case=PAY.name)


def offer_payroll(workspace: Workspace, table: DataTable) -> None:
    roles = workspace.recipe.roles

    def read_as(paid: Roles) -> None:
        workspace.put(roles=paid)
        suggest_law(workspace)

    if (paid := as_pay(roles, table.frame)) is not None:
        forms.offer(
            "payroll",
            f"{quoted(roles.decision)} is compared as it is, with no bonuses and whatever the "
            "hours. A pay gap report needs it read as a payroll.",
            {"Read it as a payroll": partial(read_as, paid)},
        )


def suggest_law(workspace: Workspace) -> None:
    """For newly chosen pay: the UK's regulations if it is in pounds, unless she has named a law."""
    roles = workspace.recipe.roles
    if not roles.pay or LAW.name in workspace.options.get(NAME, {}):
        return
    with suppress(InputError):
        table = workspace.table()
        everyone = np.ones(len(table.frame), dtype=bool)
        if currency_of(table.frame, roles.pay, table.currencies, everyone) == "£":
            workspace.choose(NAME, law=UK)


def offer_overtime(workspace: Workspace) -> None:
    """The button that leaves overtime out under UK law, or counts it under the EU's."""
    roles = workspace.recipe.roles
    if _is_under_uk_law(workspace):
        names = tuple(filter(is_overtime, roles.variable_pay))
        wanted = tuple(name for name in roles.variable_pay if name not in names)
        label = f"Leave out {listed(names)}, as UK law asks"
    else:
        unused = _unused(workspace, workspace.table())
        names = tuple(c for c in unused if is_overtime(c) and kind_of(c) is PayColumn.VARIABLE)
        wanted = (*roles.variable_pay, *names)
        label = f"Count {listed(names)}, as EU law asks"
    if roles.pay and names:
        store = partial(workspace.change, "roles", variable_pay=wanted)
        st.button(text.plain(label), key="pay-overtime", on_click=store)


def as_money(rows: pd.DataFrame, roles: Roles, table: DataTable) -> pd.DataFrame:
    """The rows with their pay written as money, with the sign that the file shows."""
    shown = rows.astype(object)
    for name in (*roles.pay, *roles.variable_pay):
        if name in rows and pd.api.types.is_numeric_dtype(rows[name]):
            signs = table.currencies.get(name, frozenset())
            sign = sign_of(roles.currency or (min(signs) if len(signs) == 1 else ""))
            shown[name] = ["" if pd.isna(each) else money(each, sign) for each in rows[name]]
    return shown


def ask_pay(workspace: Workspace, table: DataTable) -> None:
    roles, numbers = workspace.recipe.roles, _numbers(workspace, table)

    def store_basic(names: tuple[str, ...]) -> None:
        rest = tuple(name for name in roles.variable_pay if name not in names)
        terms = {} if names[:1] == roles.pay[:1] else {"pay_as": None, "pay_per": None}
        workspace.change("roles", pay=names, variable_pay=rest, use_case=PAY.name, **terms)
        if not roles.pay:
            suggest_law(workspace)

    basic, variable = st.columns(2)
    with basic:
        forms.pick_many("Basic pay", "pay", numbers, roles.pay, store_basic, none="Choose a column")
    with variable:
        forms.pick_many(
            "Bonuses, overtime and allowances",
            "variable-pay",
            (name for name in numbers if name not in roles.pay),
            roles.variable_pay,
            lambda names: workspace.change("roles", variable_pay=names),
        )
    if roles.pay and (unused := _unused(workspace, table)):
        text.say(f"Not counted: {listed(unused)}.", "muted")
    if (error := _error(workspace)) is not None and error.option == "currency":
        st.text_input(
            "The real currency, such as EUR",
            **bound("currency", "", lambda x: workspace.change("roles", currency=x or None)),
        )
    if error is not None and error.option == "where":
        _ask_rows(workspace, error)
    if error is not None and error.options == ("known", "unknown"):
        _ask_code(workspace, error)
    other = replace(roles.undecided(), task=None, use_case=OTHER.name)
    with st.container(horizontal=True):
        offer_overtime(workspace)
        st.button("Audit another column instead", on_click=lambda: workspace.put(roles=other))


def ask_hours(workspace: Workspace, table: DataTable) -> None:
    roles = workspace.recipe.roles
    numbers = (c for c in _numbers(workspace, table) if c not in (*roles.pay, *roles.variable_pay))

    def store(name: str | None) -> None:
        workspace.change("roles", hours=name, hours_as=None, no_hours=False)

    forms.pick_one(
        "Hours, or the share of full time",
        "hours",
        sorted(numbers, key=lambda name: kind_of(name) is not PayColumn.HOURS),
        roles.hours,
        store,
        none="No column says",
        hide_label=True,
    )
    error = _error(workspace)
    if error is not None and "no_hours" in error.options:
        actions: dict[str, Callable[[], None]] = {}
        if error.choices:
            actions["Allow for hours"] = partial(store, error.choices[0])
        actions["Compare pay as it is"] = lambda: workspace.change("roles", no_hours=True)
        forms.offer("hours", str(error).rpartition(". ")[0] + ".", actions)
    elif roles.no_hours:
        text.say("Pay is compared as it is, so fewer hours count as lower pay.", "muted")


def ask_terms(workspace: Workspace, table: DataTable) -> None:
    """Each shows her answer or, failing that, what was worked out."""
    roles, amounts = workspace.recipe.roles, _amounts(workspace)

    def store(role: str, answer: str | None) -> None:
        workspace.change("roles", **{role: answer})

    asked = [role for role in _TERMS if role != "hours_as" or roles.hours is not None]
    for column, role in zip(st.columns(len(_TERMS)), asked, strict=False):
        label, names = _TERMS[role]
        with column:
            forms.pick_one(
                label,
                role.replace("_", "-"),
                names,
                getattr(roles, role) or (getattr(amounts.terms, role) if amounts else None),
                partial(store, role),
                none="Not known",
                names=names,
            )
    if amounts is not None:
        text.say(amounts.how, "muted")
    error = _error(workspace)
    if roles.part_year is not None or (error is not None and error.option == "part_year"):
        forms.pick_one(
            "Starters and leavers, who may be paid for only part of the period",
            "part-year",
            _PART_YEAR,
            roles.part_year,
            partial(store, "part_year"),
            none="Choose one",
            names=_PART_YEAR,
        )


def ask_sexes(workspace: Workspace, table: DataTable) -> None:
    roles, frame = workspace.recipe.roles, table.frame
    few = [c for c in roles.protected if c in frame and frame[c].nunique() <= _MOST_SEXES]
    if not few:
        return
    column = next(filter(is_named_as_sex, few), few[0])
    values, said = as_categories(frame[column]).values, {"women": roles.women, "men": roles.men}
    with suppress(InputError):
        if (sexes := sexes_in(column, values, roles)) is not None:
            said = {"women": sexes.women, "men": sexes.men}

    def store(role: str, chosen: tuple[str, ...]) -> None:
        others = {name: tuple(v for v in own if v not in chosen) for name, own in said.items()}
        workspace.change("roles", **others | {role: chosen})

    for place, role in zip(st.columns(2), said, strict=True):
        with place:
            forms.pick_many(
                text.plain(f"The {role} in {quoted(column)}"),
                role,
                values,
                said[role],
                partial(store, role),
                none="Choose one or more",
            )


def _ask_rows(workspace: Workspace, error: InputError) -> None:
    """Its choices are COLUMN=VALUE, for a currency or a year."""
    pairs = [each.partition("=") for each in error.choices if "=" in each]
    if pairs:
        column, where = pairs[0][0], workspace.recipe.roles.where
        forms.pick_one(
            text.plain(f"Keep only the rows where {quoted(column)} is"),
            "pay-rows",
            (value for _, _, value in pairs),
            None,
            lambda value: workspace.change("roles", where={**where, column: (value,)}),
        )


def _ask_code(workspace: Workspace, error: InputError) -> None:
    """Its choice is COLUMN=NUMBER, for a number that may mean not known."""
    column, _, value = error.choices[0].rpartition("=")

    def store(role: str) -> None:
        said = getattr(workspace.recipe.roles, role)
        workspace.change("roles", **{role: {**said, column: (*said.get(column, ()), value)}})

    answers = {"It is real": partial(store, "known"), "Not known": partial(store, "unknown")}
    forms.offer("pay-code", str(error), answers)


def _numbers(workspace: Workspace, table: DataTable) -> list[str]:
    """The columns of numbers, with those that are named as pay first."""

    def find(table: DataTable) -> list[str]:
        names = [name for name in table.frame.columns if holds_numbers(table.frame[name])]
        return sorted(names, key=lambda name: kind_of(name) not in (*_OF_PAY, PayColumn.VARIABLE))

    return workspace.once("columns of numbers", find, table)


def _unused(workspace: Workspace, table: DataTable) -> list[str]:
    """The columns of money that are no part of the pay that is compared."""
    roles = workspace.recipe.roles
    rest = (c for c in _numbers(workspace, table) if c not in (*roles.pay, *roles.variable_pay))
    return [name for name in rest if kind_of(name) not in (None, PayColumn.HOURS)]


def _is_under_uk_law(workspace: Workspace) -> bool:
    return bool(workspace.options.get(NAME, {}).get(LAW.name) == UK)


def _amounts(workspace: Workspace) -> PayAmounts | None:
    try:
        return workspace.population().pay
    except InputError:
        return None


def _error(workspace: Workspace) -> InputError | None:
    try:
        workspace.population()
    except InputError as error:
        return error
    return None
