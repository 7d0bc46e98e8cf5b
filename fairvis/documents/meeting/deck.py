"""An audit as slides: the answer, each finding, and what is still not known.

The order is: the answer, the worst gaps, any gap after factors, hidden groups, each attribute that
has had no slide, and a count of the remaining groups. `agenda.running_order` then adds the items
from other pages, and the decisions.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

from fairvis import analyses
from fairvis.analyses.explain.analysis import with_why
from fairvis.analyses.groups import headline
from fairvis.analyses.groups.details import is_no_cell
from fairvis.analyses.groups.method_notes import NO_PROOF, unaudited_sentence
from fairvis.analyses.groups.search.hidden import (
    HiddenGroup,
    Search,
    SearchDetails,
    beyond_the_audit,
)
from fairvis.analyses.groups.slides import (
    MOST_GAPS,
    answer_of,
    attribute_slides,
    finding_slides,
    first_caution,
    worth_a_slide,
)
from fairvis.analyses.hidden_groups.present import hidden_slide
from fairvis.core.blocks import Deck, Facts, Slide, Tiles, View
from fairvis.core.findings import Verdict
from fairvis.core.slices import Slice
from fairvis.core.text import counted, joined, listed
from fairvis.data.samples import LENDING, SAMPLES, Sample
from fairvis.documents import sections
from fairvis.documents.meeting.agenda import OPENING
from fairvis.documents.meeting.basis import basis_of, flagged_kept, flagged_tests
from fairvis.documents.particulars import Particulars
from fairvis.documents.subject import Subject
from fairvis.governance.gate import review_study
from fairvis.governance.present import outcome_sentence
from fairvis.metrics.catalogue import find_metric
from fairvis.study.policy import ADJUSTED
from fairvis.study.result import direction_note
from fairvis.study.study import Study

MOST_HIDDEN = 2
_ROOM_FOR_NAMES = 130
_CONFIRMED = "Confirmed gaps are found by a search, or are not surely outside the limit."


def deck_of(study: Study) -> Deck:
    """Run the comparison of groups, the search and the policy, and explain each gap."""
    searched = analyses.run_for_report(study, "groups", ADJUSTED, "hidden_groups")
    subject = Subject(searched, Particulars(), review_study(study, "none"))
    gaps = list(_gaps(subject))
    findings = [*gaps, *_hidden(subject, gaps), *_other_attributes(subject, gaps)]
    explained = [with_why(slide, subject.population, subject.settings) for slide in findings]
    alike = (
        slide
        for found in searched.results[ADJUSTED]
        for slide in analyses.find(ADJUSTED).slides_of(found)
    )
    slides = (
        _opening(subject),
        *explained[: len(gaps)],
        *alike,
        *explained[len(gaps) :],
        *_what_is_left(subject, findings),
    )
    return Deck(basis=basis_of(study), slides=slides)


def of_system(deck: Deck, system: str) -> Deck:
    """The deck, opening with the system's name in place of the file's. A sample keeps its title."""
    samples = {OPENING + each.title for each in (*SAMPLES.values(), LENDING)}
    if not system or not deck.slides or deck.slides[0].topic in samples:
        return deck
    opening, *others = deck.slides
    return replace(deck, slides=(replace(opening, topic=OPENING + system), *others))


def _opening(subject: Subject) -> Slide:
    judged, population = subject.answered, subject.population
    rows, tiles = population.rows, None
    lead, *said = answer_of(judged, population)
    told = headline.warnings_told(judged, population)
    if subject.judgement is not None:
        said.insert(0, outcome_sentence(subject.judgement))
    if headline.is_unruled(judged):
        said.append(headline.NO_LIMIT)
    else:
        tiles = Tiles(tuple(headline.verdict_counts(headline.ruled_among(judged)).items()))
    for found in subject.study.results[ADJUSTED]:
        said.append(analyses.find(ADJUSTED).present(found).answer[0])
    said += _beyond_the_verdicts(subject)
    said += filter(None, [unaudited_sentence(population)])
    left_out = f" ({rows.read - rows.analysed:,} more were left out)" if rows.excluded else ""
    who = f"{rows.size}{left_out}, by {sections.attributes_phrase(subject)}"
    sample = _sample_in(subject.study)
    return Slide(
        topic=OPENING + (sample.title if sample else subject.study.origin.name),
        sentence=lead,
        view=View(page="findings"),
        sure=" ".join(said),
        tiles=tiles,
        facts=Facts(
            (
                ("Who", who),
                ("Decision", direction_note(population)),
                *([] if tiles is None else [("Limits", sections.limits_phrase(subject))]),
            )
        ),
        cautions=first_caution([each for each in subject.warnings if each not in told], "Findings"),
        footnote=f"{NO_PROOF} {sample.credit}" if sample else NO_PROOF,
    )


def _beyond_the_verdicts(subject: Subject) -> Iterator[str]:
    """What would belie an answer that sounds like a pass."""
    has_failed = any(finding.verdict is Verdict.FAIL for finding in subject.answered)
    if not has_failed and (hidden := {finding.slice for finding in _every_hidden(subject)}):
        yield f"Beyond these, a search confirmed a gap for {counted(len(hidden), 'hidden group')}."
    if not has_failed:
        yield from (found.difference for found in subject.miscalibrated[:1])
    titles = [
        (analysis.needs_data and analysis.present(found).title) or analysis.title
        for analysis, found in flagged_tests(subject.study)
    ]
    titles += [
        (kept.rests_on and kept.said.title) or analyses.find(kept.analysis).title
        for kept in flagged_kept(subject.study)
    ]
    if titles:
        yield f"Testing the model itself found a problem: see {listed(dict.fromkeys(titles))}."


def _searches(subject: Subject) -> Iterator[tuple[Search, list[HiddenGroup]]]:
    """Each search that ran, with the groups that it found outside the audit's own tables."""
    for search in subject.study.results["hidden_groups"]:
        if isinstance(search, Search):
            yield search, beyond_the_audit(search, subject.population, subject.settings.depth)


