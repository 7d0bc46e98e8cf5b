"""Suggested answers to the Data page's questions. They are only ever shown, never assumed."""

from fairvis.tables.role_hints.decisions import (
    suggest_true,
    suggest_yes,
    with_decision,
    with_suggested_task,
    with_task,
)
from fairvis.tables.role_hints.guessing import (
    likely_columns,
    suggest_recipe,
    with_suggested_outcome,
)
from fairvis.tables.role_hints.outputs import is_named_as_output
from fairvis.tables.role_hints.people import suggest_ids
from fairvis.tables.role_hints.purpose import (
    direction_question,
    suggest_use_case,
    with_suggested_direction,
)

__all__ = [
    "direction_question",
    "is_named_as_output",
    "likely_columns",
    "suggest_ids",
    "suggest_recipe",
    "suggest_true",
    "suggest_use_case",
    "suggest_yes",
    "with_decision",
    "with_suggested_direction",
    "with_suggested_outcome",
    "with_suggested_task",
    "with_task",
]
