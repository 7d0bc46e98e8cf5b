"""Turning a choice of reference into the group that one subgroup is compared with."""

from typing import Any

from fairvis.core.errors import InputError
from fairvis.core.findings import Finding
from fairvis.core.settings import Settings
from fairvis.core.slices import REST, Cluster, Reference, Slice, Subgroup
from fairvis.core.text import quoted
from fairvis.counts.cells import count_cells
from fairvis.metrics.catalogue import Metric
from fairvis.subgroups.compare import compare_family
from fairvis.subgroups.groups import audit_metric
from fairvis.subgroups.portraits import gaps_to_rest
from fairvis.tables.population import Population


def reference_for(
    population: Population, metric: Metric, settings: Settings, subgroup: Subgroup
) -> tuple[Reference, Finding[Any] | None]:
    """The reference and, where an audit or a ranking has judged this gap, its finding."""
    if isinstance(settings.reference, Slice):
        return population.find_slice(settings.reference, "reference"), None
    if isinstance(subgroup, Cluster) and settings.reference != REST:
        raise InputError(
            "A cluster is compared with everyone else, or with a group that you name.",
            option="reference",
        )
    if isinstance(subgroup, Cluster) or settings.reference == REST:
        return REST, gaps_to_rest(population, metric, settings, [subgroup])[subgroup]

    audited = audit_metric(population, metric, settings).cells
    if all(finding.slice != subgroup for finding in audited):
        (audited,) = compare_family([count_cells(population, list(subgroup))], metric, settings)
    finding = next((finding for finding in audited if finding.slice == subgroup), None)
    if finding is None or finding.reference is None:
        raise InputError(
            f"{quoted(subgroup.label)} has no {settings.reference} group to be compared with: it "
            "is that group itself, or there are too few people. Compare it with everyone else.",
            option="reference",
        )
    return finding.reference, finding
