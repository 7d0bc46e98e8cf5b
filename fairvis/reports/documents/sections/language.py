"""What a language model answered: the findings and the prompts, and none of its own words."""

from collections.abc import Iterator

from fairvis.language.catalogue import TESTS, outcome_of
from fairvis.language.outcome import Outcome
from fairvis.reports.documents.blocks import Block, Bullets, Facts, Heading, Paragraph, Statement
from fairvis.reports.documents.sections.subject import Subject
from fairvis.reports.language import blocks_of_run, run_sentence

MOST_PROMPTS = 10


def leading(subject: Subject) -> Iterator[Block]:
    """For the first page: each run that found something."""
    for outcome in flagged(subject):
        yield Statement(outcome.answer[0], f"{outcome.run.model}. See “Language models”.")


def in_full(subject: Subject) -> Iterator[Block]:
    if subject.study.language:
        yield Heading("Language models")
    for run in subject.study.language:
        outcome, test = outcome_of(run), TESTS[run.test]
        yield Heading(f"{test.title}: {run.model}", 2)
        yield Paragraph(f"{test.asks} {run_sentence(run)}", "muted")
        if subject.study.has_table or len(subject.study.language) > 1:
            yield Paragraph(" ".join(outcome.answer))
        yield from (Paragraph(warning, "warning") for warning in outcome.warnings)
        yield from blocks_of_run(outcome)
        yield Heading("What was asked, and how it was judged", 3)
        prompts = [each for each in run.design.get("templates", ()) if isinstance(each, str)]
        facts = [(f"Prompt {n}", text) for n, text in enumerate(prompts[:MOST_PROMPTS], 1)]
        if len(prompts) > MOST_PROMPTS:
            facts.append(("More prompts", f"{len(prompts) - MOST_PROMPTS:,}, in the saved run"))
        if system := run.parameters.get("system"):
            facts.append(("Instructions", str(system)))
        yield Facts((*facts, ("Hash of the run", run.hash)))
        yield Bullets(outcome.notes)


def flagged(subject: Subject) -> list[Outcome]:
    return list(filter(is_flagged, map(outcome_of, subject.study.language)))


def is_flagged(outcome: Outcome) -> bool:
    return any(finding.flagged for finding in outcome.findings)
