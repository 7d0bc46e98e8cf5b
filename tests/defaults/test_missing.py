import json

import numpy as np
import pandas as pd
import pytest

import fairvis
from tests.defaults.verdicts import USUAL, audit, blocked, codes, gate, headline, plus
from tests.making import COUNTED, counts, find

EVEN = counts(men=(3000, 5000), women=(2950, 5000))


@pytest.mark.parametrize("engine", ["memory", "duckdb"])
@pytest.mark.parametrize("selected", [120, 125], ids=["men the reference", "women the reference"])
def test_a_group_whose_decisions_are_mostly_blank_gets_no_pass(tmp_path, selected, engine):
    table = plus(counts(men=(300, 1000), women=(selected, 400)), ("women", None, 600))
    table.to_csv(path := tmp_path / "data.csv", index=False)
    result = gate(tmp_path, path, engine=engine)
    assert not result.passed
    assert not [each for each in result.findings if each.verdict == "pass"]
    for said in (result.gate["summary"], headline(audit(path, engine=engine))):
        assert "blank for 60% of “women” (600 of 1,000)" in said
    assert "No group could be cleared" in said
    assert "Take care" not in str(audit(path, engine=engine))


@pytest.mark.parametrize("who", ["men", "women"])
@pytest.mark.parametrize(("blanks", "passes"), [(600, True), (1500, False)])
def test_a_pass_must_hold_with_the_excess_of_blanks_as_refusals(tmp_path, who, blanks, passes):
    # 3,000 of 5,600 is 0.89 of 60%, and 3,000 of 6,500 is 0.77.
    result = gate(tmp_path, plus(EVEN, (who, None, blanks)))
    assert blocked(result) == (set() if passes else {who})


def test_blanks_cannot_take_a_group_under_the_minimum_cell(tmp_path):
    text = USUAL.replace("[roles]", "min_cell = 700\n[roles]")
    small = plus(EVEN, ("others", "yes", 360), ("others", "no", 240))
    assert gate(tmp_path, small, text).passed
    assert blocked(gate(tmp_path, plus(small, ("others", None, 250)), text)) == {"others"}


def test_blanks_that_fall_evenly_change_nothing(tmp_path):
    assert gate(tmp_path, plus(EVEN, ("men", None, 3000), ("women", None, 3050))).passed


@pytest.mark.parametrize("status", ["withdrawn", "pending"])
def test_people_who_withdrew_or_are_waiting_are_not_blanks(tmp_path, status):
    assert gate(tmp_path, plus(EVEN, ("women", status, 6000))).passed


def test_with_a_bad_yes_the_excess_is_counted_as_yeses():
    table = plus(counts(men=(2000, 5000), women=(2000, 5000)), ("women", None, 2500))
    assert codes(find(audit(table, adverse=True), group="women")) == {"blank_decisions"}


def test_a_reference_that_may_lead_only_through_its_blanks_accuses_nobody():
    table = plus(counts(men=(300, 1000), women=(330, 600)), ("women", None, 500))
    men = find(audit(table), group="men")
    assert (men.verdict, men.flagged) == ("inconclusive", False)
    surely = plus(counts(men=(100, 1000), women=(330, 600)), ("women", None, 100))
    assert find(audit(surely), group="men").verdict == "fail"


@pytest.mark.parametrize(
    ("decided", "blanks", "passes"), [(0, 900, False), (8, 90, False), (0, 5, True)]
)
def test_a_group_does_not_pass_by_going_missing(tmp_path, decided, blanks, passes):
    result = gate(tmp_path, plus(EVEN, ("others", "yes", decided), ("others", None, blanks)))
    records = map(json.loads, (tmp_path / "out/eval-results.jsonl").read_text().splitlines())
    assert result.passed == passes == all(each["result"] == "pass" for each in records)
    assert passes or "“others”" in result.gate["summary"]


def test_blanks_are_found_in_bands_and_other_spellings():
    rng = np.random.default_rng(0)
    people = pd.DataFrame(
        {"age": rng.integers(18, 70, 9000), "sex": rng.choice(["Male", "Female"], 9000)}
    )
    people["decision"] = rng.choice(["yes", "no"], 9000, p=[0.6, 0.4])
    is_blank = (people["age"] >= 60) & (people["sex"] == "Female") & (rng.random(9000) < 0.7)
    people.loc[is_blank, ["decision", "sex"]] = None, "FEMALE "
    result = fairvis.audit(people, protected=["age", "sex"], prediction="decision", positive="yes")
    doubted = [f.slice for f in result.findings if f.doubts]
    assert {"age": "60 and over", "sex": "Female"} in doubted
    assert all(group.get("sex") != "Male" or "age" in group for group in doubted)


def test_unknown_people_who_are_surely_beyond_the_limit_are_flagged_and_block(tmp_path):
    table = counts(men=(3000, 5000), women=(1200, 2000), **{"Prefer not to say": (300, 3000)})
    result = audit(table)
    unknown = find(result, group="(unknown)")
    assert (unknown.verdict, unknown.k, unknown.n) == ("fail", 300, 3000)
    assert "(unknown)" in headline(result)
    assert "“Prefer not to say”" in headline(result)
    assert blocked(gate(tmp_path, table)) == {"(unknown)"}


