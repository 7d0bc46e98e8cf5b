"""Choosing the factors that may rightly count, and how each is read. Several pages show this."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import streamlit as st

from fairvis.analyses.adjusted.options import NAME
from fairvis.core.arrays import Floats
from fairvis.core.blocks import Presentation
from fairvis.core.errors import InputError
from fairvis.core.text import column_words, columns_in_words, listed, number, quoted
from fairvis.dashboard import text, widgets
from fairvis.dashboard.data import forms
from fairvis.dashboard.workspace import Workspace
from fairvis.data.attributes import make_attribute
from fairvis.data.bands import parse_edges
from fairvis.data.population import Population
from fairvis.data.role_hints.factors import likely_factors, usable_factors
from fairvis.data.tasks.regression import REGRESSION
from fairvis.data.use_cases import LENDING, PAY
from fairvis.models.fitted.adjusted.factors import factors_of, is_named_as_code
from fairvis.study.legitimate import LEGITIMATE, LOG, legitimate_in_policy

QUESTION = LEGITIMATE.label
_READINGS = {"number": "As a number", "bands": "In bands", "categories": "Each value apart"}
_MOST_APART = 200


def chosen(workspace: Workspace) -> tuple[str, ...]:
    """The factors in force: the policy's if it names any, and otherwise her own."""
    own = workspace.options.get(NAME, {}).get(LEGITIMATE.name)
    return _of_policy(workspace) or LEGITIMATE.checked(own)


def choose(workspace: Workspace, **options: object) -> None:
    """Change the adjusted gap's options. The last runs go, so that no report takes those."""
    workspace.choose(NAME, **options)
    for name in (NAME, LENDING.name):
        workspace.keep(name, "", None)


def ask(
    workspace: Workspace,
    population: Population,
    *,
    show_label: bool = False,
    placeholder: str = "Choose columns, to compare people who are alike in them",
) -> tuple[str, ...]:
    """Draw the picker, with the likely factors on offer, and give those in force."""
    names = chosen(workspace)
    if _of_policy(workspace):
        named = listed(map(column_words, names), most=30)
        text.say(f"The policy in force names them: {named}.", "muted")
        return names
    usable = usable_factors(population)
    if not usable and not names:
        text.say("This file has no other facts about each person to allow for.", "muted")
        return ()
    store = partial(_store, workspace, population)
    likely = () if names else likely_factors(population)
    words = [column_words(name) for name in likely]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        forms.pick_many(
            QUESTION,
            "factors",
            usable,
            names,
            store,
            none=placeholder,
            hide_label=not show_label,
            wrap=True,
            words=columns_in_words(dict.fromkeys((*usable, *names))),
        )
        if likely:
            st.button(
                text.plain(f"Allow for {listed(words, most=4 if len(likely) == 4 else 3)}"),
                key="likely-factors",
                help=text.plain(f"The usual ones: {listed(words, most=30)}. You can change them."),
                on_click=store,
                args=(likely,),
            )
    return names


def ask_readings(workspace: Workspace, population: Population, names: Sequence[str]) -> None:
    """For each factor that holds numbers: as a number, in bands, or each value apart."""
    numeric = [n for n in names if n in population.frame and _amounts(population, n) is not None]
    if not numeric:
        return
    if workspace.draft.policy is not None:
        text.say("The policy in force sets how columns are read.", "muted")
        return
    for name in numeric:
        _ask_reading(workspace, population, name)


def say_result(said: Presentation) -> None:
    """The adjusted answer in one sentence, to stand under a headline that allows for nothing."""
    text.say(said.answer[0], "info")


def can_take_log(population: Population) -> bool:
    """Whether the outcome is an amount, and above zero for everyone."""
    roles = population.roles
    if roles.task != REGRESSION.name or roles.decision is None:
        return False
    amounts = _amounts(population, roles.decision)
    return amounts is not None and bool((amounts > 0).all())


def _of_policy(workspace: Workspace) -> tuple[str, ...]:
    return () if workspace.draft.policy is None else legitimate_in_policy(workspace.study())


def _store(workspace: Workspace, population: Population, names: tuple[str, ...]) -> None:
    """Pay starts on its logarithm. That is stored with the factors, so that a report agrees."""
    options: dict[str, object] = {LEGITIMATE.name: names}
    is_open = LOG.name not in workspace.options.get(NAME, {})
    if is_open and population.roles.use_case == PAY.name and can_take_log(population):
        options[LOG.name] = True
    choose(workspace, **options)


def _amounts(population: Population, name: str) -> Floats | None:
    """The column's distinct numbers, however it is read now. None if it holds words."""

    def find() -> Floats | None:
        amounts = make_attribute(population.distinct(name)).amounts
        return None if amounts is None else np.unique(amounts[~np.isnan(amounts)])

    return population.derive(("distinct amounts", name), find)


def _ask_reading(workspace: Workspace, population: Population, name: str) -> None:
    amounts, bands = _amounts(population, name), workspace.recipe.roles.bands
    assert amounts is not None
    edges, key = bands.get(name), f"factor-bands-{name}"
    try:
        now = factors_of(population, [name])[0].reading
    except InputError:
        # The result's place says why.
        return

    def store(new: tuple[float, ...] | None) -> None:
        workspace.change("roles", bands=forms.with_entry(workspace.recipe.roles.bands, name, new))

    def read(reading: str) -> None:
        first = population.attribute(name).edges or (float(amounts[len(amounts) // 2]),)
        store({"number": None, "bands": first, "categories": ()}[reading])

    is_possible = {
        "number": not is_named_as_code(name) and name not in population.roles.ordered,
        "bands": True,
        "categories": len(amounts) <= _MOST_APART,
    }
    readings = [each for each in _READINGS if is_possible[each] or each == now]
    st.selectbox(
        text.plain(f"Read {quoted(column_words(name))}"),
        readings,
        format_func=_READINGS.__getitem__,
        **widgets.bound(f"factor-reading-{name}", now, read),
    )
    if edges:
        st.text_input(
            text.plain(f"Bands of {quoted(column_words(name))} begin at"),
            **widgets.bound(
                key,
                ", ".join(map(number, edges)),
                lambda typed: forms.attempt(key, lambda: store(parse_edges(typed))),
            ),
        )
        forms.show_refusal(key)
