"""The pictures of a model test: rates against their limit, pairs side by side, and a tree."""

from collections.abc import Mapping, Sequence
from typing import Any

from fairvis.charts import labels
from fairvis.charts.markup import Axis, Html, badge, span_of, tag, two_lines
from fairvis.core.findings import Estimate, Finding, Verdict
from fairvis.core.text import joined, people, percent, points
from fairvis.probes.losses import LossDetails
from fairvis.probes.outcome import Cases, Rate
from fairvis.probes.rates import RateDetails, deciding_rare
from fairvis.probes.tree import Branch

MOST_GROUPS = 12
MOST_CROSSED = 6

_CONCERN = (Verdict.FAIL, Verdict.INCONCLUSIVE, Verdict.PASS, None, Verdict.INSUFFICIENT_DATA)


def sections_of(findings: Sequence[Finding[Any]], rate: Rate) -> dict[str, list[Finding[Any]]]:
    """Everyone, each attribute, and the intersections of most concern, each worst first."""
    sign = -1 if rate.higher_is_better else 1

    def concern(finding: Finding[Any]) -> tuple[int, float]:
        return _CONCERN.index(finding.verdict), -sign * (finding.value or 0)

    gathered: dict[str, list[Finding[Any]]] = {}
    for finding in findings:
        title = "Intersections" if len(finding.slice) > 1 else joined(finding.slice)
        gathered.setdefault(title, []).append(finding)
    sections = {}
    for title, group in gathered.items():
        most = MOST_CROSSED if len(group[0].slice) > 1 else MOST_GROUPS
        cut = f": the {most} of most concern among {len(group):,}" * (len(group) > most)
        sections[title + cut] = sorted(group, key=concern)[:most]
    return sections


def estimate_of(finding: Finding[Any]) -> Estimate | None:
    return None if finding.too_few else Estimate(finding.value, finding.low, finding.high)


def counted_as(finding: Finding[Any]) -> tuple[str, str]:
    """What a finding rests on."""
    if isinstance(details := finding.details, LossDetails):
        return f"{percent(details.before)} → {percent(details.after)}", people(finding.n or 0)
    has_direction = isinstance(details, RateDetails) and (details.gained or details.lost)
    direction = f"{details.gained:,} gain, {details.lost:,} lose" if has_direction else ""
    return ("" if finding.k is None or finding.n is None else labels.counts(finding)), direction


def measured(finding: Finding[Any], rate: Rate) -> tuple[str, str]:
    """A finding's value, and its interval."""
    if finding.too_few:
        return labels.MISSING, ""
    if rate.is_change:
        return labels.gap(estimate_of(finding))
    return _share(finding.value, rate), (
        ""
        if finding.low is None
        else f"{_share(finding.low, rate)} to {_share(finding.high, rate)}"
    )


def _share(value: float | None, rate: Rate) -> str:
    """With a further digit where the rounded share would read as the limit."""
    if value is None:
        return labels.MISSING
    if rate.limit is not None and value != rate.limit and percent(value) == percent(rate.limit):
        return f"{value:.2%}" if points(value) == points(rate.limit) else f"{value:.1%}"
    return percent(value)


def remark(finding: Finding[Any]) -> str:
    if not isinstance(finding.details, LossDetails):
        return rare.words if (rare := deciding_rare(finding)) else ""
    return (
        "Surely gains" if finding.details.surely_gains else "Surely loses" * bool(finding.confirmed)
    )


def rates_chart(sections: Mapping[str, Sequence[Finding[Any]]], rate: Rate) -> Html:
    estimates = [estimate_of(finding) for group in sections.values() for finding in group]
    ideal = float(rate.higher_is_better)
    axis = Axis(*span_of(estimates, ideal, rate.limit), ideal, rate.limit, 100, not ideal)
    worse = "← worse" if rate.higher_is_better else "worse →"
    unit = "points" if rate.is_change else "%"
    head = tag(
        "tr",
        tag("th", "Group", scope="col"),
        tag("th", "Better decision" if rate.is_change else "Count", scope="col", class_="number"),
        tag("th", tag("small", f"{unit}, {worse}"), axis.header(), scope="col", class_="figure"),
        tag("th", two_lines((rate.title, "95% interval")), scope="col", class_="number"),
        tag("th", "Result", scope="col"),
    )
    bodies = (
        tag(
            "tbody",
            tag("tr", tag("th", tag("b", title), colspan=5, scope="rowgroup"), class_="section")
            if title
            else None,
            *(_row(finding, rate, axis) for finding in group),
        )
        for title, group in sections.items()
    )
    return tag("table", tag("thead", head), *bodies, class_="forest")


def _row(finding: Finding[Any], rate: Rate, axis: Axis) -> Html:
    count, under = counted_as(finding)
    plot = axis.plot(estimate_of(finding), labels.tone(finding))
    return tag(
        "tr",
        tag("th", finding.slice.label, scope="row"),
        tag("td", count, tag("small", under), class_="number"),
        tag("td", plot, class_="figure", title=finding.summary),
        tag("td", two_lines(measured(finding, rate)), class_="number"),
        tag("td", badge(finding), tag("small", remark(finding)), class_="result"),
        class_="too-few" if finding.too_few else None,
    )


def pairs_chart(cases: Cases, places: Sequence[int]) -> Html:
    """Each pair in a table of its own. What differs comes first, and is marked."""
    return tag("div", *(_pair(cases, at) for at in places), class_="pairs")


def _pair(cases: Cases, at: int) -> Html:
    lines = sorted(cases.pair(at), key=lambda line: (not line.is_answer, line.first == line.second))
    titles = (f"Pair {at + 1:,}", cases.first.title, cases.second.title)
    rows = (
        tag(
            "tr",
            tag("th", line.name, scope="row"),
            tag("td", line.first),
            tag("td", "→ " * (line.first != line.second and bool(line.second)) + line.second),
            class_="answer" if line.is_answer else "differs" if line.first != line.second else None,
        )
        for line in lines
    )
    head = tag("tr", *(tag("th", title, scope="col") for title in titles))
    return tag("table", tag("thead", head), tag("tbody", *rows), class_="pair")


def leaf_words(leaf: Branch) -> str:
    agreeing = leaf.k if leaf.is_yes else leaf.n - leaf.k
    return f"as the model says for {percent(agreeing / leaf.n)} of {people(leaf.n)}"


def tree_chart(tree: Branch) -> Html:
    return tag("ul", _branch(tree), class_="tree")


def _branch(branch: Branch) -> Html:
    box = tag("span", branch.condition, class_="node")
    if branch.branches:
        return tag("li", box, tag("ul", *map(_branch, branch.branches)))
    answer = two_lines(("Yes" if branch.is_yes else "No", leaf_words(branch)))
    leaf = tag(
        "li", tag("span", answer, class_=f"node leaf {'group' if branch.is_yes else 'muted'}")
    )
    return tag("li", box, tag("ul", leaf))
