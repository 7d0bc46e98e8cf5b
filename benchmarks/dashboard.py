"""How quickly the dashboard answers with a million rows loaded.

    python -m benchmarks.dashboard [--rows N]

The workload is uploaded as Parquet. Times are taken in the browser, from a click to the frame
after the new figure is drawn, and to the end of the whole page. Every choice is a new one, so no
answer comes from a cache of earlier answers.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Page

from benchmarks.workload import people
from tests.browser.harness import (
    PATIENCE_SECONDS,
    launch_chromium,
    open_page,
    start_dashboard,
    wait_until_idle,
)
from tests.browser.steps import control, go_to, upload

LIMIT_SECONDS = 1
METRICS = ("Accuracy", "Selection rate", "Precision", "F1 score")
REFERENCES = ("Everyone else", "race: v1")
ADDED_COLUMNS = ("a2", "a3")
TICKS = 2

# Names that the Data page takes for protected columns.
_NAMES = {"a0": "sex", "a4": "race"}

# For each page, a script whose value is null until its figure is there, and changes with it.
_FOREST = """[...document.querySelectorAll(".st-key-groups *")]
  .find(node => node.shadowRoot)?.shadowRoot.querySelector(".figures")?.drawn"""
_GROUP_COUNTS = """document.querySelectorAll(".st-key-question-4 .fv-muted").length"""
_SUBGROUPS = """[...document.querySelectorAll('[data-testid="stMain"] *')]
  .map(node => node.shadowRoot?.querySelector('.explore:not([aria-busy="true"]) .subgroups h2'))
  .find(Boolean)?.textContent"""

_WATCH = """
patience => {
  const figure = () => FIGURE;
  const before = figure();
  const until = async isDone => {
    while (!isDone()) await new Promise(requestAnimationFrame);
    await new Promise(painted => requestAnimationFrame(() => setTimeout(painted)));
    return performance.now();
  };
  window.taken = new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error("The figure did not change.")), patience);
    // Some controls act when the button goes down, and a click would come too late for them.
    addEventListener("pointerdown", async ({ timeStamp }) => {
      const drawn = await until(() => (figure() ?? before) !== before);
      const ended = await until(
        () => document.querySelector('[data-test-script-state="notRunning"]'));
      resolve([drawn - timeStamp, ended - timeStamp]);
    }, { once: true, capture: true });
  });
}
"""


@dataclass(frozen=True)
class Step:
    name: str
    to_figure: float
    to_end: float


def timed(page: Page, name: str, figure: str, click: Callable[[], None]) -> Step:
    page.evaluate(_WATCH.replace("FIGURE", figure), PATIENCE_SECONDS * 1000)
    click()
    drawn, ended = page.evaluate("window.taken")
    page.keyboard.press("Escape")
    wait_until_idle(page)
    return Step(name, drawn / 1000, ended / 1000)


def offer(page: Page, key: str, option: str) -> Callable[[], None]:
    """Open a list at an option, and return the click that chooses it."""
    box = control(page, key).locator("input").first
    box.click()
    box.fill(option)
    return page.get_by_role("option", name=option, exact=True).click


def steps(page: Page) -> Iterator[Step]:
    for metric in METRICS:
        yield timed(page, f"Metric: {metric}", _FOREST, offer(page, "findings-metric", metric))
    for reference in REFERENCES:
        page.get_by_role("button", name="and limits").click()
        click = offer(page, "setting-reference", reference)
        yield timed(page, f"Reference: {reference}", _FOREST, click)
    findings = page.get_by_test_id("stSidebarNav").get_by_role("link", name="Findings")
    for column in ADDED_COLUMNS:
        go_to(page, "Data")
        control(page, "protected").wait_for()
        wait_until_idle(page)
        click = offer(page, "protected", column)
        yield timed(page, f"Grouping: adding {column} on Data", _GROUP_COUNTS, click)
        yield timed(page, f"Grouping: then Findings, with {column}", _FOREST, findings.click)
    go_to(page, "Explore")
    for _ in range(TICKS):
        box = page.locator(".feature .head input:not(:checked)").first
        name = f"Grouping: a tick in Explore, from {page.locator('.subgroups h2').inner_text()}"
        yield timed(page, name, _SUBGROUPS, box.click)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    slow = []
    with (
        tempfile.TemporaryDirectory() as folder,
        start_dashboard() as dashboard,
        launch_chromium() as browser,
        open_page(browser) as page,
    ):
        data = Path(folder, "workload.parquet")
        people(rows).rename(columns=_NAMES).to_parquet(data)
        upload(page, dashboard.url, data)
        print(f"| Change, {rows:,} rows | Figure, s | Whole page, s | Under {LIMIT_SECONDS} s |")
        print("| --- | --- | --- | --- |")
        for step in steps(page):
            is_met = step.to_figure < LIMIT_SECONDS
            verdict = "met" if is_met else "**missed**"
            print(f"| {step.name} | {step.to_figure:.2f} | {step.to_end:.2f} | {verdict} |")
            if not is_met:
                slow.append(step.name)
    if slow:
        sys.exit(f"Over the limit: {'; '.join(slow)}.")


if __name__ == "__main__":
    main()
