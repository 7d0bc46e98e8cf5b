"""A document as a tagged PDF (PDF/UA-1 and PDF/A-2a), set by Typst.

The text reaches the template as JSON, so none of it is ever read as Typst's markup.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise
from operator import methodcaller
from time import time
from typing import Any, assert_never
from unicodedata import combining, east_asian_width

import typst

from fairvis.core import blocks
from fairvis.core.block_json import plain
from fairvis.core.blocks import TO_FILL_IN, Block, Cell, Column, Document, IntervalChart, Table
from fairvis.core.text import counted
from fairvis.render.appendix import appendix_at
from fairvis.render.content import (
    FILL_IN_BACKGROUND,
    NO_ROWS,
    SIGNATURE_FIELDS,
    Rendered,
    anchored,
    cell_mark,
    filled,
    is_digest,
    mark_of,
    reworded,
    statement_mark,
)
from fairvis.render.palette import COLOURS
from fairvis.render.plots import drawing_of, label_of

BREAK = "\u200b"
# In ems, a little over the true widths of the PDF's typeface.
_EMS = {
    letter: width
    for letters, width in (
        (" .,:;'’|iljI\u00a0", 0.29),
        ("ftr()[]-!/J", 0.37),
        ("acesz?", 0.45),
        ("0123456789", 0.49),
        ("bdghknopquvxy_–−+<>=", 0.55),
        ("mw%", 0.8),
        ("MW@—…", 1.0),
    )
    for letter in letters
}
# In points. The template takes its margins and the gaps between columns from these.
TEXT_WIDTH = 476
GAP = 9
_SIZES = (9.5, 9, 8.5, 8, 7.5, 7)
_LONGEST_WORD = 9
_SHORT_LINE, _LONGEST_LABEL = 9, 15
_SYMBOL = 1.2
_SMALL = 0.86
_BOLD = 1.07
_TEMPLATE = ("page.typ", "tables.typ", "blocks.typ")
_FOOTER_EMS = 48
_REFUSED = re.compile(r'error: the (?:text|PDF contains the codepoint) `"(.+?)"`')
_ESCAPED = re.compile(r"\\u\{([0-9a-f]+)\}")


@lru_cache(maxsize=4096)
def ems(text: str) -> float:
    """About how wide the text is on one line, in multiples of its size."""
    return sum(
        _EMS.get(c) or (0 if combining(c) else 1.05 if east_asian_width(c) in "WF" else 0.72)
        for c in text
    )


def breakable(text: str, room: float) -> str:
    """The text with places to break inside each word that is wider than `room` ems.

    >>> breakable("a tremendous word", 3).replace(BREAK, "·")
    'a t·r·e·m·e·n·d·o·u·s word'
    """

    def broken(word: re.Match[str]) -> str:
        if ems(word[0]) <= room + 0.01:
            return word[0]
        return word[0][0] + "".join(c if combining(c) else BREAK + c for c in word[0][1:])

    return re.sub(r"[^ \n]+", broken, text)


@dataclass(frozen=True)
class Need:
    """A column's width in ems: the least that breaks no word, enough to read well, and all."""

    least: float
    enough: float
    most: float


def shared_out(needs: Sequence[Need], room: float) -> list[float]:
    """Widths that fill the room. The columns all get each level of need before any gets more.

    >>> shared_out([Need(2, 4, 4), Need(2, 6, 30)], 20), shared_out([Need(8, 8, 8)] * 2, 10)
    ([4.0, 16.0], [5.0, 5.0])
    """
    levels = [
        [0.0] * len(needs),
        [min(need.least, room / len(needs)) for need in needs],
        [need.least for need in needs],
        [need.enough for need in needs],
        [need.most for need in needs],
        [need.most + room for need in needs],
    ]
    less, more = next(pair for pair in pairwise(levels) if sum(pair[1]) >= room)
    share = (room - sum(less)) / (sum(more) - sum(less))
    return [a + (b - a) * share for a, b in zip(less, more, strict=True)]


