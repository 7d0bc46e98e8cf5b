"""Something that FairVis noticed in the file, with the button that puts it right."""

from collections.abc import Callable, Mapping

import streamlit as st

from fairvis.views import text


def offer(key: str, sentence: str, actions: Mapping[str, Callable[[], None]]) -> None:
    said, buttons = st.columns([3, 1], gap="xsmall", vertical_alignment="center")
    with said:
        text.say(sentence, "info")
    with buttons, st.container(gap="xxsmall"):
        for number, (label, act) in enumerate(actions.items()):
            st.button(label, key=f"offer-{key}-{number}", on_click=act, width="stretch")
