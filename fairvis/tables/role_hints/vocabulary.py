"""The words by which a column's role is guessed, and whether a word is good or bad news."""

from fairvis.tables.phrases import BAD_THINGS_DONE, GOOD_THINGS_DONE, NEGATIVE
from fairvis.tables.spelling import words_in
from fairvis.tables.tasks.hints import AMOUNT_WORDS


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


GOOD_WORDS = GOOD_THINGS_DONE | _words(
    "pass passed offer offered hire approve accept admit originated good repaid qualified"
)
BAD_WORDS = BAD_THINGS_DONE | _words(
    "risk recid recidivism reoffended fraud default defaulted fail failed bad reject deny"
)
JUSTICE_WORDS = _words("charge priors jail arrest recid offense offence")
DECISION_WORDS = _words("decision prediction predicted pred out output action disposition verdict")
WEAK_DECISION_WORDS = _words("status result outcome stage")
SCORE_WORDS = _words("score probability prob proba risk rating grade rank")
PLACE_WORDS = frozenset({"rank", "ranking", "position", "place"})
TRUTH_WORDS = _words(
    "label actual truth true target class recid reoffended defaulted repaid observed"
)
RESULT_WORDS = AMOUNT_WORDS | _words(
    "amount cost charges fee limit rate income earnings mark marks points result outcome target"
)
COUNT_WORDS = _words("count n applicants applications people freq frequency total candidates")


def tone_of(text: str) -> int:
    """1 for what sounds good for the person, -1 for what sounds bad, and otherwise 0."""
    words = set(words_in(text))
    if words & BAD_WORDS:
        tone = -1
    elif words & GOOD_WORDS:
        tone = 1
    else:
        return {">": 1, "<": -1}.get(text[:1], 0)
    is_negated = bool(words & (NEGATIVE - {"0", "n", "f"} | {"not", "low"}))
    return -tone if is_negated else tone
