"""Mounting the linked views, and keeping what the user chooses in them.

The browser gets an overview as JSON, which it draws without working anything out.
"""

import hashlib
import json
import math
import secrets
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import streamlit as st

from fairvis.analyses.groups import labels
from fairvis.analyses.groups.clusters import FEWEST_CLUSTERS, MOST_CLUSTERS, default_k
from fairvis.analyses.groups.sentences import as_told
from fairvis.analyses.hidden_groups.suggestions.overview import (
    LABEL_BALANCE,
    Overview,
    Pin,
    Selection,
    SubgroupSummary,
    Tick,
    worst_first,
)
from fairvis.core.findings import Finding
from fairvis.core.slices import REST, Cluster, Slice, Subgroup, value_label
from fairvis.core.text import column_words, columns_in_words
from fairvis.dashboard import address, shell
from fairvis.dashboard.explore import builder
from fairvis.dashboard.state import Focus, Target
from fairvis.dashboard.workspace import Workspace
from fairvis.data.population import Population
from fairvis.metrics.catalogue import metrics_of
from fairvis.metrics.metric import Metric, Share
from fairvis.metrics.ratios import RatioOfSums
from fairvis.render.plots import Axis, span_of

Json = dict[str, Any]
_KEY = "explore-views"
# A component is one inline module, so the scripts are joined in this order and share a scope.
_SCRIPTS = (
    *("dom", "format", "marks", "features", "swarm", "names"),
    *("strips", "list", "compare", "cards", "main"),
)
_STYLES = ("frame", "features", "strips", "compare", "cards")
# A share's axis starts at zero. It stops short of 100% where that would leave the marks in a heap.
_SHARE_STEPS = {0.05: 5, 0.1: 5, 0.2: 4, 0.3: 3, 0.4: 4, 0.5: 5, 0.6: 6, 0.8: 4, 1.0: 5}


@dataclass(frozen=True, eq=False)
class Scene:
    """An overview, written out once. The browser reads `json` again only if `version` changes."""

    overview: Overview
    summaries: dict[str, SubgroupSummary]
    json: str
    version: str


def scene_of(overview: Overview) -> Scene:
    summaries = {key_of(p.subgroup): p for p in (*overview.subgroups, *overview.suggested)}
    titles = columns_in_words(each.feature for each in overview.distributions)
    metrics = {metric.name: metric for metric in overview.metrics}
    content = {
        "people": overview.people,
        "metrics": [_metric(metric, overview) for metric in overview.metrics],
        "overall": {m.name: _reading(overview.overall[m.name], m) for m in overview.metrics},
        "features": [asdict(d) | {"title": titles[d.feature]} for d in overview.distributions],
        "groups": [_group(summary, metrics) for summary in summaries.values()],
        "subgroups": [key_of(summary.subgroup) for summary in overview.subgroups],
        "leftOut": overview.left_out,
        "ranked": len(overview.ranking),
        "suggested": [key_of(summary.subgroup) for summary in overview.suggested],
    }
    written = json.dumps(content, separators=(",", ":"), allow_nan=False)
    return Scene(overview, summaries, written, secrets.token_hex(8))


def pin_summaries(pin: Pin | None) -> dict[str, SubgroupSummary]:
    if pin is None:
        return {}
    summaries = (pin.summary, pin.reference, *(each for _, each in pin.similar))
    return {key_of(summary.subgroup): summary for summary in summaries if summary}


def pin_json(pin: Pin, overview: Overview) -> Json:
    metrics = {metric.name: metric for metric in overview.metrics}
    return {
        "key": key_of(pin.summary.subgroup),
        "groups": [_group(summary, metrics) for summary in pin_summaries(pin).values()],
        "similar": [
            {
                "key": key_of(neighbour.subgroup),
                "distance": neighbour.divergence,
                "differsIn": column_words(neighbour.differs_in),
                "change": neighbour.change,
            }
            for neighbour, _ in pin.similar
        ],
    }


def key_of(subgroup: Subgroup) -> str:
    """A short name for a subgroup that is the same in every scene."""
    identity = subgroup if isinstance(subgroup, Cluster) else sorted(subgroup.items())
    return hashlib.blake2b(ascii(identity).encode(), digest_size=8).hexdigest()


