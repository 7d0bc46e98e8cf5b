"""Underwriting and pricing, against pandas, statsmodels and planted harm."""

import numpy as np
import pandas as pd
import pytest

from fairvis.analyses.lending import pricing, underwriting
from fairvis.core.errors import CannotRunError
from fairvis.core.findings import Verdict
from fairvis.core.settings import Settings
from tests.loan_books import BLACK, FACTORS, book_of, register

ROLES = {"protected": ["sex"], "prediction": "decision", "positive": "approved"}
SCORE = ["credit_score"]


def applications(rows=600, *, denial=0.0, rate=0.0, only=None, seed=0):
    """Women have lower scores. They are harmed as asked, in every product or `only` in one."""
    rng = np.random.default_rng(seed)
    sex = rng.choice(["Male", "Female", "Joint"], rows, p=[0.45, 0.45, 0.1])
    product = rng.choice(["Boat", "Car"], rows, p=[0.3, 0.7])
    score = rng.normal(700 - 30 * (sex == "Female"), 50).round()
    harmed = (sex == "Female") & ((product == only) | (only is None))
    is_denied = rng.logistic(size=rows) < -1.2 + (700 - score) / 50 + denial * harmed
    price = 7 + (700 - score) / 100 + (product == "Boat") + rng.normal(0, 0.2, rows) + rate * harmed
    return pd.DataFrame(
        {
            "sex": sex,
            "product": product,
            "credit_score": score,
            "loan_amount": 20_000,
            "decision": np.where(is_denied, "denied", "approved"),
            "interest_rate": np.where(is_denied, np.nan, price.round(3)),
        }
    )


def measured(part, frame, factors=SCORE):
    return part.measure(book_of(frame, ROLES), factors, Settings())


def fitted(formula, frame, how):
    import statsmodels.formula.api as smf

    frame = frame[frame.sex != "Joint"]
    frame = frame.assign(woman=(frame.sex == "Female") * 1, no=(frame.decision == "denied") * 1)
    return (
        smf.ols(formula, frame).fit(cov_type="HC3")
        if how == "ols"
        else smf.logit(formula, frame).fit(disp=0)
    )


def test_denials_are_counted_as_pandas_does_and_adjusted_as_statsmodels_does():
    frame = applications(denial=1.2)
    part = measured(underwriting, frame)
    for each in part.findings:
        own = frame[frame["product"] == each.details.product] if each.details.product else frame
        table = pd.crosstab(own.sex, own.decision)
        assert (each.k, each.n) == (table.denied["Female"], table.loc["Female"].sum())
        assert each.details.control_k == table.denied["Male"]
        odds = table.denied / table.approved
        assert each.details.raw_odds_ratio.value == pytest.approx(odds["Female"] / odds["Male"])
    (women,) = part.overall
    fit = fitted("no ~ woman + credit_score + product", frame, "logit")
    assert women.details.odds_ratio.value == pytest.approx(np.exp(fit.params["woman"]), rel=1e-4)
    assert part.verdict is Verdict.FAIL
    assert [each.n for each in part.joint] == [(frame.sex == "Joint").sum()]
    assert (
        underwriting.present(part).answer[0].startswith("After credit factors, female applicants")
    )


def test_a_rate_gap_is_statsmodels_and_is_amortised_over_the_term():
    frame = applications(rate=0.3).assign(term_months=60)
    part = measured(pricing, frame)
    (women,) = part.overall
    fit = fitted("interest_rate ~ woman + credit_score + product", frame, "ols")
    gap = fit.params["woman"]
    assert women.details.basis_points.value == pytest.approx(100 * gap)
    assert women.details.standard_error == pytest.approx(fit.bse["woman"])
    rates = frame.interest_rate[frame.sex == "Female"].dropna()

    def repaid(rate):
        return 60 * 20_000 / sum((1 + rate / 1200) ** -month for month in range(1, 61))

    assert women.details.cost.total == pytest.approx((repaid(rates) - repaid(rates - gap)).sum())
    assert part.analysed + sum(part.left_out.values()) == len(frame)
    assert "over the loan's full term" in pricing.present(part).answer[1]


