"""The files to review, against a search of every pair that reads the cells for itself."""

import math
import stat
from io import BytesIO

import numpy as np
import openpyxl
import pandas as pd
import pytest

import fairvis
from fairvis.analyses.lending import file_review
from fairvis.analyses.lending.file_review import measure
from fairvis.analyses.lending.file_review.listing import (
    files_frame,
    files_workbook,
    pairs_table,
    write_files,
)
from fairvis.analyses.lending.file_review.present import method, present
from fairvis.api.studies import open_study
from fairvis.core.errors import CannotRunError, InputError
from fairvis.data.loan_book import loan_book_of
from fairvis.models.fitted.overlap.names import direction_in

ROLES = {"protected": ["race"], "prediction": "decision", "positive": ["Approved"]}
WAYS = {"dti": "lower", "credit_score": "higher", "income": "higher", "housing": "equal"}
RANGES = {
    "<20%": (-math.inf, 20),
    "20%-<30%": (20, 30),
    "30%-<36%": (30, 36),
    "50%-60%": (50, 60),
    ">60%": (60, math.inf),
}


def applications(seed=0, size=240):
    """A synthetic book with ties, ranges and blanks, numbered as a spreadsheet would."""
    random = np.random.default_rng(seed)
    dti, score = random.integers(12, 68, size), random.integers(58, 80, size) * 10
    is_denied = (dti - 40) / 15 - (score - 690) / 60 + random.normal(0, 1.5, size) > 0.5
    shown = [next((k for k, (a, b) in RANGES.items() if a <= x < b), str(x)) for x in dti]
    frame = pd.DataFrame(
        {
            "application_id": [f"{at:05}" for at in range(size)],
            "race": random.choice(["White", "Black", "Asian"], size, p=[0.5, 0.3, 0.2]),
            "product": random.choice(["Auto", "Card"], size),
            "dti": np.where(random.random(size) < 0.05, "Exempt", shown),
            "credit_score": np.where(random.random(size) < 0.05, np.nan, score),
            "income": random.integers(3, 20, size) * 10_000,
            "housing": random.choice(["Own", "Rent", ""], size, p=[0.5, 0.45, 0.05]),
            "decision": np.where(is_denied, "Denied", "Approved"),
            "denial_reason": np.where(is_denied, "=Collateral", ""),
        }
    )
    return frame.set_axis(frame.index + 2)


def book_of(data, tmp_path=None, **roles):
    if isinstance(data, pd.DataFrame):
        data.to_csv(tmp_path / "book.csv", index=False)
        data = tmp_path / "book.csv"
    return loan_book_of(open_study(data, roles or ROLES).population)


def ends(cell):
    try:
        return RANGES.get(cell) or (float(cell), float(cell))
    except ValueError:
        return math.nan, math.nan


def is_no_worse(denied, approved, ways):
    def holds(mine, theirs, way):
        if way == "equal":
            return mine == theirs and mine != ""
        if way == "lower":
            return ends(mine)[1] <= ends(theirs)[0]
        return ends(mine)[0] >= ends(theirs)[1]

    return all(holds(denied[name], approved[name], way) for name, way in ways.items())


def every_pair(frame, is_denied, is_approved, ways):
    """For each denied row that has any, the approved rows that were no better."""
    denied, approved = (
        frame[each][list(ways)].to_dict("index") for each in (is_denied, is_approved)
    )
    found = {
        row: {other for other, theirs in approved.items() if is_no_worse(mine, theirs, ways)}
        for row, mine in denied.items()
    }
    return {row: others for row, others in found.items() if others}


def assert_lists(listed, wanted):
    assert set(listed["Denied row"]) == set(wanted)
    for row, pairs in listed.groupby("Denied row"):
        assert set(pairs["Approved row"]) <= wanted[row]
        assert pairs["Approved row"].nunique() == min(len(wanted[row]), 3)
        assert set(pairs["Approvals no better qualified"]) == {len(wanted[row])}


