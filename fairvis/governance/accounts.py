"""Reading back a gate's own account, to sign for its blocking cells or to see what has changed."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from fairvis.core.errors import InputError
from fairvis.core.findings import Verdict
from fairvis.core.plain import RESULT_FORMAT
from fairvis.core.slices import Slice
from fairvis.core.text import quoted
from fairvis.governance.policy import Policy
from fairvis.governance.policy_file import parse_policy
from fairvis.governance.revisions import change_note
from fairvis.governance.study import Study
from fairvis.governance.waivers import Cell, signed_as
from fairvis.tables.reading import Upload


@dataclass(frozen=True)
class Obstacle:
    cell: Cell
    verdict: Verdict
    summary: str


@dataclass(frozen=True, kw_only=True)
class Account:
    """`obstacles` are the blocking cells, the worst first, each once."""

    policy: Policy
    data_hash: str
    model_version: str
    time: datetime
    passed: bool
    summary: str
    policy_changed: str | None
    obstacles: tuple[Obstacle, ...]

    def change_since(self, study: Study) -> str | None:
        """The warning for a study of the same data under another policy. It is handed on."""
        if study.policy is None or study.provenance.data_hash != self.data_hash:
            return None
        if study.policy.hash == self.policy.hash:
            return self.policy_changed
        return change_note(study.policy, self.policy.text, self.time, self.passed)


def load_account(file: Upload) -> Account:
    try:
        document = json.loads(file.content)
        if document["format"] == RESULT_FORMAT:
            return account_of(document)
        why = "was written by a newer FairVis. Update this one"
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        why = "is not a gate's result, or is damaged. Choose the gate.json that the gate wrote"
    raise InputError(f"{quoted(file.name)} {why}.")


def account_of(document: Mapping[str, Any]) -> Account:
    gate = document["gate"]
    obstacles: dict[Cell, Obstacle] = {}
    for ruling in (ruling for ruling in gate["rulings"] if ruling["blocks"]):
        group = Slice({str(column): str(value) for column, value in ruling["slice"].items()})
        cell = Cell(str(ruling["check"]), str(ruling["metric"]), group)
        obstacles.setdefault(
            cell,
            Obstacle(
                cell,
                signed_as(Verdict(ruling["verdict"]), ruling["measure"] is not None),
                str(ruling["summary"]),
            ),
        )
    return Account(
        policy=parse_policy(gate["policy_text"], has_model=True),
        data_hash=str(document["provenance"]["data_hash"]),
        model_version=str(gate["model_version"]),
        time=datetime.fromisoformat(gate["time"]),
        passed=bool(document["passed"]),
        summary=str(gate["summary"]),
        policy_changed=gate["policy_changed"] and str(gate["policy_changed"]),
        obstacles=tuple(obstacles.values()),
    )
