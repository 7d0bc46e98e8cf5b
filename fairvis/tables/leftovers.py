"""Answers about columns that a table does not have, as when a second file has been removed."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from fairvis.tables.recipe import Recipe
from fairvis.tables.spelling import key

_DEPENDENTS: dict[str, dict[str, Any]] = {
    "prediction": {"positive": (), "negative": (), "leave_out": ()},
    "score": {"threshold": None},
    "selected": {"not_selected": None, "selected_as": None},
    "label": {"label_positive": ()},
}


def missing_columns(recipe: Recipe, columns: Iterable[str]) -> list[str]:
    """The columns that the recipe names, and that neither exist nor can be made from these."""
    roles, cleaning = recipe.roles, recipe.cleaning
    present = set(map(key, columns))
    sources: list[str] = []
    for name, parts in {**cleaning.fold, **roles.estimated}.items():
        sources += parts
        if present.issuperset(map(key, parts)):
            present.add(key(name))
    named = [
        *roles.outcome_columns.values(),
        *(*roles.protected, *roles.feature, *roles.ignore),
        *(*roles.bands, *roles.known, *roles.unknown, *roles.where),
        *(*cleaning.rename, *cleaning.fold, *roles.estimated, *sources),
        *filter(None, [roles.id]),
    ]
    return [name for name in dict.fromkeys(named) if key(name) not in present]


def without_columns(recipe: Recipe, names: Iterable[str]) -> Recipe:
    """The recipe with every answer about these columns taken out."""
    gone, roles, cleaning = set(names), recipe.roles, recipe.cleaning
    for name in gone:
        roles = roles.without(name)
    for role, column in {**roles.outcome_columns, "id": roles.id}.items():
        if column in gone:
            cleared: dict[str, Any] = {role: None, **_DEPENDENTS.get(role, {})}
            roles = replace(roles, **cleared)
    cleaning = replace(
        cleaning,
        rename={name: each for name, each in cleaning.rename.items() if name not in gone},
        fold={name: each for name, each in cleaning.fold.items() if name not in gone},
    )
    return replace(recipe, roles=roles, cleaning=cleaning)
