"""Each factor as a test of "no worse": the least and most that a cell can mean, and a direction."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, cast, get_args

import numpy as np

from fairvis.core.arrays import Flags, Floats, Ints
from fairvis.core.errors import InputError
from fairvis.core.text import column_words, quoted
from fairvis.data.bands import parse_span
from fairvis.data.columns import as_numbers, find_column, is_numeric
from fairvis.data.population import Population
from fairvis.data.sampling import SEED
from fairvis.data.spelling import key
from fairvis.models.fitted.adjusted.factors import FAR_LEVEL, Factor
from fairvis.models.fitted.overlap.names import Better, direction_in, is_burden, is_credit_score
from fairvis.models.fitted.overlap.options import BETTER

Source = Literal["user", "name", "data", "category", "personal", "conflict", "unknown"]

_WAYS = {"higher": "higher is better", "lower": "lower is better", "equal": "must be equal"}
_SOURCES: dict[Source, str] = {
    "user": "as you chose",
    "name": "going by its name",
    "data": "going by the decisions in this file",
    "category": "as it holds categories",
    "personal": "as it is no measure of credit",
    "conflict": "as its name and the decisions disagree on which way is better",
    "unknown": "as it is not clear which way is better",
}
_YES_NO = {"no": 0, "n": 0, "false": 0, "yes": 1, "y": 1, "true": 1}
_EXEMPT = ("exempt", "1111")
# Written where there is no credit score. The last four are HMDA's.
_NO_SCORE = (0, 9, 99, 999, 1111, 7777, 8888, 9999)
# A credit score that stays under this is a grade, and 1 may be the best.
_LEAST_TOP_SCORE = 300
# In standard errors: a trend that is sure (1 in 1,000 by chance), and a step that goes against it.
_SURE, _AGAINST = 3.3, 2.5
_LOOKED_AT, _STEPS, _FEWEST_OF_EACH = 50_000, 6, 10


@dataclass(frozen=True, eq=False)
class Criterion:
    """Each array has an element for each row of the population.

    Rows with one of the `codes` are equal as written, and -1 is a blank. Where values have an
    order, each lies from `low` to `high`, which differ only for a range and are NaN for a blank.
    """

    name: str
    codes: Ints = field(repr=False)
    low: Floats | None = field(default=None, repr=False)
    high: Floats | None = field(default=None, repr=False)
    better: Better = "equal"
    source: Source = "category"

    @property
    def can_be_ordered(self) -> bool:
        return self.low is not None

    @property
    def is_open(self) -> bool:
        """Whether only the user can say which way is better."""
        return self.source in ("conflict", "unknown")

    @property
    def way(self) -> str:
        return _WAYS[self.better]

    @property
    def why(self) -> str:
        return _SOURCES[self.source]

    @property
    def sentence(self) -> str:
        colon = "" if self.better == "equal" else ":"
        return f"{quoted(column_words(self.name))}{colon} {self.way}, {self.why}."

    @property
    def is_blank(self) -> Flags:
        """The rows that cannot be compared. A word among amounts is one, such as "Exempt"."""
        return self.codes < 0 if self.low is None else np.isnan(self.low)

    @property
    def has_ranges(self) -> bool:
        return self.low is not None and self.high is not None and bool((self.low < self.high).any())


def criteria_of(
    population: Population,
    factors: Sequence[Factor],
    rows: Ints,
    is_refused: Flags,
    better: Iterable[str] = (),
) -> tuple[Criterion, ...]:
    """The factors with their directions: the user's, else the name's, else that of the decisions.

    `better` has lines of COLUMN=WAY. `is_refused` has an element for each of the decided `rows`.
    """
    chosen = _chosen(population, better)
    read = [_read(population, each) for each in factors]
    trends = _trends([each for each in read if each.can_be_ordered], rows, is_refused)
    return tuple(_directed(each, chosen.get(each.name), trends.get(each.name)) for each in read)


def _chosen(population: Population, lines: Iterable[str]) -> dict[str, Better]:
    chosen = {}
    for line in lines:
        name, _, way = line.rpartition("=")
        if not name or key(way) not in get_args(Better):
            raise InputError(
                f"Write {quoted(line)} as COLUMN=higher, COLUMN=lower or COLUMN=equal.",
                option=BETTER.name,
            )
        column = find_column(list(population.frame.columns), name.strip(), BETTER.name)
        chosen[column] = cast(Better, key(way))
    return chosen


def _directed(criterion: Criterion, chosen: Better | None, trend: Better | None) -> Criterion:
    if chosen is not None:
        if chosen != "equal" and not criterion.can_be_ordered:
            raise InputError(
                f"{quoted(criterion.name)} holds categories, and none is {chosen} than another. "
                "Give their order first, or let it be equal.",
                option=BETTER.name,
            )
        return replace(criterion, better=chosen, source="user")
    if criterion.source == "category":
        return criterion
    named = direction_in(criterion.name)
    if named.better == "equal":
        return replace(criterion, source="personal")
    if trend and named.better and trend != named.better:
        return replace(criterion, source="conflict")
    if named.better and named.is_certain and criterion.source == "name":
        return replace(criterion, better=named.better)
    if trend:
        return replace(criterion, better=trend, source="data")
    return replace(criterion, source="unknown")


def _read(population: Population, factor: Factor) -> Criterion:
    """With no direction yet. Its `source` is "name" if its values are those that a name implies."""
    name, column = factor.name, population.frame[factor.name]
    if factor.numbers is not None and factor.step != "1":
        return _amounts(name, factor.numbers, factor.numbers)
    if factor.numbers is not None and is_numeric(column):
        is_number = np.array([level in (factor.levels[0], FAR_LEVEL) for level in factor.levels])
        numbers = np.where(is_number[factor.codes], as_numbers(column), np.nan)
        return _amounts(name, numbers, numbers)
    attribute = factor.attribute
    if attribute.amounts is not None and name not in population.roles.ordered:
        if factor.reading != "categories" and (ends := _ends(factor)) is not None:
            return _amounts(name, *ends)
        if attribute.edges:
            attribute = population.attribute(name, ())
    words = [key(value) for value in attribute.values]
    is_known = np.array([*(word not in _EXEMPT for word in words), False])
    codes = np.where(is_known[attribute.codes], attribute.codes, -1)
    if attribute.ordered:
        places = np.where((codes >= 0) & (codes < attribute.ordered), codes, np.nan)
        return Criterion(name, codes, places, places, source="unknown")
    if all(word in _YES_NO for word in words):
        places = np.array([*(_YES_NO[word] for word in words), np.nan])[codes]
        return Criterion(name, codes, places, places)
    return Criterion(name, codes)


def _ends(factor: Factor) -> tuple[Floats, Floats] | None:
    """The ends of each row's number or range. None if a column of text has neither."""
    attribute = factor.attribute
    values = attribute.distinct.values
    low = np.where(attribute.recode < 0, np.nan, as_numbers(values))
    high = low.copy()
    # Beside "30%-<36%", 0.42 is a share or a slip.
    has_shares = not (low > 1).any() and bool(((low > 0) & (low < 1)).any())
    for at in np.flatnonzero(np.isnan(low) & (attribute.recode >= 0)).tolist():
        text = str(values.iloc[at])
        if (span := parse_span(text)) and not (has_shares and "%" in text):
            low[at], high[at] = span[:2]
    assert attribute.amounts is not None
    is_off_scale = np.isnan(attribute.amounts)
    low[is_off_scale] = high[is_off_scale] = np.nan
    rows = attribute.distinct.of_row
    return None if np.isnan(low).all() else (low[rows], high[rows])


