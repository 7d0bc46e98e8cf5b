"""The slides, the agenda, and the view in the address."""

import re
from threading import Event

import pytest
from playwright.sync_api import expect

from tests.analyses.language.mock import SECOND_GROUP, letter_writer, serve
from tests.browser.harness import open_page, wait_until_idle
from tests.browser.presenting import SHARED_SCREEN, add_to_agenda, decide, present, read_every_slide
from tests.browser.steps import choose, control, enter, go_to, open_sample, press, upload
from tests.documents.meeting import audits

pytestmark = pytest.mark.slow

MARKUP = "<img src=//example.org/a> ![b](http://example.org/b) **c** :smile:"


def visit(page, address):
    page.goto(address)
    page.get_by_role("heading", level=1).wait_for()
    wait_until_idle(page)


def test_forty_groups_with_long_names_fit_the_screen(page, server, tmp_path):
    frame = audits.forty_long_names()[0].rename(columns={"group": "race", "people": "count"})
    frame.to_csv(tmp_path / "forty.csv", index=False)
    page.set_viewport_size(SHARED_SCREEN)
    upload(page, server, tmp_path / "forty.csv")
    go_to(page, "Meeting")
    said = " ".join(read_every_slide(page, smallest_type=14))
    assert all(f"{audits.LONG} {at}\t" in said for at in range(12))


def test_the_agenda_is_edited_goes_stale_and_stays_out_of_a_public_report(page, server):
    open_sample(page, server, "hiring")
    add_to_agenda(page, MARKUP)
    go_to(page, "Hidden groups")
    add_to_agenda(page, "Second")
    go_to(page, "Meeting")
    first, second = (page.locator(f".st-key-agenda-item-{at}") for at in (0, 1))
    expect(first).to_contain_text(MARKUP)
    first.get_by_role("button", name="Down").click()
    expect(second).to_contain_text(MARKUP)
    wait_until_idle(page)
    first.get_by_role("button", name="Edit").click()
    page.get_by_role("textbox", name="Note").fill("Zebra")
    page.get_by_role("dialog").get_by_role("button", name="Save").click()
    expect(first).to_contain_text("Note: Zebra")
    wait_until_idle(page)
    first.get_by_role("button", name="Remove").click()
    expect(second).to_have_count(0)
    press(page, "Put the removed item back")
    expect(first).to_contain_text("Note: Zebra")
    slide = present(page)
    expect(slide).to_contain_text("Hiring (synthetic)")
    page.keyboard.press("End")
    expect(slide).to_contain_text(MARKUP)
    expect(slide).not_to_contain_text("Not a current result")
    page.keyboard.press("Escape")

    go_to(page, "Findings")
    press(page, "Reference and limits")
    enter(page, "setting-min_ratio", "0.7")
    page.keyboard.press("Escape")
    go_to(page, "Meeting")
    expect(first).to_contain_text("Not a current result: it was made from other answers")

    go_to(page, "Reports")
    report = page.frame_locator(".st-key-report-preview iframe").locator("body")
    expect(report).to_contain_text(MARKUP)
    expect(report).to_contain_text("Not a current result")
    page.get_by_text("Public version").click()
    wait_until_idle(page)
    expect(page.get_by_text("notes and decisions are left out")).to_be_visible()
    expect(report).to_contain_text("Fairness audit, public version")
    expect(report).not_to_contain_text("Zebra")


def test_two_tabs_of_one_browser_share_the_agenda(page, server):
    visit(page, f"{server}/meeting?sample=berkeley&slide=2")
    other = page.context.new_page()
    visit(other, f"{server}/findings")
    decide(page, "From the first tab", "Investigate")
    go_to(other, "Meeting")
    expect(other.locator(".st-key-agenda-item-0")).to_contain_text("From the first tab")


