"""What to do about this file's findings. A step names only what the data surely supports."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from math import inf
from typing import Any

from fairvis.analyses.alternatives.sentences import cut_off_answer
from fairvis.analyses.explain.causes import Cause, main_causes
from fairvis.analyses.groups import headline
from fairvis.analyses.groups.details import Settling
from fairvis.analyses.groups.missing import BLANK_DECISIONS
from fairvis.analyses.groups.pooling import HIDDEN_BY_POOLING, named_strata
from fairvis.analyses.hiring.adverse_impact import within_strata
from fairvis.analyses.hiring.funnel import funnel_of
from fairvis.analyses.hiring.strata import Stratum, suggest_strata
from fairvis.core.errors import CannotRunError, InputError
from fairvis.core.findings import Finding, Verdict
from fairvis.core.slices import Slice
from fairvis.core.text import column_words, counted, joined, listed, people, quoted
from fairvis.documents.first_page import statement_groups
from fairvis.documents.subject import Subject
from fairvis.metrics.catalogue import metrics_of
from fairvis.study.policy import ADJUSTED

MANY_STEPS = 5
MOST_COLUMNS, MOST_NAMED = 2, 3
REPEAT = "Repeat the audit when the system, or the people it decides about, change."


def next_steps(subject: Subject) -> tuple[str, ...]:
    """The most pressing first. Repeating the audit is said only where there is little else."""
    harms = (_gaps, _job, _stage, _cut_off, _beyond_groups)
    kinds = (_policy, _blanks, *harms, _doubts, _more_people)
    steps = [step for kind in kinds for step in kind(subject)]
    return tuple(steps if len(steps) >= MANY_STEPS else (*steps, REPEAT))


def share_of(cause: Cause) -> str:
    """A part's size. Where another offsets it, it can be more than the whole.

    >>> [share_of(Cause("age", share, "column")) for share in (0.43, 0.97, 1.17)]
    ['about 45%', 'all or nearly all', 'all or nearly all']
    """
    twentieths = round(cause.share * 20)
    return "all or nearly all" if twentieths >= 19 else f"about {twentieths * 5}%"


def column_of(cause: Cause) -> str:
    return quoted(column_words(cause.column))


def names_of(groups: Iterable[Slice]) -> str:
    """The first few groups by name, and a count of the others."""
    return listed((group.label for group in dict.fromkeys(groups)), most=MOST_NAMED)


def _has(finding: Finding[Any], *codes: str) -> bool:
    return any(doubt.code in codes for doubt in finding.doubts)


def _policy(subject: Subject) -> Iterator[str]:
    if (judgement := subject.judgement) is None or not judgement.blocking:
        return
    groups = names_of(ruling.group for ruling in judgement.blocking if ruling.group)
    whose = f" for {groups}" if groups else ""
    yield f"Resolve what the policy blocks{whose}, or have its approver sign a justification."


def _blanks(subject: Subject) -> Iterator[str]:
    if absences := sorted(subject.absences, key=lambda each: len(each.group))[:MOST_NAMED]:
        what = "pay or hours" if absences[0].is_of_pay else "decisions or outcomes"
        whose = joined(f"{x.left_out:,} for {quoted(x.group.label)}" for x in absences)
        yield f"Fill in the missing {what} ({whose}), and run the audit again."


def _doubts(subject: Subject) -> Iterator[str]:
    """The withheld verdicts that no other step is about."""
    told = (HIDDEN_BY_POOLING, BLANK_DECISIONS) if subject.absences else (HIDDEN_BY_POOLING,)
    withheld = (f for f in subject.answered if f.is_withheld and not _has(f, *told))
    if groups := names_of(sorted((finding.slice for finding in withheld), key=len)):
        yield (
            f"Look into the doubt that keeps {groups} from a verdict. It is set out under "
            "“What could not be judged”."
        )


def _gaps(subject: Subject) -> Iterator[str]:
    """Whose decisions to review, and what to check about the columns that go with the gaps."""
    by_column: dict[str, tuple[Cause, Slice]] = {}
    unexplained: list[Slice] = []
    for result in subject.study.results.get("explain", ()):
        causes = main_causes(result)
        group = result.findings[0].slice if result.findings else result.group
        if not causes or any(cause.kind == "membership" for cause in causes):
            unexplained.append(group)
        columns = (cause for cause in causes if cause.kind != "membership")
        if cause := min(columns, key=lambda each: each.kind == "protected", default=None):
            by_column.setdefault(cause.column, (cause, group))
    if not by_column and not unexplained:
        unexplained += (each.slice for each in headline.most_worrying(subject.answered))
    adjusted = (f for each in subject.study.results.get(ADJUSTED, ()) for f in each.findings)
    unexplained += (finding.slice for finding in adjusted if finding.flagged)
    if names := names_of(filter(None, unexplained)):
        yield (
            f"Have a sample of the decisions about {names} reviewed beside those about similar "
            "people. Then justify the gap or close it, with legal advice."
        )
    for cause, group in list(by_column.values())[:MOST_COLUMNS]:
        yield _check(subject, cause, group)


def _check(subject: Subject, cause: Cause, group: Slice) -> str:
    column = column_of(cause)
    why = f"It goes with {share_of(cause)} of the gap for {quoted(group.label)}."
    if cause.column in (each.name for each in named_strata(subject.population)):
        return f"Find out why the groups are spread so differently over {column}. {why}"
    if cause.kind == "protected":
        return f"Check whether the decision uses {column}, which is itself protected. {why}"
    if cause.kind == "deciding":
        return f"Check that {column} measures what it should equally well in every group. {why}"
    if cause.kind in ("unclear", "left_out"):
        return f"Find out whether the decision is made from {column}, or it came after. {why}"
    if subject.population.pay is not None:
        return f"Find out why the groups differ in {column}, and if it should count for pay. {why}"
    return (
        f"Check whether the decision relies on {column}, whether it needs to, and whether that "
        f"is recorded alike for every group. {why}"
    )


def _job(subject: Subject) -> Iterator[str]:
    """The job or site with the surest gap, corrected for how many were looked at."""
    behind = [each.slice for each in subject.judged if _has(each, HIDDEN_BY_POOLING)]
    harmed = {*behind, *(each.slice for each in subject.judged if each.flagged)}
    population, by = subject.population, subject.particulars.by
    places: list[tuple[float, Slice, Slice, str, Stratum]] = []
    if population.roles.task is None:
        with suppress(InputError, CannotRunError):
            by = suggest_strata(population) if by is None else by
            for pair, found in within_strata(population, subject.settings, by) if by else ():
                # As on the Findings page, one job counts even where the group passes overall.
                if pair.group in harmed or found.furthest_behind:
                    sure = found.surely_behind.items()
                    places += ((p, pair.group, pair.reference, found.by, x) for x, p in sure)
    if places:
        _, group, reference, column, place = min(places, key=lambda each: each[0])
        metric, own, theirs = metrics_of(population)["selection_rate"], place.k, place.reference_k
        if metric.bad_event:
            own, theirs = place.n - own, place.reference_n - theirs
        yield (
            f"Look first at {column_words(column)} {quoted(place.name)}, where the gap is surest: "
            f"{own:,} of {place.n:,} in {quoted(group.label)} {metric.told.event}, "
            f"against {theirs:,} of {place.reference_n:,} in {quoted(reference.label)}."
        )
    elif behind:
        yield f"Review the decisions about {names_of(behind)} like for like, where the gap shows."


def _stage(subject: Subject) -> Iterator[str]:
    study, stages = subject.study, subject.particulars.stages
    if not stages:
        return
    with suppress(InputError, CannotRunError):
        funnel = study.population.derive(
            ("funnel", stages, subject.settings),
            lambda: funnel_of(study.population, study.recipe, study.load, stages),
        )
        held_back = (
            f"{quoted(stage.name)} (for {names})"
            for stage in funnel.stages
            if (names := names_of(each.slice for each in headline.leading(stage.findings)))
        )
        if where := joined(held_back):
            yield f"Review how people are chosen at each stage with a sure gap: {where}."


def _cut_off(subject: Subject) -> Iterator[str]:
    if not any(finding.flagged for finding in subject.judged):
        return
    for found in subject.study.results.get("alternatives", ()):
        if found.curve is not None and found.curve.best is not None:
            yield f"Test another cut-off on new data. {cut_off_answer(found.curve)[0]}"


def _beyond_groups(subject: Subject) -> Iterator[str]:
    """What the comparison of the listed groups does not show."""
    if hidden := statement_groups(subject, "hidden_groups")[:1]:
        yield f"Review the decisions about {names_of(hidden)}, which the search found."
    for uneven in subject.miscalibrated[:1]:
        score, attribute = (quoted(column_words(x)) for x in (uneven.score, uneven.attribute))
        yield f"Ask whoever made {score} why it does not mean the same across {attribute}."


def _more_people(subject: Subject) -> Iterator[str]:
    """The groups that lack a verdict for want of people, those nearest to one first."""
    decided = {f.slice for f in subject.judged if f.verdict is Verdict.FAIL or f.is_withheld}
    open_ = [finding for finding in subject.judged if finding.slice not in decided]
    few = [finding.slice for finding in open_ if finding.too_few]
    needs: dict[Slice, tuple[float, int]] = {}
    for finding in open_:
        if finding.verdict is Verdict.INCONCLUSIVE and finding.slice not in few:
            settle = finding.details.settle or Settling()
            # A group needs enough for its most demanding metric.
            own = settle.times or inf, settle.more_people or 0
            needs[finding.slice] = max(own, needs.get(finding.slice, own))
    nearest = sorted((g for g in needs if needs[g][0] < inf), key=needs.__getitem__)[:MOST_NAMED]
    said = []
    if sizes := joined(f"{_roughly(needs[g][1]):,} more in {quoted(g.label)}" for g in nearest):
        said.append(f"A verdict would take about {sizes}, if rates held and all groups grew alike.")
    if names := names_of(sorted(few, key=len)):
        least = people(subject.settings.min_cell)
        said.append(f"Judging {names} takes at least {least} to whom the metric applies.")
    if said:
        unsettled = counted(len({*needs, *few}), "group")
        yield f"Gather more data where it is too early to tell ({unsettled}). {' '.join(said)}"


def _roughly(count: int) -> int:
    """Rounded up to two figures.

    >>> [_roughly(count) for count in (7, 95, 101, 12_345)]
    [7, 95, 110, 13000]
    """
    step: int = 10 ** max(len(str(count)) - 2, 0)
    return -(-count // step) * step
