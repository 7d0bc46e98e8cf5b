"""A verdict must survive what is missing: blank decisions, and labels that go with the decision."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairvis.analyses.groups.details import GroupDetails, GroupFinding
from fairvis.analyses.groups.references import SIZEABLE, Comparison, far_ahead_of
from fairvis.core.arrays import Flags, Floats, Ints
from fairvis.core.findings import Doubt, Finding, Verdict, Withholds
from fairvis.core.roles import Outcome
from fairvis.core.slices import EVERYONE, Slice
from fairvis.core.text import people, percent, quoted
from fairvis.data.attributes import UNKNOWN, UNKNOWN_NAME, Attribute
from fairvis.data.bands import parse_span
from fairvis.data.columns import as_numbers
from fairvis.data.counts.cells import count_cells
from fairvis.data.counts.counting import count
from fairvis.data.counts.tally import Tally
from fairvis.data.population import Population
from fairvis.data.spelling import key
from fairvis.metrics.estimates import Estimates, Rates
from fairvis.metrics.metric import Metric, Share
from fairvis.metrics.rules import FAIL, PASS, SPECK, Rule
from fairvis.stats.intervals import critical_value, mover_gap, wilson

# A group that loses surely this much more of its people than the others do is named.
NOTABLE_GAP = 0.05
_ONE_TRUTH = (
    {Outcome.TRUE_NEGATIVE, Outcome.FALSE_POSITIVE},
    {Outcome.FALSE_NEGATIVE, Outcome.TRUE_POSITIVE},
)
BLANK_DECISIONS, UNEVEN_LABELS = "blank_decisions", "uneven_labels"
BLANK_LABELS = "blank_labels"
_FILL_IN = "In the file, fill them in, or write “withdrawn” or “pending” where that is so."


@dataclass(frozen=True, eq=False)
class Attendance:
    """A grouping's cells, and after them any group of which nobody was analysed.

    Of the people who were `left_out`, so many had a `blank`. The others withdrew or are waiting.
    With survey weights, `weighted` holds the share of blanks and the effective number of people.
    """

    slices: tuple[Slice, ...]
    analysed: Floats
    left_out: Floats
    blank: Floats
    weighted: tuple[Floats, Floats] | None = None
    # Whom the counts are of, if not everyone, as the end of "among people who".
    condition: str | None = None

    @property
    def shares(self) -> tuple[Floats, Floats]:
        """Of those who were due a decision: the share with a blank, and how many they are."""
        sizes = np.maximum(self.analysed + self.blank, 1e-300)
        return self.weighted or (self.blank / sizes, sizes)


@dataclass(frozen=True)
class Absence:
    """Of a group's `size` people, `left_out` were not judged. `others` is that share elsewhere."""

    group: Slice
    left_out: int
    size: int
    others: float
    is_of_pay: bool = False

    @property
    def is_total(self) -> bool:
        return self.left_out == self.size

    def __str__(self) -> str:
        who, why = quoted(self.group.label), "for a missing or unreadable decision or outcome"
        why = "for want of pay or hours that can be compared" if self.is_of_pay else why
        if self.is_total:
            return f"All of {who} ({people(self.size)}) was left out {why}, so it was not judged."
        return (
            f"{percent(self.left_out / self.size)} of {who} ({self.left_out:,} of {self.size:,}) "
            f"was left out {why}, against {percent(self.others)} of the others."
        )


def attendance(
    population: Population, grouping: Sequence[str], metric: Metric | None = None
) -> Attendance | None:
    """None if nobody was left out, or if their groups cannot be told.

    For a `metric` of the people with one truth, only they are counted. Those who lack a label as
    well as a decision are taken to have that truth as often as the rest of their group.
    """
    absent = population.left_out
    if absent is None or not population.roles.estimated.keys().isdisjoint(grouping):
        return None
    slices, own, theirs = population.derive(
        ("attendance", tuple(grouping)), lambda: _both_sides(population, absent, grouping)
    )
    analysed, blank, condition = own.sum(axis=2), theirs[..., 1::2].sum(axis=2), None
    if population.roles.task is None and isinstance(metric, Share) and metric.among in _ONE_TRUTH:
        analysed, condition = own[..., sorted(metric.among)].sum(axis=2), metric.condition
        labelled = own[:, :1, Outcome.TRUE_NEGATIVE :].sum(axis=2)
        usual = np.divide(analysed[:, :1], labelled, out=np.ones_like(labelled), where=labelled > 0)
        blank = theirs[..., max(metric.among)] + theirs[..., Outcome.YES] * usual
    weighted = None
    if population.weight is not None:
        _, mass, squares = np.maximum(analysed + blank, 1e-150).T
        weighted = blank[:, 1] / mass, mass**2 / squares
    left_out = theirs[:, 0].sum(axis=1)
    return Attendance(slices, analysed[:, 0], left_out, blank[:, 0], weighted, condition)


