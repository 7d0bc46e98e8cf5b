"""What the formats share: clean text, a sound outline, and the marks that stand for verdicts."""

import re
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any, TypeVar

from fairvis.core.blocks import (
    Block,
    Cell,
    Column,
    Document,
    Heading,
    IntervalChart,
    IntervalRow,
    Mark,
    Statement,
    Table,
    View,
)
from fairvis.core.findings import CONFIRMED_SYMBOL, Verdict
from fairvis.core.text import in_order

Part = TypeVar("Part")
AnyBlock = TypeVar("AnyBlock", bound=Block)

NO_ROWS = "Nothing to list."
SIGNATURE_FIELDS = ("Name", "Signature", "Date")
FILL_IN_BACKGROUND = "#FDF7E7"

_LINE_BREAK = re.compile("\r\n|[\r\v\f\x85\u2028\u2029]")
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufdd0-\ufdef\ufffe\uffff]")
_RIGHT_TO_LEFT = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_END_OF_RIGHT_TO_LEFT = re.compile(f"[{_RIGHT_TO_LEFT}](?![ \u200c\u200d]*[{_RIGHT_TO_LEFT}])")


@dataclass(frozen=True)
class Rendered:
    """A file's bytes, and a sentence on anything that the format could not show faithfully."""

    content: bytes
    warnings: tuple[str, ...] = ()


def printable(text: str) -> str:
    r"""Text with one kind of line break, and a visible mark for each control code.

    >>> printable("a\tb\r\nc\x00")
    'a b\nc�'
    """
    lines = _LINE_BREAK.sub("\n", text).replace("\t", " ")
    return _UNPRINTABLE.sub("�", in_order(lines).replace("\ufeff", ""))


def anchored(text: str) -> str:
    """Text in which a name written right to left cannot swap places with the numbers after it."""
    return _END_OF_RIGHT_TO_LEFT.sub("\\g<0>\u200e", text)


def reworded(part: Part, change: Callable[[str], str]) -> Part:
    """A document, or any part of one, with `change` applied to all of its text."""
    whole: Any = part
    if isinstance(part, str) and not isinstance(part, Verdict):
        whole = change(part)
    elif isinstance(part, tuple | list):
        whole = tuple(reworded(item, change) for item in part)
    elif is_dataclass(part) and not isinstance(part, View):
        changed = {f.name: reworded(getattr(part, f.name), change) for f in fields(part)}
        whole = replace(whole, **changed)
    same_kind: Part = whole
    return same_kind


def tidy(document: Document) -> Document:
    """The document with printable text, a title, and headings that skip no level."""
    document = reworded(document, printable)
    blocks: list[Block] = []
    above: list[int] = []
    for block in document.blocks:
        if isinstance(block, Heading):
            if not block.text.strip():
                continue
            above = [level for level in above if level < block.level] + [block.level]
            depth: Any = len(above)
            block = replace(block, level=depth)
        blocks.append(block)
    title = document.title.strip() or document.kind.strip() or "Report"
    return replace(document, title=title, blocks=tuple(blocks))


def as_cell(cell: Cell | str) -> Cell:
    return Cell(cell) if isinstance(cell, str) else cell


def filled(cells: tuple[Cell | str, ...], count: int) -> list[Cell]:
    """A row's cells, with blanks up to the number of columns."""
    return [*map(as_cell, cells), *[Cell("")] * (count - len(cells))]


def mark_of(verdict: Verdict | None) -> Mark:
    """Without a verdict, the mark of a confirmed gap."""
    if verdict is None:
        return Mark(CONFIRMED_SYMBOL, "Confirmed gap", "group")
    return Mark(verdict.symbol, verdict.words, verdict.value)


def cell_mark(cell: Cell) -> Mark | None:
    return cell.mark or (None if cell.verdict is None else mark_of(cell.verdict))


def flattened(block: AnyBlock) -> AnyBlock:
    """The block for a format that has only rows of text: marks, sections and a key in words."""
    whole: Any = block
    if isinstance(block, Table):
        whole = replace(block, rows=tuple(tuple(map(_flat_cell, row)) for row in block.rows))
    elif isinstance(block, IntervalChart):
        key = " · ".join(f"{mark.symbol} {mark.words}".strip() for mark in block.key)
        whole = replace(
            block,
            columns=tuple(map(_flat_column, block.columns)),
            rows=tuple(map(_flat_row, block.rows)),
            key=(),
            note="\n".join(filter(None, (key, block.note))),
        )
    same_kind: AnyBlock = whole
    return same_kind


def _flat_column(column: Column) -> Column:
    if not column.section:
        return column
    return replace(column, title=f"× {column.section}: {column.title}", section="")


def _flat_row(row: IntervalRow) -> IntervalRow:
    label = f"{row.section}: {row.label}" if row.section else row.label
    # The verdict's own symbol would be set before the label, if no cell were left with one.
    verdict = None if any(as_cell(cell).mark for cell in row.cells) else row.verdict
    cells = tuple(map(_flat_cell, row.cells))
    return replace(row, label=label, section="", verdict=verdict, cells=cells)


def _flat_cell(cell: Cell | str) -> Cell | str:
    if isinstance(cell, str) or cell.mark is None:
        return cell
    if (
        cell.value is None
        and cell.text
        and cell.verdict
        and cell.verdict.symbol == cell.mark.symbol
    ):
        return cell
    # A spreadsheet would show a number in place of the text, and so lose the mark.
    return Cell(f"{cell.mark.symbol} {cell.text}".strip(), cell.detail, is_strong=cell.is_strong)


def statement_mark(statement: Statement) -> Mark:
    return statement.mark or mark_of(statement.verdict)


def is_digest(text: str) -> bool:
    """Whether the text is a hash, which is easier to compare in type of one width."""
    return re.fullmatch(r"(\w+:)?[0-9a-f]{32,}", text) is not None
