"""Columns that nearly give the outcome: its cause, the outcome over again, or unclear which."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
import pandas as pd

from fairvis.core.arrays import Flags, Floats, Ints
from fairvis.core.roles import Outcome
from fairvis.core.text import quoted
from fairvis.data.attributes import Attribute
from fairvis.data.hmda import follows_the_action, is_hmda_action
from fairvis.data.phrases import BAD_THINGS_DONE, GOOD_THINGS_DONE
from fairvis.data.population import Population
from fairvis.data.spelling import word_set, words_in
from fairvis.data.tasks.regression import REGRESSION

# Knowing the column removes nine tenths of the errors of guessing, or of their size.
_ERRORS_LEFT = 0.1
_MOST_VALUES = 200
_MOST_ROWS, _ROWS_A_COLUMN = 5_000, 5
# In standard deviations of the total: what rounding may leave over, and the least part that counts.
_ROUNDING, _LEAST_PART = 0.01, 0.002
# A part is added or taken off once, or once a month.
_TIMES = np.array([1, 12])
_TOTAL_WORDS = frozenset({"total", "gross", "overall"})
_PAY_WORDS = frozenset(
    {"pay", "salary", "wage", "wages", "compensation", "comp", "remuneration", "earnings"}
)
_PART_WORDS = _PAY_WORDS | {"base", "basic", "overtime", "bonus", "commission", "allowance"}
_NO_PART_WORDS = frozenset(
    {"previous", "prior", "last", "starting", "expected", "market", "grade", "band", "level"}
    | {"step", "scale", "hours", "rate", "hourly", "eligible", "year", "years", "months"}
)
# A column gives an answer away when knowing it removes this share of the errors of guessing.
_GIVES_AWAY = 0.9
# An amount with no more values than this is on a scale of steps, as a grade is.
_FEW_STEPS = 12
# How much further apart people may lie around a cut-off than they do on either side of it.
_MOST_THINNING = 1.3
_DECIDED = (
    GOOD_THINGS_DONE
    | BAD_THINGS_DONE
    | word_set("approve approval accept admit hire offer offered reject rejection deny denial")
    | word_set("decline originated")
)
_OUTCOME_NAMES = _DECIDED | word_set("decision outcome disposition verdict action reason letter")
_VAGUE_NAMES = word_set("status result stage final flag code label target copy")
_CODE_NAMES = word_set("class label target y")
_MODEL_NAMES = word_set("prediction predicted pred probability prob proba logit model output out")
_SCORE_NAMES = word_set("score risk rating rank ranking percentile decile")
_TERMS_NAMES = word_set("interest apr limit disbursed paid payout spent expenditure")
_AMOUNT_NAMES = word_set(
    "salary pay wage wages price premium bonus amount cost fee tax pension compensation earnings "
    "annual monthly weekly log total net gross usd eur gbp cents"
)
_LADDER_NAMES = word_set("grade level step scale")
# These describe what a column holds, and say nothing of when it was filled in.
_GENERAL = word_set("is has was the of to for loan credit application applicant job card id")


def follows_from(
    answer: Attribute, column: Attribute, count: Floats | None, *, as_classes: bool
) -> bool:
    """Whether an amount, or a class, can all but be read off another column."""
    sizes = np.ones(len(answer.codes)) if count is None else count
    if as_classes:
        return _gives_classes(answer.distinct.of_row, column.pooled(_MOST_VALUES).codes, sizes)
    if answer.numbers is None or column.numbers is None:
        return False
    pairs = pd.DataFrame({"answer": answer.numbers, "column": column.numbers}).dropna()
    if len(pairs) < len(sizes) / 2 or (pairs.nunique() < 2).any():
        return False
    # Ranks catch a logarithm or a percentile as well as a change of currency.
    (own, shared), (_, other) = np.cov(pairs.rank().T, aweights=sizes[pairs.index])
    return bool(1 - shared**2 / (own * other) <= _ERRORS_LEFT**2)


def parts_of_total(total: Attribute, columns: Sequence[Attribute]) -> list[str]:
    """The columns that add up to an amount, or that are named as parts of a total of pay.

    A formula with other weights, such as so much for each year of service, has no parts: its
    columns are what the amount is made from.
    """
    if total.numbers is None:
        return []
    rows = np.flatnonzero(~np.isnan(total.numbers))
    rows = rows[np.argsort(total.numbers[rows], kind="stable")][:: len(rows) // _MOST_ROWS + 1]
    whole = total.numbers[rows]
    amounts = {c.name: np.nan_to_num(c.numbers[rows]) for c in columns if c.numbers is not None}
    amounts = {name: each for name, each in amounts.items() if len(each) and np.ptp(each)}
    if not amounts or not np.ptp(whole):
        return []
    added = _summands(whole, amounts)
    return [
        name
        for name, each in amounts.items()
        if name in added or (_is_named_as_part(name, total.name) and (each <= whole).mean() > 0.95)
    ]


def _summands(whole: Floats, amounts: dict[str, Floats]) -> set[str]:
    """The columns that add up to `whole`: least squares, without the tenth that fits worst."""
    if len(whole) < _ROWS_A_COLUMN * len(amounts):
        return set()
    names, design = np.array(list(amounts)), np.column_stack(list(amounts.values()))
    spread = design.std(axis=0)
    scaled = (design - design.mean(axis=0)) / spread
    # A subtotal says nothing that the columns before it do not, and would blur their weights.
    is_new = np.abs(np.diag(np.linalg.qr(scaled, mode="r"))) > _LEAST_PART * len(whole) ** 0.5
    terms, kept = (
        np.column_stack([scaled[:, is_new], np.ones(len(whole))]),
        np.ones(len(whole), bool),
    )
    for _ in range(4):
        fitted = np.linalg.lstsq(terms[kept], whole[kept], rcond=None)[0]
        errors = np.abs(whole - terms @ fitted)
        kept = errors <= np.quantile(errors, 0.9)
    sizes = np.abs(fitted[:-1])
    is_part = sizes > _LEAST_PART * whole.std()
    times = (sizes / spread[is_new])[is_part, np.newaxis]
    is_sum = np.isclose(times, _TIMES, rtol=0.03).any(axis=1).all()
    if errors[kept].max() > _ROUNDING * whole.std() or is_part.sum() < 2 or not is_sum:
        return set()
    parts = scaled[:, is_new][:, is_part]
    left = scaled - parts @ np.linalg.lstsq(parts, scaled, rcond=None)[0]
    return set(names[left.std(axis=0) < _ROUNDING].tolist())


def _is_named_as_part(name: str, total: str) -> bool:
    words, of_total = set(words_in(name)), set(words_in(total))
    is_total_pay = bool(of_total & _TOTAL_WORDS and of_total & _PAY_WORDS)
    return is_total_pay and bool(words & _PART_WORDS) and words.isdisjoint(_NO_PART_WORDS)


def _gives_classes(answers: Ints, codes: Ints, sizes: Floats) -> bool:
    classes = pd.factorize(answers)[0]
    width = int(classes.max()) + 1
    cells = np.bincount((codes + 1) * width + classes, sizes, (int(codes.max()) + 2) * width)
    table = cells.reshape(-1, width)
    blind = table.sum() - table.sum(axis=0).max()
    # Each person is guessed from the others with her value, so rare values earn nothing.
    wrong = table.sum() - np.maximum(table.max(axis=1) - 1, 0).sum()
    return bool(blind > 0 and wrong <= _ERRORS_LEFT * blind)


class Bearing(Enum):
    """How a column that nearly gives an outcome stands to it."""

    CAUSE = auto()
    UNCLEAR = auto()
    # The decision in other words, or something that came after it.
    RESULT = auto()
    # The system's own score, in which whatever it does to a group is hidden.
    OUTPUT = auto()
    PART = auto()
    TRUTH = auto()


@dataclass(frozen=True)
class Giveaway:
    """A column that nearly gives an outcome. `why` ends a sentence about it.

    One that `is_by_values` was found from how well its values predict the outcome, and not from
    its name, its blanks or a sum.
    """

    bearing: Bearing
    why: str
    is_by_values: bool = True

    @property
    def is_kept(self) -> bool:
        return self.bearing in (Bearing.CAUSE, Bearing.UNCLEAR)


_DECIDES = "it gives away the decision"
_CAUSE = Giveaway(Bearing.CAUSE, "the decision is made from it")
_UNCLEAR = Giveaway(Bearing.UNCLEAR, _DECIDES)
_RESULT = Giveaway(Bearing.RESULT, _DECIDES)
_OUTPUT = Giveaway(Bearing.OUTPUT, _DECIDES)
_TRUTH = Giveaway(Bearing.TRUTH, "it gives away what really happened")
_AFTER = Giveaway(
    Bearing.RESULT,
    "it is filled in for only one decision, so it came afterwards",
    is_by_values=False,
)
_WITH_THE_ACTION = Giveaway(
    Bearing.RESULT, "a register fills it in after the decision", is_by_values=False
)


def giveaways(population: Population, names: Sequence[str]) -> dict[str, Giveaway]:
    """Those of the columns that nearly give the decision or the truth, and their variants."""
    roles = population.roles
    columns = [population.attribute(name) for name in names]
    found = _of_yes_no(population, columns) if roles.task is None else _of_task(population, columns)
    if roles.task is None and is_hmda_action(roles.decision or ""):
        found |= dict.fromkeys(filter(follows_the_action, names), _WITH_THE_ACTION)
    if causes := [name for name, each in found.items() if each.bearing is Bearing.CAUSE]:
        follower = Giveaway(Bearing.RESULT, f"{_DECIDES}, which follows {quoted(causes[0])}")
        found = {name: follower if each == _UNCLEAR else each for name, each in found.items()}
    outputs = [name for name in (roles.decision, roles.label) if name]
    outputs += [name for name, each in found.items() if each in (_RESULT, _OUTPUT, _TRUTH)]
    for name in (name for name in names if name not in found):
        if original := next((output for output in outputs if _is_variant(name, output)), None):
            found[name] = Giveaway(
                Bearing.RESULT, f"it is a variant of {quoted(original)}", is_by_values=False
            )
    return found


def question(column: str) -> str:
    """What only the user knows of a column whose bearing is unclear."""
    return (
        f"{quoted(column)} all but gives the decision, and the data cannot tell whether the "
        "decision is made from it. If it is, name it among the features (--feature). If it was "
        "filled in afterwards, or is the system's own score, leave it out (--ignore)."
    )


def errors_removed(codes: Ints, answer: Ints, weights: Floats) -> float:
    """How much better an answer is guessed from some codes than from nothing. Both count from 0."""
    table = _cross(codes, answer, weights)
    blind = table.sum() - table.sum(axis=0).max()
    if blind <= 0:
        return 0.0
    # Each person is guessed from the others with her value, so rare values earn nothing.
    second, most = np.sort(table, axis=1)[:, -2:].T
    errors = table.sum() - np.where(most - 1 <= second, most / 2, most).sum()
    return float(1 - errors / blind)


def _of_yes_no(population: Population, columns: Sequence[Attribute]) -> dict[str, Giveaway]:
    outcome, sizes = population.outcome, population.people_by_row
    decided, true = outcome % 2, outcome // Outcome.FALSE_NEGATIVE
    labelled = sizes * (outcome >= Outcome.TRUE_NEGATIVE)
    has_decision, found = population.roles.decision is not None, {}
    for column in columns:
        tells_truth = population.has_truth and _gives(column, true, labelled)
        if has_decision and _gives(column, decided, sizes):
            bearing = _bearing(population, column, decided, sizes)
            found[column.name] = _TRUTH if tells_truth and bearing != _CAUSE else bearing
        elif tells_truth:
            # In a training set the label is the decision that somebody once made.
            may_decide = not has_decision and len(column.values) > 2
            bearing = _bearing(population, column, true, labelled) if may_decide else _TRUTH
            found[column.name] = bearing if bearing.is_kept else _TRUTH
        elif has_decision and _is_filled_for_one(column, decided, sizes):
            found[column.name] = _AFTER
    return found


def _gives(column: Attribute, answer: Ints, weights: Floats) -> bool:
    by_value = errors_removed(column.codes + 1, answer, weights)
    return by_value >= _GIVES_AWAY or _cut_off(column, answer, weights) is not None


def _bearing(population: Population, column: Attribute, answer: Ints, weights: Floats) -> Giveaway:
    """Whether a column is a cause or a result, from its values first and then from its name."""
    roles, words = population.roles, set(words_in(column.name))
    own_words = set(words_in(roles.decision or roles.label or "")) - _GENERAL
    is_blank = column.codes < 0 if column.numbers is None else np.isnan(column.numbers)
    if errors_removed(is_blank * 1, answer, weights) >= _GIVES_AWAY:
        return _RESULT
    if words & _OUTCOME_NAMES or _says_decisions(column, weights):
        return _OUTPUT if words & (_SCORE_NAMES | _MODEL_NAMES) else _RESULT
    if roles.score is not None and (
        words & (_SCORE_NAMES | _MODEL_NAMES)
        or follows_from(population.attribute(roles.score), column, weights, as_classes=False)
        or _is_banding(column, population.attribute(roles.score))
    ):
        return _RESULT
    if words & _MODEL_NAMES:
        return _OUTPUT
    cut = _cut_off(column, answer, weights) if len(column.values) > 2 or column.edges else None
    if cut is None or column.numbers is None:
        # "status" alone is the application's, while "visa status" is the applicant's.
        is_named_so = words & own_words or words - _GENERAL <= _VAGUE_NAMES
        # A "class" or a "target" is a code for something, and its exact copy spells that out.
        spells_out = (
            own_words <= _CODE_NAMES
            and len(column.values) == 2
            and errors_removed(column.codes + 1, answer, weights) == 1
        )
        return _RESULT if is_named_so or spells_out else _UNCLEAR
    if words & own_words & _SCORE_NAMES:
        return _OUTPUT
    if _is_nil_when_refused(column.numbers, answer == roles.adverse, weights):
        return _RESULT
    if not _runs_through(column.numbers, cut, weights):
        return _RESULT if words & (_TERMS_NAMES | own_words) else _UNCLEAR
    # A bare "score" may be the system's own, in which a penalty would hide.
    return _UNCLEAR if words <= _SCORE_NAMES | _VAGUE_NAMES or words & _TERMS_NAMES else _CAUSE


def _says_decisions(column: Attribute, weights: Floats) -> bool:
    """Whether its values read "Hired" or "Rejected". A test's "Pass" and "Fail" do not count."""
    says = np.array([*(not _DECIDED.isdisjoint(words_in(value)) for value in column.values), False])
    return bool(weights[says[column.codes]].sum() >= 0.05 * weights.sum())


