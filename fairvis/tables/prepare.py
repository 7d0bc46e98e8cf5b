"""Applying roles to a table."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fairvis.core.arrays import Flags, Floats
from fairvis.core.roles import Roles
from fairvis.core.wording import Wording
from fairvis.tables import direction, exclusions, labels
from fairvis.tables.admission import Readings, admit
from fairvis.tables.ages import with_ages
from fairvis.tables.aggregates import read_counts, read_weights, split_selected
from fairvis.tables.answers import Answers, answers_from_score, answers_from_values
from fairvis.tables.columns import find_column
from fairvis.tables.estimated import share_out
from fairvis.tables.group_checks import with_groups_checked
from fairvis.tables.person_ids import find_persons
from fairvis.tables.phrases import Phrases
from fairvis.tables.population import Population
from fairvis.tables.published.cells import with_plain_counts
from fairvis.tables.published.margins import Once, counted_once
from fairvis.tables.published.reshaping import ALL
from fairvis.tables.table import Table, without_warnings
from fairvis.tables.tasks import check_task, task_of
from fairvis.tables.tasks.admission import admit_measured
from fairvis.tables.tasks.regression import read_amounts


def prepare(table: Table, roles: Roles, wording: Wording | None = None) -> Population:
    """The people to audit, or an error that says what is wrong with the roles."""
    roles = with_table_spelling(roles, list(table.frame.columns))
    roles.check()
    check_task(roles)
    table, roles = as_counts(table, roles)
    frame, found = with_direction(table.frame, roles, wording or Wording())
    roles, once = found.roles, each_person_once(replace(table, frame=frame), found.roles)
    changes = (*without_warnings(table.changes, once.totals), *once.changes, *found.changes)
    table = replace(table, frame=once.frame, changes=changes)
    population = _with_outcomes(table, roles, found.wording)
    population = replace(
        population, originals=table.originals, folds=table.folds, unfolded=table.unfolded
    )
    for name, columns in roles.estimated.items():
        population = share_out(population, name, columns)
    population = with_groups_checked(with_ages(population))
    if not once.apart:
        return population
    crossings = (_with_outcomes(Table(each), roles, found.wording) for each in once.crossings)
    return replace(population, apart=once.apart, crossings=tuple(crossings))


def as_counts(table: Table, roles: Roles) -> tuple[Table, Roles]:
    """A table of counts with plain numbers, and attributes for a column that stacks several."""
    if roles.count is None and roles.selected is None:
        return table, roles
    is_wanted = _wanted(table.frame, roles)
    protected: list[str] = []
    for name in roles.protected:
        given = (c for c in table.stacked.get(name, ()) if (table.frame[c][is_wanted] != ALL).any())
        protected += list(given) or [name]
    known, unknown = (
        {**{new: said[c] for c in said for new in table.stacked.get(c, ())}, **said}
        for said in (roles.known, roles.unknown)
    )
    roles = replace(roles, protected=tuple(dict.fromkeys(protected)), known=known, unknown=unknown)
    return with_plain_counts(table, roles, is_wanted), roles


def each_person_once(table: Table, roles: Roles) -> Once:
    if roles.count is None:
        return Once(table.frame)
    once = counted_once(table.frame, roles, _wanted(table.frame, roles), set(table.stacked))
    spent = [name for name in table.stacked if name in once.frame and name not in roles.where]
    return replace(once, frame=once.frame.drop(columns=spent))


def _wanted(frame: pd.DataFrame, roles: Roles) -> Flags:
    return exclusions.remaining(read_filters(frame, roles), len(frame))


def with_direction(
    frame: pd.DataFrame, roles: Roles, wording: Wording
) -> tuple[pd.DataFrame, direction.Directed]:
    """The rows, with any counts split into yes and no, and the roles with their direction."""
    found = direction.directed(roles, wording)
    frame, split = split_selected(frame, found.roles)
    found = replace(found, roles=split)
    if direction.label_needs_checking(roles):
        found = _with_label_checked(frame, found, roles)
    return frame, found


def with_table_spelling(roles: Roles, names: Sequence[str]) -> Roles:
    """The roles with each column named as the table names it. A missing one is an error."""

    def each(role: str, columns: Sequence[str], among: Sequence[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(find_column(among, column, role) for column in columns))

    found: dict[str, Any] = {
        role: find_column(names, column, role) for role, column in roles.outcome_columns.items()
    }
    found["id"] = roles.id and find_column(names, roles.id, "id")
    found["estimated"] = {name: each("estimated", c, names) for name, c in roles.estimated.items()}
    found["where"] = {find_column(names, c, "where"): v for c, v in roles.where.items()}
    used_up = {column for columns in found["estimated"].values() for column in columns}
    names = [*(name for name in names if name not in used_up), *roles.estimated]
    found["protected"] = each("protected", (*roles.protected, *roles.estimated), names)
    found["feature"] = each("feature", roles.feature, names)
    found["ignore"] = each("ignore", [c for c in roles.ignore if c not in used_up], names)
    for role in ("bands", "known", "unknown", "ordered"):
        found[role] = {find_column(names, c, role): v for c, v in getattr(roles, role).items()}
    return replace(roles, **found)


def read_decision(frame: pd.DataFrame, roles: Roles, count: Floats | None) -> Answers:
    if roles.decision is None:
        return Answers(np.zeros(len(frame), dtype=bool), {}, Phrases("", ""))
    if roles.score is not None and roles.threshold is not None:
        return answers_from_score(
            frame[roles.score],
            roles.threshold,
            known=roles.known.get(roles.score, ()),
            unknown=roles.unknown.get(roles.score, ()),
        )
    return answers_from_values(
        frame[str(roles.prediction)],
        count,
        yes=roles.positive,
        no=roles.negative,
        leave_out=roles.leave_out,
        option="positive",
        blank_reason="no decision",
    )


def read_truth(frame: pd.DataFrame, roles: Roles, count: Floats | None) -> Answers:
    return answers_from_values(
        frame[str(roles.label)],
        count,
        yes=roles.label_positive,
        option="label_positive",
        blank_reason="no label",
    )


def read_filters(frame: pd.DataFrame, roles: Roles) -> exclusions.Reasons:
    return {
        reason: rows
        for column, values in roles.where.items()
        if values and column in frame.columns
        for reason, rows in exclusions.filtered_out(frame[column], values).items()
    }


def _with_label_checked(
    frame: pd.DataFrame, found: direction.Directed, asked: Roles
) -> direction.Directed:
    roles = found.roles
    count = None if roles.count is None else read_counts(frame[roles.count])
    if roles.task is None:
        decision = read_decision(frame, roles, count)
    else:
        scores, _ = read_amounts(frame[str(roles.score)], roles, "score")
        is_high = scores > np.nanmean(scores)
        decision = Answers(is_high, {"no score": np.isnan(scores)}, Phrases("", ""))
    truth = read_truth(frame, roles, count)
    people = direction.labelled_people(decision, truth, count)
    return direction.with_label_checked(found, asked, truth, people)


def _with_outcomes(table: Table, roles: Roles, wording: Wording) -> Population:
    frame = table.frame
    count = None if roles.count is None else read_counts(frame[roles.count])
    weight = None if roles.weight is None else read_weights(frame[roles.weight])
    if (task := task_of(roles)) is not None:
        return admit_measured(
            table, roles, task, read_filters(frame, roles), count, weight, wording
        )
    people, persons = 1.0 if count is None else count, find_persons(frame, roles)
    readings = Readings(
        row_numbers=frame.index,
        count=count,
        filters=read_filters(frame, roles),
        decision=read_decision(frame, roles, count),
        truth=None if roles.label is None else read_truth(frame, roles, count),
        has_weight=None if weight is None else weight > 0,
        has_repeats=persons is not None,
        extra_rows=lambda staying: exclusions.extra_rows(frame, roles, staying),
        by_group=lambda kind, staying: labels.label_tables(
            frame.filter(roles.protected), kind, staying * people
        ),
        unreadable=table.unreadable,
    )
    admitted = admit(readings, roles, wording)
    kept = slice(None) if admitted.kept.all() else admitted.kept
    is_blank = exclusions.blank_rows(readings.decision.left_out, len(frame))
    population = Population(
        frame=frame.iloc[kept],
        roles=roles,
        wording=admitted.wording,
        outcome=admitted.outcome[kept],
        count=None if count is None else count[kept],
        weight=None if weight is None else weight[kept],
        rows=admitted.rows,
        row_changes=(*table.changes, *admitted.changes),
    ).beside(frame, admitted.absent, admitted.outcome // 2 * 2 + is_blank, count, weight)
    return population if persons is None else population.by_person(persons[0], persons[1][kept])
