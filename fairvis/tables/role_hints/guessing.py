"""A first answer to each question about a table, where its names and values give good evidence."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from fairvis.core.errors import InputError
from fairvis.core.roles import Roles
from fairvis.core.wording import Wording
from fairvis.tables.choices import apply_choices
from fairvis.tables.columns import as_categories, as_numbers
from fairvis.tables.direction import is_adverse
from fairvis.tables.hmda import HMDA_APPROVALS, is_hmda_action
from fairvis.tables.phrases import AFFIRMATIVE
from fairvis.tables.prepare import with_direction
from fairvis.tables.recipe import Recipe
from fairvis.tables.role_hints import vocabulary as v
from fairvis.tables.role_hints.counts import suggest_counts
from fairvis.tables.role_hints.decisions import (
    suggest_true,
    suggest_yes,
    with_decision,
    with_suggested_task,
)
from fairvis.tables.role_hints.glances import Glance, glances_at
from fairvis.tables.role_hints.outcomes import (
    Candidate,
    Kind,
    is_sum_of_money,
    likely_outcomes,
    sure_outcome,
)
from fairvis.tables.role_hints.outputs import suggest_outputs
from fairvis.tables.role_hints.people import describes_people, suggest_people
from fairvis.tables.spelling import key, words_in
from fairvis.tables.tasks.hints import suggest_by_names
from fairvis.tables.tasks.regression import REGRESSION
from fairvis.tables.tasks.score import SCORE
from fairvis.tables.tone import Tone, tone_of
from fairvis.tables.use_cases import (
    HIRING,
    LENDING,
    OTHER,
    PAY,
    RISK,
    UseCase,
    marked_use_case,
    use_case_of,
)


def suggest_recipe(frame: pd.DataFrame, use_case: str | None = None) -> Recipe:
    """What cannot be told is left empty. `use_case` is the user's word on what is audited."""
    named, counts = suggest_by_names(frame), suggest_counts(frame)
    people = suggest_people(frame.drop(columns=list(named.values()), errors="ignore"))
    recipe = apply_choices(Recipe(), people | (named or counts))
    roles = replace(recipe.roles, use_case=use_case)
    if roles.decision is None:
        roles = with_suggested_outcome(roles, frame)
    return replace(recipe, roles=replace(roles, use_case=suggest_use_case(roles, frame)))


def with_suggested_outcome(roles: Roles, frame: pd.DataFrame) -> Roles:
    """The roles with the outcome that their use case points to, or with none."""
    candidates = _candidates(roles, frame)
    roles = replace(roles.undecided(), task=None, adverse=False, favourable=False)
    roles = replace(roles, label=None, label_positive=(), ignore=())
    if (best := sure_outcome(candidates)) is None:
        return roles
    name = best.column.name
    roles = with_suggested_task(roles, frame, name)
    if best.kind in (Kind.PAY, Kind.PRICE, Kind.GAIN):
        roles = replace(roles.undecided(), task=REGRESSION.name, prediction=name)
    elif best.kind is Kind.DECISION and not roles.ordered.get(name):
        # Statuses that we cannot sort into yes and no are still no neutral classes.
        roles = with_decision(replace(roles, task=None), frame, name, "prediction")
    elif best.kind is Kind.SCORE and best.column.is_scale:
        roles = with_decision(replace(roles, task=None), frame, name, "score")
    labels = [c.column for c in candidates[1:] if c.kind is Kind.LABEL and c.column.is_yes_no]
    if roles.task is None and best.kind is not Kind.LABEL and labels:
        # The fullest name says most exactly what was to be predicted.
        label = max(labels, key=lambda column: len(column.words))
        roles = replace(roles, label=label.name, label_positive=suggest_yes(frame[label.name]))
    roles = with_suggested_direction(roles, frame)
    if roles.label is not None:
        roles = replace(roles, label_positive=suggest_true(frame[roles.label], roles))
    return replace(roles, ignore=suggest_outputs(list(frame.columns), roles))


def likely_columns(roles: Roles, frame: pd.DataFrame) -> list[str]:
    """Those that could hold the outcome, the likeliest first."""
    return [each.column.name for each in _candidates(roles, frame)]


def _candidates(roles: Roles, frame: pd.DataFrame) -> list[Candidate]:
    """No column that describes people is among them."""
    taken = {*describes_people(frame), *roles.protected, roles.count, roles.weight}
    columns = [column for column in glances_at(frame) if column.name not in taken]
    chosen = roles.use_case and use_case_of(roles)
    return likely_outcomes(columns, list(frame.columns), chosen or None)


def suggest_use_case(roles: Roles, frame: pd.DataFrame) -> str:
    """Going by the outcome, and otherwise by the other columns."""
    return roles.use_case or _use_case(roles, frame).name


def with_suggested_direction(roles: Roles, frame: pd.DataFrame) -> Roles:
    """The roles with their direction said, if it is certain and nobody has said it."""
    if roles.adverse or roles.favourable or roles.decision not in frame:
        return roles
    asking = replace(roles, use_case=OTHER.name)
    by_words = is_adverse(asking)
    if by_words is not None and (roles.label is None or not direction_question(asking, frame)):
        return replace(roles, adverse=by_words)
    tone = _known_tone(roles, frame)
    return replace(roles, adverse=tone is Tone.BAD, favourable=tone is Tone.GOOD)


