"""Adverse impact in words: the four-fifths rule, strata, a funnel and the unknowns."""

from collections.abc import Iterator

from fairvis.analyses.groups import headline, labels, method_notes
from fairvis.analyses.groups.missing import absences_in
from fairvis.analyses.groups.sentences import group_phrase, people_phrase
from fairvis.analyses.hiring.adverse_impact import AdverseImpact, Impact
from fairvis.analyses.hiring.cells import p_phrase, ratio_text
from fairvis.analyses.hiring.funnel import Funnel
from fairvis.analyses.hiring.pairs import SelectionPair
from fairvis.analyses.hiring.reading import undecided_people
from fairvis.analyses.hiring.strata import Pooling, Stratified
from fairvis.core.blocks import Statement
from fairvis.core.findings import Verdict
from fairvis.core.text import column_words, counted, joined, listed, people, percent, quoted
from fairvis.study.result import direction_note

MOST_STATEMENTS = 3
UNCORRECTED = (
    "The p-values are uncorrected, as is usual in these analyses. With many groups, each set "
    "against the highest rate, some will be under 0.05 by chance. The audit's verdicts allow for "
    "that, unless the correction was turned off."
)
CAVEAT = (
    "Comparing like with like is no defence if people were steered toward jobs or sites by who "
    "they are."
)
_LEADS = {
    Pooling.REVERSES: "Pooling reverses the result. ",
    Pooling.HIDES: "Pooling hides a gap. ",
    Pooling.INFLATES: "Pooling exaggerates the gap. ",
    Pooling.AGREES: "",
}


def four_fifths_sentence(impact: Impact) -> str:
    if all(pair.ratio is None for pair in impact.pairs):
        return "No ratio can be calculated: nobody was selected in the groups compared with."
    below = _below(impact)
    if not below:
        clear = "group is under four fifths of the comparison group's rate"
        if tested := [pair.group.label for pair in impact.pairs if pair.is_significant]:
            clear += f", but for {listed(tested, most=3)} the gap is statistically significant"
        if any(f.is_withheld or f.details.is_no_cell for f in impact.audit.judged):
            return f"The decisions are not cleared, though on the bare figures no {clear}."
        return f"No {clear}."
    verb = "is" if len(below) == 1 else "are"
    sure = [pair.group.label for pair in below if pair.is_significant]
    lead = f"{counted(len(below), 'group')} {verb} under four fifths of the comparison group's rate"
    if not sure:
        return f"{lead}, but none of those gaps is statistically significant."
    return (
        f"{lead}. Before any correction for many tests, the gap is statistically significant for "
        f"{listed(sure, most=4)}."
    )


def _below(impact: Impact) -> list[SelectionPair]:
    below = (pair for pair in impact.pairs if pair.below_four_fifths)
    return sorted(below, key=lambda pair: pair.fisher_p)


def statements(impact: Impact) -> Iterator[Statement]:
    found = {finding.slice: finding for finding in impact.audit.cells}
    compared = [p for p in _below(impact) if found[p.group].reference is not None]
    for pair in compared[:MOST_STATEMENTS]:
        finding = found[pair.group]
        verdict = labels.result(finding).removeprefix(labels.mark(finding)[0]).strip()
        flip = " Moving one selection would reverse it, so it is no evidence." if pair.flips else ""
        yield Statement(
            f"{percent(pair.k / pair.n)} of {people_phrase(pair.group)} ({pair.k:,} of {pair.n:,}) "
            f"{impact.audit.metric.event}, against {percent(pair.reference_k / pair.reference_n)} "
            f"for {people_phrase(pair.reference)}.",
            f"Ratio {ratio_text(pair.ratio)}; Fisher's {p_phrase(pair.fisher_p)}; "
            f"{pair.shortfall.to_overall:,.1f} selections short of the two groups' overall rate."
            f"{flip} The audit's verdict: {verdict.lower()}.",
            finding.verdict,
        )


