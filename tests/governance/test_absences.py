import json

import pandas as pd
import pytest

import fairvis
from tests.governance.monitoring.worlds import EVEN, monitor, said, weeks, write_policy
from tests.making import counts
from tests.policies import PASSING, PINNED, policy_file

ALL_WITHIN = "The policy is met: every group is within its limits."


def gate(folder, data, text=PINNED, **choices):
    choices |= {"model_version": "m@1", "history": "none", "out": folder / "out"}
    return fairvis.gate(data, policy=policy_file(folder, text), **choices)


def with_blanks(**blanks):
    more = pd.DataFrame({"group": list(blanks), "decision": None, "people": list(blanks.values())})
    return pd.concat([counts(**PASSING), more], ignore_index=True)


@pytest.mark.parametrize("engine", ["memory", "duckdb"])
def test_a_group_with_no_decisions_is_listed_and_is_no_pass(tmp_path, engine):
    with_blanks(others=900).to_csv(data := tmp_path / "data.csv", index=False)
    result = gate(tmp_path, data, engine=engine)
    record = json.loads((tmp_path / "out/eval-results.jsonl").read_text().splitlines()[0])
    assert said(result, "(900 people) was left out")
    assert result.gate["summary"].startswith("The policy is not met: no verdict can be given")
    assert record["extensions"]["insufficient_data_cells"] == ["group=others"]


def test_a_group_with_no_scores_is_named(tmp_path):
    data = with_blanks(others=900).assign(decision=lambda f: f["decision"].map({"yes": 9, "no": 1}))
    text = PINNED.replace("prediction =", "score =").replace('positive = ["yes"]', "threshold = 5")
    assert said(gate(tmp_path, data, text), "(900 people) was left out")


def test_only_uneven_blanks_are_named(tmp_path):
    assert said(gate(tmp_path, with_blanks(women=5000, men=100)), "(5,000 of 10,000) was left out")
    assert gate(tmp_path, with_blanks(women=1050, men=1000)).gate["summary"].startswith(ALL_WITHIN)


@pytest.mark.parametrize("kind", ["audit", "ll144", "adverse-impact", "model-card"])
def test_every_report_names_a_group_with_no_decisions(tmp_path, kind):
    data = with_blanks(others=900).rename(columns={"group": "sex"})
    roles = {"protected": ["sex"], "prediction": "decision", "positive": ["yes"], "count": "people"}
    fairvis.report(data, kind=kind, out=(out := tmp_path / "report.md"), **roles)
    assert "(900 people) was left out" in out.read_text()
    assert "Every group had enough people" not in out.read_text()


def blanked(frame, rows):
    return frame.assign(decision=frame["decision"].mask(rows(frame)))


@pytest.mark.parametrize("engine", ["memory", "duckdb"])
def test_a_feed_that_has_gone_blank_alerts(tmp_path, engine):
    frame = blanked(weeks(EVEN, EVEN, EVEN), lambda f: f["when"] >= "2025-01-20")
    frame.to_csv(data := tmp_path / "live.csv", index=False)
    result = monitor(data, write_policy(tmp_path), engine=engine)
    latest = result.to_dict()["windows"][-1]
    assert (result.passed, latest["end"], latest["status"]) == (
        False,
        "2025-01-26",
        "nothing_judged",
    )
    assert said(result, "Everyone after 2025-01-19 was left out")


def test_a_group_that_vanishes_from_the_latest_window_is_named(tmp_path):
    three, policy = EVEN | {"C": (3000, 5000)}, write_policy(tmp_path)
    assert "“group C” has vanished" in monitor(weeks(three, EVEN), policy).monitor["summary"]
    assert monitor(weeks(three, three), policy).passed
    data = blanked(weeks(three, three), lambda f: (f["when"] >= "2025-01-13") & (f["group"] == "C"))
    assert said(monitor(data, policy), "(5,000 people) was left out")


def test_the_latest_window_says_how_much_data_would_settle_it(tmp_path):
    result = monitor(weeks(EVEN, {"A": (30, 50), "B": (29, 50)}), write_policy(tmp_path))
    (finding,) = (each for each in result.findings if each.slice == {"group": "B"})
    assert finding.details.settle.times > 1


@pytest.mark.parametrize(
    "roles",
    [
        {"prediction": "answer", "positive": 1},
        {"score": "answer", "threshold": 1},
        {"task": "regression", "prediction": "answer"},
        {"task": "multiclass", "prediction": "answer"},
        {"task": "ranking", "score": "answer", "query": "list", "top": 1},
    ],
)
def test_a_plain_audit_warns_of_a_group_with_no_decisions(roles):
    rows = pd.DataFrame(
        {"group": list("abc") * 40, "answer": [0, 1, None, 1, 0, None] * 20},
    ).assign(list=lambda each: each.index // 6)
    notes = fairvis.audit(rows, protected="group", **roles).notes
    assert "(40 people) was left out" in notes[0]


def test_counting_who_is_absent_asks_the_model_nothing():
    rows = pd.DataFrame({"group": list("abc") * 40, "answer": [0, 1, None, 1, 0, None] * 20})

    def model(asked):
        assert "c" not in set(asked["group"])
        return asked["group"] == "a"

    notes = fairvis.audit(rows, protected="group", prediction="answer", model=model).notes
    assert "(40 people) was left out" in notes[0]