def _both_sides(
    population: Population, absent: Population, grouping: Sequence[str]
) -> tuple[tuple[Slice, ...], Floats, Floats]:
    """Every group, with the plain moments by outcome of its analysed and of its absent people."""
    cells = count_cells(population, grouping)
    pairs = [matched(population.attribute(name), absent) for name in grouping]
    (counted,) = count(absent, [[attribute for attribute, _ in pairs]])
    place = {cell: at for at, cell in enumerate(cells.slices)}
    is_known, places = (counted.codes != UNKNOWN).all(axis=1), []
    for codes in counted.codes[is_known].tolist():
        values = (names[code] for (_, names), code in zip(pairs, codes, strict=True))
        places.append(place.setdefault(Slice(dict(zip(grouping, values, strict=True))), len(place)))
    theirs = Tally(counted.sums[is_known]).merged(np.array(places, dtype=int), len(place)).sums
    own = cells.tally.sums[:, : theirs.shape[1]]
    return tuple(place), np.pad(own, ((0, len(place) - len(cells)), (0, 0), (0, 0))), theirs


def absences_in(population: Population) -> list[Absence]:
    """The groups that were left out wholly, or surely more often than the others."""
    every = [
        each for name in population.roles.protected if (each := attendance(population, [name]))
    ]
    z, found = critical_value(sum(len(each.slices) for each in every)), []
    for each in every:
        lost, sizes = np.rint(each.left_out), np.rint(each.left_out + each.analysed)
        rest = np.maximum(sizes.sum() - sizes, 1)
        others = (lost.sum() - lost) / rest
        gap = mover_gap(wilson(lost / np.maximum(sizes, 1), sizes, z), wilson(others, rest, z))
        found += [
            Absence(
                each.slices[at],
                int(lost[at]),
                int(sizes[at]),
                float(others[at]),
                population.pay is not None,
            )
            for at in np.flatnonzero((lost > 0) & ((lost == sizes) | (gap.low > NOTABLE_GAP)))
        ]
    return found


def matched(own: Attribute, absent: Population) -> tuple[Attribute, list[str]]:
    """The absent people's attribute, and its groups by the names that they have in `own`.

    Each side spells its groups, and names its bands, after its own rows.
    """
    seen = absent.distinct(own.name)
    has_numbers = not np.isnan(as_numbers(seen.values)[seen.people > 0]).all()
    theirs = absent.attribute(own.name, own.edges if has_numbers else ())
    spelled = {key(value): value for value in own.values}
    if own.edges:
        # Among amounts, a word that is no group of the analysed is a stray one.
        is_group = [key(value) in spelled or bool(parse_span(value)) for value in theirs.values]
        bands = np.array([*_bands(theirs).values()], dtype=int)
        theirs = theirs.only(np.union1d(np.flatnonzero(is_group), bands))
    if UNKNOWN_NAME in own.values:
        theirs = theirs.condensed(len(theirs.values))
    names = [spelled.get(key(value), value) for value in theirs.values]
    ours = _bands(own)
    for band, code in _bands(theirs).items():
        if band in ours:
            names[code] = own.values[ours[band]]
    return theirs, names


def _bands(attribute: Attribute) -> dict[int, int]:
    """The place of each band among the edges → its code. A band with nobody in it has none."""
    if attribute.amounts is None or not attribute.edges:
        return {}
    is_banded = ~np.isnan(attribute.amounts) & (attribute.recode != UNKNOWN)
    bands = np.searchsorted(attribute.edges, attribute.amounts[is_banded], side="right")
    places, first = np.unique(bands, return_index=True)
    return dict(zip(places.tolist(), attribute.recode[is_banded][first].tolist(), strict=True))


