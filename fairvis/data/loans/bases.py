"""The prohibited bases of a review: each one's groups, and its control group."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from fairvis.core.arrays import Flags, Ints
from fairvis.core.errors import InputError
from fairvis.core.slices import Slice, exact_value_label
from fairvis.core.text import listed, quoted
from fairvis.data import hmda, kinds
from fairvis.data.folding import ticks
from fairvis.data.loans import controls
from fairvis.data.loans.headers import has, named, plain
from fairvis.data.population import Population
from fairvis.data.spelling import key, means_withheld

RACE_AND_ETHNICITY, AGE = "race and ethnicity", "age"
HISPANIC, NON_HISPANIC_WHITE, JOINT = "Hispanic or Latino", "Non-Hispanic White", "Joint"
_OWN = r"(?:(?:primary )?(?:applicant|borrower|app) )?{0}(?: name)?(?: 1)?|{0} of applicant.*"
_CO = r"co ?(?:applicant|borrower|app) {0}(?: name)?(?: 1)?|{0} of co ?applicant.*"
_WORDS = {"race": "race", "ethnicity": "(?:ethnicity|hispanic)", "sex": "(?:sex|gender)"}


@dataclass(frozen=True, eq=False, kw_only=True)
class Basis:
    """`codes` gives each of the population's rows its place in `groups`, or -1 for unknown.

    `name` is for reading, as are the groups' `labels`, and `columns` are those that it was read
    from. `control` is a place in `groups`, and so is each of `apart`: joint applications, which
    are shown, but are never the control nor mixed into another group. `left_out` counts the people
    of no group, by reason. If it `is_estimated`, a row is the part of a person that is in a group.
    """

    name: str
    columns: tuple[str, ...]
    codes: Ints
    groups: tuple[Slice, ...]
    labels: tuple[str, ...]
    control: int
    apart: tuple[int, ...] = ()
    is_estimated: bool = False
    left_out: Mapping[str, int] = field(default_factory=dict)

    @property
    def compared(self) -> tuple[int, ...]:
        """The prohibited basis groups: all but the control and those kept apart."""
        return tuple(at for at in range(len(self.groups)) if at not in (self.control, *self.apart))


@dataclass(frozen=True, eq=False)
class _Column:
    """A column's groups in words. Two codes may share a name, as HMDA's subgroups do."""

    name: str
    trait: str | None
    codes: Ints
    names: tuple[str, ...]

    @property
    def words(self) -> pd.Series:
        """Each row's group, which is None where it is unknown."""
        known = [None if means_withheld(name) else name for name in self.names]
        return pd.Series(np.array([*known, None], dtype=object)[self.codes], dtype=object)


def bases_of(population: Population, control: Sequence[str] = ()) -> tuple[Basis, ...]:
    """A basis for race and ethnicity together, and one for each other protected attribute.

    Each of `control` is a group, or COLUMN=GROUP, to use in place of the customary one. A basis
    with nobody to compare is left out.
    """
    columns = [_column(population, name) for name in population.roles.protected]
    race, ethnicity = (
        next((each for each in columns if each.trait == trait), None)
        for trait in ("race", "ethnicity")
    )
    found: list[Basis | None] = []
    for each in columns:
        if each in (race, ethnicity) and (both := _both(population, race, ethnicity)):
            is_first = each is (race or ethnicity)
            found.append(_race_and_ethnicity(population, *both) if is_first else None)
        elif each.trait == AGE or kinds.is_age(each.name) or each.name in population.ages:
            if not any(basis and basis.name == AGE for basis in found):
                found.append(_age(population, each.name) or _single(population, each))
        else:
            found.append(_single(population, each))
    bases = [each for each in found if each is not None and each.compared]
    for typed in control:
        bases = _with_control(bases, typed)
    return tuple(bases)


def _column(population: Population, name: str) -> _Column:
    attribute = population.attribute(name)
    trait, names = controls.trait_and_names(attribute)
    return _Column(name, trait, attribute.codes, names)


def _beside(population: Population, trait: str, *patterns: str) -> _Column | None:
    """A column of the trait, whether or not it is audited."""
    name = named(population.frame.columns, *(each.format(_WORDS[trait]) for each in patterns))
    return None if name is None else _column(population, name)


def _both(
    population: Population, race: _Column | None, ethnicity: _Column | None
) -> tuple[_Column, _Column] | None:
    """The columns of race and of ethnicity, if the file has both and they can be put together."""
    race = race or _beside(population, "race", "derived {0}", _OWN)
    ethnicity = ethnicity or _beside(population, "ethnicity", "derived {0}", _OWN)
    if race is None or ethnicity is None or not population.is_joint([race.name, ethnicity.name]):
        return None
    if not {race.name, ethnicity.name}.isdisjoint(population.roles.estimated):
        return None
    is_read = any(map(controls.is_white, race.names)) and any(
        map(controls.is_not_hispanic, ethnicity.names)
    )
    return (race, ethnicity) if is_read else None


def _with_co_applicant(population: Population, own: _Column) -> tuple[pd.Series, tuple[str, ...]]:
    """Each row's group, and the columns that it is from.

    As in HMDA's derived fields, it is joint if just one of two applicants is in the control group.
    """
    words, control = own.words, controls.customary_control(own.trait, own.names)
    if control is None or has(own.name, "derived|co") or own.name in population.roles.estimated:
        return words, (own.name,)
    other = _beside(population, str(own.trait), _CO)
    theirs = controls.customary_control(own.trait, other.names) if other else None
    if other is None or theirs is None:
        return words, (own.name,)
    second = other.words
    differs = (words == own.names[control]) != (second == other.names[theirs])
    return words.mask(differs & words.notna() & second.notna(), JOINT), (own.name, other.name)


