"""What the rest of FairVis may ask of a metric: its estimates, direction, unit and wording."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from fairvis.core.arrays import Flags, Floats
from fairvis.core.text import SHARE, Unit, quoted
from fairvis.data.counts.cells import Cells, count_cells
from fairvis.data.counts.tally import Tally
from fairvis.data.persons import RATIO_TERMS, Persons
from fairvis.data.phrases import (
    APPROVED,
    BAD_OUTCOME,
    DENIED,
    GOOD_OUTCOME,
    event_heading,
    share_title,
)
from fairvis.data.population import Population
from fairvis.metrics.estimates import Estimates, Rates, rates_from
from fairvis.stats.intervals import Interval
from fairvis.stats.means import DesignEffect

# A metric about classes has them in its name, as in "recall:Gold" and "confusion:Gold->Silver".
OF_CLASS, TO_CLASS = ":", "->"

_PERSON_SUMS = 4
_TITLES = {
    "f1": "F1 score",
    "auc": "AUC",
    "ndcg": "NDCG",
    "top_k_rate": "Rate of reaching the top",
    "top_k_share": "Share of the top places",
    "positive_class_balance": "Balance for the positive class",
    "negative_class_balance": "Balance for the negative class",
    "class_rate": "Rate of {}",
    "tier_or_better": "Rate of {} or better",
    "recall": "Recall of {}",
    "confusion": "Rate of {} mistaken for {}",
}


class PerRow(NamedTuple):
    """A metric as the mean of each row's value, with weights if rows count unequally."""

    values: Floats | Flags
    weights: Floats | None = None


