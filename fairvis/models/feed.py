"""From the rows that FairVis works on to the frame that a model was trained on."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from fairvis.core.errors import InputError
from fairvis.core.text import listed
from fairvis.models.adapter import Input
from fairvis.models.column_types import ColumnType
from fairvis.models.inputs import folds_of
from fairvis.tables.population import Population


@dataclass(frozen=True, eq=False)
class Feed:
    """A model that names no inputs gets the columns of `order` first, and none of `left_out`.

    A column's type is the one `chosen` by the user or the check, else the one that the model
    declares, else the one `stored` in the data. `folds` has, for each folded attribute, the file's
    own columns by the attribute's value. Columns that nobody ordered keep the `file_order`.
    """

    order: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    chosen: Mapping[str, ColumnType] = field(default_factory=dict)
    stored: Mapping[str, ColumnType] = field(default_factory=dict)
    folds: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    file_order: tuple[str, ...] = ()

    def beside(self, population: Population, inputs: Sequence[Input]) -> "Feed":
        folds = folds_of(population, whole=[each.name for each in inputs])
        unfolded = population.unfolded
        order = (part for name in population.roles.feature for part in folds.get(name, [name]))
        file_order = () if unfolded is None else tuple(unfolded.columns)
        return replace(self, order=tuple(map(str, order)), folds=folds, file_order=file_order)

    def choosing(self, types: Mapping[str, ColumnType]) -> "Feed":
        return replace(self, chosen={**self.chosen, **types})

    def frame(self, rows: pd.DataFrame, inputs: Sequence[Input]) -> pd.DataFrame:
        """What the model is sent. Feeding that again changes nothing."""
        rows = self.unfolded(rows)
        sent = self.sent(list(rows.columns), inputs)
        types = {name: self.type_of(name, each) for name, each in sent.items()}
        if not any(types.values()) and all(each.name in ("", n) for n, each in sent.items()):
            return rows if list(sent) == list(rows.columns) else rows[list(sent)]
        columns = {
            sent[name].name or name: rows[name] if kind is None else kind.of(rows[name])
            for name, kind in types.items()
        }
        return pd.DataFrame(columns, copy=False)

    def read(self, names: Sequence[str], inputs: Sequence[Input]) -> list[str]:
        """Those of FairVis's own columns that reach the model, whole or in parts."""
        parts = {
            part: name
            for name in names
            for part in (self.folds[name].columns if name in self.folds else [name])
        }
        return list(dict.fromkeys(parts[name] for name in self.sent(list(parts), inputs)))

    def unfolded(self, rows: pd.DataFrame) -> pd.DataFrame:
        for name, parts in self.folds.items():
            if name in rows and rows[name].dropna().isin(parts.index).all():
                own = parts.reindex(pd.Index(rows[name])).set_axis(rows.index)
                rows = pd.concat([rows.drop(columns=name), own], axis=1)
        first = [name for name in self.file_order if name in rows]
        return rows[list(dict.fromkeys((*first, *rows.columns)))] if first else rows

    def sent(self, names: Sequence[str], inputs: Sequence[Input]) -> dict[str, Input]:
        """The columns that are sent, in their order, each with what the model declares about it."""
        if _is_named(inputs):
            return _by_name(names, inputs)
        first = [name for name in self.order if name in names]
        every = [n for n in dict.fromkeys((*first, *names)) if n not in self.left_out]
        if not inputs:
            return dict.fromkeys(every, Input())
        if len(first or every) != len(inputs):
            raise InputError(
                f"The model was fitted on {len(inputs)} columns without names, and "
                f"{len(first or every)} were {'named' if first else 'found'}. Name them as the "
                "features, in the same order, with any protected ones among them.",
                option="feature",
            )
        return dict(zip(first or every, inputs, strict=True))

    def type_of(self, name: str, declared: Input) -> ColumnType | None:
        if (chosen := self.chosen.get(name)) is not None:
            is_own = chosen.kind == declared.kind and declared.categories
            return replace(chosen, categories=declared.categories) if is_own else chosen
        if declared.kind is not None or declared.categories:
            return ColumnType(declared.kind, declared.categories)
        return self.stored.get(name)


def _is_named(inputs: Sequence[Input]) -> bool:
    return any(each.name for each in inputs)


def _by_name(names: Sequence[str], inputs: Sequence[Input]) -> dict[str, Input]:
    found, missing = {}, []
    for each in inputs:
        alike = [each.name] if each.name in names else _spelt_alike(each.name, names)
        if len(alike) == 1 and alike[0] not in found:
            found[alike[0]] = each
        else:
            missing.append(each.name)
    if missing:
        raise InputError(
            f"The model needs {listed(missing)}, which it was not given. If the data has such a "
            "column, name it as a feature; if not, give the data that the model reads.",
            option="model",
        )
    return found


def _spelt_alike(wanted: str, names: Sequence[str]) -> list[str]:
    """LightGBM puts an underscore for a space, and ONNX for whatever no program's name can hold."""

    def plain(name: str) -> str:
        return re.sub(r"\W", "_", name).strip("_")

    return [name for name in names if plain(name) == plain(wanted)]
