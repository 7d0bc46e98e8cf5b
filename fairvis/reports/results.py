"""Gathering findings, with the account of their rows, into a result."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from fairvis.core.findings import Finding
from fairvis.governance.policy import GROUP
from fairvis.governance.study import Study
from fairvis.reports import digests
from fairvis.reports.digest import Digest
from fairvis.reports.documents.sections.digest import sections_of
from fairvis.reports.headline import told_in
from fairvis.reports.method_notes import direction_note, reference_note
from fairvis.reports.outcome_tables import outcome_tables
from fairvis.reports.result import Result
from fairvis.reports.unaudited import unaudited_sentence
from fairvis.subgroups.absences import absences_in
from fairvis.subgroups.calibration import calibrations, score_notes
from fairvis.subgroups.criteria import named_criteria
from fairvis.subgroups.groups import audit_groups, leading_audits
from fairvis.subgroups.top_places import top_places
from fairvis.tables.population import Population
from fairvis.tables.recipe import Recipe


def audit_result(study: Study) -> Result:
    """Every metric for every group: what `audit` returns, and what a saved run holds."""
    population, settings = study.population, study.recipe.settings
    audits = audit_groups(population, settings)

    def read() -> digests.Reading:
        ruled = leading_audits(population, settings)
        answer, sections = digests.read_audit(population, audits, ruled)
        return answer, (*sections, *sections_of(outcome_tables(population, settings)))

    result = result_of(
        population,
        study.recipe,
        findings=(
            *(finding for each in audits for finding in (each.overall, *each.judged)),
            *top_places(population, settings.min_cell),
            *(f for each in calibrations(population, settings) for f in each.observed),
        ),
        criteria=named_criteria(population, settings),
        warnings=(*map(str, absences_in(population)), *_unapplied(study)),
        notes=(
            reference_note(settings, (each.metric for each in audits)),
            *(note for each in audits for note in each.notes),
            *score_notes(population),
        ),
        read=read,
        unaudited=unaudited_sentence(population),
    )
    return result if study.policy is None else replace(result, provenance=study.provenance)


def _unapplied(study: Study) -> list[str]:
    if study.policy is None or all(rule.check == GROUP for rule in study.policy.rules):
        return []
    return ["An audit applies only the policy's rules on listed groups. The gate applies them all."]


def result_of(
    population: Population,
    recipe: Recipe,
    *,
    findings: Iterable[Finding[Any]],
    criteria: Iterable[Finding[Any]] = (),
    warnings: tuple[str, ...] = (),
    notes: Iterable[str],
    read: Callable[[], digests.Reading],
    unaudited: str = "",
) -> Result:
    """`unaudited` is a sentence on what the answer does not cover, and follows it directly."""
    limits = (unaudited,) if unaudited else ()
    warnings += tuple(str(change) for change in population.changes if change.is_warning)
    others = (
        *[direction_note(population)] * bool(population.roles.protected),
        *(str(change) for change in population.changes if not change.is_warning),
        *notes,
    )
    rows = population.rows

    def digest() -> Digest:
        answer, sections = read()
        told = told_in(" ".join(answer[:1]), population)
        first = tuple(warning for warning in warnings if warning not in told)
        later = (warning for warning in warnings if warning in told)
        answer = (*answer[:1], *limits, *answer[1:])
        return Digest(first, answer, sections, (digests.rows_sentence(rows), *later, *others))

    return Result(
        rows=rows,
        unknown=population.unknown,
        notes=(*warnings, *limits, *others),
        findings=tuple(findings),
        criteria=tuple(criteria),
        _recipe=recipe,
        _digest=digest,
    )
