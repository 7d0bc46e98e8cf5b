"""Each data check's findings as pictures."""

from collections.abc import Iterator, Sequence
from typing import Any

from fairvis.charts import labels
from fairvis.charts.checks import Picture, Row
from fairvis.checks.amplification import AMPLIFICATION
from fairvis.checks.balance import MISSING_VALUES, OUTCOME_BALANCE
from fairvis.checks.checklist import worst_first
from fairvis.checks.flipsets import FLIPSET, Difference
from fairvis.checks.gaps import LABEL_BIAS, LEGITIMATE_GAP
from fairvis.checks.items import Item, Status
from fairvis.checks.neighbours import NEIGHBOURS, SITUATION_TESTING
from fairvis.checks.proxies import PROXY, WEAKEST, Proxy, gives_away
from fairvis.checks.representation import REPRESENTATION
from fairvis.core.findings import Estimate, Finding
from fairvis.core.slices import reference_label
from fairvis.core.text import joined, people, percent, points, quoted
from fairvis.reports.method_notes import correction_note

MOST_ROWS, MOST_CLUES, MOST_FLIPSETS = 20, 6, 3

_NONE = (labels.MISSING, "")
_GAP = "← worse · gap in points"


def pictures_of(item: Item) -> list[Picture]:
    if item.status is Status.NOT_RUN:
        return []
    if item.code == PROXY:
        return [_proxies(finding) for finding in worst_first(item.findings) if not finding.too_few]
    if item.code == REPRESENTATION:
        return list(_shares(item.findings))
    findings = worst_first(item.findings)
    if item.code == MISSING_VALUES and not findings[0].details.column:
        return []
    rows = [_gap_row(finding) for finding in findings[:MOST_ROWS]]
    columns, note = _COLUMNS.get(item.code, (("Gap",), ""))
    picture = Picture(
        title=item.title + _cut(findings),
        measure="gap in points · worse →" if item.code == MISSING_VALUES else _GAP,
        label_title="Group",
        columns=columns,
        rows=tuple(rows),
        higher_is_worse=item.code == MISSING_VALUES,
        note=f"{note} {correction_note(findings[0].details.comparisons)}".strip(),
    )
    return [picture]


def remarks_on(item: Item) -> list[str]:
    """What the pictures leave unsaid: for flipsets, the columns that set them apart."""
    if item.code != FLIPSET:
        return []
    told = [f for f in worst_first(item.findings) if f.details.differences and not f.too_few]
    return [
        f"The {people(f.details.worse)} in {quoted(f.slice.label)} who did worse differ from "
        f"their counterparts most in {joined(map(_difference, f.details.differences[:3]))}."
        for f in told[:MOST_FLIPSETS]
    ]


_ALIKE = (
    ("Like for like", "Raw gap", "Have a match"),
    "“Have a match” is the share of the group with anyone like them in the other.",
)
# The columns and the note beside a check's gaps. A check that is not here shows only the gap.
_COLUMNS = {
    LABEL_BIAS: _ALIKE,
    LEGITIMATE_GAP: _ALIKE,
    OUTCOME_BALANCE: (("Gap", "Good outcome", "Bad outcome", "Everyone else"), ""),
    MISSING_VALUES: (("Gap", "Missing", "Everyone else"), ""),
    AMPLIFICATION: (("Added gap", "In the labels", "In the decisions"), ""),
    SITUATION_TESTING: (
        ("Like for like", "Their rate", "Neighbours'", "Have a match"),
        f"Each person has {NEIGHBOURS} neighbours. The gap allows for how they still differ.",
    ),
    FLIPSET: (
        ("Like for like", "Did worse", "Did better"),
        "Groups that differ have many such pairs even when treated alike, so only the gap that "
        "allows for their columns is tested.",
    ),
}


def _gap_row(finding: Finding[Any]) -> Row:
    label, details = finding.slice.label, finding.details
    if finding.check == MISSING_VALUES:
        label = f"{label}, in {details.column}"
    elif finding.check != OUTCOME_BALANCE and finding.reference is not None:
        label = f"{label}, against {reference_label(finding.reference)}"
    cells = (labels.gap(finding.gap), *_cells(finding))
    return Row(label, finding.gap, cells, finding.confirmed, finding.too_few, is_gap=True)


