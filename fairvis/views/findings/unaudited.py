"""Naming the columns that describe people and are not audited, with a button that adds them."""

import streamlit as st

from fairvis.reports.unaudited import unaudited, unaudited_sentence
from fairvis.tables.population import Population
from fairvis.tables.role_hints.people import people_offers, with_offers
from fairvis.views import text
from fairvis.views.workspace import Workspace


def show(workspace: Workspace, population: Population) -> None:
    if not (names := unaudited(population)):
        return

    def add() -> None:
        frame, protected = workspace.table().frame, population.roles.protected
        offers = people_offers(frame, protected, can_fold=population.census is None)
        named = [offer for offer in offers if not set(names).isdisjoint(offer.columns)]
        recipe = with_offers(workspace.recipe, named)
        workspace.put(roles=recipe.roles, cleaning=recipe.cleaning)

    said, button = st.columns([5, 1], gap="xsmall", vertical_alignment="center")
    with said:
        text.say(unaudited_sentence(population))
    # A policy names its own attributes, and adding one here would take it out of force.
    if workspace.draft.policy is None:
        label = "Audit it too" if len(names) == 1 else "Audit them too"
        button.button(label, key="audit-too", on_click=add, width="stretch")