def _amounts(name: str, low: Floats, high: Floats) -> Criterion:
    is_blank, is_grade = np.isnan(low), False
    if is_credit_score(name):
        is_code = (low == high) & np.isin(low, _NO_SCORE)
        is_grade = not (high[~is_code] >= _LEAST_TOP_SCORE).any()
        is_blank |= is_code & (low > _LEAST_TOP_SCORE if is_grade else True)
    elif is_burden(name):
        is_blank |= high < 0
    low, high = np.where(is_blank, np.nan, low), np.where(is_blank, np.nan, high)
    starts, ends = (np.unique(each, return_inverse=True)[1] for each in (low, high))
    codes = np.where(is_blank, -1, starts * (ends.max(initial=0) + 1) + ends)
    return Criterion(name, codes, low, high, source="unknown" if is_grade else "name")


def _trends(criteria: Sequence[Criterion], rows: Ints, is_refused: Flags) -> Mapping[str, Better]:
    """The way in which approval surely rises with a factor, alone and with the others held equal.

    It is read from least squares on ranks, with robust errors. A factor has no trend if any step
    along it surely goes the other way.
    """
    if len(rows) > _LOOKED_AT:
        some = np.random.default_rng(SEED).choice(len(rows), _LOOKED_AT, replace=False)
        rows, is_refused = rows[some], is_refused[some]
    if not criteria or min(is_refused.sum(), (~is_refused).sum()) < _FEWEST_OF_EACH:
        return {}
    approved = 1.0 - is_refused
    ranks = np.column_stack([_ranks(each, rows) for each in criteria])
    is_blank = np.isnan(ranks)
    together = _scores(np.column_stack([np.nan_to_num(ranks, nan=0.5), is_blank]), approved)
    found: dict[str, Better] = {}
    for at, each in enumerate(criteria):
        own, outcome = ranks[~is_blank[:, at], at], approved[~is_blank[:, at]]
        sign = np.sign(together[at])
        if abs(together[at]) < _SURE or sign * _scores(own[:, np.newaxis], outcome)[0] < _SURE:
            continue
        is_code = direction_in(each.name).better is None and _is_one_step(sign * own, outcome)
        if not is_code and not _turns_back(sign * own, outcome):
            found[each.name] = "higher" if sign > 0 else "lower"
    return found


