"""How the comparison of groups reads: the answer, and the one layout of a group's row."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal

from fairvis.analyses.groups import headline, labels, method_notes, tables
from fairvis.analyses.groups.audit import Grouping, MetricAudit, grouping_label
from fairvis.analyses.groups.details import GroupFinding, is_no_cell, reference_of
from fairvis.analyses.groups.labels import GapScale
from fairvis.analyses.groups.result import GroupAudit
from fairvis.analyses.groups.sentences import (
    as_told,
    is_weighed,
    pay_share,
    rate_sentence,
    ratio_note,
    sureness_sentence,
    verdict_sentence,
)
from fairvis.analyses.groups.views import view_of
from fairvis.core.blocks import (
    Block,
    Cell,
    Column,
    Heading,
    IntervalChart,
    IntervalRow,
    Paragraph,
    Presentation,
    Statement,
    Tiles,
    View,
)
from fairvis.core.findings import Estimate, Finding, Verdict
from fairvis.core.slices import Slice
from fairvis.core.text import counted, listed, points, quoted
from fairvis.metrics.catalogue import CustomName, metrics_of
from fairvis.metrics.metric import Metric
from fairvis.metrics.rules import Rule
from fairvis.study.policy import GROUP
from fairvis.study.result import Result, result_of
from fairvis.study.study import Study

MOST_ROWS = 25
MOST_STATEMENTS = 3
Width = Literal["slide", "page", "full"]
# The cells of a row that there is room for. In a terminal, long remarks read best at the end.
_COLUMNS: dict[Width, tuple[str, ...]] = {
    "slide": ("value", "result"),
    "page": ("value", "drawn", "result", "screen"),
    "full": ("interval", "people", "drawn", "other", "screen", "result"),
}
_SCREEN = "The bare ratio to the highest rate, as regulators screen. It ignores chance."
_ONLY_LISTED = (
    "An audit applies only the policy's rules on listed groups. The gate applies them all."
)


def audit_result(study: Study, found: GroupAudit | None = None) -> Result:
    """Every metric for every group: what `audit` returns, and what a saved run holds."""
    audit = found or GroupAudit(study.population, study.recipe.settings)
    population, policy = audit.population, study.policy
    has_other_rules = policy is not None and any(rule.check != GROUP for rule in policy.rules)
    unapplied = (_ONLY_LISTED,) if has_other_rules else ()

    def printed() -> Presentation:
        # The headline is one line, so that a script that reads it gets its qualifiers too.
        said = present(audit)
        return replace(said, answer=(" ".join(said.answer),), warnings=(*said.warnings, *unapplied))

    def pictures() -> Iterator[IntervalChart]:
        # Late, because only a notebook draws it.
        from fairvis.analyses.groups.overview import first_overview

        yield from first_overview(audit)

    result = result_of(
        population,
        study.recipe,
        findings=audit.findings,
        criteria=audit.criteria,
        warnings=(*map(str, audit.absences), *unapplied),
        notes=_notes(audit),
        present=printed,
        unaudited=method_notes.unaudited_sentence(population),
    )
    result = replace(result, _pictures=pictures)
    return result if policy is None else replace(result, provenance=study.provenance)


def present(found: GroupAudit) -> Presentation:
    """The metrics that have a limit or that lead, group by group, and the others for everyone."""
    said = answer(found)
    shown = {audit.metric.name: audit for audit in (*found.asked, *found.ruled)}
    by_group = [block for audit in shown.values() for block in _in_full(found, audit)]
    everyone = replace(tables.overall_table(found.metrics), is_aside=bool(by_group))
    blocks = (*said.blocks, *by_group, everyone, *tables.outcome_tables(found))
    leading = {audit.metric.name for audit in found.leading}
    extra = [audit for audit in found.asked if audit.metric.name not in leading]
    return replace(
        said,
        answer=(*said.answer, *map(_asked_sentence, extra)),
        warnings=(*said.warnings, *(note for audit in extra for note in audit.notes)),
        blocks=blocks,
        notes=tuple(n for n in _notes(found) if not any(n in audit.notes for audit in extra)),
    )


def _asked_sentence(audit: MetricAudit) -> str:
    """What a metric with no limit shows, which the headline would otherwise pass over."""
    name = quoted(audit.metric.name)
    if found := headline.most_worrying(audit.cells):
        how = "surely differs from" if audit.metric.two_sided else "is surely worse than"
        groups = listed((each.slice.label for each in found), most=3)
        widest = max(abs(each.gap.value or 0) for each in found if each.gap)
        size = f"{'up to ' if found[1:] else ''}{audit.metric.unit.size(widest)}"
        return f"For {groups}, {name} {how} the reference's, by {size}."
    if any(labels.is_compared(each) and each.gap and each.low is not None for each in audit.cells):
        return f"No gap in {name} is confirmed."
    return f"No groups could be compared on {name}."


def present_metric(found: GroupAudit, audit: MetricAudit) -> Presentation:
    """The overall answer, and then this one metric group by group."""
    said = answer(found)
    return replace(
        said,
        title=audit.metric.told.title,
        warnings=(*said.warnings, *audit.notes),
        blocks=tuple(_in_full(found, audit)),
        notes=_notes(found),
    )


def _notes(found: GroupAudit) -> tuple[str, ...]:
    return (
        method_notes.reference_note(found.settings, (each.metric for each in found.metrics)),
        *(note for each in found.metrics for note in each.notes),
        *method_notes.score_notes(found.population),
    )


def _in_full(found: GroupAudit, audit: MetricAudit) -> Iterator[Block]:
    yield Heading(audit.metric.told.title, 2)
    yield from about_metric(found, audit)
    is_asked = any(audit.metric is each.metric for each in found.asked)
    telling = [each for each in audit.groupings if any(map(_needs_a_look, audit.rows_of(each)))]
    if audit.rule is None and not is_asked:
        telling = list(audit.groupings)
    elif is_asked:
        # With no limit, a large table confirms slight gaps in every grouping.
        telling = (telling if audit.rule else telling[:1]) or list(audit.groupings)[:1]
    for grouping in audit.groupings:
        findings = audit.rows_of(grouping)
        chart = grouping_chart(audit, grouping, MOST_ROWS, "full")
        yield replace(
            chart,
            note=f"{method_notes.correction_for(findings)}\n{chart.note}".strip(),
            is_aside=grouping not in telling,
        )


def _needs_a_look(finding: GroupFinding) -> bool:
    return finding.flagged or finding.is_withheld or finding.verdict is Verdict.INCONCLUSIVE


def answer(found: GroupAudit) -> Presentation:
    """The top of `present`, which needs only the leading metrics: headline, statements, counts.

    Its warnings are those about the data that the headline has not told.
    """
    population = found.population
    told = headline.warnings_told(found.answered, population)
    changes = (change for change in population.changes if change.is_warning)
    return Presentation(
        answer=tuple(headline.headline_parts(found.answered, population)),
        warnings=tuple(each for each in map(str, (*found.absences, *changes)) if each not in told),
        blocks=(*statements(found), counts(found)),
    )


def statements(found: GroupAudit, most: int = MOST_STATEMENTS) -> Iterator[Statement]:
    """The flagged findings to read first, in words."""
    metrics = metrics_of(found.population)
    for finding in headline.leading(found.answered, most):
        metric = metrics[finding.metric]
        yield Statement(
            rate_sentence(finding, metric, finding.details.reference_value),
            f"{metric.told.title}. {verdict_sentence(finding)}",
            finding.verdict,
            mark=labels.full_mark(finding),
            links=links_of(finding),
        )


def counts(found: GroupAudit) -> Tiles | Paragraph:
    """How many groups got each verdict or, where no limit is set, have a confirmed gap."""
    judged = found.answered
    if not headline.is_unruled(judged):
        ruled = headline.ruled_among(judged)
        failed = {each.slice for each in judged if each.verdict is Verdict.FAIL}
        behind = {each.slice for each in judged if each.flagged} - failed
        return Tiles(
            tuple(headline.verdict_counts(ruled).items()),
            tuple(headline.verdict_counts(x for x in ruled if x.slice in behind).items()),
        )
    confirmed, unconfirmed, few = headline.gap_counts(judged)
    no_limit = headline.NO_LIMIT if found.by_policy is None else headline.NO_RAW_LIMIT
    return Paragraph(
        f"Groups with a confirmed gap: {confirmed:,}. With none confirmed: {unconfirmed:,}. "
        f"Too few to judge: {few:,}. {no_limit}"
    )


def about_metric(found: GroupAudit, audit: MetricAudit) -> Iterator[Paragraph]:
    """What a metric means, its value for everyone, and its limit."""
    metric, overall = audit.metric, as_told(audit.overall, audit.metric)
    yield Paragraph(
        f"{metric.told.meaning} For everyone it is {labels.rate(overall)} "
        f"({labels.counts(overall)}). {method_notes.rule_note(audit.rule, metric)}"
    )
    if kind := method_notes.kind_mistake_note(found.population, metric.name):
        yield Paragraph(kind, "muted")
    if found.population.weight is not None:
        yield Paragraph(
            "Rates are weighted. The counts beside them are of people, unweighted.", "muted"
        )


def grouping_chart(
    audit: MetricAudit, grouping: Grouping, most: int, width: Width = "page"
) -> IntervalChart:
    """The reference, then the worst first: `most` groups, but every flagged one."""
    findings = audit.rows_of(grouping)
    chart = groups_chart(audit.metric, findings, headline.in_table_order(findings, most), width)
    return chart if findings else replace(chart, title=_title(audit.metric, grouping))


def groups_chart(
    metric: Metric,
    findings: Sequence[GroupFinding],
    shown: Sequence[GroupFinding],
    width: Width = "page",
) -> IntervalChart:
    """Of one grouping's `findings`, those that are `shown`, each against its reference."""
    scale = GapScale(metric, next((f.details.rule for f in findings if f.details.rule), Rule()))
    cells = [_cells(finding, scale) for finding in shown]
    columns = {
        name: column
        for name, column in _columns(scale, width).items()
        if name in ("drawn", "result") or any(row[name] for row in cells)
    }
    reference = reference_of(findings)
    against = group_name(reference) if isinstance(reference, Slice) else "everyone else"
    title = _title(metric, tuple(findings[0].slice) if findings else ())
    drawn = {finding.slice for finding in shown}
    notes = (
        scale.direction if scale.limit is None and width != "slide" else "",
        ratio_note(metric, findings) if scale.as_ratio and width != "slide" else "",
        not_drawn([finding for finding in findings if finding.slice not in drawn]),
    )
    # A slide has no room for a long title, and a page no room for a long heading of the axis.
    is_in_title = reference is not None and width != "slide"
    return IntervalChart(
        title=f"{title}, against {against}" if is_in_title else title,
        measure=scale.heading(
            f"{scale.name} to {against if width == 'slide' else 'the reference'}"
        ),
        label_title="Group",
        columns=tuple(columns.values()),
        rows=tuple(
            _row(finding, scale, tuple(row[name] for name in columns))
            for finding, row in zip(shown, cells, strict=True)
        ),
        equal=scale.equal,
        limit=scale.limit,
        higher_is_worse=scale.higher_is_worse,
        unit=scale.factor,
        columns_before=2 if "people" in columns else 1,
        note=" ".join(filter(None, notes)),
    )


