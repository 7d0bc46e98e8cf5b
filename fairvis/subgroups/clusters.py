"""Clustering people into intersectional subgroups (Cabrera et al., 2019)."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from fairvis.core.arrays import Flags, Floats, Ints
from fairvis.core.errors import InputError
from fairvis.core.slices import Cluster, Slice, Subgroup, value_label
from fairvis.core.text import people, percent
from fairvis.counts.cells import Cells
from fairvis.counts.tally import tally_groups
from fairvis.subgroups.details import Trait
from fairvis.subgroups.profiles import Profiles, profile_groups, profile_rows, traits
from fairvis.tables.attributes import Attribute
from fairvis.tables.features import features_of
from fairvis.tables.population import Population
from fairvis.tables.sampling import SEED, kinds_of_rows

FEWEST_CLUSTERS, MOST_CLUSTERS = 2, 200
NAMING_FEATURES = 3
SAMPLE_PEOPLE = 50_000

_ASSIGN_BLOCK = 10_000


@dataclass(frozen=True, eq=False)
class Clustering:
    """Clusters, numbered from 0 by falling size. Their slices only describe them.

    `k` is the number asked for; there are fewer when the data has fewer kinds of people.
    `traits` holds every feature for each cluster, the naming ones first.
    """

    k: int
    membership: Ints
    cells: Cells
    profiles: Profiles
    traits: list[list[Trait]]
    fitted_on: int
    sample: str | None = None

    @property
    def note(self) -> str:
        whom = "all of them" if self.sample is None else f"its members in {self.sample}"
        return (
            f"k-means on {people(self.fitted_on)} made {len(self.cells)} clusters. A cluster's "
            f"name describes most of its members; its numbers count {whom}."
        )

    def naming(self, cluster: int) -> tuple[Trait, ...]:
        return tuple(self.traits[cluster][:NAMING_FEATURES])

    def name(self, cluster: int) -> str:
        """Such as "92% Female · 80% Sales · 64% age 25 to 39"."""
        return " · ".join(
            f"{percent(trait.share)} {value_label(trait.feature, trait.value)}"
            for trait in self.naming(cluster)
        )

    def weight(self, cluster: int) -> float:
        """How well the name fits: 1 when every member has all its values, 0 when they are mixed."""
        return fmean(1 - trait.entropy for trait in self.naming(cluster))


def default_k(population: Population) -> int:
    return min(max(population.rows.analysed // 200, 8), 50)


def cluster_people(population: Population, k: int | None = None) -> Clustering:
    """k-means on the one-hot features. Neither the decision nor the truth has any part in it."""
    chosen = default_k(population) if k is None else k
    if not FEWEST_CLUSTERS <= chosen <= MOST_CLUSTERS:
        raise InputError(
            f"Choose between {FEWEST_CLUSTERS} and {MOST_CLUSTERS} clusters, not {chosen}.",
            option="clusters",
        )
    return population.derive(("clusters", chosen), lambda: _cluster(population, chosen))


def members_of(population: Population, subgroup: Subgroup) -> Flags:
    """The rows of a slice or of a cluster."""
    if isinstance(subgroup, Slice):
        return population.inside(subgroup)
    clustering = cluster_people(population, subgroup.of)
    if not 0 <= subgroup.number < len(clustering.cells):
        raise InputError(
            f"There is no cluster {subgroup.number}. Choose one from 0 to "
            f"{len(clustering.cells) - 1}, as listed in the suggestions for the same columns.",
            option="cluster",
        )
    members: Flags = clustering.membership == subgroup.number
    return members


def everyone_else(population: Population, subgroup: Subgroup) -> Flags:
    """The rows known to be outside a slice or a cluster."""
    if isinstance(subgroup, Cluster):
        return ~members_of(population, subgroup)
    return population.outside(subgroup)


def subgroup_label(population: Population, subgroup: Subgroup) -> str:
    if isinstance(subgroup, Slice):
        return subgroup.label
    return cluster_people(population, subgroup.of).name(subgroup.number)


def _cluster(population: Population, k: int) -> Clustering:
    features = features_of(population).attributes
    kinds = kinds_of_rows((feature.codes for feature in features), population.count)
    drawn = kinds.sample(SAMPLE_PEOPLE)
    centres = _fit_centres(_one_hot(features, kinds.example[drawn > 0]), drawn[drawn > 0], k)
    nearest = _nearest_centre(features, kinds.example, centres)

    sizes = np.bincount(nearest, kinds.people, len(centres))
    rank = np.argsort(np.argsort(-sizes, kind="stable"))
    membership, found = rank[nearest][kinds.of_row], int((sizes > 0).sum())

    tally = tally_groups(population, membership, found)
    profiles = profile_groups(population, membership, found)
    described = traits(profiles, profile_rows(population))
    slices = tuple(
        Slice({trait.feature: trait.value for trait in each[:NAMING_FEATURES]})
        for each in described
    )
    cells = Cells(slices, tally, tally.total() - tally, membership=membership)
    fitted_on = round(drawn.sum())
    return Clustering(
        k, membership, cells, profiles, described, fitted_on, population.sample_phrase
    )


def _one_hot(features: Sequence[Attribute], rows: Ints) -> Floats:
    return np.hstack(
        [np.eye(len(feature.values), dtype=np.float32)[feature.codes[rows]] for feature in features]
    )


def _fit_centres(points: Floats, sizes: Floats, k: int) -> Floats:
    if len(points) <= k:
        return points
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
    centres: Floats = model.cluster_centers_
    return centres


def _nearest_centre(features: Sequence[Attribute], rows: Ints, centres: Floats) -> Ints:
    """All one-hot rows have one length, so the nearest centre follows from a sparse product."""
    from scipy.sparse import csr_array

    by_value = np.ascontiguousarray(centres.T)
    starts = np.cumsum([0, *(len(feature.values) for feature in features[:-1])])
    nearest = []
    for block in np.array_split(rows, len(rows) // _ASSIGN_BLOCK + 1):
        ones = (np.column_stack([feature.codes[block] for feature in features]) + starts).ravel()
        layout = (
            np.ones(len(ones), dtype=np.float32),
            ones,
            np.arange(0, len(ones) + 1, len(features)),
        )
        closeness = csr_array(layout, shape=(len(block), len(by_value))) @ by_value
        nearest.append((closeness - (by_value**2).sum(axis=0) / 2).argmax(axis=1))
    return np.concatenate(nearest)
