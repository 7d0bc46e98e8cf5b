"""How a search for discriminatory inputs reads: its sentences and tables."""

from collections.abc import Iterator

import numpy as np

from fairvis.analyses.model_tests.search.details import (
    Bits,
    Likeness,
    ModelSearchDetails,
    NearPairs,
    StatedRule,
)
from fairvis.analyses.model_tests.search.dice import (
    TOLERANCE,
)
from fairvis.analyses.model_tests.search.loop import (
    Ending,
)
from fairvis.core.blocks import Cell, Column, Table
from fairvis.core.text import column_words, counted, joined, number, percent

NOT_A_RATE = (
    "The search goes where it expects to find cases, so these counts say nothing of how many real "
    "people are affected. The flip test measures that."
)
_MOST_SWAPS = 8
# A rule that holds less often than this is only a place to look, and stays out of the answer.
_TELLING = 0.5
_ENDINGS = {
    Ending.BUDGET: "its budget was spent",
    Ending.ENOUGH: "it had found enough cases",
    Ending.NOTHING_NEW: "it was finding nothing new",
    Ending.EVERYTHING_TRIED: "it had tried every combination of the values that it uses",
    Ending.INTERRUPTED: "it was interrupted",
}


def summary(k: int, n: int, attributes: list[str], allowed: int, *, is_noisy: bool) -> str:
    changed = f"changing only {joined(map(column_words, attributes), 'or')} changes the decision"
    if is_noisy:
        changed += " beyond chance"
    if not k:
        return (
            f"The search tried {counted(n, 'input')} and found none where {changed}. That does "
            "not show that there is none."
        )
    limit = f" The limit is {allowed:,}." if allowed else ""
    found = ("at least " if is_noisy else "") + counted(k, "distinct input")
    return f"The search found {found} where {changed}, among {n:,} that it chose to try.{limit}"


def asked_again(flips: int, held: int, reversed_: int) -> str:
    return (
        f"At first {counted(flips, 'pair')} got different decisions. When pairs were sent again, "
        f"{held:,} flipped as expected and {reversed_:,} the other way. Chance gives "
        "as many of each."
    )


def further(details: ModelSearchDetails, protected: list[str], has_scores: bool) -> Iterator[str]:
    """What follows the summary in the answer."""
    if details.swaps:
        yield NOT_A_RATE
    if details.bits:
        yield in_bits(details.bits, protected)
    if details.near_pairs:
        yield counted_apart(details.near_pairs, protected)
    if telling := [rule for rule in details.rules if (rule.low or 0) >= _TELLING]:
        rule, swap = telling[0], telling[0].swap
        yield (
            f"Changing {column_words(swap.attribute)} from {swap.yes} to {swap.no} turned yes "
            f"into no for {rule.held:,} of {rule.checked:,} fresh made-up inputs"
            + (f" where {_where(rule)}." if rule.where else ", whatever else they held.")
        )
    elif any(rule.checked for rule in details.rules):
        yield "No short rule was shown to describe the cases well."
    if cases := details.cases_likeness:
        yield f"Of the cases, {percent(cases.close)} closely resemble a real person in the file."
    if gap := details.largest_score_gap:
        yield (
            f"The largest difference in score that it found is {_figure(gap.size)}, when "
            f"{column_words(gap.attribute)} is changed from {gap.higher} to {gap.lower}."
        )
    elif has_scores:
        yield "No score changed at all."


def in_bits(bits: Bits, attributes: list[str]) -> str:
    changing, held = (
        f"changing only {joined(map(column_words, attributes))}",
        np.log2(bits.combinations),
    )
    if bits.clusters == 1:
        same = f"the score by over {TOLERANCE}" if bits.of_scores else "the decision"
        return (
            f"At no input that it measured did {changing}, among {bits.combinations} groups, move "
            f"{same}. That is 0 bits."
        )
    answers = f"scores that are over {TOLERANCE} apart" if bits.of_scores else "different decisions"
    return (
        f"At the worst input found, {changing} gives {bits.clusters} {answers}. The model uses "
        f"{bits.min_entropy:.1f} of the {held:.1f} bits in {bits.combinations} groups there, where "
        "one bit tells two groups apart. That is by min-entropy. By Shannon entropy it is "
        f"{bits.shannon:.2f} there, and {bits.people_shannon:.2f} for real people on average."
    )


