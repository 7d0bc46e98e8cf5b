"""Ages from birth dates."""

from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd

from fairvis.core.arrays import Floats
from fairvis.core.roles import Roles
from fairvis.core.text import counted, quoted
from fairvis.tables import dates
from fairvis.tables.columns import people_in
from fairvis.tables.population import Population
from fairvis.tables.table import Change


def with_ages(population: Population) -> Population:
    for name in population.roles.protected:
        if dates.is_date(population.distinct(name).values):
            population = _with_ages(population, name)
    return population


def _with_ages(population: Population, name: str) -> Population:
    frame = population.frame.copy(deep=False)
    frame[name], changes = read_ages(frame[name], population.roles)
    originals = {name: population.frame[name], **population.originals}
    aged = replace(population, frame=frame, ages=population.ages | {name}, originals=originals)
    if (absent := population.left_out) is not None:
        # Read with the others, which tell whether the day or the month comes first.
        ages, _ = read_ages(pd.concat([population.frame[name], absent.frame[name]]), absent.roles)
        theirs = absent.frame.copy(deep=False)
        theirs[name] = ages[len(frame) :]
        aged = replace(aged, left_out=replace(absent, frame=theirs, ages=aged.ages))
    return aged.noting(changes)


def read_ages(
    column: pd.Series, roles: Roles, times: Floats | None = None
) -> tuple[Floats, list[Change]]:
    """`times` is how many rows of the file each cell stands for, if not one."""
    name = quoted(column.name)
    on = date.today() if roles.as_of is None else dates.parse_day(roles.as_of, "as_of")
    ages = dates.ages(column, on, roles.date_order)
    text = f"{name} was read as birth dates, and turned into ages on {on.isoformat()}."
    changes = [Change(text)]
    if unread := people_in(is_unread := np.isnan(ages) & column.notna().to_numpy(), times):
        text = f"{name} holds no possible birth date in {counted(unread, 'row')}."
        changes.append(Change.at(text, unread, column.index[is_unread], is_warning=True))
    return ages, changes
