"""Which columns describe people, which of those to audit, and which columns identify them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from fairvis.core.roles import Roles
from fairvis.core.text import joined
from fairvis.data import hmda, kinds
from fairvis.data.bands import AGE_EDGES, QUANTILE_BANDS
from fairvis.data.cleaning import id_texts, without_leading_zeros
from fairvis.data.columns import as_categories, is_numeric, spread_over
from fairvis.data.folding import NONE_OF_THESE, group_names, one_hot_offers, ticks
from fairvis.data.limits import MAX_SUBGROUPS
from fairvis.data.phrases import AFFIRMATIVE, NEGATIVE
from fairvis.data.recipe import Recipe
from fairvis.data.role_hints.traits import (
    ColumnSample,
    ProtectedTrait,
    TraitConfidence,
    holds_adults,
    stem_trait,
    trait_of,
    traits_in,
)
from fairvis.data.spelling import key, stray_stops, without_country, words_in

_ROWS_LOOKED_AT = 20_000
# Traits that one question may cover together, so that one column can restate another.
_RELATED = ({"race", "ethnicity"}, {"sex", "gender identity"}, {"nationality", "citizenship"})
# A headline takes the attributes in their order.
_FIRST = {"race": 0, "sex": 1, "ethnicity": 2, "age": 3, "disability": 4}
_ASKED_AS_YES_OR_NO = ("disability", "veteran status", "pregnancy")
_MISPLACED = 0.01


@dataclass(frozen=True)
class Offer:
    """An attribute to audit: a column, or `parts` folded into one, with its groups' names."""

    name: str
    parts: tuple[str, ...] = ()
    rename: dict[str, str] = field(default_factory=dict)
    unknown: tuple[str, ...] = ()
    bands: tuple[float, ...] = ()

    @property
    def columns(self) -> tuple[str, ...]:
        return self.parts or (self.name,)


def suggest_people(frame: pd.DataFrame, *, can_fold: bool = True) -> dict[str, Any]:
    """Keyword choices that audit each trait once."""
    offers = _within_the_limit(frame, people_offers(frame, can_fold=can_fold))
    choices = _choices([_without_stray_stops(frame, offer) for offer in offers])
    return {name: choice for name, choice in choices.items() if choice or name == "protected"}


def describes_people(frame: pd.DataFrame) -> frozenset[str]:
    """Every column of a trait, with restatements, one-hot parts and other people's traits."""
    found = _traits(frame)
    parts = (name for each in _one_hot_sets(frame).values() for name in each)
    return frozenset((*(each.column.name for each in found), *parts))


def people_offers(
    frame: pd.DataFrame, audited: Collection[str] = (), *, can_fold: bool = True
) -> list[Offer]:
    """The best column, or set of flags, for each trait that no column in `audited` records.

    Columns that are counted in an engine cannot be folded, and get one flag for each trait.
    """
    found = _traits(frame)
    by_trait: dict[tuple[str, bool], list[ProtectedTrait]] = defaultdict(list)
    for each in sorted(found, key=lambda each: _preference(each, audited)):
        if each.claim is not TraitConfidence.SOMEONE_ELSE:
            by_trait[each.trait, "victim" in words_in(each.column.name)].append(each)
    chosen = [best for each in by_trait.values() for best in list(filter(_has_groups, each))[:1]]
    whole = {each.trait for each in chosen if not each.column.is_flag}
    sets = {
        trait: parts
        for trait, parts in (_flag_sets(by_trait) | _one_hot_sets(frame)).items()
        if can_fold and trait not in whole and set(parts).isdisjoint(audited)
    }
    offers = [_folded(frame, trait, parts, found) for trait, parts in sets.items()]
    taken = {*audited, *(name for parts in sets.values() for name in parts)}
    offers += [
        (can_fold and _several_races(frame, each)) or _single(frame, each)
        for each in chosen
        if each.column.name not in taken
        and each.trait not in sets
        and not _is_restated(each, chosen, audited)
    ]
    if can_fold:
        settled = {each.trait for each in chosen} | sets.keys()
        lone = (each[0] for (trait, _), each in by_trait.items() if trait not in settled)
        offers += [
            Offer(name, (name,), {name: each.groups[0], NONE_OF_THESE: each.groups[1]})
            for each in lone
            if each.groups and _is_ticked(each.column) and (name := each.column.name) not in taken
        ]
    traits = {each.column.name: each.trait for each in found}
    traits |= {name: trait for trait, parts in sets.items() for name in parts}
    return sorted(offers, key=lambda offer: _FIRST.get(traits[offer.columns[0]], len(_FIRST)))


def with_offers(recipe: Recipe, offers: Sequence[Offer]) -> Recipe:
    """The recipe with these attributes audited too. The user's own names for groups stand."""
    roles, cleaning, added = recipe.roles, recipe.cleaning, _choices(offers)
    for part in (part for offer in offers for part in offer.parts):
        roles = roles.without(part)
    protected = tuple(dict.fromkeys((*roles.protected, *added["protected"])))
    return replace(
        recipe,
        roles=replace(
            roles,
            protected=protected,
            unknown={**added["unknown"], **roles.unknown},
            bands={**added["bands"], **roles.bands},
        ),
        cleaning=replace(
            cleaning,
            fold={**cleaning.fold, **added["fold"]},
            rename={**added["rename"], **cleaning.rename},
        ),
    )


