"""What the dashboard keeps about a model, for one file."""

from dataclasses import dataclass, field, replace
from typing import Any

from fairvis.core.doubts import Doubt
from fairvis.models.connection import Connection
from fairvis.models.mediator import Receipt
from fairvis.models.scoring import Scored
from fairvis.models.what_if import Kept, Pair
from fairvis.tables.file_doubts import FileDoubt
from fairvis.tables.population import Population
from fairvis.tables.table import Change
from fairvis.views.jobs import Job

_OUTDATED = (
    "The model or its settings were changed after it made these decisions, so nothing can pass "
    "until everyone is scored again."
)
OUTDATED = Change(_OUTDATED, is_warning=True, doubt=Doubt(code="outdated_scores", reason=_OUTDATED))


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
    place: int = 0
    pair: Pair | None = None
    kept: tuple[Kept, ...] = ()
    jobs: dict[str, tuple[object, Job[Any]]] = field(default_factory=dict)
    scored_with: dict[Scored, object] = field(default_factory=dict)


def in_doubt(population: Population, changes: tuple[Change, ...]) -> Population:
    """The people with these changes, in the dashboard's words."""

    def worded(change: Change) -> Change:
        if change.doubt is None or change.doubt.code != FileDoubt.OTHER_MODEL:
            return change
        # A button settles it here, so its code means nothing to the reader.
        return replace(change, doubt=replace(change.doubt, reason=change.text))

    return population.with_changes(map(worded, changes))
