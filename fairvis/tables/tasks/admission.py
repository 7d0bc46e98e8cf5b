"""The people of a task's audit: those who pass the filters, and have something to measure."""

from functools import partial

import numpy as np

from fairvis.core.arrays import Floats
from fairvis.core.roles import Roles
from fairvis.core.wording import Wording
from fairvis.tables import exclusions
from fairvis.tables.admission import weights_note
from fairvis.tables.person_ids import find_persons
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
    extra = partial(exclusions.extra_rows, frame, roles)
    reasons |= extra(staying)
    persons, changes = find_persons(frame, roles), []
    if weight is not None:
        reasons["no weight"] = ~(weight > 0)
        changes.append(weights_note(roles))
    kept, rows, left = exclusions.account(
        frame.index, reasons, count, table.unreadable, has_repeats=persons is not None
    )
    if "speaker" in task.takes:
        rows = TranscriptCounts(rows.read, rows.analysed, rows.excluded)
    measured = reading.measure(kept)
    absent = exclusions.absent_rows(kept, exclusions.unwanted_among(reasons, filters), extra, count)
    is_blank = exclusions.blank_rows(reading.left_out, len(frame)).astype(np.uint8)
    population = Population(
        frame=frame if kept.all() else frame.iloc[kept],
        roles=roles,
        wording=wording.filled_from(measured.wording),
        outcome=measured.outcome,
        measures=measured.measures,
        count=None if count is None else count[kept],
        weight=None if weight is None else weight[kept],
        rows=rows,
        row_changes=(*table.changes, *reading.changes, *changes, *measured.changes, *left),
    ).beside(frame, absent, is_blank, count, weight)
    return population if persons is None else population.by_person(persons[0], persons[1][kept])
