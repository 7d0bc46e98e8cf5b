"""Dialogs that background work can wait for. A rerun of the page closes one, with all it holds."""

from collections.abc import Callable
from functools import wraps
from typing import Literal, ParamSpec

import streamlit as st

P = ParamSpec("P")

_KEY = "dialog-is-open"


def dialog(
    title: str, width: Literal["medium", "large"] = "medium"
) -> Callable[[Callable[P, None]], Callable[P, None]]:
    """Use this in place of `st.dialog`."""

    def decorate(draw: Callable[P, None]) -> Callable[P, None]:
        @st.dialog(title, width=width, on_dismiss=mark_closed)  # noqa: TID251
        @wraps(draw)
        def show(*args: P.args, **kwargs: P.kwargs) -> None:
            st.session_state[_KEY] = True
            draw(*args, **kwargs)

        return show

    return decorate


def is_open() -> bool:
    return _KEY in st.session_state


def mark_closed() -> None:
    st.session_state.pop(_KEY, None)
