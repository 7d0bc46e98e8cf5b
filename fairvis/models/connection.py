"""A model that stays connected while its user changes her mind about the roles."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from fairvis.core.roles import Roles
from fairvis.models.adapter import Adapter
from fairvis.models.files import open_file
from fairvis.models.meaning import meaning_of
from fairvis.models.memory import Memory
from fairvis.models.model import Model
from fairvis.tables.population import Population
from fairvis.tables.reading.source import load
from fairvis.tables.samples import Sample


@dataclass(frozen=True, eq=False)
class Connection:
    """`positive` and `threshold` are the model's own, where they differ from the table's.

    `difference` says why a sample's model does not quite give the sample's decisions.
    """

    adapt: Callable[[Roles], Adapter]
    positive: str = ""
    threshold: float | None = None
    difference: str = ""
    _memories: dict[tuple[str, ...], Memory] = field(default_factory=dict)

    def model(self, roles: Roles, population: Population | None) -> Model:
        if self.threshold is not None:
            roles = replace(roles, threshold=self.threshold)
        if self.positive:
            roles, population = replace(roles, positive=(self.positive,)), None
        adapter = self.adapt(roles)
        memory = self._memories.setdefault(adapter.variant, Memory())
        model = Model(adapter, meaning_of(roles, population), memory)
        model.may_have_changed()
        return model

    def through(self, adapt: Callable[[Roles], Adapter]) -> "Connection":
        """The same model and answers, with another token or at another pace."""
        return replace(self, adapt=adapt)


def sample_connection(sample: Sample | None) -> Connection | None:
    if sample is None or sample.model_path is None:
        return None
    return Connection(open_file(load(sample.model_path)), difference=sample.about_model)
