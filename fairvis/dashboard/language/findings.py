"""A run's outcome on the page, and its use as evidence in a report or under a policy."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import streamlit as st

from fairvis.analyses.language.analysis import ANALYSIS, PAGE
from fairvis.analyses.language.outcome import LanguageOutcome
from fairvis.analyses.language.run_file import dump_run, runs_in
from fairvis.analyses.language.runs import LanguageRun
from fairvis.analyses.language.swaps.outcome import alike, answers_table
from fairvis.api.studies import runs_study
from fairvis.core.blocks import Table
from fairvis.core.errors import InputError
from fairvis.core.text import counted, quoted
from fairvis.dashboard import analysis_page, blocks, kept_results, shell, text, widgets
from fairvis.dashboard.data import forms
from fairvis.dashboard.language import state
from fairvis.dashboard.meeting.agenda import basis_in
from fairvis.dashboard.policy import editing
from fairvis.dashboard.policy.running import show_run
from fairvis.dashboard.workspace import Workspace
from fairvis.documents.kinds import AUDIT, build_report
from fairvis.documents.meeting.agenda import Agenda, with_agenda
from fairvis.documents.particulars import Particulars
from fairvis.governance.accounts import changed_policy_note
from fairvis.governance.gate import GateRun, has_lapsed, run_gate
from fairvis.governance.gate_result import saved_result
from fairvis.governance.policy_file import finished
from fairvis.render import FORMATS, render
from fairvis.study.result import findings_frame


def show(workspace: Workspace, outcome: LanguageOutcome) -> None:
    said = ANALYSIS.present(outcome)
    tested, *notes = said.notes
    analysis_page.offer_slides(ANALYSIS, outcome)
    # The key is for the script that brings a new result's top into view.
    with st.container(key="opens-at-top"):
        blocks.show_answer(said)
        text.say(tested, "muted")
    _buttons(workspace, outcome)
    blocks.show(workspace, said.totals, "llm-findings")
    for block in said.blocks:
        if isinstance(block, Table) and block.holds_people:
            text.heading(block.title)
            blocks.show(workspace, [_chosen_answers(workspace, outcome.run)], "llm-answers")
    with st.expander("How this was worked out"):
        text.bullets(notes)
    text.heading("Use it as evidence")
    report, gate, beside = st.tabs(["A report to sign", "A policy's gate", "Beside your data"])
    with gate:
        _gate(workspace, outcome.run)
    with report:
        _report(workspace, outcome.run)
    with beside:
        _beside(workspace, outcome)


def _buttons(workspace: Workspace, outcome: LanguageOutcome) -> None:
    with st.container(horizontal=True):
        st.button(
            "Another test",
            icon=":material/arrow_back:",
            on_click=state.show_outcome,
            args=(workspace, None),
        )
        st.download_button(
            "Save the run",
            partial(dump_run, outcome.run),
            file_name=f"fairvis-{outcome.run.test}-run.json",
            mime="application/json",
            icon=":material/save:",
            on_click="ignore",
            help="All in one file, to open here again or to give to a gate. It holds no key.",
        )
        widgets.download(partial(findings_frame, outcome.findings), "language-findings")
        if outcome.run.exchanges:
            widgets.download(outcome.run.transcript, "transcript", label="Download the transcript")


def _chosen_answers(workspace: Workspace, run: LanguageRun) -> Table:
    """A swap test's table of answers, for the prompt and the example that the user picks."""

    def pick(label: str, most: int) -> int:
        field = state.bound(workspace, f"{state.OF_OUTCOME}{label.lower()}", 1)
        return int(st.number_input(label, 1, most, width=160, **field))

    with st.container(horizontal=True):
        prompts = len(run.design["templates"])
        template = pick("Prompt", prompts) if prompts > 1 else 1
        sets = workspace.once("swap answers", alike, run, template - 1)
        turn = pick("Example", len(sets))
    return replace(answers_table(sets[turn - 1]), title=f"Example {turn:,} of {len(sets):,}")


