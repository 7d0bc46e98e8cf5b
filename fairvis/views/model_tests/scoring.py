"""Having a model make the decisions that a file lacks."""

from dataclasses import replace
from functools import partial

import streamlit as st

from fairvis.core.errors import InputError
from fairvis.core.text import quoted
from fairvis.models import scoring
from fairvis.models.inputs import inputs_of
from fairvis.models.model import Model, UnansweredError
from fairvis.tables.table import Table
from fairvis.views import text
from fairvis.views.model_tests import asking, mediator
from fairvis.views.work.model import OUTDATED
from fairvis.views.workspace import Workspace


def show(workspace: Workspace) -> None:
    if (opened := workspace.opened()) is not None and opened.is_large:
        text.say("To score data this large, run fairvis audit with --model.", "info")
    elif (model := workspace.model(for_scoring=True)) is not None:
        try:
            _score(workspace, model, workspace.table())
        except InputError as error:
            text.problem(error)


def _score(workspace: Workspace, model: Model, table: Table) -> None:
    if (earlier := workspace.draft.scored) is not None:
        table = earlier.removed_from(table)
    roles = scoring.without_decision(workspace.recipe.roles)
    inputs = (model, workspace.draft)
    if not model.is_interactive:
        people = scoring.undecided(table, roles, workspace.recipe.wording)
        rows = model.beside(people).as_sent(inputs_of(people))
        if model.cost(rows):
            mediator.show(workspace, UnansweredError(rows), "scoring-mediator", model)
            return
    work = partial(scoring.score, model, table, roles)
    if not asking.is_begun(workspace, "scoring", inputs):
        begin = partial(asking.begin, workspace, "scoring", inputs, work)
        if workspace.has_outdated_scores:
            text.say(OUTDATED.text, "warning")
        st.button("Score everyone", type="primary", on_click=begin)
        does = "adds" if earlier is None else "replaces"
        text.say(
            f"This {does} the column {quoted(scoring.COLUMN)}. Your file is not changed.", "muted"
        )
        return
    if (scored := asking.result(workspace, "scoring", inputs, work)) is not None:
        wording = replace(workspace.recipe.wording, yes="", no="").filled_from(scoring.WORDS)
        recipe = replace(workspace.recipe, roles=scored.roles(roles), wording=wording)
        scored = replace(scored, reading=recipe.reading)
        made = {**workspace.model_work().scored_with, scored: workspace.scoring_basis()}
        workspace.with_model(jobs={}, scored_with=made)
        workspace.revise(replace(workspace.draft, recipe=recipe, scored=scored))
        st.rerun()
