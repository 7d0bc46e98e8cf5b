"""Analyses run before a report is laid out, and only those that it needs."""

import io
import sqlite3
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from pypdf import PdfReader

import fairvis
from fairvis import analyses
from fairvis.api.studies import open_study
from fairvis.core.blocks import Column, Heading, IntervalChart, Presentation, Statement, Table, View
from fairvis.documents.kinds import (
    ADVERSE_IMPACT,
    AUDIT,
    LL144,
    MODEL_CARD,
    build_report,
    layout_of,
)
from fairvis.documents.particulars import Particulars
from fairvis.documents.preparation import prepare
from fairvis.render import render
from fairvis.study.analysis import Analysis
from tests.documents.test_audit import POLICY, of_type, text_of
from tests.making import COUNTED, counts, random_people
from tests.policies import policy_file

PUBLIC = Particulars(public=True)
REPORTS = {
    "audit": (AUDIT, Particulars(), set(analyses.NAMES)),
    "public": (AUDIT, PUBLIC, {"groups"}),
    "model card": (
        MODEL_CARD,
        Particulars(),
        {"groups", "hidden_groups", "model_tests", "language", "data_checks"},
    ),
    "ll144": (LL144, Particulars(), set()),
    "adverse impact": (ADVERSE_IMPACT, Particulars(by="region"), set()),
}
# Where each analysis, and the gate, does its work.
ENGINES = {
    "run_on",
    "report_results",
    "compare_family",
    "search_hidden",
    "run_checks",
    "ll144_audit",
    "stratify",
    "suppress",
    "judge_study",
}


@pytest.fixture(scope="module")
def people():
    frame = random_people(1, 1500)[["race", "sex", "region", "truth", "decision"]]
    harmed = (frame.race == "Black") & (frame.index % 4 > 0)
    return frame.assign(decision=frame.decision.where(~harmed, 0))


def called_by(work):
    """What `work` gives, and the names of the functions of FairVis that it calls."""
    names, package = set(), str(Path(fairvis.__file__).parent)

    def note(frame, event, _):
        if event == "call" and frame.f_code.co_filename.startswith(package):
            names.add(frame.f_code.co_name)

    earlier = sys.getprofile()
    sys.setprofile(note)
    try:
        return work(), names
    finally:
        sys.setprofile(earlier)


@pytest.mark.parametrize("name", REPORTS)
def test_a_report_runs_only_what_it_needs_and_nothing_while_it_is_laid_out(
    name, people, tmp_path, monkeypatch
):
    kind, particulars, needed = REPORTS[name]
    asked, usual = set(), Analysis.report_results

    def noted(analysis, *rest):
        asked.add(analysis.name)
        return usual(analysis, *rest)

    monkeypatch.setattr(Analysis, "report_results", noted)
    policy = policy_file(tmp_path, POLICY.replace('sex = "from first names"', ""))
    study = open_study(people, {}, policy)
    prepared = prepare(layout_of(kind, study, particulars), study, particulars)
    assert asked == needed

    document, called = called_by(lambda: prepared.document(replace(particulars, system="Scorer")))
    assert document.title == "Scorer"
    assert "document_of" in called
    assert not called & ENGINES


def test_the_engines_that_are_watched_for_exist():
    source = "".join(f.read_text("utf-8") for f in Path(fairvis.__file__).parent.rglob("*.py"))
    assert [name for name in ENGINES if f"def {name}(" not in source] == []


def test_findings_alone_need_only_the_comparison_of_groups():
    _, called = called_by(lambda: fairvis.report(counts(A=(20, 300), B=(300, 700)), **COUNTED))
    assert called & ENGINES == {"report_results", "run_on", "compare_family"}


