import numpy as np
import pandas as pd
import pytest

import fairvis
from benchmarks.verdicts import simulate

pytestmark = pytest.mark.slow


def test_even_systems_are_flagged_or_accused_in_at_most_one_run_in_twenty():
    seen = simulate("even", 200)
    assert max(seen["flags"], seen["accuses"]) <= 10 < seen["peer flags"]


def test_large_even_systems_pass():
    assert simulate("large_and_even", 40)["opens"] >= 38


@pytest.mark.parametrize("kind", ["one_cell", "hidden_by_blanks", "largest_group", "within_jobs"])
def test_the_gate_opens_for_a_planted_harm_in_at_most_one_run_in_twenty(kind):
    assert simulate(kind, 60)["opens"] <= 3


def test_a_labelled_audit_by_sex_and_four_races_flags_at_most_one_run_in_twenty():
    flagged = 0
    for seed in range(200):
        rng = np.random.default_rng(seed)
        truth = rng.random(5000) < 0.4
        table = pd.DataFrame(
            {
                "sex": rng.choice(["Female", "Male"], 5000),
                "race": rng.choice(
                    ["Asian", "Black", "Hispanic", "White"], 5000, p=[0.1, 0.15, 0.2, 0.55]
                ),
                "truth": truth * 1,
                "score": np.clip(rng.normal(0.35 + 0.3 * truth, 0.2), 0, 1).round(2),
            }
        )
        roles = {"score": "score", "threshold": 0.5, "label": "truth", "label_positive": 1}
        flagged += bool(fairvis.audit(table, protected=["sex", "race"], **roles).flagged)
    assert flagged <= 10
