"""On random files with planted harms, the picture accounts for all that the headline counts."""

import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from fairvis.analyses.groups.overview import NOT_DRAWN, overview_chart
from fairvis.analyses.groups.result import GroupAudit
from fairvis.api.studies import open_study
from fairvis.core.findings import Verdict
from fairvis.render.content import as_cell


def planted(seed, rows=4000):
    rng = np.random.default_rng(seed)
    sizes = {"origin": rng.choice([3, 16]), "faith": rng.choice([2, 9]), "sex": 2}
    frame = pd.DataFrame(
        {
            name: rng.choice([f"{name}-{x}" for x in "abcdefghijklmnop"[:size]], rows)
            for name, size in sizes.items()
        }
    )
    chance = np.full(rows, 0.6)
    for depth in (1, 2, 3):
        names = list(rng.choice(list(sizes), depth, replace=False))
        chance[(frame[names] == frame.loc[depth, names]).all(axis=1)] *= rng.choice([0.1, 0.6, 1])
    hired = rng.random(rows) < chance
    frame["able"] = (rng.random(rows) < np.where(hired, 0.7, 0.3)).astype(int)
    frame["hired"] = np.where(hired, "yes", "no")
    roles = {"prediction": "hired", "positive": "yes", "label": "able", "label_positive": 1}
    return GroupAudit.of(open_study(frame, roles | {"protected": list(sizes)}))


@pytest.mark.parametrize("seed", range(6))
def test_each_failure_is_drawn_or_counted_and_no_harm_is_ticked(seed):
    found = planted(seed)
    failing = {each.slice for each in found.answered if each.verdict is Verdict.FAIL}
    uncleared = {each.slice.label for each in found.answered if each.flagged or each.is_withheld}
    for audit in found.ruled:
        chart = overview_chart(found, audit)
        cells = (as_cell(cell) for row in chart.rows for cell in row.cells)
        marks = {cell.more[0]: cell.mark.symbol for cell in cells if cell.mark}
        key = {mark.symbol: mark.words.split()[0] for mark in chart.key}
        left_out = re.search(r"(\d+) outside", chart.note.partition(NOT_DRAWN)[2])
        assert int(key.get("✕", 0)) == len(failing)
        assert Counter(marks.values())["✕"] + int(left_out[1] if left_out else 0) == len(failing)
        assert not [name for name in uncleared if marks.get(name) in ("✓", "◆")]
