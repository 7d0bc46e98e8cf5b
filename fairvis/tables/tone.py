"""Whether a column's name, or one of its values, is good or bad news for the person."""

from collections.abc import Iterable, Sequence
from enum import Enum

from fairvis.tables.hmda import HMDA_DENIALS, is_hmda_action
from fairvis.tables.phrases import AFFIRMATIVE, BAD_THINGS_DONE, GOOD_THINGS_DONE, NEGATIVE
from fairvis.tables.spelling import key, tidy, words_in


class Tone(Enum):
    """`UNCLEAR` words suggest a harm, and could mean otherwise. `SILENT` ones suggest nothing."""

    GOOD = "good"
    BAD = "bad"
    UNCLEAR = "unclear"
    SILENT = "silent"

    @property
    def opposite(self) -> "Tone":
        return {Tone.GOOD: Tone.BAD, Tone.BAD: Tone.GOOD}.get(self, self)


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_GOOD = GOOD_THINGS_DONE | _words(
    """accept acceptance acceptances acquitted admission admissions admit advance approval
    approvals approve award awards callback callbacks cleared creditworthy eligible favorable
    favourable good graduated grant hire hires interview interviews offer offered offers originated
    originations paid paroled pass passed passes promote promotion promotions qualified qualify
    release repaid repay repayment retained select selection selections shortlist success
    successful survived angenommen bewilligt eingestellt genehmigt zusage accepté acceptée
    approuvé embauché aceptado aprobado contratado"""
)
_BAD = BAD_THINGS_DONE | _words(
    """adverse apr arrest bad bankrupt bankruptcy banned chargeoff convicted death deaths decline
    declines default defaulted defaulter defaults delay delinquency delinquent demoted denial
    denials denies deny deported detain detention died disapproved disciplined dismissal dismissals
    disqualified evicted eviction evictions expelled expulsion fail failed fails failure failures
    foreclosed foreclosure fraud fraudulent frisked incarcerated ineligible jailed layoff layoffs
    penalized penalised penalties penalty rearrest recid recidivate recidivated recidivism
    recidivist refusal refusals refuse reject rejection rejections rejects reoffend reoffended
    reoffending revoked sanctioned surcharge suspension suspensions suspicious termination
    terminations unapproved unfavorable unfavourable unqualified unsuccessful unsuitable wait
    waited abgelehnt ablehnung absage refusé refusée rejeté rejetée denegada denegado rechazada
    rechazado"""
)
# A lender's "risk score" may rise with safety, and an interest rate is good for a saver.
_UNCLEAR = _words(
    """alarm alert anomaly attrition audited bail charge charged charges churn churned complaint
    complaints cost costs danger dangerous debt deductible denylist blacklist blacklisted dropout
    error errors excluded fee fees fine fined fines hazard interest investigated late latency loss
    losses markup mortality overdue pd premium premiums price prices readmission readmitted
    redundancy redundant removed rent risk risks risky risiko risque riesgo sentence sentenced
    severity spam suspect tax threat toxic toxicity unpaid violation violations violence violent
    waiting waitlist waitlisted watchlist"""
)
# Two words that say one thing.
_PAIRS = {
    "turned down": "rejected",
    "screened out": "rejected",
    "knocked out": "rejected",
    "knock out": "rejected",
    "laid off": "dismissed",
    "let go": "dismissed",
    "charged off": "defaulted",
    "charge off": "defaulted",
    "written off": "defaulted",
    "high risk": "flagged",
    "higher risk": "flagged",
    "at risk": "flagged",
    "low risk": "cleared",
    "lower risk": "cleared",
    "no risk": "cleared",
    "waiting time": "wait",
    "waiting days": "wait",
    "days waiting": "wait",
    "wait list": "waitlist",
    "time to": "latency",
    "days to": "latency",
    "rate spread": "markup",
    "loan rate": "markup",
    "mortgage rate": "markup",
    "past due": "overdue",
}
_NOT = _words("no not non never without didn didnt nicht kein keine pas")
# A negation reaches over these.
_LINKS = _words("t to be been being get got yet a an")
_HIGH, _LOW = _words("high higher highest medium moderate severe"), _words("low lower lowest")
# What is done to these is not done to the person: a charge that is dismissed is good news.
_PROCEEDINGS = _words(
    """case charge charges complaint detention dismissal eviction foreclosure penalty suspension
    termination warrant"""
)