def blank_doubts(
    population: Population, plan: Comparison, rule: Rule | None, comparisons: int
) -> Iterator[Doubt]:
    """Each group's sure excess of blanks is counted as the bad outcome, to see what still holds.

    A metric that is no share, or has no worse side, has no bad outcome to count in. There an excess
    of over 5 points withholds the pass.
    """
    seen = attendance(population, tuple(plan.cells.slices[0]), plan.metric)
    if seen is None or not seen.blank.any():
        return
    cells, metric, slices = len(plan.cells), plan.metric, seen.slices
    share, excess, fewest = _excess(seen)
    is_mostly_blank = _is_mostly_blank(seen)[:cells]
    if not (is_mostly_blank | (excess[:cells] > 0)).any():
        return
    verdicts, confirmed = plan.standing(rule, comparisons)
    # Each cell's people on this metric, had none of its decisions been blank.
    size = plan.rates.n / np.maximum(1 - share[:cells], 1e-300)
    if isinstance(metric, Share) and isinstance(plan.rates, Rates) and not metric.two_sided:
        stressed = _with_refusals(plan, plan.rates, excess_growth(population, plan))
        then, still = stressed.standing(rule, comparisons)
        # A small cell has no pass to lose, unless it is the blanks that make it small.
        may_not_pass = (then != PASS) & ((size >= plan.min_cell) | still)
        if rule is not None:
            may_not_pass |= far_ahead_of(stressed, rule, comparisons) >= 0
        may_not_accuse = _is_unaccused((verdicts, confirmed), (then, still))
    else:
        may_not_pass = (excess[:cells] > NOTABLE_GAP) & (size >= plan.min_cell)
        may_not_accuse = np.zeros(cells, dtype=bool)

    def doubt(about: int, group: Slice, so: str, withholds: Withholds = Withholds.PASS) -> Doubt:
        return _blank_doubt(seen, about, fewest, metric, group, so, withholds)

    if rule is not None:
        is_open = (verdicts != FAIL) | ~plan.is_enough
        is_upset = may_not_pass & (excess[:cells] > 0)
        for cell in np.flatnonzero(is_open & (is_mostly_blank | is_upset)).tolist():
            # A handful of people block nothing, as they would not with every decision known.
            if seen.analysed[cell] + seen.blank[cell] >= min(SIZEABLE, plan.min_cell):
                yield doubt(cell, slices[cell], "so it cannot be cleared")
        if (reference := plan.reference) is not None and is_mostly_blank[reference]:
            yield doubt(reference, EVERYONE, "so it cannot be cleared")
    if may_not_accuse.any():
        others = plan.candidates if len(plan.candidates) else np.arange(cells)
        thinnest = int(others[excess[others].argmax()])
        so = "which may be all that puts it ahead of others"
        for cell in np.flatnonzero(may_not_accuse).tolist():
            yield doubt(thinnest, slices[cell], so, Withholds.ACCUSATION)


def excess_growth(population: Population, plan: Comparison) -> Floats:
    """By what share of itself each cell grows, once its sure excess of blanks is counted in."""
    seen = attendance(population, tuple(plan.cells.slices[0]), plan.metric)
    if seen is None:
        return np.zeros(len(plan.cells))
    share, excess, _ = _excess(seen)
    return (excess / np.maximum(1 - share, 1e-9))[: len(plan.cells)]


def thin_groups(population: Population, metric: Metric, attribute: str) -> Iterator[Doubt]:
    """For a test that cannot count blanks as the bad outcome: the groups that have too many."""
    if (seen := attendance(population, (attribute,))) is None or not seen.blank.any():
        return
    _, excess, fewest = _excess(seen)
    is_thin = (_is_mostly_blank(seen) | (excess > NOTABLE_GAP)) & (seen.blank >= SIZEABLE)
    for at in np.flatnonzero(is_thin).tolist():
        doubt = _blank_doubt(seen, at, fewest, metric, EVERYONE, "so it cannot be cleared")
        yield replace(doubt, attributes=(attribute,))


