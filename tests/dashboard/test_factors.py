"""The factors that may rightly count: which are offered, and where the answer goes."""

from dataclasses import replace

import numpy as np
import pandas as pd
from streamlit.testing.v1 import AppTest

from fairvis.analyses.adjusted.findings import adjust
from fairvis.analyses.adjusted.present import on_page, present
from fairvis.analyses.groups.present import answer
from fairvis.analyses.groups.result import GroupAudit
from fairvis.core.roles import Roles
from fairvis.core.settings import Settings
from fairvis.dashboard import factors
from fairvis.dashboard.state import Draft
from fairvis.dashboard.workspace import Workspace, whole_study
from fairvis.data.reading.source import Upload
from fairvis.data.recipe import Recipe
from fairvis.data.role_hints.factors import likely_factors, usable_factors
from fairvis.study.legitimate import legitimate_of

PAY = Roles(
    use_case="pay", protected=("sex",), task="regression", prediction="salary", favourable=True
)


def staff(n=200):
    rng = np.random.default_rng(0)
    is_woman, years = rng.random(n) < 0.5, rng.integers(0, 30, n)
    return pd.DataFrame(
        {
            "employee id": np.arange(n) + 1000,
            "sex": np.where(is_woman, "Female", "Male"),
            "title": np.where(is_woman, "Ms", "Mr"),
            "religion": rng.choice(["Muslim", "Christian", "Hindu"], n),
            "grade": rng.choice(["A", "B", "C"], n),
            "site": rng.choice(["North", "South"], n),
            "years of experience": years,
            "bonus": rng.integers(0, 20, n) * 100,
            "salary": 30_000 + 500 * years + rng.integers(0, 9000, n),
        }
    )


def opened(frame, roles):
    source = Upload("file.csv", frame.to_csv(index=False).encode())
    return Workspace(Draft(source=source, recipe=Recipe(roles=roles)))


def picker(workspace):
    def page(workspace):
        from fairvis.dashboard import factors

        names = factors.ask(workspace, workspace.population())
        factors.ask_readings(workspace, workspace.population(), names)

    return AppTest.from_function(page, args=(workspace,)).run()


def test_no_id_trait_title_or_part_of_pay_is_offered():
    population = opened(staff(), PAY).population()
    assert usable_factors(population) == ("grade", "site", "years of experience")
    assert likely_factors(population) == ("years of experience", "grade")


def test_a_lender_is_offered_the_applicants_record_and_nothing_that_came_later():
    rng = np.random.default_rng(1)
    names = ("income", "tract_median_income", "DTI", "credit_score", "credit_score_type")
    frame = pd.DataFrame({name: rng.integers(1, 60, 300) for name in (*names, "rate_spread")})
    frame = frame.assign(sex=["F", "M"] * 150, approved=rng.choice(["yes", "no"], 300))
    roles = Roles(protected=("sex",), prediction="approved", positive=("yes",))
    population = opened(frame, roles).population()
    assert usable_factors(population) == names
    assert likely_factors(population) == ("DTI", "credit_score", "income")


def test_the_likely_factors_count_only_once_she_accepts_them():
    workspace = opened(staff(), PAY)
    app = picker(workspace)
    assert (factors.chosen(workspace), workspace.options) == ((), {})
    app.button(key="likely-factors").click().run()
    study = whole_study(workspace)
    assert legitimate_of(study) == ("years of experience", "grade")
    assert study.options["adjusted"]["log"]

    app.selectbox[0].select("categories").run()
    assert workspace.recipe.roles.bands == {"years of experience": ()}
    app.selectbox[0].select("number").run()
    assert workspace.recipe.roles.bands == {}


def test_pay_of_zero_has_no_logarithm():
    frame = staff()
    frame.loc[0, "salary"] = 0
    assert not factors.can_take_log(opened(frame, PAY).population())


def test_a_factor_that_has_left_the_file_stays_in_sight():
    workspace = opened(staff(), PAY)
    factors.choose(workspace, legitimate=("grade", "appraisal"))
    assert picker(workspace).multiselect[0].value == ["grade", "appraisal"]


def test_a_policy_that_limits_no_raw_gap_leaves_that_gap_in_the_headline():
    hired = ["yes"] * 80 + ["no"] * 20 + ["yes"] * 30 + ["no"] * 70
    frame = pd.DataFrame({"sex": ["Male"] * 100 + ["Female"] * 100, "hired": hired})
    roles = Roles(protected=("sex",), prediction="hired", positive=("yes",))
    found = GroupAudit(opened(frame, roles).population(), Settings(limits=()))
    (gap,) = (each for each in found.answered if each.confirmed)
    assert (gap.slice, gap.verdict) == ({"sex": "Female"}, None)
    assert "too few people" not in answer(found).answer[0]


def test_findings_unfolds_one_picture_and_keeps_the_other_groups_in_words():
    population = opened(staff(), replace(PAY, protected=("sex", "religion"))).population()
    found = adjust(population, Settings(), ("grade", "years of experience"))
    brief, full = on_page(found), present(found)
    assert sum(not each.is_aside for each in brief.blocks) == 1
    assert [each.title for each in brief.blocks] == [each.title for each in full.blocks]
    assert "other groups" in " ".join(brief.answer)


def test_the_pay_page_answers_before_it_warns():
    def page(workspace):
        from fairvis.dashboard import pay

        pay.show(workspace)

    roles = Roles(use_case="pay", protected=("sex",), pay=("salary",))
    app = AppTest.from_function(page, args=(opened(staff(), roles),), default_timeout=30).run()
    said = " ".join(each.proto.body for each in app.get("html"))
    assert said.index("On average, women are paid") < said.index("This report is not complete")
