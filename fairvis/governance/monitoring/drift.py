"""Whether a limited gap or ratio is worse than in the baseline: the first window or a saved run."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from fairvis.core.errors import InputError
from fairvis.core.findings import Finding
from fairvis.core.slices import reference_label
from fairvis.core.text import joined, points, quoted
from fairvis.data.population import Population
from fairvis.governance.history.comparing import Movement, Snapshot, movement
from fairvis.governance.history.reopening import (
    findings_of,
    recipe_as_read,
    recipe_in,
    roles_that_differ,
    title_of,
)
from fairvis.governance.history.store import SavedRun
from fairvis.governance.judging import Judgement, LimitedQuantity, Measure, Ruling, rule_on
from fairvis.governance.monitoring.windows import Span
from fairvis.metrics.catalogue import metrics_of, unit_of
from fairvis.metrics.metric import Metric, metric_title
from fairvis.study.policy import GROUP, PolicyRule
from fairvis.study.study import Study

DRIFT = "drift"
LIMITS: dict[LimitedQuantity, str] = {
    "ratio": "min_ratio",
    "error_ratio": "max_ratio",
    "gap": "max_gap",
    "harm_ratio": "max_harm_ratio",
}


@dataclass(frozen=True)
class WindowReading:
    """One limit on one group in one window. `movement` is None where the baseline cannot say."""

    ruling: Ruling
    measure: Measure
    movement: Movement | None

    @property
    def has_drifted(self) -> bool:
        return self.movement is not None and self.movement.worsened


def quantities_of(rule: PolicyRule) -> list[LimitedQuantity]:
    return [quantity for quantity, limit in LIMITS.items() if getattr(rule, limit) is not None]


def read_window(
    judgement: Judgement, population: Population, baseline: Snapshot | None
) -> Iterator[WindowReading]:
    """A reading for each limit on each group, against the reference that the group has now.

    The correction is the finding's own. That counts every pair which could have been picked, in
    both directions.
    """
    now, metrics = Snapshot(judgement.findings), metrics_of(population)
    for ruling in (each for each in judgement.judged if each.rule.check == GROUP):
        if ruling.finding.too_few:
            continue
        finding, metric = ruling.finding, metrics[ruling.finding.metric]
        assert finding.reference is not None
        who = finding.metric, finding.slice, finding.reference
        before, after = baseline and baseline.pair(*who), now.pair(*who)
        for measure in _measures(ruling, metric):
            moved = None
            if before and after:
                moved = movement(
                    measure.quantity,
                    before,
                    after,
                    metric=metric,
                    comparisons=finding.details.comparisons,
                )
            yield WindowReading(ruling, measure, moved)


def drift_finding(reading: WindowReading) -> Finding[Movement]:
    """The group's finding in that window, with the movement as its details."""
    finding, moved = reading.ruling.finding, reading.movement
    assert moved is not None
    worded = reading.ruling.worded
    title = metric_title(finding.metric) if worded is None else worded.title
    restated = finding.restated(
        check=DRIFT, summary=_sentence(finding, moved, title), details=moved
    )
    return replace(restated, confirmed=moved.worsened, verdict=None)


def _measures(ruling: Ruling, metric: Metric) -> Iterator[Measure]:
    """A measure for each of the rule's limits. The ruling keeps only the one that decides it."""
    for quantity in quantities_of(ruling.rule):
        if quantity == "harm_ratio" and ruling.finding.details.harm_ratio is None:
            continue
        others: dict[str, Any] = {name: None for q, name in LIMITS.items() if q != quantity}
        alone = rule_on(
            0,
            replace(ruling.rule, **others),
            ruling.finding,
            metric.higher_is_worse,
            metric.two_sided,
        )
        assert alone.measure is not None
        yield alone.measure


def _sentence(finding: Finding[Any], moved: Movement, title: str) -> str:
    assert finding.reference is not None
    who, other = quoted(finding.slice.label), reference_label(finding.reference)
    other = other if isinstance(finding.reference, str) else quoted(other)
    before, after = moved.before.value, moved.after.value
    unit = unit_of(finding.metric)
    if moved.quantity == "gap" and (finding.k is None or finding.details.is_difference):
        then, now = (unit.size(x or 0, signed=(before or 0) < 0) for x in (before, after))
        return f"{title}: the gap between {who} and {other} grew from {then} to {now}."
    if moved.quantity == "gap":
        was = f"{points(before or 0)} points {'worse' if (before or 0) >= 0 else 'better'}"
        return f"{title}: {who} was {was} off than {other}, and is now {points(after or 0)} worse."
    then, now = ("without measure" if x is None else f"{x:.2f}" for x in (before, after))
    if moved.quantity != "harm_ratio":
        way = "fell" if moved.quantity == "ratio" else "rose"
        return f"{title}: the ratio of {who} to {other} {way} from {then} to {now}."
    return (
        f"{title}: how many times as often the bad outcome falls on {who} as on {other} rose from "
        f"{then} to {now}."
    )


@dataclass(frozen=True)
class Baseline:
    """`span` is its days, where they are known. `run` is the saved run that it came from."""

    snapshot: Snapshot
    span: Span | None
    run: SavedRun | None = None
    is_same_data: bool = False

    def shares_people(self, span: Span) -> bool:
        return self.is_same_data if self.span is None else self.span.overlaps(span)

    def __str__(self) -> str:
        return str(self.span) if self.run is None else title_of(self.run)


def baseline_from(run: SavedRun, study: Study) -> Baseline:
    """A saved run as the baseline. One with other roles is refused: that would pass for drift."""
    theirs, recipe = recipe_in(run), recipe_as_read(study)
    changed = ["roles, which it does not record"] if theirs is None else []
    if changed := changed or roles_that_differ(theirs or recipe, recipe):
        raise InputError(
            f"The baseline, {title_of(run)}, was made with other answers for {joined(changed)}, so "
            "it did not measure the same thing. Choose a run with the same roles, or leave the "
            "baseline out.",
            option="baseline",
        )
    span = None
    if windows := run.document.get("windows"):
        span = Span(*(date.fromisoformat(windows[-1][edge]) for edge in ("start", "end")))
    is_same_data = run.provenance.data_hash == study.provenance.data_hash
    return Baseline(Snapshot(findings_of(run)), span, run, is_same_data)
