"""A document as a file. Each format has one module, imported only when it is asked for."""

from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import PurePath

from fairvis.core.blocks import Document
from fairvis.core.errors import InputError
from fairvis.core.text import joined, quoted
from fairvis.render.content import Rendered, flattened, tidy

__all__ = ["FORMATS", "Format", "Rendered", "format_of", "render"]


@dataclass(frozen=True)
class Format:
    title: str
    mime: str
    module: str


FORMATS = {
    "pdf": Format("PDF", "application/pdf", "pdf"),
    "html": Format("Web page", "text/html", "html"),
    "xlsx": Format(
        "Excel workbook",
        "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
        "workbook",
    ),
    "md": Format("Markdown", "text/markdown", "markdown"),
}
_OTHER_SUFFIXES = {"htm": "html", "markdown": "md"}


def format_of(path: str | PurePath) -> str:
    """The format that a file's name asks for.

    >>> format_of("reports/Audit.PDF"), format_of("card.markdown")
    ('pdf', 'md')
    """
    suffix = PurePath(path).suffix.lower().removeprefix(".")
    form = _OTHER_SUFFIXES.get(suffix, suffix)
    if form not in FORMATS:
        endings = joined((f".{name}" for name in FORMATS), "or")
        raise InputError(
            f"The name {quoted(PurePath(path).name)} does not say what kind of file to write. "
            f"End it in {endings}.",
            option="out",
        )
    return form


def render(document: Document, form: str) -> Rendered:
    """The document in one of `FORMATS`. Needs no browser and no network."""
    if form in ("xlsx", "md"):
        document = replace(document, blocks=tuple(map(flattened, document.blocks)))
    rendered: Rendered = import_module(f"{__name__}.{FORMATS[form].module}").write(tidy(document))
    return rendered
