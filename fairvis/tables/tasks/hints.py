"""Which kind of outcome a column looks like. The answer is only ever shown, never assumed."""

from collections.abc import Sequence

import pandas as pd

from fairvis.tables.columns import as_numbers, holds_numbers, is_numeric
from fairvis.tables.spelling import key, words_in
from fairvis.tables.tasks.multiclass import MOST_CLASSES, MULTICLASS
from fairvis.tables.tasks.regression import REGRESSION

_SCORE_WORDS = frozenset({"score", "probability", "prob", "proba", "risk", "rating", "rank"})
_FEW = 12
_LADDERS = (
    ("very low", "low", "medium", "mid", "moderate", "high", "very high"),
    ("basic", "bronze", "silver", "gold", "platinum"),
    ("poor", "fair", "average", "good", "very good", "excellent"),
    ("junior", "mid", "senior", "lead"),
)


def suggest_task(cells: pd.Series, answers: Sequence[str], has_yes: bool) -> str | None:
    """`answers` are the column's values, if it has few. `has_yes` if some look like a yes."""
    if holds_numbers(cells):
        is_score = not _SCORE_WORDS.isdisjoint(words_in(str(cells.name)))
        is_amount = cells.nunique() > _FEW and (abs(as_numbers(cells) - 0.5) > 0.5).any()
        return REGRESSION.name if is_amount and not is_score else None
    return MULTICLASS.name if 2 < len(answers) <= MOST_CLASSES and not has_yes else None


def suggest_tiers(values: Sequence[str]) -> tuple[str, ...]:
    """The values from low to high, if they are the rungs of a familiar ladder.

    >>> suggest_tiers(["Gold", "Bronze", "Silver"]), suggest_tiers(["North", "South"])
    (('Bronze', 'Silver', 'Gold'), ())
    """
    for ladder in _LADDERS:
        if values and all(key(value) in ladder for value in values):
            return tuple(sorted(values, key=lambda value: ladder.index(key(value))))
    return ()


def suggest_by_names(frame: pd.DataFrame) -> dict[str, str]:
    """The roles of a ranking or a transcription, if its columns have their usual names."""

    def named(*names: str) -> str | None:
        spelled = {" ".join(words_in(column)): column for column in frame.columns}
        return next((spelled[name] for name in names if name in spelled), None)

    query = named("query", "query id", "qid", "search", "search id", "list id")
    rank = named("rank", "ranking", "position")
    if query and rank and is_numeric(frame[rank]):
        roles = {"task": "ranking", "query": query, "rank": rank, "label": named("relevance")}
    elif written := named("hypothesis", "transcript", "transcription", "asr output"):
        roles = {
            "task": "transcription",
            "prediction": written,
            "label": named("reference", "ground truth", "reference text", "truth"),
            "speaker": named("speaker", "speaker id", "client id"),
        }
        roles = roles if roles["label"] and not is_numeric(frame[written]) else {}
    else:
        roles = {}
    return {role: column for role, column in roles.items() if column is not None}
