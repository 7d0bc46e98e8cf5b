import json
import re
import sys

import numpy as np
import pandas as pd
import pytest

import fairvis
from fairvis.cli.main import main
from tests.making import COMPAS, find

SCORED = {"protected": ["race", "sex"], "score": "score", "threshold": 0.5}
LABELLED = {**SCORED, "label": "truth", "label_positive": 1}


def scores(rows=3000, lean=0.15, digits=6):
    rng = np.random.default_rng(1)
    race = rng.choice(["A", "B", "C", None], rows, p=[0.5, 0.3, 0.15, 0.05])
    score = (rng.random(rows) - lean * (race == "B")).round(digits)
    sex = rng.choice(["Female", "Male"], rows)
    return pd.DataFrame(
        {"race": race, "sex": sex, "score": score, "truth": (rng.random(rows) < score) * 1}
    )


def curve(data, **choices):
    result = fairvis.alternatives(data, retrain=False, **choices)
    return {finding.details.threshold: finding for finding in result.findings}


@pytest.mark.parametrize("metric", ["selection_rate", "false_positive_rate"])
def test_compas_agrees_with_a_direct_computation(shared_file, metric):
    columns = ["race", "decile_score", "two_year_recid"]
    frame = pd.read_csv(shared_file("compas-scores-two-years.csv"), usecols=columns)
    found = curve(frame, protected="race", metric=metric, reference="highest", **COMPAS)
    assert list(found) == list(range(1, 11))
    for cut_off, point in found.items():
        risky = frame.decile_score >= cut_off
        among = frame if metric == "selection_rate" else frame[frame.two_year_recid == 0]
        counted = (~risky if metric == "selection_rate" else risky)[among.index].groupby(among.race)
        is_small_but_sure = point.too_few and point.confirmed
        is_weighed = (counted.size().index == point.slice["race"]) & is_small_but_sure
        rates = counted.mean()[(counted.size() >= 30) | is_weighed]
        assert point.details.accuracy == pytest.approx((risky == frame.two_year_recid).mean())
        assert point.details.selected == (~risky).sum()
        top, bottom = (
            (rates.min(), rates.max()) if metric == "selection_rate" else (rates.max(), rates.min())
        )
        if bottom == 0:
            assert point.ratio is None or point.ratio.value is None
        else:
            assert point.ratio.value == pytest.approx(top / bottom)
            assert rates[point.slice["race"]] == top


@pytest.mark.parametrize("more", [{}, {"reference": "rest", "adverse": True}, {"weight": "w"}])
def test_each_point_is_the_audit_at_that_cut_off(more):
    frame = scores(digits=1).assign(w=lambda f: 1 + f.index % 3)
    found = curve(frame, **LABELLED, **more)
    for cut_off in (0.2, 0.5, 0.8):
        point = found[cut_off]
        audit = fairvis.audit(frame, **{**LABELLED, "threshold": cut_off}, **more)
        same = find(audit, "selection_rate", dict(point.slice))
        assert (point.k, point.n, point.verdict) == (same.k, same.n, same.verdict)
        assert (point.ratio.low, point.ratio.high) == pytest.approx(
            (same.ratio.low, same.ratio.high)
        )
        assert point.details.accuracy == pytest.approx(find(audit, "accuracy").value)


def test_counts_and_single_precision_give_the_same_curve():
    frame = scores(digits=1)
    counts = frame.value_counts(dropna=False).rename("people").reset_index()
    expected = curve(frame, **LABELLED)
    assert curve(counts, count="people", **LABELLED) == expected
    assert curve(frame.astype({"score": "float32"}), **LABELLED) == expected


def test_many_scores_get_a_stated_grid_with_the_current_cut_off():
    frame = scores()
    result = fairvis.alternatives(frame, **{**SCORED, "threshold": 0.4321}, attribute="race")
    assert [f.details.threshold for f in result.findings if f.details.is_current] == [0.4321]
    assert f"{len(result.findings)} cut-offs were tried" in " ".join(result.notes)
    for point in result.findings:
        assert point.details.accuracy is None
        assert point.details.selected == (frame.score >= point.details.threshold).sum()
        assert list(point.slice) == ["race"]


@pytest.mark.slow
@pytest.mark.parametrize("digits", [1, 6])
def test_an_engine_counts_everyone(tmp_path, digits):
    frame = scores(250_000, digits=digits)
    frame.to_parquet(tmp_path / "scores.parquet")
    found = curve(tmp_path / "scores.parquet", engine="duckdb", attribute="race", **LABELLED)
    assert len(found) > 10
    for cut_off, point in found.items():
        yes = frame.score >= cut_off
        assert point.details.selected == yes.sum()
        assert point.k == yes[frame.race == point.slice["race"]].sum()


def test_without_a_gap_no_cut_off_is_suggested():
    assert "so no other is suggested" in str(fairvis.alternatives(scores(lean=0), **LABELLED))


