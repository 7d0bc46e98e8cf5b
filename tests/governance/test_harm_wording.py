"""How a yes that is a harm reads in the pack, a policy and a gate. All data is synthetic."""

import pandas as pd
import pytest
from pypdf import PdfReader

import fairvis
from fairvis.analyses.groups.overview import first_overview
from fairvis.analyses.groups.result import GroupAudit
from fairvis.api.studies import open_study

ROLES = {"protected": "sex", "prediction": "flagged", "adverse": True}


def flagged(women, men):
    """So many of 1,000 each."""
    rows = [(sex, int(at < k)) for sex, k in (("F", women), ("M", men)) for at in range(1000)]
    return pd.DataFrame(rows, columns=["sex", "flagged"])


def policy(folder, frame):
    out = folder / "policy.toml"
    given = {"preset": "hiring", "id": "a.v1", "approver": "Board", "min_cell": 30}
    return fairvis.policy(frame, out=out, **given, **ROLES), out


@pytest.mark.parametrize(
    ("women", "men", "words"),
    [
        (250, 100, "Outside the limit: harmed 2.5× as often"),
        (100, 0, "Outside the limit: harmed, and the reference never"),
        (600, 100, "Outside the limit"),
    ],
)
def test_the_picture_gives_the_harm_ratio_where_its_own_figure_looks_fine(women, men, words):
    (chart,) = first_overview(GroupAudit.of(open_study(flagged(women, men), ROLES, None)))
    assert chart.rows[-1].cells[1].text == words


def test_the_pack_gives_the_harm_ratio_that_decided_a_row(tmp_path):
    frame, history = pd.concat([flagged(250, 100)] * 4), str(tmp_path / "runs.sqlite")
    fairvis.gate(frame, policy=policy(tmp_path, frame)[1], model_version="a@1", history=history)
    page = PdfReader(fairvis.pack(out=tmp_path / "pack.pdf", history=history)).pages[1]
    assert "Outside the limit harmed 2.5× as often" in " ".join(page.extract_text().split())


def test_a_policy_and_its_gate_speak_of_no_selection(tmp_path):
    frame = flagged(250, 100)
    made, out = policy(tmp_path, frame)
    assert made.to_dict()["notes"][0].startswith("Rule 1. Share not flagged: ")
    assert 'metric = "selection_rate"' in made.text
    idle = fairvis.gate(frame[::200], policy=out, model_version="a@1", history="none")
    said = " ".join(f"{made} {idle}".lower().split())
    assert "selection rate" not in said


@pytest.mark.parametrize(("use", "rate"), [("lending", "good-outcome"), ("hiring", "selection")])
def test_a_bare_score_selects_only_in_hiring(use, rate):
    frame = pd.DataFrame({"sex": ["F", "M"] * 100, "score": [1, 2, 3, 4, 5] * 40})
    roles = {"protected": "sex", "score": "score", "threshold": 3, "adverse": False}
    said = str(fairvis.alternatives(frame, use_case=use, **roles))
    assert f"its {rate} rate is 60%" in " ".join(said.split())
