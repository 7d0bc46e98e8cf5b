"""What the dashboard keeps about a model, for one file."""

from dataclasses import dataclass, field
from typing import Any

from fairvis.models.connection import Connection
from fairvis.models.mediator import Receipt
from fairvis.models.what_if import Kept, Pair
from fairvis.views.jobs import Job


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

    `explains` is whether Explain asks the model, if the user has said.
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
