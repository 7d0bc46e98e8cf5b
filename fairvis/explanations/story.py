"""The largest parts of a gap, and how far to trust them, told for someone who does not program."""

from fairvis.core.text import people, percent, quoted
from fairvis.explanations.details import Explanation
from fairvis.explanations.differences import Difference
from fairvis.explanations.doubts import is_sizeable, reproduces
from fairvis.explanations.individuals import Individual
from fairvis.explanations.sentences import MEMBERSHIP, TOP_FEATURES, is_clear

ASSOCIATIONS = (
    "These are associations, not causes, and a feature that accounts for a gap does not justify "
    "it: it may stand in for the group."
)


def top_parts(explanation: Explanation) -> list[str]:
    """A sentence for each of the largest parts. A doubtful explanation tells no story."""
    details = explanation.finding.details
    if not details.reliable:
        return []
    largest = list(details.intervals.items())[:TOP_FEATURES]
    told = [
        _part(explanation, name)
        for name, part in largest
        if is_clear(part, explanation.sides) or is_sizeable(part, explanation.sides.gap)
    ]
    if any(is_clear(part, explanation.sides) for _, part in largest):
        return told
    return ["No one feature stands out: the data cannot tell their parts apart.", *told]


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


def difference_sentence(difference: Difference) -> str:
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
        f"{explanation.metric.event}. This person is {'' if person.actual else 'not '}one of "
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
    return f"chance of being among those who {metric.event}"


def estimate(explanation: Explanation, person: Individual) -> str:
    if explanation.metric.noun is None:
        return f"chance {chance(person.prediction)}"
    return f"value {explanation.metric.unit.value(person.prediction)}"


def chance(prediction: float) -> str:
    """A regression can stray past the ends that a share cannot."""
    return percent(min(max(prediction, 0), 1))


def _part(explanation: Explanation, name: str) -> str:
    details = explanation.finding.details
    part, unit = details.contributions[name], explanation.metric.unit
    if part * explanation.sides.gap > 0:
        size = f"{quoted(name)} accounts for {unit.size(part)}"
    else:
        size = f"{quoted(name)} works the other way, narrowing the gap by {unit.size(part)}"
    if not is_clear(details.intervals[name], explanation.sides):
        size += " (which could be chance)"
    differ = difference_sentence(explanation.difference_on(name))
    if name not in explanation.population.roles.protected:
        return f"{size}. {differ}"
    return f"{size}: {MEMBERSHIP}." + ("" if _defines_group(explanation, name) else f" {differ}")


def _defines_group(explanation: Explanation, name: str) -> bool:
    return name in explanation.finding.slice


def _apart(first: float, second: float) -> tuple[str, str]:
    """Two averages, with as many decimals as it takes to tell them apart."""
    for digits in range(0 if min(abs(first), abs(second)) >= 100 else 1, 5):
        texts = f"{first:,.{digits}f}", f"{second:,.{digits}f}"
        if abs(first - second) >= 2 * 10**-digits or first == second:
            break
    return texts
