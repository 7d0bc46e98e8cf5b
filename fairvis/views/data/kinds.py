"""What kind of outcome it is, and the questions that follow when it is no yes or no."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

import pandas as pd
import streamlit as st

from fairvis.core.errors import InputError
from fairvis.core.text import listed
from fairvis.reports import live_counts
from fairvis.tables import direction, role_hints
from fairvis.tables.table import Table
from fairvis.tables.tasks import TASKS
from fairvis.tables.tasks.multiclass import MULTICLASS, tiers_of
from fairvis.tables.tasks.ranking import RANKING
from fairvis.tables.tasks.regression import REGRESSION
from fairvis.tables.tasks.score import SCORE
from fairvis.tables.tasks.transcription import TRANSCRIPTION
from fairvis.views import text
from fairvis.views.data import forms, lists_and_texts
from fairvis.views.widgets import bound
from fairvis.views.workspace import Workspace

# A question, and what asks it. That is given the table, and the values of the decision's column.
Question = tuple[str, Callable[[Workspace, Table, Sequence[str]], None]]

_WAY = "Which way is better?"
_YES_NO = "A yes or no, or a score with a cut-off"


def choose(workspace: Workspace, frame: pd.DataFrame) -> None:
    roles = workspace.recipe.roles

    def store(task: str) -> None:
        chosen = direction.carried_over(roles, role_hints.with_task(roles, frame, task or None))
        workspace.put(roles=role_hints.with_suggested_direction(chosen, frame))

    st.selectbox(
        "What kind of outcome is it?",
        list(dict.fromkeys(["", *TASKS, roles.task or ""])),
        format_func=lambda name: TASKS[name].title if name in TASKS else name or _YES_NO,
        **bound("task", roles.task or "", store),
    )


def _amounts(workspace: Workspace, table: Table, values: Sequence[str]) -> None:
    _counts(workspace, "Each group's average is compared. No cut-off is needed.")


def _counts(workspace: Workspace, lead: str = "") -> None:
    with suppress(InputError):
        lead = f"{live_counts.outcome_counts(workspace.population())} {lead}"
    text.say(lead.strip(), "muted")


def ask_direction(workspace: Workspace, question: str, good: str, bad: str) -> None:
    """It shows no answer before there is an outcome, or where the words leave it open."""
    roles = workspace.recipe.roles
    is_asked_early = not (roles.decision or roles.label or roles.adverse or roles.favourable)
    adverse = None if is_asked_early else direction.is_adverse(roles)
    try:
        workspace.population()
    except InputError as error:
        if "favourable" in error.options:
            adverse = None
    st.radio(
        question,
        [False, True],
        index=None,
        format_func=lambda is_bad: bad if is_bad else good,
        horizontal=True,
        label_visibility="collapsed",
        **bound(
            "adverse", adverse, lambda x: workspace.change("roles", adverse=x, favourable=not x)
        ),
    )
    text.say(
        "Check this one: the wrong answer reports the favoured group as the harmed one.", "muted"
    )


def _more(workspace: Workspace, table: Table, values: Sequence[str]) -> None:
    ask_direction(
        workspace, _WAY, "More is better, like pay or a grade", "More is worse, like a price"
    )


def _scores(workspace: Workspace, table: Table, values: Sequence[str]) -> None:
    _counts(workspace, "Groups are compared on their scores, and on what a score means for each.")


def _high(workspace: Workspace, table: Table, values: Sequence[str]) -> None:
    ask_direction(workspace, _WAY, "Good, like a credit score", "Bad, like a risk")


def _order(workspace: Workspace, table: Table, values: Sequence[str]) -> None:
    roles = workspace.recipe.roles

    def store(tiers: tuple[str, ...]) -> None:
        ordered = forms.with_entry(roles.ordered, str(roles.decision), tiers or None)
        adverse = roles.adverse and bool(tiers)
        tiered = replace(roles, ordered=ordered, positive=(), adverse=adverse)
        workspace.put(roles=direction.carried_over(roles, tiered))

    forms.pick_many(
        "If so, choose them all, from the lowest to the highest",
        "tiers",
        filter(None, values),
        tiers_of(roles),
        store,
        none="They have no order",
    )
    _counts(workspace)


def _better(workspace: Workspace, table: Table, values: Sequence[str]) -> None:
    roles = workspace.recipe.roles
    if tiers := tiers_of(roles):
        top = listed(tiers[-1:])
        ask_direction(
            workspace, _WAY, text.plain(f"{top} is the best"), text.plain(f"{top} is the worst")
        )
        return

    def store(some: tuple[str, ...]) -> None:
        named = replace(roles, positive=some, adverse=roles.adverse and bool(some))
        workspace.put(roles=direction.carried_over(roles, named))

    forms.pick_many(
        "Classes that matter to the person",
        "classes",
        filter(None, values),
        roles.positive,
        store,
        none="None is better than another",
        hide_label=True,
    )
    if roles.positive:
        ask_direction(workspace, _WAY, "These are good to get", "These are bad to get")
    else:
        text.say("Optional. Without it, gaps are reported as differences, not as harms.", "muted")


# For each task, the two questions that take the place of those about yes.
QUESTIONS: dict[str, tuple[Question, Question]] = {
    REGRESSION.name: (("What is compared?", _amounts), ("Is more good for the person?", _more)),
    SCORE.name: (("What is compared?", _scores), ("Is a high score good for the person?", _high)),
    RANKING.name: (
        ("Which list is each row in?", lists_and_texts.which_list),
        ("Which places are the top?", lists_and_texts.which_places),
    ),
    TRANSCRIPTION.name: (
        ("Which column holds what was really said?", lists_and_texts.what_was_said),
        ("Who spoke?", lists_and_texts.who_spoke),
    ),
    MULTICLASS.name: (
        ("Are the classes tiers, with an order?", _order),
        ("Are some classes better for the person?", _better),
    ),
}
