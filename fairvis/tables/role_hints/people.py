"""Which columns describe people, which of those to audit, and which columns identify them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from fairvis.core.text import joined
from fairvis.tables import hmda, kinds
from fairvis.tables.columns import as_categories
from fairvis.tables.folding import NONE_OF_THESE, group_names, one_hot_offers, ticks
from fairvis.tables.joining import id_texts, without_leading_zeros
from fairvis.tables.phrases import AFFIRMATIVE, NEGATIVE
from fairvis.tables.role_hints.traits import Claim, Column, Trait, stem_trait, trait_of
from fairvis.tables.spelling import key, words_in

_ROWS_LOOKED_AT = 20_000
# Traits that one question may cover together, so that one column can restate another.
_RELATED = ({"race", "ethnicity"}, {"sex", "gender identity"}, {"nationality", "citizenship"})
_ASKED_AS_YES_OR_NO = ("disability", "veteran status", "pregnancy")
_COUNTRY = re.compile(r"\.? ?\((United States of America|United Kingdom|Canada|Australia)\)")


@dataclass(frozen=True)
class Offer:
    """An attribute to audit: a column, or `parts` folded into one, with its groups' names."""

    name: str
    parts: tuple[str, ...] = ()
    rename: dict[str, str] = field(default_factory=dict)
    unknown: tuple[str, ...] = ()

    @property
    def columns(self) -> tuple[str, ...]:
        return self.parts or (self.name,)


def suggest_people(frame: pd.DataFrame, audited: Collection[str] = ()) -> dict[str, Any]:
    """Keyword choices that audit each trait once, leaving out those of the columns `audited`."""
    offers = people_offers(frame, audited)
    choices = {
        "protected": tuple(offer.name for offer in offers),
        "fold": {offer.name: offer.parts for offer in offers if offer.parts},
        "rename": {offer.name: offer.rename for offer in offers if offer.rename},
        "unknown": {offer.name: offer.unknown for offer in offers if offer.unknown},
    }
    return {name: choice for name, choice in choices.items() if choice or name == "protected"}


def describes_people(frame: pd.DataFrame) -> frozenset[str]:
    """Every column of a trait, with restatements, one-hot parts and other people's traits."""
    found = _traits(frame)
    parts = (name for each in _one_hot_sets(frame).values() for name in each)
    return frozenset((*(each.column.name for each in found), *parts))


def people_offers(frame: pd.DataFrame, audited: Collection[str] = ()) -> list[Offer]:
    """The best column, or set of flags, for each trait that no column in `audited` records."""
    found = _traits(frame)
    by_trait: dict[tuple[str, bool], list[Trait]] = defaultdict(list)
    for each in sorted(found, key=lambda each: _preference(each, audited)):
        if each.claim is not Claim.SOMEONE_ELSE:
            by_trait[each.trait, "victim" in words_in(each.column.name)].append(each)
    sets = _flag_sets(by_trait) | _one_hot_sets(frame)
    offers: dict[str, Offer] = {}
    chosen = [
        best
        for rivals in by_trait.values()
        if (best := next((each for each in rivals if _can_be_compared(each, sets)), None))
    ]
    for best in chosen:
        name = best.column.name
        if name in audited or _is_restated(best, chosen, audited):
            continue
        trait = next((trait for trait, parts in sets.items() if name in parts), None)
        offer = _single(frame, best) if trait is None else _folded(frame, trait, sets[trait], found)
        offers[offer.name] = offer
    whole = {each.trait for each in chosen if each.groups is None}
    for trait, parts in sets.items():
        offer = _folded(frame, trait, parts, found)
        if trait not in whole and not set(parts) & set(audited):
            offers.setdefault(offer.name, offer)
    place = {name: at for at, name in enumerate(frame.columns)}
    return sorted(offers.values(), key=lambda offer: place[offer.columns[0]])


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


def _some_rows(frame: pd.DataFrame) -> pd.DataFrame:
    """Drawn by lot, since every tenth row of a file that alternates men and women is a man."""
    if len(frame) <= _ROWS_LOOKED_AT:
        return frame
    rows = np.random.default_rng(0).choice(len(frame), _ROWS_LOOKED_AT, replace=False)
    return frame.iloc[np.sort(rows)]


