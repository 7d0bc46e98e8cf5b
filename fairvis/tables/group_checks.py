"""Checking that the protected columns make groups to compare, and what is in doubt about them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from fairvis.core.arrays import Floats
from fairvis.core.doubts import Withholds
from fairvis.core.errors import InputError
from fairvis.core.text import listed, quoted
from fairvis.tables import kinds, synonyms
from fairvis.tables.attributes import Attribute
from fairvis.tables.columns import as_categories, is_numeric
from fairvis.tables.file_doubts import FileDoubt, check_codes, doubting, settled
from fairvis.tables.hmda import hmda_unknowns, is_register
from fairvis.tables.limits import MAX_GROUPS
from fairvis.tables.population import Population
from fairvis.tables.published.groups import may_mean_everyone, means_everyone
from fairvis.tables.published.tallies import PEOPLE_WORDS
from fairvis.tables.spelling import key, words_in
from fairvis.tables.statuses import is_on_the_way
from fairvis.tables.table import Change
from fairvis.tables.tone import Tone, tone_of

# Merging a group that is under this share of the whole moves the rate by under a point.
_STRAY = 0.01
# A total holds half of the people who are counted, or nearly.
_HALF = 0.48
_WAY_OUT = "Choose a column that people share values in, such as sex or race."


def with_groups_checked(population: Population) -> Population:
    """The last step in reading people, after which only the doubts that bear on them remain."""
    check_codes(population.roles.checked)
    for name in population.roles.protected:
        _check_not_id(population, name)
        population = _without_hmda_unknowns(population, name)
        _check_groups(population.attribute(name))
    population = population.noting([*_same_groups(population), *_totals(population)])
    sizes = [size for each in population.protected for size in each.sizes.tolist()]
    changes = [settled(change, population.roles, sizes) for change in population.row_changes]
    return population.with_changes(changes)


def _check_not_id(population: Population, name: str) -> None:
    is_amount = name in population.roles.bands or name in population.ages
    if not is_amount and kinds.is_id(population.distinct(name)):
        raise InputError(
            f"{quoted(name)} looks like an id: it tells people apart instead of putting them in "
            f"groups. {_WAY_OUT}",
            option="protected",
        )


def _check_groups(attribute: Attribute) -> None:
    name, values = attribute.name, attribute.values
    if len(values) > MAX_GROUPS:
        raise InputError(
            f"{quoted(name)} has {len(values):,} different values, and the most that can be "
            f"compared is {MAX_GROUPS:,}. {_WAY_OUT}",
            option="protected",
        )
    if len(values) < 2:
        held = f"only one group, {quoted(values[0])}" if values else "no known groups"
        raise InputError(
            f"{quoted(name)} has {held}, so there is nobody to compare. Choose a column with at "
            "least two groups, or a file that includes the others.",
            option="protected",
        )


def _without_hmda_unknowns(population: Population, name: str) -> Population:
    roles = population.roles
    known = roles.known.get(name, ())
    codes = [c for c in hmda_unknowns(name, population.attribute(name).values) if c not in known]
    if not codes or not is_register(population.frame.columns):
        return population
    unknown = {**roles.unknown, name: (*roles.unknown.get(name, ()), *codes)}
    note = Change(
        f"{quoted(name)} is named and coded as in a US mortgage (HMDA) file, in which "
        f"{listed(codes, 'or')} means no answer. If it is a real group, mark it as known."
    )
    roles = replace(roles, unknown=unknown)
    left_out = population.left_out and replace(population.left_out, roles=roles)
    return replace(population, roles=roles, left_out=left_out).noting([note])


def _same_groups(population: Population) -> Iterator[Change]:
    for attribute in population.protected:
        name, sizes = attribute.name, attribute.sizes.tolist()
        if not (merges := synonyms.likely_merges(attribute.values, sizes)):
            continue
        text = f"{synonyms.merges_sentence(name, merges)} {synonyms.KEPT_APART}"
        change = Change(text, is_warning=True)
        size = dict(zip(map(key, attribute.values), sizes, strict=True))
        matters = any(
            synonyms.are_the_same(old, new)
            and min(both := (size[key(old)], size[key(new)])) >= _STRAY * sum(both)
            for old, new in merges.items()
        )
        yield doubting(change, FileDoubt.SAME_GROUPS, attributes=(name,)) if matters else change


def _totals(population: Population) -> Iterator[Change]:
    """Among rows that are each one person, a total adds one at most. Among counts it adds all."""
    roles, frame = population.roles, population.frame
    for name in roles.protected if roles.count is None else frame.columns:
        if name in roles.protected:
            values, sizes = population.attribute(name).values, population.attribute(name).sizes
        elif not is_numeric(frame[name]) and frame[name].nunique() <= MAX_GROUPS:
            seen = as_categories(frame[name])
            values, sizes = seen.values, seen.sizes(population.count)
        else:
            continue
        totals = [
            value
            for value, size in zip(values, sizes, strict=True)
            if means_everyone(value) or (size > _HALF * sizes.sum() and may_mean_everyone(value))
        ]
        if name == roles.prediction and roles.count is not None and not totals:
            totals = _first_stage(values, sizes, roles.positive)
        if 0 < len(totals) < len(values):
            text = (
                f"{quoted(name)} has a group called {listed(totals)}. If that adds up the others, "
                "people are counted twice: filter it out."
            )
            change = Change(text, is_warning=True)
            is_one_person = roles.count is None
            yield change if is_one_person else doubting(change, FileDoubt.TOTALS, Withholds.BOTH)


def _first_stage(values: Sequence[str], sizes: Floats, yes: Sequence[str]) -> list[str]:
    """The stage of a funnel, such as "Applied", that may count everyone in the later ones too."""
    if not len(sizes) or (first := values[int(sizes.argmax())]) in yes:
        return []
    is_stage = not PEOPLE_WORDS.isdisjoint(words_in(first)) or is_on_the_way(first)
    has_refusals = any(tone_of(value) is Tone.BAD for value in values)
    is_sum = 2 * sizes.max() == sizes.sum()
    is_funnel = is_sum if has_refusals else any(tone_of(value) is Tone.GOOD for value in yes)
    return [first] if is_stage and tone_of(first) is not Tone.BAD and is_funnel else []
