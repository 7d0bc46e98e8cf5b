"""The model behind the raises: log pay on the factors and on sex, for some of the staff."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairvis.core.arrays import Floats, Ints
from fairvis.core.findings import Doubt, Estimate
from fairvis.core.slices import Slice
from fairvis.data.payroll import Payroll
from fairvis.data.population import Population
from fairvis.metrics.tasks.regression import MEAN_OUTCOME
from fairvis.models.fitted.adjusted.factors import Factor, factors_of
from fairvis.models.fitted.adjusted.flexible import checked_gaps
from fairvis.models.fitted.adjusted.gap import gap_between, widened
from fairvis.models.fitted.adjusted.model import model_of
from fairvis.models.fitted.adjusted.problem import GapProblem
from fairvis.models.fitted.adjusted.stand_ins import suspect_factors

NO_CATEGORY = "No category"
_WOMEN, _MEN = 0, 1


@dataclass(frozen=True)
class PayGap:
    """Women's pay against men's, as Kennedy's fraction: below zero where women are behind.

    It `is_confirmed` whichever sex is behind. Without an `estimate` there is a `reason`.
    """

    estimate: Estimate | None
    is_confirmed: bool = False
    doubts: tuple[Doubt, ...] = ()
    reason: str = ""

    @property
    def value(self) -> float | None:
        return None if self.estimate is None else self.estimate.value

    @property
    def are_women_behind(self) -> bool:
        return (self.value or 0) <= 0


def _turned_round(men: Estimate | None) -> Estimate | None:
    """Men's pay against women's, as women's against men's."""
    if men is None:
        return None
    ends = (men.value, men.high, men.low)
    return Estimate(*(None if end is None or end <= -1 else 1 / (1 + end) - 1 for end in ends))


def categories_of(population: Population, by: str) -> Factor:
    """The column as categories, as the legal figures read it. People with none come last."""
    column = population.attribute(by, population.roles.bands.get(by, ()))
    codes = np.where(column.codes < 0, len(column.values), column.codes).astype(np.int64)
    return Factor(by, "categories", "As categories.", codes, (*column.values, NO_CATEGORY))


@dataclass(frozen=True, eq=False)
class PayModel:
    """`categories` count as one more factor. Intervals are corrected for so many `comparisons`."""

    payroll: Payroll
    factors: tuple[Factor, ...]
    categories: Factor | None
    comparisons: int = 1

    @classmethod
    def of(cls, payroll: Payroll, names: Sequence[str], by: str | None) -> "PayModel":
        factors = factors_of(payroll.population, (name for name in names if name != by))
        return cls(payroll, factors, None if by is None else categories_of(payroll.population, by))

    def rates(self, raises: Floats) -> Floats:
        """Each row's pay for equal hours, after a raise in money for her own hours."""
        return self.payroll.hourly * (1 + raises / self.payroll.total)

    def checked(self, rows: Ints) -> PayGap:
        """Today's gap among these rows, confirmed only if a flexible model bears it out.

        The staff's interval allows for both models, as on Findings. One of several categories
        keeps the regression's: among so few people, the other model's has almost no bounds.
        """

        def check() -> PayGap:
            problem = self._problem(rows, self.payroll.hourly)
            if (gap := self._gap(problem)).value is None:
                return gap
            problem = problem if gap.are_women_behind else problem.against(_WOMEN)
            behind = _WOMEN if gap.are_women_behind else _MEN
            found = checked_gaps(problem, self.comparisons).gaps
            own = next(each for each in found if each.gap.code == behind)
            cautious = own.cautious if gap.are_women_behind else _turned_round(own.cautious)
            estimate = widened(gap.estimate, cautious) if self.comparisons == 1 else gap.estimate
            return PayGap(estimate, own.confirmed, own.doubts)

        return self.payroll.population.derive(self._key("pay gap", rows), check)

    def suspect_doubts(self, rows: Ints) -> tuple[Doubt, ...]:
        """Where a factor that may itself be unfair is all that keeps a gap from showing."""

        def find() -> tuple[Doubt, ...]:
            suspects = suspect_factors(self._problem(rows, self.payroll.hourly))
            return tuple(doubt for each in suspects for doubt in each.doubts)

        return self.payroll.population.derive(self._key("suspect pay factors", rows), find)

    def refitted(self, rows: Ints, raises: Floats) -> PayGap:
        """The gap among these rows, by a new fit on the raised pay."""
        return self._gap(self._problem(rows, self.rates(raises)))

    def predicted(self, rows: Ints, gap: PayGap) -> Floats:
        """Each row's pay for her own hours, were she of the better-paid sex. Others' is NaN.

        Sex is in the fit, so that the gap does not leak into the factors that go with sex.
        """
        payroll = self.payroll
        model = model_of(self._problem(rows, payroll.hourly))
        rates = np.full(len(payroll.hourly), np.nan)
        rates[rows] = np.exp(model.expected(_MEN if gap.are_women_behind else _WOMEN))
        return np.asarray(rates * payroll.total / payroll.hourly)

    def _gap(self, problem: GapProblem) -> PayGap:
        if not problem.people.all():
            return PayGap(None, reason="It takes both women and men to compare.")
        if not np.ptp(problem.outcome):
            return PayGap(Estimate(0.0, 0.0, 0.0))
        women = gap_between(problem, _WOMEN, _MEN, self.comparisons)
        if (found := women.adjusted) is None:
            return PayGap(None, reason=women.reason or "")
        # Either sex may be behind, so both ends of the interval are corrected.
        men = gap_between(problem, _MEN, _WOMEN, self.comparisons).adjusted
        if self.comparisons > 1 and men is not None and men.high is not None:
            found = replace(found, low=min(1 / (1 + men.high) - 1, found.value or 0))
        return PayGap(found)

    def _problem(self, rows: Ints, rates: Floats) -> GapProblem:
        sexes = self.payroll.sexes
        return GapProblem(
            rows=rows,
            outcome=rates[rows],
            kind="log",
            group=np.where(self.payroll.is_woman[rows], _WOMEN, _MEN),
            groups=(Slice({sexes.column: sexes.women[0]}), Slice({sexes.column: sexes.men[0]})),
            reference=_MEN,
            factors=(*self.factors, *filter(None, [self.categories])),
            metric=MEAN_OUTCOME,
        )

    def _key(self, what: str, rows: Ints) -> tuple[object, ...]:
        by = None if self.categories is None else self.categories.name
        return what, self.factors, by, self.comparisons, rows.tobytes()
