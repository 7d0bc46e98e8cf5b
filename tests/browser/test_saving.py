"""An audit is saved in one browser, and opened on another server."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.harness import open_page
from tests.browser.steps import download, drop, go_to, press, upload

pytestmark = pytest.mark.slow

FINDING = "30% of the woman group (60 of 200)"


@pytest.fixture
def table(tmp_path):
    """Synthetic."""
    rows = [
        (sex, "Hired" if n < hired else "Rejected")
        for sex, hired in (("man", 120), ("woman", 60))
        for n in range(200)
    ]
    pd.DataFrame(rows, columns=["sex", "decision"]).to_csv(
        path := tmp_path / "jobs.csv", index=False
    )
    return path


def save(page, way, folder):
    press(page, "Save this audit")
    dialog = page.get_by_role("dialog")
    dialog.get_by_text(f"{way.capitalize()} the rows", exact=True).click()
    path = download(page, dialog.get_by_role("button", name=f"Download {way} the rows"))
    page.keyboard.press("Escape")
    expect(dialog).to_have_count(0)
    return path.replace(folder / f"{way}.fairvis")


def test_a_colleague_opens_it_with_or_without_its_rows(
    page, server, browser, cold_server, table, tmp_path
):
    upload(page, server, table)
    go_to(page, "Reports")
    page.get_by_label("Prepared by").first.fill("Compliance <b>team</b>")
    page.keyboard.press("Enter")
    expect(page.frame_locator("iframe").get_by_text("Compliance <b>team</b>").first).to_be_visible()
    bare, whole = (save(page, way, tmp_path) for way in ("without", "with"))

    with open_page(browser) as colleague:
        colleague.goto(cold_server)
        drop(colleague, bare)
        expect(colleague.get_by_text("the audit of jobs.csv, without its rows")).to_be_visible()
        go_to(colleague, "Findings")
        expect(colleague.get_by_text("This audit came without its rows")).to_be_visible()
        colleague.reload()
        go_to(colleague, "Reports")
        paper = colleague.frame_locator("iframe")
        expect(paper.get_by_text(FINDING).first).to_be_visible()
        expect(paper.get_by_text("Compliance <b>team</b>").first).to_be_visible()
        pdf = download(colleague, colleague.get_by_role("button", name="PDF"))
        assert pdf.read_bytes().startswith(b"%PDF")

        go_to(colleague, "Data")
        (other := tmp_path / "other.csv").write_text(table.read_text() + "man,Hired\n")
        zone = colleague.locator('[class*="st-key-audited-data-"] input[type=file]')
        zone.set_input_files(other)
        expect(colleague.get_by_role("alert").filter(has_text="not the data of")).to_be_visible()
        zone.set_input_files(table)
        expect(colleague.get_by_text("Every result is worked out afresh")).to_be_visible()
        press(colleague, "Close this audit")
        expect(colleague.get_by_text("are lost, unless you save it first")).to_be_visible()
        press(colleague, "Close it")
        expect(colleague.get_by_role("heading", name="Or try a sample")).to_be_visible()

        drop(colleague, whole)
        go_to(colleague, "Findings")
        expect(colleague.get_by_text(FINDING).first).to_be_visible()
