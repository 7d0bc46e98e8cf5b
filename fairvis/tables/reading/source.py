"""What a table is read from, and the choices that settle how."""

import os
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from fairvis.core.errors import InputError
from fairvis.core.text import quoted
from fairvis.tables.reading.capacity import check_bytes, check_memory


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. None leaves a choice to be worked out from the file's content.

    `header_row` counts from 1, as a spreadsheet does, and 0 says that there is no header. `sheet`
    also picks among the files of a zip archive and the lists of a JSON document. `visible_only`
    leaves out the rows that a sheet hides.
    """

    sheet: str | None = None
    header_row: int | None = None
    separator: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    visible_only: bool = False


@dataclass(frozen=True)
class Upload:
    """A file, or pasted text, that is held in memory."""

    name: str
    content: bytes


Source = str | os.PathLike[str] | pd.DataFrame | Upload


def check_options(options: ReadOptions) -> None:
    if options.decimal not in (None, ".", ","):
        raise InputError(
            f"The decimal mark must be a point or a comma, not {quoted(options.decimal)}.",
            option="decimal",
            choices=(".", ","),
        )
    if options.header_row is not None and options.header_row < 0:
        raise InputError(
            "The row of column names is counted from 1, or is 0 when there is none.",
            option="header_row",
        )


def load(source: str | os.PathLike[str] | Upload) -> Upload:
    """The bytes of a source. Text is only ever a path on this computer."""
    if isinstance(source, Upload):
        check_bytes(len(source.content))
        return source
    path, shown = Path(source), quoted(os.fspath(source), most=200)
    try:
        if not path.is_file():
            raise InputError(_why_not_a_file(os.fspath(source), shown))
        size = path.stat().st_size
        check_bytes(size)
        check_memory(size)
        return Upload(path.name, path.read_bytes())
    except OSError as error:
        raise InputError(
            f"{shown} could not be opened: {error.strerror}. "
            "Check that you may read it, and that no other program has it locked."
        ) from error


def _why_not_a_file(path: str, shown: str) -> str:
    if "://" in path:
        return f"{shown} is a web address. Download the file, and open the saved copy."
    if Path(path).is_dir():
        return f"{shown} is a folder. Choose one file in it."
    return f"There is no file {shown}. Check its name and its folder."
