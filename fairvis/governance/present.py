"""How a judgement reads: its outcome in a sentence, and its rulings as blocks."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from fairvis.analyses.groups.details import is_no_cell
from fairvis.analyses.groups.headline import has_failure, qualifiers
from fairvis.analyses.groups.labels import form_of, value_heading
from fairvis.analyses.groups.views import view_of
from fairvis.core.blocks import (
    Block,
    Bullets,
    Cell,
    Column,
    Facts,
    IntervalChart,
    IntervalRow,
    Paragraph,
    Presentation,
    Slide,
    Table,
    Tiles,
    View,
)
from fairvis.core.findings import Finding, Verdict, listing_rank, severity_rank
from fairvis.core.slices import Slice
from fairvis.core.text import counted, joined, listed
from fairvis.governance.gate import GateRun
from fairvis.governance.judging import LEVELS, Judgement, Measure, Ruling
from fairvis.governance.kinds import kind_of, needs_data
from fairvis.governance.labels import (
    against,
    is_exact,
    limit_of,
    measured,
    rate_of,
    result_cell,
    rule_title,
    told_finding,
)
from fairvis.render.slides import shortened
from fairvis.study.policy import ADJUSTED, GROUP, Policy, PolicyRule

MOST_ROWS = 40

_CONCERNS, _PASSES = "Not shown to be within the limits", "Within the limits"
_GUARANTEED = "Guaranteed bounds"
_TOO_FEW = "Too few people to judge, which is not a pass"
_QUANTITIES = {
    "ratio": "Ratio",
    "error_ratio": "Ratio",
    "harm_ratio": "Harm ratio",
    "gap": "Gap",
    "value": "Value",
    "least_value": "Value",
    "rare_value": "Share of those who could get the rare decision",
}
_SENTENCE_END = re.compile(r"(?<=\.) ")
_ONE = {"is": "is", "has": "has", "its": "its"}
_MANY = {"is": "are", "has": "have", "its": "their"}
_TOO_EARLY = "for {} it is too early to tell"


def present_run(run: GateRun, most: int = MOST_ROWS) -> Presentation:
    """A gate's result. Of the concerns, the passes and the small groups, `most` each are shown."""
    judgement = run.judgement
    concerns = _concern_charts(judgement, most)
    passed = in_order(r for r in judgement.judged if r.verdict is Verdict.PASS)
    passes = (replace(each, is_aside=bool(concerns)) for each in _charts(_PASSES, passed, most))
    return Presentation(
        answer=tuple(filter(None, (outcome_sentence(judgement), outcome_qualifiers(judgement)))),
        warnings=run.warnings,
        blocks=(
            verdict_tiles(judgement),
            *concerns,
            *_justifications(judgement),
            *passes,
            *_too_few_table(judgement, most),
        ),
        notes=without_repeats(judgement.notes, judgement),
    )


def gate_slides(run: GateRun) -> Iterator[Slide]:
    """The outcome once beside each chart that the result shows unfolded."""
    judgement = run.judgement
    slide = Slide(
        topic=f"The policy {judgement.policy.id}, for {run.model_version}",
        sentence=outcome_sentence(judgement),
        sure=outcome_qualifiers(judgement),
        view=View(page="policy"),
        cautions=run.warnings,
    )
    blocks = present_run(run).blocks
    charts = [each for each in blocks if isinstance(each, IntervalChart) and not each.is_aside]
    for chart in charts:
        topic = f"{slide.topic} · {chart.title}" if charts[1:] else slide.topic
        yield replace(slide, topic=topic, chart=shortened(chart))
    if not charts:
        yield replace(slide, tiles=verdict_tiles(judgement))


def every_warning(run: GateRun) -> tuple[str, ...]:
    """Those about the policy and its rules, and then those about the data."""
    changes = (str(each) for each in run.study.population.changes if each.is_warning)
    return without_repeats((*run.warnings, *changes), run.judgement)


