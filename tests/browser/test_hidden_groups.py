import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.steps import go_to, open_sample, upload

pytestmark = pytest.mark.slow

ODD = "![x](/y) <b>z</b> $a$"


def test_a_hidden_group_is_mentioned_built_up_explored_and_explained(page, server, tmp_path):
    rng = np.random.default_rng(0)
    people = pd.DataFrame(
        {
            "sex": rng.choice(["Men", "Women"], 12_000),
            "race": rng.choice([ODD, "Asian", "White"], 12_000),
            "age": rng.integers(18, 80, 12_000),
        }
    )
    inside = (people.sex == "Women") & (people.race == ODD) & (people.age >= 50)
    people["hired"] = (rng.random(12_000) < np.where(inside, 0.3, 0.7)).astype(int)
    people.to_csv(tmp_path / "people.csv", index=False)
    name, counts = (
        f"{ODD} · Women · age 50 and over",
        f"({people.hired[inside].sum()} of {inside.sum():,})",
    )

    upload(page, server, tmp_path / "people.csv")
    expect(page.locator(".st-key-leads li", has_text=f"{name}:")).to_contain_text(counts)
    go_to(page, "Hidden groups")
    expect(page.locator(".fv-lead")).to_contain_text("1 group is surely treated worse")
    expect(page.locator(".st-key-hidden tbody tr")).to_have_count(3)

    page.get_by_role("button", name="Explore:").click()
    expect(page.locator(".compare .who .pinned")).to_contain_text(f"{inside.sum():,} people")
    go_to(page, "Hidden groups")
    page.get_by_role("button", name="Explain:").click()
    expect(page.locator(".fv-lead", has_text="percentage points")).to_contain_text(counts)
    page.get_by_role("button", name="Change groups").click()
    expect(page.get_by_role("dialog").get_by_role("combobox", name="age")).to_have_value(
        "50 and over"
    )


def test_an_empty_search_says_what_could_have_been_missed(page, server, tmp_path):
    people = pd.DataFrame({"sex": ["Men", "Women"] * 1000, "hired": np.repeat([0, 1], 1000)})
    people.to_csv(tmp_path / "even.csv", index=False)
    upload(page, server, tmp_path / "even.csv")
    go_to(page, "Hidden groups")
    expect(page.locator(".fv-lead")).to_have_text(
        "No hidden group is confirmed among the 2 slices tried."
    )
    expect(page.get_by_text("could have been missed")).to_be_visible()


def test_the_other_columns_are_searched_on_request(page, server):
    open_sample(page, server, "berkeley")
    go_to(page, "Hidden groups")
    page.get_by_text("Search the other columns too").click()
    expect(page.locator(".st-key-hidden tbody tr").first).to_contain_text("department F")
