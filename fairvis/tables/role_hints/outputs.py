"""Columns that the system made, or that came after its decision."""

from collections.abc import Iterable

from fairvis.core.roles import Roles
from fairvis.tables.role_hints.vocabulary import (
    ACTS,
    DECISION_WORDS,
    SCORE_WORDS,
    TRUTH_WORDS,
    WEAK_DECISION_WORDS,
)
from fairvis.tables.spelling import words_in


def suggest_outputs(names: Iterable[str], roles: Roles) -> tuple[str, ...]:
    """Columns whose names suggest that the system made them, or that they came afterwards."""
    marks = {
        word for column in (roles.decision, roles.label) if column for word in words_in(column)
    }
    marks = marks & (SCORE_WORDS | DECISION_WORDS | ACTS | TRUTH_WORDS - {"class"}) | {
        "predicted",
        "prediction",
        "pred",
        "proba",
    }
    if len(words_in(roles.decision or "")) == 1:
        marks -= {"score", "rating", "grade"}
    taken = {*roles.protected, *roles.outcome_columns.values()}
    return tuple(name for name in names if name not in taken and marks & set(words_in(name)))


def is_named_as_output(name: str, roles: Roles) -> bool:
    """Whether a column is named as scores and outcomes are, or after one of this data's own."""
    own = (word for column in (roles.decision, roles.label) if column for word in words_in(column))
    return not {*DECISION_WORDS, *WEAK_DECISION_WORDS, *SCORE_WORDS, *TRUTH_WORDS, *own}.isdisjoint(
        words_in(name)
    )
