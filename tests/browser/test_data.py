"""The Data page, in Chromium, with files as people really have them."""

import json
import re
import subprocess

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.harness import SCRIPTS, open_page, wait_until_idle
from tests.browser.steps import (
    choose,
    download,
    drop,
    enter,
    go_to,
    press,
    show_findings,
    tidy_up,
    unfold,
)

pytestmark = pytest.mark.slow

STATUSES = ["Hired", "hired ", "Rejected", "Rejected", "Withdrawn"]


def decisions(people=200):
    return pd.DataFrame(
        {
            "Applicant ID": [f"A{i:04}" for i in range(people)],
            "Job": ["Clerk" if i < 100 else "Driver" for i in range(people)],
            "Status": [STATUSES[i % 5] for i in range(people)],
            "Decided on": "2025-06-30",
        }
    )


def demographics(people=200):
    """Under another name for the id. The first five people are missing, and one is there twice."""
    rows = [
        (f"A{i:04}", ["F", "Female", "Male", "Male"][i % 4], f"0{i % 9 + 1}/06/{1960 + i % 40}")
        for i in range(5, people)
    ]
    return pd.DataFrame([*rows, rows[0]], columns=["Candidate no", "Gender", "Date of birth"])


def workbook(path, people=200):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame([["Quarterly report"]]).to_excel(
            book, sheet_name="Decisions", header=False, index=False
        )
        decisions(people).to_excel(book, sheet_name="Decisions", startrow=2, index=False)
        demographics(people).to_excel(book, sheet_name="People", index=False)
    return path


@pytest.fixture
def opened(page, server, tmp_path):
    """Open a table, or the text of a file, on the Data page."""

    def open_(content):
        text = content if isinstance(content, str) else content.to_csv(index=False)
        (tmp_path / "export.csv").write_text(text, encoding="utf-8")
        page.goto(server)
        drop(page, tmp_path / "export.csv")

    return open_


def summary(page):
    return page.locator(".st-key-summary")


def question(page, number):
    return page.locator(f".st-key-question-{number}")


def answer_for_the_workbook(page, server, path):
    page.goto(server)
    drop(page, path)
    choose(page, "reading-question", "Decisions")
    choose(page, "join-sheet", "People")
    expect(summary(page)).to_contain_text("whether the day or the month comes first")
    choose(page, "date-order", "Day first: 03/04 is 3 April")
    press(page, "Merge them")


def test_an_untidy_workbook_is_answered_once_and_serves_next_quarter(page, server, tmp_path):
    answer_for_the_workbook(page, server, workbook(tmp_path / "q1.xlsx"))
    expect(question(page, 4)).to_contain_text("Gender: Female (78) · Male (78) · unknown (4)")
    for words in ("200 people read = 160 analysed + 40", "5 rows (2.5%) had no match", "repeated"):
        expect(summary(page)).to_contain_text(words)

    (tmp_path / "empty.csv").touch()
    drop(page, tmp_path / "empty.csv")
    expect(page.get_by_role("alert")).to_contain_text("The file is empty")
    expect(summary(page)).to_contain_text("160 analysed")

    drop(page, workbook(tmp_path / "q2.xlsx", 300))
    expect(page.get_by_text("your answers were kept")).to_be_visible()
    expect(question(page, 4)).to_contain_text("Gender: Female (118) · Male (118)")
    unfold(page, "Open another file")
    press(page, "Continue")
    go_to(page, "Data")
    expect(summary(page)).to_contain_text("q1.xlsx")


def test_a_second_file_is_joined_and_can_be_taken_away_again(page, opened, tmp_path):
    demographics().to_csv(tmp_path / "people.csv", index=False)
    opened(decisions())
    drop(page, tmp_path / "people.csv", "second")
    choose(page, "date-order", "Month first: 03/04 is March 4")
    expect(question(page, 4)).to_contain_text("Male (78)")

    press(page, "Merge them")
    unfold(page, "Matched by id")
    press(page, "Remove it")
    expect(summary(page)).to_contain_text("Question 4 is still open")
    choose(page, "protected", "Job")
    expect(summary(page)).to_contain_text("160 analysed")


