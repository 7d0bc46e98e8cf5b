"""The day on which birth dates become ages."""

from datetime import date

import numpy as np
import pandas as pd
import streamlit as st

from fairvis.core.errors import InputError
from fairvis.tables import ages
from fairvis.tables.decision_dates import find_decision_date
from fairvis.views import widgets
from fairvis.views.data import forms
from fairvis.views.workspace import Workspace


def ask(workspace: Workspace, frame: pd.DataFrame) -> list[str]:
    """Asks what ages need, and returns the protected columns that hold birth dates."""
    roles = workspace.recipe.roles
    if not (births := ages.births_in(frame, roles)):
        return births
    try:
        as_of, is_order_open = workspace.bare_population().roles.as_of, False
    except InputError as error:
        as_of, is_order_open = roles.as_of, error.option == "date_order"
    columns = find_decision_date(frame, roles, np.zeros(len(frame), dtype=int)).columns
    places = iter(st.columns(2))
    if columns:
        with next(places):
            forms.pick_one(
                "Ages are taken on the date in",
                "as-of-column",
                columns,
                as_of,
                lambda name: workspace.change("roles", as_of=name),
                none="Choose a column",
            )
    next(places).date_input(
        "Or on one day for everyone" if columns else "Date of the decisions, for ages",
        value=None,
        min_value=date(1900, 1, 1),
        max_value=date(2100, 1, 1),
        format="YYYY-MM-DD",
        **widgets.bound(
            "as-of",
            ages.day_in(roles),
            lambda day: workspace.change("roles", as_of=day and day.isoformat()),
        ),
    )
    if is_order_open or roles.date_order is not None:
        with next(places, st.container()):
            widgets.ask_date_order(
                widgets.bound(
                    "date-order",
                    roles.date_order,
                    lambda order: workspace.change("roles", date_order=order),
                )
            )
    return births
