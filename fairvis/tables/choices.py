"""The keyword arguments of the Python functions, which are also the command line's flags."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from os import PathLike
from typing import Any, TypedDict

from fairvis.core.errors import InputError
from fairvis.core.settings import POLICY_SETTINGS
from fairvis.core.slices import Slice
from fairvis.core.text import quoted
from fairvis.core.wording import Wording
from fairvis.tables.reading import Source
from fairvis.tables.recipe import Recipe
from fairvis.tables.spelling import did_you_mean, tidy

Value = str | int | float | bool
Values = Value | Sequence[Value]
Columns = str | Sequence[str]

_PARTS = ("reading", "cleaning", "roles", "settings")


class Choices(TypedDict, total=False):
    """Wherever a list is taken, a single item will do. docs/reference.md describes each choice."""

    use_case: str
    protected: Columns
    task: str
    prediction: str
    positive: Values
    negative: Values
    leave_out: Values
    score: str
    threshold: float
    selected: str
    not_selected: str
    selected_as: str
    query: str
    rank: str
    top: int
    speaker: str
    label: str
    label_positive: Values
    adverse: bool
    favourable: bool
    count: str
    weight: str
    feature: Columns
    ignore: Columns
    bands: Mapping[str, Sequence[float]]
    known: Mapping[str, Values]
    unknown: Mapping[str, Values]
    ordered: Mapping[str, Values]
    estimated: Mapping[str, Columns]
    as_of: str
    date_order: str
    where: Mapping[str, Values]
    id: str
    one_row_each: str
    checked: Columns

    rename: Mapping[str, Mapping[Value, str]]
    fold: Mapping[str, Columns]
    join_id: str
    join_sheet: str
    words: Mapping[str, str]

    reference: str | Mapping[str, Value]
    min_cell: int
    correction: str
    depth: int
    min_ratio: float
    max_gap: float
    max_harm_ratio: float

    sheet: str
    header_row: int
    separator: str
    encoding: str
    decimal: str
    visible_only: bool


class ModelOptions(TypedDict, total=False):
    """How a model is reached. docs/models.md describes each. None is ever saved."""

    model_type: Mapping[str, str]
    model_format: str
    model_batch: int
    model_rate: float
    model_timeout: float
    model_cache: str | PathLike[str]
    model_cases: str | PathLike[str]
    model_answers: str | PathLike[str] | Sequence[str | PathLike[str]]


class Inputs(Choices, ModelOptions, total=False):
    """Choices, and what is not saved with them: where the data is, and what counts it.

    `join` is a second table, and `choices` are saved ones to start from. `table` is a table of a
    database or of Spark. `engine`, "memory" or "duckdb", overrules the choice by a file's size.
    """

    join: Source
    choices: str | PathLike[str]
    table: str
    engine: str


def apply_choices(recipe: Recipe, choices: Mapping[str, Any]) -> Recipe:
    """The recipe with these choices in place of its own. None leaves a choice as it is."""
    for name in choices.keys() - Choices.__annotations__.keys():
        raise TypeError(
            f"There is no choice {name!r}.{did_you_mean(name, Choices.__annotations__)}"
        )
    given = {name: _normalised(name, value) for name, value in choices.items() if value is not None}
    given |= _direction(given)
    parts = {}
    for part in _PARTS:
        current = getattr(recipe, part)
        own = {field.name: given[field.name] for field in fields(current) if field.name in given}
        parts[part] = replace(current, **own)
    return replace(recipe, **parts, wording=given.get("words", recipe.wording))


def as_choices(recipe: Recipe) -> dict[str, Any]:
    """The choices that make this recipe out of an empty one."""
    choices: dict[str, Any] = {}
    for part in _PARTS:
        own, usual = getattr(recipe, part), getattr(Recipe(), part)
        choices |= {
            name: value
            for name, value in vars(own).items()
            if value != getattr(usual, name) and name not in POLICY_SETTINGS
        }
    if words := {name: phrase for name, phrase in vars(recipe.wording).items() if phrase}:
        choices["words"] = words
    return choices


def split_pair(text: str, option: str) -> tuple[str, str]:
    """COLUMN=VALUE, split at the first equals sign."""
    column, sign, value = text.partition("=")
    if not sign or not column:
        raise InputError(
            f"Write {quoted(text)} as COLUMN=VALUE, such as sex=Female.", option=option
        )
    return column, value


def slice_from_pairs(texts: Iterable[str], option: str) -> Slice:
    pairs = [split_pair(text, option) for text in texts]
    if len(dict(pairs)) < len(set(pairs)):
        raise InputError("Give each column one value: nobody has two at once.", option=option)
    return Slice(dict(pairs))


def as_slice(values: Mapping[str, Value]) -> Slice:
    return Slice({str(column): tidy(value) for column, value in values.items()})


def _direction(given: Mapping[str, Any]) -> dict[str, bool]:
    """Either word settles both, so that it overrules whichever was saved."""
    says_adverse = {
        bool(given[name]) == (name == "adverse")
        for name in ("adverse", "favourable")
        if name in given
    }
    if len(says_adverse) > 1:
        raise InputError(
            "Yes is either adverse or favourable. Say only one of the two.",
            option="adverse",
            other_option="favourable",
        )
    return next(({"adverse": each, "favourable": not each} for each in says_adverse), {})


def _normalised(name: str, value: Any) -> Any:
    kind = Choices.__annotations__[name]
    if name == "task" and value == "binary":
        return None
    if name == "reference":
        if isinstance(value, Mapping):
            return as_slice(value)
        return slice_from_pairs([value], name) if "=" in value else value
    if name == "bands":
        return {str(column): tuple(map(float, edges)) for column, edges in value.items()}
    if name == "words":
        if value.keys() - vars(Wording()).keys():
            raise InputError("Words are given for yes, no, true and false.", option="words")
        return Wording(**value)
    if name == "rename":
        return {
            str(c): {tidy(old): tidy(new) for old, new in each.items()} for c, each in value.items()
        }
    if kind == Mapping[str, Columns]:
        return {str(column): tuple(map(str, _listed(each))) for column, each in value.items()}
    if kind == Mapping[str, Values]:
        return {str(column): tuple(map(tidy, _listed(each))) for column, each in value.items()}
    if kind == Values:
        return tuple(map(tidy, _listed(value)))
    if kind == Columns:
        return tuple(map(str, _listed(value)))
    return str(value) if kind is str else value


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