def without_repeats(texts: Iterable[str], judgement: Judgement) -> tuple[str, ...]:
    """Warnings or notes, without the sentences of any doubt that the outcome has already given."""
    outcome = outcome_qualifiers(judgement)
    reasons = {doubt.reason for finding in judgement.findings for doubt in finding.doubts}
    told = [_SENTENCE_END.split(reason) for reason in reasons if reason in outcome]

    def rest_of(text: str) -> str:
        sentences = _SENTENCE_END.split(text)
        repeated = {each for reason in told if reason[0] in sentences for each in reason}
        return " ".join(each for each in sentences if each not in repeated)

    return tuple(dict.fromkeys(filter(None, map(rest_of, texts))))


def policy_blocks(judgement: Judgement, *, is_published: bool = False) -> list[Block]:
    """The policy and its outcome, for a report.

    What `is_published` leaves out the approver, the rules' reasons and what justifications say.
    """
    return [
        Paragraph(outcome_in_full(judgement), "lead"),
        policy_facts(judgement.policy, is_published=is_published),
        rules_table(judgement, is_published=is_published),
        *concern_blocks(judgement, is_published=is_published),
    ]


def concern_blocks(judgement: Judgement, *, is_published: bool = False) -> list[Block]:
    """For a document: no passes, and the small groups by name alone, without their counts."""
    blocks: list[Block] = [*_concern_charts(judgement, MOST_ROWS)]
    if not is_published:
        blocks += _justifications(judgement)
    if few := dict.fromkeys(ruling.group.label for ruling in judgement.too_few):
        blocks.append(Paragraph(f"{_TOO_FEW}: {listed(few, most=MOST_ROWS)}."))
    return blocks


def policy_facts(policy: Policy, *, is_published: bool = False) -> Facts:
    facts = [
        ("Policy", policy.id),
        *([] if is_published else [("Approver", policy.approver)]),
        ("Jurisdiction", policy.jurisdiction or None),
        ("Lawful basis for the data", policy.lawful_basis or None),
        *([("Smallest group judged", f"{policy.min_cell:,} people")] if needs_data(policy) else []),
        *((f"Source of {name}", source) for name, source in policy.sources.items()),
        *((f"{name} was estimated", how) for name, how in policy.estimated.items()),
    ]
    return Facts(tuple(facts))


def rules_table(judgement: Judgement, *, is_published: bool = False) -> Table:
    titles = {each.number: rule_title(each) for each in judgement.rulings}
    rows = tuple(
        (
            Cell(
                f"{place}. {titles.get(place) or judgement.title_of(rule)}",
                "" if is_published else rule.reason,
            ),
            Cell(rule.demand.capitalize(), f"For {_scope(rule, judgement.policy)}"),
            "Blocks" if rule.inconclusive == "block" else "Warns",
            _found_by(judgement, place, rule),
        )
        for place, rule in enumerate(judgement.policy.rules, 1)
    )
    headings = ("Rule", "Limit", "If too early to tell", "Found")
    return Table("The rules", tuple(map(Column, headings)), rows)


def verdict_tiles(judgement: Judgement) -> Tiles:
    return Tiles(tuple(_counts(judgement.rulings).items()))


def in_order(rulings: Iterable[Ruling]) -> list[Ruling]:
    """What blocks comes first, then the worst verdicts, the simplest groups first."""
    return sorted(
        rulings,
        key=lambda r: (
            not r.blocks,
            listing_rank(r.verdict),
            len(r.group),
            r.number,
            r.measure.margin if r.measure else 0,
        ),
    )


def as_ruled(cells: Sequence[Finding[Any]], judgement: Judgement | None) -> list[Finding[Any]]:
    """The findings to draw an answer from, so that it agrees with the gate.

    They are the audit's cells, and the groups that the policy's searches hold against the system.
    A small cell that no rule reaches is left out.
    """
    if judgement is None:
        return list(cells)
    reached = {(each.finding.metric, each.finding.slice) for each in judgement.rulings}
    verdicts = {(cell.metric, cell.slice): cell.verdict for cell in cells}
    found = [
        replace(each.finding, verdict=each.verdict)
        for each in judgement.judged
        if each.rule.check != GROUP
        and kind_of(each.rule.check).metrics is None
        and each.verdict is not Verdict.PASS
        and verdicts.get((each.finding.metric, each.group)) not in (Verdict.FAIL, each.verdict)
    ]
    return [*(c for c in cells if not c.too_few or (c.metric, c.slice) in reached), *found]


