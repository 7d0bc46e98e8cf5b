"""What the Policy page keeps in the workspace."""

from dataclasses import dataclass

from fairvis.governance.gate import GateRun
from fairvis.governance.policy import Policy
from fairvis.governance.presets import BLANK
from fairvis.tables.reading import Upload


@dataclass(frozen=True)
class PolicyWork:
    """The policy that is being written, and what goes with running its gate.

    `signed` is the latest signature: what it was for, in words, and its file.
    """

    policy: Policy = BLANK
    model_version: str = ""
    justifications: tuple[Upload, ...] = ()
    run: GateRun | None = None
    signed: tuple[str, Upload] | None = None
