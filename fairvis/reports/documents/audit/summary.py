"""The rest of page one. Each part is bounded, so that the whole fits on a page."""

from collections.abc import Iterator
from typing import Any

from fairvis.core.findings import Finding, Verdict
from fairvis.core.text import counted
from fairvis.reports import headline, method_notes
from fairvis.reports.documents.audit.findings import beyond, hidden_statement, searches
from fairvis.reports.documents.blocks import Block, Bullets, Facts, Heading, Statement
from fairvis.reports.documents.sections import answer, model_tests
from fairvis.reports.documents.sections.subject import Subject
from fairvis.subgroups.pooling import HIDDEN_BY_POOLING

MOST_STATEMENTS = 3
MOST_STEPS = 3


def statements(subject: Subject) -> Iterator[Block]:
    """A hidden group and an uneven score always get a place: the verdicts may all be passes."""
    found, _ = searches(subject)
    told = {finding.slice for finding in headline.leading(subject.answered, 1)}
    hidden = [
        hidden_statement(finding, search.metric)
        for search in found
        for finding in beyond(subject, search)
        if finding.slice not in told
    ]
    taken = (subject.judgement is not None) + bool(subject.warnings) + bool(hidden)
    taken += bool(subject.tested) + bool(subject.miscalibrated)
    taken += any(finding.doubts for finding in subject.answered)
    yield from answer.leading(subject, max(MOST_STATEMENTS - taken, 1))
    yield from hidden[:1]
    for uneven in subject.miscalibrated[:1]:
        assert uneven.confirmed is not None
        yield Statement(uneven.difference, uneven.confirmed.summary, None)
    yield from model_tests.leading(subject)


def _is_behind(finding: Finding[Any]) -> bool:
    return any(each.code == HIDDEN_BY_POOLING for each in finding.doubts)


def next_steps(subject: Subject) -> Iterator[Block]:
    counts = headline.verdict_counts(subject.answered)
    withheld = len({finding.slice for finding in subject.answered if finding.is_withheld})
    unsettled = max(counts[Verdict.INCONCLUSIVE] + counts[Verdict.INSUFFICIENT_DATA] - withheld, 0)
    steps = []
    if subject.judgement is not None and subject.judgement.blocking:
        steps.append("Resolve each result that blocks, or have the approver sign a justification.")
    if (
        any(finding.flagged or _is_behind(finding) for finding in subject.judged)
        or any(beyond(subject, search) for search in searches(subject)[0])
        or subject.miscalibrated
    ):
        steps.append("Find the cause of each gap, and justify it or change it, with legal advice.")
    if withheld and not any(map(_is_behind, subject.judged)):
        steps.append(f"Clear up what keeps {counted(withheld, 'group')} from a verdict.")
    if unsettled:
        steps.append(
            f"Gather more data on the {counted(unsettled, 'group')} with no clear verdict."
        )
    steps.append("Repeat the audit when the system, or the people it decides about, change.")
    yield Heading("What to do next", 2)
    yield Bullets(tuple(steps[:MOST_STEPS]))


def scope(subject: Subject) -> Iterator[Block]:
    rows, particulars = subject.population.rows, subject.particulars
    left_out = f"; {rows.read - rows.analysed:,} more were left out" if rows.excluded else ""
    data = f"{rows.size} in {subject.study.origin.name}{left_out}"
    yield Heading("What was tested", 2)
    yield Facts(
        (
            ("System", particulars.system or None),
            ("Data", f"{data}. {particulars.data_source}".strip()),
            ("Decision", method_notes.direction_note(subject.population)),
            ("Groups", answer.attributes_phrase(subject)),
            ("Limits", answer.limits_phrase(subject)),
        )
    )
