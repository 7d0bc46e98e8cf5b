"""Findings told in one line each, and the folds that such a line can open."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from secrets import token_hex

import streamlit as st
from markupsafe import Markup

from fairvis.core.blocks import Mark, Pairs, View
from fairvis.dashboard import shell
from fairvis.dashboard.figures import Figure
from fairvis.dashboard.workspace import Workspace
from fairvis.render.content import anchored
from fairvis.render.markup import button, tag

_ASKED = "fold-asked-for"
_REVEAL = """<script>/* %s */ setTimeout(() => {
  const summary = document.querySelector(".st-key-%s summary");
  summary?.focus({ preventScroll: true });
  summary?.scrollIntoView({ block: "start" });
}, 600)</script>"""


@dataclass(frozen=True)
class Fold:
    """`choices` are put in the session's state when a line opens it."""

    key: str
    label: str
    choices: Pairs = ()


@dataclass(frozen=True)
class Line:
    """Its one button leads to `target`: a view of another page, or a fold of this one.

    A `subject` stands in bold before the text.
    """

    text: str
    mark: Mark
    target: View | Fold | None
    subject: str = ""


def show(workspace: Workspace, lines: Iterable[Line], key: str, style: str) -> None:
    figure = Figure(key)

    def follow(target: View | Fold) -> None:
        if isinstance(target, View):
            shell.open_view(workspace, target)
        st.session_state.update({_ASKED: target.key, **dict(target.choices)})
        st.rerun()

    def item(line: Line) -> Markup:
        mark, target, action = line.mark, line.target, None
        subject = f"{line.subject}: " if line.subject else ""
        if target is not None:
            label = shell.TITLES[target.page] if isinstance(target, View) else "Show"
            action = button(label, figure.action(follow)(target), subject + line.text, is_main=True)
        symbol = tag("i", mark.symbol, role="img", aria_label=mark.words, title=mark.words)
        words = tag("p", tag("b", anchored(subject)), anchored(line.text))
        return tag("li", symbol, words, action, class_=f"{style} {mark.tone}")

    figure.show(tag("ul", *map(item, lines), class_="lines"))


def folded(fold: Fold, draw: Callable[[], object]) -> None:
    """A fold whose content is worked out only while it is open."""
    is_asked_for = st.session_state.get(_ASKED) == fold.key
    if is_asked_for:
        del st.session_state[_ASKED]
        st.session_state[fold.key] = True
    with (expander := st.expander(fold.label, key=fold.key, on_change="rerun")):
        if expander.open:
            draw()
        if is_asked_for:
            st.html(_REVEAL % (token_hex(4), fold.key), unsafe_allow_javascript=True)
