"""How a gap reads: in points of the bad outcome, as money, or in percent."""

from dataclasses import dataclass, field

from fairvis.core.findings import Estimate
from fairvis.core.text import points, quoted
from fairvis.data.counts.cells import count_cells
from fairvis.data.population import Population
from fairvis.data.use_cases import PAY
from fairvis.metrics.catalogue import find_metric
from fairvis.metrics.metric import Metric


@dataclass(frozen=True)
class Scale:
    """Findings hold gaps in the `metric`'s own sign or, if it `is_log`, as fractions.

    With a `bad_event`, such as "were denied", rates and gaps are told as that outcome's.
    `is_pay` adds to each gap in money its share of the reference's. `as_shortfall` draws a gap in
    an amount as pay law does: above zero where the group gets less.
    """

    metric: Metric
    is_log: bool = False
    bad_event: str = ""
    is_pay: bool = False
    # What the regression predicts, such as "the odds that people were denied".
    predicted: str = ""
    as_shortfall: bool = field(default=False, repr=False)

    @property
    def is_negated(self) -> bool:
        """Whether a gap is told with the other sign than its finding's."""
        return bool(self.bad_event) or self.as_shortfall

    @property
    def is_share(self) -> bool:
        return self.metric.unit.is_share

    @property
    def event(self) -> str:
        return self.bad_event or self.metric.event

    @property
    def higher_is_worse(self) -> bool:
        """Of a gap as it is told."""
        return self.metric.higher_is_worse != self.is_negated

    @property
    def factor(self) -> int:
        """What multiplies a gap on an axis."""
        return 100 if self.is_log else self.metric.unit.scale

    @property
    def measure(self) -> str:
        """An axis's title."""
        side = "higher is worse" if self.higher_is_worse else "lower is worse"
        if self.is_share:
            return f"Gap in the share who {self.event}, points ({side})"
        return f"Gap in {self.metric.noun}{', %' if self.is_log else ''} ({side})"

    def heading(self, title: str) -> str:
        return self.metric.unit.heading(title)

    def told(self, gap: Estimate) -> Estimate:
        return -gap if self.is_negated else gap

    def harm(self, gap: Estimate) -> Estimate:
        """The gap, signed so that above zero is worse for the group."""
        return gap if self.metric.higher_is_worse else -gap

    def value(self, value: float) -> str:
        """A group's own rate or average."""
        return self.metric.unit.value(1 - value if self.bad_event else value)

    def figure(self, gap: float, *, signed: bool = False) -> str:
        """A gap for a table, whose heading has the unit."""
        if self.is_log:
            return f"{points(gap, signed=signed)}%"
        return self.metric.unit.gap(gap, signed=signed)

    def size(self, gap: float) -> str:
        """A gap for a sentence."""
        return self.figure(gap) if self.is_log else self.metric.unit.size(gap)

    def shows(self, gap: float) -> bool:
        """Whether a gap can be told from zero on the page."""
        return any(digit in self.figure(gap) for digit in "123456789") and abs(gap) > 1e-9

    def otherwise(self, gap: float, reference_value: float | None) -> str:
        """A percentage as an amount, or pay as a percentage, of the reference's average. Or ""."""
        if reference_value is None or reference_value <= 0:
            return ""
        if self.is_log:
            return f"about {self.metric.unit.size(gap * reference_value)}"
        return f"{points(gap / reference_value)}%" if self.is_pay else ""


def scale_of(population: Population, log: bool) -> Scale:
    """The bad outcome is told if the file records it, or if it is the rarer one."""
    roles, words, metric = population.roles, population.wording, find_metric(population, None)
    if roles.task is not None:
        is_pay = population.pay is not None or roles.use_case == PAY.name
        predicted = f"{'the logarithm of ' if log else ''}{quoted(roles.decision)}"
        return Scale(metric, is_log=log, is_pay=is_pay, predicted=predicted)
    is_rarer = metric.in_cells(count_cells(population, ())).value[0] > 0.5
    bad_event = words.yes if roles.adverse else words.no if is_rarer else ""
    return Scale(metric, bad_event=bad_event, predicted=f"the odds that people {words.yes}")
