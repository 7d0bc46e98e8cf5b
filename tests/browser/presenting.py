"""What someone does in a meeting."""

from playwright.sync_api import Locator, Page, expect

from tests.browser.harness import wait_until_idle

SHARED_SCREEN = {"width": 1280, "height": 720}

_MEASURE = """slide => {
  const frame = slide.getBoundingClientRect(), sizes = [], outside = [];
  const walker = document.createTreeWalker(slide, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode, range = new Range();
    if (node.parentElement.closest("figcaption")) continue;
    range.selectNode(node);
    const box = range.getBoundingClientRect();
    sizes.push(parseFloat(getComputedStyle(node.parentElement).fontSize));
    const isOutside = box.left < 0 || box.right > frame.right || box.bottom > frame.bottom;
    if (isOutside) outside.push(node.data);
  }
  const scrolls = slide.scrollHeight > slide.clientHeight;
  return { smallest: Math.min(...sizes), outside, scrolls };
}"""


def present(page: Page) -> Locator:
    """Start from the first slide, and give the place where slides appear."""
    page.locator(".contents button").first.click()
    return page.locator("dialog[open] .slide")


def read_every_slide(page: Page, smallest_type: float) -> list[str]:
    """Step through with the arrow key. Each must fit the screen, in type of so many pixels."""
    slide, count, read = present(page), page.locator(".contents li").count(), []
    for number in range(1, count + 1):
        expect(page.locator(".place")).to_have_text(f"{number} of {count}")
        read.append(slide.inner_text())
        measured = slide.evaluate(_MEASURE)
        assert (measured["scrolls"], measured["outside"]) == (False, []), read[-1]
        assert measured["smallest"] >= smallest_type, (measured, read[-1])
        page.keyboard.press("ArrowRight")
    return read


def decide(page: Page, note: str, decision: str, owner: str = "") -> None:
    """On the slide that is showing."""
    page.keyboard.press("n")
    page.keyboard.type(note)
    page.get_by_role("radio", name=decision).check()
    page.get_by_role("textbox", name="Who follows up").fill(owner)
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator(".decided")).to_contain_text(decision, timeout=90_000)
    wait_until_idle(page)


def add_to_agenda(page: Page, note: str) -> None:
    """The first thing that the page offers."""
    page.get_by_role("button", name="Add to agenda").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_role("textbox", name="Note").fill(note)
    dialog.get_by_role("button", name="Add", exact=True).click()
    dialog.wait_for(state="detached")
    wait_until_idle(page)
