"""A document to read on the page, with a download in each format."""

import streamlit as st

from fairvis.core.blocks import Document
from fairvis.dashboard import text
from fairvis.dashboard.sessions import current_workspace
from fairvis.dashboard.workspace import Workspace
from fairvis.render import FORMATS, render

_HEIGHT = 720


def paper(workspace: Workspace, document: Document, name: str, key: str = "report") -> None:
    """The document under its downloads. `name` is the files'."""
    downloads = st.container()
    page = workspace.once(f"download-{key} html", render, document, "html")
    with st.container(key=f"{key}-preview", border=True):
        st.iframe(page.content.decode(), height=_HEIGHT)
    with downloads:
        download_buttons(document, name, f"download-{key}")


def download_buttons(document: Document, name: str, key: str) -> None:
    """Each file is made beforehand: one made on a click is lost if the page reruns meanwhile."""
    once = current_workspace().once
    with st.container(horizontal=True):
        for form, about in FORMATS.items():
            st.download_button(
                about.title,
                once(f"{key} {form}", render, document, form).content,
                file_name=f"{name}.{form}",
                mime=about.mime,
                key=f"{key}-{form}",
                icon=":material/download:",
                type="primary" if form == "pdf" else "secondary",
                on_click="ignore",
            )
    text.warnings(list(once(f"{key} pdf", render, document, "pdf").warnings))
