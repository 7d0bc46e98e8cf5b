"""Text for a terminal or a pipe whose encoding lacks some characters, as code page 1252 does."""

import codecs
import sys

STAND_IN = "fairvis.stand_in"
"""The name of an error handler, for `str.encode` and for streams."""

_STAND_INS = {
    **dict.fromkeys("−–—─", "-"),
    **dict.fromkeys("“”", '"'),
    **dict.fromkeys("‘’′", "'"),
    **dict.fromkeys("✕×", "x"),
    **dict.fromkeys("○◇", "o"),
    **dict.fromkeys("▲⚑", "!"),
    **dict.fromkeys("◆•", "*"),
    "✓": "+",
    "░": "~",
    "▼": "v",
    "·": "/",
    "…": "...",
    "→": "->",
    "←": "<-",
    "≤": "<=",
    "≥": ">=",
    "±": "+/-",
    "²": "^2",
}


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    """Never "?": that is a verdict's mark, and would make two groups' names the same."""
    if not isinstance(error, UnicodeEncodeError):
        raise error
    missing = error.object[error.start : error.end]
    known = missing.translate(str.maketrans(_STAND_INS))
    return known.encode("ascii", "backslashreplace").decode(), error.end


codecs.register_error(STAND_IN, _stand_in)


def for_stdout(text: str) -> str:
    """The text as standard output can write it."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, STAND_IN).decode(encoding)
