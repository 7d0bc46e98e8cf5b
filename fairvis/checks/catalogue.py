"""Every data check, each with a stable code. A new one is one more `Check`."""

from collections.abc import Callable
from dataclasses import dataclass, field

import pandas as pd

from fairvis.checks import amplification, balance, flipsets, gaps, neighbours, proxies
from fairvis.checks import representation as shares
from fairvis.checks.columns import control_columns, proxy_columns
from fairvis.checks.items import Answer, Case

_NOT_THROUGH_PROXIES = (
    "Bias that works through a proxy, or falls on people with nobody like them, does not show "
    "here. Read this with the proxies."
)


@dataclass(frozen=True, kw_only=True)
class Check:
    """`effort` is its rough part of the time. `rows` lists the people behind its findings.

    A check that `can_find` something in a case takes a share of the risk of a false alarm.
    """

    title: str
    question: str
    run: Callable[[Case], Answer]
    if_found: str
    otherwise: str
    can_find: Callable[[Case], object] = field(default=lambda _: True)
    effort: float = 0.1
    rows: Callable[[Case], pd.DataFrame] | None = None


def _has_decisions(case: Case) -> bool:
    return case.population.roles.task is None and case.population.roles.decision is not None


def _has_labels(case: Case) -> bool:
    return case.population.roles.task is None and case.population.roles.label is not None


def _has_outcome(case: Case) -> bool:
    return _has_decisions(case) or _has_labels(case)


CHECKS = {
    proxies.PROXY: Check(
        title="Proxies",
        question="Do the other columns give away who is in which group?",
        run=proxies.check_proxies,
        can_find=lambda case: proxy_columns(case.population),
        if_found="Leaving out the protected column will not hide it from a model. For each proxy, "
        "record why the decision needs it, or try doing without it.",
        otherwise="Check again whenever a column is added.",
        effort=3,
    ),
    shares.REPRESENTATION: Check(
        title="Representation",
        question="Is each group in the data in proportion?",
        run=shares.check_representation,
        can_find=lambda case: case.givens.shares,
        if_found="Find out how people came to be in the data. Collect more for the groups that "
        "fall short, or weight them up.",
        otherwise="Give each group's share of the population that the system will serve, and keep "
        "those shares up to date.",
    ),
    balance.OUTCOME_BALANCE: Check(
        title="Outcomes by group",
        question="Does each group have its share of the good outcome?",
        run=balance.check_outcomes,
        can_find=_has_outcome,
        if_found="A model trained on this data will learn the difference. Ask whether it is real, "
        "or comes from who was recorded and how.",
        otherwise="Collect more for any group with few examples of an outcome.",
    ),
    balance.MISSING_VALUES: Check(
        title="Missing values",
        question="Is less known about some groups?",
        run=balance.check_missing,
        can_find=lambda case: balance.columns_with_blanks(case.population),
        if_found="Find out why it is missing, and what the system does with a blank. Dropping "
        "those rows would thin out the group.",
        otherwise="If blanks were filled in or dropped earlier, check the data from before that.",
    ),
    gaps.LABEL_BIAS: Check(
        title="Label bias",
        question="Do people who are otherwise alike have different labels?",
        run=gaps.check_labels,
        can_find=lambda case: _has_labels(case) and control_columns(case.population),
        if_found="Have someone review the suspect rows. The cause may be how labels were given, "
        "or something real that is not in the file, so change none without a review.",
        otherwise=_NOT_THROUGH_PROXIES,
        effort=5,
        rows=gaps.suspect_rows,
    ),
    amplification.AMPLIFICATION: Check(
        title="Amplification",
        question="Do the decisions widen the gap that is in the labels?",
        run=amplification.check_amplification,
        can_find=lambda case: _has_labels(case) and _has_decisions(case),
        if_found="The system adds to the gap that it learned from. Look at its cut-off, and at "
        "the group's error rates in the findings.",
        otherwise="A gap that is only passed on is still a gap: see the findings.",
    ),
    neighbours.SITUATION_TESTING: Check(
        title="Nearest neighbours",
        question="Are people decided as those most like them in another group are?",
        run=neighbours.check_situations,
        can_find=lambda case: _has_decisions(case) and control_columns(case.population),
        if_found="The columns in the file do not account for this. Ask whether the system uses "
        "the group itself, or something that is not in the file.",
        otherwise=_NOT_THROUGH_PROXIES,
        effort=3,
    ),
    flipsets.FLIPSET: Check(
        title="Counterparts",
        question="Who was decided otherwise than their counterpart in another group, and why?",
        run=flipsets.check_flipsets,
        can_find=lambda case: _has_decisions(case) and control_columns(case.population),
        if_found="Review some of the pairs, and ask whether the columns that set them apart "
        "should bear on the decision.",
        otherwise="Ask whether the columns that set counterparts apart should count.",
        effort=1,
        rows=flipsets.flipset_rows,
    ),
    gaps.LEGITIMATE_GAP: Check(
        title="Gap after legitimate factors",
        question="Does a gap remain once the factors that may rightly count are allowed for?",
        run=gaps.check_legitimate,
        can_find=lambda case: _has_outcome(case) and case.givens.legitimate,
        if_found="The factors named do not account for this gap. Find what does, and whether it "
        "can be justified.",
        otherwise="Record why each factor is legitimate: one that is itself biased hides a gap.",
        effort=1,
    ),
}
