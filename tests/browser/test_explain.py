"""The Explain page, in Chromium."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.analyses.explain.worlds import applicants, borrowers
from tests.browser.harness import wait_until_idle
from tests.browser.steps import download, go_to, open_sample, unfold, upload

pytestmark = pytest.mark.slow

AWKWARD = "![x](/y) <b>z</b> $a$"
LONG = "The shift that the applicant asked for on the second page of the application form"

_CUT_OFF = """
chart => {
  const frame = chart.getBoundingClientRect();
  return [...chart.querySelectorAll('.main-svg text')].filter(text => {
    const box = text.getBoundingClientRect();
    return box.width && (box.left < frame.left - 1 || box.right > frame.right + 1
      || box.top < frame.top - 1 || box.bottom > frame.bottom + 1);
  }).map(text => text.textContent);
}
"""


def go_to_explain(page):
    go_to(page, "Explain")
    page.locator(".st-key-explain-waterfall .main-svg").first.wait_for()
    wait_until_idle(page)
    return page.locator(".st-key-explain-answer")


def test_it_opens_on_the_worst_gap_and_explains_any_other(page, server):
    page.emulate_media(color_scheme="dark")
    open_sample(page, server, "berkeley")
    answer = go_to_explain(page)
    expect(answer).to_contain_text("(557 of 1,835) were admitted, against 45%")
    expect(answer.get_by_role("listitem").first).to_contain_text("gap goes with “department”")
    expect(page.get_by_text("associations, not causes")).to_have_count(1)
    waterfall = page.locator(".st-key-explain-waterfall")
    for words in ("44.5%", "30.4%", "department"):
        expect(waterfall).to_contain_text(words)
    expect(waterfall.locator(".bars path").first).to_have_css("fill", "rgb(179, 171, 255)")

    unfold(page, "Every feature’s part, as a table")
    table = download(page, page.locator(".st-key-download-explanation button"))
    parts = pd.read_csv(table, index_col="Feature")["Part (points)"]
    gap = 100 * (557 / 1835 - 1198 / 2691)
    assert parts[["department", "sex", "Unexplained"]].sum() == pytest.approx(gap, abs=0.01)

    page.get_by_role("button", name="Change groups").click()
    page.locator(".st-key-choose-group").get_by_role("combobox", name="sex").click()
    page.get_by_role("option", name="Men", exact=True).click()
    wait_until_idle(page)
    page.get_by_role("button", name="Explain this gap").click()
    expect(page.get_by_role("dialog")).to_contain_text("2,691 people in common")
    page.locator(".st-key-choose-reference").get_by_text("Everyone else").click()
    wait_until_idle(page)
    page.get_by_role("button", name="Explain this gap").click()
    expect(answer).to_contain_text("(1,198 of 2,691) were admitted, against 30% for everyone else")
    expect(answer).to_contain_text("in this group's favour")

    wait_until_idle(page)
    page.get_by_role("button", name="See this group in Explore").click()
    page.wait_for_url("**/explore*")


def test_names_appear_as_typed_and_long_ones_are_not_cut_off(page, server, tmp_path):
    frame = applicants(0, 800, cause="shift")[["sex", "shift", "hired"]]
    frame = frame.replace({"Female": AWKWARD, "Night": f"{AWKWARD} nights", "Day": LONG})
    frame.rename(columns={"shift": LONG}).to_csv(tmp_path / "names.csv", index=False)
    page.set_viewport_size({"width": 1280, "height": 720})
    upload(page, server, tmp_path / "names.csv")
    expect(go_to_explain(page)).to_contain_text(f"the {AWKWARD} group")
    expect(page.locator(".js-plotly-plot")).to_have_count(1)
    for fold in ("How the groups differ", "Person by person", "One person from this group"):
        unfold(page, fold)
    for name in ("waterfall", "distribution", "beeswarm", "person"):
        chart = page.locator(f".st-key-explain-{name}")
        expect(chart).to_contain_text(AWKWARD)
        assert chart.evaluate(_CUT_OFF) == []
    expect(page.locator('img[src="/y"]')).to_have_count(0)


def test_it_asks_about_an_unclear_column_and_follows_the_answer(page, server, tmp_path):
    frame = borrowers(0, 1500).rename(columns={"credit_score": "rating"})
    frame.to_csv(tmp_path / "loans.csv", index=False)
    page.set_viewport_size({"width": 1280, "height": 720})
    upload(page, server, tmp_path / "loans.csv")
    answer = go_to_explain(page)
    expect(answer).to_contain_text("Is the decision made from “rating”?")
    page.get_by_role("button", name="Yes, it is made from “rating”").click()
    waterfall = page.locator(".st-key-explain-waterfall")
    expect(waterfall).to_contain_text("the decision is made from it")
    expect(answer).not_to_contain_text("Is the decision made")
    expect(answer.get_by_role("listitem").last).to_contain_text("goes with “income”")
    wait_until_idle(page)
    expect(waterfall).to_be_in_viewport(ratio=1)
    unfold(page, "What goes with the difference in")
    expect(page.locator(".st-key-explain-second-step")).to_contain_text("income")
    for name in ("waterfall", "second-step"):
        assert page.locator(f".st-key-explain-{name}").evaluate(_CUT_OFF) == []


def test_switching_the_metric_keeps_the_audits_interval(page, server):
    pair = "group.sex=Female&group.race=Black&against.sex=Male&against.race=White"
    answer = page.locator(".st-key-explain-answer")

    def opened(metric):
        page.goto(f"{server}/explain?sample=adult&metric={metric}&{pair}")
        page.locator(".st-key-explain-waterfall .main-svg").first.wait_for()
        wait_until_idle(page)
        return answer.inner_text()

    direct = opened("false_negative_rate")
    assert opened("selection_rate") != direct
    page.get_by_role("combobox", name="Metric").click()
    page.get_by_role("option", name="False negative rate").click()
    expect(answer).to_have_text(direct, use_inner_text=True)
