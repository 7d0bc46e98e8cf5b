"""People with several rows, and what each row adds to a tally so that intervals go by people.

A cluster-robust variance needs sums over people of products of their totals, such as Σ Y X. That
is also the sum over rows of the row's own y times its person's X, which adds up when groups merge.
It is exact for a group that holds whole people. A person who is partly outside the group counts
in part, and with all her rows' likeness, which errs on the wide side.
"""

from collections.abc import Iterable, Set
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fairvis.core.arrays import Floats, Ints

# With more kinds of outcome than this, a person's rows are taken to be wholly alike.
_MOST_OUTCOMES = 42
RATIO_TERMS = 7


@dataclass(frozen=True, eq=False)
class Persons:
    """`of_row` numbers each row's person from 0. `column` holds their ids.

    A row adds these moments, in order: for each of `splits`, its part of its person's rows in the
    same class of outcomes; its weight times its person's; and its weight times its person's in each
    of `outcomes`. A split gives each outcome's class, and the first has them all in one.
    """

    column: str
    of_row: Ints
    splits: tuple[tuple[int, ...], ...]
    outcomes: tuple[int, ...]

    @classmethod
    def of(cls, column: str, ids: Ints, seen: Iterable[int], answers: int, codes: int) -> "Persons":
        """A row with no id, -1, is a person. An outcome's code is its answer, plus `answers` times
        its truth, which is 0 if unknown. There are `codes` of them, and some were `seen`.
        """
        truths = sorted({code // answers for code in seen})
        truth, answer = np.divmod(np.arange(codes), answers)
        splits = [truth * 0]
        if truths != [0]:
            splits += [truth, (truth > 0) * (1 + answer), *([truth > 0] if 0 in truths else [])]
        outcomes = [code for code in range(codes) if code // answers in truths]
        return cls(
            column,
            _numbered(np.where(ids < 0, -1 - np.arange(len(ids)), ids)),
            tuple(tuple(map(int, split)) for split in splits),
            tuple(outcomes) if 1 < len(outcomes) <= _MOST_OUTCOMES else (),
        )

    def __getitem__(self, rows: Any) -> "Persons":
        return replace(self, of_row=_numbered(self.of_row[rows]))

    def __len__(self) -> int:
        return int(self.of_row.max(initial=-1)) + 1

    @property
    def cross_place(self) -> int:
        """Where, among its moments, a row's weight times its person's is."""
        return len(self.splits)

    @property
    def width(self) -> int:
        return len(self.splits) + 1 + len(self.outcomes)

    def totals(self, values: Floats) -> Floats:
        """For each row, the sum over its person's rows."""
        return np.bincount(self.of_row, values).astype(float)[self.of_row]

    def split_for(self, among: Set[int]) -> int:
        """The split that counts people with one of these outcomes best. It never counts more."""

        def others(split: tuple[int, ...]) -> float:
            classes = {split[code] for code in among}
            return split.count(classes.pop()) if len(classes) == 1 else np.inf

        return min(range(len(self.splits)), key=lambda at: others(self.splits[at]))

    def summands(self, outcome: Ints, count: Floats | None, weight: Floats | None) -> list[Floats]:
        size = np.ones(len(outcome)) if count is None else count
        mass = size if weight is None else size * weight
        parts = [size / self._apart(np.array(split)[outcome]).totals(size) for split in self.splits]
        kinds = [mass, *(mass * (outcome == code) for code in self.outcomes)]
        if count is not None or weight is not None:
            return [*parts, *(mass * self.totals(kind) for kind in kinds)]
        # Whole numbers of rows take an eighth of the room.
        narrow = np.min_scalar_type(int(np.bincount(self.of_row).max(initial=0)))
        return [*parts, *(self.totals(kind).astype(narrow) for kind in kinds)]

    def ratio_terms(self, top: Floats, bottom: Floats) -> list[Floats]:
        """For a ratio of sums: each row's part of a person, then the products of its top and bottom
        with its person's, and then with its own. `Clustering` takes their sums.
        """
        counts = (bottom > 0) * 1.0
        tops, bottoms = self.totals(top), self.totals(bottom)
        return [
            counts / np.maximum(self.totals(counts), 1),
            *(top * tops, top * bottoms + bottom * tops, bottom * bottoms),
            *(top * top, 2 * top * bottom, bottom * bottom),
        ]

    def _apart(self, classes: Ints) -> "Persons":
        """Each person's rows in each class, as a person of their own."""
        if not classes.any():
            return self
        keys = self.of_row.astype(np.int64) * (int(classes.max()) + 1) + classes
        return replace(self, of_row=_numbered(keys))


def _numbered(keys: Ints) -> Ints:
    return pd.factorize(keys)[0]
