"""What is wrong with a page, for someone with a small screen, no mouse or weak sight."""

from importlib.resources import files
from pathlib import Path

from playwright.sync_api import Frame, Locator, Page

from tests.browser.harness import wait_until_idle

SMALL, LAPTOP = {"width": 1280, "height": 720}, {"width": 1366, "height": 768}
LOOKS = (("dark", LAPTOP), ("light", SMALL))
MOST_STOPS = 700

_LAYOUT = ("cutOff", "overlaps", "faint", "untold")
_AXE = (files("axe_playwright_python") / "axe.min.js").read_text("utf-8")
_MEASURES = Path(__file__).with_name("measures.js").read_text("utf-8")
_RUN_AXE = """
async part => {
  const { violations } = await axe.run(part, { iframes: false, resultTypes: ["violations"] });
  return violations.flatMap(({ id, nodes }) => nodes
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .map(({ html, failureSummary }) => `axe ${id}: ${html.slice(0, 200)} ${failureSummary}`));
}
"""
# A fold is shorter than what it holds while it opens. Spinners never end.
_IS_STILL = """
() => document.getAnimations().every(each =>
    each.playState !== "running" || each.effect.getTiming().iterations === Infinity)
  && [...document.querySelectorAll('[data-testid="stPlotlyChart"]')].every(box =>
    !box.checkVisibility()
    || Math.abs(box.querySelector(".main-svg")?.clientWidth - box.clientWidth) < 2)
"""


def measure(page: Page | Frame, *names: str) -> list[str]:
    page.evaluate(f"() => {{ if (!window.measures) {{ {_MEASURES} }} }}")
    return [fault for name in names for fault in page.evaluate(f"measures.{name}()")]


def axe(page: Page | Frame, part: str = "html") -> list[str]:
    """Serious and critical findings, by all its rules. Streamlit's own parts count too."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(f"() => {{ {_AXE} }}")
    return page.evaluate(_RUN_AXE, part)


def by_keyboard(page: Page, tab: Locator | None = None, most: int = MOST_STOPS) -> list[str]:
    """Press Tab until the focus comes round again, or leaves the panel of `tab`."""
    measure(page)
    page.evaluate("tab => measures.startWalk(tab)", tab and tab.element_handle())
    for _ in range(most):
        page.keyboard.press("Tab")
        if page.evaluate("measures.step()"):
            return measure(page, "walked")
    return [f"Trapped at {page.evaluate('measures.where()')}"]


def view(page: Page, scheme: str, size: dict[str, int]) -> None:
    page.set_viewport_size(size)
    page.emulate_media(color_scheme=scheme)
    page.wait_for_function(
        "scheme => getComputedStyle(document.querySelector('.stApp')).colorScheme === scheme",
        arg=scheme,
    )
    settle(page)


def settle(page: Page) -> None:
    page.mouse.move(0, 0)
    wait_until_idle(page)
    page.wait_for_function(_IS_STILL)


def unfold_all(page: Page) -> None:
    closed = page.locator('[data-testid="stExpander"] details:not([open]) > summary:visible')
    while closed.count():
        closed.evaluate_all("all => all.forEach(each => each.click())")
        wait_until_idle(page)


def of_layout(page: Page) -> list[str]:
    """In dark at the larger size, and in light at the smaller."""
    found = []
    for scheme, size in LOOKS:
        view(page, scheme, size)
        found += [f"{scheme}, {size['width']}: {fault}" for fault in measure(page, *_LAYOUT)]
    return found


def of_every_kind(page: Page) -> list[str]:
    """With every fold open, and in each tab."""
    unfold_all(page)
    found = [*of_layout(page), *axe(page), *by_keyboard(page)]
    for name in page.locator('[role="tab"][aria-selected="false"]:visible').all_inner_texts():
        tab = page.get_by_role("tab", name=name, exact=True).last
        tab.press("Enter")
        wait_until_idle(page)
        unfold_all(page)
        panel = f'[id="{tab.get_attribute("aria-controls")}"]'
        faults = [*of_layout(page), *axe(page, panel), *by_keyboard(page, tab)]
        found += [f"{fault} (tab {name})" for fault in faults]
    return found
