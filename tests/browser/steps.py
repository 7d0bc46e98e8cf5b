"""What a user does, for the browser tests and the benchmarks."""

from pathlib import Path

from playwright.sync_api import Locator, Page, expect

from tests.browser.harness import wait_until_idle


def open_sample(page: Page, server: str, name: str) -> None:
    """Open "hiring", "adult" or "berkeley", and land on its findings."""
    page.goto(server)
    page.locator(f".st-key-sample-{name} button").click()
    page.wait_for_url("**/findings*")
    wait_until_idle(page)


def drop(page: Page, path: Path, zone: str = "file") -> None:
    """Put a file in a drop zone, and wait until it has been read."""
    box = page.locator(f'[class*="st-key-{zone}-"]:has(input[type=file])')
    box.locator("input[type=file]").set_input_files(path)
    box.get_by_test_id("stFileChipName").wait_for(state="detached")
    wait_until_idle(page, 800)


def upload(page: Page, server: str, path: Path) -> None:
    """Drop a file on the Data page, accept the suggested answers, and land on its findings."""
    page.goto(server)
    drop(page, path)
    if page.get_by_text("Question 3 is still open").count():
        say_it_is_good(page)
    show_findings(page)


def say_it_is_good(page: Page) -> None:
    control(page, "adverse").locator("[role=radiogroup] label").first.click()
    wait_until_idle(page)


def show_findings(page: Page) -> None:
    button = page.get_by_role("button", name="Show the findings")
    wait_until_idle(page, 0)
    expect(button, "A question is still open.").to_be_enabled()
    button.click()
    page.wait_for_url("**/findings*")
    wait_until_idle(page)


def link_to(page: Page, title: str) -> Locator:
    """A page's link in the sidebar, brought into sight if it is no step of the job."""
    navigation = page.get_by_test_id("stSidebarNav")
    link = navigation.get_by_role("link", name=title, exact=True)
    navigation.get_by_role("link").first.wait_for()
    if not link.count():
        wait_until_idle(page, 0)
    if not link.count():
        page.get_by_text("More pages").click()
    return link


def go_to(page: Page, title: str) -> None:
    link_to(page, title).click()
    page.get_by_role("heading", name=title, exact=True).wait_for()
    wait_until_idle(page)


def control(page: Page, key: str) -> Locator:
    """The widget with this key. One that is tied to the workspace has a number after its key."""
    return page.locator(f'.st-key-{key}, [class*="st-key-{key}--"]')


def choose(page: Page, key: str, option: str) -> None:
    """Pick an option in the select box, or add one to the list, that has this key."""
    offer(page, key, option).click()
    # Escape would also close the list, but it clears a select box.
    page.evaluate("document.activeElement.blur()")
    wait_until_idle(page)


def offer(page: Page, key: str, option: str) -> Locator:
    """Open a list, and find an option in it."""
    box = control(page, key).locator("input").first
    box.click()
    box.fill(option)
    return page.get_by_role("option", name=option, exact=True)


def enter(page: Page, key: str, typed: str) -> None:
    box = control(page, key).locator("input")
    box.fill(typed)
    box.press("Enter")
    wait_until_idle(page)


def press(page: Page, name: str) -> None:
    page.get_by_role("button", name=name).first.click()
    wait_until_idle(page)


def unfold(page: Page, title: str) -> None:
    page.locator("summary", has_text=title).click()
    wait_until_idle(page)


def tidy_up(page: Page, tool: str) -> None:
    """Open one of the Data page's tools, and first the fold that holds them if that is shut."""
    if not page.locator("summary", has_text=tool).is_visible():
        unfold(page, "Tidy up")
    unfold(page, tool)


def download(page: Page, button: Locator) -> Path:
    with page.expect_download() as started:
        button.click()
    return started.value.path()
