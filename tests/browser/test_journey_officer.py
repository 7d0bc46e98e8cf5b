"""A compliance officer takes an untidy workbook and a survey to signed reports, in Chromium."""

import pandas as pd
import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from tests.browser.harness import wait_until_idle
from tests.browser.hiring_files import write_hiring_files
from tests.browser.presenting import add_to_agenda
from tests.browser.steps import (
    choose,
    control,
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

BLACK, NATIVE = "Black or African American", "Native American or Alaska Native"
CITY_SEXES = {"f": "Female", "female": "Female", "m": "Male", "male": "Male"}
CITY_RACES = {
    "white": "White",
    "caucasian": "White",
    "black": BLACK,
    "black or african american": BLACK,
    "hispanic or latino": "Hispanic or Latino",
    "hispanic/latino": "Hispanic or Latino",
    "asian": "Asian",
    "two or more races": "Two or more races",
    "american indian or alaska native": NATIVE,
}
PARTICULARS = {
    "organisation": "Example Logistics",
    "system": "CV screener 2.1",
    "author": "The audit firm",
    "audit_date": "1 December 2025",
    "first_used": "2 January 2025",
}
CONCLUSION = "Black applicants advance less often. The screen is to be reviewed by March."


def applicants(workbook, survey):
    """Those who got a decision, once each, in the city's categories: by pandas alone."""

    def tidy(column):
        return column.str.strip().str.lower()

    rows = pd.read_excel(workbook, "Applications", header=3, skipfooter=1, engine="openpyxl")
    rows["Candidate No."] = rows["Applicant ID"].astype(int)
    rows = rows.drop_duplicates("Candidate No.").merge(pd.read_csv(survey), how="left")
    rows = rows[tidy(rows["Screen result"]).isin(["advanced", "rejected"])]
    return rows.assign(
        selected=tidy(rows["Screen result"]) == "advanced",
        sex=tidy(rows["Gender"]).map(CITY_SEXES),
        race=tidy(rows["Race/Ethnicity"]).map(CITY_RACES),
    )


def city_lines(people, by):
    """A table's rows and its count of unknowns, with no ratio for a category under 2%."""
    table = people.groupby(by).selected.agg(n="size", k="sum", rate="mean")
    is_counted = table.n >= 0.02 * len(people)
    for row in table.itertuples():
        name = row.Index if len(by) == 1 else " · ".join(row.Index)
        ratio = row.rate / table.rate[is_counted].max()
        shown = f"{ratio:.3f}" if is_counted[row.Index] else "Under 2%"
        yield f"{name} {row.n:,} {row.k:,} {row.rate:.1%} {shown}"
    yield f"Not included: {len(people) - table.n.sum():,} people"


def write(page, key, words):
    box = control(page, key).locator("textarea")
    box.fill(words)
    box.blur()
    wait_until_idle(page)


def choose_report(page, title):
    kind = control(page, "report-kind").get_by_text(title, exact=True)
    if not kind.count():
        press(page, "Other reports")
    kind.click()
    wait_until_idle(page)


def sign(page):
    page.locator(".st-key-sign-1-sign button").click()
    expect(page.locator(".fv-lead")).to_contain_text("The report is signed off")
    wait_until_idle(page)


def pdf_text(page):
    file = download(page, page.locator(".st-key-download-report-pdf button"))
    return " ".join(" ".join(each.extract_text() for each in PdfReader(file).pages).split())


def test_from_an_untidy_workbook_to_signed_reports(page, server, tmp_path):
    workbook, survey = write_hiring_files(tmp_path)
    people = applicants(workbook, survey)
    black = people[people.race == BLACK]
    black_count = f"{black.selected.sum()} of {len(black)}"
    summary = page.locator(".st-key-summary")

    page.goto(server)
    drop(page, workbook)
    expect(summary).to_contain_text("Question 4 is still open")
    drop(page, survey, "second")
    for offer in ("Yes, merge them", "Keep the first"):
        press(page, offer)
    expect(summary).to_contain_text(f"{len(people):,} analysed")
    show_findings(page)
    expect(page.locator(".st-key-answer")).to_contain_text(black_count)

    go_to(page, "Reports")
    # The workbook is taken for hiring, so the city's report is offered at once.
    expect(control(page, "report-kind")).to_contain_text("New York City bias audit")
    choose_report(page, "New York City bias audit")
    paper = page.frame_locator(".st-key-report-preview iframe").locator("body")
    native = (people.race == NATIVE).sum()
    expect(paper).to_contain_text(f"every ratio rests on the rate of {native} people")
    for name, words in PARTICULARS.items():
        enter(page, f"report-{name}", words)
    write(page, "report-data_source", "Our own records, January to October 2025.")

    unfold(page, "For the employer")
    write(page, "sign-1-conclusion", CONCLUSION)
    enter(page, "sign-1-name", "The Officer")
    enter(page, "sign-1-position", "Head of Compliance")
    sign(page)
    write(page, "report-exclude_small", "Too few for a steady rate.")
    expect(page.locator(".fv-warning")).to_contain_text("changed since it was signed")
    expect(paper).not_to_contain_text("The Officer")
    sign(page)

    published = pdf_text(page)
    for by in (["sex"], ["race"], ["sex", "race"]):
        for line in city_lines(people, by):
            assert line in published
    for words in (*PARTICULARS.values(), CONCLUSION, "Head of Compliance /s/ The Officer"):
        assert words in published
    for words in ("Still to be filled in", "birth dates"):
        assert words not in published

    choose_report(page, "Audit report")
    unfold(page, "Notes, and another title")
    write(page, "report-notes", "About this export only.")
    unfold(page, "Approved by")
    write(page, "sign-1-conclusion", "Approved until the review.")
    # Straight from the field to the button, without Enter.
    control(page, "sign-1-name").locator("input").fill("The Officer")
    sign(page)
    audit = pdf_text(page)
    for words in (black_count, "Signed off by The Officer", "Approved until the review."):
        assert words in audit
    assert CONCLUSION not in audit


def test_what_was_said_of_one_file_does_not_pass_to_the_next(page, server, tmp_path):
    for name, column in (("first.csv", "Decision"), ("other.csv", "Outcome")):
        rows = {"Sex": ["Female", "Male"] * 60, column: ["Hired", "Rejected", "Rejected"] * 40}
        pd.DataFrame(rows).to_csv(tmp_path / name, index=False)
    (tmp_path / "empty.csv").touch()
    paper = page.frame_locator(".st-key-report-preview iframe").locator("body")

    page.goto(server)
    drop(page, tmp_path / "first.csv")
    go_to(page, "Reports")
    choose_report(page, "New York City bias audit")
    enter(page, "report-organisation", "Example Logistics")
    write(page, "report-data_source", "The first quarter")
    enter(page, "report-author", "Outside Auditor")
    choose_report(page, "Audit report")
    expect(paper).not_to_contain_text("Outside Auditor")
    unfold(page, "Notes, and another title")
    write(page, "report-notes", "Counsel is worried")
    expect(paper).to_contain_text("Counsel is worried")
    choose_report(page, "New York City bias audit")
    expect(paper).to_contain_text("Outside Auditor")
    expect(paper).not_to_contain_text("Counsel is worried")
    go_to(page, "Findings")
    add_to_agenda(page, "Drop this vendor")

    go_to(page, "Data")
    unfold(page, "Open another file")
    drop(page, tmp_path / "empty.csv")
    drop(page, tmp_path / "other.csv")
    go_to(page, "Reports")
    choose_report(page, "New York City bias audit")
    expect(paper).to_contain_text("Still to be filled in")
    expect(paper).not_to_contain_text("Example Logistics")
    press(page, "Copy the names from the last file")
    expect(paper).to_contain_text("Example Logistics")
    expect(paper).not_to_contain_text("The first quarter")
    choose_report(page, "Audit report")
    expect(paper).to_contain_text("other.csv")
    for words in ("Counsel is worried", "Drop this vendor"):
        expect(paper).not_to_contain_text(words)

    go_to(page, "Data")
    unfold(page, "Open another file")
    press(page, "Continue")
    go_to(page, "Reports")
    choose_report(page, "Audit report")
    for words in ("Counsel is worried", "Drop this vendor"):
        expect(paper).to_contain_text(words)


def test_a_misread_text_file_is_put_right_on_the_page(page, server, tmp_path):
    lines = [f"{'ÅÉ'[n % 2]}a|{['Hired', 'Rejected'][n % 3 > 0]}" for n in range(120)]
    (path := tmp_path / "old.csv").write_bytes(
        "\n".join(["Race|Decision", *lines]).encode("cp1252")
    )
    summary, groups = page.locator(".st-key-summary"), page.locator(".st-key-question-4")

    page.goto(server)
    drop(page, path)
    tidy_up(page, "separator or encoding")
    choose(page, "reading-encoding", "Cyrillic")
    expect(groups).to_contain_text(f"{'Åa'.encode('cp1252').decode('cp1251')} (60)")
    choose(page, "reading-encoding", "UTF-8")
    expect(page.locator(".fv-info")).to_contain_text("Choose another encoding")
    choose(page, "reading-question", "Western European (Windows)")
    expect(groups).to_contain_text("Åa (60)")
    expect(summary).to_contain_text("120 analysed")
