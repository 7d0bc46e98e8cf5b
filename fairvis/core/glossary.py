"""The plain meaning of each statistical term, and finding the terms in a text."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files


@dataclass(frozen=True)
class Term:
    spellings: tuple[str, ...]
    meaning: str

    @property
    def name(self) -> str:
        return self.spellings[0]

    @property
    def pattern(self) -> str:
        """Any of its spellings, in a form that Python and JavaScript read alike."""
        return _any_of(self.spellings)


def _any_of(spellings: tuple[str, ...]) -> str:
    longest_first = "|".join(sorted(spellings, key=len, reverse=True))
    return f"(?:{longest_first})s?".replace("'", "['’]").replace("-", "[-–]")


_WRITTEN = (files("fairvis.core") / "glossary.toml").read_text(encoding="utf-8")
TERMS = tuple(Term(tuple(key.split("|")), said) for key, said in tomllib.loads(_WRITTEN).items())
# What is in quotation marks is the user's own word. A job reference is no reference group.
_PASSED_OVER = "“[^”]*”|write a reference"
_EVERY = _any_of(tuple(each for term in TERMS for each in term.spellings))
PATTERN = rf"{_PASSED_OVER}|\b({_EVERY})\b"
_FINDER = re.compile(PATTERN, re.IGNORECASE)


def terms_in(text: str) -> list[Term]:
    """Each term that a text uses, once, in order.

    >>> [term.name for term in terms_in("Impact ratios of “recall”, with 95% intervals")]
    ['Impact ratio', 'Interval']
    """
    return list(dict.fromkeys(map(_spelled, filter(None, _FINDER.findall(text)))))


@cache
def _spelled(words: str) -> Term:
    return next(term for term in TERMS if re.fullmatch(term.pattern, words, re.IGNORECASE))
