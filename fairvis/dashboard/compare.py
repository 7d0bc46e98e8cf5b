"""The Two versions page: who gains and who loses from one version of a system to the next."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import streamlit as st

from fairvis.analyses.compare.analysis import ANALYSIS, run
from fairvis.analyses.compare.options import AFTER, BEFORE, NAME, OPTIONS, SIDES, TITLE
from fairvis.analyses.compare.present import present
from fairvis.analyses.compare.reading import is_score, refuse_unpaired
from fairvis.analyses.compare.result import VersionComparison
from fairvis.analyses.compare.suggesting import likely_versions, possible_versions
from fairvis.core.errors import InputError
from fairvis.core.options import with_defaults
from fairvis.core.text import quoted
from fairvis.dashboard import (
    analysis_page,
    blocks,
    jobs,
    kept_page,
    kept_results,
    shell,
    text,
    widgets,
)
from fairvis.dashboard.state import AnalysisRun
from fairvis.dashboard.workspace import Workspace
from fairvis.data.population import Population
from fairvis.data.reading.source import Upload
from fairvis.models.files import open_file
from fairvis.models.model import Model
from fairvis.models.opening import Connection
from fairvis.study.result import findings_frame

# In a saved choice, these stand where a column's name would.
CONNECTED, SECOND = "(the connected model)", "(the second model)"
_LABELS = {option.name: option.label for option in OPTIONS}


class SecondModel(NamedTuple):
    """A model beside the connected one.

    One that `was_connected` keeps its own yes and cut-off. A file takes the connected one's.
    """

    name: str
    connection: Connection
    was_connected: bool = False

    def model(self, workspace: Workspace, threshold: float | None = None) -> Model:
        own, first = self.connection, workspace.connection()
        if first is not None and not self.was_connected:
            own = replace(own, positive=first.positive, threshold=first.threshold)
        if threshold is not None:
            own = replace(own, threshold=threshold)
        return workspace.model_of(own, "second ")


def show(workspace: Workspace) -> None:
    st.title(TITLE, anchor=False)
    population = shell.need_population(workspace, "compares two versions", bare=True)
    refuse_unpaired(population.roles)
    stored = with_defaults(OPTIONS, workspace.options.get(NAME, {}))
    is_chosen = bool(stored[BEFORE] and stored[AFTER])
    columns = workspace.once("possible versions", possible_versions, population)
    likely = None if is_chosen else workspace.once("likely versions", likely_versions, population)
    chosen = stored if is_chosen else _suggested(workspace, population, stored, likely)
    answer = st.container()
    _ask(workspace, population, chosen, columns, is_chosen=is_chosen)
    found = _result(workspace, chosen) if is_chosen else None
    if not is_chosen:
        with answer:
            text.say(ANALYSIS.asks, "lead")
            text.say(_hint(population, likely), "muted")
    elif found is not None:
        _show_result(workspace, found, answer)
    _ask_second(workspace, is_open=not is_chosen and chosen[AFTER] is None)
    if found is not None:
        shell.next_step(workspace, NAME)


def _suggested(
    workspace: Workspace,
    population: Population,
    stored: Mapping[str, Any],
    likely: tuple[str, str] | None,
) -> dict[str, Any]:
    """What the form starts on. Nothing is compared until she agrees."""
    own, has_model = population.roles.decision, workspace.connection() is not None
    if likely is not None:
        before, after = likely[0], likely[1]
        return {**stored, BEFORE: stored[BEFORE] or before, AFTER: stored[AFTER] or after}
    models = [CONNECTED] if has_model and not workspace.is_scored else []
    models += [SECOND] if _second(workspace) else []
    versions = [own, *models] if own else models
    first = versions[0] if versions else None
    last = versions[-1] if len(versions) > 1 else None
    return {**stored, BEFORE: stored[BEFORE] or first, AFTER: stored[AFTER] or last}


def _hint(population: Population, likely: tuple[str, str] | None) -> str:
    if likely is None:
        return "Each version is a column of decisions, a score with its cut-off, or a model."
    (other,) = set(likely) - {population.roles.decision}
    return f"{quoted(other)} looks like another version of the decision. Check which is the newer."


def _second(workspace: Workspace) -> SecondModel | None:
    second = workspace.model_work().second
    return None if second is None else SecondModel(*second)


def _model_names(workspace: Workspace) -> dict[str, str]:
    names = {}
    if (model := workspace.model()) is not None:
        names[CONNECTED] = f"Model: {model.name}"
    if (second := _second(workspace)) is not None:
        names[SECOND] = f"Second model: {second.name}"
    return names


def _ask(
    workspace: Workspace,
    population: Population,
    chosen: Mapping[str, Any],
    columns: list[str],
    *,
    is_chosen: bool,
) -> None:
    """The two versions, each with its cut-off if it can have one."""
    models, roles = _model_names(workspace), population.roles

    def store(name: str, value: object) -> None:
        fresh = {f"{name}_threshold": None} if name in SIDES else {}
        workspace.choose(NAME, **{**chosen, **fresh, name: value})

    def swap() -> None:
        other = dict(zip(SIDES, SIDES[::-1], strict=True))
        ends = ("", "_threshold")
        workspace.choose(NAME, **{s + e: chosen[other[s] + e] for s in SIDES for e in ends})

    with st.container(horizontal=True, vertical_alignment="bottom"):
        for side in SIDES:
            source, name = chosen[side], f"{side}_threshold"
            st.selectbox(
                _LABELS[side],
                list(dict.fromkeys([*columns, *models, *filter(None, [source])])),
                index=None,
                format_func=lambda each: models.get(each, each),
                placeholder="Choose one",
                **widgets.bound(f"compare-{side}", source, partial(store, side)),
            )
            is_column = source in columns
            if source in models or (
                is_column and is_score(population.frame[source], roles.positive)
            ):
                usual = roles.threshold if is_column else None
                st.number_input(
                    f"{'Old' if side == BEFORE else 'New'} cut-off",
                    value=None,
                    format="%g",
                    placeholder=f"{usual:g}"
                    if usual is not None
                    else ""
                    if is_column
                    else "Its own",
                    width=120,
                    **widgets.bound(f"compare-{name}", chosen[name], partial(store, name)),
                )
        is_whole = bool(chosen[BEFORE] and chosen[AFTER])
        st.button("Swap", icon=":material/swap_horiz:", on_click=swap, disabled=not is_whole)
        if not is_chosen:
            agree = partial(workspace.choose, NAME, **chosen)
            st.button("Compare", type="primary", on_click=agree, disabled=not is_whole)


def _source(workspace: Workspace, chosen: Mapping[str, Any], side: str) -> str | Model | None:
    """A column's name, or a model with the side's own cut-off."""
    source, threshold = chosen[side], chosen[f"{side}_threshold"]
    if source == SECOND:
        second = _second(workspace)
        return None if second is None else second.model(workspace, threshold)
    if source != CONNECTED:
        return str(source)
    if (connection := workspace.connection()) is None or threshold is None:
        return workspace.model()
    return workspace.model_of(replace(connection, threshold=threshold), f"{side} ")


def _result(workspace: Workspace, chosen: Mapping[str, Any]) -> VersionComparison | None:
    """Until there is one, this shows the progress, the problem, or the result that was kept."""
    used = {chosen[side] for side in SIDES}
    if used & ({CONNECTED, SECOND} - _model_names(workspace).keys()):
        shell.link("model_tests", "Connect the model again, to compare afresh")
        if (kept := kept_page.current_run(workspace, NAME, chosen)) is not None:
            blocks.show_answer(kept.said)
            text.say(kept_page.about_run(kept), "muted")
            kept_page.show_result(workspace, kept)
        return None
    now, last = workspace.under_test(), workspace.runs.get(NAME, {}).get("")
    asked = {**chosen, "second": _second(workspace) if SECOND in used else None}
    if last is None or (last.made_of, last.options) != (now, asked):
        given = {**chosen, **{side: _source(workspace, chosen, side) for side in SIDES}}
        for model in (each for each in given.values() if isinstance(each, Model)):
            model.may_have_changed()
        study = workspace.study().with_settings(workspace.settings)
        work = kept_results.keeping(
            workspace,
            ANALYSIS,
            partial(run, study, **given),
            chosen,
            asks_model=CONNECTED in used,
        )
        workspace.keep(NAME, "", last := AnalysisRun(now, asked, jobs.Job(work)))
        last.job.start()
    found: VersionComparison | None = jobs.outcome(last.job, NAME)
    if found is None and last.job.problem is not None:
        st.button("Run again", on_click=workspace.keep, args=(NAME, "", None))
    return found


def _show_result(workspace: Workspace, found: VersionComparison, answer: Any) -> None:
    said = workspace.once("two versions", present, found)
    analysis_page.offer_slides(ANALYSIS, found)
    with answer:
        blocks.show_answer(said)
    blocks.show(workspace, said.blocks, NAME)
    with st.container(horizontal=True):
        every = partial(findings_frame, found.findings)
        widgets.download(every, "two-versions", label="Download every group and metric")
        widgets.download(found.changed_rows, "changed-rows", label="Download the rows that change")
    with st.expander("What this rests on"):
        read = (
            each for version in (found.before, found.after) for each in version.population.changes
        )
        text.bullets(list(dict.fromkeys((*said.notes, *map(str, read)))))


def _ask_second(workspace: Workspace, *, is_open: bool) -> None:
    def store(second: SecondModel | None) -> None:
        workspace.with_model(second=second)

    first, connection = workspace.model(), workspace.connection()
    with st.expander("Use a model as a version", expanded=is_open):
        if (chosen := _second(workspace)) is not None:
            with st.container(horizontal=True, vertical_alignment="center"):
                text.say(f"{quoted(chosen.name)} is in both lists above.")
                st.button("Remove it", key="model-second-remove", on_click=partial(store, None))
            shell.link("model_tests", "Connect another model")
            return
        file = st.file_uploader("A model, as a file", key="model-second")
        shell.link("model_tests", "Or connect an endpoint")
        if first is not None and connection is not None and first.is_interactive:
            st.button(
                "Keep the connected model as the second one",
                help="Then connect the other under Model tests. This way, both can be endpoints.",
                on_click=partial(store, SecondModel(first.name, connection, was_connected=True)),
            )
        if file is None:
            return
        try:
            new = SecondModel(file.name, Connection(open_file(Upload(file.name, file.getvalue()))))
            store(new._replace(name=new.model(workspace).name))
        except InputError as refusal:
            text.problem(refusal)
            return
        st.rerun()
