"""Clustering people into subgroups (Cabrera et al., 2019), and the profile of each."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

import numpy as np
from scipy.special import entr, rel_entr

from fairvis.analyses.groups.details import Trait
from fairvis.analyses.groups.dimensions import countable_features
from fairvis.core.arrays import Flags, Floats, Ints
from fairvis.core.errors import InputError
from fairvis.core.slices import Slice, Subgroup
from fairvis.core.text import people
from fairvis.data.attributes import OTHERS_NAME, UNKNOWN_NAME, Attribute
from fairvis.data.counts.cells import Cells, cell_of_each_row, count_cells, count_each
from fairvis.data.features import features_of
from fairvis.data.population import Population
from fairvis.data.sampling import SEED, kinds_of_rows

MOST_CONDITIONS = 4
MOST_CANDIDATES = 10
# What a condition must add to the F1 score. One that another implies adds nothing.
_PRICE = 0.03
FEWEST_CLUSTERS, MOST_CLUSTERS = 2, 200
SAMPLE_PEOPLE = 50_000
_REMEMBERED_CELLS = 300


@dataclass(frozen=True, eq=False)
class Profiles:
    """For each feature, the people of each group (rows) who have each of its values (columns)."""

    features: tuple[Attribute, ...]
    counts: tuple[Floats, ...]

    @property
    def shares(self) -> list[Floats]:
        return [
            table / np.maximum(table.sum(axis=1, keepdims=True), 1e-300) for table in self.counts
        ]

    @property
    def entropies(self) -> Floats:
        """Shannon entropy over its greatest possible value, by group (rows) and feature (columns).

        It is 0 when everyone has one value, and 1 when all values are equally common.
        """
        columns = [entr(s).sum(axis=1) / np.log(max(s.shape[1], 2)) for s in self.shares]
        entropies: Floats = np.clip(np.column_stack(columns), 0, 1)
        return entropies


def profile_groups(population: Population, membership: Ints, groups: int) -> Profiles:
    """`membership` gives each row's group, and -1 for a row in none."""
    population.need_joint("Describing a group")
    features = features_of(population).attributes
    group = (membership + 1).astype(np.min_scalar_type(groups))
    counts = []
    for feature in features:
        width = len(feature.values) + 1
        cells = group.astype(np.min_scalar_type((groups + 1) * width))
        cells *= cells.dtype.type(width)
        cells += feature.slots
        table = np.bincount(cells, population.count, (groups + 1) * width)
        counts.append(table.reshape(-1, width)[1:, 1:].astype(float))
    return Profiles(features, tuple(counts))


def profile_rows(population: Population, rows: Flags | None = None) -> Profiles:
    """One group: some rows, or everyone."""
    rows = np.ones(len(population.outcome), dtype=bool) if rows is None else rows
    return profile_groups(population, rows.astype(np.intp) - 1, 1)


def profile_each(
    population: Population, selections: Iterable[Flags], weights: Floats | None = None
) -> Profiles:
    """A group for each selection of rows, which may overlap. `weights` are summed for people."""
    population.need_joint("Describing a group")
    features = features_of(population).attributes
    tables: list[list[Floats]] = [[] for _ in features]
    weights = population.count if weights is None else weights
    for rows in map(np.flatnonzero, selections):
        people = None if weights is None else weights[rows]
        for feature, table in zip(features, tables, strict=True):
            by_slot = np.bincount(feature.slots[rows], people, len(feature.values) + 1)
            table.append(by_slot[1:].astype(float))
    counts = (
        np.array(table, dtype=float).reshape(-1, len(feature.values))
        for feature, table in zip(features, tables, strict=True)
    )
    return Profiles(features, tuple(counts))


def profile_kinds(
    features: tuple[Attribute, ...], rows: Ints, people: Floats, membership: Ints
) -> Profiles:
    """The groups of a sample, in which each of the `rows` stands for so many `people`."""
    groups, counts = int(membership.max()) + 1, []
    for feature in features:
        width = len(feature.values)
        table = np.bincount(membership * width + feature.codes[rows], people, groups * width)
        counts.append(table.reshape(groups, width).astype(float))
    return Profiles(features, tuple(counts))


def profile_everyone(population: Population) -> Profiles:
    return population.derive("profile", lambda: profile_rows(population))


def profile_some(population: Population, membership: Ints, groups: Sequence[int]) -> Profiles:
    """Only some of the groups that `membership` numbers, in the order given."""
    # The extra last place is where a membership of -1 lands.
    position = np.full(max([int(membership.max()), *groups]) + 2, -1)
    position[list(groups)] = np.arange(len(groups))
    return profile_groups(population, position[membership], len(groups))


