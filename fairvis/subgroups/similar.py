"""Groups like a chosen one, to see what a small change in who they are does to a metric."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairvis.core.slices import Cluster, Slice, Subgroup
from fairvis.counts.cells import cell_of_each_row, count_cells
from fairvis.counts.tally import Tally
from fairvis.subgroups.clusters import cluster_people, members_of, rule_of
from fairvis.subgroups.profiles import Profiles, jensen_shannon, profile_rows, profile_some
from fairvis.tables.population import Population


@dataclass(frozen=True, eq=False)
class Neighbour:
    """A similar group, and the feature in which it differs most from the chosen one.

    `divergence` is the Jensen-Shannon divergence in bits, averaged over the features.
    """

    subgroup: Subgroup
    name: str
    tally: Tally
    divergence: float
    differs_in: str
    differs_in_one_attribute: bool


def similar_groups(
    population: Population, chosen: Subgroup, *, clusters: int | None = None, most: int = 12
) -> list[Neighbour]:
    """The groups that differ in one attribute, then the nearest clusters: `most` of each."""
    own = profile_rows(population, members_of(population, chosen))
    siblings = _siblings(population, chosen, own) if isinstance(chosen, Slice) else []
    siblings = _nearest(siblings, most)

    clustering = cluster_people(population, chosen.of if isinstance(chosen, Cluster) else clusters)
    distance = jensen_shannon(clustering.profiles, own)
    shown = {rule_of(population, chosen), *(each.subgroup for each in siblings)}
    near = [
        Neighbour(
            subgroup=Cluster(number, clustering.k),
            name=clustering.name(number),
            tally=clustering.cells[number].tally,
            divergence=float(by_feature.mean()),
            differs_in=own.features[by_feature.argmax()].name,
            differs_in_one_attribute=False,
        )
        for number, by_feature in enumerate(distance)
        if clustering.rules[number] not in shown
    ]
    return [*siblings, *_nearest(near, most)]


def _siblings(population: Population, chosen: Slice, own: Profiles) -> list[Neighbour]:
    cells = count_cells(population, list(chosen))
    changed = [[c for c in chosen if cell[c] != chosen[c]] for cell in cells.slices]
    wanted = [cell for cell, columns in enumerate(changed) if len(columns) == 1]
    membership = cell_of_each_row(population, list(chosen))
    distance = jensen_shannon(profile_some(population, membership, wanted), own)
    return [
        Neighbour(
            subgroup=cells.slices[cell],
            name=cells.slices[cell].label,
            tally=cells.tally[[cell]],
            divergence=float(by_feature.mean()),
            differs_in=changed[cell][0],
            differs_in_one_attribute=True,
        )
        for cell, by_feature in zip(wanted, distance, strict=True)
    ]


def _nearest(neighbours: Sequence[Neighbour], most: int) -> list[Neighbour]:
    return sorted(neighbours, key=lambda neighbour: neighbour.divergence)[:most]
