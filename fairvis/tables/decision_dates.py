"""Which column says when each decision was made, and the days in it."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairvis.core.arrays import Ints
from fairvis.core.roles import Roles
from fairvis.tables import dates
from fairvis.tables.columns import as_numbers, is_numeric, spread_over
from fairvis.tables.spelling import words_in

_ROWS_LOOKED_AT, _DATES_LOOKED_AT = 20_000, 200
# A date that only the hired have would leave everyone else without one.
_LEAST_FILLED = 0.9

_TIME = re.compile(r"\w*(date|datum|time|timestamp)|day|when|dt|ts|at|on|utc|fecha|of|the")
_DECIDED = re.compile(
    r"decision\w*|decided|action|actioned|disposition|outcome|verdict|determination|adjudicat\w+"
    r"|entscheidung\w*|décision|decisión"
)
_APPLIED = re.compile(
    r"appl(y|ied|ication\w*)|app|submi(tted|ssion)|received|request(ed)?|filed|filing"
    r"|(antrag|bewerbung)\w*|candidature|demande|solicitud"
)
_EXAMINED = re.compile(
    r"screen(ed|ing)?|assess(ed|ment)|scor(ed?|ing)|review(ed)?|interview(ed)?|test(ed)?|exam"
    r"|prediction|stop|search|hearing|claim|quote|visit|encounter|transaction|status"
)
_ANOTHER_EVENT = re.compile(
    r"(export|extract|download|upload|load|print|updat|modif|refresh|expir|terminat|default)\w*"
    r"|report|run|last|first|next|previous|prior|original|start|end|exit|due|maturity|closed?"
    r"|closing|paid|repaid|payment|release|appeal|follow"
)
_ENDING = re.compile(r"(ions?|ments?|ing|ed|al|e|s)$")


@dataclass(frozen=True)
class DecisionDate:
    """The columns that have dates, likeliest first, and the one to take if that is clear."""

    columns: tuple[str, ...]
    chosen: str | None


def find_decision_date(frame: pd.DataFrame, roles: Roles, outcome: Ints) -> DecisionDate:
    """A date that is named for the decision comes before that of the application.

    Any other, such as a hire date beside pay, is never taken without asking.
    """
    some = spread_over(frame, _ROWS_LOOKED_AT)
    sides = spread_over(pd.Series(outcome % 2), _ROWS_LOOKED_AT).to_numpy()
    taken = {*roles.protected, *roles.outcome_columns.values()}
    names = [name for name in some if name not in taken and _holds_dates(some[name])]
    ranks = {}
    for name in map(str, names):
        if (rank := _rank(name, roles)) is not None:
            is_filled = pd.Series(~np.isnan(dates.years(some[name])))
            if is_filled.groupby(sides).mean().min() >= _LEAST_FILLED:
                ranks[name] = rank
    best = [name for name in ranks if ranks[name] == min(ranks.values())]
    columns = sorted(map(str, names), key=lambda name: ranks.get(name, np.inf))
    return DecisionDate(tuple(columns), best[0] if len(best) == 1 else None)


def decision_digits(column: pd.Series, order: str | None) -> Ints:
    """As `dates.as_digits`. A spreadsheet's day number before 1954 or after 2118 is no date."""
    found = dates.as_digits(column, order)
    if is_numeric(column):
        numbers = as_numbers(column)
        is_day_number = (numbers < 100_000) & (found % 10_000 > 0)
        found[is_day_number & ((numbers <= 20_000) | (numbers >= 80_000))] = 0
    return found


def _holds_dates(column: pd.Series) -> bool:
    name, some = str(column.name), spread_over(column.dropna(), _DATES_LOOKED_AT)
    if dates.is_named_as_birth(name) or not len(some):
        return False
    if not is_numeric(some):
        return dates.is_date(some, needs_days=False)
    is_named = any(word in name.casefold() for word in ("date", "time", "day"))
    return is_named and bool((decision_digits(some, None) % 100 > 0).mean() > 0.8)


def _rank(name: str, roles: Roles) -> int | None:
    """
    >>> hiring = Roles(prediction="status", positive=("Hired",))
    >>> [_rank(name, hiring) for name in ("Decided on", "hire_date", "Applied", "date", "Exported")]
    [0, 1, 2, 3, None]
    """
    words = [word for word in words_in(name) if word not in ("of", "the")]
    about = [word for word in words if not _TIME.fullmatch(word) or _DECIDED.fullmatch(word)]
    own = set(map(_stem, words_in(" ".join([roles.decision or "", *roles.positive]))))
    others = [word for word in about if _stem(word) not in own]
    if any(map(_ANOTHER_EVENT.fullmatch, others)):
        return None
    signs = (
        any(map(_DECIDED.fullmatch, about)),
        bool(about) and not others,
        any(map(_APPLIED.fullmatch, words)),
        any(map(_EXAMINED.fullmatch, about)) or (bool(words) and not about),
    )
    return signs.index(True) if any(signs) else None


def _stem(word: str) -> str:
    return _ENDING.sub("", word)
