"""Which columns may describe a cluster or explain a gap."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairvis.core.arrays import Floats, Ints
from fairvis.core.outcomes import Outcome
from fairvis.core.text import joined, listed, quoted
from fairvis.tables import dates, kinds
from fairvis.tables.attributes import Attribute
from fairvis.tables.population import Population
from fairvis.tables.spelling import words_in
from fairvis.tables.tasks.leaks import follows_from

MOST_VALUES = 50

# A column gives an answer away when knowing it removes this share of the errors of guessing.
_GIVES_AWAY = 0.9
_DECIDES = "it gives away the decision"


@dataclass(frozen=True, eq=False)
class Features:
    """The usable columns, protected ones first, and the reason for leaving out each other one.

    Every attribute is condensed: it has few values, and unknown is one of them.
    """

    attributes: tuple[Attribute, ...]
    left_out: Mapping[str, str]
    notes: tuple[str, ...]

    @property
    def names(self) -> list[str]:
        return [attribute.name for attribute in self.attributes]


def features_of(population: Population) -> Features:
    """Every usable column, or those the user named, and always the protected attributes.

    Without the protected attributes, direct discrimination is blamed on an innocent column.
    """
    return population.derive("features", lambda: _choose(population))


def _choose(population: Population) -> Features:
    roles = population.roles
    taken = {*roles.protected, *roles.outcome_columns.values()}
    candidates = [name for name in roles.feature or population.frame.columns if name not in taken]
    left_out = {name: "you left it out" for name in candidates if name in roles.ignore}
    for name in candidates:
        if name not in left_out and (reason := _why_unusable(population, name)):
            left_out[name] = reason
    left_out |= _repeats(population, [name for name in candidates if name not in left_out])
    leaks = dict(_leaks(population, [name for name in candidates if name not in left_out]))

    notes = []
    if roles.feature:
        notes = [f"{quoted(name)} was kept as you asked, but {why}." for name, why in leaks.items()]
    else:
        left_out |= leaks
    if left_out:
        left_out = {name: left_out[name] for name in candidates if name in left_out}
        reasons = joined(f"{quoted(name)} ({reason})" for name, reason in left_out.items())
        notes.append(f"Left out of clusters, searches and explanations: {reasons}.")
    own_words = set(words_in(roles.decision or ""))
    if inputs := [
        n for n, why in left_out.items() if why == _DECIDES and own_words.isdisjoint(words_in(n))
    ]:
        notes.append(
            f"If the decision is made from {listed(inputs, 'or')}, name it as a feature. Without "
            "it, its part of a gap is put down to group membership."
        )
    kept = [*roles.protected, *(name for name in candidates if name not in left_out)]
    if many := [name for name in kept if len(population.attribute(name).values) > MOST_VALUES]:
        notes.append(
            f"Only the {MOST_VALUES - 1} commonest values of {listed(many)} are told apart in "
            "clusters and explanations, so a part of a gap that is due to the others can be missed."
        )
    notes += filter(None, (population.distinct(n).note for n in kept[len(roles.protected) :]))
    attributes = (population.attribute(n).condensed(MOST_VALUES) for n in kept)
    return Features(tuple(attributes), left_out, tuple(notes))


def _why_unusable(population: Population, name: str) -> str | None:
    distinct = population.distinct(name)
    is_asked_for = name in population.roles.feature
    if not distinct.people[:-1].any():
        return "it is empty"
    if name == population.roles.id or kinds.is_id(distinct):
        return "it identifies people"
    if dates.is_date(distinct.values) and not is_asked_for:
        return "it is a date"
    if words_in(name)[:1] == ["cluster"] and not is_asked_for:
        return "it numbers clusters made elsewhere"
    if len(population.attribute(name).condensed(MOST_VALUES).values) < 2:
        return "it is the same for everyone"
    return None


def _repeats(population: Population, names: list[str]) -> Iterator[tuple[str, str]]:
    """Columns equal to an earlier one, which would count twice and split its part of a gap."""
    seen = [population.attribute(name) for name in population.roles.protected]
    for attribute in map(population.attribute, names):
        for other in seen:
            if attribute.values == other.values and np.array_equal(attribute.codes, other.codes):
                yield attribute.name, f"it repeats {quoted(other.name)}"
                break
        else:
            seen.append(attribute)
    amounts = [attribute for attribute in seen if attribute.edges]
    for attribute in seen[len(population.roles.protected) :]:
        if original := next((a for a in amounts if _restates(attribute, a)), None):
            yield attribute.name, f"it only puts {quoted(original.name)} in bands"


def _restates(attribute: Attribute, amount: Attribute) -> bool:
    """Whether an attribute is named after an amount and follows from it, as age_cat from age."""
    if attribute.edges or not set(words_in(amount.name)) < set(words_in(attribute.name)):
        return False
    return bool(pd.Series(attribute.codes).groupby(pd.Series(amount.numbers)).nunique().max() == 1)


def _leaks(population: Population, names: list[str]) -> Iterator[tuple[str, str]]:
    """Columns that repeat the decision or the truth, and those named as variants of them."""
    if population.roles.task is not None:
        yield from _copies(population, names)
        return
    outcome = population.outcome
    sizes = population.people_by_row
    targets = {"the decision": (outcome % 2, sizes)}
    if population.has_truth:
        is_labelled = outcome >= Outcome.TRUE_NEGATIVE
        targets["what really happened"] = (outcome // Outcome.FALSE_NEGATIVE, sizes * is_labelled)

    outputs = [name for name in (population.roles.decision, population.roles.label) if name]
    innocent = []
    for name in names:
        attribute = population.attribute(name)
        for what, (answer, weights) in targets.items():
            if _errors_removed(attribute, answer, weights) >= _GIVES_AWAY:
                outputs.append(name)
                yield name, f"it gives away {what}"
                break
        else:
            if population.roles.decision and _is_filled_for_one(attribute, outcome % 2, sizes):
                yield name, "it is filled in for only one decision, so it came afterwards"
            else:
                innocent.append(name)
    for name in innocent:
        if original := next((output for output in outputs if _is_variant(name, output)), None):
            yield name, f"it is a variant of {quoted(original)}"


def _copies(population: Population, names: list[str]) -> Iterator[tuple[str, str]]:
    """For other kinds of outcome: columns from which the decision or the truth follows."""
    roles, sizes = population.roles, population.count
    outputs = {"the decision": roles.decision, "what really happened": roles.label}
    for name in names:
        for what, output in outputs.items():
            if output is None:
                continue
            own, theirs = population.attribute(name), population.attribute(output)
            if follows_from(theirs, own, sizes, as_classes=bool(population.measures.classes)):
                yield name, f"it gives away {what}"
                break
            if _is_variant(name, output):
                yield name, f"it is a variant of {quoted(output)}"
                break


def _is_filled_for_one(attribute: Attribute, answer: Ints, weights: Floats) -> bool:
    """As a reason for denial is, or the salary that was offered."""
    blank, filled = _cross(
        np.append(attribute.codes >= 0, True), np.append(answer, 0), np.append(weights, 0)
    )
    shares = filled / np.maximum(blank + filled, 1)
    return bool(filled.max() >= 20 and shares.max() >= 0.25 and shares.min() <= shares.max() / 50)


def _is_variant(name: str, output: str) -> bool:
    """`v_decile_score` is a variant of `decile_score`; `credit_score` is none of `score`."""
    words = words_in(output)
    return len(words) > 1 and f" {' '.join(words)} " in f" {' '.join(words_in(name))} "


def _errors_removed(attribute: Attribute, answer: Ints, weights: Floats) -> float:
    """How much better the answer is guessed from this column alone than from nothing."""
    by_value = _cross(attribute.codes + 1, answer, weights)
    blind = by_value.sum(axis=0).min()
    if blind == 0:
        return 0.0
    # Each person is guessed from the others with her value, so rare values earn nothing.
    fewer, more = by_value.min(axis=1), by_value.max(axis=1)
    errors = (fewer + np.where(more - 1 <= fewer, more / 2, 0)).sum()
    if attribute.edges and attribute.numbers is not None:
        errors = min(errors, _errors_at_best_cut(attribute.numbers, answer, weights))
    return float(1 - errors / blind)


def _errors_at_best_cut(numbers: Floats, answer: Ints, weights: Floats) -> float:
    codes, _ = pd.factorize(numbers, sort=True)
    table = _cross(codes + 1, answer, weights)
    below = np.cumsum(table[1:], axis=0)
    return float(table[0].min() + (below.min(axis=1) + (below[-1] - below).min(axis=1)).min())


def _cross(codes: Ints, answer: Ints, weights: Floats) -> Floats:
    cells = np.bincount(codes * 2 + answer, weights, 2 * (int(codes.max(initial=0)) + 1))
    return cells.reshape(-1, 2).astype(float)