def blanks_as_refusals(
    population: Population, metric: Metric, group: Slice, so: str
) -> tuple[float, Doubt | None]:
    """The share of its rate that a group loses with its sure excess of blanks, and the doubt."""
    seen = attendance(population, tuple(group))
    if seen is None or group not in seen.slices or not seen.blank.any():
        return 0.0, None
    (share, excess, fewest), at = _excess(seen), seen.slices.index(group)
    if not excess[at]:
        return 0.0, None
    lost = float(excess[at] / (1 - share[at] + excess[at]))
    return lost, _blank_doubt(seen, at, fewest, metric, EVERYONE, so)


def undecided_groups(
    population: Population, metric: Metric, grouping: Sequence[str], min_cell: int
) -> Iterator[GroupFinding]:
    """A finding for each group whose decisions are all blank. None may pass by going missing."""
    if (seen := attendance(population, grouping)) is None:
        return
    is_gone = (seen.analysed == 0) & (seen.blank >= min(SIZEABLE, min_cell))
    for at in np.flatnonzero(is_gone).tolist():
        group, (_, _, fewest) = seen.slices[at], _excess(seen)
        doubt = _blank_doubt(seen, at, fewest, metric, group, "so it cannot be cleared")
        yield Finding(
            check="group",
            slice=group,
            metric=metric.name,
            n=0,
            verdict=Verdict.INSUFFICIENT_DATA,
            summary=doubt.reason,
            details=GroupDetails(people=0, undefined="its decisions are blank", is_no_cell=True),
            doubts=(doubt,),
        )


def label_doubts(
    population: Population, plan: Comparison, rule: Rule | None, comparisons: int
) -> Iterator[Doubt]:
    """An error rate is bent where the truth is known more often for one decision than the other.

    What is said of it must also hold with the two decisions in their true proportions.
    """
    metric, cells = plan.metric, plan.cells
    if population.roles.task is not None:
        yield from () if rule is None else _blank_labels(population, plan)
        return
    if not isinstance(metric, Share):
        return
    is_mixed = Outcome.NO not in metric.among and len({each % 2 for each in metric.among}) == 2
    if not is_mixed or not cells.tally.moments((Outcome.NO, Outcome.YES))[:, 0].any():
        return
    moment = 0 if population.weight is None else 1

    def evened(rates: Estimates | None, tally: Tally) -> Rates | None:
        return _evened(rates, tally.sums[:, moment], metric) if isinstance(rates, Rates) else None

    stressed = replace(
        plan,
        rates=evened(plan.rates, cells.tally) or plan.rates,
        rest=evened(plan.rest, cells.rest),
        reference_rest=evened(plan.reference_rest, cells.rest),
    )
    seen, then = (each.standing(rule, comparisons) for each in (plan, stressed))
    may_not_pass = (seen[0] == PASS) & (then[0] != PASS) & plan.is_enough
    reason = (
        f"{quoted(population.roles.label)} is known more often for one decision than for the "
        f"other, which bends the {metric.told.phrase} enough to change the result. It takes known "
        "outcomes for more of the people."
    )
    for cell in np.flatnonzero(may_not_pass | _is_unaccused(seen, then)).tolist():
        yield Doubt(
            code=UNEVEN_LABELS,
            reason=reason,
            withholds=Withholds.BOTH,
            slice=cells.slices[cell],
            metrics=(metric.name,),
        )


def _blank_labels(population: Population, plan: Comparison) -> Iterator[Doubt]:
    """For amounts, classes and scores, no worst case can be counted in: an error has no bound.

    So a group cannot pass if most of its labels are blank, or surely over 5 points more of them
    than of another group's.
    """
    metric, tally = plan.metric, plan.cells.tally
    unlabelled = range(len(population.measures.classes) or 1)
    if not metric.among.isdisjoint(unlabelled):
        return
    blank = tally.moments(unlabelled)[:, 0]
    seen = Attendance(plan.cells.slices, tally.people - blank, blank, blank)
    share, excess, fewest = _excess(seen)
    is_thin = (_is_mostly_blank(seen) | (excess > NOTABLE_GAP)) & plan.is_enough
    for cell in np.flatnonzero(is_thin).tolist():
        against = f", against {percent(share[fewest])} for {quoted(seen.slices[fewest].label)}"
        yield Doubt(
            code=BLANK_LABELS,
            reason=f"{quoted(population.roles.label)} is blank for {percent(share[cell])} of "
            f"{quoted(seen.slices[cell].label)}{against if fewest != cell else ''}, so its "
            f"{metric.told.phrase} cannot be cleared. Fill them in.",
            slice=seen.slices[cell],
            metrics=(metric.name,),
        )


