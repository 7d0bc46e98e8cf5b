"""What a test of a text system found, in the one shape that every front end shows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from fairvis.core.doubts import Doubt
from fairvis.core.findings import Finding
from fairvis.core.units import SHARE, Unit
from fairvis.language.runs import Run


@dataclass(frozen=True)
class Measure:
    """How to show one metric. `counts` is what its `n` counts, and `note` how to read it.

    Where findings are compared with no reference, their own values are drawn, beside `ideal`.
    """

    title: str
    unit: Unit = SHARE
    higher_is_worse: bool = True
    note: str = ""
    counts: str = "answer"
    ideal: float = 0.0


@dataclass(frozen=True, eq=False)
class Breakdown:
    """A table that is ready to read."""

    title: str
    frame: pd.DataFrame
    note: str = ""


@dataclass(frozen=True, kw_only=True, eq=False)
class Outcome:
    """`answer` opens with the sentence that sums it up. Every finding's metric has a measure.

    `doubts` could change a verdict. `warnings` are what the findings already allow for.
    """

    run: Run
    answer: tuple[str, ...]
    findings: tuple[Finding[Any], ...]
    measures: Mapping[str, Measure]
    breakdowns: tuple[Breakdown, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def findings_on(self, metric: str) -> list[Finding[Any]]:
        return [finding for finding in self.findings if finding.metric == metric]


@dataclass(frozen=True, kw_only=True)
class LanguageTest:
    """`name` is its command and its findings' `check`. `analyse` needs nothing but the run.

    A policy may rule on the `metrics`, with the `limits`: each has a value to start from.
    """

    name: str
    title: str
    asks: str
    analyse: Callable[[Run], Outcome]
    metrics: tuple[str, ...] = ()
    limits: Mapping[str, float] = field(default_factory=dict)
