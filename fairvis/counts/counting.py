"""The one way to count: in memory, or wherever a population's census is kept."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fairvis.core.arrays import Flags, Floats
from fairvis.core.slices import Slice
from fairvis.counts.memory import count_in_memory
from fairvis.counts.tally import Tally
from fairvis.tables.attributes import UNKNOWN
from fairvis.tables.census import Block, Counted, Mark
from fairvis.tables.population import Population
from fairvis.tables.spelling import key


def count(
    population: Population, blocks: Sequence[Block], marks: Sequence[Mark] = ()
) -> list[Counted]:
    """Outcomes by each block's attributes. Given marks, only of people who have one."""
    if population.apart:
        return [_count_apart(population, block, marks) for block in blocks]
    if population.census is None:
        return count_in_memory(population, blocks, marks)
    return population.census.count(blocks, marks)


def _count_apart(population: Population, block: Block, marks: Sequence[Mark]) -> Counted:
    """Attributes from different blocks of a published table, in the block that crosses them."""
    names = [attribute.name for attribute in block]
    crossing = population.crossing(names)
    # Groups that were made for one analysis, such as a score's steps, are only in these rows.
    is_plain = all(set(population.attribute(a.name).values) <= set(a.values) for a in block)
    if marks or not is_plain or crossing is None or crossing is population:
        population.need_columns([*names, *(c.attribute.name for mark in marks for c in mark)])
        return count_in_memory(population, [block], marks)[0]
    theirs = []
    for attribute in block:
        other = crossing.attribute(attribute.name)
        code_of = {key(value): code for code, value in enumerate(attribute.values)}
        recode = np.array([*(code_of.get(key(value), UNKNOWN) for value in other.values), UNKNOWN])
        theirs.append(replace(other, recode=recode[other.recode], values=attribute.values))
    return count_in_memory(crossing, [theirs], ())[0]


def count_slices(population: Population, slices: Sequence[Slice]) -> tuple[Tally, Tally]:
    """Each slice's people, and those known to be outside it. The slices share a few columns."""
    conditions = [population.conditions(each) for each in slices]
    block = list(dict.fromkeys(c.attribute for each in conditions for c in each))
    (counted,) = count(population, [block])
    codes = dict(zip(block, counted.codes.T, strict=True))

    def total(cells: Flags) -> Floats:
        sums: Floats = counted.sums[cells].sum(axis=0)
        return sums

    anyone = np.ones(len(counted.sums), dtype=bool)
    inside = [
        np.all([anyone, *(c.holds(codes[c.attribute]) for c in each)], axis=0)
        for each in conditions
    ]
    outside = [
        np.any([~anyone, *(c.fails(codes[c.attribute]) for c in each)], axis=0)
        for each in conditions
    ]
    return Tally(np.stack([*map(total, inside)])), Tally(np.stack([*map(total, outside)]))
