"""Values that may be one group, and codes that may have known labels. Offered, never assumed."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import combinations

from fairvis.core.text import joined, quoted
from fairvis.tables.spelling import key, words_in

KEPT_APART = "They are compared as separate groups until you merge them."
_MOST_VALUES = 60

_SAME_MEANING = [
    frozenset(line.split("|"))
    for line in (
        "f|female|woman|women|w|fem|weiblich|femme|mujer",
        "m|male|man|men|männlich|homme|hombre",
        "nonbinary|nb|enby",
        "white|caucasian|whitenothispanicorlatino",
        "black|africanamerican|blackorafricanamerican|blackafricanamerican",
        "hispanic|latino|latina|latinx|hispanicorlatino|hispaniclatino",
        "nativeamerican|americanindian|americanindianoralaskanative|aian",
        "twoormore|twoormoreraces|multiracial|mixed",
        "y|yes|true",
        "n|no|false",
    )
]

# The filing codes of the US Home Mortgage Disclosure Act, with subgroups under their race.
_HMDA = {
    "race": {
        "1": "American Indian or Alaska Native",
        **dict.fromkeys(["2", *map(str, range(21, 28))], "Asian"),
        "3": "Black or African American",
        **dict.fromkeys(
            ["4", *map(str, range(41, 45))], "Native Hawaiian or Other Pacific Islander"
        ),
        "5": "White",
        "6": "Not provided",
        "7": "Not applicable",
    },
    "sex": {"1": "Male", "2": "Female", "3": "Not provided", "4": "Not applicable", "6": "Both"},
}


def are_alike(one: str, other: str) -> bool:
    """Whether two values are synonyms, or one is a slip of the keyboard for the other.

    >>> are_alike("F", "Female"), are_alike("Hispanic", "Hispnaic"), are_alike("Male", "Female")
    (True, True, False)
    """
    if re.search(r"[\d<>+]", one + other):
        return False
    a, b = ("".join(words_in(key(value))) for value in (one, other))
    if any({a, b} <= words for words in _SAME_MEANING) or (a and a == b):
        return True
    # A slip rarely touches the first letters, while "un-" and "non-" turn a meaning round.
    is_close = SequenceMatcher(None, a, b).ratio() >= 0.82 and abs(len(a) - len(b)) <= 1
    are_lettered = any(len(word) <= 2 for word in words_in(one)[-1:])
    return min(len(a), len(b)) >= 5 and a[:2] == b[:2] and is_close and not are_lettered


def likely_merges(values: Sequence[str], sizes: Sequence[float]) -> dict[str, str]:
    """Value → the value that it may be another name for: the commonest that is spelled out."""
    if len(values) > _MOST_VALUES:
        return {}
    size_of = dict(zip(values, sizes, strict=True))
    merges: dict[str, str] = {}
    for kept, other in combinations(sorted(values, key=lambda v: (len(v) <= 2, -size_of[v])), 2):
        if kept not in merges and other not in merges and are_alike(kept, other):
            merges[other] = kept
    return merges


def merges_sentence(column: str, merges: dict[str, str]) -> str:
    pairs = joined(f"{quoted(old)} may be {quoted(new)}" for old, new in merges.items())
    return f"In {quoted(column)}, {pairs}."


def hmda_labels(column: str, values: Sequence[str]) -> dict[str, str]:
    """Labels for a column that is named and coded as in a US mortgage disclosure file."""
    words = words_in(column)
    book = _HMDA.get(words[1], {}) if words[:1] == ["applicant"] and len(words) > 1 else {}
    is_match = "observed" not in words and all(value in book for value in values)
    return {value: book[value] for value in values} if is_match else {}
