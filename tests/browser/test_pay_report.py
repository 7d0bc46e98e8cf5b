import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from tests.browser.steps import control, download, enter, go_to, open_sample, press

pytestmark = pytest.mark.slow


def test_a_payroll_leads_to_a_signed_statement_to_publish(page, server):
    open_sample(page, server, "payroll")
    go_to(page, "Reports")
    paper = page.frame_locator(".st-key-report-preview iframe").locator("body")
    expect(paper).to_contain_text("Directive (EU) 2023/970")

    control(page, "pay-law").get_by_text("UK gender pay gap regulations").click()
    page.get_by_text("Public version", exact=True).click()
    expect(paper).to_contain_text("UK gender pay gap report, public version")
    page.get_by_label("What do you conclude?", exact=True).fill("The figures are accurate.")
    enter(page, "sign-0-name", "The finance director")
    press(page, "Sign")
    expect(page.locator(".fv-problem")).to_contain_text("To sign, fill in “Employer”")
    enter(page, "report-organisation", "An employer")
    press(page, "Sign")
    expect(paper).to_contain_text("/s/ The finance director")
    file = download(page, page.get_by_role("button", name="PDF"))
    assert "Median bonus pay" in PdfReader(file).pages[0].extract_text()