@pytest.mark.parametrize("seed", range(3))
def test_just_the_denials_that_are_no_worse_are_listed(seed, tmp_path):
    frame = applications(seed)
    review = measure(book_of(frame, tmp_path), list(WAYS))
    assert {each.name: each.better for each in review.criteria} == WAYS
    listed, (basis,) = files_frame(review), review.bases
    is_denied, is_white = frame.decision == "Denied", frame.race == "White"
    ways = WAYS | {"product": "equal"}
    wanted = every_pair(frame, is_denied & ~is_white, ~is_denied & is_white, ways)
    assert_lists(listed, wanted)
    assert review.overlapping == review.listed == len(wanted) >= 5
    yardstick = every_pair(frame, is_denied & is_white, ~is_denied & is_white, ways)
    assert basis.control.overlapping == len(yardstick)
    for side in ("Denied", "Approved"):
        own = frame.loc[listed[f"{side} row"]]
        assert list(listed[f"{side} id"]) == list(own.application_id)
        assert list(listed[f"dti ({side.lower()})"]) == list(own.dti)
    assert review.analysed + sum(review.left_out.values()) == len(frame)


def test_a_real_register_agrees_with_a_search_of_every_pair(shared_file):
    path = shared_file("real/hmda-register-2024.csv")
    frame = pd.read_csv(path, dtype=str, keep_default_na=False)
    frame.index += 2
    ways = {"debt_to_income_ratio": "lower", "loan_to_value_ratio": "lower", "income": "higher"}
    book = book_of(
        path,
        protected=["derived_sex"],
        prediction="action_taken",
        positive=["1", "2", "8"],
        negative=["3", "7"],
    )
    listed = files_frame(measure(book, list(ways)))
    listed = listed[listed.Group == "Female"]
    is_denied = frame.action_taken.isin(["3", "7"]) & (frame.derived_sex == "Female")
    is_approved = frame.action_taken.isin(["1", "2", "8"]) & (frame.derived_sex == "Male")
    products = ("loan_type", "lien_status", "loan_purpose", "open-end_line_of_credit")
    ways |= dict.fromkeys(products, "equal")
    assert_lists(listed, every_pair(frame, is_denied, is_approved, ways))
    for_debt = frame.loc[listed["Denied row"], "denial_reason-1"].to_numpy() == "1"
    assert list(listed["Stated reason for denial"].str.startswith("Debt-to")) == list(for_debt)


def test_the_cap_keeps_the_best_denials_beside_the_worst_approvals(tmp_path, monkeypatch):
    monkeypatch.setattr(file_review, "MOST_DENIALS", 4)
    frame = applications()
    review = measure(book_of(frame, tmp_path), ["credit_score"])
    listed = files_frame(review)
    assert review.listed == 2 * 2 * 4 < review.overlapping
    assert "The list has the 16 best qualified." in present(review).answer
    scores = frame.groupby(["race", "product", "decision"]).credit_score
    for (race, product), pairs in listed.groupby(["Group", "Product"]):
        first = pairs.drop_duplicates("Denied row")
        best = scores.get_group((race, product, "Denied")).nlargest(4)
        assert list(first["credit_score (denied)"]) == list(best)
        assert list(first["Rank of the denial"]) == [1, 2, 3, 4]
        worst = scores.get_group(("White", product, "Approved")).min()
        assert set(first["credit_score (approved)"]) == {worst}


@pytest.mark.parametrize(
    ("way", "names"),
    [
        ("lower", "DTI debt_to_income_ratio CLTV loanToValue num_delinquencies delinq_2yrs pirat"),
        ("higher", "FICO credit_score annual_inc applicant_income"),
        (
            None,
            "credit_score_type months_since_last_delinquency income_to_debt income_verified "
            "tract_to_msa_income_percentage no_delinquencies income_ratio "
            "loan_amount risk_score low_income credit_score_tier",
        ),
    ],
)
def test_only_a_usual_name_settles_a_direction(way, names):
    for name in names.split():
        named = direction_in(name)
        assert (named.better if named.is_certain else None) == way, name


def test_the_decisions_give_a_direction_only_when_sure_and_in_keeping_with_the_name(tmp_path):
    random, size = np.random.default_rng(1), 1_500
    names = ["x1", "noise", "loan_amount", "tract_minority_percent", "bowl", "fico", "kind"]
    frame = pd.DataFrame(random.integers(0, 6, (size, 7)), columns=names)
    frame["echo"] = frame.x1 + random.integers(0, 3, size)
    merit = frame.loan_amount - frame.x1 - frame.tract_minority_percent - frame.fico
    merit += (
        np.array([0, 4, 0, 2, 4, 6])[frame.bowl] - 6 * (frame.kind == 0) + random.normal(0, 2, size)
    )
    frame["decision"] = np.where(merit > -3, "Approved", "Denied")
    frame["race"] = random.choice(["White", "Black"], size)
    book = book_of(frame, tmp_path)
    review = measure(book, [*names, "echo"])
    assert {c.name: c.better for c in review.criteria if c.better != "equal"} == {"x1": "lower"}
    assert (
        "“noise”, “loan amount”, “bowl”, “fico”, “kind” and “echo”" in present(review).warnings[0]
    )
    told = measure(book, ["x1", "fico"], better={"X1": "equal", "fico": "lower"})
    assert [each.better for each in told.criteria] == ["equal", "lower"]
    assert "“fico”: lower is better, as you chose." in method(told)[1]


