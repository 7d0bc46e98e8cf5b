import json

import pandas as pd
import pytest

import fairvis
from fairvis import analyses
from fairvis.api.studies import open_study
from fairvis.core.blocks import IntervalChart, Statement
from fairvis.data.samples import SAMPLES
from fairvis.documents import first_page
from fairvis.documents.kinds import AUDIT, build_report
from fairvis.documents.particulars import Particulars
from fairvis.documents.subject import Subject
from fairvis.study.legitimate import legitimate_of, with_legitimate
from tests.models.adjusted.blind_rules import decided

HIRES = {"protected": "sex", "prediction": "hired", "positive": "yes", "count": "people"}
ADJUSTED = analyses.find("adjusted")


def hires(**jobs):
    """For each job: women hired and applying, then men, and any women with a blank decision."""
    rows = []
    for job, (women, of_women, men, of_men, *blank) in jobs.items():
        for sex, k, n in (("Women", women, of_women), ("Men", men, of_men)):
            rows += [(job, sex, "yes", k), (job, sex, "no", n - k)]
        rows += [(job, "Women", None, each) for each in blank]
    return pd.DataFrame(rows, columns=["job", "sex", "hired", "people"])


SIMPSON = hires(clerk=(2400, 4000, 900, 1000), engineer=(150, 1000, 1600, 4000))
BEHIND = hires(clerk=(317, 1000, 603, 1000), engineer=(101, 1000, 299, 1000))


def headline(result):
    return result._present().answer[0]


def study_of(frame, *names):
    return with_legitimate(open_study(frame, HIRES), names)


def test_bostons_gap_is_the_published_one_and_is_told_as_denials(shared_file):
    roles = {"protected": "afam", "prediction": "deny", "positive": "yes", "adverse": True}
    result = fairvis.adjust(shared_file("real/boston-hmda.csv"), legitimate="pirat", **roles)
    (found,) = json.loads(result.to_json())["findings"]
    figures = [found["details"][key] for key in ("coefficient", "standard_error", "odds_ratio")]
    assert figures == pytest.approx([1.2728, 0.1462, 3.5708], abs=1e-4)
    assert (found["check"], found["metric"]) == ("adjusted", "selection_rate")
    assert found["gap"]["value"] == pytest.approx(-0.1664, abs=1e-4)
    assert found["details"]["raw"]["value"] == pytest.approx(189 / 2041 - 96 / 339)
    assert "28% of the group with afam “yes” were denied, against 9.3%" in headline(result)
    assert "19.1 points falls to 16.6 points. That is more than chance" in headline(result)


def test_the_professors_gap_is_kennedys_and_is_no_clearance(shared_file):
    result = fairvis.adjust(
        shared_file("real/professors.csv"),
        protected="sex",
        prediction="salary",
        task="regression",
        legitimate=["rank", "discipline", "yrs.since.phd", "yrs.service"],
        log=True,
    )
    (women,) = result.findings
    assert women.gap.value == pytest.approx(-0.0448, abs=1e-4)
    assert (women.details.error_name, women.verdict) == ("HC3", None)
    assert "odds_ratio" not in result.to_dict()["findings"][0]["details"]
    assert result.to_frame("split").part.sum() == pytest.approx(-0.0834, abs=1e-4)
    assert "falls to 4.5%" in headline(result)
    assert women.confirmed or "not cleared: it could be up to" in headline(result)
    assert "Factors that may hide a gap" in repr(result)


def test_a_gap_that_reverses_says_so_and_names_the_factor_that_it_turns_on():
    roles = {"protected": "sex", "prediction": "decision", "positive": "Admitted"}
    berkeley = SAMPLES["berkeley"].path
    result = fairvis.adjust(berkeley, legitimate="department", count="applicants", **roles)
    assert not result.flagged
    assert "14.2 points reverses" in headline(result)
    assert "Without “department”" in headline(result)


def test_a_reference_that_is_behind_in_every_job_is_flagged():
    result = fairvis.adjust(SIMPSON, legitimate="job", **HIRES)
    assert [dict(each.slice) for each in result.flagged] == [{"sex": "Women"}]
    assert "their lead of 1.0 points reverses" in headline(result)


def test_a_gap_in_one_job_leads_with_the_overall_one_beside_it():
    table = hires(clerk=(300, 1000, 600, 1000), engineer=(5300, 10000, 5000, 10000))
    result = fairvis.adjust(table, legitimate="job", by="job", **HIRES)
    (clerks,) = (each for each in result.findings if each.verdict == "fail")
    assert dict(clerks.slice) == {"sex": "Women", "job": "clerk"}
    assert clerks.gap.value == pytest.approx(-0.3, abs=1e-3)
    assert headline(result).startswith("Where “job” is “clerk”")
    assert "Over everyone" in repr(result)


