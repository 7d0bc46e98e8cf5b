"""Asking the model from a page: in the background, once, and again if it fails."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

import streamlit as st

from fairvis.core.errors import InputError
from fairvis.core.progress import Progress
from fairvis.tables.population import Population
from fairvis.views import jobs
from fairvis.views.workspace import Workspace

T = TypeVar("T")


def result(
    workspace: Workspace, key: str, inputs: object, work: Callable[[Progress], T]
) -> T | None:
    """The result for these inputs. Until there is one, the page shows progress or the problem."""
    if not is_begun(workspace, key, inputs):
        begin(workspace, key, inputs, work)
    _, job = workspace.model_work().jobs[key]
    found: T | None = jobs.outcome(job, key)
    if not job.is_running and job.problem is not None:
        again = partial(begin, workspace, key, inputs, work)
        st.button("Try again", key=f"again-{key}", on_click=again)
    return found


def is_begun(workspace: Workspace, key: str, inputs: object) -> bool:
    return workspace.model_work().jobs.get(key, (None,))[0] == inputs


def begin(workspace: Workspace, key: str, inputs: object, work: Callable[[Progress], T]) -> None:
    begun = workspace.model_work().jobs
    if key in begun:
        begun[key][1].cancel()
    job = jobs.Job(work).start()
    workspace.with_model(jobs={**begun, key: (inputs, job)})


def has_failed(workspace: Workspace, key: str) -> bool:
    begun = workspace.model_work().jobs
    return key in begun and begun[key][1].problem is not None


def people(workspace: Workspace) -> Population | None:
    """The people, if a model that says yes or no can be asked about them."""
    try:
        population = workspace.bare_population()
    except InputError:
        return None
    return None if population.roles.task is not None else population
