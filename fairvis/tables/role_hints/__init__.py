"""Suggested answers to the Data page's questions. They are only ever shown, never assumed."""

from fairvis.tables.role_hints.decisions import (
    suggest_true,
    suggest_yes,
    with_decision,
    with_suggested_task,
    with_task,
)
from fairvis.tables.role_hints.guessing import suggest_roles
from fairvis.tables.role_hints.outputs import is_named_as_output
from fairvis.tables.role_hints.people import suggest_ids, suggest_protected

__all__ = [
    "is_named_as_output",
    "suggest_ids",
    "suggest_protected",
    "suggest_roles",
    "suggest_true",
    "suggest_yes",
    "with_decision",
    "with_suggested_task",
    "with_task",
]
