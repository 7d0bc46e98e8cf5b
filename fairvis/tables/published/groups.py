"""The attribute that a heading names, or that a group's name belongs to."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from functools import lru_cache

from fairvis.tables.spelling import key, words_in

SEX, RACE, ETHNICITY, CROSSED = "Sex", "Race", "Ethnicity", "Intersection"

_FEMALE, _MALE = "females?|wom[ae]n|girls|frauen|femmes", "males?|m[ae]n|boys|männer|hommes"
_SEX = re.compile(rf"(?<![^\W_])(?:({_FEMALE})|{_MALE}|non[- ]?binary)(?![^\W_])", re.IGNORECASE)
_GROUPS = {
    ETHNICITY: r"^(not|non) hispanic( or)?( latin\w+)?$",
    RACE: r"\b(whites?|blacks?|asians?|caucasians?|african|hispanics?|latin[oax]s?|islanders?"
    r"|hawaiian|native americans?|american indians?|races|multiracial|minority|minorities|bame)\b",
    "Disability": r"\b(disabled|disability|disabilities)\b",
    "Veteran status": r"\bveterans?\b",
    "Age": r"^(aged? |ages )?((under|over) \d\d|[1-8]\d (to )?[1-9]\d|\d\d (and|or) \w+|\d\d plus)"
    r"( years)?$",
}
_ATTRIBUTE = re.compile(
    r"\b(sex|gender|race|racial|ethnic(ity)?|age|disability|veteran|religion|nationality|marital"
    r"|citizenship|orientation|intersection\w*|geschlecht|alter)\b"
)
_BESIDE_AN_ATTRIBUTE = frozenset(
    {"and", "or", "x", "by", "of", "group", "groups", "band", "range", "status", "origin", "sexual"}
    | {"identity", "applicant", "candidate", "protected", "category", "categories", "belief"}
)
_AROUND_A_HEADING = re.compile(r"^(table \w+[.:]? )?(.*\bby )?| categor(y|ies)$|:$", re.IGNORECASE)
_EVERYONE = re.compile(
    r"((grand|sub|overall)[- ]?)?totals?:?|sum|summe|gesamt|insgesamt|totaal|totale|suma|overall"
    r"|\(?all\)?|both sexes|everyone"
    r"|(all|total) (applicants|candidates|employees|groups|people|persons|races"
    r"|ethnicities|ethnic groups|age groups"
    r"|sexes|genders|ages)"
)
_ALL_OF = re.compile(r"(all|total) (?!other)[^\W\d]+( [^\W\d]+)?")


def means_everyone(value: object) -> bool:
    return _EVERYONE.fullmatch(_plain(value)) is not None


def may_mean_everyone(value: object) -> bool:
    """Also "All departments" and "All Saints", which only their sums tell apart."""
    is_all_of = _ALL_OF.fullmatch(_plain(value)) is not None and attribute_of(str(value)) is None
    return is_all_of or means_everyone(value)


def _plain(value: object) -> str:
    """Without a remark, as in "White (not Hispanic)", or a footnote's mark."""
    return re.sub(r"(?<=\w)( \(.*\)|[*†‡]+)$", "", key(value))


def names_attribute(text: str) -> bool:
    """Whether it names an attribute and nothing else, unlike "Sex offences"."""
    rest, found = _ATTRIBUTE.subn("", " ".join(words_in(as_attribute_name(text))))
    return found > 0 and _BESIDE_AN_ATTRIBUTE.issuperset(rest.split())


def as_attribute_name(heading: str) -> str:
    """A heading as the name of a column.

    >>> as_attribute_name("Table 2: Selection rates by age"), as_attribute_name("Sex categories")
    ('age', 'Sex')
    """
    return _AROUND_A_HEADING.sub("", heading.strip()) or heading


@lru_cache(maxsize=1024)
def attribute_of(group: str) -> str | None:
    """The attribute that a group's name gives away.

    >>> [attribute_of(each) for each in ("Women", "Asian", "40+", "Black Female", "Other")]
    ['Sex', 'Race', 'Age', 'Intersection', None]
    """
    if (parts := split_sex(group)) is not None:
        return CROSSED if attribute_of(parts[1]) else SEX
    text = " ".join(words_in(group.replace("+", " plus").replace("<", "under ")))
    return next((name for name, pattern in _GROUPS.items() if re.search(pattern, text)), None)


def attribute_of_most(groups: Iterable[str]) -> str | None:
    """The attribute of at least half of some groups."""
    found = [attribute_of(each) for each in set(groups) if not means_everyone(each)]
    known = Counter(filter(None, found))
    if known[ETHNICITY] and len(found) <= 4 and known[RACE] <= 1:
        return ETHNICITY
    return next((name for name, size in known.most_common(1) if 2 * size >= len(found)), None)


def split_sex(group: str) -> tuple[str, str] | None:
    """The word for a sex in a group's name, and the rest of the name."""
    if (found := _SEX.search(group)) is None:
        return None
    rest = f"{group[: found.start()]} {group[found.end() :]}".replace("( )", "")
    return found[0], " ".join(rest.split()).strip(" -–—_/,:×&|")


def among(group: str, known: Collection[str]) -> str:
    """A group as another block writes it, if just one of that block's groups fits."""
    fitting = [each for each in known if _are_same(each, group)]
    words = set(words_in(_plain(group)))
    longer = [each for each in known if words and words <= set(words_in(_plain(each)))]
    return next((each[0] for each in (fitting, longer) if len(each) == 1), group)


def _are_same(one: str, other: str) -> bool:
    return _plain(one) == _plain(other) or any(
        re.fullmatch(words, key(one)) and re.fullmatch(words, key(other))
        for words in (_FEMALE, _MALE)
    )
