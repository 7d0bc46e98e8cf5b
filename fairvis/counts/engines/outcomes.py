"""Roles on an engine: each column is read on its listing, and the readings are counted together."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairvis.core.arrays import Flags, Floats, Ints
from fairvis.core.errors import InputError
from fairvis.core.roles import Roles
from fairvis.core.text import quoted
from fairvis.core.wording import Wording
from fairvis.counts.engines.columns import Columns
from fairvis.counts.engines.engine import ROWS
from fairvis.counts.engines.listing import Listing
from fairvis.counts.engines.persons import PersonIds, find_person_ids
from fairvis.counts.engines.sql import EVERY_ROW, SIDE, Scope, all_of, constant, floats, when
from fairvis.tables import direction, exclusions
from fairvis.tables.admission import Admitted, Readings, admit, truth_codes
from fairvis.tables.aggregates import NO, as_split, read_counts, read_weights
from fairvis.tables.answers import Answers, only_labelled_decision
from fairvis.tables.columns import as_numbers
from fairvis.tables.distinct import distinct_of
from fairvis.tables.labels import LabelTable
from fairvis.tables.limits import MAX_GROUPS
from fairvis.tables.population import RowCounts
from fairvis.tables.prepare import read_decision, read_filters, read_truth


@dataclass(frozen=True, eq=False)
class Outcomes:
    """The analysed rows, with expressions for a row's `Outcome` and its survey weight.

    `ids` are those of people, if they repeat. `left_out` are the rows with no answer to analyse,
    as a `Population` has them.
    """

    scope: Scope
    roles: Roles
    outcome: str
    weight: str | None
    admitted: Admitted
    ids: PersonIds | None
    left_out: "Outcomes | None" = None


@dataclass(frozen=True, eq=False)
class _Sorted:
    """A column's values in classes that say the same. No listing means the side of a split row."""

    listing: Listing | None
    classes: Ints

    def sql(self, results: Ints | Flags) -> str:
        if self.listing is None:
            return when(f"{SIDE} = 1", f"{int(results[1])}", f"{int(results[0])}")
        return self.listing.lookup(results)


@dataclass(frozen=True, eq=False)
class _Joint:
    """The combinations of classes that occur, with an example value of each class."""

    examples: Mapping[_Sorted, Ints]
    people: Floats

    def flags(self, column: _Sorted, flags: Mapping[str, Flags]) -> dict[str, Flags]:
        return {reason: each[self.examples[column]] for reason, each in flags.items()}

    def answers(self, column: _Sorted, answers: Answers) -> Answers:
        is_yes = answers.is_yes[self.examples[column]]
        return replace(answers, is_yes=is_yes, left_out=self.flags(column, answers.left_out))

    def where(self, chosen: Flags) -> str:
        """Every reason to leave a row out lies in one column, so each is tested by itself."""
        tests = []
        for column, examples in self.examples.items():
            classes = column.classes[examples]
            if len(out := np.setdiff1d(classes, classes[chosen])):
                tests.append(f"{column.sql(np.isin(column.classes, out))} = 0")
        return all_of(tests)


def read_outcomes(columns: Columns, asked: Roles, wording: Wording) -> Outcomes:
    found = direction.directed(asked, wording)
    scope = _with_sizes(columns, asked)
    found = replace(found, roles=as_split(found.roles))
    if direction.label_needs_checking(asked):
        found = _with_label_checked(columns, scope, found, asked)
    roles, wording = found.roles, found.wording
    weighing, weight, has_weight = _weights(columns, scope, roles)
    filters = {}
    for name in (name for name, values in roles.where.items() if values):
        listing = columns.listing(scope, name)
        reasons = read_filters(listing.typed.to_frame(), roles)
        filters[_sorted(listing, *reasons.values())] = reasons
    deciding, decision = _decision(columns, scope, roles)
    labelling, truth = (None, None) if roles.label is None else _truth(columns, scope, roles)

    joint = _count_together(scope, [*filters, *filter(None, (deciding, labelling, weighing))])
    is_yes = deciding.sql(decision.is_yes)
    label = "0"
    if labelling and truth:
        label = labelling.sql(truth_codes(truth))
        both = joint.answers(labelling, truth), joint.answers(deciding, decision)
        if (known := only_labelled_decision(*both, joint.people)) is not None:
            label = when(f"{is_yes} = {known:d}", label, "0")
    kind = f"2 * {is_yes} + {when(f'{label} > 0', '1', '0')}"
    ids = find_person_ids(columns.engine, asked)
    readings = Readings(
        row_numbers=pd.RangeIndex(len(joint.people)),
        count=joint.people,
        filters={k: v for c, each in filters.items() for k, v in joint.flags(c, each).items()},
        decision=joint.answers(deciding, decision),
        truth=joint.answers(labelling, truth) if labelling and truth else None,
        has_weight=has_weight[joint.examples[weighing]] if weighing else None,
        has_repeats=ids is not None,
        extra_rows=lambda _: {},
        by_group=lambda _, staying: _label_tables(
            columns, replace(scope, kept=joint.where(staying)), roles, kind
        ),
    )
    admitted = admit(readings, roles, wording)
    admitted = replace(admitted, changes=(*found.changes, *admitted.changes))
    has_people = EVERY_ROW if roles.count is None else f"{scope.size} > 0"
    kept = all_of([joint.where(admitted.kept), has_people])
    left_out = None
    if size := round(float(joint.people[admitted.absent].sum())):
        is_wanted = exclusions.remaining(readings.filters, len(joint.people))
        wanted = joint.where(
            is_wanted & (True if readings.has_weight is None else readings.has_weight)
        )
        absent = replace(scope, kept=all_of([wanted, has_people, f"NOT ({kept})"]))
        is_blank = deciding.sql(exclusions.blank_rows(decision.left_out, len(decision.is_yes)))
        counted = replace(admitted, rows=RowCounts(size, size, {}))
        left_out = Outcomes(absent, roles, f"{is_blank} + {label}", weight, counted, None)
    outcome = f"{is_yes} + {label}"
    return Outcomes(replace(scope, kept=kept), roles, outcome, weight, admitted, ids, left_out)