@pytest.mark.parametrize("better", ["dti", "dti=less", "dit=lower", "housing=higher"])
def test_a_direction_that_makes_no_sense_is_refused(better, tmp_path):
    with pytest.raises(InputError) as refusal:
        measure(book_of(applications(size=60), tmp_path), list(WAYS), better=[better])
    assert refusal.value.option == "better"


def test_a_code_for_no_score_is_never_no_worse(tmp_path):
    frame = applications().dropna()
    frame.loc[frame.index[:60], "credit_score"] = [0, 7777, 8888] * 20
    listed = files_frame(measure(book_of(frame, tmp_path), ["credit_score"]))
    assert listed.filter(like="credit_score").stack().between(580, 800).all()


def test_without_factors_she_is_asked_for_them(tmp_path):
    with pytest.raises(CannotRunError, match="Name the credit factors"):
        measure(book_of(applications(size=60), tmp_path), [])


def test_with_no_pair_the_list_is_empty_and_nobody_is_cleared(tmp_path):
    frame = applications()
    frame["decision"] = np.where(frame.income > 80_000, "Approved", "Denied")
    review = measure(book_of(frame, tmp_path), ["income"])
    assert files_frame(review).empty
    assert not pairs_table(review).rows
    assert files_workbook(review)
    assert "does not show" in present(review).answer[1]


def test_estimated_groups_use_only_sure_people_and_say_so(tmp_path):
    frame = applications()
    frame["p_black"] = np.random.default_rng(2).choice([0.05, 0.3, 0.7, 0.9], len(frame))
    frame = frame.drop(columns="race").assign(p_white=1 - frame.p_black, surname="Zq")
    book = book_of(frame, tmp_path, **ROLES, estimated={"race": ["p_white", "p_black"]})
    listed = files_frame(measure(book, list(WAYS)))
    is_denied, ways = frame.decision == "Denied", WAYS | {"product": "equal"}
    sides = is_denied & (frame.p_black > 0.8), ~is_denied & (frame.p_white > 0.8)
    assert_lists(listed, every_pair(frame, *sides, ways))
    assert listed.Group.str.endswith("(estimated)").all()
    assert "Zq" not in listed.to_csv()


def test_the_list_is_private_and_its_text_stays_text(tmp_path):
    review = measure(book_of(applications(), tmp_path), list(WAYS))
    for path in (tmp_path / "files.csv", tmp_path / "files.xlsx"):
        write_files(review, path)
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert "'=Collateral" in (tmp_path / "files.csv").read_text()
    titles, first, *_ = openpyxl.load_workbook(BytesIO(files_workbook(review))).active.rows
    cells = {title.value: cell for title, cell in zip(titles, first, strict=True)}
    assert cells["Denied id"].value.startswith("00")
    assert cells["Stated reason for denial"].data_type == "s"
    assert cells["income (denied)"].data_type == "n"
    assert pairs_table(review).holds_people


@pytest.mark.slow
@pytest.mark.parametrize("named", [("dti", "credit_score", "housing"), ()])
def test_the_data_checks_list_no_refusal_that_is_worse_either(named, tmp_path):
    frame = applications(size=400).query("race != 'Asian'").drop(columns="denial_reason")
    frame.index = range(2, len(frame) + 2)
    frame.to_csv(tmp_path / "book.csv", index=False)
    result = fairvis.check(tmp_path / "book.csv", only="flipset", legitimate=named, **ROLES)
    pairs = result.to_frame("flipsets")
    assert set(pairs.did) == {"worse", "better"}
    ways = {name: WAYS[name] for name in named or ("dti", "credit_score", "income")}
    for pair in pairs.itertuples():
        rows = pair.row, pair.counterpart_row
        denied, approved = (frame.loc[row] for row in rows[:: 1 if pair.did == "worse" else -1])
        assert (denied.decision, approved.decision) == ("Denied", "Approved")
        assert is_no_worse(denied, approved, ways)
    assert list(pairs["dti (own)"]) == list(frame.dti[pairs.row])
