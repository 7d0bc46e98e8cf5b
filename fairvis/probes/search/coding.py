"""The input space as a grid of values that real people have, and the way back to rows."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import Generator

from fairvis.core.arrays import Floats, Ints
from fairvis.core.text import number
from fairvis.probes.search.grid import Grid
from fairvis.probes.space import Column, Space

# Two amounts count as different when they are this share of the column's usual range apart.
_LEAST_STEP = 0.01
MOST_VALUES = 150
_MOST_PEOPLE = 20_000


@dataclass(frozen=True, eq=False)
class Axis:
    """One column of the grid. Its codes stand for the column's values at `places`."""

    column: Column
    places: Ints

    def label(self, code: int) -> str:
        value = self.column.values.iloc[self.places[code]]
        if isinstance(value, float | np.floating):
            return number(float(value) if float(value).is_integer() else float(f"{value:.6g}"))
        return str(value)

    def codes(self, cells: pd.Series) -> Ints:
        """Each cell's nearest code. An unknown gets the commonest of the others."""
        column = self.column
        if column.is_amount and not column.is_protected:
            steps = np.arange(len(self.places))
            near = np.interp(column.amounts(cells), column.numbers[self.places], steps)
            codes = np.where(np.isnan(column.amounts(cells)), -1, np.nan_to_num(near).round())
        else:
            of_group = np.full(len(column.groups) + 1, -1)
            of_group[column.group_of_value[self.places]] = np.arange(len(self.places))
            codes = of_group[column.group_of(cells)]
        known = codes[codes >= 0].astype(np.int64)
        return np.where(codes < 0, np.bincount(known, minlength=1).argmax(), codes).astype(np.int64)


@dataclass(frozen=True, eq=False)
class Coding:
    """`axes` are in the grid's order, and `names` in the model's."""

    axes: tuple[Axis, ...]
    names: tuple[str, ...]
    grid: Grid

    def frame(self, rows: Ints) -> pd.DataFrame:
        cells = {
            a.column.name: a.column.at(a.places[rows[:, at]]) for at, a in enumerate(self.axes)
        }
        return pd.DataFrame({name: cells[name] for name in self.names})


def coding_of(space: Space, people: pd.DataFrame, read: Collection[str], rng: Generator) -> Coding:
    """A column that the model does not `read` keeps one value, so that it makes no input new."""
    axes = [
        *(Axis(c, _places(c, is_read=c.name in read)) for c in space.others),
        *(Axis(column, column.typical) for column in space.protected),
    ]
    people = people.iloc[rng.permutation(len(people))[:_MOST_PEOPLE]]
    positions = []
    for axis in axes:
        numbers = axis.column.numbers[axis.places] if axis.column.is_amount else 0.0 * axis.places
        positions.append((numbers - numbers[0]) / (np.ptp(numbers) or 1))
    grid = Grid(
        sizes=np.array([len(axis.places) for axis in axes]),
        ordered=np.array([axis.column.is_amount for axis in axes]),
        free=len(space.others),
        real=np.column_stack([axis.codes(people[axis.column.name]) for axis in axes]),
        positions=tuple(positions),
    )
    return Coding(tuple(axes), tuple(column.name for column in space), grid)


def _places(column: Column, *, is_read: bool) -> Ints:
    if not is_read:
        return np.array([column.people.argmax()])
    if not column.is_amount:
        commonest = np.argsort(-column.people[column.typical], kind="stable")[:MOST_VALUES]
        return column.typical[np.sort(commonest)]
    numbers = column.numbers
    shares = np.cumsum(column.people) / column.people.sum()
    low, high = numbers[np.searchsorted(shares, [0.01, 0.99])]
    step = _LEAST_STEP * float((high - low) or np.ptp(numbers))
    places = [0]
    while (following := _after(numbers, places[-1], step)) < len(numbers):
        places.append(following)
        # A long tail is crossed in ever longer steps.
        step *= 1.5 if len(places) > MOST_VALUES else 1
    return np.array(places)


def _after(numbers: Floats, at: int, step: float) -> int:
    return max(at + 1, int(np.searchsorted(numbers, numbers[at] + step * (1 - 1e-9))))
