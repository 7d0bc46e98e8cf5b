"""Training other models in the background, and opening one beside the current decisions."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from fairvis.charts.alternatives import trade_chart
from fairvis.checks.items import CannotRunError
from fairvis.core.errors import InputError
from fairvis.core.progress import Progress
from fairvis.metrics.catalogue import shares_of
from fairvis.remedies.candidates import Candidate
from fairvis.remedies.exports import predictions_of, recipe_of
from fairvis.remedies.question import Question
from fairvis.remedies.retraining import Retraining, retrain
from fairvis.reports.alternatives import models as words
from fairvis.reports.alternatives.result import audits_frame, models_frame
from fairvis.tables.population import Population
from fairvis.views import jobs, text, widgets
from fairvis.views.alternatives import tables
from fairvis.views.figures import Chart, plot
from fairvis.views.findings.interval_table import show_table
from fairvis.views.team import seat
from fairvis.views.workspace import Workspace

_ROWS_IN_SIGHT = 8


def show(
    workspace: Workspace, population: Population, question: Question, why_not: str | None
) -> Retraining | None:
    if why_not:
        text.say(f"No other model can be trained. {why_not}", "muted")
        return None
    work = workspace.remedying
    job = (
        work.job
        if (work.made_of, work.asked) == ((population, workspace.settings), question)
        else None
    )
    if job is None and work.job is not None:
        work.job.cancel()
    found = None if job is None else jobs.outcome(job, "retraining")
    if found is not None:
        _results(workspace, found)
    elif job is None or not job.is_running:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button(
                "Train other models",
                type="primary",
                icon=":material/play_arrow:",
                on_click=partial(_start, workspace, population, question),
            )
            where = f"They learn from this data, on {seat.machine()}."
            text.say(f"{where} You can leave the page.", "muted")
    return found


def _start(workspace: Workspace, population: Population, question: Question) -> None:
    settings = workspace.settings

    def work(progress: Progress) -> Retraining:
        try:
            return retrain(population, settings, question, progress=progress)
        except CannotRunError as reason:
            raise InputError(f"No other model can be trained. {reason}") from None

    job, made_of = jobs.Job(work).start(), (population, settings)
    _keep(workspace, question=question, asked=question, opened=None, audited_metric=None)
    _keep(workspace, job=job, made_of=made_of)


def _keep(workspace: Workspace, **values: Any) -> None:
    workspace.remedying = replace(workspace.remedying, **values)


def _results(workspace: Workspace, found: Retraining) -> None:
    every = {each.details.candidate: each for each in found.candidates}
    opened = every.get(workspace.remedying.opened or "") or found.chosen
    opened = opened or next(iter(every.values()), None)
    text.say(" ".join(words.answer(found)[1:]))
    if found.recommended is not None:
        text.warnings(words.cautions(found.recommended))
    # A new key after each click, so that the chart holds no selection of its own.
    key = f"trade-{workspace.remedying.clicks}"

    def open_clicked() -> None:
        clicked = (point.get("customdata") for point in st.session_state[key].selection.points)
        if name := next((each[0] for each in clicked if each and each[0] in every), None):
            _keep(workspace, opened=name, clicks=workspace.remedying.clicks + 1)

    def tell() -> None:
        text.say(words.REGIONS, "muted")
        if opened is not None:
            with st.container(border=True, key="candidate"):
                _candidate(workspace, found, opened)
        tables.show(words.chart(found), "models", is_numbered=True)

    name = "Each model's gap against its accuracy"
    plot(Chart(trade_chart(found, opened), key, name, open_clicked), told=tell)
    widgets.download(partial(models_frame, found), "models", label="Download every model")
    text.heading("Which step does the harm")
    text.say(words.steps_sentence(found))
    show_table(words.steps_table(found), "steps")
    with st.expander("How the models were trained and judged"):
        text.bullets(words.notes(found))


def _candidate(workspace: Workspace, found: Retraining, opened: Candidate) -> None:
    names = {
        each.details.candidate: f"{place}. {each.details.name}"
        for place, each in enumerate(found.candidates, 1)
    }
    shares, work = shares_of(opened.part), workspace.remedying
    which, on_what = st.columns([3, 2])
    which.selectbox(
        "Candidate to audit beside the current decisions (or click its mark)",
        list(names),
        format_func=names.__getitem__,
        **widgets.bound("opened", opened.details.candidate, lambda x: _keep(workspace, opened=x)),
    )
    metric = work.audited_metric or found.question.metric
    on_what.selectbox(
        "Metric",
        list(shares),
        format_func=lambda name: shares[name].title,
        **widgets.bound("audited", metric, lambda x: _keep(workspace, audited_metric=x)),
    )
    text.say(f"{opened.finding.summary} {words.what_it_does(opened)}")
    if opened is not found.recommended:
        text.warnings(words.cautions(opened))
    table = words.side_by_side(found, opened, metric)
    if is_long := len(table.rows) > _ROWS_IN_SIGHT:
        text.say(f"The table has {len(table.rows):,} rows: scroll in it for the rest.", "muted")
    with st.container(height=420 if is_long else "content", border=False):
        show_table(table, "side-by-side")
    with st.container(horizontal=True, vertical_alignment="center"):
        widgets.download(
            partial(audits_frame, found, opened), "audits", label="Download both audits"
        )
        st.download_button(
            "Download the recipe",
            partial(recipe_of, found, opened),
            file_name="fairvis-recipe.json",
            mime="application/json",
            icon=":material/download:",
            on_click="ignore",
        )
        if found.bench.split.population.census is None:
            predictions = partial(predictions_of, found, opened)
            widgets.download(predictions, "predictions", label="Download the predictions")
        else:
            text.say("This data is counted where it lies, so rows cannot be listed.", "muted")
