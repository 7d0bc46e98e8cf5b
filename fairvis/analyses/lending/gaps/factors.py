"""Which of the user's factors suit a decision, and which a price.

She names one list for the whole review, so a factor that suits only one part is dropped from the
other, with a sentence that says so.
"""

from collections.abc import Sequence

import numpy as np

from fairvis.core.arrays import Flags
from fairvis.core.text import column_words, quoted
from fairvis.data.columns import find_column
from fairvis.data.loan_book import LoanBook
from fairvis.data.loans.headers import has
from fairvis.data.loans.prices import kind_of
from fairvis.models.fitted.adjusted.factors import Factor, factors_of, read_factor

# What a borrower pays, or is paid, for a different interest rate.
POINTS, CREDITS = "discount points", "lender credits?"
# These have a price's word in their name, and are no price.
_NO_PRICE = r"period|type|lock|date|code|flag|term|score|index|prime|benchmark|market|late"
_NEARLY_ALL = 0.95


def for_denial(book: LoanBook, names: Sequence[str]) -> tuple[tuple[Factor, ...], list[str]]:
    """The factors that were known before the decision, and a sentence on each of the others."""
    kept, dropped = [], []
    for name in _columns(book, names):
        if is_price(book, name):
            dropped.append(f"{_named(name)} is no factor for denials: only a loan has a price.")
        elif _is_blank(book, name, book.is_denied):
            dropped.append(f"{_named(name)} is no factor for denials: it is blank for them.")
        elif _is_blank(book, name, book.is_decided & ~book.is_denied):
            dropped.append(f"{_named(name)} is no factor for denials: it is blank for approvals.")
        else:
            kept.append(name)
    return factors_of(book.population, kept), dropped


def for_price(book: LoanBook, names: Sequence[str]) -> tuple[tuple[Factor, ...], list[str]]:
    """The factors that are no price themselves, and a sentence on each of the others.

    Points and credits are left to `pricing`, which holds them equal for the interest rate alone.
    """
    kept, dropped = [], []
    for name in _columns(book, names):
        if has(name, f"{POINTS}|{CREDITS}"):
            dropped.append(f"{_named(name)} counts only for the interest rate that it buys.")
        elif is_price(book, name):
            dropped.append(
                f"{_named(name)} is no factor for prices: it is one, and would explain a gap away."
            )
        elif _is_blank(book, name, book.is_made):
            dropped.append(f"{_named(name)} is no factor for prices: it is blank for the loans.")
        else:
            kept.append(read_factor(book.population, name))
    return tuple(kept), dropped


def is_price(book: LoanBook, name: str) -> bool:
    """Whether a column is a price, reviewed or not. A lender's own buy rate is none."""
    if any(name == price.name for price in book.prices):
        return True
    return kind_of(name) is not None and not has(name, f"{_NO_PRICE}|buy|par|base")


def _columns(book: LoanBook, names: Sequence[str]) -> list[str]:
    columns = list(book.population.frame.columns)
    return list(dict.fromkeys(find_column(columns, name, "legitimate") for name in names))


def _is_blank(book: LoanBook, name: str, rows: Flags) -> bool:
    """Whether the column has no value for nearly all of these rows."""
    is_blank = read_factor(book.population, name).is_unknown(np.flatnonzero(rows))
    if not rows.any():
        return False
    return bool(np.average(is_blank, weights=book.population.people_by_row[rows]) >= _NEARLY_ALL)


def _named(column: str) -> str:
    return quoted(column_words(column))
