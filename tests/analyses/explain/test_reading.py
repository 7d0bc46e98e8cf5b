"""How an explanation reads: its key points, its main causes, and a bad outcome as it happened."""

from dataclasses import replace

import numpy as np
import pytest

from fairvis.analyses.explain.causes import main_causes
from fairvis.analyses.explain.charts import gap_waterfall
from fairvis.analyses.explain.explanation import explain_individuals
from fairvis.analyses.explain.present import answer, parts_chart
from fairvis.analyses.explain.sentences import MEMBERSHIP, key_points, top_parts
from fairvis.core.findings import Estimate
from tests.analyses.explain.worlds import applicants, explain, population_of


@pytest.fixture(scope="module")
def frame():
    people = applicants(0, 800, cause="shift").rename(columns={"shift": "usual_shift"})
    denied = np.where(people.hired == "yes", "no", "yes")
    return people[["sex", "race", "usual_shift"]].assign(denied=denied)


@pytest.fixture(scope="module")
def denials(frame):
    return explain(population_of(frame, prediction="denied", adverse=True))


def with_shares(explanation, shares, **details):
    """Each part is a share of the gap and its margin."""
    gap = explanation.pair.gap
    parts = {
        name: Estimate(share * gap, *sorted(((share - margin) * gap, (share + margin) * gap)))
        for name, (share, margin) in shares.items()
    }
    sizes = {name: part.value for name, part in parts.items()}
    changed = replace(explanation.finding.details, intervals=parts, contributions=sizes, **details)
    return replace(explanation, finding=replace(explanation.finding, details=changed))


def test_denials_are_told_as_denials_in_every_view(frame, denials):
    counts = (frame.denied == "yes").groupby(frame.sex).agg(["sum", "size", "mean"])
    women, men = counts["mean"]
    assert "({} of {}) were denied".format(*counts.loc["Female"].astype(int)) in answer(denials)[0]
    assert "({} of {})".format(*counts.loc["Male"].astype(int)) in answer(denials)[0]
    figure = gap_waterfall(denials)
    assert figure.data[-1].x == pytest.approx((men, women))
    assert figure.layout.xaxis.title.text == "Denial rate"
    first, *_, whole = (chart := parts_chart(denials)).rows
    assert (first.label, chart.higher_is_worse) == ("usual shift", True)
    assert 0 < first.estimate.low < first.estimate.high
    assert whole.estimate.value == pytest.approx(women - men)
    nights = [p for p in explain_individuals(denials) if p.values["usual_shift"] == "Night"]
    assert np.mean([(p.prediction, p.actual) for p in nights], 0) == pytest.approx(0.85, abs=0.1)
    assert all(p.baseline + sum(p.parts.values()) == pytest.approx(p.prediction) for p in nights)


def test_the_planted_cause_is_named(denials):
    assert [(each.column, each.kind) for each in main_causes(denials)] == [
        ("usual_shift", "column")
    ]
    assert "gap goes with “usual shift”. It is “Night” for" in key_points(denials)[0]


def test_two_protected_attributes_share_one_caveat(denials):
    both = with_shares(denials, {"sex": (1.1, 0.1), "usual_shift": (-0.3, 0.1), "race": (0.2, 0.1)})
    assert key_points(both)[0] == (
        f"Most of the gap goes with “sex” and another part goes with “race”: {MEMBERSHIP}."
    )
    assert " ".join(top_parts(both)).count(MEMBERSHIP) == 1
    assert [each.kind for each in main_causes(both)] == ["membership", "protected"]


def test_an_unsure_part_is_no_cause_but_the_groups_own_is_not_passed_over(denials):
    unsure = with_shares(denials, {"sex": (0.6, 0.7), "usual_shift": (0.4, 0.1)})
    assert key_points(unsure)[-1] == "The data cannot tell whether a part goes with “sex”."
    assert [each.column for each in main_causes(unsure)] == ["usual_shift"]


def test_a_left_out_column_is_named_in_place_of_the_group(denials):
    hidden = with_shares(denials, {"sex": (1, 0.1)}, left_out=("test_score",))
    assert key_points(hidden) == ["All of the gap goes with the left-out “test_score”."]
    assert [(each.column, each.kind) for each in main_causes(hidden)] == [
        ("test_score", "left_out")
    ]


def test_an_unreliable_explanation_names_nothing(denials):
    doubtful = with_shares(denials, {"usual_shift": (0.5, 0.1)}, reliable=False)
    assert (key_points(doubtful), main_causes(doubtful)) == ([], ())
