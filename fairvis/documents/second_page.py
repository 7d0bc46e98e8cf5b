"""Page two of the audit report: why, what else was found, what to do next, and what was tested."""

from collections.abc import Iterator

from fairvis.analyses.data_checks.check import CheckStatus
from fairvis.analyses.data_checks.present import MARKS
from fairvis.analyses.explain.causes import Cause, main_causes
from fairvis.analyses.explain.explanation import Explanation
from fairvis.core.blocks import Block, Bullets, Facts, Heading, Paragraph, Statement
from fairvis.core.slices import reference_label
from fairvis.core.text import counted, joined, listed, quoted
from fairvis.documents import first_page, sections
from fairvis.documents.next_steps import column_of, next_steps, share_of
from fairvis.documents.subject import Subject, blocks_of
from fairvis.study.result import direction_note

MOST_WARNINGS = 2
_NO_CAUSES = "These are associations, not causes. A column's part in a gap does not justify it."


def blocks(subject: Subject) -> Iterator[Block]:
    return sections.on_a_new_page(blocks_of(subject, (_why, _what_else, _what_next, _scope)))


def _why(subject: Subject) -> Iterator[Block]:
    if not (results := subject.study.results.get("explain", ())):
        return
    yield Heading("Why: what goes with the gaps")
    explained = [each for each in results if main_causes(each)]
    groups = (
        each.finding.slice if isinstance(each, Explanation) else each.group
        for each in results
        if not main_causes(each)
    )
    lines = [_gap_and_parts(each) for each in explained]
    if names := listed(group.label for group in groups):
        lines.append(f"The data does not show what goes with the gap for {names}.")
    yield Bullets(tuple(lines))
    if explained:
        yield Paragraph(_NO_CAUSES, "muted")


def _gap_and_parts(explanation: Explanation) -> str:
    finding, metric, pair = explanation.finding, explanation.metric, explanation.pair
    other = pair.other.group
    whom = reference_label(other) if isinstance(other, str) else quoted(pair.other.name)
    first, *others = causes = main_causes(explanation)
    parts = (
        f"{share_of(first)} of it goes with {_what(first)}",
        *(f"{share_of(cause)} with {_what(cause)}" for cause in others),
    )
    is_over = bool(others) and sum(cause.share for cause in causes) > 1
    offset = " Other parts work the other way." if is_over else ""
    return (
        f"The gap between {quoted(finding.slice.label)} and {whom} is "
        f"{metric.unit.size(pair.gap)} ({metric.told.phrase}): {joined(parts)}.{offset}"
    )


def _what(cause: Cause) -> str:
    remarks = {
        "membership": " itself (or something not in the file)",
        "deciding": " (which the decision is made from)",
    }
    return column_of(cause) + remarks.get(cause.kind, "")


def _what_else(subject: Subject) -> Iterator[Block]:
    found = [*first_page.other_findings(subject), *_data_checks(subject)]
    # Page one gives the first warning, and counts the others.
    if warnings := first_page.untold_warnings(subject)[1 : 1 + MOST_WARNINGS]:
        found.append(Paragraph(" ".join(warnings), "warning"))
    if found:
        yield Heading("What else was found")
        yield from found


def _data_checks(subject: Subject) -> Iterator[Block]:
    for checklist in subject.study.results.get("data_checks", ()):
        # As in the appendix, like for like is the adjusted gap's to answer, if there is one.
        own = checklist.beside_findings()
        if subject.study.results.get("adjusted"):
            own = own.without_like_for_like()
        if found := [check for check in own.lines if check.status is CheckStatus.FOUND]:
            titles = joined(check.title.lower() for check in found)
            said = f"{counted(len(found), 'check')} of the data found something: {titles}."
            yield Statement(said, found[0].summary, mark=MARKS[CheckStatus.FOUND])


def _what_next(subject: Subject) -> Iterator[Block]:
    yield Heading("What to do next")
    yield Bullets(next_steps(subject))


def _scope(subject: Subject) -> Iterator[Block]:
    rows, particulars = subject.population.rows, subject.particulars
    left_out = f"; {rows.read - rows.analysed:,} more were left out" if rows.excluded else ""
    data = f"{rows.size} in {subject.study.origin.name}{left_out}"
    yield Heading("What was tested")
    yield Facts(
        (
            ("System", particulars.system or None),
            ("Data", f"{data}. {particulars.data_source}".strip()),
            ("Decision", direction_note(subject.population)),
            ("Groups", sections.attributes_phrase(subject)),
            ("Limits", sections.limits_phrase(subject)),
        )
    )
