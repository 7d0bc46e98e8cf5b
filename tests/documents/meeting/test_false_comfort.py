"""No slide, and no answer, sounds like a pass when there is more to say."""

from dataclasses import replace
from datetime import date, timedelta
from itertools import product, takewhile
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pytest

import fairvis
from fairvis.analyses.groups.audit import audit_metric
from fairvis.analyses.groups.result import GroupAudit
from fairvis.analyses.groups.slides import metric_slides
from fairvis.analyses.language.run_file import load_run, results_of
from fairvis.analyses.model_tests.outcome import ProbeOutcome
from fairvis.api.studies import open_study
from fairvis.core.blocks import Heading, Statement
from fairvis.core.findings import Finding, Verdict
from fairvis.core.slices import EVERYONE
from fairvis.dashboard.findings import elsewhere, leads
from fairvis.dashboard.workspace import Workspace
from fairvis.data.reading.source import Upload
from fairvis.documents.kinds import AUDIT, MODEL_CARD, build_report
from fairvis.documents.meeting.agenda import Agenda, AgendaItem, running_order
from fairvis.documents.meeting.basis import (
    basis_of,
    of_options,
    of_release,
    of_result,
    outdated,
    resting_on,
)
from fairvis.documents.meeting.deck import deck_of
from fairvis.documents.particulars import Particulars
from fairvis.governance import signatures
from fairvis.governance.monitoring.present import watch_slides
from fairvis.governance.monitoring.watching import watch
from fairvis.governance.monitoring.windows import Schedule
from fairvis.governance.presets import policy_from
from fairvis.metrics.catalogue import find_metric
from fairvis.study.study import Release
from tests.analyses.language.mock import letter_writer
from tests.making import COUNTED, counts

LABELLED = {**COUNTED, "label": "truth", "label_positive": "yes"}
HARMED = [("ax", "bx", "cx"), ("ay", "by", "cy"), ("az", "bz", "cz")]


def labelled(names, groups):
    """Each group's true positives, false negatives, false positives and true negatives."""
    outcomes = list(product(("yes", "no"), repeat=2))
    rows = [
        (*group, *outcome, size)
        for group, sizes in groups.items()
        for outcome, size in zip(outcomes, sizes, strict=True)
    ]
    frame = pd.DataFrame(rows, columns=[*names, "truth", "decision", "people"])
    return open_study(frame, {**LABELLED, "protected": names})


def three_hidden_groups():
    """They are selected at 45% against 50%, with the same false negative rate as everyone."""
    cells = product(*([name + value for value in "xyz"] for name in "abc"))
    sizes = {
        cell: (4000, 1000, 500, 4500) if cell in HARMED else (4000, 1000, 1000, 4000)
        for cell in cells
    }
    return labelled(list("abc"), sizes)


def test_a_deck_of_passes_opens_with_its_hidden_groups_and_leaves_none_out():
    opening, *others = deck_of(three_hidden_groups()).slides
    assert opening.sentence == "Every group that could be judged is within the limits."
    assert "a search confirmed a gap for 3 hidden groups" in opening.sure
    told = " ".join(f"{slide.topic} {slide.facts}" for slide in others)
    assert [cell for cell in HARMED if "a {} · b {} · c {}".format(*cell) not in told] == []


def test_findings_names_a_hidden_group_whichever_metric_is_shown():
    found = GroupAudit.of(three_hidden_groups())
    shown = find_metric(found.population, "false_negative_rate")
    hidden, _ = elsewhere.hidden_leads(Workspace(), found, shown)
    assert {tuple(each.group.values()) for each in hidden} == set(HARMED)
    assert all("45% (4,500 of 10,000)" in each.line.text for each in hidden)
    assert "3 hidden groups" in leads.pointer(found, hidden)


def slides_on_false_negatives(misses):
    """Birch is selected at under half of Ash's rate. Ash has 100 misses in 1,000."""
    study = labelled(
        ["group"], {("Ash",): (900, 100, 900, 100), ("Birch",): (1000 - misses, misses, 0, 1500)}
    )
    metric = find_metric(study.population, "false_negative_rate")
    audit = audit_metric(study.population, metric, study.recipe.settings)
    return list(metric_slides(GroupAudit.of(study), audit))


def test_a_pass_on_one_metric_says_that_it_is_of_one_metric():
    (slide,) = slides_on_false_negatives(100)
    assert "on the false negative rate only, every group" in slide.sentence


def test_an_unsettled_gap_says_that_its_group_fails_on_another_metric():
    slide, _ = slides_on_false_negatives(190)
    assert slide.verdict is Verdict.INCONCLUSIVE
    assert slide.sure.endswith("It is outside the limit on selection rate.")


