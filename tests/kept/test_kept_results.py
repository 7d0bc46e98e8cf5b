"""Finished results outlast the rows and the model, and never pass for what they are not."""

from dataclasses import replace

import pandas as pd
import pytest

from fairvis import analyses
from fairvis.analyses.alternatives.search import Alternatives
from fairvis.core.blocks import Heading, Statement
from fairvis.core.progress import CancelledError
from fairvis.core.roles import Roles
from fairvis.dashboard import kept_findings, kept_results
from fairvis.dashboard.jobs import Job
from fairvis.dashboard.state import AnalysisRun, Draft
from fairvis.dashboard.workspace import whole_study
from fairvis.data.reading.source import Upload
from fairvis.data.recipe import Recipe
from fairvis.documents.kinds import AUDIT, build_report
from fairvis.documents.meeting.basis import basis_of, of_opening, of_result, outdated, resting_on
from fairvis.documents.meeting.deck import deck_of
from fairvis.documents.particulars import Particulars
from fairvis.models.opening import Connection
from fairvis.models.python import python_adapter
from tests.kept.audits import restarted, started

TESTS = analyses.find("model_tests")
# Synthetic. Each person has a name that appears nowhere else.
PEOPLE = pd.DataFrame(
    {
        "name": [f"Zq{n:04}x" for n in range(400)],
        "sex": ["F"] * 200 + ["M"] * 200,
        "years": list(range(10)) * 40,
    }
)


def biased(rows):
    """Women need three more years, so sex decides for 3 people in 10."""
    return rows.years >= 4 + 3 * (rows.sex == "F")


def fair(rows):
    return rows.years >= 4


FILE = Upload("staff.csv", PEOPLE.assign(hired=biased(PEOPLE) * 1).to_csv(index=False).encode())
RECIPE = Recipe(roles=Roles(protected=("sex",), prediction="hired", positive=("1",)))


def connect(workspace, model):
    workspace.with_model(connection=Connection(lambda roles: python_adapter(model, roles)))


def run(workspace, test="flip", **options):
    def work(progress):
        return TESTS.run(workspace.study(), progress, test=test, **options)

    job = Job(kept_results.keeping(workspace, TESTS, work, options, asks_model=True))
    workspace.keep(TESTS.name, test, AnalysisRun(workspace.under_test(), options, job))
    job.start().wait(60)
    assert job.problem is None
    return job.result


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("FAIRVIS_HISTORY", str(tmp_path / "history.db"))
    return started(Draft(FILE, recipe=RECIPE))


@pytest.fixture
def failed(workspace):
    connect(workspace, biased)
    return run(workspace)


def section(workspace):
    return list(TESTS.report_section(whole_study(workspace)))


def stored(workspace):
    return b"".join(workspace.parts.values())


def test_a_failed_test_reaches_the_report_and_the_meeting_after_a_restart(workspace, failed):
    before = whole_study(workspace)
    pinned = resting_on(basis_of(before), of_result(TESTS.name, failed))
    later = restarted(workspace, FILE)
    study = whole_study(later)
    assert later.model() is None
    # A signature covers the repr, and must still hold.
    assert repr(section(later)) == repr(section(workspace))
    blocks = build_report(AUDIT, study, Particulars())[0].blocks
    page_one = blocks[: next(at for at, x in enumerate(blocks) if isinstance(x, Heading))]
    assert any("120 of 400" in b.text for b in page_one if isinstance(b, Statement))
    assert Heading("Tests of the model") in blocks
    assert "Testing the model itself found a problem" in deck_of(study).slides[0].sure
    assert outdated(pinned, basis_of(study)) == ""
    assert outdated(of_opening(basis_of(before)), basis_of(study)) == ""


def test_an_opening_slide_from_before_the_failure_stays_outdated(workspace):
    opening = of_opening(basis_of(whole_study(workspace)))
    connect(workspace, biased)
    run(workspace)
    assert outdated(opening, basis_of(whole_study(restarted(workspace, FILE))))


def test_a_new_run_replaces_the_kept_one_and_other_tests_stay(workspace, failed):
    later = restarted(workspace, FILE)
    connect(later, biased)
    run(later, "search", budget=2000)
    assert [b.level for b in section(later) if isinstance(b, Heading)] == [1, 2, 2]
    run(later, limit=0.9)
    assert [b.level for b in section(later) if isinstance(b, Heading)] == [1, 2, 2]
    assert kept_results.run_in(later, TESTS.name, "flip").said.verdict == "pass"


