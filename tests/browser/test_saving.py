"""Work is saved as she goes, and an export opens on another server."""

import time

import pandas as pd
import pytest
from playwright.sync_api import expect

from fairvis.governance.history import open_history
from tests.browser.harness import open_page, start_dashboard, wait_until_idle
from tests.browser.steps import control, download, drop, enter, go_to, press, upload

pytestmark = pytest.mark.slow

FINDING = "30% of women (60 of 200)"


@pytest.fixture
def table(tmp_path):
    """Synthetic."""
    rows = [
        (f"{sex}-{n}@example.org", sex, "Hired" if n < hired else "Rejected")
        for sex, hired in (("man", 120), ("woman", 60))
        for n in range(200)
    ]
    pd.DataFrame(rows, columns=["email", "sex", "decision"]).to_csv(
        path := tmp_path / "jobs.csv", index=False
    )
    return path


def save(page, way, folder):
    press(page, "Export")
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
        expect(colleague.get_by_text("Saved result of")).to_be_visible()
        colleague.reload()
        go_to(colleague, "Reports")
        paper = colleague.frame_locator("iframe")
        expect(paper.get_by_text(FINDING).filter(visible=True).first).to_be_visible()
        expect(paper.get_by_text("Compliance <b>team</b>").first).to_be_visible()
        pdf = download(colleague, colleague.get_by_role("button", name="PDF"))
        assert pdf.read_bytes().startswith(b"%PDF")

        go_to(colleague, "Data")
        (other := tmp_path / "other.csv").write_text(
            table.read_text() + "new@example.org,man,Hired\n"
        )
        zone = colleague.locator('[class*="st-key-audited-data-"] input[type=file]')
        zone.set_input_files(other)
        expect(colleague.get_by_role("alert").filter(has_text="not the data of")).to_be_visible()
        wait_until_idle(colleague)
        zone.set_input_files(table)
        expect(colleague.get_by_text("Every result is worked out afresh")).to_be_visible()
        press(colleague, "Close this audit")
        expect(colleague.get_by_role("heading", name="Or try a sample")).to_be_visible()

        drop(colleague, whole)
        go_to(colleague, "Findings")
        expect(colleague.get_by_text(FINDING).first).to_be_visible()


def test_work_survives_a_refresh_two_tabs_a_new_browser_and_a_kill(
    browser, table, tmp_path, monkeypatch
):
    monkeypatch.setenv("FAIRVIS_HISTORY", str(database := tmp_path / "runs.sqlite"))
    store = open_history().audit_store()

    def write(page, label, words):
        page.get_by_label(label).first.fill(words)
        page.keyboard.press("Enter")
        wait_until_idle(page)

    with start_dashboard() as first, open_page(browser) as page:
        page.goto(first.url)
        drop(page, table)
        enter(page, "audit-name", "Warehouse hiring")
        press(page, "findings")
        go_to(page, "Reports")
        write(page, "Prepared by", "Compliance")

        (same := page.context.new_page()).goto(page.url)
        write(same, "Organisation", "A synthetic employer")
        page.evaluate("dispatchEvent(new Event('focus'))")
        expect(page.get_by_label("Organisation").first).to_have_value("A synthetic employer")
        go_to(same, "Data")
        press(same, "Close this audit")
        press(same, "Open Berkeley")
        page.reload()
        expect(page.get_by_label("Prepared by").first).to_have_value("Compliance")
        expect(page.get_by_label("Organisation").first).to_have_value("A synthetic employer")

        (audit,) = (each.id for each in store.audits() if each.name == "Warehouse hiring")
        deadline = time.monotonic() + 60
        while not {"run", "last made"} <= store.parts(audit).keys():
            assert time.monotonic() < deadline
            time.sleep(0.2)
        write(page, "Prepared by", "Compliance and Legal")
        first.process.kill()
        assert "Traceback" not in first.output()
    assert b"@example.org" not in database.read_bytes()

    with start_dashboard() as second, open_page(browser) as page:
        page.goto(second.url)
        expect(control(page, f"audit-{audit}")).to_contain_text("woman")
        control(page, f"continue-{audit}").get_by_role("button").click()
        expect(page.get_by_text("Saved result of")).to_be_visible()
        expect(page.get_by_text(FINDING).first).to_be_visible()
        go_to(page, "Data")
        drop(page, table, "audited-data")
        go_to(page, "Reports")
        expect(page.get_by_label("Prepared by").first).to_have_value("Compliance and Legal")
        assert "Traceback" not in second.output()
