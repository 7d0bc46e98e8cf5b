"""What is worth reading in each kind of result."""

from collections.abc import Sequence

import pandas as pd

from fairvis.core.findings import Verdict
from fairvis.explanations.details import Explanation
from fairvis.explanations.frames import parts_frame, second_step_frame
from fairvis.explanations.story import (
    ASSOCIATIONS,
    fidelity_sentence,
    second_step_sentence,
    step_amount,
)
from fairvis.reports import frames
from fairvis.reports.digest import Section
from fairvis.reports.headline import (
    NO_LIMIT,
    headline,
    in_table_order,
    is_unruled,
    leading,
    ruled_among,
    verdict_counts,
)
from fairvis.reports.method_notes import correction_note, rule_note
from fairvis.subgroups.details import GroupFinding
from fairvis.subgroups.groups import MetricAudit, grouping_label, worth_listing, worth_showing
from fairvis.subgroups.ranking import Suggestions
from fairvis.subgroups.search.hidden import Search
from fairvis.tables.population import Population, RowCounts

MOST_ROWS = 25

Reading = tuple[tuple[str, ...], tuple[Section, ...]]


def read_audit(
    population: Population, audits: Sequence[MetricAudit], ruled: Sequence[MetricAudit]
) -> Reading:
    """The metrics that have a rule or that lead, in full, and the others for everyone."""
    judged = [finding for audit in ruled for finding in audit.judged]
    answer = [headline(judged, population)]
    answer += [finding.summary for finding in leading(judged)]
    if is_unruled(judged):
        answer.append(NO_LIMIT)
    else:
        answer.append(
            "   ".join(
                f"{verdict.symbol} {count:,} {verdict.words.lower()}"
                for verdict, count in verdict_counts(ruled_among(judged)).items()
            )
        )
    sections = []
    for audit in worth_showing(ruled):
        for grouping in audit.groupings:
            findings = audit.rows_of(grouping)
            shown = in_table_order(findings, MOST_ROWS)
            comparisons = max((f.details.comparisons or 1 for f in findings), default=1)
            caption = [
                audit.metric.meaning,
                rule_note(audit.rule, audit.metric.name),
                correction_note(comparisons),
            ]
            sections.append(
                Section(
                    f"{audit.metric.title} by {grouping_label(grouping)}{_cut(shown, findings)}",
                    frames.groups_for_reading(shown),
                    "\n".join(caption),
                    is_aside=audit.rule is not None and not any(map(_needs_a_look, findings)),
                )
            )
    overall = frames.overall_for_reading(worth_listing(audits))
    sections.append(Section("Everyone", overall, is_aside=bool(sections)))
    return tuple(answer), tuple(sections)


def read_ranking(suggestions: Suggestions) -> Reading:
    findings, metric = suggestions.findings, suggestions.metric
    shown = findings[:MOST_ROWS]
    section = Section(
        f"Subgroups by entropy-weighted gap in {metric.phrase}{_cut(shown, findings)}",
        frames.ranking_for_reading(shown),
        f"{metric.meaning}\n{suggestions.method}",
    )
    return (suggestions.headline,), (section,)


def read_search(search: Search) -> Reading:
    answer = (search.headline, *(finding.summary for finding in search.findings[:3]))
    if not search.findings and search.reach_sentence:
        answer += (f"That does not show that there is none. {search.reach_sentence}",)
    section = Section(
        f"Hidden groups by {search.metric.phrase}, the surest gap first",
        frames.hidden_for_reading(search.findings),
        f"{search.metric.meaning} Affected: how many more are harmed than at everyone else's "
        "rate. Echoes: overlapping slices that look bad only because of this one.",
    )
    return answer, (section,) if search.findings else ()


def read_explanation(explanation: Explanation) -> Reading:
    unit = explanation.metric.unit
    parts = parts_frame(explanation).map(
        lambda cell: (
            cell
            if isinstance(cell, str)
            else ""
            if pd.isna(cell)
            else unit.gap(cell / unit.scale, signed=True)
        )
    )
    caption = f"{fidelity_sentence(explanation)} {ASSOCIATIONS}"
    answer, section = explanation.finding.summary, Section("What goes with the gap", parts, caption)
    if (step := explanation.finding.details.second_step) is None:
        return (answer,), (section,)
    amounts = second_step_frame(step).map(
        lambda cell: (
            cell if isinstance(cell, str) else "" if pd.isna(cell) else step_amount(step, cell)
        )
    )
    return (answer, second_step_sentence(step)), (section, Section(step.title, amounts))


def rows_sentence(rows: RowCounts) -> str:
    reasons = "; ".join(f"{reason}: {count:,}" for reason, count in rows.excluded.items())
    left_out = f"{rows.read - rows.analysed:,} left out" + (f" ({reasons})" if reasons else "")
    return f"{rows.read:,} {rows.noun} read = {rows.analysed:,} analysed + {left_out}."


def _needs_a_look(finding: GroupFinding) -> bool:
    return finding.flagged or finding.is_withheld or finding.verdict is Verdict.INCONCLUSIVE


def _cut(shown: Sequence[object], every: Sequence[object]) -> str:
    return f" (the first {len(shown):,} of {len(every):,})" if len(shown) < len(every) else ""
