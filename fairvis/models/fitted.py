"""A model set beside the decisions in a table, which it is said to have made."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairvis.core.arrays import Flags
from fairvis.core.progress import Progress, unwatched
from fairvis.core.text import people, percent
from fairvis.models.inputs import inputs_of
from fairvis.models.memory import Memory
from fairvis.models.model import Model
from fairvis.models.opening import open_model
from fairvis.tables.population import Population
from fairvis.tables.sampling import SEED
from fairvis.tables.table import Change

# A model that gives more of the people another decision than the table does is another model.
MOST_DISAGREEMENT = 0.02

# How many rows a model is tried on. An endpoint may charge for each.
_TRIED_HERE, _TRIED_AWAY = 50_000, 200


@dataclass(frozen=True, eq=False)
class Fitted:
    """`decide` takes rows with the columns of `inputs`, and says which get the positive decision.

    `disagrees` is the number of people whom it gives another decision than the table does.
    """

    inputs: pd.DataFrame
    decide: Callable[[pd.DataFrame], Flags]
    disagrees: int


@dataclass(frozen=True)
class Agreement:
    """Of the people `asked`, how many the model gives the table's own decision."""

    asked: int
    same: int

    @property
    def is_doubtful(self) -> bool:
        return self.asked - self.same > MOST_DISAGREEMENT * self.asked

    @property
    def count_sentence(self) -> str:
        return (
            f"The model gives the file's own decision to {self.same:,} of the "
            f"{people(self.asked)} tried ({percent(self.same / self.asked)})."
        )

    @property
    def sentence(self) -> str:
        doubt = " Check that this is the model, and the cut-off, that made those decisions."
        return self.count_sentence + doubt * self.is_doubtful


def read_model(given: object, population: Population, progress: Progress = unwatched) -> Fitted:
    """The hard decision that the roles make of a model's output."""
    if isinstance(given, Model):
        model = given
    else:
        model = open_model(given, population.roles).beside(population)
    inputs, recorded = inputs_of(population), population.outcome % 2 == 1
    inputs = model.read_by_it(inputs)

    def fitted(each: Model) -> Fitted:
        def decide(rows: pd.DataFrame) -> Flags:
            # Mixtures of people are seldom seen twice, so they are kept only if they are costly.
            asked = replace(each, memory=Memory()) if each.adapter.is_local else each
            return asked.ask(rows, progress).is_yes

        differs = each.ask(inputs, progress).is_yes != recorded
        return Fitted(inputs, decide, population.people_in(differs))

    return min(map(fitted, _readings(model, population)), key=lambda each: each.disagrees)


def agreement_of(model: Model, population: Population, progress: Progress = unwatched) -> Agreement:
    """Try the model on some of the table's rows, picked at random."""
    most = _TRIED_HERE if model.adapter.is_local else _TRIED_AWAY
    inputs = inputs_of(population)
    rows = np.random.default_rng(SEED).permutation(len(inputs))[:most]
    is_same = model.ask(inputs.iloc[rows], progress).is_yes == (population.outcome[rows] % 2 == 1)
    count = population.people_by_row[rows]
    return Agreement(max(round(count.sum()), 1), round(count[is_same].sum()))


def with_agreement(model: Model, population: Population, progress: Progress) -> Population:
    """The same people, with a note on whether their decisions are this model's."""
    if not model.is_interactive:
        return population
    model = model.beside(population)
    agreement = agreement_of(model, population, progress)
    said = f"The file's own decisions were audited, not new ones. {agreement.sentence}"
    return population.noting(
        [Change(said, is_warning=agreement.is_doubtful), *map(Change, model.notes)]
    )


def _readings(model: Model, population: Population) -> Iterator[Model]:
    """A table's score can be any class's probability, and only its decisions say which."""
    yield model
    classes = model.memory.classes
    if population.roles.score is not None and not model.meaning.positive and len(classes) > 1:
        yield from (replace(model, meaning=replace(model.meaning, positive=(c,))) for c in classes)
