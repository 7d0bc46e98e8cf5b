import json

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.harness import wait_until_idle
from tests.browser.steps import choose, download, go_to, open_sample, unfold

pytestmark = pytest.mark.slow


def test_models_are_trained_stopped_opened_and_downloaded(page, server):
    open_sample(page, server, "adult")
    go_to(page, "Alternatives")
    expect(page.get_by_text("needs legal review")).to_be_visible()
    expect(page.get_by_role("rowheader", name="0.5 (current)")).to_be_visible()

    train = page.get_by_role("button", name="Train other models")
    train.click()
    page.locator(".st-key-stop-retraining button").click()
    expect(page.get_by_text("You stopped this")).to_be_visible(timeout=60_000)
    train.click()
    expect(page.locator(".fv-lead")).to_contain_text("Recommended for review", timeout=300_000)
    wait_until_idle(page)

    opened = page.locator(".st-key-candidate")
    mark = page.locator('[class*="st-key-trade-"] .points path').nth(1)
    mark.scroll_into_view_if_needed()
    # Plotly takes a click only on a point that it has seen hovered, and forgets that on a redraw.
    label = page.locator('[class*="st-key-trade-"] .hovertext')
    for _ in range(10):
        page.mouse.move(0, 0)
        mark.hover(force=True)
        page.wait_for_timeout(500)
        if label.count():
            break
    expect(label).to_contain_text("Drop “")
    page.mouse.down()
    page.mouse.up()
    expect(opened.locator(".fv-body")).to_contain_text("Drop “")
    unfold(page, "Every model's figures")
    option = page.get_by_role("rowheader", name="Combine two models").inner_text().strip()
    choose(page, "opened", option)
    expect(opened.locator(".fv-body")).to_contain_text("Combine two models")
    recipe = download(page, page.get_by_role("button", name="Download the recipe"))
    assert json.loads(recipe.read_text("utf-8"))["candidate"] == "combine"
    rows = pd.read_csv(download(page, page.get_by_role("button", name="the predictions")))
    assert (len(rows), set(rows.part)) == (32_561, {"train", "choose", "report"})

    go_to(page, "Findings")
    go_to(page, "Alternatives")
    expect(opened.locator(".fv-body")).to_contain_text("Combine two models")
    choose(page, "alternatives-groups", "The groups of race")
    expect(train).to_be_visible()
    expect(opened).to_have_count(0)
