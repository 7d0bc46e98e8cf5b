"""What blocks share in HTML: a verdict's symbol, buttons, and the card that a cell opens."""

from collections.abc import Callable
from zlib import crc32

from markupsafe import Markup

from fairvis.core.blocks import Cell, Mark, View
from fairvis.render.content import (
    cell_mark,
)
from fairvis.render.markup import tag

# Draws the button to a view, given what it is about and whether it matters most.
Button = Callable[[View, str, bool], Markup | None]


def if_any(name: str, text: str, style: str | None = None) -> Markup | None:
    return tag(name, text, class_=style) if text else None


def symbol_html(mark: Mark, *, beside: str = "") -> Markup:
    """A verdict's symbol, which a screen reader skips if the words `beside` it say the same."""
    if mark.words in beside:
        return tag("i", mark.symbol, aria_hidden="true")
    return tag("i", mark.symbol, role="img", aria_label=mark.words, title=mark.words)


def opener_html(shown: Markup, cell: Cell, about: str, button: Button | None) -> Markup:
    """A button, and the card that it opens with no script: all that the cell has to say."""
    mark = cell_mark(cell) or Mark("", cell.text, "muted")
    verdict = tag(
        "span", symbol_html(mark, beside=mark.words), mark.words, class_=f"verdict {mark.tone}"
    )
    name = f"more-{crc32(repr((about, cell.more)).encode()):x}"
    card = tag(
        "div",
        tag("p", tag("b", about), " ", verdict),
        *(tag("p", sentence) for sentence in cell.more),
        buttons_html(cell.links, about, True, button),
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


def buttons_html(
    links: tuple[View, ...], about: str, is_main: bool, button: Button | None
) -> Markup | None:
    if button is None or not links:
        return None
    drawn = (button(view, about, is_main and view is links[-1]) for view in links)
    return tag("span", *drawn, class_="actions")
