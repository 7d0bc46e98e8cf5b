"""The pay gap report, in full and for publication. All payrolls are synthetic."""

import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

import fairvis

ROLES = {"protected": "sex", "pay": "basic", "variable_pay": "bonus", "hours": "hours"}


def payroll(**sizes):
    """So many women and men in each job. Everyone has a bonus."""
    rows = [
        (job, sex)
        for job, counts in sizes.items()
        for sex, count in zip(("Female", "Male"), counts, strict=True)
        for _ in range(count)
    ]
    frame, random = pd.DataFrame(rows, columns=["job", "sex"]), np.random.default_rng(0)
    basic = random.integers(40_000, 42_000, len(frame)) + 8000 * frame.sex.eq("Male")
    return frame.assign(basic=basic, bonus=random.integers(1000, 3000, len(frame)), hours=2000)


@pytest.fixture
def written(tmp_path):
    def write(frame, roles=ROLES, kind="pay-gap", **choices):
        fairvis.report(frame, kind=kind, out=tmp_path / "pay.md", **roles, **choices)
        return (tmp_path / "pay.md").read_text().replace("\\", "")

    return write


def row_of(text, name):
    return next(line for line in text.splitlines() if line.startswith(f"| {name}"))


def test_the_full_report_says_what_is_due_and_shows_no_lone_persons_pay(written):
    frame = payroll(Clerks=(12, 12), Board=(1, 3), Drivers=(0, 4))
    text = written(frame, by="job")
    assert "2 of 3 categories have a gap of 5% or more" in text
    assert "within six months" in text
    assert "not complete" not in text
    assert "No women to compare" in row_of(text, "Drivers")
    assert "Not shown" in row_of(text, "Board")
    assert "Everyone, with nothing as zero" in text


def test_a_report_names_the_required_figures_that_it_lacks(written):
    text = written(payroll(Clerks=(12, 12)), {"protected": "sex", "pay": "basic"})
    (warning,) = (line for line in text.splitlines() if "This report is not complete" in line)
    for column in ("column of hours", "columns of bonuses", "column that holds the categories"):
        assert f"Choose the {column}" in warning


def test_pay_is_called_annual_only_if_its_period_is_known(written):
    frame, choices = payroll(Clerks=(12, 12)), {"by": "job", "trigger_on": "annual"}
    for public in (False, True):
        assert "annual" not in written(frame, public=public, **choices).lower()
    assert "Mean annual pay" in written(frame, ROLES | {"pay_per": "year"}, **choices)


def test_a_gap_has_one_interval_and_one_sign_or_the_report_says_why_not(written, shared_file):
    frame, roles = pd.read_csv(shared_file("real/professors.csv")), {"pay": "salary"}
    roles |= {"protected": "sex", "legitimate": ["rank", "discipline", "yrs.since.phd"]}
    text = written(frame, roles, log=True)
    (most,) = re.findall(r"could be up to (\S+%) against", text)
    assert f"likely between {most} less" in text
    assert f"to +{most})" in row_of(text, "Female: like for like")
    assert "measured differently" not in text
    assert "in percent rather than in money" in written(frame, roles)


def test_the_raises_name_a_numbered_category_with_its_column(written):
    frame = payroll(Clerks=(20, 20), Porters=(20, 20))
    frame = frame.assign(grade=frame.job.map({"Clerks": 4, "Porters": 5}), years=frame.index % 7)
    raises = written(frame, by="grade", legitimate="years").partition("closing the gap costs")[2]
    assert "| grade = 4" in raises


def test_a_small_category_cannot_be_had_from_the_rest(written):
    frame = payroll(Clerks=(40, 40), Porters=(12, 12), Board=(1, 3))
    text = written(frame, by="job", public=True)
    assert "%" not in row_of(text, "Board") + row_of(text, "Porters")
    assert "Withheld" not in row_of(text, "Clerks")


def test_a_lone_bonus_cannot_be_had_from_total_and_basic_pay(written):
    frame = payroll(Clerks=(40, 40))
    frame.loc[1:39, "bonus"] = 0
    text = written(frame, by="job", public=True)
    assert row_of(text, "Clerks").count("%") == 1
    assert "Withheld" in row_of(text, "(b) Mean variable pay for the period")
    assert "%" in row_of(text, "(a) Mean hourly pay")


def test_the_only_bonus_cannot_be_had_from_the_employers_total_and_basic_pay(written):
    frame = payroll(Clerks=(40, 40))
    frame.loc[1:, "bonus"] = 0
    assert "%" not in row_of(written(frame, by="job", public=True), "Clerks")


def test_a_uk_report_with_overtime_is_not_complete(written):
    frame, roles = payroll(Clerks=(12, 12)).assign(overtime=90), {"variable_pay": "overtime"}
    assert "not complete" in written(frame, ROLES | roles, law="uk")


def test_the_uks_figures_are_published_unless_they_tell_someones_bonus(written):
    frame = payroll(Clerks=(40, 40))
    frame.loc[1:39, "bonus"] = 0
    text = written(frame, law="uk", public=True)
    assert "Withheld" not in text
    assert "I confirm that the information in this report is accurate" in text
    frame.loc[40:, "bonus"] = 500
    text = written(frame, law="uk", public=True)
    assert "Withheld" in row_of(text, "Median bonus pay")
    assert "not complete" in text


def test_the_public_workbook_holds_only_rounded_percentages(tmp_path):
    out, frame = tmp_path / "pay.xlsx", payroll(Clerks=(41, 43), Porters=(17, 19))
    fairvis.report(frame, kind="pay-gap", out=out, by="job", public=True, **ROLES)
    cells = [c.value for sheet in openpyxl.load_workbook(out) for row in sheet for c in row]
    numbers = [each for each in cells if isinstance(each, int | float)]
    assert numbers
    assert all(abs(x) <= 100 and x == pytest.approx(round(x, 3), abs=1e-9) for x in numbers)
    assert not re.search(r"\d of \d|\d,\d{3}", " ".join(map(str, cells)))


@pytest.mark.slow
def test_a_saved_payroll_holds_its_own_report(tmp_path):
    fairvis.report(payroll(Clerks=(12, 12)), out=tmp_path / "pay.fairvis", **ROLES)
    with zipfile.ZipFile(tmp_path / "pay.fairvis") as saved:
        assert "reports/pay-gap.json" in saved.namelist()


@pytest.mark.slow
def test_the_context_is_about_women_and_men_before_a_wider_gap(written):
    frame = payroll(Clerks=(80, 80), Porters=(64, 64))
    frame["race"] = np.resize(["Asian", "White"], len(frame))
    frame["basic"] += 30_000 * frame.race.eq("White")
    text = written(frame, ROLES | {"protected": ["sex", "race"]}, legitimate="job")
    context = text.partition("not one of the legal figures")[2]
    assert context.index("The gap by sex") < context.index("Asian")


def test_factors_add_context_to_the_full_report_alone(written):
    frame = payroll(Clerks=(40, 40), Porters=(32, 32))
    assert "not one of the legal figures" in written(frame, legitimate="job", log=True)
    assert "other factors" not in written(frame, legitimate="job", public=True)
