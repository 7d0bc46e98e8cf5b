"""From what each row's cells say to its outcome, and to whether it is analysed.

In memory a row is a row of the table. For an engine it stands for all the rows that say the same.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairvis.core.arrays import Flags, Floats, Ints
from fairvis.core.outcomes import Outcome
from fairvis.core.roles import Roles
from fairvis.core.text import quoted
from fairvis.core.wording import Wording
from fairvis.tables import exclusions, labels
from fairvis.tables.answers import Answers, where_known
from fairvis.tables.exclusions import Reasons
from fairvis.tables.labels import LabelTable
from fairvis.tables.population import RowCounts
from fairvis.tables.table import Change


@dataclass(frozen=True, kw_only=True, eq=False)
class Readings:
    """Two questions need more than a row's own cells. Each is asked about the rows still in.

    `extra_rows` leaves out all but one of each person's, if that was asked for. `by_group` is also
    given each row's kind, as a `LabelTable` has them, and makes one for each protected column.
    """

    row_numbers: pd.Index
    count: Floats | None
    filters: Reasons
    decision: Answers
    truth: Answers | None
    has_weight: Flags | None
    has_repeats: bool
    extra_rows: Callable[[Flags], Reasons]
    by_group: Callable[[Ints, Flags], Iterable[LabelTable]]
    unreadable: int = 0


@dataclass(frozen=True, eq=False)
class Admitted:
    """`outcome` is for every row, kept or not. The `absent` were left out for want of an answer."""

    kept: Flags
    absent: Flags
    outcome: Ints
    rows: RowCounts
    wording: Wording
    changes: tuple[Change, ...]


def admit(readings: Readings, roles: Roles, wording: Wording) -> Admitted:
    decision, truth, count = readings.decision, readings.truth, readings.count
    size = len(readings.row_numbers)
    reasons = {**readings.filters, **decision.left_out}
    reasons |= readings.extra_rows(exclusions.remaining(reasons, size))
    changes = [*decision.changes]
    if readings.has_weight is not None:
        reasons["no weight"] = ~readings.has_weight
        changes.append(weights_note(roles))
    outcome = decision.is_yes.astype(np.uint8)
    wording = wording.filled_from(Wording(yes=decision.phrases.yes, no=decision.phrases.no))

    if truth is not None:
        truth = where_known(truth, decision, count)
        wording = wording.filled_from(Wording(true=truth.phrases.yes, false=truth.phrases.no))
        has_truth = exclusions.remaining(truth.left_out, size)
        outcome += truth_codes(truth)
        selective = None
        if not has_truth.all():
            kind, staying = decision.is_yes * 2 + has_truth, exclusions.remaining(reasons, size)
            overall = np.bincount(kind, staying * (1.0 if count is None else count), 4)
            selective = labels.selective_labels(
                str(roles.label), overall.astype(float), readings.by_group(kind, staying), wording
            )
        reasons |= {} if selective else truth.left_out
        changes += [*truth.changes, *filter(None, [selective])]

    kept, rows, left = exclusions.account(
        readings.row_numbers, reasons, count, readings.unreadable, has_repeats=readings.has_repeats
    )
    if truth is not None and roles.decision is not None:
        people = np.bincount(outcome[kept], None if count is None else count[kept], len(Outcome))
        changes += labels.constant_labels(roles, people.astype(float), wording)
    unwanted = exclusions.unwanted_among(reasons, readings.filters)
    absent = exclusions.absent_rows(kept, unwanted, readings.extra_rows, count)
    return Admitted(kept, absent, outcome, rows, wording, (*changes, *left))


def weights_note(roles: Roles) -> Change:
    return Change(
        f"Rates are weighted by {quoted(roles.weight)}, and intervals use the effective sample "
        "size. The counts beside them are of people in the file, unweighted."
    )


def truth_codes(truth: Answers) -> Ints:
    """What a label adds to the decision, 1 or 0, to make an `Outcome`."""
    no, step = (
        np.uint8(Outcome.TRUE_NEGATIVE),
        np.uint8(Outcome.FALSE_NEGATIVE - Outcome.TRUE_NEGATIVE),
    )
    return (no + step * truth.is_yes) * exclusions.remaining(truth.left_out, len(truth.is_yes))
