import io
from datetime import date

import pandas as pd
import pytest
from pypdf import PdfReader

from fairvis.api.studies import open_study
from fairvis.core.blocks import Heading
from fairvis.documents.kinds import AUDIT, build_report
from fairvis.documents.meeting.agenda import Agenda, AgendaItem, Decision, with_agenda
from fairvis.documents.meeting.basis import basis_of, outdated, resting_on
from fairvis.documents.meeting.deck import deck_of
from fairvis.documents.particulars import Particulars
from fairvis.render import FORMATS, render
from tests.making import COUNTED, counts

PEOPLE = counts(Ash=(500, 1000), Birch=(200, 1000))
NOTE = "=Zebra <b>#x</b>"
POLICY = """
format = 1
id = "credit.v2"
approver = "Head of Compliance"
[roles]
protected = ["group"]
prediction = "decision"
positive = ["yes"]
count = "people"
[[rules]]
metric = "selection_rate"
min_ratio = 0.8
"""


@pytest.fixture(scope="module")
def study():
    return open_study(PEOPLE, COUNTED, None)


@pytest.fixture(scope="module")
def item(study):
    deck = deck_of(study)
    return AgendaItem(
        slide=deck.slides[1],
        basis=resting_on(deck.basis),
        day=date(2026, 1, 2),
        note=NOTE,
        decision=Decision.CHANGE,
        owner="Head of Lending",
    )


@pytest.fixture(scope="module")
def report(study):
    return build_report(AUDIT, study, Particulars())[0]


def words_in(content, form):
    if form == "pdf":
        return " ".join(page.extract_text() for page in PdfReader(io.BytesIO(content)).pages)
    if form == "xlsx":
        sheets = pd.read_excel(io.BytesIO(content), None, header=None, engine="openpyxl").values()
        return " ".join(str(cell) for sheet in sheets for cell in sheet.to_numpy().flat)
    return content.decode()


@pytest.mark.parametrize("form", FORMATS)
def test_every_format_has_the_note_and_the_decision(study, item, report, form):
    document = with_agenda(report, Agenda((item,)), basis_of(study))
    words = words_in(render(document, form).content, form)
    for expected in ("Zebra", "Change the system", "Head of Lending", "2 January 2026"):
        assert expected in words
    assert (NOTE in words) == (form in ("pdf", "xlsx")), "markup is escaped, and only markup"
    assert "Not a current result" not in words


def test_the_agenda_opens_the_appendix_that_the_sign_off_covers(item, report):
    blocks = with_agenda(report, Agenda((item,)), None).blocks
    headings = [each.text for each in blocks if isinstance(each, Heading) and each.level == 1]
    at = headings.index("Sign-off")
    assert headings[at + 1 : at + 3] == ["Appendix", "The meeting's notes and decisions"]
    assert with_agenda(report, Agenda(), None) == report


def test_an_item_says_when_its_data_its_choices_or_its_policy_have_changed(item, report, tmp_path):
    def caution(frame, choices, policy=None):
        return outdated(item.basis, basis_of(open_study(frame, choices, policy)))

    (policy := tmp_path / "policy.toml").write_text(POLICY)
    other = counts(Ash=(500, 1000), Birch=(201, 1000))
    assert caution(PEOPLE.copy(), COUNTED) == ""
    assert "other data" in caution(other, COUNTED)
    assert "other answers or settings" in caution(PEOPLE, {**COUNTED, "min_ratio": 0.7})
    assert "another policy" in caution(PEOPLE, {}, policy)
    stale = with_agenda(report, Agenda((item,)), basis_of(open_study(other, COUNTED, None)))
    assert "Not a current result" in render(stale, "html").content.decode()
