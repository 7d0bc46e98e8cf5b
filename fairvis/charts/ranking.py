"""The top of the entropy-weighted ranking."""

from collections.abc import Callable, Sequence

from fairvis.charts import labels
from fairvis.charts.markup import Axis, Html, badge, button, span_of, tag, two_lines
from fairvis.core.text import listed, people
from fairvis.metrics.catalogue import unit_of
from fairvis.subgroups.details import RankedFinding
from fairvis.subgroups.ranking import against_label, is_scored, kind_of

Action = Callable[[RankedFinding], str]


def ranking(findings: Sequence[RankedFinding], explore: Action, explain: Action) -> Html:
    judged = [finding.details.score for finding in findings if is_scored(finding)]
    unit = unit_of(findings[0].metric)
    axis = Axis(*span_of(judged, 0), equal=0, unit=unit.scale)
    head = tag(
        "tr",
        tag("td"),
        tag("th", "Subgroup", scope="col"),
        tag("th", unit.noun, scope="col", class_="number"),
        tag("th", "Compared with", scope="col", class_="number"),
        tag("th", tag("small", "larger gap →"), axis.header(), scope="col", class_="figure"),
        tag(
            "th",
            two_lines(("Score", "95% interval")),
            scope="col",
            class_="number",
            data_meaning="The harmful gap, scaled down for a cluster whose people are mixed.",
        ),
        tag("th", "Result", scope="col"),
        tag("td"),
    )
    rows = [
        _row(place, finding, axis, explore, explain) for place, finding in enumerate(findings, 1)
    ]
    return tag("table", tag("thead", head), tag("tbody", *rows), class_="forest ranking")


def _row(place: int, finding: RankedFinding, axis: Axis, explore: Action, explain: Action) -> Html:
    details, unit = finding.details, unit_of(finding.metric)
    score = details.score if is_scored(finding) else None
    about = f"{kind_of(finding)}, {people(details.people)}"
    if details.echoes:
        about += f". Also behind the gap for {listed((e.label for e in details.echoes), most=1)}"
    other = (
        labels.MISSING if details.reference_value is None else unit.value(details.reference_value)
    )
    return tag(
        "tr",
        tag("td", place, class_="place"),
        tag(
            "th",
            details.name,
            tag("small", about),
            scope="row",
        ),
        tag("td", two_lines((labels.rate(finding), labels.counts(finding))), class_="number"),
        tag("td", two_lines((other, against_label(finding))), class_="number against"),
        tag("td", axis.plot(score, labels.tone(finding)), class_="figure", title=finding.summary),
        tag("td", two_lines(labels.gap(score, unit)), class_="number"),
        tag("td", badge(finding)),
        tag(
            "td",
            button("Explore", explore(finding), details.name),
            None
            if score is None
            else button("Explain", explain(finding), details.name, is_main=finding.flagged),
            class_="actions",
        ),
        class_=None if is_scored(finding) else "too-few",
    )
