"""A gate's rulings as evaluation records, in the published schema eval-result.v1."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from fairvis.core.findings import UNDEFINED, Estimate, Verdict
from fairvis.core.plain import to_plain
from fairvis.core.slices import Reference, Slice
from fairvis.governance.gate import GateRun
from fairvis.governance.rulings import Measure, Ruling
from fairvis.governance.waivers import Cell
from fairvis.reports.gate.words import in_order

SCHEMA = "https://aigovernanceengineer.com/schemas/eval-result.v1.json"

_QUANTITIES = {
    "value": "value",
    "least_value": "value",
    "rare_value": "value among those who could get the rare decision",
    "ratio": "ratio",
    "error_ratio": "ratio",
    "gap": "harmful gap",
    "harm_ratio": "harm ratio",
}


def eval_records(run: GateRun) -> list[dict[str, Any]]:
    """One for each judged metric and slice. Under several rules, the worst ruling stands."""
    worst: dict[Cell, Ruling] = {}
    for ruling in in_order(run.judgement.judged):
        worst.setdefault(ruling.cell, ruling)
    too_few: dict[str, dict[str, None]] = defaultdict(dict)
    for ruling in run.judgement.too_few:
        too_few[ruling.finding.metric][cell_name(ruling.group)] = None
    absent = dict.fromkeys(cell_name(a.group) for a in run.judgement.absences if a.is_total)
    # A group that blocks for want of decisions has no figure, but must not go unrecorded.
    for ruling in (each for each in run.judgement.too_few if each.would_block):
        worst.setdefault(ruling.cell, replace(ruling, measure=_unmeasured(ruling)))
    return [_record(run, r, list(too_few[r.finding.metric] | absent)) for r in worst.values()]


def cell_name(group: Reference) -> str:
    if not isinstance(group, Slice):
        return "everyone else"
    return " x ".join(f"{column}={value}" for column, value in group.items()) or "everyone"


def _record(run: GateRun, ruling: Ruling, too_few: list[str]) -> dict[str, Any]:
    assert ruling.measure is not None
    finding, rule, provenance = ruling.finding, ruling.rule, run.study.provenance
    measure, quantity = _with_a_bound(ruling.measure)
    bound = "lower" if measure.higher_is_better else "upper"
    reference = None if finding.reference is None else cell_name(finding.reference)
    record = {
        "$schema": SCHEMA,
        "suite_id": f"fairness.{provenance.policy}",
        "model_version": run.model_version,
        # A ratio about which nothing is known may be as low as zero.
        "score": measure.cautious or 0.0,
        "threshold": measure.threshold,
        "result": "pass" if ruling.verdict is Verdict.PASS else "fail",
        "timestamp": f"{run.time:%Y-%m-%dT%H:%M:%SZ}",
        "direction": "higher_is_better" if measure.higher_is_better else "lower_is_better",
        "metric": f"{finding.metric} {quantity}, {bound} 95% bound, {cell_name(ruling.group)}"
        + (f" against {reference}" if reference else ""),
        "failure_mode": rule.failure_mode or None,
        "obligation": rule.obligation or None,
        "sample_size": finding.n,
        "input_hash": provenance.data_hash,
        "extensions": {
            "point_estimate": measure.estimate.value,
            "ci95": [measure.estimate.low, measure.estimate.high],
            "reference_group": reference,
            "min_cell": run.judgement.policy.min_cell,
            "policy": provenance.policy,
            "insufficient_data_cells": too_few,
            "policy_hash": provenance.policy_hash,
            "policy_changed": run.policy_changed is not None,
            "check": rule.check,
            "metric": finding.metric,
            "slice": ruling.group,
            "reference": finding.reference,
            "verdict": ruling.verdict,
            "blocks": ruling.blocks,
            "justification": ruling.waiver,
        },
    }
    return {key: to_plain(value) for key, value in record.items() if value is not None}


def _unmeasured(ruling: Ruling) -> Measure:
    """The rule's limit, about which nothing is known."""
    rule = ruling.rule
    if rule.min_ratio is not None:
        return Measure("ratio", UNDEFINED, rule.min_ratio)
    if rule.max_gap is not None:
        return Measure("gap", UNDEFINED, rule.max_gap)
    return Measure("error_ratio", UNDEFINED, rule.max_ratio or rule.max_harm_ratio or 1)


def _with_a_bound(measure: Measure) -> tuple[Measure, str]:
    """A score must be a number, so a harm ratio with no upper end is turned upside down."""
    if measure.quantity not in ("harm_ratio", "error_ratio") or measure.cautious is not None:
        return measure, _QUANTITIES[measure.quantity]
    low = measure.estimate.low
    inverse = Estimate(0.0 if low else None, 0.0, 1 / low if low else None)
    return Measure(
        "ratio", inverse, 1 / measure.threshold
    ), f"inverse {_QUANTITIES[measure.quantity]}"
