"""Connecting a model, scoring a file with it, and asking it about one person."""

import pickle

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser import steps
from tests.browser.harness import wait_until_idle
from tests.models.serving import hires, served, staff

pytestmark = pytest.mark.slow

OFFER = "No decisions in the file? Have a model make them"


def click(page, words):
    page.get_by_text(words, exact=True).click()
    wait_until_idle(page)


def offer_a_model(page, server, tmp_path):
    staff(1200).to_csv(path := tmp_path / "staff.csv", index=False)
    page.goto(server)
    steps.drop(page, path)
    steps.unfold(page, OFFER)


def test_adults_model_answers_what_if_and_the_pair_is_kept(page, server):
    steps.open_sample(page, server, "adult")
    steps.go_to(page, "Model tests")
    click(page, "What if")
    answer = page.locator(".st-key-what-if-answer")
    expect(answer).to_contain_text("Changing sex from Male to Female leaves the decision at no")
    steps.enter(page, "what-if-changed-capital_gain", "20000")
    expect(answer).to_contain_text("from 2174 to 20000 turns the decision from no to yes")
    steps.press(page, "Keep as a test case")
    steps.go_to(page, "Data")
    steps.go_to(page, "Model tests")
    steps.press(page, "Run them again")
    expect(page.get_by_text("Of the 1 run again, none got other decisions")).to_be_visible()
    file = steps.download(page, page.locator(".st-key-download-what-if-cases button"))
    assert pd.read_csv(file)["Decision when run again"].tolist() == ["no", "yes"]


def test_an_endpoint_that_fails_midway_scores_the_rest_at_the_second_try(page, server, tmp_path):
    offer_a_model(page, server, tmp_path)
    (old := tmp_path / "model.onnx").write_bytes(pickle.dumps({}))
    steps.drop(page, old, "model-file")
    expect(page.get_by_text("looks like a pickle")).to_be_visible()
    click(page, "An endpoint")
    with served() as endpoint:
        endpoint.script = [None] * 4 + [b"<html>"]  # The check takes three requests.
        page.get_by_label("Address", exact=True).fill(f"{endpoint.url}/invocations")
        page.get_by_label("Token, if it needs one").fill("hush")
        steps.press(page, "Connect")
        steps.press(page, "Score everyone")
        expect(page.get_by_text("Its answers for 500 rows are kept")).to_be_visible()
        steps.press(page, "Try again")
        expect(page.get_by_text("holds no past decisions").first).to_be_visible()
        assert endpoint.answered.count(500) == 2
        assert set(endpoint.tokens) == {"Bearer hush"}
    assert "hush" not in page.content()
    steps.say_it_is_good(page)
    steps.show_findings(page)
    expect(page.locator(".fv-lead").first).to_contain_text("“Female”")
    expect(page.get_by_text("got a yes from the model").first).to_be_visible()


def test_a_mediators_answers_come_back_in_two_rounds(page, server, tmp_path):
    offer_a_model(page, server, tmp_path)
    click(page, "Someone runs it for me")
    steps.press(page, "Work through a mediator")
    for altered in (3, 0):
        file = steps.download(page, page.get_by_role("button", name="Download for Excel"))
        cases = pd.read_excel(file, engine="calamine")
        cases["fairvis_answer"] = hires(cases)
        cases.loc[: altered - 1, "years"] += 1
        cases.to_excel(back := tmp_path / f"answers-{altered}.xlsx", index=False)
        steps.drop(page, back, "scoring-mediator-answers")
        if altered:
            expect(page.get_by_text("3 rows came back altered, in “years”")).to_be_visible()
    assert len(cases) == 3
    steps.press(page, "Score everyone")
    expect(page.get_by_text("holds no past decisions").first).to_be_visible()
