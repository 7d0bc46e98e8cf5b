"""What follows from choosing the decision's column: its kind, its yes and its cut-off."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fairvis.core.roles import Roles
from fairvis.tables.columns import as_numbers
from fairvis.tables.direction import label_opposes
from fairvis.tables.hmda import HMDA_APPROVALS, hmda_actions
from fairvis.tables.phrases import AFFIRMATIVE
from fairvis.tables.role_hints.glances import FEW, Glance
from fairvis.tables.role_hints.vocabulary import PLACE_WORDS, SCORE_WORDS, tone_of
from fairvis.tables.spelling import key, words_in
from fairvis.tables.tasks import OPTIONAL_ROLES, TASKS
from fairvis.tables.tasks.hints import suggest_task, suggest_tiers
from fairvis.tables.tasks.multiclass import MULTICLASS
from fairvis.tables.tasks.ranking import RANKING
from fairvis.tables.tasks.regression import REGRESSION
from fairvis.tables.tasks.score import SCORE


def with_suggested_task(roles: Roles, frame: pd.DataFrame, name: str | None) -> Roles:
    """The roles with this column as the outcome, of the kind that it looks like."""
    task = roles.task
    if name is not None and task in (None, REGRESSION.name, MULTICLASS.name):
        cells = frame[name]
        task = suggest_task(cells, Glance(cells).answers, bool(suggest_yes(cells)))
        # Someone who chose amounts, and now another column of numbers, still means amounts.
        task = roles.task if roles.task == REGRESSION.name and Glance(cells).is_scale else task
    return with_task(roles, frame, task, name) if name else roles.undecided()


def with_task(
    roles: Roles, frame: pd.DataFrame, task: str | None, name: str | None = None
) -> Roles:
    """The roles for another kind of outcome, without the answers that it has no use for."""
    name, before = name or roles.decision, roles
    name = name if name in frame else None
    if roles.task == MULTICLASS.name:
        roles = replace(
            roles, ordered={c: v for c, v in roles.ordered.items() if c != roles.decision}
        )
    roles = replace(roles, task=task, label=None if roles.label == name else roles.label)
    if task is None:
        roles = replace(roles, query=None, top=None, speaker=None)
        if before.task is not None and roles.label in frame:
            roles = replace(roles, label_positive=suggest_yes(frame[roles.label]))
        return with_decision(roles, frame, name)
    unused: dict[str, Any] = {
        role: getattr(Roles(), role) for role in OPTIONAL_ROLES if role not in TASKS[task].takes
    }
    column = "prediction" if "prediction" in TASKS[task].takes else "score"
    if task == RANKING.name and name and not PLACE_WORDS.isdisjoint(words_in(name)):
        column = "rank"
    if task == SCORE.name and roles.label in frame and not roles.label_positive:
        roles = replace(roles, label_positive=suggest_yes(frame[roles.label]))
    unused[column] = name
    roles = replace(roles.undecided(), **unused)
    if task != MULTICLASS.name or name is None:
        return roles
    tiers = suggest_tiers(Glance(frame[name]).answers)
    ordered = {**roles.ordered, name: tiers} if tiers else roles.ordered
    return replace(roles, ordered=ordered, adverse=roles.adverse and bool(tiers))


def with_decision(
    roles: Roles, frame: pd.DataFrame, name: str | None, kind: str | None = None
) -> Roles:
    """The roles with this column as the `kind` of decision given, or the kind it looks like."""
    roles = roles.undecided()
    if name is None:
        return roles
    column = Glance(frame[name])
    is_score = column.is_scale and (column.distinct > FEW or bool(column.words & SCORE_WORDS))
    if kind == "selected":
        return replace(roles, selected=name)
    if kind == "score" or (kind is None and is_score):
        return replace(roles, score=name, threshold=suggest_threshold(frame[name]))
    return replace(roles, prediction=name, positive=suggest_yes(frame[name]))


def suggest_yes(cells: pd.Series) -> tuple[str, ...]:
    """The values that most likely mean yes."""
    column = Glance(cells)
    if column.is_ticked:
        return tuple(column.answers)
    if actions := hmda_actions(column.name, column.answers):
        return tuple(sorted(HMDA_APPROVALS & actions.keys()))
    # Among many numbers, 1 is an amount like any other.
    answers = [] if column.is_scale and column.distinct > FEW else column.answers
    for found in (
        [value for value in answers if key(value) in AFFIRMATIVE],
        [value for value in answers if tone_of(value) > 0],
        [value for value in answers if key(value) in ("high", "medium", "positive")],
        [value for value in answers if tone_of(value) < 0],
    ):
        if 0 < len(found) < len(answers):
            return tuple(found)
    return ()


def suggest_true(cells: pd.Series, roles: Roles) -> tuple[str, ...]:
    """The labels that a yes would have been right for: no default, if yes is an approval."""
    yes = suggest_yes(cells)
    if not label_opposes(replace(roles, label=str(cells.name), label_positive=yes)):
        return yes
    column = Glance(cells)
    return ("",) if column.is_ticked else tuple(v for v in column.answers if v not in yes)


def suggest_threshold(cells: pd.Series) -> float:
    """The middle of a scale that starts near zero, the top ten of a ranking, or else the median."""
    scores = as_numbers(cells)
    if np.isnan(scores).all():
        return 0.5
    lowest, highest = float(np.nanmin(scores)), float(np.nanmax(scores))
    if lowest >= 0 and highest <= 1:
        return 0.5
    if "rank" in words_in(str(cells.name)) and highest > 10:
        return 11
    top = next((top for top in (5, 10, 20, 100) if highest <= top), None)
    if top is not None and 0 <= lowest <= top / 10 + 1:
        return float(np.ceil(top / 2))
    return float(np.nanmedian(scores))