def test_without_factors_a_raw_gap_neither_accuses_nor_clears():
    frame = applications(rate=0.3)
    part = measured(pricing, frame, [])
    (women,) = part.overall
    assert (women.confirmed, part.verdict) == (True, Verdict.INCONCLUSIVE)
    assert pricing.present(part).answer[0].startswith("With no credit factor allowed for")
    assert women.details.cost.each == pytest.approx(20_000 * women.gap.value / 100)


@pytest.mark.parametrize("part", [underwriting, pricing])
def test_a_price_is_no_factor_and_leaves_no_raw_gap_to_accuse(part):
    found = measured(part, applications(denial=1.2, rate=0.3), ["interest_rate"])
    assert not found.factors
    assert not found.flagged
    assert any("“interest rate” is no factor" in note for note in part.present(found).notes)


def test_a_book_without_prices_says_what_to_add():
    with pytest.raises(CannotRunError, match="no prices"):
        measured(pricing, applications().drop(columns="interest_rate"))


@pytest.mark.slow
@pytest.mark.parametrize("part", [underwriting, pricing])
def test_harm_in_one_product_is_found_and_named(part):
    found = measured(part, applications(1500, denial=1.5, rate=0.3, only="Boat"))
    assert {each.details.product for each in found.flagged} - {None} == {"Boat"}
    assert "“Boat”" in " ".join(part.present(found).answer)


@pytest.mark.slow
@pytest.mark.parametrize(("blanked", "denial"), [("Male", 0), ("Female", 0.8)])
def test_blanks_that_go_with_denials_neither_accuse_nor_clear(blanked, denial):
    frame = applications(3000, denial=denial)
    is_blank = (frame.sex == blanked) & (frame.decision == "denied") & (frame.index % 5 < 3)
    found = measured(underwriting, frame.assign(credit_score=frame.credit_score.mask(is_blank)))
    assert found.verdict is not Verdict.PASS
    assert [each for each in found.flagged if each.details.group == "Male" or not denial] == []


@pytest.mark.slow
def test_no_group_is_cleared_while_those_of_no_known_group_pay_more():
    frame = applications(1500)
    assert measured(pricing, frame).verdict is Verdict.PASS
    frame.loc[:200, "sex"] = None
    frame.loc[:200, "interest_rate"] += 0.5
    assert measured(pricing, frame).verdict is Verdict.INCONCLUSIVE


@pytest.mark.slow
def test_an_estimated_group_can_fail_but_never_pass():
    frame, rng = applications(2000), np.random.default_rng(1)
    chance = rng.beta(0.3, 0.5, len(frame))
    frame = frame.drop(columns="sex").assign(p_black=chance, p_white=1 - chance)
    roles = {**ROLES, "protected": ["race"], "estimated": {"race": ["p_black", "p_white"]}}
    marked_up = frame.interest_rate + 0.3 * (rng.random(len(frame)) < chance)
    even, harmed = (
        pricing.measure(book_of(each, roles), SCORE, Settings())
        for each in (frame, frame.assign(interest_rate=marked_up))
    )
    assert (even.verdict, harmed.verdict) == (Verdict.INCONCLUSIVE, Verdict.FAIL)
    assert harmed.flagged[0].gap.low < 0.3 < harmed.flagged[0].gap.high
    assert "(estimated)" in harmed.flagged[0].summary


@pytest.mark.slow
def test_an_even_handed_lender_whose_groups_differ_in_credit_is_not_accused():
    books = [book_of(register(seed, 1000), protected=["derived_race"]) for seed in range(6)]
    parts = [underwriting.measure(book, FACTORS, Settings()) for book in books]
    raw = [f.details.raw.value for p in parts for f in p.overall if f.details.group == BLACK]
    assert np.mean(raw) > 0.08
    assert not any(part.flagged for part in parts)


def test_boston_gives_the_textbook_figures(shared_file):
    roles = {"protected": ["afam"], "prediction": "deny", "positive": "yes", "adverse": True}
    book = book_of(shared_file("real/boston-hmda.csv"), roles)
    (black,) = underwriting.measure(book, ["pirat"], Settings()).findings
    assert (black.k, black.n, black.details.control_k, black.details.control_n) == (
        96,
        339,
        189,
        2041,
    )
    assert black.details.odds_ratio.value == pytest.approx(3.5708, abs=1e-4)
    assert black.gap.value == pytest.approx(0.1664, abs=1e-4)
    assert "no credit score" in black.summary
