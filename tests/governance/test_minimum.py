import json
import sys
import tomllib
from dataclasses import replace

import pandas as pd
import pytest

import fairvis
from benchmarks.presets import SYSTEMS, System, decisions, share_opening
from fairvis import InputError
from fairvis.cli.main import main
from tests.making import COUNTED, counts

EVEN = System()
NAMED = {"preset": "hiring", "id": "hiring.v1", "approver": "Head of Compliance"}


def written(frame, **choices):
    return fairvis.policy(frame, **NAMED | EVEN.roles | choices)


def test_the_command_writes_a_policy_that_the_gate_follows(tmp_path, monkeypatch, capsys):
    (frame := decisions(EVEN, 0)).to_csv(data := tmp_path / "jobs.csv", index=False)
    roles = "--protected race --protected sex --prediction decision --positive yes --count people"
    named = [word for name, value in NAMED.items() for word in (f"--{name}", value)]
    flags = [*roles.split(), *named, "--out", str(out := tmp_path / "policy.toml"), "--json"]
    monkeypatch.setattr(sys, "argv", ["fairvis", "policy", str(data), *flags])
    with pytest.raises(SystemExit, match=r"^0$"):
        main()
    said, kept = json.loads(capsys.readouterr().out), tomllib.loads(out.read_text())
    assert out.read_text() == written(frame).text
    assert (kept["id"], kept["approver"]) == (NAMED["id"], NAMED["approver"])
    assert {rule.get("inconclusive", "block") for rule in kept["rules"]} == {"block"}

    cells = frame.groupby(["race", "sex"])["people"].sum()
    small = cells[cells < kept["min_cell"]].sum() / cells.sum()
    assert said["uncleared"] == pytest.approx(small)
    assert f"is {kept['min_cell']} people. Even a pass would leave {small:.1%}" in said["summary"]
    result = fairvis.gate(data, policy=out, model_version="screening@1", history="none")
    assert result.passed
    assert f"cover {1 - small:.0%} of the people" in result.gate["summary"]


@pytest.mark.parametrize(
    ("sizes", "is_raised", "is_likely"),
    [
        pytest.param((5000, 5000), False, True, id="every group is large"),
        pytest.param((5000, 5000, 10), False, True, id="one is under the usual minimum"),
        pytest.param((5000, 5000, 60), True, True, id="one could seldom be cleared"),
        pytest.param((60, 60, 40), False, False, id="no minimum would help"),
        pytest.param((5000, 60), False, False, id="nothing would be left to compare"),
        pytest.param((1500, 1500, *[100] * 40), False, False, id="most would be left uncleared"),
    ],
)
def test_the_minimum_is_raised_only_as_far_as_helps(sizes, is_raised, is_likely):
    frame = counts(**{f"g{at}": (size * 2 // 5, size) for at, size in enumerate(sizes)})
    made = fairvis.policy(frame, **NAMED, **COUNTED)
    assert 60 < made.min_cell <= 100 if is_raised else made.min_cell == 30
    assert (made.chance >= 0.8, "times the data" in repr(made)) == (is_likely, not is_likely)


def test_the_minimum_gives_no_result_away():
    even, uneven = (
        fairvis.policy(counts(a=(a, 5000), b=(b, 5000), c=(c, 200)), **NAMED, **COUNTED)
        for a, b, c in ((2000, 2000, 80), (2500, 1380, 200))
    )
    assert even == uneven


@pytest.mark.parametrize(("selected", "passed"), [(50, True), (15, False)])
def test_a_raised_minimum_hides_no_group_from_the_search(selected, passed, tmp_path):
    cells = [
        counts(
            a=(2500, 5000), b=(selected, 100) if (sex, age) == ("F", "old") else (2500, 5000)
        ).assign(sex=sex, age=age)
        for sex in "FM"
        for age in ("young", "old")
    ]
    frame, roles = pd.concat(cells), COUNTED | {"protected": ["group", "sex", "age"]}
    fairvis.policy(frame, **NAMED, **roles, min_cell=700, out=(out := tmp_path / "policy.toml"))
    assert fairvis.gate(frame, policy=out, model_version="a@1", history="none").passed is passed


def test_what_is_given_is_kept():
    kept = tomllib.loads(written(decisions(EVEN, 0), min_cell=45, min_ratio=0.9, depth=1).text)
    assert (kept["min_cell"], kept["depth"], kept["rules"][0]["min_ratio"]) == (45, 1, 0.9)


@pytest.mark.parametrize(
    ("choices", "option"),
    [
        ({"preset": "housing"}, "preset"),
        ({"preset": "service"}, "label"),
        ({"approver": " "}, "approver"),
        ({"max_gap": 0.05}, "max_gap"),
        ({"out": "jobs.csv"}, "out"),
    ],
)
def test_bad_input_names_its_option(choices, option, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    decisions(EVEN, 0).to_csv("jobs.csv", index=False)
    with pytest.raises(InputError) as caught:
        written("jobs.csv", **choices)
    assert caught.value.option == option


@pytest.mark.slow
@pytest.mark.parametrize("name", [*list(SYSTEMS)[:1], *list(SYSTEMS)[4:]])
def test_an_even_handed_system_passes_and_a_planted_harm_does_not(name):
    system = SYSTEMS[name]
    even = decisions(replace(system, harmed={}), 0)
    text = written(even, preset=system.preset, **system.roles).text
    if system.harmed:
        assert share_opening(system, text, seeds=10) == 0
    else:
        assert share_opening(system, text, seeds=40) >= 0.8
