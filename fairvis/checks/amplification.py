"""Whether decisions widen the gap that is in the labels already. Exact, from the counts."""

from dataclasses import dataclass, replace

import numpy as np

from fairvis.checks.items import Answer, CannotRunError, Case
from fairvis.checks.targets import (
    LABELLED,
    Target,
    decisions,
    gap_estimate,
    gap_words,
    labels,
    reference_among,
)
from fairvis.core.arrays import Floats
from fairvis.core.findings import Finding, Verdict
from fairvis.core.text import points, quoted
from fairvis.counts.cells import count_cells
from fairvis.counts.tally import Tally
from fairvis.stats.intervals import critical_value
from fairvis.subgroups.references import LARGE_SHARE
from fairvis.tables.labels import ONE_SIDED_LABELS

AMPLIFICATION, ADDED_GAP = "amplification", "added_gap"


@dataclass(frozen=True, kw_only=True)
class Amplified:
    """Gaps in the good outcome, over people with a label. The finding's is their difference.

    `shift` is the group's rate in the decisions minus that in the labels, which is the term that
    directional BiasAmp averages (Wang and Russakovsky, 2021).
    """

    label_gap: float
    decision_gap: float
    shift: float
    comparisons: int


def check_amplification(case: Case) -> Answer:
    population = case.population
    decided, labelled = decisions(population), labels(population)
    if any(doubt.code == ONE_SIDED_LABELS for doubt in population.doubts):
        raise CannotRunError("It needs labels for both decisions, and only one has any.")
    every = {name: count_cells(population, [name]) for name in population.roles.protected}
    enough = {
        name: labelled.rates(cells.tally).is_enough(case.settings.min_cell)
        for name, cells in every.items()
    }
    comparisons = case.comparisons(
        sum(case.pairs_among(name, int(each.sum())) for name, each in enough.items())
    )
    findings = []
    for name, cells in every.items():
        if not len(judged := np.flatnonzero(enough[name])):
            continue
        tally, label = cells.tally, np.nan_to_num(labelled.rates(cells.tally).share)
        rates = replace(decided, good=decided.good & LABELLED, among=LABELLED).rates(tally)
        shift, variance = _shifts(tally, decided, labelled)
        values = [cells.slices[at][name] for at in judged]
        best, is_named = reference_among(case, name, values, rates[judged])
        for at in (at for at in range(len(cells)) if at != judged[best]):
            own, other = at, int(judged[best])
            error = float(np.sqrt(variance[own] + variance[other]))
            is_sure = shift[own] - shift[other] > critical_value() * error
            is_rival = enough[name][at] and (is_sure or rates.n[at] >= LARGE_SHARE * rates.n.sum())
            if is_rival and not is_named and rates.share[own] > rates.share[other]:
                own, other = other, own
            label_gap, added = float(label[own] - label[other]), float(shift[own] - shift[other])
            details = Amplified(
                label_gap=label_gap,
                decision_gap=label_gap + added,
                shift=float(shift[own]),
                comparisons=comparisons,
            )
            gap = gap_estimate(added, error, comparisons) if enough[name][at] else None
            group, reference = (quoted(cells.slices[each].label) for each in (own, other))
            findings.append(
                Finding(
                    check=AMPLIFICATION,
                    slice=cells.slices[own],
                    metric=ADDED_GAP,
                    n=round(rates.n[own]),
                    value=gap.value if gap else None,
                    low=gap.low if gap else None,
                    high=gap.high if gap else None,
                    reference=cells.slices[other],
                    gap=gap,
                    # Decisions that only take away some of a group's lead widen nothing.
                    confirmed=max(gap.high or 0, details.decision_gap) < 0 if gap else None,
                    verdict=None if gap else Verdict.INSUFFICIENT_DATA,
                    summary=f"In the labels, {group} is {_standing(label_gap)} {reference}; in the "
                    f"decisions, {_standing(details.decision_gap)} it. The decisions leave the "
                    f"group {gap_words(gap, 'worse off', 'better off')}."
                    if gap
                    else f"Too few people are in {group} to judge.",
                    details=details,
                )
            )
    return Answer(tuple(findings), "The decisions are not shown to widen any gap in the labels.")


def _shifts(tally: Tally, decided: Target, labelled: Target) -> tuple[Floats, Floats]:
    """Each group's mean of decision minus label, and its variance.

    Half a person is added to each kind of disagreement, as Agresti and Min (2005) do.
    """
    up, down = (decided.good & LABELLED) - labelled.good, labelled.good - decided.good
    weighted = decided.population.weight is not None
    (ups, downs, total), (ups_2, downs_2, total_2) = (
        [tally.moments(each)[:, moment * weighted] for each in (up, down, LABELLED)]
        for moment in (1, 2)
    )
    total = np.maximum(total, 1e-12)
    shift = (ups - downs) / total
    squares = ups_2 + downs_2 - 2 * shift * (ups_2 - downs_2) + shift**2 * total_2
    # Where people repeat, the disagreements are as alike as the more alike of their two kinds.
    effect = np.max(
        [replace(decided, good=each, among=LABELLED).design_effects(tally) for each in (up, down)],
        axis=0,
    )
    return shift, effect * (np.maximum(squares, 0) + (total_2 / total) ** 2) / total**2


def _standing(gap: float) -> str:
    return f"{points(gap)} points {'behind' if gap < 0 else 'ahead of'}"
