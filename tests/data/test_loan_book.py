import numpy as np
import pandas as pd
import pytest

import fairvis
from fairvis.core.errors import InputError
from fairvis.data.loading import Loader
from fairvis.data.loan_book import loan_book_of
from fairvis.data.loans.places import applications_in
from fairvis.data.reading.source import Upload
from fairvis.data.role_hints.factors import likely_factors, usable_factors
from fairvis.data.role_hints.suggestion import suggest_recipe
from tests.loan_books import AUTO_ROLES, ROLES, auto_loans, book_of, population_of, register
from tests.making import find

REGISTER = "real/hmda-register-2024.csv"
PLAIN = {"use_case": "lending", "protected": "sex", "prediction": "status", "positive": "Approved"}


def suggested(source):
    loader = Loader(source)
    return loan_book_of(loader.people(suggest_recipe(loader.file().frame)))


def groups_of(basis):
    return [basis.labels[code] if code >= 0 else None for code in basis.codes]


def loans(**columns):
    size = len(next(iter(columns.values())))
    sex = (["Male", "Female"] * size)[:size]
    return pd.DataFrame({"sex": sex, "status": "Approved", **columns})


def as_file(frame):
    return Upload("loans.csv", frame.to_csv(index=False).encode())


@pytest.fixture(scope="module")
def real(shared_file):
    return suggested(shared_file(REGISTER)), pd.read_csv(shared_file(REGISTER))


def test_a_raw_register_has_the_counts_that_pandas_gives(real):
    book, raw = real
    decided = raw[raw["action_taken"].isin([1, 2, 8, 3, 7])]
    assert book.is_decided.sum() == len(decided)
    assert book.is_denied.tolist() == decided["action_taken"].isin([3, 7]).tolist()
    assert book.is_made.tolist() == decided["action_taken"].eq(1).tolist()
    assert book.left_out == {"withdrawn by applicant": 155, "closed for incompleteness": 33}
    assert (len(book.applications.frame), book.applications.is_made.sum()) == (1442, 817)
    race, sex, age = book.bases
    is_control = decided["derived_race"].eq("White")
    is_control &= decided["derived_ethnicity"].eq("Not Hispanic or Latino")
    assert (race.codes == race.control).tolist() == is_control.tolist()
    assert groups_of(race).count("Hispanic or Latino") == 195
    assert (sex.labels[sex.control], len(sex.apart)) == ("Male", 1)
    assert (age.codes == age.control).sum() == decided["applicant_age_above_62"].eq("No").sum()
    assert "Home purchase, conventional, first lien" in book.products.names
    assert book.prices[0].values[book.is_made].tolist() == (
        raw["interest_rate"][raw["action_taken"] == 1].tolist()
    )


def test_nothing_that_follows_the_decision_is_offered_as_a_factor(real):
    people = real[0].population
    later = ["interest_rate", "rate_spread", "total_loan_costs", "origination_charges"]
    later += ["discount_points", "lender_credits", "purchaser_type", "hoepa_status"]
    later += ["denial_reason-1", "denial_reason-2", "tract_minority_population_percent"]
    assert not set(later) & set(usable_factors(people))
    first = ("debt_to_income_ratio", "loan_to_value_ratio", "income", "loan_amount", "lien_status")
    assert likely_factors(people)[:5] == first


def test_findings_tell_a_register_as_denials_against_the_control_groups(shared_file):
    path = shared_file(REGISTER)
    result = fairvis.audit(path, **fairvis.preview(path).suggested, depth=1)
    hispanic = find(result, derived_ethnicity="Hispanic or Latino")
    assert (hispanic.k, hispanic.n) == (121, 195)
    assert "38% of the Hispanic or Latino group (74 of 195) were denied, against 26%" in str(result)
    assert find(result, derived_race="Asian").reference == {"derived_race": "White"}
    assert find(result, derived_sex="Female").reference == {"derived_sex": "Male"}


