"""On the Lending page: overruling what was worked out about the columns and the control groups."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import streamlit as st

from fairvis.analyses.lending.options import (
    CONTROL,
    MINORITY_SHARE,
    NAME,
    PRICE,
    PRODUCT,
    TRACT,
    TRACT_INCOME,
)
from fairvis.analyses.lending.review import Review
from fairvis.core.errors import InputError
from fairvis.core.text import column_words, joined
from fairvis.dashboard import text, widgets
from fairvis.dashboard.data import forms
from fairvis.dashboard.workspace import Workspace
from fairvis.data.loan_book import CHOICES, Basis, LoanBook, loan_book_of
from fairvis.data.loans.places import place_columns
from fairvis.data.population import Population

_PLACES = (TRACT, MINORITY_SHARE, TRACT_INCOME)


def chosen(workspace: Workspace) -> Mapping[str, Any]:
    return workspace.options.get(NAME, {})


def fit(workspace: Workspace, population: Population) -> bool:
    """Whether her choices suit this file, as last period's may not. If not, shows the way out."""
    try:
        loan_book_of(population, chosen(workspace))
    except InputError as error:
        if error.option not in CHOICES or not chosen(workspace).get(error.option):
            raise
        text.say(f"An earlier choice on this page does not fit the file. {error}", "problem")
        forget = partial(workspace.choose, NAME, **{error.option: None})
        st.button("Drop that choice", key="lending-drop-choice", on_click=forget)
        return False
    return True


def ask_groups(workspace: Workspace, review: Review) -> None:
    book = review.book
    with st.container(horizontal=True):
        for at, basis in enumerate(book.bases):
            _ask_control(workspace, book, basis, f"lending-control-{at}")
    forms.show_refusal(f"lending-{CONTROL.name}")
    _ask_columns(workspace, book, PRODUCT.name, PRODUCT.label, book.products.columns)
    text.say("These hold for pricing and the files to review too.", "muted")


def ask_prices(workspace: Workspace, review: Review) -> None:
    book = review.book
    _ask_columns(workspace, book, PRICE.name, PRICE.label, [p.name for p in book.prices])
    if book.prices:
        read = (f"{price.label} in {price.unit}" for price in book.prices)
        text.say(f"Read as: {joined(read)}.", "muted")


def ask_places(workspace: Workspace, review: Review) -> None:
    population = review.book.population
    found = place_columns(population.frame, chosen(workspace))
    for place, option in zip(st.columns(len(_PLACES)), _PLACES, strict=True):
        key, now = f"lending-{option.name}", found.get(option.name)
        store = partial(_store, workspace, population, option.name)
        with place:
            forms.pick_one(option.label, key, _free(population), now, store, none="None")
            forms.show_refusal(key)


def _ask_control(workspace: Workspace, book: LoanBook, basis: Basis, key: str) -> None:
    def store(label: str) -> None:
        lines = chosen(workspace).get(CONTROL.name) or ()
        others = [line for line in lines if not line.startswith(f"{basis.name}=")]
        _store(workspace, book.population, CONTROL.name, (*others, f"{basis.name}={label}"))

    st.selectbox(
        text.plain(f"Control group for {column_words(basis.name)}"),
        [label for at, label in enumerate(basis.labels) if at not in basis.apart],
        **widgets.bound(key, basis.labels[basis.control], store),
    )


def _ask_columns(
    workspace: Workspace, book: LoanBook, name: str, label: str, now: Sequence[str]
) -> None:
    key, store = f"lending-{name}", partial(_store, workspace, book.population, name)
    forms.pick_many(label, key, _free(book.population), now, store, none="Choose columns")
    forms.show_refusal(key)


def _free(population: Population) -> list[str]:
    return [name for name in population.frame.columns if name not in population.roles.protected]


def _store(workspace: Workspace, population: Population, name: str, value: object) -> None:
    """A choice that the file cannot bear is refused beside its control, and changes nothing."""

    def store() -> None:
        loan_book_of(population, {**chosen(workspace), name: value})
        workspace.choose(NAME, **{name: value})

    forms.attempt(f"lending-{name}", store)
