"""What is being looked at, which every page follows."""

from dataclasses import dataclass
from typing import Any

from fairvis.core.findings import Finding
from fairvis.core.slices import REST, Cluster, Reference, Subgroup
from fairvis.subgroups.overview import Selection
from fairvis.subgroups.search.dimensions import DEFAULT_DEPTH


@dataclass(frozen=True)
class Target:
    """A gap to explain. `finding` is the one that was clicked, which says where it was found."""

    subgroup: Subgroup
    reference: Reference | Cluster = REST
    finding: Finding[Any] | None = None


@dataclass
class Focus:
    """What is being looked at. It points into one population, and is reset with it."""

    metric: str | None = None
    clusters: int | None = None
    pinned: Subgroup | None = None
    target: Target | None = None
    selection: Selection | None = None
    min_size: int = 1
    shows_list: bool = False
    shows_similar: bool = False
    search_depth: int = DEFAULT_DEPTH
    searches_features: bool = False