@pytest.mark.parametrize("answer", ["yes", "no"])
def test_boston_reads_as_denials_whichever_answer_is_named(shared_file, answer):
    roles = {"use_case": "lending", "protected": "afam", "prediction": "deny", "positive": answer}
    result = fairvis.audit(shared_file("real/boston-hmda.csv"), **roles)
    assert "28% of the group with afam “yes” (96 of 339) were denied, against 9.3%" in str(result)
    assert find(result, afam="yes").value == pytest.approx(243 / 339)


@pytest.mark.parametrize(
    ("name", "control", "denied"),
    [
        ("hmda-coded-sample.csv", "White", 1224),
        ("hmda-derived-sample.csv", "Non-Hispanic White", 2666),
        ("real/boston-hmda.csv", "Not Black", 285),
        ("real/loanapp.csv", "White", 244),
    ],
)
def test_other_public_books_need_no_answers(shared_file, name, control, denied):
    book = suggested(shared_file(name))
    assert book.population.roles.use_case == "lending"
    assert (book.bases[0].labels[book.bases[0].control], book.is_denied.sum()) == (control, denied)
    # In loanapp, `apr` is the appraisal and `price` the home's.
    assert {each.name for each in book.prices} <= {"interest_rate"}


def counted(column, use_case="lending", **groups):
    rows = [
        (name, status, people)
        for name, (k, n) in groups.items()
        for status, people in (("Approved", k), ("Denied", n - k))
    ]
    table = pd.DataFrame(rows, columns=[column, "status", "people"])
    roles = PLAIN | {"protected": column, "count": "people", "use_case": use_case}
    return {f.slice[column]: f for f in fairvis.audit(table, **roles).findings if f.slice}


@pytest.mark.parametrize("use_case", ["lending", None])
def test_nobody_is_accused_of_trailing_joint_applications(use_case):
    found = counted("sex", use_case, Male=(1500, 3000), Female=(1490, 3000), Joint=(5400, 6000))
    assert found["Female"].reference == {"sex": "Male"}
    assert found["Female"].verdict.value == "pass"
    assert not any(each.flagged or each.is_withheld for each in found.values())
    assert not found["Female"].details.four_fifths.below


def test_the_control_group_is_judged_too():
    found = counted("sex", Male=(1500, 5000), Female=(3000, 5000), Joint=(900, 1000))
    assert (found["Male"].verdict.value, found["Male"].ratio.value) == ("fail", pytest.approx(0.5))


def test_a_group_far_ahead_of_the_control_keeps_the_others_from_a_pass():
    groups = {"White": (2500, 5000), "Black": (2450, 5000), "Asian": (1600, 2000)}
    assert counted("race", **groups)["Black"].reference == {"race": "White"}
    assert counted("race", **groups)["Black"].is_withheld
    assert counted("race", None, **groups)["Black"].reference == {"race": "Asian"}


def test_the_control_is_known_to_be_white_and_not_hispanic():
    # Race, ethnicity, and the co-applicant's race, in HMDA's codes.
    cases = {
        (5, 2, 8): "Non-Hispanic White",
        (5, 1, 8): "Hispanic or Latino",
        (5, 11, 5): "Hispanic or Latino",
        (5, 3, 8): None,
        (3, 3, 8): "Black or African American",
        (22, 2, 2): "Asian",
        (5, 2, 3): "Joint applications",
        (6, 2, 8): None,
    }
    names = ["applicant_race-1", "applicant_ethnicity-1", "co-applicant_race-1"]
    table = pd.DataFrame(list(cases), columns=names).assign(action_taken=[1, 3] * 4)
    (basis,) = book_of(table, protected=names[:1], positive=1).bases
    assert groups_of(basis) == list(cases.values())
    assert basis.left_out["White, and not known to be Hispanic or not"] == 1


def test_a_band_that_takes_in_62_is_counted_and_in_neither_group():
    table = loans(age=["25-34", "55-64", "65-74", ">74", "8888", "<25"])
    (basis,) = book_of(table, PLAIN, protected="age").bases
    under, over = "Age under 62", "Age 62 and over"
    assert groups_of(basis) == [under, None, over, over, None, under]
    assert sorted(basis.left_out.values()) == [1, 1]
    (basis,) = book_of(loans(age=[30, 61, 62, 80]), PLAIN, protected="age").bases
    assert groups_of(basis) == [under, under, over, over]


