"""The gaps that the picture does not show, each in one line, and which of them to list."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from typing import Any

from fairvis.analyses.groups import headline, labels
from fairvis.analyses.groups.audit import MetricAudit
from fairvis.analyses.groups.pooling import MADE_BY_POOLING
from fairvis.analyses.groups.result import GroupAudit
from fairvis.analyses.groups.sentences import as_told
from fairvis.analyses.groups.views import view_of
from fairvis.analyses.hidden_groups.suggestions.ranking import (
    Suggestions,
    subgroup_of,
)
from fairvis.analyses.hiring.adverse_impact import StratifiedPairs
from fairvis.analyses.hiring.cells import ratio_text
from fairvis.analyses.hiring.funnel import Funnel
from fairvis.analyses.hiring.strata import Pooling
from fairvis.core.blocks import IntervalChart, Mark, View
from fairvis.core.findings import CONFIRMED_SYMBOL, Finding, Verdict
from fairvis.core.slices import Slice, reference_label, value_label
from fairvis.core.text import column_words, counted, joined, listed, percent, quoted
from fairvis.dashboard.findings import hiring, scores
from fairvis.dashboard.findings.lines import Line
from fairvis.data.counts.cells import count_each
from fairvis.data.population import Population
from fairvis.metrics.catalogue import find_metric
from fairvis.metrics.metric import OF_CLASS, Metric
from fairvis.metrics.tasks.multiclass import CLASS_RATE, TIER_OR_BETTER
from fairvis.metrics.tasks.regression import MEAN_OUTCOME, MEDIAN_OUTCOME
from fairvis.metrics.tasks.score import MEAN_SCORE
from fairvis.metrics.tasks.yes_no import SELECTION_RATE

_MOST_ROWS, _MOST_SUGGESTED = 5, 3
# A subgroup is crowded with a group that has twice the share of it, and this much more.
_CROWDED_BY, _FEWEST_CROWDED = 0.2, 50
_OF_OUTCOMES = {SELECTION_RATE, "base_rate", MEAN_OUTCOME, MEDIAN_OUTCOME, MEAN_SCORE}
_OF_OUTCOMES |= {CLASS_RATE, TIER_OR_BETTER}
_SURE = Mark(CONFIRMED_SYMBOL, "Confirmed gap", "group")
_NOTE = Mark("i", "Note", "muted")


class Kind(IntEnum):
    """The gravest comes first. Up to `SCORE`, a lead takes away from a headline that passes."""

    STAGE = 1
    JOB = 2
    HIDDEN = 3
    SCORE = 4
    POOLING = 5
    SUGGESTED = 6


@dataclass(frozen=True)
class Lead:
    kind: Kind
    line: Line
    group: Slice | None = None


def job_leads(pairs: StratifiedPairs, found: GroupAudit) -> Iterator[Lead]:
    """Where adding up the jobs misleads, and single jobs in which a group is surely far behind.

    A group that fails overall is in the picture, so its worst job is left to the fold, unless the
    list would otherwise seem to excuse it.
    """
    if not pairs:
        return
    metric, failing = find_metric(found.population, SELECTION_RATE), failing_groups(found.judged)
    for pair, within in pairs:
        who, other, ratio = pair.group.label, pair.reference.label, within.combined.ratio.value
        fold, is_told = hiring.strata_at(pair), pair.group in failing
        if within.pooling.misleads and ratio is not None:
            said = (
                f"{ratio_text(pair.ratio, 2)} times the {metric.phrase} of {other} overall, but "
                f"{ratio_text(ratio, 2)} within the same {column_words(within.by)}."
            )
            is_told = within.is_clear and ratio < 1 and within.pooling is not Pooling.INFLATES
            if is_told:
                yield Lead(Kind.JOB, Line(said, _SURE, fold, who), pair.group)
            elif len(pair.group) == 1:
                yield Lead(Kind.POOLING, Line(said, _NOTE, fold, who))
        if not is_told and (job := within.furthest_behind):
            k = job.n - job.k if metric.bad_event else job.k
            theirs = metric.told_value(job.reference_k / job.reference_n)
            said = (
                f"{metric.told.phrase} {percent(k / job.n)} ({k:,} of {job.n:,}), against "
                f"{percent(theirs)} for {other}."
            )
            line = Line(said, _SURE, fold, f"{who}, in {value_label(within.by, job.name)}")
            yield Lead(Kind.JOB, line, Slice({**pair.group, within.by: job.name}))


def distinct(leads: Iterable[Lead], population: Population, pictured: set[Slice]) -> list[Lead]:
    """The gravest kinds first, without any that nearly repeats an earlier one or the picture."""
    kept: list[Lead] = []

    def is_repeat(group: Slice, kind: Kind) -> bool:
        alike = [each.group for each in kept if each.kind is kind and each.group]
        earlier = [each.group for each in kept if each.group]
        # A slight gap within jobs says nothing of a hidden group among the same people.
        wider = alike if kind is Kind.HIDDEN else earlier
        if group in earlier or any(other.items() <= group.items() for other in wider):
            return True
        if kind is Kind.JOB:
            return False
        if kind is Kind.SUGGESTED and any(other.keys() & group.keys() for other in alike):
            return True
        return any(_overlaps(population, group, other) for other in (*pictured, *alike))

    for lead in sorted(leads, key=lambda each: each.kind):
        if lead.group is None or not is_repeat(lead.group, lead.kind):
            kept.append(lead)
    return kept


def first_few(leads: Sequence[Lead]) -> list[Lead]:
    """About five of them, in the same order, with the first of every kind that is a warning."""
    firsts = {each.kind: each for each in reversed(leads) if each.kind is not Kind.SUGGESTED}
    lesser = [each for each in leads if each.kind is Kind.SUGGESTED]
    others = [x for x in leads if x not in (*firsts.values(), *lesser[_MOST_SUGGESTED:])]
    chosen = (*firsts.values(), *others[: max(_MOST_ROWS - len(firsts), 0)])
    return [each for each in leads if each in chosen]


def pointer(found: GroupAudit, leads: Sequence[Lead]) -> str:
    """What the headline would hide, in one line. It is empty beside a plain failure."""
    kinds = [each.kind for each in leads]
    words = {
        Kind.STAGE: "a gap at one stage",
        Kind.JOB: "a gap within a job or site",
        Kind.HIDDEN: counted(kinds.count(Kind.HIDDEN), "hidden group"),
        Kind.SCORE: "an uneven score",
    }
    said = [words[kind] for kind in words if kind in kinds]
    if not said or is_plain_failure(found):
        return ""
    return f"Also found: {joined(said)}. See the list below."


def is_plain_failure(found: GroupAudit) -> bool:
    return any(
        each.verdict is Verdict.FAIL and all(d.code != MADE_BY_POOLING for d in each.doubts)
        for each in found.answered
    )


def failing_groups(findings: Iterable[Finding[Any]]) -> set[Slice]:
    return {each.slice for each in findings if each.verdict is Verdict.FAIL}


def pictured_groups(found: GroupAudit, picture: IntervalChart) -> set[Slice]:
    """The groups that fail, and those to which a policy's search gives a row in the picture."""
    rows = {row.label for row in picture.rows}
    searched = (each.slice for each in found.answered if each.check == "search")
    return failing_groups(found.judged) | {each for each in searched if each.label in rows}