@pytest.mark.parametrize("out", [None, "report.md", "audit.fairvis"])
def test_a_report_reads_the_history_and_never_writes_it(out, tmp_path):
    frame, history = random_people(1, 400)[["race", "sex", "truth", "decision"]], tmp_path / "runs"

    def report():
        policy = policy_file(tmp_path, POLICY)
        return fairvis.report(
            frame, policy=policy, history=str(history), out=out and tmp_path / out
        )

    def stored():
        database = sqlite3.connect(history)
        try:
            return list(database.iterdump())
        finally:
            database.close()

    report()
    assert not history.exists()
    stricter = policy_file(tmp_path, POLICY.replace("0.9", "0.95"))
    fairvis.gate(
        frame,
        policy=stricter,
        model_version="credit@1",
        history=str(history),
        out=tmp_path / "gate",
    )
    before = stored()
    assert any("The policy was changed" in note for note in report().notes)
    assert stored() == before


@dataclass(frozen=True)
class Waiting:
    findings: tuple = (SimpleNamespace(flagged=True),)


def present_waiting(_):
    link = View(page="findings", group=(("group", "Women"),))
    return Presentation(
        answer=("Women waited 3 days longer.",),
        blocks=(
            Statement("Needs about 31× the data.", links=(link,)),
            Table("Days waited", (Column("Group"),), (("Everyone in the queue",),)),
            Table("Longest waits", (Column("Name"),), (("Ada Example",),), holds_people=True),
        ),
    )


@pytest.fixture
def register(monkeypatch):
    def register(name="waiting", **more):
        analysis = Analysis(
            name=name,
            title="Waiting times",
            asks="Who waits longer?",
            run=lambda study, progress: Waiting(),
            present=present_waiting,
            **more,
        )
        module = SimpleNamespace(ANALYSIS=analysis)
        monkeypatch.setitem(sys.modules, f"fairvis.analyses.{name}.analysis", module)
        monkeypatch.setitem(analyses.NAMES, name, name)

    return register


def uneven():
    return open_study(counts(Women=(100, 300), Men=(400, 700)), COUNTED)


def test_a_newly_registered_analysis_reaches_page_one_and_has_its_section(register):
    register()
    document, _ = build_report(AUDIT, uneven(), Particulars())
    first, rest = text_of(document).split("## Findings")
    assert "Women waited 3 days longer." in first
    assert Heading("Waiting times") in document.blocks
    assert "Everyone in the queue" in rest


def test_no_report_holds_a_person_or_a_link_even_if_a_section_offers_them(register):
    register(section=lambda study, results: present_waiting(results).blocks)
    document, _ = build_report(AUDIT, uneven(), Particulars())
    assert "Everyone in the queue" in text_of(document)
    assert "Ada Example" not in repr(document)
    rows = [row for chart in of_type(document, IntervalChart) for row in chart.rows]
    assert not any(each.links for each in (*rows, *of_type(document, Statement)))


def test_results_that_the_study_holds_do_not_reach_what_is_published(register):
    register()
    study = uneven()
    for kind, particulars in ((AUDIT, PUBLIC), (MODEL_CARD, Particulars())):
        plain, _ = build_report(kind, study, particulars)
        assert build_report(kind, study.with_results("waiting", Waiting()), particulars)[0] == plain


def test_the_public_version_never_says_how_much_more_data_would_settle_a_verdict():
    study = open_study(counts(Women=(8, 40), Men=(90, 300)), COUNTED)
    assert "× the data" in text_of(build_report(AUDIT, study, Particulars())[0])
    document, _ = build_report(AUDIT, study, PUBLIC)
    assert "× the data" not in repr(document)
    assert not document.workbook_tables


def test_the_summary_is_two_pages_however_many_analyses_find_something(register, people, tmp_path):
    for number in range(7):
        register(f"waiting_{number}")
    study = open_study(people, {}, policy_file(tmp_path, POLICY))
    document, _ = build_report(AUDIT, study, Particulars())
    _, second, third, *_ = PdfReader(io.BytesIO(render(document, "pdf").content)).pages
    assert "more to read under “Waiting times”" in second.extract_text()
    assert third.extract_text().startswith("Appendix")
