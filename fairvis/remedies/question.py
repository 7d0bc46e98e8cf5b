"""What an alternative has to do better on, for whom, and at what cost."""

from dataclasses import dataclass, replace

from fairvis.core.errors import InputError
from fairvis.core.settings import Settings
from fairvis.core.slices import Slice
from fairvis.core.text import joined, listed, quoted
from fairvis.metrics.catalogue import METRIC_NAMES, SELECTION_RATE, pick_metric, shares_of
from fairvis.metrics.metric import Share
from fairvis.subgroups.groups import with_table_reference
from fairvis.tables.columns import find_column
from fairvis.tables.population import Population

MAX_LOSS = 0.02
# No decision changes what really happened, so the base rate is not among them.
CHANGEABLE = tuple(name for name in METRIC_NAMES if name != "base_rate")

LEGAL_REVIEW = (
    "Any remedy needs legal review before it is used. Nothing here is applied to your system. "
    "Every alternative has one cut-off for everyone: in hiring, US law forbids different cut-offs "
    "or adjusted scores by race, colour, religion, sex or national origin (42 U.S.C. 2000e-2(l))."
)


@dataclass(frozen=True, kw_only=True)
class Question:
    """For the groups of an `attribute`, for one `slice` against everyone else, or for all groups.

    `max_loss` is the accuracy that may be given up.
    """

    metric: str = SELECTION_RATE
    attribute: str | None = None
    slice: Slice | None = None
    max_loss: float = MAX_LOSS

    def about(self, population: Population) -> "Question":
        """The same question, checked against these people and in their table's spelling."""
        shares = shares_of(population, "Looking for alternatives")
        if self.metric in ("base_rate", "auc"):
            raise InputError(
                f"No cut-off changes {self.metric}. Choose one of {joined(CHANGEABLE, 'or')}.",
                option="metric",
            )
        pick_metric(shares, population.roles, self.metric)
        if not 0 <= self.max_loss < 1:
            raise InputError(
                f"max_loss must be from 0 to under 1, where 0.02 is two points of accuracy; it is "
                f"{self.max_loss}.",
                option="max_loss",
            )
        if self.slice is not None and self.attribute is not None:
            raise InputError("Name one slice or one attribute, not both.", option="slice")
        if self.slice is not None:
            return replace(self, slice=population.find_slice(self.slice, "slice"))
        if self.attribute is None:
            return self
        name = find_column(list(population.frame.columns), self.attribute, "attribute")
        if name not in (protected := population.roles.protected):
            raise InputError(
                f"{quoted(name)} is not being compared. Name {listed(protected, 'or')}.",
                option="attribute",
            )
        return replace(self, attribute=name)

    def metric_of(self, population: Population) -> Share:
        return shares_of(population)[self.metric]


def settings_for(population: Population, settings: Settings) -> Settings:
    """The audit's own, with only the limits that a yes or no can be held to."""
    limits = settings.limits and tuple(x for x in settings.limits if x.metric in METRIC_NAMES)
    return replace(with_table_reference(population, settings), limits=limits, settles=False)
