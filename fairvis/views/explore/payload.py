"""An overview as JSON for the browser, which draws it and works nothing out."""

import hashlib
import json
import math
import secrets
from dataclasses import asdict, dataclass
from typing import Any

from fairvis.charts.markup import Axis, span_of
from fairvis.charts.scales import worse_hint
from fairvis.core.findings import Finding
from fairvis.core.slices import Cluster, Slice, Subgroup, value_label
from fairvis.metrics.catalogue import Metric
from fairvis.metrics.metric import Share
from fairvis.metrics.ratios import RatioOfSums
from fairvis.subgroups.details import RankedFinding
from fairvis.subgroups.overview import Overview, Pin
from fairvis.subgroups.portraits import Portrait

Json = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Scene:
    """An overview, written out once. The browser reads `json` again only if `version` changes."""

    overview: Overview
    portraits: dict[str, Portrait]
    json: str
    version: str


def scene_of(overview: Overview) -> Scene:
    portraits = {key_of(p.subgroup): p for p in (*overview.subgroups, *overview.suggested)}
    ranked = zip(overview.suggested, overview.ranking, strict=False)
    content = {
        "people": overview.people,
        "metrics": [_metric(metric, overview) for metric in overview.metrics],
        "overall": {name: _reading(finding) for name, finding in overview.overall.items()},
        "features": [asdict(distribution) for distribution in overview.distributions],
        "groups": [_group(portrait) for portrait in portraits.values()],
        "subgroups": [key_of(portrait.subgroup) for portrait in overview.subgroups],
        "leftOut": overview.left_out,
        "ranked": len(overview.ranking),
        "suggested": [_suggestion(portrait, finding) for portrait, finding in ranked],
    }
    written = json.dumps(content, separators=(",", ":"), allow_nan=False)
    return Scene(overview, portraits, written, secrets.token_hex(8))


def pin_portraits(pin: Pin | None) -> dict[str, Portrait]:
    portraits = () if pin is None else (pin.portrait, *(each for _, each in pin.similar))
    return {key_of(portrait.subgroup): portrait for portrait in portraits}


def pin_json(pin: Pin) -> Json:
    return {
        "key": key_of(pin.portrait.subgroup),
        "groups": [_group(portrait) for portrait in pin_portraits(pin).values()],
        "similar": [
            {
                "key": key_of(neighbour.subgroup),
                "distance": neighbour.divergence,
                "differsIn": neighbour.differs_in,
                "isSibling": neighbour.differs_in_one_attribute,
            }
            for neighbour, _ in pin.similar
        ],
    }


def key_of(subgroup: Subgroup) -> str:
    """A short name for a subgroup that is the same in every scene."""
    identity = subgroup if isinstance(subgroup, Cluster) else sorted(subgroup.items())
    return hashlib.blake2b(ascii(identity).encode(), digest_size=8).hexdigest()


def _axis(metric: Metric, overview: Overview) -> tuple[float, float, int]:
    """Round ends for an amount's strip, and the steps between them."""
    shown = [portrait.findings[metric.name] for portrait in overview.subgroups]
    shown += [f for p in overview.suggested if not (f := p.findings[metric.name]).too_few]
    overall = overview.overall[metric.name]
    ends = (overall.low, overall.high, *(finding.value for finding in (overall, *shown)))
    low, high = span_of((), *([end for end in ends if end is not None] or [0.0]))
    first, second, *_ = Axis(low, high, 0).ticks()
    step = second - first
    start, end = math.floor(low / step), math.ceil(high / step)
    return start * step, end * step, end - start


def _metric(metric: Metric, overview: Overview) -> Json:
    return {
        "axis": _axis(metric, overview),
        "name": metric.name,
        "title": metric.title,
        "meaning": metric.meaning,
        "hint": worse_hint(metric),
        "isPercent": metric.unit.is_share,
        "isShare": (isinstance(metric, Share) and not metric.is_f1)
        or (isinstance(metric, RatioOfSums) and metric.is_count),
    }


def _suggestion(portrait: Portrait, finding: RankedFinding) -> Json:
    """A protected group's card has the audit's reference and verdict."""
    verdict = None if finding.too_few else finding.verdict
    return {
        "key": key_of(portrait.subgroup),
        "score": finding.details.score and asdict(finding.details.score),
        "reading": _reading(finding),
        "against": finding.reference.label if isinstance(finding.reference, Slice) else None,
        "verdict": verdict and f"{verdict.symbol} {verdict.words.lower()}",
    }


def _group(portrait: Portrait) -> Json:
    subgroup = portrait.subgroup
    return {
        "key": key_of(subgroup),
        "name": portrait.name,
        "cluster": subgroup.number if isinstance(subgroup, Cluster) else None,
        "people": portrait.people,
        "readings": {name: _reading(finding) for name, finding in portrait.findings.items()},
        "counts": portrait.counts,
        "entropies": [round(entropy, 2) for entropy in portrait.entropies],
        "traits": [
            (value_label(trait.feature, trait.value), trait.share, trait.overall_share)
            for trait in portrait.traits
        ],
    }


def _reading(finding: Finding[Any]) -> Json:
    if finding.value is None:
        return {"value": None, "mark": "undefined", "why": finding.details.undefined}
    return {
        "value": finding.value,
        "low": finding.low,
        "high": finding.high,
        "k": finding.k,
        "n": finding.n,
        "rest": finding.details.reference_value,
        "mark": "confirmed" if finding.confirmed else "few" if finding.too_few else "plain",
    }
