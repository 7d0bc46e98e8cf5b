"""The tests of a model that someone has set up and run in the dashboard."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from fairvis.models.model import UnansweredError
from fairvis.probes.outcome import Outcome
from fairvis.views.jobs import Job


@dataclass(frozen=True, eq=False)
class Run:
    """`subject` is the people, the model and the settings that the test was run on."""

    subject: tuple[object, ...]
    choices: Mapping[str, Any]
    job: Job[Outcome | UnansweredError]


@dataclass(frozen=True)
class Testing:
    """`choices` and `runs` are kept for each test, by its name."""

    part: str = "tests"
    test: str = "flip"
    choices: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    runs: Mapping[str, Run] = field(default_factory=dict)
    first_pair: int = 0

    def outcomes(self, subject: tuple[object, ...]) -> tuple[Outcome, ...]:
        """The latest of each test that has finished on this very subject."""
        results = (run.job.result for run in self.runs.values() if run.subject == subject)
        return tuple(result for result in results if isinstance(result, Outcome))