def strata_sentence(pair: SelectionPair, within: Stratified) -> str:
    by, combined = quoted(column_words(within.by)), within.combined
    who, other = group_phrase(pair.group), group_phrase(pair.reference)
    if combined.mantel_haenszel is None:
        return (
            f"No value of {by} has both {who} and {other}, with some people selected and some "
            "not, so they cannot be compared within it."
        )
    ratio = combined.ratio.value
    inside = "has no upper bound" if ratio is None else f"is {ratio_text(ratio, 2)}"
    p = p_phrase(combined.mantel_haenszel.p)
    many = f" among {within.comparisons:,} comparisons" if within.comparisons > 1 else ""
    sure = (
        "more than chance explains" if within.is_clear else f"one that chance could explain{many}"
    )
    varies = " The gap is not the same everywhere, so read each one." if within.varies else ""
    return (
        f"{_LEADS[within.pooling]}Overall, {who} has {ratio_text(pair.ratio, 2)} times the "
        f"selection rate of {other}. Within the same {by}, the ratio {inside}, and the "
        f"difference is {sure} ({p}).{varies}"
    )


def funnel_sentence(funnel: Funnel) -> str:
    stage_of = {id(finding): stage for stage in funnel.stages for finding in stage.findings}
    every = [finding for stage in funnel.stages for finding in stage.findings]
    if worrying := headline.most_worrying(every):
        first, *others = dict.fromkeys(stage_of[id(finding)].name for finding in worrying)
        also = f" There is also a gap at {listed(others)}." if others else ""
        return (
            f"The clearest gap is at {quoted(first)}. Of those who reached it, "
            f"{worrying[0].summary}{also}"
        )
    if all(finding.details.rule is None for finding in every) and any(f.gap for f in every):
        return "No stage has a confirmed gap. No limit is set for selection rates."
    if not any(f.verdict in (Verdict.PASS, Verdict.INCONCLUSIVE) for f in every):
        return "No stage could be judged: too few people reached them."
    open_ = [
        stage.name
        for stage in funnel.stages
        if any(finding.verdict is Verdict.INCONCLUSIVE for finding in stage.findings)
        or not any(finding.verdict is Verdict.PASS for finding in stage.findings)
    ]
    if open_:
        return f"No stage is surely outside the limits. At {listed(open_)} it is too early to tell."
    return (
        "At each stage, every group that could be judged is within the limits. Small gaps can "
        "still add up over the stages."
    )


def bounds_sentence(found: AdverseImpact) -> str:
    population, pairs, bounds = found.population, found.impact.followed, found.bounds
    missing = [f"{people(n)} of unknown {quoted(c)}" for c, n in population.unknown.items() if n]
    if undecided := undecided_people(population):
        missing.append(f"{people(undecided)} left out for a missing answer")
    if not missing:
        return "Everyone has a known group and a decision, so no unknowns could move the answer."
    moved = [pair.group.label for pair in pairs if bounds[pair.group].with_left_out.could_change]
    moved += [each.group.label for each in absences_in(population) if each.is_total]
    if not moved:
        return f"Whoever they are, {joined(missing)} could move no ratio listed across four fifths."
    return (
        f"At the extremes, {joined(missing)} could move the ratio across four fifths for "
        f"{listed(moved, most=4)}."
    )


def method(found: AdverseImpact) -> tuple[str, ...]:
    """How to read the figures, in the terms of the US Uniform Guidelines (29 CFR 1607.4)."""
    audit = found.impact.audit
    return (
        direction_note(found.population),
        "Groups are compared with the one that was named or, if none was, with the highest "
        f"rate among groups of at least {people(found.settings.min_cell)}. If fewer than "
        "two are that large, it is the highest rate of all.",
        "Four fifths: federal agencies generally regard a rate under four fifths of the "
        "highest as evidence of adverse impact (29 CFR 1607.4(D)). It is a rule of thumb. A "
        "smaller gap can count if it is significant, and a larger one may not if the numbers "
        "are small.",
        "z is the gap in standard deviations, with the two groups pooled. Courts often look "
        "for two or three. It is rough when few people were selected.",
        "Fisher's p is the chance of a result at least this unusual if both groups had the "
        "same chance of selection. It is exact, and cautious in small groups. Mid-p is less "
        "cautious: it counts equally likely results by half. “Statistically significant” "
        "here means that Fisher's p is under 0.05.",
        "A shortfall is how many more of the group would have been selected at the two "
        "groups' overall rate, at the comparison group's rate, or at four fifths of that.",
        "Flip-flop: if moving one selection from the comparison group would put the group "
        "ahead, a ratio under four fifths is no evidence.",
        "The audit's verdict is FairVis's own, as in its audit report, and comes from the "
        "ratio's whole 95% interval. "
        f"{method_notes.reference_note(found.settings)} "
        f"{method_notes.rule_note(audit.rule, audit.metric.name)}",
        "These figures do not show why a gap arose, or whether a practice is job-related. "
        "They are no legal finding.",
    )
