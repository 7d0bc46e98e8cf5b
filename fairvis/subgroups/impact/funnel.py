"""A hiring funnel, stage by stage. Each stage's rate is among the people who reached it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairvis.core.arrays import Floats, Ints
from fairvis.core.errors import InputError
from fairvis.core.outcomes import Outcome
from fairvis.core.settings import Settings
from fairvis.core.slices import Slice
from fairvis.core.text import people, quoted
from fairvis.counts.cells import Cells
from fairvis.counts.counting import count
from fairvis.counts.tally import Tally
from fairvis.metrics.catalogue import SELECTION_RATE
from fairvis.metrics.metric import Share
from fairvis.metrics.rates import Rates, rates_from
from fairvis.metrics.rules import rules_in_force
from fairvis.subgroups.compare import compare_family
from fairvis.subgroups.details import GroupFinding
from fairvis.subgroups.groups import Grouping, families, with_table_reference
from fairvis.subgroups.impact import stages as reading
from fairvis.subgroups.impact.reading import Load, check_head_counts, with_undecided
from fairvis.subgroups.impact.stages import MOST_STAGES, PASSED, STOPPED, UNDECIDED, Step
from fairvis.tables.attributes import UNKNOWN
from fairvis.tables.census import Counted
from fairvis.tables.population import Population
from fairvis.tables.recipe import Recipe
from fairvis.tables.spelling import key


@dataclass(frozen=True)
class Stage:
    """Of the people who `reached` a stage and had a result there, so many `passed`."""

    name: str
    reached: int
    passed: int
    groupings: dict[Grouping, list[GroupFinding]]

    @property
    def findings(self) -> list[GroupFinding]:
        return [finding for found in self.groupings.values() for finding in found]


@dataclass(frozen=True)
class Funnel:
    stages: tuple[Stage, ...]
    notes: tuple[str, ...]


def funnel_of(population: Population, recipe: Recipe, load: Load, stages: Sequence[str]) -> Funnel:
    """Groups are judged as in the audit, and the correction covers every stage.

    People with no final decision are counted too, at the stages where they have a result.
    """
    population.need_yes_no("A funnel")
    check_head_counts(population.roles, "A funnel")
    if not 2 <= len(set(map(key, stages))) == len(stages) <= MOST_STAGES:
        raise InputError(
            f"A funnel has from 2 to {MOST_STAGES} stages. Give each once, in order.",
            option="stages",
        )
    one = reading.column_of_stages(population, stages)
    first = one or reading.split_stage(population, stages[0])[0]
    everyone = with_undecided(population, recipe, load, population.roles.prediction or first)
    if one is None:
        steps = [reading.step_of_column(population, everyone, stage) for stage in stages]
    else:
        steps = reading.steps_in_one_column(everyone, one, stages, population.roles.leave_out)
    settings = with_table_reference(population, recipe.settings)
    return _walk(everyone, steps, replace(settings, looks=settings.looks * len(steps)))


def _walk(everyone: Population, steps: Sequence[Step], settings: Settings) -> Funnel:
    grouped = [list(family) for family in families(everyone, settings.depth)]
    settings = replace(settings, risk_share=settings.risk_share / len(grouped))
    groupings = [(), *(names for family in grouped for names in family)]
    columns = list(dict.fromkeys(step.column for step in steps))
    blocks = [[*columns, *map(everyone.attribute, names)] for names in groupings]
    counts = dict(zip(groupings, count(everyone, blocks), strict=True))

    def results(counted: Counted) -> Ints:
        return np.array([s.results[counted.codes[:, columns.index(s.column)]] for s in steps])

    def outcomes(names: Grouping, place: int) -> Floats:
        """For each counted combination, the moments of those who stopped here and who passed."""
        said, sizes = results(counts[names]), _sizes(everyone, counts[names])
        reached = (said[:place] == PASSED).all(axis=0)
        sides = (reached & (said[place] == each) for each in (STOPPED, PASSED))
        return np.stack([sizes * side[:, np.newaxis] for side in sides], axis=2)

    stages = []
    for place, step in enumerate(steps):
        yes, either = {Outcome.YES}, {Outcome.YES, Outcome.NO}
        metric = _Passing(
            SELECTION_RATE, yes, among=either, event=f"got through {quoted(step.name)}"
        )
        found: dict[Grouping, list[GroupFinding]] = {}
        for family in grouped:
            cells = [
                _cells(everyone, each, counts[each].codes[:, len(columns) :], outcomes(each, place))
                for each in family
            ]
            rules = [rules_in_force(everyone, settings, len(x)).get(metric.name) for x in family]
            found |= zip(family, compare_family(cells, metric, settings, rules), strict=True)
        stopped, passed = map(round, outcomes((), place)[:, 0].sum(axis=0).tolist())
        stages.append(Stage(step.name, stopped + passed, passed, found))
    notes = _notes(steps, results(counts[()]), Tally(counts[()].sums).people)
    return Funnel(tuple(stages), tuple(notes))


class _Passing(Share):
    """A share of tallies that hold `_sizes`."""

    def from_sums(self, sums: Floats) -> Rates:
        top, bottom = self.sides(sums)
        people = bottom[:, -1] if top.shape[1] > 1 else None
        return replace(rates_from(top[:, :3], bottom[:, :3]), people=people)


def _sizes(everyone: Population, counted: Counted) -> Floats:
    """The rows. A person's several rows are taken to fare alike at each stage, so then come the
    moments of one row with all their weight, and last the people.
    """
    sums: Floats = counted.sums.sum(axis=2)
    measures = everyone.measures
    if measures.persons is None:
        return sums[:, :1]
    own = measures.of_persons
    return sums[:, [0, 0, own[measures.persons.cross_place], own[0]]]


def _cells(everyone: Population, names: Grouping, codes: Ints, outcomes: Floats) -> Cells:
    is_known = (codes != UNKNOWN).all(axis=1)
    groups, into = np.unique(codes[is_known], axis=0, return_inverse=True)
    sums = np.zeros((int(is_known.sum()), outcomes.shape[1], len(Outcome)))
    sums[:, :, [Outcome.NO, Outcome.YES]] = outcomes[is_known]
    tally = Tally(sums).merged(into.ravel(), len(groups))
    slices = tuple(
        Slice({c: everyone.attribute(c).values[code] for c, code in zip(names, row, strict=True)})
        for row in groups.tolist()
    )
    return Cells(slices, tally, tally.total() - tally)


def _notes(steps: Sequence[Step], results: Ints, sizes: Floats) -> Iterator[str]:
    yield from filter(None, (step.note for step in steps))
    for place, step in enumerate(steps):
        reached = (results[:place] == PASSED).all(axis=0)
        if waiting := sizes[reached & (results[place] == UNDECIDED)].sum():
            yield (
                f"Not counted from {quoted(step.name)} onward: {people(waiting)} with no result "
                "there, such as a blank or a withdrawal."
            )
        if skipping := sizes[~reached & (results[place] == PASSED)].sum():
            yield (
                f"Not counted at {quoted(step.name)}: {people(skipping)} who passed it without "
                "passing every earlier stage. Check the order of the stages."
            )
