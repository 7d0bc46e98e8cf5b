"""How the suggested subgroups read, and the slides of the Explore page."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from fairvis.analyses.groups import labels
from fairvis.analyses.groups.details import RankedFinding
from fairvis.analyses.groups.present import rate_cell, result_cell
from fairvis.analyses.groups.sentences import as_told, rate_sentence, sureness_sentence
from fairvis.analyses.groups.slides import gaps_chart
from fairvis.analyses.groups.views import view_of
from fairvis.analyses.hidden_groups.present import gap_cell
from fairvis.analyses.hidden_groups.suggestions.overview import (
    Overview,
    Pin,
    SubgroupSummary,
    headline,
)
from fairvis.analyses.hidden_groups.suggestions.ranking import (
    Suggestions,
    against_label,
    is_scored,
    kind_of,
    other_features,
    subgroup_of,
)
from fairvis.core.blocks import (
    Block,
    Cell,
    Column,
    Heading,
    IntervalChart,
    IntervalRow,
    Paragraph,
    Presentation,
    Slide,
)
from fairvis.core.findings import Estimate
from fairvis.core.slices import reference_label
from fairvis.core.text import column_words, listed, people, quoted
from fairvis.metrics.metric import Metric
from fairvis.render.slides import shortened
from fairvis.study.study import Study

MOST_ROWS, MOST_CONFIRMED = 25, 5


def present(found: Suggestions) -> Presentation:
    metric, shown = found.metric, found.findings[:MOST_ROWS]
    title = f"Subgroups by entropy-weighted gap in {metric.told.phrase}"
    if len(shown) < len(found.findings):
        title += f" (the first {len(shown)} of {len(found.findings):,})"
    chart = ranking_chart(metric, shown)
    note = "\n".join(filter(None, (f"{metric.told.meaning} {found.method}", chart.note)))
    blocks = (replace(chart, title=title, note=note),)
    return Presentation(answer=(found.headline,), blocks=blocks, notes=found.notes)


def ranking_chart(
    metric: Metric, findings: Sequence[RankedFinding], *, as_gaps: bool = False
) -> IntervalChart:
    """The findings in the order given, with their scores or, `as_gaps`, their plain gaps."""
    unit = metric.unit
    figure = Column(unit.heading("Gap"), is_number=True)
    if not as_gaps:
        meaning = "The harmful gap, scaled down for a cluster whose people are mixed."
        figure = Column(unit.heading("Score"), is_number=True, meaning=meaning)
    folded = (
        f"{quoted(each.details.name)} is also behind the gap for "
        f"{listed((group.label for group in each.details.echoes), most=1)}."
        for each in findings
        if each.details.echoes
    )
    return IntervalChart(
        title="",
        measure=unit.heading("Gap") if as_gaps else "Larger gap →",
        label_title="Subgroup",
        columns=(
            Column(metric.value_heading, is_number=True),
            Column("Compared with", is_number=True),
            figure,
            Column("Result"),
        ),
        rows=tuple(
            _row(metric, f, as_told(f, metric).gap if as_gaps else f.details.score)
            for f in findings
        ),
        equal=0,
        higher_is_worse=metric.told.higher_is_worse or not as_gaps,
        unit=unit.scale,
        columns_before=2,
        note="\n".join(folded),
    )


def section(study: Study, results: Sequence[Suggestions]) -> Iterator[Block]:
    for found in results:
        yield Heading("Where to look first")
        yield Paragraph(found.headline)
        if chart := _confirmed_chart(found):
            yield chart
        others = listed(map(column_words, other_features(study.population)), most=8)
        yield Paragraph(f"Subgroups were also made from {others}. {found.method}", "muted")


def slides(found: Suggestions) -> Iterator[Slide]:
    chart = _confirmed_chart(found)
    yield Slide(
        topic=f"Where to look first: {found.metric.told.phrase}",
        sentence=found.headline,
        view=view_of("explore", found.metric.name),
        chart=chart and replace(shortened(chart, columns=(0, 1, 3)), columns_before=2),
    )


def explore_slides(overview: Overview, pin: Pin | None, min_size: int) -> Iterator[Slide]:
    """The pinned subgroup beside those like it, and every subgroup that is shown."""
    metric = overview.metrics[0]
    if pin is not None:
        own = pin.summary
        finding, alike = own.judged[metric.name], [each for _, each in pin.similar]
        rest = finding.details.reference_value
        yield Slide(
            topic=f"{own.name}: {metric.told.phrase}, beside similar groups",
            sentence=rate_sentence(finding, metric, rest, f"the {own.name} group"),
            view=view_of("explore", metric.name, own.subgroup),
            sure=sureness_sentence(finding),
            verdict=finding.verdict,
            confirmed=bool(finding.confirmed),
            chart=_judged_chart(metric, [own, *alike]),
        )
    shown = overview.at_least(min_size)
    yield Slide(
        topic=f"Every subgroup: {metric.told.phrase}",
        sentence=headline(overview, min_size),
        view=view_of("explore", metric.name),
        chart=_judged_chart(metric, shown) if shown else None,
    )


def _judged_chart(metric: Metric, summaries: Sequence[SubgroupSummary]) -> IntervalChart:
    """Each subgroup's gap as Explore shows it. Rows name their references if those differ."""
    findings = [each.judged[metric.name] for each in summaries]
    chart = gaps_chart(metric, [(each.name, each.judged[metric.name]) for each in summaries])
    references = {f.reference for f in findings if f.reference and not labels.is_reference(f)}
    rows = []
    for row, finding in zip(chart.rows, findings, strict=False):
        if labels.is_reference(finding) and finding.verdict is None:
            rows.append(replace(row, estimate=None))
        elif finding.reference and references != {finding.reference}:
            rows.append(replace(row, detail=f"against {reference_label(finding.reference)}"))
        else:
            rows.append(row)
    title = metric.told.title
    if len(references) == 1:
        title += f", against {reference_label(references.pop())}"
    return replace(chart, title=title, measure=metric.unit.heading("Gap"), rows=tuple(rows))


def _confirmed_chart(found: Suggestions) -> IntervalChart | None:
    """The first few whose gap is confirmed, or None if there are none."""
    if not (confirmed := [finding for finding in found.findings if finding.confirmed]):
        return None
    chart = ranking_chart(found.metric, confirmed[:MOST_CONFIRMED], as_gaps=True)
    return replace(chart, title=f"Suggested subgroups: {found.metric.told.phrase}")


def _row(metric: Metric, finding: RankedFinding, drawn: Estimate | None) -> IntervalRow:
    details, unit, subgroup = finding.details, metric.unit, subgroup_of(finding)
    drawn = drawn if is_scored(finding) else None
    about = f"{kind_of(finding)}: {people(details.people)}"
    if details.cluster is not None:
        about += f", weight {details.weight:.2f}"
    other = details.reference_value
    links = [view_of("explore", None, subgroup)]
    if drawn is not None:
        links.append(view_of("explain", metric.name, subgroup, finding.reference))
    cells = (
        rate_cell(as_told(finding, metric)),
        Cell(
            labels.MISSING if other is None else unit.value(metric.told_value(other)),
            against_label(finding),
        ),
        gap_cell(drawn, unit),
        result_cell(finding),
    )
    return IntervalRow(
        details.name,
        drawn,
        cells,
        finding.verdict,
        detail=about,
        tone=labels.tone(finding),
        meaning=finding.summary,
        links=tuple(links),
    )
