"""From one person's workspace, through the file, to a colleague's."""

import copy
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import date
from pathlib import Path

import pandas as pd
import pytest

from fairvis import InputError
from fairvis.core.roles import Roles
from fairvis.dashboard.saving import packing, unpacking
from fairvis.dashboard.saving.rows import add_data
from fairvis.dashboard.state import Draft, PolicyWork
from fairvis.dashboard.workspace import Workspace, whole_study
from fairvis.data.reading.source import ReadOptions, Upload, load
from fairvis.data.recipe import Recipe
from fairvis.data.samples import SAMPLES
from fairvis.documents.meeting.agenda import Agenda, AgendaItem, Decision
from fairvis.documents.meeting.basis import basis_of, outdated
from fairvis.documents.particulars import Particulars, Signature, sign
from fairvis.documents.saved_audit.archive import dump_audit
from fairvis.documents.saved_audit.contents import report_of
from fairvis.governance.gate import run_gate
from fairvis.governance.policy_file import load_policy
from fairvis.models.scoring import COLUMN, Scored, decided_by_model
from fairvis.render import render
from fairvis.server.allowlist import DataLocation

FORMATS = Path(__file__).parents[1] / "formats"
ROLES = Roles(protected=("sex",), prediction="decision", positive=("yes",))


def upload(name, frame):
    return Upload(name, frame.to_csv(index=False).encode())


def sent(workspace, *, has_rows):
    audit = packing.without_rows(workspace)
    rows = packing.rows_of(workspace) if has_rows else None
    return Upload("audit.fairvis", dump_audit(replace(audit, rows=rows)))


def reopened(workspace, *, has_rows):
    unpacking.open_audit(colleague := Workspace(), sent(workspace, has_rows=has_rows))
    return colleague


def decide(workspace, note="Look at the screening rule"):
    deck = packing.without_rows(workspace).deck
    item = AgendaItem(
        slide=deck.slides[1],
        basis=deck.basis,
        day=date(2026, 1, 5),
        note=note,
        decision=Decision.INVESTIGATE,
    )
    workspace.meeting = replace(workspace.meeting, agenda=Agenda((item,)))
    return item


def is_current(item, workspace):
    return not outdated(item.basis, basis_of(whole_study(workspace)))


@pytest.fixture(scope="module")
def two_files(applicants):
    workspace = Workspace(
        Draft(
            source=upload("decisions.csv", applicants.drop(columns="sex")),
            second=upload("demographics.csv", applicants[["id", "sex"]]),
            recipe=Recipe(roles=replace(ROLES, id="id")),
        ),
        particulars=Particulars(author="Compliance"),
    )
    decide(workspace)
    return workspace


def test_with_its_rows_it_is_the_same_audit(two_files):
    colleague = reopened(two_files, has_rows=True)
    assert colleague.draft == two_files.draft
    assert colleague.particulars.author == "Compliance"
    assert colleague.meeting.agenda == two_files.meeting.agenda
    assert is_current(colleague.meeting.agenda.items[0], colleague)


def test_without_them_it_takes_only_the_same_files_in_any_order(two_files, applicants):
    colleague = reopened(two_files, has_rows=False)
    with pytest.raises(InputError, match=r"not the data of this audit.*demographics\.csv"):
        add_data(colleague, upload("decisions.csv", applicants[1:].drop(columns="sex")))
    add_data(colleague, two_files.draft.second)
    assert colleague.draft.source is None
    add_data(colleague, replace(two_files.draft.source, name="renamed.csv"))
    assert colleague.population().rows.analysed == 400
    assert is_current(colleague.meeting.agenda.items[0], colleague)


def test_a_meeting_without_rows_adds_to_the_agenda_and_passes_it_on(two_files):
    colleague = reopened(two_files, has_rows=False)
    decide(colleague, "Ask the vendor")
    third = reopened(colleague, has_rows=False)
    audit = third.saved_audit.audit
    said = render(report_of(audit, "audit"), "md").content.decode()
    assert said.count("Ask the vendor") == 1
    assert said.index("The meeting's notes open the appendix") < said.index("Sign-off")
    assert said.index("# Appendix") < said.index("Ask the vendor")
    assert "screening rule" not in said
    assert "Not a current result" not in said
    assert audit.saved == colleague.saved_audit.audit.saved