def direction_question(roles: Roles, frame: pd.DataFrame) -> InputError | None:
    """What an audit with these roles would ask about their direction."""
    if roles.score is not None and roles.threshold is None and roles.task is None:
        roles = replace(roles, task=SCORE.name)
    try:
        with_direction(frame, roles, Wording())
    except InputError as error:
        return error if "favourable" in error.options else None
    return None


def _use_case(roles: Roles, frame: pd.DataFrame) -> UseCase:
    words = set(words_in(" ".join([roles.decision or "", *roles.positive])))
    marked = marked_use_case([*frame.columns, *roles.positive])
    if roles.task == REGRESSION.name and words & (v.PAY_WORDS | {"hourly"}):
        return PAY
    is_score = roles.score is not None or bool(words & (v.SCORE_WORDS | {"out", "prediction"}))
    if is_score and (words & {"risk", "fraud", "recid"} or _is_about_crime(frame)):
        return RISK
    if words & {"hired", "hire", "appointed", "call", "callback", "interview", "shortlisted"}:
        return HIRING
    return OTHER if marked is PAY and roles.decision is not None else marked


def _known_tone(roles: Roles, frame: pd.DataFrame) -> Tone:
    """What the rest of the table says of an outcome whose own words leave the direction open."""
    name, field = str(roles.decision), _field(roles, frame)
    words, yes = set(words_in(name)), set(map(key, roles.positive))
    is_plain = tone_of(name) is Tone.SILENT
    if roles.task == REGRESSION.name:
        kind = next(iter(likely_outcomes([Glance(frame[name])], list(frame.columns))), None)
        if kind is not None and kind.kind is Kind.PRICE and kind.weight > 3:
            return Tone.BAD
        is_income = kind is not None and kind.kind in (Kind.PAY, Kind.GAIN) and kind.weight >= 2
        return Tone.GOOD if is_income and is_plain else Tone.SILENT
    if twin := next(
        (tone for value in _twin_values(roles, frame) if (tone := _income(value))), None
    ):
        return twin if _predicts_label(roles, frame) else Tone.SILENT
    if any(map(is_sum_of_money, roles.positive)):
        return Tone.GOOD if words & {"column", "income", "salary", "class"} else Tone.SILENT
    if _is_about_crime(frame) and (roles.score is not None or yes <= AFFIRMATIVE):
        is_predicted = words & v.DECISION_WORDS and _rises_with_priors(roles, frame)
        is_risk = words & {"risk", "decile"} or is_predicted
        return Tone.BAD if is_risk else Tone.SILENT
    if roles.score is not None:
        is_merit = field is HIRING and words & {"score", *v.TOTAL_WORDS}
        is_credit = words & {"credit", "fico"} and "score" in words
        return Tone.GOOD if is_plain and (is_merit or is_credit) else Tone.SILENT
    if is_hmda_action(name) and field is LENDING and yes and yes <= HMDA_APPROVALS:
        return Tone.GOOD
    if field in (HIRING, LENDING) and is_plain and yes and yes <= AFFIRMATIVE:
        # As a lender's status or prediction, 1 is as often a default as an approval.
        is_granted = words <= {"final", "decision", "call", "card", "loan"}
        is_status = "1" not in yes and words <= v.WEAK_DECISION_WORDS | v.CASE_WORDS | {"outcome"}
        return Tone.GOOD if is_granted or is_status else Tone.SILENT
    return Tone.SILENT


def _field(roles: Roles, frame: pd.DataFrame) -> UseCase:
    return use_case_of(roles) if roles.use_case else _use_case(roles, frame)


def _is_about_crime(frame: pd.DataFrame) -> bool:
    return sum(not v.JUSTICE_WORDS.isdisjoint(words_in(name)) for name in frame.columns) >= 2


def _rises_with_priors(roles: Roles, frame: pd.DataFrame) -> bool:
    """Whatever is far likelier for people with a record is no favour."""
    record = next((c for c in frame.columns if {"priors", "prior"} & set(words_in(c))), None)
    if record is None:
        return False
    decision, priors = (pd.Series(as_numbers(frame[c])) for c in (roles.decision, record))
    is_usable = len(frame) >= 200 and decision.nunique() > 1 and priors.nunique() > 1
    return is_usable and bool(decision.corr(priors) > 0.25)


def _predicts_label(roles: Roles, frame: pd.DataFrame) -> bool:
    decision, label = (pd.Series(as_numbers(frame[c])) for c in (roles.decision, roles.label))
    is_usable = decision.nunique() > 1 and label.nunique() > 1 and roles.label_positive == ("1",)
    return is_usable and bool(decision.corr(label) > 0.25)


def _income(value: str) -> Tone | None:
    if is_sum_of_money(value.replace("<", ">")):
        return Tone.GOOD if value.startswith(">") else Tone.BAD
    return None


def _twin_values(roles: Roles, frame: pd.DataFrame) -> Iterator[str]:
    """What a column that repeats the label calls its yes: `class` 1 may be `salary` "<=50K"."""
    if roles.label not in frame:
        return
    truth = as_categories(frame[roles.label])
    is_yes = truth.rows_with(map(truth.find, roles.label_positive))
    for name in frame.columns:
        if frame[name].nunique() == 2:
            twin = as_categories(frame[name])
            values = enumerate(twin.values)
            yield from (each for code, each in values if np.array_equal(twin.codes == code, is_yes))