def outcome_in_full(judgement: Judgement) -> str:
    """Whether the policy is met, followed by what qualifies that."""
    return f"{outcome_sentence(judgement)} {outcome_qualifiers(judgement)}".strip()


def outcome_qualifiers(judgement: Judgement) -> str:
    """The doubts, and the share of people cleared, that the outcome must be read with."""
    # A policy can be met in spite of a failure, if that is justified.
    is_plain_failure = not judgement.passes and has_failure(judgement.findings)
    return " ".join(qualifiers(judgement.findings, None if is_plain_failure else judgement.cleared))


def outcome_sentence(judgement: Judgement) -> str:
    """Whether the policy is met, and the groups that a bare "met" would hide."""
    lacks_model = any(kind_of(rule.check).must_run for rule in judgement.untested.values())
    if not judgement.has_judged and not judgement.blocking and not lacks_model:
        is_of_groups = all(kind_of(rule.check).metrics is None for rule in judgement.policy.rules)
        if any(ruling.finding.doubts for ruling in judgement.too_few):
            return "The policy is not met: nothing could be judged."
        if not judgement.too_few and not is_of_groups:
            return "The policy is not met: nothing could be judged, because no check could run."
        return (
            "The policy is not met: nothing could be judged, because no two groups have the "
            f"{judgement.policy.min_cell:,} people needed."
        )
    if not judgement.passes:
        return f"The policy is not met: {joined(_obstacles(judgement))}."
    released = [ruling for ruling in judgement.rulings if ruling.waiver]
    open_ = [r for r in judgement.judged if r.verdict is Verdict.INCONCLUSIVE and not r.waiver]
    few = [ruling for ruling in judgement.too_few if not ruling.waiver]
    absent = len(judgement.absences)
    caveats = [
        *_said(released, "{} {is} released only by a signed justification"),
        *_undecided(open_),
        *_said(few, "{} {is} too small to judge", "{} {has} too few people to judge"),
        f"{counted(absent, 'group')} had many or all decisions left out" if absent else "",
        *(f"rule {number} could judge nothing" for number in judgement.idle_rules),
    ]
    if not any(caveats):
        if not any(ruling.finding.slice for ruling in judgement.judged):
            return "The policy is met: no rule is broken."
        return "The policy is met: every group is within its limits."
    return f"The policy is met, though {joined(filter(None, caveats))}."


def _obstacles(judgement: Judgement) -> list[str]:
    failing = [ruling for ruling in judgement.blocking if ruling.verdict is Verdict.FAIL]
    failed = set(map(_subject, failing))
    others = [ruling for ruling in judgement.blocking if _subject(ruling) not in failed]
    small = [ruling for ruling in others if ruling.is_small_but_beyond]
    told = set(map(_subject, small))
    names = listed(dict.fromkeys(ruling.group.label for ruling in small), most=3)
    return [
        *_said(failing, "{} {is} outside {its} limits", "{} {is} broken"),
        *(
            f"{clause} ({names})"
            for clause in _said(small, "{} {is} small but surely treated worse")
        ),
        *_undecided([ruling for ruling in others if _subject(ruling) not in told]),
        *(
            f"{_rule_name(number, judgement.title_of(rule))} "
            f"{judgement.obstacles.get(number, 'could judge nothing')}"
            for number, rule in judgement.untested.items()
        ),
    ]


def _undecided(rulings: Sequence[Ruling]) -> Iterator[str]:
    withheld = [ruling for ruling in rulings if ruling.is_withheld]
    told = set(map(_subject, withheld))
    yield from _said(withheld, "no verdict can be given for {}")
    rest = [ruling for ruling in rulings if _subject(ruling) not in told]
    yield from _said((r for r in rest if r.is_guaranteed), "{} {is} neither proved nor refuted")
    yield from _said((r for r in rest if not r.is_guaranteed), _TOO_EARLY)


