"""Where else to look: what the list holds, and what a passing headline is told beside."""

from itertools import product

import pandas as pd
import pytest

from fairvis.analyses.groups.audit import audit_metric
from fairvis.analyses.groups.result import GroupAudit
from fairvis.analyses.hidden_groups.suggestions.ranking import suggest_subgroups
from fairvis.analyses.hiring.adverse_impact import within_strata
from fairvis.api.studies import open_study
from fairvis.core.blocks import Mark
from fairvis.core.slices import Slice
from fairvis.dashboard.findings import elsewhere, leads
from fairvis.dashboard.findings.leads import Kind, Lead
from fairvis.dashboard.findings.lines import Line
from fairvis.dashboard.workspace import Workspace
from fairvis.metrics.catalogue import find_metric

HIRED = {"prediction": "hired", "positive": "yes", "count": "people"}


def audited(names, hired_of_1000, protected):
    rows = [
        (*cell, answer, people)
        for cell, k in hired_of_1000.items()
        for answer, people in (("yes", k), ("no", 1000 - k))
    ]
    frame = pd.DataFrame(rows, columns=[*names, "hired", "people"])
    return GroupAudit.of(open_study(frame, {**HIRED, "protected": protected}))


def test_one_job_that_holds_women_back_is_named_beside_a_pass():
    cells = dict.fromkeys(product(["Female", "Male"], [f"Team {n}" for n in "ABCDEFGHIJ"]), 500)
    found = audited(["sex", "job"], cells | {("Female", "Team C"): 250}, ["sex"])
    pairs = within_strata(found.population, found.settings, "job")
    (lead,) = leads.job_leads(pairs, set())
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