def on_one_scale(charts: Sequence[IntervalChart]) -> list[IntervalChart]:
    """One metric's charts, so that a gap is as wide in one as in the next."""

    def drawn_like(chart: IntervalChart) -> tuple[Estimate, ...]:
        alike = (other for other in charts if other.measure == chart.measure)
        return tuple(row.estimate for other in alike for row in other.rows if row.estimate)

    return [replace(chart, scale_from=drawn_like(chart)) for chart in charts]


def _title(metric: Metric, grouping: Grouping) -> str:
    return f"{metric.told.title} by {grouping_label(grouping)}"


def _columns(scale: GapScale, width: Width) -> dict[str, Column]:
    metric = scale.metric
    other = metric.unit.heading("Gap") if scale.as_ratio else metric.untold_heading("Ratio")
    value = Column(metric.value_heading, True, meaning=metric.told.meaning)
    every = {
        "value": value,
        "interval": value,
        "people": Column("People", True),
        "drawn": Column(scale.heading(scale.name), True, meaning="With its 95% interval."),
        "other": Column(other, True),
        "result": Column("Result"),
        "screen": Column("Ratio to highest", True, meaning=_SCREEN, is_aside=True),
    }
    return {name: every[name] for name in _COLUMNS[width]}


def _cells(finding: GroupFinding, scale: GapScale) -> dict[str, Cell | str]:
    """All that a row can say, by the name of its column. Too few people get no gap or ratio."""
    told = as_told(finding, scale.metric)
    rate = rate_cell(told)
    is_plain_count = isinstance(finding.metric, CustomName) and finding.details.repeats is None
    cells: dict[str, Cell | str] = {
        "value": rate,
        "interval": replace(rate, detail=labels.rate_range(told)),
        "people": f"{finding.n:,}" if is_plain_count else rate.detail,
        "drawn": "",
        "other": "",
        "result": replace(result_cell(finding), more=tuple(row_details(finding, scale))),
        "screen": _screen_cell(finding),
    }
    if labels.is_compared(finding):
        estimate = scale.estimate(finding)
        value = estimate.value if estimate else None
        cells["drawn"] = Cell(*scale.figures(estimate), value and value * scale.factor)
        if (share := pay_share(finding)) is not None and not scale.as_ratio:
            money, interval = scale.figures(estimate)
            cells["drawn"] = Cell(f"{money} or {points(share, signed=True)}%", interval, value)
        if scale.as_ratio:
            cells["other"] = Cell(*labels.gap(told.gap, scale.metric.unit))
        elif finding.ratio is not None or finding.k is not None:
            cells["other"] = Cell(*labels.ratio(finding.ratio))
    return cells


