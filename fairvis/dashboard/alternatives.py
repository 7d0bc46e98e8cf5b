"""The Alternatives page: another cut-off, another model, and whether the trade is worth it."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import streamlit as st

from fairvis.analyses.alternatives import present, sentences
from fairvis.analyses.alternatives.analysis import ANALYSIS
from fairvis.analyses.alternatives.candidates import Candidate
from fairvis.analyses.alternatives.charts import curve_chart, trade_chart
from fairvis.analyses.alternatives.cut_offs import CutOffCurve, curve_of, why_no_curve
from fairvis.analyses.alternatives.options import (
    CHANGEABLE,
    NAME,
    QUESTION,
    RETRAIN,
    Question,
    titled,
)
from fairvis.analyses.alternatives.result import (
    audits_frame,
    models_frame,
    predictions_of,
    recipe_of,
)
from fairvis.analyses.alternatives.retraining import Retraining, why_no_retraining
from fairvis.analyses.alternatives.search import Alternatives, find_alternatives
from fairvis.analyses.groups.search.hidden import beyond_the_audit, fewest_searched, search_hidden
from fairvis.core.errors import InputError
from fairvis.core.slices import REST, Slice
from fairvis.core.text import column_words
from fairvis.dashboard import (
    analysis_page,
    blocks,
    jobs,
    kept_page,
    kept_results,
    option_fields,
    page_options,
    pinning,
    shell,
    text,
    widgets,
)
from fairvis.dashboard.explore.builder import last_built
from fairvis.dashboard.figures import Chart, plot
from fairvis.dashboard.state import AnalysisRun
from fairvis.dashboard.workspace import Workspace
from fairvis.data.population import Population
from fairvis.metrics.catalogue import shares_of
from fairvis.metrics.metric import Metric
from fairvis.metrics.tasks.yes_no import SELECTION_RATE
from fairvis.server import current_user
from fairvis.study.kept import KeptResult
from fairvis.study.result import findings_frame

_OPENED = "opened-candidate"


@dataclass
class _Opened:
    """The candidate that is set beside the current decisions, and on which metric."""

    candidate: str = ""
    metric: str = ""
    clicks: int = 0


def show(workspace: Workspace) -> None:
    st.title(ANALYSIS.title, anchor=False)
    population = shell.need_population(workspace, "looks for a less discriminatory way", bare=True)
    population.need_yes_no("Looking for alternatives")
    no_curve, no_models = why_no_curve(population), why_no_retraining(population)
    if no_curve and no_models:
        text.say("There is nothing to try on this data yet.", "lead")
        text.bullets([no_curve, f"No other model can be trained. {no_models}"])
        shell.link("data", "Add a score, or what really happened")
        return

    answer = st.container()
    question = _ask(workspace, population, can_train=not no_models)
    no_curve = why_no_curve(population, question)
    curve = None if no_curve else curve_of(population, workspace.settings, question)
    found, kept = None, None
    with st.container():
        if not no_models:
            found = _models(workspace, population, question)
            kept = None if found is not None else _kept_models(workspace, question)
    if curve is not None:
        _cut_offs(workspace, population, curve, is_lead=found is None and kept is None)
    elif no_curve:
        text.say(no_curve, "muted")
    if no_models:
        text.say(f"No other model can be trained. {no_models}", "muted")
    text.say(sentences.LEGAL_REVIEW, "info")
    pinning.made_with(
        page_options.of_question(
            question.metric, question.attribute, question.slice, question.max_loss
        )
    )
    analysis_page.offer_slides(ANALYSIS, Alternatives(population, curve, found))
    with answer:
        if found is not None:
            text.say(sentences.models_answer(found)[0], "lead")
        elif kept is not None:
            text.say(kept.slides[0].sentence, "lead")
        elif curve is not None:
            text.say(sentences.cut_off_answer(curve)[0], "lead")
        else:
            text.say(
                "Train other models, to see if one has a smaller gap and works as well.", "lead"
            )
        text.warnings([str(change) for change in population.changes if change.is_warning])


def _ask(workspace: Workspace, population: Population, *, can_train: bool) -> Question:
    """What was asked of other data is kept only as far as it fits this."""
    shares, protected = shares_of(population), population.roles.protected
    kept = Question.of(workspace.options.get(NAME, {}))
    target, name = workspace.focus.target, kept.metric
    is_of_slice = target and isinstance(target.subgroup, Slice) and target.reference == REST
    if is_of_slice and kept == Question():
        name = workspace.focus.metric or name
    name = name if name in shares and name in CHANGEABLE else SELECTION_RATE
    slices = _slices(workspace, population, shares[name], kept.slice) if can_train else []
    whom: dict[str, str | Slice] = {
        f"The groups of {column_words(each)}": each for each in protected
    }
    whom |= {each.label: each for each in slices}
    built = pinned if (pinned := workspace.focus.pinned) == last_built(workspace) else None
    wanted = (kept.slice, kept.attribute, target and target.subgroup, built, protected[0])
    chosen = next(label for each in wanted for label in whom if whom[label] == each)

    def aimed(label: str) -> dict[str, Any]:
        if isinstance(whom[label], Slice):
            return {"attribute": None, "slice": whom[label]}
        return {"attribute": whom[label], "slice": None}

    question = replace(kept, metric=name, **aimed(chosen))

    def store(**parts: Any) -> None:
        workspace.choose(NAME, **replace(question, **parts).by_name())

    metric, groups, loss = st.columns([3, 4, 3])
    metric.selectbox(
        QUESTION["metric"].label,
        [name for name in CHANGEABLE if name in shares],
        format_func=lambda name: titled(shares[name].as_lenders_say, population).title,
        **widgets.bound("alternatives-metric", question.metric, lambda x: store(metric=x)),
    )
    groups.selectbox(
        "For whom",
        list(whom),
        help="A hidden group is compared with everyone else." if slices else None,
        **widgets.bound("alternatives-groups", chosen, lambda x: store(**aimed(x))),
    )
    if population.has_truth:
        with loss:
            option_fields.plain_field(
                QUESTION["max_loss"],
                question.max_loss,
                lambda x: store(max_loss=x),
                "alternatives-loss",
            )
    return question


def _slices(
    workspace: Workspace, population: Population, metric: Metric, kept: Slice | None
) -> list[Slice]:
    """The groups to offer: the one last explained, the pinned one, and those a search finds."""
    target = workspace.focus.target
    listed = [Slice({a.name: value}) for a in population.protected for value in a.values]
    own = (target and target.subgroup, workspace.focus.pinned)
    found = [each for each in own if isinstance(each, Slice) and each not in listed]
    with suppress(InputError):
        search = search_hidden(population, metric, fewest_searched(workspace.settings))
        found += [each.slice for each in beyond_the_audit(search, population, depth=1)]
    with suppress(InputError):
        found += [population.find_slice(kept, "slice")] if kept else []
    return found


def _models(workspace: Workspace, population: Population, question: Question) -> Retraining | None:
    """The models that were trained for this question. Until then, a button or the progress."""
    pipeline, asked = _own_estimator(workspace), question.by_name()
    data = population, workspace.settings
    made_of = data if pipeline is None else (*data, workspace.model())
    kept = workspace.runs.get(NAME, {}).get("")
    job = kept.job if kept and (kept.made_of, kept.options) == (made_of, asked) else None
    if job is None and kept is not None:
        kept.job.cancel()
    found: Alternatives | None = None if job is None else jobs.outcome(job, "retraining")
    if found is not None and found.retraining is not None:
        _results(workspace, found.retraining)
        return found.retraining

    def start() -> None:
        work = partial(find_alternatives, *data, question, retrain=True, pipeline=pipeline)
        keeping = kept_results.keeping(workspace, ANALYSIS, lambda p: work(progress=p), asked)
        training = jobs.Job(keeping)
        workspace.choose(NAME, **asked)
        workspace.keep(NAME, "", AnalysisRun(made_of, asked, training.start()))
        st.session_state[_OPENED] = _Opened(clicks=_opened().clicks)

    if job is None or not job.is_running:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button(RETRAIN.label, type="primary", icon=":material/play_arrow:", on_click=start)
            where = f"They learn from this data, on {current_user.machine()}."
            text.say(f"{where} You can leave the page.", "muted")
    return None


def _own_estimator(workspace: Workspace) -> object | None:
    """The connected model, if copies of it are to be trained in place of the built-in one."""
    work = workspace.model_work()
    if work.connection is None or (estimator := work.connection.estimator) is None:
        return None
    st.toggle(
        text.plain(f"Train copies of your {type(estimator).__name__}, not the built-in model"),
        **widgets.bound("retrain-own", work.retrains, lambda x: workspace.with_model(retrains=x)),
    )
    return estimator if work.retrains else None


def _kept_models(workspace: Workspace, question: Question) -> KeptResult | None:
    """The models that were trained earlier, as the report has them."""
    if (kept := kept_page.current_run(workspace, NAME, question.by_name())) is None:
        return None
    text.say(kept_page.about_run(kept), "muted")
    start = kept.section.index(present.MODELS) + 1 if present.MODELS in kept.section else 1
    blocks.show(workspace, kept.section[start:], "kept-models")
    pinning.offer(lambda: kept.slides[:1])
    return kept


def _opened() -> _Opened:
    opened: _Opened = st.session_state.setdefault(_OPENED, _Opened())
    return opened


def _results(workspace: Workspace, found: Retraining) -> None:
    every = {each.details.candidate: each for each in found.candidates}
    state = _opened()
    opened = every.get(state.candidate) or found.chosen or next(iter(every.values()), None)
    # A new key after each click, so that the chart holds no selection of its own.
    key = f"trade-{state.clicks}"

    def open_clicked() -> None:
        clicked = (point.get("customdata") for point in st.session_state[key].selection.points)
        if name := next((each[0] for each in clicked if each and each[0] in every), None):
            state.candidate, state.clicks = name, state.clicks + 1

    name, told = "Each model's gap against its accuracy", sentences.models_answer(found)[1:]
    plot(Chart(trade_chart(found, opened), key, name, open_clicked), told=" ".join(told))
    if opened is not None:
        with st.container(border=True, key="candidate"):
            _candidate(workspace, found, opened)
    with st.expander("Every model's figures"):
        chart = present.models_chart(found)
        current, *others = chart.rows
        numbered = (replace(row, label=f"{at}. {row.label}") for at, row in enumerate(others, 1))
        blocks.show(workspace, [replace(chart, rows=(current, *numbered))], "models")
        widgets.download(partial(models_frame, found), "models", label="Download every model")
    with st.expander("Which step of the model does the harm"):
        text.say(sentences.steps_sentence(found))
        if found.steps:
            blocks.show(workspace, [replace(present.steps_table(found), title="")], "steps")
    with st.expander("How the models were trained and judged"):
        text.bullets([sentences.REGIONS, *sentences.models_notes(found)])


def _candidate(workspace: Workspace, found: Retraining, opened: Candidate) -> None:
    names = {
        each.details.candidate: f"{place}. {each.details.name}"
        for place, each in enumerate(found.candidates, 1)
    }
    shares, state = shares_of(opened.part), _opened()
    st.selectbox(
        "Candidate to audit beside the current decisions (or click its mark)",
        list(names),
        format_func=names.__getitem__,
        **widgets.bound("opened", opened.details.candidate, partial(setattr, state, "candidate")),
    )
    text.say(f"{opened.finding.summary} {sentences.what_it_does(opened)}")
    # The page's answer has the recommended one's.
    if opened is not found.recommended:
        text.warnings(sentences.cautions(opened))
    with st.expander("Every group, now and with this candidate"):
        metric = state.metric if state.metric in shares else found.question.metric
        st.selectbox(
            "Metric",
            list(shares),
            format_func=lambda name: shares[name].as_lenders_say.title,
            width=360,
            **widgets.bound("audited", metric, partial(setattr, state, "metric")),
        )
        blocks.show(workspace, [present.side_by_side(found, opened, metric)], "side-by-side")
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
        if found.context.split.population.census is None:
            predictions = partial(predictions_of, found, opened)
            widgets.download(predictions, "predictions", label="Download the predictions")
        else:
            text.say("This data is counted where it lies, so rows cannot be listed.", "muted")


def _cut_offs(
    workspace: Workspace, population: Population, curve: CutOffCurve, *, is_lead: bool
) -> None:
    """If its answer `is_lead`, the first sentence tops the page. If not, the curve is folded."""
    answer = sentences.cut_off_answer(curve)
    if is_lead:
        _curve(workspace, population, curve, " ".join(answer[1:]))
        return
    text.heading("Another cut-off")
    text.say(answer[0])
    with (more := st.expander("What each cut-off would do", key="curve", on_change="rerun")):
        if more.open:
            _curve(workspace, population, curve, " ".join(answer[1:]))


def _curve(workspace: Workspace, population: Population, curve: CutOffCurve, said: str) -> None:
    def tell() -> None:
        if said:
            text.say(said)
        blocks.show(workspace, [present.cut_off_chart(curve, population)], "cut-offs")

    score = column_words(str(population.roles.score))
    figure = curve_chart(curve, score, present.limit_of(curve))
    plot(Chart(figure, "cut-off-curve", "What each cut-off would do"), told=tell)
    with st.expander("How the cut-offs were tried"):
        text.bullets(sentences.cut_off_notes(curve, population))
        every = partial(findings_frame, curve.points)
        widgets.download(every, "cut-offs", label="Download every cut-off")
