"""What keeps a data check from clearing a group, whatever its figures say."""

from collections.abc import Iterator
from dataclasses import replace

from fairvis.checks.amplification import ADDED_GAP
from fairvis.checks.items import Case
from fairvis.core.doubts import Doubt
from fairvis.metrics.catalogue import SELECTION_RATE, find_metric
from fairvis.subgroups.missing import thin_groups
from fairvis.tables.estimated import estimated_doubt
from fairvis.tables.spelling import key


def standing_doubts(case: Case) -> Iterator[Doubt]:
    """The file's own, and those from inferred groups and from blank decisions."""
    population, roles = case.population, case.population.roles
    for doubt in population.doubts:
        # What bends the error rates bends the decisions' gap to the labels too.
        bends_errors = "accuracy" in doubt.metrics
        yield replace(doubt, metrics=(ADDED_GAP,)) if bends_errors else doubt
    inferred = set(map(key, case.settings.inferred))
    yield from (estimated_doubt(name) for name in roles.protected if key(name) in inferred)
    if roles.task is None and roles.decision is not None:
        rate = find_metric(population, SELECTION_RATE)
        for name in roles.protected:
            for doubt in thin_groups(population, rate, name):
                yield replace(doubt, metrics=(SELECTION_RATE, ADDED_GAP))
