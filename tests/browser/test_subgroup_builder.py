"""Building a subgroup on Explore, in Chromium."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.harness import wait_until_idle
from tests.browser.steps import go_to, upload
from tests.browser.test_explore import assert_names_are_clear


def pick(page, name, option):
    field = page.get_by_role("dialog").get_by_role("combobox", name=name)
    field.focus()
    page.keyboard.type(option)
    expect(
        page.get_by_role("listbox").get_by_role("option", name=option, exact=True)
    ).to_be_visible()
    page.keyboard.press("Enter")
    wait_until_idle(page)


@pytest.mark.slow
def test_a_subgroup_is_built_by_keyboard_and_goes_along(page, server, shared_file):
    rows = pd.read_csv(path := shared_file("compas-scores-two-years.csv"))
    size = (rows.age.between(30, 44) & rows.race.isin(["Hispanic", "Other"])).sum()
    page.set_viewport_size({"width": 1280, "height": 720})
    upload(page, server, path)
    go_to(page, "Explore")
    expect(page.locator(".named").nth(2)).to_be_visible()
    expect(page.locator(".entries")).to_contain_text("Outside the limit")
    for width in (700, 1920, 1280):
        page.set_viewport_size({"width": width, "height": 720})
        wait_until_idle(page)
        assert_names_are_clear(page)
    page.get_by_role("button", name="Build a subgroup").press("Enter")
    dialog = page.get_by_role("dialog")
    pick(page, "Column 1", "age")
    for name, end in (("age at least", "30"), ("age at most", "44")):
        dialog.get_by_role("spinbutton", name=name).fill(end)
        page.keyboard.press("Enter")
        wait_until_idle(page)
    dialog.get_by_role("button", name="Add a condition").press("Enter")
    pick(page, "Column 2", "race")
    for race in ("Hispanic", "Other"):
        pick(page, "race is any of", race)
    expect(dialog).to_contain_text(f"{size:,} of {len(rows):,} people")
    page.keyboard.press("Tab")
    dialog.get_by_role("button", name="Pin it").press("Enter")

    name = "age 30 to 44 · Hispanic or Other"
    expect(page.locator(".compare .who .pinned")).to_contain_text(f"{name}{size:,} people")
    wait_until_idle(page)
    assert "group.age=30+to+44&group.race=Hispanic+or+Other" in page.url
    page.reload()
    expect(page.locator(".compare .who .pinned")).to_contain_text(name)
    page.locator(".compare .pinned .explain").click()
    page.wait_for_url("**/explain*")
    expect(page.locator(".fv-lead")).to_contain_text("the Hispanic or Other group aged 30 to 44")
    wait_until_idle(page)
    go_to(page, "Alternatives")
    expect(page.get_by_role("combobox", name="For whom")).to_have_value(name)
