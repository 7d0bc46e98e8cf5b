"""Reading a decision, or the truth, as yes, no or no answer."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from fairvis.core.arrays import Flags, Floats
from fairvis.core.errors import InputError
from fairvis.core.text import joined, listed, number, quoted
from fairvis.tables.attributes import overruled
from fairvis.tables.columns import BLANK, Categories, as_categories, as_numbers, people_in
from fairvis.tables.distinct import factorized
from fairvis.tables.file_doubts import FileDoubt, doubting
from fairvis.tables.hmda import hmda_actions
from fairvis.tables.numbers import parse_number
from fairvis.tables.phrases import Phrases, cut_off_phrases, value_phrases
from fairvis.tables.spelling import closest, did_you_mean, key, means_missing
from fairvis.tables.statuses import Meaning, is_undecided, lookalike, meanings
from fairvis.tables.table import Change

MOST_ANSWERS = 200
_WRITING_A_BLANK = "A blank is written as empty quotes, ''."


@dataclass(frozen=True, eq=False)
class Answers:
    """For each row: whether the answer is yes, and the reason if it has none to count.

    `no_values` are those that were read as no, with an empty text if blanks were. If one answer is
    only ever shown by a blank, `blank_means_yes` says which.
    """

    is_yes: Flags
    left_out: dict[str, Flags]
    phrases: Phrases
    changes: list[Change] = field(default_factory=list)
    no_values: tuple[str, ...] = ()
    blank_means_yes: bool | None = None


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
    """Yes where the column holds one of `yes`. An empty text among the values stands for blanks."""
    name = str(column.name)
    is_many = len(factorized(column)[1]) > MOST_ANSWERS
    if is_many and (distinct := column.nunique()) > MOST_ANSWERS:
        raise InputError(
            f"{quoted(name)} has {distinct:,} different values, too many for a yes or no answer. "
            "Choose another column or, if it is a score, give it a cut-off.",
            option=option,
        )
    seen = as_categories(column, count)
    has_blanks = people_in(seen.codes == BLANK, count) > 0
    yes_codes, changes = _yes_codes(name, seen, yes, option, has_blanks=has_blanks)
    said_no, said_out = _codes(seen, no), _codes(seen, leave_out)
    if clash := yes_codes & (said_no | said_out) | said_no & said_out:
        raise InputError(
            f"{listed(seen.values[code] if code != BLANK else '' for code in sorted(clash))} in "
            f"{quoted(name)} has two meanings. Make it one of yes, no or left out.",
            option=option,
        )
    code_of = {value: code for code, value in enumerate(seen.values)}
    if has_blanks:
        code_of[""] = BLANK
    said = [[v for v in code_of if code_of[v] in each] for each in (yes_codes, said_no, said_out)]
    meant = meanings(name, list(code_of), *said)
    is_decision = option == "positive"
    for value in (value for value in meant if meant[value] is Meaning.UNCLEAR):
        if is_decision or not means_missing(value):
            raise _question(name, value, said[0], list(code_of), option)
        meant[value] = Meaning.NO

    def values(meaning: Meaning) -> list[str]:
        return [value for value in meant if meant[value] is meaning]

    def rows(chosen: Iterable[str]) -> Flags:
        return seen.rows_with(code_of[value] for value in chosen)

    yeses, noes = values(Meaning.YES), values(Meaning.NO)
    is_answered = rows([*yeses, *noes])
    labels = hmda_actions(name, seen.values)
    undecided = {
        f"{name} is {value}{f' (HMDA: {labels[value]})' if value in labels else ''}": rows([value])
        for value in filter(None, values(Meaning.LEFT_OUT))
    }
    is_blank = ~is_answered & ~rows(filter(None, values(Meaning.LEFT_OUT)))
    changes += _assumed(name, yeses, noes, *said[:2])
    if is_decision and not noes:
        text = (
            f"Everyone with an answer in {quoted(name)} has {_shown(yeses, 'or')}, so no group "
            "can differ. Add the people who got the other answer, or say which values mean no."
        )
        changes.append(doubting(Change(text), FileDoubt.ONE_DECISION))
    written = ([value for value in each if value] for each in (yeses, noes))
    sides = {True: yeses, False: noes}
    return Answers(
        rows(yeses),
        {blank_reason: is_blank, **undecided},
        value_phrases(name, *written),
        changes,
        tuple(noes),
        next(
            (side for side, each in sides.items() if each and all(map(means_missing, each))), None
        ),
    )


def where_known(truth: Answers, decision: Answers, count: Floats | None) -> Answers:
    """A label whose blanks have a meaning, without the people of a decision that has only blanks.

    "Repaid" is never ticked for a loan that was never made, and that does not make it a default.
    """
    if (known := only_labelled_decision(truth, decision, count)) is None:
        return truth
    reason, is_blank = next(iter(truth.left_out.items()))
    return replace(
        truth, left_out={**truth.left_out, reason: is_blank | (decision.is_yes != known)}
    )


def only_labelled_decision(truth: Answers, decision: Answers, count: Floats | None) -> bool | None:
    """The one decision that all the written labels go with, if blanks stand for the others."""
    if truth.blank_means_yes is None:
        return None
    is_out = np.any([*truth.left_out.values(), *decision.left_out.values()], axis=0)
    is_written = ~is_out & (truth.is_yes != truth.blank_means_yes)
    with_yes, with_no = (
        people_in(is_written & side, count) > 0 for side in (decision.is_yes, ~decision.is_yes)
    )
    return None if with_yes == with_no else with_yes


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
    undecided = {}
    for at in [at for at in odd if is_undecided(words.values[at])]:
        undecided[f"{name} is {words.values[at]}"] = leaving = np.zeros(len(column), dtype=bool)
        leaving[~has_score] = words.rows_with([at])
        odd.remove(at)
    is_odd = words.rows_with(odd)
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
        start, end = (number(float(f"{each:.6g}")) for each in (lowest, highest))
        text = (
            f"{quoted(name)} runs from {start} to {end}, so a cut-off of "
            f"{number(threshold)} gives everyone the same decision. Choose one in that range."
        )
        changes.append(doubting(Change(text), FileDoubt.ONE_DECISION))
    # A float32 0.7 lies just under the float64 one, yet its owner means it to reach a 0.7 cut-off.
    is_single = str(column.dtype).lower().startswith("float32")
    cut_off = float(np.float32(threshold)) if is_single else threshold
    is_blank = ~np.any([has_score, *undecided.values()], axis=0)
    left_out = {"no decision": is_blank, **undecided}
    return Answers(scores >= cut_off, left_out, cut_off_phrases(name, threshold), changes)


def unclear_sentence(name: str, value: str, yes: Sequence[str], values: Sequence[str]) -> str:
    """Why a value that is `Meaning.UNCLEAR` is so."""
    if means_missing(value):
        return f"{quoted(name)} holds only {_shown(yes)} and blanks."
    if label := hmda_actions(name, values).get(value):
        return f"In {quoted(name)}, {quoted(value)} is HMDA's code for {quoted(label)}."
    return f"In {quoted(name)}, {quoted(value)} looks like {quoted(lookalike(value, yes))}."


def _question(
    name: str, value: str, yes: Sequence[str], values: Sequence[str], option: str
) -> InputError:
    why = unclear_sentence(name, value, yes, values)
    if means_missing(value):
        return InputError(
            f"{why} Say whether {_shown([value])} is the other answer, or is to be left out."
            f"{'' if value else f' {_WRITING_A_BLANK}'}",
            option="negative",
            other_option="leave_out",
            choices=[value],
        )
    if option == "positive":
        return InputError(
            f"{why} Say whether it means yes too, or no.",
            option=option,
            other_option="negative",
            choices=[value],
        )
    return InputError(
        f"{why} Count it as yes too or, if it means no, rename it to say so.",
        option=option,
        other_option="rename",
        choices=[value],
    )


def _assumed(
    name: str, yes: list[str], no: list[str], said_yes: list[str], said_no: list[str]
) -> Iterator[Change]:
    if also := [value for value in yes if value not in said_yes]:
        yield Change(f"In {quoted(name)}, {listed(also)} was counted with {_shown(said_yes)}.")
    unsaid = [value for value in no if value not in said_no]
    if empty := [value for value in unsaid if means_missing(value)]:
        yield Change(
            f"Every answer in {quoted(name)} is {_shown(yes, 'or')}, so {_shown(empty)} was "
            "counted as the other answer."
        )
    elif unsaid and len(written := [value for value in no if value]) > 1:
        yield Change(f"In {quoted(name)}, {listed(written, most=40)} were counted as no.")


def _shown(values: Iterable[str], word: str = "and") -> str:
    return joined((quoted(value) if value else "a blank" for value in values), word)


def _codes(seen: Categories, values: Iterable[str]) -> set[int]:
    return {code for value in values for code in (seen.find_all(value) if key(value) else [BLANK])}


def _yes_codes(
    name: str, seen: Categories, yes: Sequence[str], option: str, *, has_blanks: bool
) -> tuple[set[int], list[Change]]:
    if not seen.values:
        raise InputError(f"{quoted(name)} is empty. Choose another column.", option=option)
    holds = f"It holds {listed(seen.values, most=12)}."
    if has_blanks and len(seen.values) == 1:
        holds = f"It holds only {quoted(seen.values[0])} and blanks. {_WRITING_A_BLANK}"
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
