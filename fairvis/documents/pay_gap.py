"""The pay gap report in full, for the employer: Directive (EU) 2023/970, or the UK's figures."""

from collections.abc import Iterator
from dataclasses import replace

from fairvis import analyses
from fairvis.analyses.pay import present, sentences
from fairvis.analyses.pay.gaps import PayGaps
from fairvis.analyses.pay.options import EU, NAME, UK
from fairvis.analyses.pay.workers import NO_PAYROLL
from fairvis.core.blocks import (
    Block,
    Bullets,
    Document,
    Facts,
    Heading,
    IntervalChart,
    Paragraph,
    Signer,
    SignOff,
)
from fairvis.core.errors import CannotRunError, InputError
from fairvis.core.progress import Progress
from fairvis.core.text import listed
from fairvis.data.payroll import payroll_of
from fairvis.documents import sections
from fairvis.documents.preparation import Layout
from fairvis.documents.subject import Subject, document_of
from fairvis.study.legitimate import legitimate_of
from fairvis.study.policy import ADJUSTED
from fairvis.study.result import Result

KINDS = {EU: "Pay gap report under Directive (EU) 2023/970", UK: "UK gender pay gap report"}
PERIODS = {EU: "Year covered, and source", UK: "Snapshot date, and source"}
_CONTEXT = "pay context"


def with_gaps(subject: Subject, progress: Progress) -> Subject:
    """The subject, with the legal figures as its study's result."""
    if not subject.study.recipe.roles.pay:
        raise InputError(NO_PAYROLL, option="pay")
    # Its refusals name the choice that would put things right.
    payroll_of(subject.population)
    try:
        found = analyses.find(NAME).run_on(subject.study, progress)
    except CannotRunError as reason:
        raise InputError(str(reason)) from None
    return replace(subject, study=subject.study.with_results(NAME, found))


def gaps_of(subject: Subject) -> PayGaps:
    found: PayGaps = subject.study.results[NAME][0]
    return found


def _run(subject: Subject, progress: Progress) -> Subject:
    subject = with_gaps(subject, progress)
    study, adjusted = subject.study.with_results(ADJUSTED), analyses.find(ADJUSTED)
    if not legitimate_of(study):
        return replace(subject, study=study.with_results(_CONTEXT))
    blocks: list[Block] = [
        Heading("Context: the gap after other factors", on_new_page=True),
        Paragraph(
            "This is not one of the legal figures, and takes the place of none. It compares "
            f"people who are alike in {listed(legitimate_of(study))}. As in the legal figures, "
            "a gap above zero means less pay.",
            "muted",
        ),
    ]
    told = None
    try:
        found = adjusted.run_on(study, progress)
    except CannotRunError as reason:
        blocks.append(Paragraph(f"It could not be worked out. {reason}", "warning"))
    else:
        study = study.with_results(ADJUSTED, found)
        found = replace(found, scale=replace(found.scale, as_shortfall=True))
        said = adjusted.present(found)
        # Women and men come first, also where a wider gap goes with age or another attribute.
        sex = payroll_of(subject.population).sexes.column
        of_sex = tuple(each for each in found.main if each.attributes == (sex,))
        first = adjusted.present(replace(found, groupings=of_sex)) if of_sex else said
        told = replace(found, groupings=of_sex).lead
        blocks.append(Paragraph(" ".join(first.answer)))
        warnings = dict.fromkeys((*first.warnings, *said.warnings))
        blocks += (Paragraph(warning, "warning") for warning in warnings)
        blocks += [block for block in first.totals if isinstance(block, IntervalChart)][:1]
        if rest := [each for each in said.answer if each not in first.answer]:
            is_same_lead = said.answer[0] == first.answer[0]
            blocks.append(Paragraph(" ".join(rest if is_same_lead else said.answer)))
    # Late, since the Reports page imports this module and a report may name no factors.
    from fairvis.analyses.pay.remedy.present import report_blocks

    blocks += report_blocks(study, gaps_of(subject).choices.by, told)
    return replace(subject, study=study.with_results(_CONTEXT, *blocks))


def _document(subject: Subject) -> Document:
    found = gaps_of(subject)
    said, lacks = present.present(found), sentences.missing(found)
    chart, *tables = said.blocks
    blocks = (
        Paragraph(said.answer[0], "lead"),
        *map(Paragraph, said.answer[1:]),
        *(Paragraph(warning, "warning") for warning in said.warnings),
        chart,
        Paragraph(" ".join(sentences.who_is_counted(found)), "muted"),
        Heading("What is due", 2),
        Bullets(sentences.what_is_due(found)),
        employer(subject),
        Paragraph(
            "Confidential: someone's pay may be worked out from this version. Publish only the "
            "public one.",
            "muted",
        ),
        Heading("The legal figures", on_new_page=bool(found.categories)),
        *tables,
        *subject.study.results[_CONTEXT],
        *sections.own_notes(subject),
        *choices_and_method(found),
        Heading("How the payroll was read"),
        *sections.changes(subject),
        *sections.hashes(subject),
        *sign_off(found, is_complete=not lacks),
    )
    return titled(subject, KINDS[found.law], blocks)


def titled(subject: Subject, kind: str, blocks: tuple[Block, ...]) -> Document:
    """The report is about an employer, and not about a system."""
    said = subject.particulars
    title = said.title or "Women's and men's pay" + (
        f" at {said.organisation}" if said.organisation else ""
    )
    return document_of(replace(subject, particulars=replace(said, title=title)), kind, blocks)


def employer(subject: Subject) -> Facts:
    said = subject.particulars
    asked = {"Employer": said.organisation, PERIODS[gaps_of(subject).law]: said.data_source}
    return Facts(tuple((label, given.strip() or None) for label, given in asked.items()))


def choices_and_method(found: PayGaps) -> Iterator[Block]:
    yield Heading("Choices that the law leaves open")
    yield sentences.choices_made(found)
    yield Heading("Method")
    yield Bullets(sentences.method(found))


def sign_off(found: PayGaps, *, is_complete: bool) -> Iterator[Block]:
    """The statement of regulation 14, or the confirmation of Article 9(6)."""
    if found.law == UK:
        heading, capacity = "Written statement", "Director, or equivalent"
        statement = "I confirm that the information in this report is accurate (regulation 14)."
    else:
        heading, capacity = "Confirmation", "For the employer's management"
        statement = (
            "Having consulted the workers' representatives, who have access to the method, I "
            "confirm that the information in this report is accurate (Article 9(6))."
        )
    if not is_complete:
        statement += " The report is not complete: its first page says what is missing."
    yield Heading(heading)
    yield SignOff(statement, (Signer(capacity),))


def result_of(subject: Subject) -> Result:
    """The legal figures, and then the gaps after any factors."""
    result = analyses.find(NAME).result_of(subject.study, gaps_of(subject))
    context = (each for found in subject.study.results.get(ADJUSTED, ()) for each in found.findings)
    return replace(result, findings=(*result.findings, *context))


LAYOUT = Layout(needs=(), run=_run, document=_document, result=result_of, is_judged=False)
