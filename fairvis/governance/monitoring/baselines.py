"""What later windows are compared with: the first full window, or a saved run."""

from dataclasses import dataclass
from datetime import date

from fairvis.core.errors import InputError
from fairvis.core.text import joined
from fairvis.governance.history import Run
from fairvis.governance.history.changes import Snapshot
from fairvis.governance.history.reopening import (
    findings_of,
    recipe_as_read,
    recipe_in,
    roles_that_differ,
    title_of,
)
from fairvis.governance.monitoring.windows import Span
from fairvis.governance.study import Study


@dataclass(frozen=True)
class Baseline:
    """`span` is its days, where they are known. `run` is the saved run that it came from."""

    snapshot: Snapshot
    span: Span | None
    run: Run | None = None
    is_same_data: bool = False

    def shares_people(self, span: Span) -> bool:
        return self.is_same_data if self.span is None else self.span.overlaps(span)

    def __str__(self) -> str:
        return str(self.span) if self.run is None else title_of(self.run)


def baseline_from(run: Run, study: Study) -> Baseline:
    """A run that measured something else is refused: any difference would pass for drift."""
    theirs, recipe = recipe_in(run), recipe_as_read(study)
    changed = ["roles, which it does not record"] if theirs is None else []
    if changed := changed or roles_that_differ(theirs or recipe, recipe):
        raise InputError(
            f"The baseline, {title_of(run)}, was made with other answers for {joined(changed)}, so "
            "it did not measure the same thing. Choose a run with the same roles, or leave the "
            "baseline out.",
            option="baseline",
        )
    span = None
    if windows := run.document.get("windows"):
        span = Span(*(date.fromisoformat(windows[-1][edge]) for edge in ("start", "end")))
    is_same_data = run.provenance.data_hash == study.provenance.data_hash
    return Baseline(Snapshot(findings_of(run)), span, run, is_same_data)
