"""What is being audited. It narrows the suggestions, and chooses the words."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from fairvis.core.errors import InputError
from fairvis.core.roles import Roles, Wording
from fairvis.core.settings import Settings
from fairvis.core.text import joined, quoted
from fairvis.data.hmda import HMDA_APPROVALS, HMDA_DENIALS, is_hmda_action
from fairvis.data.phrases import AFFIRMATIVE, APPROVED, DENIED, value_phrases
from fairvis.data.spelling import key, words_in
from fairvis.data.tone import Tone, tone_of

if TYPE_CHECKING:
    from fairvis.data.population import Population

_APPROVALS = ("approved", "granted")
_DENIALS = ("denied", "declined", "rejected", "refused")


@dataclass(frozen=True)
class UseCase:
    """`question` asks for the outcome's column. `granted` is what a favourable decision does.

    `marks` are words in the names of such a file's columns, and `hints` are common elsewhere too.
    """

    name: str
    title: str
    question: str
    person: tuple[str, str] = ("person", "people")
    granted: str = ""
    marks: str = ""
    hints: str = ""


HIRING = UseCase(
    "hiring",
    "Hiring",
    "Which column says who was hired or moved on?",
    ("applicant", "applicants"),
    "selected",
    """candidate candidates requisition recruiter recruitment resume cv interview interviewed
    interviewer hired hiring vacancy posting shortlisted callback""",
    "experience skills honors position screened applicants applied selected req",
)
LENDING = UseCase(
    "lending",
    "Lending",
    "Which column says who was approved, or at what price?",
    ("applicant", "applicants"),
    "approved",
    """loan loans lender borrower mortgage ltv cltv dti apr fico collateral lien tradelines
    amortization derived pirat lvrat""",
    "debt credit card majorcards delinquencies approved repaid",
)
PAY = UseCase(
    "pay",
    "Pay",
    "Which columns hold the pay?",
    ("employee", "employees"),
    marks="employee staff personnel payroll fte seniority bonus overtime allowances salary wage",
    hints="emp tenure service department dept manager",
)
RISK = UseCase("risk", "A risk score", "Which column holds the risk score?")
OTHER = UseCase("other", "Something else", "Which column holds the decision?")
USE_CASES = {each.name: each for each in (HIRING, LENDING, PAY, RISK, OTHER)}


def use_case_of(roles: Roles) -> UseCase:
    if (found := USE_CASES.get(roles.use_case or OTHER.name)) is None:
        raise InputError(
            f"There is no use case {quoted(roles.use_case)}. Choose {joined(USE_CASES, 'or')}.",
            option="use_case",
        )
    return found


def marked_use_case(columns: Iterable[str]) -> UseCase:
    """The one that most of the columns' names belong to."""
    names = [set(words_in(name)) for name in columns]
    hits = {
        each: sum(
            2 if words.intersection(each.marks.split()) else bool(words & set(each.hints.split()))
            for words in names
        )
        for each in (LENDING, PAY, HIRING)
    }
    best = max(hits, key=hits.__getitem__)
    return best if hits[best] > 1 else OTHER


def usual_wording(roles: Roles) -> Wording:
    """The use case's word for several favourable statuses, or for a bare yes as the decision."""
    verb, yes = use_case_of(roles).granted, roles.positive
    if not verb or roles.task is not None:
        return Wording()
    if roles.use_case == LENDING.name and _is_credit_decision(roles):
        return (
            Wording(yes=DENIED, no=APPROVED) if roles.adverse else Wording(yes=APPROVED, no=DENIED)
        )
    if roles.adverse:
        return Wording()
    is_later = not {"paid", "repaid"}.isdisjoint(words_in(" ".join(yes)))
    are_statuses = len(yes) > 1 and all(tone_of(value) is Tone.GOOD for value in yes)
    is_decision = set(words_in(roles.prediction or "")) - {"final"} == {"decision"}
    is_bare_yes = is_decision and bool(yes) and set(map(key, yes)) <= AFFIRMATIVE
    is_approval = is_hmda_action(roles.prediction or "") and "1" in yes
    if (are_statuses and not is_later) or is_bare_yes or is_approval:
        is_denial = roles.use_case == LENDING.name and not is_approval
        return Wording(yes=f"were {verb}", no=DENIED if is_denial else f"were not {verb}")
    return Wording()


def _is_credit_decision(roles: Roles) -> bool:
    """Whether the words say that one answer is an approval, and so the other a denial."""
    if roles.prediction is None or not roles.positive:
        return False
    if is_hmda_action(roles.prediction):
        own = HMDA_DENIALS if roles.adverse else HMDA_APPROVALS
        return set(roles.positive) <= own and own.isdisjoint(roles.negative)
    said, other = (_DENIALS, _APPROVALS) if roles.adverse else (_APPROVALS, _DENIALS)
    phrases = {*(f"were {each}" for each in said), *(f"were not {each}" for each in other)}
    return value_phrases(roles.prediction, roles.positive, ()).yes in phrases


def has_control_groups(population: "Population") -> bool:
    """Whether the default references are a lender's customary control groups."""
    return with_usual_reference(population, Settings()) != Settings() and population.pay is None


def with_usual_reference(population: "Population", settings: Settings) -> Settings:
    """The settings with men as the reference for pay, and the control groups for lending.

    A reference that she has chosen stands.
    """
    from fairvis.data.payroll import with_men_as_reference

    is_lending = population.roles.use_case == LENDING.name and population.pay is None
    if not is_lending or settings.reference != Settings.reference:
        return with_men_as_reference(population, settings)
    from fairvis.data.loans.controls import control_groups

    controls = population.derive("control groups", lambda: control_groups(population))
    return replace(settings, reference=controls) if controls else settings
