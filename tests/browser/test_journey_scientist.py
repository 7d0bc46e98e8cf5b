"""docs/data-scientist.md, done as it is written: a notebook, the dashboard, and a gate.

What the guide plants in its two million synthetic loans is what must be found.
"""

import json
import re
import shlex
import subprocess
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient
from playwright.sync_api import expect

from tests.browser.harness import SCRIPTS
from tests.browser.steps import choose, control, go_to, press, show_findings, unfold

pytestmark = pytest.mark.slow

GUIDE = Path(__file__).parents[2] / "docs" / "data-scientist.md"
PLANTED = {"sex": "Female", "age": "50 and over", "region": "North"}
GROUP, CAUSE = "Female · age 50 and over · North", "record_gaps"
CAUSE_IN_WORDS = "record gaps"
# Training some twenty-five models on a busy machine.
LONG = 600_000

KEEP = """
for name, each in {"own": own, "found": found, "why": why, "options": options}.items():
    with open(f"{name}.json", "w", encoding="utf-8") as file:
        file.write(each.to_json())
assert result.plot().data and dashboard.roles["prediction"] == "approved"
dashboard.close()
"""
MISTAKE = "fairvis.search(loans, **roles | {'label': 'repayed'})"


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", GUIDE.read_text("utf-8"), re.DOTALL)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("scientist")


@pytest.fixture(scope="module")
def outputs(folder):
    """What the notebook shows under each cell that shows anything."""
    cells = [nbformat.v4.new_code_cell(code) for code in (*blocks("python"), KEEP)]
    cells.append(nbformat.v4.new_code_cell(MISTAKE, metadata={"tags": ["raises-exception"]}))
    notebook = nbformat.v4.new_notebook(cells=cells)
    with pytest.MonkeyPatch.context() as patch:
        # `fairvis.show` would open a window.
        patch.setenv("BROWSER", "true")
        patch.setenv("FAIRVIS_HISTORY", str(folder / "history.sqlite"))
        NotebookClient(notebook, resources={"metadata": {"path": folder}}).execute()
    shown = [output for cell in notebook.cells for output in cell.outputs]
    assert [each.output_type for each in shown] == ["execute_result"] * 6 + ["error"]
    names = ("audit", "own metric", "search", "explain", "alternatives", "compare", "mistake")
    return dict(zip(names, shown, strict=True))


@pytest.fixture(scope="module")
def truth(folder, outputs):
    """By pandas alone: the planted group's wrong refusals, how many of it repaid, and its gaps to
    the others in those refusals and in approvals.
    """
    loans = pd.read_parquet(folder / "loans-1.parquet")
    assert len(loans) == 2_000_000
    inside = (loans.sex == "Female") & (loans.age >= 50) & (loans.region == "North")
    own, others = (~loans.approved[side & loans.repaid] for side in (inside, ~inside))
    in_approvals = loans.approved[inside].mean() - loans.approved[~inside].mean()
    return int(own.sum()), len(own), own.mean() - others.mean(), in_approvals


def test_her_own_metric_is_measured_by_group(folder, outputs):
    loans = pd.read_parquet(folder / "loans-1.parquet")
    findings = json.loads((folder / "own.json").read_text("utf-8"))["findings"]
    right = (loans.approved == loans.repaid).groupby([loans.sex, loans.repaid]).mean()
    ours = {
        each["slice"]["sex"]: each["value"]
        for each in findings
        if each["metric"] == "balanced accuracy" and list(each["slice"]) == ["sex"]
    }
    assert ours == pytest.approx(right.groupby("sex").mean().to_dict())


def test_the_notebook_finds_the_planted_group_its_cause_and_a_remedy(folder, truth):
    found, why, options = (
        json.loads((folder / f"{name}.json").read_text("utf-8"))
        for name in ("found", "why", "options")
    )
    refused, size, gap, in_approvals = truth
    (group,) = found["findings"]
    assert (group["slice"], group["k"], group["n"]) == (PLANTED, refused, size)
    assert group["gap"]["value"] == pytest.approx(gap)

    parts = why["findings"][0]["details"]["contributions"]
    assert parts == pytest.approx({CAUSE: gap, "income": 0, "purpose": 0}, abs=0.02)

    (best,) = (each for each in options["findings"] if each["details"].get("is_recommended"))
    assert (best["slice"], best["details"]["name"]) == (PLANTED, f"Drop “{CAUSE_IN_WORDS}”")
    # Without the cause the group is like anyone else, so the whole gap goes.
    change = best["details"]["gap_change"]
    assert change["low"] < in_approvals < change["high"]


