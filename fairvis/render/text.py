"""A result as text, for a terminal or a pipe whose encoding may lack some characters."""

import codecs
import shutil
import sys
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace
from io import StringIO, TextIOWrapper
from itertools import zip_longest

from fairvis.core import blocks
from fairvis.core.blocks import Block, Cell, IntervalChart, Presentation, Table
from fairvis.core.findings import CONFIRMED_SYMBOL
from fairvis.core.text import printable
from fairvis.render.content import as_cell, flattened, reworded, statement_mark

STAND_IN = "fairvis.stand_in"
_UNBROKEN_WIDTH = 320
_BETWEEN_COLUMNS = 3
_SHORT_REMARK = 16
_STAND_INS = {
    **dict.fromkeys("−–—─", "-"),
    **dict.fromkeys("“”", '"'),
    **dict.fromkeys("‘’′", "'"),
    **dict.fromkeys("✕×", "x"),
    **dict.fromkeys("○◇", "o"),
    **dict.fromkeys("▲⚑", "!"),
    **dict.fromkeys("◆•", "*"),
    "✓": "+",
    "░": "~",
    "▼": "v",
    "·": "/",
    "…": "...",
    "→": "->",
    "←": "<-",
    "≤": "<=",
    "≥": ">=",
    "±": "+/-",
    "²": "^2",
}


def _stand_in(missing: str) -> str:
    """Never "?": that is a verdict's mark, and would make two groups' names the same."""
    known = missing.translate(str.maketrans(_STAND_INS))
    return known.encode("ascii", "backslashreplace").decode()


def write_stand_ins(stream: TextIOWrapper) -> None:
    """Have a stream write a stand-in for each character that its encoding lacks."""

    def handle(error: UnicodeError) -> tuple[str, int]:
        if not isinstance(error, UnicodeEncodeError):
            raise error
        return _stand_in(error.object[error.start : error.end]), error.end

    codecs.register_error(STAND_IN, handle)
    stream.reconfigure(errors=STAND_IN)


def for_stdout(text: str) -> str:
    """The text as standard output can write it."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    missing = (each for each in set(text) if not each.encode(encoding, "ignore"))
    return text.translate({ord(each): _stand_in(each) for each in missing})


def to_text(presentation: Presentation) -> str:
    """Warnings come first, since they may change how the answer is read."""
    from rich import box, table
    from rich.console import Console

    # Piped output is not wrapped, so that a line can be searched for.
    width = shutil.get_terminal_size((0, 0)).columns if sys.stdout and sys.stdout.isatty() else 0
    page = StringIO()
    console = Console(
        file=page,
        width=width or _UNBROKEN_WIDTH,
        color_system=None,
        force_jupyter=False,
        markup=False,
        emoji=False,
        highlight=False,
    )

    def write(*lines: str) -> None:
        for line in lines:
            console.print(_hanging(printable(line), width), soft_wrap=not width)

    write(*(f"Take care: {warning}" for warning in presentation.warnings), *presentation.answer)
    for block in map(flattened, presentation.totals):
        write(*_lines(block))
        if isinstance(block, Table | IntervalChart):
            is_tight = 0 < width < _width_of(block)
            kept, remarks = _without_remarks(block) if is_tight else (block, [])
            titles, *rows = as_text_rows(reworded(kept, printable), "\n" if is_tight else " ")
            padding = (0, 0 if is_tight else 1, 0, 1)
            drawn = table.Table(
                box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=padding
            )
            # Stand-ins go in before the columns are measured.
            for title in titles:
                drawn.add_column(for_stdout(title), overflow="fold")
            for row in rows:
                drawn.add_row(*map(for_stdout, row))
            console.print(drawn)
            write(*remarks)
    write("", *(f"- {note}" for note in presentation.notes))
    return for_stdout("\n".join(line.rstrip() for line in page.getvalue().splitlines()))


def _hanging(line: str, width: int) -> str:
    """A point of a list, or an indented line, wrapped so that it keeps its margin."""
    if not width or not line.startswith(("- ", "  ")):
        return line
    return textwrap.fill(line, width, subsequent_indent="  ", break_on_hyphens=False)


def _width_of(block: Table | IntervalChart) -> int:
    columns = zip_longest(*as_text_rows(block), fillvalue="")
    return sum(max(map(len, column)) + _BETWEEN_COLUMNS for column in columns) - _BETWEEN_COLUMNS


def _without_remarks(block: Table | IntervalChart) -> tuple[Table | IntervalChart, list[str]]:
    """A chart without the long remarks on its verdicts, and those as lines to go under it."""
    if isinstance(block, Table) or len({row.label for row in block.rows}) < len(block.rows):
        return block, []
    rows, remarks = [], []
    for row in block.rows:
        cells = list(map(as_cell, row.cells))
        for at, cell in enumerate(cells):
            if (cell.verdict or cell.text.startswith(CONFIRMED_SYMBOL)) and len(
                cell.detail
            ) > _SHORT_REMARK:
                remarks.append(f"- {row.label}: {cell.detail}")
                cells[at] = replace(cell, detail="")
        rows.append(replace(row, cells=tuple(cells)))
    return replace(block, rows=tuple(rows)), remarks


def as_text_rows(block: Table | IntervalChart, before_detail: str = " ") -> list[list[str]]:
    """A table as it reads, with its column titles first."""
    block = flattened(block)
    titles = [column.title for column in block.columns]
    rows: Sequence[Sequence[Cell | str]]
    if isinstance(block, Table):
        rows = block.rows
    else:
        titles = [block.label_title, *titles]
        rows = [(Cell(row.label, row.detail), *row.cells) for row in block.rows]
    return [titles, *([_text(cell, before_detail) for cell in row] for row in rows)]


def _lines(block: Block) -> Iterator[str]:
    match block:
        case blocks.Heading():
            yield from ("", block.text)
        case blocks.Paragraph():
            yield f"Take care: {block.text}" if block.style == "warning" else block.text
        case blocks.Bullets():
            yield from (f"- {item}" for item in block.items)
        case blocks.Statement():
            yield f"{statement_mark(block).symbol} {block.text}"
            if block.detail:
                yield f"  {block.detail}"
        case blocks.Facts():
            yield from (f"{label}: {value or blocks.TO_FILL_IN}" for label, value in block.items)
        case blocks.Tiles():
            yield "   ".join(_counts(block))
        case blocks.Table() | blocks.IntervalChart():
            yield from ("", block.title, *block.note.splitlines())


def _counts(tiles: blocks.Tiles) -> list[str]:
    """As the picture's key counts them, with those that are surely behind set apart."""
    behind = dict(tiles.behind)
    said = [f"{v.symbol} {n - behind.get(v, 0):,} {v.words.lower()}" for v, n in tiles.counts]
    if total := sum(behind.values()):
        said.insert(1, f"{CONFIRMED_SYMBOL} {total:,} surely behind")
    return said


def _text(cell: Cell | str, before_detail: str) -> str:
    if isinstance(cell, str):
        return cell
    text = f"{cell.verdict.symbol} {cell.text}" if cell.verdict else cell.text
    return f"{text}{before_detail}({cell.detail})" if text and cell.detail else text or cell.detail
