"""What a data check is given, and what it answers."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from fairvis.core.findings import Finding
from fairvis.core.progress import Progress, unwatched
from fairvis.core.settings import Settings
from fairvis.core.slices import Slice
from fairvis.tables.population import Population

# Column → value → that group's share of the population that the data should resemble.
Shares = Mapping[str, Mapping[str, float]]


@dataclass(frozen=True, kw_only=True)
class Givens:
    """What only the user can know. `legitimate` columns may rightly bear on the outcome."""

    shares: Shares = field(default_factory=dict)
    legitimate: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Case:
    """`checks` is how many checks share the 5% risk of a false alarm."""

    population: Population
    settings: Settings = field(default_factory=Settings)
    givens: Givens = field(default_factory=Givens)
    progress: Progress = unwatched
    checks: int = 1

    def comparisons(self, made: int) -> int:
        """What the end of an interval that can accuse is corrected for."""
        settings = self.settings
        if settings.correction == "none":
            return settings.looks
        return math.ceil(max(made, 1) * self.checks * settings.looks / settings.risk_share - 1e-9)

    def pairs_among(self, attribute: str, groups: int) -> int:
        """A reference that the data chooses could have been any group, so every pair counts."""
        reference = self.settings.reference
        named = isinstance(reference, Slice) and self.population.find_slice(reference, "reference")
        if named and attribute in named:
            return max(groups - 1, 0)
        return groups * (groups - 1) // 2


class CannotRunError(Exception):
    """The data lacks something that a check needs. The message says what, and the way out."""


class Status(StrEnum):
    FOUND = "found"
    NOTHING_CONFIRMED = "nothing_confirmed"
    DESCRIBED = "described"
    NOT_RUN = "not_run"


@dataclass(frozen=True)
class Answer:
    """`quiet` is the result in words if no finding is confirmed."""

    findings: tuple[Finding[Any], ...]
    quiet: str
    notes: tuple[str, ...] = ()
    only_describes: bool = False


@dataclass(frozen=True, kw_only=True)
class Item:
    """One line of the checklist. If it did not run, `summary` is the reason."""

    code: str
    title: str
    question: str
    status: Status
    summary: str
    next_step: str = ""
    notes: tuple[str, ...] = ()
    findings: tuple[Finding[Any], ...] = ()
