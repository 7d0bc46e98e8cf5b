"""The day on which birth dates become ages."""

from contextlib import suppress
from datetime import date

import pandas as pd
import streamlit as st

from fairvis.core.errors import InputError
from fairvis.tables import dates
from fairvis.views.data import forms
from fairvis.views.widgets import bound
from fairvis.views.workspace import Workspace

_ORDERS = {
    dates.DAY_FIRST: "Day first: 03/04 is 3 April",
    dates.MONTH_FIRST: "Month first: 03/04 is March 4",
}


def ask(workspace: Workspace, frame: pd.DataFrame) -> list[str]:
    """Asks what ages need, and returns the protected columns that hold birth dates."""
    roles = workspace.recipe.roles
    births = [name for name in roles.protected if name in frame and dates.is_date(frame[name])]
    is_order_open = False
    try:
        workspace.bare_population()
    except InputError as error:
        is_order_open = error.option == "date_order"
    if births:
        _birth_dates(workspace, asks_order=is_order_open or roles.date_order is not None)
    return births


def _birth_dates(workspace: Workspace, *, asks_order: bool) -> None:
    roles = workspace.recipe.roles
    on = date.today()
    with suppress(InputError):
        on = dates.parse_day(roles.as_of or "", "as_of")
    day, order = st.columns(2)
    day.date_input(
        "Date of the decisions, for ages",
        min_value=date(1900, 1, 1),
        max_value=date(2100, 1, 1),
        format="YYYY-MM-DD",
        **bound("as-of", on, lambda on: workspace.change("roles", as_of=on and on.isoformat())),
    )
    if not asks_order:
        return
    with order:
        forms.pick_one(
            "Does the day or the month come first?",
            "date-order",
            _ORDERS,
            roles.date_order,
            lambda order: workspace.change("roles", date_order=order),
            names=_ORDERS,
        )
