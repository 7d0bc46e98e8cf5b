"""People whose group is unknown form no cell, but a harm to them should not go unsaid."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from fairvis.core.errors import InputError
from fairvis.core.settings import Settings
from fairvis.core.slices import Slice
from fairvis.core.text import quoted
from fairvis.counts.cells import Cells, count_groupings
from fairvis.metrics.catalogue import Metric
from fairvis.metrics.contrast import contrast
from fairvis.metrics.rules import FAIL, Rule, notable
from fairvis.subgroups import sentences
from fairvis.subgroups.compare import compare_family
from fairvis.subgroups.details import GroupFinding, reference_of
from fairvis.tables.attributes import UNKNOWN_NAME
from fairvis.tables.population import Population


def unknown_finding(
    population: Population,
    metric: Metric,
    rule: Rule | None,
    settings: Settings,
    known: Sequence[GroupFinding],
) -> GroupFinding | None:
    """The unknown people of the column with these `known` groups, if surely beyond the limit."""
    (name,) = known[0].slice
    if not population.attribute(name).unknown:
        return None
    try:
        population, tallied = metric.tallied(population, "A comparison")
    except InputError:
        return None
    everyone, cells = count_groupings(population, [(), (name,)])
    reference, others = reference_of(known), cells.tally.total()
    own = everyone.tally - others
    if isinstance(reference, Slice):
        others = cells.tally[[cells.slices.index(reference)]]
    # It is one more comparison, for each column that may have such people.
    comparisons = max(each.details.comparisons or 1 for each in known) + len(population.protected)
    sides = tallied.rates(own), tallied.rates(others)[:, np.newaxis]
    found = contrast(*sides, tallied, comparisons=comparisons, exact=True)
    if notable(metric, rule, settings).judge(found)[0] != FAIL:
        return None
    alone = Settings(reference="rest", min_cell=settings.min_cell, looks=comparisons)
    unknown = Cells((Slice({name: UNKNOWN_NAME}),), own, others)
    ((finding,),) = compare_family([unknown], replace(tallied, siblings=1), alone, [rule])
    details = replace(finding.details, is_no_cell=True)
    finding = replace(finding, reference=reference or finding.reference, details=details)
    finding = finding.doubted(population.doubts)
    summary = sentences.summary(finding, metric, details.reference_value)
    return replace(finding, summary=summary) if finding.flagged else None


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
            ours, theirs = (metric.unit.value(side.value[0]) for side in (own, others))
            how = "differ" if metric.two_sided else "fare worse"
            yield (
                f"People whose {quoted(name)} is unknown form no group, but they surely {how}: "
                f"their {metric.phrase} is {ours}, against {theirs}."
            )
