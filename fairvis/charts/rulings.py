"""A policy's rulings, a section for each limit: an interval, the limit and the effect to a row."""

from collections.abc import Callable, Sequence
from itertools import groupby

from fairvis.charts import labels
from fairvis.charts.markup import Axis, Html, button, span_of, tag, two_lines
from fairvis.core.findings import Verdict
from fairvis.core.slices import reference_label
from fairvis.core.text import counted, number, people
from fairvis.governance.kinds.model import MODEL_SEARCH
from fairvis.governance.policy import GROUP, LANGUAGE, SEARCH
from fairvis.governance.rulings import Measure, Ruling
from fairvis.subgroups.details import is_no_cell

# A small group's ratio can run to many times the limit, and would flatten the rest.
_GREATEST_RATIO = 2.5


def measured(measure: Measure | None) -> tuple[str, str]:
    """The deciding figure, and its interval."""
    if measure is None:
        return labels.MISSING, ""
    if measure.quantity == "gap":
        value, interval = labels.gap(measure.estimate, measure.unit)
        return f"gap {measure.unit.after(value)}", interval
    value, interval = labels.ratio(measure.estimate, measure.threshold)
    if measure.quantity == "rare_value":
        value, interval = _plain_figures(measure)
        return f"{value} of those who could get the rare decision", interval
    if measure.quantity in ("value", "least_value"):
        return _plain_figures(measure)
    name = "harm ratio" if measure.quantity == "harm_ratio" else "ratio"
    return f"{name} {'undefined' if value == labels.MISSING else value}", interval


def _plain_figures(measure: Measure) -> tuple[str, str]:
    """To three significant digits, or more where those would round onto the limit."""

    def digits(x: float | None) -> str:
        if x is None:
            return labels.MISSING
        rounded = (float(f"{x:.{n}g}") for n in (3, 4, 6))
        return number(next((r for r in rounded if r != measure.threshold), x))

    estimate = measure.estimate
    if isinstance(estimate.value, int) and estimate.low == estimate.high:
        return f"{estimate.value:,} found", ""
    return digits(estimate.value), f"{digits(estimate.low)} to {digits(estimate.high)}"


def rate_of(ruling: Ruling) -> tuple[str, str]:
    """A finding that is no share of people has only the number that it rests on."""
    finding = ruling.finding
    if ruling.rule.check == MODEL_SEARCH:
        return "", f"{finding.n:,} tried"
    if ruling.rule.check.startswith(LANGUAGE):
        return labels.rate(finding), "" if finding.n is None else counted(finding.n, "answer")
    if finding.k is None and ruling.rule.check not in (GROUP, SEARCH):
        return "", "" if finding.n is None else people(finding.n)
    return labels.rate(finding), labels.counts(finding)


def limit_of(measure: Measure | None) -> str:
    if measure is None:
        return labels.MISSING
    if measure.quantity == "gap":
        return f"at most {measure.unit.limit(measure.threshold)}"
    return f"at {'least' if measure.higher_is_better else 'most'} {number(measure.threshold)}"


def effect_of(ruling: Ruling) -> str:
    if ruling.waiver is not None:
        return f"Released until {ruling.waiver.expires}"
    if ruling.blocks:
        return "Blocks: the gap is confirmed" if ruling.is_small_but_beyond else "Blocks"
    return "Warns" if ruling.verdict is Verdict.INCONCLUSIVE else ""


def against(ruling: Ruling) -> str:
    reference = ruling.finding.reference
    return f"against {reference_label(reference)}" if reference and ruling.measure else ""


def rulings_chart(judged: Sequence[Ruling], explain: Callable[[Ruling], str]) -> Html:
    """`explain` names a row's button's action. Within a section, the order given is kept."""

    def section_of(ruling: Ruling) -> tuple[int, bool, str]:
        quantity = ruling.measure.quantity if ruling.measure else ""
        return ruling.number, quantity == "harm_ratio", quantity

    sections = groupby(sorted(judged, key=section_of), section_of)
    return tag("table", *(_section(list(rows), explain) for _, rows in sections), class_="forest")


def _section(rulings: Sequence[Ruling], explain: Callable[[Ruling], str]) -> Html:
    first, measures = rulings[0], [r.measure for r in rulings if r.measure is not None]
    axis = _axis(measures)
    quantity = measures[0].quantity.removeprefix("least_").removeprefix("error_")
    limit = f"{quantity.replace('_', ' ')} {limit_of(measures[0])}"
    head = tag(
        "tr",
        tag(
            "th",
            two_lines((f"{first.number}. {first.rule.title}", limit)),
            colspan=2,
            scope="rowgroup",
        ),
        tag("td", axis.header(), class_="figure"),
        tag("td", colspan=3),
        class_="section",
    )
    return tag("tbody", head, *(_row(ruling, axis, explain(ruling)) for ruling in rulings))


def _axis(measures: Sequence[Measure]) -> Axis:
    threshold, estimates = measures[0].threshold, [measure.estimate for measure in measures]
    if measures[0].quantity == "gap":
        return Axis(*span_of(estimates, 0, threshold), 0, threshold, measures[0].unit.scale)
    if measures[0].quantity in ("value", "least_value"):
        is_ceiling = not measures[0].higher_is_better
        return Axis(
            *span_of(estimates, threshold), threshold, threshold, higher_is_worse=is_ceiling
        )
    low, high = span_of(estimates, 1, threshold)
    top = min(high, _GREATEST_RATIO * max(threshold * 2, 1) if threshold > 1 else _GREATEST_RATIO)
    return Axis(max(low, 0), top, 1, threshold, higher_is_worse=not measures[0].higher_is_better)


def _row(ruling: Ruling, axis: Axis, action: str) -> Html:
    finding, verdict = ruling.finding, ruling.verdict
    assert ruling.measure is not None
    badge = tag(
        "span",
        tag("i", verdict.symbol, aria_hidden="true"),
        verdict.words,
        class_=f"badge {verdict}",
    )
    return tag(
        "tr",
        tag("th", ruling.group.label, tag("small", against(ruling)), scope="row"),
        tag("td", two_lines(rate_of(ruling)), class_="number"),
        tag("td", axis.plot(ruling.measure.estimate, verdict.value), class_="figure"),
        tag("td", two_lines(measured(ruling.measure)), class_="number"),
        tag("td", badge, tag("small", effect_of(ruling)), class_="result"),
        tag(
            "td",
            button("Explain", action, finding.slice.label, is_main=ruling.blocks)
            if ruling.rule.check in (GROUP, SEARCH) and not is_no_cell(finding)
            else None,
            class_="actions",
        ),
    )
