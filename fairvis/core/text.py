"""Numbers and lists, written for people."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from math import floor, log10
from typing import Final

_NO_BREAK = "\u00a0"
_OVERRIDES = re.compile("[\u202d\u202e]")
_DIRECTIONS = re.compile("[\u061c\u200f\u202a-\u202c\u2066-\u206f]")
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_DOTS = re.compile(r"(?<=[^\W_])\.+(?=[^\W\d_]{2})")
_HUMPS = re.compile(
    r"(?<=[A-Za-z][a-z])(?<!Mc)(?=[A-Z][A-Za-z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})"
    r"|(?<=[a-z]{2}\d)(?=[A-Z][a-z])"
)
# In a name that is all capitals, short words are taken for acronyms and longer ones for words.
_SHORT_WORDS = re.compile(
    "AGE|SEX|JOB|PAY|DAY|NEW|OLD|TOP|LOW|MAX|MIN|NET|TAX|FEE|OWN|CAR|END|USE|BAD|CUT|OFF|ONE|TWO"
    "|CAT|NUM|YRS|AMT|HAS|WAS|NOT|AND|THE|FOR|PER|OF|TO|IN|IS|AT|BY|ON|OR|NO"
)
_ACRONYMS = re.compile(
    "FICO|HMDA|LSAT|UGPA|GMAT|MCAT|AFQT|ASVAB|COMPAS|NAICS|FIPS|PUMA|EEOC|FLSA|FMLA|BISG|CBSA"
    "|ISCO|ISCED|STEM|SNAP|TANF|HELOC|BIPOC|BAME|AAPI|AIAN|MENA|NHPI|LGBTQ?I?A?|[^AEIOUY]+"
)


def in_order(text: str) -> str:
    r"""Text without the codes that reorder what follows them, and can turn 19% into %91.

    Hebrew and Arabic need none of them, and keep the joiners that they are spelled with. An
    override, which no real name has, leaves a mark, so that one name cannot pass for another.

    >>> in_order("\u202enemoW"), in_order("\u2067Men\u2069")
    ('�nemoW', 'Men')
    """
    return _OVERRIDES.sub("�", _DIRECTIONS.sub("", text))


def printable(text: object) -> str:
    """One line that cannot steer a terminal."""
    return _CONTROLS.sub(" ", in_order(str(text))).replace("\u200e", "")


@lru_cache(maxsize=4096)
def column_words(name: str) -> str:
    """A column's name for reading. Acronyms keep their capitals, and plain words stay as they are.

    >>> [column_words(name) for name in ("priors_count", "yrs.since.phd", "MaritalStatus")]
    ['priors count', 'yrs since phd', 'Marital status']
    >>> [column_words(name) for name in ("FICO_SCORE", "applicantID", "Years at Firm", "PhD")]
    ['FICO score', 'applicant ID', 'Years at Firm', 'PhD']
    """
    spaced = name if " " in name else _HUMPS.sub(" ", _DOTS.sub(" ", name))
    words = spaced.replace("_", " ").split()
    if name.isupper():
        words = [word if _is_acronym(word) else word.lower() for word in words]
    elif " " not in name:
        words[1:] = [word.lower() if word[1:].islower() else word for word in words[1:]]
    return " ".join(words) or name


def _is_acronym(word: str) -> bool:
    if not word.isalpha() or _ACRONYMS.fullmatch(word):
        return True
    return len(word) <= 3 and not _SHORT_WORDS.fullmatch(word)


def columns_in_words(names: Iterable[str]) -> dict[str, str]:
    """Each name's `column_words`, or the name itself where two would read alike.

    >>> columns_in_words(["pay_band", "payBand", "job_level"])
    {'pay_band': 'pay_band', 'payBand': 'payBand', 'job_level': 'job level'}
    """
    words = {name: column_words(name) for name in names}
    uses = Counter(words.values())
    return {name: said if uses[said] == 1 else name for name, said in words.items()}


def percent(share: float) -> str:
    """A share to the nearest percent, with more digits where that would read as none or all.

    >>> [percent(share) for share in (0.4485, 0.0234, 0.0004, 0.0, 0.9996, 1.0)]
    ['45%', '2.3%', '<0.1%', '0%', '>99.9%', '100%']
    """
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{share:.1%}" if 0 < share < 0.0995 or 0.99 < share < 1 else f"{share:.0%}"


def points(gap: float, *, signed: bool = False) -> str:
    """A difference of two shares in percentage points, without the unit.

    >>> points(-0.0952), points(-0.0952, signed=True), points(0.0001, signed=True)
    ('9.5', '−9.5', '0.0')
    """
    size = f"{abs(gap) * 100:.1f}"
    if not signed or size == "0.0":
        return size
    return f"{'+' if gap > 0 else '−'}{size}"


def amount(value: float) -> str:
    """An amount rounded for reading: more decimals the smaller it is.

    >>> [amount(x) for x in (52340.4, 123.45, 9.9663, -0.9481, 0.01234, 0.0)]
    ['52,340', '123.5', '9.97', '−0.95', '0.012', '0']
    """
    size = abs(value)
    if size == 0 or not 1e-6 <= size < 1e15:
        return f"{value + 0.0:.3g}".replace("-", "−")
    decimals = 0 if size >= 1000 else 1 if size >= 100 else max(2, 1 - floor(log10(size)))
    return f"{value:,.{decimals}f}".replace("-", "−")


def money(value: float, currency: str = "") -> str:
    """An amount to the cent or, from a thousand up, to the whole unit.

    >>> money(52340.4, "€"), money(-3.5, "£"), money(120, "CHF"), money(17.509)
    ('€52,340', '−£3.50', 'CHF\\xa0120.00', '17.51')
    """
    size = f"{abs(value):,.{2 if 0 < abs(value) < 999.995 else 0}f}"
    sign = "−" if value <= -0.005 else ""
    return f"{sign}{currency}{_NO_BREAK if currency[-1:].isalpha() else ''}{size}"


def number(value: float) -> str:
    """A number in its shortest spelling, so that 1 and 1.0 read alike.

    >>> number(5.0), number(0.25), number(1234567.0)
    ('5', '0.25', '1234567')
    """
    return str(int(value)) if float(value).is_integer() and abs(value) < 1e16 else f"{value:.15g}"


def counted(count: float, singular: str, plural: str | None = None) -> str:
    """A count with its noun.

    >>> counted(1, "row"), counted(1200, "person", "people")
    ('1 row', '1,200 people')
    """
    return f"{count:,.0f} {singular if round(count) == 1 else plural or singular + 's'}"


def people(count: float) -> str:
    return counted(count, "person", "people")


def quoted(text: object, *, most: int = 160) -> str:
    """A user's own words, set apart from ours. Two long group names, crossed, still fit."""
    words = str(text)
    return f"“{words if len(words) <= most else words[: most - 1] + '…'}”"


