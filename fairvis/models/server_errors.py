"""What a model's server says is wrong, made fit to show: short, on one line, with no secret."""

import json
import re
from contextlib import suppress
from urllib.parse import parse_qsl, unquote, urlsplit

_HIDDEN = "…"
# A long body arrives cut short, so its fields are looked for, not parsed.
_TEXT = r'\s*:\s*"((?:[^"\\]|\\.)*)'
_MESSAGES = [re.compile(f'"{name}"{_TEXT}') for name in ("message", "msg", "detail", "error")]
_TRACE = re.compile(f'"stack_trace"{_TEXT}')
_FIELD = re.compile(r'"loc"\s*:\s*\[[^\]]*"([^"]+)"\s*\]')
_CREDENTIALS = re.compile(
    r"""(?ix)
    \b(?:bearer|basic)\ [\w.~+/=-]{8,}
    | (?:password|passwd|pwd|secret|token|api[_-]?key|signature)["']?\s*[=:]\s*\S+
    | \b[a-z][a-z0-9+]{1,20}://\S+
    | \b(?=[\w-]*\d)[\w-]{32,}
    """
)
_USUAL_PATHS = frozenset({"invocations", "predictions", "versions", "endpoints"})
_ABOUT_A_VALUE = re.compile(
    rb"(?i)unknown categor|must be one of|input should be|invalid value|not a valid|\benum"
)
_ABOUT_COLUMNS = re.compile(
    rb"(?i)feature.names|number of features|features, but|not convert str|unknown categor"
    rb"|(?:type|key)error"
)


def explanation_in(body: bytes, address: str, token: str) -> str:
    """The explanation in an error's body, or nothing.

    >>> explanation_in(b'{"error": "no column \\\\"age\\\\" for key hush"}', "http://host/", "hush")
    'no column "age" for key …'
    """
    words = _words(body[: 2**14].decode(errors="replace").strip())
    for secret in sorted(_secrets(address, token), key=len, reverse=True):
        edge = r"\b" if len(secret) < 8 and secret.isalnum() else ""
        words = re.sub(f"{edge}{re.escape(secret)}{edge}", _HIDDEN, words)
    words = " ".join("".join(c if c.isprintable() else " " for c in words).split())
    return _CREDENTIALS.sub(_HIDDEN, words)


def is_about_a_value(body: bytes) -> bool:
    """Whether the server objects to what a column holds, and so knows the column."""
    return _ABOUT_A_VALUE.search(body) is not None


def is_about_columns(body: bytes) -> bool:
    """Whether a model's library refused the columns, which it will do every time."""
    return _ABOUT_COLUMNS.search(body) is not None


def _words(text: str) -> str:
    if text.startswith("<"):
        return ""
    if text.startswith(("{", "[")):
        found = next(filter(None, (pattern.search(text) for pattern in _MESSAGES)), None)
        if found is None:
            return ""
        words = _unescaped(found[1])
        if trace := _TRACE.search(text):
            words = _unescaped(trace[1])
        elif field := _FIELD.search(text):
            words = f"{field[1]}: {words}"
    else:
        words = text.strip('"')
    if "Traceback (most recent call last)" in words:
        words = re.split(r"(?m)^ {2}.*\n", words)[-1]
    # MLflow quotes the people's rows first, and gives the cause last.
    return words.rpartition("Error: ")[2] if words.startswith("Failed to") else words


def _unescaped(text: str) -> str:
    with suppress(ValueError):
        return str(json.loads(f'"{text}"', strict=False))
    return text


def _secrets(address: str, token: str) -> set[str]:
    parts = urlsplit(address)
    steps = [step for step in re.split("[/:]", parts.path) if step not in _USUAL_PATHS]
    given = [parts.username, parts.password, parts.query, *(v for _, v in parse_qsl(parts.query))]
    secrets = {token, *(each for each in given if each and len(each) >= 4)}
    secrets |= {each for each in (parts.path, *steps) if len(each) >= 8}
    return {form for each in secrets if each for form in (each, unquote(each))}
