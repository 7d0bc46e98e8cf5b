"""The metrics for a score, with a cut-off or without."""

from collections.abc import Iterator

import numpy as np

from fairvis.core.arrays import Floats, Ints
from fairvis.core.roles import Outcome
from fairvis.core.text import AMOUNT, INDEX, SHARE, column_words, quoted
from fairvis.data.counts.cells import count_cells
from fairvis.data.counts.scores import (
    band_edges,
    band_of,
    has_scores,
    is_labelled,
    is_probability,
    is_true,
)
from fairvis.data.population import Population
from fairvis.metrics.metric import Metric
from fairvis.metrics.scores import AreaUnderCurve, ScoreMean, rows_of
from fairvis.metrics.tasks import Family, Situation

MEAN_SCORE, AUC, CALIBRATION_ERROR = "mean_score", "auc", "calibration_error"
POSITIVE_BALANCE, NEGATIVE_BALANCE = "positive_class_balance", "negative_class_balance"

_TRUE = {Outcome.FALSE_NEGATIVE, Outcome.TRUE_POSITIVE}
_FALSE = {Outcome.TRUE_NEGATIVE, Outcome.FALSE_POSITIVE}


def _metrics(situation: Situation) -> Iterator[Metric]:
    roles, words, population = situation.roles, situation.wording, situation.population
    if not has_scores(roles):
        return
    score, leads = quoted(column_words(str(roles.score))), roles.task is not None

    def mean(name: str, among: set[Outcome], condition: str | None = None) -> ScoreMean:
        return ScoreMean(
            name,
            _score,
            population,
            among=among,
            noun=f"average {score}",
            condition=condition,
            higher_is_worse=roles.adverse,
            leads=leads,
        )

    yield mean(MEAN_SCORE, set(Outcome))
    if not roles.has_truth:
        return
    yield mean(POSITIVE_BALANCE, _TRUE, words.true)
    yield mean(NEGATIVE_BALANCE, _FALSE, words.false)
    promised = (
        f"The average {score}"
        if population is None or is_probability(population)
        else f"The share expected from people with the same {score}"
    )
    yield ScoreMean(
        CALIBRATION_ERROR,
        _excess,
        population,
        among=_TRUE | _FALSE,
        noun="calibration error",
        definition=f"{promised}, minus the share who really {words.true}. Above zero, the score "
        "overstates it. Errors in different bands of the score can cancel out.",
        two_sided=True,
        signed=True,
        leads=leads,
    )
    yield AreaUnderCurve(
        AUC,
        population,
        among=_TRUE | _FALSE,
        noun="AUC",
        definition=f"The chance that, of two people in a group, the one of those who {words.true} "
        f"has the higher {score}. 0.5 is a coin toss, and 1 is perfect.",
        members="people with each outcome",
        leads=leads,
    )


def _score(population: Population, scores: Floats, outcome: Ints) -> Floats:
    return scores


def _excess(population: Population, scores: Floats, outcome: Ints) -> Floats:
    """A score that is no probability promises what happened to everyone in its band.

    Its error is then zero overall, and its intervals are cautious for large groups.
    """
    if is_probability(population):
        return scores - is_true(outcome)
    rows, bands = rows_of(population, count_cells(population, ())), len(band_edges(population))
    band = band_of(population, rows.score)
    true, labelled = (
        np.bincount(band, rows.people * test(rows.outcome), bands)
        for test in (is_true, is_labelled)
    )
    return (true / np.maximum(labelled, 1))[band_of(population, scores)] - is_true(outcome)


_UNITS = {
    MEAN_SCORE: AMOUNT,
    POSITIVE_BALANCE: AMOUNT,
    NEGATIVE_BALANCE: AMOUNT,
    CALIBRATION_ERROR: SHARE,
    AUC: INDEX,
}
SCORE, SCORE_WITH_CUT_OFF = (Family(task, _UNITS, _metrics) for task in ("score", None))
