"""The report itself, as it will be downloaded."""

from dataclasses import replace
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairvis.core.text import listed
from fairvis.reports.documents.blocks import Document, Facts
from fairvis.reports.documents.kinds import AUDIT, MODEL_CARD, Kind, build_report, caution_for
from fairvis.reports.render import FORMATS, render
from fairvis.views import shell, text
from fairvis.views.whole_study import credited, whole_study
from fairvis.views.workspace import Workspace

_HEIGHT = 1000


def show(workspace: Workspace, kind: Kind, answer: DeltaGenerator) -> None:
    """`answer` is the place at the top of the page for the sentence that sums it up."""
    is_public = workspace.particulars.public and not kind.why_not_public
    particulars = credited(workspace, replace(workspace.particulars, public=is_public))
    with st.spinner("Writing the report. The first time takes longest…", show_time=True):
        study = whole_study(workspace)
        document, _ = workspace.once(
            f"report {kind.name}", build_report, kind, study, particulars, caution_for(study)
        )
    with answer:
        text.say(_readiness(document), "lead")
        policy = study.policy if kind in (AUDIT, MODEL_CARD) else None
        if policy is not None and not (policy.jurisdiction and policy.lawful_basis):
            shell.link("policy", "The jurisdiction and the lawful basis are part of the policy")
    paper(workspace, document, f"fairvis-{kind.name}{'-public' * is_public}")


def paper(workspace: Workspace, document: Document, name: str) -> None:
    """The document to read, under its downloads. `name` is the files'."""
    downloads = st.container()
    page = workspace.once("report page", render, document, "html")
    with st.container(key="report-preview", border=True):
        st.iframe(page.content.decode(), height=_HEIGHT)
    with downloads:
        download_buttons(document, name, "download-report")
        # A download cannot show a message, so whatever the PDF lacks is found out beforehand.
        text.warnings(list(workspace.once("report pdf", render, document, "pdf").warnings))


def _readiness(document: Document) -> str:
    facts = (block for block in document.blocks if isinstance(block, Facts))
    blanks = dict.fromkeys(name for block in facts for name, value in block.items if value is None)
    if not blanks:
        return "The report is ready to read and download."
    return f"The report is ready to read. Still to be filled in: {listed(blanks, most=4)}."


def download_buttons(document: Document, name: str, key: str) -> None:
    with st.container(horizontal=True):
        for form, about in FORMATS.items():
            st.download_button(
                about.title,
                partial(_content, document, form),
                file_name=f"{name}.{form}",
                mime=about.mime,
                key=f"{key}-{form}",
                icon=":material/download:",
                type="primary" if form == "pdf" else "secondary",
                on_click="ignore",
            )


def _content(document: Document, form: str) -> bytes:
    return render(document, form).content
