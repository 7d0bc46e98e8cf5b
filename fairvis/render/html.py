"""Blocks as HTML, and a document as one web page, with no scripts and nothing to fetch."""

from collections.abc import Iterable
from dataclasses import replace
from importlib.resources import files
from typing import assert_never

from markupsafe import Markup

from fairvis.core import blocks
from fairvis.core.blocks import TO_FILL_IN, Block, Cell, Column, Document, Mark
from fairvis.core.findings import CONFIRMED_SYMBOL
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
from fairvis.render.html_parts import Button, buttons_html, if_any, opener_html, symbol_html
from fairvis.render.markup import join, tag
from fairvis.render.overview import overview_html
from fairvis.render.palette import COLOURS
from fairvis.render.plots import drawing_of, label_of
from fairvis.render.svg import svg_axis, svg_key, svg_plot

_HEAD = Markup(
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
        f":root{{--{name}:{colour.light};--fv-{name}:{colour.light}}}.{name}{{--tone:{colour.light}}}"
        for name, colour in COLOURS.items()
    )
    colours += f":root{{--attention:{FILL_IN_BACKGROUND}}}"
    sheets = (files(__package__) / name for name in ("report.css", "overview.css"))
    rules = "".join(sheet.read_text(encoding="utf-8") for sheet in sheets)
    parts = (html_of(block, opens=_is_overview(block)) for block in document.blocks)
    head = tag("head", _HEAD, tag("title", document.title), tag("style", Markup(colours + rules)))
    body = tag(
        "body",
        tag(
            "header",
            if_any("p", document.kind, "kind"),
            tag("h1", document.title),
            if_any("p", document.byline, "byline"),
        ),
        tag("main", Markup("\n".join(parts))),
        if_any("footer", document.footer),
    )
    return Rendered(f"<!DOCTYPE html>\n{tag('html', head, body, lang='en')}\n".encode())


def _is_overview(block: Block) -> bool:
    return isinstance(block, blocks.IntervalChart) and bool(block.key)


def html_of(block: Block, button: Button | None = None, *, opens: bool = False) -> Markup:
    """With `button`, the block's links are drawn too, and an aside is folded.

    Where it `opens`, a cell that has more to say is a button that shows it.
    """
    match block:
        case blocks.Heading():
            style = "new-page" if block.on_new_page else None
            if block.opens_appendix:
                style = "new-page appendix"
            return tag(f"h{block.level + 1}", block.text, class_=style)
        case blocks.Paragraph(style="quote"):
            return tag("blockquote", block.text)
        case blocks.Paragraph():
            return tag("p", block.text, class_=block.style)
        case blocks.Bullets():
            return tag("ul", *(tag("li", item) for item in block.items))
        case blocks.Statement():
            words = tag("p", block.text, if_any("small", block.detail))
            mark = statement_mark(block)
            links = buttons_html(block.links, block.text, True, button)
            return tag("div", symbol_html(mark), words, links, class_=f"statement {mark.tone}")
        case blocks.Facts():
            return tag("dl", *(_fact(*item) for item in block.items))
        case blocks.Tiles():
            return tag("ul", *(_tile(mark_of(v), n) for v, n in block.counts), class_="tiles")
        case blocks.Table():
            cells = (
                _cells(block.columns, filled(row, len(block.columns)), opens) for row in block.rows
            )
            rows = [tag("tr", *row) for row in cells]
            return _figure(block, _titles(block.columns), rows, None, button)
        case blocks.IntervalChart():
            return (overview_html if block.key else _chart)(block, button, opens)
        case blocks.SignOff():
            signers = map(_signer, block.signers)
            return tag("div", tag("p", block.statement), *signers, class_="sign-off")
        case _:
            assert_never(block)


def _fact(label: str, value: str | None) -> Markup:
    shown = (
        tag("mark", TO_FILL_IN)
        if value is None
        else tag("code", value)
        if is_digest(value)
        else value
    )
    return tag("div", tag("dt", label), tag("dd", shown))


def _tile(mark: Mark, count: int) -> Markup:
    words = tag("span", symbol_html(mark, beside=mark.words), mark.words)
    return tag("li", tag("b", f"{count:,}"), " ", words, class_=mark.tone if count else "muted")


def _signer(signer: blocks.Signer) -> Markup:
    fields = (
        tag("div", tag("span", value), tag("small", field))
        for field, value in zip(SIGNATURE_FIELDS, signer.lines, strict=True)
    )
    conclusion = if_any("blockquote", signer.conclusion)
    return tag("div", tag("b", signer.capacity), conclusion, *fields, class_="signer")


