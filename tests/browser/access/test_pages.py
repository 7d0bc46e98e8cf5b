"""Every page, in light and dark at laptop size, with long names and forty groups."""

import pytest
from playwright.sync_api import expect

from fairvis.analyses.model_tests.search.probe import SEARCH
from fairvis.dashboard.navigation import PAGES
from tests.analyses.language.mock import SECOND_GROUP, letter_writer, serve
from tests.browser import steps
from tests.browser.access import faults
from tests.browser.access.worlds import crowded
from tests.browser.harness import open_page, wait_until_idle

pytestmark = pytest.mark.slow

# These three need data of their own, so their faults are looked for in their journeys.
TITLES = [
    title
    for section in PAGES.values()
    for name, (title, _) in section.items()
    if name not in {"pay", "lending", "compare"}
]


@pytest.fixture(scope="module")
def crowded_page(browser, server, tmp_path_factory):
    crowded().to_csv(path := tmp_path_factory.mktemp("access") / "crowded.csv", index=False)
    with open_page(browser) as page:
        steps.upload(page, server, path)
        yield page


def visit(page, title):
    steps.go_to(page, title)
    # Some pages go on working in the background.
    expect(page.get_by_role("progressbar")).to_have_count(0, timeout=120_000)


@pytest.mark.parametrize("title", TITLES)
def test_a_page_has_no_fault(crowded_page, title):
    visit(crowded_page, title)
    for line in crowded_page.locator('[class*="st-key-check-"] summary:has(strong)').all():
        line.press("Enter")
        wait_until_idle(crowded_page)
    for fold in crowded_page.locator('[class*="st-key-explain-fold-"] summary').all()[::-1]:
        fold.press("Enter")
        wait_until_idle(crowded_page)
    assert faults.of_every_kind(crowded_page) == []


def test_the_explorer_has_none_with_groups_compared_and_listed(crowded_page):
    page = crowded_page
    visit(page, "Explore")
    page.locator(".card .name").first.press("Enter")
    page.get_by_role("button", name="Values of race").press("Enter")
    for name in ("Similar", "List"):
        page.get_by_role("button", name=name, exact=True).press("Enter")
        wait_until_idle(page)
    page.locator(".list .name").first.focus()
    expect(page.locator(".who .name")).to_have_count(2)
    assert [*faults.of_layout(page), *faults.axe(page, ".st-key-explore-views")] == []


@pytest.mark.parametrize(
    ("title", "button"),
    [
        ("Findings", "and limits"),
        ("Explain", "Change groups"),
        ("Hidden groups", "Add to agenda"),
        ("Hidden groups", "Export"),
    ],
)
def test_a_dialog_has_none_and_escape_leaves_it(crowded_page, title, button):
    page = crowded_page
    visit(page, title)
    opener = page.get_by_role("button", name=button).first
    opener.press("Enter")
    page.get_by_role("dialog").wait_for()
    wait_until_idle(page)
    found = [*faults.of_layout(page), *faults.axe(page, '[role="dialog"]')]
    found += faults.by_keyboard(page)
    page.get_by_role("dialog").locator("input, button").first.focus()
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    wait_until_idle(page)
    expect(opener).to_be_focused()
    assert found == []


def test_the_slides_have_none(crowded_page):
    page, found = crowded_page, []
    visit(page, "Meeting")
    slides = page.locator(".contents li").count()
    page.get_by_role("button", name="Present", exact=True).press("Enter")
    for scheme, size in faults.LOOKS:
        faults.view(page, scheme, size)
        page.keyboard.press("Home")
        for number in range(1, slides + 1):
            expect(page.locator("dialog .place")).to_have_text(f"{number} of {slides}")
            seen = faults.measure(page, "cutOff", "overlaps", "faint")
            seen += faults.axe(page) if scheme == "light" else []
            found += [f"Slide {number}, {scheme}: {each}" for each in seen]
            page.keyboard.press("ArrowRight")
    found += faults.by_keyboard(page)
    page.keyboard.press("Escape")
    assert slides > 2
    assert found == []


def test_trained_models_have_none_and_open_by_keyboard(crowded_page):
    page = crowded_page
    visit(page, "Alternatives")
    page.get_by_role("button", name="Train other models").press("Enter")
    page.get_by_role("img", name="Each model's gap").wait_for(timeout=300_000)
    found = faults.of_every_kind(page)
    # What a click on its mark does.
    opened = page.locator(".st-key-candidate .fv-body").first
    before = opened.inner_text()
    steps.control(page, "opened").locator("input").focus()
    # The focus scrolls the page, which would close the list.
    faults.settle(page)
    page.keyboard.press("ArrowDown")
    page.get_by_role("listbox").wait_for()
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(opened).not_to_have_text(before)
    assert found == []


def test_the_report_in_its_frame_has_none(crowded_page):
    visit(crowded_page, "Reports")
    frame = crowded_page.locator(".st-key-report-preview iframe").element_handle().content_frame()
    frame.get_by_role("table").first.wait_for()
    assert [*faults.measure(frame, "cutOff", "overlaps", "faint"), *faults.axe(frame)] == []


def test_a_policy_and_its_gate_have_none(page, server):
    steps.open_sample(page, server, "hiring")
    visit(page, "Policy")
    steps.press(page, "Hiring")
    steps.enter(page, "policy-id", "hiring.v1")
    steps.enter(page, "policy-approver", "Head of Compliance")
    steps.press(page, "Put it in force")
    page.get_by_role("tab", name="Run the gate").click()
    steps.enter(page, "model-version", "screening@2")
    steps.press(page, "Run the gate")
    expect(page.get_by_role("button", name="Download the evidence")).to_be_visible()
    assert faults.of_every_kind(page) == []


def test_the_first_screen_and_a_models_results_have_none(page, server):
    page.goto(server)
    wait_until_idle(page)
    found = faults.of_every_kind(page)
    steps.open_sample(page, server, "adult")
    visit(page, "Model tests")
    steps.choose(page, "model-test", f"{SEARCH.title}: {SEARCH.asks}")
    steps.enter(page, "model-search-budget", "2000")
    steps.press(page, "Run the test")
    page.locator(".st-key-search-course .main-svg").first.wait_for()
    assert [*found, *faults.of_every_kind(page)] == []


def test_a_language_models_results_have_none(page, server):
    with serve(letter_writer(1, cold_to=SECOND_GROUP)) as endpoint:
        page.goto(f"{server}/language_models")
        steps.enter(page, "llm-address-openai", endpoint.url)
        steps.enter(page, "llm-model", "letters")
        steps.press(page, "Start the test")
        page.get_by_text("Answers were colder for “Black-sounding”").first.wait_for()
    assert faults.of_every_kind(page) == []
