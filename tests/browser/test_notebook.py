"""From a real kernel to the dashboard and back, with a model that the notebook defines."""

import ast
import re

import nbformat
import pytest
from nbclient import NotebookClient
from playwright.sync_api import expect

from tests.browser.harness import wait_until_idle
from tests.browser.steps import choose, go_to

pytestmark = pytest.mark.slow

START = """
import numpy as np, pandas as pd, fairvis
from sklearn.linear_model import LogisticRegression

class Scorecard(LogisticRegression):
    pass

random = np.random.default_rng(0)
loans = pd.DataFrame({"sex": ["Female", "Male"] * 400, "race": ["Black"] * 400 + ["White"] * 400})
loans["income"] = (random.normal(50, 10, 800) + 12 * (loans.sex == "Male")).round()
loans["debt"] = random.integers(0, 60, 800)
loans["repaid"] = loans.income - loans.debt / 3 + random.normal(0, 8, 800) > 45
model = Scorecard().fit(loans[["income", "debt"]], loans.repaid)
loans["approved"] = model.predict(loans[["income", "debt"]])
roles = {"protected": "sex", "prediction": "approved", "label": "repaid"}
"""
SHOW = "dashboard = fairvis.show(loans, model=model, browser=False, **roles); dashboard"


def test_her_frame_and_model_are_on_the_pages_and_her_answers_come_back(page):
    notebook = nbformat.v4.new_notebook()
    client = NotebookClient(notebook)

    def run(code):
        notebook.cells.append(cell := nbformat.v4.new_code_cell(code))
        return [each.data for each in client.execute_cell(cell, len(notebook.cells) - 1).outputs]

    def open_link():
        (shown,) = run(SHOW)
        page.goto(re.search(r'href="(.*?)"', shown["text/html"])[1])
        page.get_by_role("heading", name="Findings", exact=True).wait_for()
        wait_until_idle(page)

    with client.setup_kernel():
        run(START)
        twice = run("figure = fairvis.audit(loans, **roles).plot(); figure.show(); figure")
        assert ["<svg" in each["text/html"] for each in twice] == [True, True]
        open_link()
        go_to(page, "Model tests")
        expect(page.get_by_text("Connected: Scorecard.")).to_be_visible()
        go_to(page, "Explain")
        expect(page.get_by_text("Explain Scorecard itself")).to_be_visible()
        go_to(page, "Alternatives")
        expect(page.get_by_text("Train copies of your Scorecard")).to_be_visible()
        go_to(page, "Data")
        choose(page, "protected", "race")
        open_link()
        (answers,) = run("dashboard.roles['protected']")
        assert ast.literal_eval(answers["text/plain"]) == ["sex", "race"]
        (headline,) = run("repr(fairvis.audit(loans, **dashboard.roles)).splitlines()[0]")
        expect(page.get_by_text(ast.literal_eval(headline["text/plain"])).first).to_be_visible()
        page.goto("about:blank")
