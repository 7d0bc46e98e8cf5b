"""The gap that remains after allowing for the factors that may rightly count."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairvis import analyses
from fairvis.analyses.adjusted.options import NAME
from fairvis.core.blocks import IntervalChart, Presentation, Table
from fairvis.core.findings import Finding
from fairvis.core.options import with_defaults
from fairvis.core.text import listed
from fairvis.dashboard import analysis_page, blocks, factors, option_fields, shell, text, widgets
from fairvis.dashboard.data import forms
from fairvis.dashboard.policy.offering import offer_adjusted_rule
from fairvis.dashboard.workspace import Workspace
from fairvis.data.population import Population
from fairvis.data.role_hints.factors import usable_factors
from fairvis.data.spelling import key
from fairvis.data.tasks.regression import REGRESSION
from fairvis.study.legitimate import ADJUSTED_OPTIONS, BY, LEGITIMATE, LOG, log_in_policy
from fairvis.study.result import findings_frame

if TYPE_CHECKING:
    from fairvis.analyses.adjusted.result import Adjusted

_MOST_STRATA = 200


def show(
    workspace: Workspace,
    population: Population,
    by_the_headline: DeltaGenerator,
    told: Finding[Any] | None,
) -> None:
    """The question and its answer, whose first sentence also goes `by_the_headline`.

    The raw figures of a gap that the headline has `told` are not given again.
    """
    if not factors.chosen(workspace):
        if population.roles.task in (None, REGRESSION.name) and usable_factors(population):
            text.heading(factors.QUESTION)
            factors.ask(workspace, population)
        # A policy that named factors may have been taken out of force.
        if workspace.runs.get(NAME):
            workspace.keep(NAME, "", None)
        return
    text.heading(factors.QUESTION)
    with st.container(horizontal=True, vertical_alignment="top"):
        names = factors.ask(workspace, population)
        with st.popover("How to compare", icon=":material/tune:"):
            _controls(workspace, population, names)

    known = set(map(key, population.frame.columns))
    if absent := [name for name in names if key(name) not in known]:
        text.say(
            f"This file has no column {listed(absent, 'or')}. Take that out of the factors, or "
            "choose the column that now holds it.",
            "problem",
        )
        _say_no_result(by_the_headline, "could not be worked out")
        return

    analysis = analyses.find(NAME)
    options = with_defaults(
        ADJUSTED_OPTIONS, {**workspace.options.get(NAME, {}), LEGITIMATE.name: names}
    )
    if (found := analysis_page.run(workspace, analysis, options)) is None:
        is_running = workspace.runs[NAME][""].job.is_running
        state = "is being worked out" if is_running else "could not be worked out"
        _say_no_result(by_the_headline, state)
        return
    analysis_page.offer_slides(analysis, found)
    said = (analysis.on_page or analysis.present)(found)
    said = _without_raw_figures(said, found, told)
    with by_the_headline:
        factors.say_result(said)
    _result(workspace, said)
    with st.container(horizontal=True, vertical_alignment="center"):
        widgets.download(partial(findings_frame, found.findings), NAME)
        offer_adjusted_rule(workspace)
        if population.roles.task is None:
            shell.link("data_checks", "See similar people with different decisions")


def _without_raw_figures(
    said: Presentation, found: "Adjusted", told: Finding[Any] | None
) -> Presentation:
    # Late, so that an audit with no factors does not load the analysis.
    from fairvis.analyses.adjusted.sentences import as_they_stand

    if (lead := found.lead) is None or told is None:
        return said
    if (lead.slice, lead.reference, lead.metric) != (told.slice, told.reference, told.metric):
        return said
    first = said.answer[0].removeprefix(f"{as_they_stand(lead, found.scale)} ")
    return replace(said, answer=(first, *said.answer[1:]))


def _say_no_result(place: DeltaGenerator, state: str) -> None:
    with place:
        text.say(f"This is before your factors. The gap after them {state}: see below.", "info")


def _controls(workspace: Workspace, population: Population, names: tuple[str, ...]) -> None:
    chosen = with_defaults(ADJUSTED_OPTIONS, workspace.options.get(NAME, {}))
    if log_in_policy(workspace.study()):
        text.say("The policy in force compares amounts in percent.", "muted")
    elif chosen[LOG.name] or factors.can_take_log(population):
        option_fields.plain_field(
            LOG, chosen[LOG.name], lambda log: factors.choose(workspace, log=log), "adjusted-log"
        )
    by = chosen[BY.name]
    columns = (n for n in usable_factors(population) if _can_split(population, n))
    forms.pick_one(
        BY.label,
        "adjusted-by",
        dict.fromkeys([*columns, *filter(None, [by])]),
        by,
        lambda name: factors.choose(workspace, by=name),
        none=BY.placeholder,
    )
    factors.ask_readings(workspace, population, names)


def _can_split(population: Population, name: str) -> bool:
    """Jobs and sites are words or codes, and people share them."""
    attribute = population.attribute(name)
    return len(attribute.values) <= _MOST_STRATA and (
        not attribute.edges or name in population.roles.bands
    )


def _result(workspace: Workspace, said: Presentation) -> None:
    """The answer and its picture, and all the rest behind one click."""
    text.say(said.answer[0])
    if cautions := list(said.answer[1:]):
        text.bullets(cautions)
    text.warnings(list(said.warnings))
    folded = [b for b in said.blocks if isinstance(b, Table | IntervalChart) and b.is_aside]
    blocks.show(workspace, (b for b in said.blocks if b not in folded), NAME)
    label = "Other groups, each factor's part, and the method"
    with (more := st.expander(label, key="adjusted-more", on_change="rerun")):
        if more.open:
            blocks.show(workspace, (replace(b, is_aside=False) for b in folded), "adjusted-rest")
            text.bullets(said.notes)