# In ems.
_PICTURE, _SMALL_PICTURE = Need(12, 15, 30), Need(12, 12, 14)


def table_data(table: Table) -> dict[str, Any]:
    rows = [filled(row, len(table.columns)) for row in table.rows]
    return _laid_out(table, table.columns, rows, None)


def chart_data(chart: IntervalChart) -> dict[str, Any]:
    if chart.key:
        drawing = asdict(drawing_of(chart))
        return {"type": "table", "title": chart.title, "overview": plain(chart), "drawing": drawing}
    at = min(chart.columns_before, len(chart.columns)) + 1
    columns = [Column(chart.label_title), *chart.columns]
    columns.insert(at, Column(chart.measure))
    rows = [[label_of(row), *filled(row.cells, len(chart.columns))] for row in chart.rows]
    for row in rows:
        row.insert(at, Cell(""))
    return _laid_out(chart, columns, rows, at) | {"drawing": asdict(drawing_of(chart))}


def _laid_out(
    block: Table | IntervalChart,
    columns: Sequence[Column],
    rows: list[list[Cell]],
    picture: int | None,
) -> dict[str, Any]:
    needs = [
        _PICTURE if at == picture else _need(column, [row[at] for row in rows], picture is None)
        for at, column in enumerate(columns)
    ]
    # Words that start where numbers end need more than the usual gap.
    indents = [
        GAP * (0 < at != picture and columns[at - 1].is_number and not column.is_number)
        for at, column in enumerate(columns)
    ]
    room = max(TEXT_WIDTH - GAP * (len(columns) - 1) - sum(indents), TEXT_WIDTH / 4)
    # Type shrinks a little to keep short cells on one line, and further only to keep words whole.
    size = next(
        (
            size
            for size in _SIZES
            if size * sum(need.enough if size > 8.5 else need.least for need in needs) <= room
        ),
        _SIZES[-1],
    )
    # Words that would take several lines need the room more than the picture does.
    if picture and any(need.most > 2 * _SHORT_LINE for need in needs if need is not _PICTURE):
        needs[picture] = _SMALL_PICTURE
    widths = shared_out(needs, room / size) if needs else []
    return {
        "type": "table",
        "title": block.title,
        "note": block.note,
        "size": size,
        "picture": picture,
        "columns": [
            {
                "title": breakable(column.title, width),
                "is_number": column.is_number,
                "width": width * size,
                "indent": indent,
            }
            for column, width, indent in zip(columns, widths, indents, strict=True)
        ],
        "rows": [
            [_cell(cell, width) for cell, width in zip(row, widths, strict=True)] for row in rows
        ],
    }


def _need(column: Column, cells: list[Cell], keeps_labels: bool) -> Need:
    """A table that `keeps_labels` has room for each short verdict or bold label on one line."""
    texts = [(cell.detail, _SMALL, 0.0) for cell in cells]
    texts += [(cell.text, _weight(cell), _SYMBOL if cell.verdict else 0) for cell in cells]
    word = max(
        (
            ems(word) * scale + extra
            for text, scale, extra in [*texts, (column.title, 1, 0)]
            for word in text.split()
        ),
        default=1,
    )
    line = max((ems(text) * scale + extra for text, scale, extra in texts), default=1)
    least = min(word, _LONGEST_WORD)
    enough = max(min(word, 2 * _LONGEST_WORD), min(line, _SHORT_LINE), ems(column.title) / 3)
    if keeps_labels:
        labels = (x for x in cells if x.verdict or x.is_strong)
        widths = (ems(x.text) * _weight(x) + (_SYMBOL if x.verdict else 0) for x in labels)
        enough = max([enough, *(width for width in widths if width <= _LONGEST_LABEL)])
    return Need(least, enough, max(enough, min(line, 40), min(ems(column.title), _SHORT_LINE)))


def _weight(cell: Cell) -> float:
    return _BOLD if cell.is_strong else 1


