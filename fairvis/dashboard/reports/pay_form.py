"""The questions of a pay gap report, which the Pay page asks too."""

from functools import partial
from typing import Any

import streamlit as st

from fairvis.analyses.pay.options import (
    BY,
    BY_NAME,
    EU,
    LAW,
    NAME,
    OPTIONS,
    WORDS,
    PayChoices,
    open_choices,
)
from fairvis.analyses.pay.workers import workers_of
from fairvis.core.errors import CannotRunError, InputError
from fairvis.core.options import Option, with_defaults
from fairvis.dashboard import option_fields
from fairvis.dashboard.data.pay import offer_overtime
from fairvis.dashboard.widgets import bound
from fairvis.dashboard.workspace import Workspace

_MOST_VALUES = 50


def chosen(workspace: Workspace) -> dict[str, Any]:
    return with_defaults(OPTIONS, workspace.options.get(NAME, {}))


def ask(workspace: Workspace) -> None:
    try:
        ask_law(workspace)
        ask_choices(workspace)
    except InputError:
        # The preview says what is wrong.
        return


def ask_law(workspace: Workspace) -> None:
    """The law, and the columns that it needs."""
    _choice(workspace, LAW)
    offer_overtime(workspace)
    if chosen(workspace)["law"] == EU:
        _field(workspace, BY)
    else:
        _ask_reduced_pay(workspace)
    if not workspace.recipe.roles.variable_pay:
        _field(workspace, BY_NAME["no_variable_pay"])


def ask_choices(workspace: Workspace) -> None:
    with st.expander("Choices that the law leaves open", expanded=_is_asking(workspace)):
        for option in open_choices(chosen(workspace)["law"]):
            _choice(workspace, option)


def _is_asking(workspace: Workspace) -> bool:
    """Whether the figures wait for one of the open choices."""
    try:
        workers_of(workspace.population(), PayChoices(**chosen(workspace)))
    except InputError as error:
        return error.option in ("zero_pay", "hourly_bonus")
    except CannotRunError:
        return False
    return False


def _ask_reduced_pay(workspace: Workspace) -> None:
    def store(column: str | None) -> None:
        workspace.choose(NAME, reduced_pay=column, reduced_pay_is=())

    population, column = workspace.population(), chosen(workspace)["reduced_pay"]
    option_fields.field(BY_NAME["reduced_pay"], population, column, store, "pay-reduced_pay")
    if column in population.frame:
        option, values = BY_NAME["reduced_pay_is"], population.attribute(column, ()).values
        given = [value for value in chosen(workspace)[option.name] if value in values]
        st.multiselect(
            option.label,
            list(dict.fromkeys([*values[:_MOST_VALUES], *given])),
            placeholder="A plain yes",
            **bound(f"pay-{option.name}-{column}", given, partial(_store, workspace, option)),
        )


def _store(workspace: Workspace, option: Option, value: Any) -> None:
    workspace.choose(NAME, **{option.name: value})


def _field(workspace: Workspace, option: Option) -> None:
    value, store = chosen(workspace)[option.name], partial(_store, workspace, option)
    option_fields.field(option, workspace.population(), value, store, f"pay-{option.name}")


def _choice(workspace: Workspace, option: Option) -> None:
    value, store = chosen(workspace)[option.name], partial(_store, workspace, option)
    st.radio(
        option.label,
        option.choices,
        index=None if value is None else 0,
        format_func=WORDS[option.name].__getitem__,
        **bound(f"pay-{option.name}", value, store),
    )
