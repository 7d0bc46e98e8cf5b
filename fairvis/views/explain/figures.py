"""Putting the explanation's tables on the page."""

import pandas as pd
import streamlit as st

from fairvis.views import widgets


def numbers(frame: pd.DataFrame, name: str, label: str) -> None:
    """A chart's table and its download, one click away."""
    # Parts of an amount, unlike points, can be of any size.
    rounded = [] if "Part" in frame else list(frame.select_dtypes(float).columns)
    with st.expander(label):
        widgets.table(frame, name, dict.fromkeys(rounded, 1))
