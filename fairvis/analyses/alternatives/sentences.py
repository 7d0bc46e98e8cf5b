"""The other cut-offs and the retrained models, in sentences."""

from collections.abc import Iterator, Sequence

from fairvis.analyses.alternatives.candidates import Candidate, Conclusion
from fairvis.analyses.alternatives.changes import is_above_zero
from fairvis.analyses.alternatives.cut_offs import (
    GRID_STEPS,
    CutOff,
    CutOffCurve,
)
from fairvis.analyses.alternatives.retraining import Retraining
from fairvis.analyses.alternatives.training import TrainingContext
from fairvis.analyses.groups import labels
from fairvis.analyses.groups.audit import audit_metric, leading_audits
from fairvis.analyses.groups.details import GroupFinding
from fairvis.analyses.groups.headline import most_worrying
from fairvis.analyses.groups.missing import BLANK_DECISIONS
from fairvis.analyses.groups.sentences import other_side
from fairvis.core.findings import Estimate, Verdict, reasons_of
from fairvis.core.slices import REST, reference_label
from fairvis.core.text import (
    column_words,
    counted,
    joined,
    listed,
    number,
    people,
    percent,
    points,
    quoted,
)
from fairvis.data.deciding import Bearing
from fairvis.data.features import features_of
from fairvis.data.phrases import DENIED
from fairvis.data.population import Population
from fairvis.metrics.catalogue import shares_of

LEGAL_REVIEW = (
    "Any remedy needs legal review before it is used. Nothing here is applied to your system. "
    "Every alternative has one cut-off for everyone: in hiring, US law forbids different cut-offs "
    "or adjusted scores by race, colour, religion, sex or national origin (42 U.S.C. 2000e-2(l))."
)
REGIONS = (
    "A win-win has a smaller gap and no less accuracy, and a lose-lose is worse on both. An "
    "inverted trade buys accuracy with a wider gap. A good trade gives up accuracy, but less than "
    "overwriting decisions at random would for the same gap; a poor trade does not. Regions go by "
    "the figures as measured, not by their intervals."
)
PICKED = (
    "If the group was picked because it looked worst in this same data, its current gap and any "
    "gain are likely to be overstated: confirm them on new people."
)
_NOTICEABLE = 0.01


def still_outside(judged: Sequence[GroupFinding]) -> str:
    """A clause that names the worst of them, or "". A group that fails twice counts once."""
    failing = dict.fromkeys(f.slice for f in most_worrying(judged) if f.verdict is Verdict.FAIL)
    if not failing:
        return ""
    names = listed((group.label for group in failing), most=3)
    return f"{counted(len(failing), 'group')} would still be outside the limit: {names}"


def cut_off_answer(curve: CutOffCurve) -> list[str]:
    """Whether another cut-off helps, with any doubt, and then what it changes in people."""
    lead, *rest = _answer(curve)
    doubts = (doubt for point in (curve.best, curve.current) if point for doubt in point.doubts)
    return [" ".join((lead, *reasons_of(doubts))), *rest]


def _answer(curve: CutOffCurve) -> list[str]:
    now, best = curve.current, curve.best
    today = f"At the current cut-off of {number(now.details.threshold)}"
    if now.too_few:
        return [f"{today}, too few people are in the groups to compare them."]
    standing = f"{today}, the worst-off group is {_standing(now, curve)}."
    if not now.details.confirmed_gaps:
        return ["No gap is confirmed at the current cut-off, so no other is suggested.", standing]
    if not now.confirmed:
        others = counted(now.details.confirmed_gaps, "other group")
        standing += f" That gap is not confirmed, but one is for {others}."
    cost = f"for at most {points(curve.question.max_loss)} points of accuracy"
    if best is None and now.details.accuracy is not None:
        return [
            f"No other cut-off clearly improves the worst-off group's rate and ratio {cost}.",
            standing,
        ]
    if best is None:
        return [
            "No other cut-off is shown to bring every group within a limit.",
            standing,
            "Without ground truth, the cost of a change in accuracy is not known.",
        ]
    verdicts = {finding.verdict for finding in curve.judged_at_best} - {None}
    if outside := still_outside(curve.judged_at_best):
        limit = f", and {outside}"
    elif Verdict.INCONCLUSIVE in verdicts:
        limit = ", though it is not shown that every group would be within the limit"
    elif verdicts:
        limit = ", and every group that can be judged would be within the limit"
    else:
        limit = ""
    lead = (
        f"A cut-off of {number(best.details.threshold)} would move the worst-off group's ratio "
        f"from {labels.ratio(now.ratio)[0]} to {labels.ratio(best.ratio)[0]}{limit}."
    )
    standing += " The best of many cut-offs can look better than it is: check it on new data."
    return [lead, standing, what_changes(best, curve)]


