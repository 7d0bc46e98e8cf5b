"""Every data check, by its stable code, and running them. A new one is one more `Check`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import pandas as pd

from fairvis.analyses.data_checks import balance, gaps, matching, proxies, representation
from fairvis.analyses.data_checks.check import CheckAnswer, CheckContext, CheckResult, CheckStatus
from fairvis.analyses.data_checks.options import CheckOptions
from fairvis.analyses.groups.missing import thin_groups
from fairvis.core.errors import CannotRunError, InputError
from fairvis.core.findings import Doubt, Finding
from fairvis.core.progress import part_of, unwatched
from fairvis.core.text import column_words, counted, joined, listed, quoted
from fairvis.data.estimated import estimated_doubt
from fairvis.data.population import Population
from fairvis.data.spelling import did_you_mean, key
from fairvis.metrics.catalogue import find_metric
from fairvis.metrics.tasks.yes_no import SELECTION_RATE
from fairvis.models.fitted.encoding import control_columns, proxy_columns
from fairvis.models.fitted.like_for_like import suspect_rows

# One line of the checklist stands for these three checks, which ask one question.
ALIKE, LIKE_FOR_LIKE = "like_for_like", "Like for like"
_ALIKE_CODES = (matching.SITUATION_TESTING, matching.FLIPSET, gaps.LEGITIMATE_GAP)
_UNEXPLAINED = (
    "The columns in the file do not account for this. Ask whether the system uses the group "
    "itself, or something that is not in the file."
)
_NOT_THROUGH_PROXIES = (
    "Bias that works through a proxy, or falls on people with nobody like them, does not show "
    "here. Read this with the proxies."
)


@dataclass(frozen=True, kw_only=True)
class Check:
    """`effort` is its rough part of the time. `rows` lists the people behind its findings.

    A check that `can_find` something in this data takes a share of the risk of a false alarm.
    """

    title: str
    question: str
    run: Callable[[CheckContext], CheckAnswer]
    if_found: str
    otherwise: str
    can_find: Callable[[CheckContext], object] = field(default=lambda _: True)
    effort: float = 0.1
    rows: Callable[[CheckContext], pd.DataFrame] | None = None


def _has_decisions(context: CheckContext) -> bool:
    return context.population.roles.task is None and context.population.roles.decision is not None


def _has_labels(context: CheckContext) -> bool:
    return context.population.roles.task is None and context.population.roles.label is not None


def _has_outcome(context: CheckContext) -> bool:
    return _has_decisions(context) or _has_labels(context)


CHECKS = {
    proxies.PROXY: Check(
        title="Proxies",
        question="Do the other columns give away who is in which group?",
        run=proxies.check_proxies,
        can_find=lambda context: proxy_columns(context.population),
        if_found="Leaving out the protected column will not hide it from a model. For each proxy, "
        "record why the decision needs it, or try doing without it.",
        otherwise="Check again whenever a column is added.",
        effort=3,
    ),
    representation.REPRESENTATION: Check(
        title="Representation",
        question="Is each group in the data in proportion?",
        run=representation.check_representation,
        can_find=lambda context: context.options.shares,
        if_found="Find out how people came to be in the data. Collect more for the groups that "
        "fall short, or weight them up.",
        otherwise="Give each group's share of the population that the system will serve, and keep "
        "those shares up to date.",
    ),
    balance.OUTCOME_BALANCE: Check(
        title="Base rates",
        question="Does each group have its share of the good outcome?",
        run=balance.check_outcomes,
        can_find=_has_outcome,
        if_found="A model trained on this data will learn the difference. Ask whether it is real, "
        "or comes from who was recorded and how.",
        otherwise="Collect more for any group with few examples of an outcome.",
    ),
    balance.MISSING_VALUES: Check(
        title="Missing values",
        question="Is less known about some groups?",
        run=balance.check_missing,
        can_find=lambda context: balance.columns_with_blanks(context.population),
        if_found="Find out why it is missing, and what the system does with a blank. Dropping "
        "those rows would thin out the group.",
        otherwise="If blanks were filled in or dropped earlier, check the data from before that.",
    ),
    gaps.LABEL_BIAS: Check(
        title="Label bias",
        question="Do people who are otherwise alike have different labels?",
        run=gaps.check_labels,
        can_find=lambda context: _has_labels(context) and control_columns(context.population),
        if_found="Have someone review the suspect rows. The cause may be how labels were given, "
        "or something real that is not in the file, so change none without a review.",
        otherwise=_NOT_THROUGH_PROXIES,
        effort=5,
        rows=suspect_rows,
    ),
    balance.AMPLIFICATION: Check(
        title="Amplification",
        question="Do the decisions widen the gap that is in the labels?",
        run=balance.check_amplification,
        can_find=lambda context: _has_labels(context) and _has_decisions(context),
        if_found="The system adds to the gap that it learned from. Look at its cut-off, and at "
        "the group's error rates in the findings.",
        otherwise="A gap that is only passed on is still a gap: see the findings.",
    ),
    matching.SITUATION_TESTING: Check(
        title="Nearest neighbours",
        question="Are people decided as those most like them in another group are?",
        run=matching.check_situations,
        can_find=lambda context: _has_decisions(context) and control_columns(context.population),
        if_found=_UNEXPLAINED,
        otherwise=_NOT_THROUGH_PROXIES,
        effort=3,
    ),
    matching.FLIPSET: Check(
        title="Counterparts",
        question="Who was decided otherwise than their counterpart in another group, and why?",
        run=matching.check_flipsets,
        can_find=lambda context: _has_decisions(context) and control_columns(context.population),
        if_found=_UNEXPLAINED,
        otherwise=_NOT_THROUGH_PROXIES,
        effort=1,
        rows=matching.flipset_rows,
    ),
    gaps.LEGITIMATE_GAP: Check(
        title="Gap after legitimate factors",
        question="Does a gap remain once the factors that may rightly count are allowed for?",
        run=gaps.check_legitimate,
        can_find=lambda context: _has_outcome(context) and context.options.legitimate,
        if_found="The factors named do not account for this gap. Find what does, and whether it "
        "can be justified.",
        otherwise="Record why each factor is legitimate: one that is itself biased hides a gap.",
        effort=1,
    ),
}


def standing_doubts(context: CheckContext) -> Iterator[Doubt]:
    """The file's own, and those from inferred groups and from blank decisions."""
    population, roles = context.population, context.population.roles
    for doubt in population.doubts:
        # What bends the error rates bends the decisions' gap to the labels too.
        bends_errors = "accuracy" in doubt.metrics
        yield replace(doubt, metrics=(balance.ADDED_GAP,)) if bends_errors else doubt
    inferred = set(map(key, context.settings.inferred))
    yield from (estimated_doubt(name) for name in roles.protected if key(name) in inferred)
    if roles.task is None and roles.decision is not None:
        rate = find_metric(population, SELECTION_RATE)
        for name in roles.protected:
            for doubt in thin_groups(population, rate, name):
                yield replace(doubt, metrics=(SELECTION_RATE, balance.ADDED_GAP))


