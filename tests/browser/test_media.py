import pytest
from playwright.sync_api import expect

from tests.browser.access import faults
from tests.browser.steps import go_to, press

pytestmark = pytest.mark.slow


def test_the_synthetic_faces_lead_to_a_finding_its_examples_and_the_usual_pages(page, server):
    page.goto(server)
    page.get_by_role("link", name="Test a model of images or speech").click()
    press(page, "Try it on synthetic faces")
    expect(page.get_by_text("“Darker skin” loses more than")).to_be_in_viewport(timeout=60_000)
    expect(page.get_by_text("▲ Loses more").first).to_be_in_viewport()
    expect(page.get_by_role("img", name="After: ")).to_have_count(3)
    assert faults.of_every_kind(page) == []
    go_to(page, "Findings")
    expect(page.get_by_text("This page is about the unchanged files.")).to_be_in_viewport()
    go_to(page, "Images and speech")
    expect(page.get_by_role("img", name="After: ")).to_have_count(3)
