"""The two pages of the audit report: that they hold in the PDF, and what their steps name."""

import io
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

from fairvis.api.studies import open_study
from fairvis.documents.kinds import AUDIT, build_report
from fairvis.documents.particulars import Particulars, Signature, sign, signed
from fairvis.governance.gate import run_gate
from fairvis.governance.gate_result import gate_record
from fairvis.governance.history.reopening import dump_run
from fairvis.render import render
from fairvis.study.legitimate import with_legitimate
from fairvis.study.study import EarlierPeriod
from tests.documents.test_audit import POLICY, built, text_of
from tests.making import COUNTED, counts, random_people
from tests.policies import policy_file

CONCLUSION = (
    "The gap for the largest group is real and is not justified by the factors that we allow. "
    "The model is paused for new applications until the vendor has answered our questions, and "
    "the missing decisions are to be recovered from the archive before the next review. "
) * 2
HIRES = {"protected": "sex", "prediction": "hired", "positive": 1, "count": "people"}


def pages_of(document):
    pages = PdfReader(io.BytesIO(render(document, "pdf").content)).pages
    return [" ".join(page.extract_text().split()) for page in pages]


def steps_of(document):
    at = [getattr(block, "text", "") for block in document.blocks].index("What to do next")
    return " ".join(document.blocks[at + 1].items)


def signed_by_both(document, conclusion):
    typed = Signature(
        kind=document.kind, capacity="", position="Group Risk and Compliance", conclusion=conclusion
    )
    names = {"Prepared by": "The senior model risk analyst", "Approved by": "The chief officer"}
    given = [sign(document, replace(typed, capacity=at, name=name)) for at, name in names.items()]
    return signed(document, given)


def hardest(folder):
    """Five attributes with long names, blanks, repeats, factors, and a gate that has shut."""
    people = random_people(1)[["race", "sex", "truth", "decision"]]
    harmed = (people.race == "Black") & (people.sex == "Female") & (people.index % 4 > 0)
    is_blank = (people.sex == "Male") & (people.index % 5 == 0)
    crowded = people.assign(
        decision=people.decision.where(~harmed, 0).mask(is_blank),
        applicant_id=np.arange(len(people)) // 2,
        race=people.race + " or of another long-named heritage",
        religion=np.resize(["No religion or belief stated", "Another religion"], len(people)),
        disability=np.where(people.index % 7 < 2, "Has a long-term condition", "Has none"),
        home_language=np.where(people.index % 11 < 4, "A language other than English", "English"),
        marital_status=np.resize(["Married", "Single", "Single"], len(people)),
        salutation=np.where(people.sex == "Female", "Ms", "Mr"),
        years_in_work=people.index % 17,
    )
    five = '["race", "sex", "religion", "disability", "home_language"]'
    policy = policy_file(folder, POLICY.replace('["race", "sex"]', five))
    passing = open_study(crowded.assign(decision=crowded.truth), {}, policy)
    run = gate_record(run_gate(passing, "a@1"))
    run = replace(run, passed=True, provenance=replace(run.provenance, policy_hash="another"))
    earlier = EarlierPeriod("The first quarter of the financial year 2026", dump_run(run))
    study = with_legitimate(open_study(crowded, {}, policy), ("years_in_work", "salutation"))
    caution = (
        "The policy was changed after a run on the same data on 2026-01-01, which did not pass. "
        "Since then, rule 1's min_ratio went from 0.95 to 0.9 and rule 2's reason was added."
    )
    particulars = Particulars(
        system="Consumer credit scoring and affordability model for unsecured loans, version 2.1",
        organisation="A lender with a long registered name, and its subsidiaries",
        author="Model risk management",
        data_source="Every application for an unsecured loan from January to December 2025.",
    )
    document, _ = build_report(AUDIT, study.with_earlier(earlier), particulars, caution)
    return signed_by_both(document, CONCLUSION)


@pytest.mark.slow
def test_two_pages_hold_the_whole_summary_at_its_fullest(tmp_path):
    first, second, third, *_ = pages_of(hardest(tmp_path))
    for words in (
        *("policy was changed", "treated worse", "not audited", "policy is not met"),
        *("from open to shut", "Outside the limit", "not its absence"),
    ):
        assert words in first
    assert "allowing for" in first + second
    for words in (
        "Resolve what the policy blocks",
        "Fill in the missing",
        "Limits",
        "/s/ The chief",
    ):
        assert words in second
    assert second.count("before the next review") == 4
    assert third.startswith("Appendix")


