"""What an analysis returns: its findings, and an account of the rows behind them."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import TYPE_CHECKING, Any

import pandas as pd

from fairvis.core.blocks import IntervalChart, Presentation
from fairvis.core.files import write_atomically
from fairvis.core.findings import Finding
from fairvis.core.plain import RESULT_FORMAT, to_plain
from fairvis.core.slices import Slice, reference_label
from fairvis.data.population import Population, RowCounts
from fairvis.data.recipe import Recipe, dump_recipe
from fairvis.data.tasks import task_of
from fairvis.render.text import to_text
from fairvis.study.study import Provenance

if TYPE_CHECKING:
    from fairvis.render.figure import OfflineFigure

# Details that are tables of their own.
_NESTED = ("traits", "contributions", "intervals", "steps", "strongest_echoes", "moves", "tree")
Tables = Mapping[str, Callable[[], pd.DataFrame]]


def findings_frame(findings: Iterable[Finding[Any]]) -> pd.DataFrame:
    """One row for each finding, unrounded, with the JSON's names: `gap.low` becomes `gap_low`."""
    rows = []
    for finding in findings:
        plain = to_plain(finding)
        details = {
            name: value for name, value in plain.pop("details").items() if name not in _NESTED
        }
        name = details.pop("name", finding.slice.label)
        row = {"group": finding.slice.exact_label if name == finding.slice.label else name}
        row |= {f"slice_{column}": value for column, value in plain.pop("slice").items()}
        if details.get("four_fifths"):
            details["four_fifths"]["highest"] = finding.details.four_fifths.highest.exact_label
        details = {name: value for name, value in details.items() if value is not None}
        if isinstance(finding.reference, Slice):
            plain["reference"] = finding.reference.exact_label
        elif finding.reference is not None:
            plain["reference"] = reference_label(finding.reference)
        plain |= {
            part: plain[part] or dict.fromkeys(("value", "low", "high"))
            for part in ("ratio", "gap")
        }
        rows.append(row | _flat(plain) | {"flagged": finding.flagged} | _flat(details))
    frame = (
        pd.DataFrame(rows) if rows else pd.DataFrame(columns=["group", "metric", "k", "n", "value"])
    )
    return frame[sorted(frame, key=lambda name: not str(name).startswith(("group", "slice_")))]


def _flat(record: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in record.items():
        column = prefix if prefix and name == "value" else f"{prefix}_{name}".removeprefix("_")
        flat |= _flat(value, column) if isinstance(value, dict) else {column: value}
    return flat


@dataclass(frozen=True, slots=True)
class DetectableGap:
    """In a slice with `n` eligible people, a harmful `gap` this large is found 4 times in 5.

    None means that no gap is sure to be.
    """

    n: int
    gap: float | None


@dataclass(frozen=True, slots=True, kw_only=True)
class SearchScope:
    """How far a search looked. `unlisted` confirmed slices were left after the last finding."""

    columns: tuple[str, ...]
    depth: int
    tried: int
    confirmed: int
    unlisted: int
    reach: tuple[DetectableGap, ...]


@dataclass(frozen=True, kw_only=True, repr=False)
class Result:
    """Findings, which print as a summary, display in a notebook, and convert to a DataFrame.

    `unknown` counts, for each protected attribute, the people whose group is not known.
    `criteria` holds the named fairness criteria, and `search` says how far a search looked.
    Under a policy, `provenance` holds the hashes of the policy and the data.
    """

    rows: RowCounts
    unknown: Mapping[str, int]
    notes: tuple[str, ...]
    findings: tuple[Finding[Any], ...]
    criteria: tuple[Finding[Any], ...] = ()
    search: SearchScope | None = None
    provenance: Provenance | None = None
    _recipe: Recipe = field(compare=False)
    _present: Callable[[], Presentation] = field(compare=False)
    _tables: Tables = field(default_factory=dict, compare=False)
    # Charts of figures that its tables give already, and that a terminal would only print twice.
    _pictures: Callable[[], Iterable[IntervalChart]] = field(default=tuple, compare=False)

    @property
    def flagged(self) -> list[Finding[Any]]:
        """The findings that fail, or have a confirmed gap and no pass."""
        return [finding for finding in self.findings if finding.flagged]

    def to_frame(self, table: str = "findings") -> pd.DataFrame:
        """The "findings", an audit's "criteria" or an explanation's "contributions", unrounded."""
        if table in ("findings", "criteria"):
            return findings_frame(getattr(self, table))
        if table in self._tables:
            return self._tables[table]()
        raise ValueError(f"This result has no table {table!r}.")

    @property
    def charts(self) -> list[str]:
        """The titles of the charts that `plot` can draw, the leading one first."""
        from fairvis.render.notebook import charts_of

        return [chart.title for chart in charts_of(self._pictured())]

    def plot(self, chart: int | str = 0) -> OfflineFigure:
        """The leading chart as a Plotly figure, or another by its place or words of its title."""
        from fairvis.render.figure import figure_of

        return figure_of(self._pictured(), chart)

    def to_dict(self) -> dict[str, Any]:
        """The document that the command line prints with --json."""
        parts = ("rows", "unknown", "notes", "findings", "criteria", "search", "provenance")
        return {"format": RESULT_FORMAT} | {part: to_plain(getattr(self, part)) for part in parts}

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), allow_nan=False)

    def save_choices(self, path: str | PathLike[str]) -> None:
        """Write the choices behind this result, for `choices=`, `--choices` or the dashboard."""
        write_atomically(path, dump_recipe(self._recipe), is_shared=True)

    def __repr__(self) -> str:
        return to_text(self._present())

    def _repr_html_(self) -> str:
        from fairvis.render.notebook import to_html

        return to_html(self._pictured())

    def _pictured(self) -> Presentation:
        said = self._present()
        return replace(said, blocks=(*self._pictures(), *said.blocks))


