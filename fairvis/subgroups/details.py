"""What findings about groups carry beyond the common shape."""

from dataclasses import dataclass, field

from fairvis.core.findings import Estimate, Finding, Verdict
from fairvis.core.plain import OPTIONAL
from fairvis.core.slices import Slice
from fairvis.metrics.rules import Rule


@dataclass(frozen=True, slots=True)
class Settling:
    """The data that would decide an inconclusive cell, if the rates held and all cells grew alike.

    All three are None when a hundred times the data would not.
    """

    times: float | None = None
    more_people: int | None = None
    verdict: Verdict | None = None


@dataclass(frozen=True, slots=True)
class FourFifths:
    """The regulators' screen: the bare ratio to the highest selection rate. It is no verdict."""

    highest: Slice
    ratio: float
    below: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class GroupDetails:
    """`comparisons` is the number that the accusing end of each interval is corrected for.

    `caution` says why an interval may be too narrow. A gap `is_difference` where the group is no
    worse off for it. A metric about a class names it in `class_`.
    """

    people: int
    is_reference: bool = False
    reference_value: float | None = None
    comparisons: int | None = None
    undefined: str | None = None
    rule: Rule | None = None
    harm_ratio: Estimate | None = None
    settle: Settling | None = None
    four_fifths: FourFifths | None = None
    caution: str | None = field(default=None, metadata=OPTIONAL)
    is_difference: bool | None = field(default=None, metadata=OPTIONAL)
    class_: str | None = field(default=None, metadata=OPTIONAL)
    mistaken_for: str | None = field(default=None, metadata=OPTIONAL)


@dataclass(frozen=True, slots=True)
class Trait:
    """A feature that sets a cluster apart, the value that does so most, and how mixed it is.

    `entropy` runs from 0, when every member has one value, to 1, when all are equally common.
    """

    feature: str
    value: str
    share: float
    overall_share: float
    entropy: float
    divergence: float


@dataclass(frozen=True, slots=True, kw_only=True)
class RankingDetails:
    """`score` is `weight` times the harmful gap. Only a cluster has a `cluster`.

    `echoes` are the subgroups that are not listed, because they stand out only by overlapping it.
    """

    name: str
    people: int
    cluster: int | None
    clusters: int | None
    weight: float
    score: Estimate | None
    traits: tuple[Trait, ...]
    reference_value: float | None
    comparisons: int | None
    undefined: str | None
    echoes: tuple[Slice, ...] = field(default=(), metadata=OPTIONAL)


GroupFinding = Finding[GroupDetails]
RankedFinding = Finding[RankingDetails]
