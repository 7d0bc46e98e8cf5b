"""What groups are compared on, which is the reference, and how the tests share their risk."""

import math
from dataclasses import KW_ONLY, dataclass, field

import numpy as np

from fairvis.core.arrays import Flags, Floats, Ints
from fairvis.core.errors import CannotRunError
from fairvis.core.findings import Estimate
from fairvis.core.progress import Progress, unwatched
from fairvis.core.roles import Outcome
from fairvis.core.settings import Settings
from fairvis.core.slices import Slice
from fairvis.data.counts.tally import Tally
from fairvis.data.hmda import is_joint_group
from fairvis.data.population import Population
from fairvis.data.use_cases import with_usual_reference
from fairvis.metrics.estimates import Rates
from fairvis.metrics.metric import Share
from fairvis.stats.best_group import best_treated, large_groups
from fairvis.stats.intervals import critical_value

LABELLED = frozenset(each for each in Outcome if each >= Outcome.TRUE_NEGATIVE)


@dataclass(frozen=True, eq=False)
class GroupTests:
    """Whose groups are tested, and how. So many `checks` share the 5% risk of a false alarm."""

    population: Population
    settings: Settings = field(default_factory=Settings)
    _: KW_ONLY
    progress: Progress = unwatched
    checks: int = 1

    def comparisons(self, made: int) -> int:
        """The Bonferroni factor for the end of an interval that can confirm a gap."""
        settings = self.settings
        if settings.correction == "none":
            return settings.looks
        return math.ceil(max(made, 1) * self.checks * settings.looks / settings.risk_share - 1e-9)

    def pairs_among(self, attribute: str, groups: int) -> int:
        """A reference that the data chooses could have been any group, so every pair counts."""
        reference = self._usual.reference
        named = isinstance(reference, Slice) and self.population.find_slice(reference, "reference")
        if named and attribute in named:
            return max(groups - 1, 0)
        return groups * (groups - 1) // 2

    def reference_among(self, name: str, values: list[str], rates: Rates) -> tuple[int, bool]:
        """The group that the user named, or the best-treated large one, and if it was named."""
        if isinstance(asked := self._usual.reference, Slice):
            named = self.population.find_slice(asked, "reference").get(name)
            if named in values:
                return values.index(named), True
        eligible = np.array([not is_joint_group({name: value}) for value in values])
        large = np.flatnonzero(large_groups(rates.n, eligible | ~eligible.any()))
        return int(large[best_treated(np.nan_to_num(rates.share[large]), False)]), False

    @property
    def _usual(self) -> Settings:
        """The settings, with a lender's control groups as the references unless she chose one."""
        if self.population.pay is not None:
            return self.settings
        return with_usual_reference(self.population, self.settings)


@dataclass(frozen=True)
class GoodOutcome:
    """The outcomes that are `good` for a person, `among` those known. `good_words` follow "who".

    So do `bad_words`, which are empty unless the bad outcome is the one that happens to people.
    """

    name: str
    metric: str
    good: frozenset[Outcome]
    among: frozenset[Outcome]
    good_words: str
    population: Population = field(repr=False, compare=False)
    bad_words: str = ""

    def rates(self, tally: Tally) -> Rates:
        return self._share.rates(tally)

    def design_effects(self, tally: Tally) -> Floats:
        """For each group, how many rows tell as much as one would if nobody had several."""
        return self._share.design_effects(self._share.sums(tally))

    @property
    def _share(self) -> Share:
        return Share(self.metric, self.good, among=self.among, population=self.population)

    def is_good(self, outcome: Ints) -> Flags:
        return np.isin(outcome, list(self.good))

    def is_known(self, outcome: Ints) -> Flags:
        return np.isin(outcome, list(self.among))


def decisions(population: Population) -> GoodOutcome:
    roles, words = _yes_or_no(population).roles, population.wording
    if roles.decision is None:
        raise CannotRunError("It needs the decisions. Say which column holds them.")
    good = frozenset(each for each in Outcome if each % 2 != roles.adverse)
    good_words, bad_words = (words.no, words.yes) if roles.adverse else (words.yes, "")
    return GoodOutcome(
        "decision", "selection_rate", good, frozenset(Outcome), good_words, population, bad_words
    )


def labels(population: Population) -> GoodOutcome:
    roles, words = _yes_or_no(population).roles, population.wording
    if roles.label is None:
        raise CannotRunError("It needs labels. Say which column holds what really happened.")
    good = frozenset(e for e in LABELLED if (e >= Outcome.FALSE_NEGATIVE) != roles.adverse)
    good_words, bad_words = (words.false, words.true) if roles.adverse else (words.true, "")
    return GoodOutcome(
        "label", "favourable_label_rate", good, LABELLED, good_words, population, bad_words
    )


def either(population: Population, *, first: str) -> GoodOutcome:
    """The "label" or the "decision" if the data has it, and otherwise the other."""
    roles = population.roles
    if roles.decision is None and roles.label is None:
        raise CannotRunError(
            "It needs an outcome. Say which column holds the decision, or what really happened."
        )
    has_labels = roles.label is not None and (first == "label" or roles.decision is None)
    return labels(population) if has_labels else decisions(population)


def gap_estimate(gap: float, error: float, comparisons: int) -> Estimate:
    """Below zero is worse, so only the high end can confirm a gap, and that end is corrected."""
    low, high = gap - critical_value() * error, gap + critical_value(comparisons) * error
    return Estimate(gap, max(low, min(gap, -1.0)), min(high, max(gap, 1.0)))


def _yes_or_no(population: Population) -> Population:
    if population.roles.task is not None:
        raise CannotRunError(
            "It needs a yes or no outcome. Say which values, or which cut-off, mean yes."
        )
    return population
