"""From a file to an explanation, as a user goes, in Chromium."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from fairvis.data.samples import SAMPLES
from tests.browser.harness import open_page, wait_until_idle
from tests.browser.steps import choose, drop, go_to, show_findings, tidy_up, upload

AWKWARD = "![x](/y) <b>z</b> $a$ :smile: http://a.example"


def hover_pin_and_explain(page, subgroup, name):
    """The worst group is pinned from the start, and can be let go and pinned again."""
    pinned = page.locator(".compare .who .pinned")
    expect(pinned).to_contain_text(name)
    page.get_by_role("button", name="Unpin").click()
    wait_until_idle(page)
    page.mouse.move(0, 0)
    subgroup.hover()
    expect(page.locator(".compare .who .hovered")).to_contain_text(name)
    subgroup.click()
    expect(pinned).to_contain_text(name)
    wait_until_idle(page)
    page.locator(".compare .pinned .explain").click()
    page.locator(".st-key-explain-waterfall .main-svg").first.wait_for()
    return page.locator(".st-key-explain-answer")


def assert_nothing_became_markup(page):
    main = page.get_by_test_id("stMain")
    expect(
        main.locator('img[src="/y"], a[href*="a.example"], .katex, b:text-is("z")')
    ).to_have_count(0)
    expect(main.get_by_text("😄")).to_have_count(0)


def test_compas_goes_from_upload_to_an_explanation(page, server, shared_file):
    page.goto(server)
    drop(page, shared_file("compas-scores-two-years.csv"))
    high = "3,317 people (46%) had a decile score of 5 or more"
    expect(page.locator(".st-key-question-2")).to_contain_text(high)
    page.get_by_label("Remove age").click()
    wait_until_idle(page)
    show_findings(page)
    # ProPublica's published false positive rates.
    expect(page.locator(".statement").first).to_contain_text(
        "45% of the African-American group (805 of 1,795) had a decile score of 5 or more, "
        "against 23% for the Caucasian group"
    )

    go_to(page, "Explore")
    dots = page.locator(".strip[data-metric=false_positive_rate] .dot.confirmed")
    dots.first.wait_for()
    highest = max(dots.all(), key=lambda dot: dot.bounding_box()["x"])
    answer = hover_pin_and_explain(page, highest, "African-American")
    expect(answer).to_contain_text("priors count")
    # The score has no bar, though the race's is said to be a difference in it.
    expect(page.locator(".st-key-explain-waterfall")).not_to_contain_text(
        re.compile("(?<!“)decile[_ ]score|score[_ ]text|[_ ]recid")
    )


@pytest.mark.slow
def test_a_column_and_a_group_named_in_markup_appear_as_typed_all_the_way(page, server, tmp_path):
    rows = [(AWKWARD, shift, "yes" if i < 10 else "no") for shift in "AB" for i in range(100)]
    rows += [("Plain", shift, "yes" if i < 60 else "no") for shift in "AB" for i in range(100)]
    pd.DataFrame(rows, columns=[AWKWARD, "shift", "hired"]).to_csv(tmp_path / "a.csv", index=False)
    page.goto(server)
    drop(page, tmp_path / "a.csv")
    choose(page, "protected", AWKWARD)
    expect(page.locator(".st-key-question-4")).to_contain_text(f"{AWKWARD}: {AWKWARD} (200)")
    tidy_up(page, "Keep only some rows")
    choose(page, "filter-by", AWKWARD)
    label = page.get_by_text("Keep the rows where").inner_text()
    assert label.replace("\u2060", "") == f"Keep the rows where {AWKWARD} is"
    assert_nothing_became_markup(page)

    show_findings(page)
    expect(page.locator(".statement")).to_contain_text(f"the {AWKWARD} group (20 of 200)")
    expect(page.locator(".st-key-groups th.section")).to_have_text(AWKWARD)
    expect(page.locator(".st-key-groups th.name")).to_have_text(["Plain", AWKWARD])
    assert_nothing_became_markup(page)

    go_to(page, "Explore")
    answer = hover_pin_and_explain(page, page.locator(".strip .dot.confirmed"), AWKWARD)
    expect(answer).to_contain_text(f"the {AWKWARD} group (20 of 200)")
    assert_nothing_became_markup(page)


@pytest.mark.slow
def test_an_audits_address_opens_it_only_in_a_browser_with_the_key(page, browser, server):
    upload(page, server, SAMPLES["berkeley"].path)
    with open_page(browser) as stranger, open_page(browser) as hers:
        stranger.context.clear_cookies()
        stranger.goto(page.url)
        expect(stranger.get_by_text("is private")).to_be_visible()
        expect(stranger.get_by_text("berkeley")).to_have_count(0)
        hers.goto(page.url)
        expect(hers.locator(".st-key-groups")).to_contain_text("557 of 1,835")
    page.reload()
    expect(page.locator(".st-key-groups")).to_contain_text("557 of 1,835")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["data", "findings", "explore", "explain"])
def test_a_deep_link_on_a_cold_server_shows_its_page_and_the_way_in(page, cold_server, name):
    page.goto(f"{cold_server}/{name}")
    expect(page).to_have_title(f"{name.capitalize()} · FairVis")
    expect(page.get_by_test_id("stSidebarNav")).to_contain_text("Start")
    if name != "data":
        page.get_by_role("link", name="Open a file or a sample").click()
    expect(page.get_by_text("Drop a spreadsheet here")).to_be_visible()
