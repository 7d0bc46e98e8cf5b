from itertools import takewhile

import pytest

import fairvis
from fairvis.api.studies import open_study
from fairvis.core.blocks import Facts, Heading, IntervalChart, Statement, Table, Tiles
from fairvis.core.errors import InputError
from fairvis.data.samples import SAMPLES
from fairvis.documents.kinds import ADVERSE_IMPACT, AUDIT, MODEL_CARD, build_report
from fairvis.documents.particulars import Particulars
from fairvis.documents.sections import APPENDIX
from fairvis.render import render
from tests.making import COUNTED, RANDOM, counts, random_people
from tests.policies import policy_file

POLICY = """
format = 1
id = "credit.v2"
approver = "Head of Compliance"
lawful_basis = "Consent"
[roles]
protected = ["race", "sex"]
prediction = "decision"
positive = ["1"]
label = "truth"
label_positive = ["1"]
[sources]
race = "application form"
[estimated]
sex = "from first names"
[[rules]]
metric = "selection_rate"
min_ratio = 0.9
[[rules]]
metric = "false_negative_rate"
max_gap = 0.05
"""


@pytest.fixture(scope="module")
def people():
    """Black women are mostly turned down."""
    frame = random_people(1)[["race", "sex", "truth", "decision"]]
    harmed = (frame.race == "Black") & (frame.sex == "Female") & (frame.index % 4 > 0)
    return frame.assign(decision=frame.decision.where(~harmed, 0))


@pytest.fixture
def policy(tmp_path):
    (tmp_path / "policy.toml").write_text(POLICY)
    return tmp_path / "policy.toml"


def built(kind, frame, policy=None, particulars=None, **choices):
    return build_report(kind, open_study(frame, choices, policy), particulars or Particulars())[0]


def text_of(document):
    return render(document, "md").content.decode()


def appendix_of(document):
    return document.blocks[document.blocks.index(APPENDIX) :]


def of_type(document, kind):
    return [block for block in document.blocks if isinstance(block, kind)]


@pytest.mark.parametrize("has_policy", [False, True])
def test_the_charts_hold_the_audit_s_own_numbers_and_verdicts(people, policy, has_policy):
    choices = {"policy": policy} if has_policy else RANDOM
    document, result = built(AUDIT, people, **choices), fairvis.audit(people, **choices)
    results = takewhile(lambda block: block != Heading("The policy"), appendix_of(document))
    drawn = {
        (chart.title.split(" by ")[0], row.label): (row.cells[0].value, row.estimate, row.verdict)
        for chart in results
        if isinstance(chart, IntervalChart) and chart.title != "Amplification"
        for row in chart.rows
    }
    ruled = {"selection_rate": "ratio", "false_negative_rate": "gap"}
    assert drawn == {
        (f.metric.replace("_", " ").capitalize(), f.slice.label): (
            f.value,
            getattr(f, ruled[f.metric]),
            f.verdict,
        )
        for f in result.findings
        if f.slice and f.metric in ruled
    }
    picture = of_type(document, IntervalChart)[0]
    failing = {f.slice for f in result.findings if f.verdict == "fail"}
    assert picture.key[0].words == f"{len(failing)} outside the limit"
    opening = takewhile(
        lambda block: getattr(block, "style", "") in ("lead", "body"), document.blocks
    )
    assert " ".join(block.text for block in opening) == repr(result).splitlines()[0]
    (table,) = document.workbook_tables
    assert [row[7].value for row in table.rows] == [f.value for f in result.findings]


def test_the_report_gives_the_policy_and_what_it_lacks(people, policy):
    text = text_of(built(AUDIT, people, policy))
    for words in ("credit.v2", "Head of Compliance", "Rule 1 gives no reason", "sha256:"):
        assert words in text


def test_even_decisions_raise_no_alarm_and_earn_no_praise():
    document = built(AUDIT, counts(Women=(500, 1000), Men=(500, 1000)), **COUNTED)
    text = text_of(document).lower()
    assert not of_type(document, Statement)
    assert "no gap to explain" in text
    assert not {"fair", "unbiased", "compliant"} & set(text.replace(".", " ").split())


