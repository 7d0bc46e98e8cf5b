"""A policy's limits on the mean amount hold the median too, which one large amount cannot move."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from fairvis.core.doubts import Doubt
from fairvis.core.findings import Verdict
from fairvis.core.settings import Settings
from fairvis.core.text import quoted
from fairvis.metrics.catalogue import Metric, find_metric
from fairvis.metrics.tasks.regression import MEAN_OUTCOME, MEDIAN_OUTCOME
from fairvis.subgroups.details import GroupFinding
from fairvis.subgroups.risk import LEADING_SHARE
from fairvis.subgroups.sentences import group_phrase
from fairvis.tables.population import Population

MEDIAN_BEYOND = "median_beyond_limit"


def median_settings(population: Population, settings: Settings) -> Settings | None:
    """With the mean's limits on the median instead. None if it has its own, or the mean has none.

    The median gets the share of the risk that the ruled metrics leave.
    """
    limits = [(find_metric(population, x.metric).name, x) for x in settings.limits or ()]
    copies = tuple(replace(x, metric=MEDIAN_OUTCOME) for name, x in limits if name == MEAN_OUTCOME)
    if not copies or any(name == MEDIAN_OUTCOME for name, _ in limits):
        return None
    share = settings.risk_share * (1 - LEADING_SHARE) / LEADING_SHARE
    return replace(settings, limits=copies, risk_share=share)


def is_beyond(finding: GroupFinding, metric: Metric) -> bool:
    """Whether it fails, or its gap is confirmed and its bare figure is beyond the limit."""
    rule, other = finding.details.rule, finding.details.reference_value
    if not finding.confirmed or rule is None:
        return finding.verdict is Verdict.FAIL
    own, theirs = np.array([[finding.value], [other]], dtype=float)
    return bool(rule.is_beyond(metric, own, theirs)[0])


def median_doubts(medians: Iterable[GroupFinding], metric: Metric) -> Iterator[Doubt]:
    for finding in (each for each in medians if is_beyond(each, metric)):
        assert finding.reference is not None
        figures = finding.value, finding.details.reference_value
        own, theirs = (metric.unit.value(each or 0) for each in figures)
        yield Doubt(
            code=MEDIAN_BEYOND,
            reason=f"The {metric.noun} of {quoted(finding.slice.label)} is {own}, against {theirs} "
            f"for {group_phrase(finding.reference)}. That is beyond the limit, so the average "
            "cannot clear it.",
            slice=finding.slice,
            metrics=(MEAN_OUTCOME,),
        )