def stage_leads(funnel: Funnel | None) -> Iterator[Lead]:
    for stage in funnel.stages if funnel else ():
        flagged = headline.most_worrying(stage.findings)
        for each in flagged[:1]:
            said = (
                f"{labels.rate(each)} ({labels.counts(each)}) got through, against "
                f"{percent(each.details.reference_value or 0)} for {_whom(each)}."
            )
            apart = (x.slice for x in flagged if not each.slice.items() <= x.slice.items())
            if others := listed((x.label for x in sorted(apart, key=len)), most=2):
                said += f" Also behind there: {others}."
            subject = f"{each.slice.label}, at the stage {quoted(column_words(stage.name))}"
            yield Lead(Kind.STAGE, Line(said, labels.full_mark(each), hiring.STAGES_FOLD, subject))


def score_leads(found: GroupAudit) -> Iterator[Lead]:
    for each in found.miscalibrated:
        if (finding := each.confirmed) is None:
            continue
        said = (
            f"the same {column_words(each.score)} does not mean the same as for {_whom(finding)}."
        )
        if band := finding.slice.get(each.score):
            other = percent(finding.details.reference_value or 0)
            said += f" At {band}, {labels.rate(finding)} {each.event}, against {other}."
        subject = value_label(each.attribute, finding.slice[each.attribute])
        yield Lead(Kind.SCORE, Line(said, _SURE, scores.FOLD, subject))


