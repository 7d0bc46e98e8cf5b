import json
import zipfile

import pytest
from playwright.sync_api import expect

import fairvis
from benchmarks.presets import System, decisions
from fairvis.data.samples import SAMPLES
from tests.browser import steps
from tests.browser.harness import wait_until_idle
from tests.policies import PINNED, policy_file

pytestmark = pytest.mark.slow


def tab(page, name):
    page.get_by_role("tab", name=name).click()
    wait_until_idle(page)


def outcome_of(result):
    """A gate's first sentence, which pages set apart from what qualifies it."""
    return result.gate["summary"].split(". ")[0]


def test_an_officer_writes_a_policy_runs_its_gate_and_signs(page, server, tmp_path):
    steps.open_sample(page, server, "hiring")
    steps.go_to(page, "Policy")
    steps.press(page, "Hiring")
    expect(page.get_by_text("treats every group alike would pass about")).to_be_visible()
    steps.enter(page, "policy-id", "hiring.v1")
    steps.enter(page, "policy-approver", "Head of Compliance")
    steps.unfold(page, "Add a signing key")
    page.get_by_label("A passphrase to lock it with", exact=True).fill("open sesame")
    steps.press(page, "Add the key")
    expect(page.get_by_text("Head of Compliance: ed25519")).to_have_count(0)
    key = steps.download(page, page.get_by_role("button", name="Save the secret key"))
    steps.press(page, "I have saved it")
    steps.press(page, "Put it in force")
    policy = steps.download(page, page.get_by_role("button", name="Save as a file"))

    tab(page, "Run the gate")
    steps.enter(page, "model-version", "screening@2")
    steps.press(page, "Run the gate")
    piped = {"policy": policy, "model_version": "screening@2", "history": "none"}
    result = fairvis.gate(SAMPLES["hiring"].path, **piped)
    expect(page.get_by_text(outcome_of(result))).to_be_visible()
    evidence = steps.download(page, page.get_by_role("button", name="Download the evidence"))
    account = json.loads(zipfile.ZipFile(evidence).read("gate.json"))
    for part in ("findings", "provenance"):
        assert account[part] == result.to_dict()[part]

    tab(page, "Sign a justification")
    for box in page.locator('[class*="st-key-sign-cell"] label').all():
        box.click()
    page.get_by_label("Why may the release go ahead").fill("A review is booked.")
    page.locator('[class*="st-key-sign-key"] input').set_input_files(key)
    wait_until_idle(page)
    page.get_by_role("button", name="Sign", exact=True).click()
    expect(page.get_by_text("The passphrase does not open this key")).to_be_visible()
    page.get_by_label("Its passphrase, if any").fill("open sesame")
    page.get_by_role("button", name="Sign", exact=True).click()
    signed = steps.download(page, page.get_by_role("button", name="Save the justification"))
    assert not result.passed
    released = fairvis.gate(SAMPLES["hiring"].path, **piped, justification=signed)
    assert released.passed

    page.reload()
    tab(page, "Sign a justification")
    expect(page.get_by_role("button", name="Save the justification")).to_be_visible()
    steps.go_to(page, "Data")
    steps.go_to(page, "Findings")
    expect(page.get_by_text(outcome_of(released))).to_be_visible()
    steps.press(page, "Reference and limits")
    expect(page.get_by_text("The policy “hiring.v1” sets the references")).to_be_visible()
    page.keyboard.press("Escape")
    steps.go_to(page, "Reports")
    report = page.frame_locator(".st-key-report-preview iframe")
    expect(report.get_by_text(outcome_of(released)).first).to_be_visible(timeout=90_000)


def test_a_preset_chooses_the_minimum_cell_that_the_command_does(page, server, tmp_path):
    counted = decisions(System(), 0)
    frame = counted.loc[counted.index.repeat(counted.pop("people"))]
    frame.to_csv(path := tmp_path / "applicants.csv", index=False)
    roles = {"protected": ["race", "sex"], "prediction": "decision", "positive": "yes"}
    made = fairvis.policy(path, preset="hiring", id="-", approver="-", **roles)
    steps.upload(page, server, path)
    steps.go_to(page, "Policy")
    steps.press(page, "Hiring")
    expect(page.get_by_text(f"is {made.min_cell} people. Even a pass would leave")).to_be_visible()
    steps.unfold(page, "How groups are compared")
    steps.enter(page, "policy-min_cell", "30")
    expect(page.get_by_text(f"Raise the minimum cell to {made.min_cell}")).to_be_visible()


def test_a_policy_with_a_typo_or_for_another_file_costs_nothing(page, server, tmp_path):
    steps.open_sample(page, server, "hiring")
    steps.go_to(page, "Policy")
    steps.unfold(page, "Load a policy file")
    steps.drop(page, policy_file(tmp_path, PINNED.replace("min_ratio", "min_rato")), "policy-file")
    expect(page.get_by_text("line 15, rule 1: There is no key “min_rato”")).to_be_visible()
    steps.drop(page, policy_file(tmp_path), "policy-file")
    saved = steps.download(page, page.get_by_role("button", name="Save as a file"))
    assert saved.read_text() == PINNED
    steps.press(page, "Put it in force")
    expect(page.get_by_text("This policy does not fit the open file")).to_be_visible()
    steps.go_to(page, "Findings")
    expect(page.get_by_text("treated worse").first).to_be_visible()
