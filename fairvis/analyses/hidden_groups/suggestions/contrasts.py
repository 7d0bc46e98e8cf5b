"""What sets a group apart from everyone else: differences that are sure, large and not implied."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betaln

from fairvis.analyses.groups.clusters import Profiles, profile_each, profile_everyone
from fairvis.core.arrays import Floats
from fairvis.core.slices import MASK, Slice
from fairvis.data.attributes import OTHERS_NAME, Attribute
from fairvis.data.conditions import ordered_ranges
from fairvis.data.deciding import errors_removed
from fairvis.data.features import near_copies
from fairvis.data.population import Population
from fairvis.data.sampling import SEED
from fairvis.data.spelling import words_in
from fairvis.stats.two_by_two import Selected, exact_p

MOST_CONTRASTS = 3
RISK = 0.05
# Cohen's (1988) small effect for two shares, which is 10 points at a half, and a floor in points.
_LEAST_H, _LEAST_GAP = 0.2, 0.05
# The share of the errors of guessing one column that another removes, if it only restates it.
_RESTATES = 0.97
_MOST_ROWS = 20_000


@dataclass(frozen=True, slots=True)
class Contrast:
    """A value or range that is commoner in a group than among everyone else. Shares are weighted.

    `p` is corrected for all the features, values and ranges that were tried.
    """

    feature: str
    value: str
    share: float
    rest_share: float
    p: float


@dataclass(frozen=True, eq=False)
class _Shares:
    """For each group (rows) and candidate (columns), the share, and the `k` of `n` it is worth."""

    share: Floats
    k: Floats
    n: Floats

    def at(self, group: int, candidate: int) -> Selected:
        return Selected(int(self.k[group, candidate]), int(self.n[group, candidate]))


def contrasts(
    population: Population, rules: Sequence[Slice], profiles: Profiles
) -> list[tuple[Contrast, ...]]:
    """For each group, the few features that set it apart, the widest difference first.

    Each value, and each open range of an ordered feature, gets Fisher's exact test against
    everyone else. A group's 5% risk is shared evenly among its features, and a feature's among its
    values and ranges (Bonferroni). `profiles` has a row for each of the `rules`.
    """
    found: list[list[Contrast]] = [[] for _ in rules]
    tried = [sum(feature.name not in rule for feature in profiles.features) for rule in rules]
    for feature, (mass, squares) in zip(
        profiles.features, _sums(population, rules, profiles), strict=True
    ):
        names, holds = _candidates(population, feature)
        own = _shares(mass[:-1], squares[:-1], holds)
        rest = _shares(mass[-1] - mass[:-1], squares[-1] - squares[:-1], holds)
        tests = np.maximum(tried, 1) * len(names)
        gap = own.share - rest.share
        h = 2 * (np.arcsin(np.sqrt(own.share)) - np.arcsin(np.sqrt(rest.share)))
        # No p-value is below the chance of the table itself, which spares most of the tests.
        may_be_sure = _chance(own, rest) * tests[:, np.newaxis] <= RISK
        is_open = (gap >= _LEAST_GAP) & (h >= _LEAST_H) & may_be_sure
        for group in np.flatnonzero(is_open.any(axis=1)).tolist():
            if any(_restates(population, feature, column) for column in rules[group]):
                continue
            candidates = np.flatnonzero(is_open[group]).tolist()
            for at in sorted(candidates, key=(-gap[group]).__getitem__):
                p = exact_p(own.at(group, at), rest.at(group, at)).fisher * int(tests[group])
                if p <= RISK:
                    shares = float(own.share[group, at]), float(rest.share[group, at])
                    found[group].append(Contrast(feature.name, names[at], *shares, p))
                    break
    return [
        tuple(sorted(each, key=lambda c: c.rest_share - c.share)[:MOST_CONTRASTS]) for each in found
    ]


def _sums(
    population: Population, rules: Sequence[Slice], profiles: Profiles
) -> Iterator[tuple[Floats, Floats]]:
    """For each feature, the weights and squared weights by value. Everyone is the last group.

    Rows of one person are taken to be wholly alike, so her weights are added before squaring.
    """
    persons = population.measures.persons
    if population.weight is None and persons is None:
        for tables in zip(profiles.counts, profile_everyone(population).counts, strict=True):
            yield np.vstack(tables), np.vstack(tables)
        return
    weight = np.ones(len(population.frame)) if population.weight is None else population.weight
    mass = population.people_by_row * weight
    squares = mass * (weight if persons is None else persons.totals(mass))
    masses, squared = (
        profile_each(population, map(population.inside, (*rules, Slice())), each).counts
        for each in (mass, squares)
    )
    yield from zip(masses, squared, strict=True)


def _candidates(population: Population, feature: Attribute) -> tuple[list[str], Floats]:
    """A feature's values and open ranges, and which values (rows) each of them (columns) holds."""
    spans = {v: (code, code + 1) for code, v in enumerate(feature.values) if v != OTHERS_NAME}
    ranked = feature.ordered
    if feature.edges and feature.amounts is not None and OTHERS_NAME not in feature.values:
        has_amount = ~np.isnan(feature.amounts) & (population.attribute(feature.name).recode >= 0)
        ranked = ranked or min(int(feature.recode[has_amount].max()), len(feature.edges)) + 1
    for name, run in ordered_ranges(replace(feature, ordered=ranked)).items():
        if run.start == 0 or run.stop == ranked:
            is_bare = feature.name in population.ages and not name.startswith("age ")
            spans.setdefault(f"age {name}" if is_bare else name, (run.start, run.stop))
    starts, stops = np.array([*spans.values()]).reshape(-1, 2).T
    codes = np.arange(len(feature.values))[:, np.newaxis]
    return list(spans), ((codes >= starts) & (codes < stops)).astype(float)


