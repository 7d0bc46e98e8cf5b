"""Sharing one audit's 5% risk of a false alarm among all that it tests."""

from collections.abc import Hashable, Iterable
from dataclasses import replace

from fairvis.core.settings import Settings
from fairvis.counts.scores import has_scores
from fairvis.metrics.catalogue import Metric, metrics_of
from fairvis.metrics.metric import Share
from fairvis.metrics.rules import rules_in_force
from fairvis.tables.population import Population
from fairvis.tables.spelling import key

# The metrics that the answer is drawn from get this much, and all the others the remainder.
LEADING_SHARE = 0.8


def leading_names(population: Population, settings: Settings) -> list[str]:
    """The metrics that the answer is drawn from: the ruled and, with no policy, those that lead."""
    names = list(rules_in_force(population, settings))
    if population.roles.task is None:
        names.reverse()
    if settings.limits is None:
        names += [name for name, m in metrics_of(population).items() if m.leads]
    return list(dict.fromkeys(names))


def depth_for(metric: Metric, settings: Settings) -> int:
    """A policy's rule may reach deeper than the rest of the audit."""
    own = (limit.depth for limit in settings.limits or () if key(limit.metric) == key(metric.name))
    return max(settings.depth, *own, 1)


def family_settings(population: Population, metric: Metric, settings: Settings) -> Settings:
    """The settings for one family of groupings. Single attributes and crossings get half each."""
    is_crossed = min(len(population.roles.protected), depth_for(metric, settings)) > 1
    share = _share(population, settings, metric) / (2 if is_crossed else 1)
    return replace(settings, risk_share=settings.risk_share * share)


def band_settings(population: Population, settings: Settings) -> Settings:
    """The settings for comparing groups within the bands of a score."""
    return replace(settings, risk_share=settings.risk_share * _share(population, settings, None))


def _share(population: Population, settings: Settings, metric: Metric | None) -> float:
    """A metric's correction allows for its siblings, so they get one share between them."""
    every = metrics_of(population)
    leading = _tests(every[name] for name in leading_names(population, settings))
    others = {test: size for test, size in _tests(every.values()).items() if test not in leading}
    if has_scores(population.roles) and population.has_truth:
        others[None] = 1
    if metric is not None and _test_of(metric) in leading:
        return (LEADING_SHARE if others else 1) / sum(leading.values())
    return (1 - LEADING_SHARE if leading else 1) / (sum(others.values()) or 1)


def _tests(metrics: Iterable[Metric]) -> dict[Hashable, float]:
    return {_test_of(metric): 1 / metric.siblings for metric in metrics if not metric.undefined}


def _test_of(metric: Metric) -> Hashable:
    """Complements, such as recall and the false negative rate, are one test."""
    if not isinstance(metric, Share) or metric.two_sided or metric.siblings > 1:
        return metric.name
    harmed = metric.counted if metric.higher_is_worse else metric.among - metric.counted
    return frozenset(metric.among), frozenset(harmed)
