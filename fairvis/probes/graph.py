"""A causal graph that the user enters, with its equations fitted from the data.

A counterfactual takes Pearl's three steps: work out what is the person's own, set the protected
attributes, and let what depends on them follow.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

import numpy as np
import pandas as pd

from fairvis.core.arrays import Floats, Ints
from fairvis.core.errors import InputError
from fairvis.core.text import quoted
from fairvis.probes.copies import Change, Copies
from fairvis.probes.space import Column, Space
from fairvis.tables.attributes import UNKNOWN
from fairvis.tables.sampling import kinds_of_rows

MOST_CATEGORIES = 200

_ARROW = re.compile(r"->|→")
# Rows of parents' values are worked on this many at a time, which bounds the memory.
_BATCH = 50_000
# Only enough shrinkage to keep the fit finite where a parent decides its child outright.
_LOOSENESS = 100.0


def arrow(cause: str, effect: str) -> str:
    return f"{cause} -> {effect}"


def parents_in(arrows: Iterable[str], space: Space) -> dict[str, list[str]]:
    """Each column that follows from a protected one, with its parents. Causes come first."""
    parents: dict[str, list[str]] = {}
    for text in arrows:
        names = [space.find(part, "cause").name for part in _parts(text)]
        for cause, effect in pairwise(names):
            if cause not in parents.setdefault(effect, []):
                parents[effect].append(cause)
    try:
        order = list(TopologicalSorter(parents).static_order())
    except CycleError as error:
        circle = " → ".join(error.args[1])
        raise InputError(
            f"The arrows go in a circle: {circle}. Remove one of them.", option="cause"
        ) from None
    moved = {column.name for column in space.protected}
    for name in moved & parents.keys():
        raise InputError(
            f"{quoted(name)} is protected, so the test sets it. Remove the arrow to it.",
            option="cause",
        )
    for name in order:
        if moved.intersection(parents.get(name, ())):
            moved.add(name)
    if not moved & parents.keys():
        example = arrow(space.protected[0].name, space.others[0].name if space.others else "…")
        raise InputError(
            f"Say what depends on a protected column, with an arrow such as {quoted(example)}.",
            option="cause",
        )
    return {name: parents[name] for name in order if name in moved and name in parents}


def _parts(text: str) -> list[str]:
    if len(parts := _ARROW.split(text)) < 2:
        raise InputError(
            f"Write {quoted(text)} in quotes as 'CAUSE->EFFECT', with two columns.", option="cause"
        )
    return parts


@dataclass(frozen=True, eq=False)
class Equation:
    """`predict` gives an amount's expected value, or each category's chance, from the parents."""

    child: Column
    parents: Sequence[Column]
    predict: Callable[[Floats], Floats]

    def follow(self, copies: Copies, rng: np.random.Generator) -> Copies:
        """The copies with the child brought into line with its parents. Unknown stays unknown."""
        originals, of = copies.originals, copies.of
        before, was = self._predicted([originals[p.name] for p in self.parents])
        after, now = self._predicted([copies.column(p.name) for p in self.parents])
        cells = originals[self.child.name]
        own = self.child.group_of(cells)
        if is_measured(self.child):
            shift = after[now] - before[was][of]
            moves = (own[of] != UNKNOWN) & (np.abs(shift) > 1e-9 * self.child.spread)
            amounts = np.nan_to_num(self.child.amounts(cells))[of] + shift
            change = Change.to(self.child.valid(amounts, rng.random(len(own))[of]), moves)
        else:
            new = _categories(own, before[was], after, now, of, rng)
            is_kept = (own[of] == UNKNOWN) | (new == own[of])
            change = Change(self.child.at(self.child.typical), np.where(is_kept, -1, new))
        return copies.changing(self.child.name, change)

    def _predicted(self, cells: Sequence[pd.Series]) -> tuple[Floats, Ints]:
        """A prediction for each different set of parents' values, and each row's set."""
        values = [_coded(parent, each) for parent, each in zip(self.parents, cells, strict=True)]
        kinds = kinds_of_rows(values, None)
        batches = np.array_split(kinds.example, len(kinds.example) // _BATCH + 1)
        predicted = [self.predict(_design(self.parents, values, rows)) for rows in batches]
        return np.concatenate(predicted), kinds.of_row


def is_measured(column: Column) -> bool:
    return column.is_amount and len(column.values) > 2


def fit(child: Column, parents: Sequence[Column], rows: pd.DataFrame, people: Floats) -> Equation:
    """Least squares for an amount, and a multinomial logit for a category."""
    for column in (child, *parents):
        if len(column.groups) > MOST_CATEGORIES:
            raise InputError(
                f"{quoted(column.name)} has {len(column.groups):,} values, and an equation can "
                f"take {MOST_CATEGORIES}. Merge some of them, or remove its arrows.",
                option="cause",
            )
    is_used = (child.group_of(rows[child.name]) != UNKNOWN) & (people > 0)
    *values, target = (_coded(c, rows[c.name])[is_used] for c in (*parents, child))
    if len(child.values) < 2:
        return Equation(child, parents, lambda design: np.ones((len(design), 1)))
    kinds = kinds_of_rows([*values, target], people[is_used])
    design, target = _design(parents, values, kinds.example), target[kinds.example]
    if is_measured(child):
        root = np.sqrt(kinds.people)
        slopes = np.linalg.lstsq(design * root[:, None], target * root, rcond=None)[0]
        return Equation(child, parents, lambda design: design @ slopes)

    from sklearn.linear_model import LogisticRegression

    # Heavier weights loosen the penalty, whose parameter differs between scikit-learn's versions.
    logit, weights = LogisticRegression(max_iter=2000, tol=1e-6), kinds.people * _LOOSENESS
    return Equation(child, parents, logit.fit(design, target, weights).predict_proba)


def _coded(column: Column, cells: pd.Series) -> Floats | Ints:
    """Amounts as they are, or groups counted from 1, with 0 for unknown."""
    if not is_measured(column):
        return column.group_of(cells) + 1
    return column.amounts(cells)


def _design(parents: Sequence[Column], values: Sequence[Floats | Ints], rows: Ints) -> Floats:
    parts: list[Floats] = [np.ones((len(rows), 1))]
    for parent, each in zip(parents, values, strict=True):
        if is_measured(parent):
            scaled = (
                each[rows] - np.average(parent.numbers, weights=parent.people)
            ) / parent.spread
            parts.append(np.column_stack([np.nan_to_num(scaled), np.isnan(scaled)]))
        else:
            parts.append(np.eye(len(parent.groups) + 1)[each[rows].astype(np.intp)])
    return np.hstack(parts)


def _categories(
    own: Ints, before: Floats, after: Floats, now: Ints, of: Ints, rng: np.random.Generator
) -> Ints:
    """Gumbel-max counterfactuals (Oberst and Sontag, 2019), as a race of exponential clocks.

    Each person's clocks are drawn given that her own category won, and then run at the new chances.
    So she leaves her category only for one that has gained on it.
    """
    clocks = rng.exponential(size=before.shape)
    clocks[np.arange(len(own)), own] = 0
    clocks += np.maximum(before, 1e-300) * rng.exponential(size=(len(own), 1))
    batches = np.array_split(np.arange(len(of)), len(of) // _BATCH + 1)
    rates = np.maximum(after, 1e-300)
    return np.concatenate([(clocks[of[at]] / rates[now[at]]).argmin(axis=1) for at in batches])