def _cell(cell: Cell, width: float) -> dict[str, Any]:
    room = (width - (_SYMBOL if cell.verdict else 0)) / _weight(cell)
    return {
        "text": breakable(cell.text, room),
        "detail": breakable(cell.detail, width / _SMALL),
        "mark": asdict(mark) if (mark := cell_mark(cell)) else None,
        "is_strong": cell.is_strong,
        # A row is kept on one page unless it might not fit on any.
        "is_tall": ems(cell.text + cell.detail) / width + cell.text.count("\n") > 25,
    }


def write(document: Document) -> Rendered:
    """Typst refuses characters that it cannot draw, so each refusal gives them a stand-in."""
    missing: set[str] = set()
    while True:
        warnings = (_warning(missing),) if missing else ()
        stand_ins = str.maketrans({c: f"[U+{ord(c):04X}]" for c in missing})
        shown = reworded(document, methodcaller("translate", stand_ins)) if missing else document
        notes = tuple(blocks.Paragraph(warning, "warning") for warning in warnings)
        shown = replace(shown, blocks=notes + shown.blocks)
        try:
            return Rendered(_compiled(reworded(shown, anchored)), warnings)
        except typst.TypstError as error:
            refused = _refused(error.diagnostic) - missing
            if not refused:
                raise
            missing |= refused


def _warning(missing: set[str]) -> str:
    return (
        f"The computer that made this PDF has no font for {counted(len(missing), 'character')} in "
        f"it. Each is shown by its Unicode number, such as [U+{ord(min(missing)):04X}]. Install a "
        "font that has them, such as Noto Sans, or use the web page or the Excel workbook."
    )


def _refused(diagnostic: str) -> set[str]:
    quoted = "".join(_REFUSED.findall(diagnostic))
    return {c for c in _ESCAPED.sub(lambda code: chr(int(code[1], 16)), quoted) if not c.isascii()}


@cache
def _fonts() -> typst.Fonts:
    return typst.Fonts()


def _compiled(document: Document) -> bytes:
    colours = {name: colour.light for name, colour in COLOURS.items()}
    footer = " ".join(document.footer.split())
    data = {
        "kind": document.kind,
        "title": document.title,
        "byline": document.byline,
        "author": document.author,
        "footer": footer,
        "footer_lines": min(ems(footer) // _FOOTER_EMS, 30),
        "colours": colours | {"attention": FILL_IN_BACKGROUND},
        "width": TEXT_WIDTH,
        "gap": GAP,
        "words": {"fill_in": TO_FILL_IN, "no_rows": NO_ROWS, "signature": SIGNATURE_FIELDS},
        "appendix_at": appendix_at(document.blocks),
        "blocks": [_block(block) for block in document.blocks],
    }
    source = b"\n".join((files(__package__) / name).read_bytes() for name in _TEMPLATE)
    compiler = typst.Compiler(source, font_paths=_fonts(), sys_inputs={"report": json.dumps(data)})
    content = compiler.compile(format="pdf", pdf_standards=["ua-1", "a-2a"], timestamp=int(time()))
    assert isinstance(content, bytes)
    return content


def _block(block: Block) -> dict[str, Any]:
    match block:
        case blocks.Heading() | blocks.Paragraph() | blocks.Bullets() | blocks.SignOff():
            return {"type": type(block).__name__.lower(), **asdict(block)}
        case blocks.Statement():
            return {"type": "statement", **asdict(block), "mark": asdict(statement_mark(block))}
        case blocks.Facts():
            items = [(label, value, is_digest(value or "")) for label, value in block.items]
            return {"type": "facts", "items": items}
        case blocks.Tiles():
            counts = [(asdict(mark_of(verdict)), f"{n:,}") for verdict, n in block.counts]
            return {"type": "tiles", "counts": counts}
        case blocks.Table():
            return table_data(block)
        case blocks.IntervalChart():
            return chart_data(block)
        case _:
            assert_never(block)
