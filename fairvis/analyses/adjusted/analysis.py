"""Like for like: the gap that remains after allowing for the factors that may rightly count."""

from collections.abc import Iterator, Sequence

from fairvis.analyses.adjusted import present, tables
from fairvis.analyses.adjusted.options import NAME, TITLE
from fairvis.analyses.adjusted.result import Adjusted
from fairvis.analyses.adjusted.rules import KINDS
from fairvis.analyses.adjusted.scale import Scale
from fairvis.core.errors import CannotRunError, InputError
from fairvis.core.progress import Progress
from fairvis.metrics.catalogue import find_metric
from fairvis.study.analysis import Analysis
from fairvis.study.legitimate import (
    ADJUSTED_OPTIONS,
    legitimate_in_policy,
    legitimate_of,
    log_in_policy,
)
from fairvis.study.result import Result, result_of
from fairvis.study.study import Study


def _run(
    study: Study, progress: Progress, *, legitimate: Sequence[str], log: bool, by: str | None
) -> Adjusted:
    if not (names := legitimate_in_policy(study) or legitimate):
        raise CannotRunError(
            "Say which factors may rightly count, such as experience for pay or debt for a loan."
        )
    # Late, so that a report with no factors does not load the regression.
    from fairvis.analyses.adjusted.findings import adjust

    is_log = log or log_in_policy(study)
    return adjust(study.population, study.recipe.settings, names, is_log, by, progress)


def _for_report(study: Study, progress: Progress) -> Iterator[Adjusted]:
    """Nothing without factors. If they no longer suit the file, the report says so."""
    if not legitimate_of(study):
        return
    scale = Scale(find_metric(study.population, None))
    try:
        yield ANALYSIS.run_on(study, progress)
    except InputError as reason:
        yield Adjusted(scale=scale, failure=f"The like-for-like gap was not worked out. {reason}")


def _result(study: Study, found: Adjusted) -> Result:
    said = present.present(found)
    return result_of(
        study.population,
        study.recipe,
        findings=found.findings,
        notes=said.notes,
        present=lambda: said,
        tables=tables.frames(found),
    )


ANALYSIS: Analysis[Adjusted] = Analysis(
    name=NAME,
    title=TITLE,
    asks="Does a gap remain between people who are alike in what may rightly count?",
    icon="balance",
    options=ADJUSTED_OPTIONS,
    run=_run,
    rules=KINDS,
    present=present.present,
    on_page=present.on_page,
    result=_result,
    for_report=_for_report,
    section=lambda _, results: (block for each in results for block in present.section(each)),
    summary=lambda _, results: map(present.summary, results),
    slides=present.slides,
    page=present.PAGE,
)
