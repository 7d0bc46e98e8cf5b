"""What the pages offer to the agenda."""

import pytest

from fairvis.analyses.alternatives.cut_offs import curve_of
from fairvis.analyses.alternatives.options import Question
from fairvis.analyses.alternatives.present import slides as alternatives_slides
from fairvis.analyses.alternatives.retraining import retrain
from fairvis.analyses.alternatives.search import Alternatives
from fairvis.analyses.data_checks.check import CheckContext
from fairvis.analyses.data_checks.checklist import run_checks
from fairvis.analyses.data_checks.present import slides as checks_slides
from fairvis.analyses.groups.audit import leading_audits
from fairvis.analyses.groups.result import GroupAudit
from fairvis.analyses.groups.slides import metric_slides
from fairvis.analyses.hidden_groups.suggestions.overview import first_selection, overview_of
from fairvis.analyses.hidden_groups.suggestions.present import explore_slides
from fairvis.api.studies import open_study
from fairvis.core.findings import Verdict
from fairvis.data.samples import LENDING
from fairvis.documents.meeting.deck import deck_of
from fairvis.governance.gate import run_gate
from fairvis.governance.monitoring.present import watch_slides
from fairvis.governance.monitoring.trends import trends_of
from fairvis.governance.monitoring.watching import watch
from fairvis.governance.monitoring.windows import Schedule
from fairvis.governance.present import gate_slides
from fairvis.governance.presets import policy_from
from fairvis.render.html import html_of
from tests.documents.meeting import audits
from tests.documents.test_meeting import PEOPLE, POLICY
from tests.making import RANDOM


@pytest.mark.slow
@pytest.mark.parametrize("make", [*audits.OTHER_OUTCOMES, audits.too_few], ids=lambda f: f.__name__)
def test_findings_and_explore_offer_a_chart_for_each_kind_of_outcome(make):
    study = open_study(*make())
    population, settings = study.population, study.recipe.settings
    for audit in leading_audits(population, settings):
        assert all(slide.chart.rows for slide in metric_slides(GroupAudit.of(study), audit))
        overview = overview_of(
            population, audit.metric, settings, first_selection(population), None
        )
        (slide,) = explore_slides(overview, None, 1)
        assert len(slide.chart.rows) == 2


def test_a_gate_and_the_first_slide_both_say_that_the_policy_is_not_met(tmp_path):
    (policy := tmp_path / "policy.toml").write_text(POLICY)
    study = open_study(PEOPLE, {}, policy)
    (slide,) = gate_slides(run_gate(study, "credit@1"))
    row = slide.chart.rows[0]
    assert (row.label, row.cells[1].text, row.verdict) == ("Birch", "ratio 0.40", Verdict.FAIL)
    assert deck_of(study).slides[0].sure == f"{slide.sentence} {slide.sure}".strip()


@pytest.mark.slow
def test_a_trend_shows_its_latest_windows_in_order():
    roles = LENDING.recipe.roles
    choices = {
        name: getattr(roles, name) for name in ("protected", "prediction", "positive", "count")
    }
    study = open_study(LENDING.path, choices)
    seen = watch(study.population, policy_from(study.recipe), Schedule(time="date"))
    rows = next(watch_slides(seen, trends_of(seen))).chart.rows
    assert [row.label for row in rows] == sorted(row.label for row in rows)
    assert (len(rows), rows[-1].verdict) == (6, Verdict.FAIL)
    assert "(synthetic)" in deck_of(study).slides[0].topic


@pytest.mark.slow
def test_alternatives_are_set_beside_what_is_done_now():
    frame = audits.harmed().drop(columns="name")
    frame["score"] = frame.pop("decision") * 4 + frame.index % 5
    roles = {**RANDOM, "prediction": None, "positive": None, "score": "score", "threshold": 4}
    study = open_study(frame, {name: value for name, value in roles.items() if value})
    asked = study.population, study.recipe.settings, Question(attribute="race")
    model, cut_off = alternatives_slides(
        Alternatives(study.population, curve_of(*asked), retrain(*asked))
    )
    assert model.chart.rows[0].is_reference
    (now,) = (row for row in cut_off.chart.rows if row.label == "4 (current)")
    assert now.cells[0].text == f"{(frame.score >= 4).sum():,}"
    assert "Result" in html_of(cut_off.chart)


@pytest.mark.slow
def test_no_data_check_puts_a_person_on_a_slide():
    study = open_study(audits.harmed(), RANDOM)
    found = run_checks(CheckContext(study.population, study.recipe.settings))
    *checks, checklist = checks_slides(found)
    # The three like-for-like checks share a row.
    assert len(checklist.table.rows) == len(found.checks) - 2
    assert any(slide.chart for slide in checks)
    assert "Person0" not in repr(checks)
