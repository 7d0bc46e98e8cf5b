"""The Explore page: the answer in a sentence, the four linked views, then the tables."""

from contextlib import nullcontext
from functools import lru_cache, partial

import streamlit as st

from fairvis.analyses.groups.audit import audit_metric
from fairvis.analyses.hidden_groups.suggestions.overview import (
    Overview,
    Pin,
    Selection,
    first_selection,
    headline,
    overview_of,
    pin_of,
)
from fairvis.analyses.hidden_groups.suggestions.present import explore_slides
from fairvis.core.settings import Settings
from fairvis.dashboard import pinning, shell, text, widgets
from fairvis.dashboard.explore import builder, component, tables
from fairvis.dashboard.explore.component import Scene, scene_of
from fairvis.dashboard.state import Focus
from fairvis.dashboard.workspace import Workspace
from fairvis.data.features import features_of
from fairvis.data.population import Population
from fairvis.metrics.catalogue import find_metric

_REMEMBERED_SCENES = 4
# The sentence is a little smaller than on other pages, so that the views fit on one screen.
_STYLE = """<style>
.st-key-explore-answer .fv-lead { font-size: 1.05rem; min-height: 2.8em; max-width: none; }
</style>"""


def show(workspace: Workspace) -> None:
    st.html(_STYLE)
    st.title("Explore", anchor=False)
    population = shell.need_population(workspace, "shows every subgroup side by side")
    answer, choice = st.columns([7, 2], vertical_alignment="center")
    focus, settings = workspace.focus, workspace.settings
    with choice:
        metric = widgets.choose_metric(workspace, population, key="explore-metric")
    if focus.selection is None and focus.pinned is None:
        focus.pinned = builder.last_built(workspace)

    with answer.container(key="explore-answer"):
        # The views show their own progress, and a spinner above would push them down.
        with nullcontext() if component.is_mounted() else st.spinner("Finding subgroups…"):
            selection = focus.selection = focus.selection or first_selection(
                population, audit_metric(population, metric, settings)
            )
            scene = _scene(population, metric.name, settings, selection, focus.clusters)
            overview = scene.overview
            pin = _pin(population, focus, overview, settings)
        text.say(headline(overview, focus.min_size), "lead")
    pinning.offer(partial(explore_slides, overview, pin, focus.min_size))
    component.linked_views(workspace, scene, pin, selection)

    tables.show(overview, pin, focus.min_size)
    with st.expander("How to read this page, and which columns were left out"):
        text.bullets([*features_of(population).notes, *_guide(settings)])
    shell.next_step(workspace, "explore")


def _pin(
    population: Population, focus: Focus, overview: Overview, settings: Settings
) -> Pin | None:
    """The user's own pin or, until she has chosen or unpinned one, the worst subgroup shown."""
    pinned = focus.pinned
    if pinned is None and not focus.is_unpinned and (worst := overview.worst(focus.min_size)):
        pinned = worst.subgroup
    if pinned is None:
        return None
    remembered = population.derive(
        "pins", lambda: lru_cache(_REMEMBERED_SCENES)(partial(pin_of, population))
    )
    return remembered(pinned, overview, settings)


def _scene(
    population: Population,
    metric: str,
    settings: Settings,
    selection: Selection,
    clusters: int | None,
) -> Scene:
    """Pinning reruns the page, and must not work out every subgroup again."""

    def make(metric: str, settings: Settings, selection: Selection, clusters: int | None) -> Scene:
        chosen = find_metric(population, metric)
        return scene_of(overview_of(population, chosen, settings, selection, clusters))

    remembered = population.derive("scenes", lambda: lru_cache(_REMEMBERED_SCENES)(make))
    return remembered(metric, settings, selection, clusters)


def _guide(settings: Settings) -> list[str]:
    correction = (
        "That end is corrected for the number of subgroups compared, those hidden here included."
        if settings.correction == "bonferroni"
        else "No correction is made for comparing many subgroups, so some will be chance."
    )
    return [
        "A protected group or crossing that Findings judges has the same reference and verdict "
        "here. Any other subgroup is compared with everyone else and gets no verdict, since its "
        "gap can have good reasons.",
        "The chart names the confirmed gaps with the worst values. The worst is pinned until you "
        "pin another. A click on your own pin, or on Unpin, removes it.",
        "A range is a 95% interval: where the true value is likely to lie. A gap is confirmed when "
        f"even the kinder end of its interval leaves the group worse off. {correction}",
        f"A subgroup has too few people for a metric when fewer than {settings.min_cell:,} count "
        "toward it, in the subgroup or outside. So it can be judged on one metric and not another.",
        "Suggestions are protected groups, groups found by searching the columns, and clusters. "
        "One whose gap comes only from overlapping another is left out.",
        "What sets a group apart lists a feature only if its difference from everyone else is "
        "beyond chance, allowing for all the features tried, and large enough to matter.",
        "A subgroup that you build is corrected as the protected groups are, and gets no verdict. "
        "If the data suggested it, check its gap on new data.",
        "A cluster starts as a set of people who are alike, found by k-means without the decision. "
        "It is named by the short rule that fits it best, and counts everyone who meets the rule.",
        "Suggestions are ranked by the low end of their score, which is in the tables. It is the "
        "harmful gap, scaled down for a cluster by how mixed k-means' people are.",
        "Entropy says how mixed a feature is: 0 when everyone has one value, 1 when all values are "
        "equally common. Distance is the Jensen-Shannon divergence, averaged over the features: 0 "
        "for groups that are alike, 1 for groups with nothing in common.",
    ]
