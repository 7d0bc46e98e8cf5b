"""Reading a decision, or the truth, as yes, no or no answer."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from fairvis.core.arrays import Flags, Floats
from fairvis.core.errors import InputError
from fairvis.core.text import listed, number, quoted
from fairvis.tables.attributes import overruled
from fairvis.tables.columns import BLANK, Categories, as_categories, as_numbers
from fairvis.tables.distinct import factorized
from fairvis.tables.numbers import parse_number
from fairvis.tables.phrases import (
    BAD_THINGS_DONE,
    GOOD_THINGS_DONE,
    Phrases,
    cut_off_phrases,
    value_phrases,
)
from fairvis.tables.spelling import closest, did_you_mean, key, means_missing, words_in
from fairvis.tables.synonyms import are_alike
from fairvis.tables.table import Change

MOST_ANSWERS = 200

_UNDECIDED = re.compile(
    r"\b(withdr[ae]wn?|withdrawal|pending|awaiting|undecided|tbd|cancell?ed"
    r"|in (progress|process|review)|under review|on hold|no show)\b"
)


@dataclass(frozen=True, eq=False)
class Answers:
    """For each row: whether the answer is yes, and the reason if it has none to count.

    `no_values` are those that were read as no, with an empty text if blanks were.
    """

    is_yes: Flags
    left_out: dict[str, Flags]
    phrases: Phrases
    changes: list[Change] = field(default_factory=list)
    no_values: tuple[str, ...] = ()


def is_undecided(value: str) -> bool:
    """Whether a status says that no decision was reached. "Rejected, offer withdrawn" does not."""
    words = words_in(key(value))
    is_decided = not (GOOD_THINGS_DONE | BAD_THINGS_DONE).isdisjoint(words)
    return not is_decided and _UNDECIDED.search(" ".join(words)) is not None


def answers_from_values(
    column: pd.Series,
    count: Floats | None,
    *,
    yes: Sequence[str],
    no: Sequence[str] = (),
    leave_out: Sequence[str] = (),
    option: str,
    blank_reason: str,
) -> Answers:
    """Yes where the column holds one of `yes`. An empty text in `no` makes blanks count as no."""
    name = str(column.name)
    is_many = len(factorized(column)[1]) > MOST_ANSWERS
    if is_many and (distinct := column.nunique()) > MOST_ANSWERS:
        raise InputError(
            f"{quoted(name)} has {distinct:,} different values, too many for a yes or no answer. "
            "Choose another column or, if it is a score, give it a cut-off.",
            option=option,
        )
    seen = as_categories(column, count)
    yes_codes, changes = _yes_codes(name, seen, yes, option)
    said_no, said_out = _codes(seen, no), _codes(seen, leave_out)
    if clash := yes_codes & (said_no | said_out) | said_no & said_out:
        raise InputError(
            f"{listed(seen.values[code] if code != BLANK else '' for code in sorted(clash))} in "
            f"{quoted(name)} has two meanings. Make it one of yes, no or left out.",
            option=option,
        )
    unsaid = set(range(BLANK, len(seen.values))) - yes_codes - said_no - said_out
    blank = {code for code in unsaid if code == BLANK or means_missing(seen.values[code])}
    undecided = {code for code in unsaid - blank if is_undecided(seen.values[code])}
    no_codes = said_no | (unsaid - blank - undecided)

    left_out = {blank_reason: seen.rows_with(blank | (said_out & {BLANK}))}
    for code in sorted(undecided | said_out - {BLANK}):
        left_out[f"{name} is {seen.values[code]}"] = seen.rows_with([code])
    if not no_codes and seen.rows_with(blank).any():
        changes.append(
            Change(
                f"Every answer in {quoted(name)} is yes, and the rest are blank. If a blank means "
                "no, say so: blanks were left out.",
                is_warning=True,
            )
        )
    yes_values, no_values = (
        [seen.values[code] for code in sorted(codes - {BLANK})] for codes in (yes_codes, no_codes)
    )
    if len(no_values) > 1 and no_codes - said_no:
        changes.append(
            Change(f"In {quoted(name)}, {listed(no_values, most=40)} were counted as no.")
        )
    if alike := next(((a, b) for a in no_values for b in yes_values if _resembles(a, b)), None):
        text = (
            f"In {quoted(name)}, {quoted(alike[0])} was counted as no, but it looks like "
            f"{quoted(alike[1])}. If it means the same, count it as yes too."
        )
        changes.append(Change(text, is_warning=True))
    phrases = value_phrases(name, yes_values, no_values)
    noes = (*no_values, "") if BLANK in no_codes else tuple(no_values)
    return Answers(seen.rows_with(yes_codes), left_out, phrases, changes, noes)


def answers_from_score(
    column: pd.Series,
    threshold: float,
    *,
    known: Collection[str] = (),
    unknown: Collection[str] = (),
) -> Answers:
    """Yes where the score is at least the cut-off."""
    name = str(column.name)
    scores = as_numbers(column)
    has_score = ~np.isnan(scores)
    words = as_categories(column[~has_score])
    odd = [code for code, value in enumerate(words.values) if not means_missing(value)]
    is_odd = words.rows_with(odd)
    if not has_score.any() or is_odd.sum() > has_score.sum():
        found = listed((words.values[code] for code in odd), most=3) if odd else "nothing"
        raise InputError(
            f"{quoted(name)} holds {found}, not numbers, so it cannot take a cut-off. Choose a "
            "column of numbers, or use this one as the decision and say which values mean yes.",
            option="score",
        )
    changes = []
    if odd:
        text = f"{quoted(name)} holds {listed(words.values[code] for code in odd)}, not a number."
        rows = column.index[~has_score][is_odd]
        changes.append(Change.at(text, len(rows), rows, is_warning=True))
    _, drop = overruled(name, np.unique(scores[has_score]), known, unknown)
    is_code = np.isin(scores, [code for text in drop if (code := parse_number(text)) is not None])
    if 0 < is_code.sum() < has_score.sum():
        text = (
            f"In {quoted(name)}, {listed(map(number, np.unique(scores[is_code])))} was taken to "
            "mean that there is no score. If it is a real score, mark it as known."
        )
        changes.append(Change.at(text, int(is_code.sum()), column.index[is_code], is_warning=True))
        has_score &= ~is_code
    lowest, highest = scores[has_score].min(), scores[has_score].max()
    if not lowest < threshold <= highest:
        text = (
            f"{quoted(name)} runs from {number(lowest)} to {number(highest)}, so a cut-off of "
            f"{number(threshold)} gives everyone the same decision. Choose one in that range."
        )
        changes.append(Change(text, is_warning=True))
    # A float32 0.7 lies just under the float64 one, yet its owner means it to reach a 0.7 cut-off.
    is_single = str(column.dtype).lower().startswith("float32")
    cut_off = float(np.float32(threshold)) if is_single else threshold
    return Answers(
        scores >= cut_off, {"no decision": ~has_score}, cut_off_phrases(name, threshold), changes
    )


def _resembles(value: str, yes: str) -> bool:
    """As "Y" does "Yes", and "Hired, pending checks" does "Hired"."""
    start = words_in(yes)
    return are_alike(value, yes) or (yes.isalpha() and words_in(value)[: len(start)] == start)


def _codes(seen: Categories, values: Iterable[str]) -> set[int]:
    return {code for value in values for code in (seen.find_all(value) if key(value) else [BLANK])}


def _yes_codes(
    name: str, seen: Categories, yes: Sequence[str], option: str
) -> tuple[set[int], list[Change]]:
    if not seen.values:
        raise InputError(f"{quoted(name)} is empty. Choose another column.", option=option)
    holds = f"It holds {listed(seen.values, most=12)}."
    if not yes:
        raise InputError(
            f"Say which values of {quoted(name)} mean yes. {holds}",
            option=option,
            choices=seen.values,
        )
    codes = _codes(seen, yes)
    others = [value for code, value in enumerate(seen.values) if code not in codes]
    absent = [value for value in yes if key(value) and seen.find(value) is None]
    for value in absent:
        # One of several values may be absent from this quarter's file; a near miss is a slip.
        if not codes or closest(value, others):
            raise InputError(
                f"{quoted(value)} never occurs in {quoted(name)}.{did_you_mean(value, others)} "
                f"{holds} Choose the values that mean yes from those.",
                option=option,
                choices=seen.values,
            )
    text = f"{listed(absent)} never occurs in {quoted(name)}. {holds}"
    return codes, [Change(text, is_warning=True)] if absent else []
