import pytest

from fairvis.documents.kinds import AUDIT, MODEL_CARD, build_report
from fairvis.documents.particulars import Particulars
from fairvis.governance.history.reopening import dump_run
from fairvis.study.study import EarlierPeriod
from tests.documents.test_audit import text_of
from tests.governance.systems.making import gated, study_of
from tests.policies import FAILING, PASSING, PINNED


@pytest.fixture(scope="module")
def study():
    earlier = EarlierPeriod("2026 Q1", dump_run(gated(PASSING)))
    return study_of(FAILING, PINNED).with_earlier(earlier)


def test_the_report_opens_with_a_gate_that_has_shut(study):
    before, after = text_of(build_report(AUDIT, study, Particulars())[0]).split("What was tested")
    assert "The gate went from open to shut" in before
    assert "Since 2026 Q1, 1 gap surely widened." in before
    assert "was 2.0 points worse off than “men”, and is now 30.0 points worse off" in after


def test_no_report_for_outsiders_tells_of_the_last_period(study):
    for kind, particulars in ((MODEL_CARD, Particulars()), (AUDIT, Particulars(public=True))):
        assert "2026 Q1" not in text_of(build_report(kind, study, particulars)[0])