def _is_banding(column: Attribute, amount: Attribute) -> bool:
    """Whether each of a column's values holds one stretch of an amount."""
    if amount.numbers is None:
        return False
    ends = pd.Series(amount.numbers).groupby(column.codes).agg(["min", "max"]).dropna()
    low, high = ends.sort_values("min").to_numpy().T
    return bool((high[:-1] <= low[1:]).all())


def _cut_off(column: Attribute, answer: Ints, weights: Floats) -> float | None:
    """The greatest amount below a cut-off that nearly gives the answer, if there is one."""
    if column.numbers is None:
        return None
    codes, amounts = pd.factorize(column.numbers, sort=True)
    table = _cross(codes + 1, answer, weights)
    if len(amounts) < 2 or not (blind := table.sum(axis=0).min()):
        return None
    below = np.cumsum(table[1:], axis=0)
    errors = table[0].min() + below.min(axis=1) + (below[-1] - below).min(axis=1)
    return float(amounts[errors.argmin()]) if 1 - errors.min() / blind >= _GIVES_AWAY else None


def _runs_through(numbers: Floats, cut: float, weights: Floats) -> bool:
    """Whether people lie about as thickly at the cut-off as on either side of it.

    They do when the decision is cut from the amount. An amount that the decision sets, such as
    the days until a case is closed, falls into two heaps with a valley between.
    """
    is_known = ~np.isnan(numbers) & (weights > 0)
    amounts, places = np.unique(numbers[is_known], return_inverse=True)
    through = np.cumsum(np.bincount(places, weights[is_known]))
    below = float(through[np.searchsorted(amounts, cut, "right") - 1])
    above = float(through[-1]) - below
    if not min(below, above):
        return False

    def span(centre: float) -> float:
        ends = centre + np.array([-1, 1]) * min(below, above) / 4
        return float(np.ptp(amounts[np.searchsorted(through, ends)]))

    sides = max(span(below / 2), span(below + above / 2))
    return span(below) <= _MOST_THINNING * sides + float(np.median(np.diff(amounts)))


