"""The sections that reports share: notes, policy, method, hashes, and what is not covered."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from fairvis.analyses.groups import labels, method_notes
from fairvis.analyses.groups.audit import grouping_label
from fairvis.analyses.groups.details import GroupFinding
from fairvis.analyses.groups.report import MOST_ROWS
from fairvis.core.blocks import (
    Block,
    Bullets,
    Column,
    Facts,
    Heading,
    Paragraph,
    Signer,
    SignOff,
    Table,
)
from fairvis.core.findings import Verdict
from fairvis.core.text import column_words, counted, joined, listed, number, people, percent, quoted
from fairvis.data.population import Population
from fairvis.data.tasks import task_of
from fairvis.documents.subject import Subject
from fairvis.governance.present import policy_blocks
from fairvis.governance.validation import omissions
from fairvis.metrics.catalogue import is_share_of_people
from fairvis.metrics.metric import metric_title
from fairvis.metrics.rules import RARE_HARM
from fairvis.study.result import direction_note, rows_sentence

MOST_LISTED = 40
APPENDIX = Heading("Appendix", on_new_page=True, opens_appendix=True)

_MAPPINGS = (
    (
        "EU AI Act, Art. 10(2)(f)",
        "Examining data for possible biases",
        "The results by group, and the account of the data",
    ),
    (
        "EU AI Act, Art. 13(3)(b)(v)",
        "Stating performance for specific groups of people",
        "The rates and intervals for each group",
    ),
    (
        "NIST AI RMF, Measure 2.11",
        "Evaluating fairness and bias, and recording the results",
        "The results, the method and the hashes",
    ),
    (
        "ISO/IEC 42001, A.5.4",
        "Assessing the impact on individuals and groups",
        "The results by group",
    ),
    (
        "ISO/IEC 42001, A.6.2.4",
        "Verifying and validating the system",
        "The limits, and the verdicts against them",
    ),
)


def own_notes(subject: Subject) -> Iterator[Block]:
    if notes := subject.particulars.notes.strip():
        author = subject.particulars.author
        yield Heading(f"Notes by {author}" if author else "The author's notes")
        yield Paragraph(notes, "quote")


def policy(subject: Subject) -> Iterator[Block]:
    if (judgement := subject.judgement) is None:
        return
    yield Heading("The policy")
    yield from policy_blocks(judgement, is_published=subject.is_published)
    if (release := subject.study.release) is not None:
        yield Paragraph(f"This outcome is for the version {release.model_version}.")
    elif judgement.blocking and judgement.policy.keys:
        yield Paragraph(
            "No version of the model was named, so no signed justification was taken into account."
        )
    said = {*subject.warnings, *(note for audit in subject.ruled for note in audit.notes)}
    yield from (Paragraph(each, "warning") for each in judgement.warnings if each not in said)
    lacking = () if subject.is_published else omissions(judgement.policy)
    if notes := (*judgement.notes, *lacking):
        yield Bullets(notes)


def method(subject: Subject, *, says_direction: bool = False) -> Iterator[Block]:
    """It `says_direction` for a report that has not said which outcome is the good one."""
    settings = subject.settings
    correction = (
        "The end of an interval that can show harm is widened for the number of comparisons "
        "(Bonferroni), over all metrics and groups together. So where all are treated alike, "
        "chance flags a group in at most 1 audit in 20."
        if settings.correction == "bonferroni"
        else "No correction was made for the number of comparisons, so among many groups some "
        "may be flagged by chance."
    )
    origin = (
        "The limits are the policy's."
        if subject.study.policy
        else "No policy was in force, so nothing shows that the limits were set before the run."
    )
    metrics = [audit.metric for audit in subject.ruled]
    kinds = dict.fromkeys(
        "Rates have Wilson 95% intervals."
        if is_share_of_people(metric.name)
        else "Averages have Student's 95% intervals, widened for skew."
        for metric in metrics
    )
    yield Heading("Method")
    yield Bullets(
        (
            *([direction_note(subject.population)] if says_direction else []),
            method_notes.reference_note(settings, metrics),
            f"{' '.join(kinds)} Gaps and ratios have MOVER intervals. A verdict comes from "
            "the whole interval, never from the bare figure.",
            correction,
            "A gap is confirmed when its interval excludes zero on the harmful side. A confirmed "
            "gap can still be within the limit.",
            f"A group is judged on a metric only if it has {people(settings.min_cell)} to whom "
            "that metric applies. A smaller one is still tested exactly, and flagged if its gap "
            "is confirmed.",
            "A pass must also hold with a group's excess of blank decisions counted against it, "
            "and within any jobs, departments, products or sites in the data.",
            f"{origin} A limit is a choice, and being within it is no legal finding.",
        )
    )


def mappings(_: Subject) -> Iterator[Block]:
    yield Heading("Illustrative mappings")
    yield Paragraph(
        "Where this document may serve as evidence. The mappings are illustrative: they are no "
        "claim of conformity, and no legal advice. Check them against the current texts."
    )
    yield Table(
        "Provisions and evidence (illustrative)",
        (Column("Provision"), Column("Its subject"), Column("Evidence here")),
        _MAPPINGS,
    )


def hashes(subject: Subject) -> Iterator[Block]:
    provenance = subject.study.provenance
    facts = [] if subject.is_published else [("Data", provenance.data)]
    # The hash of a small table of counts could be matched by trying every hidden count.
    if not subject.particulars.public:
        facts.append(("Hash of the data", provenance.data_hash))
    facts.append(("Policy", provenance.policy or "None"))
    if provenance.policy_hash is not None:
        facts.append(("Hash of the policy", provenance.policy_hash))
    yield Heading("What this rests on")
    yield Facts((*facts, ("Made with", f"FairVis {provenance.fairvis}")))
    if not subject.particulars.public:
        yield Paragraph(
            "A hash is a fingerprint: the same hash means the very same content.",
            "muted",
        )


def sign_off(subject: Subject, what: str = "this report") -> Iterator[Block]:
    policy = subject.study.policy
    approver = "" if policy is None or subject.is_published else policy.approver
    yield Heading("Sign-off")
    yield SignOff(
        f"We have read {what}, including what was left out and what could not be judged. "
        "Signing records that; it does not certify the system.",
        (Signer("Prepared by", subject.particulars.author), Signer("Approved by", approver)),
    )


def sign_off_and_appendix(subject: Subject) -> Iterator[Block]:
    """The end of a summary that is signed, and the heading of all that follows it."""
    yield from sign_off(subject, "this summary and its appendix")
    yield APPENDIX


def on_a_new_page(blocks: Iterable[Block]) -> Iterator[Block]:
    """The blocks, of which the first is a heading."""
    first, *rest = blocks
    assert isinstance(first, Heading)
    yield replace(first, on_new_page=True)
    yield from rest


def changes(subject: Subject) -> Iterator[Block]:
    """Row numbers are left out: with the file at hand, they point at people."""
    yield from (Paragraph(warning, "warning") for warning in subject.warnings)
    others = tuple(change.text for change in subject.changes if not change.is_warning)
    yield Bullets(others) if others else Paragraph("No value was changed in reading the data.")


def left_out(subject: Subject) -> Iterator[Block]:
    yield Heading("What was left out or changed")
    yield Paragraph(rows_sentence(subject.population.rows))
    yield from changes(subject)


def not_judged(subject: Subject) -> Iterator[Block]:
    yield Heading("What could not be judged")
    open_ = [f for f in subject.judged if f.verdict is Verdict.INCONCLUSIVE]
    absent = [str(each) for each in subject.absences if each.is_total]
    yield from map(Paragraph, absent)
    if not open_ and not absent and not any(finding.too_few for finding in subject.judged):
        yield Paragraph("Every group had enough people for a clear verdict.")
    yield from too_few(subject)
    untold = [finding for finding in open_ if not _is_told_in_chart(subject, finding)]
    if told := len(open_) - len(untold):
        yield Paragraph(
            f"The charts under “Findings” say what data would settle {counted(told, 'open result')}"
            ", if the rates held and all groups grew alike."
        )
    if untold:
        yield _unsettled(sorted(untold, key=lambda finding: not finding.confirmed))
    yield Bullets(tuple(blind_spots(subject)))


def _is_told_in_chart(subject: Subject, finding: GroupFinding) -> bool:
    """Whether it lacks only people, and stands in a chart that is short enough to be whole."""
    if finding.is_withheld or finding.details.undefined or finding.details.settle is None:
        return False
    own = (audit for audit in subject.ruled if audit.metric.name == finding.metric)
    return any(0 < len(each.groupings.get(tuple(finding.slice), ())) <= MOST_ROWS for each in own)


def too_few(subject: Subject) -> Iterator[Block]:
    rows = tuple(
        (
            grouping_label(grouping),
            audit.metric.title,
            _named([finding for finding in findings if finding.too_few]),
        )
        for audit in subject.ruled
        for grouping, findings in audit.groupings.items()
        if any(finding.too_few for finding in findings)
    )
    if rows:
        yield Table(
            "Too few people to judge",
            (Column("Attributes"), Column("Metric"), Column("Groups, and the people counted")),
            rows,
            f"A verdict needs {people(subject.settings.min_cell)}. None of these groups has "
            "passed.",
        )


def blind_spots(subject: Subject) -> Iterator[str]:
    population = subject.population
    if not population.has_truth:
        yield (
            "The data does not say what really happened to each person, so it cannot show whether "
            "mistakes fall more often on one group."
        )
    if estimated := population.roles.estimated:
        yield f"Membership of {listed(estimated)} was estimated, which adds error of its own."
    yield (
        f"The comparison covers only {listed(population.roles.protected, most=20)}, and only the "
        "people in this data. It says nothing of other groups, other periods, or people who never "
        "reached the system."
    )


def _named(findings: list[GroupFinding]) -> str:
    names = [f"{finding.slice.label} ({finding.n:,})" for finding in findings[:MOST_LISTED]]
    more = len(findings) - len(names)
    return "; ".join(names) + (f"; and {more:,} more, in the workbook" if more else "")


def _unsettled(findings: list[GroupFinding]) -> Table:
    def needs(finding: GroupFinding) -> str:
        if finding.is_withheld:
            return " ".join(doubt.reason for doubt in finding.doubts)
        if finding.details.undefined:
            return finding.details.undefined.capitalize()
        settle = finding.details.settle
        return "Too close to the limit to settle" if settle is None else labels.settling(settle)

    more = len(findings) - MOST_LISTED
    return Table(
        "Can't tell yet",
        (Column("Group"), Column("Metric"), Column("Gap"), Column("What would settle it")),
        tuple(
            (f.slice.label, metric_title(f.metric), "Confirmed" if f.confirmed else "", needs(f))
            for f in findings[:MOST_LISTED]
        ),
        "If the rates held, and all groups grew alike."
        + (f" The workbook holds {counted(more, 'more such result')}." if more > 0 else ""),
    )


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
    rules = [(audit.metric, audit.rule) for audit in subject.ruled if audit.rule]
    limits = [f"{metric.title}: {rule.words(metric.name)}." for metric, rule in rules]
    if rare := {rule.max_harm_ratio for _, rule in rules if rule.max_harm_ratio}:
        times = joined(map(number, sorted(rare)), "or")
        limits.append(
            f"A rare bad outcome (under {percent(RARE_HARM)}): at most {times} times as often."
        )
    return " ".join(limits) or "None is set, so gaps are confirmed or not, and get no verdict."


def attributes_phrase(subject: Subject) -> str:
    names = subject.population.roles.protected
    is_crossed = any(len(grouping) > 1 for audit in subject.ruled for grouping in audit.groupings)
    return joined(map(column_words, names)) + (", alone and in combination" if is_crossed else "")
