"""Using the dashboard with no mouse, and asking what its words mean."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser import steps
from tests.browser.harness import wait_until_idle

pytestmark = pytest.mark.slow

_UNDERLINED = "[...CSS.highlights.get('fv-term') ?? []].map(String)"
_POINT_AT = """
words => {
  const range = [...CSS.highlights.get("fv-term")].find(each => String(each) === words);
  range.startContainer.parentElement.scrollIntoView({ block: "center" });
  const { x, y, height } = range.getClientRects()[0];
  return [x + 5, y + height / 2];
}
"""


def tab_to(page, target):
    for _ in range(120):
        page.keyboard.press("Tab")
        if target.evaluate("node => node.matches(':focus')"):
            return
    pytest.fail(f"Tab never reached {target}")


def hover(page, words):
    page.wait_for_function(f"words => {_UNDERLINED}.includes(words)", arg=words)
    page.evaluate(_POINT_AT, words)
    wait_until_idle(page)
    page.mouse.move(*page.evaluate(_POINT_AT, words))


def test_a_gap_is_found_and_explained_with_the_keyboard_alone(page, server):
    page.goto(server)
    wait_until_idle(page)
    page.keyboard.press("Tab")
    skip = page.get_by_text("Skip to main content")
    expect(skip).to_be_focused()
    expect(skip).to_be_in_viewport()
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    expect(page.get_by_role("main").locator(":focus")).to_have_count(1)

    tab_to(page, page.locator(".st-key-sample-hiring button"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Findings", exact=True)).to_be_focused(timeout=90_000)
    wait_until_idle(page)
    tab_to(page, page.locator('.overview [aria-description*="either side of the limit"]').first)
    expect(page.locator(".fv-tip")).to_contain_text("either side of the limit")
    page.keyboard.press("Escape")
    expect(page.locator(".fv-tip")).to_be_hidden()

    cells = page.locator(".overview .opens")
    page.locator(".st-key-answer button").focus()
    tab_to(page, cells.first)
    expect(page.locator(".fv-tip")).to_contain_text("Arrow keys")
    page.keyboard.press("ArrowRight")
    expect(cells.nth(1)).to_be_focused()
    page.keyboard.press("End")
    expect(cells.last).to_be_focused()
    for key in ("Enter", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("heading", name="Explain", exact=True)).to_be_focused(timeout=90_000)
    expect(page.get_by_role("img", name="The gap, part by part")).to_be_visible()
    steps.unfold(page, "Person by person")
    hover(page, "SHAP value")
    expect(page.locator(".fv-tip")).to_contain_text("raises or lowers a model's estimate")


def test_terms_are_explained_and_the_users_own_words_are_not(page, server, tmp_path):
    rows = [("Recall team", "yes")] * 60 + [("Recall team", "no")] * 140
    rows += [("Sales", "yes")] * 140 + [("Sales", "no")] * 60
    pd.DataFrame(rows, columns=["race", "hired"]).to_csv(path := tmp_path / "a.csv", index=False)
    steps.upload(page, server, path)
    expect(page.get_by_role("rowheader", name="Recall team", exact=True).first).to_be_visible()
    hover(page, "95% interval")
    expect(page.locator(".fv-tip")).to_contain_text("allowing for chance")
    assert "Recall" not in page.evaluate(_UNDERLINED)


def test_a_table_is_sorted_searched_and_shown_to_its_end(page, server, tmp_path):
    people = pd.DataFrame({"sex": ["Men", "Women"] * 100, "hired": [0, 0, 1, 1] * 50})
    blanks = {f"<b>{n}</b>": [None] * n + ["a"] * (200 - n) for n in range(1, 59)}
    people.assign(**blanks).to_csv(path := tmp_path / "wide.csv", index=False)
    page.goto(server)
    steps.drop(page, path)
    steps.unfold(page, "What was understood")
    sheet = page.locator(".st-key-sheet-columns")
    rows = sheet.locator("tbody tr")
    expect(sheet.get_by_role("status")).to_have_text("50 of 60 rows")
    sheet.get_by_role("button", name="Show more").press("Enter")
    expect(rows).to_have_count(60)
    for _ in range(2):
        sheet.get_by_role("button", name="Blank").press("Enter")
    # As numbers: as text, 9 would come first.
    expect(rows.first).to_have_text(re.compile("^<b>58</b>.*58$"))
    sheet.get_by_role("searchbox").fill("<B>7")
    expect(rows).to_have_text([re.compile("^<b>7</b>")])