def test_unsettled_groups_that_are_not_drawn_are_counted():
    sizes = {f"Group {at}": (18, 40) for at in range(8)}
    chart = deck_of(open_study(counts(Ash=(500, 1000), **sizes), COUNTED)).slides[1].chart
    assert chart.note == "Not drawn: 3 more groups (3 with no clear result)."


def test_a_monitoring_slide_says_that_a_group_has_vanished():
    days = [date(2025, 1, 1) + timedelta(at) for at in range(120)]
    steady = {"Ash": (50, 100), "Birch": (50, 100)}
    frame = pd.concat(
        counts(**steady, **({"Cedar": (50, 100)} if at < 60 else {})).assign(day=str(day))
        for at, day in enumerate(days)
    )
    study = open_study(frame, COUNTED)
    seen = watch(study.population, policy_from(study.recipe), Schedule(time="day", today=days[-1]))
    (slide,) = watch_slides(seen, [])
    assert slide.sentence.startswith("Alert: “Cedar” has vanished")


def noted(study):
    """An agenda with every slide of the audit."""
    shown = running_order(deck_of(study), Agenda(), None)[:-1]
    return [AgendaItem(slide=each.slide, basis=each.basis, day=date(2026, 1, 2)) for each in shown]


def stale(then, now):
    return [bool(outdated(item.basis, basis_of(now))) for item in noted(then)]


def with_a_failed_test(study):
    failure = Finding(
        check="flip",
        slice=EVERYONE,
        metric="flip_rate",
        verdict=Verdict.FAIL,
        summary="",
        details=None,
    )
    outcome = ProbeOutcome(test="flip", answer=("It flips.",), rates=(), findings=(failure,))
    return study.with_results("model_tests", outcome)


def with_a_language_run(study, cold_to=("Lakisha",)):
    names, model = {"name": ("Emily", "Lakisha")}, letter_writer(0, cold_to)
    with TemporaryDirectory() as folder:
        path = Path(folder, "run.json")
        fairvis.llm.swap(template="{name}", swap=names, model=model, runs=25, out=path)
        return replace(study, results=results_of([load_run(Upload(path.name, path.read_bytes()))]))


def even():
    return open_study(counts(Ash=(500, 1000), Birch=(500, 1000)), COUNTED)


def test_only_the_first_slide_is_outdated_by_a_justification_or_a_failed_test():
    study = open_study(counts(Ash=(500, 1000), Birch=(200, 1000)), COUNTED)
    signed = study.with_release(Release("v1", (Upload("why.toml", b"signed"),)))
    tested = with_a_failed_test(study)
    assert stale(signed, study) == stale(study, signed) == stale(study, tested) == [True, False]
    assert stale(study, study.with_release(Release("v1"))) == [False, False]
    assert "found a problem: see “Flip test”" in deck_of(tested).slides[0].sure


def test_a_data_check_is_outdated_by_other_population_shares():
    study = open_study(counts(Ash=(500, 1000), Birch=(200, 1000)), COUNTED)
    halves = {"share": {"group": {"Ash": 0.5, "Birch": 0.5}}}

    def told(options):
        return basis_of(study.with_options("data_checks", options))

    then = resting_on(basis_of(study), of_options("data_checks", halves))
    assert not outdated(then, told(halves))
    for other in ({}, {**halves, "legitimate": ("years",)}):
        assert "other options" in outdated(then, told(other))
    assert not outdated(resting_on(basis_of(study)), told(halves))
    cleared = told({"share": {"group": {}}, "legitimate": []})
    assert not outdated(resting_on(basis_of(study), of_options("data_checks", {})), cleared)


def test_a_test_of_the_model_stays_current_however_it_is_worded():
    tested = with_a_failed_test(even())
    (outcome,) = tested.results["model_tests"]
    then = resting_on(basis_of(tested), of_result("model_tests", outcome))
    reworded = tested.with_results("model_tests", replace(outcome, answer=("It changes.",)))
    assert not outdated(then, basis_of(reworded))
    assert stale(tested, reworded) == [False, False]
    assert outdated(then, basis_of(even()))


def test_the_hashes_that_the_first_release_stored_are_still_current():
    halves = {"share": {"group": {"Ash": 0.5, "Birch": 0.5}}}
    study = with_a_failed_test(even()).with_options("data_checks", halves)
    stored = (
        ("givens", "89328bbe23b759d2b78abdbe2bddb45dc661b778e759fbea9d914645865fd430"),
        ("model test", "8797ff3710d29c7b0224822efbc82eb5719993a6dda3eb407582ccd48b4cd1dd"),
    )
    for part in stored:
        then = resting_on(basis_of(study), part)
        assert not outdated(then, basis_of(study))
        assert outdated(then, basis_of(even()))