def test_a_link_shows_the_same_view_on_a_cold_server_and_after_a_reload(page, browser, cold_server):
    link = f"{cold_server}/explain?sample=berkeley&metric=selection_rate"
    link += "&group.sex=Women&group.department=A&against.sex=Men&against.department=A"
    visit(page, link)
    answer = page.locator(".st-key-explain-answer")
    # The published counts for department A.
    expect(answer).to_contain_text("89 of 108")
    expect(answer).to_contain_text("512 of 825")
    assert re.sub(r"audit=[^&]+&", "", page.url) == link

    go_to(page, "Findings")
    page.go_back()
    expect(answer).to_contain_text("89 of 108")
    press(page, "See this group in Explore")
    page.wait_for_url("**/explore?*group.sex=Women&group.department=A")
    with open_page(browser) as colleague:
        visit(colleague, page.url)
        expect(colleague.get_by_text("89 of 108").first).to_be_visible()


def test_the_address_follows_the_metric_and_wins_over_a_later_choice(page, server, tmp_path):
    audits.harmed().to_csv(tmp_path / "a.csv", index=False)
    upload(page, server, tmp_path / "a.csv")
    choose(page, "findings-metric", "Accuracy")
    page.wait_for_url("**/findings?audit=*&metric=accuracy")
    link = page.url
    choose(page, "findings-metric", "Selection rate")
    visit(page, link)
    expect(control(page, "findings-metric").locator("input")).to_have_value("Accuracy")

    visit(page, f"{server}/explain?group.name=Person0001")
    expect(page.get_by_text("No groups are formed by a column “name”")).to_be_visible()
    visit(page, f"{server}/findings?sample=berkeley")
    expect(page.get_by_test_id("stSidebar")).to_contain_text("a.csv")
    press(page, "Open the sample instead")
    expect(page.locator(".st-key-groups")).to_contain_text("557 of 1,835")


def test_a_bad_link_says_what_is_wrong_and_still_shows_its_page(page, server):
    links = {
        "findings?metric=accuracy": "A link holds no data",
        "findings?sample=nope": "There is no sample “nope”",
        "findings?sample=berkeley&metric=<b>x</b>": "This data has no metric “<b>x</b>”",
        "explore?group.sex=Nobody": "“Nobody”",
        "explore?group=cluster-9999": "There is no cluster 9999",
        "explore?group=seven": "There is no group “seven”",
        "meeting?slide=99": "The link names a slide that is not here",
    }
    for link, said in links.items():
        visit(page, f"{server}/{link}")
        expect(page.get_by_text(said)).to_be_visible()
        expect(page.locator(".fv-problem")).to_have_count(0)


@pytest.mark.parametrize("way_out", ["Add", "Close"])
def test_a_note_being_typed_outlasts_the_end_of_background_work(page, server, way_out):
    may_answer, write = Event(), letter_writer(1, cold_to=SECOND_GROUP)
    with serve(lambda prompt: may_answer.wait(120) and write(prompt)) as endpoint:
        open_sample(page, server, "hiring")
        go_to(page, "Language models")
        enter(page, "llm-address-openai", endpoint.url)
        enter(page, "llm-model", "letters")
        page.get_by_role("button", name="Start the test").click()
        page.get_by_role("progressbar").wait_for()
        page.get_by_role("button", name="Add to agenda").click()
        dialog = page.get_by_role("dialog")
        dialog.get_by_role("textbox", name="Note").fill("Half a thought")
        may_answer.set()
        page.get_by_role("progressbar", include_hidden=True).wait_for(state="detached")
    wait_until_idle(page)
    expect(dialog.get_by_role("textbox", name="Note")).to_have_value("Half a thought")
    dialog.get_by_role("button", name=way_out, exact=True).click()
    page.get_by_text("Answers were colder for “Black-sounding”").first.wait_for()
    go_to(page, "Meeting")
    expect(page.get_by_text("Note: Half a thought")).to_have_count(int(way_out == "Add"))
