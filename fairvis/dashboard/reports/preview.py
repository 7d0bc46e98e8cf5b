"""The report as it will be downloaded: written now, or kept from when the rows were at hand."""

from dataclasses import replace
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairvis.analyses.pay.sentences import NOT_COMPLETE
from fairvis.core.blocks import Document, Facts, Paragraph
from fairvis.core.text import listed
from fairvis.dashboard import shell, text
from fairvis.dashboard.meeting.agenda import basis_in
from fairvis.dashboard.reports import signing
from fairvis.dashboard.reports.paper import download_buttons, paper
from fairvis.dashboard.reports.particulars import author_label, lacking_by_law
from fairvis.dashboard.state import Received
from fairvis.dashboard.workspace import Workspace, credited, whole_study
from fairvis.documents.kinds import (
    AUDIT,
    KINDS,
    MODEL_CARD,
    ReportKind,
    layout_of,
    report_name,
)
from fairvis.documents.meeting.agenda import with_agenda
from fairvis.documents.particulars import Particulars, signed
from fairvis.documents.preparation import PreparedReport, prepare
from fairvis.documents.saved_audit.contents import after_meeting, report_of
from fairvis.governance.accounts import changed_policy_note
from fairvis.study.study import Study

_LACKS_FIGURES = "The report is not complete: it lacks figures that the law requires."


def show(
    workspace: Workspace, kind: ReportKind, answer: DeltaGenerator, foot: DeltaGenerator
) -> None:
    """`answer` is the place for the sentence that sums it up, and `foot` that for signing."""
    said = workspace.particulars_of(kind)
    # Signatures are added afterwards, so that signing does not write the report again.
    particulars = credited(workspace, kind, replace(said, signatures=()))
    study = whole_study(workspace)
    prepared = _prepared(workspace, kind, study, particulars)
    unsigned = workspace.once(f"report {kind.name}", PreparedReport.document, prepared, particulars)
    if workspace.meeting.agenda.items:
        unsigned = _with_the_meeting(workspace, unsigned, not kind.is_published(said))
    document, blanks = signed(unsigned, said.signatures), _blanks(unsigned)
    name = f"fairvis-{report_name(kind, said)}"
    with answer:
        readiness = _readiness(blanks, is_signed=document is not unsigned)
        text.say(_LACKS_FIGURES if _lacks_figures(unsigned) else readiness, "lead")
    with foot:
        signing.ask(
            signing.ReportSignatures(workspace),
            unsigned,
            name,
            named_above=author_label(kind),
            lacking=lacking_by_law(workspace, kind),
        )
        policy = study.policy if kind in (AUDIT, MODEL_CARD) else None
        if policy is not None and not (policy.jurisdiction and policy.lawful_basis):
            shell.link("policy", "The jurisdiction and the lawful basis are part of the policy")
    paper(workspace, document, name)


def _with_copies(workspace: Workspace, document: Document, name: str) -> None:
    """A report that cannot be changed here, beside the signed copies if there are any."""
    store = signing.ReportSignatures(workspace)
    if not store.copies():
        paper(workspace, document, name)
        return
    copies, page = st.columns([2, 5], gap="medium")
    with copies:
        signing.list_copies(store)
    with page:
        paper(workspace, document, name)


def _prepared(
    workspace: Workspace, kind: ReportKind, study: Study, particulars: Particulars
) -> PreparedReport:
    """The report's analyses, which typing into its fields does not run again."""
    bar = st.empty()

    def progress(share: float, doing: str) -> None:
        bar.progress(share, f"{doing}… You can fill in the details meanwhile.")

    inputs = layout_of(kind, study, particulars), study, particulars.choices()
    try:
        return workspace.once(
            f"prepared {kind.name}",
            partial(prepare, progress=progress),
            *inputs,
            changed_policy_note(study),
        )
    finally:
        bar.empty()


def _blanks(document: Document) -> list[str]:
    facts = (block for block in document.blocks if isinstance(block, Facts))
    return list(dict.fromkeys(name for each in facts for name, said in each.items if said is None))


def _lacks_figures(document: Document) -> bool:
    texts = (block.text for block in document.blocks if isinstance(block, Paragraph))
    return any(each.startswith(NOT_COMPLETE) for each in texts)


def _with_the_meeting(workspace: Workspace, document: Document, is_internal: bool) -> Document:
    if is_internal:
        return with_agenda(document, workspace.meeting.agenda, basis_in(workspace))
    text.say("The meeting's notes and decisions are left out, as this may be published.", "muted")
    return document


def _readiness(blanks: list[str], *, is_signed: bool) -> str:
    state = "signed off" if is_signed else "ready to read"
    if not blanks:
        return f"The report is {state}{', and ready to' if is_signed else ' and'} download."
    return f"The report is {state}. Still to be filled in: {listed(blanks, most=2)}."


def alone(workspace: Workspace, received: Received) -> None:
    """The whole page, for an audit that came without its rows."""
    text.say("The saved report is ready to read and download.", "lead")
    text.say(received.as_saved, "info")
    shell.link("data", "Add the data to check it, or to change it")
    kind, document = _chosen(workspace, received)
    _with_copies(workspace, document, f"fairvis-{kind}")


def beside(workspace: Workspace, received: Received) -> None:
    """Tests of a model are not run again when an audit is opened, but its report holds them."""
    title = f"The report as it was saved on {received.day}"
    label = f"{title}, with its signatures" if received.audit.signed else title
    with (fold := st.expander(label, key="as-saved", on_change="rerun")):
        if fold.open:
            kind, document = _chosen(workspace, received)
            download_buttons(document, f"fairvis-{kind}-as-saved", "download-saved")


def _chosen(workspace: Workspace, received: Received) -> tuple[str, Document]:
    kind, *others = received.audit.reports
    if others:
        kind = st.radio(
            "Which of the saved reports?",
            [kind, *others],
            format_func=lambda name: KINDS[name].title,
            horizontal=True,
        )
    audit = received.audit
    if received.source is None:
        audit = after_meeting(audit, workspace.meeting.agenda)
    if kind in received.audit.signed and kind not in audit.signed:
        text.say(
            "The agenda has changed since this report was signed, so it is unsigned.", "warning"
        )
    return kind, report_of(audit, kind)
