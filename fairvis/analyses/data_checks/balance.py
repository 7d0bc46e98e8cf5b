"""The checks that are exact from counts: outcomes, missing values and amplification."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairvis.analyses.data_checks.check import (
    CheckAnswer,
    CheckContext,
    gap_words,
    share_of_sizes,
    sizes_in,
)
from fairvis.core.arrays import Floats
from fairvis.core.errors import CannotRunError
from fairvis.core.findings import UNDEFINED, Finding, Verdict
from fairvis.core.settings import LARGE_SHARE
from fairvis.core.slices import REST, Slice
from fairvis.core.text import column_words, counted, percent, points, quoted
from fairvis.data.attributes import UNKNOWN, Attribute
from fairvis.data.counts.cells import count_cells
from fairvis.data.counts.counting import count_marginals
from fairvis.data.counts.tally import Tally
from fairvis.data.features import features_of
from fairvis.data.labels import ONE_SIDED_LABELS
from fairvis.data.population import Population
from fairvis.metrics.estimates import Rates
from fairvis.models.fitted.comparing import (
    LABELLED,
    GoodOutcome,
    decisions,
    either,
    gap_estimate,
    labels,
)
from fairvis.stats.intervals import Interval, critical_value, mover_gap, mover_ratio

OUTCOME_BALANCE, MISSING_VALUES, MISSING_RATE = "outcome_balance", "missing_values", "missing_rate"
_FEW_TESTS = 5
AMPLIFICATION, ADDED_GAP = "amplification", "added_gap"


@dataclass(frozen=True, kw_only=True)
class Balance:
    """`column` holds what is counted. A group `is_thin` if few of it are on one side."""

    column: str
    reference_value: float | None
    is_thin: bool
    comparisons: int


@dataclass(frozen=True, eq=False)
class _Table:
    column: str
    groups: Sequence[Slice]
    own: Rates
    rest: Rates


def check_outcomes(context: CheckContext) -> CheckAnswer:
    population = context.population
    target, roles = either(population, first="label"), population.roles
    column = str(roles.label or roles.decision)
    tables = [
        _Table(column, cells.slices, target.rates(cells.tally), target.rates(cells.rest))
        for cells in (count_cells(population, [name]) for name in roles.protected)
    ]
    who, is_bad = f"who {target.bad_words or target.good_words}", bool(target.bad_words)
    findings = tuple(
        _findings(context, OUTCOME_BALANCE, target.metric, tables, lambda _: who, of_others=is_bad)
    )
    thin = sum(finding.details.is_thin for finding in findings)
    note = (
        f"In {counted(thin, 'group')}, fewer than {context.settings.min_cell:,} people had one "
        "of the two outcomes, which is little for a model to learn from."
    )
    quiet = f"No group is shown to have less than its share of people who {target.good_words}."
    return CheckAnswer(findings, quiet, (note,) if thin else ())


def columns_with_blanks(population: Population) -> list[tuple[Attribute, Attribute]]:
    """Each protected attribute, with each other column in which something is missing."""
    features = features_of(population)
    # A column that is either filled with one value or blank looks constant, and may matter most.
    names = [*features.explaining_names[len(population.protected) :], *features.constant]
    columns = [*map(population.attribute, names), *population.protected]
    return [
        (attribute, column)
        for attribute in population.protected
        for column in columns
        if column.unknown and column is not attribute
    ]


def check_missing(context: CheckContext) -> CheckAnswer:
    population = context.population
    wanted = [(each, _as_missing(column)) for each, column in columns_with_blanks(population)]
    tables = []
    for (attribute, column), found in zip(wanted, count_marginals(population, wanted), strict=True):
        group, is_missing = found.codes.T
        sums, known = sizes_in(Tally(found.sums)), group != UNKNOWN
        table = np.zeros((2, len(attribute.values), sums.shape[1]))
        np.add.at(table, (is_missing[known], group[known]), sums[known])
        top, bottom = table[1], table.sum(axis=0)
        rest = share_of_sizes(population, top.sum(axis=0) - top, bottom.sum(axis=0) - bottom)
        groups = [Slice({attribute.name: value}) for value in attribute.values]
        tables.append(_Table(column.name, groups, share_of_sizes(population, top, bottom), rest))
    if not tables:
        # Still findings, so that a rule on missing values has something to pass.
        for cells in (count_cells(population, [name]) for name in population.roles.protected):
            sizes = (sizes_in(each) for each in (cells.tally, cells.rest))
            tables.append(
                _Table("", cells.slices, *(share_of_sizes(population, n * 0, n) for n in sizes))
            )

    def lacking(column: str) -> str:
        return f"with no value in {quoted(column_words(column)) if column else 'some column'}"

    findings = tuple(_findings(context, MISSING_VALUES, MISSING_RATE, tables, lacking))
    quiet = "No column is shown to be missing more often for one group than for everyone else."
    return CheckAnswer(
        findings, quiet if wanted else "No value is missing from the usable columns."
    )


def _as_missing(column: Attribute) -> Attribute:
    recode = (column.recode == UNKNOWN).astype(column.recode.dtype)
    return replace(column, recode=recode, values=("given", "missing"), ordered=0)


def _compared(
    how: Callable[[Interval, Interval], Interval],
    table: _Table,
    comparisons: int,
    *,
    is_rising: bool,
) -> Interval:
    """The end that can confirm is corrected. Blanks are rare, so many tests need exact limits."""
    sides = table.own, table.rest
    plain = how(*(each.interval() for each in sides))
    is_exact = is_rising and comparisons > _FEW_TESTS
    strict = how(*((e.exact_interval if is_exact else e.interval)(comparisons) for e in sides))
    return replace(plain, low=strict.low) if is_rising else replace(plain, high=strict.high)


def _findings(
    context: CheckContext,
    check: str,
    metric: str,
    tables: Sequence[_Table],
    words: Callable[[str], str],
    *,
    of_others: bool = False,
) -> Iterator[Finding[Balance]]:
    """With `of_others`, the `words` and the sentence are about those whom the rate leaves out."""
    least, is_rising = context.settings.min_cell, check == MISSING_VALUES
    enough = [table.own.is_enough(least) & table.rest.is_enough(least) for table in tables]
    comparisons = context.comparisons(sum(int(e.sum()) if len(e) > 2 else 1 for e in enough))
    for table, is_enough in zip(tables, enough, strict=True):
        own, rest = table.own, table.rest
        gap, ratio = (
            _compared(how, table, comparisons, is_rising=is_rising)
            for how in (mover_gap, mover_ratio)
        )
        confirmed = gap.low > 0 if is_rising else gap.high < 0
        rates, gaps, ratios = (e.estimates() for e in (own.interval(), gap, ratio))
        for at, group in enumerate(table.groups):
            rate, k, n = rates[at] or UNDEFINED, round(own.k[at]), round(own.n[at])
            share, elsewhere = (1 - e.share[at] if of_others else e.share[at] for e in (own, rest))
            yield Finding(
                check=check,
                slice=group,
                metric=metric,
                k=k,
                n=n,
                value=rate.value,
                low=rate.low,
                high=rate.high,
                reference=REST,
                gap=gaps[at] if is_enough[at] else None,
                ratio=ratios[at] if is_enough[at] else None,
                confirmed=bool(confirmed[at]) if is_enough[at] else None,
                verdict=None if is_enough[at] else Verdict.INSUFFICIENT_DATA,
                summary=f"The share {words(table.column)} is {percent(share)} for "
                f"{quoted(group.label)} ({n - k if of_others else k:,} of {n:,}), and "
                f"{percent(elsewhere)} for everyone else."
                if is_enough[at]
                else f"Too few people are in {quoted(group.label)}, or outside it, to judge.",
                details=Balance(
                    column=table.column,
                    reference_value=float(rest.share[at]) if rest.n[at] else None,
                    is_thin=check == OUTCOME_BALANCE and min(k, n - k) < least,
                    comparisons=comparisons,
                ),
            )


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


def check_amplification(context: CheckContext) -> CheckAnswer:
    population = context.population
    decided, labelled = decisions(population), labels(population)
    if any(doubt.code == ONE_SIDED_LABELS for doubt in population.doubts):
        raise CannotRunError("It needs labels for both decisions, and only one has any.")
    every = {name: count_cells(population, [name]) for name in population.roles.protected}
    enough = {
        name: labelled.rates(cells.tally).is_enough(context.settings.min_cell)
        for name, cells in every.items()
    }
    comparisons = context.comparisons(
        sum(context.pairs_among(name, int(each.sum())) for name, each in enough.items())
    )
    findings = []
    for name, cells in every.items():
        if not len(judged := np.flatnonzero(enough[name])):
            continue
        tally, label = cells.tally, np.nan_to_num(labelled.rates(cells.tally).share)
        rates = replace(decided, good=decided.good & LABELLED, among=LABELLED).rates(tally)
        shift, variance = _shifts(tally, decided, labelled)
        values = [cells.slices[at][name] for at in judged]
        best, is_named = context.reference_among(name, values, rates[judged])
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
    return CheckAnswer(
        tuple(findings), "The decisions are not shown to widen any gap in the labels."
    )


def _shifts(tally: Tally, decided: GoodOutcome, labelled: GoodOutcome) -> tuple[Floats, Floats]:
    """Each group's mean of decision minus label, and its variance.

    Half a person is added to each kind of disagreement, as Agresti and Min (2005) do.
    """
    up, down = (decided.good & LABELLED) - labelled.good, labelled.good - decided.good
    weighted = decided.population.weight is not None
    (ups, downs, total), (ups_2, downs_2, total_2) = (
        [tally.moments(each)[:, moment if weighted else 0] for each in (up, down, LABELLED)]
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
