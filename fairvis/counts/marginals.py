"""Many small tables from few passes over the rows.

A pass counts a block of attributes together, and every combination inside the block is summed
out of that. The full joint table is never made: it would be as big as the data.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from fairvis.counts.counting import count
from fairvis.counts.memory import attributes_of, combine
from fairvis.tables.attributes import Attribute
from fairvis.tables.census import Block, Counted, Mark
from fairvis.tables.population import Population

# Summing a table out of a block costs about as much for each cell as a pass does for 100 rows.
_ROWS_PER_CELL = 100
_FEWEST_CELLS, _MOST_CELLS = 2_000, 200_000
_BLOCKS_AT_ONCE = 32
# Cells with more sums than this are dearer, so a block gets fewer of them.
_USUAL_WIDTH = 24


def count_marginals(
    population: Population, wanted: Sequence[Block], marks: Sequence[Mark] = ()
) -> list[Counted]:
    """As `count` would give for each of the wanted combinations."""
    found = {
        index: summed_out(counted, [block.index(attribute) for attribute in wanted[index]])
        for block, counted, members in counted_blocks(population, wanted, marks)
        for index in members
    }
    return [found[index] for index in range(len(wanted))]


def counted_blocks(
    population: Population, wanted: Sequence[Block], marks: Sequence[Mark] = ()
) -> Iterator[tuple[Block, Counted, list[int]]]:
    """Counted blocks, each with the positions of the wanted combinations that it holds."""
    rows = population.rows.analysed if population.census else len(population.outcome)
    most_cells = min(max(rows // _ROWS_PER_CELL, _FEWEST_CELLS), _MOST_CELLS)
    width = population.measures.outcomes * (1 + population.measures.width)
    plan = cover(wanted, most_cells * _USUAL_WIDTH // max(width, _USUAL_WIDTH))
    if population.apart:
        plan = [(block, [index]) for index, block in enumerate(wanted)]
    for start in range(0, len(plan), _BLOCKS_AT_ONCE):
        some = plan[start : start + _BLOCKS_AT_ONCE]
        counts = count(population, [block for block, _ in some], marks)
        for (block, members), counted in zip(some, counts, strict=True):
            yield block, counted, members


def cover(wanted: Sequence[Block], most_cells: int) -> list[tuple[Block, list[int]]]:
    """Greedily grow blocks until every wanted combination is inside one."""
    attributes = attributes_of(wanted)
    widths = {each: max(len(each.values) + (each.unknown > 0), 1) for each in attributes}

    def cells(block: Block) -> int:
        return math.prod(map(widths.__getitem__, block))

    waiting: dict[frozenset[Attribute], list[int]] = defaultdict(list)
    for index in sorted(
        range(len(wanted)), key=lambda index: (-len(wanted[index]), -cells(wanted[index]))
    ):
        waiting[frozenset(wanted[index])].append(index)
    sizes = {len(each) for each in waiting}

    def inside(block: Block, *also: Attribute) -> list[frozenset[Attribute]]:
        parts = (
            part
            for size in sizes
            if size >= len(also)
            for part in combinations(block, size - len(also))
        )
        return [each for part in parts if (each := frozenset((*part, *also))) in waiting]

    plan: list[tuple[Block, list[int]]] = []
    while waiting:
        block = list(wanted[next(iter(waiting.values()))[0]])
        while True:
            room = most_cells / cells(block)
            gains = {
                other: len(inside(block, other)) / math.log(cells([other]) + 1)
                for other in attributes
                if cells([other]) <= room and other not in block
            }
            if not any(gains.values()):
                break
            block.append(max(gains, key=gains.__getitem__))
        plan.append((block, [index for each in inside(block) for index in waiting.pop(each)]))
    return plan


def summed_out(counted: Counted, kept: Sequence[int]) -> Counted:
    """A block's counts for some of its columns."""
    codes = counted.codes[:, list(kept)]
    patterns, pattern = np.unique(counted.marks, return_inverse=True)
    columns = [(column, int(column.max(initial=0)) + 1) for column in (pattern, *(codes.T + 1))]
    keys, _, _ = combine(columns, len(codes))
    _, first, into = np.unique(keys, return_index=True, return_inverse=True)
    flat = counted.sums.reshape(len(codes), math.prod(counted.sums.shape[1:]))
    sums = np.column_stack(
        [np.bincount(into, column, len(first)) for column in flat.T],
    ).astype(float)
    return Counted(
        codes[first], patterns[pattern[first]], sums.reshape(len(first), *counted.sums.shape[1:])
    )
