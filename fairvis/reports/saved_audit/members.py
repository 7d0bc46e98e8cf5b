"""The parts of a saved audit as JSON, and back."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from datetime import date
from typing import Any, Final

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from fairvis.models.scoring import NO, YES, Scored
from fairvis.reports.documents import blocks
from fairvis.reports.documents.blocks import Document
from fairvis.tables.reading import ReadOptions

_BLOCKS: Final[dict[str, type]] = {
    "heading": blocks.Heading,
    "paragraph": blocks.Paragraph,
    "bullets": blocks.Bullets,
    "statement": blocks.Statement,
    "facts": blocks.Facts,
    "tiles": blocks.Tiles,
    "table": blocks.Table,
    "interval_chart": blocks.IntervalChart,
    "sign_off": blocks.SignOff,
}


@dataclass(frozen=True)
class _Decisions:
    """A model's answers, as the numbers of the rows that got each."""

    column: str
    yes: list[int]
    no: list[int]
    notes: tuple[str, ...]
    reading: ReadOptions | None


def dump(value: object) -> bytes:
    return json.dumps(_plain(value), allow_nan=False).encode()


def dump_report(document: Document) -> bytes:
    """Each block stands under the name of its kind."""
    names = {kind: name for name, kind in _BLOCKS.items()}
    named = [{names[type(block)]: block} for block in document.blocks]
    return dump({**_plain(replace(document, blocks=())), "blocks": named})


def load_report(content: bytes) -> Document:
    adapters = {name: TypeAdapter[Any](kind) for name, kind in _BLOCKS.items()}
    plain = json.loads(content)
    read = (
        adapters[name].validate_python(block[name]) for block in plain["blocks"] for name in block
    )
    bare = TypeAdapter(Document).validate_python({**plain, "blocks": ()})
    return replace(bare, blocks=tuple(read))


def dump_decisions(scored: Scored) -> bytes:
    said = scored.decisions
    yes, no = (said.index[said == answer].tolist() for answer in (YES, NO))
    return dump(_Decisions(str(said.name), yes, no, scored.notes, scored.reading))


def load_decisions(content: bytes) -> Scored:
    stored = TypeAdapter(_Decisions).validate_python(json.loads(content))
    answers = dict.fromkeys(stored.yes, YES) | dict.fromkeys(stored.no, NO)
    return Scored(pd.Series(answers, name=stored.column).sort_index(), stored.notes, stored.reading)


def _plain(value: Any) -> Any:
    """A number that JSON lacks, such as infinity, is written as its name."""
    if is_dataclass(value):
        return {each.name: _plain(getattr(value, each.name)) for each in fields(value)}
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [_plain(item) for item in value]
    if isinstance(value, np.generic):
        return _plain(value.item())
    if isinstance(value, date):
        return value.isoformat()
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
