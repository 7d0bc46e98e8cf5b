"""Whether an amount or a class can all but be read off other columns."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairvis.core.arrays import Floats, Ints
from fairvis.tables.attributes import Attribute
from fairvis.tables.spelling import words_in

# Knowing the column removes nine tenths of the errors of guessing, or of their size.
_ERRORS_LEFT = 0.1
_MOST_VALUES = 200

_MOST_ROWS, _ROWS_A_COLUMN = 5_000, 5
# In standard deviations of the total: what rounding may leave over, and the least part that counts.
_ROUNDING, _LEAST_PART = 0.01, 0.002
# A part is added or taken off once, or once a month.
_TIMES = np.array([1, 12])
_TOTAL_WORDS = frozenset({"total", "gross", "overall"})
_PAY_WORDS = frozenset(
    {"pay", "salary", "wage", "wages", "compensation", "comp", "remuneration", "earnings"}
)
_PART_WORDS = _PAY_WORDS | {"base", "basic", "overtime", "bonus", "commission", "allowance"}
_NO_PART_WORDS = frozenset(
    {"previous", "prior", "last", "starting", "expected", "market", "grade", "band", "level"}
    | {"step", "scale", "hours", "rate", "hourly", "eligible", "year", "years", "months"}
)


def follows_from(
    answer: Attribute, column: Attribute, count: Floats | None, *, as_classes: bool
) -> bool:
    sizes = np.ones(len(answer.codes)) if count is None else count
    if as_classes:
        return _wrong_guesses(answer.distinct.of_row, column.pooled(_MOST_VALUES).codes, sizes)
    if answer.numbers is None or column.numbers is None:
        return False
    pairs = pd.DataFrame({"answer": answer.numbers, "column": column.numbers}).dropna()
    if len(pairs) < len(sizes) / 2 or (pairs.nunique() < 2).any():
        return False
    # Ranks catch a logarithm or a percentile as well as a change of currency.
    (own, shared), (_, other) = np.cov(pairs.rank().T, aweights=sizes[pairs.index])
    return bool(1 - shared**2 / (own * other) <= _ERRORS_LEFT**2)


def parts_of_total(total: Attribute, columns: Sequence[Attribute]) -> list[str]:
    """The columns that add up to an amount, or that are named as parts of a total of pay.

    A formula with other weights, such as so much for each year of service, has no parts: its
    columns are what the amount is made from.
    """
    if total.numbers is None:
        return []
    rows = np.flatnonzero(~np.isnan(total.numbers))
    rows = rows[np.argsort(total.numbers[rows], kind="stable")][:: len(rows) // _MOST_ROWS + 1]
    whole = total.numbers[rows]
    amounts = {c.name: np.nan_to_num(c.numbers[rows]) for c in columns if c.numbers is not None}
    amounts = {name: each for name, each in amounts.items() if len(each) and np.ptp(each)}
    if not amounts or not np.ptp(whole):
        return []
    added = _summands(whole, amounts)
    return [
        name
        for name, each in amounts.items()
        if name in added or (_is_named_as_part(name, total.name) and (each <= whole).mean() > 0.95)
    ]


def _summands(whole: Floats, amounts: dict[str, Floats]) -> set[str]:
    """By least squares, refitted without the tenth of the rows that fit worst."""
    if len(whole) < _ROWS_A_COLUMN * len(amounts):
        return set()
    names, design = np.array(list(amounts)), np.column_stack(list(amounts.values()))
    spread = design.std(axis=0)
    scaled = (design - design.mean(axis=0)) / spread
    # A subtotal says nothing that the columns before it do not, and would blur their weights.
    is_new = np.abs(np.diag(np.linalg.qr(scaled, mode="r"))) > _LEAST_PART * len(whole) ** 0.5
    terms, kept = (
        np.column_stack([scaled[:, is_new], np.ones(len(whole))]),
        np.ones(len(whole), bool),
    )
    for _ in range(4):
        fitted = np.linalg.lstsq(terms[kept], whole[kept], rcond=None)[0]
        errors = np.abs(whole - terms @ fitted)
        kept = errors <= np.quantile(errors, 0.9)
    sizes = np.abs(fitted[:-1])
    is_part = sizes > _LEAST_PART * whole.std()
    times = (sizes / spread[is_new])[is_part, np.newaxis]
    is_sum = np.isclose(times, _TIMES, rtol=0.03).any(axis=1).all()
    if errors[kept].max() > _ROUNDING * whole.std() or is_part.sum() < 2 or not is_sum:
        return set()
    parts = scaled[:, is_new][:, is_part]
    left = scaled - parts @ np.linalg.lstsq(parts, scaled, rcond=None)[0]
    return set(names[left.std(axis=0) < _ROUNDING].tolist())


def _is_named_as_part(name: str, total: str) -> bool:
    words, of_total = set(words_in(name)), set(words_in(total))
    is_total_pay = bool(of_total & _TOTAL_WORDS and of_total & _PAY_WORDS)
    return is_total_pay and bool(words & _PART_WORDS) and words.isdisjoint(_NO_PART_WORDS)


def _wrong_guesses(answers: Ints, codes: Ints, sizes: Floats) -> bool:
    classes = pd.factorize(answers)[0]
    width = int(classes.max()) + 1
    cells = np.bincount((codes + 1) * width + classes, sizes, (int(codes.max()) + 2) * width)
    table = cells.reshape(-1, width)
    blind = table.sum() - table.sum(axis=0).max()
    # Each person is guessed from the others with her value, so rare values earn nothing.
    wrong = table.sum() - np.maximum(table.max(axis=1) - 1, 0).sum()
    return bool(blind > 0 and wrong <= _ERRORS_LEFT * blind)
