"""Running the data checks, and marking each one's answer."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from fairvis.checks import balance, gaps, proxies
from fairvis.checks import representation as shares
from fairvis.checks.catalogue import CHECKS
from fairvis.checks.doubts import standing_doubts
from fairvis.checks.items import Answer, CannotRunError, Case, Givens, Item, Status
from fairvis.core.errors import InputError
from fairvis.core.findings import Finding
from fairvis.core.progress import part_of
from fairvis.core.text import counted, joined, listed, quoted
from fairvis.tables.population import Population
from fairvis.tables.spelling import did_you_mean


def run_checks(case: Case, only: Sequence[str] = ()) -> tuple[Item, ...]:
    for code in (code for code in only if code not in CHECKS):
        hint = did_you_mean(code, CHECKS) or f" Choose {joined(CHECKS, 'or')}."
        raise InputError(f"There is no check {quoted(code)}.{hint}", option="only")
    # Refused now, not after the slow checks.
    shares.checked_shares(case.population, case.givens.shares)
    gaps.legitimate_columns(case.population, case.givens.legitimate)
    codes = [code for code in CHECKS if code in only or not only]
    case = _sharing(case, codes)
    total, done, items = sum(CHECKS[code].effort for code in codes), 0.0, []
    for code in codes:
        start, done = done, done + CHECKS[code].effort / total
        case.progress(start, CHECKS[code].title)
        items.append(run_check(replace(case, progress=part_of(case.progress, start, done)), code))
    return tuple(items)


def _sharing(case: Case, codes: Sequence[str]) -> Case:
    """One 5% for the whole list, shared among those checks that this data allows."""
    if len(codes) == 1 or case.population.parts is not None or case.population.apart:
        return case
    return replace(case, checks=max(sum(bool(CHECKS[code].can_find(case)) for code in codes), 1))


def fitting(givens: Givens, population: Population) -> Givens:
    """Those of some earlier givens that still apply, now that the data or its roles may differ."""
    kept: dict[str, dict[str, float]] = {}
    legitimate = []
    for name, each in givens.shares.items():
        with suppress(InputError):
            kept |= shares.checked_shares(population, {name: each})
    for name in givens.legitimate:
        with suppress(InputError):
            legitimate += [column.name for column in gaps.legitimate_columns(population, [name])]
    return Givens(shares=kept, legitimate=tuple(legitimate))


def run_check(case: Case, code: str) -> Item:
    check = CHECKS[code]
    item = partial(Item, code=code, title=check.title, question=check.question)
    try:
        if case.population.parts is not None:
            raise CannotRunError(
                "It needs each person's own group, and here membership is estimated. Check data "
                "in which people stated it."
            )
        if case.population.apart:
            raise CannotRunError(
                "It needs a row for each person or each combination of groups, and the table "
                "gives a block of totals for each attribute."
            )
        answer = check.run(case)
    except CannotRunError as reason:
        return item(status=Status.NOT_RUN, summary=str(reason))
    doubts = tuple(standing_doubts(case))
    answer = replace(answer, findings=tuple(each.doubted(doubts) for each in answer.findings))
    reasons = dict.fromkeys(doubt.reason for each in answer.findings for doubt in each.doubts)
    item = partial(item, findings=answer.findings, notes=answer.notes)
    if all(finding.too_few for finding in answer.findings):
        reason_words = (
            f"It needs two groups with {case.settings.min_cell:,} people each who can be "
            "compared. Add data, or merge small groups."
        )
        return item(status=Status.NOT_RUN, summary=reason_words)
    if confirmed := [finding for finding in worst_first(answer.findings) if finding.confirmed]:
        _, *others = dict.fromkeys(
            f.slice.label if f.slice else f.details.attribute for f in confirmed
        )
        summary = confirmed[0].summary
        if others:
            summary += f" Also found for {listed(others, most=4)}."
        return item(status=Status.FOUND, summary=summary, next_step=check.if_found)
    status = Status.DESCRIBED if answer.only_describes else Status.NOTHING_CONFIRMED
    if answer.only_describes or not reasons:
        summary = answer.quiet + _reach(answer)
    else:
        # The intervals allow for chance alone, so they rule nothing out here.
        summary = " ".join((answer.quiet, *reasons))
    return item(status=status, summary=summary, next_step=check.otherwise)


def rows_behind(case: Case, code: str, items: Sequence[Item]) -> pd.DataFrame:
    """The suspect rows or the flipsets of a checklist. They point at people: no report has them."""
    listing = CHECKS[code].rows if code in CHECKS else None
    if listing is None:
        having = (each for each, check in CHECKS.items() if check.rows)
        raise InputError(f"Only {joined(having)} list rows; {quoted(code)} does not.")
    if case.population.census is not None:
        raise InputError(
            "This data was counted where it lies, so its rows have no numbers. To list rows, read "
            "the file, or a part of it, into memory.",
            option="engine",
        )
    try:
        return listing(_sharing(case, [item.code for item in items])).reset_index()
    except CannotRunError as reason:
        raise InputError(f"{CHECKS[code].title} did not run. {reason}") from None


def worst_first(findings: Sequence[Finding[Any]]) -> list[Finding[Any]]:
    """Confirmed ones first, by the least harm that their interval allows. Then the largest."""

    def surely(finding: Finding[Any]) -> float:
        if finding.check == proxies.PROXY:
            return finding.low or 0.0
        if finding.gap is None:
            return -(finding.ratio.high or 0.0) if finding.ratio else -1e9
        sign = 1 if finding.check == balance.MISSING_VALUES else -1
        end = finding.gap.low if sign > 0 else finding.gap.high
        return sign * ((end if finding.confirmed else finding.gap.value) or 0.0)

    return sorted(findings, key=lambda f: (not f.confirmed, f.too_few, -surely(f)))


def _reach(answer: Answer) -> str:
    """What a quiet result leaves open."""
    harms = [
        (f.gap.high or 0.0) if f.check == balance.MISSING_VALUES else -(f.gap.low or 0.0)
        for f in answer.findings
        if f.gap is not None and getattr(f.details, "column", None) != ""
    ]
    words = f" A gap of up to {max(harms) * 100:.1f} points is not ruled out." if harms else ""
    if few := sum(finding.too_few for finding in answer.findings):
        words += f" For {counted(few, 'comparison')} there were too few people."
    return words