@pytest.mark.parametrize("selected", [1800, 1600, 2700])
def test_other_unknown_people_form_no_finding_and_are_not_cleared(tmp_path, selected):
    table = counts(men=(3000, 5000), women=(1200, 2000), **{"Prefer not to say": (selected, 3000)})
    result = gate(tmp_path, table)
    assert result.passed
    assert {f.slice["group"] for f in result.findings if f.slice} == {"men", "women"}
    assert "cover 70% of the people" in result.gate["summary"]


@pytest.mark.parametrize("kind", ["audit", "adverse-impact", "model-card"])
def test_every_report_leads_with_the_unknown_people(tmp_path, kind):
    table = counts(men=(3000, 5000), women=(1200, 2000), **{"Prefer not to say": (300, 3000)})
    fairvis.report(table, kind=kind, out=(out := tmp_path / "report.md"), **COUNTED)
    assert "treated worse than the limits allow: “group (unknown)”" in out.read_text()


def loans(known_if_refused, missed=(0.2, 0.2), rows=40_000):
    """Of those who would repay, each group has this share refused."""
    rng = np.random.default_rng(0)
    is_b, repays = rng.random(rows) < 0.5, rng.random(rows) < 0.7
    is_refused = rng.random(rows) < np.where(repays, np.where(is_b, *missed[::-1]), 0.6)
    is_known = ~is_refused | (rng.random(rows) < np.where(is_b, *known_if_refused[::-1]))
    return pd.DataFrame(
        {
            "group": np.where(is_b, "b", "a"),
            "decision": np.where(is_refused, "no", "yes"),
            "repaid": pd.Series(np.where(repays, "yes", "no")).where(is_known),
            "people": 1,
        }
    )


LABELLED = {"label": "repaid", "label_positive": "yes"}
ON_MISSES = USUAL.replace(
    "[sources]", 'label = "repaid"\nlabel_positive = ["yes"]\n[sources]'
).replace('"selection_rate"\nmin_ratio = 0.8', '"false_negative_rate"\nmax_gap = 0.1')


def test_error_rates_are_undefined_when_only_approved_loans_have_an_outcome(tmp_path):
    table = loans((0, 0))
    result = audit(table, **LABELLED)
    assert find(result, "false_negative_rate", group="b").value is None
    assert find(result, "precision", group="b").value > 0.8
    assert find(result, group="b").n == (table["group"] == "b").sum()
    assert "error rates are undefined" in headline(result)
    gated = gate(tmp_path, table, ON_MISSES)
    assert not gated.passed
    assert "nothing could be judged" in gated.gate["summary"]


@pytest.mark.parametrize(("missed", "passes"), [((0.2, 0.4), False), ((0.2, 0.2), True)])
def test_a_few_outcomes_of_refused_loans_do_not_shrink_a_gap_into_a_pass(tmp_path, missed, passes):
    assert gate(tmp_path, loans((0.1, 0.1), missed), ON_MISSES).passed == passes


def test_more_outcomes_known_for_one_group_accuse_nobody():
    result = audit(loans((0.1, 0.9)), **LABELLED)
    assert not find(result, "false_negative_rate", group="b").flagged
    result = audit(loans((0.5, 0.9), (0.1, 0.5)), **LABELLED)
    assert find(result, "false_negative_rate", group="b").verdict == "fail"


def test_refused_loans_all_marked_as_not_repaid_clear_no_error_rate(tmp_path):
    result = gate(tmp_path, loans((0, 0)).fillna({"repaid": "no"}), ON_MISSES)
    assert not result.passed
    assert "is the same for everyone" in result.gate["summary"]


def estimated(member, other, slope=0.2, rows=40_000):
    rng = np.random.default_rng(0)
    chance = rng.beta(0.5, 1.5, rows)
    rate = np.where(rng.random(rows) < chance, member, other) + slope * (chance - 0.25)
    table = pd.DataFrame({"minority": chance, "decision": (rng.random(rows) < rate) * 1})
    return fairvis.audit(table, estimated={"race": ["minority"]}, prediction="decision", positive=1)


def test_an_estimated_group_never_passes():
    result = estimated(0.36, 0.6)
    assert not [each for each in result.findings if each.verdict == "pass"]
    assert "takes self-reported data" in headline(result)
    assert headline(estimated(0.6, 0.6, 0)).startswith("No gap is seen in the estimates")


def test_an_estimated_group_can_fail():
    assert "fail" in {each.verdict for each in estimated(0.1, 0.7, 0).findings}


def test_nor_does_one_that_a_policy_says_was_inferred(tmp_path):
    text = USUAL.replace("[[rules]]", '[estimated]\ngroup = "from first names"\n[[rules]]')
    assert not gate(tmp_path, EVEN, text).passed