@dataclass(frozen=True, eq=False)
class Metric(ABC):
    """Something measured on the people with one of the `among` outcomes, who `condition`.

    In words it is the share who `event` or, with a `noun`, such as "average pay", that.

    A `two_sided` metric harms either way, and is best at zero. One that `is_neutral` is two-sided
    too, but has no best: its gaps are differences, and no harms. `siblings` is how many like it
    are tried together, which corrections allow for. It `leads` if it belongs in the answer even
    without a rule. `about` names its classes. A `definition` says what it means where the
    noun does not, and `members` what the minimum cell counts. `undefined` says why this data
    gives it for nobody. A `heading` takes the place of the title that its name gives. With a
    `bad_event`, such as "were denied", readers are `told` the other side of the share.
    """

    name: str
    among: Set[int] = field(kw_only=True)
    event: str = field(default="", kw_only=True)
    bad_event: str = field(default="", kw_only=True)
    noun: str | None = field(default=None, kw_only=True)
    condition: str | None = field(default=None, kw_only=True)
    definition: str | None = field(default=None, kw_only=True)
    members: str = field(default="people", kw_only=True)
    undefined: str | None = field(default=None, kw_only=True)
    higher_is_worse: bool = field(default=False, kw_only=True)
    two_sided: bool = field(default=False, kw_only=True)
    is_neutral: bool = field(default=False, kw_only=True)
    unit: Unit = field(default=SHARE, kw_only=True)
    siblings: int = field(default=1, kw_only=True)
    leads: bool = field(default=False, kw_only=True)
    about: Mapping[str, str] = field(default_factory=dict, kw_only=True)
    heading: str | None = field(default=None, kw_only=True)

    @abstractmethod
    def sums(self, tally: Tally) -> Floats:
        """The few sums that it needs, a row for each group. They add up when groups merge."""

    @abstractmethod
    def from_sums(self, sums: Floats) -> Estimates:
        """The sums may be differences of others, with the specks that rounding leaves."""

    def rates(self, tally: Tally) -> Estimates:
        return self.from_sums(self.sums(tally))

    def in_cells(self, cells: Cells) -> Estimates:
        return self.rates(cells.tally)

    def in_rests(self, cells: Cells) -> Estimates:
        """For each cell, among everyone else."""
        return self.rates(cells.rest)

    @property
    def has_tallied_rests(self) -> bool:
        """Whether `in_rests` reads the cells' `rest`, so that people can be taken out of that."""
        return True

    def tallied(self, population: Population, what: str) -> tuple[Population, "Metric"]:
        """The same people and metric, such that their tallies give it. Or `what` is refused."""
        return population, self

    def per_row(self, population: Population) -> PerRow | None:
        """None if it is no mean over rows. Its gaps cannot be explained then."""
        return None

    def eligible(self, population: Population) -> Flags:
        return np.isin(population.outcome, list(self.among))

    def notable_gap(self, points: float) -> float:
        """In its own unit, a gap as notable as one of so many points in a share."""
        return points

    @property
    def has_ratio(self) -> bool:
        return True

    @property
    def title(self) -> str:
        return self.heading or metric_title(self.name)

    @property
    def phrase(self) -> str:
        if self.heading is None:
            return metric_phrase(self.name)
        return self.heading[:1].lower() + self.heading[1:]

    @property
    def stored_title(self) -> str:
        """What saved audits file its results under, which stays as the wording changes."""
        is_reworded = self.name == "selection_rate" and self.event != APPROVED
        return metric_title(self.name) if is_reworded else self.title

    @cached_property
    def told(self) -> Self:
        """The title, meaning and direction that go with `told_value`. It is not for measuring."""
        if not self.bad_event:
            return self
        return replace(
            self,
            event=self.bad_event,
            bad_event="",
            heading=share_title(self.bad_event),
            higher_is_worse=not self.higher_is_worse,
        )

    def for_any_decision(self) -> Self:
        """The same in words that name no column or cut-off, for decisions other than the file's."""
        if not self.bad_event or self.bad_event.startswith("were "):
            return self
        heading = share_title(GOOD_OUTCOME)
        return replace(self, event=GOOD_OUTCOME, bad_event=BAD_OUTCOME, heading=heading)

    @property
    def as_lenders_say(self) -> Self:
        """`told` if the bad outcome is a denial, and otherwise `for_any_decision`."""
        return self.told if self.bad_event == DENIED else self.for_any_decision()

    def told_value(self, value: float) -> float:
        """A value as readers get it: the share who were denied, from the share approved."""
        return 1 - value if self.bad_event else value

    def told_gap(self, gap: float) -> float:
        """A gap, or a part of one, between values as readers get them."""
        return 0.0 - gap if self.bad_event else gap

    @property
    def value_heading(self) -> str:
        """For a column of told values: "Denied", "Scored 5 or more", or just "Rate"."""
        return event_heading(self.bad_event) if self.bad_event else self.unit.noun

    def untold_heading(self, name: str) -> str:
        """For a "Ratio" or "Gap" that is still the good outcome's, beside rates of the bad one."""
        if not self.bad_event:
            return name
        return f"{'Approval' if self.event == APPROVED else 'Good-outcome'} {name.lower()}"

    @property
    def is_f1(self) -> bool:
        return self.name == "f1"

    @property
    def meaning(self) -> str:
        """What the metric measures, as a sentence in the file's own words."""
        if self.definition is not None:
            return self.definition
        if self.is_f1:
            return "Precision and recall in one number (their harmonic mean)."
        what = self.noun or f"share who {self.event}"
        if self.condition is None:
            return f"The {what}."
        return f"Among people who {self.condition}, the {what}."

    def harm(self, gap: Interval) -> Interval:
        """A gap, signed so that above zero is worse for the group."""
        if self.two_sided:
            return gap.size()
        return gap if self.higher_is_worse else -gap

    def is_no_harm(self, value: float | None, other: float | None) -> bool:
        """Whether a two-sided gap is only a difference: this side is no further from the best."""
        if not self.two_sided or value is None or other is None:
            return self.is_neutral
        return self.is_neutral or abs(value) < abs(other)

    def badness(self, values: Floats) -> Floats:
        """Values in an order that rises from the best-treated to the worst."""
        if self.two_sided:
            return values * 0 if self.is_neutral else np.abs(values)
        return values if self.higher_is_worse else -values