def _axis(
    metric: Metric, overview: Overview, with_suggested: bool = False
) -> tuple[float, float, int]:
    """Round ends that hold the subgroups' values, and the steps between them."""
    shown = [summary.findings[metric.name] for summary in overview.subgroups]
    if with_suggested or not shown:
        shown += [f for p in overview.suggested if not (f := p.findings[metric.name]).too_few]
    overall = as_told(overview.overall[metric.name], metric)
    values = [metric.told_value(f.value) for f in shown if f.value is not None]
    # The worst subgroup is pinned at first, so its whole interval is drawn.
    worst = overview.worst()
    for whole in (overall, *([as_told(worst.findings[metric.name], metric)] if worst else [])):
        values += [end for end in (whole.value, whole.low, whole.high) if end is not None]
    least, most = min(values, default=0.0), max(values, default=0.0)
    if metric.unit.is_share and least >= 0 and most <= 1:
        return next((0.0, end, steps) for end, steps in _SHARE_STEPS.items() if end >= most)
    low, high = span_of((), least, most)
    # The margin must not carry a scale such as the AUC's past 0 or 1.
    if 0 <= least < most:
        low, high = max(low, 0.0), min(high, 1.0) if most <= 1 else high
    first, second, *_ = Axis(low, high).ticks()
    step = second - first
    start, end = math.floor(low / step), math.ceil(high / step)
    return start * step, end * step, end - start


def _metric(metric: Metric, overview: Overview) -> Json:
    """The metric as it is told, with the subgroups that have a value for it, worst first."""
    told = metric.told
    valued = [s for s in overview.subgroups if s.judged[metric.name].value is not None]
    ranked, middle = worst_first(valued, metric), overview.overall[metric.name].value or 0
    is_worse_on_right = told.higher_is_worse
    if metric.two_sided and ranked:
        is_worse_on_right = (ranked[0].judged[metric.name].value or 0) > middle
    return {
        "axis": _axis(metric, overview),
        "track": _axis(metric, overview, with_suggested=True),
        "name": metric.name,
        "title": told.title,
        "meaning": told.meaning,
        "hint": labels.worse_hint(told),
        "worstFirst": [key_of(summary.subgroup) for summary in ranked],
        "isWorseOnRight": is_worse_on_right,
        "isPercent": metric.unit.is_share,
        "currency": metric.unit.currency,
        "isShare": (isinstance(metric, Share) and not metric.is_f1)
        or (isinstance(metric, RatioOfSums) and metric.is_count),
    }


def _group(summary: SubgroupSummary, metrics: Mapping[str, Metric]) -> Json:
    """`metrics` are those shown. The label's balance is read too, if the summary has it."""
    subgroup, readings = summary.subgroup, {}
    for name, finding in summary.judged.items():
        metric, rest = metrics.get(name), summary.findings[name].details.reference_value
        readings[name] = _reading(finding, metric) | {"rest": _told(rest, metric)}
    reference = summary.judged[next(iter(metrics))].reference
    return {
        "key": key_of(subgroup),
        "name": summary.name,
        "cluster": subgroup.number if isinstance(subgroup, Cluster) else None,
        "values": {} if isinstance(subgroup, Cluster) else dict(subgroup),
        "reference": key_of(reference) if isinstance(reference, Slice) else None,
        "people": summary.people,
        "readings": readings,
        "counts": summary.counts,
        "entropies": [round(entropy, 2) for entropy in summary.entropies],
        "traits": [
            (value_label(trait.feature, trait.value), trait.share, trait.rest_share)
            for trait in summary.traits
        ],
    }


