import pandas as pd
import pytest

from fairvis.analyses.groups.audit import audit_metric
from fairvis.analyses.groups.clusters import members_of
from fairvis.analyses.hidden_groups.suggestions import overview as module
from fairvis.analyses.hidden_groups.suggestions.overview import (
    Selection,
    Tick,
    first_selection,
    headline,
    overview_of,
    pin_of,
)
from fairvis.core.roles import Roles, Wording
from fairvis.core.settings import Settings
from fairvis.core.slices import Cluster, Slice
from fairvis.data.prepare import prepare
from fairvis.data.reading import read_table
from fairvis.data.table import DataTable
from fairvis.metrics.catalogue import find_metric

FPR = "false_positive_rate"


@pytest.fixture(scope="module")
def frame(shared_file):
    return pd.read_csv(shared_file("compas-scores-two-years.csv"))


@pytest.fixture(scope="module")
def compas(shared_file):
    roles = Roles(
        protected=("race", "sex"),
        score="decile_score",
        threshold=5,
        label="two_year_recid",
        label_positive=("1",),
        adverse=True,
        feature=("age_cat", "c_charge_degree"),
    )
    words = Wording(yes="were rated risky", false="did not reoffend")
    return prepare(read_table(shared_file("compas-scores-two-years.csv")), roles, words)


def look(population, *ticks, metric=FPR):
    selection = Selection(ticks, ("selection_rate",))
    return overview_of(population, find_metric(population, metric), Settings(), selection, 8)


def test_ticked_features_make_their_intersections_with_the_counts_of_pandas(compas, frame):
    subgroups = look(compas, Tick("age_cat"), Tick("sex"), Tick("race")).subgroups
    cells = dict(list(frame.groupby(["race", "sex", "age_cat"])))
    assert len(subgroups) == len(cells)
    for portrait in subgroups:
        rows = cells[tuple(portrait.subgroup.values())]
        innocent, finding = rows[rows.two_year_recid == 0], portrait.findings[FPR]
        assert portrait.people == len(rows)
        assert (finding.k, finding.n) == ((innocent.decile_score >= 5).sum(), len(innocent))
        assert (finding.value is None) == innocent.empty
        assert portrait.counts[3] == [(rows.c_charge_degree == degree).sum() for degree in "FM"]


def test_too_few_depends_on_the_metrics_own_denominator(compas):
    (asian,) = look(compas, Tick("race", ("Asian",))).subgroups
    assert (asian.people, asian.findings[FPR].n) == (32, 23)
    assert asian.findings[FPR].too_few
    assert not asian.findings["selection_rate"].too_few


def test_narrowing_the_view_changes_no_gap(compas):
    narrow = look(compas, Tick("age_cat", ("Less than 25",)), Tick("sex", ("Male",)))
    wide = {p.subgroup: p for p in look(compas, Tick("age_cat"), Tick("sex")).subgroups}
    (portrait,) = narrow.subgroups
    assert portrait.findings == wide[portrait.subgroup].findings


def test_a_suggestions_gap_to_everyone_else_is_its_portraits(compas):
    overview = look(compas, Tick("race"))
    for portrait, ranked in zip(overview.suggested, overview.ranking, strict=True):
        assert portrait.name == ranked.details.name
        if ranked.reference == "rest":
            assert portrait.findings[FPR].gap == ranked.gap
    assert {f.check for f in overview.ranking if f.reference == "rest"} >= {"search", "cluster"}


def test_the_headline_names_the_worst_subgroup_shown_against_its_reference(compas):
    overview = look(compas, Tick("race"))
    # ProPublica's published false positive rates.
    assert headline(overview) == (
        "Worst, and outside the limit: among people who did not reoffend, 45% of the "
        "African-American group (805 of 1,795) were rated risky, against 23% for the Caucasian "
        "group."
    )
    assert overview.worst().name == "African-American"
    assert overview.worst(4000) is None
    assert "is 32% overall. No subgroups are shown." in headline(look(compas))


def test_where_no_gap_is_confirmed_the_headline_says_so_first():
    hired = ["yes"] * 48 + ["no"] * 52 + ["yes"] * 55 + ["no"] * 55
    frame = pd.DataFrame({"sex": ["Female"] * 100 + ["Male"] * 110, "hired": hired})
    roles = Roles(protected=("sex",), prediction="hired", positive=("yes",))
    said = headline(look(prepare(DataTable(frame), roles), Tick("sex"), metric="selection_rate"))
    assert said.startswith("No gap is confirmed, but 1 subgroup cannot be cleared yet. ")
    assert "Furthest behind: 48% of the Female group (48 of 100)" in said


@pytest.mark.parametrize("name", [FPR, "selection_rate"])
def test_only_what_the_audit_judges_has_a_verdict_and_it_is_the_audits(compas, name):
    cells = audit_metric(compas, find_metric(compas, name), Settings()).groupings["race", "sex"]
    judged = {s.subgroup: s.judged[name] for s in look(compas, Tick("race"), Tick("sex")).subgroups}
    for cell in cells:
        own = judged[cell.slice]
        assert (own.verdict, own.confirmed) == (cell.verdict, cell.confirmed)
        assert own.reference == cell.reference or cell.details.is_reference
    for summary in look(compas, Tick("race"), Tick("age_cat")).subgroups:
        assert summary.judged[name].verdict in (None, "insufficient_data")
        assert summary.judged[name].reference in (None, "rest")


def test_it_opens_on_a_crossing_that_the_audit_judges_and_that_holds_the_worst():
    rows = [
        (
            sex,
            shift,
            site,
            "yes" if at < (20 if (shift, site) == ("Night", "East") else 60) else "no",
        )
        for sex in ("Female", "Male")
        for shift in ("Day", "Night")
        for site in ("East", "West")
        for at in range(100)
    ]
    frame = pd.DataFrame(rows, columns=["sex", "shift", "site", "hired"])
    roles = Roles(protected=("sex", "shift", "site"), prediction="hired", positive=("yes",))
    people = prepare(DataTable(frame), roles)
    audit = audit_metric(people, find_metric(people, "selection_rate"), Settings(depth=2))
    assert first_selection(people, audit).ticks == (Tick("shift"), Tick("site"))


def test_beyond_the_cap_the_smallest_are_left_out_and_counted(compas, monkeypatch):
    monkeypatch.setattr(module, "MOST_SHOWN", 4)
    overview = look(compas, Tick("race"))
    assert len(overview.subgroups) == 4
    assert "2 more, with at most 32 people each and 50 in all" in overview.left_out[0]


def test_people_of_unknown_group_are_counted_and_cannot_be_ticked():
    frame = pd.DataFrame({"sex": ["Female", "Male", None] * 40, "hired": ["yes", "no"] * 60})
    roles = Roles(protected=("sex",), prediction="hired", positive=("yes",))
    overview = look(prepare(DataTable(frame), roles), Tick("sex"), metric="selection_rate")
    assert overview.distributions[0].forms_subgroup == (True, True, False)
    assert overview.left_out == ("In no subgroup, because a ticked feature is unknown: 40 people.",)


def test_any_slice_or_cluster_can_be_pinned(compas, frame):
    overview = look(compas, Tick("race"))
    pin = pin_of(compas, Slice({"score_text": "High", "sex": "Female"}), overview, Settings())
    assert pin.summary.people == len(frame.query("score_text == 'High' and sex == 'Female'"))
    rows = frame[members_of(compas, Cluster(3))]
    finding = pin_of(compas, Cluster(3), overview, Settings()).summary.findings["selection_rate"]
    assert (finding.k, finding.n) == ((rows.decile_score < 5).sum(), len(rows))
