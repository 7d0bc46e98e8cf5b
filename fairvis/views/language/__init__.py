"""The page Language models: put a test to a model, or open a saved run, and read what it found."""

from types import ModuleType

import streamlit as st

from fairvis.core.resources import app_folder
from fairvis.language.catalogue import TESTS, outcome_of
from fairvis.language.files import load_run
from fairvis.language.outcome import Outcome
from fairvis.language.swaps.scoring import SWAP
from fairvis.views import text
from fairvis.views.data import forms
from fairvis.views.language import (
    bbq,
    dialogue,
    evidence,
    results,
    running,
    state,
    swap,
    texts,
    trust,
    weat,
    winogender,
)
from fairvis.views.workspace import Workspace

# Test → the module with its form, `ask(workspace)`, and perhaps `more(workspace, outcome)`.
SECTIONS: dict[str, ModuleType] = {
    SWAP: swap,
    "bbq": bbq,
    "winogender": winogender,
    "trust": trust,
    "dialogue": dialogue,
    "texts": texts,
    "weat": weat,
}

RECORDED = app_folder() / "sample_data" / "language-run.json"


def show(workspace: Workspace) -> None:
    st.title("Language models", anchor=False)
    running.take_result(workspace)
    if (run := workspace.language.run) is None:
        _set_up(workspace)
    else:
        _read(workspace, outcome_of(run))


def _set_up(workspace: Workspace) -> None:
    test = state.chosen(workspace, "test", SWAP)
    text.say(TESTS[test].asks, "lead")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if len(SECTIONS) > 1:
            st.selectbox(
                "Test",
                list(SECTIONS),
                format_func=lambda name: TESTS[name].title,
                width=360,
                disabled=running.is_running(workspace),
                **state.field(workspace, "test", SWAP),
            )
        if not running.is_running(workspace):
            _openers(workspace)
    SECTIONS[test].ask(workspace)
    running.watch(workspace)
    if not running.is_running(workspace):
        with st.expander("Open a saved run", forms.has_refusal("llm-run")):
            forms.uploader(
                "Drop a run here", "llm-run", lambda file: state.show_run(workspace, load_run(file))
            )


def _openers(workspace: Workspace) -> None:
    if (last := workspace.language.last) is not None:
        st.button("Back to the last findings", on_click=state.show_run, args=(workspace, last))
    if RECORDED.is_file():
        st.button(
            "Look at a recorded run first",
            on_click=lambda: state.show_run(workspace, load_run(RECORDED)),
        )


def _read(workspace: Workspace, outcome: Outcome) -> None:
    # The key is for the script that brings a new result's top into view.
    with st.container(key="opens-at-top"):
        results.answer(outcome)
    with st.container(horizontal=True):
        st.button(
            "Another test",
            icon=":material/arrow_back:",
            on_click=state.show_run,
            args=(workspace, None),
        )
        results.downloads(outcome)
    more = getattr(SECTIONS.get(outcome.run.test), "more", lambda *_: None)
    results.show(outcome, lambda: more(workspace, outcome))
    evidence.show(workspace, outcome.run)
