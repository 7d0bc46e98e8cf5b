"""The figure that an action is about: one group's gap when it was decided, and since."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from fairvis.core.findings import Estimate, Verdict
from fairvis.core.slices import REST, Reference, Slice
from fairvis.data.spelling import key
from fairvis.governance.history.comparing import Movement, Snapshot, movement
from fairvis.governance.history.reopening import MEANING, findings_of, recipe_in, roles_that_differ
from fairvis.governance.history.store import SavedRun
from fairvis.metrics.catalogue import metrics_for

# Another attribute beside the group's own leaves the group as it was.
_HARMLESS = {"protected"}


@dataclass(frozen=True, kw_only=True)
class Figure:
    """`gap` is the group's against the `reference`, with its interval: above zero is worse off.

    `run` holds only the findings that it takes to measure the gap, so the action outlasts its
    audit. Its intervals are corrected for `comparisons`, since it was picked from so many.
    """

    metric: str
    group: Slice
    reference: Reference
    gap: Estimate
    comparisons: int
    run: SavedRun = field(repr=False, compare=False)


def figure_in(
    run: SavedRun, metric: str, group: Mapping[str, str], reference: Reference | None = None
) -> Figure | None:
    """A group's gap in a run, against the `reference` or else its own. None if it has none."""
    snapshot = Snapshot(findings_of(run))
    if not group or (own := snapshot.find(metric, Slice(group))) is None:
        return None
    if (reference := reference or own.reference) is None:
        return None
    columns = set(map(key, group))

    def is_needed(plain: Mapping[str, Any]) -> bool:
        theirs = set(map(key, plain["slice"]))
        is_named = reference != REST and plain["slice"] == reference
        return plain["metric"] == metric and (not theirs or theirs == columns or is_named)

    kept = {n: run.document[n] for n in MEANING if n in run.document}
    findings = [each for each in run.document["findings"] if is_needed(each)]
    figure = Figure(
        metric=metric,
        group=own.slice,
        reference=reference,
        gap=Estimate(None, None, None),
        comparisons=_comparisons(snapshot, metric),
        run=replace(run, document=kept | {"findings": findings}),
    )
    if (same := change_in(figure, run)) is None:
        return None
    return replace(figure, gap=same.before)


def measures_the_same(one: SavedRun, other: SavedRun) -> bool:
    """Whether both runs took the same people, decision and groups from their files."""
    first, second = recipe_in(one), recipe_in(other)
    if first is None or second is None:
        return False
    return set(roles_that_differ(first, second)) <= _HARMLESS


def change_in(figure: Figure, later: SavedRun) -> Movement | None:
    """The same group against the same reference, whichever the later run chose. None if that
    run cannot say. A change is not called sure while a doubt hangs over either figure.
    """
    recipe = recipe_in(later)
    if recipe is None or not measures_the_same(figure.run, later):
        return None
    metric = metrics_for(recipe.roles, figure.metric).get(figure.metric)
    then, now = Snapshot(findings_of(figure.run)), Snapshot(findings_of(later))
    before, after = (s.pair(figure.metric, figure.group, figure.reference) for s in (then, now))
    if metric is None or before is None or after is None:
        return None
    comparisons = max(figure.comparisons, _comparisons(now, figure.metric))
    moved = movement("gap", before, after, metric=metric, comparisons=comparisons)
    old, new = (s.find(figure.metric, figure.group) for s in (then, now))
    assert old is not None
    assert new is not None
    hides_harm = any(d.bars_pass for d in new.doubts) or any(d.bars_accusation for d in old.doubts)
    invents_harm = any(d.bars_accusation for d in new.doubts)
    return replace(
        moved,
        improved=moved.improved and not hides_harm,
        worsened=moved.worsened and not invents_harm,
    )


def _comparisons(snapshot: Snapshot, metric: str) -> int:
    """The pairs of groups on this metric and on those with a limit, as when runs are compared."""
    judged = [each for each in snapshot.findings.values() if not each.too_few]
    metrics = {metric} | {each.metric for each in judged if isinstance(each.verdict, Verdict)}
    sizes = Counter((f.metric, frozenset(f.slice)) for f in judged if f.metric in metrics)
    return max(1, sum(size * (size - 1) // 2 for size in sizes.values()))
