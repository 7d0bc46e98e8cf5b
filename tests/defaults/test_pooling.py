import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.contingency_tables import StratifiedTable

import fairvis
from fairvis.stats.mantel_haenszel import standardise
from tests.defaults.verdicts import USUAL, audit, blocked, codes, gate, headline, plus
from tests.governance.monitoring.worlds import monitor, write_policy
from tests.making import BERKELEY, COUNTED, find

JOBS = {
    "clerk": {"women": (2400, 4000), "men": (900, 1000)},
    "engineer": {"women": (150, 1000), "men": (1600, 4000)},
}


def table_of(strata, column="job"):
    rows = [
        (stratum, group, decision, people)
        for stratum, groups in strata.items()
        for group, (k, n) in groups.items()
        for decision, people in (("yes", k), ("no", n - k))
    ]
    return pd.DataFrame(rows, columns=[column, "group", "decision", "people"])


@pytest.mark.parametrize(
    "column",
    ["job", "Job Title", "department", "product_type", "site_id", "Departments", "loan_type"],
)
def test_a_group_that_is_behind_in_every_job_gets_no_pass(tmp_path, column):
    table = table_of(JOBS, column)
    result = gate(tmp_path, table)
    assert blocked(result) == {"women"}
    assert headline(audit(table)).startswith("1 group is treated worse like for like")
    for said in (result.gate["summary"], headline(audit(table))):
        assert f"within “{column.replace('_', ' ')}”, “women” is surely behind “men”" in said
        assert "The overall figures reverse that" in said


def test_a_small_group_that_is_favoured_within_jobs_shows_up_the_others(tmp_path):
    jobs = {
        "clerk": {"a": (2400, 4000), "b": (2400, 4000), "c": (180, 200)},
        "engineer": {"a": (150, 1000), "b": (150, 1000), "c": (320, 800)},
    }
    assert blocked(gate(tmp_path, table_of(jobs))) == {"a", "b"}


def test_so_do_known_groups_the_unknown(tmp_path):
    jobs = {
        job: {"men": groups["men"], "women": groups["men"], "Prefer not to say": groups["women"]}
        for job, groups in JOBS.items()
    }
    assert blocked(gate(tmp_path, table_of(jobs))) == {"(unknown)"}


def test_a_pass_must_survive_blanks_and_pooling_together(tmp_path):
    jobs = {
        "clerk": {"women": (4590, 6000), "men": (3600, 4000)},
        "engineer": {"women": (1360, 4000), "men": (2400, 6000)},
    }
    table = table_of(jobs)
    assert gate(tmp_path, table).passed
    table = plus(table, ("clerk", "women", None, 900), ("engineer", "women", None, 600))
    assert blocked(gate(tmp_path, table)) == {"women"}


def test_a_job_counts_by_its_survey_weight():
    table = table_of(JOBS | {"temp": {"women": (4500, 9000), "men": (4500, 9000)}})
    table["w"] = np.where(table["job"] == "temp", 0.01, 1)
    assert find(audit(table, weight="w"), group="women").is_withheld
    assert not find(audit(table), group="women").is_withheld


def test_an_engine_agrees(tmp_path):
    table_of(JOBS).to_csv(path := tmp_path / "jobs.csv", index=False)
    assert blocked(gate(tmp_path, path, engine="duckdb")) == {"women"}


def test_a_column_that_is_ignored_is_no_stratum():
    assert not find(audit(table_of(JOBS), ignore=["job"]), group="women").doubts


def test_a_column_that_the_user_names_is_a_stratum_too():
    table = table_of(JOBS, "pool")
    assert find(audit(table), group="men").verdict == "pass"
    result = fairvis.report(table, kind="adverse-impact", by="pool", **COUNTED)
    assert find(result, group="women").verdict == "inconclusive"


def test_a_reversal_within_the_limit_is_said_and_passes(tmp_path):
    jobs = {
        "clerk": {"women": (3200, 4000), "men": (850, 1000)},
        "engineer": {"women": (640, 1000), "men": (2760, 4000)},
    }
    result = gate(tmp_path, table_of(jobs))
    assert result.passed
    assert "“women” is surely behind “men”" in result.gate["summary"]