def _traits(frame: pd.DataFrame) -> list[Trait]:
    some = _some_rows(frame)
    return [found for name in some.columns if (found := trait_of(Column(some[name])))]


def _preference(each: Trait, audited: Collection[str]) -> tuple[object, ...]:
    """Among columns of one trait: the fullest, with words rather than codes, plainly named."""
    column, words = each.column, words_in(each.column.name)
    place = field.place if (field := hmda.hmda_field(column.name)) else 1
    is_coded = each.trait != "age" and all(value.isdigit() for value in column.answers)
    return (
        column.name not in audited,
        each.claim is Claim.COMPANION or place > 1,
        bool(column.cells.isna().mean() > 0.5),
        column.is_flag,
        each.claim,
        "derived" not in words,
        is_coded,
        len(words),
    )


def _can_be_compared(each: Trait, sets: dict[str, tuple[str, ...]]) -> bool:
    column = each.column
    if any(column.name in parts for parts in sets.values()):
        return True
    unknown = hmda.hmda_unknowns(column.name, list(column.answers))
    if column.answers:
        return len(column.answers) - len(unknown) > 1
    return each.trait == "age"


def _is_restated(each: Trait, chosen: Sequence[Trait], audited: Collection[str]) -> bool:
    """Whether another column tells all that this one does, as race may tell who is Hispanic."""
    for other in chosen:
        if {each.trait, other.trait} not in _RELATED or not _determines(other, each):
            continue
        is_first = other.column.name in audited or chosen.index(other) < chosen.index(each)
        if is_first or not _determines(each, other):
            return each.groups is None or other.groups is None
    return False


def _determines(one: Trait, other: Trait) -> bool:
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


def _flag_sets(by_trait: dict[tuple[str, bool], list[Trait]]) -> dict[str, tuple[str, ...]]:
    """Trait → the flags that few people have two of, such as `black`, `hispan` and `white`."""
    flags = {
        trait: [each for each in rivals if each.groups and each.claim is Claim.NAME]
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


def _overlap(flags: Sequence[Trait]) -> float:
    """The share of people who have more than one."""
    marks = [marked for each in flags if (marked := ticks(each.column.cells)) is not None]
    return float((np.nansum(marks, axis=0) > 1).mean())


def _single(frame: pd.DataFrame, each: Trait) -> Offer:
    name = each.column.name
    if each.trait == "age" and not each.column.is_flag:
        return Offer(name)
    values = as_categories(frame[name]).values
    if hmda.is_register(frame.columns) and (labels := hmda.hmda_labels(name, values)):
        return Offer(name, rename=labels)
    # "Disability Yes" reads well as it is.
    if each.trait in _ASKED_AS_YES_OR_NO and len(words_in(name)) <= 2 and "yes" in map(key, values):
        return Offer(name)
    return Offer(name, rename=dict(_clean_names(values, each)))


def _clean_names(values: Sequence[str], each: Trait) -> Iterator[tuple[str, str]]:
    for value in values:
        if each.groups and key(value) in AFFIRMATIVE | NEGATIVE:
            yield value, each.groups[key(value) in NEGATIVE]
        elif _COUNTRY.search(value) and (bare := _COUNTRY.sub("", value)):
            yield value, bare


def _folded(frame: pd.DataFrame, trait: str, parts: Sequence[str], found: Sequence[Trait]) -> Offer:
    parts = tuple(name for name in frame.columns if name in parts)
    name = trait if trait not in frame else f"{trait} (combined)"
    yes = {each.column.name: each.groups[0] for each in found if each.groups}
    marks = np.column_stack([ticks(frame[part]) for part in parts])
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


def protected_among(columns: Sequence[Any]) -> tuple[str, ...]:
    return suggest_protected(pd.DataFrame({c.name: c.cells for c in columns}))


def suggest_protected(frame: pd.DataFrame) -> tuple[str, ...]:
    return tuple(offer.name for offer in people_offers(frame) if not offer.parts)
