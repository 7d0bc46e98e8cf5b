import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.analyses.data_checks.worlds import people
from tests.browser.harness import wait_until_idle
from tests.browser.steps import choose, download, drop, go_to, press, unfold, upload

pytestmark = pytest.mark.slow

ODD = "![x](/y) <b>z</b>"


def result(page, code):
    return page.locator(f".st-key-check-{code} .statement")


def open_line(page, code):
    page.locator(f".st-key-check-{code} summary").click(timeout=60_000)
    wait_until_idle(page)


def test_a_file_with_no_decision_is_checked_and_its_shares_become_a_rule(page, server, tmp_path):
    names = {"group": "sex", "skill": ODD, "pay": "savings"}
    frame = people(0, 300).iloc[:, :5].rename(columns=names)
    frame.replace({"a": "Male", "b": "Female"}).to_csv(tmp_path / "training.csv", index=False)
    page.goto(server)
    drop(page, tmp_path / "training.csv")
    page.get_by_role("link", name="Check the data itself").click()
    for code in ("proxy", "like_for_like", "representation"):
        open_line(page, code)
    expect(result(page, "proxy")).to_contain_text(f"strongest proxy is “{ODD}”")
    expect(result(page, "like_for_like")).to_contain_text("It needs the decisions")

    page.get_by_label("Female", exact=True).fill("70")
    press(page, "Compare")
    expect(result(page, "representation")).to_contain_text("70% of the population", timeout=30_000)
    press(page, "Add to the policy")
    go_to(page, "Policy")
    unfold(page, "Representation test")
    expect(page.get_by_text("Shares: sex Female 0.7")).to_be_visible()
    go_to(page, "Data checks")
    expect(result(page, "representation")).to_contain_text("70% of the population")


def test_factors_are_allowed_for_and_suspect_rows_download(page, server, tmp_path):
    frame = people(0, 500, penalty=0.2).rename(columns={"group": "sex"})
    frame.to_csv(tmp_path / "people.csv", index=False)
    upload(page, server, tmp_path / "people.csv")
    go_to(page, "Data checks")
    expect(page.get_by_role("rowheader", name="Label bias")).to_be_in_viewport(timeout=60_000)
    for code in ("label_bias", "like_for_like"):
        open_line(page, code)
    expect(result(page, "label_bias")).to_contain_text("otherwise alike")
    rows = pd.read_csv(download(page, page.get_by_role("button", name="the suspect rows"))).row
    assert set(frame.sex[rows - 2]) == {"b"}
    assert set(frame.label[rows - 2]) == {0}
    expect(result(page, "like_for_like")).to_contain_text("alike in every other column")
    pairs = pd.read_csv(download(page, page.get_by_role("button", name="the similar people")))
    assert set(frame.decision[pairs.row[pairs.did == "worse"] - 2]) == {0}

    page.get_by_role("link", name="Choose the factors that may rightly count").click()
    wait_until_idle(page)
    choose(page, "factors", "skill")
    go_to(page, "Data checks")
    expect(page.get_by_role("link", name="See the gap between people")).to_be_visible(
        timeout=30_000
    )
    expect(result(page, "like_for_like")).to_have_count(0)
    go_to(page, "Policy")
    press(page, "Hiring")
    unfold(page, "Like-for-like gap")
    expect(page.get_by_text("after allowing for “skill”")).to_be_visible()
