"""The one way from a source and a recipe to the people in an audit.

data → opened → file ─┬→ combined → table → population
          second file ┘
"""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, Self, TypeVar, cast

from fairvis.core.errors import InputError
from fairvis.core.text import quoted
from fairvis.data.cleaning import combine, rename_values
from fairvis.data.engines.choosing import BeyondEngineError, Data, Opened, Stamp, open_data
from fairvis.data.population import Population
from fairvis.data.prepare import prepare
from fairvis.data.reading import read_table
from fairvis.data.reading.interchange import as_pandas, with_array_roles
from fairvis.data.reading.source import ReadOptions, Source, Upload, load
from fairvis.data.recipe import CHOICE_OPTIONS, Inputs, Recipe, apply_choices, load_recipe
from fairvis.data.table import Change, DataTable
from fairvis.data.whole import offer_in_full

T = TypeVar("T")
# After a table's path, this and a hash say that no other content will do.
PINNED = "#sha256:"


class AddedColumn(Protocol):
    """A column made elsewhere, such as a model's decisions. It fits one `reading` of the file."""

    @property
    def reading(self) -> ReadOptions | None: ...

    def added_to(self, table: DataTable) -> DataTable: ...


def table_at(named: str) -> Upload:
    """The file that `area_table` or `surname_table` names."""
    path, _, digest = named.partition(PINNED)
    file = load(path)
    if not hashlib.sha256(file.content).hexdigest().startswith(digest):
        raise InputError(f"{quoted(file.name)} has changed since it was chosen. Name it anew.")
    return file