@dataclass(frozen=True, eq=False)
class Share(Metric):
    """The share of people with one of the `among` outcomes who had one of the `counted` ones.

    Give the `population` whose tallies it reads: they hold more where people have several rows.
    """

    counted: Set[int]
    population: Population | None = field(default=None, kw_only=True, repr=False)

    def sums(self, tally: Tally) -> Floats:
        """The top's plain moments, the bottom's and, where people repeat, `_person_sums`."""
        top, bottom = tally.moments(self.counted), tally.moments(self.among)
        if (persons := self._persons) is None:
            return np.hstack([top, bottom])
        measures = self._population.measures
        if top.shape[1] <= measures.width:
            return np.hstack([top, bottom, self._usual_sums(top, bottom)])
        own = self._person_sums(
            persons, top[:, measures.of_persons], bottom[:, measures.of_persons]
        )
        return np.hstack([top[:, measures.plain], bottom[:, measures.plain], own])

    def from_sums(self, sums: Floats) -> Rates:
        top, bottom = self.sides(sums)
        by_row = rates_from(top, bottom, is_f1=self.is_f1)
        if self._persons is None:
            return by_row
        # Unequal weights leave fewer people, as they do where nobody repeats.
        people = np.maximum(sums[:, -_PERSON_SUMS], 0) * by_row.effective_n
        people = np.divide(people, by_row.n, out=np.zeros(len(people)), where=by_row.n > 0)
        return replace(
            by_row, effective_n=by_row.effective_n / self.design_effects(sums), people=people
        )

    def rates(self, tally: Tally) -> Rates:
        return self.from_sums(self.sums(tally))

    def per_row(self, population: Population) -> PerRow:
        return PerRow(np.isin(population.outcome, list(self.counted)))

    def sides(self, sums: Floats) -> tuple[Floats, Floats]:
        """The plain moments of the top and of the bottom, along the last axis of `sums`."""
        plain = sums if self._persons is None else sums[..., :-_PERSON_SUMS]
        plain, half = np.maximum(plain, 0), plain.shape[-1] // 2
        top, bottom = plain[..., :half], plain[..., half:]
        return np.minimum(top, bottom), bottom

    def design_effects(self, sums: Floats) -> Floats:
        """For each group, how many rows tell as much as one would if nobody had several."""
        if self._persons is None:
            return np.ones(len(sums))
        return self._clustering(sums).design_effect(self._usual.correlation)

    @property
    def design_effect(self) -> float:
        """That of everyone together."""
        return 1.0 if self._persons is None else self._usual.design_effect

    def _person_sums(self, persons: Persons, top: Floats, bottom: Floats) -> Floats:
        """The people, and the sums over them that `Clustering` takes."""
        people, cross = bottom[:, persons.split_for(self.among)], persons.cross_place
        if not persons.outcomes:
            return np.column_stack([people, top[:, cross], 2 * top[:, cross], bottom[:, cross]])
        with_top, with_bottom = (
            [cross + at for at, code in enumerate(persons.outcomes, 1) if code in codes]
            for codes in (self.counted, self.among)
        )
        mixed = top[:, with_bottom].sum(axis=1) + bottom[:, with_top].sum(axis=1)
        return np.column_stack(
            [people, top[:, with_top].sum(axis=1), mixed, bottom[:, with_bottom].sum(axis=1)]
        )

    def _usual_sums(self, top: Floats, bottom: Floats) -> Floats:
        """A tally of plain moments alone, such as a forecast's, gets everyone's design effect."""
        people = bottom[:, 0] * self._usual.people_per_row
        return np.column_stack([people, self._usual.design_effect * _row_sums(top, bottom)])

    def _clustering(self, sums: Floats) -> DesignEffect:
        top, bottom = self.sides(sums)
        weights = min(1, top.shape[1] - 1)
        with np.errstate(divide="ignore", invalid="ignore"):
            share = top[:, weights] / bottom[:, weights]
        by_person = sums[:, 1 - _PERSON_SUMS :]
        return DesignEffect.of(share, bottom[:, weights], by_person, _row_sums(top, bottom))

    @property
    def _usual(self) -> "_Usual":
        def usual() -> _Usual:
            sums = self.sums(count_cells(self._population, ()).tally.total())
            clustering, rows = self._clustering(sums), self.sides(sums)[1][0, 0]
            correlation = float(clustering.correlation[0])
            effect = float(clustering.design_effect(correlation)[0])
            return _Usual(correlation, effect, sums[0, -_PERSON_SUMS] / rows if rows else 1.0)

        name = ("clustering", frozenset(self.counted), frozenset(self.among))
        return self._population.derive(name, usual)

    @property
    def _persons(self) -> Persons | None:
        return None if self.population is None else self.population.measures.persons

    @property
    def _population(self) -> Population:
        assert self.population is not None
        return self.population


