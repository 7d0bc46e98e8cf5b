"""The Findings page: which groups are treated worse, and how sure that is."""

from functools import partial
from importlib.resources import files
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairvis import analyses
from fairvis.analyses.groups import headline, labels, method_notes, present, tables
from fairvis.analyses.groups.audit import MetricAudit, audit_metric
from fairvis.analyses.groups.criteria import WHY_NOT_ALL
from fairvis.analyses.groups.overview import leaves_out, overview_chart
from fairvis.analyses.groups.result import GroupAudit
from fairvis.analyses.groups.sentences import verdict_sentence
from fairvis.analyses.groups.slides import metric_slides
from fairvis.analyses.groups.top_places import least_represented
from fairvis.analyses.media.columns import MISTAKES
from fairvis.core.blocks import IntervalChart, Statement
from fairvis.core.findings import Finding
from fairvis.dashboard import blocks, kept_findings, pinning, shell, text, widgets
from fairvis.dashboard.findings import adjusted, controls, elsewhere, groups, hiring, lines, scores
from fairvis.dashboard.findings.lines import Fold, Line, folded
from fairvis.dashboard.sheet import show_sheet
from fairvis.dashboard.systems import since
from fairvis.dashboard.workspace import Workspace, released
from fairvis.data.population import Population
from fairvis.data.role_hints.people import people_offers, with_offers
from fairvis.data.table import is_checkable
from fairvis.data.tone import Tone, tone_of_answers
from fairvis.governance.gate import judge_study
from fairvis.governance.judging import Judgement
from fairvis.governance.present import as_ruled, outcome_sentence
from fairvis.render.content import statement_mark
from fairvis.render.spreadsheet import frame_of
from fairvis.study.result import direction_note, findings_frame, rows_sentence

_STYLE = (files(__name__) / "findings.css").read_text(encoding="utf-8")
_TABLES = Fold("all-figures", "All the figures, group by group")
_TOP_PLACES = Fold("top-of-the-list", "The top places")
_METRICS = Fold("every-metric", "Every metric")
_METRICS_AND_CRITERIA = Fold("every-metric", "Every metric, and the named criteria of fairness")
_BASIS = Fold("basis", "What this rests on")


def show(workspace: Workspace) -> None:
    st.html(f"<style>{_STYLE}</style>")
    with (first_screen := st.container(gap="xsmall", key="first-screen")):
        st.title("Findings", anchor=False)
    population = shell.need_population(workspace, "says which groups are treated worse")
    # However many lines the answer takes, the controls and the picture keep their places in the
    # page's tree. Otherwise the popover would shut, and the picture would briefly show twice.
    with first_screen.container(gap="xsmall"):
        controls.drop_stale_reference(workspace, population)
        found, judgement = _audited(workspace, population)
        by_the_headline, told = _answer(workspace, found, judgement)
    with first_screen:
        metric, by_the_controls = controls.show(workspace, population)
    audit = audit_metric(population, metric, workspace.settings)
    # Slides and kept results are of the audit as it is without the policy's searches.
    plain = GroupAudit(population, found.settings)
    pinning.offer(partial(metric_slides, plain, audit))
    under_the_picture, list_place = st.container(), st.container(gap="xsmall", key="elsewhere")
    # Before the picture is drawn, because this may add a sentence above it.
    with st.container(gap="xsmall"):
        adjusted.show(workspace, population, by_the_headline, told)
    with first_screen:
        with st.container():
            text.warnings(list(audit.notes))
        picture = _picture(workspace, found, audit)
    with under_the_picture:
        text.say(_small_print(found, audit), "muted")
        shell.next_step(workspace, "findings")
    kept_findings.keep_metric(workspace, plain, audit)
    with st.container(gap="xsmall"):
        _folds(workspace, found, audit)
    # This comes last: clustering holds up the server.
    with list_place:
        elsewhere.show(workspace, found, audit, picture, by_the_controls)
    kept_findings.catch_up(workspace)


def _audited(workspace: Workspace, population: Population) -> tuple[GroupAudit, Judgement | None]:
    """The audit, which answers from the policy's judgement if there is one."""
    found = GroupAudit(population, workspace.settings)
    if workspace.draft.policy is None:
        return found, None
    judgement, _ = judge_study(released(workspace, workspace.study(), "findings"))
    return found.answering_from(as_ruled(found.judged, judgement)), judgement


def _answer(
    workspace: Workspace, found: GroupAudit, judgement: Judgement | None
) -> tuple[DeltaGenerator, Finding[Any] | None]:
    """Draw the answer. Gives the place for the adjusted one, and any gap that the headline told."""
    said = present.answer(found)
    told = _told_in(said.answer[0], found)
    _losses_under_changes(workspace)
    blocks.show_answer(said)
    for worst in present.statements(found, 1):
        words = worst.text if told is None else verdict_sentence(told)
        line = Line(words, statement_mark(worst), next(iter(worst.links), None))
        lines.show(workspace, [line], "answer", "statement")
    by_the_headline = st.container(key="after-factors")
    if judgement is not None:
        text.say(outcome_sentence(judgement), "info")
    since.show(workspace, judgement)
    if found.population.doubts != workspace.population().doubts:
        shell.link("model_tests", "Settle this under Model tests")
    if any(map(is_checkable, found.population.doubts)):
        shell.link("data", "Settle this on the Data page")
    _unaudited(workspace, found.population)
    return by_the_headline, told


def _picture(workspace: Workspace, found: GroupAudit, audit: MetricAudit) -> IntervalChart:
    """Draw it, and give it as it first opens. Whatever has no room in it is one click away."""
    picture, place = overview_chart(found, audit), st.container()
    is_whole = leaves_out(picture) and st.toggle("Draw every group", key="every-group")
    with place:
        drawn = overview_chart(found, audit, most=None) if is_whole else picture
        blocks.show(workspace, [drawn], "groups")
    return picture


