"""Where else to look: what the list holds, and what a passing headline is told beside."""

from itertools import product

import pandas as pd
import pytest

from fairvis.analyses.groups.audit import audit_metric
from fairvis.analyses.groups.result import GroupAudit
from fairvis.analyses.hidden_groups.suggestions.ranking import suggest_subgroups
from fairvis.analyses.hiring.adverse_impact import within_strata
from fairvis.analyses.hiring.funnel import funnel_of
from fairvis.api.studies import open_study
from fairvis.core.blocks import Mark
from fairvis.core.slices import Slice
from fairvis.dashboard.findings import _is_direction_evident, elsewhere, leads
from fairvis.dashboard.findings.leads import Kind, Lead
from fairvis.dashboard.findings.lines import Line
from fairvis.dashboard.workspace import Workspace
from fairvis.metrics.catalogue import find_metric

HIRED = {"prediction": "hired", "positive": "yes", "count": "people"}


def audited(names, yeses, protected, **roles):
    """Each cell has its yeses of 1,000 people, or a pair of yeses and people."""
    sized = {cell: k if isinstance(k, tuple) else (k, 1000) for cell, k in yeses.items()}
    rows = [
        (*cell, answer, people)
        for cell, (k, n) in sized.items()
        for answer, people in (("yes", k), ("no", n - k))
    ]
    roles = {**HIRED, "protected": protected, **roles}
    frame = pd.DataFrame(rows, columns=[*names, roles["prediction"], "people"])
    return GroupAudit.of(open_study(frame, roles))


def by_job(found):
    return list(leads.job_leads(within_strata(found.population, found.settings, "job"), found))


def test_one_job_that_holds_women_back_is_named_beside_a_pass():
    cells = dict.fromkeys(product(["Female", "Male"], [f"Team {n}" for n in "ABCDEFGHIJ"]), 500)
    found = audited(["sex", "job"], cells | {("Female", "Team C"): 250}, ["sex"])
    pairs = within_strata(found.population, found.settings, "job")
    (lead,) = leads.job_leads(pairs, found)
    assert lead.line.subject.endswith("Team C")
    assert lead.line.text == "selection rate 25% (250 of 1,000), against 50% for Male."
    assert "a gap within a job" in leads.pointer(found, [lead])


def test_a_range_that_overlaps_a_failing_band_is_not_listed_again():
    cells = {(age,): 200 if age < 30 else 500 for age in range(20, 60)}
    found = audited(["age"], cells, ["age"])
    metric = find_metric(found.population, "selection_rate")
    hidden, _ = elsewhere.hidden_leads(Workspace(), found, metric)
    assert [each.group.label for each in hidden] == ["age under 30"]
    assert leads.distinct(hidden, found.population, {Slice({"age": "under 25"})}) == []


@pytest.mark.parametrize(
    ("hired", "listed"), [(200, []), (50, ["Female · grade: Low"])], ids=["alike", "women behind"]
)
def test_a_low_grade_is_listed_only_where_sex_matters_in_it(hired, listed):
    cells = dict.fromkeys(product(["Female", "Male"], ["Top", "High", "Middle"]), 600)
    cells |= {("Male", "Low"): 200, ("Female", "Low"): hired}
    found = audited(["sex", "grade"], cells, ["sex"])
    metric = find_metric(found.population, "selection_rate")
    ranking = suggest_subgroups(found.population, metric, found.settings)
    audit = audit_metric(found.population, metric, found.settings)
    assert any(each.confirmed for each in ranking.findings)
    assert [each.line.subject for each in leads.suggested(ranking, found, audit)] == listed


def test_many_leads_of_one_kind_crowd_out_no_other_warning():
    kinds = [*[Kind.STAGE] * 6, Kind.HIDDEN, Kind.SCORE, Kind.SUGGESTED]
    every = [Lead(kind, Line(str(n), Mark("", "", ""), None)) for n, kind in enumerate(kinds)]
    assert [each.line.text for each in leads.first_few(every)] == ["0", "1", "2", "6", "7"]


def test_a_job_is_told_by_the_bad_outcome_that_the_picture_shows():
    cells = dict.fromkeys(product(["Female", "Male"], [f"Team {n}" for n in "ABCDEFGHIJ"]), 400)
    cells[("Female", "Team C")] = 700
    (lead,) = by_job(audited(["sex", "job"], cells, ["sex"], prediction="laid_off", adverse=True))
    assert lead.line.text == "share laid off 70% (700 of 1,000), against 40% for Male."


def test_a_gap_that_the_jobs_explain_does_not_hide_one_job_with_a_gap():
    cells = {("Female", "Clerk"): (800, 4000), ("Male", "Clerk"): (200, 1000)}
    cells |= {("Female", "Driver"): (700, 1000), ("Male", "Driver"): (2800, 4000)}
    cells |= {("Female", "Cook"): (20, 100), ("Male", "Cook"): (70, 100)}
    note, lead = by_job(audited(["sex", "job"], cells, ["sex"]))
    assert (note.kind, lead.kind) == (Kind.POOLING, Kind.JOB)
    assert lead.line.text == "selection rate 20% (20 of 100), against 70% for Male."


def test_a_gap_within_jobs_does_not_swallow_a_hidden_group_of_the_same_people():
    found = audited(["sex", "age"], {("Female", "old"): 100, ("Male", "old"): 500}, ["sex"])
    line = Line("", Mark("", "", ""), None)
    every = [
        Lead(Kind.JOB, line, Slice({"sex": "Female"})),
        Lead(Kind.HIDDEN, line, Slice({"sex": "Female", "age": "old"})),
    ]
    assert leads.distinct(every, found.population, set()) == every


def test_a_stage_names_the_other_groups_that_it_holds_back():
    passing = {"Asian": 100, "Black": 200, "White": 600}
    rows = [
        (race, screened, hired, people)
        for race, k in passing.items()
        for screened, hired, people in (
            ("no", "no", 1000 - k),
            ("yes", "no", k - 90),
            ("yes", "yes", 90),
        )
    ]
    frame = pd.DataFrame(rows, columns=["race", "screened", "hired", "people"])
    study = open_study(frame, {**HIRED, "protected": "race"})
    funnel = funnel_of(study.population, study.recipe, study.load, ("screened", "hired"))
    first = next(leads.stage_leads(funnel)).line
    assert first.subject.startswith("Asian")
    assert first.text.endswith("Also behind there: “Black”.")


@pytest.mark.parametrize(
    ("column", "side", "is_evident"),
    [
        ("hired", "favourable", True),
        ("denied", "adverse", True),
        ("hired", "adverse", False),
        ("y_pred", "favourable", False),
        ("high_risk", "favourable", False),
        ("laid_off", "favourable", False),
    ],
)
def test_which_side_is_better_is_said_unless_the_words_show_it(column, side, is_evident):
    cells = {("Female",): 400, ("Male",): 500}
    found = audited(["sex"], cells, ["sex"], prediction=column, **{side: True})
    assert _is_direction_evident(found.population) is is_evident
