"""The committee's pack, read back from the files that it writes. All data is synthetic."""

import io
import re
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pandas as pd
import pytest
from pypdf import PdfReader
from typer.testing import CliRunner

import fairvis
from fairvis import InputError
from fairvis.cli.main import app
from fairvis.documents.pack import build_pack
from fairvis.documents.pack.signatures import PackSignatures
from fairvis.documents.particulars import Signature, sign
from fairvis.governance import signatures
from fairvis.governance.history import open_history
from fairvis.governance.systems import Action, System, save_action, save_system
from tests.policies import FAILING, OPEN, PASSING, gate_counts

FORMATS = Path(__file__).parents[1] / "formats"
TODAY = signatures.today()


@pytest.fixture(scope="module")
def five(tmp_path_factory):
    """One gate has shut, one is in doubt, two are met, and one is open by a justification."""
    folder = tmp_path_factory.mktemp("five")
    where = str(folder / "runs.sqlite")
    gate_counts(folder, PASSING, model_version="screener@1", history=where)
    gate_counts(folder, FAILING, model_version="screener@2", history=where)
    gate_counts(folder, OPEN, model_version="promotion@1", history=where)
    fairvis.gate(
        FORMATS / "loans.csv",
        policy=FORMATS / "policy-1.toml",
        model_version="credit@1",
        justification=FORMATS / "justification-1.json",
        history=where,
    )
    history = open_history(where)
    for name in ("triage@1", "pricing@1"):
        history.save(replace(history.load("screener@1"), name=name))
    return where


@pytest.fixture
def where(five, tmp_path):
    return str(shutil.copyfile(five, tmp_path / "runs.sqlite"))


def pages_of(where):
    out = fairvis.pack(out=Path(where).with_name("pack.pdf"), history=where)
    return [" ".join(page.extract_text().split()) for page in PdfReader(out).pages]


def add_actions(where, system, count, days_late, title="Review the cut-off", owner="Model owner"):
    store = open_history(where).audit_store()
    for n in range(count):
        due = TODAY - timedelta(days_late)
        save_action(store, Action(title=f"Task{n} {title}", system=system, owner=owner, due=due))


def test_five_systems_have_a_page_for_the_committee_one_each_and_one_signature(where):
    add_actions(where, "screener", 1, days_late=10)
    add_actions(where, "triage", 1, days_late=-10, title="Not yet due")
    first, *own, last = pages_of(where)
    gravest_first = ["screener", "credit", "promotion", "pricing", "triage"]
    assert [page.split()[0] for page in own] == gravest_first
    assert first.index("Of 5 systems, 1 clearly fails") < first.index("screener")
    assert all(name in first for name in gravest_first)
    assert "Gate has shut" in first
    assert "10 days overdue" in first
    assert "Not yet due" not in first
    assert "Not yet due" in own[4]
    assert "300 of 1,000" in own[0].split("The groups")[1]
    assert last.count("Signature") == 1
    assert not any("Signature" in page for page in (first, *own))


def test_a_result_stays_on_one_line_beside_long_names(where, tmp_path):
    owner = "Head of Talent Acquisition and Workforce Planning"
    system = System("Warehouse applicant screening tool", owner, ("screener",))
    save_system(open_history(where).audit_store(), system)
    out = fairvis.pack(out=tmp_path / "pack.pdf", history=where)
    first = PdfReader(out).pages[0].extract_text()
    assert "Gate shut: outside the limit" in first
    assert "Open only by justification" in first


@pytest.mark.parametrize(
    "words", ["Wholesale MORTGAGE underwriting ", pytest.param("W", marks=pytest.mark.slow)]
)
def test_long_names_and_many_actions_keep_to_their_pages_and_are_all_counted(where, words):
    store, long = open_history(where).audit_store(), (words * 400)[:400]
    for n, name in enumerate(("screener", "credit", "promotion", "pricing", "triage")):
        save_system(store, System(f"S{n} {long[:76]}", long[:120], (name,)))
    add_actions(where, "screener", 9, days_late=3, title=long, owner=long[:80])
    add_actions(where, "screener", 4, days_late=-3, title=long)
    first, screener, *_ = pages = pages_of(where)
    assert len(pages) == 7
    assert all(f"S{n}" in first for n in range(5))
    (left_off,) = re.findall(r"(\d+) (?:more )?overdue actions are not listed", first)
    assert first.count("Task") + int(left_off) == 9
    ((more, late),) = re.findall(r"(\d+) more open actions .*? \((\d+) overdue\)", screener)
    assert screener.count("Task") + int(more) == 13
    assert screener.count("days overdue") + int(late) == 9