def test_berkeley_is_told_with_its_departments():
    strata = {
        name: {"men": (a, a + b), "women": (c, c + d)} for name, (a, b, c, d) in BERKELEY.items()
    }
    result = audit(table_of(strata, "dept"))
    women = find(result, group="women")
    assert (women.verdict, codes(women)) == ("fail", {"made_by_pooling"})
    assert "within “dept”, “women” is not behind “men”" in headline(result)
    assert "overall, though not like for like" in headline(result)


@pytest.mark.parametrize("selected", [100, 150], ids=["fails", "is open"])
def test_jobs_that_tell_the_same_story_are_not_mentioned(selected):
    same = {job: {"women": (selected, 400), "men": (200, 400)} for job in ("clerk", "engineer")}
    assert not any(finding.doubts for finding in audit(table_of(same)).findings)


def test_a_job_that_is_filled_in_only_for_the_hired_is_no_stratum():
    table = table_of({job: {"women": (300, 1000), "men": (600, 1000)} for job in ("a", "b")})
    table["job"] = table["job"].where(table["decision"] == "yes")
    assert not any(finding.doubts for finding in audit(table).findings)


def test_pay_that_is_lower_in_every_job_gets_no_pass(tmp_path):
    rng = np.random.default_rng(0)
    is_woman = rng.random(6000) < 0.5
    is_senior = rng.random(6000) < np.where(is_woman, 0.85, 0.2)
    pay = np.where(is_senior, 60, 40) * np.where(is_woman, 0.78, 1) * rng.lognormal(0, 0.3, 6000)
    table = pd.DataFrame(
        {
            "group": np.where(is_woman, "women", "men"),
            "role": np.where(is_senior, "a", "b"),
            "pay": pay,
        }
    )
    roles = 'task = "regression"\nprediction = "pay"\n'
    text = USUAL.replace('prediction = "decision"\npositive = ["yes"]\ncount = "people"\n', roles)
    text = text.replace("selection_rate", "mean_outcome").replace("0.8 ", "0.9 ")
    assert blocked(gate(tmp_path, table, text)) == {"women"}
    assert gate(tmp_path, table.drop(columns="role"), text).passed
    table.loc[is_woman.argmax(), "pay"] = 50_000
    unruled = fairvis.audit(table, protected="group", task="regression", prediction="pay")
    assert "“women” is surely behind" in headline(unruled)


def test_the_test_and_the_ratio_are_those_of_statsmodels():
    a, b, c, d = np.array(list(BERKELEY.values()), dtype=float).T
    found = standardise(np.array([a + b, a, a]), np.array([c + d, c, c]), np.zeros(6, int), 1)
    known = StratifiedTable([np.reshape(each, (2, 2)) for each in BERKELEY.values()])
    z = (abs(found.own - found.other) - found.step / 2) / found.error
    assert z[0] ** 2 == pytest.approx(known.test_null_odds(correction=True).statistic)
    assert z[0] ** 2 == pytest.approx(1.4269, abs=1e-4)
    assert (found.own / found.other)[0] == pytest.approx(known.riskratio_pooled)


def test_the_adverse_impact_report_does_not_lead_with_an_all_clear():
    result = fairvis.report(table_of(JOBS), kind="adverse-impact", **COUNTED)
    assert headline(result).startswith("The decisions are not cleared")


def dated(table, days):
    """The table's people, spread evenly over so many days."""
    people = table.loc[table.index.repeat(table["people"])].assign(people=1)
    offsets = pd.to_timedelta(np.arange(len(people)) * 31 % days, unit="D")
    return people.assign(when=(pd.Timestamp("2025-01-06") + offsets).strftime("%Y-%m-%d"))


def test_the_monitor_alerts_on_a_group_that_is_behind_in_every_job(tmp_path):
    result = monitor(dated(table_of(JOBS), 7), write_policy(tmp_path))
    assert (result.passed, result.monitor["status"]) == (False, "behind")
    assert "“women” is surely behind “men”" in result.monitor["summary"]


def test_the_monitor_gives_no_pass_where_only_all_the_days_show_it(tmp_path):
    jobs = {
        "clerk": {"women": (1890, 2700), "men": (270, 300)},
        "engineer": {"women": (120, 300), "men": (1755, 2700)},
    }
    people, policy = dated(table_of(jobs), 300), write_policy(tmp_path)
    result = monitor(people, policy, window="30d")
    assert result.monitor["status"] == "inconclusive"
    assert "Over all the days" in result.monitor["summary"]
    assert monitor(people.drop(columns="job"), policy, window="30d").monitor["status"] == "pass"
