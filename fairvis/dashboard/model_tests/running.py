"""Choosing a test, running it in the background, and showing what came of it."""

from dataclasses import dataclass
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairvis.analyses.model_tests.analysis import ANALYSIS, NAME
from fairvis.analyses.model_tests.catalogue import PROBES, run_probe
from fairvis.analyses.model_tests.charts import course_chart, course_sentence, tree_chart
from fairvis.analyses.model_tests.context import context_for
from fairvis.analyses.model_tests.outcome import Cases, Probe, ProbeOutcome
from fairvis.analyses.model_tests.present import pair_table, present
from fairvis.analyses.model_tests.search.probe import SearchOutcome
from fairvis.analyses.model_tests.search.wording import limit_sentence
from fairvis.analyses.model_tests.simulatability import tree_of
from fairvis.analyses.model_tests.verify.probe import ProofOutcome
from fairvis.core.blocks import Block, Statement
from fairvis.core.progress import Progress
from fairvis.dashboard import (
    analysis_page,
    blocks,
    jobs,
    kept_page,
    kept_results,
    shell,
    text,
    widgets,
)
from fairvis.dashboard.figures import Chart, Figure, plot
from fairvis.dashboard.model_tests import asking, options
from fairvis.dashboard.state import AnalysisRun
from fairvis.dashboard.workspace import Workspace
from fairvis.data.table import FileDoubt
from fairvis.models.model import UnansweredError
from fairvis.study.result import findings_frame

_PAIRS_SHOWN = 2


@dataclass(eq=False)
class _ProbeJob(jobs.Job[ProbeOutcome | None]):
    """It ends with no result while a mediator has `unanswered` cases."""

    unanswered: UnansweredError | None = None


def show(workspace: Workspace, answer: DeltaGenerator) -> None:
    """`answer` is the place at the top of the page for the sentence that sums it up."""
    probe, model = options.chosen_test(workspace), workspace.model()
    if model is None and workspace.recipe.roles.decision is None:
        with answer:
            text.say("This file has no decisions. Connect the model, and it can be tested.", "lead")
        kept_page.show(workspace, NAME, lacks_rows=False)
        return
    population = shell.need_population(workspace, "tests a model", bare=True)
    with st.container(border=True):
        _choose_test(workspace, probe)
        options.ask(workspace, population, probe)
        job = _current_job(workspace, probe)
        choices = options.chosen(workspace, probe)
        lacks_model = probe.needs_model and model is None
        lacks_arms = "arm" in choices and not (choices["arm"] or choices["versus_column"])
        # A mediator's cases go out and come back only on this page.
        lacks_arms = lacks_arms and (model is None or model.is_interactive)
        st.button(
            "Run the test",
            type="primary",
            icon=":material/play_arrow:",
            disabled=lacks_model or lacks_arms or (job is not None and job.is_running),
            on_click=partial(_start, workspace, probe),
        )
    found = None if job is None else jobs.outcome(job, "model-test")
    unanswered = None if job is None else job.unanswered
    is_idle = found is None and unanswered is None and not (job and job.is_running)
    kept = kept_page.current_run(workspace, NAME, choices, probe.name) if is_idle else None
    with answer:
        if kept is not None:
            blocks.show_answer(kept.said)
            text.say(kept_page.about_run(kept), "muted")
        elif found is not None:
            with st.container(key="opens-at-top"):
                text.say(_lead(found), "lead")
                text.say(" ".join(found.answer[1:]))
                blocks.show(workspace, _leading(found), "model-answer")
        elif lacks_model:
            text.say("Connect the model, to ask it whether it treats people differently.", "lead")
            shell.link("compare", "Without one, you can still compare two columns of decisions")
        elif unanswered is None:
            text.say(probe.asks, "lead")
    _other_tests(workspace, probe)
    if kept is not None:
        kept_page.show_result(workspace, kept)
    elif found is not None:
        _show_outcome(workspace, found)
    elif unanswered is not None and model is not None:
        asking.show_mediator(workspace, unanswered)
        if not model.cost(unanswered.rows):
            _start(workspace, probe)
            st.rerun()


def _other_tests(workspace: Workspace, shown: Probe) -> None:
    """A button for each other test that has a current result, so that none is overlooked."""
    kept_page.say_unreadable(workspace)
    finished = (kept for kept in kept_results.lasting(workspace) if kept.analysis == NAME)
    if not (others := [k for k in finished if k.slot != shown.name and k.slot in PROBES]):
        return
    with st.container(horizontal=True, vertical_alignment="center", key="finished-tests"):
        st.markdown("Also finished:", width="content")
        for kept in others:
            choose = partial(workspace.choose, NAME, test=kept.slot)
            st.button(kept_page.label(kept), key=f"finished-{kept.slot}", on_click=choose)


def _leading(outcome: ProbeOutcome) -> tuple[Block, ...]:
    """The pictures that stand with the answer: the test's own, or else its first rate's."""
    return outcome.charts or (present(outcome).blocks[:1] if outcome.rates else ())


