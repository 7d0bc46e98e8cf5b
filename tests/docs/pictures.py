"""The manual's screenshots. `python -m tests.docs.pictures [NAME…]` takes them again."""

import io
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect

from tests.browser import steps
from tests.browser.harness import launch_chromium, open_page, start_dashboard, wait_until_idle
from tests.browser.presenting import SHARED_SCREEN, present
from tests.docs.pages import ROOT
from tests.loan_books import register
from tests.payrolls import payroll

# How many of 1,000 women were hired in each of two quarters, against 600 of 1,000 men.
WOMEN_HIRED = {"CV screener": (590, 300), "Graduate scheme": (300, 595), "Internships": (480, 485)}


def findings(page, url, folder):
    steps.open_sample(page, url, "hiring")


def hiring(page, url, folder):
    steps.open_sample(page, url, "hiring")
    steps.go_to(page, "Reports")
    steps.control(page, "report-kind").get_by_text("New York City bias audit").click()


def explore(page, url, folder):
    steps.open_sample(page, url, "adult")
    steps.go_to(page, "Explore")


def lending(page, url, folder):
    register(underwriting=0.8).to_csv(path := folder / "synthetic-register.csv", index=False)
    steps.upload(page, url, path)
    steps.go_to(page, "Lending")
    steps.press(page, "Allow for")
    expect(page.locator(".fv-lead").first).to_contain_text("After credit factors", timeout=90_000)


def pay(page, url, folder):
    payroll().to_csv(path := folder / "synthetic-payroll.csv", index=False)
    steps.upload(page, url, path)
    steps.go_to(page, "Pay")
    steps.choose(page, "pay-by", "Category")


def meeting(page, url, folder):
    steps.open_sample(page, url, "hiring")
    steps.go_to(page, "Meeting")
    present(page)
    page.keyboard.press("ArrowRight")


def systems(page, url, folder):
    page.goto(f"{url}/systems")
    for at, (name, quarters) in enumerate(WOMEN_HIRED.items()):
        if at:
            steps.press(page, "Add a system")
        page.get_by_label("Name of the system").fill(name)
        steps.press(page, "Add it")
        for number, women in enumerate(quarters):
            if number:
                steps.press(page, f"Open: {name}")
            rows = "Female,Hired\n" * women + "Female,Rejected\n" * (1000 - women)
            rows += "Male,Hired\n" * 600 + "Male,Rejected\n" * 400
            (path := folder / f"{name} {number + 1}.csv").write_text(f"Gender,Decision\n{rows}")
            if not number:
                page.get_by_label("Period", exact=True).fill("2026 Q3")
                page.keyboard.press("Enter")
                wait_until_idle(page)
            steps.drop(page, path, "next-period")
            if not number:
                steps.show_findings(page)
            page.wait_for_url("**/findings*")
            steps.go_to(page, "Systems")


PICTURES = {
    each.__name__: each for each in (findings, hiring, explore, lending, pay, meeting, systems)
}


def take(browser, name):
    """On a server of its own, so that no picture shows another's audit."""
    with (
        tempfile.TemporaryDirectory() as folder,
        start_dashboard() as dashboard,
        open_page(browser) as page,
    ):
        page.set_viewport_size(SHARED_SCREEN)
        PICTURES[name](page, dashboard.url, Path(folder))
        page.mouse.move(0, SHARED_SCREEN["height"] - 1)
        wait_until_idle(page, 1500)
        picture = Image.open(io.BytesIO(page.screenshot()))
    picture.save(ROOT / "docs" / f"{name}.png", optimize=True)


if __name__ == "__main__":
    with launch_chromium() as chromium:
        for chosen in sys.argv[1:] or PICTURES:
            take(chromium, chosen)