def _subject(ruling: Ruling) -> Slice | str:
    """The group, or the rule if its finding is about none: a proxy, or a rate among everyone."""
    return ruling.group if ruling.finding.slice else _rule_name(ruling.number, rule_title(ruling))


def _rule_name(number: int, title: str) -> str:
    return f"rule {number} ({title.lower()})"


def _said(rulings: Iterable[Ruling], of_groups: str, of_rules: str = "") -> Iterator[str]:
    """A clause for the rules that these rulings concern as a whole, and one for their groups."""
    subjects = dict.fromkeys(map(_subject, rulings))
    if rules := [each for each in subjects if isinstance(each, str)]:
        yield (of_rules or of_groups).format(joined(rules), **(_MANY if rules[1:] else _ONE))
    if groups := len(subjects) - len(rules):
        yield of_groups.format(counted(groups, "group"), **(_MANY if groups > 1 else _ONE))


def _counts(rulings: Iterable[Ruling]) -> dict[Verdict, int]:
    """How many groups got each verdict. Under several rules, a group has its worst."""
    worst_last = sorted(rulings, key=lambda ruling: -severity_rank(ruling.verdict))
    counts = Counter({ruling.group: ruling.verdict for ruling in worst_last}.values())
    return {verdict: counts[verdict] for verdict in Verdict}


def _found_by(judgement: Judgement, number: int, rule: PolicyRule) -> str:
    counts = _counts(ruling for ruling in judgement.rulings if ruling.number == number)
    if found := "; ".join(f"{n:,} {verdict.words.lower()}" for verdict, n in counts.items() if n):
        return found
    kind = kind_of(rule.check)
    if obstacle := judgement.obstacles.get(number):
        return obstacle.capitalize()
    if not kind.only_finds:
        return "Nothing to judge"
    return "Not run" if kind.must_run and number in judgement.unrun else kind.none_found


def _scope(rule: PolicyRule, policy: Policy) -> str:
    kind, depth = kind_of(rule.check), policy.depth_of(rule)
    if kind.scope:
        return kind.scope
    if kind.only_finds:
        where = "any usable column" if rule.with_features else "the protected attributes"
        return f"a search of up to {counted(depth, 'condition')} on {where}"
    crossed = "each pair" if depth == 2 else f"up to {depth} together"
    return "each attribute alone" if depth == 1 else f"each attribute, and {crossed}"


def _concern_charts(judgement: Judgement, most: int) -> list[IntervalChart]:
    concerns = in_order(r for r in judgement.judged if r.verdict is not Verdict.PASS)
    charts = _charts(_CONCERNS, concerns, most)
    how = "A group passes only if its whole 95% interval is within the limit."
    for at, chart in enumerate(charts):
        if chart.interval != _GUARANTEED and not all(map(_is_point, chart.rows)):
            charts[at] = replace(chart, note=f"{how} {chart.note}".strip())
            break
    return charts


def _is_point(row: IntervalRow) -> bool:
    drawn = row.estimate
    return drawn is not None and drawn.value is not None and drawn.low is drawn.high is None


def _charts(heading: str, rulings: Sequence[Ruling], most: int) -> list[IntervalChart]:
    """A chart for each limit that decides one of the first `most` rulings."""
    by_limit: dict[object, list[Ruling]] = defaultdict(list)
    for ruling in rulings[:most]:
        measure = _measure(ruling)
        limit = ruling.number, ruling.finding.metric, measure.quantity, measure.threshold
        by_limit[limit].append(ruling)
    # The worst first, and otherwise in the policy's order.
    ordered = sorted(
        by_limit.values(), key=lambda r: (not r[0].blocks, listing_rank(r[0].verdict), r[0].number)
    )
    charts = [_chart(heading, each) for each in ordered]
    if cut := _cut_note(rulings, most):
        charts[-1] = replace(charts[-1], note=f"{charts[-1].note} {cut}".strip())
    return charts