def test_a_report_says_what_it_could_not_do(monkeypatch):
    def refuse(*_):
        raise InputError("There are too many slices.")

    monkeypatch.setattr("fairvis.analyses.hidden_groups.analysis.search_hidden", refuse)
    table = counts(Women=(20, 300), Men=(300, 700), Other=(2, 7))
    text = text_of(built(AUDIT, table, None, Particulars(notes="Seen by the board"), **COUNTED))
    for words in ("did not run. There are too many", "no usable columns", "Other", "by the board"):
        assert words in text


def test_a_hidden_group_reaches_page_one():
    frame = random_people(0, 6000)[["race", "sex", "region", "decision"]]
    inside = (frame.race == "Black") & (frame.sex == "Male") & (frame.region == "West")
    frame.loc[inside, "decision"] = 0
    roles = {"protected": ["race", "sex", "region"], "prediction": "decision", "positive": 1}
    document = built(AUDIT, frame, **roles)
    first_page = takewhile(lambda block: not isinstance(block, Heading), document.blocks)
    *_, last = (block for block in first_page if isinstance(block, Statement))
    assert f"Black · Male · West group (0 of {inside.sum()})" in last.text


@pytest.mark.slow
def test_berkeley_s_gap_is_put_down_to_the_departments():
    roles = {"protected": "sex", "prediction": "decision", "positive": "Admitted"}
    document = built(AUDIT, "sample_data/berkeley.csv", count="applicants", **roles)
    (parts,) = (chart for chart in of_type(document, IntervalChart) if chart.as_bars)
    *shares, whole = (row.estimate.value for row in parts.rows)
    assert parts.rows[0].label == "department"
    assert sum(shares) == pytest.approx(whole) == pytest.approx(557 / 1835 - 1198 / 2691)


def test_the_model_card_s_tables_agree_with_pandas(people):
    frame = people.assign(
        note=[None] * 30 + ["a", "b"] * 1485, race=people.race.mask(people.index < 5)
    )
    tables = {t.title: t for t in of_type(built(MODEL_CARD, frame, **RANDOM), Table)}
    by_race = tables["By race"]
    column = [each.title for each in by_race.columns].index("Accuracy")
    expected = (frame.truth == frame.decision).groupby(frame.race).mean().to_dict()
    assert {row[0]: row[column].value for row in by_race.rows} == pytest.approx(expected)
    assert {row[0]: row[1].value for row in tables["People by race"].rows} == (
        frame.race.fillna("Unknown").value_counts().to_dict()
    )
    blanks = {row[0]: row[2].value for row in tables["Each column's part in this evaluation"].rows}
    assert blanks == frame.isna().sum().to_dict()


def test_the_model_card_marks_what_is_still_to_be_given(people, policy):
    document = built(MODEL_CARD, people, policy, Particulars(purpose="Ranking loans"))
    facts = dict(item for block in of_type(document, Facts) for item in block.items)
    assert facts["Intended use"] == "Ranking loans"
    assert facts["Source of race"] == "application form"
    assert facts["Lawful basis for sensitive data"] == "Consent"
    assert facts["How sex was estimated"] == "from first names"
    assert facts["Source of sex"] is facts["Owner"] is None
    assert "Still to be filled in" in text_of(document)


@pytest.mark.slow
def test_a_group_that_fails_only_the_policy_s_search_leads_the_summary(tmp_path):
    hiring = SAMPLES["hiring"].path
    written = hiring.with_name("hiring-policy.toml").read_text(encoding="utf-8")
    search = '[[rules]]\ncheck = "search"\nmetric = "selection_rate"\nmin_ratio = 0.8\n'
    policy = policy_file(tmp_path, f"{written}depth = 1\n{search}")
    card = built(MODEL_CARD, hiring, policy)
    assert "1 group is treated worse than the limits allow: “Women · Black”" in text_of(card)
    assert "143 of 513" in of_type(card, Statement)[0].text
    assert [count for _, count in of_type(card, Tiles)[0].counts] == [1, 2, 4, 1]
    assert "143 of 513" in of_type(built(ADVERSE_IMPACT, hiring, policy), Statement)[0].text
    public = built(AUDIT, hiring, policy, Particulars(public=True))
    assert "The policy has more rules than those shown" in text_of(public)
    assert "The gate applies them all" in repr(fairvis.audit(hiring, policy=policy))
