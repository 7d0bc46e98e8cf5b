"""The code books of the US Home Mortgage Disclosure Act (HMDA), and the names of its fields.

The codes are those of the Consumer Financial Protection Bureau's "Public HMDA - LAR Data Fields".
Registers from before 2018 use the same ones, without the subgroups and the ages.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from fairvis.data.columns import as_categories
from fairvis.data.spelling import key, means_missing, means_withheld, words_in

HMDA_APPROVALS, HMDA_DENIALS = frozenset("128"), frozenset("37")
# In a field of numbers: exempt from reporting, not applicable, and no co-applicant.
NO_NUMBER = (1111, 8888, 9999)

_ACTIONS = {
    "1": "Loan originated",
    "2": "Approved but not accepted",
    "3": "Denied",
    "4": "Withdrawn by applicant",
    "5": "Closed for incompleteness",
    "6": "Purchased loan",
    "7": "Preapproval denied",
    "8": "Preapproval approved but not accepted",
}
_HISPANIC, _ISLANDER = "Hispanic or Latino", "Native Hawaiian or Other Pacific Islander"
_NOT_PROVIDED, _NOT_APPLICABLE, _NOBODY = "Not provided", "Not applicable", "No co-applicant"
_BOOKS = {
    "race": {
        "1": "American Indian or Alaska Native",
        "2": "Asian",
        "21": "Asian Indian",
        "22": "Chinese",
        "23": "Filipino",
        "24": "Japanese",
        "25": "Korean",
        "26": "Vietnamese",
        "27": "Other Asian",
        "3": "Black or African American",
        "4": _ISLANDER,
        "41": "Native Hawaiian",
        "42": "Guamanian or Chamorro",
        "43": "Samoan",
        "44": "Other Pacific Islander",
        "5": "White",
        "6": _NOT_PROVIDED,
        "7": _NOT_APPLICABLE,
        "8": _NOBODY,
    },
    "ethnicity": {
        "1": _HISPANIC,
        "11": "Mexican",
        "12": "Puerto Rican",
        "13": "Cuban",
        "14": "Other Hispanic or Latino",
        "2": "Not Hispanic or Latino",
        "3": _NOT_PROVIDED,
        "4": _NOT_APPLICABLE,
        "5": _NOBODY,
    },
    "sex": {
        "1": "Male",
        "2": "Female",
        "3": _NOT_PROVIDED,
        "4": _NOT_APPLICABLE,
        "5": _NOBODY,
        "6": "Both male and female",
    },
}
# By the words of the field's name. An empty label stands for "not applicable".
_LOAN_BOOKS = {
    "loan type": {"1": "Conventional", "2": "FHA", "3": "VA", "4": "USDA"},
    "loan purpose": {
        "1": "Home purchase",
        "2": "Home improvement",
        "3": "Refinancing",
        "31": "Refinancing",
        "32": "Cash-out refinancing",
        "4": "Other purpose",
        "5": "No stated purpose",
    },
    "lien status": {"1": "First lien", "2": "Subordinate lien", "3": "No lien", "4": ""},
    "open end line of credit": {"1": "Line of credit", "2": "Closed-end"},
    "reverse mortgage": {"1": "Reverse mortgage", "2": "Not a reverse mortgage"},
    "business or commercial purpose": {"1": "For a business", "2": "Not for a business"},
    "occupancy type": {"1": "Principal residence", "2": "Second residence", "3": "Investment"},
    "construction method": {"1": "Site-built", "2": "Manufactured home"},
    "preapproval": {"1": "Preapproval requested", "2": "No preapproval requested"},
    "denial reason": {
        "1": "Debt-to-income ratio",
        "2": "Employment history",
        "3": "Credit history",
        "4": "Collateral",
        "5": "Insufficient cash",
        "6": "Unverifiable information",
        "7": "Application incomplete",
        "8": "Mortgage insurance denied",
        "9": "Other",
        "10": "",
    },
    "action taken": _ACTIONS,
}
_JOINT = re.compile(r"joint( .*)?|(both )?(male (and )?female|female (and )?male)")
_JOINT_TRAITS = frozenset({"sex", "gender", "race", "ethnicity"})
_NO_AGE = ("8888", "9999")
# `co-applicant_race-2`, `applicant_race_name_1`, and the filing guide's "Sex of Applicant".
_FIELD = re.compile(
    r"(?:(?P<first>race|ethnicity|sex|age) of )?(?P<co>co ?)?applicant(?: or (?:co ?)?borrower)?"
    r"(?(first)| (?P<last>race|ethnicity|sex|age))(?: name)?(?: (?P<place>[1-5]))?"
)
_OTHER_FIELDS = re.compile(
    r"action (taken|type).*|lei|loan .*|lien status.*|hoepa status.*|approved|denied"
    r"|derived (race|sex|ethnicity)|co ?applicant .*|applicant (race|ethnicity)( name)? 1"
)


class HmdaField(NamedTuple):
    """A column about an applicant. `place` counts her races or ethnicities, from 1 to 5."""

    trait: str
    is_co_applicant: bool
    place: int


def hmda_field(column: str) -> HmdaField | None:
    """What a column would hold in a register, going by its name.

    >>> hmda_field("co-applicant_race-2")
    HmdaField(trait='race', is_co_applicant=True, place=2)
    """
    match = _FIELD.fullmatch(" ".join(words_in(column)))
    if match is None:
        return None
    return HmdaField(match["first"] or match["last"], bool(match["co"]), int(match["place"] or 1))


def is_register(columns: Iterable[str]) -> bool:
    """Whether a table has a register's own fields. A hiring file has an `applicant_sex` too."""
    return any(_OTHER_FIELDS.fullmatch(" ".join(words_in(column))) for column in columns)


