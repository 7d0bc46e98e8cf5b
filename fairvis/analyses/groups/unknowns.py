"""People whose group is unknown form no cell, but a harm to them should not go unsaid."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fairvis.analyses.groups import sentences
from fairvis.analyses.groups.details import GroupFinding
from fairvis.analyses.groups.pooling import HIDDEN_BY_POOLING
from fairvis.analyses.groups.references import FAVOURED_GROUP
from fairvis.core.errors import InputError
from fairvis.core.findings import Doubt, Verdict, Withholds
from fairvis.core.slices import Slice
from fairvis.core.text import column_words, joined, quoted
from fairvis.data.attributes import UNKNOWN, UNKNOWN_NAME
from fairvis.data.counts.cells import count_groupings
from fairvis.data.population import Population
from fairvis.metrics.metric import Metric

# Unknown people are tested on top of the listed groups, with this share of as much risk again.
UNKNOWN_SHARE = 0.2


def harmed_unknowns(
    population: Population, findings: Iterable[GroupFinding], metric: Metric, *, is_ruled: bool
) -> Iterator[GroupFinding]:
    """Of an audit in which unknown people are groups, the findings that must not go unsaid.

    Without a rule, the audit was held to a notable gap instead, whose verdicts are dropped.
    """
    for finding in findings:
        if UNKNOWN_NAME not in finding.slice.values() or not _is_harmed(finding, metric, is_ruled):
            continue
        details = replace(finding.details, is_reference=False, is_no_cell=True, four_fifths=None)
        names = (name for name, value in finding.slice.items() if value == UNKNOWN_NAME)
        own = replace(finding, details=details).doubted(_who(population, name) for name in names)
        if not is_ruled:
            verdict = finding.verdict if finding.too_few else None
            own = replace(own, verdict=verdict, details=replace(details, rule=None))
        yield replace(own, summary=sentences.summary(own, metric, details.reference_value))


def _who(population: Population, name: str) -> Doubt:
    """The file's own words for the unknown people, so that they are not taken for lost data."""
    attribute = population.attribute(name)
    people = np.where(attribute.recode == UNKNOWN, attribute.distinct.people, 0)
    values = attribute.distinct.values.iloc[[at for at in np.argsort(-people)[:3] if people[at]]]
    said = dict.fromkeys("blank" if pd.isna(value) else quoted(value) for value in values)
    return Doubt(
        code="unknown_people",
        reason=f"“{UNKNOWN_NAME}” means the people whose {quoted(name)} is {joined(said, 'or')}.",
        withholds=Withholds.NOTHING,
        slice=Slice({name: UNKNOWN_NAME}),
    )


def _is_harmed(finding: GroupFinding, metric: Metric, is_ruled: bool) -> bool:
    rule, other = finding.details.rule, finding.details.reference_value
    if finding.verdict is Verdict.FAIL:
        return True
    if len(finding.slice) > 1 or rule is None:
        return False
    if finding.too_few and finding.confirmed:
        own, theirs = np.array([[finding.value], [other]], dtype=float)
        return bool(rule.is_beyond(metric, own, theirs)[0])
    codes = {doubt.code for doubt in finding.doubts if doubt.bars_pass}
    return is_ruled and not codes.isdisjoint((HIDDEN_BY_POOLING, FAVOURED_GROUP))


def unknown_notes(
    population: Population, metric: Metric, columns: Sequence[str], min_cell: int
) -> Iterator[str]:
    """A sentence for each column whose unknown people surely fare worse than the others."""
    columns = [name for name in columns if population.attribute(name).unknown >= min_cell]
    if not columns:
        return
    try:
        population, metric = metric.tallied(population, "A comparison")
    except InputError:
        return
    everyone, *groupings = count_groupings(population, [(), *((name,) for name in columns)])
    for name, cells in zip(columns, groupings, strict=True):
        known = cells.tally.total()
        own, others = metric.rates(everyone.tally - known), metric.rates(known)
        gap = own.against(others, len(columns) * metric.siblings, exact=True).gap
        if own.is_enough(min_cell)[0] and metric.harm(gap).low[0] > 0:
            ours, theirs = (
                metric.unit.value(metric.told_value(side.value[0])) for side in (own, others)
            )
            how = "differ" if metric.two_sided else "fare worse"
            yield (
                f"People whose {quoted(column_words(name))} is unknown form no group, but they "
                f"surely {how}: their {metric.told.phrase} is {ours}, against {theirs}."
            )