def what_changes(point: CutOff, curve: CutOffCurve) -> str:
    details = point.details
    at = number(details.threshold)
    good = "approval" if curve.metric.bad_event == DENIED else "the favourable outcome"
    if details.is_current:
        selected = people(details.selected)
        return f"At {at}, the current cut-off, {good} goes to {selected}."
    words = (
        f"With the cut-off at {at}, {good} would go to "
        f"{more_or_fewer(details.selected_change)} people"
    )
    if details.group_change is not None:
        words += f", {abs(details.group_change):,} of them in {quoted(curve.current.slice.label)}"
    if details.accuracy is not None and details.correct_change is not None:
        words += (
            f". There would be {more_or_fewer(details.correct_change)} correct decisions: accuracy "
            f"{details.accuracy:.1%}, against {curve.current.details.accuracy:.1%} now"
        )
    if details.selected_change < 0:
        words += ". Nobody gains by that: it only takes the good outcome away from people"
    return f"{words}."


def cut_off_notes(curve: CutOffCurve, population: Population) -> list[str]:
    score = quoted(column_words(str(population.roles.score)))
    tried = (
        f"Every value of {score} was tried as the cut-off."
        if curve.is_every_score
        else f"{len(curve.points)} cut-offs were tried: the current one, and rounded values of "
        f"{score} that lie about {1 / GRID_STEPS:.0%} of the people apart."
    )
    return [
        f"{tried} A score at or above the cut-off means yes, and everyone is counted.",
        "The worst-off group has the worst ratio among those with enough people, and may differ "
        "from one cut-off to the next. Each interval is the audit's own for that cut-off.",
    ]


def _standing(point: CutOff, curve: CutOffCurve) -> str:
    assert point.reference is not None
    metric, ratio = curve.metric, "a ratio"
    rate, other = labels.rate(point), point.details.reference_value or 0
    if metric.bad_event == DENIED:
        rate, other = labels.rate(other_side(point)), 1 - other
        metric, ratio = metric.told, "an approval ratio"
    return (
        f"{quoted(point.slice.label)}: its {metric.phrase} is {rate}, against {percent(other)} for "
        f"{quoted(reference_label(point.reference))}, {ratio} of "
        f"{labels.with_range(labels.ratio(point.ratio))}"
    )


def counted_as(curve: CutOffCurve) -> str:
    """The heading for how many people get the good outcome."""
    if curve.metric.bad_event == DENIED:
        return "Approved"
    return "Good outcome" if curve.metric.heading else "Selected"


def more_or_fewer(change: int) -> str:
    return f"{abs(change):,} {'fewer' if change < 0 else 'more'}" if change else "no more"


def column_cautions(context: TrainingContext) -> Iterator[str]:
    population, read = context.split.population, context.learner.columns
    features = features_of(population)
    if leaks := [name for name in features.bearing(Bearing.TRUTH) if name in read]:
        yield (
            f"Take care: the label can be told from {listed(leaks)}, which the models read. If "
            "that is not known when the decision is made, none of them could be built, and their "
            "figures mean nothing."
        )
    if unread := [name for name in features.bearing(Bearing.UNCLEAR) if name not in read]:
        yield (
            f"Every model drops {listed(unread)}, from which the current decision all but follows. "
            "If decisions are made from that, name it among the features to try models that keep "
            "it: a better one may have been missed."
        )


def models_answer(found: Retraining) -> list[str]:
    lead, detail = _conclusion(found)
    if found.question.slice is not None and found.current.finding.confirmed:
        detail += f" {PICKED}"
    return [" ".join([lead, *column_cautions(found.context)]), detail]


def _conclusion(found: Retraining) -> list[str]:
    context, now, chosen = found.context, found.current, found.chosen
    gap = (
        f"the gap in the {context.metric.as_lenders_say.phrase} between "
        f"{quoted(context.group.label)} and {reference_words(found)}"
    )
    tried = counted(len(found.candidates), "other model")
    allowed = f"for at most {points(context.max_loss)} points of accuracy"
    if found.conclusion is Conclusion.NO_GAP:
        return [
            f"No other model is recommended: {gap} is not confirmed among the people "
            "set aside to test on.",
            f"It is {_ranged(now.trade.harm)} points on the {len(context.split.report):,} people "
            "kept for reporting. That does not show that there is none.",
        ]
    if chosen is None:
        return [
            f"No other model is recommended: of {tried}, none surely narrows {gap} {allowed}, "
            "without using the group to decide and without levelling down.",
            "That does not show that no such model exists.",
        ]
    name, trade = chosen.details.name, chosen.trade
    sure = (
        f"On {len(context.split.report):,} people who were used neither to train nor to choose it, "
        f"the gap changes by {_ranged(trade.gap_change)} points, and accuracy by "
        f"{_ranged(trade.accuracy_change)}."
    )
    if found.conclusion is Conclusion.NOT_CONFIRMED:
        return [
            f"No other model is recommended: the most promising of {tried} was not confirmed to "
            f"narrow {gap} {allowed}.",
            f"That was: {name}. {sure}",
        ]
    turned = ", the other way round" if (trade.harm.value or 0) <= -_NOTICEABLE else ""
    lead = (
        f"Recommended for review: {name[0].lower()}{name[1:]}. That takes {gap} from "
        f"{points(now.trade.size)} to {points(trade.size)} points{turned}, with accuracy at "
        f"{trade.accuracy:.1%} against {now.trade.accuracy:.1%}."
    )
    costs = list(chosen.details.warnings)
    if (trade.accuracy_change.low or 0) < -context.max_loss:
        allowed = points(context.max_loss)
        costs.append(f"The loss of accuracy may be more than the {allowed} points allowed.")
    return [" ".join([lead + _verdict(found, chosen), *costs]), f"{what_it_does(chosen)} {sure}"]


