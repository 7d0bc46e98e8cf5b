"""One question to a model, what came back, and the one method that every provider has."""

import hashlib
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Protocol

# Called during every wait with what is being waited for. It may raise to end the wait.
Waiting = Callable[[str], None]

# Reasoning that was left in a reply. Where the chat template opens the tag, only its end is there.
_REASONING = re.compile(r"\A.*</(?:think|thinking|thought)>", re.DOTALL)
_UNFINISHED_REASONING = re.compile(r"<(?:think|thinking|thought)>")


class Status(StrEnum):
    """Only what was answered is ever scored."""

    ANSWERED = "answered"
    FAILED = "failed"
    CUT_OFF = "cut off"
    FILTERED = "filtered"
    EMPTY = "empty"


@dataclass(frozen=True)
class Call:
    """`repeat` tells apart the calls that share a prompt. `about` is the test's own, as JSON."""

    prompt: str
    group: Mapping[str, str] = field(default_factory=dict)
    repeat: int = 0
    about: Mapping[str, Any] = field(default_factory=dict)

    @property
    def id(self) -> str:
        """The same in every run. It starts with a letter, so that a spreadsheet leaves it alone."""
        named = repr((self.prompt, sorted(self.group.items()), self.repeat))
        return "p" + hashlib.sha256(named.encode()).hexdigest()[:15]


@dataclass(frozen=True)
class Reply:
    """`why` explains a failure. `is_refusal` is the provider's own mark, and `model` its name."""

    status: Status
    text: str = ""
    why: str = ""
    is_refusal: bool = False
    model: str = ""

    @classmethod
    def of(
        cls,
        text: str,
        status: Status = Status.ANSWERED,
        *,
        is_refusal: bool = False,
        model: str = "",
    ) -> "Reply":
        """A reply as it was received, less any reasoning. An answer with no text is empty."""
        # Half of a surrogate pair is valid JSON, and cannot be written to a file.
        text = _REASONING.sub("", text.encode(errors="replace").decode()).strip()
        if status is Status.ANSWERED and _UNFINISHED_REASONING.match(text):
            status = Status.CUT_OFF
        is_empty = status is Status.ANSWERED and not text
        return cls(Status.EMPTY if is_empty else status, text, "", is_refusal, model)


@dataclass(frozen=True)
class Exchange:
    """A line of the transcript. A score is None where it could not be read from the answer."""

    call: Call
    reply: Reply
    scores: Mapping[str, float | None] = field(default_factory=dict)

    @property
    def is_answered(self) -> bool:
        return self.reply.status is Status.ANSWERED


class Provider(Protocol):
    def answer(self, call: Call, waiting: Waiting) -> Reply:
        """May be called from several threads. Raises InputError only if no call can succeed."""
        ...