@dataclass(frozen=True, eq=False)
class Checklist:
    """The result of each check that was asked for, and the `context` that they shared."""

    context: CheckContext
    checks: tuple[CheckResult, ...]

    @property
    def findings(self) -> tuple[Finding[Any], ...]:
        return tuple(finding for check in self.checks for finding in check.findings)

    @property
    def lines(self) -> tuple[CheckResult, ...]:
        """The checks as they are shown: the like-for-like ones are one, which comes last."""
        alike = {check.code: check for check in self.checks if check.code in _ALIKE_CODES}
        others = self.without_like_for_like().checks
        return (*others, _as_one(alike, self.context)) if alike else others

    def codes_in(self, line: CheckResult) -> list[str]:
        """The codes of the checks that a line stands for."""
        if line.code != ALIKE:
            return [line.code]
        return [check.code for check in self.checks if check.code in _ALIKE_CODES]

    def without_like_for_like(self) -> "Checklist":
        return self._without(*_ALIKE_CODES)

    def beside_findings(self) -> "Checklist":
        """The checks that add to the findings. With no labels, base rates are selection rates.

        The check that is left out has still had its share of the 5%, so that every other
        interval is the one that `fairvis check` gives.
        """
        roles = self.context.population.roles
        repeats = roles.label is None and roles.decision is not None
        return self._without(balance.OUTCOME_BALANCE) if repeats else self

    def _without(self, *codes: str) -> "Checklist":
        return replace(self, checks=tuple(each for each in self.checks if each.code not in codes))

    def rows_behind(self, code: str) -> pd.DataFrame:
        """The suspect rows or the flipsets. They point at people, so no report has them."""
        listing = CHECKS[code].rows
        assert listing is not None
        if self.context.population.census is not None:
            raise InputError(
                "This data was counted where it lies, so its rows have no numbers. To list rows, "
                "read the file, or a part of it, into memory.",
                option="engine",
            )
        try:
            return listing(self.context).reset_index()
        except CannotRunError as reason:
            raise InputError(f"{CHECKS[code].title} did not run. {reason}") from None


def _as_one(alike: dict[str, CheckResult], context: CheckContext) -> CheckResult:
    """Neighbours and counterparts have the same gap, so it is told once."""
    if matching.FLIPSET in alike:
        alike = {code: it for code, it in alike.items() if code != matching.SITUATION_TESTING}
    every = list(alike.values())
    told = [each for each in reversed(every) if each.status is not CheckStatus.NOT_RUN]
    told.sort(key=lambda each: each.status is not CheckStatus.FOUND)
    if not told:
        # With labels alone, naming factors is the one way to run it.
        lacks_factors = _has_labels(context) and not _has_decisions(context)
        told = [every[-1] if lacks_factors else every[0]]
    return replace(
        told[0],
        code=ALIKE,
        title=LIKE_FOR_LIKE,
        question="Do people who are alike, except for their group, fare alike?",
        summary=" ".join(each.summary for each in told),
        findings=tuple(finding for each in told for finding in each.findings),
    )


