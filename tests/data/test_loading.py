"""The API and the dashboard load data one way, which repeats no step that still holds."""

from dataclasses import replace

import pytest

from fairvis.api.studies import open_study
from fairvis.dashboard.state import Draft
from fairvis.dashboard.workspace import Workspace
from fairvis.data import loading
from fairvis.data.engines import choosing
from fairvis.data.loading import loader_of, recipe_from
from fairvis.data.reading import Upload
from fairvis.data.recipe import apply_choices
from fairvis.data.table import ChangeCode

FILE = Upload(
    "hires.csv", b"sex,site,hired\n" + b"F,a,yes\nFemale,b,no\nM,a,no\nM,b,yes\nM,a,\n" * 20
)
CHOICES = {"protected": "sex", "prediction": "hired", "positive": "yes"}


@pytest.fixture
def reads(monkeypatch):
    seen, read = [], choosing.read_table
    monkeypatch.setattr(choosing, "read_table", lambda *given: seen.append(given) or read(*given))
    return seen


def test_only_a_change_in_how_it_is_read_reads_the_file_again(reads):
    workspace = Workspace(Draft(source=FILE, recipe=recipe_from(CHOICES)))
    people = workspace.population()
    workspace.change("settings", min_cell=5)
    assert workspace.population() is workspace.study().population is people
    workspace.change("cleaning", rename={"sex": {"F": "Female"}})
    assert workspace.population().attribute("sex").values == ("Female", "M")
    workspace.change("roles", protected=("site",))
    assert workspace.study().population.roles.protected == ("site",)
    assert len(reads) == 1
    workspace.change("reading", separator=",")
    workspace.population()
    assert len(reads) == 2


def test_other_roles_neither_read_the_file_again_nor_displace_the_people(reads):
    loader = loader_of(FILE, CHOICES)
    by_site = loader.people(apply_choices(loader.recipe, {"protected": "site"}))
    people = loader.population()
    loader.people(apply_choices(loader.recipe, {"where": {"site": "a"}}))
    assert (by_site.roles.protected, loader.population() is people) == (("site",), True)
    assert len(reads) == 1


def test_an_earlier_study_leaves_the_present_draft_alone():
    workspace = Workspace(Draft(source=FILE, recipe=recipe_from(CHOICES)))
    earlier = workspace.study()
    workspace.change("cleaning", rename={"sex": {"F": "Female"}})
    people = workspace.population()
    again = earlier.load(replace(earlier.recipe, settings=replace(workspace.settings, depth=1)))
    assert again.attribute("sex").values == ("F", "Female", "M")
    assert workspace.population() is people


def test_the_dashboard_and_the_api_make_the_same_study():
    choices = CHOICES | {"where": {"site": "a"}}
    own = Workspace(Draft(source=FILE, recipe=recipe_from(choices))).study()
    other = open_study(FILE, choices)
    assert (own.provenance, own.population.rows) == (other.provenance, other.population.rows)
    assert own.population.changes == other.population.changes


def test_changes_and_exclusions_say_what_they_are_without_their_text():
    people = loader_of(FILE, CHOICES).population()
    assert [c.columns for c in people.changes if c.code is ChangeCode.KEPT_APART] == [("sex",)]
    rows = loader_of(FILE, CHOICES | {"where": {"site": "a"}}).population().rows
    assert (rows.filtered_out, rows.read - rows.analysed) == (40, 60)


def test_a_step_that_is_done_twice_at_once_keeps_its_first_result(monkeypatch):
    """The dashboard saves in a thread, and a second population would lose what she has pinned."""
    loader, prepare, meanwhile = loader_of(FILE, CHOICES), loading.prepare, []

    def overtaken(*inputs):
        monkeypatch.setattr(loading, "prepare", prepare)
        meanwhile.append(loader.population())
        return prepare(*inputs)

    monkeypatch.setattr(loading, "prepare", overtaken)
    assert loader.population() is meanwhile[0]
