"""What each value of a decision, or of a label, means: yes, no, or no answer."""

import re
from collections.abc import Collection, Sequence
from enum import Enum, auto

from fairvis.tables.hmda import HMDA_APPROVALS, HMDA_DENIALS, hmda_actions
from fairvis.tables.phrases import AFFIRMATIVE, BAD_THINGS_DONE, GOOD_THINGS_DONE, NEGATIVE
from fairvis.tables.spelling import key, means_missing, words_in
from fairvis.tables.synonyms import are_alike
from fairvis.tables.tone import Tone, tone_of

_UNDECIDED = re.compile(
    r"\b(withdr[ae]wn?|withdrawal|pending|awaiting|undecided|tbd|cancell?ed|incomplete(ness)?"
    r"|in (progress|process|review)|under (review|consideration)|on hold|no show|no decision"
    r"|not (yet decided|decided)|purchased loan|loan purchased|duplicate|unable to (contact|reach)"
    r"|(requisition|req|position|job) closed|abandoned)\b"
)
# The person left of her own accord, whatever else the status says.
_WITHDREW = re.compile(
    r"^withdr|\bwithdrew\b|\bwithdrawn by (the )?(applicant|candidate)"
    r"|\b(applicant|candidate) withdraw|\b(accepted|took) (an ?)?other\b"
    r"|\b(hired|accepted|job) elsewhere|\bno longer interested|\bdeclined (to )?interview"
    r"|\b(applicant|candidate) (is )?not interested"
)
# A stage of a selection that is not its end, and one that a person is waiting in.
_ON_THE_WAY = re.compile(
    r"\b(interview\w*|screen\w*|assessment|shortlist\w*|short listed|advanced|invited|qualified"
    r"|recommended|passed|eligible|pre ?approved|callback)\b"
)
_IN_PROGRESS = re.compile(
    r"new( (applicant|application))?|applied|active|open|submitted|review|screening|interviewing"
    r"|(application )?(received|submitted)|(\w+ )?(screen|interview|assessment)( sent)?"
    r"|(\w+ )+(review|scheduled)|(background|reference) check"
    r"|deferred|postponed|adjourned|pended|tabled|voided|expired|refer"
    r"|referred( to (uw|underwrit\w+))?|waiting (on|for) .*"
)
# A letter such as x or t may be a code of its own, so it is not among these.
_SPELLINGS = (AFFIRMATIVE - {"x", "t", "si"}, NEGATIVE - {"f"})
# How programs and people write an empty cell.
_PLACEHOLDER = re.compile(r"[-.]+|#?n/?a|<na>|nan|null")


class Meaning(Enum):
    """`BLANK` is a decision that is missing, and `LEFT_OUT` one that was never reached."""

    YES = auto()
    NO = auto()
    BLANK = auto()
    LEFT_OUT = auto()
    UNCLEAR = auto()


def is_undecided(value: str) -> bool:
    """Whether a status says that no decision was reached.

    >>> is_undecided("Withdrew - accepted another offer"), is_undecided("Rejected, offer withdrawn")
    (True, False)
    """
    words = words_in(key(value))
    text = " ".join(words)
    if left := _WITHDREW.search(text):
        before = text[: left.start()].split()
        return "not" in before or GOOD_THINGS_DONE.isdisjoint(before)
    return not _is_decided(value) and _UNDECIDED.search(text) is not None


def is_on_the_way(value: str) -> bool:
    """Whether a status is a stage before the last, as "Interviewed" is beside "Hired"."""
    return _ON_THE_WAY.search(" ".join(words_in(key(value)))) is not None


def is_in_progress(value: str) -> bool:
    """Whether a status is one that a hiring system or a case file gives until there is a decision.

    >>> [is_in_progress(value) for value in ("Phone Screen", "Interview scheduled", "Interviewed")]
    [True, True, False]
    """
    text = " ".join(words_in(key(value)))
    return _IN_PROGRESS.fullmatch(text) is not None and tone_of(value) is not Tone.BAD


def meanings(
    column: str,
    values: Sequence[str],
    yes: Collection[str],
    no: Collection[str] = (),
    leave_out: Collection[str] = (),
) -> dict[str, Meaning]:
    """Each value's meaning, as it was said or else as it reads. An empty text stands for blanks.

    In a column that only ever says yes, a blank is no.

    >>> [each.name for each in meanings("hired", ["x", "pending", ""], ["x"]).values()]
    ['YES', 'LEFT_OUT', 'NO']
    """
    said = {
        key(value): meaning
        for meaning, each in ((Meaning.LEFT_OUT, leave_out), (Meaning.NO, no), (Meaning.YES, yes))
        for value in each
    }
    actions = hmda_actions(column, values)
    read = {value: _as_it_reads(value, yes, actions) for value in values}
    found = {value: said.get(key(value), read[value]) for value in values}
    noes = [
        value
        for value in values
        if read[value] in (Meaning.NO, Meaning.UNCLEAR)
        and found[value] is not Meaning.YES
        and (found[value] is not Meaning.LEFT_OUT or key(value) in NEGATIVE or _is_decided(value))
    ]
    if yes and not noes:
        empty = [""] if "" in values else [v for v in values if _PLACEHOLDER.fullmatch(key(v))]
        # Beside nothing but "no", a blank is as likely to be an open case as a yes.
        is_ticked = not set(map(key, yes)) <= NEGATIVE
        meaning = Meaning.NO if is_ticked else Meaning.UNCLEAR
        found |= {value: meaning for value in empty if key(value) not in said}
    return found


def lookalike(value: str, yes: Collection[str]) -> str | None:
    """The yes that a value resembles, as "Hierd" and "Hired, pending checks" do "Hired"."""
    for each in filter(None, yes):
        start = words_in(each)
        is_extended = each.isalpha() and len(each) > 2 and words_in(value)[: len(start)] == start
        if is_extended or are_alike(value, each) or {key(value), key(each)} <= AFFIRMATIVE:
            return each
    return None


def _as_it_reads(value: str, yes: Collection[str], actions: dict[str, str]) -> Meaning:
    if any(key(value) in same and not same.isdisjoint(map(key, yes)) for same in _SPELLINGS):
        return Meaning.YES
    if means_missing(value):
        return Meaning.BLANK
    if is_undecided(actions.get(value, value)):
        return Meaning.LEFT_OUT
    kinds = (HMDA_APPROVALS, HMDA_DENIALS) if actions else ()
    is_same_kind = any(value in codes and not codes.isdisjoint(yes) for codes in kinds)
    return Meaning.UNCLEAR if is_same_kind or lookalike(value, yes) else Meaning.NO


def _is_decided(value: str) -> bool:
    return not (GOOD_THINGS_DONE | BAD_THINGS_DONE).isdisjoint(words_in(key(value)))
