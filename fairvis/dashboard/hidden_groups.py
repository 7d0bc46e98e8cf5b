"""The Hidden groups page."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import streamlit as st

from fairvis.analyses.groups import labels
from fairvis.analyses.groups.present import rate_cell
from fairvis.analyses.groups.search.hidden import (
    HiddenGroup,
    Search,
    fewest_searched,
    search_hidden,
)
from fairvis.analyses.groups.sentences import as_told
from fairvis.analyses.hidden_groups.analysis import ANALYSIS
from fairvis.analyses.hidden_groups.options import DEPTH, WITH_FEATURES
from fairvis.analyses.hidden_groups.present import gap_cell, statement, steps_chart, steps_frame
from fairvis.core.blocks import Column, IntervalChart, IntervalRow
from fairvis.core.options import with_defaults
from fairvis.dashboard import analysis_page, blocks, option_fields, shell, text, widgets
from fairvis.dashboard.state import Focus
from fairvis.dashboard.workspace import Workspace
from fairvis.data.attributes import Attribute
from fairvis.data.features import features_of
from fairvis.data.population import Population
from fairvis.metrics.medians import Median
from fairvis.metrics.metric import Metric
from fairvis.study.result import findings_frame

_MOST_ORDERED = 30


def show(workspace: Workspace) -> None:
    st.title(ANALYSIS.title, anchor=False)
    population = shell.need_population(workspace, "searches for groups that the audit may miss")
    answer = st.container()
    metric = _controls(workspace, population)
    with answer:
        with st.spinner("Trying every combination…"):
            search = search_for(workspace, population, metric)
        said = ANALYSIS.present(search)
        blocks.show_answer(said)
    analysis_page.offer_slides(ANALYSIS, search)
    if found := search.findings:
        _groups(workspace, search)
        with st.container(horizontal=True):
            groups, steps = partial(findings_frame, found), partial(steps_frame, found)
            widgets.download(groups, "hidden-groups", label="Download the groups")
            widgets.download(steps, "build-up", label="Download the steps")
    with st.expander("How far the search looked"):
        text.bullets(list(said.notes))


def _groups(workspace: Workspace, search: Search) -> None:
    """One group with the steps to it. Several share one picture, and their steps are folded."""
    metric, found = search.metric, search.findings
    in_full = (block for f in found for block in (statement(metric, f), steps_chart(metric, f)))
    if not found[1:]:
        blocks.show(workspace, in_full, "hidden")
        return
    blocks.show(workspace, [_found_chart(search)], "hidden")
    with (steps := st.expander("How each gap builds up", key="build-ups", on_change="rerun")):
        if steps.open:
            blocks.show(workspace, in_full, "hidden-steps")


def _found_chart(search: Search) -> IntervalChart:
    metric, told = search.metric, search.metric.told

    def row(finding: HiddenGroup) -> IntervalRow:
        own, said = as_told(finding, metric), statement(metric, finding)
        rest = metric.unit.value(metric.told_value(finding.details.reference_value))
        result = labels.result(finding) if finding.confirmed else "Not confirmed"
        return IntervalRow(
            finding.slice.label,
            own.gap,
            (rate_cell(own), rest, gap_cell(own.gap, metric.unit), result),
            tone=labels.tone(finding),
            meaning=finding.summary,
            links=said.links,
        )

    return IntervalChart(
        title=f"{told.title}, against everyone else",
        measure=labels.worse_hint(told),
        label_title="Group",
        columns=(
            Column(metric.value_heading, is_number=True),
            Column("Everyone else", is_number=True),
            Column(metric.unit.heading("Gap"), is_number=True),
            Column("Result"),
        ),
        rows=tuple(map(row, search.findings)),
        equal=0,
        higher_is_worse=told.higher_is_worse,
        unit=metric.unit.scale,
        columns_before=2,
    )


def _options(workspace: Workspace) -> dict[str, Any]:
    return with_defaults((DEPTH, WITH_FEATURES), workspace.options.get(ANALYSIS.name, {}))


def search_for(workspace: Workspace, population: Population, metric: Metric) -> Search:
    """The search with this page's choices, which Findings follows too."""
    return search_hidden(
        population,
        metric.mean if isinstance(metric, Median) else metric,
        fewest_searched(workspace.settings),
        **_options(workspace),
    )


def _controls(workspace: Workspace, population: Population) -> Metric:
    def store(name: str, value: object) -> None:
        workspace.choose(ANALYSIS.name, **{name: value})

    chosen = _options(workspace)
    first, second, third, fourth = st.columns([3, 2, 4, 2], vertical_alignment="bottom")
    with first:
        metric = widgets.choose_metric(workspace, population, key="hidden-metric", needs_sums=True)
    for place, option in ((second, DEPTH), (third, WITH_FEATURES)):
        with place:
            value, key = chosen[option.name], f"hidden-{option.name}"
            option_fields.field(option, population, value, partial(store, option.name), key)
    is_wide = chosen[WITH_FEATURES.name]
    names = features_of(population).names if is_wide else population.roles.protected
    attributes = {
        each.name: each
        for each in map(population.attribute, names)
        if each.amounts is None and 2 < len(each.values) <= _MOST_ORDERED
    }
    if attributes:
        with fourth, st.popover("Ordered values"):
            _order(workspace, attributes)
    return metric


def _order(workspace: Workspace, attributes: Mapping[str, Attribute]) -> None:
    roles = workspace.recipe.roles
    text.say(
        "Numbers are searched in ranges. For words to be too, list them from low to high.", "muted"
    )
    column = st.selectbox("Column", list(attributes), key="hidden-ordered")

    def store(order: list[str]) -> None:
        others = {name: values for name, values in roles.ordered.items() if name != column}
        metric = workspace.focus.metric
        workspace.change("roles", ordered=others | ({column: tuple(order)} if order else {}))
        workspace.population()
        workspace.focus = Focus(metric=metric)

    st.multiselect(
        "Its values, lowest first",
        sorted(attributes[column].values),
        **widgets.bound(f"hidden-order-{column}", list(roles.ordered.get(column, ())), store),
    )
