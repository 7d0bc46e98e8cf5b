"""Columns that give an answer away, and so change what the models' figures mean."""

from collections.abc import Iterator

from fairvis.core.text import listed
from fairvis.remedies.bench import Bench
from fairvis.tables.deciding import Bearing
from fairvis.tables.features import features_of


def column_cautions(bench: Bench) -> Iterator[str]:
    population, read = bench.split.population, bench.learner.columns
    features = features_of(population)
    if leaks := [name for name in features.bearing(Bearing.TRUTH) if name in read]:
        yield (
            f"Take care: the label can be told from {listed(leaks)}, which the models read. If "
            "that is not known when the decision is made, none of them could be built, and their "
            "figures mean nothing."
        )
    if unread := [name for name in features.bearing(Bearing.UNCLEAR) if name not in read]:
        yield (
            f"Every model drops {listed(unread)}, from which the current decision all but follows. "
            "If decisions are made from that, name it among the features to try models that keep "
            "it: a better one may have been missed."
        )
