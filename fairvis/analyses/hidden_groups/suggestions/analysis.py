"""The suggested subgroups, as an analysis. Findings and Explore show it: it has no page."""

from collections.abc import Iterator
from functools import partial

from fairvis.analyses.groups.first_metric import first_with_harm
from fairvis.analyses.groups.result import GroupAudit
from fairvis.analyses.hidden_groups.suggestions import present
from fairvis.analyses.hidden_groups.suggestions.options import OPTIONS
from fairvis.analyses.hidden_groups.suggestions.ranking import (
    Suggestions,
    other_features,
    suggest_subgroups,
)
from fairvis.core.progress import Progress
from fairvis.data.features import features_of
from fairvis.study.analysis import Analysis
from fairvis.study.result import Result, result_of
from fairvis.study.study import Study


def _run(
    study: Study, progress: Progress, *, metric: str | None, clusters: int | None, with_groups: bool
) -> Suggestions:
    population, settings = study.population, study.recipe.settings
    rank = partial(
        suggest_subgroups, population, settings=settings, clusters=clusters, with_groups=with_groups
    )
    return first_with_harm(
        population,
        settings,
        metric,
        rank,
        lambda found: [(f, f.details.comparisons or 1) for f in found.findings if f.confirmed],
    )


def _result(study: Study, found: Suggestions) -> Result:
    population = study.population
    # The notes hold the file's own doubts already.
    reasons = dict.fromkeys(each.reason for each in found.doubts if each not in population.doubts)
    return result_of(
        population,
        study.recipe,
        findings=found.findings,
        notes=(*reasons, *features_of(population).notes, *found.notes),
        present=lambda: present.present(found),
    )


def _for_report(study: Study, progress: Progress) -> Iterator[Suggestions]:
    """On the audit's first metric. Without other columns, they would add nothing to its search."""
    population, settings = study.population, study.recipe.settings
    if other_features(population) and not population.apart:
        for audit in GroupAudit.of(study).ruled[:1]:
            yield suggest_subgroups(population, audit.metric, settings)


ANALYSIS: Analysis[Suggestions] = Analysis(
    name="suggestions",
    title="Where to look first",
    asks="Which subgroups have the largest and surest gaps?",
    run=_run,
    present=present.present,
    options=OPTIONS,
    rests_on="data",
    result=_result,
    for_report=_for_report,
    section=present.section,
    summary=lambda study, results: (),
    slides=present.slides,
    page="findings",
    slot_of=lambda found: found.metric.stored_title,
)
