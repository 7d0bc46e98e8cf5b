"""Mounting the linked views, and keeping what the user chooses in them."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files

import streamlit as st

from fairvis.core.slices import REST, Cluster
from fairvis.metrics.catalogue import metrics_of
from fairvis.subgroups.clusters import FEWEST_CLUSTERS, MOST_CLUSTERS, default_k
from fairvis.subgroups.overview import LABEL_BALANCE, Pin, Selection, Tick
from fairvis.subgroups.portraits import Portrait
from fairvis.subgroups.ranking import subgroup_of
from fairvis.tables.population import Population
from fairvis.views import shell
from fairvis.views.explore.payload import Json, Scene, pin_json, pin_portraits
from fairvis.views.work.focus import Focus, Target
from fairvis.views.workspace import Workspace

_KEY = "explore-views"
# A component is one inline module, so the scripts are joined in this order and share a scope.
_SCRIPTS = ("dom", "format", "features", "swarm", "strips", "list", "compare", "cards", "main")
_STYLES = ("frame", "features", "strips", "compare", "cards")


def linked_views(workspace: Workspace, scene: Scene, pin: Pin | None, selection: Selection) -> None:
    population, focus = workspace.population(), workspace.focus
    portraits, metrics = scene.portraits | pin_portraits(pin), metrics_of(population)
    pinned = pin and pin_json(pin)
    answered = st.session_state.get(_KEY, {}).get("choices") or {}
    data = {
        "version": scene.version,
        "scene": scene.json,
        "pin": pinned,
        "available": [(name, metric.title) for name, metric in metrics.items()],
        "truth": metrics[LABEL_BALANCE].event if LABEL_BALANCE in metrics else None,
        "clusterRange": (FEWEST_CLUSTERS, MOST_CLUSTERS),
        "choices": {
            "stamp": answered.get("stamp", 0),
            "ticks": [(tick.feature, tick.values) for tick in selection.ticks],
            "metrics": selection.metrics,
            "minSize": focus.min_size,
            "clusters": scene.overview.clusters,
            "pinned": pinned and pinned["key"],
            "showsList": focus.shows_list,
            "showsSimilar": focus.shows_similar,
        },
    }

    def remember() -> None:
        if choices := st.session_state[_KEY].get("choices"):
            _remember(choices, focus, population, portraits)

    mount = st.components.v2.component(
        "fairvis_explore", js=_joined(_SCRIPTS, "js"), css=_joined(_STYLES, "css")
    )
    result = mount(key=_KEY, data=data, on_choices_change=remember, on_explain_change=lambda: None)
    asked = result.get("explain")
    if asked and (portrait := portraits.get(asked["key"])):
        metric = scene.overview.metrics[0].name
        finding = portrait.findings[metric]
        if asked["isSuggestion"]:
            ranking = scene.overview.ranking
            finding = next((f for f in ranking if subgroup_of(f) == portrait.subgroup), finding)
        target = Target(portrait.subgroup, finding.reference or REST, finding)
        shell.explain(workspace, metric, target)


def is_mounted() -> bool:
    return _KEY in st.session_state


def _remember(
    choices: Json, focus: Focus, population: Population, portraits: Mapping[str, Portrait]
) -> None:
    """The browser sends all its choices each time, so none is lost between quick clicks."""
    ticks = tuple(Tick(feature, tuple(values)) for feature, values in choices["ticks"])
    focus.selection = Selection(ticks, tuple(choices["metrics"]))
    focus.min_size = choices["minSize"]
    focus.shows_list, focus.shows_similar = choices["showsList"], choices["showsSimilar"]
    if choices["pinned"] is None:
        focus.pinned = None
    elif choices["pinned"] in portraits:
        focus.pinned = portraits[choices["pinned"]].subgroup

    clusters = None if choices["clusters"] == default_k(population) else choices["clusters"]
    if clusters != focus.clusters and isinstance(focus.pinned, Cluster):
        # Its number would now stand for other people.
        focus.pinned = None
    focus.clusters = clusters


@cache
def _joined(names: tuple[str, ...], kind: str) -> str:
    folder = files("fairvis.views.explore") / kind
    return "\n".join((folder / f"{name}.{kind}").read_text(encoding="utf-8") for name in names)
