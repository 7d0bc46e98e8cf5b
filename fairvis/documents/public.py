"""The audit report for publication.

Every figure here comes from the rows that `suppress` lets through, and none from the findings. A
section of the full report may be reused only if it says nothing that depends on the counts.

So the data checks, the like-for-like gap, alternatives and model tests are left out.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from fairvis.analyses.groups import headline, labels, method_notes
from fairvis.analyses.groups.audit import grouping_label
from fairvis.analyses.groups.method_notes import unaudited_sentence
from fairvis.analyses.groups.present import group_name
from fairvis.core.blocks import (
    Block,
    Bullets,
    Cell,
    Column,
    Document,
    Facts,
    Heading,
    IntervalChart,
    IntervalRow,
    Paragraph,
    Statement,
)
from fairvis.core.findings import Estimate, Verdict, listing_rank
from fairvis.core.progress import Progress
from fairvis.core.slices import Slice
from fairvis.core.text import counted, joined, listed, people, percent, points
from fairvis.data.counts.scores import has_scores
from fairvis.documents import sections
from fairvis.documents.next_steps import REPEAT, names_of
from fairvis.documents.preparation import Layout
from fairvis.documents.subject import Subject, blocks_of, document_of
from fairvis.documents.suppression import THRESHOLD, PublicCell, suppress
from fairvis.governance.present import policy_facts
from fairvis.metrics.estimates import rates_from
from fairvis.metrics.metric import Metric, Share
from fairvis.metrics.rules import Rule
from fairvis.study.policy import GROUP
from fairvis.study.result import direction_note

HIDDEN, WITHHELD = "Hidden", "Withheld"
MOST_STATEMENTS, MOST_ROWS = 3, 7
_ROWS = "public rows"
_CLOSING = (sections.method, sections.mappings, sections.hashes)


def findings(subject: Subject, rows: Sequence[PublicCell]) -> Iterator[Block]:
    yield Heading("Findings")
    yield Paragraph(
        "Each bar is a group's rate, and the line at its end is its 95% interval. The results are "
        "those of the full report, which compares each group with its reference."
    )
    for audit in subject.ruled:
        metric = audit.metric
        everyone, *groups = (row for row in rows if row.metric == metric.name)
        cell = rate_cell(everyone, metric)
        overall = f"{cell.text} ({cell.detail})" if everyone.counts else "hidden"
        yield Heading(metric.told.title, 2)
        yield Paragraph(
            f"{metric.told.meaning} For everyone it is {overall}. "
            f"{method_notes.rule_note(audit.rule, metric)}"
        )
        for grouping, table in groupby(groups, lambda row: tuple(row.slice)):
            yield _chart(metric, audit.rule or Rule(), grouping_label(grouping), list(table))


def _picture(subject: Subject, rows: Sequence[PublicCell]) -> Iterator[IntervalChart]:
    """The table that holds the worst result shown: its reference, and then the worst first."""
    if not (groups := [row for row in rows if row.slice]):
        return
    worst = min(groups, key=lambda row: (_rank(row), len(row.slice)))
    audit = next(each for each in subject.ruled if each.metric.name == worst.metric)
    table = [x for x in groups if (x.metric, *x.slice) == (worst.metric, *worst.slice)]
    table.sort(key=lambda row: (not row.is_reference, _is_empty(row), _rank(row)))
    title = grouping_label(tuple(worst.slice))
    chart = _chart(audit.metric, audit.rule or Rule(), title, table[:MOST_ROWS])
    if more := len(table[MOST_ROWS:]):
        note = f"{chart.note} The appendix has {counted(more, 'more group')}."
        chart = replace(chart, note=note.strip())
    if chart.rows:
        yield chart


def _rank(row: PublicCell) -> int:
    is_open = row.is_withheld or row.is_small_but_flagged
    return listing_rank(Verdict.INCONCLUSIVE if is_open else row.verdict)


def _told(counts: tuple[int, int], metric: Metric) -> tuple[int, int]:
    """A bad outcome is counted as it happened."""
    k, n = counts
    return n - k if metric.bad_event else k, n


def _rate(row: PublicCell, metric: Metric) -> Estimate | None:
    if row.counts is None:
        return None
    k, n = (np.array([[count]], dtype=float) for count in _told(row.counts, metric))
    rates = rates_from(k, n, is_f1=metric.is_f1)
    # Everyone's design effect tells nothing of one group's hidden counts, as its own might.
    effect = metric.design_effect if isinstance(metric, Share) else 1
    return rates.grown(np.array(1 / effect)).interval().estimates()[0]


def rate_cell(row: PublicCell, metric: Metric) -> Cell:
    rate = _rate(row, metric)
    if row.counts is None or rate is None or rate.value is None:
        return Cell(HIDDEN)
    k, n = _told(row.counts, metric)
    counts = f"from {people(n)}" if metric.is_f1 else f"{k:,} of {n:,}"
    return Cell(percent(rate.value), counts, rate.value, "percent")


def _chart(metric: Metric, rule: Rule, grouping: str, table: Sequence[PublicCell]) -> IntervalChart:
    reference = next((_rate(row, metric) for row in table if row.is_reference), None)
    base = None if reference is None else reference.value

    def drawn(row: PublicCell) -> IntervalRow:
        rate, against = _rate(row, metric), Cell("")
        is_compared = row.verdict not in (None, Verdict.INSUFFICIENT_DATA) and not row.is_reference
        if rate and rate.value and base and metric.told_value(base) and is_compared:
            # The ratio is that of the good outcome, on which the limit is set.
            ratio, gap = metric.told_value(rate.value) / metric.told_value(base), rate.value - base
            against = (
                Cell(points(gap, signed=True), value=gap * 100)
                if rule.min_ratio is None
                else Cell(labels.ratio(Estimate(ratio, 0, None), rule.min_ratio)[0], value=ratio)
            )
        words = WITHHELD if row.is_withheld else "Reference" if row.is_reference else ""
        remark = "The reference, against everyone else" if row.verdict and row.is_reference else ""
        words = row.verdict.words if row.verdict else words
        words = "Few people, but surely behind" if row.is_small_but_flagged else words
        result = Cell(words, remark, verdict=row.verdict)
        cells = (rate_cell(row, metric), against, result)
        return IntervalRow(group_name(row.slice), rate, cells, row.verdict)

    few = [row.slice for row in table if _is_empty(row)]
    return IntervalChart(
        title=f"{metric.told.title} by {grouping}",
        measure="Rate, %",
        label_title="Group",
        columns=(
            Column(metric.value_heading, True),
            Column(
                "Gap, points" if rule.min_ratio is None else metric.untold_heading("Ratio"), True
            ),
            Column("Result"),
        ),
        rows=tuple(drawn(row) for row in table if not _is_empty(row)),
        equal=0,
        as_bars=True,
        higher_is_worse=metric.told.higher_is_worse,
        unit=100,
        columns_before=1,
        note=f"Too few to judge, and hidden: {_names(few)}." if few else "",
    )


def _is_empty(row: PublicCell) -> bool:
    is_few = row.verdict is Verdict.INSUFFICIENT_DATA and not row.is_small_but_flagged
    return row.counts is None and is_few


def _names(groups: Sequence[Slice]) -> str:
    return "; ".join(map(group_name, groups))


def _suppressed(subject: Subject, progress: Progress) -> Subject:
    population, settings = subject.population, subject.settings
    population.need_yes_no("The version with small counts hidden")
    progress(0, "Working out which figures to hide")
    rows = population.derive(
        ("public", settings), lambda: suppress(population, subject.ruled, settings, progress)
    )
    return replace(subject, study=subject.study.with_results(_ROWS, *rows))


def _document(subject: Subject) -> Document:
    rows: Sequence[PublicCell] = subject.study.results[_ROWS]
    summary = list(_summary(subject, rows))
    # A table that page one holds whole is not drawn again.
    drawn = [(x.title, x.note, set(x.rows)) for x in summary if isinstance(x, IntervalChart)]
    others = (
        block
        for block in findings(subject, rows)
        if not isinstance(block, IntervalChart)
        or (block.title, block.note, set(block.rows)) not in drawn
    )
    blocks = (
        *summary,
        *_second_page(subject, rows),
        *sections.sign_off_and_appendix(subject),
        *others,
        *_policy(subject),
        *_left_out(subject, rows),
        *blocks_of(subject, _CLOSING),
    )
    return document_of(subject, "Fairness audit, public version", blocks)


def _summary(subject: Subject, rows: Sequence[PublicCell]) -> Iterator[Block]:
    failing = sorted((r for r in rows if r.verdict is Verdict.FAIL), key=lambda r: len(r.slice))
    withheld = {row.slice for row in rows if row.is_withheld} - {row.slice for row in failing}
    counts = headline.verdict_counts([row for row in rows if row.slice not in withheld])
    yield Paragraph(_headline(rows, failing, counts, _has_more(subject)), "lead")
    if sentence := unaudited_sentence(subject.population):
        yield Paragraph(sentence)
    policy = subject.study.policy
    if policy is not None and any(rule.check != GROUP for rule in policy.rules):
        yield Paragraph(
            "The policy has more rules than those shown here. Their results are only in the full "
            "report, and may be outside the limit.",
            "warning",
        )
    if beyond := _not_covered(subject):
        yield Paragraph(
            f"Only the full report covers {joined(beyond)}. It may show a problem that this "
            "version does not.",
            "warning",
        )
    if withheld:
        yield Paragraph(
            f"The result for {counted(len(withheld), 'group')} is withheld, since it would give "
            "away a small count. A withheld result may be outside the limit.",
            "warning",
        )
    yield from _picture(subject, rows)
    metrics = {audit.metric.name: audit.metric for audit in subject.ruled}
    for row in sorted(failing, key=lambda row: row.counts is None)[:MOST_STATEMENTS]:
        yield _statement(row, metrics[row.metric], rows)
    tally = "; ".join(f"{n:,} {verdict.words.lower()}" for verdict, n in counts.items() if n)
    yield Paragraph(
        f"Groups: {tally or 'none judged'}. “Too few to judge” is not a pass. "
        f"{method_notes.NO_PROOF}",
        "muted",
    )


def _steps(rows: Sequence[PublicCell]) -> Iterator[str]:
    """By the verdicts that are shown. How many more people are needed would give counts away."""
    failing = {row.slice: None for row in rows if row.verdict is Verdict.FAIL}
    failing |= {row.slice: None for row in rows if row.is_small_but_flagged}
    unclear = (Verdict.INCONCLUSIVE, Verdict.INSUFFICIENT_DATA)
    if failing:
        yield f"Review the decisions about {names_of(failing)}, and justify each gap or close it."
    if open_ := names_of(x.slice for x in rows if x.verdict in unclear and x.slice not in failing):
        yield f"Gather more data, or more complete data, to reach a verdict on {open_}."
    yield REPEAT


def _second_page(subject: Subject, rows: Sequence[PublicCell]) -> Iterator[Block]:
    yield Heading("What to do next", on_new_page=True)
    yield Bullets(tuple(_steps(rows)))
    yield Heading("What was tested")
    yield Facts(
        (
            ("System", subject.particulars.system or None),
            ("People", _at_least(rows)),
            *([("Source", source)] if (source := subject.particulars.data_source) else []),
            ("Decision", direction_note(subject.population)),
            ("Groups", sections.attributes_phrase(subject)),
            ("Limits", sections.limits_phrase(subject)),
        )
    )
    yield Heading("Why some figures are hidden")
    yield Paragraph(
        f"A count of fewer than {people(THRESHOLD)} could identify someone, so it is hidden. So "
        "are enough other figures, large ones too, that it cannot be worked out from the rest. "
        "For the same reason, the search for hidden groups and the outcome under any policy are "
        "only in the full report."
    )


def _not_covered(subject: Subject) -> list[str]:
    """What else was examined. Not what was found, which may rest on a count that is hidden."""
    roles, study = subject.population.roles, subject.study
    tested = {name for name, found in study.results.items() if found}
    tested |= {kept.analysis for kept in study.kept}
    examined = {
        "whether the score means the same for each group": has_scores(roles) and roles.has_truth,
        "the tests of the model": "model_tests" in tested,
        "the tests of a language model": "language" in tested,
        "the tests of images or speech": "media" in tested,
        "the comparison of two versions": "compare" in tested,
    }
    return [what for what, was_examined in examined.items() if was_examined]


def _has_more(subject: Subject) -> bool:
    """Whether the full report holds a result against people that no row here can show."""
    return any(f.details.is_no_cell or (f.too_few and f.is_withheld) for f in subject.judged)


def _headline(
    rows: Sequence[PublicCell],
    failing: Sequence[PublicCell],
    counts: dict[Verdict, int],
    has_more: bool,
) -> str:
    if failing:
        groups = dict.fromkeys(row.slice for row in failing)
        return (
            f"{counted(len(groups), 'group')} {'is' if len(groups) == 1 else 'are'} treated worse "
            f"than the limits allow: {listed((group.label for group in groups), most=3)}."
        )
    if small := dict.fromkeys(row.slice.label for row in rows if row.is_small_but_flagged):
        return (
            f"{counted(len(small), 'group is', 'groups are')} surely treated worse, though too "
            f"small for a verdict: {listed(small, most=3)}."
        )
    if has_more:
        return (
            "The system is not cleared: the full report has a finding about people whose group or "
            "decision is not known."
        )
    if open_ := counts[Verdict.INCONCLUSIVE]:
        return (
            "No result that can be shown is surely outside the limits, but "
            f"{counted(open_, 'group')} could not be cleared."
        )
    if counts[Verdict.PASS] and (withheld := {row.slice for row in rows if row.is_withheld}):
        return (
            "The results that can be shown are within the limits, but "
            f"{counted(len(withheld), 'group has its', 'groups have their')} result withheld."
        )
    if counts[Verdict.PASS]:
        return "Every group that could be judged, and shown, is within the limits."
    return "No group's result can be shown: there are too few people."


def _at_least(rows: Sequence[PublicCell]) -> str:
    """The size of the data, from the rows that are shown."""
    sums = (
        sum(row.counts[1] for row in table if row.counts)
        for _, table in groupby(rows, lambda row: (row.metric, *row.slice))
    )
    return f"At least {most:,}" if (most := max(sums)) else HIDDEN


def _statement(row: PublicCell, metric: Metric, rows: Sequence[PublicCell]) -> Statement:
    detail = f"{metric.told.title}. {Verdict.FAIL.words}."
    if row.counts is None:
        text = f"The {row.slice.label} group is treated worse than the limit allows."
        return Statement(text, f"{detail} Its figures are hidden.", row.verdict)
    table = (r for r in rows if r.metric == row.metric and r.slice.keys() == row.slice.keys())
    reference = next((r for r in table if r.is_reference and r.counts), None)
    against = ""
    if reference is not None and reference is not row:
        against = f", against {rate_cell(reference, metric).text} for {reference.slice.label}"
    cell = rate_cell(row, metric)
    text = f"{metric.told.title} for {row.slice.label}: {cell.text} ({cell.detail}){against}."
    return Statement(text, f"{metric.told.meaning} {Verdict.FAIL.words}.", row.verdict)


def _policy(subject: Subject) -> Iterator[Block]:
    if subject.study.policy is not None:
        yield Heading("The policy")
        yield policy_facts(subject.study.policy, is_published=True)


def _left_out(subject: Subject, rows: Sequence[PublicCell]) -> Iterator[Block]:
    lines = [
        f"Left out ({reason}): {people(count) if count >= THRESHOLD else 'the number is hidden'}."
        for reason, count in subject.population.rows.excluded.items()
    ]
    lines += sections.blind_spots(subject)
    if len(rows) < sum(len(audit.cells) + 1 for audit in subject.ruled):
        lines.append(
            "Combinations of attributes are not shown, since there are too many small ones to "
            "hide safely. Any of them may be outside the limit."
        )
    lines.append(
        "The explanations, any cautions about the data, the author's notes and the hash of the "
        "data are only in the full report. Each could give away a count."
    )
    yield Heading("What is left out")
    yield Bullets(tuple(lines))


LAYOUT = Layout(
    needs=("groups",),
    run=_suppressed,
    document=_document,
    result="groups",
    is_judged=False,
    is_published=True,
)
