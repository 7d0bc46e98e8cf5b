"""The slides in the browser, which holds them all, so that stepping never waits for the server."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import streamlit as st

from fairvis.charts.palette import COLOURS
from fairvis.reports.meeting.agenda import LONGEST_NAME, LONGEST_NOTE, Decision
from fairvis.reports.meeting.showing import Shown
from fairvis.reports.render.content import mark_of
from fairvis.views import shell
from fairvis.views.meeting import agenda
from fairvis.views.meeting.markup import slide_html
from fairvis.views.workspace import Workspace

_KEY = "stage"


def show(workspace: Workspace, shown: Sequence[Shown], *, has_rows: bool) -> None:
    """With rows at hand, a slide can lead to the page that has more on it."""
    named = {_name(each): each for each in shown}
    saved: set[str] = st.session_state.setdefault(f"{_KEY}-saved", set())

    def save() -> None:
        # The browser sends each note until it hears that it has been saved.
        for sent in st.session_state[_KEY].get("notes") or ():
            about = named.get(sent["slide"])
            if sent["id"] not in saved and about is not None and about.basis is not None:
                said = {"note": sent["note"], "owner": sent["owner"]}
                decision = Decision(sent["decision"])
                agenda.record(workspace, about.slide, about.basis, decision=decision, **said)
                saved.add(sent["id"])

    data = {
        "slides": [_json(each, has_rows) for each in shown],
        "decisions": [(each.value, each.words) for each in Decision],
        "longest": {"note": LONGEST_NOTE, "owner": LONGEST_NAME},
        "saved": sorted(saved),
    }
    mount = st.components.v2.component("fairvis_stage", **_parts())
    result = mount(key=_KEY, data=data, on_notes_change=save, on_open_change=lambda: None)
    if (opened := named.get(result.get("open") or "")) is not None:
        shell.open_view(workspace, opened.slide.view)


def _name(shown: Shown) -> str:
    """The same for as long as the result is, wherever it stands in the order."""
    slide = shown.slide
    return str(hash((slide.topic, slide.sentence, slide.view, shown.basis)))


def _json(shown: Shown, has_rows: bool) -> dict[str, Any]:
    slide, item = shown.slide, shown.item
    mark = mark_of(slide.verdict) if slide.verdict or slide.confirmed else None
    can_open = has_rows and not shown.outdated
    return {
        "name": _name(shown),
        "topic": slide.topic + " (not a current result)" * bool(shown.outdated),
        "mark": mark and vars(mark),
        "html": slide_html(shown),
        "page": shell.TITLES.get(slide.view.page) if can_open else None,
        "takesNotes": shown.basis is not None,
        "item": item and {"note": item.note, "decision": item.decision.value, "owner": item.owner},
    }


@cache
def _parts() -> dict[str, Any]:
    def read(name: str) -> str:
        return (files("fairvis.views.meeting") / name).read_text(encoding="utf-8")

    tones = "".join(f".{name}{{--tone:var(--fv-{name})}}" for name in COLOURS)
    style = tones + read("stage.css") + read("slide.css")
    return {"html": read("stage.html"), "css": style, "js": read("stage.js")}
