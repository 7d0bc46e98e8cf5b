"""One ruling in words: its figures, its limit and its effect."""

from dataclasses import replace
from typing import Any

from fairvis.analyses.groups import labels
from fairvis.analyses.groups.sentences import as_told
from fairvis.core.blocks import Cell
from fairvis.core.findings import Finding, Verdict
from fairvis.core.slices import reference_label
from fairvis.core.text import number, people
from fairvis.data.phrases import share_title
from fairvis.governance.judging import Measure, Ruling
from fairvis.governance.kinds import kind_of
from fairvis.metrics.catalogue import SELECTION_RATE, unit_in
from fairvis.metrics.metric import metric_title


def told_title(metric: str, bad_event: str) -> str:
    """A metric's title, in a saved run whose audit told of this `bad_event`, if of any."""
    if bad_event and metric == SELECTION_RATE:
        return share_title(bad_event)
    return metric_title(metric)


def metric_heading(finding: Finding[Any], bad_event: str = "") -> str:
    """Its metric's title. That of pay says so."""
    unit = unit_in(finding)
    return told_title(finding.metric, bad_event) if unit.currency is None else f"{unit.noun} pay"


def rule_title(ruling: Ruling) -> str:
    """It names what the limit is on, which is the good outcome where `rate_of` tells the bad."""
    own = metric_heading(ruling.finding) if ruling.worded is None else ruling.worded.title
    return ruling.rule.title.replace(metric_title(ruling.finding.metric), own)


def told_finding(ruling: Ruling) -> Finding[Any]:
    """Its finding, with the bad outcome's rate if that is the one that readers are told."""
    return ruling.finding if ruling.worded is None else as_told(ruling.finding, ruling.worded)


def is_exact(measure: Measure | None) -> bool:
    """Whether it is a gap with no margin of error, as the law's pay gap is."""
    if measure is None or measure.quantity != "gap":
        return False
    return measure.estimate.low is not None and measure.estimate.low == measure.estimate.high


def result_cell(ruling: Ruling) -> Cell:
    """The one phrase for its verdict, above what that does to the gate."""
    return labels.verdict_cell(replace(ruling.finding, verdict=ruling.verdict), effect_of(ruling))


def ruling_sentence(ruling: Ruling) -> str:
    """One ruling, to be read by itself."""
    measure = ruling.measure
    counts = rate_of(ruling)[1]
    if ruling.worded is not None and ruling.worded.bad_event:
        counts += f" {ruling.worded.bad_event}"
    who = f"{rule_title(ruling)}, {ruling.group.label} ({counts})"
    why = "".join(f" {each.reason}" for each in ruling.finding.doubts if ruling.is_withheld)
    result = result_cell(ruling).text
    if measure is None:
        return f"{who}: {result.lower()}.{why}"
    if other := against(ruling):
        who += f" against {other}"
    return (
        f"{who}: {labels.with_range(measured(measure))}, where the limit is {limit_of(measure)}. "
        f"{result}.{why}"
    )


def measured(measure: Measure | None) -> tuple[str, str]:
    """The deciding figure, and its interval."""
    if measure is None:
        return labels.MISSING, ""
    if measure.quantity == "gap":
        value, interval = labels.gap(measure.estimate, measure.unit)
        return f"gap {measure.unit.after(value)}", "" if is_exact(measure) else interval
    value, interval = labels.ratio(measure.estimate, measure.threshold)
    if measure.quantity == "rare_value":
        value, interval = _plain_figures(measure)
        return f"{value} of those who could get the rare decision", interval
    if measure.quantity in ("value", "least_value"):
        return _plain_figures(measure)
    name = "harm ratio" if measure.quantity == "harm_ratio" else "ratio"
    return f"{name} {'undefined' if value == labels.MISSING else value}", interval


def _plain_figures(measure: Measure) -> tuple[str, str]:
    """To three significant digits, or more where those would round onto the limit."""

    def digits(x: float | None) -> str:
        if x is None:
            return labels.MISSING
        rounded = (float(f"{x:.{n}g}") for n in (3, 4, 6))
        return number(next((r for r in rounded if r != measure.threshold), x))

    estimate = measure.estimate
    if isinstance(estimate.value, int) and estimate.low == estimate.high:
        return f"{estimate.value:,} found", ""
    return digits(estimate.value), f"{digits(estimate.low)} to {digits(estimate.high)}"


def rate_of(ruling: Ruling) -> tuple[str, str]:
    """The finding's own figure, if it has one to show, and what it was counted on."""
    finding, kind = told_finding(ruling), kind_of(ruling.rule.check)
    if kind.describe is not None:
        return kind.describe(finding)
    if finding.k is None and kind.metrics is not None:
        return "", "" if finding.n is None else people(finding.n)
    return labels.rate(finding), labels.counts(finding)


def limit_of(measure: Measure | None) -> str:
    if measure is None:
        return labels.MISSING
    if measure.quantity == "gap":
        return f"at most {measure.unit.limit(measure.threshold)}"
    return f"at {'least' if measure.higher_is_better else 'most'} {number(measure.threshold)}"


def effect_of(ruling: Ruling) -> str:
    if ruling.waiver is not None:
        return f"Released until {ruling.waiver.expires}"
    if ruling.blocks:
        return "Blocks"
    return "Warns" if ruling.verdict is Verdict.INCONCLUSIVE else ""


def against(ruling: Ruling) -> str:
    """The name of the group that it was compared with, if there is one."""
    reference = ruling.finding.reference
    return reference_label(reference) if reference and ruling.measure else ""
