"""Blocks as HTML, and a document as one web page, with no scripts and nothing to fetch."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from importlib.resources import files
from itertools import groupby
from typing import assert_never
from zlib import crc32

from markupsafe import Markup

from fairvis.core import blocks
from fairvis.core.blocks import TO_FILL_IN, Block, Cell, Column, Document, Mark, View
from fairvis.core.findings import CONFIRMED_SYMBOL
from fairvis.render.content import (
    FILL_IN_BACKGROUND,
    NO_ROWS,
    SIGNATURE_FIELDS,
    Rendered,
    anchored,
    as_cell,
    cell_mark,
    filled,
    is_digest,
    mark_of,
    reworded,
    statement_mark,
)
from fairvis.render.markup import join, tag
from fairvis.render.palette import COLOURS
from fairvis.render.plots import Drawing, Plot, drawing_of, label_of

_MIDDLE = "50%"
_HEAD = Markup(
    '<meta charset="utf-8">'
    '<meta http-equiv="Content-Security-Policy" content="default-src \'none\'; '
    "style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'\">"
    '<meta name="viewport" content="width=device-width, initial-scale=1">'
)
# Draws the button to a view, given what it is about and whether it matters most.
Button = Callable[[View, str, bool], Markup | None]
_LONG_WORD, _LONG_NAME = 24, 14
# In ems: a letter of a wide typeface, and the plot and the result with the gaps between columns.
_LETTER, _BESIDE = 0.6, 21
_SHORT_CELL = 18
_FEW_TICKS = 4
_OPENS = "Click a result or a cell for details."


def svg_axis(drawing: Drawing) -> Markup:
    ticks = (tick for tick in drawing.ticks if tick[0] != drawing.limit)
    numbers = (tag("text", text, x=f"{place}%", y=26) for place, text in ticks)
    limit = None
    if drawing.limit is not None:
        limit = tag("text", drawing.limit_label, x=f"{drawing.limit}%", y=12, class_="limit")
    return tag("svg", *numbers, limit, class_="axis", role="img", aria_label=_scale(drawing))


def svg_plot(drawing: Drawing, row: Plot) -> Markup:
    shapes = [_shade(*drawing.shaded)] if drawing.shaded else []
    if row.band:
        start, width = f"{row.band[0]}%", f"{row.band[1] - row.band[0]:.2f}%"
        shapes.append(tag("rect", x=start, width=width, y="22%", height="56%", class_="band"))
    shapes.append(_guide(drawing.equal, "equal"))
    if drawing.limit is not None:
        shapes.append(_guide(drawing.limit, "limit"))
    if row.bar:
        shapes.append(_bar(*row.bar))
    if row.line:
        shapes.append(_line(*row.line))
        for place, way, runs_off in zip(row.line, (-1, 1), row.runs_off, strict=True):
            if runs_off:
                shapes.append(_arrow(place, way))
    if row.dot is not None:
        shapes.append(_dot(row.dot))
    if row.is_reference:
        shapes.append(_diamond(drawing.equal))
    return tag("svg", *shapes, class_=f"plot {row.tone}", role="img", aria_label=row.description)


def svg_key(drawing: Drawing) -> Markup:
    samples = {
        "bar": [_bar(0, 100)],
        "dot": [_dot(50)],
        "line": [_line(0, 100)],
        "arrow": [_line(0, 90), _arrow(90, 1)],
        "reference": [_diamond(50)],
        "band": [tag("rect", width="100%", height="100%", class_="band")],
        "shade": [_shade(0, 100)],
    }
    items = (
        tag("span", tag("svg", *samples[kind], class_="plot muted", aria_hidden="true"), words)
        for kind, words in drawing.key
    )
    return tag("p", *items, class_="key")


def _scale(drawing: Drawing) -> str:
    return ", ".join(filter(None, ("Scale", drawing.limit_label)))


def _guide(place: float, kind: str) -> Markup:
    return tag("line", x1=f"{place}%", x2=f"{place}%", y1=0, y2="100%", class_=kind)


def _shade(start: float, end: float) -> Markup:
    return tag("rect", x=f"{start}%", width=f"{end - start:.2f}%", height="100%", class_="beyond")


def _bar(start: float, end: float) -> Markup:
    return tag(
        "rect", x=f"{start}%", width=f"{end - start:.2f}%", y=_MIDDLE, height=12, class_="bar"
    )


def _line(start: float, end: float) -> Markup:
    return tag("line", x1=f"{start}%", x2=f"{end}%", y1=_MIDDLE, y2=_MIDDLE, class_="interval")


def _arrow(place: float, way: int) -> Markup:
    head = tag("path", d=f"M{4 * way} 0L{-4 * way} -4.5V4.5Z")
    return tag("svg", head, x=f"{place}%", y=_MIDDLE)


def _dot(place: float) -> Markup:
    return tag("circle", cx=f"{place}%", cy=_MIDDLE, r=4.5)


def _diamond(place: float) -> Markup:
    return tag("svg", tag("path", d="M0 -5L5 0L0 5L-5 0Z"), x=f"{place}%", y=_MIDDLE)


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
            _if_any("p", document.kind, "kind"),
            tag("h1", document.title),
            _if_any("p", document.byline, "byline"),
        ),
        tag("main", Markup("\n".join(parts))),
        _if_any("footer", document.footer),
    )
    return Rendered(f"<!DOCTYPE html>\n{tag('html', head, body, lang='en')}\n".encode())


def _if_any(name: str, text: str, style: str | None = None) -> Markup | None:
    return tag(name, text, class_=style) if text else None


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
            words = tag("p", block.text, _if_any("small", block.detail))
            mark = statement_mark(block)
            links = _buttons(block.links, block.text, True, button)
            return tag("div", _symbol(mark), words, links, class_=f"statement {mark.tone}")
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
            return (_overview if block.key else _chart)(block, button, opens)
        case blocks.SignOff():
            signers = map(_signer, block.signers)
            return tag("div", tag("p", block.statement), *signers, class_="sign-off")
        case _:
            assert_never(block)


def _symbol(mark: Mark, *, beside: str = "") -> Markup:
    """A verdict's symbol, which a screen reader skips if the words `beside` it say the same."""
    if mark.words in beside:
        return tag("i", mark.symbol, aria_hidden="true")
    return tag("i", mark.symbol, role="img", aria_label=mark.words, title=mark.words)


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
    words = tag("span", _symbol(mark, beside=mark.words), mark.words)
    return tag("li", tag("b", f"{count:,}"), " ", words, class_=mark.tone if count else "muted")


