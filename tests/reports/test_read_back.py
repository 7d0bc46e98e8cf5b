import pandas as pd
import pytest

from fairvis.charts.bars import bars
from fairvis.core.roles import Roles
from fairvis.reports.read_back import glimpse, read_back
from fairvis.tables.prepare import prepare
from fairvis.tables.table import Table

FRAME = pd.DataFrame(
    {
        "Candidate ID": range(100),
        "Pay": [30] * 60 + [50] * 40,
        "Sex": ["<b>F"] * 60 + ["M"] * 40,
        "Status": ["Rejected"] * 45 + ["Hired"] * 35 + ["Rejected"] * 20,
    }
)
ROLES = {"use_case": "hiring", "protected": ("Sex",), "prediction": "Status"}


def said(**roles):
    return read_back(prepare(Table(FRAME), Roles(**ROLES | roles)))


def test_the_sentence_and_the_bars_speak_of_a_bad_outcome_as_it_happens():
    back = said(positive=("Rejected",))
    assert back.sentence == (
        "Of 100 applicants, 65 (65%) were rejected (“Status” is “Rejected”), which is bad for "
        "them, and they are compared by “Sex”."
    )
    assert back.title.startswith("Share who were rejected")
    assert [(bar.label, bar.size) for bar in back.groups["Sex"]] == [("75%", 60), ("50%", 40)]
    assert "&lt;b&gt;F" in bars(back.title, back.groups)


def test_an_amount_is_read_back_as_averages():
    back = said(task="regression", prediction="Pay", favourable=True)
    assert "people with a higher “Pay” are taken to be better off" in back.sentence
    assert [bar.value for bar in back.groups["Sex"]] == pytest.approx([30, 50])


def test_the_first_rows_lead_with_the_roles_and_hold_no_ids():
    assert list(glimpse(FRAME, Roles(**ROLES), [])) == ["Status", "Sex", "Pay"]
