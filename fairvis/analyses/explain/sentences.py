"""An explanation in plain sentences, in the file's own words."""

import math
from collections.abc import Collection, Iterable

from fairvis.analyses.explain.explanation import (
    Explanation,
    ExplanationDetails,
    Individual,
    SecondStep,
    is_clear,
    is_sizeable,
)
from fairvis.analyses.explain.pair import FeatureDifference, GroupPair
from fairvis.analyses.groups.sentences import size_phrase, value_clause
from fairvis.core.text import column_words, joined, listed, people, percent, quoted
from fairvis.metrics.metric import Metric

MEMBERSHIP = "group membership itself, or something not in the file"
TOP_FEATURES = 3
ASSOCIATIONS = (
    "These are associations, not causes, and a feature that accounts for a gap does not justify "
    "it: it may stand in for the group."
)

_WORTH_SAYING = 0.1
_NONE_STANDS_OUT = "No one feature stands out: the data cannot tell their parts apart."


def gap_sentence(metric: Metric, pair: GroupPair) -> str:
    own, other, unit = pair.own, pair.other, metric.unit
    against = f"against {unit.value(metric.told_value(other.value))} for {other.phrase}"
    gap = f"a gap of {unit.gap(pair.gap)}{' percentage points' if unit.is_share else ''}"
    if metric.is_f1:
        return f"The F1 score is {percent(own.value)} for {own.phrase}, {against}: {gap}."
    ours, theirs = (
        side.n - side.k if metric.bad_event and side.k is not None else side.k
        for side in (own, other)
    )
    start = value_clause(metric.told, metric.told_value(own.value), own.phrase, ours, own.n)
    return f"{start}, {against} ({size_phrase(theirs, other.n, metric.name)}): {gap}."


def summary(
    metric: Metric, pair: GroupPair, details: ExplanationDetails, protected: Collection[str]
) -> str:
    """The gap and its largest parts, in one sentence."""
    gap = gap_sentence(metric, pair)[:-1]
    if not details.reliable:
        return f"{gap}, which cannot be explained with confidence."

    def told(name: str, part: float) -> str:
        size, note = metric.unit.gap(part), part_note(name, pair, details, protected)
        if name in protected and details.left_out:
            return f"{size} {'are' if part * pair.gap > 0 else 'the other way are'} {note}"
        said = f"{size} {'go with' if part * pair.gap > 0 else 'are offset by'} {_named(name)}"
        return f"{said} ({note})" if note else said

    largest = list(details.contributions.items())[:TOP_FEATURES]
    named = [told(name, part) for name, part in largest if is_clear(details.intervals[name], pair)]
    return f"{gap}, of which {joined(named)}." if named else f"{gap}, and no feature stands out."


def part_note(
    name: str, pair: GroupPair, details: ExplanationDetails, protected: Collection[str]
) -> str:
    """What a bar stands for, where its name does not say."""
    return bar_note(name, details, protected) or _membership_note(name, pair, details, protected)


def bar_note(name: str, details: ExplanationDetails, protected: Collection[str]) -> str:
    """How a bar's column stands to the decision or to other columns, or nothing."""
    if name in details.decided_by:
        return "the decision is made from it"
    if name in details.unclear:
        return "if the decision is made from it, which is not known"
    if name in protected and details.left_out:
        return f"accounted for only by the left-out {listed(details.left_out)}"
    if copies := details.near_copies.get(name):
        repeats = "repeats" if len(copies) == 1 else "repeat"
        return f"together with {_all_named(copies)}, which nearly {repeats} it"
    return ""


def _membership_note(
    name: str, pair: GroupPair, details: ExplanationDetails, protected: Collection[str]
) -> str:
    """What a protected attribute's own bar stands for. Only a sure part is called membership."""
    part = details.intervals[name]
    is_sure = details.reliable and is_clear(part, pair) and is_sizeable(part, pair.gap)
    if name not in protected or not is_sure:
        return ""
    if details.lies_in:
        where = _all_named(details.lies_in, "or")
        return f"a difference in {where} that no other column accounts for"
    return MEMBERSHIP


