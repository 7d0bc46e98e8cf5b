"""Each group against its reference, worst first: an interval, a limit and a verdict to a row."""

from collections.abc import Callable, Mapping, Sequence

from fairvis.charts import labels
from fairvis.charts.markup import Axis, Html, badge, button, join, span_of, tag, two_lines
from fairvis.charts.scales import Scale
from fairvis.core.findings import Estimate
from fairvis.core.slices import Reference, Slice, reference_label
from fairvis.core.text import number
from fairvis.metrics.catalogue import Metric
from fairvis.metrics.rules import Rule
from fairvis.subgroups.details import GroupFinding, reference_of
from fairvis.subgroups.sentences import is_weighed, verdict_sentence

# A lucky small group's ratio can run to many times the reference, and would flatten the rest.
_GREATEST_RATIO = 2.0
_SCREEN_HELP = "The bare ratio to the highest rate, as regulators screen. It ignores chance."


def forest(
    sections: Mapping[str, Sequence[GroupFinding]],
    metric: Metric,
    rule: Rule | None,
    explain: Callable[[GroupFinding], str],
) -> Html:
    """A table with a titled section for each grouping. `explain` names a row's button's action."""
    findings = [finding for section in sections.values() for finding in section]
    scale = Scale(metric, rule or Rule())
    axis = _axis([f for f in findings if is_weighed(f)], scale)
    has_screen = any(finding.details.four_fifths for finding in findings)
    head = [
        tag("th", "Group", scope="col"),
        tag("th", metric.unit.noun, scope="col", class_="number", data_meaning=metric.meaning),
        tag("th", tag("small", scale.hint), axis.header(), scope="col", class_="figure"),
        tag(
            "th",
            two_lines((scale.heading(scale.name), "95% interval")),
            scope="col",
            class_="number",
        ),
        tag("th", "Result", scope="col"),
        tag(
            "th",
            two_lines(("Four-fifths", "screen")),
            scope="col",
            class_="number",
            data_meaning=_SCREEN_HELP,
        )
        if has_screen
        else None,
        tag("td"),
    ]
    bodies = []
    for title, section in sections.items():
        reference = reference_of(section)
        against = None if reference is None else f" against {_name(reference, section[0])}"
        caption = tag("th", tag("b", title), against, colspan=6 + has_screen, scope="rowgroup")
        rows = [_row(finding, axis, scale, has_screen, explain) for finding in section]
        bodies.append(tag("tbody", tag("tr", caption, class_="section"), *rows))
    return tag("table", tag("thead", tag("tr", *head)), *bodies, class_="forest")


def _name(group: Reference, row: GroupFinding) -> str:
    """Under a title that names its one column, a group needs only its value."""
    if isinstance(group, Slice) and len(group) == 1 and group.keys() == row.slice.keys():
        return next(iter(group.values()))
    return reference_label(group)


def _axis(findings: Sequence[GroupFinding], scale: Scale) -> Axis:
    low, high = span_of(map(scale.estimate, findings), scale.equal, scale.limit)
    if scale.as_ratio:
        most = _GREATEST_RATIO * (2 * (scale.limit or 1) if scale.higher_is_worse else 1)
        low, high = max(low, 0), min(high, most)
    return Axis(low, high, scale.equal, scale.limit, scale.factor, scale.higher_is_worse)


def _row(
    finding: GroupFinding,
    axis: Axis,
    scale: Scale,
    has_screen: bool,
    explain: Callable[[GroupFinding], str],
) -> Html:
    is_compared = labels.is_compared(finding)
    estimate = scale.estimate(finding) if is_compared else None
    figures = scale.figures(estimate)
    plot = axis.plot(estimate, labels.tone(finding), as_diamond=finding.details.is_reference)
    action = button("Explain", explain(finding), finding.slice.label, is_main=finding.flagged)
    return tag(
        "tr",
        tag("th", _name(finding.slice, finding), scope="row"),
        tag("td", two_lines((labels.rate(finding), labels.counts(finding))), class_="number"),
        tag("td", plot, class_="figure", title=finding.summary),
        tag("td", two_lines(figures) if is_compared else None, class_="number"),
        tag(
            "td",
            badge(finding),
            _remarks(finding),
            title=verdict_sentence(finding),
            class_="result",
        ),
        tag("td", _screen(finding), class_="number") if has_screen else None,
        tag(
            "td",
            action if is_compared and not finding.details.is_no_cell else None,
            class_="actions",
        ),
        class_=None if is_weighed(finding) else "too-few",
    )


def _remarks(finding: GroupFinding) -> Html:
    remarks = labels.remarks(finding)
    if (settle := finding.details.settle) is not None and not finding.details.undefined:
        remarks.append(
            "Too close to the limit to settle"
            if settle.times is None
            else f"Needs about {number(settle.times)}× the data ({settle.more_people:,} more here)"
        )
    return join(tag("small", remark) for remark in remarks)


def _screen(finding: GroupFinding) -> Html | None:
    screen = finding.details.four_fifths
    if screen is None:
        return None
    value, _ = labels.ratio(Estimate(screen.ratio, 0, None), 0.8)
    remark = "⚑ under 4/5" if screen.below else "highest" if screen.highest == finding.slice else ""
    return join([value, tag("small", remark)])
