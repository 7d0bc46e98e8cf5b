"""Blocks on a page, and their rows to sort or download."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import groupby

import pandas as pd
from markupsafe import Markup

from fairvis.core.blocks import (
    Block,
    Bullets,
    Heading,
    IntervalChart,
    Paragraph,
    Presentation,
    Table,
    View,
)
from fairvis.dashboard import shell, text, widgets
from fairvis.dashboard.figures import Figure
from fairvis.dashboard.workspace import Workspace
from fairvis.render import markup
from fairvis.render.content import anchored, as_cell, reworded
from fairvis.render.html import html_of
from fairvis.render.spreadsheet import frame_of


def sortable_table(table: Table, name: str) -> None:
    """A long table in a sheet that can be sorted and searched, with its download."""
    frame = frame_of(table)
    for at, column in enumerate(table.columns):
        cells = [as_cell(row[at]) for row in table.rows]
        if all(cell.form == "count" for cell in cells):
            frame[column.title] = [cell.value for cell in cells]
    widgets.table(frame, name)


def download_rows(
    blocks: Callable[[], Iterable[Block]], name: str, label: str = "Download table"
) -> None:
    """A button for the rows of several tables and charts as one CSV, each with its title."""

    def stacked() -> pd.DataFrame:
        return pd.DataFrame(
            {"Table": block.title} | row
            for block in blocks()
            if isinstance(block, Table | IntervalChart)
            for row in frame_of(block).to_dict("records")
        )

    widgets.download(stacked, name, label=label)


def show(workspace: Workspace, blocks: Iterable[Block], key: str) -> None:
    """Words in the page's own style, and the rest as figures whose buttons follow their links."""
    runs = groupby(blocks, lambda block: isinstance(block, Heading | Paragraph | Bullets))
    figures = 0
    for is_words, run in runs:
        if is_words:
            for block in run:
                _words(block)
        else:
            _figure(workspace, run, f"{key}-{figures}" if figures else key)
            figures += 1


def show_result(workspace: Workspace, said: Presentation, key: str) -> None:
    """The answer, then its pictures and tables, then the notes."""
    show_answer(said)
    show(workspace, said.blocks, key)
    if said.notes:
        text.heading("What this rests on")
        text.bullets(list(said.notes))


def show_answer(said: Presentation, *, warns_after: bool = False) -> None:
    if not warns_after:
        text.warnings(list(said.warnings))
    text.say(said.answer[0], "lead")
    if rest := " ".join(said.answer[1:]).strip():
        text.say(rest)
    if warns_after:
        text.warnings(list(said.warnings))


def _words(block: Block) -> None:
    match block:
        case Heading():
            text.heading(block.text)
        case Paragraph(style="lead" | "body" | "muted" | "warning" as style):
            text.say(block.text, style)
        case Paragraph():
            text.say(block.text, "info")
        case Bullets():
            text.bullets(list(block.items))


def _figure(workspace: Workspace, blocks: Iterable[Block], key: str) -> None:
    figure = Figure(key)
    opens = figure.action(partial(shell.open_view, workspace))

    def button(view: View, about: str, is_main: bool) -> Markup:
        return markup.button(shell.TITLES[view.page], opens(view), about, is_main=is_main)

    drawn = (html_of(reworded(block, anchored), button, opens=True) for block in blocks)
    figure.show(markup.tag("div", *drawn, class_="blocks"))
