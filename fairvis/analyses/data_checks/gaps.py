"""A like-for-like gap as a finding, and the checks of label bias and of legitimate factors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from fairvis.analyses.data_checks.check import CheckAnswer, CheckContext, gap_words
from fairvis.analyses.groups.audit import audit_metric
from fairvis.analyses.groups.blank_gaps import allowing_for_blanks
from fairvis.core.errors import CannotRunError
from fairvis.core.findings import Doubt, Estimate, Finding, Verdict, Withholds
from fairvis.core.text import listed, percent, points, quoted
from fairvis.data.attributes import Attribute
from fairvis.data.features import deciding_columns_left_out
from fairvis.data.population import Population
from fairvis.metrics.catalogue import find_metric
from fairvis.models.fitted.adjusted.factors import factors_of
from fairvis.models.fitted.adjusted.families import solve_all
from fairvis.models.fitted.adjusted.flexible import checked_gaps
from fairvis.models.fitted.comparing import GoodOutcome, either, labels
from fairvis.models.fitted.like_for_like import AlikeGap, alike_in_everything, gaps_of, outcome_of
from fairvis.models.fitted.sample import sample_notes, untested_doubts

LABEL_BIAS, LEGITIMATE_GAP = "label_bias", "legitimate_gap"
NO_GAP = "No gap is confirmed between people who are alike in {}."

_MOSTLY_MATCHED = 0.8


@dataclass(frozen=True, kw_only=True)
class LikeForLike:
    """`raw_gap` allows for nothing. `comparable` is the share of the group with a match.

    `cautious` is the finding's gap, whose interval allows for the flexible model too.
    """

    outcome: str
    raw_gap: float
    comparable: float
    allowed_for: list[str]
    sample: int
    comparisons: int
    cautious: Estimate | None


def check_labels(context: CheckContext) -> CheckAnswer:
    target = labels(context.population)
    findings = [
        gap_finding(context, LABEL_BIAS, target, gap, "Between people who are otherwise alike")
        for gap in alike_in_everything(context, target)
    ]
    return answer_of(context, findings, NO_GAP.format("the other columns"))


def check_legitimate(context: CheckContext) -> CheckAnswer:
    """The figures and intervals are those of `fairvis adjust`, for each attribute alone."""
    population, settings = context.population, context.settings
    target = either(population, first="decision")
    columns = [each.name for each in legitimate_columns(population, context.options.legitimate)]
    if not columns:
        raise CannotRunError(
            "It needs to know which columns may rightly bear on the outcome, such as years of "
            "experience. Name them as legitimate."
        )
    audited: Sequence[Finding[Any]] = ()
    if target.name == "decision":
        audited = audit_metric(population, find_metric(population, None), settings).cells
    every = solve_all(
        population,
        settings,
        columns,
        outcome=outcome_of(target),
        findings=audited,
        progress=context.progress,
    )
    names = listed(columns)
    findings = [
        gap_finding(context, LEGITIMATE_GAP, target, gap, f"After allowing for {names}")
        for solved in every
        if len(solved.problem.attributes) == 1
        for gap in gaps_of(solved, settings)
    ]
    return CheckAnswer(tuple(findings), NO_GAP.format(names))


def legitimate_columns(population: Population, typed: Sequence[str]) -> list[Attribute]:
    """The very columns that `fairvis adjust` takes. Any other is an `InputError`."""
    return [population.attribute(each.name) for each in factors_of(population, typed)]


def gap_finding(
    context: CheckContext, check: str, target: GoodOutcome, found: AlikeGap, opening: str
) -> Finding[LikeForLike]:
    checked = allowing_for_blanks(context.population, found.problem, found.checked)
    found, gap = replace(found, checked=checked), checked.gap
    details = LikeForLike(
        outcome=target.name,
        raw_gap=(gap.raw and gap.raw.value) or 0.0,
        comparable=checked.comparable,
        allowed_for=[each.name for each in found.problem.factors],
        sample=gap.people + gap.reference_people,
        comparisons=found.comparisons,
        cautious=checked.cautious,
    )
    group, reference = quoted(gap.group.label), quoted(gap.reference.label)
    finding = Finding(
        check=check,
        slice=gap.group,
        metric=target.metric,
        n=gap.people,
        reference=gap.reference,
        verdict=Verdict.INSUFFICIENT_DATA,
        summary=f"Too few people in {group} and {reference} are alike for them to be compared.",
        details=details,
    )
    adjusted = checked.cautious
    if adjusted is None or (checked.flexible is None and found.problem.factors):
        return finding
    caveats = "" if check == LEGITIMATE_GAP else not_allowed_for(context.population)
    if details.comparable < _MOSTLY_MATCHED:
        caveats += f" Only {percent(details.comparable)} of the group have anyone like them."
    worse, better = ("higher", "lower") if target.bad_words else ("lower", "higher")
    raw = f"{points(details.raw_gap)} points {worse if details.raw_gap < 0 else better}"
    who, size = target.bad_words or target.good_words, gap_words(adjusted, worse, better)
    return replace(
        finding,
        value=adjusted.value,
        low=adjusted.low,
        high=adjusted.high,
        gap=adjusted,
        confirmed=checked.confirmed,
        verdict=Verdict.INSUFFICIENT_DATA if gap.too_few else None,
        summary=f"{opening}, the share who {who} is {size} for {group} than for {reference}. "
        f"Allowing for nothing, it is {raw}.{caveats}",
    ).doubted((*found.doubts, *_doubts(context, check, found)))


def not_allowed_for(population: Population) -> str:
    """A gap may be wholly due to a column that the user left out."""
    if not (names := deciding_columns_left_out(population)):
        return ""
    return f" This does not allow for {listed(names, 'or')}, which all but gives the outcome."


def _doubts(context: CheckContext, check: str, found: AlikeGap) -> Iterator[Doubt]:
    """What the checklist adds to the doubts of the adjusted gap."""
    if check == LEGITIMATE_GAP:
        if found.is_confirmed and not _survives_sharing(context, found):
            yield Doubt(
                code="many_checks",
                reason="With so many checks at once, a gap of this size could be chance.",
                withholds=Withholds.ACCUSATION,
            )
        return
    attribute = context.population.attribute(found.problem.attributes[0])
    yield from untested_doubts(attribute, context.settings.min_cell)


def _survives_sharing(context: CheckContext, found: AlikeGap) -> bool:
    """Whether a gap is still confirmed at this check's share of the checklist's one 5%."""
    if context.checks == 1 or context.settings.correction == "none":
        return True
    strict = context.population.derive(
        ("stricter gaps", found.problem, context.checks),
        lambda: checked_gaps(found.problem, found.comparisons * context.checks),
    )
    return any(each.confirmed and each.gap.code == found.checked.gap.code for each in strict.gaps)


def answer_of(
    context: CheckContext, findings: Sequence[Finding[LikeForLike]], quiet: str
) -> CheckAnswer:
    return CheckAnswer(
        tuple(findings), quiet, tuple(sample_notes(context.population, context.settings.min_cell))
    )
