"""The Explore page, in Chromium."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.harness import wait_until_idle
from tests.browser.steps import download, go_to, open_sample, unfold, upload

AWKWARD = "![x](/y) <b>z</b> $a$"


def side(page, role):
    return page.locator(f".compare .who .{role}")


def wait_for_views(page):
    """The sentence above the views is drawn before they have their answer."""
    expect(page.locator(".explore")).to_have_attribute("aria-busy", "false")


def assert_names_are_clear(page):
    """No name lies on another name or on a mark, or leaves its strip."""
    boxes = "all => all.map(each => each.getBoundingClientRect().toJSON())"
    names, marks, (strip,) = (
        page.locator(each).evaluate_all(boxes) for each in (".named", ".strip .dot", ".strip")
    )
    assert names
    for at, name in enumerate(names):
        assert strip["left"] - 1 <= name["left"] < name["right"] <= strip["right"] + 1
        assert all(name["bottom"] <= other["top"] + 1 for other in names[at + 1 :] + marks)


@pytest.mark.slow
def test_hover_links_the_views_and_a_pin_outlasts_a_refresh_and_is_explained(page, server):
    page.set_viewport_size({"width": 1280, "height": 720})
    open_sample(page, server, "berkeley")
    go_to(page, "Explore")
    expect(page.locator(".fv-lead")).to_contain_text(re.compile(r"30% of women .557 of 1,835.*45%"))
    expect(page.locator(".named")).to_have_text(["Women: 30%"])
    expect(side(page, "pinned")).to_contain_text("Women")
    expect(side(page, "everyone")).to_contain_text("Compared withMen2,691 people")
    expect(page.locator(".entries")).to_contain_text("Outside the limit")
    expect(page.locator(".card").first).to_be_in_viewport(ratio=1)
    expect(page.locator(".feature").first.locator(".value:visible")).to_have_text(["Men", "Women"])

    page.get_by_role("button", name="Unpin").click()
    wait_for_views(page)
    expect(side(page, "pinned")).to_contain_text("Click a mark")
    page.locator(".strip .dot.confirmed").hover()
    expect(side(page, "hovered")).to_contain_text("Women")
    expect(page.locator(".lights .hovered")).to_have_text("30%")
    expect(page.locator(".bars:has(.hovered)")).to_have_count(2)
    page.locator(".strip .dot.confirmed").click()
    page.get_by_label("Colour by").select_option("sex")
    page.get_by_role("checkbox", name="department").check()
    expect(page.locator(".strip .dot")).to_have_count(12)
    # Department B had 25 women applicants.
    expect(page.locator(".strip .dot.few")).to_have_count(1)
    page.get_by_role("button", name="Similar").click()
    wait_until_idle(page)

    page.reload()
    expect(page.locator(".strip .dot")).to_have_count(12)
    expect(side(page, "pinned")).to_contain_text("1,835 people")
    expect(page.locator(".entries")).to_contain_text("MenWomen")
    shapes = page.locator(".entries .dot").evaluate_all("all => all.map(m => m.getAttribute('d'))")
    assert shapes[0] != shapes[1]
    expect(page.locator(".card").first).to_contain_text("45% (1,198 of 2,691)")

    unfold(page, "Tables and downloads")
    table = download(page, page.locator(".st-key-download-explore-subgroups button"))
    assert pd.read_csv(table)[["Count", "Out of"]].sum().tolist() == [1755, 4526]

    page.locator(".compare .pinned .explain").click()
    page.wait_for_url("**/explain*")
    expect(page.get_by_text("557 of 1,835").first).to_be_visible()


@pytest.mark.slow
def test_everything_works_by_keyboard(page, server):
    open_sample(page, server, "berkeley")
    go_to(page, "Explore")
    page.get_by_role("button", name="Values of department").press("Enter")
    page.get_by_role("checkbox", name="A", exact=True).press("Space")
    expect(page.locator(".fv-lead")).to_contain_text("62%")
    expect(page.locator(".subgroups h2")).to_have_text("2 subgroups")
    wait_for_views(page)
    page.locator(".plot").press("End")
    expect(side(page, "hovered")).to_contain_text("108 people")

    page.get_by_role("button", name="List").press("Enter")
    for key in ("Tab", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(side(page, "pinned")).to_contain_text("108 people")
    for _ in range(7):
        page.get_by_role("slider", name="Minimum size").press("ArrowRight")
    expect(page.locator(".list [data-key]")).to_have_count(1)
    expect(page.locator(".fv-lead")).to_contain_text("is 62% in the 1 subgroup shown")

    page.get_by_label("Clusters").fill("3")
    page.get_by_label("Clusters").press("Enter")
    # The other two are the same people as a group that is already listed.
    expect(page.locator(".card", has_text="cluster")).to_have_count(1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("view", "control"),
    [("Dots", ".plot"), ("List", ".list .name"), ("Dots", ".compare .pinned .explain")],
)
def test_the_focus_stays_when_new_subgroups_arrive(page, server, view, control):
    open_sample(page, server, "berkeley")
    go_to(page, "Explore")
    page.locator(".strip .dot.confirmed").click()
    page.get_by_role("button", name=view).click()
    wait_for_views(page)

    page.locator(control).first.focus()
    # A click made by a script leaves the focus alone, as an answer that comes late does.
    page.get_by_role("checkbox", name="department").evaluate("box => box.click()")
    expect(page.locator(".subgroups h2")).to_have_text("12 subgroups")
    expect(page.locator(control).first).to_be_focused()


@pytest.mark.slow
def test_names_stay_text_and_an_undefined_rate_is_not_drawn(page, server, tmp_path):
    rows = [(AWKWARD, "yes", "no")] * 5 + [(AWKWARD, "no", "no")] * 35
    rows += [("White", hired, good) for hired in ("yes", "no") for good in ("yes", "no")] * 40
    path = tmp_path / "awkward.csv"
    pd.DataFrame(rows, columns=["race", "hired", "label"]).to_csv(path, index=False)
    upload(page, server, path)
    go_to(page, "Explore")

    page.get_by_text("More metrics").click()
    page.get_by_role("checkbox", name="False negative rate").check()
    page.keyboard.press("Escape")
    expect(page.locator("[data-metric=selection_rate] .named span")).to_have_text([AWKWARD])
    misses = page.locator(".strip[data-metric=false_negative_rate]")
    expect(misses.locator(".dot")).to_have_count(1)
    expect(misses).to_contain_text("1 with no value")
    expect(side(page, "pinned").locator(".name")).to_have_text(AWKWARD)
    page.get_by_role("button", name="Unpin").click()
    wait_until_idle(page)
    page.locator(".strip[data-metric=selection_rate] .dot.confirmed").hover()
    expect(side(page, "hovered").locator(".name")).to_have_text(AWKWARD)
    expect(misses.locator(".lights")).to_contain_text("no value")
    # 5 of 40 is exactly 12.5%, which must round as it does in every sentence.
    expect(page.locator(".compare .hovered [data-metric=selection_rate] b")).to_have_text("12%")


@pytest.mark.slow
def test_explain_opens_on_the_pinned_subgroup(page, server):
    open_sample(page, server, "berkeley")
    go_to(page, "Explore")
    page.locator(".strip .dot:not(.confirmed)").click()
    wait_until_idle(page)
    go_to(page, "Explain")
    expect(page.locator(".fv-lead").first).to_have_text(re.compile(r"1,198 of 2,691.*557 of 1,835"))