def _row(finding: GroupFinding, scale: GapScale, cells: tuple[Cell | str, ...]) -> IntervalRow:
    is_compared = labels.is_compared(finding)
    return IntervalRow(
        group_name(finding.slice),
        scale.estimate(finding) if is_compared else None,
        cells,
        finding.verdict,
        finding.details.is_reference,
        tone=labels.tone(finding),
        links=links_of(finding) if is_compared else (),
    )


def group_name(group: Slice) -> str:
    """Under a title that names the columns, a group of one attribute needs only its value."""
    return next(iter(group.values())) if len(group) == 1 else group.label


def rate_cell(finding: Finding[Any]) -> Cell:
    return Cell(
        labels.rate(finding), labels.counts(finding), finding.value, labels.form_of(finding.metric)
    )


def result_cell(finding: Finding[Any]) -> Cell:
    """The verdict, with whatever decided it or would settle it that the picture does not show."""
    symbol, words = labels.mark(finding)
    detail = ". ".join(labels.remarks(finding))
    if finding.verdict is None:
        return Cell(f"{symbol} {words}".strip(), detail)
    more = tuple(filter(None, (finding.summary, detail and f"{detail}.")))
    return replace(labels.verdict_cell(finding, detail), more=more)


def row_details(finding: GroupFinding, scale: GapScale) -> Iterator[str]:
    """All that a group's row says when it is opened, a sentence or two at a time."""
    metric, details = scale.metric, finding.details
    yield rate_sentence(finding, metric, details.reference_value)
    own = GapScale(metric, details.rule or Rule())
    figure, interval = own.figures(own.estimate(finding))
    why = verdict_sentence(finding).removeprefix(f"{labels.mark(finding)[1]}.")
    if labels.is_compared(finding) and interval:
        figure = figure if own.as_ratio else metric.unit.after(figure)
        limit = "" if details.rule is None else method_notes.rule_note(details.rule, metric)
        yield f"{own.name}: {figure} (95% interval {interval}). {limit}".strip()
        if finding.confirmed and not own.as_ratio:
            why = why.replace(sureness_sentence(finding), "")
    if why.strip():
        yield " ".join(why.split())
    if details.harm_ratio is not None and "as often" not in why:
        often = labels.with_range(labels.ratio(details.harm_ratio))
        yield f"How many times as often the bad outcome falls on this group: {often}."
    if (screen := details.four_fifths) is not None:
        ratio, _ = labels.ratio(Estimate(screen.ratio, 0, None), 0.8)
        yield (
            f"Four-fifths screen: {ratio} of the highest rate ({screen.highest.label}), "
            f"{'under' if screen.below else 'not under'} 4/5. It ignores chance, and is no verdict."
        )


