"""Every group's counts at every cut-off: one count by steps of the score, then running sums."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairvis.core.arrays import Floats, Ints
from fairvis.core.slices import Slice
from fairvis.counts.cells import Cells
from fairvis.counts.counting import count
from fairvis.counts.memory import count_slots, moments_of
from fairvis.counts.scores import scores_of
from fairvis.counts.tally import Tally
from fairvis.subgroups.groups import Grouping
from fairvis.tables.attributes import UNKNOWN, Attribute
from fairvis.tables.census import Counted
from fairvis.tables.columns import as_numbers
from fairvis.tables.distinct import Distinct
from fairvis.tables.population import Population

FEW_SCORES, GRID_STEPS = 100, 50
_GLANCE = 50_000


@dataclass(frozen=True, eq=False)
class Grid:
    cut_offs: tuple[float, ...]
    is_every_score: bool


@dataclass(frozen=True, eq=False)
class Swept:
    """One grouping. `sums` and `rests` hold a tally's sums for each cut-off."""

    slices: tuple[Slice, ...]
    sums: Floats
    rests: Floats

    def at(self, step: int) -> Cells:
        return Cells(self.slices, Tally(self.sums[step]), Tally(self.rests[step]))


def grid_of(population: Population) -> Grid:
    """Each of a few scores, or else rounded quantiles. The current cut-off is always one."""
    roles, scores = population.roles, scores_of(population)
    assert roles.threshold is not None
    stride = max(len(scores) // _GLANCE, 1)
    values = pd.unique(scores[::stride])
    if len(values) <= FEW_SCORES and population.census is None:
        values = pd.unique(scores)
    elif len(values) <= FEW_SCORES:
        every = population.distinct(str(roles.score))
        values = np.unique(as_numbers(every.values)[every.people > 0])
    if is_every := len(values) <= FEW_SCORES:
        found = [float(str(x)) for x in values.astype(_precision(population))]
    else:
        weights = None if population.count is None else population.count[::stride]
        shares = np.arange(1, GRID_STEPS) / GRID_STEPS
        cuts = np.unique(
            np.quantile(scores[::stride], shares, method="inverted_cdf", weights=weights)
        )
        found = _rounded(cuts, float(scores.max()))
    return Grid(tuple(sorted({*filter(np.isfinite, found), float(roles.threshold)})), is_every)


def sweep(
    population: Population, cut_offs: Sequence[float], groupings: Sequence[Grouping]
) -> list[Swept]:
    """Everyone is counted, on an engine too."""
    edges = np.array(cut_offs, dtype=_precision(population)).astype(float)
    blocks = [list(map(population.attribute, grouping)) for grouping in groupings]
    if population.census is None:
        reached = np.searchsorted(edges, scores_of(population), side="right")
        step_of = np.arange(len(edges) + 1)
        distinct = Distinct(pd.Series(step_of), step_of * 0.0, reached)
        steps = Attribute("steps", distinct, step_of, tuple(map(str, step_of)))
        slots = {each: each.slots for block in (*blocks, [steps]) for each in block}
        blocks = [[*block, steps] for block in blocks]
        counts = count_slots(blocks, slots, population.outcome, moments_of(population), None)
    else:
        steps = population.attribute(str(population.roles.score), tuple(np.unique(edges).tolist()))
        assert steps.amounts is not None
        # No band straddles a cut-off, so any score in it reaches the same ones.
        step_of, is_known = np.zeros(len(steps.values), dtype=np.intp), steps.recode >= 0
        step_of[steps.recode[is_known]] = np.searchsorted(edges, steps.amounts[is_known], "right")
        counts = count(population, [[*block, steps] for block in blocks])
    return [
        _swept(population, grouping, counted, step_of, len(edges))
        for grouping, counted in zip(groupings, counts, strict=True)
    ]


def _swept(
    population: Population,
    grouping: Grouping,
    counted: Counted,
    step_of: Ints,
    cut_offs: int,
) -> Swept:
    codes, kind = np.unique(counted.codes[:, :-1], axis=0, return_inverse=True)
    plain = counted.sums[:, : len(moments_of(population))]
    by_truth = np.zeros((cut_offs + 1, len(codes), plain.shape[1], 3))
    # An outcome's lowest bit is the decision, and the rest is the truth.
    at = step_of[counted.codes[:, -1]], kind.ravel()
    np.add.at(by_truth, at, plain[..., 0::2] + plain[..., 1::2])
    sums = np.empty((cut_offs, *by_truth.shape[1:-1], 6))
    sums[..., 0::2] = np.cumsum(by_truth, axis=0)[:-1]
    sums[..., 1::2] = np.cumsum(by_truth[::-1], axis=0)[::-1][1:]

    is_known = codes != UNKNOWN
    cells = np.flatnonzero(is_known.all(axis=1))
    values = [population.attribute(name).values for name in grouping]
    slices = tuple(
        Slice({name: own[code] for name, own, code in zip(grouping, values, row, strict=True)})
        for row in codes[cells].tolist()
    )
    own = sums[:, cells]
    rests = sums.sum(axis=1, keepdims=True) - own
    # People with an unknown value are outside only the cells that a known one rules out.
    for kind_of in np.flatnonzero(~is_known.all(axis=1)):
        may_belong = ~(is_known[kind_of] & (codes[cells] != codes[kind_of])).any(axis=1)
        rests[:, may_belong] -= sums[:, kind_of, np.newaxis]
    return Swept(slices, own, np.where(rests[:, :, :1] > 1e-9, rests, 0))


def _precision(population: Population) -> type[np.float32] | type[np.float64]:
    """A float32 0.7 lies just under the float64 one, yet is meant to reach a cut-off of 0.7."""
    kind = str(population.frame[str(population.roles.score)].dtype).lower()
    return np.float32 if kind.startswith("float32") else np.float64


def _rounded(cuts: Floats, highest: float) -> list[float]:
    """To the fewest digits that keep most of them apart."""
    for digits in range(2, 17):
        found = sorted({float(f"{cut:.{digits}g}") for cut in cuts})
        if len(found) >= 0.9 * len(cuts):
            break
    return [cut for cut in found if cut <= highest]