def top_parts(explanation: Explanation) -> list[str]:
    """A sentence for each of the largest parts. An unreliable explanation gets none."""
    details = explanation.finding.details
    if not details.reliable:
        return []
    largest = list(details.intervals.items())[:TOP_FEATURES]
    names = [
        name
        for name, part in largest
        if is_clear(part, explanation.pair) or is_sizeable(part, explanation.pair.gap)
    ]
    told = [_part(explanation, name, names[:at]) for at, name in enumerate(names)]
    if any(is_clear(part, explanation.pair) for _, part in largest):
        step = details.second_step
        return told if step is None else [*told, second_step_sentence(step)]
    return [_NONE_STANDS_OUT, *told]


def key_points(explanation: Explanation) -> list[str]:
    """What the waterfall cannot show of its larger parts. An unreliable explanation gets none."""
    details, pair = explanation.finding.details, explanation.pair
    if not details.reliable:
        return []
    protected = explanation.population.roles.protected
    large = [name for name, part in details.intervals.items() if is_sizeable(part, pair.gap)]
    sure = [name for name in large if is_clear(details.intervals[name], pair)]
    # The protected attributes are never left out, and share a sentence: its caveat is said once.
    own, points = [name for name in sure if name in protected], []
    for name in sure:
        clause = _opening(_goes_with(explanation, name, sure))
        if name not in own and name in sure[:TOP_FEATURES]:
            points.append(f"{clause}. {difference_sentence(explanation.difference_on(name))}")
        elif name in own[:1] and details.left_out:
            points.append(f"{clause}.")
        elif name in own[:1]:
            clauses = joined(_goes_with(explanation, each, sure) for each in own)
            note = _membership_note(name, pair, details, protected)
            points.append(f"{_opening(clauses)}: {note}.")
    points = points or [_NONE_STANDS_OUT]
    if unsure := [n for n in large if n in protected and n not in sure]:
        points.append(f"The data cannot tell whether a part goes with {_all_named(unsure, 'or')}.")
    if sure and details.second_step is not None:
        points.append(second_step_sentence(details.second_step))
    return points


def _goes_with(explanation: Explanation, name: str, sure: Iterable[str]) -> str:
    """A clause on one of the `sure` parts. Only the largest that widens the gap gets its size."""
    details, gap = explanation.finding.details, explanation.pair.gap
    what, share = _named(name), details.contributions[name] / gap
    if name in explanation.population.roles.protected and details.left_out:
        what = f"the left-out {listed(details.left_out)}"
    if share < 0:
        return f"{what} works the other way"
    first, *others = (each for each in sure if details.contributions[each] / gap > 0)
    if name != first:
        return f"another part goes with {what}"
    sizes = [(0.55, "most"), (0.45, "about half"), (0.0, "part")]
    if not others:
        sizes = [(0.995, "all"), (0.85, "nearly all"), *sizes]
    return f"{next(word for least, word in sizes if share >= least)} of the gap goes with {what}"


def _opening(clause: str) -> str:
    return clause[:1].upper() + clause[1:]


def _named(column: str) -> str:
    return quoted(column_words(column))


def _all_named(columns: Iterable[str], conjunction: str = "and") -> str:
    return listed(map(column_words, columns), conjunction, most=3)


def second_step_sentence(step: SecondStep) -> str:
    """What goes with the groups' difference in the column that the decision is made from."""
    lead = (
        f"Of the groups’ difference of {step_amount(step, abs(step.gap))} in {_named(step.column)}"
    )
    named = [
        f"{step_amount(step, abs(part.value or 0))} "
        f"{'goes with' if (part.value or 0) * step.gap > 0 else 'is offset by'} {_named(name)}"
        for name, part in list(step.intervals.items())[:TOP_FEATURES]
        if is_sizeable(part, step.gap) and ((part.low or 0) > 0 or (part.high or 0) < 0)
    ]
    unseen = "the file cannot show whether that is fair"
    if not named:
        return f"{lead}, no other column accounts for a clear part, so {unseen}."
    if step.unexplained / step.gap < _WORTH_SAYING:
        return f"{lead}, {joined(named)}."
    left = step_amount(step, abs(step.unexplained))
    return f"{lead}, {joined(named)}. No column accounts for {left} of it, and {unseen}."


def step_amount(step: SecondStep, amount: float) -> str:
    """To three figures of the groups' difference."""
    digits = max(2 - math.floor(math.log10(abs(step.gap) or 1)), 0)
    return f"{round(amount, digits) + 0.0:,.{digits}f}".replace("-", "−")


