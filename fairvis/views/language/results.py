"""A run's findings: the pictures, the tables, and what to take away."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from fairvis.charts.language import metric_chart
from fairvis.charts.markup import data_table
from fairvis.language.files import dump_run
from fairvis.language.outcome import Outcome
from fairvis.reports.frames import findings_frame
from fairvis.reports.language import calls_frame, run_sentence
from fairvis.reports.meeting import results as slides
from fairvis.views import pinning, text, widgets
from fairvis.views.figures import Figure


def answer(outcome: Outcome) -> None:
    pinning.offer(partial(slides.of_language, outcome), needs_data=False)
    text.say(outcome.answer[0], "lead")
    text.say(" ".join(outcome.answer[1:]))
    text.say(run_sentence(outcome.run), "muted")
    text.warnings(list(outcome.warnings))


def show(outcome: Outcome, more: Callable[[], None]) -> None:
    """`more` draws what is the test's own. Metrics with something to see come first."""
    charted = {metric: outcome.findings_on(metric) for metric in outcome.measures}
    for metric in sorted(charted, key=lambda m: not any(each.flagged for each in charted[m])):
        if charted[metric]:
            measure = outcome.measures[metric]
            text.heading(measure.title)
            text.say(measure.note, "muted")
            Figure(f"llm-{list(charted).index(metric)}").show(
                metric_chart(charted[metric], measure)
            )
    more()
    for number, each in enumerate(outcome.breakdowns):
        text.heading(each.title)
        text.say(each.note, "muted")
        Figure(f"llm-table-{number}").show(data_table(each.frame))
    if outcome.run.rows.excluded:
        text.heading("What came of the calls")
        Figure("llm-calls").show(data_table(calls_frame(outcome.run)))
    text.heading("How this was worked out")
    text.bullets(list(outcome.notes))


def downloads(outcome: Outcome) -> None:
    st.download_button(
        "Save the run",
        partial(dump_run, outcome.run),
        file_name=f"fairvis-{outcome.run.test}-run.json",
        mime="application/json",
        icon=":material/save:",
        on_click="ignore",
        help="Everything in one file, to open here again or to give to a gate. It holds no key.",
    )
    widgets.download(partial(findings_frame, outcome.findings), "language-findings")
    if outcome.run.exchanges:
        widgets.download(outcome.run.transcript, "transcript", label="Download the transcript")
