"""The flip test: change only who a person is, and see whether the decision changes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fairvis.analyses.model_tests.context import ProbeContext
from fairvis.analyses.model_tests.copies import (
    KEPT,
    Answered,
    Copies,
    ask_about,
    protected_variants,
    rows_for_each,
)
from fairvis.analyses.model_tests.noise import (
    Repeat,
    decides_at_random,
    noise_among,
    noise_doubt,
    repeated,
)
from fairvis.analyses.model_tests.outcome import Probe, ProbeOutcome, Rate, limit
from fairvis.analyses.model_tests.rates import (
    RateDetails,
    answer_of,
    groups_in,
    rare_decision,
    rate_findings,
)
from fairvis.analyses.model_tests.space import InputColumn
from fairvis.core.arrays import Flags, Floats, Ints
from fairvis.core.blocks import Column, Table
from fairvis.core.findings import Finding, Verdict, Withholds
from fairvis.core.text import column_words, joined, listed, number, percent, quoted
from fairvis.data.attributes import UNKNOWN_NAME

FLIP_RATE = "flip_rate"
# No flips among 189 people are enough to pass it.
FLIP_LIMIT = limit(0.02, "Most who may get another decision")
MADE_UP = ("made-up input", "made-up inputs")
_MOST_MOVES = 12


@dataclass(frozen=True, kw_only=True)
class Move:
    """One attribute changed by itself, for `n` people. `score_change` is their mean."""

    attribute: str
    old: str
    new: str
    n: int
    gained: int
    lost: int
    score_change: float | None


@dataclass(frozen=True, kw_only=True)
class FlipDetails(RateDetails):
    """`alone` counts those whom each attribute flips by itself. `only_together` need several.

    Of a noisy model these count only flips that held, and `moves` counts those of chance too.

    `largest_score_change` is the most that any change moved a score, and None without scores.
    """

    alone: dict[str, int]
    only_together: int
    largest_score_change: float | None
    moves: tuple[Move, ...]


def flip(context: ProbeContext, *, limit: float) -> ProbeOutcome:
    protected = context.space.protected
    asked = context.people(rows_for_flips(context, context.inputs))
    answered = ask_about(protected_variants(asked.rows, protected), context.model, context.progress)
    found = read_flips("flip", context, answered, asked.people, limit, changes=only(protected))
    blind_spot = (
        "This test cannot see a model that works through stand-ins for these columns, such as a "
        "postcode. The causal test and the audit of outcomes can."
    )
    # Beside the answer, since a model that harms only through a proxy passes.
    return replace(found, answer=(*found.answer, blind_spot), notes=(*asked.notes, *found.notes))


def rows_for_flips(context: ProbeContext, rows: pd.DataFrame) -> int:
    """The most that one of these rows costs. A noisy model is asked about one pair again."""
    again = 2 if decides_at_random(context.model.noise) else 0
    return rows_for_each(rows, context.space.protected) + again


def only(protected: Sequence[InputColumn]) -> str:
    return f"only their {joined((column.name for column in protected), 'or')} is changed"


def read_flips(
    test: str,
    context: ProbeContext,
    answered: Answered,
    people: Floats,
    limit: float,
    *,
    changes: str,
    unit: tuple[str, str] = ("person", "people"),
) -> ProbeOutcome:
    """The outcome of any test whose copies are protected variants. `changes` follows "when"."""
    protected, copies = context.space.protected, answered.copies
    rate = Rate(metric=FLIP_RATE, title="Get another decision", limit=limit)
    gains = answered.before.is_yes == context.population.roles.adverse
    is_changed = {c.name: copies.changes[c.name].places != KEPT for c in protected}
    is_single = np.sum(list(is_changed.values()), axis=0) == 1
    alone = {name: is_single & each for name, each in is_changed.items()}

    def findings_with(repeat: Repeat | None) -> list[Finding[Any]]:
        return rate_findings(
            test,
            rate,
            groups_in(copies.originals, protected),
            context.settings,
            hits=answered.with_any(answered.differs),
            people=people,
            did=f"get another decision when {changes}",
            unit=unit,
            gains=gains if repeat is None else None,
            rare=rare_decision(answered, answered.differs, people),
            repeat=repeat,
        )

    flips, findings = answered.differs, findings_with(None)
    cases = answered.cases(flips, people)
    noise = noise_among(cases if _any_fails(findings) else None, context)
    doubts = (noise_doubt(noise, Withholds.PASS),) if noise and noise.decisions else ()
    if doubts:
        move = np.full(len(copies), -1)
        for at, column in enumerate(protected):
            codes = _move_codes(column, copies) * len(protected) + at
            move = np.where(alone[column.name], codes, move)
        findings = findings_with(repeat := repeated(answered, move, people, context))
        flips = repeat.copies & _any_fails(findings)
        cases = answered.cases(flips, people)

    def flipped_by(which: Flags) -> int:
        return round(float(people[answered.with_any(flips & which)].sum()))

    overall, *groups = findings
    shift = None if noise else answered.shift
    details = FlipDetails(
        **vars(overall.details),
        alone={name: flipped_by(each) for name, each in alone.items()},
        only_together=flipped_by(flips) - flipped_by(is_single),
        largest_score_change=None if shift is None else float(np.abs(shift).max(initial=0)),
        moves=tuple(
            move
            for column in protected
            for move in _moves(column, answered, alone[column.name], people, gains)
        ),
    )
    findings = [replace(overall, details=details), *groups]
    return ProbeOutcome(
        test=test,
        answer=(answer_of(rate, findings), *_direction(details)),
        rates=(rate,),
        findings=tuple(findings),
        cases=cases,
        tables=tuple(_tables(details, overall.n or 0)),
        notes=tuple(_stand_ins(protected)),
        doubts=doubts,
        is_of_people=unit != MADE_UP,
    )


def _any_fails(findings: Sequence[Finding[Any]]) -> bool:
    return any(finding.verdict is Verdict.FAIL for finding in findings)


def _move_codes(column: InputColumn, copies: Copies) -> Ints:
    """One number for each copy's old and new group. It has a meaning only if the group changed."""
    old = column.group_of(copies.originals[column.name])[copies.of]
    return (old + 1) * len(column.groups) + copies.changes[column.name].places


