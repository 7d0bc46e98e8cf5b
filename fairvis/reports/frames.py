"""Findings as tables: exact ones to compute with, and rounded ones to read."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from fairvis.charts import labels
from fairvis.core.findings import Estimate, Finding, Verdict
from fairvis.core.plain import to_plain
from fairvis.core.slices import reference_label
from fairvis.metrics.catalogue import metric_title, unit_of
from fairvis.subgroups.criteria import CRITERIA, CriterionDetails
from fairvis.subgroups.details import GroupFinding, RankedFinding
from fairvis.subgroups.groups import MetricAudit
from fairvis.subgroups.ranking import against_label, is_scored, kind_of
from fairvis.subgroups.search.details import HiddenGroup

# Details that are tables of their own.
_NESTED = ("traits", "contributions", "intervals", "steps", "strongest_echoes", "moves", "tree")


def findings_frame(findings: Iterable[Finding[Any]]) -> pd.DataFrame:
    """One row for each finding, unrounded, with the JSON's names: `gap.low` becomes `gap_low`."""
    rows = []
    for finding in findings:
        plain = to_plain(finding)
        details = {
            name: value for name, value in plain.pop("details").items() if name not in _NESTED
        }
        row = {"group": details.pop("name", finding.slice.label)}
        row |= {f"slice_{column}": value for column, value in plain.pop("slice").items()}
        if details.get("four_fifths"):
            details["four_fifths"]["highest"] = finding.details.four_fifths.highest.label
        details = {name: value for name, value in details.items() if value is not None}
        plain["reference"] = (
            None if finding.reference is None else reference_label(finding.reference)
        )
        plain |= {
            part: plain[part] or dict.fromkeys(("value", "low", "high"))
            for part in ("ratio", "gap")
        }
        rows.append(row | _flat(plain) | {"flagged": finding.flagged} | _flat(details))
    frame = (
        pd.DataFrame(rows) if rows else pd.DataFrame(columns=["group", "metric", "k", "n", "value"])
    )
    return frame[sorted(frame, key=lambda name: not str(name).startswith(("group", "slice_")))]


def _flat(record: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in record.items():
        column = prefix if prefix and name == "value" else f"{prefix}_{name}".removeprefix("_")
        flat |= _flat(value, column) if isinstance(value, dict) else {column: value}
    return flat


def groups_for_reading(findings: Sequence[GroupFinding]) -> pd.DataFrame:
    """One metric's cells. A gap is not shown where there are too few people to judge it."""
    rows = []
    for finding in findings:
        details, rule, unit = finding.details, finding.details.rule, unit_of(finding.metric)
        is_compared = labels.is_compared(finding)
        row = {
            "Group": finding.slice.label,
            "Result": labels.result(finding),
            unit.noun: labels.with_range((labels.rate(finding), labels.rate_range(finding))),
            "People": labels.counts(finding),
        }
        if is_compared:
            row[unit.heading("Gap")] = labels.with_range(labels.gap(finding.gap, unit))
        if is_compared and (finding.ratio is not None or finding.k is not None):
            row["Ratio"] = labels.with_range(
                labels.ratio(finding.ratio, (rule.min_ratio or rule.max_ratio) if rule else None)
            )
        if details.harm_ratio is not None:
            limit = rule.max_harm_ratio if rule else None
            row["Harm, times as often"] = labels.with_range(labels.ratio(details.harm_ratio, limit))
        if details.four_fifths is not None:
            row["Ratio to highest"] = four_fifths_label(finding)
        rows.append(row)
    frame = pd.DataFrame(rows).fillna("")
    return frame[sorted(frame, key=lambda name: name == "Ratio to highest")]


def four_fifths_label(finding: GroupFinding) -> str:
    screen = finding.details.four_fifths
    if screen is None:
        return ""
    value, _ = labels.ratio(Estimate(screen.ratio, 0, None), 0.8)
    return f"{value} under 4/5" if screen.below else value


def ranking_for_reading(findings: Sequence[RankedFinding]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Who": finding.details.name,
            "Kind": kind_of(finding),
            "Result": labels.result(finding),
            unit_of(finding.metric).noun: labels.rate(finding),
            "People": labels.counts(finding),
            "Against": against_label(finding),
            "Weight": f"{finding.details.weight:.2f}",
            unit_of(finding.metric).heading("Score"): ""
            if not is_scored(finding)
            else labels.with_range(labels.gap(finding.details.score, unit_of(finding.metric))),
        }
        for finding in findings
    )


def steps_frame(findings: Iterable[HiddenGroup]) -> pd.DataFrame:
    """How each hidden group's gap builds up: a row for each added condition."""
    return pd.DataFrame(
        {"group": finding.slice.label} | _flat(to_plain(step) | {"slice": step.slice.label})
        for finding in findings
        for step in finding.details.steps
    )


def hidden_for_reading(findings: Sequence[HiddenGroup]) -> pd.DataFrame:
    def row(finding: HiddenGroup) -> dict[str, str]:
        details, unit = finding.details, unit_of(finding.metric)
        return {
            "Who": finding.slice.label,
            unit.noun: labels.rate(finding),
            "People": labels.counts(finding),
            "Everyone else": unit.value(details.reference_value),
            unit.heading("Gap"): labels.with_range(labels.gap(finding.gap, unit)),
            **({} if details.affected is None else {"Affected": f"{details.affected:,}"}),
            "Echoes": f"{details.echoes:,}",
        }

    return pd.DataFrame(map(row, findings))


def criteria_for_reading(findings: Sequence[Finding[CriterionDetails]]) -> pd.DataFrame:
    """A row for each group, and a column for each criterion."""
    rows: dict[object, dict[str, str]] = {}
    for finding in findings:
        assert finding.reference is not None
        row = rows.setdefault(
            finding.slice,
            {"Group": finding.slice.label, "Against": reference_label(finding.reference)},
        )
        estimate = Estimate(finding.value, finding.low, finding.high)
        parts = labels.ratio(estimate) if finding.details.ideal == 1 else labels.gap(estimate)
        too_few = f"{Verdict.INSUFFICIENT_DATA.symbol} too few"
        row[metric_title(finding.metric)] = too_few if finding.too_few else labels.with_range(parts)
    return pd.DataFrame(rows.values())


def criteria_help() -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Criterion": criterion.title,
            "What it asks": criterion.asks,
            "Where it fits": criterion.fits,
        }
        for criterion in CRITERIA
    )


def overall_for_reading(audits: Sequence[MetricAudit]) -> pd.DataFrame:
    heading = labels.value_heading(audit.metric.name for audit in audits)
    return pd.DataFrame(
        {
            "Metric": audit.metric.title,
            heading: labels.with_range(
                (labels.rate(audit.overall), labels.rate_range(audit.overall))
            ),
            "People": labels.counts(audit.overall)
            + (" ░ too few" if audit.overall.too_few else ""),
            "Confirmed gaps": sum(bool(finding.confirmed) for finding in audit.cells),
            "Meaning": audit.metric.meaning,
        }
        for audit in audits
    )