def _lead(outcome: ProbeOutcome) -> str:
    """The check's figures, and the button that settles it, stand just below."""
    lead = outcome.answer[0]
    for doubt in outcome.doubts:
        if doubt.code == FileDoubt.OTHER_MODEL:
            short = "This model does not give the file's own decisions: see the warning below."
            lead = lead.replace(doubt.reason, short)
    return lead


def _choose_test(workspace: Workspace, probe: Probe) -> None:
    def choose(name: str) -> None:
        workspace.choose(NAME, test=name)
        workspace.with_model(first_pair=0)

    st.selectbox(
        "Test",
        list(PROBES),
        format_func=lambda name: f"{PROBES[name].title}: {PROBES[name].asks}",
        **widgets.bound("model-test", probe.name, choose),
    )


def _current_job(workspace: Workspace, probe: Probe) -> _ProbeJob | None:
    """The test's job, unless the people, the model or the choices have changed since."""
    run = workspace.runs.get(NAME, {}).get(probe.name)
    if run is None or not isinstance(run.job, _ProbeJob):
        return None
    if (run.made_of, run.options) == (workspace.under_test(), options.chosen(workspace, probe)):
        return run.job
    run.job.cancel()
    return None


def _start(workspace: Workspace, probe: Probe) -> None:
    population, model, settings = workspace.bare_population(), workspace.model(), workspace.settings
    choices = options.chosen(workspace, probe)
    given = {name: value for name, value in choices.items() if name != "budget"}
    if model is not None:
        model.may_have_changed()

    def work(progress: Progress) -> ProbeOutcome | None:
        context = context_for(population, model, settings, choices["budget"], None, progress)
        try:
            return run_probe(probe, context, given)
        except UnansweredError as unanswered:
            job.unanswered = unanswered
            return None

    job = _ProbeJob(kept_results.keeping(workspace, ANALYSIS, work, choices, asks_model=True))
    workspace.keep(NAME, probe.name, AnalysisRun(workspace.under_test(), choices, job))
    workspace.with_model(first_pair=0)
    job.start()


def _show_outcome(workspace: Workspace, outcome: ProbeOutcome) -> None:
    """Its rates' pictures, then the pairs behind them, then its tables. A proof's are first."""
    said, charts = present(outcome), len(outcome.charts) + len(outcome.rates)
    analysis_page.offer_slides(ANALYSIS, outcome)
    if isinstance(outcome, SearchOutcome):
        _show_search(workspace, outcome)
    if (tree := tree_of(outcome)) is not None:
        text.heading("The tree")
        Figure("model-tree").show(tree_chart(tree))
    blocks.show(workspace, said.blocks[len(_leading(outcome)) : charts], "model-rates")
    widgets.download(
        partial(findings_frame, outcome.findings),
        f"{outcome.test}-test",
        label="Download every group" if outcome.rates else "Download the totals",
    )
    pairs, tables = st.container(), st.container()
    if isinstance(outcome, ProofOutcome):
        pairs, tables = tables, pairs
    if outcome.cases:
        with pairs:
            _show_pairs(workspace, outcome.cases, outcome.test)
    with tables:
        blocks.show(workspace, said.blocks[charts:], "model-tables")
    with st.expander("How this was tested"):
        text.bullets(list(said.notes))
    text.say("These totals are now in the audit report and the model card.", "muted")


def _show_search(workspace: Workspace, outcome: SearchOutcome) -> None:
    """What only a search has: its course, and the widest gap in score."""
    (finding,) = outcome.findings
    assert finding.verdict is not None
    text.heading("What the search found")
    verdict = Statement(finding.verdict.words, limit_sentence(finding.details), finding.verdict)
    blocks.show(workspace, [verdict], "search-verdict")
    if finding.k:
        chart = Chart(
            course_chart(finding.details), "search-course", "Cases found as rows are tried"
        )
        plot(chart, told=course_sentence(finding.details))
    if outcome.widest is not None:
        with st.expander("The pair with the largest difference in score", expanded=not finding.k):
            blocks.show(workspace, [pair_table(outcome.widest, 0)], "search-widest")
    if outcome.near is not None:
        with st.expander("A pair that also differs slightly elsewhere, and is counted apart"):
            blocks.show(workspace, [pair_table(outcome.near, 0)], "search-near")


def _show_pairs(workspace: Workspace, cases: Cases, test: str) -> None:
    first = workspace.model_work().first_pair % len(cases)
    after = min(first + _PAIRS_SHOWN, len(cases))
    text.heading("Examples, side by side")
    with st.container(key="model-pairs"):
        for column, at in zip(st.columns(_PAIRS_SHOWN), range(first, after), strict=False):
            with column:
                blocks.show(workspace, [pair_table(cases, at)], f"model-pair-{at - first}")
    with st.container(horizontal=True):
        turn = partial(workspace.with_model, first_pair=after)
        st.button("Show others", on_click=turn, disabled=len(cases) <= _PAIRS_SHOWN)
        widgets.download(cases.frame, f"{test}-failures", label="Download the failing cases")
    text.say("These can be real people's rows. They go into no report or saved run.", "muted")
