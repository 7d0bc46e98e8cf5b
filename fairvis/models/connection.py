"""A model that stays connected while its user changes her mind about the roles."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from fairvis.core.roles import Roles
from fairvis.models.adapter import Adapter
from fairvis.models.column_types import named_types
from fairvis.models.feed import Feed
from fairvis.models.files import open_file
from fairvis.models.meaning import meaning_of
from fairvis.models.memory import Memory
from fairvis.models.model import Model
from fairvis.models.opening import with_stored_types
from fairvis.tables.population import Population
from fairvis.tables.reading.source import load
from fairvis.tables.samples import Sample


@dataclass(frozen=True, eq=False)
class Connection:
    """`positive` and `threshold` are the model's own, where they differ from the table's.

    `types` are those that the user gave its columns.
    """

    adapt: Callable[[Roles], Adapter]
    positive: str = ""
    threshold: float | None = None
    types: Mapping[str, str] = field(default_factory=dict)
    _memories: dict[tuple[str, ...], Memory] = field(default_factory=dict)

    def model(self, roles: Roles, population: Population | None, data: object = None) -> Model:
        if self.threshold is not None:
            roles = replace(roles, threshold=self.threshold)
        if self.positive:
            roles = replace(roles, positive=(self.positive,))
        adapter, feed = self.adapt(roles), Feed(order=roles.feature, chosen=named_types(self.types))
        if population is not None:
            feed = feed.beside(population, adapter.inputs)
        # Rows are remembered by their names and values, and a model may go by their order.
        order = roles.feature if adapter.columns is None and adapter.is_interactive else ()
        memory = self._memories.setdefault((*adapter.variant, *order), Memory())
        meaning = meaning_of(roles, None if self.positive else population)
        model = with_stored_types(Model(adapter, meaning, memory, feed=feed), data)
        model.may_have_changed()
        return model

    def through(self, adapt: Callable[[Roles], Adapter]) -> "Connection":
        """The same model and answers, with another token or at another pace."""
        return replace(self, adapt=adapt)


def sample_connection(sample: Sample | None) -> Connection | None:
    if sample is None or sample.model_path is None:
        return None
    return Connection(open_file(load(sample.model_path)))
