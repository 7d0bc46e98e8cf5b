"""The Findings page, in Chromium."""

import re
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.harness import wait_until_idle
from tests.browser.presenting import SHARED_SCREEN, read_every_slide
from tests.browser.steps import (
    choose,
    control,
    download,
    enter,
    go_to,
    open_sample,
    press,
    unfold,
    upload,
)

_COUNTS = re.compile(r"[\d,]+ of [\d,]+")
_WORDS = Path(__file__).with_name("words.js").read_text(encoding="utf-8")


def row(page, name):
    return page.locator(".st-key-tables tr", has=page.get_by_text(name, exact=True))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["hiring", "compas-scores-two-years.csv"])
def test_the_answer_and_its_picture_fit_one_screen_in_few_words(page, server, shared_file, name):
    page.set_viewport_size({"width": 1280, "height": 720})
    if name == "hiring":
        open_sample(page, server, name)
    else:
        upload(page, server, shared_file(name))
    expect(page.get_by_role("link", name="Explore all")).to_be_attached()
    for part in (".fv-lead", ".st-key-answer", ".st-key-groups", ".st-key-next-step"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    assert 200 < len(page.get_by_test_id("stMain").evaluate(_WORDS)) <= 450


@pytest.mark.slow
def test_the_limit_and_the_reference_change_the_verdict_and_outlast_a_refresh(page, server):
    open_sample(page, server, "berkeley")
    unfold(page, "All the figures")
    # 557 of 1,835 against 1,198 of 2,691 is a ratio of 0.68, from 0.63 to 0.74.
    expect(row(page, "Women")).to_contain_text("Outside the limit")
    press(page, "Reference and limits")
    enter(page, "setting-min_ratio", "0.5")
    expect(row(page, "Women")).to_contain_text("Behind, but within the limit")
    page.reload()
    unfold(page, "All the figures")
    expect(row(page, "Women")).to_contain_text("Behind, but within the limit")

    press(page, "Reference and limits")
    choose(page, "setting-reference", "sex: Women")
    page.locator(".fv-lead").click()
    expect(row(page, "Men")).to_contain_text("1.47")
    saved = pd.read_csv(download(page, page.locator(".st-key-download-groups button")))
    assert {557, 1835, 1198, 2691} <= set(saved.select_dtypes("number").to_numpy().ravel())

    # Too few people is never a pass.
    press(page, "Reference and limits")
    choose(page, "setting-reference", "The best-treated large group")
    enter(page, "setting-min_cell", "5000")
    expect(page.locator(".fv-lead")).to_contain_text("too small for a verdict: “Women”")
    expect(row(page, "Women")).to_contain_text("gap is confirmed")
    expect(row(page, "Men")).to_contain_text("Too few to judge")
    expect(row(page, "Men").locator("[data-action]")).to_have_count(0)


@pytest.mark.slow
def test_every_kind_of_button_leads_to_the_same_numbers(page, server):
    open_sample(page, server, "adult")
    choose(page, "findings-metric", "False positive rate")
    for subject in (".statement", ".st-key-leads li", ".st-key-intersections tr"):
        if "intersections" in subject:
            unfold(page, "All the figures")
        explain = page.get_by_role("button", name="Explain")
        clicked = page.locator(subject, has=explain).first
        counts = _COUNTS.search(clicked.inner_text()).group()
        clicked.locator(explain).click()
        expect(page.locator(".st-key-explain-answer")).to_contain_text(counts)
        expect(page.get_by_role("heading", name="Explain", exact=True)).to_be_in_viewport()
        wait_until_idle(page)
        go_to(page, "Findings")


@pytest.mark.slow
def test_a_slide_has_room_for_all_that_a_row_says(page, server, tmp_path):
    # A rare harm adds a second limit to the remarks on every open verdict.
    refused = {"White": 40, "Asian": 70, "Black": 95, "Hispanic": 90, "Mixed": 85, "Other": 66}
    rows = [(race, at >= k) for race, k in refused.items() for at in range(1000)]
    pd.DataFrame(rows, columns=["race", "hired"]).to_csv(tmp_path / "rare.csv", index=False)
    page.set_viewport_size(SHARED_SCREEN)
    upload(page, server, tmp_path / "rare.csv")
    unfold(page, "All the figures")
    more = re.search(r"([\d,]+) (people )?more", row(page, "Hispanic").text_content()).group(1)
    go_to(page, "Meeting")
    assert f"the data: {more} more here" in " ".join(read_every_slide(page, smallest_type=14))


@pytest.mark.slow
def test_the_named_criteria_and_every_metric_open_and_download(page, server):
    open_sample(page, server, "adult")
    unfold(page, "Every metric")
    criteria = download(page, page.locator(".st-key-download-criteria button")).read_text()
    assert re.search("equalized.odds", criteria, re.IGNORECASE)
    # Twelve of the decision, and five of its score.
    expect(page.locator(".st-key-overall tbody tr")).to_have_count(17)
    unfold(page, "All the figures")
    choose(page, "findings-metric", "F1 score")
    expect(row(page, "Female")).to_contain_text(re.compile(r"from [\d,]+ people"))


@pytest.mark.slow
def test_a_named_reference_that_leaves_the_data_gives_way_to_the_usual_one(page, server):
    open_sample(page, server, "berkeley")
    press(page, "Reference and limits")
    choose(page, "setting-reference", "sex: Women")
    page.keyboard.press("Escape")
    go_to(page, "Data")
    choose(page, "protected", "department")
    page.get_by_label("Remove sex").click()
    wait_until_idle(page)
    go_to(page, "Findings")
    expect(page.get_by_text("no longer in the data")).to_be_visible()
    press(page, "Reference and limits")
    expect(control(page, "setting-reference").locator("input")).to_have_value(re.compile("large"))


@pytest.mark.slow
def test_forty_groups_with_long_names_fit_a_small_screen(page, server, tmp_path):
    rows = [
        (
            f"People {group} of a federation with a very long name, somewhere far away",
            sex,
            i < group,
        )
        for group in range(40)
        for sex in ("Female", "Male")
        for i in range(50)
    ]
    frame = pd.DataFrame(rows, columns=["nationality", "sex", "hired"])
    frame.to_csv(tmp_path / "forty.csv", index=False)
    page.set_viewport_size({"width": 1280, "height": 720})
    upload(page, server, tmp_path / "forty.csv")
    unfold(page, "All the figures")
    expect(page.locator(".st-key-tables tbody th[scope=row]")).to_have_count(42)
    for figure in page.locator(".figures > .scroll").all():
        assert figure.evaluate("box => box.scrollWidth <= box.clientWidth + 1")