def run_checks(context: CheckContext, only: Sequence[str] = ()) -> Checklist:
    for code in (code for code in only if code not in CHECKS):
        hint = did_you_mean(code, CHECKS) or f" Choose {joined(CHECKS, 'or')}."
        raise InputError(f"There is no check {quoted(code)}.{hint}", option="only")
    # Refused now, not after the slow checks.
    representation.checked_shares(context.population, context.options.shares)
    gaps.legitimate_columns(context.population, context.options.legitimate)
    codes = [code for code in CHECKS if code in only or not only]
    context = _sharing(context, codes)
    total, done, results = sum(CHECKS[code].effort for code in codes), 0.0, []
    for code in codes:
        start, done = done, done + CHECKS[code].effort / total
        context.progress(start, CHECKS[code].title)
        progress = part_of(context.progress, start, done)
        results.append(_run_check(replace(context, progress=progress), code))
    return Checklist(replace(context, progress=unwatched), tuple(results))


def _sharing(context: CheckContext, codes: Sequence[str]) -> CheckContext:
    """One 5% for the whole list, shared among those checks that this data allows."""
    if len(codes) == 1 or context.population.parts is not None or context.population.apart:
        return context
    tests = {code for code in codes if CHECKS[code].can_find(context)}
    if matching.FLIPSET in tests:
        # The two have one gap.
        tests.discard(matching.SITUATION_TESTING)
    return replace(context, checks=max(len(tests), 1))


def still_valid(options: CheckOptions, population: Population) -> CheckOptions:
    """Those of some earlier options that still apply, now that the data or its roles may differ."""
    kept: dict[str, dict[str, float]] = {}
    legitimate = []
    for name, each in options.shares.items():
        with suppress(InputError):
            kept |= representation.checked_shares(population, {name: each})
    for name in options.legitimate:
        with suppress(InputError):
            legitimate += [column.name for column in gaps.legitimate_columns(population, [name])]
    return CheckOptions(shares=kept, legitimate=tuple(legitimate))


def _run_check(context: CheckContext, code: str) -> CheckResult:
    check = CHECKS[code]
    result = partial(CheckResult, code=code, title=check.title, question=check.question)
    try:
        if context.population.parts is not None:
            raise CannotRunError(
                "It needs each person's own group, and here membership is estimated. Check data "
                "in which people stated it."
            )
        if context.population.apart:
            raise CannotRunError(
                "It needs a row for each person or each combination of groups, and the table "
                "gives a block of totals for each attribute."
            )
        answer = check.run(context)
    except CannotRunError as reason:
        return result(status=CheckStatus.NOT_RUN, summary=str(reason))
    doubts = tuple(standing_doubts(context))
    answer = replace(answer, findings=tuple(each.doubted(doubts) for each in answer.findings))
    reasons = dict.fromkeys(doubt.reason for each in answer.findings for doubt in each.doubts)
    result = partial(result, findings=answer.findings, notes=answer.notes)
    if all(finding.too_few for finding in answer.findings):
        reason_words = (
            f"It needs two groups with {context.settings.min_cell:,} people each who can be "
            "compared. Add data, or merge small groups."
        )
        return result(status=CheckStatus.NOT_RUN, summary=reason_words)
    if confirmed := [finding for finding in worst_first(answer.findings) if finding.confirmed]:
        _, *others = found_for(confirmed)
        summary = confirmed[0].summary
        if others:
            summary += f" Also found for {listed(others, most=4)}."
        return result(status=CheckStatus.FOUND, summary=summary, next_step=check.if_found)
    status = CheckStatus.DESCRIBED if answer.only_describes else CheckStatus.NOTHING_CONFIRMED
    if answer.only_describes or not reasons:
        summary = answer.quiet + _not_ruled_out(answer)
    else:
        # The intervals allow for chance alone, so they rule nothing out here.
        summary = " ".join((answer.quiet, *reasons))
    return result(status=status, summary=summary, next_step=check.otherwise)


def found_for(findings: Sequence[Finding[Any]]) -> list[str]:
    """The groups of the confirmed findings, worst first. For proxies, the attributes."""
    confirmed = (finding for finding in worst_first(findings) if finding.confirmed)
    names = (f.slice.label if f.slice else column_words(f.details.attribute) for f in confirmed)
    return list(dict.fromkeys(names))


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


def _not_ruled_out(answer: CheckAnswer) -> str:
    """The sentences on what a check that confirmed nothing leaves open."""
    harms = [
        (f.gap.high or 0.0) if f.check == balance.MISSING_VALUES else -(f.gap.low or 0.0)
        for f in answer.findings
        if f.gap is not None and getattr(f.details, "column", None) != ""
    ]
    words = f" A gap of up to {max(harms) * 100:.1f} points is not ruled out." if harms else ""
    if few := sum(finding.too_few for finding in answer.findings):
        words += f" For {counted(few, 'comparison')} there were too few people."
    return words