def _reading(finding: Finding[Any], metric: Metric | None) -> Json:
    """`other` is the value of whom it is set `against`, who are everyone else if that is None."""
    if finding.value is None:
        return {"value": None, "why": finding.details.undefined}
    told = finding if metric is None else as_told(finding, metric)
    brief, words = labels.short_mark(finding), _words(*labels.mark(finding))
    return {
        "value": told.value,
        "low": told.low,
        "high": told.high,
        "k": told.k,
        "n": told.n,
        "other": _told(finding.details.reference_value, metric),
        "against": finding.reference.label if isinstance(finding.reference, Slice) else None,
        "tone": brief.tone,
        "words": words,
        # A hollow mark has its own entry in the key.
        "keyWords": words if finding.too_few else _words(brief.symbol, brief.words),
        "isConfirmed": bool(finding.confirmed or finding.flagged),
        "isFew": finding.too_few,
    }


def _told(value: float | None, metric: Metric | None) -> float | None:
    return value if value is None or metric is None else metric.told_value(value)


def _words(symbol: str, words: str) -> str:
    """A mark's words as Findings has them. One with no symbol only says that nothing is sure."""
    return "Not confirmed" if words and not symbol else words


def linked_views(workspace: Workspace, scene: Scene, pin: Pin | None, selection: Selection) -> None:
    population, focus = workspace.population(), workspace.focus
    summaries, metrics = scene.summaries | pin_summaries(pin), metrics_of(population)
    pinned = pin and pin_json(pin, scene.overview)
    answered = st.session_state.get(_KEY, {}).get("choices") or {}
    data = {
        "version": scene.version,
        "scene": scene.json,
        "pin": pinned,
        "available": [(name, metric.told.title) for name, metric in metrics.items()],
        "truth": metrics[LABEL_BALANCE].event if LABEL_BALANCE in metrics else None,
        "clusterRange": (FEWEST_CLUSTERS, MOST_CLUSTERS),
        "choices": {
            "stamp": answered.get("stamp", 0),
            "ticks": [(tick.feature, tick.values) for tick in selection.ticks],
            "metrics": selection.metrics,
            "minSize": focus.min_size,
            "clusters": scene.overview.clusters,
            "pinned": pinned and pinned["key"],
            "followsWorst": focus.pinned is None and not focus.is_unpinned,
            "colourBy": focus.colour_by,
            "showsList": focus.shows_list,
            "showsSimilar": focus.shows_similar,
        },
    }

    def remember() -> None:
        if choices := st.session_state[_KEY].get("choices"):
            _remember(choices, focus, population, summaries)

    mount = st.components.v2.component(
        "fairvis_explore", js=_joined(_SCRIPTS, "js"), css=_joined(_STYLES, "css")
    )
    result = mount(
        key=_KEY,
        data=data,
        on_choices_change=remember,
        on_explain_change=lambda: None,
        on_build_change=lambda: None,
    )
    if result.get("build"):
        builder.show(workspace)
    if summary := summaries.get(result.get("explain") or ""):
        metric = scene.overview.metrics[0].name
        target = Target(summary.subgroup, summary.judged[metric].reference or REST)
        shell.explain(workspace, metric, target)


def is_mounted() -> bool:
    return _KEY in st.session_state


def _remember(
    choices: Json, focus: Focus, population: Population, summaries: Mapping[str, SubgroupSummary]
) -> None:
    """The browser sends all its choices each time, so none is lost between quick clicks."""
    ticks = tuple(Tick(feature, tuple(values)) for feature, values in choices["ticks"])
    focus.selection = Selection(ticks, tuple(choices["metrics"]))
    focus.min_size = choices["minSize"]
    focus.shows_list, focus.shows_similar = choices["showsList"], choices["showsSimilar"]
    focus.colour_by = choices["colourBy"]
    focus.is_unpinned = choices["pinned"] is None and not choices["followsWorst"]
    if choices["pinned"] is None or choices["followsWorst"]:
        focus.pinned = None
    elif choices["pinned"] in summaries:
        address.pin(focus, summaries[choices["pinned"]].subgroup)

    clusters = None if choices["clusters"] == default_k(population) else choices["clusters"]
    if clusters != focus.clusters and isinstance(focus.pinned, Cluster):
        # Its number would now stand for other people.
        focus.pinned = None
    focus.clusters = clusters


@cache
def _joined(names: tuple[str, ...], kind: str) -> str:
    folder = files("fairvis.dashboard.explore") / kind
    return "\n".join((folder / f"{name}.{kind}").read_text(encoding="utf-8") for name in names)
