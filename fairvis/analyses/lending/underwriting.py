"""Underwriting: each group's denials against its control group's, raw and after credit factors."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from fairvis.analyses.lending.gaps import (
    GapFinding,
    Gaps,
    Outcome,
    can_compare,
    compare,
    is_read,
    joint_of,
    tally,
    words,
)
from fairvis.analyses.lending.gaps.factors import for_denial
from fairvis.analyses.lending.part import TITLES, UNDERWRITING
from fairvis.core.blocks import Cell, Column, IntervalChart, IntervalRow, Presentation, Table
from fairvis.core.errors import CannotRunError
from fairvis.core.findings import Estimate
from fairvis.core.progress import Progress, unwatched
from fairvis.core.settings import Settings
from fairvis.core.text import SHARE, percent, points
from fairvis.data.loan_book import LoanBook

DENIAL_RATE = "denial_rate"
# A cleared group's gap is surely under this share of the control group's denial rate, and this gap.
_MARGIN_SHARE, _WIDEST_MARGIN = 0.25, 0.05
_ODDS = "An odds ratio of 2 means twice the control group's odds of being denied."


def why_not(book: LoanBook) -> str:
    """What keeps denials from being compared, or "" if nothing does."""
    if not book.is_decided.any():
        return "The file has no decisions. Add the denied applications, and a column of decisions."
    if not book.is_denied.any():
        return "No application in the file was denied. Add the denied applications."
    if not (book.is_decided & ~book.is_denied).any():
        return "Every application in the file was denied. Add the approved applications."
    if not can_compare(book, book.is_decided):
        return "Too few applicants are known to be in a group and in its control group."
    return ""


def measure(
    book: LoanBook,
    factors: Sequence[str],
    settings: Settings,
    risk_share: float = 1.0,
    progress: Progress = unwatched,
) -> Gaps:
    """The gaps in denial rates. Raises CannotRunError with `why_not`, if it gives a reason."""
    if reason := why_not(book):
        raise CannotRunError(reason)
    used, dropped = for_denial(book, factors)
    outcome = Outcome(
        metric=DENIAL_RATE,
        kind="yes_no",
        values=np.where(book.is_decided, book.is_denied, np.nan),
        factors=used,
        margin=lambda rate: min(_MARGIN_SHARE * rate, _WIDEST_MARGIN),
    )
    found = compare(
        book,
        UNDERWRITING,
        [outcome],
        settings,
        risk_share,
        progress,
        has_named_factors=bool(factors),
    )
    analysed, left_out = tally(book, {"the lender made no decision on it": ~book.is_decided})
    return Gaps(
        book=book,
        findings=tuple(replace(f, summary=words.summary(book, f, _VOICE)) for f in found),
        joint=tuple(joint_of(book, outcome)),
        factors=tuple(each.name for each in used),
        dropped=tuple(dropped),
        analysed=analysed,
        left_out=left_out,
    )


def present(part: Gaps) -> Presentation:
    """The answer, its chart, and tables of the groups and the products."""
    answer = words.answer(part, _VOICE)
    chart = _chart(part)
    return Presentation(
        title=TITLES[UNDERWRITING],
        answer=answer,
        verdict=part.verdict,
        warnings=words.warnings(part, answer),
        blocks=(*([chart] if chart.rows else []), _groups(part), *_products(part)),
        notes=words.notes(part),
    )


def method(part: Gaps) -> tuple[str, ...]:
    """How the figures were reached."""
    return (
        "The denial rate is the share of decided applications that were denied. An approval that "
        "was not taken up is no denial.",
        "The gap after factors comes from a logistic regression of denial on the group, the "
        "credit factors and the product. It is the average difference that the group makes to the "
        "chance of denial. Each product also has a regression of its own.",
        *words.shared_method(part, "a quarter of the control group's denial rate, and 5 points"),
        "Where a factor's blanks go with the decision, no group is cleared, and a gap must also "
        "hold among the complete files.",
    )


def full_table(part: Gaps) -> Table:
    """Every group in every product, which is too long for a page."""
    rows: list[tuple[Cell | str, ...]] = [
        (each.details.product or words.ALL_PRODUCTS, *_figures(each)) for each in part.findings
    ]
    return Table("Denials at every focal point", (Column("Product"), *_columns(part)), tuple(rows))


def _rate(value: float | None) -> str:
    return words.NONE if value is None else percent(value)


def _happened(finding: GapFinding) -> str:
    own, other = (words.who(finding, "applicants", of_control=each) for each in (False, True))
    theirs = _rate(finding.details.control_value)
    return f"{_rate(finding.value)} of {own} were denied, against {theirs} of {other}"


def _remains(finding: GapFinding) -> str:
    size = SHARE.size((finding.gap and finding.gap.value) or 0)
    return f"were denied {size} more often than {words.who(finding, 'applicants', of_control=True)}"


def _follows(finding: GapFinding) -> str:
    details = finding.details
    said = f"In all, {_rate(finding.value)} were denied, against {_rate(details.control_value)}."
    if details.odds_ratio is None or details.odds_ratio.value is None:
        return said
    odds = f"{details.odds_ratio.value:.1f}"
    return f"{said} Like for like, their odds of denial are {odds} times as high."


_VOICE = words.Voice(
    people="applicants",
    topic="denials",
    size=lambda _, gap: SHARE.size(gap),
    happened=_happened,
    remains=_remains,
    follows=_follows,
)


def _points(gap: Estimate | None, *, is_strong: bool = False) -> Cell:
    return words.gap_cell(
        words.times(gap, 100), lambda x: points(x / 100, signed=True), is_strong=is_strong
    )


def _chart(part: Gaps) -> IntervalChart:
    rows = []
    for each in words.charted(part, DENIAL_RATE):
        details = each.details
        cells = (
            Cell(
                _rate(each.value), f"against {_rate(details.control_value)}", each.value, "percent"
            ),
            replace(_points(details.raw), detail=""),
            _points(each.gap, is_strong=True),
        )
        rows.append((each, IntervalRow(details.group, words.times(each.gap, 100), cells)))
    measure = "Denial gap, points (higher is worse)"
    return words.chart(part, "Denials against the control group", measure, "Denied", rows)


def _denied(value: float | None, k: int | None, n: int) -> Cell:
    return Cell(
        _rate(value), f"of about {n:,}" if k is None else f"{k:,} of {n:,}", value, "percent"
    )


def _columns(part: Gaps) -> tuple[Column, ...]:
    after = words.adjusted_title(part)
    return (
        Column("Group"),
        Column("Denied", True),
        Column("Control group", True),
        Column("Raw odds ratio", True, meaning=_ODDS),
        Column(f"{after}: odds ratio", True, meaning=_ODDS),
        Column(f"{after}: points", True),
        Column("Result"),
    )


def _figures(finding: GapFinding) -> tuple[Cell, ...]:
    """A small group has its counts, and no odds or gap: those of a handful would mislead."""
    details = finding.details
    raw, odds, gap = details.raw_odds_ratio, details.odds_ratio, finding.gap
    if not is_read(finding):
        raw = odds = gap = None
    return (
        Cell(details.group, words.against(finding)),
        _denied(finding.value, finding.k, finding.n or 0),
        _denied(details.control_value, details.control_k, details.control_n),
        words.gap_cell(raw, "{:.2f}".format),
        words.gap_cell(odds, "{:.2f}".format),
        _points(gap, is_strong=True),
        words.result_cell(finding),
    )


def _groups(part: Gaps) -> Table:
    rows: list[tuple[Cell | str, ...]] = [_figures(each) for each in part.overall]
    for each in part.joint:
        denied = _denied(each.value, round(each.value * each.n), each.n)
        rows.append(
            (
                Cell("Joint applications", f"by {each.basis}"),
                denied,
                *[words.NONE] * 4,
                "Kept apart",
            )
        )
    return Table("Denials by group", _columns(part), tuple(rows), _ODDS, is_aside=True)


def _products(part: Gaps) -> Iterator[Table]:
    found = words.by_product(part)
    if found:
        note = "Each product's confirmed gaps or, if it has none, its widest."
        yield Table(
            "Denials by product and purpose",
            (Column("Product"), *_columns(part)),
            tuple((str(each.details.product), *_figures(each)) for each in found),
            f"{note} {words.small_products(part, found)}".strip(),
            is_aside=True,
        )
