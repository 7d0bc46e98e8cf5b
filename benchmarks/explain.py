"""Seconds from a click to its explanation, in a running dashboard.

    python -m benchmarks.explain path/to/fairvis-adult.csv

The file is uploaded and its suggested answers are accepted. Each metric is a new explanation.
"""

import sys
import time
from collections.abc import Callable

from playwright.sync_api import Page

from benchmarks.stage import dashboard_for
from tests.browser.harness import wait_until_idle
from tests.browser.steps import upload

LIMIT_SECONDS = 5
METRICS = ("Share scoring 0.5 or more", "Accuracy", "Base rate", "F1 score")

# Long enough for the server to load its slow libraries, as it does while questions are answered.
_ANSWERING_MS = 10_000


def timed(page: Page, click: Callable[[], None], shown: str) -> float:
    """Until the waterfall is drawn, with these words in it."""
    start = time.perf_counter()
    click()
    page.locator(".st-key-explain-waterfall .main-svg", has_text=shown).first.wait_for()
    seconds = time.perf_counter() - start
    wait_until_idle(page)
    return seconds


def main() -> None:
    with dashboard_for(__doc__) as (page, url, data):
        upload(page, url, data)
        page.wait_for_timeout(_ANSWERING_MS)
        link = page.get_by_test_id("stSidebarNav").get_by_role("link", name="Explain")
        seconds = {"Opening the page": timed(page, link.click, "Unexplained")}
        for metric in METRICS:
            box = page.get_by_role("combobox", name="Metric")
            box.click()
            box.fill(metric)
            seconds[metric] = timed(page, page.get_by_role("option", name=metric).click, metric)
    for name, taken in seconds.items():
        print(f"{name:<18}{taken:5.1f} s")
    if max(seconds.values()) >= LIMIT_SECONDS:
        sys.exit(f"An explanation should take under {LIMIT_SECONDS} s.")


if __name__ == "__main__":
    main()
