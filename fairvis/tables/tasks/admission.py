"""The people of a task's audit: those who pass the filters, and have something to measure."""

from fairvis.core.arrays import Floats
from fairvis.core.roles import Roles
from fairvis.core.wording import Wording
from fairvis.tables import exclusions
from fairvis.tables.admission import weights_note
from fairvis.tables.population import Population, TranscriptCounts
from fairvis.tables.table import Table
from fairvis.tables.tasks.task import Task


def admit_measured(
    table: Table,
    roles: Roles,
    task: Task,
    filters: exclusions.Reasons,
    count: Floats | None,
    weight: Floats | None,
    wording: Wording,
) -> Population:
    frame = table.frame
    reading = task.read(frame, roles, count)
    reasons = {**filters, **reading.left_out}
    staying = exclusions.remaining(reasons, len(frame))
    repeats, changes = exclusions.repeated_people(frame, roles, staying)
    reasons |= repeats
    # In these, people are meant to have many rows, and the task says what its unit is.
    if not task.takes.isdisjoint(("query", "speaker")):
        changes = []
    if weight is not None:
        reasons["no weight"] = ~(weight > 0)
        changes.append(weights_note(roles))
    kept, rows, left = exclusions.account(frame.index, reasons, count, table.unreadable)
    if "speaker" in task.takes:
        rows = TranscriptCounts(rows.read, rows.analysed, rows.excluded)
    measured = reading.measure(kept)
    return Population(
        frame=frame if kept.all() else frame.iloc[kept],
        roles=roles,
        wording=wording.filled_from(measured.wording),
        outcome=measured.outcome,
        measures=measured.measures,
        count=None if count is None else count[kept],
        weight=None if weight is None else weight[kept],
        rows=rows,
        row_changes=(*table.changes, *reading.changes, *changes, *measured.changes, *left),
    )
