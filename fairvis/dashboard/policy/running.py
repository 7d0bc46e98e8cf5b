"""Running the gate on the open file."""

import io
import zipfile
from dataclasses import replace
from functools import partial

import streamlit as st

from fairvis.core.blocks import Presentation
from fairvis.core.findings import Verdict
from fairvis.core.text import quoted
from fairvis.dashboard import blocks, kept_page, kept_results, pinning, shell, text, widgets
from fairvis.dashboard.blocks import download_rows
from fairvis.dashboard.data import forms
from fairvis.dashboard.policy import editing, justifications
from fairvis.dashboard.workspace import Workspace, current_run
from fairvis.data.reading.source import Upload
from fairvis.documents.meeting.basis import of_release
from fairvis.governance import signatures
from fairvis.governance.accounts import changed_policy_note
from fairvis.governance.evidence import gate_files
from fairvis.governance.gate import GateRun, has_lapsed, run_gate
from fairvis.governance.gate_result import gate_result, saved_result
from fairvis.governance.policy_file import finished
from fairvis.governance.present import every_warning, gate_slides, present_run
from fairvis.study.policy import Policy
from fairvis.study.study import Release

PAGE = "policy"
MOST_ROWS = 60


def show(workspace: Workspace) -> None:
    if (policy := workspace.draft.policy) is None:
        text.say(
            "The gate says whether a version of the system may be released. First write or load a "
            "policy, with a file open, and put it in force.",
            "lead",
        )
        for page in workspace.standalone:
            shell.link(page, f"Or hold the result on the {shell.TITLES[page]} page to the policy")
        return
    if editing.has_changes(workspace):
        _offer_changes(workspace, policy)
        return
    if workspace.draft.source is None:
        _show_kept(workspace)
        return
    run = current_run(workspace)
    said = None if run is None else workspace.once("gate-result", _presented, run)
    answer, version = st.columns([3, 2], gap="medium")
    with answer:
        if said is None and (earlier := workspace.policy_work.run) is not None:
            text.say(
                f"The last result no longer holds, because {_change_since(workspace, earlier)}. "
                "Run the gate again.",
                "lead",
            )
        elif said is None:
            text.say(
                "The gate says whether a version of the system may be released under "
                f"{quoted(policy.id)}. Name the version that made these decisions.",
                "lead",
            )
        else:
            blocks.show_answer(replace(said, warnings=()))
    with version, st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input(
            "The system and its version, joined by @",
            placeholder="Such as: screening@2.1",
            **widgets.bound(
                "model-version",
                editing.model_version(workspace),
                lambda typed: editing.update(workspace, model_version=typed.strip()),
            ),
        )
        st.button(
            "Run the gate",
            type="primary" if run is None else "secondary",
            on_click=forms.attempt,
            args=("gate", partial(run_again, workspace)),
        )
    with st.container():
        forms.show_refusal("gate")
        forms.show_notice()
    if run is not None and said is not None:
        slides, release = partial(gate_slides, run), of_release(run.release, run.time.date())
        pinning.offer(slides, release)
        kept_results.keep_said(
            workspace, PAGE, partial(_presented, run), slides, rests_on=(release,), made_of=run
        )
        _details(workspace, run, said, "gate")
    _justifications(workspace)
    if run is not None:
        shell.next_step(workspace, PAGE)


def _show_kept(workspace: Workspace) -> None:
    """Without the rows the gate cannot run, but its last result can be read."""
    work = workspace.policy_work
    release = of_release(Release(work.model_version, work.justifications), signatures.today())
    if not kept_page.show(workspace, PAGE, release):
        text.say("The gate needs the decisions themselves. Add the file, and run it here.", "lead")
        shell.link("data", "Add the file")
    _justifications(workspace)


def _change_since(workspace: Workspace, run: GateRun) -> str:
    if run.judgement.policy != workspace.draft.policy:
        return "the policy has changed"
    if run.model_version != workspace.policy_work.model_version:
        return f"it was for {quoted(run.model_version)}"
    if run.release.justifications != workspace.policy_work.justifications:
        return "the justifications have changed"
    return "the data or your answers have changed"