def fidelity_sentence(explanation: Explanation) -> str:
    details = explanation.finding.details
    lead = (
        f"Your model was tried on {people(details.sample_size)}."
        if details.method == "model"
        else (
            f"FairVis learned the pattern from the features and tried it on "
            f"{people(details.sample_size)}, each kept out of the learning in turn."
        )
    )
    if details.fidelity is None or not details.reliable:
        return lead
    return (
        f"{lead} The pattern {reproduces(details.fidelity)} (its fidelity), which leaves "
        f"{explanation.metric.unit.size(details.unexplained)} unexplained."
    )


def first_difference(explanation: Explanation) -> str:
    """The feature with the largest part, of those whose difference does not go without saying."""
    features = explanation.finding.details.contributions
    return min(features, key=lambda name: _defines_group(explanation, name))


def difference_sentence(difference: FeatureDifference) -> str:
    own, other = difference.own, difference.other
    if own.mean is not None and other.mean is not None:
        ours, theirs = _apart(own.mean, other.mean)
        return f"It averages {ours} in this group, against {theirs}."
    code = difference.by_size()[0]
    return (
        f"It is {quoted(difference.values[code])} for {percent(own.shares[code])} of this group, "
        f"against {percent(other.shares[code])}."
    )


def individual_sentence(explanation: Explanation, person: Individual) -> str:
    condition = explanation.metric.condition
    among = f" who {condition}" if condition else ""
    if (metric := explanation.metric).noun is not None:
        return (
            f"Among people like this one{among}, the {metric.noun} is an estimated "
            f"{metric.unit.value(person.prediction)}."
        )
    return (
        f"Among people like this one{among}, an estimated {chance(person.prediction)} "
        f"{explanation.metric.told.event}. This person is {'' if person.actual else 'not '}one of "
        "those."
    )


def chance_meaning(explanation: Explanation) -> str:
    """What a person's prediction is."""
    metric = explanation.metric
    if metric.noun is not None:
        return "value"
    if metric.is_f1:
        words = explanation.population.wording
        return f"chance of being among those who both {words.yes} and {words.true}"
    return f"chance of being among those who {metric.told.event}"


def estimate(explanation: Explanation, person: Individual) -> str:
    if explanation.metric.noun is None:
        return f"chance {chance(person.prediction)}"
    return f"value {explanation.metric.unit.value(person.prediction)}"


def chance(prediction: float) -> str:
    """A regression can stray past the ends that a share cannot."""
    return percent(min(max(prediction, 0), 1))


def _part(explanation: Explanation, name: str, earlier: Iterable[str]) -> str:
    """One part, with its note unless one of the `earlier` parts had the same."""
    details = explanation.finding.details
    part, unit = details.contributions[name], explanation.metric.unit
    protected = explanation.population.roles.protected
    note = part_note(name, explanation.pair, details, protected)
    if name in protected and details.left_out:
        way = "" if part * explanation.pair.gap > 0 else " in the other direction"
        return f"A part of {unit.size(part)}{way} is {note}."
    if part * explanation.pair.gap > 0:
        size = f"{_named(name)} accounts for {unit.size(part)}"
    else:
        size = f"{_named(name)} works the other way, narrowing the gap by {unit.size(part)}"
    if not is_clear(details.intervals[name], explanation.pair):
        size += " (which could be chance)"
    if note and note in (part_note(n, explanation.pair, details, protected) for n in earlier):
        size += ", and the same holds for it"
    elif note:
        is_clause = name in details.unclear or name in details.near_copies
        size += f"{',' if is_clause else ':'} {note}"
    if name in protected and _defines_group(explanation, name):
        return f"{size}."
    return f"{size}. {difference_sentence(explanation.difference_on(name))}"


def _defines_group(explanation: Explanation, name: str) -> bool:
    return name in explanation.finding.slice


def _apart(first: float, second: float) -> tuple[str, str]:
    """Two averages, with as many decimals as it takes to tell them apart."""
    for digits in range(0 if min(abs(first), abs(second)) >= 100 else 1, 5):
        texts = f"{first:,.{digits}f}", f"{second:,.{digits}f}"
        if abs(first - second) >= 2 * 10**-digits or first == second:
            break
    return texts


def reproduces(fidelity: float) -> str:
    if fidelity < 0:
        return "points the opposite way to the gap"
    return f"reproduces {fidelity:.0%} of the gap"
