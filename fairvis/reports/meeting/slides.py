"""One thing to look at together. These are stored in saved audits: a field keeps its name."""

from dataclasses import dataclass

from fairvis.core.findings import Verdict
from fairvis.reports.documents.blocks import Facts, IntervalChart, Table, Tiles

Pairs = tuple[tuple[str, str], ...]


@dataclass(frozen=True, kw_only=True)
class View:
    """A page, with the metric and the group that it shows.

    A `group` is columns with their values, and a `cluster` is its number and how many there are.
    With nothing to be set `against`, it is compared with everyone else.
    """

    page: str
    metric: str | None = None
    group: Pairs = ()
    cluster: tuple[int, int | None] | None = None
    against: Pairs = ()
    against_cluster: tuple[int, int | None] | None = None


@dataclass(frozen=True, kw_only=True)
class Slide:
    """A sentence under its `topic`, how `sure` it is, one picture, and `points` that say why.

    It holds totals and never a row. A gap that is `confirmed` may have no `verdict`.
    """

    topic: str
    sentence: str
    view: View
    sure: str = ""
    verdict: Verdict | None = None
    confirmed: bool = False
    chart: IntervalChart | None = None
    table: Table | None = None
    tiles: Tiles | None = None
    facts: Facts | None = None
    points_title: str = ""
    points: tuple[str, ...] = ()
    cautions: tuple[str, ...] = ()
    footnote: str = ""


@dataclass(frozen=True, kw_only=True)
class Basis:
    """What a slide was made from: a name to read, and a hash of each part, such as the data."""

    name: str
    hashes: Pairs

    def changed_in(self, now: "Basis") -> list[str]:
        """The parts that are no longer the same. With none, the slide is still true of `now`."""
        return list(
            dict.fromkeys(part for part, its in self.hashes if (part, its) not in now.hashes)
        )


@dataclass(frozen=True, kw_only=True)
class Deck:
    """An audit's slides: the overall answer, then the findings, worst first."""

    basis: Basis
    slides: tuple[Slide, ...]