def unaudited_columns(frame: pd.DataFrame, roles: Roles) -> tuple[str, ...]:
    """The columns of each trait that the roles leave out, going by a sample of the rows."""
    outcomes = set(roles.outcome_columns.values())
    some = _some_rows(frame[[name for name in frame.columns if name not in outcomes]])
    others = (name for name in some.columns if name not in roles.protected)
    if not any(trait_of(ColumnSample(some[name])) or stem_trait(name) for name in others):
        return ()
    return tuple(name for offer in people_offers(some, roles.protected) for name in offer.columns)


def better_names(frame: pd.DataFrame, name: str) -> dict[str, str]:
    """Names for the groups of one column, if it holds codes, a flag or a form's long labels."""
    found = trait_of(ColumnSample(_some_rows(frame[[name]])[name]))
    return {} if found is None else _single(frame, found).rename


def suggest_ids(first: pd.DataFrame, second: pd.DataFrame) -> tuple[str, str] | None:
    """The id column of each table: the two that share the most ids, if that is at least half."""
    own, theirs = (
        {
            name: set(without_leading_zeros(id_texts(frame[name])).dropna())
            for name in frame.columns
            if kinds.is_id(frame[name])
        }
        for frame in (first, second)
    )
    shared = {
        (name, other): count
        for name, ids in own.items()
        for other, other_ids in theirs.items()
        if 2 * (count := len(ids & other_ids)) >= min(len(ids), len(other_ids))
    }
    return max(shared, key=shared.__getitem__, default=None)


def _without_stray_stops(frame: pd.DataFrame, offer: Offer) -> Offer:
    """The offer with "Men." renamed to whatever "Men" is called."""
    if offer.parts or is_numeric(frame[offer.name]):
        return offer
    strays = stray_stops(as_categories(frame[offer.name]).values)
    merged = {stray: offer.rename.get(value, value) for stray, value in strays.items()}
    return replace(offer, rename={**offer.rename, **merged})


def _choices(offers: Sequence[Offer]) -> dict[str, Any]:
    return {
        "protected": tuple(offer.name for offer in offers),
        "fold": {offer.name: offer.parts for offer in offers if offer.parts},
        "rename": {offer.name: offer.rename for offer in offers if offer.rename},
        "unknown": {offer.name: offer.unknown for offer in offers if offer.unknown},
        "bands": {offer.name: offer.bands for offer in offers if offer.bands},
    }


def _within_the_limit(frame: pd.DataFrame, offers: Sequence[Offer]) -> list[Offer]:
    """Without those that have the most groups, if crossing each pair could make too many."""
    some = _some_rows(frame)
    sizes = {offer.name: len(offer.parts) or _group_count(some[offer.name]) for offer in offers}
    while sum(min(a * b, len(frame)) for a, b in combinations(sizes.values(), 2)) > MAX_SUBGROUPS:
        del sizes[max(sizes, key=sizes.__getitem__)]
    return [offer for offer in offers if offer.name in sizes]


def _group_count(cells: pd.Series) -> int:
    found = trait_of(ColumnSample(cells))
    return QUANTILE_BANDS if found is None or found.trait == "age" else len(found.column.answers)


def _some_rows(frame: pd.DataFrame) -> pd.DataFrame:
    return spread_over(frame, _ROWS_LOOKED_AT)


def _traits(frame: pd.DataFrame) -> list[ProtectedTrait]:
    return traits_in(_some_rows(frame))


def _preference(each: ProtectedTrait, audited: Collection[str]) -> tuple[object, ...]:
    """Among columns of one trait: the fullest, with words rather than codes, plainly named."""
    column, words = each.column, words_in(each.column.name)
    place = filed.place if (filed := hmda.hmda_field(column.name)) else 1
    is_coded = each.trait != "age" and all(value.isdigit() for value in column.answers)
    return (
        column.name not in audited or each.claim is TraitConfidence.COMPANION,
        each.claim is TraitConfidence.COMPANION or place > 1,
        bool(column.cells.isna().mean() > 0.5),
        column.is_flag,
        each.claim,
        "derived" not in words,
        "self" not in words,
        is_coded,
        len(words),
    )


def _has_groups(each: ProtectedTrait) -> bool:
    column = each.column
    unknown = hmda.hmda_unknowns(column.name, list(column.answers))
    if column.answers:
        return len(column.answers) - len(unknown) > 1
    return each.trait == "age"


def _is_ticked(column: ColumnSample) -> bool:
    """Whether it says yes, and is otherwise blank."""
    return all(key(v) in AFFIRMATIVE for v in column.answers) and bool(column.cells.isna().any())


