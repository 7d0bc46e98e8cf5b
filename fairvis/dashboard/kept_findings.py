"""Keeping the findings: the answer once the questions are answered, and each metric looked at."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from fairvis.analyses.groups import present
from fairvis.analyses.groups.audit import MetricAudit, audit_metric
from fairvis.analyses.groups.first_metric import named_or_first
from fairvis.analyses.groups.overview import overview_chart
from fairvis.analyses.groups.result import GroupAudit
from fairvis.analyses.groups.slides import audit_slides, metric_slides
from fairvis.core.blocks import IntervalChart, Presentation, Table, Tiles
from fairvis.core.errors import InputError
from fairvis.dashboard import kept_results
from fairvis.dashboard.workspace import Workspace
from fairvis.governance.gate import judge_study
from fairvis.governance.present import as_ruled
from fairvis.study.study import Study

PAGE = "findings"


def catch_up(workspace: Workspace) -> None:
    """Keep the overall findings for the present answers, if those are complete."""
    if workspace.draft.source is None:
        return
    with suppress(InputError, MemoryError):
        population = workspace.audited()
        found, study = GroupAudit(population, workspace.settings), workspace.study()

        def said() -> Presentation:
            ruled, first = _ruled(found, study), named_or_first(population, found.settings, None)
            whole = replace(present.present(ruled), title="The overall answer")
            return _pictured(whole, ruled, audit_metric(population, first, found.settings))

        slides = partial(audit_slides, found)
        kept_results.keep_said(workspace, PAGE, said, slides, made_of=population)


def keep_metric(workspace: Workspace, found: GroupAudit, audit: MetricAudit) -> None:
    """Keep one metric, group by group, under the overall answer."""
    study = workspace.study()

    def said() -> Presentation:
        ruled = _ruled(found, study)
        return _pictured(present.present_metric(ruled, audit), ruled, audit)

    kept_results.keep_said(
        workspace,
        PAGE,
        said,
        partial(metric_slides, found, audit),
        slot=audit.metric.name,
        made_of=found.population,
    )


def _pictured(said: Presentation, found: GroupAudit, audit: MetricAudit) -> Presentation:
    """As the page opens: the worst gap, the picture, and then the rest with its tables folded."""
    worst = list(present.statements(found, 1))
    rest = (
        replace(block, is_aside=True) if isinstance(block, Table | IntervalChart) else block
        for block in said.blocks
        if block not in worst and not isinstance(block, Tiles)
    )
    first = (replace(each, detail="") for each in worst)
    return replace(said, blocks=(*first, overview_chart(found, audit), *rest))


def _ruled(found: GroupAudit, study: Study) -> GroupAudit:
    """A policy's searches count toward the answer. Its tests do not, so no model is asked."""
    if study.policy is None:
        return found
    judgement, _ = judge_study(replace(study, connected=None))
    return found.answering_from(as_ruled(found.judged, judgement))