def test_each_output_opens_with_its_answer_and_is_brief(page, outputs, truth):
    answers = {
        "audit": "Every group that could be judged is within the limits.",
        "search": f"Female · North group aged 50 and over ({truth[0]:,} of {truth[1]:,})",
        "explain": f"“{CAUSE_IN_WORDS}” accounts for",
        "alternatives": f"Recommended for review: drop “{CAUSE_IN_WORDS}”",
        "compare": "The new version narrows the gap in false negative rate",
    }
    page.set_viewport_size({"width": 1000, "height": 700})
    for name, answer in answers.items():
        page.set_content(outputs[name].data["text/html"])
        expect(page.get_by_text(answer).first).to_be_in_viewport()
        expect(page.get_by_text("2,000,000 people read")).to_be_visible()
        box = page.locator(".fairvis").bounding_box()
        assert box["height"] < (2000 if name == "compare" else 1400), name
        assert page.evaluate("document.documentElement.scrollWidth") <= 1000

    page.set_content(outputs["audit"].data["text/html"])
    women = page.locator("details", has_text="Selection rate by sex").first
    expect(women.get_by_role("rowheader", name="Female")).to_be_hidden()
    women.locator("summary").click()
    expect(women.get_by_role("rowheader", name="Female")).to_be_visible()

    (line,) = outputs["mistake"].traceback
    assert "Did you mean “repaid”?" in line


def test_the_dashboard_tells_the_same_story(page, server, folder, truth):
    refused, size, *_ = truth
    page.goto(server)
    unfold(page, "Or open a large file")
    page.get_by_label("The path of a file or a folder").fill(str(folder / "loans-1.parquet"))
    press(page, "Open it")
    expect(page.get_by_text("of the 2,000,000 rows")).to_be_visible(timeout=LONG)
    choose(page, "protected", "region")
    show_findings(page)
    expect(page.locator(".fv-lead")).to_contain_text("within the limits")
    expect(page.get_by_text("Also found: 1 hidden group.")).to_be_in_viewport()
    expect(page.get_by_text(GROUP).first).to_be_visible()

    go_to(page, "Hidden groups")
    expect(page.locator(".fv-lead")).to_contain_text("1 group is surely treated worse")
    # No metric is chosen here, and none was in the notebook.
    expect(page.get_by_text(f"{refused:,} of {size:,}").first).to_be_visible()
    page.get_by_role("button", name="Explain").first.click()
    cause = page.get_by_text(f"of the gap goes with “{CAUSE_IN_WORDS}”").first
    expect(cause).to_be_visible(timeout=LONG)

    go_to(page, "Alternatives")
    expect(control(page, "alternatives-groups").locator("input")).to_have_value(GROUP)
    page.get_by_role("button", name="Train other models").click()
    lead = page.locator(".fv-lead")
    expect(lead).to_contain_text("ecommended", timeout=LONG)
    expect(lead).to_contain_text(f"Recommended for review: drop “{CAUSE_IN_WORDS}”")
    expect(lead).to_contain_text(f"between “{GROUP}” and everyone else")


def test_the_gate_blocks_the_first_model_and_passes_the_better_one(folder, outputs):
    (policy,), (commands,) = blocks("toml"), blocks("sh")
    (folder / "policy.toml").write_text(policy, "utf-8")
    first, better = commands.splitlines()
    evidence = folder / "evidence"

    def run(line):
        program, *words = shlex.split(line, comments=True)
        return subprocess.run([SCRIPTS / program, *words], cwd=folder, check=False).returncode

    def blocking():
        rulings = json.loads((evidence / "gate.json").read_text("utf-8"))["gate"]["rulings"]
        return [(each["rule"], each["slice"]) for each in rulings if each["blocks"]]

    assert (run(first), blocking()) == (1, [(2, PLANTED)])
    assert GROUP in (evidence / "summary.md").read_text("utf-8")
    assert (run(better), blocking()) == (0, [])
    assert (run(better.replace("loans-2", "absent")), list(evidence.iterdir())) == (2, [])