def hmda_labels(column: str, values: Sequence[str]) -> dict[str, str]:
    """New names for a column's codes, and for its subgroups, which go under their main group."""
    field = hmda_field(column)
    book = _BOOKS.get(field.trait, {}) if field else {}
    codes = {code: code for code in book} | {key(label): code for code, label in book.items()}
    if not all(key(value) in codes or means_withheld(value) for value in values):
        return {}
    # A subgroup's code begins with that of its group.
    labels = {value: book[codes[key(value)][0]] for value in values if key(value) in codes}
    return {value: label for value, label in labels.items() if key(value) != key(label)}


def hmda_unknowns(column: str, values: Sequence[str]) -> list[str]:
    """The codes among a column's values that stand for no answer, or for no co-applicant."""
    field = hmda_field(column)
    if field is not None and field.trait == "age":
        return [value for value in values if value in _NO_AGE]
    return [code for code, label in hmda_labels(column, values).items() if means_withheld(label)]


def race_columns(first: str, columns: Sequence[str]) -> tuple[str, ...]:
    """A person's first race, and the columns of her second to fifth that are named like it."""
    if hmda_field(first) not in (HmdaField("race", False, 1), HmdaField("race", True, 1)):
        return ()
    return tuple(name for name in columns if hmda_field(name) and name[:-1] == first[:-1])


def combined_race(frame: pd.DataFrame) -> pd.Series | None:
    """Each person's race from all that she gave, by the Bureau's rule for its derived race.

    One minority race counts even beside White, and two make a group of their own. It is None
    unless these are a register's columns of race.
    """
    races = [_BOOKS["race"][code] for code in "12345"]
    has = np.zeros((len(frame), len(races)), dtype=bool)
    for name in frame.columns:
        seen, field = as_categories(frame[name]), hmda_field(name)
        labels = hmda_labels(name, seen.values)
        given = [labels.get(value, value) for value in seen.values]
        is_race = field is not None and field.trait == "race"
        if not is_race or not all(label in races or means_withheld(label) for label in given):
            return None
        has |= np.array([[label == race for race in races] for label in (*given, "")])[seen.codes]
    groups = np.array([*races, "2 or more minority races", _NOT_PROVIDED], dtype=object)
    codes = np.select([has[:, :-1].sum(axis=1) > 1, has.any(axis=1)], [-2, has.argmax(axis=1)], -1)
    return pd.Series(pd.Categorical(groups[codes]), frame.index)


def is_hmda_action(column: str) -> bool:
    return words_in(column) in (["action", "taken"], ["action", "type"])


def follows_the_action(column: str) -> bool:
    """Whether a register's field has a code for "not applicable" that the action taken decides.

    >>> follows_the_action("hoepa_status"), follows_the_action("lien_status")
    (True, False)
    """
    later = r"hoepa status|purchaser type|denial reason|initially payable"
    return re.match(later, " ".join(words_in(column))) is not None


def hmda_actions(column: str, values: Sequence[str]) -> dict[str, str]:
    """Labels for the decision of a US mortgage disclosure file, which has loans and denials."""
    codes = {value for value in values if not means_missing(value)}
    is_match = is_hmda_action(column) and {"1", "3"} <= codes <= _ACTIONS.keys()
    return {code: _ACTIONS[code] for code in codes} if is_match else {}


def loan_labels(column: str, values: Sequence[str]) -> dict[str, str]:
    """Words for the codes of a field about the loan. It is empty unless all the codes are HMDA's.

    >>> loan_labels("loan_purpose", ["1", "32", "NA"])
    {'1': 'Home purchase', '32': 'Cash-out refinancing'}
    """
    book = _LOAN_BOOKS.get(re.sub(r" [1-4]$", "", " ".join(words_in(column))), {})
    book = book and {**book, "1111": "Exempt"}
    codes = [value for value in values if not means_missing(value) and key(value) != "exempt"]
    return {code: book[code] for code in codes} if set(codes) <= book.keys() else {}


def has_coded_fields(columns: Iterable[str]) -> bool:
    """Whether a table has fields that only a register has, so that its numbers are HMDA's codes."""
    own = r"action (taken|type)|lei|hoepa status|lien status|derived (race|sex|ethnicity)"
    own += r"|applicant (race|ethnicity) 1"
    return any(re.fullmatch(own, " ".join(words_in(column))) for column in columns)


@lru_cache(maxsize=1024)
def is_joint(value: str) -> bool:
    """Whether a group is of applications by two people who differ, and so is no kind of person."""
    return _JOINT.fullmatch(" ".join(words_in(value))) is not None


def is_joint_group(group: Mapping[str, str]) -> bool:
    """Whether a slice is of joint applications by sex, race or ethnicity. It is never a reference.

    >>> is_joint_group({"derived_sex": "Joint"}), is_joint_group({"tax filing": "Joint"})
    (True, False)
    """
    return any(
        is_joint(value) and not _JOINT_TRAITS.isdisjoint(words_in(column))
        for column, value in group.items()
    )