def _with_sizes(columns: Columns, roles: Roles) -> Scope:
    engine = columns.engine
    every_row = Scope(engine)

    def amount(name: str, option: str) -> str:
        listing = columns.listing(every_row, name)
        read_counts(listing.typed[listing.rows > 0], option)
        return listing.amount()

    if roles.selected is None:
        return every_row if roles.count is None else Scope(engine, amount(roles.count, "count"))
    yes = amount(roles.selected, "selected")
    if roles.not_selected is not None:
        no = amount(roles.not_selected, "not_selected")
    else:
        no = f"{amount(str(roles.count), 'count')} - {yes}"
        if engine.query(f"SELECT COUNT(*) AS n FROM {ROWS} WHERE {no} < 0")[0][0].as_py():
            raise InputError(
                f"In some rows, {quoted(roles.selected)} is more than {quoted(roles.count)}. "
                "Check that the two columns are the right way round.",
                option="selected",
            )
    return Scope(engine, when(f"{SIDE} = 1", yes, no), is_split=True)


def _weights(
    columns: Columns, scope: Scope, roles: Roles
) -> tuple[_Sorted | None, str | None, Flags]:
    if roles.weight is None:
        return None, None, np.zeros(0, dtype=bool)
    listing = columns.listing(scope, roles.weight)
    has_weight = read_weights(listing.typed) > 0
    greatest = float(np.max(as_numbers(listing.typed)[has_weight], initial=0)) or 1.0
    weight = f"({listing.amount()} / {constant(scope.engine, greatest)})"
    return _sorted(listing, has_weight), weight, has_weight


def _decision(columns: Columns, scope: Scope, roles: Roles) -> tuple[_Sorted, Answers]:
    if scope.is_split:
        sides = pd.DataFrame({roles.decision: [NO, *roles.positive]})
        return _Sorted(None, np.arange(2)), read_decision(sides, roles, None)
    listing = columns.listing(scope, roles.decision or roles.protected[0])
    answers = read_decision(listing.typed.to_frame(), roles, listing.people)
    return _sorted(listing, answers.is_yes, *answers.left_out.values()), answers


def _truth(columns: Columns, scope: Scope, roles: Roles) -> tuple[_Sorted, Answers]:
    listing = columns.listing(scope, str(roles.label))
    truth = read_truth(listing.typed.to_frame(), roles, listing.people)
    return _sorted(listing, truth.is_yes, *truth.left_out.values()), truth


def _with_label_checked(
    columns: Columns, scope: Scope, found: direction.Directed, asked: Roles
) -> direction.Directed:
    deciding, decision = _decision(columns, scope, found.roles)
    labelling, truth = _truth(columns, scope, found.roles)
    joint = _count_together(scope, [deciding, labelling])
    both = joint.answers(deciding, decision), joint.answers(labelling, truth)
    people = direction.labelled_people(*both, joint.people)
    return direction.with_label_checked(found, asked, truth, people)


def _sorted(listing: Listing, *flags: Flags) -> _Sorted:
    return _Sorted(listing, np.unique(np.column_stack(flags), axis=0, return_inverse=True)[1])


def _count_together(scope: Scope, columns: Sequence[_Sorted]) -> _Joint:
    found = scope.grouped([each.sql(each.classes) for each in columns], [("SUM", scope.size)])
    examples = {
        each: np.unique(each.classes, return_index=True)[1][found[at].to_numpy()]
        for at, each in enumerate(columns)
    }
    return _Joint(examples, floats(found[len(columns)]))


def _label_tables(columns: Columns, scope: Scope, roles: Roles, kind: str) -> Iterator[LabelTable]:
    for name in roles.protected:
        listing = columns.listing(scope, name)
        seen = distinct_of(listing.typed)
        if (size := len(seen.values)) <= MAX_GROUPS and not listing.is_binned:
            cell = f"4 * {listing.lookup(seen.of_row.astype(np.intp) % size)} + {kind}"
            cells, people = scope.grouped([cell], [("SUM", scope.size)], scope.kept).columns
            yield (
                seen.values,
                np.bincount(floats(cells).astype(int), floats(people), size * 4) * 1.0,
            )