def _several_races(frame: pd.DataFrame, each: ProtectedTrait) -> Offer | None:
    """A register's five columns of race as one, if the first alone would misplace many people."""
    name = each.column.name
    parts = hmda.race_columns(name, list(frame.columns))
    some = _some_rows(frame[list(parts)])
    races = hmda.combined_race(some) if len(parts) > 1 else None
    if races is None or (first := hmda.combined_race(some[[name]])) is None:
        return None
    return Offer(name, parts) if (races != first).mean() >= _MISPLACED else None


def _is_restated(
    each: ProtectedTrait, chosen: Sequence[ProtectedTrait], audited: Collection[str]
) -> bool:
    """Whether another column tells all that this one does, as race may tell who is Hispanic."""
    for other in chosen:
        if {each.trait, other.trait} not in _RELATED or not _determines(other, each):
            continue
        is_first = other.column.name in audited or chosen.index(other) < chosen.index(each)
        if is_first or not _determines(each, other):
            return each.groups is None or other.groups is None
    return False


def _determines(one: ProtectedTrait, other: ProtectedTrait) -> bool:
    codes = [as_categories(each.column.cells).codes for each in (one, other)]
    pairs = pd.DataFrame({"one": codes[0], "other": codes[1]}).drop_duplicates()
    # In a short table of counts, any column may determine any other by chance.
    return bool(pairs["one"].is_unique) and len(codes[0]) > 5 * len(pairs)


def _one_hot_sets(frame: pd.DataFrame) -> dict[str, tuple[str, ...]]:
    """Trait → the columns that share its name, such as `race_White` and `race_Other`."""
    some = _some_rows(frame)
    stems = {name: trait for name in some.columns if (trait := stem_trait(name))}
    offers = one_hot_offers(some[list(stems)])
    return {stems[parts[0]]: parts for parts in offers.values()}


def _flag_sets(
    by_trait: dict[tuple[str, bool], list[ProtectedTrait]],
) -> dict[str, tuple[str, ...]]:
    """Trait → the flags that few people have two of, such as `black`, `hispan` and `white`."""
    flags = {
        trait: [each for each in rivals if each.groups and each.claim is TraitConfidence.NAME]
        for (trait, is_victim), rivals in by_trait.items()
        if not is_victim
    }
    sets = {}
    for trait, own in flags.items():
        # `black` is also `minority`, and `disabled` says nothing new beside `disability`.
        named = {each.groups: each for each in reversed(own) if each.groups}
        own = [e for groups, e in named.items() if groups[0] not in ("Minority", "Not White")]
        hispanic = flags.get("ethnicity", [])[:1] if trait == "race" and own else []
        if hispanic and _overlap([*own, *hispanic]) == _overlap(own):
            own += hispanic
        if len(own) > 1 and _overlap(own) <= 0.25:
            sets[trait] = tuple(each.column.name for each in own)
    return sets


def _overlap(flags: Sequence[ProtectedTrait]) -> float:
    """The share of people who have more than one."""
    marks = [marked for each in flags if (marked := ticks(each.column.cells)) is not None]
    return float((np.nansum(marks, axis=0) > 1).mean())


def _single(frame: pd.DataFrame, each: ProtectedTrait) -> Offer:
    name = each.column.name
    if each.trait == "age" and not each.column.is_flag:
        is_unbanded = not kinds.is_age(name) and holds_adults(each.column)
        return Offer(name, bands=AGE_EDGES if is_unbanded and is_numeric(frame[name]) else ())
    values = as_categories(frame[name]).values
    if hmda.is_register(frame.columns) and (labels := hmda.hmda_labels(name, values)):
        return Offer(name, rename=labels)
    # "Disability Yes" reads well as it is.
    if each.trait in _ASKED_AS_YES_OR_NO and len(words_in(name)) <= 2 and "yes" in map(key, values):
        return Offer(name)
    return Offer(name, rename=dict(_clean_names(values, each)))


def _clean_names(values: Sequence[str], each: ProtectedTrait) -> Iterator[tuple[str, str]]:
    for value in values:
        if each.groups and key(value) in AFFIRMATIVE | NEGATIVE:
            yield value, each.groups[key(value) in NEGATIVE]
        elif (bare := without_country(value)) != value:
            yield value, bare


def _folded(
    frame: pd.DataFrame, trait: str, parts: Sequence[str], found: Sequence[ProtectedTrait]
) -> Offer:
    parts = tuple(name for name in frame.columns if name in parts)
    name = trait if trait not in frame else f"{trait} (combined)"
    yes = {each.column.name: each.groups[0] for each in found if each.groups}
    marks = np.column_stack([each for part in parts if (each := ticks(frame[part])) is not None])
    alone = marks[np.nansum(marks, axis=1) == 1]
    names = {
        old: yes.get(part, old)
        for part, old, column in zip(parts, group_names(parts), alone.T, strict=True)
        if (column == 1).any()
    }
    rename = {old: new for old, new in names.items() if old != new}
    if not (marks.sum(axis=1) == 0).any():
        return Offer(name, parts, rename)
    if {"Male", "Female"} <= set(names.values()):
        return Offer(name, parts, rename, (NONE_OF_THESE,))
    rest = f"Neither {joined(names.values(), 'nor')}" if len(names) == 2 else f"Other {trait}"
    return Offer(name, parts, rename | {NONE_OF_THESE: rest})