def _signer(signer: blocks.Signer) -> Markup:
    fields = (
        tag("div", tag("span", value), tag("small", field))
        for field, value in zip(SIGNATURE_FIELDS, signer.lines, strict=True)
    )
    conclusion = _if_any("blockquote", signer.conclusion)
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
        text = tag("span", _symbol(mark, beside=cell.text), text, class_=f"verdict {mark.tone}")
    elif cell.text.startswith(f"{CONFIRMED_SYMBOL} ") and not is_header:
        text = tag("span", text, class_=f"verdict {mark_of(None).tone}")
    if about is not None and cell.more:
        return tag("td", _opener(text, cell, about, None))
    return tag(
        "th" if is_header else "td",
        text,
        _if_any("small", cell.detail),
        scope="row" if is_header else None,
        class_=_styles(column, cell.text, cell.detail),
    )


def _opener(shown: Markup, cell: Cell, about: str, button: Button | None) -> Markup:
    """A button, and the card that it opens with no script: all that the cell has to say."""
    mark = cell_mark(cell) or Mark("", cell.text, "muted")
    verdict = tag(
        "span", _symbol(mark, beside=mark.words), mark.words, class_=f"verdict {mark.tone}"
    )
    name = f"more-{crc32(repr((about, cell.more)).encode()):x}"
    card = tag(
        "div",
        tag("p", tag("b", about), " ", verdict),
        *(tag("p", sentence) for sentence in cell.more),
        _buttons(cell.links, about, True, button),
        id=name,
        popover="auto",
        class_="more",
    )
    figure = "" if cell.value is None else f"{cell.text}, "
    label = f"{about}: {figure}{cell.text if cell.text and not cell.value else mark.words}"
    opener = tag(
        "button", shown, type="button", popovertarget=name, aria_label=label, class_="opens"
    )
    return opener + card


def _buttons(
    links: tuple[View, ...], about: str, is_main: bool, button: Button | None
) -> Markup | None:
    if button is None or not links:
        return None
    drawn = (button(view, about, is_main and view is links[-1]) for view in links)
    return tag("span", *drawn, class_="actions")


