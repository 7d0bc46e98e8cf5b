"""A bad outcome reads as it happened, and a column's name as words. The numbers stay the same."""

from datetime import date

import pandas as pd
import pytest

import fairvis
from fairvis.analyses.groups.sentences import group_phrase
from fairvis.core.blocks import Slide, View
from fairvis.core.slices import Slice
from fairvis.core.text import column_words
from fairvis.data.phrases import value_phrases
from fairvis.documents.meeting.agenda import AgendaItem
from fairvis.documents.meeting.basis import Basis

POLICY = """format = 1
id = "loans.v1"
approver = "Head of Compliance"
[roles]
protected = ["is_black"]
prediction = "deny"
positive = ["yes"]
adverse = true
[[rules]]
metric = "selection_rate"
min_ratio = 0.9
"""


def boston(column="deny", yes="yes", no="no"):
    """Boston's counts: 96 of 339 Black applicants were denied, and 189 of 2,041 others."""
    rows = [("yes", yes, 96), ("yes", no, 243), ("no", yes, 189), ("no", no, 1852)]
    return pd.DataFrame(rows, columns=["is_black", column, "people"])


def read(result):
    return " ".join(str(result).split())


@pytest.mark.parametrize(
    ("column", "values", "roles", "event"),
    [
        ("deny", ("yes", "no"), {"positive": ["yes"], "adverse": True}, "were denied"),
        ("deny", ("yes", "no"), {"positive": ["no"]}, "were denied"),
        ("Outcome", ("Fired", "Kept"), {"positive": ["Fired"]}, "were fired"),
        ("is_high_risk", (1, 0), {"positive": ["1"], "adverse": True}, "were rated high risk"),
        ("deathPenalty", (1, 0), {"positive": ["1"], "adverse": True}, "were sentenced to death"),
        ("Death", (1, 0), {"positive": ["1"], "adverse": True}, "had the outcome “Death”"),
        ("x", ("y", "n"), {"positive": ["y"], "adverse": True}, "had “x” recorded as “y”"),
        ("risk_score", (9, 1), {"threshold": 5, "adverse": True}, "had a risk score of 5 or more"),
    ],
)
def test_a_bad_outcome_reads_as_it_happened(column, values, roles, event):
    decision = {"score" if "threshold" in roles else "prediction": column}
    table = boston(column, *values)
    result = fairvis.audit(table, protected="is_black", count="people", **decision, **roles)
    assert f"(96 of 339) {event}, against 9.3%" in read(result)
    assert "Selection rate" not in read(result)
    assert "91% (" not in read(result).partition("Everyone")[0]
    frame = result.to_frame().query("metric == 'selection_rate'").set_index("group")
    assert frame.loc["is_black yes", ["k", "n"]].tolist() == [243, 339]
    assert frame.loc["is_black yes", "ratio"] == pytest.approx((243 / 339) / (1852 / 2041))


def test_the_ratio_of_the_good_outcome_is_explained_beside_rates_of_the_bad_one():
    roles = {"prediction": "deny", "positive": ["yes"], "adverse": True, "count": "people"}
    said = read(fairvis.audit(boston(), protected="is_black", **roles))
    assert "Ratios compare the share who were not denied: 72% against 91% is 0.79." in said


def test_the_gate_names_what_is_limited_and_tells_who_was_denied(tmp_path):
    (policy := tmp_path / "policy.toml").write_text(POLICY)
    table = boston().loc[lambda rows: rows.index.repeat(rows.people)].reset_index(drop=True)
    said = read(fairvis.gate(table.drop(columns="people"), policy=policy, model_version="loans@1"))
    assert "Share not denied, ratio at least 0.9" in said
    assert "96 of 339" in said
    assert "243 of 339" not in said


def test_death_sentences_are_told_by_the_victims_race(shared_file):
    counts = {"selected": "Death", "not_selected": "NoDeath", "adverse": True}
    result = fairvis.audit(shared_file("real/death-penalty.csv"), protected="Victim", **counts)
    assert "35% of the group with Victim “White” (45 of 130) had the outcome “Death”" in read(
        result
    )
    assert "cleared" not in str(result).splitlines()[0]


def test_a_column_that_says_no_is_not_read_as_its_opposite():
    assert value_phrases("no_default", ["1"], ["0"]).yes == "had no default = 1"


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("priors_count", "priors count"),
        ("priorsCount", "priors count"),
        ("yrs.since.phd", "yrs since phd"),
        ("MARITAL_STATUS", "marital status"),
        ("FICOScore", "FICO score"),
        ("DTI_RATIO", "DTI ratio"),
        *((name, name) for name in ("Job Title", "LSAT", "HbA1c", "M/F", "age.1", "_", "性别")),
    ],
)
def test_a_columns_name_reads_as_words(name, words):
    assert column_words(name) == words


def test_columns_that_would_read_alike_keep_their_spelling_in_a_label():
    assert Slice({"pay_band": "A", "payBand": "B"}).label == "pay_band A · payBand B"


@pytest.mark.parametrize(
    ("group", "phrase"),
    [
        ({"age": "under 25"}, "the group aged under 25"),
        ({"sex": "Male", "age_cat": "Less than 25"}, "the Male group aged less than 25"),
        ({"age_group": "3"}, "the group with age group = 3"),
        ({"vehicle_age": "under 5"}, "the group with vehicle age under 5"),
        ({"afam": "yes"}, "the group with afam “yes”"),
        ({"citizen": "Not a citizen"}, "the “Not a citizen” group"),
        ({"M/F": "F"}, "the Female group"),
        ({"M/F": "M"}, "the Male group"),
    ],
)
def test_a_group_reads_as_a_phrase(group, phrase):
    assert group_phrase(Slice(group)) == phrase


@pytest.mark.parametrize(
    ("topic", "is_same"),
    [
        ("priors count <3: denial rate", True),
        ("priors count <3: share scoring 5 or more", True),
        ("priors count >3: denial rate", False),
        ("priors count <3: false positive rate", False),
    ],
)
def test_an_agenda_item_outlasts_the_rewording_of_its_topic(topic, is_same):
    def slide(topic):
        return Slide(topic=topic, sentence="The same.", view=View(page="findings"))

    basis = Basis(name="loans.csv", hashes=())
    old = AgendaItem(slide=slide("priors_count <3: selection rate"), basis=basis, day=date.min)
    assert old.is_about(slide(topic), basis) is is_same