def tone_of(text: str) -> Tone:
    """The tone of a name or a value by itself.

    >>> [tone_of(text).value for text in ("Denied", "not rejected", "risk_score", "pass_fail", "y")]
    ['bad', 'good', 'unclear', 'unclear', 'silent']
    """
    words = _paired(words_in(tidy(text)))
    tones = {_tone_at(words, at) for at in range(len(words))} - {Tone.SILENT}
    if Tone.UNCLEAR in tones and Tone.BAD in tones and Tone.GOOD not in tones:
        return Tone.BAD
    if len(tones) > 1:
        return Tone.UNCLEAR
    # In "hire_flag" the word only says that the column holds a yes or a no.
    return next(iter(tones), Tone.UNCLEAR if "flag" in words else Tone.SILENT)


def tone_of_answers(column: str, values: Iterable[str]) -> Tone:
    """The tone of having one of these values in a column.

    >>> tone_of_answers("Denied", ["no"]).value, tone_of_answers("risk", ["High", "Medium"]).value
    ('good', 'bad')
    """
    tones = {_tone_of_answer(column, value) for value in values}
    if {Tone.GOOD, Tone.BAD} <= tones:
        return Tone.UNCLEAR
    return next((tone for tone in Tone if tone in tones), Tone.SILENT)


def tone_of_count(column: str) -> Tone:
    """Of a number of people. "No. hired" and "no_hired" may be how many were, or were not."""
    words = words_in(column)
    if words[:1] != ["no"]:
        return tone_of(column)
    rest = tone_of(" ".join(words[1:]))
    is_number = words[1:2] == ["of"] or column.strip()[2:3] == "."
    return rest if is_number or rest is Tone.SILENT else Tone.UNCLEAR


def _tone_of_answer(column: str, value: str) -> Tone:
    name, own, words = tone_of(column), tone_of(value), set(words_in(value))
    if key(value) in AFFIRMATIVE:
        return name
    if is_hmda_action(column) and value in HMDA_DENIALS:
        return Tone.UNCLEAR
    if not key(value):
        # It is the opposite of whatever the other cells say, be that yes or no.
        return Tone.SILENT if name is Tone.SILENT else Tone.UNCLEAR
    if key(value) in NEGATIVE:
        if name is Tone.SILENT:
            # Zero is as often a class's code as it is a no.
            return Tone.SILENT if key(value) in ("0", "f") else Tone.UNCLEAR
        return name.opposite
    if own is not Tone.SILENT:
        proceedings = _PROCEEDINGS.intersection(words_in(column))
        is_about_them = any(not value.casefold().startswith(each[:5]) for each in proceedings)
        if is_about_them and not words & _NOT:
            return Tone.UNCLEAR
        # As a value, it is the best of a ladder.
        return Tone.SILENT if words == {"premium"} else own
    is_harm = name is Tone.BAD or "risk" in words_in(column)
    if is_harm and words & (_HIGH | _LOW):
        return Tone.BAD if words & _HIGH else Tone.GOOD
    is_low = bool(words & (_LOW | {"poor", "negative"})) or value.startswith("<")
    return Tone.UNCLEAR if is_low or name in (Tone.BAD, Tone.UNCLEAR) else Tone.SILENT


def _paired(words: Sequence[str]) -> list[str]:
    found: list[str] = []
    for word in words:
        if found and (one := _PAIRS.get(f"{found[-1]} {word}")):
            found[-1] = one
        else:
            found.append(word)
    return found


def _tone_at(words: Sequence[str], at: int) -> Tone:
    kinds = ((_GOOD, Tone.GOOD), (_BAD, Tone.BAD), (_UNCLEAR, Tone.UNCLEAR))
    tone = next((tone for known, tone in kinds if words[at] in known), Tone.SILENT)
    before = [word for word in words[:at] if word not in _LINKS][-1:]
    is_negated = not _NOT.isdisjoint(before) or list(words[at + 1 : at + 2]) == ["free"]
    return tone.opposite if is_negated else tone
