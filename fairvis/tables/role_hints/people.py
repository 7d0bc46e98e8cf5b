"""Which columns describe people, and which identify them."""

from collections.abc import Iterator

import pandas as pd

from fairvis.tables import kinds
from fairvis.tables.folding import one_hot_offers
from fairvis.tables.joining import id_texts, without_leading_zeros
from fairvis.tables.role_hints.glances import Glance, first_of, glances_at
from fairvis.tables.role_hints.vocabulary import PROTECTED_WORDS
from fairvis.tables.spelling import key

MOST_PROTECTED = 3


def suggest_protected(frame: pd.DataFrame) -> tuple[str, ...]:
    return protected_among(glances_at(frame))


def suggest_ids(first: pd.DataFrame, second: pd.DataFrame) -> tuple[str, str] | None:
    """The id column of each table: the two that share the most ids, if that is at least half."""
    own, theirs = (
        {
            name: set(without_leading_zeros(id_texts(frame[name])).dropna())
            for name in frame.columns
            if kinds.is_id(frame[name])
        }
        for frame in (first, second)
    )
    shared = {
        (name, other): count
        for name, ids in own.items()
        for other, other_ids in theirs.items()
        if 2 * (count := len(ids & other_ids)) >= min(len(ids), len(other_ids))
    }
    return max(shared, key=shared.__getitem__, default=None)


def protected_among(columns: list[Glance]) -> tuple[str, ...]:
    def candidates(names: frozenset[str], values: frozenset[str]) -> Iterator[Glance]:
        named = [
            c for c in columns if c.words & names and not c.words & {"observed", "place", "country"}
        ]
        yield from sorted(
            named, key=lambda c: (len(c.words - {"derived"}), bool(c.cells.isna().mean() > 0.5))
        )
        yield from (c for c in columns if len({key(value) for value in c.answers} & values) >= 2)

    offers = one_hot_offers(pd.DataFrame({c.name: c.cells for c in columns if c.is_binary}))
    spread = {name for names in offers.values() for name in names}
    columns = [c for c in columns if c.name not in spread and not c.words & {"prob", "probability"}]
    found: list[str] = []
    for names, values in PROTECTED_WORDS.values():
        if column := first_of(c for c in candidates(names, values) if c.name not in found):
            found.append(column.name)
    return tuple(found[:MOST_PROTECTED])
