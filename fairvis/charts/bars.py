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
    """All the bars start at zero and share one scale."""
    longest = max((abs(bar.value) for each in sections.values() for bar in each), default=0) or 1

    def row(bar: Bar) -> Html:
        return tag(
            "tr",
            tag("th", bar.group, scope="row"),
            tag("td", tag("div", style=f"width: {abs(bar.value) / longest:.1%}"), class_="bar"),
            tag("td", bar.label, " ", tag("small", f"({bar.size:,})")),
        )

    bodies = (
        tag("tbody", tag("tr", tag("th", name, colspan=3, scope="rowgroup")), *map(row, each))
        for name, each in sections.items()
    )
    return tag("table", tag("caption", title), *bodies, class_="fv-bars")
