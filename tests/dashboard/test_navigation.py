"""The job's steps, and what a newly opened file starts with."""

from dataclasses import replace

import pandas as pd
import pytest

from fairvis.analyses.media.columns import MISTAKES
from fairvis.core.files import app_folder
from fairvis.dashboard import navigation
from fairvis.dashboard.data import pay
from fairvis.dashboard.data.opening import suggest_answers
from fairvis.dashboard.state import Draft
from fairvis.dashboard.workspace import Workspace
from fairvis.data.reading.source import Upload
from fairvis.data.samples import SAMPLES
from fairvis.governance.presets import BLANK

USUAL = "data findings explore explain reports"


def opened(**columns):
    content = pd.DataFrame(columns).to_csv(index=False).encode()
    workspace = Workspace(Draft(source=Upload("file.csv", content)))
    suggest_answers(workspace)
    return workspace


def sample(name):
    own = SAMPLES[name]
    return Workspace(Draft(source=own.path, sample=own, recipe=own.recipe))


def listed(workspace):
    route = navigation.route_of(workspace)
    return route.title, " ".join(route.steps)


def payroll(sign):
    return opened(
        Sex=["F", "M"] * 40, **{"Annual salary": [f"{sign}{30_000 + 97 * n}" for n in range(80)]}
    )


@pytest.mark.parametrize(
    ("name", "title", "steps"),
    [
        ("hiring", "Hiring", USUAL),
        ("payroll", "Pay", "data findings pay reports"),
        ("mortgages", "Lending", "data findings lending explore explain reports"),
        ("adult", "A model", "data findings explore explain model_tests reports"),
    ],
)
def test_each_job_has_its_steps_and_every_page_is_listed_once(name, title, steps):
    workspace = sample(name)
    assert listed(workspace) == (title, steps)
    sections = navigation.sections(navigation.route_of(workspace))
    files = (each.stem for each in (app_folder() / "pages").glob("[a-z]*.py"))
    assert sorted(page for pages in sections.values() for page in pages) == sorted(files)


def test_jobs_without_a_table_of_decisions():
    assert listed(Workspace()) == ("Start", "data model_tests language_models media systems")
    assert listed(Workspace(standalone={"language_models": object()}))[0] == "A chat model"
    assert listed(opened(Sex=["F", "M"], **{MISTAKES: [0, 1]}))[0] == "Images or speech"


def test_a_policy_in_force_comes_before_the_report_and_other_pages_lead_to_it():
    workspace = opened(Sex=["F", "M"] * 2, Hired=["yes", "yes", "no", "no"])
    workspace.draft = replace(workspace.draft, policy=BLANK)
    route = navigation.route_of(workspace)
    after = [route.after(page) for page in ("explain", "policy", "data_checks", "reports")]
    assert after == ["policy", "reports", "reports", None]


def test_a_file_that_cannot_be_read_still_has_steps():
    assert listed(Workspace(Draft(source=Upload("empty.csv", b"")))) == ("This audit", USUAL)


@pytest.mark.parametrize(
    ("sign", "chosen", "law"), [("£", None, "uk"), ("€", None, None), ("£", "eu", "eu")]
)
def test_a_payroll_in_pounds_starts_under_uk_law_unless_she_chose(sign, chosen, law):
    workspace = payroll(sign)
    if chosen is not None:
        workspace.choose("pay", law=chosen)
    pay.suggest_law(workspace)
    assert workspace.options.get("pay", {}).get("law") == law


def test_the_law_is_suggested_wherever_the_answers_are():
    assert payroll("£").options["pay"]["law"] == "uk"


def test_a_stray_full_stop_makes_no_group_of_its_own():
    people = opened(Sex=["Men", "Men.", "Women", "Women"] * 20, Hired=["yes", "no"] * 40)
    (sex,) = people.population().protected
    assert dict(zip(sex.values, sex.sizes, strict=True)) == {"Men": 40, "Women": 40}


def test_a_doubt_is_told_without_its_code():
    workspace = opened(Sex=["Male", "F", "Female", "Male"] * 20, Hired=["yes", "no"] * 40)
    workspace.change("cleaning", rename={})
    for people in (workspace.population(), workspace.study().population):
        (doubt,) = people.doubts
        assert doubt.code == "same_groups"
        assert doubt.reason.endswith("until you merge them.")
