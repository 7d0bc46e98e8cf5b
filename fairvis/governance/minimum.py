"""Choosing a policy's minimum cell from a file's sizes, and saying what it costs.

A cell that is judged must be cleared, and a small one seldom can be, however it is treated. Only
sizes and overall rates are used, so the choice gives no result away.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace
from functools import cache

from fairvis.core.findings import Verdict
from fairvis.core.settings import Settings
from fairvis.governance.chance import GOOD_CHANCE, pass_chance, unsimulated
from fairvis.governance.judging import judge
from fairvis.governance.policy import GROUP, Policy
from fairvis.subgroups.cleared import cleared_share
from fairvis.tables.population import Population

# The minimum may put at most this share of the people out of reach of a pass.
MOST_UNCLEARED = 0.5

# Above a good chance, by the simulation's error and what a search's false alarms take.
_AIM = GOOD_CHANCE + 0.07
# Short of that, a larger minimum is worth its cost only if the gate would open as a rule.
_WORTHWHILE, _AS_GOOD = 0.5, 0.03
_ROUND: list[int] = [
    size * 10**power for power in range(6) for size in (10, 12, 15, 20, 25, 30, 40, 50, 60, 70, 80)
]


@dataclass(frozen=True)
class Outlook:
    """What a minimum cell means for files of these sizes.

    `chance` is that of a system that treats groups alike passing, where it can be simulated.
    `uncleared` is the share of the people whom even a pass would not clear.
    """

    min_cell: int
    chance: float | None
    uncleared: float


def outlook_of(population: Population, policy: Policy) -> Outlook:
    chance = None if unsimulated(population, policy) else pass_chance(population, policy)
    return Outlook(policy.min_cell, chance, uncleared_share(population, policy))


def suited_min_cell(population: Population, policy: Policy) -> int:
    """The least round minimum that lets an even-handed system pass. If none does, the usual one."""
    usual = Settings.min_cell
    if unsimulated(population, policy) or not any(rule.check == GROUP for rule in policy.rules):
        return usual

    def uncleared(size: int) -> float:
        return uncleared_share(population, replace(policy, min_cell=size))

    @cache
    def chance(size: int) -> float:
        # A cell that is just under the minimum here may be over it in the next file.
        lowered = max(round(size - 2.5 * math.sqrt(size)), usual)
        return pass_chance(population, replace(policy, min_cell=lowered))

    if chance(usual) >= _AIM:
        return usual
    sizes = [size for size in _ROUND if usual <= size <= population.rows.analysed / 2]
    # People of no known group are never cleared, whatever the minimum.
    most = 1 - (1 - uncleared(1)) * (1 - MOST_UNCLEARED)
    sizes = sizes[: bisect_left(sizes, True, key=lambda size: uncleared(size) > most)]
    if not sizes or (best := chance(sizes[-1])) < _WORTHWHILE:
        return usual
    enough = _AIM if best >= _AIM else best - _AS_GOOD
    return sizes[bisect_left(sizes, enough, hi=len(sizes) - 1, key=chance)]


def uncleared_share(population: Population, policy: Policy) -> float:
    """The people outside the cleared groups, if every group that can be judged were to pass."""
    listed = replace(policy, rules=tuple(rule for rule in policy.rules if rule.check == GROUP))
    passing = (
        each if each.too_few or each.verdict is None else replace(each, verdict=Verdict.PASS)
        for each in judge(population, listed, settles=False).findings
    )
    return 1 - (cleared_share(population, list(passing), at_least=True) or 0)
