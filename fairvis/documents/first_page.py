"""How the audit report and the model card open: the answer, its picture and the worst findings."""

from collections.abc import Iterable, Iterator, Sequence

from fairvis import analyses
from fairvis.analyses.groups import headline, method_notes, present
from fairvis.analyses.groups.method_notes import NO_PROOF, unaudited_sentence
from fairvis.analyses.groups.overview import overview_chart
from fairvis.core.blocks import Block, Heading, Paragraph, Presentation, Statement, Tiles
from fairvis.core.slices import Slice
from fairvis.core.text import counted, listed
from fairvis.documents.subject import Subject
from fairvis.governance.present import outcome_sentence
from fairvis.study.policy import ADJUSTED

# Page one holds so many statements, and page two so many more.
MOST_STATEMENTS, MOST_OTHERS = 3, 4
# A block, with the name of the analysis that it sums up.
Summary = tuple[str, Block]


def answer(subject: Subject) -> Iterator[Block]:
    """The headline as the Findings page gives it, the policy's outcome, and the first warning."""
    said = present.answer(subject.groups)
    lead, *qualifiers = said.answer
    if losses := _confirmed_losses(subject):
        lead, qualifiers = losses[0], [f"With no change: {lead}", *qualifiers]
    yield Paragraph(lead, "lead")
    if rest := " ".join(filter(None, (*qualifiers, unaudited_sentence(subject.population)))):
        yield Paragraph(rest)
    yield from policy_outcome(subject)
    if warnings := untold_warnings(subject):
        first, *others = warnings
        if others:
            first += f" The account of the data has {counted(len(others), 'more caution')}."
        yield Paragraph(first, "warning")


def untold_warnings(subject: Subject) -> list[str]:
    """The warnings about the data that the headline does not give already."""
    told = headline.warnings_told(subject.answered, subject.population)
    return [warning for warning in subject.warnings if warning not in told]


def _confirmed_losses(subject: Subject) -> list[str]:
    """Who loses more when images or clips are changed, if the unchanged ones show no gap."""
    results = subject.study.results.get("media", ())
    if any(each.flagged for each in subject.answered) or not any(
        each.flagged for found in results for each in found.robustness.findings
    ):
        return []
    return [each.text for each in _summary(subject, "media") if isinstance(each, Statement)]


def since_last_period(subject: Subject) -> Iterator[Block]:
    """Whether the gate shut or opened, and how many gaps surely changed."""
    if (said := _changes(subject)) is not None:
        yield Paragraph(said.answer[0])


def changes_in_full(subject: Subject) -> Iterator[Block]:
    """For a later page: the gaps that surely changed, with their intervals."""
    if (said := _changes(subject)) is not None and said.blocks:
        yield Heading("Since the last period")
        yield from map(Paragraph, said.answer[1:])
        yield from said.blocks
        yield Paragraph(" ".join(said.notes), "muted")


def _looks_back(subject: Subject) -> bool:
    """An earlier period was never cleared for publication, and its counts were not hidden."""
    is_public = subject.is_published or subject.particulars.public
    return subject.study.earlier is not None and not is_public


def _changes(subject: Subject) -> Presentation | None:
    if not _looks_back(subject):
        return None
    from fairvis.governance.systems.changes import changes_since

    return changes_since(subject.study, subject.judgement)


def policy_outcome(subject: Subject) -> Iterator[Block]:
    if (judgement := subject.judgement) is not None:
        yield Paragraph(outcome_sentence(judgement), "body" if judgement.passes else "warning")


def picture(subject: Subject) -> Iterator[Block]:
    """The groups on the metric of the worst finding."""
    leading = [finding.metric for finding in headline.leading(subject.answered, 1)]
    audits = sorted(subject.ruled, key=lambda audit: audit.metric.name not in leading)
    if audits:
        yield overview_chart(subject.groups, audits[0])


def worst_findings(subject: Subject) -> Iterator[Block]:
    """The worst groups. Other analyses take the places left, since the verdicts may all pass."""
    yield from _divided(subject, analyses.NAMES)[0]
    passing = "Only “within the limit” is a pass."
    if headline.is_unruled(subject.answered):
        passing = headline.NO_LIMIT if subject.judgement is None else headline.NO_RAW_LIMIT
    yield Paragraph(f"{passing} {NO_PROOF}", "muted")


def other_findings(subject: Subject) -> Iterator[Block]:
    """What `worst_findings` had no place for."""
    return _bounded(_divided(subject, analyses.NAMES)[1])


def statements(subject: Subject, names: Iterable[str] = analyses.NAMES) -> Iterator[Block]:
    """The worst findings and then the others, of the analyses with these `names`."""
    worst, others = _divided(subject, names)
    yield from worst
    yield from _bounded(others)


def _divided(subject: Subject, names: Iterable[str]) -> tuple[list[Block], list[Summary]]:
    groups = list(present.statements(subject.groups, MOST_STATEMENTS))
    adjusted = [(ADJUSTED, block) for block in _summary(subject, ADJUSTED)]
    others = [*adjusted, *_summaries(subject, (name for name in names if name != ADJUSTED))]
    room = MOST_STATEMENTS - len(groups)
    return [*groups, *(block for _, block in others[:room])], others[room:]


def _bounded(summaries: Sequence[Summary]) -> Iterator[Block]:
    yield from (block for _, block in summaries[:MOST_OTHERS])
    if titles := dict.fromkeys(analyses.find(name).title for name, _ in summaries[MOST_OTHERS:]):
        yield Paragraph(f"There is more to read under {listed(titles, most=4)}.", "warning")


def _summaries(subject: Subject, names: Iterable[str]) -> list[Summary]:
    """Each analysis's first block, those about a group before the rest, then any further ones.

    Of an analysis's statements about groups, only the first that the headline has not told is kept.
    """
    told = [dict(finding.slice) for finding in headline.leading(subject.answered, 1)]
    about_groups, firsts, further = [], [], []
    for name in names:
        blocks = _summary(subject, name)
        untold = [(name, x) for x in blocks if (group := _group_of(x)) and group not in told]
        rest = [(name, block) for block in blocks if not _group_of(block)]
        about_groups += untold[:1]
        firsts += rest[:1]
        further += rest[1:]
    return [*about_groups, *firsts, *further]


def _summary(subject: Subject, name: str) -> list[Block]:
    if name not in subject.study.results:
        return []
    return list(analyses.find(name).report_summary(subject.study))


def statement_groups(subject: Subject, name: str) -> list[Slice]:
    """The groups that the summary of the analysis with this name is about."""
    return [Slice(group) for block in _summary(subject, name) if (group := _group_of(block))]


def _group_of(block: Block) -> dict[str, str]:
    links = block.links if isinstance(block, Statement) else ()
    return dict(links[0].group) if links else {}


def counts(subject: Subject) -> Iterator[Block]:
    block = present.counts(subject.groups)
    if isinstance(block, Tiles):
        yield block
        notes = method_notes.counting_note(subject.ruled), "Only “within the limit” is a pass."
        yield Paragraph(" ".join(filter(None, (*notes, NO_PROOF))), "muted")
    else:
        yield Paragraph(f"{block.text} {NO_PROOF}", "muted")