def _report(workspace: Workspace, run: LanguageRun) -> None:
    gate, particulars = _gate_on(workspace, run), workspace.particulars
    study = runs_study((run,)) if gate is None else gate.study
    agenda = workspace.meeting.agenda
    is_included = any(each.hash == run.hash for each in runs_in(workspace.attached))
    if workspace.draft.source is not None and not is_included:
        # What was typed about the open file is about another system.
        particulars = Particulars()
        agenda = Agenda(tuple(i for i in agenda.items if i.slide.view.page == PAGE))
    now = basis_in(workspace) if agenda.items else None

    def content(form: str) -> bytes:
        document, _ = build_report(AUDIT, study, replace(particulars, public=False))
        return render(with_agenda(document, agenda, now), form).content

    text.say("The findings, the method and a place to sign, without the transcripts.")
    with st.container(horizontal=True):
        for form, about in FORMATS.items():
            st.download_button(
                about.title,
                partial(content, form),
                file_name=f"fairvis-language-audit.{form}",
                mime=about.mime,
                key=f"download-language-{form}",
                icon=":material/download:",
                on_click="ignore",
            )


def _gate(workspace: Workspace, run: LanguageRun) -> None:
    def judge() -> None:
        work = workspace.policy_work
        study = runs_study((run,), finished(work.policy))
        gate = run_gate(study, work.model_version, work.justifications, changed_policy_note(study))
        saved_result(gate)
        state.update(workspace, gate=gate)

    work, gate = workspace.policy_work, _gate_on(workspace, run)
    if work.policy.rules:
        text.say(
            f"The policy: {quoted(work.policy.id)}, with {counted(len(work.policy.rules), 'rule')}."
        )
    else:
        shell.link("policy", "Write a policy with a rule on language models, or drop one below")
    forms.uploader(
        "Drop a policy here",
        "llm-policy",
        partial(editing.load, workspace),
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input(
            "The system and its version",
            placeholder="Such as: assistant@2.1",
            width=320,
            **widgets.bound(
                "llm-version",
                work.model_version,
                lambda typed: editing.update(workspace, model_version=typed.strip()),
            ),
        )
        st.button(
            "Run the gate",
            disabled=not work.policy.rules,
            on_click=forms.attempt,
            args=("llm-gate", judge),
        )
    forms.show_refusal("llm-gate")
    if gate is None or gate.model_version != work.model_version:
        return
    if gate.release.justifications != work.justifications or has_lapsed(gate):
        return
    with suppress(InputError):
        if gate.judgement.policy.hash == finished(work.policy).hash:
            show_run(workspace, gate, "llm-rulings")


def _gate_on(workspace: Workspace, run: LanguageRun) -> GateRun | None:
    """The last gate that was run here, if it judged this run."""
    gate = state.work(workspace).gate
    return gate if gate is not None and runs_in(gate.study.results) == (run,) else None


def _beside(workspace: Workspace, outcome: LanguageOutcome) -> None:
    def attach(*outcomes: LanguageOutcome) -> None:
        rest = {name: each for name, each in workspace.attached.items() if name != ANALYSIS.name}
        workspace.attached = {**rest, ANALYSIS.name: outcomes} if outcomes else rest
        for each in attached:
            if kept := kept_results.run_in(workspace, ANALYSIS.name, each.run.hash):
                kept_results.forget(workspace, kept)
        for each in outcomes:
            kept_results.keep_attached(workspace, ANALYSIS, each)

    attached = workspace.attached.get(ANALYSIS.name, ())
    others = [each for each in attached if each.run.hash != outcome.run.hash]
    st.toggle(
        "Include this run in the gate and the reports on your data",
        **widgets.bound(
            "llm-evidence",
            len(others) < len(attached),
            lambda is_on: attach(*others, outcome) if is_on else attach(*others),
        ),
    )
    if others:
        text.say(f"Also included: {counted(len(others), 'other run')}.", "muted")
        st.button("Leave those out", on_click=attach, args=(outcome,))
    shell.link("reports", "Go to Reports")
