"""What every page needs for the keyboard, for screen readers, and to explain its terms.

It is done in the browser, so that it reaches Streamlit's own labels and Plotly's too.
"""

from importlib.resources import files
from typing import Any

import streamlit as st

from fairvis.charts.palette import CSS_VARIABLES
from fairvis.charts.plotting import theme_css
from fairvis.core.glossary import PATTERN, TERMS

# A component is one inline module, so the scripts are joined in this order and share a scope.
_SCRIPTS = ("tree", "terms", "tip", "focus", "names", "main")
_GLOSSARY = {
    "pattern": PATTERN,
    "terms": [{"name": t.name, "pattern": t.pattern, "meaning": t.meaning} for t in TERMS],
}


def attach() -> None:
    """Called once in each run, before the page."""
    with st.container(key="access"):
        _component()(data=_GLOSSARY, key="access-script")


@st.cache_resource(show_spinner=False)
def _component() -> Any:
    folder = files("fairvis.views.access")
    script = "\n".join((folder / "js" / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
    # Menus, dialogs and tooltips are drawn outside the app's own element.
    style = f"body>*{{{CSS_VARIABLES}}}{theme_css()}{(folder / 'access.css').read_text('utf-8')}"
    return st.components.v2.component("fairvis_access", js=script, css=style, isolate_styles=False)
