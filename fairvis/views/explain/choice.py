"""Which gap to explain: the one to start on, and choosing another."""

import streamlit as st

from fairvis.core.errors import InputError
from fairvis.core.slices import REST, Cluster, Reference, Slice
from fairvis.explanations.sides import find_sides
from fairvis.metrics.catalogue import Metric, find_metric
from fairvis.metrics.rules import rules_in_force
from fairvis.reports.headline import most_worrying
from fairvis.subgroups.clusters import cluster_people
from fairvis.subgroups.groups import audit_metric
from fairvis.subgroups.ranking import subgroup_of, suggest_subgroups
from fairvis.tables.features import features_of
from fairvis.tables.population import Population
from fairvis.views import dialogs, text, widgets
from fairvis.views.work.focus import Target
from fairvis.views.workspace import Workspace

_REST, _VALUES, _CLUSTER = "Everyone else", "A group", "A cluster"


def current_target(workspace: Workspace, population: Population) -> Target:
    """The gap that was clicked or chosen; before that, the pinned or the worst one."""
    if workspace.focus.target is None:
        workspace.focus.metric, workspace.focus.target = _first_target(workspace, population)
    return workspace.focus.target


@dialogs.dialog("Choose the groups", width="large")
def choose_target(workspace: Workspace, population: Population, metric: Metric) -> None:
    target = current_target(workspace, population)
    left, right = st.columns(2, gap="large")
    with left, st.container(key="choose-group"):
        subgroup = _choose(workspace, population, "Explain", target.subgroup, (_VALUES, _CLUSTER))
    with right, st.container(key="choose-reference"):
        kinds = _REST, _VALUES, _CLUSTER
        reference = _choose(workspace, population, "Compared with", target.reference, kinds)
    if st.button("Explain this gap", type="primary") and not isinstance(subgroup, str):
        try:
            find_sides(population, metric, subgroup, reference, workspace.settings.min_cell)
        except InputError as error:
            text.problem(error)
            return
        if (subgroup, reference) != (target.subgroup, target.reference):
            workspace.focus.target = Target(subgroup, reference)
        st.rerun()


def _first_target(workspace: Workspace, population: Population) -> tuple[str, Target]:
    settings, shown = workspace.settings, widgets.current_metric(workspace, population)
    if (pinned := workspace.focus.pinned) is not None:
        return shown.name, Target(pinned)
    others = () if workspace.focus.metric else rules_in_force(population, settings)
    for metric in (shown, *(find_metric(population, name) for name in others)):
        if flagged := most_worrying(audit_metric(population, metric, settings).cells):
            return metric.name, Target(flagged[0].slice, flagged[0].reference or REST, flagged[0])
    first = suggest_subgroups(
        population, shown, settings, clusters=workspace.focus.clusters
    ).findings[0]
    return shown.name, Target(subgroup_of(first), first.reference or REST, first)


def _choose(
    workspace: Workspace,
    population: Population,
    title: str,
    now: Reference | Cluster,
    kinds: tuple[str, ...],
) -> Reference | Cluster:
    was = _CLUSTER if isinstance(now, Cluster) else _VALUES if isinstance(now, Slice) else _REST
    kind = st.radio(title, kinds, kinds.index(was), horizontal=True)
    if kind == _REST:
        return REST
    if kind == _VALUES:
        return _choose_values(population, title, now if isinstance(now, Slice) else Slice())
    cluster = now if isinstance(now, Cluster) else Cluster(0, workspace.focus.clusters)
    clustering = cluster_people(population, cluster.of)
    number = st.selectbox(
        "Cluster",
        range(len(clustering.cells)),
        cluster.number,
        format_func=lambda number: f"{number}: {clustering.name(number)}",
        key=f"{title}-cluster",
    )
    text.say(clustering.name(number), "muted")
    return Cluster(number, cluster.of)


def _choose_values(population: Population, title: str, now: Slice) -> Slice:
    offered = list(dict.fromkeys([*features_of(population).names, *now]))
    columns = st.multiselect(
        "Columns", offered, list(now) or offered[:1], key=f"{title}-columns", select_all=False
    )
    chosen = {}
    for column in columns:
        values = population.attribute(column).values
        if column in now and now[column] not in values:
            values = (now[column], *values)
        place = values.index(now[column]) if column in now else 0
        chosen[column] = st.selectbox(text.plain(column), values, place, key=f"{title}={column}")
    return Slice(chosen)
