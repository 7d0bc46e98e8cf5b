"""The page Images and speech: ask a model about some files, and see who loses under changes."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from importlib.util import find_spec

import streamlit as st
from markupsafe import Markup

from fairvis.analyses.groups.result import GroupAudit
from fairvis.analyses.media.analysis import ANALYSIS
from fairvis.analyses.media.columns import MISTAKES
from fairvis.analyses.media.examples import Example, Shown
from fairvis.analyses.media.options import NAME, TITLE
from fairvis.analyses.media.present import with_accuracy
from fairvis.analyses.media.result import MediaAudit, Section
from fairvis.analyses.media.robustness import measure_robustness
from fairvis.core.blocks import Presentation
from fairvis.core.errors import InputError, missing_extra
from fairvis.core.settings import Settings
from fairvis.core.text import joined, quoted
from fairvis.dashboard import (
    analysis_page,
    blocks,
    kept_page,
    kept_results,
    sessions,
    shell,
    text,
    widgets,
)
from fairvis.dashboard.media import data_set, form, state
from fairvis.dashboard.workspace import Workspace
from fairvis.data.population import Population
from fairvis.data.reading.source import Upload
from fairvis.render.markup import tag
from fairvis.study.result import findings_frame

_EXTRA = ("PIL", "soundfile")


def show(workspace: Workspace) -> None:
    st.title(TITLE, anchor=False)
    _take_result(workspace)
    has_answers, asks = _has_answers(workspace), state.work(workspace).shows_form
    if has_answers and not asks:
        _show_findings(workspace)
        return
    if not asks and (of_data := data_set.current(workspace)) is not None:
        data_set.show(workspace, of_data)
        _offer_another(workspace)
        return
    is_kept = any(
        kept.page == NAME and (workspace.lacks_rows or kept.is_lasting)
        for kept in kept_results.every(workspace)
    )
    if is_kept and not asks:
        kept_page.show(workspace, NAME)
        _offer_another(workspace)
        return
    text.say(ANALYSIS.asks, "lead")
    if all(map(find_spec, _EXTRA)):
        form.show(workspace)
    else:
        text.say(str(missing_extra("Reading images and speech", "media")), "info")
    if has_answers or is_kept:
        st.button(
            "Back to the findings", on_click=partial(state.update, workspace, shows_form=False)
        )


def _take_result(workspace: Workspace) -> None:
    """A finished run becomes an audit of its own, of the manifest with the model's answers."""
    job = state.work(workspace).job
    if job is not None and not job.is_running and (finished := job.result) is not None:
        # Other audits may hold this job too, and must not take its result a second time.
        job.result = None
        state.update(workspace, job=None, shows_form=False)
        state.update(sessions.start_audit(finished.draft), finished=finished)
        st.rerun()


def _has_answers(workspace: Workspace) -> bool:
    try:
        return workspace.draft.source is not None and MISTAKES in workspace.file().frame
    except InputError:
        return False


def _found(
    population: Population, settings: Settings, sections: tuple[Section, ...]
) -> tuple[MediaAudit, Presentation]:
    found = MediaAudit(measure_robustness(population, settings), sections)
    audit = None if population.roles.decision is None else GroupAudit(population, settings)
    return found, with_accuracy(found, audit)


def _show_findings(workspace: Workspace) -> None:
    population = shell.need_population(workspace, "shows who loses under changes", bare=True)
    run = state.work(workspace).finished
    run = run if run is not None and run.draft.source == workspace.draft.source else None
    is_as_run = run is not None and run.draft.recipe == workspace.recipe
    sections = run.sections if run is not None and is_as_run else ()
    found, said = workspace.once(NAME, _found, population, workspace.settings, sections)
    analysis_page.offer_slides(ANALYSIS, found)
    with st.container(key="opens-at-top"):
        blocks.show_answer(replace(said, warnings=(*(run.warnings if run else ()), *said.warnings)))
    blocks.show(workspace, said.blocks[:1], NAME)
    if run is not None and run.examples:
        _show_examples(run.examples)
    blocks.show(workspace, said.blocks[1:], f"{NAME}-more")
    if not sections and (kept := kept_results.run_in(workspace, NAME)) is not None:
        if reason := kept_results.why_outdated(workspace, kept):
            kept_page.show_outdated(workspace, kept, reason)
        else:
            with st.expander("The run's further tests"):
                kept_page.show_result(workspace, kept)
    if run is not None:
        text.say(
            "Download the answers to open this audit in full later, without the model.", "muted"
        )
    with st.container(horizontal=True):
        if isinstance(source := workspace.draft.source, Upload):
            st.download_button(
                "Download the model's answers",
                source.content,
                file_name=source.name,
                icon=":material/download:",
                on_click="ignore",
            )
        widgets.download(partial(findings_frame, found.findings), "robustness")
        _offer_another(workspace)
    with st.expander("What this rests on"):
        text.bullets([*(run.notes if run else ()), *said.notes])
    if population.roles.decision is not None:
        shell.next_step(workspace, "media")


def _offer_another(workspace: Workspace) -> None:
    st.button("Another test", on_click=partial(state.update, workspace, shows_form=True))


def _show_examples(examples: Mapping[str, Sequence[Example]]) -> None:
    text.heading("Before and after")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        title = st.selectbox("Change", list(examples), key="media-example", width=360)
        text.say(
            f"Files of {quoted(examples[title][0].group)} that got worse. They are shown only "
            "here, and never saved.",
            "muted",
        )
    style = "display:flex;flex-wrap:wrap;gap:1rem 2.5rem"
    st.html(tag("div", *map(_pair, examples[title]), style=style))


def _pair(example: Example) -> Markup:
    truth = f": truly {quoted(example.truth)}" if example.truth else ""
    sides = (_side(example, "Before", example.before), _side(example, "After", example.after))
    return tag(
        "div",
        tag("p", f"{example.name}{truth}", class_="fv-muted"),
        tag("div", *sides, style="display:flex;flex-wrap:wrap;gap:.5rem"),
    )


def _side(example: Example, when: str, shown: Shown) -> Markup:
    content, about = base64.b64encode(shown.content).decode(), f"{when}: {example.name}"
    if example.is_clip:
        item = tag("audio", src=f"data:audio/wav;base64,{content}", controls="", aria_label=about)
    else:
        style = "width:140px;height:140px;object-fit:contain"
        item = tag("img", src=f"data:image/png;base64,{content}", alt=about, style=style)
    answers = joined(quoted(each) if each else "nothing" for each in shown.answers)
    style = f"margin:0;width:{300 if example.is_clip else 140}px"
    return tag("figure", item, tag("figcaption", f"{when}: {answers}"), style=style)
