"""The numbers behind the linked views, as tables that download."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from fairvis.analyses.groups import labels
from fairvis.analyses.groups.details import GroupDetails, RankingDetails
from fairvis.analyses.hidden_groups.suggestions.overview import Overview, Pin, SubgroupSummary
from fairvis.analyses.hidden_groups.suggestions.ranking import kind_of
from fairvis.core.findings import CONFIRMED_SYMBOL, UNDEFINED, Estimate, Finding
from fairvis.core.slices import Reference, Slice, reference_label
from fairvis.core.text import Unit
from fairvis.dashboard import text, widgets
from fairvis.metrics.catalogue import unit_in
from fairvis.metrics.metric import Metric, metric_title

Record = dict[str, object]


def show(overview: Overview, pin: Pin | None, min_size: int) -> None:
    panel = st.expander("Tables and downloads", key="explore-tables", on_change="rerun")
    if not panel.open:
        return
    frames = {
        "Subgroups": _subgroups(overview.at_least(min_size), overview.metrics),
        "Suggested": _suggested(overview),
        "Similar": _similar(pin, overview.metrics),
        "Features": _features(overview, pin),
    }
    with panel:
        for tab, (name, frame) in zip(st.tabs(list(frames)), frames.items(), strict=True):
            with tab:
                if frame.empty:
                    text.say("Tick a feature, or pin a subgroup, to fill this table.", "muted")
                    continue
                decimals = {c: 1 for c in frame.columns if c.endswith(("%", "points"))}
                widgets.table(frame, f"explore-{name.lower()}", decimals)


def _subgroups(summaries: Sequence[SubgroupSummary], metrics: Sequence[Metric]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Subgroup": summary.findings[m.name].slice.exact_label,
            "People": summary.people,
            **_numbers(summary.findings[m.name]),
            **_in_findings(summary, m),
        }
        for m in metrics
        for summary in summaries
    )


def _in_findings(summary: SubgroupSummary, metric: Metric) -> Record:
    """The mark and the reference on the chart, where they are not those against everyone else."""
    judged = summary.judged[metric.name]
    if judged is summary.findings[metric.name]:
        return {}
    reference = "" if judged.details.is_reference else _exactly(judged.reference)
    return {"In Findings": labels.result(judged), "Reference": reference}


def _exactly(reference: Reference | None) -> str:
    if isinstance(reference, Slice):
        return reference.exact_label
    return "" if reference is None else reference_label(reference)


def _suggested(overview: Overview) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Rank": rank,
            "Subgroup": finding.slice.exact_label,
            "Kind": kind_of(finding),
            "People": finding.details.people,
            **_gap("Score", finding.details.score, unit_in(finding)),
            "Against": _exactly(finding.reference),
            "Weight": finding.details.weight,
            **_numbers(finding, "Against"),
            "Echoes": "; ".join(echo.exact_label for echo in finding.details.echoes),
        }
        for rank, finding in enumerate(overview.ranking, 1)
    )


def _similar(pin: Pin | None, metrics: Sequence[Metric]) -> pd.DataFrame:
    if pin is None:
        return pd.DataFrame()
    rows: list[tuple[SubgroupSummary, str, float]] = [(pin.summary, "(pinned)", 0.0)]
    rows += [(summary, each.differs_in, each.divergence) for each, summary in pin.similar]
    return pd.DataFrame(
        {
            "Subgroup": summary.findings[metric.name].slice.exact_label,
            "People": summary.people,
            "Differs most in": differs_in,
            "Distance": distance,
            **_numbers(summary.findings[metric.name]),
        }
        for metric in metrics
        for summary, differs_in, distance in rows
    )


def _features(overview: Overview, pin: Pin | None) -> pd.DataFrame:
    rows = []
    for place, distribution in enumerate(overview.distributions):
        for code, value in enumerate(distribution.values):
            row: Record = {"Feature": distribution.feature, "Value": value}
            row |= {"People": distribution.counts[code], "Entropy": distribution.entropy}
            if pin is not None:
                row["People, pinned"] = pin.summary.counts[place][code]
                row["Entropy, pinned"] = pin.summary.entropies[place]
            rows.append(row)
    return pd.DataFrame(rows)


def _numbers(
    finding: Finding[GroupDetails | RankingDetails], other: str = "Everyone else"
) -> Record:
    unit = unit_in(finding)
    sign = ", %" if unit.is_share else ""
    marks = [f"{finding.verdict.symbol} {finding.verdict.words}"] if finding.verdict else []
    if finding.confirmed:
        marks.append(f"{CONFIRMED_SYMBOL} Confirmed gap")
    return {
        "Metric": metric_title(finding.metric),
        "Mark": "; ".join(marks),
        **({} if finding.k is None else {"Count": finding.k}),
        "Out of": finding.n,
        f"Value{sign}": _scaled(finding.value, unit),
        f"Low{sign}": _scaled(finding.low, unit),
        f"High{sign}": _scaled(finding.high, unit),
        f"{other}{sign}": _scaled(finding.details.reference_value, unit),
        **_gap("Gap", finding.gap, unit),
    }


def _gap(name: str, estimate: Estimate | None, unit: Unit) -> Record:
    estimate = estimate or UNDEFINED
    return {
        unit.heading(name): _scaled(estimate.value, unit),
        unit.heading(f"{name} low"): _scaled(estimate.low, unit),
        unit.heading(f"{name} high"): _scaled(estimate.high, unit),
    }


def _scaled(value: float | None, unit: Unit) -> float | None:
    return None if value is None else value * unit.scale
