"""What a report is about, and putting its sections together."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from math import inf
from typing import Any

from fairvis import analyses
from fairvis.analyses.groups.audit import MetricAudit
from fairvis.analyses.groups.calibration import Calibration
from fairvis.analyses.groups.details import GroupFinding
from fairvis.analyses.groups.missing import Absence, absences_in
from fairvis.analyses.groups.result import GroupAudit
from fairvis.core.blocks import Block, Document, Table, without_links
from fairvis.core.findings import Finding
from fairvis.core.settings import Settings
from fairvis.core.text import quoted
from fairvis.data.population import Population
from fairvis.data.table import Change
from fairvis.documents.particulars import Particulars
from fairvis.governance.gate import Review
from fairvis.governance.judging import Judgement
from fairvis.governance.present import as_ruled
from fairvis.render.appendix import with_appendix
from fairvis.render.content import reworded
from fairvis.study.study import Study


@dataclass(frozen=True, eq=False)
class Subject:
    """A study that holds its results, with the policy's `review` and what was typed about it.

    One that `is_published` names no file, and nobody who approved a policy or a release.
    `only_changes` takes the place of the data's own changes, if some do not bear on the report.
    """

    study: Study
    particulars: Particulars
    review: Review | None = None
    is_published: bool = False
    only_changes: Sequence[Change] | None = None

    @property
    def population(self) -> Population:
        return self.study.population

    @property
    def settings(self) -> Settings:
        return self.study.recipe.settings

    @cached_property
    def groups(self) -> GroupAudit:
        """The comparison of groups. Under a policy, its searches count toward the answer too."""
        found = GroupAudit.of(self.study)
        if self.judgement is None:
            return found
        return found.answering_from(as_ruled(found.judged, self.judgement))

    @property
    def ruled(self) -> list[MetricAudit]:
        return self.groups.ruled

    @property
    def judged(self) -> list[GroupFinding]:
        return self.groups.judged

    @property
    def answered(self) -> list[Finding[Any]]:
        return self.groups.answered

    @property
    def miscalibrated(self) -> list[Calibration]:
        return self.groups.miscalibrated

    @cached_property
    def judgement(self) -> Judgement | None:
        """The gate's own. For insiders, it warns first of justifications that were refused."""
        if self.review is None:
            return None
        judgement = self.review.judgement
        if self.is_published:
            return judgement
        return replace(judgement, warnings=(*self.review.refusals, *judgement.warnings))

    @property
    def changes(self) -> Sequence[Change]:
        return self.population.changes if self.only_changes is None else self.only_changes

    @property
    def warnings(self) -> list[str]:
        """What is wrong with the data, and may change how the answer is read.

        Those that touch the most rows come first, since page one has room for only one.
        """
        changes = [change for change in self.changes if change.is_warning]
        changes.sort(key=lambda change: -(change.count or inf))
        return [*map(str, self.absences), *(change.text for change in changes)]

    @cached_property
    def absences(self) -> list[Absence]:
        return absences_in(self.population)


ReportSection = Callable[[Subject], Iterable[Block]]


def blocks_of(subject: Subject, sections: Iterable[ReportSection]) -> tuple[Block, ...]:
    return tuple(block for section in sections for block in section(subject))


def sections_of(*names: str) -> ReportSection:
    """The sections of these analyses or, with no names, of all that were run for the report."""

    def section(subject: Subject) -> Iterator[Block]:
        for name in names or analyses.NAMES:
            if name in subject.study.results:
                yield from analyses.find(name).report_section(subject.study)

    return section


def document_of(
    subject: Subject, kind: str, blocks: Iterable[Block], workbook_tables: Iterable[Table] = ()
) -> Document:
    particulars, today = subject.particulars, date.today()
    unnamed = (
        "Results by group" if subject.is_published else f"Decisions in {subject.study.origin.name}"
    )
    title = particulars.title or particulars.system or unnamed
    byline = (
        particulars.organisation,
        particulars.author and f"Prepared by {particulars.author}",
        particulars.audit_date or f"{today.day} {today:%B %Y}",
    )
    document = Document(
        kind=kind,
        title=title,
        byline=" · ".join(filter(None, byline)),
        author=particulars.author or particulars.organisation,
        footer=f"{kind} · {title}",
        blocks=with_appendix(tuple(_on_paper(blocks))),
        workbook_tables=tuple(workbook_tables),
    )
    return without_files(document, subject.study.origin.names) if subject.is_published else document


def _on_paper(blocks: Iterable[Block]) -> Iterator[Block]:
    """No report holds a single person's row, or a link to a page of the dashboard."""
    for block in blocks:
        if not (isinstance(block, Table) and block.holds_people):
            yield without_links(block)


def without_files(document: Document, names: Sequence[str]) -> Document:
    """The account of the data quotes its files' names, which were not chosen for outsiders."""

    def unnamed(text: str) -> str:
        for name, stand_in in zip(names, ("the data", "the second table"), strict=False):
            text = text.replace(quoted(name), stand_in)
        return text

    return reworded(document, unnamed)
