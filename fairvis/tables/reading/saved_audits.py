"""Telling a saved audit from a table, and taking its choices out."""

import io
import zipfile
import zlib
from typing import Final

from fairvis.core.errors import InputError
from fairvis.core.text import quoted
from fairvis.tables.reading.source import Upload

SUFFIX: Final = ".fairvis"
MANIFEST: Final = "fairvis-audit.json"
CHOICES: Final = "choices.json"

# A zip archive names its first member this far in.
_NAME_AT: Final = 30
_MOST_CHOICES: Final = 2**26


def begins_as_audit(content: bytes) -> bool:
    return content.startswith(MANIFEST.encode(), _NAME_AT)


def is_saved_audit(file: Upload) -> bool:
    """By its name or, since mail systems rename attachments, by how it begins."""
    return begins_as_audit(file.content) or file.name.lower().endswith(SUFFIX)


def refuse_saved_audit(file: Upload) -> None:
    if is_saved_audit(file):
        raise InputError(
            f"{quoted(file.name)} is a saved audit, and not a table. Open it in the first drop "
            "zone of the dashboard's Data page, or give it as the choices for a table."
        )


def choices_in(content: bytes) -> bytes:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive, archive.open(CHOICES) as member:
            return member.read(_MOST_CHOICES)
    except (zipfile.BadZipFile, zlib.error, KeyError, RuntimeError, EOFError, ValueError, OSError):
        raise InputError(
            "This saved audit was cut short or changed. Ask for the file again, as it was saved.",
            option="choices",
        ) from None
