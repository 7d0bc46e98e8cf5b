"""A policy's minimum cell: choosing it from a file's sizes, and saying what it costs.

A cell that is judged must be cleared, and a small one seldom can be, however it is treated. Only
sizes and overall rates are used, so the choice gives no result away.
"""

import json
import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from fairvis.analyses.groups.audit import cleared_share
from fairvis.core.blocks import Presentation
from fairvis.core.findings import Verdict
from fairvis.core.plain import RESULT_FORMAT
from fairvis.core.settings import Settings
from fairvis.core.text import counted, people, percent, quoted
from fairvis.data.population import Population
from fairvis.governance.judging import judge, worded_for
from fairvis.governance.simulation import GOOD_CHANCE, WayToPass, pass_chance, unsimulated
from fairvis.render.notebook import to_html
from fairvis.render.text import to_text
from fairvis.study.policy import GROUP, Policy

# The minimum may put at most this share of the people out of reach of a pass.
MOST_UNCLEARED = 0.5
# Above a good chance, by the simulation's error and what a search's false alarms take.
_AIM = GOOD_CHANCE + 0.07
# Short of that, a larger minimum is worth its cost only if the gate would open as a rule.
_WORTHWHILE, _AS_GOOD = 0.5, 0.03
_ROUND: list[int] = [
    size * 10**power for power in range(6) for size in (10, 12, 15, 20, 25, 30, 40, 50, 60, 70, 80)
]
# A change that leaves no more chance than this is no way out.
_NO_CHANCE = 0.01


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
    """The least round minimum that lets an even-handed system pass.

    It aims at a chance of 87%, and never leaves over half of the people of known group uncleared.
    Short of that aim it takes one about as good as the best, or the usual one if none reaches 50%.
    """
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


@dataclass(frozen=True, kw_only=True, repr=False)
class PolicyResult:
    """A policy's `text`, and what its `min_cell` means for files like the one it was made from.

    `chance` is that of an even-handed system passing, if that can be simulated. `uncleared` is the
    share of the people whom even a pass would not clear.
    """

    text: str
    min_cell: int
    chance: float | None
    uncleared: float
    _present: Presentation = field(compare=False)

    def to_dict(self) -> dict[str, Any]:
        """The document that the command line prints with --json."""
        own = {part: getattr(self, part) for part in ("text", "min_cell", "chance", "uncleared")}
        notes = [*self._present.warnings, *self._present.notes]
        return {
            "format": RESULT_FORMAT,
            "summary": " ".join(self._present.answer),
            "notes": notes,
        } | own

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), allow_nan=False)

    def __repr__(self) -> str:
        return to_text(self._present)

    def _repr_html_(self) -> str:
        return to_html(self._present)


def policy_result(
    population: Population, policy: Policy, outlook: Outlook, ways: Sequence[WayToPass], saved: str
) -> PolicyResult:
    """`saved` names the file that it was written to, if any."""
    written = f" was written to {saved}" if saved else " is ready"
    answer = (
        f"The policy {quoted(policy.id)}{written}.",
        minimum_sentence(outlook),
        *([] if outlook.chance is None else [chance_sentence(outlook.chance)]),
        *map(way_sentence, useful(ways)),
        *obstacles(population, policy),
    )
    notes = (
        *(
            f"Rule {at}. {rule.title_on(worded_for(population, rule))}: {rule.demand}."
            for at, rule in enumerate(policy.rules, 1)
        ),
        "The minimum comes from the groups' sizes and the overall rate: it gives no result away.",
        "The limits are customs, not law. Read the file, and add where each attribute comes from "
        "before anyone signs.",
    )
    warnings = tuple(str(each) for each in population.changes if each.is_warning and not each.doubt)
    said = Presentation(answer=answer, warnings=warnings, notes=notes)
    return PolicyResult(text=policy.text, **vars(outlook), _present=said)


def minimum_sentence(outlook: Outlook) -> str:
    lead = f"The minimum cell is {people(outlook.min_cell)}."
    if not outlook.uncleared:
        return f"{lead} Every group in this file is that large, so a pass would clear everyone."
    return (
        f"{lead} Even a pass would leave {percent(outlook.uncleared)} of the people uncleared: "
        "their group is smaller than that, has no other to be compared with, or is not known. A "
        "small group still blocks if it is surely behind and its figure is beyond the limit."
    )


def chance_sentence(chance: float) -> str:
    short = "" if chance >= GOOD_CHANCE else " That is too seldom to rely on."
    return (
        "With as many people in each group as this file has, a system that treats every group "
        f"alike would {chance_words(chance)}.{short}"
    )


def useful(ways: Sequence[WayToPass]) -> list[WayToPass]:
    return [way for way in ways if way.chance > _NO_CHANCE]


def way_sentence(way: WayToPass) -> str:
    return f"{way.title}: it would {chance_words(way.chance)}."


def obstacles(population: Population, policy: Policy) -> list[str]:
    """What keeps this very file from passing, whatever the sizes of its groups."""
    reasons = [doubt.reason for doubt in population.doubts if doubt.bars_pass]
    if population.roles.estimated or policy.estimated:
        reasons.append("Estimated groups can fail, but clearing them takes self-reported data.")
    return [f"As it stands, this file could not pass in full. {each}" for each in reasons]


def chance_words(chance: float) -> str:
    """A simulated chance, with no more precision than it has.

    >>> chance_words(0.437), chance_words(0.0), chance_words(1.0)
    ('pass about 44 times in 100', 'almost never pass', 'almost always pass')
    """
    if 0.01 < chance < 0.99:
        return f"pass about {counted(round(chance * 100), 'time')} in 100"
    return "almost never pass" if chance < 0.5 else "almost always pass"