def test_a_kept_test_is_not_passed_off_as_another_models(workspace, failed):
    later = restarted(workspace, FILE)
    connect(later, fair)
    assert section(later) == []
    connect(later, biased)
    assert section(later) != []


@pytest.mark.parametrize("file", [FILE, None])
def test_a_result_is_current_only_for_its_answers_and_limits(workspace, failed, file):
    later = restarted(workspace, file)
    (kept,) = kept_results.lasting(later)
    own = later.draft
    for part, change in (("settings", {"min_ratio": 0.9}), ("roles", {"positive": ("0",)})):
        recipe = replace(own.recipe, **{part: replace(getattr(own.recipe, part), **change)})
        later.draft = replace(own, recipe=recipe)
        assert kept_results.why_outdated(later, kept) == "Your answers or limits have changed"
    later.draft = own
    assert kept_results.why_outdated(later, kept) == ""


def test_a_result_of_other_rows_is_known_for_one_without_the_rows(workspace, failed):
    other = Upload(FILE.name, FILE.content.replace(b"F,9,1", b"F,9,0"))
    workspace.draft = replace(workspace.draft, source=other)
    kept_findings.catch_up(workspace)
    kept_results.wait()
    later = restarted(workspace, None)
    reasons = {k.page: kept_results.why_outdated(later, k) for k in kept_results.every(later)}
    assert reasons == {"model_tests": "The data has changed", "findings": ""}


def test_a_stopped_run_does_not_replace_the_finished_one(workspace, failed):
    def stopped(*_):
        raise CancelledError

    before = stored(workspace)
    with pytest.raises(CancelledError):
        kept_results.keeping(workspace, TESTS, lambda _: replace(failed, answer=("No.",)))(stopped)
    assert stored(workspace) == before


def test_the_findings_are_kept_once_and_need_no_rows(workspace):
    kept_findings.catch_up(workspace)
    kept_results.wait()
    later = restarted(workspace, FILE)
    kept_findings.catch_up(later)
    kept_results.wait()
    assert later.parts["results/findings/"] == workspace.parts["results/findings/"]
    (kept,) = kept_results.every(restarted(workspace, None))
    # Three of ten women are hired, and six of ten men.
    assert "30%" in kept.said.blocks[0].text
    assert "60%" in kept.said.blocks[0].text


def test_no_row_or_pair_is_kept_without_the_tick(workspace, failed):
    assert len(failed.cases)
    for name, options in (("data_checks", {}), ("hidden_groups", {})):
        analysis = analyses.find(name)
        kept_results.keep(workspace, analysis, analysis.run_on(workspace.study(), **options))
    kept_findings.catch_up(workspace)
    kept_results.wait()
    later = restarted(workspace, None)
    assert len(kept_results.every(later)) == 4
    for trace in (b"Zq0", b"Pair 1", b'"holds_people": true'):
        assert trace not in stored(later)


def test_examples_are_kept_with_the_rows(tmp_path, monkeypatch):
    monkeypatch.setenv("FAIRVIS_HISTORY", str(tmp_path / "history.db"))
    workspace = started(Draft(FILE, recipe=RECIPE), keeps_rows=True)
    connect(workspace, biased)
    run(workspace)
    later = restarted(workspace, None)
    (kept,) = kept_results.lasting(later)
    assert kept_results.examples(later, kept).blocks[0].title == "Pair 1"
    assert b"Pair 1" not in later.parts["results/model_tests/flip@run"]


def test_a_damaged_result_is_counted_and_harms_no_other(workspace, failed):
    workspace.store_part("results/explain/x", b'{"kind": "fairvis-result", "format": 2}')
    workspace.store_part("results/explain/y", b"\xff[")
    assert (len(kept_results.every(workspace)), kept_results.unreadable(workspace)) == (1, 2)


def test_a_page_with_nothing_to_say_keeps_nothing(workspace):
    nothing = Alternatives(workspace.population(), None, None)
    kept_results.keep(workspace, analyses.find("alternatives"), nothing)
    kept_results.wait()
    assert kept_results.every(workspace) == []


def test_a_models_token_and_address_are_in_no_part(workspace):
    def adapt(roles):
        return replace(python_adapter(biased, roles), identity="https://user:s3cret@host/score")

    workspace.with_model(connection=Connection(adapt))
    run(workspace)
    assert kept_results.lasting(workspace)
    assert b"s3cret" not in stored(workspace)
