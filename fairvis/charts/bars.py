"""A plain bar for each group, with no comparison and no verdict."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from fairvis.charts.markup import Html, tag


class Bar(NamedTuple):
    group: str
    value: float
    label: str
    size: int


def bars(title: str, sections: Mapping[str, Sequence[Bar]]) -> Html:
    """All the bars start at zero and share one scale. A negative one runs to the left."""
    ends = [0.0, *(bar.value for each in sections.values() for bar in each)]
    low, span = min(ends), max(ends) - min(ends) or 1

    def row(bar: Bar) -> Html:
        start, width = (min(bar.value, 0) - low) / span, abs(bar.value) / span
        return tag(
            "tr",
            tag("th", bar.group, scope="row"),
            tag(
                "td",
                tag("div", style=f"margin-left: {start:.1%}; width: {width:.1%}"),
                class_="bar",
            ),
            tag("td", bar.label, " ", tag("small", f"({bar.size:,})")),
        )

    bodies = (
        tag("tbody", tag("tr", tag("th", name, colspan=3, scope="rowgroup")), *map(row, each))
        for name, each in sections.items()
    )
    return tag("table", tag("caption", title), *bodies, class_="fv-bars")
