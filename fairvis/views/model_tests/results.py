"""What a test found: the rates, the pairs behind them, and the tables."""

from dataclasses import replace
from functools import partial

import streamlit as st

from fairvis.charts import probes
from fairvis.charts.markup import data_table
from fairvis.probes.outcome import Cases, Outcome
from fairvis.probes.search.running import SearchOutcome
from fairvis.probes.simulatability import tree_of
from fairvis.reports.frames import findings_frame
from fairvis.reports.meeting import results as slides
from fairvis.reports.meeting.basis import of_test
from fairvis.reports.probing import reading_note
from fairvis.views import pinning, shell, text, widgets
from fairvis.views.figures import Figure
from fairvis.views.model_tests import search
from fairvis.views.workspace import Workspace

_PAIRS_SHOWN = 2


def show(workspace: Workspace, outcome: Outcome) -> None:
    pinning.offer(partial(slides.of_model_test, outcome), of_test(outcome))
    if isinstance(outcome, SearchOutcome):
        search.show(outcome)
    if (tree := tree_of(outcome)) is not None:
        text.heading("The tree")
        Figure("model-tree").show(probes.tree_chart(tree))
    for rate in outcome.rates:
        text.heading(f"{rate.title}, by group")
        sections = probes.sections_of(outcome.findings_on(rate), rate)
        Figure(f"model-{rate.metric}").show(probes.rates_chart(sections, rate))
        text.say(reading_note(outcome, rate), "muted")
    widgets.download(
        partial(findings_frame, outcome.findings),
        f"{outcome.test}-test",
        label="Download every group" if outcome.rates else "Download the totals",
    )
    if outcome.cases:
        _pairs(workspace, outcome.cases, outcome.test)
    for number, each in enumerate(outcome.breakdowns):
        text.heading(each.title)
        Figure(f"model-table-{number}").show(data_table(each.frame))
        if each.note:
            text.say(each.note, "muted")
    text.heading("How this was tested")
    text.bullets(list(outcome.notes))
    shell.link("reports", "These totals are now in the audit report and the model card")


def _pairs(workspace: Workspace, cases: Cases, test: str) -> None:
    first = workspace.testing.first_pair % len(cases)
    after = min(first + _PAIRS_SHOWN, len(cases))

    def turn() -> None:
        workspace.testing = replace(workspace.testing, first_pair=after)

    text.heading("Examples, side by side")
    Figure("model-pairs").show(probes.pairs_chart(cases, range(first, after)))
    with st.container(horizontal=True):
        st.button("Show others", on_click=turn, disabled=len(cases) <= _PAIRS_SHOWN)
        widgets.download(cases.frame, f"{test}-failures", label="Download the failing cases")
    text.say("These can be real people's rows. They go into no report or saved run.", "muted")