def suggested(ranking: Suggestions, found: GroupAudit, audit: MetricAudit) -> Iterator[Lead]:
    """Groups that take the other columns to describe. One within a protected group is hidden.

    That low scorers are hired less is no finding. So on a plain rate of the outcome, a group is
    listed only if its protected conditions matter, or it is crowded with a protected group.
    """
    population, metric = found.population, ranking.metric
    protected, cells = set(population.roles.protected), {each.slice for each in audit.judged}
    is_of_errors = population.has_truth and metric.name.partition(OF_CLASS)[0] not in _OF_OUTCOMES
    for each in ranking.findings:
        if not each.confirmed or each.slice in cells:
            continue
        target = view_of("explain", metric.name, subgroup_of(each), each.reference)
        lead = partial(lead_of, finding=each, metric=metric, target=target, name=each.details.name)
        names_protected = not protected.isdisjoint(each.slice)
        if names_protected and each.check == "search":
            if is_of_errors or _is_behind_its_like(population, metric, each.slice, len(cells)):
                yield lead(Kind.HIDDEN)
        elif is_of_errors:
            yield lead(Kind.SUGGESTED)
        elif not names_protected and (crowded := _crowded_with(population, each.slice)):
            yield lead(Kind.SUGGESTED, more=crowded)


def _is_behind_its_like(
    population: Population, metric: Metric, group: Slice, comparisons: int
) -> bool:
    """Whether it is surely behind the others who meet its conditions on unprotected columns."""
    like = Slice({c: value for c, value in group.items() if c not in population.roles.protected})
    if not like:
        return True
    population, metric = metric.tallied(population, "A search")
    own, alike = (each.tally for each in count_each(population, [group, like]))
    gap = metric.rates(own).against(metric.rates(alike - own), comparisons, exact=True).gap
    return bool(metric.harm(gap).low[0] > 0)


def _crowded_with(population: Population, group: Slice) -> str:
    """A sentence on the protected group that it holds furthest out of proportion, if any."""
    inside = population.inside(group)
    size, rest = population.people_in(inside), population.people_in(~inside)
    if min(size, rest) < _FEWEST_CROWDED:
        return ""
    widest, said = _CROWDED_BY, ""
    for attribute in population.protected:
        for code, value in enumerate(attribute.values):
            members = attribute.codes == code
            share = population.people_in(members & inside) / size
            other = population.people_in(members & ~inside) / rest
            if share - other > widest and share >= 2 * other:
                widest, name = share - other, quoted(value_label(attribute.name, value))
                said = f" {percent(share)} of them are {name}, against {percent(other)}."
    return said


def lead_of(
    kind: Kind, finding: Finding[Any], metric: Metric, target: View, name: str = "", more: str = ""
) -> Lead:
    """A group's figure beside its reference's, in as few words as will do."""
    told, own = metric.told, as_told(finding, metric)
    figure = f"{labels.rate(own)} ({labels.counts(own)})"
    is_plain_share = told.noun is None and told.condition is None and not told.is_f1
    said = f"{figure} {told.event}" if is_plain_share else f"{told.phrase} {figure}"
    if (other := finding.details.reference_value) is not None:
        said += f", against {metric.unit.value(metric.told_value(other))} for {_whom(finding)}"
    line = Line(f"{said}.{more}", labels.full_mark(finding), target, name or finding.slice.label)
    return Lead(kind, line, finding.slice)


def _whom(finding: Finding[Any]) -> str:
    return "others" if finding.reference is None else reference_label(finding.reference)


def _overlaps(population: Population, one: Slice, other: Slice) -> bool:
    """Whether both are drawn on the same columns, and most of the smaller lies in the larger."""
    if one.keys() != other.keys():
        return False
    own, theirs = population.inside(one), population.inside(other)
    return bool(2 * (own & theirs).sum() > min(own.sum(), theirs.sum()))