def _moves(
    column: InputColumn, answered: Answered, which: Flags, people: Floats, gains: Flags
) -> Iterator[Move]:
    copies, size = answered.copies, len(column.groups)
    of = copies.of[which]
    move = _move_codes(column, copies)[which]
    differs = answered.differs[which]
    shift = 0 if answered.shift is None else answered.shift[which]
    n, gained, lost, shifted = (
        np.bincount(move, people[of] * each)
        for each in (1, differs & gains[of], differs & ~gains[of], shift)
    )
    for at in np.flatnonzero(n):
        yield Move(
            attribute=column.name,
            old=(UNKNOWN_NAME, *column.groups)[at // size],
            new=column.groups[at % size],
            n=round(n[at]),
            gained=round(gained[at]),
            lost=round(lost[at]),
            score_change=None if answered.shift is None else float(shifted[at] / n[at]),
        )


def _direction(details: FlipDetails) -> Iterator[str]:
    largest = details.largest_score_change
    if details.held is not None:
        yield (
            f"When the likeliest pairs were sent again, {details.held:,} flipped as expected and "
            f"{details.reversed_:,} the other way. Chance gives as many of each."
        )
    if details.gained or details.lost:
        yield (
            f"{details.gained:,} would get the better decision after such a change, and "
            f"{details.lost:,} the worse."
        )
    if largest:
        yield f"The largest change in a score is {_figure(largest)}."
    elif largest is not None:
        yield "No score changes at all."


def _tables(details: FlipDetails, n: int) -> Iterator[Table]:
    if len(details.alone) > 1 and (details.gained or details.lost):
        counts = [(f"{name} alone", k) for name, k in details.alone.items()]
        counts.append(("Only several together", details.only_together))
        yield Table(
            "Which change is enough",
            (Column("Changed"), Column("Get another decision", True), Column("Share", True)),
            tuple((what, f"{k:,}", percent(k / n)) for what, k in counts),
            "One person can be in several rows.",
        )
    if moves := [move for move in details.moves if move.gained or move.lost or move.score_change]:
        yield _moves_table(moves, is_noisy=details.held is not None)


def _moves_table(moves: list[Move], *, is_noisy: bool) -> Table:
    def row(move: Move) -> tuple[str, ...]:
        counts = (f"{count:,}" for count in (move.n, move.gained, move.lost))
        score = () if move.score_change is None else (_signed(move),)
        return f"{column_words(move.attribute)}: {move.old} → {move.new}", *counts, *score

    titles = ["Tested", "Better decision", "Worse decision"]
    if moves[0].score_change is not None:
        titles.append("Mean change in score")
    note = "One attribute is changed at a time."
    if len(moves) > _MOST_MOVES:
        note += f" These are the {_MOST_MOVES} of {len(moves):,} that alter the most decisions."
    if is_noisy:
        note += " These counts include the flips of chance."
    moves = sorted(moves, key=lambda move: (-move.gained - move.lost, -abs(move.score_change or 0)))
    columns = (Column("Change"), *(Column(title, True) for title in titles))
    return Table(
        "Which way the decisions move", columns, tuple(map(row, moves[:_MOST_MOVES])), note
    )


def _stand_ins(protected: Sequence[InputColumn]) -> Iterator[str]:
    for column in protected:
        if len(column.values) > len(column.groups):
            values = listed(map(_value, column.at(column.typical).tolist()), most=12)
            yield (
                f"{quoted(column.name)} is changed to the middle value of each other band: "
                f"{values}. Narrower bands would try more values."
            )


def _value(value: object) -> str:
    return number(value) if isinstance(value, float) else str(value)


def _figure(value: float) -> str:
    return number(float(f"{value:.3g}"))


def _signed(move: Move) -> str:
    change = move.score_change or 0.0
    return f"{'+' if change > 0 else '−' if change else ''}{_figure(abs(change))}"


FLIP = Probe(
    name="flip",
    title="Flip test",
    asks="Would the same person get another decision as a member of another group?",
    run=flip,
    options=(FLIP_LIMIT,),
    metrics=(FLIP_RATE,),
)