def rows_sentence(rows: RowCounts) -> str:
    reasons = "; ".join(f"{reason}: {count:,}" for reason, count in rows.excluded.items())
    left_out = f"{rows.read - rows.analysed:,} left out" + (f" ({reasons})" if reasons else "")
    return f"{rows.read:,} {rows.noun} read = {rows.analysed:,} analysed + {left_out}."


def direction_note(population: Population) -> str:
    """Which way "worse" points. Getting this wrong reports the favoured group as harmed."""
    if (task := task_of(population.roles)) is not None:
        return task.direction(population.roles)
    words = population.wording
    if population.roles.decision is None and population.roles.label is None:
        return "The data holds no decision and no labels."
    if population.roles.decision is None:
        words = replace(words, yes=words.true, no=words.false)
    better, worse = (words.no, words.yes) if population.roles.adverse else (words.yes, words.no)
    return f"People who {better} are taken to be better off than those who {worse}."


def result_of(
    population: Population,
    recipe: Recipe,
    *,
    findings: Iterable[Finding[Any]],
    criteria: Iterable[Finding[Any]] = (),
    warnings: tuple[str, ...] = (),
    notes: Iterable[str],
    present: Callable[[], Presentation],
    unaudited: str = "",
    search: SearchScope | None = None,
    tables: Tables | None = None,
) -> Result:
    """An analysis's findings, `warnings` and `notes`, with the account of the data beside them.

    `unaudited` is a sentence on what the answer does not cover, and follows it directly.
    """
    limits = (unaudited,) if unaudited else ()
    warnings += tuple(str(change) for change in population.changes if change.is_warning)
    others = (
        *([direction_note(population)] if population.roles.protected else []),
        *(str(change) for change in population.changes if not change.is_warning),
        *notes,
    )
    rows = population.rows

    def with_account() -> Presentation:
        own = present()
        # A doubt that the headline gives as its reason is not said twice before it.
        untold = (
            str(change)
            for change in population.changes
            if change.is_warning and not (change.doubt and change.doubt.reason in own.answer[0])
        )
        first = tuple(dict.fromkeys((*own.warnings, *untold)))
        later = (warning for warning in warnings if warning not in first)
        return replace(
            own,
            warnings=first,
            answer=(own.answer[0], *limits, *own.answer[1:]),
            notes=tuple(dict.fromkeys((rows_sentence(rows), *later, *others, *own.notes))),
        )

    return Result(
        rows=rows,
        unknown=population.unknown,
        notes=(*warnings, *limits, *others),
        findings=tuple(findings),
        criteria=tuple(criteria),
        _recipe=recipe,
        search=search,
        _present=with_account,
        _tables=tables or {},
    )
