"""What an alternative has to do better on, for whom, and at what cost."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from fairvis.analyses.groups.audit import with_table_reference
from fairvis.core.errors import InputError
from fairvis.core.options import Option, declared, options_of, with_defaults
from fairvis.core.settings import Settings
from fairvis.core.slices import Slice
from fairvis.core.text import joined, listed, quoted
from fairvis.data.columns import find_column
from fairvis.data.conditions import as_slice
from fairvis.data.phrases import GOOD_OUTCOME, share_title
from fairvis.data.population import Population
from fairvis.data.use_cases import HIRING
from fairvis.metrics.catalogue import METRIC_NAMES, pick_metric, shares_of
from fairvis.metrics.metric import Share
from fairvis.metrics.tasks.yes_no import SELECTION_RATE

NAME = "alternatives"
MAX_LOSS, TRIALS = 0.02, 6
# No decision changes what really happened, so the base rate is not among them.
CHANGEABLE = tuple(name for name in METRIC_NAMES if name != "base_rate")


@dataclass(frozen=True, kw_only=True)
class Question:
    """For an `attribute`'s groups, for one `slice` against everyone else, or for all groups."""

    metric: str = declared(
        SELECTION_RATE,
        "text",
        f"One of: {', '.join(CHANGEABLE)}.",
        label="Gap to narrow",
        metavar="M",
    )
    attribute: str | None = declared(None, "column", "Look at this protected column only.")
    slice: Slice | None = declared(None, "pairs", "Or at this group only.", metavar="COL=VALUE")  # noqa: RUF009
    max_loss: float = declared(
        MAX_LOSS,
        "share",
        "The accuracy that may be given up.",
        label="Accuracy that may be given up",
        tooltip="A cut-off or a model that loses more accuracy than this is not suggested.",
        most=1,
        excludes="most",
        allowed="from 0 to under 1, where 0.02 is two points of accuracy",
        step=0.005,
        unit="points",
    )

    @classmethod
    def of(cls, chosen: Mapping[str, Any]) -> "Question":
        """From options by name, as a study or a workspace holds them."""
        values = with_defaults(QUESTION.values(), chosen)
        values["slice"] = as_slice(values["slice"]) if values["slice"] else None
        return cls(**values)

    def by_name(self) -> dict[str, Any]:
        """The opposite of `of`, as plain data."""
        return vars(self) | {"slice": None if self.slice is None else dict(self.slice)}

    def about(self, population: Population) -> "Question":
        """The same question, checked against these people and in their table's spelling."""
        shares = shares_of(population, "Looking for alternatives")
        if self.metric in ("base_rate", "auc"):
            raise InputError(
                f"No cut-off changes {self.metric}. Choose one of {joined(CHANGEABLE, 'or')}.",
                option="metric",
            )
        pick_metric(shares, population.roles, self.metric)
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
        return titled(shares_of(population)[self.metric].for_any_decision(), population)


def titled(metric: Share, population: Population) -> Share:
    """Outside hiring, a bare score selects nobody, so its rate is that of the good outcome."""
    roles = population.roles
    is_bare = roles.prediction is None and roles.score is not None and roles.use_case != HIRING.name
    if is_bare and metric.name == SELECTION_RATE and metric.heading is None:
        return replace(metric, heading=share_title(GOOD_OUTCOME))
    return metric


QUESTION = options_of(Question)
RETRAIN = Option(
    name="retrain",
    form="flag",
    label="Train other models",
    help="Train other models. Default: if possible.",
)
TRIALS_OPTION = Option(
    name="trials",
    form="whole",
    label="Other settings to try",
    help="Other settings to try.",
    default=TRIALS,
    least=1,
)
OPTIONS = (*QUESTION.values(), RETRAIN, TRIALS_OPTION)


def settings_for(population: Population, settings: Settings) -> Settings:
    """The audit's own, with only the limits that a yes or no can be held to."""
    limits = settings.limits and tuple(x for x in settings.limits if x.metric in METRIC_NAMES)
    return replace(with_table_reference(population, settings), limits=limits, settles=False)
