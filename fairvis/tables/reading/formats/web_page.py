"""Tables in a web page or a web archive, which HR systems write and call `.xls`."""

import email
import re
from dataclasses import dataclass, field, replace
from html.parser import HTMLParser

from fairvis.core.errors import InputError
from fairvis.tables.file_doubts import FileDoubt, doubting
from fairvis.tables.reading.capacity import check_memory, check_shape
from fairvis.tables.reading.cells import Area
from fairvis.tables.reading.encoding import as_utf8, declared_encoding, opening
from fairvis.tables.reading.formats import xml_workbook
from fairvis.tables.reading.sheets import table_from_sheets
from fairvis.tables.reading.source import ReadOptions, Upload
from fairvis.tables.reading.sparse import SparseGrid
from fairvis.tables.table import Change, Table

SUFFIXES = (".html", ".htm", ".mht", ".mhtml")

# Known tags only, since a CSV can start with names such as <TICKER>.
_START = re.compile(
    rb"\s*<(?:!--|(?:\?xml|!doctype|html|head|meta|link|style|script|body|table|div|span|form"
    rb"|font|center|title|h[1-6]|br|p|b)(?:\s|/?>(?![,;\t|])))",
    re.IGNORECASE,
)
_ARCHIVE = re.compile(rb"\s*MIME-Version:", re.IGNORECASE)
_BREAKS = {"br", "p", "div", "li"}
_NOT_SHOWN = {"script", "style"}
# Python's objects take about this many times the room of the text that they come from.
_GROWTH = 8
_WIDEST_SPAN = 1_000


def recognises(content: bytes) -> bool:
    start = opening(content)
    is_page = _START.match(start) and not xml_workbook.recognises(content)
    return bool(is_page or _ARCHIVE.match(start))


def read(file: Upload, options: ReadOptions) -> Table:
    check_memory(_GROWTH * len(file.content))
    parser, changes = _Tables(), dict[Change, None]()
    for page in _pages(file.content):
        content, assumed = as_utf8(page, options.encoding or declared_encoding(page))
        changes |= dict.fromkeys(assumed)
        parser.feed(content.decode())
    parser.finish()
    grids = [grid for each in parser.tables if (grid := each.cells.grid()).filled.any()]
    if not grids:
        raise InputError(
            "The file is a web page or an XML document with no table in it, whatever its name "
            "says. Export the data again, as CSV or Excel."
        )
    table = table_from_sheets({f"table {at}": grid for at, grid in enumerate(grids, 1)}, options)
    if parser.open:
        text = "The page ends in the middle of a table, so it may be cut short. Check the last row."
        changes[doubting(Change(text), FileDoubt.CUT_SHORT)] = None
    return replace(table, changes=(*changes, *table.changes))


def _pages(content: bytes) -> list[bytes]:
    if not _ARCHIVE.match(opening(content)):
        return [content]
    parts = email.message_from_bytes(content.lstrip(b"\xef\xbb\xbf \r\n")).walk()
    pages = (p.get_payload(decode=True) for p in parts if p.get_content_type() == "text/html")
    return [page for page in pages if isinstance(page, bytes)]


@dataclass
class _Table:
    """One table as it is read. End tags are optional, so the next start also ends a cell."""

    cells: SparseGrid = field(default_factory=SparseGrid)
    row: int = -1
    is_in_row: bool = False
    column: int = 0
    covered_to: dict[int, int] = field(default_factory=dict)
    area: Area | None = None
    text: list[str] = field(default_factory=list)

    def start_row(self) -> None:
        self.end_cell()
        self.row, self.column, self.is_in_row = self.row + 1, 0, True

    def start_cell(self, down: int, across: int) -> None:
        self.end_cell()
        if not self.is_in_row:
            self.start_row()
        while self.covered_to.get(self.column, -1) >= self.row:
            self.column += 1
        left, bottom = self.column, self.row + down - 1
        self.column += min(across, _WIDEST_SPAN)
        check_shape(1, self.column)
        self.area = Area(self.row, left, bottom, self.column - 1)
        if down > 1:
            self.covered_to.update(dict.fromkeys(range(left, self.column), bottom))

    def end_cell(self) -> None:
        if self.area is not None:
            text = re.sub(r"[ \t\r\n]+", " ", "".join(self.text)).strip()
            # Exports write ="007" to stop a spreadsheet from dropping the zeros.
            is_guarded = text.startswith('="') and text.endswith('"')
            self.cells.put(self.area, text[2:-1] if is_guarded else text)
        self.area, self.text = None, []


class _Tables(HTMLParser):
    """Every table by itself: one that is nested for layout adds nothing to the cell around it."""

    def __init__(self) -> None:
        super().__init__()
        self.tables: list[_Table] = []
        self.open: list[_Table] = []
        self._is_shown = True

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._is_shown = tag not in _NOT_SHOWN
        if tag == "table":
            self.tables.append(_Table())
            self.open.append(self.tables[-1])
        elif tag == "tr" and self.open:
            self.open[-1].start_row()
        elif tag in ("td", "th") and self.open:
            spans = dict(attrs)
            self.open[-1].start_cell(_span(spans.get("rowspan")), _span(spans.get("colspan")))
        elif tag in _BREAKS:
            self.handle_data(" ")

    def handle_endtag(self, tag: str) -> None:
        self._is_shown = True
        if not self.open or tag not in ("td", "th", "tr", "thead", "tbody", "tfoot", "table"):
            return
        table = self.open.pop() if tag == "table" else self.open[-1]
        table.end_cell()
        table.is_in_row &= tag in ("td", "th")

    def handle_data(self, data: str) -> None:
        if self._is_shown and self.open and self.open[-1].area is not None:
            self.open[-1].text.append(data)

    def finish(self) -> None:
        self.close()
        for table in self.open:
            table.end_cell()


def _span(text: str | None) -> int:
    digits = re.match(r"\s*([0-9]{1,7})", text) if text else None
    return max(int(digits[1]), 1) if digits else 1
