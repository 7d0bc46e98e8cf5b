"""The tables beside the charts of groups: every metric, the criteria, top places and scores."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from fairvis.analyses.groups import labels
from fairvis.analyses.groups.audit import MetricAudit, audit_metric, worth_listing
from fairvis.analyses.groups.criteria import CRITERIA, CriterionDetails
from fairvis.analyses.groups.details import GroupFinding
from fairvis.analyses.groups.result import GroupAudit
from fairvis.analyses.groups.sentences import as_told
from fairvis.core.blocks import Cell, Column, Table
from fairvis.core.findings import CONFIRMED_SYMBOL, Estimate, Finding, Verdict
from fairvis.core.slices import Slice, reference_label
from fairvis.core.text import column_words, percent, quoted
from fairvis.metrics.catalogue import metrics_of
from fairvis.metrics.metric import metric_title
from fairvis.metrics.tasks.score import AUC, CALIBRATION_ERROR, SCORE

if TYPE_CHECKING:
    from fairvis.analyses.groups.calibration import Calibration, CalibrationCurve
    from fairvis.analyses.groups.top_places import PlacesDetails

MOST_GROUPS = 4
_FEW = Verdict.INSUFFICIENT_DATA
_MARKS = f"{CONFIRMED_SYMBOL} marks a confirmed gap, and {_FEW.symbol} too few to judge."


def overall_table(audits: Sequence[MetricAudit]) -> Table:
    """Each metric for everyone."""
    listed = worth_listing(audits)

    def row(audit: MetricAudit) -> tuple[Cell | str, ...]:
        overall = as_told(audit.overall, audit.metric)
        counts, form = labels.counts(overall), labels.form_of(overall.metric)
        return (
            audit.metric.told.title,
            Cell(labels.rate(overall), labels.rate_range(overall), overall.value, form),
            f"{counts} {_FEW.symbol} too few" if overall.too_few else counts,
            f"{sum(bool(finding.confirmed) for finding in audit.cells):,}",
            audit.metric.told.meaning,
        )

    numbers = (labels.value_heading(a.metric.name for a in listed), "People", "Confirmed gaps")
    columns = (Column("Metric"), *(Column(title, True) for title in numbers), Column("Meaning"))
    return Table("Everyone", columns, tuple(map(row, listed)))


def criteria_table(findings: Sequence[Finding[CriterionDetails]]) -> Table:
    """A row for each group, and a column for each criterion."""
    names = list(dict.fromkeys(finding.metric for finding in findings))
    rows: dict[Slice, list[str]] = {}
    for finding in findings:
        assert finding.reference is not None
        against = reference_label(finding.reference)
        row = rows.setdefault(finding.slice, [finding.slice.label, against])
        estimate = Estimate(finding.value, finding.low, finding.high)
        parts = labels.ratio(estimate) if finding.details.ideal == 1 else labels.gap(estimate)
        row.append(f"{_FEW.symbol} too few" if finding.too_few else labels.with_range(parts))
    return Table(
        "Named criteria",
        (Column("Group"), Column("Against"), *(Column(metric_title(x), True) for x in names)),
        tuple(map(tuple, rows.values())),
        "Differences are in percentage points, with 95% intervals; 0 means equal. Disparate impact "
        "is a ratio; 1 means equal. In a row, all use the same reference.",
    )


def criteria_meanings() -> Table:
    return Table(
        "",
        tuple(map(Column, ("Criterion", "What it asks", "Where it fits"))),
        tuple((each.title, each.asks, each.fits) for each in CRITERIA),
    )


def outcome_tables(found: GroupAudit) -> Iterator[Table]:
    """The tables that only a ranking or a score has."""
    if found.top_places:
        yield places_table(found.top_places)
    for each in found.calibrations:
        yield score_table(found, each.attribute)
        yield bands_table(each, largest(each))


def largest(found: Calibration) -> list[CalibrationCurve]:
    return sorted(found.curves, key=lambda curve: -curve.people)[:MOST_GROUPS]


def places_table(findings: Sequence[Finding[PlacesDetails]]) -> Table:
    top = f"top {findings[0].details.top:,}"

    def row(finding: Finding[PlacesDetails]) -> tuple[Cell | str, ...]:
        details = finding.details
        overall = details.people / details.all_people
        return (
            ", ".join(
                f"{column_words(column)}: {value}" for column, value in finding.slice.items()
            ),
            Cell(labels.rate(finding), labels.counts(finding), finding.value, "percent"),
            Cell(_FEW.words, verdict=_FEW) if finding.too_few else labels.rate_range(finding),
            Cell(
                percent(overall),
                f"{details.people:,} of {details.all_people:,}",
                overall,
                "percent",
            ),
        )

    titles = (f"Share of the {top}", "95% interval", "Share of all places")
    return Table(
        f"Who holds the {top} places",
        (Column("Group"), *(Column(title, is_number=True) for title in titles)),
        tuple(map(row, findings)),
        "A small group holds few places however well it is treated, so these get no verdict. The "
        "rate of reaching the top does.",
    )


def score_table(found: GroupAudit, attribute: str) -> Table:
    """Every metric of the score for one attribute's groups."""
    population, settings = found.population, found.settings
    metrics = [m for name, m in metrics_of(population).items() if name in SCORE.units]
    columns = [audit_metric(population, m, settings).groupings[(attribute,)] for m in metrics]
    notes = [f"With 95% intervals. ◆ marks the reference, {_MARKS}"]
    if population.has_truth:
        notes.append(
            f"Balance is the average score of those who {population.wording.true} (positive), and "
            f"of those who {population.wording.false} (negative)."
        )
    notes += (f"{m.title}: {m.meaning}" for m in metrics if m.name in (AUC, CALIBRATION_ERROR))
    return Table(
        f"{quoted(column_words(str(population.roles.score)))} by {column_words(attribute)}",
        (Column("Group"), *(Column(metric.title, is_number=True) for metric in metrics)),
        tuple(
            (row[0].slice[attribute], *(_cell(each, labels.rate_range(each)) for each in row))
            for row in zip(*columns, strict=True)
        ),
        " ".join(notes),
    )