def test_she_may_choose_a_control_group_but_not_joint_applications():
    people = population_of(register(rows=300))
    sex = loan_book_of(people, {"control": "derived_sex=female"}).bases[1]
    assert sex.labels[sex.control] == "Female"
    with pytest.raises(InputError, match="cannot be the control"):
        loan_book_of(people, {"control": "Joint"})


@pytest.mark.parametrize(
    ("header", "cells", "unit", "values"),
    [
        ("rate", [6.5, 7.25], "percent", [6.5, 7.25]),
        ("APR", [0.065, 0.0725], "percent", [6.5, 7.25]),
        ("note rate", ["6.5%", "7.25%"], "percent", [6.5, 7.25]),
        ("interest_rate", [6.5, 0.0725, 7, 0], "percent", [6.5, 7.25, 7, 0]),
        ("interest_rate", [6.5, "Exempt", 1111, "NA", 7], "percent", [6.5, *[np.nan] * 3, 7]),
        ("spread_bps", [5, -10], "percent", [0.05, -0.1]),
        ("dealer markup", [0, 150, 200], "percent", [0, 1.5, 2]),
        ("markup", [0, 0.25, 2], "percent", [0, 0.25, 2]),
        ("markup", [0, 0.0025, 0.02], "percent", [0, 0.25, 2]),
        ("dealer reserve", [800, 1111], "money", [800, 1111]),
        ("markup", ["$150", "$300"], "money", [150, 300]),
        ("APR", ["391%", "260%"], "percent", [391, 260]),
        ("origination fee", [995, 1200], "money", [995, 1200]),
    ],
)
def test_a_price_is_read_in_its_own_unit(header, cells, unit, values):
    (price,) = book_of(as_file(loans(**{header: cells})), PLAIN).prices
    assert (price.unit, price.values.tolist()) == (unit, pytest.approx(values, nan_ok=True))


def test_hmdas_codes_are_no_credit_scores():
    people = population_of(loans(credit_score=[*range(600, 800, 10), 1111, 8888]), PLAIN)
    assert np.nanmax(people.attribute("credit_score").numbers) == 790


@pytest.mark.parametrize("is_priced", [False, True])
def test_purchased_loans_are_no_applications(is_priced):
    table = register(rows=300)
    table.loc[table.index[table["action_taken"] == 1][:20], "action_taken"] = 6
    priced = {"task": "regression", "prediction": "interest_rate", "adverse": True}
    roles = {"use_case": "lending", "protected": "derived_sex", **priced} if is_priced else ROLES
    book, made = book_of(table, roles), table["action_taken"].eq(1).sum()
    assert book.is_made.sum() == book.applications.is_made.sum() == made
    assert (len(book.applications.frame), book.applications.purchased) == (280, 20)
    assert applications_in(table).is_made.sum() == made


def test_a_book_of_car_loans_has_prices_and_no_decision():
    table = auto_loans(rows=300)
    book = suggested(table)
    assert book.population.roles.prediction == AUTO_ROLES["prediction"]
    assert (book.is_decided.any(), book.is_made.all()) == (False, True)
    assert [each.label for each in book.prices] == ["dealer markup", "contract rate"]
    assert book.prices[0].values == pytest.approx(table["dealer_markup_bps"] / 100)
    assert book.ids[0] == "500001"
    assert "contract_rate" not in usable_factors(book.population)


def test_an_approval_that_was_not_taken_up_is_no_loan():
    statuses = ["Funded", "Approved", "Denied", "Funded"]
    book = book_of(loans(status=statuses), PLAIN, positive=["Funded", "Approved"], favourable=True)
    assert book.is_made.tolist() == [True, False, False, True]
    assert book.is_denied.tolist() == [False, False, True, False]