def scored(shift):
    """Both sexes get the same scores. Women's outcomes are `shift` in 100 above theirs."""
    rows = [
        (sex, score / 100, truth, size * 40)
        for sex, more in (("man", 0), ("woman", shift))
        for score in (20, 40, 60, 80)
        for truth, size in (("yes", score + more), ("no", 100 - score - more))
    ]
    frame = pd.DataFrame(rows, columns=["sex", "score", "truth", "people"])
    roles = {"score": "score", "threshold": 0.5, "label": "truth", "label_positive": "yes"}
    return open_study(frame, {"protected": "sex", "count": "people", **roles})


def test_a_score_that_means_more_for_one_sex_is_told_beside_its_passes():
    said, study = "The same “score” does not mean the same for each sex.", scored(shift=5)
    opening, by_sex, calibration = deck_of(study).slides
    assert opening.sentence == "Every group that could be judged is within the limits."
    assert said in opening.sure
    assert by_sex.cautions == (said,)
    assert calibration.sentence == said
    assert "5.0%" in calibration.sure
    blocks = build_report(AUDIT, study, Particulars())[0].blocks
    assert said in [block.text for block in blocks if isinstance(block, Statement)]


def test_a_score_that_means_the_same_gets_no_slide_but_can_be_pinned():
    study = scored(shift=0)
    opening, by_sex = deck_of(study).slides
    assert (opening.sure, by_sex.cautions) == ("", ())
    *_, offered = metric_slides(GroupAudit.of(study), GroupAudit.of(study).ruled[0])
    assert "No difference is confirmed" in offered.sentence


def test_the_first_slide_tells_of_a_biased_language_model_and_rests_on_it():
    tested = with_a_language_run(even())
    assert "found a problem: see “Language models”" in deck_of(tested).slides[0].sure
    assert deck_of(with_a_language_run(even(), cold_to=())).slides[0].sure == ""
    assert stale(even(), tested) == stale(tested, even()) == [True, False]


def test_what_a_justification_released_is_outdated_after_its_last_day(monkeypatch):
    path = Path(__file__).parents[2] / "formats" / "justification-1.json"
    release = Release("v1", (Upload(path.name, path.read_bytes()),))
    (waiver,) = signatures.load_waivers(release.justifications[0])
    study = even().with_release(release)
    monkeypatch.setattr(signatures, "today", lambda: waiver.expires - timedelta(1))
    opening, by_group = (item.basis for item in noted(study))
    gate = resting_on(basis_of(study), of_release(release, signatures.today()))
    for days, expected in ((0, [False, False, False]), (1, [True, True, False])):
        monkeypatch.setattr(signatures, "today", lambda days=days: waiver.expires + timedelta(days))
        now = basis_of(study)
        assert [bool(outdated(then, now)) for then in (opening, gate, by_group)] == expected


def opening_words(document):
    blocks = takewhile(lambda block: not isinstance(block, Heading), document.blocks)
    return " ".join(getattr(block, part, "") for block in blocks for part in ("text", "detail"))


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (lambda: scored(shift=5), "does not mean the same for each sex"),
        (three_hidden_groups, "found by a search"),
        (lambda: with_a_failed_test(even()), "It flips."),
    ],
)
def test_a_model_card_of_passes_opens_with_what_else_was_found(make, said):
    document, _ = build_report(MODEL_CARD, make(), Particulars())
    assert "is within the limits" in opening_words(document)
    assert said in opening_words(document)


@pytest.mark.parametrize(
    ("make", "named"),
    [
        # Alike whatever was found, since the finding rests on counts that may be hidden.
        (lambda: scored(shift=5), "whether the score means the same for each group"),
        (lambda: scored(shift=0), "whether the score means the same for each group"),
        (lambda: with_a_failed_test(even()), "the tests of the model"),
        (lambda: with_a_language_run(even()), "the tests of a language model"),
        (lambda: even().with_results("media", object()), "the tests of images or speech"),
        (lambda: even().with_results("compare", object()), "the comparison of two versions"),
    ],
)
def test_a_public_report_of_passes_opens_with_what_it_does_not_cover(make, named):
    document, _ = build_report(AUDIT, make(), Particulars(public=True))
    assert f"Only the full report covers {named}." in opening_words(document)


def test_a_public_report_warns_of_nothing_that_was_not_examined():
    document, _ = build_report(AUDIT, even(), Particulars(public=True))
    assert "Only the full report covers" not in opening_words(document)
