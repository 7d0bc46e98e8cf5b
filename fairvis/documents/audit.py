"""The audit report: two pages that stand alone and are signed, and an appendix.

Page one has the answer, its picture and the worst findings, with the figures of the Findings page.
Page two says why, what else was found, what to do next and what was tested. In the appendix each
analysis has a section. Tests of a model, language runs and other models appear only if they were
run or the policy asks for them.
"""

from collections.abc import Iterator

from fairvis.analyses.groups.report import every_finding
from fairvis.analyses.model_tests.applicability import access_blocks
from fairvis.core.blocks import Block, Document, Facts, Heading
from fairvis.documents import first_page, second_page, sections
from fairvis.documents.preparation import Layout
from fairvis.documents.subject import ReportSection, Subject, blocks_of, document_of, sections_of


def _findings(subject: Subject) -> Iterator[Block]:
    """The comparison of groups is the first analysis, and stands under this heading."""
    given = {
        "Purpose": subject.particulars.purpose,
        "In use since": subject.particulars.first_used,
        "Decision": sections.decision_phrase(subject.population),
    }
    yield Heading("Findings")
    yield Facts(tuple((label, value) for label, value in given.items() if value))


def _access(subject: Subject) -> Iterator[Block]:
    said = subject.particulars
    has_truth = subject.population.has_truth if said.ground_truth is None else said.ground_truth
    return access_blocks(said.access, said.audit_form, has_truth, subject.study.connected)


SECTIONS: tuple[ReportSection, ...] = (
    first_page.answer,
    first_page.since_last_period,
    first_page.picture,
    first_page.worst_findings,
    second_page.blocks,
    sections.sign_off_and_appendix,
    sections.own_notes,
    first_page.changes_in_full,
    _findings,
    sections_of(),
    sections.policy,
    sections.left_out,
    sections.not_judged,
    _access,
    sections.method,
    sections.mappings,
    sections.hashes,
)


def _document(subject: Subject) -> Document:
    exact = every_finding(subject.groups.findings)
    return document_of(subject, "Fairness audit", blocks_of(subject, SECTIONS), [exact])


LAYOUT = Layout(needs=None, document=_document, result="groups")
