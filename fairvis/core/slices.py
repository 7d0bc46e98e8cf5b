"""Ways to point at a group of people."""

import re
from collections.abc import ItemsView, Iterator, KeysView, Mapping, ValuesView
from dataclasses import dataclass
from functools import cached_property
from typing import Final, Literal

from fairvis.core.text import column_words, columns_in_words

# Values that say nothing without their column: "yes" to what?
_BARE_WORDS = frozenset({"yes", "no", "true", "false", "none", "low", "medium", "high", "joint"})
# Columns about someone else, where "White" alone would be taken for the person's own race.
_SOMEONE_ELSE = re.compile(r"\b(victim|officer|interviewer|spouse|co.?applicant)\b", re.IGNORECASE)
_LONG_DECIMAL = re.compile(r"-?\d{1,4}\.\d{10,}")
_BAND_AND_OVER = re.compile(r"(?<=\d%)-<?[\d.]+%(?= and over)")
# Under the heading "M/F", the column's name would explain nothing.
_SEXES = {"m": "Male", "f": "Female"}
# What stands for the column in a slice that was given as a mask. Its value is the mask's name.
MASK: Final = "(mask)"


class Slice(Mapping[str, str]):
    """The people who meet all of some conditions: column → text. Empty means everyone.

    The text is a value, a range such as "50 and over", or several: "North or East".
    """

    def __init__(self, values: Mapping[str, str] | None = None) -> None:
        self._values = dict(values or {})

    def __getitem__(self, column: str) -> str:
        return self._values[column]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def keys(self) -> KeysView[str]:
        return self._values.keys()

    def values(self) -> ValuesView[str]:
        return self._values.values()

    def items(self) -> ItemsView[str, str]:
        return self._values.items()

    def __eq__(self, other: object) -> bool:
        return self._values == (other._values if isinstance(other, Slice) else other)

    def __hash__(self) -> int:
        return hash(frozenset(self._values.items()))

    def __repr__(self) -> str:
        return f"Slice({self._values!r})"

    @cached_property
    def label(self) -> str:
        """A short name for reading. It never identifies a slice: two can share one.

        >>> Slice({"sex": "Female", "priors_count": "10 and over", "veteran": "yes"}).label
        'Female · priors count 10 and over · veteran: yes'
        """
        names = columns_in_words(self._values)
        return " · ".join(_read(names[c], value) for c, value in self.items()) or "Everyone"

    @property
    def exact_label(self) -> str:
        """The label for tables that programs read, with each column spelled as in the file."""
        return " · ".join(exact_value_label(*each) for each in self.items()) or "Everyone"


def value_label(column: str, value: str) -> str:
    """A value for reading, with its column where it would mean little alone.

    >>> value_label("job_grade", "F"), value_label("M/F", "F"), value_label("Victim", "White")
    ('job grade F', 'Female', 'Victim: White')
    >>> value_label("unemp", "3.20000004768372")
    'unemp 3.2'
    """
    return _read(column_words(column), value)


def from_lower_end(text: str) -> str:
    """A range that starts at a band of percentages, named by where that band starts.

    >>> from_lower_end("50%-60% and over"), from_lower_end("30%-<36% and over")
    ('50% and over', '30% and over')
    """
    return _BAND_AND_OVER.sub("", text)


def _read(name: str, value: str) -> str:
    value = from_lower_end(value)
    if _LONG_DECIMAL.fullmatch(value):
        # A 32-bit 3.2 is written out as 3.20000004768372, and has only seven digits of its own.
        value = f"{float(value):.7g}"
    label = exact_value_label(name, value)
    is_answer = value.casefold() in _BARE_WORDS and label != value
    if is_answer or (label == value and _SOMEONE_ELSE.search(name)):
        return f"{name}: {value}"
    return label


def exact_value_label(column: str, value: str) -> str:
    """A value with its column as the file spells it, for names that are stored or typed."""
    if column == MASK:
        return value
    if column.casefold() in ("m/f", "f/m") and value.casefold() in _SEXES:
        return _SEXES[value.casefold()]
    if value.isdigit():
        return f"{column} = {value}"
    is_bare = (
        len(value) <= 2
        or value.casefold() in _BARE_WORDS
        or any(character.isdigit() for character in value)
        or value.startswith("(")
    )
    return f"{column} {value}" if is_bare and not value.startswith("age ") else value


@dataclass(frozen=True)
class Cluster:
    """One of the groups that k-means finds. `of` is k; None leaves it to the number of people."""

    number: int
    of: int | None = None


Subgroup = Slice | Cluster

EVERYONE: Final = Slice()
REST: Final = "rest"
Reference = Slice | Literal["rest"]


def reference_label(reference: Reference) -> str:
    return reference.label if isinstance(reference, Slice) else "everyone else"
