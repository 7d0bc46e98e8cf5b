import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact

import fairvis
from fairvis import analyses
from fairvis.api.studies import open_study
from tests.defaults.verdicts import USUAL, audit, blocked, gate, headline
from tests.making import COUNTED, audit_counts, counts, find
from tests.policies import policy_file

LARGE = {"a": (600, 1000), "b": (590, 1000)}


def with_min_cell(size):
    return USUAL.replace("[roles]", f"min_cell = {size}\n[roles]")


def test_a_small_group_with_decisive_evidence_is_flagged_headlined_and_blocks(tmp_path):
    table = counts(**LARGE, few=(0, 29))
    result = audit(table)
    few = find(result, group="few")
    assert (few.verdict, few.confirmed, few.flagged) == ("insufficient_data", True, True)
    assert headline(result).startswith("1 group is surely treated worse")
    assert "“few”" in headline(result)
    gated = gate(tmp_path, table)
    assert (gated.passed, blocked(gated)) == (False, {"few"})
    assert "“few”" in gated.gate["summary"]
    records = map(json.loads, (tmp_path / "out/eval-results.jsonl").read_text().splitlines())
    assert [r["result"] for r in records if r["extensions"]["slice"] == {"group": "few"}] == [
        "fail"
    ]


@pytest.mark.parametrize("few", [(14, 29), (0, 2), (29, 29)])
def test_a_small_group_without_it_neither_passes_nor_blocks(tmp_path, few):
    result = gate(tmp_path, counts(**LARGE, few=few))
    finding = find(result, group="few")
    assert (result.passed, finding.verdict, finding.flagged) == (True, "insufficient_data", False)


def test_a_confirmed_gap_that_seems_within_the_limit_is_flagged_but_does_not_block(tmp_path):
    table = counts(a=(6000, 10000), b=(5950, 10000), few=(1060, 2000))
    result = gate(tmp_path, table, with_min_cell(5000))
    assert result.passed
    assert find(result, group="few").flagged


def test_ricci_is_judged():
    result = audit(counts(White=(41, 68), Black=(9, 27), Hispanic=(6, 23)))
    assert find(result, group="Hispanic").flagged
    assert "Nothing could be judged" not in headline(result)


def test_groups_that_are_all_small_are_tested_against_each_other():
    assert audit_counts({"men": (18, 20), "women": (2, 20)})["women"].flagged
    assert not audit_counts({"men": (12, 20), "women": (9, 20)})["women"].flagged


def test_no_small_group_is_flagged_that_fishers_test_would_spare():
    flagged = 0
    for n in (5, 12, 29):
        for k in range(n // 2):
            if audit_counts({"large": (120, 200), "few": (k, n)})["few"].flagged:
                flagged += 1
                assert fisher_exact([[k, n - k], [120, 80]], alternative="less").pvalue < 0.025
    assert flagged >= 15


def test_a_high_minimum_cell_hides_no_harm(tmp_path):
    rng, opened = np.random.default_rng(0), 0
    for _ in range(30):
        drawn = {g: (rng.binomial(5000, 0.6), 5000) for g in "ab"}
        table = counts(**drawn, few=(rng.binomial(500, 0.42), 500))
        opened += gate(tmp_path, table, with_min_cell(700)).passed
    assert opened <= 2


def test_the_headline_says_what_share_of_the_people_was_cleared(tmp_path):
    table = counts(a=(2700, 4500), b=(2690, 4500), few=(600, 1000))
    result = gate(tmp_path, table, with_min_cell(2000))
    assert result.passed
    for said in (result.gate["summary"], headline(audit(table, min_cell=2000))):
        assert "cover 90% of the people" in said
    assert "of the people" not in headline(audit(table))


def test_someone_is_cleared_only_if_every_group_that_she_is_in_is():
    rows = [
        (sex, age, decision, people)
        for sex, age, size in (
            ("f", "old", 20),
            ("f", "young", 4000),
            ("m", "old", 3000),
            ("m", "young", 2980),
        )
        for decision, people in (("yes", size * 0.6), ("no", size * 0.4))
    ]
    table = pd.DataFrame(rows, columns=["sex", "stage", "decision", "people"])
    assert "cover 99.8% of" in headline(audit(table, protected=["sex", "stage"]))


@pytest.mark.parametrize("public", [False, True])
@pytest.mark.parametrize("few", [(0, 29), (11, 500)])
def test_no_report_reads_as_all_clear(tmp_path, public, few):
    out = tmp_path / "report.md"
    table = counts(**LARGE, few=few)
    fairvis.report(table, out=out, public=public, min_cell=700, **COUNTED)
    assert "Every group that could be judged" not in out.read_text()
    assert "surely treated worse" in out.read_text() or public


def test_a_policys_minimum_cell_hides_no_group_from_a_search(tmp_path):
    policy = policy_file(tmp_path, with_min_cell(700))
    people = counts(a=(3000, 5000), b=(2950, 5000), few=(20, 200))
    study = open_study(people, {}, policy)
    (search,) = analyses.find("hidden_groups").report_results(study)
    assert [finding.slice for finding in search.findings] == [{"group": "few"}]
