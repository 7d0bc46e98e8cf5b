"""Making "people who …" phrases from a file's own words."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from fairvis.core.slices import from_lower_end
from fairvis.core.text import column_words, joined, listed, number, quoted
from fairvis.data.spelling import key, words_in

AFFIRMATIVE = frozenset({"1", "yes", "y", "true", "t", "x", "ja", "oui", "sí", "si", "✓", "✔"})
NEGATIVE = frozenset({"0", "no", "n", "false", "f", "nein", "non"})
APPROVED, DENIED = "were approved", "were denied"
GOOD_OUTCOME, BAD_OUTCOME = "got the good outcome", "got the bad outcome"

GOOD_THINGS_DONE = frozenset(
    {"accepted", "admitted", "advanced", "approved", "awarded", "funded", "granted", "hired"}
    | {"interviewed", "invited", "promoted", "recommended", "released", "selected", "shortlisted"}
)
BAD_THINGS_DONE = frozenset(
    {"arrested", "blocked", "declined", "denied", "detained", "dismissed", "fired", "flagged"}
    | {"rearrested", "refused", "rejected", "searched", "stopped", "suspended", "terminated"}
)
PARTICIPLES = {
    **dict.fromkeys(("deny", "denial", "denials"), "denied"),
    **dict.fromkeys(("reject", "rejection", "rejections"), "rejected"),
    **dict.fromkeys(("decline", "declines"), "declined"),
    **dict.fromkeys(("refusal", "refusals"), "refused"),
    "default": "defaulted",
}
# Not "no": it is short for "number" in a table of counts, but "no_arrest" is no arrest.
_FILLERS = frozenset({"is", "was", "has", "flag", "n", "num", "number", "of", "count"})
_TO_DEATH = "sentenced to death"
# Other names for what was done to a person.
_DONE = {
    **dict.fromkeys(("callback", "received callback", "called back"), "called back"),
    **dict.fromkeys(("approve", "approval", "loan approved"), "approved"),
    **dict.fromkeys(("offer", "offered", "job offer"), "made an offer"),
    "hire": "hired",
    "interview": "asked to interview",
    **dict.fromkeys(("arrest", "arrest made"), "arrested"),
    **dict.fromkeys(("death penalty", "death sentence", "sentenced to death"), _TO_DEATH),
    **dict.fromkeys(("high risk", "rated high risk"), "rated high risk"),
    **dict.fromkeys(("layoff", "laid off"), "laid off"),
    **dict.fromkeys(("loan denied", "application denied"), "denied"),
    "conviction": "convicted",
    "detention": "detained",
    "dismissal": "dismissed",
    "eviction": "evicted",
    "expulsion": "expelled",
    "promotion": "promoted",
    "rearrest": "rearrested",
    "search conducted": "searched",
    "suspension": "suspended",
    "termination": "terminated",
    **{each: each for each in ("appointed", "disqualified", "screened out", "knocked out")},
    **{each: each for each in ("banned", "cited", "convicted", "demoted", "deported", "evicted")},
    **{each: each for each in ("disciplined", "expelled", "frisked", "handcuffed", "jailed")},
    **{each: each for each in ("audited", "incarcerated", "investigated", "turned down")},
}
# These name an outcome, but not what was done: "death" may be a sentence, or a patient's.
_OUTCOMES = frozenset({"bankruptcy", "custody", "death", "delinquency", "foreclosure", "fraud"})
_RATES = {
    APPROVED: "Approval rate",
    DENIED: "Denial rate",
    GOOD_OUTCOME: "Good-outcome rate",
    BAD_OUTCOME: "Bad-outcome rate",
    "defaulted": "Default rate",
    "failed": "Failure rate",
    "were arrested": "Arrest rate",
    "were detained": "Detention rate",
    "were dismissed": "Dismissal rate",
    "were refused": "Refusal rate",
    "were rejected": "Rejection rate",
    "were suspended": "Suspension rate",
    "were terminated": "Termination rate",
}
_CUT_OFF = re.compile(r"(?:scored|had an? .*score(?: of)?) (\S+ or more|under \S+)(?: on .*)?")
_LONGEST_HEADING = 24
_SHARE_TITLE = re.compile("|".join((r"\bshare (?!of )[^,·]*", *_RATES.values())), re.IGNORECASE)
_SPACING = re.compile(r"[\s_:]|\.(?!\d)")
_REOFFENDING = re.compile(r"(\w+ years? )?recid(ivism)?")
_DEEDS = {
    "defaulted": "default",
    "died": "die",
    "failed": "fail",
    "graduated": "graduate",
    "passed": "pass",
    "qualified": "qualify",
    "reoffended": "reoffend",
    "repaid": "repay",
}


class Phrases(NamedTuple):
    yes: str
    no: str


def value_phrases(column: str, yes: Sequence[str], no: Sequence[str]) -> Phrases:
    """Phrases for a column of answers.

    >>> value_phrases("Decision", ["Hired"], ["Rejected"])
    Phrases(yes='were hired', no='were not hired')
    >>> value_phrases("Fraud flag", ["Not flagged"], ["Flagged"])
    Phrases(yes='were not flagged', no='were flagged')
    >>> value_phrases("is_repaid", ["1"], ["0"])
    Phrases(yes='repaid', no='did not repay')
    >>> value_phrases("risk", ["High", "Medium"], ["Low"]).yes
    'had risk “High” or “Medium”'
    """
    keys = {key(value) for value in yes}
    name = [PARTICIPLES.get(word, word) for word in words_in(column) if word not in _FILLERS]
    if _REOFFENDING.fullmatch(" ".join(name)):
        name = ["reoffended"]
    phrases = _verb_phrases(" ".join(name))
    if " ".join(name) in _OUTCOMES:
        outcome = f"the outcome {quoted(column_words(column))}"
        phrases = Phrases(f"had {outcome}", f"did not have {outcome}")
    if phrases:
        if keys <= AFFIRMATIVE and {key(value) for value in no} <= NEGATIVE:
            return phrases
        if keys <= NEGATIVE and {key(value) for value in no} <= AFFIRMATIVE:
            return Phrases(phrases.no, phrases.yes)
    if len(keys) == 1 and (phrases := _verb_phrases(*keys)):
        return phrases
    is_opposite = len(yes) == len(no) == 1 and key(yes[0]) == key(f"not {no[0]}")
    if is_opposite and (phrases := _verb_phrases(key(no[0]))):
        return Phrases(phrases.no, phrases.yes)
    otherwise = _had(column, no) if 0 < len(no) <= 2 else f"did not have{_had(column, yes)[3:]}"
    return Phrases(_had(column, yes), otherwise)


def cut_off_phrases(column: str, threshold: float) -> Phrases:
    """Phrases for a score with a cut-off.

    >>> cut_off_phrases("decile_score", 5)
    Phrases(yes='had a decile score of 5 or more', no='had a decile score under 5')
    >>> cut_off_phrases("Written", 70).yes
    'scored 70 or more on Written'
    """
    cut_off, name = number(threshold), column_words(column)
    if name.lower().endswith(" score"):
        had = f"had {'an' if name[0].lower() in 'aeio' else 'a'} {name[:-5]}score"
        return Phrases(f"{had} of {cut_off} or more", f"{had} under {cut_off}")
    on = "" if key(column) == "score" else f" on {name}"
    return Phrases(f"scored {cut_off} or more{on}", f"scored under {cut_off}{on}")


def is_negation(phrase: str) -> bool:
    """Whether it says what did not happen to people."""
    return phrase.startswith(("were not ", "did not "))


def share_title(event: str) -> str:
    """What to call the share of people who `event`.

    >>> [share_title(x) for x in ("were denied", "were flagged", "scored 5 or more on risk")]
    ['Denial rate', 'Share flagged', 'Share scoring 5 or more']
    """
    if event in _RATES:
        return _RATES[event]
    if cut := _CUT_OFF.fullmatch(event):
        return f"Share scoring {cut[1]}"
    for verb, link in (("were ", ""), ("had ", "with "), ("did not have ", "without ")):
        if event.startswith(verb):
            return f"Share {link}{event.removeprefix(verb)}"
    return f"Share who {event}"


def unworded(topic: str) -> str:
    """What a slide's topic or a row's label is about, however its columns and outcome are worded.

    >>> unworded("is_veteran yes: selection rate") == unworded("is veteran: yes: denial rate")
    True
    """
    return _SPACING.sub("", _SHARE_TITLE.sub("selection rate", from_lower_end(topic))).casefold()


def event_heading(event: str) -> str:
    """A bad event in the few words that head a column.

    >>> [event_heading(x) for x in ("were denied", "had a risk score of 5 or more")]
    ['Denied', 'Scored 5 or more']
    """
    if cut := _CUT_OFF.fullmatch(event):
        return f"Scored {cut[1]}"
    words = re.sub("^(were|got the|had the outcome|had) ", "", event)
    return words[0].upper() + words[1:] if len(words) <= _LONGEST_HEADING else "Bad outcome"


def _verb_phrases(word: str) -> Phrases | None:
    if word in GOOD_THINGS_DONE | BAD_THINGS_DONE:
        return Phrases(f"were {word}", f"were not {word}")
    if word in _DONE:
        return Phrases(f"were {_DONE[word]}", f"were not {_DONE[word]}")
    return Phrases(word, f"did not {_DEEDS[word]}") if word in _DEEDS else None


def _had(column: str, values: Sequence[str]) -> str:
    name = column_words(column)
    if len(values) <= 4 and all(value.isdigit() for value in values):
        return f"had {name} = {joined(values, 'or')}"
    if {key(value) for value in values} <= AFFIRMATIVE | NEGATIVE:
        return f"had {quoted(name)} recorded as {listed(values, 'or', most=4)}"
    return f"had {name} {listed(values, 'or', most=4)}"
