"""All that an engine has to do: list its columns, and run a query."""

import hashlib
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from itertools import count
from typing import Any

import pyarrow as pa

from fairvis.core.errors import InputError
from fairvis.tables.reading import ReadOptions
from fairvis.tables.reading.names import unique_names
from fairvis.tables.table import Change

ROWS = "fairvis_rows"
"""What a query calls the table. Its columns are c0, c1 and so on, so names never reach a query."""

LONGEST_SPELLED = 32
"""Bytes of a binary value that are written out. A longer one is given by its hash."""

Parameters = Mapping[str, object]

_PARAMETER = re.compile(r":(p\d+)")
_HEAD_ROWS = 2_000


class BeyondEngineError(InputError):
    """Something that only works in memory. A file falls back to that; other data is refused."""


class Kind(Enum):
    """Text is compared byte by byte, a day is text as 2026-06-30, and a real is never NaN."""

    WHOLE = auto()
    REAL = auto()
    TEXT = auto()
    DAY = auto()


@dataclass(frozen=True)
class Field:
    name: str
    sql: str
    kind: Kind

    @property
    def is_number(self) -> bool:
        return self.kind in (Kind.WHOLE, Kind.REAL)


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """Where the engines' SQL differs. `pick` is a quick look-up in short lists, if there is one."""

    matches: str
    real: str = "DOUBLE"
    row_number: str = "ROW_NUMBER() OVER ()"
    about_distinct: str = "COUNT(DISTINCT {})"
    pick: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class Engine:
    """`columns` are names and kinds, in order. Queries take parameters written as :p0.

    Only an engine on this machine has a `stream`, which gives rows in the same order each time.
    `usual_decimal` is the mark that the format implies, and `changes` what opening it noticed.
    `orders` has the values of each column that the data itself declares to be in order.
    """

    title: str
    name: str
    columns: tuple[tuple[str, Kind], ...]
    dialect: Dialect
    run: Callable[[str, Parameters], pa.Table] = field(repr=False)
    stream: Callable[[str, Parameters], Iterator[pa.RecordBatch]] | None = None
    options: ReadOptions = field(default_factory=ReadOptions)
    usual_decimal: str | None = "."
    changes: tuple[Change, ...] = ()
    orders: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    _names: dict[str, str] = field(default_factory=dict, init=False, repr=False)
    _values: dict[str, object] = field(default_factory=dict, init=False, repr=False)
    _numbers: Iterator[int] = field(default_factory=count, init=False, repr=False)

    @cached_property
    def fields(self) -> dict[str, Field]:
        names, _ = unique_names([name for name, _ in self.columns])
        return {name: Field(name, f"c{at}", self.columns[at][1]) for at, name in enumerate(names)}

    @cached_property
    def rows(self) -> int:
        return int(self.query(f"SELECT COUNT(*) AS n FROM {ROWS}")[0][0].as_py())

    @cached_property
    def head(self) -> pa.Table:
        """A first look, to guess which columns have many values and how numbers are written."""
        return self.typed(self.query(f"SELECT * FROM {ROWS} LIMIT {_HEAD_ROWS}"))

    def bind(self, value: object) -> str:
        """A placeholder for a value, which is sent apart from the query."""
        name = self._names.setdefault(repr(value), f"p{next(self._numbers)}")
        self._values[name] = value
        return f":{name}"

    def parameters(self, sql: str) -> dict[str, Any]:
        return {name: self._values[name] for name in _PARAMETER.findall(sql)}

    def query(self, sql: str) -> pa.Table:
        return self.run(sql, self.parameters(sql))

    def typed(self, rows: pa.Table) -> pa.Table:
        """Rows that begin with every column, in the same types whichever engine gave them."""
        fields = self.fields.values()
        return pa.table(
            {each.sql: as_kind(rows[at], each.kind) for at, each in enumerate(fields)},
        )


def as_kind(values: pa.ChunkedArray, kind: Kind) -> pa.Array:
    types = {Kind.WHOLE: pa.int64(), Kind.REAL: pa.float64()}
    return values.cast(types.get(kind, pa.large_string()), safe=False).combine_chunks()


def flag_as_text(column: str) -> str:
    """As Python spells it, which is how a table in memory shows it."""
    return f"CASE WHEN {column} THEN 'True' WHEN NOT {column} THEN 'False' END"


def blob_text(blob: bytes) -> str:
    r"""Text if it is UTF-8. Other values stay apart, and a picture stays short.

    >>> blob_text(b"Female"), blob_text(b"\xff\x00"), len(blob_text(b"\xff" * 10_000))
    ('Female', '0xff00', 66)
    """
    try:
        return blob.decode()
    except UnicodeDecodeError:
        return "0x" + (hashlib.sha256(blob).digest() if len(blob) > LONGEST_SPELLED else blob).hex()