def test_blanks_are_counted_among_the_people_whom_an_error_rate_is_about(tmp_path):
    rows = [
        *(("a", "yes", "yes", 900), ("a", "no", "yes", 100), ("b", "yes", "yes", 450)),
        *(("b", "no", "yes", 50), ("b", None, "yes", 500)),
        *((g, said, "no", n) for g in "ab" for said, n in (("yes", 3600), ("no", 5400))),
    ]
    table = pd.DataFrame(rows, columns=["group", "decision", "repaid", "people"])
    table.to_csv(path := tmp_path / "loans.csv", index=False)
    for engine in ("memory", "duckdb"):
        result = gate(tmp_path, path, ON_MISSES, engine=engine)
        assert blocked(result) == {"b"}
        assert "blank for 50% of “group b” (500 of 1,000)" in result.gate["summary"]
    harmless = table.assign(repaid=table["repaid"].mask(table["decision"].isna(), "no"))
    assert gate(tmp_path, harmless, ON_MISSES).passed


@pytest.mark.parametrize("engine", ["memory", "duckdb"])
@pytest.mark.parametrize(("weight", "passes"), [(1, True), (10, False)])
def test_blanks_count_by_their_survey_weight(tmp_path, weight, passes, engine):
    table = plus(EVEN, ("women", None, 300))
    table["w"] = np.where(table["decision"].isna(), weight, 1)
    table.to_csv(path := tmp_path / "survey.csv", index=False)
    text = USUAL.replace("[sources]", 'weight = "w"\n[sources]')
    assert gate(tmp_path, path, text, engine=engine).passed == passes


@pytest.mark.parametrize("reference", ["best", "rest"])
def test_large_groups_with_the_same_blanks_are_held_to_one_without(reference):
    table = counts(a=(4200, 7000), b=(4200, 7000), c=(1200, 2000))
    result = audit(plus(table, ("a", None, 2500), ("b", None, 2500)), reference=reference)
    assert {f.slice["group"] for f in result.findings if f.is_withheld} == {"a", "b"}


def test_a_blank_row_that_a_later_decision_replaces_is_no_blank():
    decided = pd.DataFrame({"id": range(4000), "sex": ["F", "M"] * 2000})
    decided["decision"] = np.where(decided["id"] % 10 < 6, "yes", "no")
    earlier = decided[decided["sex"] == "F"].assign(decision=None)
    roles = {"protected": "sex", "prediction": "decision", "positive": "yes", "id": "id"}
    result = fairvis.audit(pd.concat([earlier, decided]), one_row_each="last", **roles)
    assert {f.verdict for f in result.findings} == {None, "pass"}


def test_unknown_people_are_not_accused_through_the_blanks_of_others():
    table = counts(men=(1200, 1300), women=(1200, 1300), **{"Prefer not to say": (1200, 2000)})
    assert not audit(plus(table, ("men", None, 700), ("women", None, 700))).flagged
    assert audit(table).flagged


def test_unknown_people_are_held_to_a_favoured_group_beside_a_named_reference():
    table = counts(a=(5000, 10000), b=(6000, 10000), **{"Prefer not to say": (4200, 10000)})
    assert find(audit(table, reference="group=a"), group="(unknown)").is_withheld


def test_women_of_unknown_race_are_not_passed_over():
    cells = [(s, r, 3000, 5000) for s in ("Female", "Male") for r in ("Black", "White", None)]
    cells[2] = ("Female", None, 150, 500)
    rows = [(s, r, d, p) for s, r, k, n in cells for d, p in (("yes", k), ("no", n - k))]
    table = pd.DataFrame(rows, columns=["sex", "race", "decision", "people"])
    flagged = [f.slice for f in audit(table, protected=["sex", "race"]).flagged]
    assert flagged == [{"sex": "Female", "race": "(unknown)"}]


def test_one_large_amount_does_not_hide_that_unknown_people_are_paid_less():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"sex": ["Female", "Male"] * 2000 + [None] * 100})
    table["pay"] = np.where(table["sex"].isna(), 35_000, 50_000) * rng.lognormal(0, 0.1, 4100)
    table.loc[4099, "pay"] = 2_000_000
    result = fairvis.audit(table, protected="sex", task="regression", prediction="pay")
    assert find(result, "median_outcome", sex="(unknown)").flagged


@pytest.mark.parametrize(
    "rows", [[("x", "yes", 2), ("x", "no", 3), ("x", None, 40)], [(None, "no", 9)]]
)
def test_the_public_report_is_no_all_clear_where_the_gate_blocks(tmp_path, rows):
    table = plus(EVEN, *rows)
    assert not gate(tmp_path, table).passed
    fairvis.report(table, out=(out := tmp_path / "report.md"), public=True, **COUNTED)
    assert "The system is not cleared" in out.read_text()


def test_no_suggestion_accuses_where_the_audit_withholds():
    table = plus(counts(men=(600, 600), women=(600, 1000)), ("men", None, 400))
    people = table.loc[table.index.repeat(table["people"]), ["group", "decision"]]
    people["x"] = np.resize(["p", "q", "r"], len(people))
    roles = {"protected": "group", "prediction": "decision", "positive": "yes"}
    assert not fairvis.suggest(people, metric="selection_rate", **roles).flagged
