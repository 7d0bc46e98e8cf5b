"""Where a cut-off on an amount made the decision: what goes with the groups' difference in it."""

from dataclasses import replace

import numpy as np

from fairvis.core.arrays import Flags
from fairvis.core.findings import Estimate
from fairvis.explanations.bars import bars_of, parts_of
from fairvis.explanations.details import SecondStep
from fairvis.explanations.sides import Sides
from fairvis.explanations.surrogate import surrogate_study
from fairvis.tables.deciding import Bearing
from fairvis.tables.features import features_of
from fairvis.tables.population import Population


def second_step(population: Population, sides: Sides, column: str) -> SecondStep | None:
    """The same two groups' gap in the column's mean, shared out among the other features.

    None if the column is no amount, or a group has no values of it.
    """
    if (amounts := population.attribute(column).numbers) is None:
        return None
    is_known = ~np.isnan(amounts)
    own, other = (replace(side, rows=side.rows & is_known) for side in (sides.own, sides.other))
    if not own.rows.any() or not other.rows.any():
        return None
    weights = population.people_by_row * (1.0 if sides.weights is None else sides.weights)

    def mean(rows: Flags) -> float:
        return float(np.average(amounts[rows], weights=weights[rows]))

    in_amounts = replace(
        sides,
        own=replace(own, value=mean(own.rows)),
        other=replace(other, value=mean(other.rows)),
        eligible=sides.eligible & is_known,
        values=np.nan_to_num(amounts),
    )
    features = features_of(population)
    deciding = features.bearing(Bearing.CAUSE, Bearing.UNCLEAR)
    names = [name for name in features.explaining_names if name not in deciding]
    study = surrogate_study(population, in_amounts, names)
    parts = parts_of(study, bars_of(population, in_amounts, study))
    # What the group's own bar holds is only what the other columns leave over.
    intervals: dict[str, Estimate] = {
        name: part for name, part in parts.items() if name not in population.roles.protected
    }
    contributions = {name: part.value or 0.0 for name, part in intervals.items()}
    return SecondStep(
        column=column,
        value=in_amounts.own.value,
        reference_value=in_amounts.other.value,
        contributions=contributions,
        intervals=intervals,
        unexplained=in_amounts.gap - sum(contributions.values()),
    )
