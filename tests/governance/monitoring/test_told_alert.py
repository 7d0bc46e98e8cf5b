"""An alert is headed by the rate that its sentence gives."""

import fairvis
from tests.making import counts
from tests.policies import PINNED, policy_file


def test_a_denial_rate_is_not_called_the_selection_rate(tmp_path):
    policy = PINNED.replace('prediction = "decision"', 'prediction = "denied"\nadverse = true')
    table = counts(women=(600, 1000), men=(300, 1000)).rename(columns={"decision": "denied"})
    result = fairvis.monitor(
        table.assign(day="2026-01-05"),
        policy=policy_file(tmp_path, policy),
        window=1,
        today="2026-01-05",
        history="none",
    )
    assert "Denial rate: 60% of women (600 of 1,000) were denied" in " ".join(str(result).split())