class _Usual(NamedTuple):
    """What a share's rows are like over everyone, where people have several."""

    correlation: float
    design_effect: float
    people_per_row: float


def _row_sums(top: Floats, bottom: Floats) -> Floats:
    return np.column_stack([top[:, -1], 2 * top[:, -1], bottom[:, -1]])


@dataclass(frozen=True, eq=False)
class OfQuantity(Metric):
    """Measured on the rows' `quantity` of that name. Without a `population`, it only describes."""

    quantity: str
    population: Population | None = field(repr=False)

    def sums(self, tally: Tally) -> Floats:
        place = self._population.measures.place(self.quantity)
        return tally.moments(self.among)[:, [0, *place]]

    def _own_sums(self, sums: Floats) -> Floats:
        """The rows, and the quantity's moments without those of people who have several rows."""
        return sums if self._population.person is None else sums[:, :-RATIO_TERMS]

    def _by_person(self, sums: Floats) -> tuple[Floats, Floats]:
        """Each group's design effect, and its people. Some people must have several rows."""

        def correlation() -> float:
            whole = self.sums(count_cells(self._population, ()).tally.total())
            return float(self._clustering(whole).correlation[0])

        least = self._population.derive(("clustering", self.name), correlation)
        return self._clustering(sums).design_effect(least), np.maximum(sums[:, -RATIO_TERMS], 0)

    def _clustering(self, sums: Floats) -> DesignEffect:
        top, bottom = self._totals(self._own_sums(sums))
        with np.errstate(divide="ignore", invalid="ignore"):
            return DesignEffect.of(
                top / bottom, bottom, *np.split(sums[:, 1 - RATIO_TERMS :], 2, 1)
            )

    @abstractmethod
    def _totals(self, sums: Floats) -> tuple[Floats, Floats]:
        """The sums of the quantity's `sides`, from `_own_sums`."""

    @property
    def _population(self) -> Population:
        assert self.population is not None
        return self.population


def metric_title(name: str) -> str:
    """A metric's or a criterion's name, for a heading.

    >>> metric_title("mean_error"), metric_title("confusion:Gold->Silver")
    ('Mean error', 'Rate of “Gold” mistaken for “Silver”')
    """
    kind, _, about = name.partition(OF_CLASS)
    if about and kind in _TITLES:
        classes = about.partition(TO_CLASS)[::2] if kind == "confusion" else (about,)
        return _TITLES[kind].format(*map(quoted, classes))
    is_titled = name in _TITLES and "{}" not in _TITLES[name]
    return _TITLES[name] if is_titled else name.replace("_", " ").capitalize()


def metric_phrase(name: str) -> str:
    """The title inside a sentence. Class names keep their capitals."""
    title = metric_title(name)
    return title if title[:2].isupper() and name != "f1" else title[:1].lower() + title[1:]