def test_a_conclusion_too_long_for_page_two_runs_on_and_loses_nothing():
    document = built(AUDIT, counts(Women=(100, 300), Men=(300, 700)), **COUNTED)
    lines = [f"Point {number} of the plan." for number in range(70)]
    text = " ".join(pages_of(signed_by_both(document, "\n".join(lines))))
    assert all(text.count(line) == 2 for line in lines)


def test_a_fair_file_is_given_no_cause_and_no_task():
    document = built(AUDIT, counts(Women=(500, 1000), Men=(500, 1000)), **COUNTED)
    assert steps_of(document).startswith("Repeat the audit")
    summary, appendix = text_of(document).split("## Appendix")
    assert "Why" not in summary
    assert "this summary and its appendix" in summary
    contents = re.findall("^- (.+)", appendix.split("## ")[0], re.MULTILINE)
    assert contents == re.findall("^## (.+)", appendix, re.MULTILINE)


def test_the_steps_name_the_blanks_and_the_groups_that_need_more_people():
    table = counts(Women=(100, 300), Men=(300, 700), Few=(3, 9), Open=(18, 45))
    table.loc[len(table)] = ["Women", None, 120]
    steps = steps_of(built(AUDIT, table, **COUNTED))
    assert "missing decisions or outcomes (120 for “Women”)" in steps
    assert re.search(r"about [\d,]+ more in “Open”", steps)
    assert "Judging “Few” takes at least 30 people" in steps


@pytest.mark.slow
def test_the_steps_name_the_job_and_the_stage_with_the_gap():
    rows = []
    for job, passing in (("Driver", 60), ("Clerk", 200)):
        for sex, k in (("Women", passing), ("Men", 200)):
            rows += [(sex, job, 0, 0, 400 - k), (sex, job, 1, 0, k // 2), (sex, job, 1, 1, k // 2)]
    frame = pd.DataFrame(rows, columns=["sex", "job", "screened", "hired", "people"])
    steps = steps_of(built(AUDIT, frame, None, Particulars(stages=("screened", "hired")), **HIRES))
    assert "job “Driver”" in steps
    assert "30 of 400 in “Women” were hired, against 100 of 400 in “Men”" in steps
    assert "with a sure gap: “screened” (for “Women”)." in steps
    assert "Clerk" not in steps


@pytest.mark.slow
def test_the_steps_name_the_column_that_goes_with_the_gap_and_no_other():
    rng = np.random.default_rng(0)
    is_woman = rng.random(4000) < 0.5
    travels = rng.random(4000) < np.where(is_woman, 0.2, 0.8)
    frame = pd.DataFrame(
        {
            "sex": np.where(is_woman, "Women", "Men"),
            "will_travel": np.where(travels, "often", "seldom"),
            "shoe_colour": rng.choice(["red", "blue"], 4000),
            "hired": (rng.random(4000) < np.where(travels, 0.7, 0.2)).astype(int),
        }
    )
    document = built(AUDIT, frame, **HIRES | {"count": None})
    assert "relies on “will travel”" in steps_of(document)
    assert "shoe" not in text_of(document).split("## Appendix")[0]


@pytest.mark.slow
def test_one_job_with_a_gap_is_on_the_signed_pages_beside_a_pass():
    hired = {(sex, f"Team {n}"): 500 for sex in ("Women", "Men") for n in "ABCDEFGHIJ"}
    hired["Women", "Team C"] = 250
    rows = [(*at, yes, k if yes else 1000 - k) for at, k in hired.items() for yes in (0, 1)]
    frame = pd.DataFrame(rows, columns=["sex", "job", "hired", "people"])
    steps = steps_of(built(AUDIT, frame, **HIRES))
    assert "250 of 1,000 in “Women” were hired, against 500 of 1,000" in steps
    denials = frame.assign(denied=1 - frame.pop("hired"))
    steps = steps_of(built(AUDIT, denials, **HIRES | {"prediction": "denied", "adverse": True}))
    assert "750 of 1,000 in “Women” were denied, against 500 of 1,000" in steps


def test_page_two_counts_no_check_that_the_appendix_leaves_out():
    document = built(AUDIT, counts(Women=(200, 1000), Men=(500, 1000)), **COUNTED)
    assert "base rates" not in text_of(document).lower()
