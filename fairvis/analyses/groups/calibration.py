"""Groups band by band of a score: where their scores lie, and what really happened in each band."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from fairvis.analyses.groups.audit import audit_metric
from fairvis.analyses.groups.compare import band_settings, compare_family, measure
from fairvis.analyses.groups.details import GroupFinding
from fairvis.analyses.groups.sentences import group_phrase, is_weighed
from fairvis.core.arrays import Floats
from fairvis.core.findings import Finding, Verdict
from fairvis.core.roles import Outcome
from fairvis.core.settings import Settings
from fairvis.core.slices import Slice
from fairvis.core.text import column_words, counted, number, percent, quoted
from fairvis.data.counts.cells import Cells, count_cells
from fairvis.data.counts.scores import (
    band_edges,
    band_of,
    every_score,
    has_scores,
    is_labelled,
    is_probability,
)
from fairvis.data.counts.tally import Tally
from fairvis.data.population import Population
from fairvis.metrics.catalogue import metrics_of
from fairvis.metrics.metric import Share
from fairvis.metrics.scores import rows_of
from fairvis.metrics.tasks import Situation
from fairvis.metrics.tasks.score import CALIBRATION_ERROR
from fairvis.metrics.tasks.yes_no import shares

OBSERVED_RATE, SCORE_SHARE = "observed_rate", "score_share"


@dataclass(frozen=True, eq=False)
class CalibrationCurve:
    """One group in every band: its `share` of people there, and their `observed` rate.

    `centre` is their average score. Without ground truth, nothing is observed.
    """

    group: Slice
    people: int
    share: list[GroupFinding]
    observed: list[GroupFinding]
    centre: Floats


@dataclass(frozen=True, eq=False)
class Calibration:
    """The curves of one attribute's groups, and their calibration `errors` over all bands."""

    attribute: str
    score: str
    event: str
    bands: tuple[str, ...]
    is_probability: bool
    curves: tuple[CalibrationCurve, ...]
    errors: Sequence[GroupFinding]

    @property
    def observed(self) -> list[GroupFinding]:
        return [finding for curve in self.curves for finding in curve.observed if finding.n]

    @property
    def confirmed(self) -> GroupFinding | None:
        """The widest sure difference: over all bands, or else within one."""
        found = [f for f in self.errors if f.confirmed] or [f for f in self.observed if f.confirmed]
        return _widest(found) if found else None

    @property
    def difference(self) -> str:
        """For one that is `confirmed`."""
        score, attribute = map(column_words, (self.score, self.attribute))
        return f"The same {quoted(score)} does not mean the same for each {attribute}."

    @property
    def headline(self) -> str:
        judged = [finding for finding in self.observed if is_weighed(finding)]
        score, attribute = map(column_words, (self.score, self.attribute))
        asked = f"Does the same {quoted(score)} mean the same for each {attribute}?"
        # A small shift in every band can be sure overall, and in no band alone.
        if shifted := [finding for finding in self.errors if finding.confirmed]:
            return f"{asked} No, taking all its bands together. {_widest(shifted).summary}"
        if not judged:
            return f"{asked} No band has enough people of two groups to tell."
        tried = counted(len(judged), "comparison")
        if not (confirmed := [finding for finding in judged if finding.confirmed]):
            return (
                f"{asked} No difference is confirmed overall, and in none of {tried} within a band "
                "is it surely harsher on a group than on everyone else."
            )
        return (
            f"{asked} No: in {len(confirmed):,} of {tried} within a band, it is surely harsher on "
            f"a group than on everyone else. {_widest(confirmed).summary}"
        )


def _widest(findings: Sequence[GroupFinding]) -> GroupFinding:
    return max(findings, key=lambda f: abs(f.gap.value or 0) if f.gap else 0)


def calibrations(population: Population, settings: Settings) -> list[Calibration]:
    """One for each protected attribute, if there is a score."""
    if not has_scores(population.roles):
        return []
    return population.derive(("calibrations", settings), lambda: _all(population, settings))


def beyond_the_verdicts(
    population: Population, settings: Settings, judged: Sequence[Finding[Any]]
) -> list[Calibration]:
    """The confirmed differences by attributes for which `judged` fails no group."""
    failed = {tuple(finding.slice) for finding in judged if finding.verdict is Verdict.FAIL}
    return [
        found
        for found in calibrations(population, settings)
        if found.confirmed is not None
        and (found.attribute,) not in failed
        and not any(finding is found.confirmed for finding in judged)
    ]


