"""Which findings get a slide: each new thing once, the worst first."""

from collections.abc import Sequence
from typing import Any

from fairvis.core.findings import Finding, Verdict
from fairvis.core.slices import Slice
from fairvis.reports.headline import leading, most_worrying


def worth_a_slide(judged: Sequence[Finding[Any]]) -> list[Finding[Any]]:
    """The flagged findings, without those that repeat an earlier slide.

    A slide tells of its group on every metric, and its chart of that group's flagged neighbours.
    Part of a group that has been told of is new only if it surely fares worse than the whole.
    """
    flagged = most_worrying(judged)
    cells = {(finding.metric, finding.slice): finding for finding in judged}
    ordered = sorted((*leading(judged, len(judged)), *flagged), key=_is_mild)
    chosen: list[Finding[Any]] = []
    told: set[Slice] = set()
    for finding in ordered:
        wholes = (cells.get((finding.metric, g)) for g in told if g.items() < finding.slice.items())
        if finding.slice in told or not all(_is_worse(finding, whole) for whole in wholes):
            continue
        chosen.append(finding)
        told |= {each.slice for each in flagged if are_neighbours(each, finding)}
    return chosen


def are_neighbours(one: Finding[Any], other: Finding[Any]) -> bool:
    """Whether two findings are rows of one table."""
    return (one.check, one.metric, set(one.slice)) == (other.check, other.metric, set(other.slice))


def _is_mild(finding: Finding[Any]) -> bool:
    return finding.verdict is not Verdict.FAIL


def _is_worse(part: Finding[Any], whole: Finding[Any] | None) -> bool:
    if whole is None or not whole.flagged or _is_mild(whole) > _is_mild(part):
        return True
    if part.low is None or part.high is None or whole.low is None or whole.high is None:
        return False
    assert part.gap is not None
    return part.low > whole.high if (part.gap.value or 0) > 0 else part.high < whole.low
