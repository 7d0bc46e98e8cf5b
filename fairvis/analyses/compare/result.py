"""What comparing two versions gives."""

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np
import pandas as pd

from fairvis.analyses.compare.pairing import PairedRows
from fairvis.analyses.compare.reading import Version
from fairvis.core.findings import Doubt, Estimate, Finding, Verdict
from fairvis.metrics.metric import Share


class GapChange(StrEnum):
    """What surely happens to a group's gap. Only `WIDENS` and `REVERSES` leave it worse placed.

    `WITHHELD` means that a doubt, such as blank decisions, holds back what the figures say.
    """

    WIDENS = "widens"
    # It was ahead of its reference, and is now surely behind.
    REVERSES = "reverses"
    NARROWS = "narrows"
    LEAD_GROWS = "lead_grows"
    LEAD_SHRINKS = "lead_shrinks"
    UNSURE = "unsure"
    WITHHELD = "withheld"

    @property
    def is_worse(self) -> bool:
        return self in (GapChange.WIDENS, GapChange.REVERSES)

    @property
    def is_sure(self) -> bool:
        return self not in (GapChange.UNSURE, GapChange.WITHHELD)


@dataclass(frozen=True, slots=True, kw_only=True)
class ChangeDetails:
    """The finding's `value` is `after` less `before`, and its `gap` is the change in the gap.

    Both gaps are to the finding's one reference. The verdicts are those of each version's own
    audit. `own_change` is "better" or "worse" where that was tested and is sure. A gap that narrows
    `levels_down` if the reference surely does worse and the group not surely better.

    On the selection rate, `gained` and `lost` count the changed decisions, `blank` those that one
    version lacks, and `p_value` is McNemar's exact test, not corrected.
    """

    before: float | None
    after: float | None
    own_change: str | None = None
    gap_before: Estimate | None = None
    gap_after: Estimate | None = None
    trend: GapChange | None = None
    levels_down: bool = False
    verdict_before: Verdict | None = None
    verdict_after: Verdict | None = None
    is_reference: bool = False
    comparisons: int | None = None
    gained: int | None = None
    lost: int | None = None
    blank: int | None = None
    p_value: float | None = None


Change = Finding[ChangeDetails]


def told_change(change: Change, metric: Share) -> Change:
    """For reading only: the change with the figures that go with `metric.told`."""
    if not metric.bad_event:
        return change
    own, details = -Estimate(change.value, change.low, change.high), change.details
    before, after = (None if x is None else 1 - x for x in (details.before, details.after))
    gaps = (change.gap, details.gap_before, details.gap_after)
    gap, gap_before, gap_after = (None if each is None else -each for each in gaps)
    details = replace(
        details, before=before, after=after, gap_before=gap_before, gap_after=gap_after
    )
    return replace(change, value=own.value, low=own.low, high=own.high, gap=gap, details=details)


@dataclass(frozen=True, eq=False)
class VersionComparison:
    """`leading` names the metrics that the answer is drawn from, the first of them first."""

    before: Version
    after: Version
    pairs: PairedRows
    metrics: dict[str, Share]
    leading: tuple[str, ...]
    findings: tuple[Change, ...]

    def as_told(self) -> "VersionComparison":
        """For reading only: with a bad outcome's rate in place of the good one's."""
        return replace(
            self,
            metrics={name: each.told for name, each in self.metrics.items()},
            findings=tuple(told_change(each, self.metrics[each.metric]) for each in self.findings),
        )

    def everyone(self, metric: str) -> Change | None:
        return next((f for f in self.findings if f.metric == metric and not f.slice), None)

    def groups(self, *metrics: str) -> list[Change]:
        return [f for name in metrics for f in self.findings if f.metric == name and f.slice]

    @property
    def doubts(self) -> tuple[Doubt, ...]:
        """Those that touch what the answer is drawn from."""
        leading = (each for each in self.findings if each.metric in self.leading)
        return tuple(dict.fromkeys(doubt for each in leading for doubt in each.doubts))

    def changed_rows(self) -> pd.DataFrame:
        """The rows whose decision changes, with their numbers. These are people's own."""
        at = np.flatnonzero(self.pairs.gains)
        rows = self.before.table.loc[self.pairs.index[at]]
        said = np.where(self.pairs.gains[at] > 0, "gains", "loses")
        about = pd.DataFrame({"row": rows.index, "change": said})
        rows = rows.rename(columns={name: f"{name} (column)" for name in about})
        return pd.concat([about, rows.reset_index(drop=True)], axis=1)
