"""The verdicts at a glance."""

from collections.abc import Mapping

from fairvis.charts import labels
from fairvis.charts.markup import Html, button, tag
from fairvis.core.findings import CONFIRMED_SYMBOL, Verdict
from fairvis.metrics.catalogue import Metric
from fairvis.subgroups.details import GroupFinding, is_no_cell
from fairvis.subgroups.sentences import rate_sentence, verdict_sentence


def statement(finding: GroupFinding, metric: Metric, explain: str) -> Html:
    """One flagged finding, in words, with the way to its explanation."""
    symbol, _ = labels.mark(finding)
    rates = rate_sentence(finding, metric, finding.details.reference_value)
    return tag(
        "div",
        tag("i", symbol, aria_hidden="true"),
        tag("div", tag("p", rates), tag("small", f"{metric.title}. {verdict_sentence(finding)}")),
        None if is_no_cell(finding) else button("Explain", explain, rates, is_main=True),
        class_=f"statement {labels.tone(finding)}",
    )


def tiles(counts: Mapping[Verdict, int]) -> Html:
    """How many groups got each verdict. It doubles as the key to the symbols."""
    items = (
        tag(
            "li",
            tag("i", verdict.symbol, aria_hidden="true"),
            tag("b", f"{count:,}"),
            verdict.words.lower(),
            class_=f"{verdict.value}{'' if count else ' none'}",
        )
        for verdict, count in counts.items()
    )
    return tag("ul", *items, class_="tiles")


def gap_tiles(confirmed: int, unconfirmed: int, too_few: int) -> Html:
    """Where no limit is set: how many groups have a confirmed gap."""
    few = Verdict.INSUFFICIENT_DATA
    kinds = (
        (CONFIRMED_SYMBOL, confirmed, "with a confirmed gap", "group"),
        ("○", unconfirmed, "with none confirmed", "muted"),
        (few.symbol, too_few, few.words.lower(), few.value),
    )
    items = (
        tag(
            "li",
            tag("i", symbol, aria_hidden="true"),
            tag("b", f"{count:,}"),
            words,
            class_=f"{tone}{'' if count else ' none'}",
        )
        for symbol, count, words, tone in kinds
    )
    return tag("ul", *items, class_="tiles")
