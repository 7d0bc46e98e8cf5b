"""An HR officer takes an untidy payroll workbook to a signed report and a budget."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser import steps
from tests.browser.access import faults
from tests.browser.harness import wait_until_idle
from tests.payrolls import hourly_pay, payroll, untidy_workbook

pytestmark = pytest.mark.slow


def test_a_payroll_workbook_reaches_a_signed_report_and_a_budget(page, server, tmp_path):
    staff = payroll()
    means = hourly_pay(staff).groupby(staff["Gender"]).mean()
    gap = f"{1 - means['F'] / means['M']:.1%}"
    page.set_viewport_size({"width": 1280, "height": 720})
    page.goto(server)
    wait_until_idle(page)
    navigation = page.get_by_test_id("stSidebarNav")
    expect(navigation.get_by_role("link", name="Pay", exact=True)).to_have_count(0)
    steps.drop(page, untidy_workbook(tmp_path / "payroll.xlsx", staff))
    steps.show_findings(page)
    expect(page.locator(".st-key-groups")).to_contain_text("Gap to reference, in £")
    steps.go_to(page, "Pay")
    law = steps.control(page, "pay-law")
    expect(law.get_by_role("radio", name="UK gender pay gap regulations")).to_be_checked()
    expect(page.get_by_text("This report is not complete")).to_be_visible()
    steps.press(page, "Leave out “Overtime”")
    expect(page.get_by_text("This report is not complete")).to_have_count(0)
    law.get_by_text("EU pay transparency directive").click()
    steps.press(page, "Count “Overtime”")
    expect(page.locator(".fv-lead").first).to_contain_text(gap)
    steps.choose(page, "pay-by", "Category")
    expect(page.get_by_role("row", name="Lower").last).to_be_in_viewport()

    for factor in ("Grade", "Years of service"):
        steps.choose(page, "factors", factor)
    expect(page.get_by_text("Closing the gap costs")).to_have_count(2)
    steps.enter(page, "raises-budget", "50000")
    expect(page.get_by_text("£50,000 a year gives raises")).to_be_visible()
    page.get_by_text("Show the list here").click()
    wait_until_idle(page)
    button = page.get_by_role("button", name="Download the list for Excel")
    listed = pd.read_excel(steps.download(page, button), engine="openpyxl")
    assert listed["Raise"].sum() == pytest.approx(50_000, abs=1e-6)
    pay = staff.set_index("Employee no").loc[listed["Employee no"], "Total gross"]
    assert listed["Pay"].tolist() == pytest.approx(pay.tolist())
    found = [*faults.of_layout(page), *faults.axe(page), *faults.by_keyboard(page)]

    page.reload()
    expect(page.get_by_text("£50,000 a year gives raises")).to_be_visible()
    steps.press(page, "Write and sign the pay gap report")
    paper = page.frame_locator(".st-key-paper iframe").locator("body")
    expect(paper).to_contain_text(gap)
    expect(page.get_by_role("heading", name="Reports", exact=True)).to_be_in_viewport()
    expect(paper).to_contain_text("£50,000 a year gives raises")
    expect(paper).not_to_contain_text(listed["Employee no"][0])
    steps.enter(page, "report-organisation", "An employer")
    conclusion = page.get_by_role("textbox", name="What do you conclude?")
    conclusion.fill("We will close the gaps in Engineering and Sales.")
    conclusion.blur()
    wait_until_idle(page)
    steps.enter(page, "sign-0-name", "Head of People")
    page.locator(".st-key-sign-0-sign button").click()
    expect(page.get_by_text("Signed copies")).to_be_visible()
    expect(paper).to_contain_text("Head of People")
    assert found == []
