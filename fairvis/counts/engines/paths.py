"""What lies at a path, told from its name, size and first bytes."""

from pathlib import Path

import pyarrow as pa

from fairvis.core.errors import InputError
from fairvis.core.text import quoted
from fairvis.tables import limits

_PARQUET, _SQLITE = b"PAR1", b"SQLite format 3"
_TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".psv", ".txt")


def parts_in(folder: Path) -> list[Path]:
    """Every file but those that Spark and the like hide, such as _SUCCESS."""
    files = sorted(
        file
        for file in folder.rglob("*")
        if file.is_file() and not any(p[0] in "._" for p in file.relative_to(folder).parts)
    )
    belongs = is_parquet if any(map(is_parquet, files[:100])) else is_text
    stray = next((file for file in files if not belongs(file)), None)
    if not files or stray is not None:
        held = "no files" if stray is None else quoted(stray.name)
        raise InputError(
            f"{quoted(folder, most=200)} is a folder with {held} in it. Choose one file, or a "
            "folder that holds only the Parquet parts, or only the CSV parts, of one table."
        )
    return files


def start_of(path: Path) -> bytes:
    """Nothing if it is no readable file, which the usual reader then explains."""
    try:
        if not path.is_file():
            return b""
        with path.open("rb") as file:
            return file.read(len(_SQLITE))
    except (OSError, ValueError):
        return b""


def is_parquet(path: Path) -> bool:
    return start_of(path).startswith(_PARQUET + b"\x15")


def is_sqlite(path: Path) -> bool:
    return start_of(path).startswith(_SQLITE)


def is_text(path: Path) -> bool:
    return path.suffix.lower() in _TEXT_SUFFIXES


def is_large(path: Path) -> bool:
    if path.stat().st_size >= limits.LARGE_BYTES:
        return True
    if not is_parquet(path):
        return False
    from pyarrow import parquet

    try:
        return bool(parquet.read_metadata(path).num_rows >= limits.LARGE_ROWS)
    except (pa.ArrowException, OSError):
        return False
