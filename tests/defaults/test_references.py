import numpy as np
import pytest

import fairvis
from tests.defaults.verdicts import USUAL, audit, blocked, codes, gate, headline
from tests.making import COMPAS, audit_counts, counts, find


def test_a_reference_that_is_behind_everyone_else_is_judged_against_them(tmp_path):
    table = counts(large=(640, 1600), a=(78, 140), b=(79, 140), c=(67, 120))
    large = find(audit(table), group="large")
    assert large.flagged
    assert large.ratio.value == pytest.approx(0.4 / (224 / 400), abs=0.02)
    assert blocked(gate(tmp_path, table)) >= {"large"}


def test_the_gate_stays_shut_when_the_largest_group_is_the_worst_treated(tmp_path):
    rng, sizes = np.random.default_rng(0), {"large": 1600, "a": 140, "b": 140, "c": 120}
    opened = 0
    for _ in range(40):
        drawn = {g: (rng.binomial(n, 0.4 if n > 1000 else 0.56), n) for g, n in sizes.items()}
        opened += gate(tmp_path, counts(**drawn)).passed
    assert opened <= 2


def test_a_reference_that_is_only_a_little_behind_passes(tmp_path):
    table = counts(large=(8000, 16000), a=(770, 1400), b=(770, 1400), c=(660, 1200))
    large = find(audit(table), group="large")
    assert (large.details.is_reference, large.reference, large.verdict) == (True, "rest", "pass")
    assert gate(tmp_path, table).passed


def test_a_reference_that_is_ahead_gets_no_verdict():
    men = audit_counts({"men": (3000, 5000), "women": (2900, 5000)})["men"]
    assert (men.details.is_reference, men.reference, men.verdict) == (True, None, None)


@pytest.mark.parametrize("limit", ["min_ratio = 0.8", "max_gap = 0.1"])
@pytest.mark.parametrize(("selected", "passes"), [(1500, False), (2800, True)])
def test_a_named_reference_is_judged_too(tmp_path, limit, selected, passes):
    text = USUAL.replace("[roles]", 'reference = { group = "men" }\n[roles]')
    table = counts(men=(selected, 5000), women=(3000, 5000))
    result = gate(tmp_path, table, text.replace("min_ratio = 0.8", limit))
    men = find(result, group="men")
    assert (result.passed, men.verdict) == (passes, "pass" if passes else "fail")
    assert men.ratio.value == pytest.approx(selected / 3000)


@pytest.mark.parametrize("min_cell", [30, 700])
def test_a_small_favoured_group_takes_over_whatever_the_minimum_cell(tmp_path, min_cell):
    table = counts(a=(2500, 5000), b=(2400, 5000), small=(260, 400))
    result = gate(tmp_path, table, USUAL.replace("[roles]", f"min_cell = {min_cell}\n[roles]"))
    assert blocked(result) == {"a", "b"}
    ratios = [find(result, group=group).ratio.value for group in "ab"]
    assert ratios == pytest.approx([0.5 / 0.65, 0.48 / 0.65])


@pytest.mark.parametrize("small", [(244, 400), (26, 40)], ids=["within the limit", "unconfirmed"])
def test_a_small_group_with_a_slight_or_unsure_lead_does_not(small):
    found = audit_counts({"a": (2500, 5000), "b": (2490, 5000), "small": small})
    assert found["a"].details.is_reference
    assert found["b"].verdict == "pass"


def test_a_group_far_behind_a_small_one_gets_no_pass_against_a_reference_that_is_not(tmp_path):
    table = counts(a=(2650, 5000), b=(2400, 5000), small=(260, 400))
    result = audit(table)
    assert find(result, group="a").details.is_reference
    assert codes(find(result, group="b")) == {"favoured_group"}
    assert "48%, against 65%" in headline(result)
    assert blocked(gate(tmp_path, table)) == {"b"}


def test_compas_keeps_its_reference_and_hispanic_women_take_over(shared_file):
    result = fairvis.audit(
        shared_file("compas-scores-two-years.csv"), protected=["race", "sex"], **COMPAS
    )
    for metric in ("selection_rate", "false_positive_rate"):
        black = find(result, metric, race="African-American")
        assert (black.reference, black.verdict) == ({"race": "Caucasian"}, "fail")
    assert (black.k, black.n) == (805, 1795)
    crossed = find(result, race="African-American", sex="Male")
    assert crossed.reference == {"race": "Hispanic", "sex": "Female"}


def test_a_sure_gap_within_the_limit_is_in_the_headline(tmp_path):
    table = counts(men=(7900, 10000), women=(6500, 10000))
    result = gate(tmp_path, table)
    assert result.passed
    for said in (headline(audit(table)), result.gate["summary"]):
        assert "“women” is 14.0 points behind" in said
    assert "points" not in headline(audit(counts(men=(7900, 10000), women=(7880, 10000))))
