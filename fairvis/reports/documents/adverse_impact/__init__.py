"""The adverse-impact analysis, in the terms of the US Uniform Guidelines (29 CFR 1607.4)."""

from collections.abc import Iterator
from dataclasses import replace

from fairvis.core.text import people
from fairvis.governance.study import Study
from fairvis.reports import headline, method_notes
from fairvis.reports.documents.adverse_impact import comparisons, funnel, strata, unknowns
from fairvis.reports.documents.adverse_impact.findings import group_findings, stage_findings
from fairvis.reports.documents.blocks import Block, Bullets, Document, Heading, Paragraph
from fairvis.reports.documents.particulars import Particulars
from fairvis.reports.documents.sections import account, closing
from fairvis.reports.documents.sections.digest import sections_of
from fairvis.reports.documents.sections.subject import Subject, blocks_of, document_of
from fairvis.reports.gate.answer import as_ruled
from fairvis.reports.result import Result
from fairvis.reports.results import result_of
from fairvis.reports.unaudited import unaudited_sentence
from fairvis.subgroups.impact.analysis import Impact, all_bounds, impact_of, within_strata
from fairvis.subgroups.impact.funnel import funnel_of

KIND = "Adverse-impact analysis"
UNCORRECTED = (
    "The p-values are uncorrected, as is usual in these analyses. With many groups, each set "
    "against the highest rate, some will be under 0.05 by chance. The audit's verdicts allow for "
    "that, unless the correction was turned off."
)


def build(study: Study, particulars: Particulars) -> tuple[Document, Result]:
    study = study.within(particulars.by)
    subject, population, recipe = Subject(study, particulars), study.population, study.recipe
    impact, by, stages = impact_of(population, recipe.settings), particulars.by, particulars.stages
    within = within_strata(population, recipe.settings, by) if by else []
    steps = funnel_of(population, recipe, study.load, stages) if stages else None
    bounds = all_bounds(population, recipe, study.load)

    warnings = (*strata.warnings(within), *impact.audit.notes)
    ruled = as_ruled(impact.audit.judged, subject.judgement)
    verdict = headline.headline(
        [f for f in ruled if f.metric == impact.audit.metric.name], population
    )
    answer = (
        comparisons.answer(impact),
        f"The audit's verdict, allowing for chance and for many comparisons: {verdict}",
        *([strata.sentence(*within[0])] if within and not within[0][1].pooling.misleads else []),
        *([funnel.sentence(steps)] if steps else []),
        unknowns.sentence(population, impact.followed, bounds),
    )
    evidence = (
        Heading("Selection rates and tests"),
        Paragraph(
            f"The selection rate is the share who {impact.audit.metric.event}. {UNCORRECTED}"
        ),
        *comparisons.blocks(impact),
        *(strata.blocks(within) if within else ()),
        *(funnel.blocks(steps, recipe.settings) if steps else ()),
        *unknowns.blocks(population, impact.followed, bounds),
    )
    blocks = (
        Paragraph(answer[0], "lead"),
        *map(Paragraph, filter(None, [unaudited_sentence(population)])),
        *(Paragraph(warning, "warning") for warning in (*warnings, *subject.warnings)),
        *comparisons.statements(impact),
        Bullets(answer[1:]),
        *evidence,
        *blocks_of(subject, (closing.own_notes, account.left_out)),
        *_method(subject, impact),
        *blocks_of(subject, (closing.hashes, closing.sign_off)),
    )
    tables = [
        comparisons.every_pair(impact.pairs),
        *([strata.every_stratum(within)] if within else []),
    ]
    result = result_of(
        population,
        recipe,
        findings=(
            *group_findings(impact, {pair.group: each for pair, each in within}, bounds),
            *(stage_findings(steps, recipe.settings) if steps else ()),
        ),
        warnings=warnings,
        notes=(UNCORRECTED, *(steps.notes if steps else ())),
        read=lambda: (answer, sections_of(evidence)),
        unaudited=unaudited_sentence(population),
    )
    return document_of(subject, KIND, blocks, tables), replace(result, provenance=study.provenance)


def _method(subject: Subject, impact: Impact) -> Iterator[Block]:
    yield Heading("How to read the figures")
    yield Bullets(
        (
            method_notes.direction_note(subject.population),
            "Groups are compared with the one that was named or, if none was, with the highest "
            f"rate among groups of at least {people(subject.settings.min_cell)}. If fewer than "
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
            f"{method_notes.reference_note(subject.settings)} "
            f"{method_notes.rule_note(impact.audit.rule, impact.audit.metric.name)}",
            "These figures do not show why a gap arose, or whether a practice is job-related. "
            "They are no legal finding.",
        )
    )