def _with_refusals(plan: Comparison, rates: Rates, growth: Floats) -> Comparison:
    """With each cell larger by that share of itself, all of it people with the bad outcome."""
    extra = rates.n * growth

    def stressed(own: Estimates | None, more: Floats) -> Rates | None:
        if not isinstance(own, Rates):
            return None
        added = more / np.maximum(own.n + more, 1e-300)
        return replace(own, share=own.share * (1 - added) + added * plan.metric.higher_is_worse)

    return replace(
        plan,
        rates=stressed(rates, extra) or rates,
        rest=stressed(plan.rest, extra.sum() - extra),
        reference_rest=stressed(plan.reference_rest, extra.sum() - extra),
    )


def _is_unaccused(seen: tuple[Ints, Flags], stressed: tuple[Ints, Flags]) -> Flags:
    """From two standings: the cells whose accusation does not hold under stress."""
    (verdicts, confirmed), (then, still) = seen, stressed
    is_cleared: Flags = (verdicts == FAIL) & (then == PASS)
    return (confirmed & ~still) | is_cleared


def _excess(seen: Attendance) -> tuple[Floats, Floats, int]:
    """Each group's share of blanks, how far that is surely above the lowest, and whose that is."""
    share, sizes = seen.shares
    z = critical_value(len(sizes) * (len(sizes) - 1) // 2)
    own = wilson(share, sizes, z)
    fewest = int(own.high.argmin())
    at: Ints = np.array([fewest])
    is_sure = mover_gap(own, wilson(share[at], sizes[at], z)).low > 0
    return share, np.where(is_sure, share - share[fewest], 0), fewest


def _is_mostly_blank(seen: Attendance) -> Flags:
    return seen.shares[0] > 0.5 + SPECK


def _blank_doubt(
    seen: Attendance,
    about: int,
    fewest: int,
    metric: Metric,
    group: Slice,
    so: str,
    withholds: Withholds = Withholds.PASS,
) -> Doubt:
    blank, size = round(seen.blank[about]), round(seen.blank[about] + seen.analysed[about])
    share, _ = seen.shares
    lead = f"Among people who {seen.condition}, the" if seen.condition else "The"
    counts = f"{blank:,} of {size:,}{'' if seen.weighted is None else ' before weighting'}"
    against = f", against {percent(share[fewest])} for {quoted(seen.slices[fewest].label)}"
    is_pay = metric.unit.currency is not None
    blanks = "pay or the hours are" if is_pay else "decision is"
    way_out = "Fill them in, in the file." if is_pay else _FILL_IN
    return Doubt(
        code=BLANK_DECISIONS,
        reason=f"{lead} {blanks} blank for {percent(share[about])} of "
        f"{quoted(seen.slices[about].label)} ({counts})"
        f"{against if fewest != about else ''}, {so}. {way_out}",
        withholds=withholds,
        slice=group,
        metrics=(metric.name,),
    )


def _evened(rates: Rates, people: Floats, metric: Share) -> Rates:
    """The rates with the better-labelled decision thinned to the other's share of labels.

    `people` are each group's, by outcome.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        by_decision = people.reshape(len(people), -1, 2)
        labelled = np.nan_to_num(by_decision[:, 1:].sum(axis=1) / by_decision.sum(axis=1), nan=1)
        kept = np.nan_to_num(labelled.min(axis=1, keepdims=True) / labelled)
        thinned = (by_decision * kept[:, np.newaxis]).reshape(people.shape)
        top, bottom = (thinned[:, sorted(x)].sum(axis=1) for x in (metric.counted, metric.among))
        left = np.nan_to_num(bottom / people[:, sorted(metric.among)].sum(axis=1))
        return replace(rates, share=top / bottom, effective_n=rates.effective_n * left)