def _shares(mass: Floats, squares: Floats, holds: Floats) -> _Shares:
    """Weighted shares, on Kish's (1965) effective number of people.

    A share is never worth more people than those who have the value are, so one heavy person is
    no evidence.
    """

    def ratio(above: Floats, below: Floats) -> Floats:
        quotient: Floats = np.divide(above, below, out=np.zeros_like(above), where=below > 0)
        return quotient

    total, having = mass.sum(axis=1, keepdims=True), mass @ holds
    share = np.clip(ratio(having, total), 0, 1)
    n = ratio(total**2, squares.sum(axis=1, keepdims=True))
    by_holders = ratio(ratio(having**2, squares @ holds), share)
    n = np.rint(np.where(by_holders > 0, np.minimum(n, by_holders), n))
    return _Shares(share, np.rint(share * n), n)


def _chance(own: _Shares, rest: _Shares) -> Floats:
    """The hypergeometric probability of each two-by-two table."""

    def log_choose(n: Floats, k: Floats) -> Floats:
        logs: Floats = -np.log1p(n) - betaln(n - k + 1, k + 1)
        return logs

    ways = log_choose(own.n, own.k) + log_choose(rest.n, rest.k)
    chance: Floats = np.exp(ways - log_choose(own.n + rest.n, own.k + rest.k))
    return chance


def _restates(population: Population, feature: Attribute, column: str) -> bool:
    """Whether a feature is the column, follows from it, or is the same fact in more detail.

    A column that merely goes closely with it, as a job may with sex, is news.
    """

    def find() -> bool:
        copies = near_copies(population)
        for copy, original in ((feature.name, column), (column, feature.name)):
            if copy in copies and copies[copy].of == original and copies[copy].is_same_fact:
                return True
        defining = population.attribute(column)
        is_named_alike = set(words_in(column)) <= set(words_in(feature.name))
        may_be_finer = is_named_alike or bool(feature.edges)
        return _gives(population, defining, feature) or (
            may_be_finer and _gives(population, feature, defining)
        )

    if column in (feature.name, MASK):
        return column != MASK
    return population.derive(("restates", feature.name, column), find)


def _gives(population: Population, column: Attribute, answer: Attribute) -> bool:
    """Whether the answer's group can be read off the column."""
    if errors_removed(column.codes + 1, answer.codes + 1, population.people_by_row) >= _RESTATES:
        return True
    if not column.edges or column.numbers is None:
        return False
    # In the order of an amount that gives it, the answer changes only from one band to the next.
    rows = np.random.default_rng(SEED).permutation(len(column.numbers))[:_MOST_ROWS]
    rows = rows[~np.isnan(column.numbers[rows])]
    codes = answer.codes[rows[np.argsort(column.numbers[rows], kind="stable")]]
    _, sizes = np.unique(codes, return_counts=True)
    needed, by_chance = len(sizes) - 1, len(codes) - (sizes**2).sum() / max(len(codes), 1)
    return bool(np.count_nonzero(np.diff(codes)) - needed < (1 - _RESTATES) * (by_chance - needed))