def _overview(chart: blocks.IntervalChart, button: Button | None, opens: bool) -> Markup:
    """The groups in sections, each with its picture and result, and then the map of crossings."""
    drawing = drawing_of(chart)
    figure, result, *across = chart.columns
    if across and len(drawing.ticks) > _FEW_TICKS:
        before = sum(place < drawing.equal for place, _ in drawing.ticks)
        drawing = replace(drawing, ticks=drawing.ticks[before % 2 :: 2])
    # Words get the width of one line if there is room, and the picture gets all that is left.
    name_width = _one_line((row.label for row in chart.rows), 26, 3)
    is_long = _longest_word(row.label for row in chart.rows) > _LONG_NAME
    name_styles = "name long" if is_long else "name"
    result_width = _one_line((as_cell(row.cells[1]).text for row in chart.rows), 40, 7)

    def shown(cell: Cell) -> Markup:
        mark = cell.mark or Mark("", "", "muted")
        sign = _symbol(mark, beside=mark.words if opens else cell.text) if mark.symbol else None
        content = join([sign, tag("span", cell.text)])
        if not (opens and cell.more):
            return tag("div", content)
        return _opener(content, replace(cell, more=cell.more[1:]), cell.more[0], button)

    def crossing(cell: Cell) -> Markup:
        if cell.mark is None:
            return tag("td", cell.text, class_="nobody" if cell.text else "blank")
        styles = f"crossing {cell.mark.tone}{' reference' if cell.is_strong else ''}"
        return tag("td", shown(cell), class_=styles)

    def line(row: blocks.IntervalRow, plot: Plot, section: Markup | None) -> Markup:
        rate, verdict, *cells = filled(row.cells, len(chart.columns))
        return tag(
            "tr",
            section,
            tag("th", row.label, scope="row", class_=name_styles, style=name_width),
            tag("td", rate.text, class_="rate"),
            tag("td", svg_plot(drawing, plot), class_=f"drawn {plot.tone}"),
            tag("td", shown(verdict), class_=f"result {verdict.mark and verdict.mark.tone}"),
            *map(crossing, cells),
        )

    bodies = []
    pairs = zip(chart.rows, drawing.plots, strict=True)
    for title, run in groupby(pairs, lambda pair: pair[0].section):
        first, *rest = run
        section = tag(
            "th", tag("span", title), scope="rowgroup", rowspan=len(rest) + 1, class_="section"
        )
        bodies.append(tag("tbody", line(*first, section), *(line(*each, None) for each in rest)))
    tall = {"scope": "col", "rowspan": 2 if across else None}
    over = [
        tag(
            "th",
            f"Crossed with {name}" if n > 1 else name,
            scope="colgroup",
            colspan=n,
            class_="over",
        )
        for name, n in Counter(column.section for column in across).items()
    ]
    titles = (
        tag("th", chart.label_title, colspan=2, **tall),
        tag("th", figure.title, class_="rate", **tall),
        tag("th", chart.measure, svg_axis(drawing), class_="drawn", **tall),
        tag("th", result.title, class_="result", style=result_width, **tall),
    )
    values = [tag("th", tag("span", each.title), scope="col", class_="value") for each in across]
    head = tag("thead", tag("tr", *titles, *over), tag("tr", *values) if across else None)
    least = f"--least:{_least_width(chart):.0f}"
    table = tag("table", head, *bodies, aria_label=chart.title, style=least)
    sample = tag("svg", _line(0, 100), _dot(50), class_="plot muted", aria_hidden="true")
    key = [
        *(
            tag("span", _symbol(mark, beside=mark.words), mark.words, class_=mark.tone)
            for mark in chart.key
        ),
        tag("span", sample, chart.interval) if any(plot.line for plot in drawing.plots) else None,
    ]
    return tag(
        "div",
        tag(
            "p", tag("b", chart.title), " ", tag("small", _OPENS) if opens else None, class_="title"
        ),
        tag("div", table, class_="scroll", tabindex=0),
        tag("p", *key, class_="key"),
        _if_any("p", chart.note, "note"),
        class_="overview",
    )


def _longest_word(texts: Iterable[str]) -> int:
    return max((len(word) for text in texts for word in re.split(r"[\s-]", text)), default=0)


def _least_width(chart: blocks.IntervalChart) -> float:
    """In ems, with every name wrapped: a generous guess, which follows `overview.css`."""
    rows = [filled(row.cells, len(chart.columns)) for row in chart.rows]

    def wrapped(texts: Iterable[str], most: float) -> float:
        return min(_longest_word(texts) * _LETTER, most)

    def crossing(at: int) -> float:
        figure = max(len(cells[at].text) for cells in rows) * _LETTER + 1.3
        return max(wrapped([chart.columns[at].title], 6), figure, 3.7) + 0.3

    section = min(max((len(row.section) for row in chart.rows), default=0) * _LETTER, 6.5)
    name = max(wrapped((row.label for row in chart.rows), 9), 6)
    rate = max(wrapped([chart.columns[0].title, *(cells[0].text for cells in rows)], 9), 3)
    return section + name + rate + _BESIDE + sum(map(crossing, range(2, len(chart.columns))))


def _one_line(texts: Iterable[str], most: int, margin: int) -> str:
    """The style of a column about as wide as its longest text, up to `most` letters."""
    return f"width:{min(max(map(len, texts), default=0), most) + margin}ch"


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
            cells.append(tag("td", _buttons(row.links, row.label, is_main, button), class_="links"))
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
    note = _if_any("p", block.note, "note")
    if button is not None and block.is_aside:
        return tag("details", tag("summary", block.title), tag("figure", body, note))
    return tag("figure", _if_any("figcaption", block.title), body, note)