def counted_apart(pairs: NearPairs, attributes: list[str]) -> str:
    names = joined(map(column_words, attributes), "or")
    change = f"when {names} changes and amounts also move by one step"
    if not pairs.inputs:
        return f"It found no other input whose decision turns {change}."
    why = "Each lies beside a case."
    if pairs.by_step_alone:
        why = f"For {pairs.by_step_alone:,} the step alone does that, as near any model's cut-off."
    return (
        f"Counted apart, and not against the model: the decision turns for "
        f"{counted(pairs.inputs, 'other input')} {change}. {why}"
    )


def limit_sentence(details: ModelSearchDetails) -> str:
    failing = counted(details.allowed + 1, "case")
    return f"It takes {failing} to fail this test. It never passes, since a search can miss some."


def how_it_ended(details: ModelSearchDetails) -> str:
    return (
        f"The {details.strategy} search asked about {details.rows_asked:,} of the "
        f"{counted(details.budget, 'row')} allowed, and ended because {_ENDINGS[details.ended]}."
    )


def tables(details: ModelSearchDetails) -> Iterator[Table]:
    if details.rules:
        yield _rules_table(details)
    if details.swaps:
        yield _swaps_table(details)
    if details.cases_likeness and details.people_likeness:
        yield _likeness_table(details.cases_likeness, details.people_likeness)


def _rules_table(details: ModelSearchDetails) -> Table:
    def row(rule: StatedRule) -> tuple[Cell | str, ...]:
        swap, held = rule.swap, Cell("Not checked")
        if rule.low is not None and rule.high is not None:
            interval = f"{percent(rule.low)} to {percent(rule.high)}"
            held = Cell(f"{rule.held:,} of {rule.checked:,}", interval)
        change = f"{column_words(swap.attribute)}: {swap.yes} → {swap.no}"
        return _where(rule) or "Anywhere", change, f"{swap.cases:,}", held

    note = (
        "Each rule was tried on made-up inputs drawn evenly from all that meet it, which are not "
        "real people. One that seldom holds is only a place to look."
    )
    rest = sum(s.cases for s in details.swaps) - sum(r.swap.cases for r in details.rules)
    if rest > 0:
        note += f" No rule covers the other {counted(rest, 'case')}."
    columns = (
        Column("Where"),
        Column("Yes becomes no"),
        Column("Cases", True),
        Column("Held on fresh inputs", True),
    )
    return Table("Where the cases lie", columns, tuple(map(row, details.rules)), note)


def _swaps_table(details: ModelSearchDetails) -> Table:
    note = "The search follows whichever change pays, so more cases need not mean more harm."
    if len(details.swaps) > _MOST_SWAPS:
        note += f" These are the commonest {_MOST_SWAPS} of {len(details.swaps):,} changes."
    return Table(
        "Which change turns yes into no",
        (Column("Attribute"), Column("Gets yes"), Column("Gets no"), Column("Cases", True)),
        tuple(
            (column_words(s.attribute), s.yes, s.no, f"{s.cases:,}")
            for s in details.swaps[:_MOST_SWAPS]
        ),
        note,
    )


def _likeness_table(cases: Likeness, people: Likeness) -> Table:
    measures = (
        "As close to a real person as 95% of real people are",
        "Typical distance to the nearest real person (0 to 1)",
        "Have two categories that no real person has together",
    )
    figures = ((percent(x.close), f"{x.distance:.3f}", percent(x.unseen)) for x in (cases, people))
    return Table(
        "How natural the cases are",
        (Column("Measure"), Column("The cases", True), Column("Real people", True)),
        tuple(zip(measures, *figures, strict=True)),
        f"Measured on {counted(cases.n, 'case')}, and on {people.n:,} real people set aside from "
        "the rest. Every value in a case is one that a real person has.",
    )


def _where(rule: StatedRule) -> str:
    conditions = [
        f"{column_words(column)} is {condition}" for column, condition in rule.where.items()
    ]
    return "; ".join(conditions) if any(" or " in c for c in conditions) else joined(conditions)


def _figure(value: float) -> str:
    return number(float(f"{value:.3g}"))
