"""The questions about the outcome: what is audited, its column, its kind and its direction."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st
from markupsafe import Markup

from fairvis.core.errors import InputError
from fairvis.core.roles import Roles
from fairvis.core.text import listed
from fairvis.dashboard import text
from fairvis.dashboard.data import forms, pay, read_back
from fairvis.dashboard.data.read_back import glimpse
from fairvis.dashboard.widgets import bound
from fairvis.dashboard.workspace import Workspace
from fairvis.data import direction
from fairvis.data.columns import holds_numbers
from fairvis.data.preview import values_in
from fairvis.data.published.tallies import MOST_ROWS, holds_figures
from fairvis.data.role_hints import decisions, suggestion
from fairvis.data.spelling import tidy
from fairvis.data.table import DataTable
from fairvis.data.tasks import TASKS
from fairvis.data.tasks.multiclass import MULTICLASS, tiers_of
from fairvis.data.tasks.ranking import RANKING, top_of
from fairvis.data.tasks.regression import REGRESSION
from fairvis.data.tasks.score import SCORE
from fairvis.data.tasks.transcription import TRANSCRIPTION
from fairvis.data.use_cases import USE_CASES, UseCase
from fairvis.render.markup import tag

_MOST_LIKELY, _LONGEST_CELL = 4, 40
_KINDS = {
    "prediction": "Each person's answer",
    "score": "A score with a cut-off",
    "selected": "How many were selected",
}

_ORDERS = {"rank": "A place: 1 comes first", "score": "A score: the highest comes first"}
# A question, and what asks it. That is given the table, and the values of the decision's column.
TaskQuestion = tuple[str, Callable[[Workspace, DataTable, Sequence[str]], None]]
_WAY = "Which way is better?"
_YES_NO = "A yes or no, or a score with a cut-off"


def use_case(workspace: Workspace, table: DataTable) -> UseCase:
    name = suggestion.suggest_use_case(workspace.recipe.roles, table.frame)
    return USE_CASES.get(name, USE_CASES["other"])


def ask_use_case(workspace: Workspace, table: DataTable) -> None:
    roles, frame = workspace.recipe.roles, table.frame

    def store(name: str) -> None:
        workspace.put(roles=with_use_case(roles, frame, name))
        if not roles.pay:
            pay.suggest_law(workspace)

    text.question(None, "What is being audited?")
    st.radio(
        "What is being audited?",
        list(USE_CASES),
        format_func=lambda name: USE_CASES[name].title,
        horizontal=True,
        label_visibility="collapsed",
        **bound("use-case", use_case(workspace, table).name, store),
    )


def with_use_case(roles: Roles, frame: pd.DataFrame, name: str) -> Roles:
    """What was suggested is suggested anew, and what she answered herself stays."""
    chosen = replace(roles, use_case=name)
    first, last, anew = (
        suggestion.with_suggested_outcome(replace(roles, use_case=each), frame)
        for each in (None, roles.use_case, name)
    )
    if roles.decision is None:
        return chosen if anew.decision is None else anew
    suggested = [each for each in (first, last) if each.decision == roles.decision]
    if suggested and anew.decision != roles.decision:
        is_untouched = any(_answers(each) == _answers(roles) for each in suggested)
        if anew.decision is not None or is_untouched:
            return anew
    # A high score is good in hiring, which says nothing about a risk score.
    unsaid = replace(roles, adverse=False, favourable=False)
    if _answers(suggestion.with_suggested_direction(unsaid, frame)) == _answers(roles):
        return suggestion.with_suggested_direction(replace(unsaid, use_case=name), frame)
    return chosen


def _answers(roles: Roles) -> tuple[object, ...]:
    yes = (roles.positive, roles.negative, roles.leave_out, roles.threshold)
    return roles.task, roles.outcome_columns, yes, roles.adverse, roles.favourable


def first_rows(workspace: Workspace, table: DataTable) -> None:
    roles = workspace.recipe.roles
    rows = glimpse(table.frame, roles, _likely(workspace, table) if not roles.decision else [])
    parts = dict.fromkeys(roles.protected, "Groups")
    single = {roles.label: "What happened", roles.hours: "Hours", roles.decision: "Outcome"}
    parts |= {name: part for name, part in single.items() if name is not None}
    parts |= dict.fromkeys(roles.pay, "Basic pay") | dict.fromkeys(roles.variable_pay, "Variable")
    head = (_heading(str(name), parts.get(str(name), "")) for name in rows)
    shown = pay.as_money(rows, roles, table).to_numpy(object)
    body = (tag("tr", *(tag("td", _cell(each)) for each in row)) for row in shown)
    caption = tag("caption", f"The first rows, in {rows.shape[1]} of the columns")
    if rows.shape[1] == table.frame.shape[1]:
        caption = tag("caption", "The first rows")
    parts_of_table = (caption, tag("thead", tag("tr", *head)), tag("tbody", *body))
    st.html(tag("table", *parts_of_table, class_="fv-rows"))


def ask_column(workspace: Workspace, table: DataTable) -> None:
    roles, frame = workspace.recipe.roles, table.frame
    likely = _likely(workspace, table)

    def choose(name: str | None, kind: str | None = None) -> None:
        asked = replace(roles, use_case=use_case(workspace, table).name)
        if name is not None and name == roles.label:
            asked = replace(asked, label=None, label_positive=())
        chosen = (
            decisions.with_decision(asked, frame, name, kind)
            if kind
            else decisions.with_suggested_task(asked, frame, name)
        )
        chosen = pay.as_pay(chosen, frame) or direction.carried_over(roles, chosen)
        workspace.put(roles=suggestion.with_suggested_direction(chosen, frame))
        pay.suggest_law(workspace)

    column, its_kind = st.columns(2, gap="xsmall")
    with column:
        forms.pick_one(
            "Decision column",
            "decision",
            dict.fromkeys([*likely, *frame.columns]),
            roles.decision,
            choose,
            none="Choose a column",
            hide_label=True,
        )
    with its_kind:
        _ask_kind(workspace, frame)
    if roles.decision is None and likely:
        text.say("The file does not make it plain. These are the likeliest:", "muted")
        for at, name in enumerate(likely[:_MOST_LIKELY]):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.button(text.plain(name), key=f"likely-{at}", on_click=choose, args=(name,))
                text.say(values_in(frame[name]), "muted")
    # Counts are text where a dash or "<5" stands among them.
    is_numbers = roles.decision in frame and holds_figures(frame[roles.decision].head(MOST_ROWS))
    if (
        roles.task is None
        and roles.decision in frame
        and (is_numbers or holds_numbers(frame[roles.decision]))
    ):
        kind = next(kind for kind in _KINDS if getattr(roles, kind) is not None)
        st.radio(
            "It holds",
            list(_KINDS),
            format_func=_KINDS.__getitem__,
            horizontal=True,
            label_visibility="collapsed",
            **bound("decision-kind", kind, partial(choose, roles.decision)),
        )


def _likely(workspace: Workspace, table: DataTable) -> list[str]:
    def find(table: DataTable, roles: Roles) -> list[str]:
        return suggestion.likely_columns(roles, table.frame)

    own = workspace.recipe.roles
    return workspace.once("likely", find, table, Roles(use_case=own.use_case))


def _heading(name: str, part: str) -> Markup:
    """A long name breaks between its words, however they are joined."""
    words = re.split(r"(?<=[_.])|(?<=[a-z])(?=[A-Z])", name)
    pieces = [piece for word in words for piece in (word, Markup("<wbr>"))]
    return tag("th", tag("small", part), *pieces, scope="col")


def _cell(value: object) -> str:
    if isinstance(value, pd.Timestamp) and value == value.normalize():
        return value.date().isoformat()
    shown = "" if pd.isna(value) else tidy(round(value, 4) if isinstance(value, float) else value)
    return shown if len(shown) <= _LONGEST_CELL else f"{shown[: _LONGEST_CELL - 1]}…"


def _which_list(workspace: Workspace, table: DataTable, values: Sequence[str]) -> None:
    _column(workspace, table, "query", "The search, job or user that a list was made for")


def _which_places(workspace: Workspace, table: DataTable, values: Sequence[str]) -> None:
    roles = workspace.recipe.roles
    name = roles.rank or roles.score
    order, top = st.columns([3, 2])
    with order:
        st.radio(
            "The decision's column holds",
            list(_ORDERS),
            format_func=_ORDERS.__getitem__,
            disabled=name is None,
            **bound(
                "order",
                "rank" if roles.rank else "score",
                lambda role: workspace.change("roles", **dict.fromkeys(_ORDERS) | {role: name}),
            ),
        )
    with top:
        st.number_input(
            "How many places are the top?",
            1,
            help="Those that are seen or acted on, such as the first page or the shortlist.",
            **bound("top", max(top_of(roles), 1), lambda k: workspace.change("roles", top=k)),
        )
    _counts(workspace)


def _what_was_said(workspace: Workspace, table: DataTable, values: Sequence[str]) -> None:
    _column(workspace, table, "label", "The correct text, which the transcript is checked against")
    _counts(workspace)


def _who_spoke(workspace: Workspace, table: DataTable, values: Sequence[str]) -> None:
    _column(workspace, table, "speaker", "The speaker's id", none="Each row is another person")
    text.say(
        "If people have several rows, name it. Without it, gaps look surer than they are.", "muted"
    )


def _column(
    workspace: Workspace, table: DataTable, role: str, label: str, none: str = "Choose a column"
) -> None:
    forms.pick_one(
        label,
        f"role-{role}",
        table.frame.columns,
        getattr(workspace.recipe.roles, role),
        lambda name: workspace.change("roles", **{role: name}),
        none=none,
    )


def _ask_kind(workspace: Workspace, frame: pd.DataFrame) -> None:
    roles = workspace.recipe.roles

    def store(task: str) -> None:
        chosen = direction.carried_over(roles, decisions.with_task(roles, frame, task or None))
        workspace.put(roles=suggestion.with_suggested_direction(chosen, frame))

    st.selectbox(
        "What kind of outcome is it?",
        list(dict.fromkeys(["", *TASKS, roles.task or ""])),
        format_func=lambda name: TASKS[name].title if name in TASKS else name or _YES_NO,
        label_visibility="collapsed",
        **bound("task", roles.task or "", store),
    )


def _amounts(workspace: Workspace, table: DataTable, values: Sequence[str]) -> None:
    _counts(workspace, "Each group's average is compared. No cut-off is needed.")


def _counts(workspace: Workspace, lead: str = "") -> None:
    with suppress(InputError):
        lead = f"{read_back.outcome_counts(workspace.population())} {lead}"
    if lead:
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


def _more(workspace: Workspace, table: DataTable, values: Sequence[str]) -> None:
    ask_direction(
        workspace, _WAY, "More is better, like pay or a grade", "More is worse, like a price"
    )


def _scores(workspace: Workspace, table: DataTable, values: Sequence[str]) -> None:
    _counts(workspace, "Groups are compared on their scores, and on what a score means for each.")


def _high(workspace: Workspace, table: DataTable, values: Sequence[str]) -> None:
    ask_direction(workspace, _WAY, "Good, like a credit score", "Bad, like a risk")


def _order(workspace: Workspace, table: DataTable, values: Sequence[str]) -> None:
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


def _better(workspace: Workspace, table: DataTable, values: Sequence[str]) -> None:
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
QUESTIONS: dict[str, tuple[TaskQuestion, TaskQuestion]] = {
    REGRESSION.name: (("What is compared?", _amounts), ("Is more good for the person?", _more)),
    SCORE.name: (("What is compared?", _scores), ("Is a high score good for the person?", _high)),
    RANKING.name: (
        ("Which list is each row in?", _which_list),
        ("Which places are the top?", _which_places),
    ),
    TRANSCRIPTION.name: (
        ("Which column holds what was really said?", _what_was_said),
        ("Who spoke?", _who_spoke),
    ),
    MULTICLASS.name: (
        ("Are the classes tiers, with an order?", _order),
        ("Are some classes better for the person?", _better),
    ),
}