def _is_nil_when_refused(numbers: Floats, is_refused: Flags, weights: Floats) -> bool:
    """Whether an amount is zero for nearly everyone who was refused, as the sum lent is."""
    nil = weights[is_refused & (numbers == 0)].sum()
    return bool(nil >= 0.95 * weights[is_refused].sum() and len(np.unique(numbers)) > _FEW_STEPS)


def _is_filled_for_one(attribute: Attribute, answer: Ints, weights: Floats) -> bool:
    """Whether a column is filled in for only one decision, as a reason for denial is."""
    blank, filled = _cross(
        np.append(attribute.codes >= 0, True), np.append(answer, 0), np.append(weights, 0)
    )
    # A decision that nobody got says nothing of when the column is filled in.
    sizes = blank + filled
    if np.count_nonzero(sizes) < 2:
        return False
    shares = (filled / np.maximum(sizes, 1))[sizes > 0]
    return bool(filled.max() >= 20 and shares.max() >= 0.25 and shares.min() <= shares.max() / 50)


def _of_task(population: Population, columns: Sequence[Attribute]) -> dict[str, Giveaway]:
    """For other kinds of outcome: columns from which the decision or the truth follows."""
    roles, found = population.roles, {}
    if roles.decision is None:
        return {}
    decision = population.attribute(roles.decision)
    if roles.task == REGRESSION.name:
        part = Giveaway(
            Bearing.PART, f"it is in one sum with {quoted(roles.decision)}", is_by_values=False
        )
        found = dict.fromkeys(parts_of_total(decision, columns), part)

    def gives(column: Attribute, output: Attribute) -> bool:
        as_classes = bool(population.measures.classes)
        return follows_from(output, column, population.count, as_classes=as_classes)

    for column in (column for column in columns if column.name not in found):
        if roles.has_truth and gives(column, population.attribute(str(roles.label))):
            found[column.name] = _TRUTH
        elif gives(column, decision):
            found[column.name] = _bearing_on_task(population, column, decision)
    return found


def _bearing_on_task(population: Population, column: Attribute, decision: Attribute) -> Giveaway:
    words, own_words = set(words_in(column.name)), set(words_in(decision.name)) - _GENERAL
    is_amount = population.roles.task == REGRESSION.name
    if is_amount and words & _LADDER_NAMES and not own_words & _LADDER_NAMES:
        return _CAUSE
    if words & (own_words | _OUTCOME_NAMES) or (is_amount and words & _AMOUNT_NAMES):
        return _RESULT
    if words & _MODEL_NAMES or words - _GENERAL <= _SCORE_NAMES | _VAGUE_NAMES:
        return _OUTPUT
    return _UNCLEAR


def _is_variant(name: str, output: str) -> bool:
    """Whether a name holds an output's whole name of several words, as `v_decile_score` does."""
    words = words_in(output)
    return len(words) > 1 and f" {' '.join(words)} " in f" {' '.join(words_in(name))} "


def _cross(codes: Ints, answer: Ints, weights: Floats) -> Floats:
    width = max(int(answer.max(initial=0)) + 1, 2)
    cells = codes.astype(np.intp) * width + answer
    sums = np.bincount(cells, weights, width * (int(codes.max(initial=0)) + 1))
    return sums.reshape(-1, width).astype(float)
