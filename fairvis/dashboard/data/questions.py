"""The plain questions, each with a suggested answer and a live count."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from fairvis.core.errors import InputError
from fairvis.core.roles import Roles
from fairvis.core.text import listed
from fairvis.dashboard import text
from fairvis.dashboard.data import forms, groups, outcome, pay, read_back
from fairvis.dashboard.data.forms import offer
from fairvis.dashboard.widgets import bound
from fairvis.dashboard.workspace import Workspace
from fairvis.data import direction
from fairvis.data.answers import MOST_ANSWERS, ValueMeaning, meanings, unclear_sentence
from fairvis.data.columns import as_categories, as_numbers, is_numeric
from fairvis.data.published import cells
from fairvis.data.published.tallies import MOST_ROWS, holds_figures
from fairvis.data.role_hints import decisions
from fairvis.data.spelling import means_missing
from fairvis.data.table import DataTable
from fairvis.data.tasks.ranking import RANKING
from fairvis.data.tasks.score import SCORE
from fairvis.data.tasks.transcription import TRANSCRIPTION
from fairvis.data.use_cases import PAY

_UNITS = {
    cells.COUNT: "Numbers of people",
    cells.PERCENT: "Percentages, such as 45",
    cells.FRACTION: "Fractions, such as 0.45",
}
_TRUTH = "Do you know what really happened?"
_RELEVANCE = "Do you know how relevant each person really was?"
_TRUE_VALUES: dict[str | None, str] = {
    SCORE.name: "A high score would have been right for",
    RANKING.name: "These mean relevant",
}
_OUT = (ValueMeaning.BLANK, ValueMeaning.LEFT_OUT)


def show(workspace: Workspace, table: DataTable) -> None:
    frame = table.frame
    with st.container(key="question-0", gap="xsmall"):
        outcome.ask_use_case(workspace, table)
        outcome.first_rows(workspace, table)
    if pay.is_asked(workspace.recipe.roles):
        _about_pay(workspace, table)
        return
    with _question(1, outcome.use_case(workspace, table).question):
        outcome.ask_column(workspace, table)
        pay.offer_payroll(workspace, table)
        _offer_a_model(workspace)
    roles = workspace.recipe.roles
    if roles.task is None:
        with _question(2, "Which answers mean yes?"):
            _yes(workspace, table)
        with _question(3, "Is yes good for the person?"):
            outcome.ask_direction(
                workspace,
                "Is yes good for the person?",
                "Good, like a job or a loan",
                "Bad, like being flagged or rated high risk",
            )
    for number, (question, ask) in enumerate(outcome.QUESTIONS.get(roles.task or "", ()), 2):
        with _question(number, question):
            is_chosen = roles.decision in frame
            ask(
                workspace,
                table,
                _values(workspace, table, str(roles.decision)) if is_chosen else [],
            )
    with _question(4, "Which columns describe people?"):
        groups.choose(workspace, frame)
        groups.offers(workspace, table)
    # A transcript has been asked for its truth already.
    asks_truth = roles.task != TRANSCRIPTION.name
    if asks_truth:
        with _question(5, _RELEVANCE if roles.task == RANKING.name else _TRUTH):
            _truth(workspace, table)
    with _question(5 + asks_truth, "Which columns came from the system, or after the decision?"):
        _outputs(workspace, frame)


def _about_pay(workspace: Workspace, table: DataTable) -> None:
    with _question(1, PAY.question):
        pay.ask_pay(workspace, table)
    with _question(2, "Which column gives the hours, or the share of full time?"):
        pay.ask_hours(workspace, table)
    with _question(3, "How are they stated?"):
        pay.ask_terms(workspace, table)
    with _question(4, "Which columns describe people?"):
        groups.choose(workspace, table.frame)
        pay.ask_sexes(workspace, table)
        groups.offers(workspace, table)
    with _question(5, "Which columns follow from pay?"):
        _outputs(workspace, table.frame)
    # Pay that is added up, or divided by hours, has no one column to be held against.
    roles = workspace.recipe.roles
    if roles.label or (len(roles.pay) == 1 and not roles.variable_pay and roles.hours is None):
        with _question(6, "Does a column say what each person should be paid?"):
            _truth(workspace, table)


def _out_of(workspace: Workspace, table: DataTable) -> None:
    roles = workspace.recipe.roles
    numbers = [c for c in workspace.once("figures", _figures, table) if c != roles.selected]
    total, rest = st.columns(2)
    with total:
        forms.pick_one(
            "Out of how many in all?",
            "out-of",
            numbers,
            roles.count,
            lambda name: workspace.change("roles", count=name, not_selected=None),
        )
    with rest:
        forms.pick_one(
            "Or: how many were not selected?",
            "not-selected",
            numbers,
            roles.not_selected,
            lambda name: workspace.change("roles", count=None, not_selected=name, selected_as=None),
        )
    if roles.count in table.frame:
        _unit(workspace, table, str(roles.selected), str(roles.count))


def _figures(table: DataTable) -> list[str]:
    top = table.frame.head(MOST_ROWS)
    return [name for name in top.columns if holds_figures(top[name])]


def _unit(workspace: Workspace, table: DataTable, selected: str, count: str) -> None:
    """Asked only of a column that could be a rate."""
    column = table.frame[selected]
    if (as_numbers(column) > 100).any():
        return
    try:
        unit = workspace.recipe.roles.selected_as or cells.unit_of(
            column, as_numbers(table.frame[count]), has_signs=selected in table.percentages
        )
    except InputError:
        unit = None
    st.radio(
        "The decision's column holds",
        list(_UNITS),
        index=None,
        format_func=_UNITS.__getitem__,
        horizontal=True,
        **bound("selected-as", unit, lambda unit: workspace.change("roles", selected_as=unit)),
    )


@contextmanager
def _question(number: int, question: str) -> Iterator[None]:
    with st.container(key=f"question-{number}", gap="xsmall"):
        text.question(number, question)
        yield


def _offer_a_model(workspace: Workspace) -> None:
    # That page uses this one's controls, so neither can import the other at once.
    from fairvis.dashboard.model_tests import connecting

    connecting.offer_scoring(workspace)


def _yes(workspace: Workspace, table: DataTable) -> None:
    roles, frame = workspace.recipe.roles, table.frame
    if roles.decision not in frame:
        text.say("Choose the decision's column first.", "muted")
        return
    if roles.score is not None:
        st.number_input(
            "Yes from this score upward",
            value=None,
            format="%g",
            step=0.05 if abs(roles.threshold or 0) < 1 else 1.0,
            **bound(
                "threshold",
                None if roles.threshold is None else float(roles.threshold),
                lambda x: workspace.change("roles", threshold=x),
            ),
        )
        if roles.threshold is None:
            st.button(
                "There is no cut-off: compare the scores",
                on_click=lambda: workspace.put(roles=decisions.with_task(roles, frame, SCORE.name)),
            )
    elif roles.selected is not None:
        _out_of(workspace, table)
    else:
        _statuses(workspace, _values(workspace, table, str(roles.prediction)))
    with suppress(InputError):
        text.say(workspace.once("decision", read_back.decision_counts, table, roles), "muted")


def _statuses(workspace: Workspace, values: list[str]) -> None:
    """Each value is yes, left out, or else no. Moving it to one list takes it from the others."""
    roles, name = workspace.recipe.roles, str(workspace.recipe.roles.prediction)
    meant = meanings(name, values, roles.positive, roles.negative, roles.leave_out)
    left_out = [value for value in values if meant[value] in _OUT]

    def store(yes: Sequence[str], no: Iterable[str], out: Iterable[str]) -> None:
        """Only what the words do not already say is kept, so that it suits the next file too."""
        leave_out = tuple(value for value in out if value not in yes)
        negative = tuple(value for value in no if value not in (*yes, *leave_out))

        def unsaid(value: str) -> ValueMeaning | None:
            others = ([each for each in said if each != value] for said in (negative, leave_out))
            return meanings(name, values, yes, *others).get(value)

        chosen = replace(
            roles,
            positive=tuple(yes),
            negative=tuple(value for value in negative if unsaid(value) is not ValueMeaning.NO),
            leave_out=tuple(value for value in leave_out if unsaid(value) not in _OUT),
        )
        workspace.put(roles=direction.carried_over(roles, chosen))

    def leave(out: Sequence[str]) -> None:
        yes = [value for value in roles.positive if value not in out]
        store(yes, dict.fromkeys([*roles.negative, *left_out]), out)

    forms.pick_many(
        "These mean yes",
        "positive",
        values,
        roles.positive,
        lambda yes: store(yes, roles.negative, roles.leave_out),
        none="Choose one or more",
    )
    if len(values) > 2 or any(map(means_missing, values)) or left_out:
        forms.pick_many(
            "These are left out, such as withdrawn or pending", "leave-out", values, left_out, leave
        )
        if others := [value or "(blank)" for value in values if meant[value] is ValueMeaning.NO]:
            text.say(f"The rest mean no: {listed(others, most=12)}.", "muted")
    for value in [value for value in values if meant[value] is ValueMeaning.UNCLEAR][:1]:
        as_no = partial(store, roles.positive, (*roles.negative, value), roles.leave_out)
        as_yes = partial(store, (*roles.positive, value), roles.negative, roles.leave_out)
        actions: dict[str, Callable[[], None]] = (
            {"The other answer": as_no, "Leave them out": partial(leave, (*left_out, value))}
            if means_missing(value)
            else {"It means yes": as_yes, "It means no": as_no}
        )
        why = unclear_sentence(name, value, roles.positive, values)
        asked = "the blanks" if means_missing(value) else "it"
        offer("status", f"{why} How should {asked} count?", actions)


def _truth(workspace: Workspace, table: DataTable) -> None:
    roles, frame = workspace.recipe.roles, table.frame

    def is_yes_no(name: str) -> bool:
        """Relevance is a grade if it is a number."""
        is_worded = roles.task == RANKING.name and not is_numeric(frame[name])
        return roles.task in (None, SCORE.name) or is_worded

    def choose(name: str | None) -> None:
        yes = decisions.suggest_true(frame[name], roles) if name and is_yes_no(name) else ()
        workspace.change("roles", label=name, label_positive=yes)

    column, values = st.columns(2)
    with column:
        forms.pick_one(
            "The column that says so",
            "label",
            frame.columns,
            roles.label,
            choose,
            none="No, I don't know",
        )
    if roles.label not in frame:
        text.say(
            "Optional. With it, FairVis also compares how often each group is misjudged.", "muted"
        )
        return
    if not is_yes_no(str(roles.label)) and not roles.label_positive:
        return
    with values:
        forms.pick_many(
            _TRUE_VALUES.get(roles.task, "A yes would have been right for"),
            "label-positive",
            _values(workspace, table, str(roles.label)),
            roles.label_positive,
            lambda yes: workspace.change("roles", label_positive=yes),
            none="Choose one or more",
        )
    with suppress(InputError):
        text.say(workspace.once("truth", read_back.truth_counts, table, roles), "muted")


def _outputs(workspace: Workspace, frame: pd.DataFrame) -> None:
    roles = workspace.recipe.roles
    forms.pick_many(
        "Columns to leave out",
        "ignore",
        _unused(frame, roles),
        roles.ignore,
        lambda names: workspace.change("roles", ignore=names),
        hide_label=True,
    )
    text.say("They would seem to explain everything, so explanations do without them.", "muted")


def _unused(frame: pd.DataFrame, roles: Roles) -> list[str]:
    taken = {*roles.protected, *roles.outcome_columns.values()}
    return [name for name in frame.columns if name not in taken]


def _values(workspace: Workspace, table: DataTable, name: str) -> list[str]:
    """A column's values, with an empty text for its blanks."""

    def find(table: DataTable, name: str) -> list[str]:
        if table.frame[name].nunique() > MOST_ANSWERS:
            return []
        seen = as_categories(table.frame[name])
        return [*seen.values, ""] if (seen.codes < 0).any() else list(seen.values)

    return workspace.once(f"values of {name}", find, table, name)
