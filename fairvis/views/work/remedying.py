"""What the Alternatives page keeps in the workspace."""

from dataclasses import dataclass, field

from fairvis.remedies.question import Question
from fairvis.remedies.retraining import Retraining
from fairvis.views.jobs import Job


@dataclass(frozen=True)
class Remedying:
    """The `job` holds for the people and settings that it was `made_of`, and what was `asked`."""

    question: Question = field(default_factory=Question)
    job: Job[Retraining] | None = None
    made_of: tuple[object, ...] = ()
    asked: Question | None = None
    opened: str | None = None
    audited_metric: str | None = None
    clicks: int = 0

    def result_for(self, in_use: tuple[object, ...]) -> Retraining | None:
        """The models, if the people and settings behind them are among what is `in_use`."""
        is_current = all(each in in_use for each in self.made_of)
        return self.job.result if self.job is not None and is_current else None
