"""The short rule that picks out a k-means cluster's members best."""

from collections.abc import Sequence

import numpy as np

from fairvis.core.arrays import Flags, Floats
from fairvis.subgroups.details import Trait

MOST_CONDITIONS = 4
MOST_CANDIDATES = 10

# What a condition must add to the F1 score. One that another implies adds nothing.
_PRICE = 0.03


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
