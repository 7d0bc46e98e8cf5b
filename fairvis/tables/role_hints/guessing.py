"""A first guess at every role of a table that nobody has described yet."""

from collections.abc import Iterator
from dataclasses import replace
from string import digits
from typing import Any

import numpy as np
import pandas as pd

from fairvis.core.errors import InputError
from fairvis.core.roles import Roles
from fairvis.core.wording import Wording
from fairvis.tables import kinds
from fairvis.tables.columns import as_categories, as_numbers, is_numeric
from fairvis.tables.direction import is_adverse
from fairvis.tables.phrases import BAD_THINGS_DONE, GOOD_THINGS_DONE
from fairvis.tables.prepare import with_direction
from fairvis.tables.role_hints.decisions import suggest_true, suggest_yes, with_suggested_task
from fairvis.tables.role_hints.glances import FEW, Glance, first_of, glances_at
from fairvis.tables.role_hints.outputs import suggest_outputs
from fairvis.tables.role_hints.people import protected_among
from fairvis.tables.role_hints.vocabulary import (
    COUNT_WORDS,
    DECISION_WORDS,
    JUSTICE_WORDS,
    RESULT_WORDS,
    SCORE_WORDS,
    TRUTH_WORDS,
    WEAK_DECISION_WORDS,
    tone_of,
)
from fairvis.tables.spelling import words_in
from fairvis.tables.tasks.hints import AMOUNT_WORDS, suggest_by_names
from fairvis.tables.tone import Tone, tone_of_answers


def suggest_roles(frame: pd.DataFrame) -> Roles:
    """A best guess from names and values. What cannot be guessed is left empty."""
    columns = glances_at(frame)
    protected = protected_among([column for column in columns if not column.is_ticked])
    others = [column for column in columns if column.name not in protected]
    count = first_of(
        c
        for c in others
        if c.words and c.words <= COUNT_WORDS | {"number", "of", "num"} and _is_count(c)
    )
    others = [column for column in others if column is not count]
    roles = Roles(protected=protected, count=count.name if count else None)

    named: dict[str, Any] = suggest_by_names(frame)
    if named:
        return Roles(protected=tuple(c for c in protected if c not in named.values()), **named)
    if totals := _totals(others, count):
        return replace(roles, **totals)
    decision = _decision(others)
    decision = decision or first_of(
        c for c in others if c.words & AMOUNT_WORDS and c.distinct > FEW and c.is_scale
    )
    if decision is None:
        return roles
    roles = with_suggested_task(roles, frame, decision.name)
    if roles.task is not None:
        return replace(roles, ignore=suggest_outputs(list(frame.columns), roles))
    label = _label([column for column in others if column is not decision])
    if label is not None:
        roles = replace(roles, label=label.name, label_positive=suggest_yes(frame[label.name]))
    roles = replace(roles, adverse=_is_adverse(roles, decision, label, columns, frame))
    if label is not None:
        roles = replace(roles, label_positive=suggest_true(frame[label.name], roles))
    return replace(roles, ignore=suggest_outputs(list(frame.columns), roles))


def _is_count(column: Glance) -> bool:
    numbers = as_numbers(column.cells)
    return bool(((numbers >= 0) & (numbers % 1 == 0)).all())


def _totals(columns: list[Glance], count: Glance | None) -> dict[str, Any]:
    """The roles in a table of how many applied and how many were selected."""
    tallies = [c for c in columns if is_numeric(c.cells) and _is_count(c) and c.cells.max() > 2]
    yes = first_of(
        c for c in tallies if tone_of(c.name) > 0 or c.words & {"hires", "selections", "offers"}
    )
    no = first_of(c for c in tallies if tone_of(c.name) < 0)
    if yes and count and (yes.cells <= count.cells).all():
        return {"selected": yes.name}
    return {"selected": yes.name, "not_selected": no.name, "count": None} if yes and no else {}


def _decision(columns: list[Glance]) -> Glance | None:
    def merit(column: Glance) -> int:
        has_few = 2 <= len(column.answers) <= FEW or column.is_ticked
        if column.words & DECISION_WORDS and (has_few or column.is_scale):
            return 6
        if has_few and column.words & (GOOD_THINGS_DONE | BAD_THINGS_DONE):
            return 5
        if has_few and any(
            set(words_in(v)) & (GOOD_THINGS_DONE | BAD_THINGS_DONE) for v in column.answers
        ):
            return 4
        if (
            has_few
            and column.words & WEAK_DECISION_WORDS
            and not column.words & {"marital", "employment"}
        ):
            return 3
        if column.is_scale and column.words & SCORE_WORDS and not kinds.is_code(column.name):
            return 2
        # Data sets put the outcome last.
        return int(column is columns[-1] and (column.is_binary or _may_be_result(column)))

    # Among equals the plainest name wins: `score` over `credit_score`.
    best = max(columns, key=lambda column: (merit(column), -len(column.words)), default=None)
    return best if best is not None and merit(best) else None


def _may_be_result(column: Glance) -> bool:
    """Numbers named like a result, or by a symbol such as `y`. Hours or years describe people."""
    is_symbol = len(column.name.rstrip(digits)) <= 1
    return column.is_scale and (is_symbol or bool(column.words & RESULT_WORDS))


def _label(columns: list[Glance]) -> Glance | None:
    named = [
        c
        for c in columns
        if (c.is_binary or c.is_ticked)
        and c.words & TRUTH_WORDS
        and not c.words & {"race", "sex", "ethnicity"}
    ]
    return named[-1] if named else None


def _is_adverse(
    roles: Roles, decision: Glance, label: Glance | None, columns: list[Glance], frame: pd.DataFrame
) -> bool:
    """False also where the words leave it open, so that it is asked."""
    own = tone_of_answers(decision.name, roles.positive) if roles.positive else Tone.SILENT
    if own is Tone.GOOD:
        return False
    if (by_words := is_adverse(roles)) is not False:
        return bool(by_words) and _is_borne_out(roles, frame)
    clues = [*roles.positive, decision.name]
    if label is not None:
        clues += [*roles.label_positive, label.name, *_twin_values(label, roles, columns)]
    tone = next((tone for clue in clues if (tone := tone_of(clue))), 0)
    return tone < 0 if tone else sum(bool(column.words & JUSTICE_WORDS) for column in columns) >= 2


def _is_borne_out(roles: Roles, frame: pd.DataFrame) -> bool:
    """A direction that rests on the label's words needs the decision to predict that label."""
    try:
        with_direction(frame, roles, Wording())
    except InputError as error:
        return "favourable" not in error.options
    return True


def _twin_values(label: Glance, roles: Roles, columns: list[Glance]) -> Iterator[str]:
    """What a column that repeats the label calls its yes: `class` 1 may be `salary` "<=50K"."""
    truth = as_categories(label.cells)
    is_yes = truth.rows_with(map(truth.find, roles.label_positive))
    for column in columns:
        if column.is_binary and column is not label:
            twin = as_categories(column.cells)
            yield from (
                v
                for code, v in enumerate(twin.values)
                if np.array_equal(twin.codes == code, is_yes)
            )
