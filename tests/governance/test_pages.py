"""The Policy and Monitoring pages lose nothing, and say only what still holds."""

import html
import io
import json
import zipfile
from dataclasses import replace
from datetime import date, timedelta

import pytest
from streamlit.testing.v1 import AppTest

from fairvis import InputError
from fairvis.core.roles import Roles
from fairvis.dashboard import kept_results
from fairvis.dashboard.policy import editing, running
from fairvis.dashboard.state import Draft
from fairvis.dashboard.stored_audit import StoredAudit
from fairvis.dashboard.workspace import Workspace
from fairvis.data.reading.source import Upload
from fairvis.governance import signatures
from fairvis.governance.gate import model_version_of
from fairvis.governance.history import open_history
from fairvis.governance.history.present import present_saved
from fairvis.governance.monitoring.windows import Schedule
from fairvis.governance.policy_file import finished, load_policy
from fairvis.governance.presets import PRESETS, with_preset
from fairvis.study.policy import PolicyRule
from tests.governance.monitoring.worlds import EVEN, FAILING, weeks, write_policy

SECRET, LINE = signatures.new_key()
TWO_FAIL = FAILING | {"C": (1000, 5000)}


@pytest.fixture
def history(tmp_path, monkeypatch):
    monkeypatch.setenv("FAIRVIS_HISTORY", str(tmp_path / "runs.sqlite"))
    return open_history()


@pytest.fixture
def opened(history, tmp_path):
    """An audit of a system, with these weeks of decisions and a policy in force."""

    def open_(*each):
        path = write_policy(tmp_path, rule=f'min_ratio = 0.8\n[keys]\nApprover = "{LINE}"')
        policy = load_policy(path)
        file = Upload("loans.csv", weeks(*each).to_csv(index=False).encode())
        store = history.audit_store()
        stored = StoredAudit(store, store.create("loans", "Credit scoring", "2025 Q1"))
        workspace = Workspace(draft=Draft(source=file).under(policy), stored=stored)
        editing.update(workspace, policy=policy)
        return workspace

    return open_


def draw(workspace, parts):
    from importlib import import_module

    for part in parts:
        module, name = part.split(":")
        getattr(import_module(f"fairvis.dashboard.{module}"), name)(workspace)


def page(workspace, *parts):
    app = AppTest.from_function(draw, args=(workspace, parts), default_timeout=90).run()
    assert not app.exception, app.exception
    return app


def words(app):
    assert not app.exception, app.exception
    return html.unescape(" ".join(each.proto.body for each in app.get("html")))


def press(app, label, place=0):
    return [each for each in app.button if each.label == label][place].click().run()


@pytest.fixture(autouse=True)
def _no_other_pages(monkeypatch):
    monkeypatch.setattr("fairvis.dashboard.shell.link", lambda *_, **__: None)
    monkeypatch.setattr("fairvis.dashboard.shell.next_step", lambda *_, **__: None)
    monkeypatch.setattr("fairvis.dashboard.pinning.offer", lambda *_, **__: None)


def sign(workspace, group):
    cell = signatures.WaivedCell("group", "selection_rate", {"group": group})
    made = signatures.sign_waivers(
        workspace.draft.policy,
        editing.model_version(workspace),
        [(cell, "fail")],
        justification=f"For {group}.",
        expires=signatures.today(),
        key=SECRET,
    )
    file = Upload("justification.json", signatures.dump_waivers(made))
    editing.update(workspace, signed=(*workspace.policy_work.signed, file))
    running.attach(workspace, file)


@pytest.fixture
def released(opened):
    workspace = opened(TWO_FAIL)
    running.run_again(workspace)
    for group in "BC":
        sign(workspace, group)
    return workspace


GATE_TABS = ("policy.running:renew", "policy.running:show", "policy.signing:show")


def test_a_preset_keeps_her_rules_and_replaces_only_untouched_ones():
    roles = Roles(label="repaid")

    def choose(rules, name):
        return with_preset(rules, PRESETS[name], PRESETS.values(), roles)

    listed, hidden = PRESETS["hiring"].rules(roles)
    assert choose((listed, hidden), "lending") == PRESETS["lending"].rules(roles)
    hers = (replace(listed, min_ratio=0.9), hidden, PolicyRule(metric="accuracy", max_gap=0.02))
    assert choose(hers, "hiring") == hers
    assert choose(hers[:1], "hiring") == hers[:2]
    assert choose(hers, "service")[:2] == (hers[0], hers[2])


def test_pressing_a_preset_keeps_her_limit_and_her_minimum_cell(opened, monkeypatch):
    monkeypatch.setattr("fairvis.dashboard.policy.writing._chance_of_passing", lambda _: None)
    monkeypatch.setattr("fairvis.dashboard.policy.writing.suited_min_cell", lambda *_: 50)
    workspace = opened(EVEN)
    editing.edit(
        workspace, min_cell=77, rules=(PolicyRule(metric="selection_rate", min_ratio=0.9),)
    )
    app = press(press(page(workspace, "policy.writing:show"), "Hiring"), "Hiring")
    policy = workspace.policy_work.policy
    assert ([rule.min_ratio for rule in policy.rules], policy.min_cell) == ([0.9, 0.8], 77)
    assert "Kept as you had set: 1 rule" in words(app)


