"""Counting a local file: one scan gives small codes, and every block is counted from those.

That is several times quicker than a GROUP BY for each block.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairvis.counts.engines.outcomes import Outcomes
from fairvis.counts.engines.sql import Scope
from fairvis.counts.marginals import summed_out
from fairvis.counts.memory import count_slots, mark_bits
from fairvis.tables.attributes import Attribute
from fairvis.tables.census import Block, Counted, Mark

CHUNK_ROWS = 12_000_000

_CHUNK_BYTES = 250 * 10**6
_SQL_TYPES = {1: "UTINYINT", 2: "USMALLINT", 4: "UINTEGER", 8: "DOUBLE"}
_ONE = "(1)"

# Expression → its values for some rows.
Chunk = dict[str, NDArray[Any]]


@dataclass(frozen=True, eq=False)
class Scanner:
    """The codes of a table that fits in one chunk are kept, so that it is scanned only once."""

    _kept: Chunk = field(default_factory=dict, repr=False)

    def count(
        self,
        outcomes: Outcomes,
        moments: Sequence[str],
        slots: Mapping[Attribute, str],
        blocks: Sequence[Block],
        marks: Sequence[Mark],
    ) -> list[Counted]:
        widths = {sql: np.min_scalar_type(len(a.values)).itemsize for a, sql in slots.items()}
        widths |= {outcomes.outcome: 1} | {moment: 8 for moment in moments if moment != _ONE}
        totals: list[Counted] = []
        for chunk in self._chunks(outcomes.scope, widths, is_in_order=outcomes.ids is None):
            codes = {attribute: chunk[sql] for attribute, sql in slots.items()}
            outcome = chunk[outcomes.outcome]
            bits = mark_bits(marks, codes, len(outcome))
            counts = count_slots(blocks, codes, outcome, [*map(chunk.get, moments)], bits)
            totals = [*map(_merged, totals, counts)] if totals else counts
        return totals

    def _chunks(
        self, scope: Scope, widths: Mapping[str, int], *, is_in_order: bool
    ) -> Iterator[Chunk]:
        most = min(CHUNK_ROWS, _CHUNK_BYTES // sum(widths.values()))
        # Split rows come from a join, which need not keep their order.
        if scope.engine.rows >= most or scope.is_split:
            yield from _scan(scope, widths, most)
            return
        # Nor need rows that were sorted by person, so two scans of them cannot be put side by side.
        if not is_in_order and not widths.keys() <= self._kept.keys():
            self._kept.clear()
        chunk = {sql: values for sql in widths if (values := self._kept.get(sql)) is not None}
        if missing := {sql: width for sql, width in widths.items() if sql not in chunk}:
            (scanned,) = _scan(scope, missing, most)
            chunk |= scanned
        if sum(values.nbytes for values in (self._kept | chunk).values()) > _CHUNK_BYTES:
            self._kept.clear()
        self._kept.update(chunk)
        yield chunk


def _scan(scope: Scope, widths: Mapping[str, int], most: int) -> Iterator[Chunk]:
    engine = scope.engine
    assert engine.stream is not None
    casts = [f"CAST({sql} AS {_SQL_TYPES[width]})" for sql, width in widths.items()]
    query = scope.select(casts, scope.kept)
    pieces: list[list[NDArray[Any]]] = []

    def joined() -> Chunk:
        chunk = dict(zip(widths, map(np.concatenate, zip(*pieces, strict=True)), strict=True))
        pieces.clear()
        return chunk

    for batch in engine.stream(query, engine.parameters(query)):
        pieces.append([column.to_numpy() for column in batch.columns])
        if sum(len(piece[0]) for piece in pieces) >= most:
            yield joined()
    if pieces:
        yield joined()


def _merged(one: Counted, other: Counted) -> Counted:
    both = Counted(
        np.concatenate([one.codes, other.codes]),
        np.concatenate([one.marks, other.marks]),
        np.concatenate([one.sums, other.sums]),
    )
    return summed_out(both, range(both.codes.shape[1]))
