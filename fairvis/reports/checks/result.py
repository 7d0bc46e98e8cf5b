"""The data checks' result: their findings, and the checklist that accounts for every check."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import pandas as pd

from fairvis.charts.checks import mark_of
from fairvis.checks.checklist import rows_behind
from fairvis.checks.items import Case, Item, Status
from fairvis.core.plain import to_plain
from fairvis.core.progress import unwatched
from fairvis.governance.study import Study
from fairvis.reports.checks.blocks import chart_of, headline
from fairvis.reports.checks.pictures import pictures_of, remarks_on
from fairvis.reports.digest import Section
from fairvis.reports.digests import Reading
from fairvis.reports.documents.sections.digest import frame_of
from fairvis.reports.frames import findings_frame
from fairvis.reports.result import Result
from fairvis.reports.results import result_of
from fairvis.tables.features import features_of
from fairvis.tables.population import Population

_NESTED = ("clues", "differences", "groups")


@dataclass(frozen=True, kw_only=True, repr=False)
class ChecksResult(Result):
    """`checks` has an item for each check, with its status, its summary and its next step."""

    checks: tuple[Item, ...]
    _case: Case = field(compare=False)

    def to_dict(self) -> dict[str, Any]:
        listed = [{k: v for k, v in vars(each).items() if k != "findings"} for each in self.checks]
        return super().to_dict() | {"checks": to_plain(listed)}

    def to_frame(self, table: str = "findings") -> pd.DataFrame:
        """The "findings", or by row in the file the "suspect_rows" or the "flipsets"."""
        if code := {"suspect_rows": "label_bias", "flipsets": "flipset"}.get(table):
            return rows_behind(self._case, code, self.checks)
        return checks_frame(self.checks) if table == "findings" else super().to_frame(table)


def checks_result(study: Study, case: Case, items: tuple[Item, ...]) -> ChecksResult:
    result = result_of(
        case.population,
        study.recipe,
        findings=(finding for item in items for finding in item.findings),
        notes=notes_on(case.population, items),
        read=lambda: _read(items),
    )
    parts = {each.name: getattr(result, each.name) for each in fields(result)}
    parts["provenance"] = study.policy and study.provenance
    return ChecksResult(**parts, checks=items, _case=replace(case, progress=unwatched))


def notes_on(population: Population, items: Sequence[Item]) -> list[str]:
    """Each once, after the columns that no check looked at."""
    named = {name for item in items if item.code == "proxy" for name in _clued(item)}
    left = (
        f"{name} ({why})"
        for name, why in features_of(population).left_out.items()
        if name not in named
    )
    unused = [f"Not used as features: {words}."] if (words := "; ".join(left)) else []
    return [*unused, *dict.fromkeys(note for item in items for note in item.notes)]


def checks_frame(items: Sequence[Item]) -> pd.DataFrame:
    frame = findings_frame(finding for item in items for finding in item.findings)
    frame = frame[[name for name in frame if not str(name).startswith(_NESTED)]]
    return frame.map(lambda cell: "; ".join(cell) if isinstance(cell, list) else cell)


def _clued(item: Item) -> list[str]:
    return [name for each in item.findings for clue in each.details.clues for name in clue.columns]


def _read(items: Sequence[Item]) -> Reading:
    answer = [headline(items)]
    for item in items:
        answer += ["", f"{item.title} [{item.code}]: {mark_of(item)}", f"  {item.summary}"]
        answer += [f"  {each}" for each in remarks_on(item)]
        answer += [f"  Next: {item.next_step}"] * (item.status is not Status.NOT_RUN)
    charts = (chart_of(picture) for item in items for picture in pictures_of(item))
    return tuple(answer), tuple(Section(each.title, frame_of(each), each.note) for each in charts)
