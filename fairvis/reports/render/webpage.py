"""A document as one web page, with no scripts and nothing to fetch."""

from collections.abc import Iterable
from importlib.resources import files
from typing import assert_never

from fairvis.charts.markup import Html, join, tag
from fairvis.charts.palette import COLOURS
from fairvis.reports.documents import blocks
from fairvis.reports.documents.blocks import TO_FILL_IN, Block, Cell, Column, Document
from fairvis.reports.render import svg
from fairvis.reports.render.content import (
    FILL_IN_BACKGROUND,
    NO_ROWS,
    SIGNATURE_FIELDS,
    Mark,
    Rendered,
    anchored,
    filled,
    is_digest,
    mark_of,
    reworded,
)
from fairvis.reports.render.plots import drawing_of, label_of

_HEAD = Html(
    '<meta charset="utf-8">'
    '<meta http-equiv="Content-Security-Policy" content="default-src \'none\'; '
    "style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'\">"
    '<meta name="viewport" content="width=device-width, initial-scale=1">'
)
_LONG_WORD = 24
_SHORT_CELL = 18


def write(document: Document) -> Rendered:
    document = reworded(document, anchored)
    colours = "".join(
        f":root{{--{name}:{colour.light}}}.{name}{{--tone:{colour.light}}}"
        for name, colour in COLOURS.items()
    )
    colours += f":root{{--attention:{FILL_IN_BACKGROUND}}}"
    rules = (files(__package__) / "report.css").read_text(encoding="utf-8")
    head = tag("head", _HEAD, tag("title", document.title), tag("style", Html(colours + rules)))
    body = tag(
        "body",
        tag(
            "header",
            _if_any("p", document.kind, "kind"),
            tag("h1", document.title),
            _if_any("p", document.byline, "byline"),
        ),
        tag("main", Html("\n".join(map(html_of, document.blocks)))),
        _if_any("footer", document.footer),
    )
    return Rendered(f"<!DOCTYPE html>\n{tag('html', head, body, lang='en')}\n".encode())


def _if_any(name: str, text: str, style: str | None = None) -> Html | None:
    return tag(name, text, class_=style) if text else None


def html_of(block: Block) -> Html:
    match block:
        case blocks.Heading():
            style = "new-page" if block.on_new_page else None
            return tag(f"h{block.level + 1}", block.text, class_=style)
        case blocks.Paragraph(style="quote"):
            return tag("blockquote", block.text)
        case blocks.Paragraph():
            return tag("p", block.text, class_=block.style)
        case blocks.Bullets():
            return tag("ul", *(tag("li", item) for item in block.items))
        case blocks.Statement():
            words = tag("p", block.text, _if_any("small", block.detail))
            mark = mark_of(block.verdict)
            return tag("div", _symbol(mark), words, class_=f"statement {mark.tone}")
        case blocks.Facts():
            return tag("dl", *(_fact(*item) for item in block.items))
        case blocks.Tiles():
            return tag("ul", *(_tile(mark_of(v), n) for v, n in block.counts), class_="tiles")
        case blocks.Table():
            rows = [_cells(block.columns, filled(row, len(block.columns))) for row in block.rows]
            return _figure(block.title, _titles(block.columns), rows, None, block.note)
        case blocks.IntervalChart():
            return _chart(block)
        case blocks.SignOff():
            signers = map(_signer, block.signers)
            return tag("div", tag("p", block.statement), *signers, class_="sign-off")
        case _:
            assert_never(block)


def _symbol(mark: Mark, *, beside: str = "") -> Html:
    """A verdict's symbol, which a screen reader skips if the words `beside` it say the same."""
    if mark.words in beside:
        return tag("i", mark.symbol, aria_hidden="true")
    return tag("i", mark.symbol, role="img", aria_label=mark.words, title=mark.words)


def _fact(label: str, value: str | None) -> Html:
    shown = (
        tag("mark", TO_FILL_IN)
        if value is None
        else tag("code", value)
        if is_digest(value)
        else value
    )
    return tag("div", tag("dt", label), tag("dd", shown))


def _tile(mark: Mark, count: int) -> Html:
    words = tag("span", _symbol(mark, beside=mark.words), mark.words)
    return tag("li", tag("b", f"{count:,}"), " ", words, class_=mark.tone if count else "muted")


def _signer(signer: blocks.Signer) -> Html:
    fields = (
        tag("div", tag("span", value), tag("small", field))
        for field, value in zip(SIGNATURE_FIELDS, signer.lines, strict=True)
    )
    conclusion = _if_any("blockquote", signer.conclusion)
    return tag("div", tag("b", signer.capacity), conclusion, *fields, class_="signer")


def _titles(columns: Iterable[Column]) -> list[Html]:
    return [tag("th", c.title, scope="col", class_=_styles(c, c.title)) for c in columns]


def _styles(column: Column, *texts: str) -> str | None:
    """A cell's classes. Only a long word is broken, and a short cell is kept on one line."""
    styles = {
        "number": column.is_number,
        "long": any(len(word) > _LONG_WORD for text in texts for word in text.split()),
        "short": all(len(text) <= _SHORT_CELL for text in texts),
    }
    return " ".join(name for name, applies in styles.items() if applies) or None


def _cells(columns: Iterable[Column], cells: list[Cell]) -> list[Html]:
    return [
        _cell(cell, column, is_header=position == 0)
        for position, (column, cell) in enumerate(zip(columns, cells, strict=True))
    ]


def _cell(cell: Cell, column: Column, *, is_header: bool) -> Html:
    text = tag("strong", cell.text) if cell.is_strong else join([cell.text])
    if cell.verdict is not None:
        mark = mark_of(cell.verdict)
        text = tag("span", _symbol(mark, beside=cell.text), text, class_=f"verdict {mark.tone}")
    return tag(
        "th" if is_header else "td",
        text,
        _if_any("small", cell.detail),
        scope="row" if is_header else None,
        class_=_styles(column, cell.text, cell.detail),
    )


def _chart(chart: blocks.IntervalChart) -> Html:
    drawing = drawing_of(chart)
    columns = (Column(chart.label_title), *chart.columns)
    at = chart.columns_before + 1
    titles = _titles(columns)
    titles.insert(at, tag("th", chart.measure, svg.axis(drawing), scope="col", class_="picture"))
    rows = []
    for row, plot in zip(chart.rows, drawing.plots, strict=True):
        cells = _cells(columns, [label_of(row), *filled(row.cells, len(chart.columns))])
        cells.insert(at, tag("td", svg.plot(drawing, plot), class_="picture"))
        rows.append(cells)
    return _figure(chart.title, titles, rows, svg.key(drawing), chart.note)


def _figure(
    title: str, titles: list[Html], rows: list[list[Html]], key: Html | None, note: str
) -> Html:
    body = tag("p", NO_ROWS, class_="muted")
    if rows:
        table = tag(
            "table",
            tag("thead", tag("tr", *titles)),
            tag("tbody", *(tag("tr", *row) for row in rows)),
            aria_label=title or None,
        )
        # A table that is wider than the window has to scroll by keyboard too.
        body = join([tag("div", table, class_="scroll", tabindex=0), key])
    return tag("figure", _if_any("figcaption", title), body, _if_any("p", note, "note"))