def test_a_ratio_that_is_mended_by_treating_everyone_worse_is_not_suggested(shared_file):
    columns = ["race", "decile_score", "two_year_recid"]
    frame = pd.read_csv(shared_file("compas-scores-two-years.csv"), usecols=columns)
    choices = {"metric": "false_positive_rate", "reference": {"race": "Caucasian"}}
    result = fairvis.alternatives(frame, protected="race", **choices, **COMPAS)
    at_four, at_five = result.findings[3:5]
    assert at_four.ratio.value < at_five.ratio.value
    assert at_four.value > at_five.value
    assert "No other cut-off clearly" in str(result)


def test_groups_that_are_too_small_give_no_ratio():
    for point in curve(scores(40, digits=1), **SCORED).values():
        assert (point.ratio, point.too_few) == (None, True)


@pytest.mark.parametrize(
    ("choices", "words"),
    [
        ({"threshold": None, "task": "score"}, "needs a yes or no decision"),
        ({"metric": "base_rate"}, "No cut-off changes"),
        ({"metric": "recall"}, "what really happened"),
        ({"attribute": "truth"}, "is not being compared"),
        ({"max_loss": 2}, "max_loss must be"),
        ({"retrain": True}, "No other model was trained"),
        (
            {"score": None, "threshold": None, "prediction": "truth", "positive": 1},
            "nothing to try",
        ),
    ],
)
def test_what_cannot_be_asked_is_refused(choices, words):
    with pytest.raises(fairvis.InputError, match=words):
        fairvis.alternatives(scores(200), **{**SCORED, **choices})


def test_the_command_gives_the_pinned_document(tmp_path, monkeypatch, capsys):
    scores(digits=1).to_csv(path := tmp_path / "scores.csv", index=False)
    flags = "--protected race --score score --threshold 0.5 --metric selection_rate --json"
    monkeypatch.setattr(sys, "argv", ["fairvis", "alternatives", str(path), *flags.split()])
    with pytest.raises(SystemExit, match=r"^0$"):
        main()
    findings = json.loads(capsys.readouterr().out)["findings"]
    (now,) = (each for each in findings if each["details"]["threshold"] == 0.5)
    assert (now["check"], now["slice"], now["details"]["accuracy"]) == (
        "threshold",
        {"race": "B"},
        None,
    )
    assert now["ratio"]["low"] < now["ratio"]["value"] < now["ratio"]["high"] < 1


def test_no_group_is_called_worst_off_where_everyone_gets_the_same_decision():
    scores = {"sex": ["Female"] * 2 + ["Male"] * 2, "score": [1, 2] * 2, "n": [60, 40, 30, 70]}
    roles = {"protected": "sex", "score": "score", "threshold": 2, "count": "n"}
    lines = str(fairvis.alternatives(pd.DataFrame(scores), **roles)).splitlines()
    rows = {line[0]: line for line in lines if line.startswith(("1 ", "2 "))}
    assert "against" not in rows["1"]
    assert "Female (against Male)" in rows["2"]


@pytest.mark.parametrize("is_blank", [False, True])
def test_no_cut_off_clears_a_group_whose_scores_are_mostly_blank(is_blank):
    people = scores(12000, lean=0, digits=1)
    if is_blank:
        people.loc[(people.sex == "Female") & (people.index % 10 < 6), "score"] = None
    result = fairvis.alternatives(people, retrain=False, **{**SCORED, "protected": "sex"})
    assert any(finding.details.unsettled == 0 for finding in result.findings) is not is_blank
    assert ("is blank for" in str(result)) is is_blank


@pytest.mark.parametrize("attribute", [None, "sex"])
def test_the_headline_counts_the_groups_that_an_audit_at_that_cut_off_fails(attribute):
    rng, rows = np.random.default_rng(0), 6000
    sex, race = rng.choice(["F", "M"], rows), rng.choice(["A", "B", "C"], rows)
    score = (rng.random(rows) - 0.15 * (sex == "F") - 0.4 * (race == "C")).round(1)
    frame = pd.DataFrame(
        {"sex": sex, "race": race, "score": score, "y": rng.integers(2, size=rows)}
    )
    roles = {"protected": ["sex", "race"], "score": "score", "label": "y", "label_positive": 1}
    said = str(
        fairvis.alternatives(frame, threshold=0.5, attribute=attribute, retrain=False, **roles)
    )
    best, outside = re.search(r"A cut-off of (\S+) .*, and (\d+) groups would still", said).groups()
    audit = fairvis.audit(frame, threshold=float(best.replace("−", "-")), **roles)
    assert int(outside) == len({each.slice for each in audit.findings if each.verdict == "fail"})


def test_a_lender_reads_of_denials():
    frame = scores(digits=1).dropna()
    roles = {"protected": "race", "score": "score", "threshold": 0.5, "favourable": True}
    words = {"yes": "were approved", "no": "were denied"}
    result = fairvis.alternatives(frame, retrain=False, use_case="lending", words=words, **roles)
    denied = (frame.score < 0.5)[frame.race == "B"].mean()
    assert f"its denial rate is {denied:.0%}" in " ".join(str(result).split())
