"""Reasons not to trust an explanation."""

from collections.abc import Iterator
from typing import Any

from fairvis.core.doubts import Withholds
from fairvis.core.findings import Finding
from fairvis.core.text import people
from fairvis.explanations.sides import Sides
from fairvis.metrics.catalogue import unit_of

FAITHFUL = (0.7, 1.3)


def doubts(
    finding: Finding[Any], sides: Sides, fidelity: float | None, min_cell: int
) -> Iterator[str]:
    """The gravest first. Fidelity is a ratio to the gap, so it means little for a doubtful gap."""
    noun = unit_of(finding.metric).noun.lower()
    # What keeps the gap from being confirmed also keeps its parts from being blamed.
    yield from (each.reason for each in finding.doubts if each.withholds is not Withholds.PASS)
    small = [side for side in (sides.own, sides.other) if not side.is_enough]
    for side in small:
        uneven = ", whose uneven weights make them count as fewer" if side.n >= min_cell else ""
        yield (
            f"Too few people to judge: the {noun} for {side.phrase} rests on {people(side.n)}"
            f"{uneven}. The parts may be noise. Choose a larger group, or collect more data."
        )
    if small:
        return
    if fidelity is None:
        yield f"The two {noun}s are the same, so there is no gap to explain."
    elif not is_beyond_chance(finding):
        yield "The gap is not confirmed: it could be chance, and then so could its parts."
    elif not FAITHFUL[0] <= fidelity <= FAITHFUL[1]:
        yield (
            f"The explanation {reproduces(fidelity)}, so read its parts as hints. "
            + ("Something not in the file may matter, or " if fidelity < 1 else "Perhaps ")
            + "there are too few people to learn the pattern from."
        )


def is_beyond_chance(finding: Finding[Any]) -> bool:
    gap = finding.gap
    return gap is not None and ((gap.low or 0) > 0 or (gap.high or 0) < 0)


def reproduces(fidelity: float) -> str:
    if fidelity < 0:
        return "points the opposite way to the gap"
    return f"reproduces {fidelity:.0%} of the gap"
