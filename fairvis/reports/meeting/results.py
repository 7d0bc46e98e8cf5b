"""What each page shows, as the slides that can be added to the agenda. None holds a row."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from fairvis.charts import labels
from fairvis.charts.checks import mark_of
from fairvis.charts.rulings import against, effect_of, limit_of, measured
from fairvis.charts.trend_labels import amount, point_words, quantity_words, trend_title
from fairvis.checks.items import Item, Status
from fairvis.core.findings import Finding, Verdict
from fairvis.explanations.details import Explanation
from fairvis.explanations.doubts import is_sure_lead
from fairvis.explanations.sentences import gap_sentence
from fairvis.governance.gate import GateRun
from fairvis.governance.monitoring import sentences
from fairvis.governance.monitoring.trends import LEVELS, Trend
from fairvis.governance.monitoring.watching import Watch
from fairvis.governance.study import Study
from fairvis.language.catalogue import TESTS
from fairvis.language.outcome import Outcome as LanguageOutcome
from fairvis.probes.catalogue import PROBES
from fairvis.probes.outcome import Outcome
from fairvis.remedies.cut_offs import Curve
from fairvis.remedies.question import LEGAL_REVIEW
from fairvis.remedies.retraining import Retraining
from fairvis.reports.alternatives import cut_offs, models
from fairvis.reports.checks.blocks import chart_of
from fairvis.reports.checks.blocks import headline as checks_headline
from fairvis.reports.checks.pictures import pictures_of
from fairvis.reports.documents.audit.findings import parts_chart
from fairvis.reports.documents.blocks import (
    Block,
    Cell,
    Column,
    IntervalChart,
    IntervalRow,
    Table,
    Tiles,
)
from fairvis.reports.documents.particulars import Particulars
from fairvis.reports.documents.sections.subject import Subject
from fairvis.reports.gate import words
from fairvis.reports.headline import leading, most_worrying
from fairvis.reports.language import blocks_of_run, run_sentence
from fairvis.reports.meeting import pictures
from fairvis.reports.meeting.findings import (
    WHY,
    first_caution,
    gap_slide,
    grouping_slide,
    hidden_slide,
    score_slide,
    told_why,
)
from fairvis.reports.meeting.pointing import view_of
from fairvis.reports.meeting.slides import Slide, View
from fairvis.reports.probing import blocks_of_test
from fairvis.reports.suggestions import confirmed_table
from fairvis.subgroups.calibration import calibrations
from fairvis.subgroups.groups import MetricAudit
from fairvis.subgroups.overview import Overview, Pin
from fairvis.subgroups.overview import headline as overview_headline
from fairvis.subgroups.ranking import Suggestions
from fairvis.subgroups.search.hidden import Search
from fairvis.subgroups.sentences import rate_sentence, sureness_sentence
from fairvis.tables.population import Population

MOST_OFFERED = 30
_MOST_PARTS = 4


def of_findings(study: Study, audit: MetricAudit) -> Iterator[Slide]:
    subject = Subject(study, Particulars())
    flagged = {f.slice: f for f in (*leading(audit.judged), *most_worrying(audit.judged))}
    for finding in list(flagged.values())[:MOST_OFFERED]:
        yield gap_slide(audit, finding, subject.judged)
    is_all = all(each.metric.name == audit.metric.name for each in subject.ruled)
    for grouping, cells in audit.groupings.items():
        if cells:
            yield grouping_slide([audit], grouping, has_every_metric=is_all)
    if study.population.has_truth:
        for found in calibrations(study.population, subject.settings):
            yield score_slide(study.population, found)


def of_suggestions(found: Suggestions) -> Iterator[Slide]:
    yield Slide(
        topic=f"Where to look first: {found.metric.phrase}",
        sentence=found.headline,
        view=view_of("explore", found.metric.name),
        table=confirmed_table(found),
    )


def of_explore(overview: Overview, pin: Pin | None, min_size: int) -> Iterator[Slide]:
    metric = overview.metrics[0]
    if pin is not None:
        own = pin.portrait
        finding, alike = own.findings[metric.name], [each for _, each in pin.similar]
        rest = finding.details.reference_value
        yield Slide(
            topic=f"{own.name}: {metric.phrase}, beside similar groups",
            sentence=rate_sentence(finding, metric, rest, f"the {own.name} group"),
            view=view_of("explore", metric.name, own.subgroup),
            sure=sureness_sentence(finding),
            verdict=finding.verdict,
            confirmed=bool(finding.confirmed),
            chart=pictures.gaps_chart(
                metric, [(each.name, each.findings[metric.name]) for each in (own, *alike)]
            ),
        )
    shown = [(each.name, each.findings[metric.name]) for each in overview.at_least(min_size)]
    shown.sort(key=lambda each: not each[1].flagged)
    yield Slide(
        topic=f"Every subgroup: {metric.phrase}",
        sentence=overview_headline(overview, min_size),
        view=view_of("explore", metric.name),
        chart=pictures.gaps_chart(metric, shown) if shown else None,
    )


def of_explanation(explanation: Explanation) -> Iterator[Slide]:
    finding, sides, metric = explanation.finding, explanation.sides, explanation.metric
    what = " whether it is within the limit" * (finding.verdict is Verdict.INCONCLUSIVE)
    sure = [f"{labels.mark(finding)[1]}{what}."] * (finding.verdict is not None)
    if finding.confirmed or is_sure_lead(finding, metric):
        sure.append(sureness_sentence(finding))
    chart = replace(parts_chart(explanation, _MOST_PARTS), note="")
    slide = Slide(
        topic=f"{sides.own.name} against {sides.other.name}: the parts of the gap",
        sentence=gap_sentence(metric, sides),
        view=view_of("explain", metric.name, sides.own.group, sides.other.group),  # type: ignore[arg-type]
        sure=" ".join(sure),
        verdict=finding.verdict,
        confirmed=bool(finding.confirmed),
        chart=chart if finding.details.reliable else None,
        points_title=WHY,
    )
    yield told_why(slide, explanation)


def of_search(search: Search) -> Iterator[Slide]:
    yield from (hidden_slide(search.metric, finding) for finding in search.confirmed)
    named = [(finding.slice.label, finding) for finding in search.findings]
    yield Slide(
        topic=f"The search for hidden groups: {search.metric.phrase}",
        sentence=search.headline,
        view=view_of("hidden_groups", search.metric.name),
        sure=search.reach_sentence or "",
        chart=pictures.gaps_chart(search.metric, named) if named else None,
    )


def of_checks(items: Sequence[Item]) -> Iterator[Slide]:
    view = View(page="data_checks")
    for item in sorted(items, key=lambda item: item.status is not Status.FOUND):
        slide = Slide(
            topic=f"Data check: {item.title.lower()}",
            sentence=item.summary,
            view=view,
            sure=f"Next: {item.next_step}" if item.next_step else "",
        )
        if item.status is not Status.NOT_RUN:
            yield from _illustrated(slide, map(chart_of, pictures_of(item)))
    rows = tuple((item.title, mark_of(item)) for item in items)
    table = Table("The checklist", (Column("Check"), Column("Result")), rows)
    yield Slide(topic="The data checks", sentence=checks_headline(items), view=view, table=table)


def of_model_test(outcome: Outcome) -> Iterator[Slide]:
    slide = Slide(
        topic=f"Test of the model: {PROBES[outcome.test].title.lower()}",
        sentence=outcome.answer[0],
        view=View(page="model_tests"),
        sure=" ".join(outcome.answer[1:]),
        verdict=_failure(outcome.findings),
    )
    # Its other tables can describe single cases.
    return _illustrated(slide, (b for b in blocks_of_test(outcome) if isinstance(b, IntervalChart)))


def of_language(outcome: LanguageOutcome) -> Iterator[Slide]:
    slide = Slide(
        topic=f"{TESTS[outcome.run.test].title}: {outcome.run.model}",
        sentence=outcome.answer[0],
        view=View(page="language_models"),
        sure=" ".join(outcome.answer[1:]),
        verdict=_failure(outcome.findings),
        cautions=outcome.warnings,
        footnote=run_sentence(outcome.run),
    )
    charts = [block for block in blocks_of_run(outcome) if isinstance(block, IntervalChart)]
    flagged = {outcome.measures[f.metric].title for f in outcome.findings if f.flagged}
    return _illustrated(slide, sorted(charts, key=lambda chart: chart.title not in flagged))


def of_alternatives(
    population: Population, curve: Curve | None, found: Retraining | None
) -> Iterator[Slide]:
    def slide(topic: str, answer: Sequence[str], chart: IntervalChart) -> Slide:
        return Slide(
            topic=topic,
            sentence=answer[0],
            view=View(page="alternatives"),
            sure=" ".join(answer[1:]),
            chart=chart,
            footnote=LEGAL_REVIEW,
        )

    if found is not None:
        chart = pictures.shortened(models.chart(found), (0, 2, 4))
        yield slide("Another model", models.answer(found), chart)
    if curve is not None:
        chart = cut_offs.chart(curve, population)
        columns = (*range(len(chart.columns) - 3), len(chart.columns) - 1)
        # The current cut-off and the suggested one are what the sentence compares.
        named = {each.details.threshold for each in (curve.current, curve.best) if each}
        points = tuple(each for each in curve.points if each.details.threshold in named)
        chart = cut_offs.chart(replace(curve, points=points), population)
        yield slide("Another cut-off", cut_offs.answer(curve), pictures.shortened(chart, columns))


def of_gate(run: GateRun) -> Iterator[Slide]:
    judgement = run.judgement
    rows = tuple(
        (
            Cell(ruling.group.label, against(ruling)),
            Cell(ruling.rule.title, f"limit: {limit_of(ruling.measure)}"),
            Cell(*measured(ruling.measure)),
            Cell(ruling.verdict.words, effect_of(ruling), verdict=ruling.verdict),
        )
        for ruling in words.in_order(judgement.judged)
    )
    columns = tuple(map(Column, ("Group", "Rule", "Measured", "Result")))
    yield Slide(
        topic=f"The policy {judgement.policy.id}, for {run.model_version}",
        sentence=words.outcome_sentence(judgement),
        sure=words.outcome_qualifiers(judgement),
        view=View(page="policy"),
        tiles=Tiles(tuple(words.verdict_counts(judgement).items())),
        table=pictures.first_rows(Table("The rulings", columns, rows)) if rows else None,
        cautions=tuple(run.warnings),
    )


def of_watch(watch: Watch, trends: Sequence[Trend]) -> Iterator[Slide]:
    slide = Slide(
        topic="Monitoring",
        sentence=sentences.headline(watch),
        view=View(page="monitoring"),
        sure=" ".join(sentences.reasons(watch)[:1]),
        cautions=first_caution(list(sentences.warnings(watch)), "Monitoring"),
    )
    return _illustrated(slide, map(_trend_chart, trends[:MOST_OFFERED]))


def _trend_chart(trend: Trend) -> IntervalChart:
    rows = []
    for point in trend.points[-pictures.MOST_ROWS :]:
        measure = point.reading.measure if point.reading else None
        estimate, verdict = (measure.estimate, measure.verdict) if measure else (None, None)
        result = point_words(point).removeprefix(f"{verdict.symbol} " if verdict else "")
        cells = (Cell(*amount(trend, estimate, trend.limit)), Cell(result, verdict=verdict))
        rows.append(IntervalRow(str(point.window.span.end), estimate, cells, verdict))
    return IntervalChart(
        title=trend_title(trend),
        measure=quantity_words(trend).capitalize(),
        label_title="Window ending",
        columns=(Column("Value", is_number=True), Column("Result")),
        rows=tuple(rows),
        equal=LEVELS[trend.quantity],
        limit=trend.limit,
        higher_is_worse=trend.quantity != "ratio",
        unit=trend.unit.scale if trend.quantity == "gap" else 1,
        columns_before=1,
    )


def _illustrated(slide: Slide, blocks: Iterable[Block]) -> Iterator[Slide]:
    """The slide once with each chart, or as it is if there is none."""
    charts = [block for block in blocks if isinstance(block, IntervalChart)]
    for chart in charts:
        topic = f"{slide.topic} · {chart.title}" if charts[1:] else slide.topic
        yield replace(slide, topic=topic, chart=pictures.shortened(chart))
    if not charts:
        yield slide


def _failure(findings: Iterable[Finding[Any]]) -> Verdict | None:
    return Verdict.FAIL if any(each.verdict is Verdict.FAIL for each in findings) else None
