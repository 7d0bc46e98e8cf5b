"""What the Data checks page keeps in the workspace."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from fairvis.checks.checklist import fitting
from fairvis.checks.items import Givens, Item
from fairvis.tables.population import Population
from fairvis.views.jobs import Job


@dataclass(frozen=True)
class Checking:
    """`givens` were typed for the file `source`. The `job` holds for what it was `made_of`."""

    source: object = None
    givens: Givens = field(default_factory=Givens)
    job: Job[tuple[Item, ...]] | None = None
    made_of: tuple[object, ...] = ()
    opened: Mapping[str, bool] = field(default_factory=dict)

    def givens_for(self, source: object, population: Population) -> Givens:
        return fitting(self.givens, population) if source == self.source else Givens()
