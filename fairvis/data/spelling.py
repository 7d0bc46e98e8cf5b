"""When two spellings are one value or may be one group, and which values mean "not known"."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher, get_close_matches
from itertools import combinations
from operator import ne

from fairvis.core.text import joined, number, quoted

_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff"))
_TYPOGRAPHIC = str.maketrans("‘’“”‐‑‒–—−", "''\"\"------")
# Leading zeros and very long runs of digits make a code, which must not meet its neighbours.
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?")
FINAL_ZERO = r"^[1-9][0-9]*[.,][0-9]*[1-9]0+$"
"""Text such as 1.10, which may be another code than 1.1."""
_REMARK = re.compile(r"(?<=\w) \(.*\)$")
_OR = re.compile(" ?/ ?| or ")
# Workday ends each answer with the country whose form it is from.
_COUNTRY = re.compile(
    r"(?<=\S)\.? ?\((United States of America|United Kingdom|Canada|Australia|South Africa)\)",
    re.IGNORECASE,
)

_SMALL_WORDS = frozenset({"OR", "AND", "OF", "TO", "NOT"})
_SHORT_WORDS = frozenset({"MAN", "MEN", "NON", "TWO", "YES", "NO", "NEW", "GAY", "OLD"})
_INITIALS = frozenset({"AIAN", "AAPI", "NHPI", "NHOPI", "MENA", "BAME", "BIPOC", "LGBT", "LGBTQ"})

_MISSING = re.compile(
    r"""
    [?\-._*]* | \#?n[/.]?a\.? | nan | nat | null | <na> | \#(value!|ref!|div/0!|name\?|num!|null!)
    | \(?(blank|missing|unknown|empty)\)? | unk | no\ (data|answer|information)
    | (\w+\ )?unknown | un(available|specified|disclosed|stated|reported|answered|declared)
    | (\w+\ )?not\ (known|available|applicable|specified|stated|provided|disclosed|reported
                   |recorded|answered|collected|declared|identified|indicated)
    | information\ not\ provided.* | (i\ )?(do\ not|don't)\ know
    | keine\ angabe | unbekannt | inconnu | non\ renseigné | desconocido
    """,
    re.VERBOSE,
)
_WITHHELD = re.compile(
    r"""
    (i\ )?(decline[ds]?|refuse[ds]?|(would\ )?(prefer(red|s)?|rather|choose|chose)\ not
           |(do\ not|don't|does\ not|did\ not)\ (wish|want)|did\ not)
      (\ to)?\ (state|say|answer|disclose|respond|specify|provide|share|indicate
                 |(self[- ]?)?identify).*
    | declined? | refused | withheld | opt(ed)?[- ]out | no\ response | not\ given
    | no\ co-?\ ?applicant | free\ form\ text\ only
    """,
    re.VERBOSE,
)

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


def tidy(value: object) -> str:
    """A cell as it is shown: composed accents, single spaces, and 1 for 1.0."""
    if isinstance(value, float):
        return number(value)
    text = str(value)
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_INVISIBLE)
    text = " ".join(text.split())
    is_number = _PLAIN_NUMBER.fullmatch(text) and not re.match(FINAL_ZERO, text)
    return number(float(text)) if is_number else text


def key(value: object) -> str:
    """What all spellings of one value share.

    >>> key(" FEMALE ") == key("Female") and key("1.0") == key(1) and key("007") != key("7")
    True
    """
    text = tidy(value)
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHIC)
    return text.casefold()


def position_of(value: object, keys: Sequence[str]) -> int | None:
    """Where a typed value is among some keys. 2.50 finds 2.5, unless it is there itself."""
    if (wanted := key(value)) in keys:
        return keys.index(wanted)
    if _PLAIN_NUMBER.fullmatch(wanted) and "." in wanted:
        stems = [each.rstrip("0") for each in keys]
        if (stem := wanted.rstrip("0")) in stems:
            return stems.index(stem)
    return None


def clean_spelling(value: str) -> str:
    """Words in capitals as they are written in a report. Initials and codes stay.

    >>> [clean_spelling(each) for each in ("BLACK OR AFRICAN AMERICAN", "MEN", "USA", "AIAN", "B2")]
    ['Black or African American', 'Men', 'USA', 'AIAN', 'B2']
    """

    def word(match: re.Match[str]) -> str:
        text = match[0]
        if text in _SMALL_WORDS:
            return text.lower() if match.start() else text.capitalize()
        is_word = len(text) > 3 or text in _SHORT_WORDS
        return text.capitalize() if is_word and text not in _INITIALS else text

    is_shouted = value.isupper() and not re.search(r"\d", value)
    return re.sub(r"[^\W\d_]+(?:'[A-Z]+)?", word, value) if is_shouted else value


def means_missing(value: str) -> bool:
    """Whether a value only says that there is none. "None" and "Other" are real answers.

    >>> [means_missing(value) for value in ("?", "N/A", "Not Hispanic", "None", "Declined")]
    [True, True, False, False, False]
    """
    return _says(value, _MISSING)


def means_withheld(value: str) -> bool:
    """Whether a person kept the answer to herself. Of a loan, "Declined" means something else."""
    return _says(value, _WITHHELD, _MISSING)


def _says(value: str, *patterns: re.Pattern[str]) -> bool:
    """Whether a value, or each of its alternatives as in "Unknown/Not reported", fits a pattern."""

    def fits(part: str) -> bool:
        return any(pattern.fullmatch(part) for pattern in patterns)

    text = _REMARK.sub("", key(without_country(value)).replace("_", " "))
    parts = _OR.split(text)
    return fits(text) or (len(parts) > 1 and all(map(fits, parts)))


def without_country(value: str) -> str:
    """A form's label without its country.

    >>> without_country("Asian (Not Hispanic or Latino) (United States of America)")
    'Asian (Not Hispanic or Latino)'
    """
    return _COUNTRY.sub("", value)


def words_in(name: str) -> list[str]:
    """The words of a column's name.

    >>> words_in("applicantRace-1"), words_in("v_decile_score")
    (['applicant', 'race', '1'], ['v', 'decile', 'score'])
    """
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def closest(wanted: str, known: Iterable[str]) -> str | None:
    """The known name that `wanted` is probably a slip for."""
    by_key = {key(name): name for name in known}
    matches = get_close_matches(key(wanted), by_key, n=1, cutoff=0.7)
    return by_key[matches[0]] if matches else None


def did_you_mean(wanted: str, known: Iterable[str]) -> str:
    match = closest(wanted, known)
    return f" Did you mean {quoted(match)}?" if match else ""


def are_alike(one: str, other: str) -> bool:
    """Whether two values are synonyms, or one is a slip of the keyboard for the other.

    >>> are_alike("F", "Female"), are_alike("Hispanic", "Hispnaic"), are_alike("Male", "Female")
    (True, True, False)
    """
    if re.search(r"[\d<>+]", one + other):
        return False
    a, b = _letters(one), _letters(other)
    if _are_synonyms(a, b):
        return True
    # A slip rarely touches the first letters, while "un-" and "non-" turn a meaning round.
    is_close = SequenceMatcher(None, a, b).ratio() >= 0.82 and abs(len(a) - len(b)) <= 1
    are_lettered = any(len(word) <= 2 for word in words_in(one)[-1:])
    if min(len(a), len(b)) < 5 or a[:2] != b[:2] or not is_close or are_lettered:
        return False
    # "Married-AF-spouse" is no slip for "Married-civ-spouse": a whole word differs.
    words, others = words_in(one), words_in(other)
    pairs = zip(words, others, strict=True) if len(words) == len(others) else ()
    return all(SequenceMatcher(None, *pair).ratio() >= 0.5 for pair in pairs)


def are_the_same(one: str, other: str) -> bool:
    """Of values that are alike: whether they are synonyms, or a single slip apart.

    >>> are_the_same("Hispanic", "Hispnaic"), are_the_same("Northeast", "Northwest")
    (True, False)
    """
    a, b = _letters(one), _letters(other)
    shorter = [{word, *(word[:at] + word[at + 1 :] for at in range(len(word)))} for word in (a, b)]
    is_shifted = len(a) == len(b) and sum(map(ne, a, b)) > 1 and sorted(a) != sorted(b)
    return _are_synonyms(a, b) or (not shorter[0].isdisjoint(shorter[1]) and not is_shifted)


def likely_merges(values: Sequence[str], sizes: Sequence[float]) -> dict[str, str]:
    """Value → the value that it may be another name for: the commonest that is spelled out."""
    if len(values) > _MOST_VALUES:
        return {}
    size_of = dict(zip(values, sizes, strict=True))
    merges: dict[str, str] = {}
    for kept, other in combinations(sorted(values, key=lambda v: (len(v) <= 2, -size_of[v])), 2):
        if kept not in merges and other not in merges and are_alike(kept, other):
            merges[other] = clean_spelling(kept)
    return merges


def stray_stops(values: Sequence[str]) -> dict[str, str]:
    """Value → the value that it repeats with a full stop or a comma after its last word.

    >>> stray_stops(["Men", "Men.", "women,", "Women", "U.S.", "1", "1."])
    {'Men.': 'Men', 'women,': 'Women'}
    """
    by_key = {key(value): value for value in values}
    stems = {value: key(value).rstrip(".,; ") for value in values}
    return {
        value: by_key[stem]
        for value, stem in stems.items()
        if stem != key(value) and stem in by_key and stem[-1:].isalpha()
    }


def merges_sentence(column: str, merges: dict[str, str]) -> str:
    pairs = joined(f"{quoted(old)} may be {quoted(new)}" for old, new in merges.items())
    return f"In {quoted(column)}, {pairs}."


def _letters(value: str) -> str:
    return "".join(words_in(key(value)))


def _are_synonyms(a: str, b: str) -> bool:
    return any({a, b} <= words for words in _SAME_MEANING) or (bool(a) and a == b)
