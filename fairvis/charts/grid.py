"""Where two attributes meet: a rate and a verdict in each cell."""

from collections.abc import Callable, Mapping, Sequence

from fairvis.charts import labels
from fairvis.charts.markup import Html, tag
from fairvis.core.slices import Slice
from fairvis.subgroups.details import GroupFinding
from fairvis.subgroups.sentences import is_weighed


def grid(
    findings: Sequence[GroupFinding],
    values: Mapping[str, Sequence[str]],
    explain: Callable[[GroupFinding], str],
) -> Html:
    """`values` lists the two attributes' groups. The one with more runs down the side."""
    down, across = sorted(values, key=lambda column: -len(values[column]))
    found = {finding.slice: finding for finding in findings}
    head = [tag("th", value, scope="col") for value in values[across]]
    rows = [
        tag(
            "tr",
            tag("th", row, scope="row"),
            *(
                _cell(found.get(Slice({down: row, across: value})), explain)
                for value in values[across]
            ),
        )
        for row in values[down]
    ]
    table = tag(
        "table",
        tag("caption", " × ".join(values)),
        tag("thead", tag("tr", tag("td"), *head)),
        tag("tbody", *rows),
        class_="grid",
    )
    return tag("div", table, class_="scroll")


def _cell(finding: GroupFinding | None, explain: Callable[[GroupFinding], str]) -> Html:
    if finding is None:
        return tag("td", tag("div", tag("small", "nobody"), class_="cell muted"))
    symbol, _ = labels.mark(finding)
    if finding.details.is_reference and finding.verdict is not None:
        symbol = f"◆{symbol}"
    figure = labels.rate(finding) if is_weighed(finding) else "too few"
    below = labels.counts(finding) if is_weighed(finding) else f"n = {finding.n:,}"
    content = (tag("b", tag("i", symbol) if symbol else None, figure), tag("small", below))
    look = f"cell {labels.tone(finding)}"
    if not labels.is_compared(finding):
        return tag("td", tag("div", *content, class_=look, title=finding.summary))
    return tag(
        "td",
        tag(
            "button",
            *content,
            type="button",
            class_=look,
            data_action=explain(finding),
            title=finding.summary,
            aria_label=f"Explain: {finding.summary}",
        ),
    )