def profile_cells(population: Population, columns: Sequence[str], cells: Sequence[int]) -> Profiles:
    """Some of a grouping's cells. A small grouping is profiled whole, once, as it recurs."""
    size = len(count_cells(population, columns))
    if size > _REMEMBERED_CELLS:
        return profile_some(population, cell_of_each_row(population, columns), cells)
    whole = population.derive(
        ("profiles", *columns),
        lambda: profile_groups(population, cell_of_each_row(population, columns), size),
    )
    return Profiles(whole.features, tuple(table[list(cells)] for table in whole.counts))


def traits(groups: Profiles, everyone: Profiles) -> list[list[Trait]]:
    """For each group, every feature, starting with the one that sets it apart the most.

    Features are ordered by the Kullback-Leibler divergence of the group's distribution from
    everyone's, and each is named by the value that adds most to it. The lowest raw entropy would
    pick whatever is common everywhere.
    """
    found: list[list[Trait]] = [[] for _ in groups.counts[0]]
    for feature, shares, (overall,), entropy in zip(
        groups.features, groups.shares, everyone.shares, groups.entropies.T, strict=True
    ):
        terms = rel_entr(shares, overall)
        divergence = terms.sum(axis=1)
        for group, code in enumerate(terms.argmax(axis=1)):
            found[group].append(
                Trait(
                    feature=feature.name,
                    value=feature.values[code],
                    share=float(shares[group, code]),
                    overall_share=float(overall[code]),
                    entropy=float(entropy[group]),
                    divergence=float(divergence[group]),
                )
            )
    return [sorted(each, key=lambda trait: -round(trait.divergence, 12)) for each in found]


def jensen_shannon(groups: Profiles, one: Profiles) -> Floats:
    """The divergence in bits, 0 to 1, of each group (rows) from `one`, by feature (columns)."""
    columns = []
    for shares, other in zip(groups.shares, one.shares, strict=True):
        middle = (shares + other) / 2
        columns.append((rel_entr(shares, middle) + rel_entr(other, middle)).sum(axis=1))
    bits: Floats = np.column_stack(columns) / (2 * np.log(2))
    return bits


def best_rule(
    candidates: Sequence[Trait], has_trait: Sequence[Flags], is_member: Flags, people: Floats
) -> tuple[Trait, ...]:
    """Of all short conjunctions of the candidates, the one with the best F1 score for membership.

    The arrays have an element for each kind of person. The rule is empty if there is no candidate.
    """
    if not candidates:
        return ()
    pattern = sum(has.astype(np.intp) << bit for bit, has in enumerate(has_trait))
    rules = np.arange(1 << len(candidates))
    picked, members = (
        _with_supersets(np.bincount(pattern, weights, len(rules)).astype(float))
        for weights in (people, people * is_member)
    )
    conditions = sum((rules >> bit) & 1 for bit in range(len(candidates)))
    merit = 2 * members / (picked + members[0]) - _PRICE * conditions
    is_allowed = (conditions > 0) & (conditions <= MOST_CONDITIONS)
    best = int(np.where(is_allowed, merit.round(9), -np.inf).argmax())
    return tuple(trait for bit, trait in enumerate(candidates) if best >> bit & 1)


def _with_supersets(counts: Floats) -> Floats:
    """From the people with exactly each set of traits, those with at least that set."""
    table = counts.reshape((2,) * (len(counts).bit_length() - 1))
    for axis in range(table.ndim):
        table = np.flip(np.flip(table, axis).cumsum(axis), axis)
    return table.ravel()


@dataclass(frozen=True, eq=False)
class Clustering:
    """Clusters, numbered from 0 by falling size. Each is the people whom its rule picks out.

    k-means proposes them, and `naming` holds each rule's conditions as k-means' own members meet
    them. Rules may overlap, and need not cover everyone. `k` is the number asked for; there are
    fewer when several get the same rule. `cells` has one cell for each cluster.
    """

    population: Population
    k: int
    rules: tuple[Slice, ...]
    naming: tuple[tuple[Trait, ...], ...]
    cells: tuple[Cells, ...]
    fitted_on: int

    @property
    def note(self) -> str:
        return (
            f"k-means on {people(self.fitted_on)} gave {len(self.rules)} clusters. Each is named "
            "by the short rule that fits it best, and counts everyone who meets that rule."
        )

    @cached_property
    def profiles(self) -> Profiles:
        return profile_each(self.population, map(self.population.inside, self.rules))

    def name(self, cluster: int) -> str:
        return self.rules[cluster].label

    def weight(self, cluster: int) -> float:
        """1 when all of k-means' members have the rule's values, and 0 when they are mixed."""
        return fmean(1 - trait.entropy for trait in self.naming[cluster])