def joined(items: Iterable[str], conjunction: str = "and") -> str:
    """Words in a row.

    >>> joined(["a", "b", "c"], "or")
    'a, b or c'
    """
    *rest, last = list(items) or [""]
    return f"{', '.join(rest)} {conjunction} {last}" if rest else last


def listed(values: Iterable[object], conjunction: str = "and", *, most: int = 8) -> str:
    """A user's values, quoted, and cut short when there are many.

    >>> listed("abcd", most=2)
    '“a”, “b” and 2 more'
    """
    remaining = iter(values)
    shown = [quoted(value) for value in islice(remaining, most)]
    if hidden := sum(1 for _ in remaining):
        shown.append(f"{hidden:,} more")
    return joined(shown, conjunction)


@dataclass(frozen=True)
class Unit:
    """`noun` heads a column of values. `scale` multiplies a gap for reading.

    With a `currency` the values are money, even if that is "" because the file names none.
    """

    noun: str
    scale: int
    currency: str | None = None

    def _amount(self, value: float) -> str:
        return amount(value) if self.currency is None else money(value, self.currency)

    @property
    def is_share(self) -> bool:
        return self.scale == 100

    def value(self, value: float) -> str:
        """
        >>> SHARE.value(0.4485), AMOUNT.value(52340.4), AMOUNT.value(-0.9481)
        ('45%', '52,340', '−0.95')
        """
        if not self.is_share:
            return self._amount(value)
        # A calibration error can be below zero.
        size = percent(abs(value))
        return f"−{size}" if value <= -0.001 else size

    def gap(self, gap: float, *, signed: bool = False) -> str:
        """A difference as a bare number."""
        if self.is_share:
            return points(gap, signed=signed)
        if not signed:
            return self._amount(abs(gap))
        return f"+{self._amount(gap)}" if gap > 0 else self._amount(gap)

    def size(self, gap: float, *, signed: bool = False) -> str:
        """A difference for a sentence.

        >>> SHARE.size(-0.0952), AMOUNT.size(-4200.0), AMOUNT.size(4200.0, signed=True)
        ('9.5 points', '4,200', '+4,200')
        """
        return self.after(self.gap(gap, signed=signed))

    def after(self, figure: str) -> str:
        """A gap's figure, with the word that follows it."""
        if not self.is_share:
            return figure
        return "1 point" if figure == "1" else f"{figure} points"

    def limit(self, gap: float) -> str:
        """A limit on a gap, with every digit that the user gave it.

        >>> SHARE.limit(0.01), SHARE.limit(0.015)
        ('1 point', '1.5 points')
        """
        return self.after(f"{float(f'{gap * self.scale:.12g}'):,.12g}")

    def heading(self, title: str) -> str:
        """For a column of gaps."""
        return f"{title}, points" if self.is_share else title

    def shows(self, part: float, whole: float) -> bool:
        """Whether a part of a gap is large enough to be told from zero on the page."""
        if self.is_share:
            return points(part) != "0.0"
        return whole != 0 and abs(part) >= 10.0 ** (floor(log10(abs(whole))) - 2)


SHARE: Final = Unit("Rate", 100)
AMOUNT: Final = Unit("Average", 1)
MEDIAN: Final = Unit("Median", 1)
INDEX: Final = Unit("Value", 1)
