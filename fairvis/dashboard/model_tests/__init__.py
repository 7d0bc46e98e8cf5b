"""The Model tests page: ask the model itself whether it treats the same person differently."""

from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from fairvis.analyses.model_tests.applicability import ACCESSES, FORMS, advice_sentence, advise
from fairvis.dashboard import shell, text
from fairvis.dashboard.data import opening
from fairvis.dashboard.model_tests import connecting, running, what_if
from fairvis.dashboard.widgets import bound
from fairvis.dashboard.workspace import Workspace

_PARTS = {"tests": "Run a test", "what-if": "What if", "chooser": "Which tests apply?"}
_MEDIA = "Test a model of images or speech"


def show(workspace: Workspace) -> None:
    st.title("Model tests", anchor=False)
    if not workspace.has_data:
        _start(workspace)
        return
    if workspace.draft.source is None:
        shell.link("media", _MEDIA)
        shell.need_population(workspace, "asks a model whether it treats people differently")
    answer = st.container()
    connecting.show(workspace)
    part = workspace.model_work().part
    st.segmented_control(
        "What would you like to do?",
        list(_PARTS),
        format_func=_PARTS.__getitem__,
        required=True,
        label_visibility="collapsed",
        **bound("model-part", part, lambda new: workspace.with_model(part=new)),
    )
    if part == "tests":
        running.show(workspace, answer)
    elif part == "what-if":
        what_if.show(workspace)
    else:
        _show_chooser(workspace)
    with st.container(horizontal=True, vertical_alignment="center"):
        shell.next_step(workspace, "model_tests")
        shell.link("media", _MEDIA)


def _start(workspace: Workspace) -> None:
    text.say("Ask a model whether it treats the same person differently.", "lead")
    opening.drop_zone(workspace, "First drop a spreadsheet of the people whom it decides on")
    text.say(
        "Then connect the model, as a file or an endpoint. From a notebook, "
        "fairvis.show(data, model=model) brings both.",
        "muted",
    )
    shell.link("data", "Open a file or a sample")
    shell.link("media", _MEDIA)


def _show_chooser(workspace: Workspace) -> None:
    """Three questions about the auditor's access, and the tests that it allows."""
    said = workspace.particulars
    has_truth = workspace.recipe.roles.has_truth if said.ground_truth is None else said.ground_truth

    def kept(name: str, value: object) -> dict[str, Any]:
        def store(answer: Any) -> None:
            workspace.particulars = replace(workspace.particulars, **{name: answer})

        return bound(f"chooser-{name}", value, store)

    questions, answer = st.columns([2, 3], gap="medium")
    with questions:
        st.radio(
            "What access do you have?",
            list(ACCESSES),
            index=None,
            format_func=ACCESSES.__getitem__,
            **kept("access", said.access or None),
        )
        st.radio(
            "Do you know what really happened to these people?",
            [True, False],
            format_func=lambda is_known: "Yes" if is_known else "No",
            horizontal=True,
            **kept("ground_truth", has_truth),
        )
        st.radio(
            "Which form of audit is it?",
            ["", *FORMS],
            format_func=lambda form: FORMS.get(form, "None of these: the owner gave me access"),
            disabled=not said.access,
            **kept("audit_form", said.audit_form),
        )
    with answer:
        if not said.access:
            text.say("Say what access you have, to see which tests apply.", "lead")
            return
        advice = advise(said.access, said.audit_form, has_truth)
        text.say(advice_sentence(advice), "lead")
        text.say("Your answers go into the audit report.", "muted")
        table = pd.DataFrame(
            {
                "Test": each.method.title,
                "Does it apply?": "✓ Yes" if each.obstacle is None else f"✕ No. {each.obstacle}",
                "Page": "Findings" if each.method.name in ("audit", "errors") else "This one",
            }
            for each in advice
        )
        st.table(table.set_index("Test"), border="horizontal")
