"""The metrics for amounts."""

from collections.abc import Iterator

from fairvis.core.text import AMOUNT, MEDIAN, column_words, quoted
from fairvis.data.tasks.regression import ABSOLUTE_ERROR, ERROR, LABELLED, OUTCOME, UNLABELLED
from fairvis.metrics.means import Mean
from fairvis.metrics.medians import Median
from fairvis.metrics.metric import Metric
from fairvis.metrics.tasks import Family, Situation

MEAN_OUTCOME, MEAN_ERROR, MEAN_ABSOLUTE_ERROR = "mean_outcome", "mean_error", "mean_absolute_error"
MEDIAN_OUTCOME = "median_outcome"


def _metrics(situation: Situation) -> Iterator[Metric]:
    roles, population = situation.roles, situation.population
    amount, truth = (quoted(column_words(str(name))) for name in (roles.decision, roles.label))
    pay = None if population is None else population.pay
    amount = amount if pay is None else pay.noun
    mean = Mean(
        MEAN_OUTCOME,
        OUTCOME,
        population,
        among={UNLABELLED, LABELLED} if roles.has_truth else {UNLABELLED},
        noun=f"average {amount}",
        heading=None if pay is None else f"Average {amount}",
        higher_is_worse=roles.adverse,
        leads=True,
    )
    yield mean
    # The median of a blurred group cannot be unblurred, and could accuse the wrong one.
    if not roles.estimated_names:
        yield Median(
            MEDIAN_OUTCOME,
            population,
            mean,
            among=mean.among,
            noun=f"median {amount}",
            heading=None if pay is None else f"Median {amount}",
            definition=f"The middle {amount}: half of a group have more, and half have less.",
            higher_is_worse=roles.adverse,
            leads=True,
        )
    if not roles.has_truth:
        return
    yield Mean(
        MEAN_ERROR,
        ERROR,
        population,
        among={LABELLED},
        noun=f"average error ({amount} minus {truth})",
        two_sided=True,
        signed=True,
        leads=True,
    )
    yield Mean(
        MEAN_ABSOLUTE_ERROR,
        ABSOLUTE_ERROR,
        population,
        among={LABELLED},
        noun=f"average distance between {amount} and {truth}",
        higher_is_worse=True,
        leads=True,
    )


_UNITS = {
    MEAN_OUTCOME: AMOUNT,
    MEDIAN_OUTCOME: MEDIAN,
    MEAN_ERROR: AMOUNT,
    MEAN_ABSOLUTE_ERROR: AMOUNT,
}
REGRESSION = Family("regression", _UNITS, _metrics)