@dataclass(frozen=True, eq=False)
class Loader:
    """Reads some data by a recipe. Each step is taken when it is first needed, and is kept.

    `table_name` is a table of a database or of Spark, and `engine` overrules the choice by size.
    Of data that stays in an engine, `file`, `combined` and `table` are only a sample.
    `open_table` fetches the user's own tables of surnames and areas, by what the roles call them.
    """

    data: Data = field(repr=False)
    recipe: Recipe = field(default_factory=Recipe)
    second: Source | None = field(default=None, repr=False)
    table_name: str | None = None
    engine: str | None = None
    added: AddedColumn | None = field(default=None, repr=False)
    open_table: Callable[[str], Upload] = field(default=table_at, repr=False)
    # Step → its inputs and its result.
    _steps: dict[str, tuple[tuple[object, ...], Any]] = field(default_factory=dict, repr=False)

    def revised(self, **changes: Any) -> Self:
        """A loader of the same data, which repeats only the steps that these changes touch."""
        if all(getattr(self, name) is value for name, value in changes.items()):
            return self
        return replace(self, **changes, _steps=dict(self._steps))

    def in_memory(self, *changes: Change) -> Self:
        """A loader that fetches every row from the engine. `changes` tell the user why."""
        if not (opened := self.opened()).is_large:
            return self
        fetching = replace(opened, is_for_memory=True, changes=changes)
        return replace(self, _steps={"opened": (self._steps["opened"][0], fetching)})

    @property
    def stamp(self) -> Stamp | None:
        """The state of the files when they were opened, if they have been."""
        return self.opened().stamp if "opened" in self._steps else None

    def opened(self) -> Opened:
        return self._step(
            "opened", open_data, self.data, self.recipe.reading, self.table_name, self.engine
        )

    def file(self) -> DataTable:
        """The first file, as it was read."""
        return self._step("file", Opened.first_look, self.opened())

    def second_file(self) -> DataTable | None:
        """The table to join: a second file, or another sheet of the first."""
        sheet = self.recipe.cleaning.join_sheet
        if self.second is not None:
            return self._step("second", _read_second, self.second, sheet)
        if sheet is None:
            return None
        if self.opened().engine is not None:
            raise InputError("Only a workbook has a second sheet.", option="join_sheet")
        return self._step("second", _read_second, self.data, sheet)

    def combined(self) -> DataTable:
        """Every column, with its values as they were typed."""
        first, second = self.file(), self.second_file()
        cleaning = replace(self.recipe.cleaning, rename={})
        id = None if second is None else self.recipe.roles.id
        table = self._step("combined", combine, first, second, cleaning, id)
        if self.added is None or self.added.reading != self.recipe.reading:
            return table
        return self._step("added", type(self.added).added_to, self.added, table)

    def table(self) -> DataTable:
        """Every column, with its values renamed. Where race is estimated, names are taken out."""
        table = self._step("table", rename_values, self.combined(), self.recipe.cleaning)
        if (roles := self.recipe.roles).surname is None:
            return table
        from fairvis.data.bisg import tables
        from fairvis.data.bisg.table import with_race

        roles.check_race()
        own = (
            self._own_table("surname_table", tables.own_surnames),
            self._own_table("area_table", tables.own_areas),
        )
        return self._step("race", with_race, table, roles.surname, roles.area, roles.id, *own)

    def _own_table(self, role: str, read: Callable[[Upload], T]) -> T | None:
        if (named := getattr(self.recipe.roles, role)) is None:
            return None
        try:
            return self._step(role, lambda name: read(self.open_table(name)), named)
        except InputError as error:
            raise InputError(str(error), option=role) from None

    def population(self) -> Population:
        recipe, opened = self.recipe, self.opened()
        if not opened.is_large:
            return self._step("population", prepare, self.table(), recipe.roles, recipe.wording)
        inputs = opened, self.second, self.added, recipe.cleaning, recipe.roles, recipe.wording
        return self._step("population", lambda *_: self._counted(), *inputs)

    def following(self, recipe: Recipe) -> Self:
        """The same rows, tidied and given roles by another recipe. They are not read again."""
        if not self.opened().is_large:
            self.file()
        if recipe.reading != self.recipe.reading:
            recipe = replace(recipe, reading=self.recipe.reading)
        return self.revised(recipe=recipe)

    def people(self, recipe: Recipe) -> Population:
        return self.following(recipe).population()

    def _counted(self) -> Population:
        """By the engine or, where a file is beyond it, in memory."""
        opened = self.opened()
        try:
            people = opened.count(self.recipe, has_second=self.second is not None)
        except BeyondEngineError as error:
            if opened.engine is None or opened.engine.stream is None:
                raise
            return self.in_memory(error.as_change()).population()
        is_local = opened.engine is not None and opened.engine.stream is not None
        if is_local and self.recipe.roles.task is not None:
            offer_in_full(people, self._fetched)
        return people

    def _fetched(self) -> Population | None:
        """Every row of a large file, or None if memory cannot hold them."""
        try:
            return self.in_memory().population()
        except InputError:
            return None
        finally:
            if self.stamp is not None:
                self.stamp.check()

    def _step(self, name: str, compute: Callable[..., T], *inputs: object) -> T:
        known = self._steps.get(name)
        if known is None or known[0] != inputs:
            made = compute(*inputs)
            # Another thread may have finished first. Its result stands, because later steps and
            # the pages know a result by its identity.
            known = self._steps.get(name)
            if known is None or known[0] != inputs:
                known = self._steps[name] = inputs, made
        return cast(T, known[1])


def loader_of(data: Data, inputs: Inputs, recipe: Recipe | None = None) -> Loader:
    """The loader that a function's keywords describe. A `recipe` takes the place of theirs."""
    recipe = recipe or recipe_from(inputs)
    second = None if inputs.get("join") is None else as_pandas(inputs["join"])
    return Loader(as_pandas(data), recipe, second, inputs.get("table"), inputs.get("engine"))


def with_arrays_named(data: Data, inputs: Inputs) -> tuple[Data, Inputs]:
    """Any frame as a pandas one, with a column for each role that was given as an array."""
    data, named = with_array_roles(data, inputs)
    return data, cast(Inputs, named)


def recipe_from(inputs: Inputs) -> Recipe:
    """The saved choices, if there are any, overruled by the others."""
    saved = inputs.get("choices")
    recipe = Recipe() if saved is None else load_recipe(load(saved).content)
    unsaved = Inputs.__annotations__.keys() - CHOICE_OPTIONS.keys()
    given = {name: value for name, value in inputs.items() if name not in unsaved}
    return apply_choices(recipe, given).following(recipe)


def _read_second(source: Source, sheet: str | None) -> DataTable:
    try:
        return read_table(source, ReadOptions(sheet=sheet))
    except InputError as error:
        is_sheet = error.option == "sheet"
        raise InputError(
            f"In the second file: {error}",
            option="join_sheet" if is_sheet else "join",
            choices=error.choices if is_sheet else (),
        ) from error