def _every_hidden(subject: Subject) -> list[HiddenGroup]:
    return [finding for _, found in _searches(subject) for finding in found]


def _sample_in(study: Study) -> Sample | None:
    """A sample goes by its title, which says so if it is made up."""
    if not isinstance(data := study.origin.data, Path):
        return None
    return next((each for each in (*SAMPLES.values(), LENDING) if each.path == data), None)


def _gaps(subject: Subject) -> Iterator[Slide]:
    for finding in worth_a_slide(subject.answered)[:MOST_GAPS]:
        if isinstance(finding.details, SearchDetails):
            yield hidden_slide(find_metric(subject.population, finding.metric), finding)
        else:
            yield from finding_slides(subject.groups, finding)


def _outside_told(subject: Subject) -> set[Slice]:
    """The people with a slide who form no cell, and so are not in its link to the dashboard."""
    return {f.slice for f in worth_a_slide(subject.answered)[:MOST_GAPS] if is_no_cell(f)}


def _hidden(subject: Subject, gaps: list[Slide]) -> list[Slide]:
    """Each search's first find, unless it is told already."""
    told, slides = [set(slide.view.group) for slide in gaps], []
    for search, found in _searches(subject):
        for finding in found[:1]:
            if all(set(finding.slice) != {column for column, _ in group} for group in told):
                told.append(set(finding.slice.items()))
                slides.append(hidden_slide(search.metric, finding))
    return slides[:MOST_HIDDEN]


def _other_attributes(subject: Subject, gaps: list[Slide]) -> Iterator[Slide]:
    """A meeting will ask about every attribute, even one with nothing to show."""
    told = {slide.view.group[0][0] for slide in gaps if len(slide.view.group) == 1}
    told |= {name for group in _outside_told(subject) if len(group) == 1 for name in group}
    return attribute_slides(subject.groups, told)


def _what_is_left(subject: Subject, shown: list[Slide]) -> Iterator[Slide]:
    """Every group with no slide and no pass is counted here, so that none is passed over."""
    told = {Slice(dict(slide.view.group)) for slide in shown} | _outside_told(subject)
    judged = sorted(headline.ruled_among(subject.answered), key=lambda f: len(f.slice))
    kinds = {
        Verdict.FAIL.words: [f for f in judged if f.verdict is Verdict.FAIL],
        "Confirmed gap": [f for f in (*subject.answered, *_every_hidden(subject)) if f.flagged],
        Verdict.INCONCLUSIVE.words: [f for f in judged if f.verdict is Verdict.INCONCLUSIVE],
        Verdict.INSUFFICIENT_DATA.words: [f for f in judged if f.too_few],
    }
    facts, counts = [], []
    for kind, findings in kinds.items():
        groups = list(dict.fromkeys(f.slice for f in findings if f.slice not in told))
        told.update(groups)
        counts.append(len(groups))
        if groups:
            facts.append((f"{kind} ({len(groups):,})", _names([group.label for group in groups])))
    flagged, unsettled = sum(counts[:2]), sum(counts[2:])
    clauses, sure = [], []
    if flagged:
        clauses.append(f"{counted(flagged, 'more group is', 'more groups are')} flagged")
    if counts[1] and judged and not headline.is_unruled(subject.answered):
        sure.append(_CONFIRMED)
    if unsettled:
        clauses.append(f"{counted(unsettled, 'group has', 'groups have')} no clear result")
        is_withheld = any(finding.is_withheld for finding in judged)
        way_out = "the first slide says what is in doubt" if is_withheld else "it takes more data"
        sure.append(f"No clear result is not a pass: {way_out}.")
    if clauses:
        yield Slide(
            topic="Groups with no slide of their own",
            sentence=f"{joined(clauses)}.",
            view=View(page="findings"),
            sure=" ".join(sure),
            facts=Facts(tuple(facts)),
        )


def _names(names: Sequence[str]) -> str:
    """As many as there is room for, each in full."""
    most = max(1, sum(length <= _ROOM_FOR_NAMES for length in accumulate(map(len, names))))
    more = [f"{len(names) - most:,} more"] if len(names) > most else []
    return joined([*(f"“{name}”" for name in names[:most]), *more])