def test_a_signature_travels_and_lapses_when_the_agenda_changes(two_files):
    own = copy.copy(two_files)
    unsigned = report_of(packing.without_rows(own), "audit")
    typed = Signature(kind=unsigned.kind, capacity="Approved by", name="Legal", conclusion="Wait")
    signature = sign(unsigned, typed)
    own.particulars = replace(own.particulars, signatures=(signature,))
    colleague = reopened(own, has_rows=False)

    def text_in(workspace):
        audit = reopened(workspace, has_rows=False).saved_audit.audit
        return render(report_of(audit, "audit"), "md").content.decode()

    assert "/s/ Legal" in text_in(colleague)
    assert "screening rule" in text_in(colleague)
    decide(colleague, "Something that Legal never read")
    assert "/s/ Legal" not in text_in(colleague)


def test_a_damaged_file_starts_no_audit():
    with pytest.raises(InputError, match="cut short"):
        unpacking.open_audit(own := Workspace(), Upload("audit.fairvis", b"PK"))
    assert own.audit is None


def test_a_sample_needs_no_rows():
    sample = SAMPLES["berkeley"]
    own = Workspace(Draft(source=sample.path, sample=sample, recipe=sample.recipe))
    assert reopened(own, has_rows=False).draft == own.draft


def test_the_gate_is_run_again_with_its_justification():
    policy, signed = load_policy(FORMATS / "policy-1.toml"), load(FORMATS / "justification-1.json")
    own = Workspace(Draft(source=load(FORMATS / "loans.csv")).under(policy))
    run = run_gate(own.gated_study(), "credit@1", (signed,), None)
    own.policy_work = PolicyWork(policy, "credit@1", (signed,), run)
    item = decide(own)
    colleague = reopened(own, has_rows=True)
    assert colleague.draft == own.draft
    assert colleague.policy_work.run.judgement.passes
    assert is_current(item, colleague)
    stripped = replace(packing.without_rows(own), justifications=(), rows=packing.rows_of(own))
    unpacking.open_audit(third := Workspace(), Upload("audit.fairvis", dump_audit(stripped)))
    assert not third.policy_work.run.judgement.passes


def test_a_models_decisions_go_with_the_rows_only(applicants):
    answers = pd.Series(applicants.decision.to_numpy(), name=COLUMN)
    draft = Draft(
        source=upload("people.csv", applicants.drop(columns="decision")),
        recipe=Recipe(roles=decided_by_model(Roles(protected=("sex",)))),
    )
    answers.index = Workspace(draft).file().frame.index
    own = Workspace(replace(draft, scored=Scored(answers, ("By a model.",), ReadOptions())))
    item = decide(own)
    assert is_current(item, reopened(own, has_rows=True))
    colleague = reopened(own, has_rows=False)
    add_data(colleague, draft.source)
    assert colleague.draft.scored is None
    assert colleague.saved_audit.audit.notes.was_scored


def test_a_database_keeps_its_rows_and_its_address(applicants, tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "personnel.sqlite")) as connection:
        applicants.to_sql("hiring", connection, index=False)
        applicants[2:].to_sql("later", connection, index=False)
    own = Workspace(Draft(source=DataLocation(str(path), "hiring"), recipe=Recipe(roles=ROLES)))
    assert "stay where they are" in packing.why_no_rows(own)
    colleague = reopened(own, has_rows=False)
    assert "personnel" not in repr(colleague.saved_audit.audit)
    with pytest.raises(InputError, match="not the data of this audit"):
        add_data(colleague, DataLocation(str(path), "later"))
    add_data(colleague, DataLocation(str(path), "hiring"))
    assert colleague.population().rows.analysed == 400
