"""A policy's limit on the like-for-like gap. All the people are synthetic."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import fairvis
from fairvis.governance.policy_file import parse_policy
from tests.policies import policy_file

POLICY = """format = 1
id = "alike.v1"
approver = "Head of Compliance"
[roles]
protected = ["sex"]
{roles}
[[rules]]
check = "adjusted"
max_gap = {limit}
[rules.options]
legitimate = {factors}
{more}
"""
HIRED = 'prediction = "hired"\npositive = ["1"]'
PAID = 'prediction = "pay"\ntask = "regression"'


def staff(seed=0, size=3000, penalty=0.0):
    """Women have less skill on average, which alone sets both outcomes but for the `penalty`."""
    rng, is_woman = np.random.default_rng(seed), np.arange(size) % 2 == 1
    skill = rng.normal(-0.5 * is_woman)
    chance = expit(skill) * (1 - penalty * is_woman)
    pay = 40_000 * np.exp(0.1 * skill + rng.normal(0, 0.1, size)) * (1 - penalty * is_woman)
    columns = {
        "skill": skill.round(3),
        "hired": (rng.random(size) < chance) * 1,
        "pay": pay.round(),
    }
    return pd.DataFrame({"sex": np.where(is_woman, "F", "M"), **columns})


def text_of(roles=HIRED, limit=0.08, factors=("skill",), more=""):
    return POLICY.format(roles=roles, limit=limit, factors=list(factors), more=more)


@pytest.fixture
def gate(tmp_path):
    def run(frame, **parts):
        policy = policy_file(tmp_path, text_of(**parts))
        return fairvis.gate(frame, policy=policy, model_version="m@1", history="none")

    return run


def test_a_confirmed_gap_near_the_limit_is_called_confirmed(gate):
    rulings = gate(staff(penalty=0.2), limit=0.09).gate["rulings"]
    said = " ".join(each["summary"] for each in rulings)
    assert "Surely behind; may be beyond the limit." in said


def test_the_gate_has_the_interval_of_findings(gate):
    frame, roles = staff(size=600, penalty=0.2), {"prediction": "hired", "positive": 1}
    found = fairvis.adjust(frame, protected="sex", legitimate="skill", **roles)
    (finding,) = found.findings
    assert [each.gap for each in gate(frame).findings] == [finding.gap]
    last = found.to_frame("steps").iloc[-1]
    assert (last.gap_low, last.gap_high) == (finding.gap.low, finding.gap.high)


def verdicts(result):
    return {each["verdict"] for each in result.gate["rulings"]}


@pytest.mark.parametrize(
    ("parts", "limit"),
    [
        ({}, "at most 8 points"),
        ({"roles": PAID, "limit": 2000}, "at most 2,000"),
        ({"roles": PAID, "limit": 0.05, "more": "log = true"}, "at most 5%"),
    ],
)
def test_a_blind_rule_passes_and_a_direct_penalty_fails(gate, parts, limit):
    assert gate(staff(), **parts).passed
    penalised = gate(staff(penalty=0.4), **parts)
    assert (penalised.passed, "fail" in verdicts(penalised)) == (False, True)
    assert f"gap {limit}" in " ".join(repr(penalised).split())


def test_a_blind_rule_that_a_regression_misreads_is_not_failed(gate):
    frame = staff()
    frame["hired"] = (frame.skill.abs() < 0.5) * 1
    assert "fail" not in verdicts(gate(frame, limit=0.01))


@pytest.mark.parametrize("apart", [1.7, 3])
def test_no_gate_opens_on_a_factor_that_stands_in_for_the_group(gate, apart):
    frame, rng = staff(size=6000), np.random.default_rng(1)
    frame["height"] = rng.normal(apart * (frame.sex == "M")).round(2)
    frame["hired"] = (rng.random(len(frame)) < expit(frame.height - 1)) * 1
    result = gate(frame, factors=["height"], limit=0.1)
    assert (result.passed, verdicts(result)) == (False, {"inconclusive"})
    assert "“height”" in repr(result)


def test_no_gate_opens_where_many_of_a_groups_decisions_are_blank(gate):
    frame = staff()
    frame["hired"] = frame.hired.mask((frame.sex == "F") & (frame.index % 10 < 6))
    assert not gate(frame, limit=0.15).passed


def test_a_penalty_in_one_job_blocks_if_jobs_are_judged(gate):
    frame = staff().assign(job=lambda it: np.where(it.index < 300, "nurse", "clerk"))
    frame.loc[(frame.job == "nurse") & (frame.sex == "F"), "pay"] *= 0.8
    parts = {"roles": PAID, "limit": 0.05}
    assert gate(frame, **parts, more="log = true").passed
    assert "fail" in verdicts(gate(frame, **parts, more='log = true\nby = "job"'))


def test_a_factor_that_the_file_lacks_is_refused(gate):
    with pytest.raises(fairvis.InputError, match="tenure"):
        gate(staff(size=200), factors=["tenure"])


@pytest.mark.parametrize(
    ("parts", "message"), [({"factors": []}, "Name the factors"), ({"more": "log = true"}, "log")]
)
def test_a_rule_that_cannot_run_is_refused(parts, message):
    with pytest.raises(fairvis.InputError, match=message):
        parse_policy(text_of(**parts))


def test_a_preset_limits_the_gap_after_the_factors_that_are_named():
    roles = {"protected": "sex", "prediction": "hired", "positive": 1, "min_cell": 30}
    made = fairvis.policy(
        staff(), preset="hiring", id="a", approver="b", legitimate="skill", **roles
    )
    rule = parse_policy(made.text).rules[-1]
    assert (rule.check, rule.max_gap, rule.options) == ("adjusted", 0.05, {"legitimate": ["skill"]})


def test_the_rule_takes_its_share_of_the_gates_one_risk(gate):
    another = '[[rules]]\ncheck = "representation"\nmin_ratio = 0.5'
    alone, shared = (gate(staff(size=600), more=more).findings for more in ("", another))
    assert shared[0].gap.value == alone[0].gap.value
    assert shared[0].gap.high > alone[0].gap.high
