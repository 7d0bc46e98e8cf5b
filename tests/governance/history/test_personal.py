import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from fairvis import InputError
from fairvis.governance import history as histories
from fairvis.governance.history import confine_history, open_history, save_run
from fairvis.governance.history.personal import EVERYONE, PersonalHistory, prepare_history
from tests.governance.history.test_history import RUN, postgresql, where  # noqa: F401

FORMATS = Path(__file__).parents[2] / "formats"
OFFICER, ANALYST, AUDITOR = (f"{role}@example.org" for role in ("officer", "analyst", "auditor"))


def restored(folder, *scripts):
    with closing(sqlite3.connect(path := folder / "runs.sqlite")) as connection:
        for script in scripts:
            connection.executescript(script)
    return str(path)


def fixture(name):
    return (FORMATS / name).read_text(encoding="utf-8")


def seen(history):
    return sorted(run.id for run in history.runs())


def test_a_run_is_its_owners_until_she_shares_it_and_again_once_she_stops(where):  # noqa: F811
    prepare_history(where)
    officer, analyst, auditor = (PersonalHistory(where, p) for p in (OFFICER, ANALYST, AUDITOR))
    saved = officer.save(RUN)
    assert (officer.load(1), seen(analyst), analyst.owners()) == (saved, [], {})
    assert analyst.runs(data_hash=RUN.provenance.data_hash) == []
    for name in (1, RUN.name):
        with pytest.raises(InputError, match="There is no run"):
            analyst.load(name)

    officer.share(1, [ANALYST])
    assert (analyst.load(1), analyst.owners(), seen(auditor)) == (saved, {1: OFFICER}, [])
    assert (officer.readers(), analyst.readers()) == ({1: (ANALYST,)}, {})
    with pytest.raises(InputError, match="Only the person who saved"):
        analyst.share(1, [AUDITOR])

    officer.share(1, [EVERYONE])
    assert seen(auditor) == [1]
    officer.share(1, [])
    assert [seen(each) for each in (officer, analyst, auditor)] == [[1], [], []]


def test_someone_who_is_renamed_keeps_her_runs_and_her_shares(where):  # noqa: F811
    prepare_history(where)
    PersonalHistory(where, "her-id").save(RUN)
    analyst = PersonalHistory(where, ANALYST)
    for readers in (["her-id"], ["her-id", OFFICER], [AUDITOR]):
        analyst.share(analyst.save(RUN).id, readers)
    prepare_history(where, {"her-id": OFFICER})
    assert PersonalHistory(where, OFFICER).owners() == {1: OFFICER, 2: ANALYST, 3: ANALYST}
    assert seen(PersonalHistory(where, "her-id")) == []


def test_a_history_of_schema_1_stays_whole_and_its_runs_go_only_to_their_readers(tmp_path):
    place = restored(tmp_path, fixture("history-1.sql"))
    before = [open_history(place).load(number) for number in (1, 2)]
    for _ in range(2):
        prepare_history(place)
    PersonalHistory(place, ANALYST).save(RUN)
    reader = PersonalHistory(place, OFFICER, reads_unowned=True)
    for history in (open_history(place), reader):
        assert [history.load(number) for number in (1, 2)] == before
    assert (seen(reader), seen(PersonalHistory(place, ANALYST))) == ([1, 2], [3])


def test_sharing_of_schema_1_opens(tmp_path):
    place = restored(tmp_path, fixture("history-1.sql"), fixture("history-sharing-1.sql"))
    prepare_history(place)
    assert [seen(PersonalHistory(place, p)) for p in (OFFICER, ANALYST, AUDITOR)] == [[1], [1], []]


def test_sharing_from_a_newer_release_is_refused(tmp_path):
    newer = fixture("history-sharing-1.sql").replace("VALUES(1)", "VALUES(99)")
    with pytest.raises(InputError, match=r"schema 99.*Update FairVis"):
        prepare_history(restored(tmp_path, fixture("history-1.sql"), newer))


def test_a_confined_process_writes_to_no_other_history(tmp_path, monkeypatch):
    monkeypatch.setattr(histories, "_confined", None)
    confine_history(None)
    save_run(RUN, str(tmp_path / "other.sqlite"))
    assert (open_history(), list(tmp_path.iterdir())) == (None, [])
