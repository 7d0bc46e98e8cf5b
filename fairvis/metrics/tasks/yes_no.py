"""The twelve metrics for yes/no decisions. A new one is one more entry in `shares`."""

from collections.abc import Set
from dataclasses import replace

from fairvis.core.roles import Outcome, Roles, Wording
from fairvis.core.text import SHARE
from fairvis.data.labels import OF_BOTH_DECISIONS, ONE_SIDED_LABELS
from fairvis.data.phrases import APPROVED, NEGATIVE, is_negation, share_title
from fairvis.data.spelling import key
from fairvis.data.use_cases import LENDING
from fairvis.metrics.metric import Share
from fairvis.metrics.tasks import Family, Situation

SELECTION_RATE = "selection_rate"


def shares(situation: Situation) -> list[Share]:
    words, adverse, people = situation.wording, situation.roles.adverse, situation.population
    tn, fp = Outcome.TRUE_NEGATIVE, Outcome.FALSE_POSITIVE
    fn, tp = Outcome.FALSE_NEGATIVE, Outcome.TRUE_POSITIVE
    labelled = {tn, fp, fn, tp}
    favourable = {Outcome.NO, tn, fn} if adverse else {Outcome.YES, fp, tp}
    yes, no, true, false = words.yes, words.no, words.true, words.false

    def share(
        name: str,
        counted: Set[int],
        among: Set[int],
        event: str,
        condition: str | None = None,
        *,
        higher_is_worse: bool = False,
    ) -> Share:
        return Share(
            name,
            counted,
            among=among,
            event=event,
            condition=condition,
            higher_is_worse=higher_is_worse,
            population=people,
        )

    every = [
        share(SELECTION_RATE, favourable, set(Outcome), no if adverse else yes),
        share("base_rate", {fn, tp}, labelled, true, higher_is_worse=adverse),
        share("accuracy", {tn, tp}, labelled, "were judged correctly"),
        share("precision", {tp}, {tp, fp}, true, yes),
        share("recall", {tp}, {tp, fn}, yes, true),
        share("specificity", {tn}, {tn, fp}, no, false),
        share("negative_predictive_value", {tn}, {tn, fn}, false, no),
        share("false_positive_rate", {fp}, {tn, fp}, yes, false, higher_is_worse=True),
        share("false_negative_rate", {fn}, {tp, fn}, no, true, higher_is_worse=True),
        share("false_discovery_rate", {fp}, {tp, fp}, false, yes, higher_is_worse=True),
        share("false_omission_rate", {fn}, {tn, fn}, true, no, higher_is_worse=True),
        share("f1", {tp}, {tp, fp, fn}, "did both", f"{yes} or {true}"),
    ]
    if bad_event := _bad_event(situation.roles, words):
        every[0] = replace(every[0], bad_event=bad_event, heading=share_title(every[0].event))
    elif every[0].event == "were released":
        every[0] = replace(every[0], heading=share_title(every[0].event))
    if people is not None and any(
        each.doubt is not None and each.doubt.code == ONE_SIDED_LABELS
        for each in people.row_changes
    ):
        every = [_undefined(each) if each.name in OF_BOTH_DECISIONS else each for each in every]
    return every if situation.roles.label is not None else every[:1]


def _bad_event(roles: Roles, words: Wording) -> str:
    """The bad outcome, if it is the one that the file records or that lenders speak of. Or ""."""
    good, bad = (words.no, words.yes) if roles.adverse else (words.yes, words.no)
    if roles.use_case == LENDING.name and good == APPROVED:
        return bad
    is_no_good = bool(roles.positive) and set(map(key, roles.positive)) <= NEGATIVE
    is_recorded = roles.adverse or is_no_good or is_negation(good)
    return bad if is_recorded and not is_negation(bad) else ""


def _undefined(metric: Share) -> Share:
    why = "what really happened is known for only one of the two decisions"
    return replace(metric, counted=frozenset(), among=frozenset(), undefined=why)


YES_NO = Family(
    None, {metric.name: SHARE for metric in shares(Situation(Roles(label=""), Wording()))}, shares
)
