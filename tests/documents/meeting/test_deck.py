from datetime import date

import pytest
from pydantic import TypeAdapter

from fairvis.api.studies import open_study
from fairvis.core.blocks import Deck
from fairvis.core.findings import Verdict
from fairvis.documents.meeting.agenda import Agenda, AgendaItem, running_order
from fairvis.documents.meeting.deck import deck_of, of_system
from tests.documents.meeting import audits
from tests.making import COUNTED, RANDOM, counts


def deck(frame, choices):
    return deck_of(open_study(frame, choices, None))


def test_a_gap_has_its_counts_its_interval_and_its_neighbours():
    sizes = {"Ash": (500, 1000), "Birch": (200, 1000), "Cedar": (490, 1000), "Elm": (1, 9)}
    opening, gap, rest = deck(counts(**sizes), COUNTED).slides
    assert opening.sentence == "1 group is treated worse than the limits allow: “Birch”."
    assert gap.sentence.startswith("20% of the Birch group (200 of 1,000)")
    assert gap.verdict is Verdict.FAIL
    rows = {row.label: row for row in gap.chart.rows}
    assert rows["Birch"].estimate.low < rows["Birch"].estimate.value == pytest.approx(0.4)
    assert rows["Ash"].is_reference
    assert (rows["Elm"].estimate, rows["Elm"].verdict) == (None, Verdict.INSUFFICIENT_DATA)
    assert rest.facts.items == (("Too few to judge (1)", "“Elm”"),)


def test_the_opening_names_the_system_and_keeps_an_item_from_when_it_named_the_file():
    made = deck(counts(Ash=(500, 1000), Birch=(200, 1000)), COUNTED)
    before = running_order(made, Agenda(), made.basis)[0]
    item = AgendaItem(slide=before.slide, basis=before.basis, day=date(2026, 1, 5))
    opening = running_order(of_system(made, "Screener"), Agenda((item,)), made.basis)[0]
    assert (opening.slide.topic, opening.item) == ("Fairness audit of Screener", item)
    assert of_system(made, "") == made


@pytest.mark.slow
def test_a_gap_is_explained_and_no_slide_holds_a_person():
    made = deck(audits.harmed(), RANDOM)
    assert made.slides[1].view.group == (("race", "Black"),)
    assert made.slides[1].points[0].startswith("“race” accounts for")
    assert "Person0" not in repr(made)


@pytest.mark.parametrize("make", audits.OTHER_OUTCOMES, ids=lambda make: make.__name__)
def test_each_kind_of_outcome_shows_the_harmed_group_and_comes_back_from_json(make):
    made, adapter = deck(*make()), TypeAdapter(Deck)
    ((_, harmed),) = made.slides[1].view.group
    assert harmed in ("Female", "F", "north")
    assert made.slides[1].confirmed
    assert made.slides[1].chart.rows[0].estimate.low is not None
    assert adapter.validate_json(adapter.dump_json(made)) == made


def test_with_nothing_found_each_attribute_is_shown_and_open_questions_are_named():
    opening, race, sex, rest = deck(*audits.nothing_found()).slides
    assert opening.footnote == "A test can show bias, not its absence."
    assert [len(slide.chart.rows) for slide in (race, sex)] == [3, 2]
    assert rest.sure.startswith("No clear result is not a pass")


def test_too_few_people_never_read_as_a_pass():
    slides = deck(*audits.too_few()).slides
    assert slides[0].sentence.startswith("Nothing could be judged")
    assert {row.verdict for row in slides[1].chart.rows} == {Verdict.INSUFFICIENT_DATA}


def test_of_forty_groups_every_failing_one_is_drawn_once_under_its_whole_name():
    made = deck(*audits.forty_long_names())
    rows = [row for slide in made.slides if slide.chart for row in slide.chart.rows]
    failing = [row.label for row in rows if row.verdict is Verdict.FAIL]
    assert sorted(failing) == sorted(f"{audits.LONG} {at}" for at in range(12))
    assert "34 more groups (7 outside the limit, 6 too small" in made.slides[1].chart.note
    assert made.slides[3].sentence == "12 groups are flagged. This slide has numbers 11 to 12."
    assert "…" not in repr(made)
