"""One person's work on the page Language models."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from fairvis.governance.gate import GateRun
from fairvis.language.journal import Journal
from fairvis.language.runs import Run
from fairvis.views.jobs import Job


@dataclass(frozen=True)
class LanguageWork:
    """`form` holds what was typed, a key included, and so is never written anywhere.

    `run` is the one shown, and `evidence` those that the gate and the reports draw on. `journals`
    hold the replies of unfinished runs, by the fingerprint of their access.
    """

    form: Mapping[str, Any] = field(default_factory=dict, repr=False)
    job: Job[Run] | None = None
    journals: Mapping[str, Journal] = field(default_factory=dict)
    run: Run | None = None
    last: Run | None = None
    evidence: tuple[Run, ...] = ()
    gate: GateRun | None = None