def test_few_people_clear_nobody_and_many_do():
    few = fairvis.adjust(hires(a=(9, 20, 10, 20), b=(5, 20, 6, 20)), legitimate="job", **HIRES)
    assert {each.verdict for each in few.findings} == {"inconclusive"}
    assert "they are not cleared" in headline(few)
    many = hires(a=(990, 2000, 1000, 2000), b=(590, 2000, 600, 2000))
    assert fairvis.adjust(many, legitimate="job", **HIRES).findings[0].verdict == "pass"


def test_blank_decisions_withhold_a_pass_and_the_headline_says_why():
    table = hires(a=(990, 2000, 1000, 2000, 3000), b=(590, 2000, 600, 2000))
    result = fairvis.adjust(table, legitimate="job", **HIRES)
    assert "pass" not in {each.verdict for each in result.findings}
    assert "decision is blank" in headline(result)


def test_a_few_blanks_withhold_a_pass_though_the_gap_before_factors_fails(tmp_path):
    """Women are 3 points behind in each job, and over 5 if their blanks were refusals."""
    table = hires(a=(11040, 12000, 26600, 28000, 1900), b=(8400, 28000, 3960, 12000))
    policy = tmp_path / "policy.toml"
    policy.write_text(
        'format = 1\nid = "hiring.v1"\napprover = "Head of HR"\n'
        '[roles]\nprotected = ["sex"]\nprediction = "hired"\npositive = ["yes"]\ncount = "people"\n'
        '[[rules]]\ncheck = "adjusted"\nmax_gap = 0.05\noptions = {legitimate = ["job"]}\n'
    )
    known, blank = (
        fairvis.gate(each, policy=policy, model_version="hiring@1", history="none")
        for each in (table.dropna(), table)
    )
    assert (known.passed, blank.passed) == (True, False)
    assert "decision is blank" in repr(blank)


def test_everyone_hired_is_not_blamed_on_a_factor():
    table = hires(a=(200, 200, 200, 200), b=(100, 100, 300, 300))
    result = fairvis.adjust(table[table.people > 0], legitimate="job", **HIRES)
    assert not any(each.confirmed for each in result.findings)


def test_a_group_that_is_paid_nothing_averages_exactly_nothing():
    table = decided("stepped_pay", 500, 0)
    table["outcome"] = table.outcome.mask(table.group == "b", 0)
    roles = {"protected": "group", "prediction": "outcome", "task": "regression"}
    assert fairvis.adjust(table, legitimate="years", **roles).findings[0].value == 0


def test_the_references_blanks_are_no_gap_against_the_others():
    """Each job hires both sexes alike, but 1,000 of the men's refusals were left blank."""
    table = hires(a=(1400, 2000, 14000, 19000), b=(4000, 20000, 400, 2000))
    table.loc[len(table)] = ("a", "Men", None, 1000)
    assert fairvis.adjust(table.dropna(), legitimate="job", **HIRES).findings[0].confirmed
    result = fairvis.adjust(table, legitimate="job", **HIRES)
    check = fairvis.check(table, only="legitimate_gap", legitimate="job", **HIRES)
    assert not any(each.confirmed for each in (*result.findings, *check.findings))
    assert "decision is blank" in headline(result)


def test_a_rare_harm_that_is_three_times_as_common_fails():
    table = hires(a=(9100, 10000, 9700, 10000), b=(9400, 10000, 9800, 10000))
    (women,) = fairvis.adjust(table, legitimate="job", **HIRES).findings
    assert women.verdict == "fail"
    assert women.details.harm_ratio.value == pytest.approx(3, abs=0.02)


def test_with_no_factors_it_asks_for_them():
    with pytest.raises(fairvis.InputError, match="may rightly count") as refusal:
        fairvis.adjust(BEHIND, **HIRES)
    assert refusal.value.option == "legitimate"


def test_the_report_opens_with_it_or_with_why_it_is_missing():
    def statements(*names):
        study = analyses.run_for_report(study_of(BEHIND, *names), "groups", "adjusted")
        blocks = first_page.statements(Subject(study, Particulars()))
        return " ".join(block.text for block in blocks if isinstance(block, Statement))

    assert "After allowing for “job”, the gap stays at 24.2 points" in statements("job")
    assert "After allowing" not in statements()
    assert "like-for-like gap was not worked out" in statements("tenure")


def test_a_slide_has_the_gap_before_and_after():
    study = study_of(BEHIND, "job")
    assert legitimate_of(study) == ("job",)
    (slide,) = ADJUSTED.slides_of(ADJUSTED.run_on(study))
    assert isinstance(slide.chart, IntervalChart)
    assert [row.label for row in slide.chart.rows] == ["Women: before", "Women: like for like"]
    assert (slide.verdict, slide.view.page) == ("fail", "findings")


def test_the_public_report_is_the_same_with_factors_and_without():
    def published(*names):
        return build_report(AUDIT, study_of(BEHIND, *names), Particulars(public=True))[0]

    assert published("job") == published()