def _ranks(criterion: Criterion, rows: Ints) -> Floats:
    """From 0 to 1, with NaN for a blank."""
    assert criterion.low is not None
    low = criterion.low[rows]
    known = np.sort(low[~np.isnan(low)])
    places = np.searchsorted(known, low, "left") + np.searchsorted(known, low, "right")
    return np.where(np.isnan(low), np.nan, places / max(2 * len(known), 1))


def _scores(columns: Floats, outcome: Floats) -> Floats:
    """Each slope over its standard error: the larger of the plain one and the robust one."""
    columns, outcome = columns - columns.mean(axis=0), outcome - outcome.mean()
    shares = columns @ np.linalg.pinv(columns.T @ columns)
    slopes = outcome @ shares
    squares = (outcome - columns @ slopes) ** 2
    variance = np.maximum(squares @ shares**2, squares.mean() * (shares**2).sum(axis=0))
    scores: Floats = slopes / np.sqrt(variance + 1e-12)
    return scores


def _is_one_step(ranks: Floats, approved: Floats) -> bool:
    """Whether one end of three or more values makes the whole trend, as a code for "none" can."""
    if len(values := np.unique(ranks)) < 3:
        return False
    rests = (ranks != end for end in values[[0, -1]])
    return any(_scores(ranks[rest, np.newaxis], approved[rest])[0] < _AGAINST for rest in rests)


def _turns_back(ranks: Floats, approved: Floats) -> bool:
    """Whether approval is surely rarer at some step of the ranks than at an earlier one."""
    values, step = np.unique(ranks, return_inverse=True)
    if len(values) > 2 * _STEPS:
        step = np.unique(np.floor(ranks * _STEPS), return_inverse=True)[1]
    sizes = np.bincount(step)
    rates = np.bincount(step, approved) / sizes
    error = approved.std() * np.sqrt(1 / sizes[:, np.newaxis] + 1 / sizes)
    return bool(np.triu(rates[:, np.newaxis] - rates > _AGAINST * error, 1).any())