def _race_and_ethnicity(population: Population, race: _Column, ethnicity: _Column) -> Basis | None:
    """Hispanic applicants of any race are one group. The control is known to be not Hispanic."""
    races, race_columns = _with_co_applicant(population, race)
    origins, origin_columns = _with_co_applicant(population, ethnicity)
    is_white = races.isin([name for name in race.names if controls.is_white(name)])
    is_hispanic = origins.isin([n for n in ethnicity.names if controls.is_hispanic(n)])
    is_hispanic |= races.isin([name for name in race.names if controls.is_hispanic(name)])
    is_not = origins.isin([name for name in ethnicity.names if controls.is_not_hispanic(name)])
    is_joint = origins.isin([JOINT, *filter(hmda.is_joint, ethnicity.names)])
    words = (
        races.mask(is_white, None)
        .mask(is_white & is_not, NON_HISPANIC_WHITE)
        .mask(is_joint & (is_white | races.isna()), JOINT)
        .mask(is_hispanic, HISPANIC)
    )
    is_unsure = (is_white & words.isna()).to_numpy()
    return _basis(
        population,
        RACE_AND_ETHNICITY,
        RACE_AND_ETHNICITY,
        (*race_columns, *origin_columns),
        words,
        NON_HISPANIC_WHITE,
        {"White, and not known to be Hispanic or not": is_unsure},
    )


def _single(population: Population, column: _Column) -> Basis | None:
    words, columns = _with_co_applicant(population, column)
    control = controls.customary_control(column.trait, column.names)
    is_usual = column.trait in _WORDS and not has(column.name, "co")
    return _basis(
        population,
        str(column.trait) if is_usual else plain(column.name),
        column.name,
        columns,
        words,
        None if control is None else column.names[control],
        {},
        column.names,
    )


def _age(population: Population, name: str) -> Basis | None:
    """Applicants of 62 and over against the others, if the file can tell them apart."""
    attribute, frame = population.attribute(name), population.frame
    sides = [controls.side_of_62(str(value)) for value in attribute.distinct.values.tolist()]
    side = np.array(sides)[attribute.distinct.of_row]
    side = np.where(attribute.codes < 0, np.nan, side)
    flag = named(frame.columns, r"(applicant |borrower )?(age )?(above|over) 62|(age )?62 plus")
    if flag is not None and (marks := ticks(frame[flag])) is not None:
        side = np.where(np.isnan(marks), side, marks)
    if not ((side == 0).any() and (side == 1).any()):
        return None
    names = (f"under {controls.ELDERLY}", f"{controls.ELDERLY} and over")
    places = np.select([side == 0, side == 1], [0, 1], -1)
    words = pd.Series(np.array([*names, None], dtype=object)[places], dtype=object)
    columns = tuple(dict.fromkeys(filter(None, (name, flag))))
    straddles = {f"the age band takes in both sides of {controls.ELDERLY}": side == 0.5}
    return _basis(population, AGE, AGE, columns, words, names[0], straddles, names)


def _basis(
    population: Population,
    name: str,
    attribute: str,
    columns: tuple[str, ...],
    words: pd.Series,
    control: str | None,
    reasons: Mapping[str, Flags],
    order: Sequence[str] = (),
) -> Basis | None:
    """`words` is each row's group. Failing the `control`, the largest group is the control."""
    seen = set(words.dropna().unique())
    names = [each for each in dict.fromkeys([*order, *sorted(seen)]) if each in seen]
    names.sort(key=hmda.is_joint)
    apart = tuple(at for at, each in enumerate(names) if hmda.is_joint(each))
    if len(apart) == len(names):
        return None
    codes = pd.Index(names, dtype=object).get_indexer(pd.Index(words, dtype=object))
    sizes = np.bincount(codes + 1, population.count, len(names) + 1)[
        1 : len(names) - len(apart) + 1
    ]
    rest = codes < 0
    for rows in reasons.values():
        rest = rest & ~rows
    counts = {f"{name} is not known": rest, **reasons}
    return Basis(
        name=name,
        columns=columns,
        codes=codes,
        groups=tuple(Slice({attribute: each}) for each in names),
        labels=tuple(
            "Joint applications" if at in apart else _label(name, each)
            for at, each in enumerate(names)
        ),
        control=names.index(control) if control in names else int(sizes.argmax()),
        apart=apart,
        is_estimated=attribute in population.roles.estimated,
        left_out={why: n for why, rows in counts.items() if (n := population.people_in(rows))},
    )


def _label(basis: str, group: str) -> str:
    label = group if "race" in group else exact_value_label(basis, group)
    return label[:1].upper() + label[1:]


def _with_control(bases: list[Basis], typed: str) -> list[Basis]:
    column, _, value = typed.rpartition("=")

    def matches() -> Iterator[tuple[Basis, int]]:
        for basis in bases:
            if column and key(column) not in map(key, (basis.name, *basis.columns)):
                continue
            for at, group in enumerate(basis.groups):
                if key(value) in map(key, (basis.labels[at], *group.values())):
                    yield basis, at

    if (match := next(matches(), None)) is None:
        groups = [b.labels[at] for b in bases for at in (b.control, *b.compared)]
        raise InputError(
            f"There is no group {quoted(typed)}. Choose the control group from "
            f"{listed(groups, 'or', most=20)}.",
            option="control",
            choices=groups,
        )
    basis, at = match
    if at in basis.apart:
        raise InputError(
            "Joint applications are of two kinds of people at once, so they cannot be the control "
            "group. Choose another.",
            option="control",
        )
    return [replace(each, control=at) if each is basis else each for each in bases]