def _cells(finding: Finding[Any]) -> list[tuple[str, str]]:
    details, k, n = finding.details, finding.k or 0, finding.n or 0
    if finding.check not in _COLUMNS:
        return []
    if finding.check in (OUTCOME_BALANCE, MISSING_VALUES):
        own, rest = (labels.rate(finding), labels.counts(finding)), _share(details.reference_value)
        bad = _share(None if finding.value is None else 1 - finding.value, people(n - k))
        return [own, bad, rest] if finding.check == OUTCOME_BALANCE else [own, rest]
    if finding.check == AMPLIFICATION:
        gaps = details.label_gap, details.decision_gap
        return [_NONE if finding.too_few else (points(gap, signed=True), "") for gap in gaps]
    matched = _share(details.comparable, f"{n:,} used")
    if finding.check == SITUATION_TESTING:
        return [_share(details.rate), _share(details.neighbours_rate), matched]
    if finding.check == FLIPSET:
        return [(f"{each:,}", f"of {details.pairs:,}") for each in (details.worse, details.better)]
    return [(points(details.raw_gap, signed=True), ""), matched]


def _proxies(finding: Proxy) -> Picture:
    details, auc = finding.details, Estimate(finding.value, finding.low, finding.high)
    is_many = len(details.groups) > 1

    def row(
        label: str, auc: Estimate, group: str, tied: Estimate | None, found: bool | None
    ) -> Row:
        ends = (
            f"{percent(tied.low)} to {percent(tied.high)}"
            if tied and tied.low and tied.high
            else ""
        )
        cells = [
            labels.ratio(auc),
            _share(tied.value if tied else None, ends),
            *[("", group)] * is_many,
        ]
        return Row(label, auc, tuple(cells), found)

    most = max(MOST_CLUES // 2, min(sum(clue.is_proxy for clue in details.clues), MOST_CLUES))
    rest = len(details.clues) - most
    return Picture(
        title=f"What gives away {details.attribute}",
        measure="AUC · gives more away →",
        label_title="Column",
        columns=("AUC", "Tied to it", *["Picks out"] * is_many),
        rows=(
            row("All columns together", auc, details.group or "", None, gives_away(auc)),
            *(
                row(" with ".join(clue.columns), clue.auc, clue.group, clue.tied, clue.is_proxy)
                for clue in details.clues[:most]
            ),
        ),
        equal=0.5,
        unit=1,
        higher_is_worse=True,
        note=f"Tested on {finding.n:,} held-out people. An AUC of 0.5 is guessing and 1 is "
        f"certainty; under {WEAKEST} is not counted. “Tied to it” is the share of the column's "
        "variation that lies between the groups." + f" Not shown: {rest:,} weaker." * (rest > 0),
    )


def _shares(findings: Sequence[Finding[Any]]) -> Iterator[Picture]:
    for name in dict.fromkeys(name for finding in findings for name in finding.slice):
        own = sorted((f for f in findings if name in f.slice), key=lambda f: (not f.confirmed, f.k))
        is_known = any(finding.details.population_share for finding in own)
        rows = (
            Row(
                f.slice.label,
                f.ratio if is_known else Estimate(f.value, f.low, f.high),
                (
                    (labels.rate(f), labels.counts(f)),
                    *[_share(f.details.population_share)] * is_known,
                    labels.ratio(f.ratio),
                ),
                f.confirmed,
            )
            for f in own[:MOST_ROWS]
        )
        against = ("In the population", "Ratio") if is_known else ("Against the largest",)
        yield Picture(
            title=f"People by {name}{_cut(own)}",
            measure="← too few · ratio to the population" if is_known else "share of the data, %",
            label_title="Group",
            columns=("In the data", *against),
            rows=tuple(rows),
            equal=1 if is_known else 0,
            unit=1 if is_known else 100,
        )


def _difference(each: Difference) -> str:
    if each.value is None:
        means = (
            f"{x:,.0f}" if abs(x) >= 100 else f"{x:.3g}" for x in (each.own, each.counterparts)
        )
        return f"{each.column} (on average {' against '.join(means)})"
    shares = f"{percent(each.own)} against {percent(each.counterparts)}"
    return f"{each.column} ({quoted(each.value)}: {shares})"


def _share(share: float | None, under: str = "") -> tuple[str, str]:
    return _NONE if share is None else (percent(share), under)


def _cut(every: Sequence[object]) -> str:
    return f" (the first {MOST_ROWS} of {len(every):,})" * (len(every) > MOST_ROWS)
