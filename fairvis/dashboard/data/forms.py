"""The Data page's kinds of control, each tied to the workspace."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

import streamlit as st

from fairvis.core.errors import InputError
from fairvis.dashboard import messages, text
from fairvis.dashboard.widgets import bound
from fairvis.data.reading.source import Upload

T = TypeVar("T")


def pick_one(
    label: str,
    key: str,
    options: Iterable[T],
    value: T | None,
    store: Callable[[Any], object],
    *,
    none: str = "Choose one",
    names: Mapping[T, str] | None = None,
    help: str | None = None,
    hide_label: bool = False,
) -> None:
    """A choice that can be left open. `none` says what that means."""
    options = list(options)
    st.selectbox(
        label,
        options,
        index=None,
        format_func=lambda option: (names or {}).get(option, str(option)),
        placeholder=none,
        help=help,
        label_visibility="collapsed" if hide_label else "visible",
        **bound(key, value if value in options else None, store),
    )


def pick_many(
    label: str,
    key: str,
    options: Iterable[str],
    values: Sequence[str],
    store: Callable[[tuple[str, ...]], object],
    *,
    none: str = "None",
    hide_label: bool = False,
    wrap: bool | None = None,
    words: Mapping[str, str] | None = None,
) -> None:
    """Answers that the table lacks stay in the list, so that they can be seen and removed."""
    st.multiselect(
        label,
        list(dict.fromkeys([*options, *values])),
        format_func=lambda option: (words or {}).get(option, option) or "(blank)",
        placeholder=none,
        label_visibility="collapsed" if hide_label else "visible",
        wrap=wrap,
        **bound(key, list(values), lambda chosen: store(tuple(chosen))),
    )


def uploader(label: str, key: str, use: Callable[[Upload], object]) -> None:
    """A drop zone that hands its file on, and is then empty again."""
    turn = st.session_state.setdefault(f"{key}-turn", 0)

    def hand_on() -> None:
        if (file := st.session_state[f"{key}-{turn}"]) is not None:
            st.session_state[f"{key}-turn"] += 1
            with st.spinner("Reading the file…"):
                attempt(key, lambda: use(Upload(file.name, file.getvalue())))

    # One block, with or without a message: a panel that moves down the page is drawn anew, closed.
    with st.container():
        st.file_uploader(label, key=f"{key}-{turn}", on_change=hand_on)
        show_refusal(key)


def attempt(key: str, act: Callable[[], object]) -> None:
    """Run a callback. If it refuses, the reason shows where `show_refusal` is called."""
    messages.drop(f"{key}-refusal")
    try:
        act()
    except InputError as error:
        messages.put(f"{key}-refusal", str(error))


def has_refusal(key: str) -> bool:
    return messages.get(f"{key}-refusal") is not None


def show_refusal(key: str) -> None:
    if refusal := messages.get(f"{key}-refusal"):
        text.say(refusal, "problem")


def notify(notice: str) -> None:
    messages.put("notice", notice)


def show_notice() -> None:
    with st.container():
        if notice := messages.get("notice"):
            text.say(notice, "info")


def with_entry(mapping: Mapping[str, T], name: str, value: T | None) -> dict[str, T]:
    """A copy in which `name` has this value, or is absent if that is None."""
    others = {key: item for key, item in mapping.items() if key != name}
    return others if value is None else {**mapping, name: value}


def offer(key: str, sentence: str, actions: Mapping[str, Callable[[], None]]) -> None:
    """Something that FairVis noticed in the file, with the buttons that put it right."""
    said, buttons = st.columns([3, 1], gap="xsmall", vertical_alignment="center")
    with said:
        text.say(sentence, "info")
    with buttons, st.container(gap="xxsmall"):
        for number, (label, act) in enumerate(actions.items()):
            st.button(label, key=f"offer-{key}-{number}", on_click=act, width="stretch")
