"""Seconds from a click on the Data and Findings pages to its result, in a running dashboard.

    python -m benchmarks.findings path/to/fairvis-adult.csv

The file is uploaded and some of its suggested answers are changed. Findings and the ranking are
both timed from "Show the findings", with the work that the last answer caused added to each.
"""

import sys
import time
from collections.abc import Callable

from playwright.sync_api import Locator, Page

from benchmarks.stage import dashboard_for
from tests.browser.harness import wait_until_idle
from tests.browser.steps import control, drop, offer, press

FINDINGS, RANKING = "Findings, from the last answer", "The ranking, from the last answer"
LIMIT_SECONDS = {FINDINGS: 2, RANKING: 3}
CLICK_LIMIT_SECONDS = 1

# Long enough for the server to load its slow libraries, as it does while questions are answered.
_ANSWERING_MS = 10_000

# Playwright's own waiting backs off to half a second between looks, too coarse to time with.
_SHOWS = """
([key, words]) => {
  const block = document.querySelector(`.st-key-${key}`);
  if (!block) return false;
  const roots = [block, ...[...block.querySelectorAll("*")].map((each) => each.shadowRoot)];
  return roots.some((root) => root?.textContent.includes(words));
}
"""


def until(page: Page, start: float, key: str, words: str) -> float:
    page.wait_for_function(_SHOWS, arg=[key, words], polling=20)
    return time.perf_counter() - start


def timed(page: Page, click: Callable[[], None], key: str, words: str) -> float:
    """Until the block with this key holds these words, which it must not hold before."""
    if page.evaluate(_SHOWS, [key, words]):
        sys.exit(f"“{words}” shows before the click, so it cannot be timed.")
    start = time.perf_counter()
    click()
    seconds = until(page, start, key, words)
    wait_until_idle(page)
    return seconds


def typed(page: Page, key: str, text: str) -> Callable[[], None]:
    box = control(page, key).locator("input")
    box.fill(text)
    return lambda: box.press("Enter")


def in_view(locator: Locator) -> Callable[[], None]:
    locator.scroll_into_view_if_needed()
    return locator.click


def on_data(page: Page) -> dict[str, float]:
    undo = page.get_by_role("button", name="Undo")
    page.locator("summary", has_text="Tidy up").click()
    editor = page.locator(".st-key-tool-0 summary")
    return {
        "Changing the cut-off": timed(page, typed(page, "threshold", "0.6"), "summary", "0.6 or"),
        "Undo": timed(page, undo.click, "summary", "0.5 or"),
        "Opening a tidying tool": timed(page, in_view(editor), "tool-0", "Type a new name"),
    }


def to_findings(page: Page) -> dict[str, float]:
    answer = timed(page, typed(page, "bands-age", "30, 50"), "question-4", "30 to 49")
    start = time.perf_counter()
    page.get_by_role("button", name="Show the findings").click()
    seconds = {
        "Changing the bands": answer,
        FINDINGS: answer + until(page, start, "groups", "30 to 49"),
        RANKING: answer + until(page, start, "elsewhere", "Explore all"),
    }
    wait_until_idle(page)
    return seconds


def on_findings(page: Page) -> dict[str, float]:
    metric = offer(page, "findings-metric", "Share scoring 0.5 or more")
    seconds = {"Changing the metric": timed(page, metric.click, "groups", "atio to reference")}
    fold = in_view(page.locator(".st-key-every-metric summary"))
    seconds["Every metric and criterion"] = timed(page, fold, "every-metric", "Where it fits")
    page.locator(".st-key-every-metric summary").first.click()
    press(page, "and limits")
    reference = offer(page, "setting-reference", "Everyone else")
    seconds["Changing the reference"] = timed(page, reference.click, "groups", "to everyone else")
    least = typed(page, "setting-min_ratio", "0.7")
    seconds["Changing a limit"] = timed(page, least, "groups", "limit 0.7")
    return seconds


def main() -> None:
    with dashboard_for(__doc__) as (page, url, data):
        page.goto(url)
        drop(page, data)
        page.wait_for_timeout(_ANSWERING_MS)
        seconds = on_data(page) | to_findings(page) | on_findings(page)
    limits = {name: LIMIT_SECONDS.get(name, CLICK_LIMIT_SECONDS) for name in seconds}
    for name, taken in seconds.items():
        print(f"{name:<35}{taken:5.2f} s   limit {limits[name]} s")
    if slow := [name for name, taken in seconds.items() if taken >= limits[name]]:
        sys.exit(f"Too slow: {'; '.join(slow)}.")


if __name__ == "__main__":
    main()
