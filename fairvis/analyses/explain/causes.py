"""The columns that most of a gap goes with, for next steps to name."""

from dataclasses import dataclass
from typing import Literal

from fairvis.analyses.explain.explanation import Explanation, RefusedExplanation, is_clear

MOST_CAUSES = 3
_LEAST_SHARE = 0.1

CauseKind = Literal["column", "deciding", "unclear", "membership", "protected", "left_out"]


@dataclass(frozen=True)
class Cause:
    """A column, by its exact name, and its `share` of the gap. Other parts can offset it past 1.

    The decision is made from a "deciding" column, and may be from an "unclear" one. "membership"
    is the group's own attribute, whose part no other column accounts for, and "protected" another
    protected attribute. A "left_out" column would account for what these two hold.
    """

    column: str
    share: float
    kind: CauseKind


def main_causes(explanation: Explanation | RefusedExplanation) -> tuple[Cause, ...]:
    """The sure parts that are a tenth of the gap or more and widen it, the largest first.

    They are associations. An unreliable explanation has none.
    """
    if isinstance(explanation, RefusedExplanation) or not explanation.finding.details.reliable:
        return ()
    details, pair = explanation.finding.details, explanation.pair
    found: dict[str, Cause] = {}
    for name, part in details.intervals.items():
        share, kind = (part.value or 0) / pair.gap, _kind(explanation, name)
        if share >= _LEAST_SHARE and is_clear(part, pair):
            column = details.left_out[0] if kind == "left_out" else name
            found.setdefault(column, Cause(column, share, kind))
    return tuple(found.values())[:MOST_CAUSES]


def _kind(explanation: Explanation, name: str) -> CauseKind:
    details = explanation.finding.details
    if name in details.decided_by:
        return "deciding"
    if name in details.unclear:
        return "unclear"
    if name not in explanation.population.roles.protected:
        return "column"
    if details.left_out:
        return "left_out"
    return "membership" if name in explanation.finding.slice else "protected"
