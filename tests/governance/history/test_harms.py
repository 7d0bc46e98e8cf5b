"""Saved runs tell a harm as their audit did. Synthetic counts."""

from dataclasses import replace

import pandas as pd
import pytest

from fairvis.api.studies import open_study
from fairvis.governance.history.present import audit_run, present_saved
from fairvis.governance.history.reopening import dump_run, load_run
from fairvis.governance.presets import first_rule
from fairvis.governance.systems.changes import changes_between
from fairvis.metrics.catalogue import metrics_of
from fairvis.render.content import as_cell

FLAGGED, SPARED = {"positive": ["Flagged"], "adverse": True}, {"positive": ["Not flagged"]}


def screened(women_flagged, yes):
    frame = pd.DataFrame(
        {
            "sex": ["women", "women", "men", "men"],
            "screen": ["Flagged", "Not flagged"] * 2,
            "n": [women_flagged, 1000 - women_flagged, 100, 900],
        }
    )
    return open_study(frame, {"protected": ["sex"], "prediction": "screen", "count": "n"} | yes)


def saved(women_flagged, yes):
    return load_run(dump_run(audit_run(screened(women_flagged, yes), "")))


def first_row(run):
    _, metric, _, rate, *_ = map(as_cell, present_saved(run).blocks[0].rows[0])
    return metric.text, rate.text, rate.detail


@pytest.mark.parametrize("yes", [FLAGGED, SPARED])
def test_a_run_and_its_change_tell_the_share_flagged(yes):
    before, after = saved(180, yes), saved(380, yes)
    assert first_row(after) == ("Share flagged", "38%", "380 of 1,000")
    change = changes_between(before, after, "Q1").answer[1]
    assert change.startswith("Share flagged: “women” was 8.0 points worse off")


def test_a_run_that_was_saved_without_the_words_tells_the_bad_outcome():
    run = saved(380, FLAGGED)
    older = replace(run, document={k: v for k, v in run.document.items() if k != "bad_event"})
    assert first_row(older) == ("Bad-outcome rate", "38%", "380 of 1,000")


def test_a_new_rule_names_the_side_that_it_limits_and_limits_the_harm_too():
    metric = metrics_of(screened(380, FLAGGED).population)["selection_rate"]
    rule = first_rule(metric)
    assert rule.title_on(metric) == "Share not flagged"
    assert (rule.min_ratio, rule.max_harm_ratio) == (0.8, 2)
