"""An audit of the user's own subgroups: every metric for each, against everyone else."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import cast

from fairvis.analyses.groups import headline, labels, method_notes
from fairvis.analyses.groups.audit import median_doubts, median_settings
from fairvis.analyses.groups.compare import leading_names, measure
from fairvis.analyses.groups.details import GroupFinding
from fairvis.analyses.groups.own_subgroups import comparisons_for, judge_subgroup, least_comparisons
from fairvis.analyses.groups.present import groups_chart, rate_cell, result_cell
from fairvis.analyses.groups.search.gaps import gaps_to_rest
from fairvis.analyses.groups.sentences import as_told, summary
from fairvis.core.blocks import Cell, Column, IntervalChart, Presentation, Table
from fairvis.core.findings import Doubt, Verdict, reasons_of, severity_rank
from fairvis.core.settings import Settings
from fairvis.core.slices import MASK, Slice
from fairvis.core.text import listed
from fairvis.data.counts.cells import count_cells
from fairvis.data.population import Population
from fairvis.metrics.catalogue import metrics_of
from fairvis.metrics.custom import CustomMetric
from fairvis.metrics.metric import Metric
from fairvis.metrics.tasks.regression import MEAN_OUTCOME, MEDIAN_OUTCOME
from fairvis.study.result import Result, result_of
from fairvis.study.study import Study

_ONLY_THESE = "No other group was judged: audit without a slice for the protected groups."
_PLANNED = (
    "The intervals are corrected at least as those of the protected groups are. They cannot allow "
    "for trying many subgroups and keeping the worst: a search does."
)


@dataclass(frozen=True, eq=False)
class OwnSubgroup:
    """A slice, and the people who know of its mask, if it has one."""

    population: Population
    group: Slice


def subgroups_result(
    study: Study, subgroups: Sequence[OwnSubgroup], asked: Sequence[str] = ()
) -> Result:
    """Each metric for everyone and for each subgroup. They share the run's 5%.

    The metrics that were `asked` for by name are shown first.
    """
    population, own = study.population, study.recipe.settings
    looks = own.looks * (1 if own.correction == "none" else len(subgroups))
    settings, metrics = replace(own, looks=looks), metrics_of(subgroups[0].population)
    leading = leading_names(population, own) or leading_names(population, replace(own, limits=None))
    found = {
        name: [_finding(each, name, settings, searches=name in leading) for each in subgroups]
        for name in dict.fromkeys([*asked, *leading, *metrics])
    }
    everyone = count_cells(population, ())
    # How each was read, and under which name, is the last thing noted about its people.
    readings = [each.population.row_changes[-1].text for each in subgroups]
    scope = (*readings, *_unprotected(population, subgroups), _ONLY_THESE)

    def present() -> Presentation:
        judged = [finding for name in leading for finding in found[name]]
        first = dict.fromkeys([*asked, *leading])
        charts = [_chart(metrics[name], found[name]) for name in first]
        others = [finding for name in found if name not in first for finding in found[name]]
        said = (*_answers(judged), *reasons_of(d for f in judged for d in f.doubts))
        said += tuple(f.summary for name in asked if name not in leading for f in found[name])
        return Presentation(answer=(*said, *scope), blocks=(*charts, *_table(others, metrics)))

    result = result_of(
        population,
        study.recipe,
        findings=(
            finding
            for name, metric in metrics.items()
            for finding in (*measure(everyone, metric, own.min_cell), *found[name])
        ),
        notes=(_PLANNED,),
        present=present,
    )
    result = replace(result, notes=(*scope, *result.notes))
    return result if study.policy is None else replace(result, provenance=study.provenance)


def _finding(own: OwnSubgroup, name: str, settings: Settings, *, searches: bool) -> GroupFinding:
    """With the interval that the gap has in Explore and in an explanation."""
    population, group = own.population, own.group
    metric = metrics_of(population)[name]
    if isinstance(metric, CustomMetric):
        # A function of rows is too slow for clusters and searches, which never use one.
        bar = comparisons_for(population, metric, settings)
        return cast(GroupFinding, judge_subgroup(population, group, metric, settings, bar))
    known = gaps_to_rest(population, metric, settings, [group], searches=searches)[group]
    comparisons = known.details.comparisons or least_comparisons(population, metric, settings)
    doubts = (*known.doubts, *_median_doubts(own, name, settings))
    finding = judge_subgroup(population, group, metric, settings, comparisons, doubts)
    assert finding is not None
    if known.check != "search":
        return finding
    same = replace(finding, gap=known.gap, ratio=known.ratio, confirmed=known.confirmed)
    return replace(same, summary=summary(same, metric, same.details.reference_value))


def _median_doubts(own: OwnSubgroup, name: str, settings: Settings) -> Iterator[Doubt]:
    """A policy's limits on the mean amount hold the median too."""
    if name == MEAN_OUTCOME and (held := median_settings(own.population, settings)):
        median = _finding(own, MEDIAN_OUTCOME, held, searches=False)
        yield from median_doubts([median], metrics_of(own.population)[MEDIAN_OUTCOME])


def _answers(judged: Sequence[GroupFinding]) -> Iterator[str]:
    """Each subgroup's least comforting finding, the worst first."""
    told: set[Slice] = set()
    for finding in sorted(
        judged,
        key=lambda f: (f.verdict is not Verdict.FAIL, not f.flagged, _rank(f), f.value is None),
    ):
        if finding.slice not in told:
            told.add(finding.slice)
            yield finding.summary
    if headline.is_unruled(judged):
        yield headline.NO_LIMIT


def _rank(finding: GroupFinding) -> int:
    return len(Verdict) + 1 if finding.verdict is None else severity_rank(finding.verdict)


def _chart(metric: Metric, findings: Sequence[GroupFinding]) -> IntervalChart:
    chart = groups_chart(metric, findings, findings, "full")
    rows = (replace(row, label=f.slice.label) for row, f in zip(chart.rows, findings, strict=True))
    rule = next((f.details.rule for f in findings if f.details.rule), None)
    return replace(
        chart,
        title=f"{metric.told.title}, against everyone else",
        rows=tuple(rows),
        note=chart.note if rule is None else method_notes.rule_note(rule, metric),
    )


def _table(findings: Sequence[GroupFinding], metrics: Mapping[str, Metric]) -> Iterator[Table]:
    """The metrics that the answer does not rest on, without confusions that never happen."""

    def row(finding: GroupFinding, metric: Metric) -> tuple[Cell | str, ...]:
        rest, is_compared = finding.details.reference_value, labels.is_compared(finding)
        told = as_told(finding, metric)
        return (
            metric.told.title,
            finding.slice.label,
            rate_cell(told),
            "" if rest is None else metric.unit.value(metric.told_value(rest)),
            Cell(*labels.gap(told.gap, metric.unit)) if is_compared else "",
            result_cell(finding),
        )

    figures = (Column(title, True) for title in ("Value", "Everyone else", "Gap"))
    columns = Column("Metric"), Column("Group"), *figures, Column("Result")
    shown = (f for f in findings if f.k != 0 or f.details.mistaken_for is None)
    if rows := tuple(row(finding, metrics[finding.metric]) for finding in shown):
        yield Table("Other metrics", columns, rows, is_aside=True)


def _unprotected(population: Population, subgroups: Sequence[OwnSubgroup]) -> Iterator[str]:
    known = {*population.roles.protected, MASK}
    if others := dict.fromkeys(c for each in subgroups for c in each.group if c not in known):
        yield (
            f"You did not name {listed(others, 'or')} as protected. The limits are meant for "
            "protected groups, and a gap by another column may be intended."
        )
