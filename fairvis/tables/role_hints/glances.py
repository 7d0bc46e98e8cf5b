"""A quick look at each column, on enough rows to guess from."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from fairvis.tables.columns import as_categories, holds_numbers, spread_over
from fairvis.tables.phrases import AFFIRMATIVE, NEGATIVE
from fairvis.tables.spelling import key, means_missing, words_in
from fairvis.tables.statuses import is_in_progress, is_undecided
from fairvis.tables.tone import Tone, tone_of

FEW = 12
_ROWS_LOOKED_AT = 50_000
_NEWS = (Tone.GOOD, Tone.BAD)


@dataclass(frozen=True, eq=False)
class Glance:
    """What a column's name and values show at first sight."""

    cells: pd.Series

    @property
    def name(self) -> str:
        return str(self.cells.name)

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(words_in(self.name))

    @cached_property
    def distinct(self) -> int:
        return self.cells.nunique()

    @cached_property
    def answers(self) -> list[str]:
        """Its real values, if it has few."""
        values = as_categories(self.cells).values if self.distinct <= 4 * FEW else ()
        return [value for value in values if not means_missing(value) and not is_undecided(value)]

    @property
    def is_ticked(self) -> bool:
        """Whether it says yes, or "Hired", and is otherwise blank."""
        if len(self.answers) != 1 or not self.cells.isna().any():
            return False
        return key(self.answers[0]) in AFFIRMATIVE or tone_of(self.answers[0]) in _NEWS

    @property
    def is_binary(self) -> bool:
        return len(self.answers) == 2

    @property
    def is_yes_no(self) -> bool:
        keys = {key(value) for value in self.answers if not is_in_progress(value)}
        is_either = bool(keys & AFFIRMATIVE and keys & NEGATIVE)
        return self.is_ticked or (is_either and keys <= AFFIRMATIVE | NEGATIVE)

    @cached_property
    def is_scale(self) -> bool:
        """Whether it holds more than two numbers, with or without stray words."""
        return self.distinct > 2 and not self.is_binary and holds_numbers(self.cells)


def glances_at(frame: pd.DataFrame) -> list[Glance]:
    some = spread_over(frame, _ROWS_LOOKED_AT)
    columns = (Glance(some[name]) for name in some.columns)
    return [column for column in columns if column.distinct > 1 or column.is_ticked]