def _chart(heading: str, rulings: Sequence[Ruling]) -> IntervalChart:
    first, measure = rulings[0], _measure(rulings[0])
    quantity, is_gap = _QUANTITIES[measure.quantity], measure.quantity == "gap"
    is_signed = is_gap and not is_exact(measure)
    # In a column and not as the row's detail, which a report's signature would not cover.
    has_reference = any(map(against, rulings))
    limited = "" if first.rule.check == ADJUSTED else f", {quantity.lower()}"
    note = "A gap above zero is to the group's cost." if is_signed else ""
    chart = IntervalChart(
        title=f"{heading} · {first.number}. {rule_title(first)}{limited} {limit_of(measure)}",
        measure=quantity,
        label_title="Group",
        columns=(
            Column(first.worded.value_heading, True) if first.worded else _rate_column(rulings),
            Column("Measured", is_number=True),
            *([Column("Against")] if has_reference else []),
            Column("Result"),
        ),
        rows=tuple(_row(ruling, has_reference) for ruling in rulings),
        equal=LEVELS.get(measure.quantity, measure.threshold),
        limit=measure.threshold,
        higher_is_worse=not measure.higher_is_better,
        unit=measure.unit.scale if is_gap else 1,
        columns_before=1,
        note=note,
    )
    if not first.is_guaranteed:
        return chart
    how = "A proof passes only if its upper bound is within the limit."
    return replace(chart, interval=_GUARANTEED, note=how)


def _row(ruling: Ruling, has_reference: bool) -> IntervalRow:
    finding, measure, result = ruling.finding, _measure(ruling), result_cell(ruling)
    cells: tuple[Cell | str, ...] = (
        _rate_cell(ruling),
        Cell(*measured(measure), measure.estimate.value),
        *([against(ruling)] if has_reference else []),
        result,
    )
    links: tuple[View, ...] = ()
    if kind_of(ruling.rule.check).metrics is None and not is_no_cell(finding):
        links = (view_of("explain", finding.metric, finding.slice, finding.reference),)
    drawn = measure.estimate
    if is_exact(measure):
        drawn = replace(drawn, low=None, high=None)
    tone = result.mark.tone if result.mark else ""
    return IntervalRow(ruling.group.label, drawn, cells, ruling.verdict, tone=tone, links=links)


def _too_few_table(judgement: Judgement, most: int) -> Iterator[Table]:
    if not (rulings := sorted(judgement.too_few, key=lambda ruling: not ruling.blocks)):
        return
    columns = (Column("Group"), Column("Rule"), _rate_column(rulings), Column("Result"))
    rows = tuple(
        (
            r.group.label,
            f"{r.number}. {rule_title(r)}",
            _rate_cell(r, names_outcome=True),
            result_cell(r),
        )
        for r in rulings[:most]
    )
    is_aside = judgement.has_judged and not rulings[0].blocks
    yield Table(_TOO_FEW, columns, rows, _cut_note(rulings, most), is_aside=is_aside)


def _justifications(judgement: Judgement) -> list[Block]:
    signed = dict.fromkeys(
        f"{r.group.label}, {rule_title(r).lower()}: “{r.waiver.justification}” Signed by "
        f"{r.waiver.signer} on {r.waiver.signed}."
        for r in in_order(judgement.rulings)
        if r.waiver is not None
    )
    if not signed:
        return []
    return [Paragraph("Released by a signed justification:"), Bullets(tuple(signed)[:MOST_ROWS])]


def _rate_column(rulings: Sequence[Ruling]) -> Column:
    if not any(rate_of(ruling)[0] for ruling in rulings):
        return Column("Based on", is_number=True)
    return Column(value_heading(ruling.finding.metric for ruling in rulings), is_number=True)


def _rate_cell(ruling: Ruling, *, names_outcome: bool = False) -> Cell:
    rate, counts = rate_of(ruling)
    if not rate:
        return Cell(counts)
    if names_outcome and ruling.worded is not None and ruling.worded.bad_event:
        counts += f" {ruling.worded.bad_event}"
    return Cell(rate, counts, told_finding(ruling).value, form_of(ruling.finding.metric))


def _measure(ruling: Ruling) -> Measure:
    assert ruling.measure is not None
    return ruling.measure


def _cut_note(rulings: Sequence[Ruling], most: int) -> str:
    return f"These are the first {most} of {len(rulings):,}." if len(rulings) > most else ""