def what_it_does(candidate: Candidate) -> str:
    return "" if candidate.strategy is None else candidate.strategy.does


def cautions(candidate: Candidate) -> list[str]:
    if (use := candidate.details.at_decision) is None:
        return list(candidate.details.warnings)
    never = (
        f"When it decides, it {use}. That can amount to treating people by group, so it is never "
        "recommended."
    )
    return [never, *candidate.details.warnings]


def models_notes(found: Retraining) -> list[str]:
    context, split = found.context, found.context.split
    sample = f"Of {people(split.population.rows.analysed)}, these were used: "
    rivals = (
        "The data holds no decisions, so the model trained as it is stands for the current ones."
        if split.population.roles.decision is None
        else "Models are compared with the data's own decisions. If those were made by a model "
        "that had learned from these people, their accuracy is flattered."
    )
    copies = (
        f"Left out as copies of other rows: {split.copies:,}. A model that had learned from one "
        "would look too accurate on its copy."
    )
    has_leaves = any(each.strategy and each.strategy.name == "leaves" for each in found.candidates)
    leaves = " Leaves are changed after that, so those models can differ." if has_leaves else ""
    return [
        f"{sample}{len(split.train):,} to train, {len(split.choose):,} to choose and "
        f"{len(split.report):,} to report on, dealt at random with a fixed seed. Every figure for "
        "a model is from the last part, so it differs a little from the full audit's.",
        *([copies] if split.copies else []),
        f"The model: {context.learner.description} It reads "
        f"{joined(map(quoted, context.learner.columns))}. Each has one cut-off for everyone, "
        f"set to say yes as often as the current decisions do.{leaves}",
        rivals,
        "Accuracy is agreement with the labels. If those are biased, a loss of accuracy may be a "
        "correction. A model that is trained to close a gap may do so through proxies.",
        *(f"Not tried: {name}. {why}" for name, why in found.skipped.items()),
    ]


def steps_sentence(found: Retraining) -> str:
    moved = [step for step in found.steps if is_above_zero(-step.details.gap_change)]
    whose = "your model" if found.context.learner.is_own else "the built-in model"
    if not found.steps:
        return f"There is no step or member to leave out of {whose}."
    if not moved:
        return f"None of these changes to {whose} is confirmed to narrow the gap."
    return min(moved, key=lambda step: step.details.gap_change.value or 0).summary


def _verdict(found: Retraining, candidate: Candidate) -> str:
    """A narrower gap must not be mistaken for one that is within the limit."""
    context, part = found.context, candidate.part
    judged = [each for audit in leading_audits(part, context.settings) for each in audit.judged]
    # A slice has no verdict of its own.
    remains = found.question.slice is not None and bool(candidate.finding.confirmed)
    said = " A confirmed gap would remain." if remains else ""
    if outside := still_outside(judged):
        return f"{said} {outside}."
    if any(each.verdict is Verdict.INCONCLUSIVE for each in judged) or _has_blank_doubt(context):
        return f"{said} It is not shown that every group would be within the limit."
    return said


def _has_blank_doubt(context: TrainingContext) -> bool:
    """The models are judged on people who have a decision. Those who have none still count."""
    whole = context.split.population
    if whole.left_out is None or whole.roles.decision is None:
        return False
    audit = audit_metric(whole, shares_of(whole)[context.metric.name], context.settings)
    return any(doubt.code == BLANK_DECISIONS for f in audit.judged for doubt in f.doubts)


def reference_words(found: Retraining) -> str:
    label = reference_label(found.context.reference)
    return label if found.context.reference == REST else quoted(label)


def _ranged(estimate: Estimate) -> str:
    return labels.with_range(labels.gap(estimate))
