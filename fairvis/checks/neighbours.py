"""Situation testing: each person against her nearest neighbours in the reference group."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from fairvis.checks.gaps import NO_GAP, LikeForLike, alike_in_everything, answer_of, gap_finding
from fairvis.checks.items import Answer, Case
from fairvis.checks.learning import one_thread
from fairvis.checks.pairs import Pair
from fairvis.checks.targets import decisions
from fairvis.core.arrays import Floats, Ints
from fairvis.tables.sampling import SEED

SITUATION_TESTING = "situation_testing"
NEIGHBOURS = 7

_MOST_TESTED = 2_500
# Being as typical of the group counts for as much as a few columns, which keeps matches balanced.
_PULL = 2.0


@dataclass(frozen=True, kw_only=True)
class Situations(LikeForLike):
    """The tested people's rate and their neighbours', before the matching's bias is removed."""

    rate: float | None
    neighbours_rate: float | None


def check_situations(case: Case) -> Answer:
    """After Luong, Ruggieri and Turini (2011), corrected as Abadie and Imbens (2011) propose."""
    target = decisions(case.population)
    pairs, findings = alike_in_everything(case, target), []
    for at, pair in enumerate(pairs):
        case.progress(at / len(pairs), "Finding each person's nearest neighbours")
        weight = case.population.derive(("neighbours", pair), partial(_weights, pair))
        opening = "Against each person's nearest neighbours"
        found = gap_finding(case, SITUATION_TESTING, target, pair, pairs, opening, weight)
        own, theirs = (
            float(np.average(pair.is_good, weights=weight * side)) if weight.any() else None
            for side in (pair.own, ~pair.own)
        )
        details = Situations(**vars(found.details), rate=own, neighbours_rate=theirs)
        findings.append(found.restated(check=found.check, summary=found.summary, details=details))
    return answer_of(case, findings, NO_GAP.format("the other columns"))


def _weights(pair: Pair) -> Floats:
    """1 for each person tested, shared out among her neighbours."""
    tested = np.flatnonzero(pair.own & pair.comparable)[:_MOST_TESTED]
    others = np.flatnonzero(~pair.own & pair.comparable)
    weight = np.zeros(len(pair.people))
    if len(tested) and len(others) > NEIGHBOURS:
        points = np.column_stack([pair.points(), (_PULL * pair.odds).astype(np.float32)])
        with one_thread():
            nearest = _nearest(points[tested], points[others])
        weight[tested] = 1
        weight[others] = np.bincount(nearest.ravel(), minlength=len(others)) / NEIGHBOURS
    return weight


def _nearest(people: Floats, others: Floats) -> Ints:
    """Ties are broken at random, or a crowd of equals would all get the same few neighbours."""
    random, lengths, found = np.random.default_rng(SEED), (others**2).sum(axis=1), []
    for block in np.array_split(people, -(-len(people) // 250)):
        distance = lengths - 2 * block @ others.T
        distance += random.random(distance.shape, dtype=np.float32) / 20
        found.append(np.argpartition(distance, NEIGHBOURS, axis=1)[:, :NEIGHBOURS].copy())
    return np.vstack(found)
