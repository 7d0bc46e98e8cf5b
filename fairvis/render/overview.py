"""The picture of all groups and their crossings as HTML, styled by `overview.css`."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby

from markupsafe import Markup

from fairvis.core import blocks
from fairvis.core.blocks import Cell, Mark
from fairvis.render.content import (
    as_cell,
    filled,
)
from fairvis.render.html_parts import Button, if_any, opener_html, symbol_html
from fairvis.render.markup import join, tag
from fairvis.render.plots import Plot, drawing_of
from fairvis.render.svg import svg_axis, svg_interval, svg_plot

_LONG_NAME = 14
_FEW_TICKS, _FEW_WIDE_TICKS, _SHORT_TICK = 4, 3, 5
# In ems: a letter of a wide typeface, and the plot and the result with the gaps between columns.
_LETTER, _BESIDE = 0.6, 21
# What an axis of amounts needs more.
_WIDER = 5
_OPENS = "Click a result or a cell for details."


def overview_html(chart: blocks.IntervalChart, button: Button | None, opens: bool) -> Markup:
    """The groups in sections, each with its picture and result, and then the map of crossings."""
    drawing = drawing_of(chart)
    figure, result, *across = chart.columns
    is_wide = any(len(text) > _SHORT_TICK for _, text in drawing.ticks)
    if across and len(drawing.ticks) > (_FEW_WIDE_TICKS if is_wide else _FEW_TICKS):
        before = sum(place < drawing.equal for place, _ in drawing.ticks)
        drawing = replace(drawing, ticks=drawing.ticks[before % 2 :: 2])
    # Words get the width of one line if there is room, and the picture gets all that is left.
    name_width = _one_line((row.label for row in chart.rows), 26, 3)
    is_long = _longest_word(row.label for row in chart.rows) > _LONG_NAME
    name_styles = "name long" if is_long else "name"
    result_width = _one_line((as_cell(row.cells[1]).text for row in chart.rows), 40, 7)

    def shown(cell: Cell) -> Markup:
        mark = cell.mark or Mark("", "", "muted")
        sign = symbol_html(mark, beside=mark.words if opens else cell.text) if mark.symbol else None
        content = join([sign, tag("span", cell.text)])
        if not (opens and cell.more):
            return tag("div", content)
        return opener_html(content, replace(cell, more=cell.more[1:]), cell.more[0], button)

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
        name = tag("span", Markup("<wbr>").join(join([x]) for x in re.split("(?<=/)", title)))
        section = tag("th", name, scope="rowgroup", rowspan=len(rest) + 1, class_="section")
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
        tag(
            "th",
            chart.measure,
            svg_axis(drawing),
            class_="drawn wide" if is_wide else "drawn",
            **tall,
        ),
        tag("th", result.title, class_="result", style=result_width, **tall),
    )
    values = [tag("th", tag("span", each.title), scope="col", class_="value") for each in across]
    head = tag("thead", tag("tr", *titles, *over), tag("tr", *values) if across else None)
    least = f"--least:{_least_width(chart) + (_WIDER if is_wide else 0):.0f}"
    table = tag("table", head, *bodies, aria_label=chart.title, style=least)
    key = [
        *(
            tag("span", symbol_html(mark, beside=mark.words), mark.words, class_=mark.tone)
            for mark in chart.key
        ),
        tag("span", svg_interval(), chart.interval)
        if any(plot.line for plot in drawing.plots)
        else None,
    ]
    return tag(
        "div",
        tag(
            "p", tag("b", chart.title), " ", tag("small", _OPENS) if opens else None, class_="title"
        ),
        tag("div", table, class_="scroll", tabindex=0),
        tag("p", *key, class_="key"),
        if_any("p", chart.note, "note"),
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