def test_saved_choices_work_in_a_new_session_and_on_the_command_line(
    page, browser, server, tmp_path
):
    path, choices = workbook(tmp_path / "q1.xlsx"), tmp_path / "choices.json"
    answer_for_the_workbook(page, server, path)
    tidy_up(page, "Keep only some rows")
    choose(page, "filter-by", "Job")
    choose(page, "where-Job", "Driver")
    enter(page, "bands-Date-of-birth", "40")
    press(page, "Export")
    only = page.get_by_role("button", name="Download only the choices")
    choices.write_bytes(download(page, only).read_bytes())
    page.keyboard.press("Escape")

    with open_page(browser) as later:
        later.goto(server)
        drop(later, path)
        press(later, "Load choices")
        drop(later, choices, "choices")
        expect(question(later, 4)).to_contain_text("Gender: Female (40) · Male (40)")
        expect(question(later, 4)).to_contain_text("age 40 and over")
    command = [SCRIPTS / "fairvis", "audit", path, "--choices", choices, "--json"]
    result = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
    assert result["rows"]["analysed"] == 80


def test_each_bad_answer_says_what_to_do_and_is_undone(page, opened):
    opened(decisions().assign(Sex=["Female", "Male"] * 100, Site="Leeds"))
    for act, message in (
        (lambda: choose(page, "protected", "Applicant ID"), "looks like an id"),
        (lambda: choose(page, "protected", "Site"), "has only one group"),
        (lambda: choose(page, "decision", "Sex"), "is given two jobs"),
        (lambda: choose(page, "label", "Job"), "Say which values of “Job” mean yes"),
    ):
        act()
        expect(summary(page).get_by_role("alert")).to_contain_text(message)
        expect(page.get_by_role("button", name="Show the findings")).to_be_disabled()
        press(page, "Undo")
        expect(summary(page)).to_contain_text("160 analysed")

    # An answer that is only missing is no mistake.
    page.get_by_label("Remove Hired").click()
    expect(summary(page)).to_contain_text("still open. Say which values of “Status” mean yes")
    expect(summary(page).get_by_role("alert")).to_have_count(0)
    expect(page.get_by_role("button", name="Show the findings")).to_be_disabled()


def test_a_status_moves_between_yes_no_and_left_out(page, opened):
    opened(decisions())
    expect(question(page, 2)).to_contain_text("80 people (50%) were hired")
    page.get_by_label("Remove Withdrawn").click()
    expect(question(page, 2)).to_contain_text("The rest mean no: “Rejected” and “Withdrawn”")
    expect(question(page, 2)).to_contain_text("80 people (40%)")
    choose(page, "positive", "Withdrawn")
    expect(question(page, 2)).to_contain_text("120 people (60%)")


def test_a_value_taken_for_unknown_is_made_a_group_and_named(page, opened):
    opened(decisions().assign(Race=["NA", "White", "White", "Black"] * 50))
    expect(question(page, 4)).to_contain_text("unknown (40)")
    tidy_up(page, "Merge, rename")
    cells = page.locator(".st-key-tool-0 .dvn-scroller")
    # The grid is a canvas, with rows of 35 pixels: the heading, Black, and then NA.
    width, down = cells.bounding_box()["width"], 35 * 2.5
    cells.click(position={"x": width - 8, "y": down})
    wait_until_idle(page)
    page.keyboard.press("Space")
    expect(question(page, 4)).to_contain_text("NA (40)")
    wait_until_idle(page)
    cells.dblclick(position={"x": width * 0.55, "y": down})
    page.locator("#portal textarea").fill("Native American")
    page.keyboard.press("Enter")
    expect(question(page, 4)).to_contain_text("Native American (40)")


def test_ticks_are_folded_and_probabilities_are_marked_as_estimated(page, opened):
    chance = pd.Series([0.9, 0.2, 0.7, 0.1] * 50)
    women = pd.Series([1, 0] * 100)
    opened(
        decisions().assign(
            sex_female=women, sex_male=1 - women, prob_white=chance, prob_black=1 - chance
        )
    )
    expect(question(page, 4)).to_contain_text("sex: Female (80) · Male (80)")
    press(page, "Use them")
    show_findings(page)
    expect(page.locator(".st-key-groups")).to_contain_text("black (estimated)")


