"""Beside the questions: where the answers lead, and the way on, back, or to next quarter."""

import copy
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from fairvis.core.errors import InputError
from fairvis.core.roles import RACE
from fairvis.core.text import listed, quoted
from fairvis.dashboard import shell, text
from fairvis.dashboard.data import forms, groups, pay, tidying
from fairvis.dashboard.data.read_back import bars, read_back
from fairvis.dashboard.workspace import Workspace
from fairvis.data.direction import OpenDirectionError
from fairvis.data.population import Population
from fairvis.data.preview import size_sentence
from fairvis.data.reading.source import Upload
from fairvis.data.recipe import Recipe, load_recipe
from fairvis.data.spelling import key, likely_merges, merges_sentence
from fairvis.data.table import Change, FileDoubt, is_checkable
from fairvis.study.result import rows_sentence

_DEPENDENTS: dict[str, dict[str, Any]] = {
    "prediction": {"positive": (), "negative": (), "leave_out": ()},
    "score": {"threshold": None},
    "selected": {"not_selected": None, "selected_as": None},
    "hours": {"hours_as": None},
    "label": {"label_positive": ()},
}


def show(workspace: Workspace) -> bool:
    """Returns whether the answers are complete, so that every warning has been given here."""
    with st.container(border=True, gap="xsmall"):
        source = workspace.draft.source
        assert source is not None
        text.heading(source.name)
        population = _status(workspace)
        if st.button(
            "Show the findings", type="primary", width="stretch", disabled=population is None
        ):
            shell.go_to("findings")
        if population is not None:
            text.say(rows_sentence(population.rows), "muted")
        shell.offer_checks(workspace)
        with st.container(horizontal=True, gap="xsmall"):
            st.button(
                "Undo",
                icon=":material/undo:",
                disabled=not workspace.history or workspace.history[-1].source is None,
                on_click=workspace.undo,
            )
            with st.popover("Load choices"):
                forms.uploader(
                    "An exported audit, or a choices file",
                    "choices",
                    lambda upload: _load(workspace, upload),
                )
        # Last, so that however many there are, the buttons stay in sight.
        if population is not None:
            _warnings(workspace, population)
    return population is not None


def _doubts(workspace: Workspace, population: Population) -> None:
    """The warnings that hold a verdict back, each with a way to settle it."""
    doubts: dict[str, list[Change]] = {}
    for change in population.changes:
        if change.doubt is not None and is_checkable(change.doubt):
            doubts.setdefault(change.doubt.code, []).append(change)
    for code, changes in doubts.items():
        if code == FileDoubt.SAME_GROUPS:
            _offer_merges(workspace, population, {name for c in changes for name in c.columns})
        else:
            text.warnings([f"{' '.join(map(str, changes))} Until then, verdicts are held back."])
            _offer_checked(workspace, code)


def _offer_merges(workspace: Workspace, population: Population, columns: set[str]) -> None:
    merges = {
        each.name: likely_merges(each.values, each.sizes.tolist())
        for each in population.protected
        if each.name in columns
    }
    said = " ".join(merges_sentence(name, names) for name, names in merges.items())
    text.warnings([f"{said} Until you say, verdicts are held back."])
    merge = partial(groups.rename_values, workspace, merges)
    st.button("Yes, merge them", key="merge-all", width="stretch", on_click=merge)
    _offer_checked(workspace, FileDoubt.SAME_GROUPS.value, "No, they are different groups")


def _warnings(workspace: Workspace, population: Population) -> None:
    """The other warnings, and the doubts that she has settled."""
    others = (c for c in population.changes if c.doubt is None or not is_checkable(c.doubt))
    text.warnings([str(change) for change in others if change.is_warning])
    if checked := workspace.recipe.roles.checked:
        forms.pick_many(
            "Marked as checked",
            "checked",
            (),
            checked,
            lambda codes: workspace.change("roles", checked=codes),
        )


def _offer_checked(
    workspace: Workspace, code: str, label: str = "I have checked: it is right as it is"
) -> None:
    st.button(
        label,
        key=f"checked-{code}",
        width="stretch",
        on_click=partial(
            workspace.change, "roles", checked=(*workspace.recipe.roles.checked, code)
        ),
    )


def _status(workspace: Workspace) -> Population | None:
    """Say what would be audited, or what is in the way."""
    try:
        workspace.file()
    except InputError:
        text.say("Answer the question beside this, and the file can be read.", "muted")
        return None
    try:
        size = size_sentence(workspace.table().frame)
        if (opened := workspace.opened()) is not None and opened.is_large:
            size = f"A sample of {size}"
        text.say(f"{size}.", "muted")
        population = workspace.population()
    except InputError as error:
        if _offer_to_forget(workspace):
            return None
        if question := _open_question(workspace, error):
            text.say(question, "info")
        else:
            text.problem(error)
        if error.options == ("label_positive", "checked"):
            _offer_checked(workspace, FileDoubt.LABEL_DIRECTION.value)
        return None
    said = workspace.once("read back", read_back, population)
    text.say(said.sentence)
    _doubts(workspace, population)
    tidying.offer_hidden(workspace, workspace.file())
    st.html(bars(said.title, said.groups))
    return population