def _screen_cell(finding: GroupFinding) -> Cell | str:
    if (screen := finding.details.four_fifths) is None:
        return ""
    value, _ = labels.ratio(Estimate(screen.ratio, 0, None), 0.8)
    remark = "under 4/5" if screen.below else "highest" if screen.highest == finding.slice else ""
    return Cell(value, remark, screen.ratio)


def links_of(finding: Finding[Any]) -> tuple[View, ...]:
    """The way to the explanation of this very gap. People who form no cell have none."""
    if is_no_cell(finding):
        return ()
    return (view_of("explain", finding.metric, finding.slice, finding.reference),)


def not_drawn(findings: Sequence[Finding[Any]]) -> str:
    """A chart's note on the groups that it leaves out, so that none of concern goes unseen."""
    if not findings:
        return ""
    if not any(map(is_weighed, findings)):
        return f"Not drawn: {counted(len(findings), 'group')} with too few people to judge."
    kinds = {
        "outside the limit": sum(f.verdict is Verdict.FAIL for f in findings),
        "with a confirmed gap": sum(f.flagged and f.verdict is not Verdict.FAIL for f in findings),
        "with no clear result": sum(
            f.verdict is Verdict.INCONCLUSIVE and not f.flagged for f in findings
        ),
        "too small to judge": sum(not is_weighed(f) for f in findings),
    }
    of_them = ", ".join(f"{count:,} {words}" for words, count in kinds.items() if count)
    groups = counted(len(findings), "more group")
    return f"Not drawn: {groups} ({of_them})." if of_them else f"Not drawn: {groups}."
