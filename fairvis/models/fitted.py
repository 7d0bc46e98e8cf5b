"""A model set beside the decisions in a table, which it is said to have made."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import pandas as pd

from fairvis.core.arrays import Flags
from fairvis.core.progress import Progress, unwatched
from fairvis.models.check import checked
from fairvis.models.inputs import inputs_of
from fairvis.models.memory import Memory
from fairvis.models.model import Model
from fairvis.models.opening import open_model
from fairvis.tables.population import Population


@dataclass(frozen=True, eq=False)
class Fitted:
    """`decide` takes rows with the columns of `inputs`, and says which get the positive decision.

    `disagrees` is the number of people whom it gives another decision than the table does.
    """

    inputs: pd.DataFrame
    decide: Callable[[pd.DataFrame], Flags]
    disagrees: int


def read_model(given: object, population: Population, progress: Progress = unwatched) -> Fitted:
    """The hard decision that the roles make of a model's output."""
    if not isinstance(given, Model):
        given = open_model(given, population.roles).beside(population)
    model, inputs = checked(given, population, progress), inputs_of(population)
    inputs = inputs[model.columns_read(inputs)]

    def decide(rows: pd.DataFrame) -> Flags:
        # Mixtures of people are seldom seen twice, so they are kept only if they are costly.
        asked = replace(model, memory=Memory()) if model.adapter.is_local else model
        return asked.ask(rows, progress).is_yes

    differs = model.ask(inputs, progress).is_yes != (population.outcome % 2 == 1)
    return Fitted(inputs, decide, population.people_in(differs))
