"""The same groups, compared within each job or site, and stage by stage."""

from dataclasses import replace
from functools import partial

import streamlit as st

from fairvis.analyses.groups.audit import grouping_label
from fairvis.analyses.groups.pooling import named_strata, strata_columns
from fairvis.analyses.hiring import present, tables
from fairvis.analyses.hiring.adverse_impact import StratifiedPairs, stage_findings, within_strata
from fairvis.analyses.hiring.funnel import Funnel, funnel_of, stage_choices
from fairvis.analyses.hiring.options import BY, STAGES
from fairvis.analyses.hiring.pairs import SelectionPair
from fairvis.analyses.hiring.strata import suggest_strata
from fairvis.core.errors import InputError
from fairvis.core.text import column_words, quoted
from fairvis.dashboard import blocks, text, widgets
from fairvis.dashboard.findings.lines import Fold
from fairvis.dashboard.workspace import Workspace
from fairvis.data.population import Population
from fairvis.data.use_cases import RISK
from fairvis.render.spreadsheet import frame_of
from fairvis.study.result import findings_frame

STRATA = Fold("by-job", "By job or site")
STAGES_FOLD = Fold("by-stage", "Stage by stage")
_NONE, _CHOSEN_PAIR = "", "strata-chosen"
_MOST_JOBS = 50


def strata_at(pair: SelectionPair) -> Fold:
    """The fold of jobs or sites, to be opened at this comparison."""
    return replace(STRATA, choices=((_CHOSEN_PAIR, pair.name),))


def may_have_jobs(workspace: Workspace, population: Population) -> bool:
    """Whether a column of jobs or sites is chosen, or the file has one that could be."""

    def find() -> bool:
        free = set(strata_columns(population)) - set(population.roles.protected)
        return any(2 <= population.frame[name].nunique() <= _MOST_JOBS for name in free)

    if population.roles.task is not None:
        return False
    if _column(workspace, population) or named_strata(population):
        return True
    return population.roles.use_case != RISK.name and population.derive("may have jobs", find)


def may_have_stages(workspace: Workspace, population: Population) -> bool:
    """Whether stages are chosen, or the file has two that could be."""
    roles = population.roles
    if roles.task is not None:
        return False
    if workspace.particulars.stages:
        return True
    return roles.use_case != RISK.name and len(_choices(population)) > 1


def chosen_strata(workspace: Workspace, population: Population) -> StratifiedPairs:
    """The comparisons within the chosen column's values. If that cannot be done, a line says so."""
    if population.roles.task is not None or not (by := _column(workspace, population)):
        return ()
    try:
        return within_strata(population, workspace.settings, by)
    except InputError:
        text.say(f"Groups could not be compared within each {quoted(column_words(by))}.", "muted")
        return ()


def chosen_funnel(workspace: Workspace, population: Population) -> Funnel | None:
    """The chosen stages, if there are any. If they cannot be compared, a line says so."""
    if population.roles.task is not None or not workspace.particulars.stages:
        return None
    try:
        return _funnel(workspace, population, _stages(workspace, population))
    except InputError:
        text.say(
            f"The stages could not be compared. {quoted(STAGES_FOLD.label)} says why.", "muted"
        )
        return None


def show_strata(workspace: Workspace, population: Population) -> None:
    answer = st.container()
    first, second = st.columns(2)
    with first:
        by = ask(workspace, population)
    with answer:
        if not by:
            text.say(
                "Adding up jobs or sites can create a gap, hide one or reverse it. Choose a column "
                "to compare selection rates within each."
            )
            return
        try:
            found = within_strata(population, workspace.settings, by)
        except InputError as refusal:
            text.problem(refusal)
            return
    with second:
        place = _choose_pair(found)
    said = present.present_strata(found, place)
    with answer:
        text.say(" ".join(said.answer))
    blocks.show(workspace, said.blocks, "strata")
    widgets.download(lambda: frame_of(tables.every_stratum(found)), "strata")


def ask(workspace: Workspace, population: Population) -> str:
    """The one choice of column, which Findings and the report share."""
    by = _column(workspace, population)
    st.selectbox(
        BY.label,
        [_NONE, *strata_columns(population)],
        format_func=lambda name: name or BY.placeholder,
        help=BY.help,
        **widgets.bound("strata-by", by, lambda name: _store(workspace, name)),
    )
    return by


def _column(workspace: Workspace, population: Population) -> str:
    """Until she chooses, and when her choice has left the data, a likely column is suggested."""
    by = workspace.particulars.by
    if by is None or by not in (_NONE, *strata_columns(population)):
        by = population.derive("suggested strata", lambda: suggest_strata(population))
        _store(workspace, by)
    return by or _NONE


def _store(workspace: Workspace, by: str | None) -> None:
    workspace.particulars = replace(workspace.particulars, by=by)


def _choose_pair(found: StratifiedPairs) -> int:
    if len(found) == 1:
        return 0
    names = [pair.name for pair, _ in found]
    kept = st.session_state.get(_CHOSEN_PAIR)
    name = st.selectbox(
        "Comparison",
        names,
        **widgets.bound(
            "strata-pair",
            kept if kept in names else names[0],
            lambda name: st.session_state.update({_CHOSEN_PAIR: name}),
        ),
    )
    return names.index(name or names[0])


def show_funnel(workspace: Workspace, population: Population) -> None:
    answer = st.container()
    stages = ask_funnel(workspace, population)
    with answer:
        try:
            found = _funnel(workspace, population, stages)
        except InputError as refusal:
            text.problem(refusal)
            return
        if found is None:
            text.say(
                "If people pass through several steps, such as a screen, an interview and an "
                "offer, choose them in order to see where a group is held back."
            )
            return
        said = present.present_funnel(found)
        text.say(" ".join(said.answer))
    tabs = st.tabs([text.plain(grouping_label(names)) for names in found.groupings])
    for place, (tab, chart) in enumerate(zip(tabs, said.blocks, strict=True)):
        with tab:
            blocks.show(workspace, [chart], f"funnel-{place}")
    text.say(" ".join(said.notes), "muted")
    widgets.download(lambda: findings_frame(stage_findings(found, workspace.settings)), "stages")


def ask_funnel(workspace: Workspace, population: Population) -> tuple[str, ...]:
    """The one choice of stages, which Findings and the report share."""
    stages, choices = _stages(workspace, population), _choices(population)
    st.multiselect(
        STAGES.label,
        list(choices),
        format_func=choices.__getitem__,
        placeholder=STAGES.placeholder,
        help=STAGES.help,
        **widgets.bound("funnel-stages", list(stages), partial(_store_stages, workspace)),
    )
    return stages


def _funnel(workspace: Workspace, population: Population, stages: tuple[str, ...]) -> Funnel | None:
    if len(stages) < 2:
        return None
    study = workspace.study()
    return workspace.once("funnel", funnel_of, population, study.recipe, study.load, stages)


def _choices(population: Population) -> dict[str, str]:
    return population.derive("stage choices", lambda: stage_choices(population))


def _stages(workspace: Workspace, population: Population) -> tuple[str, ...]:
    """The chosen stages. Any that has left the data is forgotten."""
    choices = _choices(population)
    _store_stages(workspace, [stage for stage in workspace.particulars.stages if stage in choices])
    return workspace.particulars.stages


def _store_stages(workspace: Workspace, stages: list[str]) -> None:
    workspace.particulars = replace(workspace.particulars, stages=tuple(stages))