def bands_table(found: Calibration, curves: Sequence[CalibrationCurve]) -> Table:
    """What happened in each band or, without ground truth, who is in it."""
    has_truth = bool(curves[0].observed)
    columns = [curve.observed if has_truth else curve.share for curve in curves]
    what = f"Share who {found.event}" if has_truth else "Share of each group"
    score, notes = column_words(found.score), []
    if has_truth:
        notes.append(
            f"{CONFIRMED_SYMBOL} marks where the score is surely harsher on the group than on "
            f"others in that band, and {_FEW.symbol} too few to judge."
        )
    if len(curves) < len(found.curves):
        notes.append(f"{len(curves)} of {len(found.curves)} groups are shown.")
    return Table(
        f"{what}, by {quoted(score)} and {column_words(found.attribute)}",
        (Column(score), *(Column(c.group[found.attribute], is_number=True) for c in curves)),
        tuple(
            (band, *(_cell(each, _support(each)) for each in row))
            for band, *row in zip(found.bands, *columns, strict=True)
        ),
        " ".join(notes),
    )


def _support(finding: GroupFinding) -> str:
    return f"{labels.counts(finding)}; {labels.rate_range(finding)}"


def _cell(finding: GroupFinding, detail: str) -> Cell:
    if finding.value is None:
        return Cell(labels.MISSING)
    reference = "◆" if finding.details.is_reference else ""
    mark = _FEW.symbol if finding.too_few else CONFIRMED_SYMBOL if finding.confirmed else reference
    text = f"{mark} {labels.rate(finding)}".strip()
    return Cell(text, detail, finding.value, labels.form_of(finding.metric))