def _open_question(workspace: Workspace, error: InputError) -> str | None:
    """The first question that is in the way, in the page's words and not a command's."""
    roles = workspace.recipe.roles
    if error.option in ("surname", "area", "surname_table", "area_table"):
        return "Race cannot be estimated yet. Question 4 says why."
    if (number := _unanswered(workspace, error)) is None:
        return None
    if pay.is_asked(roles) and not roles.pay:
        return "Question 1 is still open. Choose the columns that hold basic pay."
    ask = error.question if isinstance(error, OpenDirectionError) else str(error)
    if number in (2, 3) and roles.task is None and roles.decision is not None:
        name = quoted(roles.decision)
        if roles.score is not None and roles.threshold is None:
            number, ask = 2, f"Give the cut-off from which {name} means yes, or say there is none."
        elif number == 3 and roles.prediction is not None and not roles.positive:
            number, ask = 2, f"Say which values of {name} mean yes."
    return f"Question {number} is still open. {ask}"


def _unanswered(workspace: Workspace, error: InputError) -> int | None:
    """The number of the question that is in the way, if she has not yet answered it."""
    roles = workspace.recipe.roles
    questions: dict[str | None, tuple[int, object]] = {
        "prediction": (1, roles.decision),
        "positive": (2, roles.positive),
        "threshold": (2, roles.threshold is not None),
        "adverse": (3, None),
        "protected": (4, roles.protected),
        "pay": (1, roles.pay),
        "hours": (2, roles.hours),
        "pay_as": (3, roles.pay_as),
        "part_year": (3, roles.part_year),
        "women": (4, roles.women and roles.men),
        "as_of": (4, roles.as_of),
        "date_order": (4, roles.date_order),
    }
    if "negative" in error.options:
        return 2
    number, answer = questions.get(error.option, (None, None))
    return None if answer else number


def _offer_to_forget(workspace: Workspace) -> bool:
    """An answer about a column that is not there has no control of its own to take it back with."""
    try:
        is_joined = workspace.loader().second_file() is not None
        # Folding uses columns up, and fails if one is absent, so the files are joined without it.
        unfolded = copy.copy(workspace)
        unfolded.amend(cleaning=replace(workspace.recipe.cleaning, fold={}))
        missing = missing_columns(workspace.recipe, unfolded.loader().combined().frame.columns)
    except InputError:
        return False
    if not missing:
        return False
    elsewhere = "" if is_joined else " If there is a second file, add it under question 4."
    text.say(
        f"Your answers mention {listed(missing)}, which this table does not have.{elsewhere}",
        "problem",
    )
    pruned = replace(workspace.draft, recipe=without_columns(workspace.recipe, missing))
    st.button("Drop those answers", width="stretch", on_click=workspace.revise, args=(pruned,))
    return True


def _load(workspace: Workspace, upload: Upload) -> None:
    workspace.revise(replace(workspace.draft, recipe=load_recipe(upload.content)))
    forms.notify("Your saved choices were loaded.")


def missing_columns(recipe: Recipe, columns: Iterable[str]) -> list[str]:
    """The columns that the recipe names, and that neither exist nor can be made from these."""
    roles, cleaning = recipe.roles, recipe.cleaning
    present = set(map(key, columns))
    sources: list[str] = []
    for name, parts in {**cleaning.fold, **roles.estimated}.items():
        sources += parts
        if present.issuperset(map(key, parts)):
            present.add(key(name))
    if roles.surname is not None:
        present.add(RACE)
    named = [
        *roles.outcome_columns.values(),
        *(*roles.protected, *roles.feature, *roles.ignore),
        *(*roles.bands, *roles.known, *roles.unknown, *roles.where),
        *(*cleaning.rename, *cleaning.fold, *roles.estimated, *sources),
        *filter(None, [roles.id, roles.surname, roles.area]),
    ]
    return [name for name in dict.fromkeys(named) if key(name) not in present]


def without_columns(recipe: Recipe, names: Iterable[str]) -> Recipe:
    """The recipe with every answer about these columns taken out."""
    gone, roles, cleaning = set(names), recipe.roles, recipe.cleaning
    for name in gone:
        roles = roles.without(name)
    for role, column in {**roles.outcome_columns, "id": roles.id}.items():
        if column in gone and hasattr(roles, role):
            cleared: dict[str, Any] = {role: None, **_DEPENDENTS.get(role, {})}
            roles = replace(roles, **cleared)
    cleaning = replace(
        cleaning,
        rename={name: each for name, each in cleaning.rename.items() if name not in gone},
        fold={name: each for name, each in cleaning.fold.items() if name not in gone},
    )
    return replace(recipe, roles=roles, cleaning=cleaning)