def test_loading_a_file_keeps_the_policy_that_it_replaces(opened, tmp_path):
    workspace = opened(EVEN)
    editing.edit(workspace, id="mine")
    editing.load(workspace, Upload("other.toml", write_policy(tmp_path).read_bytes()))
    editing.take_up(workspace, workspace.policy_work.replaced)
    work = workspace.policy_work
    assert (work.policy.id, work.replaced.id) == ("mine", "credit.v2")


def test_a_version_is_made_of_any_system_and_period():
    assert model_version_of(" CV\tscreen @ HQ", "2026 Q1") == "CV-screen-HQ@2026-Q1"
    assert (model_version_of("pay", ""), model_version_of("", "Q1")) == ("pay@1", "")


def test_both_justifications_are_kept_and_one_can_be_removed(released, history):
    assert history.runs()[0].name == "Credit-scoring@2025-Q1"
    evidence = zipfile.ZipFile(io.BytesIO(running._evidence(released.policy_work.run)))
    kept = json.loads(evidence.read("gate-justifications.json"))["justifications"]
    assert [each["justification"] for each in kept] == ["For B.", "For C."]
    with pytest.raises(InputError, match="not a signed justification"):
        running.attach(released, Upload("notes.txt", b"Hello"))

    app = page(released, *GATE_TABS)
    assert "The policy is met" in words(app)
    assert [each.label for each in app.get("download_button")].count("Save the justification") == 2
    assert "The policy is not met: 1 group" in words(press(app, "Remove"))
    assert [file.name for file in released.policy_work.justifications] == ["justification-2.json"]
    assert "The policy is met" in words(press(app, "Attach"))


def test_the_gates_result_is_read_without_the_rows_until_it_is_void(released):
    page(released, *GATE_TABS)
    kept_results.wait()
    released.draft = replace(released.draft, source=None)
    editing.update(released, run=None)
    app = page(released, *GATE_TABS)
    assert "The policy is met" in words(app)
    assert "no current result" in words(press(app, "Remove"))


def change_the_policy(workspace, _):
    editing.edit(workspace, jurisdiction="Ohio")


def put_a_change_in_force(workspace, _):
    change_the_policy(workspace, _)
    editing.put_in_force(workspace, finished(editing.written(workspace)))


def change_the_version(workspace, _):
    editing.update(workspace, model_version="other@2")


def wait_a_day(_, monkeypatch):
    tomorrow = signatures.today() + timedelta(1)
    monkeypatch.setattr(signatures, "today", lambda: tomorrow)


@pytest.mark.parametrize(
    "void", [change_the_policy, put_a_change_in_force, change_the_version, wait_a_day]
)
def test_no_tab_says_met_or_signed_once_that_is_void(released, void, monkeypatch):
    void(released, monkeypatch)
    said = words(page(released, *GATE_TABS))
    assert "✕ Does not hold" in said
    assert "policy is met" not in said
    assert "✓ Signed" not in said


@pytest.mark.slow
def test_a_watch_is_saved_once_and_its_alert_outlasts_other_windows(opened, history, monkeypatch):
    for part in ("_trends", "_tables", "_shifts"):
        monkeypatch.setattr(f"fairvis.dashboard.monitoring.live.{part}", lambda *_: None)
    slip = {"A": (300, 500), "B": (150, 500)}
    workspace = opened(EVEN, slip)

    def look(window, today=date(2025, 1, 19)):
        workspace.schedule = Schedule(time="when", window=window, today=today)
        page(workspace, "monitoring.live:show")
        return [(run.id, run.passed) for run in history.runs()]

    assert look(14, today=None) == []
    press(page(workspace, "monitoring.live:show"), "The feed has really stopped: save this alert")
    assert [(run.id, run.passed) for run in history.runs()] == [(1, False)]
    assert look(14) == [(2, True)]
    assert look(7) == look(7) == [(3, False)]
    assert look(14) == [(4, True), (3, False)]
    alert = history.load(3)
    assert alert.name == "Credit-scoring@2025-Q1, 7 days to 2025-01-19"
    first, second, *_ = present_saved(alert).answer
    assert first.endswith("raised an alert.")
    assert "B” is outside the limit" in second

    workspace.opened_run = 4
    app = press(page(workspace, "monitoring.saved:show"), "Delete this run")
    press(press(app, "Keep it"), "Delete this run")
    assert len(history.runs()) == 2
    assert "Run 4 was deleted" in words(press(app, "Delete run 4"))
    assert look(14) == [(3, False)]
