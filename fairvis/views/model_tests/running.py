"""Choosing a test, running it in the background, and showing what came of it."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairvis.core.progress import Progress
from fairvis.models.model import UnansweredError
from fairvis.probes.bench import bench_for
from fairvis.probes.catalogue import PROBES, run_probe
from fairvis.probes.outcome import Outcome
from fairvis.probes.probe import Probe
from fairvis.tables.file_doubts import FileDoubt
from fairvis.views import jobs, shell, text, widgets
from fairvis.views.model_tests import mediator, options, results
from fairvis.views.work.testing import Run
from fairvis.views.workspace import Workspace


def show(workspace: Workspace, answer: DeltaGenerator) -> None:
    """`answer` is the place at the top of the page for the sentence that sums it up."""
    probe, model = PROBES[workspace.testing.test], workspace.model()
    if model is None and workspace.recipe.roles.decision is None:
        with answer:
            text.say("This file has no decisions. Connect the model, and it can be tested.", "lead")
        return
    population = shell.need_population(workspace, "tests a model", bare=True)
    with st.container(border=True):
        _choose_test(workspace)
        choices = options.ask(workspace, population, probe)
        run = _current(workspace, probe, choices)
        lacks_model = probe.needs_model and model is None
        st.button(
            "Run the test",
            type="primary",
            icon=":material/play_arrow:",
            disabled=lacks_model or (run is not None and run.job.is_running),
            on_click=partial(_start, workspace, probe),
        )
    found = None if run is None else jobs.outcome(run.job, "model-test")
    with answer:
        if isinstance(found, Outcome):
            with st.container(key="opens-at-top"):
                text.say(_lead(found), "lead")
                text.say(" ".join(found.answer[1:]))
        elif lacks_model:
            text.say("Connect the model, to ask it whether it treats people differently.", "lead")
            text.say("Without one, you can still compare two columns of decisions.", "muted")
        elif found is None:
            text.say(probe.asks, "lead")
    if isinstance(found, Outcome):
        results.show(workspace, found)
    elif found is not None and model is not None:
        mediator.show(workspace, found)
        if not model.cost(found.rows):
            _start(workspace, probe)
            st.rerun()


def _lead(outcome: Outcome) -> str:
    """The check's figures, and the button that settles it, stand just below."""
    lead = outcome.answer[0]
    for doubt in outcome.doubts:
        if doubt.code == FileDoubt.OTHER_MODEL:
            short = "This model does not give the file's own decisions: see the warning below."
            lead = lead.replace(doubt.reason, short)
    return lead


def _choose_test(workspace: Workspace) -> None:
    def choose(name: str) -> None:
        workspace.testing = replace(workspace.testing, test=name, first_pair=0)

    st.selectbox(
        "Test",
        list(PROBES),
        format_func=lambda name: f"{PROBES[name].title}: {PROBES[name].asks}",
        **widgets.bound("model-test", workspace.testing.test, choose),
    )


def _current(workspace: Workspace, probe: Probe, choices: Mapping[str, Any]) -> Run | None:
    """The test's run, unless the people, the model or the choices have changed since."""
    run = workspace.testing.runs.get(probe.name)
    if run is None or (run.subject, run.choices) == (workspace.under_test(), choices):
        return run
    run.job.cancel()
    return None


def _start(workspace: Workspace, probe: Probe) -> None:
    population, model, settings = workspace.bare_population(), workspace.model(), workspace.settings
    choices = options.chosen(workspace, probe)
    given = {name: value for name, value in choices.items() if name != "budget"}
    second = options.second_model(workspace, probe)
    for each in (model, *second.values()):
        if each is not None:
            each.may_have_changed()

    def work(progress: Progress) -> Outcome | UnansweredError:
        bench = bench_for(population, model, settings, choices["budget"], None, progress)
        try:
            return run_probe(probe, bench, given | second)
        except UnansweredError as unanswered:
            return unanswered

    run, testing = Run(workspace.under_test(), choices, jobs.Job(work).start()), workspace.testing
    workspace.testing = replace(testing, runs={**testing.runs, probe.name: run}, first_pair=0)