def _titles(columns: Iterable[Column]) -> list[Markup]:
    return [
        tag("th", c.title, scope="col", class_=_styles(c, c.title), data_meaning=c.meaning or None)
        for c in columns
    ]


def _styles(column: Column, *texts: str) -> str | None:
    """A cell's classes. Only a long word is broken, and a short cell is kept on one line."""
    styles = {
        "number": column.is_number,
        "long": any(len(word) > _LONG_WORD for text in texts for word in text.split()),
        "short": all(len(text) <= _SHORT_CELL for text in texts),
    }
    return " ".join(name for name, applies in styles.items() if applies) or None


def _cells(columns: Iterable[Column], cells: list[Cell], opens: bool) -> list[Markup]:
    return [
        _cell(cell, column, cells[0].text if opens else None, is_header=position == 0)
        for position, (column, cell) in enumerate(zip(columns, cells, strict=True))
    ]


def _cell(cell: Cell, column: Column, about: str | None, *, is_header: bool) -> Markup:
    """It can be opened if it is given the name of the row that it is `about`."""
    text = tag("strong", cell.text) if cell.is_strong else join([cell.text])
    if (mark := cell_mark(cell)) is not None:
        text = tag("span", symbol_html(mark, beside=cell.text), text, class_=f"verdict {mark.tone}")
    elif cell.text.startswith(f"{CONFIRMED_SYMBOL} ") and not is_header:
        text = tag("span", text, class_=f"verdict {mark_of(None).tone}")
    if about is not None and cell.more:
        return tag("td", opener_html(text, cell, about, None))
    return tag(
        "th" if is_header else "td",
        text,
        if_any("small", cell.detail),
        scope="row" if is_header else None,
        class_=_styles(column, cell.text, cell.detail),
    )


def _without_asides(chart: blocks.IntervalChart) -> blocks.IntervalChart:
    kept = [at for at, column in enumerate(chart.columns) if not column.is_aside]
    rows = (
        replace(row, cells=tuple(cell for at, cell in enumerate(row.cells) if at in kept))
        for row in chart.rows
    )
    return replace(chart, columns=tuple(chart.columns[at] for at in kept), rows=tuple(rows))


def _chart(chart: blocks.IntervalChart, button: Button | None, opens: bool) -> Markup:
    chart = _without_asides(chart) if opens else chart
    drawing = drawing_of(chart)
    columns = (Column(chart.label_title), *chart.columns)
    at = chart.columns_before + 1
    has_links = button is not None and any(row.links for row in chart.rows)
    titles = _titles(columns)
    titles.insert(at, tag("th", chart.measure, svg_axis(drawing), scope="col", class_="picture"))
    if has_links:
        titles.append(tag("td"))
    rows = []
    for row, plot in zip(chart.rows, drawing.plots, strict=True):
        cells = _cells(columns, [label_of(row), *filled(row.cells, len(chart.columns))], opens)
        cells.insert(at, tag("td", svg_plot(drawing, plot), class_="picture"))
        if has_links:
            is_main = plot.tone in ("fail", "group")
            cells.append(
                tag("td", buttons_html(row.links, row.label, is_main, button), class_="links")
            )
        is_too_few = button is not None and plot.tone == "insufficient_data"
        meaning = row.meaning if button is not None and row.meaning else None
        rows.append(tag("tr", *cells, class_="too-few" if is_too_few else None, title=meaning))
    return _figure(chart, titles, rows, svg_key(drawing), button)


def _figure(
    block: blocks.Table | blocks.IntervalChart,
    titles: list[Markup],
    rows: list[Markup],
    key: Markup | None,
    button: Button | None,
) -> Markup:
    body = tag("p", NO_ROWS, class_="muted")
    if rows:
        head = tag("thead", tag("tr", *titles))
        # The dashboard explains terms in prose, but not in people's values or a model's words.
        is_verbatim = isinstance(block, blocks.Table) and block.holds_people
        rest = tag("tbody", *rows, class_="verbatim" if is_verbatim else None)
        table = tag("table", head, rest, aria_label=block.title or None)
        # A table that is wider than the window has to scroll by keyboard too.
        body = join([tag("div", table, class_="scroll", tabindex=0), key])
    note = if_any("p", block.note, "note")
    if button is not None and block.is_aside:
        return tag("details", tag("summary", block.title), tag("figure", body, note))
    return tag("figure", if_any("figcaption", block.title), body, note)
