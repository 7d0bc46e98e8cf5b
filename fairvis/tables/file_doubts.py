"""Doubts about how a file was read. The user can settle each by marking its code as checked."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from enum import StrEnum

from fairvis.core.doubts import Doubt, Withholds
from fairvis.core.errors import InputError
from fairvis.core.roles import Roles
from fairvis.core.text import listed, quoted
from fairvis.tables.spelling import did_you_mean
from fairvis.tables.table import Change

# Misread rows matter from this many on, which could be a whole group, or from this share of the
# smallest group that has as many.
_A_GROUP, _SHARE_OF_A_GROUP = 30, 0.05


class FileDoubt(StrEnum):
    BROKEN_ROWS = "broken_rows"
    HIDDEN_ROWS = "hidden_rows"
    CUT_SHORT = "cut_short"
    SECOND_TABLE = "second_table"
    TOTALS = "totals"
    ROUNDED_RATES = "rounded_rates"
    MIXED_NUMBERS = "mixed_numbers"
    SAME_GROUPS = "same_groups"
    ONE_DECISION = "one_decision"
    LABEL_DIRECTION = "label_direction"
    OTHER_MODEL = "other_model"


def doubting(
    change: Change,
    code: FileDoubt,
    withholds: Withholds = Withholds.PASS,
    *,
    columns: Iterable[str] = (),
    attributes: tuple[str, ...] = (),
) -> Change:
    """The change as a doubt. With `columns`, it is one only while a role uses one of them."""
    reason = f"{change.text} If the file is right as it is, mark {quoted(code.value)} as checked."
    doubt = Doubt(code=code.value, reason=reason, withholds=withholds, attributes=attributes)
    return replace(change, is_warning=True, doubt=doubt, columns=tuple(columns))


def is_checkable(doubt: Doubt) -> bool:
    return doubt.code in set(FileDoubt)


def check_codes(checked: Iterable[str]) -> None:
    codes = [each.value for each in FileDoubt]
    for code in checked:
        if code not in codes:
            raise InputError(
                f"{quoted(code)} is no doubt that can be marked as checked."
                f"{did_you_mean(code, codes)} Those are {listed(codes, most=len(codes))}.",
                option="checked",
                choices=codes,
            )


def settled(change: Change, roles: Roles, group_sizes: Sequence[float]) -> Change:
    """The change without its doubt, if that was checked or cannot bear on this audit."""
    if change.doubt is None or not is_checkable(change.doubt):
        return change
    if change.doubt.code not in roles.checked and _matters(change, roles, group_sizes):
        return change
    return replace(change, doubt=None)


def _matters(change: Change, roles: Roles, group_sizes: Sequence[float]) -> bool:
    assert change.doubt is not None
    if change.doubt.code == FileDoubt.BROKEN_ROWS and roles.count is None:
        smallest = min((size for size in group_sizes if size >= _A_GROUP), default=0)
        return (change.count or 0) >= min(_A_GROUP, _SHARE_OF_A_GROUP * smallest)
    used = {*roles.protected, *roles.where, *roles.outcome_columns.values()}
    used |= {column for columns in roles.estimated.values() for column in columns}
    return not change.columns or not used.isdisjoint(change.columns)