def _offer_changes(workspace: Workspace, in_force: Policy) -> None:
    """In place of a result, which would be read as that of the policy on the first tab."""

    def adopt() -> None:
        editing.put_in_force(workspace, finished(editing.written(workspace)))

    text.say(
        f"You have changed the policy since {quoted(in_force.id)} was put in force, so no result "
        "holds for it as it is written now.",
        "lead",
    )
    if workspace.policy_work.justifications:
        text.say("Once the changes are in force, each justification must be signed anew.", "info")
    with st.container(horizontal=True):
        st.button(
            "Put my changes in force",
            type="primary",
            disabled=workspace.draft.source is None,
            on_click=forms.attempt,
            args=("gate", adopt),
        )
        st.button(
            "Go back to the policy in force",
            on_click=partial(editing.take_up, workspace, in_force),
        )
    forms.show_refusal("gate")


def renew(workspace: Workspace) -> None:
    """Run the gate again if a justification has expired while its result was on show."""
    if (run := current_run(workspace)) is not None and has_lapsed(run):
        run_again(workspace)


def show_run(workspace: Workspace, run: GateRun, key: str) -> None:
    """A gate's whole result, with its downloads."""
    said = _presented(run)
    blocks.show_answer(replace(said, warnings=()))
    _details(workspace, run, said, key)


def run_again(workspace: Workspace) -> None:
    """The version is then held, so that renaming the audit voids no signature."""
    work, study = workspace.policy_work, workspace.gated_study()
    version = editing.model_version(workspace)
    with st.spinner("Judging every group…"):
        run = run_gate(study, version, work.justifications, changed_policy_note(study))
        _, unsaved = saved_result(run)
    if unsaved is not None:
        forms.notify(unsaved)
    editing.update(workspace, run=run, model_version=version)


def attach(workspace: Workspace, file: Upload) -> None:
    """A file that is no justification is refused, and one that is attached already is ignored."""
    signatures.load_waivers(file)
    files = workspace.policy_work.justifications
    if all(each.content != file.content for each in files):
        _give(workspace, (*files, justifications.named_apart(file, files)))


def detach(workspace: Workspace, file: Upload) -> None:
    if file in (files := workspace.policy_work.justifications):
        _give(workspace, tuple(each for each in files if each != file))


def _give(workspace: Workspace, files: tuple[Upload, ...]) -> None:
    """A result that was on show is worked out again."""
    was_run = current_run(workspace) is not None
    editing.update(workspace, justifications=files)
    if was_run:
        run_again(workspace)


def _presented(run: GateRun) -> Presentation:
    """A page has room for every failure, and each has its button."""
    failures = sum(ruling.verdict is Verdict.FAIL for ruling in run.judgement.rulings)
    return replace(present_run(run, max(MOST_ROWS, failures)), warnings=every_warning(run))


def _details(workspace: Workspace, run: GateRun, said: Presentation, key: str) -> None:
    text.warnings(list(said.warnings))
    blocks.show(workspace, said.blocks, key)
    if said.notes:
        with st.expander("What this rests on"):
            text.bullets(list(said.notes))
    with st.container(horizontal=True, vertical_alignment="center"):
        _evidence_button(run)
        download_rows(lambda: present_run(run, len(run.judgement.rulings)).blocks, "rulings")


def _justifications(workspace: Workspace) -> None:
    with st.expander("Attach a justification that was signed elsewhere"):
        forms.uploader("Drop a signed justification here", "attach", partial(attach, workspace))
    for file in dict.fromkeys(workspace.policy_work.justifications):
        remove = partial(forms.attempt, "gate", partial(detach, workspace, file))
        justifications.show(workspace, file, "attached", {"Remove": remove})


def _evidence_button(run: GateRun) -> None:
    st.download_button(
        "Download the evidence",
        partial(_evidence, run),
        file_name="fairvis-gate.zip",
        mime="application/zip",
        icon=":material/download:",
        on_click="ignore",
        help="The files that the gate writes in a pipeline, with every justification.",
    )


def _evidence(run: GateRun) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("policy.toml", run.judgement.policy.text)
        for name, content in gate_files(run, gate_result(run)).items():
            archive.writestr(name, content)
    return buffer.getvalue()
