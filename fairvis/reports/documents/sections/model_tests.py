"""What the model answered when it was asked. Only totals: no pair, and nobody's row."""

from collections.abc import Iterator

from fairvis.core.findings import Verdict
from fairvis.probes.catalogue import PROBES
from fairvis.probes.outcome import Outcome
from fairvis.reports.documents.blocks import Block, Bullets, Heading, Paragraph, Statement
from fairvis.reports.documents.sections.subject import Subject
from fairvis.reports.probing import blocks_of_test

_CONCERN = (Verdict.FAIL, Verdict.INCONCLUSIVE, Verdict.INSUFFICIENT_DATA, None, Verdict.PASS)


def leading(subject: Subject) -> Iterator[Block]:
    """For the first page: the test of most concern."""
    if subject.tested:
        worst = min(subject.tested, key=lambda outcome: _CONCERN.index(_verdict(outcome)))
        title = PROBES[worst.test].title
        yield Statement(worst.answer[0], f"{title}. See “Tests of the model”.", _verdict(worst))


def model_tests(subject: Subject) -> Iterator[Block]:
    if subject.tested:
        yield Heading("Tests of the model")
    for outcome in subject.tested:
        probe = PROBES[outcome.test]
        yield Heading(probe.title, 2)
        yield Paragraph(probe.asks, "muted")
        yield Statement(outcome.answer[0], " ".join(outcome.answer[1:]), _verdict(outcome))
        yield from blocks_of_test(outcome)
        yield Bullets(outcome.notes)


def _verdict(outcome: Outcome) -> Verdict | None:
    """Everyone's, unless a group fails."""
    if any(finding.verdict is Verdict.FAIL for finding in outcome.findings):
        return Verdict.FAIL
    return outcome.findings[0].verdict
