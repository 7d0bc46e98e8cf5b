"""The search for hidden groups, as an analysis, and the policy's rule on what it finds."""

from collections.abc import Iterator
from functools import partial

from fairvis.analyses.groups.analysis import LIMITS
from fairvis.analyses.groups.first_metric import first_with_harm
from fairvis.analyses.groups.result import GroupAudit
from fairvis.analyses.groups.search.hidden import Search, fewest_searched, search_hidden
from fairvis.analyses.hidden_groups import present
from fairvis.analyses.hidden_groups.options import OPTIONS
from fairvis.analyses.hidden_groups.present import RefusedSearch, Searched
from fairvis.core.errors import InputError
from fairvis.core.progress import Progress
from fairvis.metrics.catalogue import find_metric
from fairvis.metrics.medians import Median
from fairvis.study.analysis import Analysis
from fairvis.study.policy import SEARCH, PolicyRule
from fairvis.study.result import Result, result_of
from fairvis.study.rules import Evidence, RuleContext, RuleKind
from fairvis.study.study import Study


def _run(
    study: Study, progress: Progress, *, metric: str | None, depth: int, with_features: bool
) -> Search:
    population, recipe = study.population, study.recipe
    search = partial(
        search_hidden,
        population,
        min_cell=fewest_searched(recipe.settings),
        depth=depth,
        with_features=with_features or bool(recipe.roles.feature),
    )
    return first_with_harm(
        population,
        recipe.settings,
        metric,
        search,
        lambda found: [(each, found.comparisons) for each in found.confirmed],
    )


def _result(study: Study, search: Searched) -> Result:
    assert isinstance(search, Search)
    population = study.population
    # The notes hold the file's own doubts already.
    reasons = dict.fromkeys(each.reason for each in search.doubts if each not in population.doubts)
    return result_of(
        population,
        study.recipe,
        findings=search.findings,
        notes=filter(None, (*reasons, *search.notes, search.power_sentence)),
        present=lambda: present.present(search),
        search=search.scope,
    )


def _for_report(study: Study, progress: Progress) -> Iterator[Searched]:
    """A search of the protected attributes on each metric that the audit shows.

    It goes to the usual depth, whatever the dashboard's search is set to.
    """
    population, settings = study.population, study.recipe.settings
    for audit in GroupAudit.of(study).ruled:
        # The search on the mean stands for the median, which cannot be searched.
        if isinstance(audit.metric, Median):
            continue
        try:
            yield search_hidden(population, audit.metric, fewest_searched(settings))
        except InputError as refusal:
            yield RefusedSearch(str(refusal))


def _gather(context: RuleContext, rule: PolicyRule) -> Evidence:
    population, settings = context.population, context.settings
    metric = find_metric(population, rule.metric)
    title = rule.title_on(metric)
    if population.apart:
        said = f"{title}: a table with a block of totals for each attribute cannot be searched."
        return Evidence((), metric.higher_is_worse, warnings=[said], has_run=False)
    found = search_hidden(
        population,
        metric,
        fewest_searched(settings),
        depth=context.depth,
        with_features=rule.with_features,
        looks=settings.looks,
    )
    said = f"{title}: {found.headline} {found.power_sentence}".strip()
    # Finding nothing is how this rule is met, so a doubt about that leaves it untested.
    has_run = bool(found.scope.tried) and not found.is_open
    return Evidence(
        found.findings,
        metric.higher_is_worse,
        two_sided=metric.two_sided,
        notes=[said] if has_run else [],
        warnings=[] if has_run else [said],
        has_run=not found.is_open,
    )


_RULE = RuleKind(
    title="Hidden groups, found by search",
    gather=_gather,
    limits=LIMITS,
    only_finds=True,
)

ANALYSIS: Analysis[Searched] = Analysis(
    name="hidden_groups",
    title="Hidden groups",
    asks="Is some combination of conditions treated worse than everyone else?",
    icon="search",
    run=_run,
    present=present.present,
    options=OPTIONS,
    rules={SEARCH: _RULE},
    rests_on="data",
    result=_result,
    for_report=_for_report,
    section=present.section,
    summary=present.summary,
    slides=present.slides,
    slot_of=lambda found: found.metric.stored_title if isinstance(found, Search) else "",
)
