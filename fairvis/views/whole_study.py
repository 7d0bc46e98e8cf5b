"""The study with all that the other pages have added to it, for a report or a saved audit."""

from dataclasses import replace
from datetime import date

from fairvis.core.errors import InputError
from fairvis.governance import waivers
from fairvis.governance.gate import GateRun
from fairvis.governance.study import Release, Study
from fairvis.reports.documents.particulars import Particulars
from fairvis.views.workspace import Workspace


def whole_study(workspace: Workspace) -> Study:
    study, checking = workspace.study(), workspace.checking
    if checking.source == workspace.draft.source:
        study = workspace.once("reported", Study.with_givens, study, checking.givens)
    tested = workspace.testing.outcomes(workspace.under_test())
    study = workspace.once("reported tests", Study.with_tests, study, tested)
    if workspace.remedying.job is not None:
        found = workspace.remedying.result_for(workspace.under_test())
        study = workspace.once("reported models", Study.with_retraining, study, found)
    return released(workspace, study, "reports")


def credited(workspace: Workspace, particulars: Particulars) -> Particulars:
    """A sample is its own source."""
    if (sample := workspace.draft.sample) is None or particulars.data_source:
        return particulars
    return replace(particulars, data_source=f"{sample.title}. {sample.credit}")


def current_run(workspace: Workspace) -> GateRun | None:
    """The last run, unless the data, the policy or the version has changed since."""
    run, work = workspace.policy_work.run, workspace.policy_work
    if run is None or workspace.draft.policy is None or run.model_version != work.model_version:
        return None
    try:
        return run if run.study is workspace.gated_study() else None
    except InputError:
        return None


def released(workspace: Workspace, study: Study, use: str) -> Study:
    """The study with the current run's version and justifications, so that other pages agree."""
    if (run := current_run(workspace)) is None:
        return study
    return workspace.once(f"released for {use}", _on_day, study, run.release, waivers.today())


def _on_day(study: Study, release: Release, _day: date) -> Study:
    """A new study each day, since a justification may have expired overnight."""
    return study.with_release(release)
