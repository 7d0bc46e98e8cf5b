"""The parts of a workspace: what each page keeps between visits."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from fairvis.analyses.hidden_groups.suggestions.overview import Selection
from fairvis.analyses.model_tests.what_if import Kept, WhatIfPair
from fairvis.core.findings import Doubt
from fairvis.core.slices import REST, Cluster, Reference, Subgroup
from fairvis.dashboard.jobs import Job
from fairvis.data.population import Population
from fairvis.data.reading.source import Upload
from fairvis.data.recipe import Recipe
from fairvis.data.samples import Sample
from fairvis.data.table import Change, is_checkable
from fairvis.documents.meeting.agenda import Agenda
from fairvis.documents.saved_audit.contents import SavedAudit, SavedFile
from fairvis.governance.gate import GateRun
from fairvis.governance.presets import BLANK
from fairvis.models.mediator import Receipt
from fairvis.models.opening import Connection
from fairvis.models.scoring import Scored
from fairvis.server.allowlist import DataLocation
from fairvis.study.policy import Policy, recipe_of

_OUTDATED = (
    "The model or its settings were changed after it made these decisions, so nothing can pass "
    "until everyone is scored again."
)
OUTDATED = Change(_OUTDATED, is_warning=True, doubt=Doubt(code="outdated_scores", reason=_OUTDATED))


@dataclass(frozen=True)
class Draft:
    """The files, and the choices made about them, at one moment. `policy` is the one in force."""

    source: Upload | Path | DataLocation | None = None
    second: Upload | None = None
    sample: Sample | None = None
    recipe: Recipe = field(default_factory=Recipe)
    policy: Policy | None = None
    scored: Scored | None = None

    def under(self, policy: Policy | None) -> "Draft":
        """With this policy in force, or with none and the usual limits."""
        if policy is not None:
            roles = recipe_of(policy, self.recipe).roles
            own = replace(self.recipe, roles=roles).following(self.recipe)
            file = replace(self.recipe, wording=own.wording)
            return replace(self, policy=policy, recipe=recipe_of(policy, file))
        settings = replace(self.recipe.settings, limits=None)
        return replace(self, policy=None, recipe=replace(self.recipe, settings=settings))

    def within_its_policy(self) -> "Draft":
        """Choices that depart from a policy take it out of force: no result may claim it."""
        return self if self == self.under(self.policy) else self.under(None)


@dataclass(frozen=True)
class Target:
    """A gap to explain."""

    subgroup: Subgroup
    reference: Reference | Cluster = REST


@dataclass
class Focus:
    """What is being looked at. It points into one population, and is reset with it.

    `pinned` is the user's own choice. Without one, Explore pins the worst unless `is_unpinned`.
    `colour_by` is the feature that colours its marks, in place of their verdicts.
    """

    metric: str | None = None
    clusters: int | None = None
    pinned: Subgroup | None = None
    target: Target | None = None
    selection: Selection | None = None
    min_size: int = 1
    shows_list: bool = False
    shows_similar: bool = False
    is_unpinned: bool = False
    colour_by: str | None = None


@dataclass
class MeetingWork:
    """The agenda of one audit. It is changed in place, and tells `on_change`."""

    agenda: Agenda = field(default_factory=Agenda)
    on_change: Callable[[], None] | None = field(default=None, repr=False, compare=False)

    def __setattr__(self, name: str, value: object) -> None:
        super().__setattr__(name, value)
        if name != "on_change" and self.on_change is not None:
            self.on_change()


@dataclass(frozen=True)
class EndpointForm:
    """As it was last sent, without the token. An address may hold a secret too."""

    address: str = field(default="", repr=False)
    form: str | None = None
    batch: int | None = None
    rate: float | None = None
    timeout: float | None = None


@dataclass(frozen=True, eq=False)
class ModelWork:
    """`source` is the data that all this belongs to. `jobs` holds each with what it was begun for.

    `explains` is whether Explain asks the model, if the user has said. `scored_with` holds the
    model and settings that made each set of decisions, since Undo can bring an earlier one back.
    """

    source: object = None
    connection: Connection | None = None
    way: str = "file"
    endpoint: EndpointForm = field(default_factory=EndpointForm)
    receipt: tuple[str, Receipt] | None = None
    explains: bool | None = None
    # Whether Alternatives trains copies of it, where it can.
    retrains: bool = True
    place: int = 0
    pair: WhatIfPair | None = None
    kept: tuple[Kept, ...] = ()
    # On Model tests: the open part and the first example pair shown. On Two versions: a model.
    part: str = "tests"
    first_pair: int = 0
    second: tuple[str, Connection, bool] | None = None
    jobs: dict[str, tuple[object, Job[Any]]] = field(default_factory=dict)
    scored_with: dict[Scored, object] = field(default_factory=dict)


def in_doubt(population: Population, changes: tuple[Change, ...]) -> Population:
    """The people with these changes, in the dashboard's words."""

    def worded(change: Change) -> Change:
        if change.doubt is None or not is_checkable(change.doubt):
            return change
        # A button settles it here, so its code means nothing to the reader.
        return replace(change, doubt=replace(change.doubt, reason=change.text))

    return population.with_changes(map(worded, changes))


@dataclass(frozen=True)
class PolicyWork:
    """The policy that is being written, and what goes with running its gate.

    `signed` are all the justifications that were signed here, attached or not. `replaced` is the
    policy that a loaded file took the place of.
    """

    policy: Policy = BLANK
    model_version: str = ""
    justifications: tuple[Upload, ...] = ()
    run: GateRun | None = None
    signed: tuple[Upload, ...] = ()
    replaced: Policy | None = None


@dataclass(frozen=True, eq=False)
class AnalysisRun:
    """One run of an analysis with these `options`, which may still be going on.

    `made_of` holds those of the people, the model and the settings that its result rests on.
    """

    made_of: tuple[object, ...]
    options: Mapping[str, Any]
    job: Job[Any]

    def holds_for(self, now: tuple[object, ...]) -> bool:
        return self.job.result is not None and all(each in now for each in self.made_of)


@dataclass(frozen=True, kw_only=True)
class AuditedData:
    """Which data an audit is of, without any of it. It is stored under these names.

    `place` and `table` say where it lay, without secrets; the hash of a place is empty until it has
    been worked out. `imported` names the .fairvis file that the audit came from.
    """

    files: tuple[SavedFile, ...] = ()
    sample: str | None = None
    place: str | None = None
    table: str | None = None
    imported: str | None = None
    was_scored: bool = False
    had_outdated_scores: bool = False


@dataclass(frozen=True, eq=False)
class Received:
    """An audit's reports and slides as they were saved. `source` is its data, if that is here."""

    name: str
    audit: SavedAudit
    source: object = None

    @property
    def day(self) -> str:
        saved = self.audit.saved.astimezone()
        return f"{saved.day} {saved:%B %Y}"

    @property
    def as_saved(self) -> str:
        """What to say wherever its stored results are shown."""
        said = f"The results are as they were saved on {self.day}."
        return said + (
            " Without the rows, they cannot be checked here." if self.source is None else ""
        )