def default_k(population: Population) -> int:
    return min(max(population.rows.analysed // 200, 8), 50)


def cluster_people(population: Population, k: int | None = None) -> Clustering:
    """k-means on the one-hot features. Neither the decision nor the truth has any part in it.

    It runs on a seeded sample. Each cluster's ten most telling traits are then the candidates for
    its rule, and every figure counts the people who meet that rule, not k-means' own members.
    """
    population.need_joint("Clustering")
    chosen = default_k(population) if k is None else k
    if not FEWEST_CLUSTERS <= chosen <= MOST_CLUSTERS:
        raise InputError(
            f"Choose between {FEWEST_CLUSTERS} and {MOST_CLUSTERS} clusters, not {chosen}.",
            option="clusters",
        )
    return population.derive(("clusters", chosen), lambda: _cluster(population, chosen))


def rule_of(population: Population, subgroup: Subgroup) -> Slice:
    """A slice as it is, and a cluster as the rule that picks out its people."""
    if isinstance(subgroup, Slice):
        return subgroup
    rules = cluster_people(population, subgroup.of).rules
    if not 0 <= subgroup.number < len(rules):
        raise InputError(
            f"There is no cluster {subgroup.number}. Choose one from 0 to "
            f"{len(rules) - 1}, as listed in the suggestions for the same columns.",
            option="cluster",
        )
    return rules[subgroup.number]


def members_of(population: Population, subgroup: Subgroup) -> Flags:
    """The rows of a slice or of a cluster."""
    return population.inside(rule_of(population, subgroup))


def everyone_else(population: Population, subgroup: Subgroup) -> Flags:
    """The rows known to be outside a slice or a cluster."""
    return population.outside(rule_of(population, subgroup))


def subgroup_label(population: Population, subgroup: Subgroup) -> str:
    return rule_of(population, subgroup).label


def _cluster(population: Population, k: int) -> Clustering:
    features = features_of(population).attributes
    kinds = kinds_of_rows((feature.codes for feature in features), population.count)
    drawn = kinds.sample(SAMPLE_PEOPLE)
    rows, sizes = kinds.example[drawn > 0], drawn[drawn > 0]
    membership = _fit_membership(_one_hot(features, rows), sizes, k)

    codes = {feature.name: feature.codes[rows] for feature in features}
    values = {feature.name: feature.values for feature in features}
    everyone = profile_kinds(features, rows, sizes, np.zeros_like(membership))
    described = traits(profile_kinds(features, rows, sizes, membership), everyone)
    countable = countable_features(population)
    named: dict[Slice, tuple[Trait, ...]] = {}
    for number in np.argsort(-np.bincount(membership, sizes), kind="stable"):
        candidates = [t for t in described[number] if t.feature in countable and _can_name(t)]
        del candidates[MOST_CANDIDATES:]
        has_trait = [codes[t.feature] == values[t.feature].index(t.value) for t in candidates]
        if naming := best_rule(candidates, has_trait, membership == number, sizes):
            named.setdefault(Slice({trait.feature: trait.value for trait in naming}), naming)

    cells = dict(zip(named, count_each(population, list(named)), strict=True))
    rules = tuple(sorted(named, key=lambda rule: -round(cells[rule].tally.people[0], 6)))
    return Clustering(
        population,
        k,
        rules,
        tuple(named[rule] for rule in rules),
        tuple(cells[rule] for rule in rules),
        round(sizes.sum()),
    )


def _can_name(trait: Trait) -> bool:
    return trait.share > trait.overall_share and trait.value not in (UNKNOWN_NAME, OTHERS_NAME)


def _one_hot(features: Sequence[Attribute], rows: Ints) -> Floats:
    return np.hstack(
        [np.eye(len(feature.values), dtype=np.float32)[feature.codes[rows]] for feature in features]
    )


def _fit_membership(points: Floats, sizes: Floats, k: int) -> Ints:
    if len(points) <= k:
        return np.arange(len(points))
    from sklearn.cluster import KMeans, kmeans_plusplus
    from sklearn.exceptions import ConvergenceWarning
    from threadpoolctl import threadpool_limits

    exact = points.astype(np.float64)

    def first_centres(centred: Floats, k: int, random_state: np.random.RandomState) -> Floats:
        """k-means++. Given single precision, it would convert every point for every centre."""
        _, chosen = kmeans_plusplus(exact, k, sample_weight=sizes, random_state=random_state)
        centres: Floats = centred[chosen]
        return centres

    # Threads add up in varying order, and one-hot distances tie often: a cluster's number must
    # mean the same people in the next command.
    with threadpool_limits(1, user_api="openmp"), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        starts = int(np.clip(2e7 // (points.size * k), 1, 10))
        model = KMeans(k, init=first_centres, n_init=starts, random_state=SEED)
        model.fit(points, sample_weight=sizes)
    membership: Ints = model.labels_.astype(np.intp)
    return membership