def test_pasted_counts_are_read_as_applicants_and_selected(page, server):
    page.goto(server)
    unfold(page, "Or paste cells")
    press(page, "Use these cells")
    expect(page.get_by_role("alert")).to_contain_text("empty")
    page.locator("textarea").fill("Sex\tApplicants\tHired\nFemale\t200\t40\nMale\t300\t120\n")
    press(page, "Use these cells")
    show_findings(page)
    expect(page.locator(".statement")).to_contain_text("(40 of 200) were hired, against 40%")


def test_an_ambiguous_decimal_mark_is_asked_and_an_emptied_cut_off_is_not_zero(page, opened):
    opened("sex\tscore\n" + "".join(f"{'FM'[i % 2]}\t1,{100 + i}\n" for i in range(100)))
    choose(page, "reading-question", "A comma: 1.234,5")
    enter(page, "threshold", "1.175")
    expect(question(page, 2)).to_contain_text("25 people (25%) scored 1.175 or more")
    enter(page, "threshold", "")
    expect(summary(page)).to_contain_text("still open. Give the cut-off")


def test_mortgage_codes_are_labelled_with_no_click(page, server, shared_file):
    page.goto(server)
    drop(page, shared_file("hmda-coded-sample.csv"))
    expect(question(page, 4)).not_to_contain_text("Bands of applicant_race")
    expect(question(page, 4)).to_contain_text(re.compile(r"American \(464\).*White \(3,121\)"))


def test_a_column_that_gives_the_decision_away_can_be_used_anyway(page, opened):
    is_long = [number % 20 > 9 for number in range(400)]
    opened(
        pd.DataFrame(
            {
                "sex": ["F", "M", "M"] * 133 + ["F"],
                "stage": ["long" if each else "short" for each in is_long],
                "hired": [int(each) for each in is_long],
            }
        )
    )
    unfold(page, "What was understood")
    page.get_by_role("tab", name="Left out of clusters").click()
    wait_until_idle(page)
    choose(page, "use-anyway", "stage")
    expect(page.get_by_text("The columns in use are “sex” and “stage”.")).to_be_visible()


def by_sex(**columns):
    return pd.DataFrame({"Sex": ["Female", "Male"] * 200, **columns})


def findings_button(page):
    return page.get_by_role("button", name="Show the findings")


def test_an_open_direction_is_asked_before_any_finding(page, opened):
    opened(by_sex(risk_score=[n % 70 + 30 * (n % 2) for n in range(400)]))
    enter(page, "threshold", "50")
    expect(page.get_by_text("Question 3 is still open")).to_be_visible()
    expect(findings_button(page)).to_be_disabled()
    page.get_by_text("Bad, like being flagged").click()
    wait_until_idle(page)
    expect(summary(page)).to_contain_text("had a risk score of 50 or more, which is bad for them")
    expect(findings_button(page)).to_be_enabled()


def test_blanks_beside_ticks_are_no_until_they_are_left_out(page, opened):
    opened(by_sex(Hired=["yes", "yes", None, "yes", None, None, None, None] * 50))
    expect(page.get_by_text("150 people (38%) were hired, and 250 were not")).to_be_visible()
    choose(page, "leave-out", "(blank)")
    expect(page.get_by_text("verdicts are held back")).to_be_visible()
    press(page, "I have checked")
    expect(page.get_by_text("verdicts are held back")).to_have_count(0)


def test_a_status_that_looks_like_yes_is_asked_about(page, opened):
    opened(by_sex(Decision=["Approved", "Approved", "Aproved", "Denied", "Denied"] * 80))
    expect(page.get_by_text("Question 2 is still open")).to_be_visible()
    press(page, "It means no")
    expect(page.get_by_text("160 people (40%) were approved")).to_be_visible()
    expect(findings_button(page)).to_be_enabled()
