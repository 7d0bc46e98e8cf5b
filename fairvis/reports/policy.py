"""A policy that was made from a preset: its minimum cell in words, and the result to return."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from fairvis.core.plain import RESULT_FORMAT
from fairvis.core.text import people, percent, quoted
from fairvis.governance.chance import GOOD_CHANCE, Remedy
from fairvis.governance.minimum import Outlook
from fairvis.governance.policy import Policy
from fairvis.reports.digest import Digest
from fairvis.reports.gate.words import chance_words
from fairvis.tables.population import Population

# A change that leaves no more chance than this is no way out.
_NO_CHANCE = 0.01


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
    _digest: Digest = field(compare=False)

    def to_dict(self) -> dict[str, Any]:
        """The document that the command line prints with --json."""
        own = {part: getattr(self, part) for part in ("text", "min_cell", "chance", "uncleared")}
        notes = [*self._digest.warnings, *self._digest.notes]
        return {
            "format": RESULT_FORMAT,
            "summary": " ".join(self._digest.answer),
            "notes": notes,
        } | own

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), allow_nan=False)

    def __repr__(self) -> str:
        return self._digest.to_text()

    def _repr_html_(self) -> str:
        return self._digest.to_html()


def policy_result(
    population: Population, policy: Policy, outlook: Outlook, ways: Sequence[Remedy], saved: str
) -> PolicyResult:
    """`saved` names the file that it was written to, if any."""
    written = f" was written to {saved}" if saved else " is ready"
    answer = (
        f"The policy {quoted(policy.id)}{written}.",
        minimum_sentence(outlook),
        *([] if outlook.chance is None else [chance_sentence(outlook.chance)]),
        *map(remedy_sentence, useful(ways)),
        *obstacles(population, policy),
    )
    notes = (
        *(f"Rule {at}. {rule.title}: {rule.demand}." for at, rule in enumerate(policy.rules, 1)),
        "The minimum comes from the groups' sizes and the overall rate: it gives no result away.",
        "The limits are customs, not law. Read the file, and add where each attribute comes from "
        "before anyone signs.",
    )
    warnings = tuple(str(each) for each in population.changes if each.is_warning and not each.doubt)
    return PolicyResult(
        text=policy.text, **vars(outlook), _digest=Digest(warnings, answer, (), notes)
    )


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


def useful(ways: Sequence[Remedy]) -> list[Remedy]:
    return [way for way in ways if way.chance > _NO_CHANCE]


def remedy_sentence(way: Remedy) -> str:
    return f"{way.title}: it would {chance_words(way.chance)}."


def obstacles(population: Population, policy: Policy) -> list[str]:
    """What keeps this very file from passing, whatever the sizes of its groups."""
    reasons = [doubt.reason for doubt in population.doubts if doubt.bars_pass]
    if population.roles.estimated or policy.estimated:
        reasons.append("Estimated groups can fail, but clearing them takes self-reported data.")
    return [f"As it stands, this file could not pass in full. {each}" for each in reasons]
