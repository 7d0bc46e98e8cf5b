"""The groups that are like a chosen one: itself with one condition changed, and near clusters."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from fairvis.analyses.groups.clusters import (
    Profiles,
    cluster_people,
    jensen_shannon,
    profile_each,
    profile_rows,
    rule_of,
)
from fairvis.core.errors import InputError
from fairvis.core.slices import Cluster, Slice, Subgroup, value_label
from fairvis.data.conditions import NumberRange, ordered_ranges, range_in, values_in
from fairvis.data.population import Population


@dataclass(frozen=True, eq=False)
class Neighbour:
    """A similar group, and the column that was changed or in which it differs most.

    `divergence` is the Jensen-Shannon divergence in bits, averaged over the features. `change`
    reads like "age 27 and over instead of under 27", and is empty for a cluster.
    """

    subgroup: Subgroup
    name: str
    divergence: float
    differs_in: str
    change: str = ""


def similar_groups(
    population: Population, chosen: Subgroup, *, clusters: int | None = None, most: int = 12
) -> list[Neighbour]:
    """The groups that differ in one condition, then the nearest clusters: `most` of each.

    Every condition is changed once before any is changed again, even if that makes more.
    """
    rule = rule_of(population, chosen)
    own = profile_rows(population, population.inside(rule))
    siblings = _siblings(population, rule, own, most)

    clustering = cluster_people(population, chosen.of if isinstance(chosen, Cluster) else clusters)
    shown = {rule, *(each.subgroup for each in siblings)}
    near = [
        Neighbour(
            subgroup=Cluster(number, clustering.k),
            name=clustering.name(number),
            divergence=float(by_feature.mean()),
            differs_in=own.features[by_feature.argmax()].name,
        )
        for number, by_feature in enumerate(jensen_shannon(clustering.profiles, own))
        if clustering.rules[number] not in shown
    ]
    return [*siblings, *sorted(near, key=lambda each: each.divergence)[:most]]


def _siblings(population: Population, rule: Slice, own: Profiles, most: int) -> list[Neighbour]:
    by_column = ([(c, text) for text in _alternatives(population, rule, c)] for c in rule)
    changes = [each for turn in zip_longest(*by_column) for each in turn if each is not None]
    del changes[max(most, len(rule)) :]
    groups = [Slice({**rule, column: text}) for column, text in changes]
    distance = jensen_shannon(profile_each(population, map(population.inside, groups)), own)
    return [
        Neighbour(
            subgroup=group,
            name=group.label,
            divergence=float(by_feature.mean()),
            differs_in=column,
            change=f"{value_label(column, text)} instead of {rule[column]}",
        )
        for (column, text), group, by_feature in zip(changes, groups, distance, strict=True)
    ]


def _alternatives(population: Population, rule: Slice, column: str) -> list[str]:
    """What can take one condition's place, with the others held. The most people come first.

    These are the rest of a range, and the column's values that neither takes in.
    """
    held = population.inside(Slice({c: text for c, text in rule.items() if c != column}))
    people, attribute = population.people_by_row * held, population.attribute(column)
    taken = population.inside(Slice({column: rule[column]}))
    sizes = {}
    for text in _rest_of_range(population, column, rule[column]):
        rows = population.inside(Slice({column: text}))
        if not (rows & taken).any():
            sizes[text], taken = float(people[rows].sum()), taken | rows
    width = len(attribute.values) + 1
    by_value = np.bincount(attribute.slots, people, width)[1:]
    is_free = np.bincount(attribute.slots[taken], minlength=width)[1:] == 0
    sizes |= {attribute.values[code]: float(by_value[code]) for code in np.flatnonzero(is_free)}
    return sorted((text for text in sizes if sizes[text] >= 1), key=lambda text: -sizes[text])


def _rest_of_range(population: Population, column: str, text: str) -> Iterator[str]:
    """The ranges below, between and above a condition's. None for one of the column's values."""
    attribute = population.attribute(column)
    if text in attribute.values:
        return
    runs = ordered_ranges(attribute)
    if (own := runs.get(text)) is not None:
        rest = (0, own.start), (own.stop, attribute.ordered)
        yield from (name for name, run in runs.items() if (run.start, run.stop) in rest)
    elif attribute.amounts is not None:
        for gap in _gaps([each for each in map(range_in, values_in(text)) if each is not None]):
            # Nobody may be in it.
            with suppress(InputError):
                yield population.find_slice({column: gap.signs}, "slice")[column]


def _gaps(ranges: list[NumberRange]) -> Iterator[NumberRange]:
    """The numbers that are in none of the ranges, or nothing if there are no ranges.

    >>> [gap.words for gap in _gaps([NumberRange(60), NumberRange(20, 30)])]
    ['under 20', 'over 30 to under 60']
    """
    low, over = -math.inf, False
    for each in sorted(ranges, key=lambda each: each.edges):
        if each.low > low:
            yield NumberRange(low, each.low, over, under=not each.over)
        if each.high >= low:
            low, over = each.high, not each.under
    if math.isfinite(low):
        yield NumberRange(low, over=over)