def _small_print(found: GroupAudit, audit: MetricAudit) -> str:
    """What the picture could be misread without."""
    population, notes = found.population, []
    if headline.is_unruled(found.answered):
        notes.append(headline.NO_LIMIT if found.by_policy is None else headline.NO_RAW_LIMIT)
    notes.append(method_notes.kind_mistake_note(population, audit.metric.name))
    if population.rows.excluded:
        notes.append(rows_sentence(population.rows))
    if not _is_direction_evident(population):
        notes.append(direction_note(population))
    return " ".join(filter(None, (*notes, method_notes.NO_PROOF)))


def _is_direction_evident(population: Population) -> bool:
    """Whether the outcome is pay, or its own words agree with which side is taken as better."""
    roles = population.roles
    if population.pay is not None:
        return not roles.adverse
    if roles.task is not None or roles.prediction is None or not roles.positive:
        return False
    tone = tone_of_answers(roles.prediction, roles.positive)
    return tone is (Tone.BAD if roles.adverse else Tone.GOOD)


def _folds(workspace: Workspace, found: GroupAudit, audit: MetricAudit) -> None:
    population = found.population
    text.heading("In detail")
    folded(_TABLES, partial(groups.show, workspace, found, audit))
    if found.top_places:
        folded(_TOP_PLACES, partial(_top_places, workspace, found))
    if hiring.may_have_jobs(workspace, population):
        folded(hiring.STRATA, partial(hiring.show_strata, workspace, population))
    if hiring.may_have_stages(workspace, population):
        folded(hiring.STAGES_FOLD, partial(hiring.show_funnel, workspace, population))
    if scores.has_any(population):
        folded(scores.FOLD, partial(scores.show, workspace, found))
    more = _METRICS if population.roles.task is not None else _METRICS_AND_CRITERIA
    folded(more, partial(_every_metric, workspace, found))
    folded(_BASIS, partial(_basis, workspace, found, audit))


def _losses_under_changes(workspace: Workspace) -> None:
    """Of images or clips, the answer below covers only the unchanged ones."""
    if MISTAKES not in workspace.recipe.roles.ignore:
        return
    media, study = analyses.find("media"), workspace.study()
    study = study.with_results("media", *media.report_results(study))
    if losses := [each for each in media.report_summary(study) if isinstance(each, Statement)]:
        text.say(f"{losses[0].text} This page is about the unchanged files.", "warning")
        shell.link("media", "See what the changes do")


def _told_in(lead: str, found: GroupAudit) -> Finding[Any] | None:
    """The first statement's finding, if a payroll's headline has its figures already."""
    if found.population.pay is None:
        return None
    firsts = headline.leading(found.answered, 1)
    return next((each for each in firsts if f" {labels.rate(each)}," in lead), None)


def _unaudited(workspace: Workspace, population: Population) -> None:
    """Name the columns that describe people and are not audited, with a button that adds them."""
    if not (names := method_notes.unaudited(population)):
        return

    def add() -> None:
        frame, protected = workspace.table().frame, population.roles.protected
        offers = people_offers(frame, protected, can_fold=population.census is None)
        named = [offer for offer in offers if not set(names).isdisjoint(offer.columns)]
        recipe = with_offers(workspace.recipe, named)
        workspace.put(roles=recipe.roles, cleaning=recipe.cleaning)

    said, button = st.columns([5, 1], gap="xsmall", vertical_alignment="center")
    with said:
        text.say(method_notes.unaudited_sentence(population))
    # A policy names its own attributes, and adding one here would take it out of force.
    if workspace.draft.policy is None:
        label = "Audit it too" if len(names) == 1 else "Audit them too"
        button.button(label, key="audit-too", on_click=add, width="stretch")


def _top_places(workspace: Workspace, found: GroupAudit) -> None:
    places = found.top_places
    text.say(least_represented(places).summary)
    blocks.show(workspace, [tables.places_table(places)], "top-places")
    widgets.download(partial(findings_frame, places), "top-places")


def _criteria(workspace: Workspace, found: GroupAudit) -> None:
    table = tables.criteria_table(found.criteria)
    text.say(table.note, "muted")
    if not found.population.has_truth:
        text.say(
            "Four of the six need to know what really happened, which this file lacks.", "muted"
        )
    show_sheet(frame_of(table), "criteria")
    widgets.download(partial(findings_frame, found.criteria), "criteria")
    blocks.show(workspace, [tables.criteria_meanings()], "criteria-help")
    text.say(WHY_NOT_ALL)


def _every_metric(workspace: Workspace, found: GroupAudit) -> None:
    text.say("Choose a metric above to see it group by group.", "muted")
    blocks.show(workspace, [tables.overall_table(found.metrics)], "overall")
    widgets.download(
        lambda: findings_frame(f for audit in found.metrics for f in (audit.overall, *audit.cells)),
        "findings",
        label="Download every metric for every group",
    )
    if found.population.roles.task is None:
        text.heading("Named criteria")
        _criteria(workspace, found)


def _basis(workspace: Workspace, found: GroupAudit, audit: MetricAudit) -> None:
    population, sample = found.population, workspace.draft.sample
    notes = (
        "" if sample is None else f"{sample.about} {sample.credit}",
        rows_sentence(population.rows),
        *map(str, population.changes),
        direction_note(population),
        method_notes.reference_note(found.settings, [audit.metric]),
        method_notes.rule_note(audit.rule, audit.metric.name),
        method_notes.counting_note(found.leading),
        method_notes.correction_for(audit.cells),
    )
    text.bullets(filter(None, notes))
    shell.link("data", "Change your answers")