@pytest.mark.slow
def test_systems_with_no_room_on_the_first_page_are_counted_by_their_result(where):
    history = open_history(where)
    for n in range(24):
        history.save(replace(history.load("screener@2"), name=f"branch{n}@1"))
    first, *rest = pages_of(where)
    assert len(rest) == 29 + 1
    (unlisted,) = re.findall(r"Not listed here.*?Of \d+ systems, (\d+) clearly fail", first)
    assert first.count("Gate shut: outside") + int(unlisted) == 25


def test_flagged_groups_with_no_room_on_their_systems_page_are_counted(tmp_path):
    groups = {f"band{n}": (200, 1000) for n in range(40)} | {"men": (6000, 10000)}
    where = str(tmp_path / "runs.sqlite")
    gate_counts(tmp_path, groups, history=where)
    _, own, _ = pages_of(where)
    listed, unlisted = own.split("The groups")[1].split("Not listed here")
    (more,) = re.findall(r"Outside the limit \((\d+)\)", unlisted)
    assert listed.count("band") + int(more) == 40


def test_a_justification_is_on_the_first_page_only_when_it_is_about_to_expire(where):
    history, last_day = open_history(where), TODAY.replace(2999, 12, 31)

    def first_page(day):
        blocks = build_pack(history, day).document.blocks
        return repr(blocks[: next(n for n, b in enumerate(blocks) if hasattr(b, "on_new_page"))])

    assert "No justification is about to expire" in first_page(TODAY)
    assert "1 justification expires within 90 days" in first_page(last_day - timedelta(20))
    assert "Head of Compliance" in first_page(last_day - timedelta(20))


@pytest.mark.slow
def test_the_other_formats_say_the_same_and_the_workbook_has_every_action(where, tmp_path):
    add_actions(where, "screener", 40, days_late=1)
    for ending in ("html", "md"):
        out = tmp_path / f"pack.{ending}"
        ran = CliRunner().invoke(app, ["pack", "--out", str(out), "--history", where])
        assert ran.exit_code == 0
        assert "40 actions are open, and 40 are overdue" in out.read_text(encoding="utf-8")
    content = fairvis.pack(out=tmp_path / "pack.xlsx", history=where).read_bytes()
    sheet = pd.read_excel(io.BytesIO(content), "Every open action", engine="calamine")
    assert len(set(re.findall(r"Task\d+", sheet.to_csv()))) == 40


def test_the_released_versions_runs_make_a_pack_and_are_left_as_they_were(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "runs.sqlite")) as connection:
        connection.executescript((FORMATS / "history-1.sql").read_text(encoding="utf-8"))
    before = path.read_bytes()
    first, credit, _ = pages_of(path)
    assert "“credit” clearly fails" in first
    assert "credit@1" in credit
    assert path.read_bytes() == before


@pytest.mark.parametrize("history", ["absent/runs.sqlite", "empty.sqlite", "none"])
def test_with_nothing_saved_it_gives_the_way_out_and_creates_nothing(
    history, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    Path("empty.sqlite").touch()
    with pytest.raises(InputError, match=r"[Nn]ame the history that holds"):
        fairvis.pack(out="pack.pdf", history=history)
    assert [(each.name, each.stat().st_size) for each in tmp_path.iterdir()] == [
        ("empty.sqlite", 0)
    ]


def test_a_pack_is_signed_only_while_it_reads_the_same(where, tmp_path):
    history, out = open_history(where), tmp_path / "pack.md"
    document = build_pack(history, TODAY).document
    typed = Signature(
        kind=document.kind, capacity="For the committee", name="The chair", conclusion="Noted."
    )
    PackSignatures(history.audit_store()).put_signatures((sign(document, typed),))
    assert "Signed off by The chair" in fairvis.pack(out=out, history=where).read_text("utf-8")
    add_actions(where, "triage", 1, days_late=-30)
    assert "The chair" not in fairvis.pack(out=out, history=where).read_text("utf-8")


def test_the_slides_open_with_the_answer_and_have_one_for_each_system(where):
    add_actions(where, "screener", 3, days_late=1)
    first, overdue, *own = build_pack(open_history(where), TODAY).slides
    assert first.sentence.startswith("Of 5 systems, 1 clearly fails")
    assert overdue.sentence == "3 actions are overdue."
    assert [each.topic for each in own] == ["screener", "credit", "promotion", "pricing", "triage"]
    assert "1 more open action is not listed here (1 overdue)" in own[0].footnote