def _all(population: Population, settings: Settings) -> list[Calibration]:
    roles, bands = population.roles, _band_names(population)
    tables = [_in_bands(population, name, bands) for name in roles.protected]
    observed: list[list[GroupFinding]] = [[] for _ in tables]
    if roles.has_truth:
        every = shares(Situation(roles, population.wording, population=population))
        rate = next(metric for metric in every if metric.name == "base_rate")
        # The score is harsh on those who turn out better than others with the same score.
        rate = replace(rate, name=OBSERVED_RATE, higher_is_worse=not roles.adverse)
        against_rest = replace(band_settings(population, settings), reference="rest")
        observed = compare_family([cells for cells, _ in tables], rate, against_rest)
    found, error = [], metrics_of(population).get(CALIBRATION_ERROR)
    for name, (cells, centres), findings in zip(roles.protected, tables, observed, strict=True):
        groups, people = count_cells(population, [name]), cells.tally.people
        curves = []
        for at, (group, size) in enumerate(zip(groups.slices, groups.tally.people, strict=True)):
            own = slice(at * len(bands), (at + 1) * len(bands))
            spread = _spread(cells.slices[own], people[own], settings.min_cell)
            seen = [_worded(f, group, population) for f in findings[own]]
            curves.append(CalibrationCurve(group, round(size), spread, seen, centres[own]))
        event, is_chance = population.wording.true, is_probability(population)
        errors = audit_metric(population, error, settings).groupings[(name,)] if error else []
        found.append(
            Calibration(name, str(roles.score), event, bands, is_chance, tuple(curves), errors)
        )
    return found


def _band_names(population: Population) -> tuple[str, ...]:
    edges, (scores, _) = band_edges(population), every_score(population)
    if np.isin(scores, edges).all():
        return tuple(f"{edge:.7g}" for edge in edges)
    middle = (f"{number(low)} to under {number(high)}" for low, high in pairwise(edges[1:]))
    if len(edges) == 1:
        return ("any",)
    return (f"under {number(edges[1])}", *middle, f"{number(edges[-1])} and over")


def _in_bands(population: Population, name: str, bands: tuple[str, ...]) -> tuple[Cells, Floats]:
    """Each group in each band, against the other groups in that band, and its average score."""
    groups = count_cells(population, [name])
    rows = rows_of(population, groups)
    place = (rows.cell.astype(np.intp) + 1) * len(bands) + band_of(population, rows.score)
    shape = (len(groups) + 1, len(bands), len(Outcome))
    people, totals = (
        np.bincount(place * len(Outcome) + rows.outcome, each, np.prod(shape)).reshape(shape)[1:]
        for each in (rows.people, rows.people * rows.score)
    )
    labelled = is_labelled(np.arange(len(Outcome)))
    with np.errstate(invalid="ignore"):
        centres = (totals @ labelled / (people @ labelled)).ravel()
    score = str(population.roles.score)
    slices = tuple(Slice({**group, score: band}) for group in groups.slices for band in bands)
    own, rest = (x.reshape(-1, 1, len(Outcome)) for x in (people, people.sum(axis=0) - people))
    return Cells(slices, Tally(own.astype(float)), Tally(rest.astype(float))), centres


def _spread(slices: tuple[Slice, ...], people: Floats, min_cell: int) -> list[GroupFinding]:
    tally = Tally(np.column_stack([people.sum() - people, people])[:, np.newaxis])
    share = Share(SCORE_SHARE, {1}, among={0, 1}, event="have a score in this band")
    return measure(Cells(slices, tally, tally), share, min_cell)


def _worded(finding: GroupFinding, group: Slice, population: Population) -> GroupFinding:
    score, other = str(population.roles.score), finding.details.reference_value
    summary = f"Nobody of {group_phrase(group)} in this band has a known outcome."
    if finding.value is not None:
        against = (
            ""
            if not is_weighed(finding) or other is None
            else f", against {percent(other)} of others"
        )
        summary = (
            f"Where {quoted(column_words(score))} is {finding.slice[score]}, "
            f"{percent(finding.value)} of {group_phrase(group)} ({finding.k:,} of {finding.n:,}) "
            f"{population.wording.true}{against}."
        )
    return replace(finding, check="calibration", summary=summary)
