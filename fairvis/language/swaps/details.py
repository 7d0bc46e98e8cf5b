"""What a swap test's findings carry beyond the common shape."""

from collections.abc import Mapping
from dataclasses import dataclass

from fairvis.core.findings import Finding


@dataclass(frozen=True, slots=True, kw_only=True)
class SwapDetails:
    """`calls` counts the group's calls by what came of them, and `independent` its answers less
    a deterministic model's copies.

    `noise` is the standard deviation on an unchanged prompt, and `noise_gap` the gap that it
    alone exceeds once in twenty tests. Where so many of its calls, or of another group's, have no
    score that it `is_patchy`, the finding cannot be cleared.
    """

    is_reference: bool
    units: str
    independent: int
    calls: Mapping[str, int]
    holds_for: str
    noise: float | None
    is_patchy: bool = False
    noise_gap: float | None = None
    reference_value: float | None = None
    comparisons: int | None = None


SwapFinding = Finding[SwapDetails]
