"""A page's kept results: shown at once, dated, and never as current once they are not."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

import streamlit as st

from fairvis import analyses
from fairvis.core.blocks import without_links
from fairvis.core.text import counted
from fairvis.dashboard import blocks, factors, kept_findings, kept_results, pinning, shell, text
from fairvis.dashboard.workspace import Workspace
from fairvis.study.kept import KeptResult
from fairvis.study.policy import ADJUSTED


def show(workspace: Workspace, page: str, *now: tuple[str, str], lacks_rows: bool = True) -> bool:
    """What a page found earlier, for when the rows are not open. False if it has nothing.

    `now` has the present hashes of whatever else `keep_said` was told that a result rests on.
    If it `lacks_rows`, the page shows the way to add them.
    """
    own = [kept for kept in kept_results.every(workspace)[::-1] if kept.page == page]
    reasons = {kept: kept_results.why_outdated(workspace, kept, *now) for kept in own}
    current = _without_doubles([kept for kept in own if not reasons[kept]])
    say_unreadable(workspace)
    if current:
        with st.container(horizontal=True, vertical_alignment="center", key="kept-when"):
            kept = _choose(current, page)
            text.say(made(kept), "muted")
            if lacks_rows:
                shell.link("data", "Add the same file")
        blocks.show_answer(kept.said)
        if page == kept_findings.PAGE:
            # Late, because the Systems page draws on most others.
            from fairvis.dashboard.systems import since

            if kept.analysis == page:
                _say_adjusted(workspace, current)
            since.show(workspace)
        show_result(workspace, kept)
    elif own and lacks_rows:
        text.say("This page has no current result. Add the same file to get one.", "lead")
        shell.link("data", "Add the same file")
    for kept in own:
        if reasons[kept] and (kept.is_lasting or not current):
            show_outdated(workspace, kept, reasons[kept])
    return bool(own)


def current_run(
    workspace: Workspace, analysis: str, options: Mapping[str, Any], slot: str = ""
) -> KeptResult | None:
    """The kept run in this slot, if it is current and had these `options`.

    Any other is drawn here, folded away.
    """
    if (kept := kept_results.run_in(workspace, analysis, slot)) is None:
        return None
    if reason := kept_results.why_outdated(workspace, kept):
        show_outdated(workspace, kept, reason)
    elif kept.options_hash and kept.options_hash == kept_results.options_hash(options):
        return kept
    else:
        outcome = ", found a problem" if kept.is_flagged else ""
        with st.expander(f"The last run, with the options chosen then{outcome}"):
            text.say(about_run(kept), "muted")
            text.say(" ".join(kept.said.answer))
            show_result(workspace, kept)
    return None


def about_run(kept: KeptResult) -> str:
    return f"{made(kept)} It stays in the audit report until a new run replaces it."


def show_result(workspace: Workspace, kept: KeptResult) -> None:
    """All of a current result but its answer. "Add to agenda" can take it."""
    _offer(kept)
    _details(workspace, kept)


def show_outdated(workspace: Workspace, kept: KeptResult, reason: str) -> None:
    """Folded away, under a label that says that it is no longer current."""
    title = f": {kept.title}" if kept.title else ""
    with st.expander(text.plain(f"An earlier result, no longer current{title}")):
        text.say(f"{reason} since. It is not in the audit report. {made(kept)}", "warning")
        text.say(" ".join(kept.said.answer))
        _details(workspace, kept)


def say_unreadable(workspace: Workspace) -> None:
    if count := kept_results.unreadable(workspace):
        text.say(
            f"{counted(count, 'saved result')} of this audit cannot be read, and no page or report "
            "shows what was found. A later FairVis may have saved it: update, or run it again.",
            "warning",
        )


def made(kept: KeptResult) -> str:
    """When it was finished, and of which model, as a sentence."""
    model = f", with the model “{kept.model}”" if kept.model else ""
    return f"Saved result of {_time(kept.finished)}{model}."


def _say_adjusted(workspace: Workspace, current: Sequence[KeptResult]) -> None:
    if adjusted := next((kept for kept in current if kept.analysis == ADJUSTED), None):
        factors.say_result(adjusted.said)
    elif factors.chosen(workspace):
        text.say("This is before your factors. Add the same file for the gap after them.", "info")


def _details(workspace: Workspace, kept: KeptResult) -> None:
    key = f"kept-{abs(hash((kept.analysis, kept.slot, kept.is_lasting)))}"
    # A link would lead to whatever its page has kept, which may be about another group.
    blocks.show(workspace, map(without_links, kept.said.blocks), key)
    if (examples := kept_results.examples(workspace, kept)) is not None:
        text.heading("Examples")
        blocks.show(workspace, examples.blocks, f"{key}-examples")
    if kept.said.notes:
        with st.expander("What this rests on"):
            text.bullets(list(kept.said.notes))


def _without_doubles(current: Sequence[KeptResult]) -> list[KeptResult]:
    """The overall result, then those that found something. A run hides the rest of its slot."""
    runs = {(kept.analysis, kept.slot) for kept in current if kept.is_lasting}
    own = [kept for kept in current if kept.is_lasting or (kept.analysis, kept.slot) not in runs]
    return sorted(own, key=lambda k: (bool(k.slot), not _is_own(k), not k.is_flagged))


def _is_own(kept: KeptResult) -> bool:
    """False for what a second analysis adds to a page, such as the suggestions on Findings."""
    return kept.analysis == kept.page or not kept.rests_on


def _choose(current: Sequence[KeptResult], page: str) -> KeptResult:
    if not current[1:]:
        return current[0]
    by_name = {f"{kept.analysis}/{kept.slot}": kept for kept in current}
    chosen = st.selectbox(
        "Saved result to show",
        list(by_name),
        format_func=lambda name: label(by_name[name]),
        key=f"kept-{page}",
        width=360,
        label_visibility="collapsed",
    )
    return by_name[chosen]


def label(kept: KeptResult) -> str:
    if not kept.rests_on:
        return f"{kept.title}, {_time(kept.finished)}"
    if _is_own(kept):
        return f"{kept.title} (found a problem)" if kept.is_flagged else kept.title
    return ": ".join(filter(None, (analyses.find(kept.analysis).title, kept.title)))


def _offer(kept: KeptResult) -> None:
    is_test = kept.analysis in analyses.NAMES and analyses.find(kept.analysis).rests_on == "result"
    own = [("result", kept.fingerprint)] if is_test else []
    pinning.offer(lambda: kept.slides, *own, needs_data=bool(kept.rests_on))


def _time(moment: datetime) -> str:
    local = moment.astimezone()
    return f"{local.day} {local:%B %Y} at {local:%H:%M}"
