"""The metric that a page, a function or a command starts on when none is named."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import starmap
from typing import Any, TypeVar

from fairvis.analyses.groups.audit import leading_audits
from fairvis.core.errors import InputError
from fairvis.core.findings import Finding, Verdict
from fairvis.core.settings import Settings
from fairvis.data.population import Population
from fairvis.metrics.catalogue import find_metric, metrics_of
from fairvis.metrics.metric import Metric
from fairvis.metrics.rules import rules_in_force
from fairvis.metrics.tasks.regression import MEAN_OUTCOME, MEDIAN_OUTCOME
from fairvis.stats.intervals import critical_value

Found = TypeVar("Found")
# A second metric then adds only 0.1% to the run's risk of a false alarm.
_TIMES_SURER = 50


def named_or_first(
    population: Population, settings: Settings, name: str | None, *, needs_sums: bool = False
) -> Metric:
    """The metric of that name or, without one, the one that the audit's answer begins with.

    That is the error that hurts if the truth gives it, or the median if that shows a gap which the
    mean does not, or the one metric on which groups are outside the limit. Work that `needs_sums`
    over people does not let the results choose, and starts on the mean in place of the median.
    """
    if name is not None:
        return find_metric(population, name)
    metrics = metrics_of(population)
    if MEDIAN_OUTCOME in metrics and not needs_sums:
        audits = leading_audits(population, settings)
        flagged = [each.metric for each in audits if any(f.flagged for f in each.judged)]
        if flagged and flagged[0].name == MEDIAN_OUTCOME:
            return flagged[0]
    if population.roles.task is None and not needs_sums:
        audits = leading_audits(population, settings)
        failed = [x.metric for x in audits if any(f.verdict is Verdict.FAIL for f in x.judged)]
        if len(failed) == 1:
            return failed[0]
    ruled = [each for each in rules_in_force(population, settings) if not metrics[each].undefined]
    first = ruled[-1 if population.roles.task is None else 0] if ruled else None
    return find_metric(
        population, MEAN_OUTCOME if needs_sums and first == MEDIAN_OUTCOME else first
    )


def first_with_harm(
    population: Population,
    settings: Settings,
    name: str | None,
    run: Callable[[Metric], Found],
    harms: Callable[[Found], Sequence[tuple[Finding[Any], int]]],
) -> Found:
    """What `run` gives for the metric of that name or, without one, for the first metric.

    If that shows no harm, another metric with a limit on yes/no decisions takes its place where
    its harm is beyond doubt. So adding a label hides no plain gap in the selection rate. `harms`
    gives the confirmed ones, each with the comparisons that its interval allows for.
    """
    first = named_or_first(population, settings, name, needs_sums=True)
    found = run(first)
    if name is not None or population.roles.task is not None or harms(found):
        return found
    for other in rules_in_force(population, settings):
        if other != first.name:
            with suppress(InputError):
                instead = run(find_metric(population, other))
                if any(starmap(_is_beyond_doubt, harms(instead))):
                    return instead
    return found


def _is_beyond_doubt(finding: Finding[Any], comparisons: int) -> bool:
    """Whether a confirmed gap's interval, stretched to a much smaller risk, still excludes zero."""
    gap = finding.gap
    if gap is None or not gap.value:
        return False
    near = gap.low if gap.value > 0 else gap.high
    stretch = critical_value(comparisons * _TIMES_SURER) / critical_value(comparisons)
    return near is not None and abs(gap.value) > abs(gap.value - near) * stretch
