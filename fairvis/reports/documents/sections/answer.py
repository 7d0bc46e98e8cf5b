"""The answer in plain words, as the Findings page gives it."""

from collections.abc import Iterator

from fairvis.core.text import counted, joined, listed, number, quoted
from fairvis.metrics.catalogue import metrics_of
from fairvis.reports import headline, method_notes
from fairvis.reports.documents.blocks import Block, Paragraph, Statement, Tiles
from fairvis.reports.documents.policy_sections import outcome_sentence
from fairvis.reports.documents.sections.subject import Subject
from fairvis.reports.unaudited import unaudited_sentence
from fairvis.subgroups.sentences import rate_sentence, verdict_sentence
from fairvis.tables.population import Population
from fairvis.tables.tasks import task_of

NO_PROOF = "A test can show bias, not its absence."


def answer(subject: Subject) -> Iterator[Block]:
    lead, *qualifiers = headline.headline_parts(subject.answered, subject.population)
    yield Paragraph(lead, "lead")
    if said := " ".join(filter(None, (*qualifiers, unaudited_sentence(subject.population)))):
        yield Paragraph(said)
    if (judgement := subject.judgement) is not None:
        yield Paragraph(outcome_sentence(judgement), "body" if judgement.passes else "warning")
    told = headline.told_in(" ".join(qualifiers), subject.population)
    if warnings := [warning for warning in subject.warnings if warning not in told]:
        first, *others = warnings
        more = f" The account of the data has {counted(len(others), 'more caution')}."
        yield Paragraph(first + more * bool(others), "warning")


def leading(subject: Subject, most: int) -> Iterator[Block]:
    metrics = metrics_of(subject.population)
    for finding in headline.leading(subject.answered, most):
        metric = metrics[finding.metric]
        yield Statement(
            rate_sentence(finding, metric, finding.details.reference_value),
            f"{metric.title}. {verdict_sentence(finding)}",
            finding.verdict,
        )


def tiles(subject: Subject) -> Iterator[Block]:
    if headline.is_unruled(subject.answered):
        confirmed, unconfirmed, few = headline.gap_counts(subject.answered)
        yield Paragraph(
            f"Groups with a confirmed gap: {confirmed:,}. With none confirmed: {unconfirmed:,}. "
            f"Too few to judge: {few:,}. {headline.NO_LIMIT} {NO_PROOF}",
            "muted",
        )
        return
    yield Tiles(tuple(headline.verdict_counts(headline.ruled_among(subject.answered)).items()))
    notes = (
        method_notes.counting_note(subject.ruled),
        "Only “within the limit” is a pass.",
        NO_PROOF,
    )
    yield Paragraph(" ".join(filter(None, notes)), "muted")


def decision_phrase(population: Population) -> str:
    """How the decision was read from the data."""
    roles = population.roles
    if (task := task_of(roles)) is not None:
        return f"{task.title}: {quoted(roles.decision)}"
    if roles.score is not None and roles.threshold is not None:
        return f"Yes when {quoted(roles.score)} is at least {number(roles.threshold)}"
    if roles.selected is not None:
        return f"The number in {quoted(roles.selected)} got a yes"
    return f"Yes when {quoted(roles.decision)} is {listed(roles.positive, 'or')}"


def limits_phrase(subject: Subject) -> str:
    limits = (f"{a.metric.title}: {a.rule.words(a.metric.name)}." for a in subject.ruled if a.rule)
    return " ".join(limits) or "None is set, so gaps are confirmed or not, and get no verdict."


def attributes_phrase(subject: Subject) -> str:
    names = subject.population.roles.protected
    is_crossed = any(len(grouping) > 1 for audit in subject.ruled for grouping in audit.groupings)
    return joined(names) + (", alone and in combination" if is_crossed else "")
