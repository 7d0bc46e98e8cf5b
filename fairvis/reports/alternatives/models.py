"""The retrained models in sentences and tables."""

from fairvis.charts import labels
from fairvis.core.findings import Estimate, Verdict
from fairvis.core.slices import REST, reference_label
from fairvis.core.text import counted, joined, people, points, quoted
from fairvis.metrics.catalogue import shares_of
from fairvis.remedies.bench import Bench
from fairvis.remedies.candidates import Candidate, gap_of
from fairvis.remedies.choosing import Conclusion
from fairvis.remedies.measuring import is_above_zero
from fairvis.remedies.retraining import Retraining
from fairvis.reports.alternatives.columns import column_cautions
from fairvis.reports.alternatives.remaining import still_outside
from fairvis.reports.documents.blocks import Cell, Column, IntervalChart, IntervalRow, Table
from fairvis.subgroups.details import GroupFinding
from fairvis.subgroups.groups import audit_metric, leading_audits
from fairvis.subgroups.missing import BLANK_DECISIONS

REGIONS = (
    "A win-win has a smaller gap and no less accuracy, and a lose-lose is worse on both. An "
    "inverted trade buys accuracy with a wider gap. A good trade gives up accuracy, but less than "
    "overwriting decisions at random would for the same gap; a poor trade does not. Regions go by "
    "the figures as measured, not by their intervals."
)
PICKED = (
    "If the group was picked because it looked worst in this same data, its current gap and any "
    "gain are likely to be overstated: confirm them on new people."
)
_NOTICEABLE = 0.01
_FIGURES = ("Gap", "Change in gap", "Accuracy", "Change in accuracy")


def answer(found: Retraining) -> list[str]:
    lead, detail = _conclusion(found)
    picked = [PICKED] * (found.question.slice is not None and bool(found.current.finding.confirmed))
    return [" ".join([lead, *column_cautions(found.bench)]), " ".join([detail, *picked])]


def _conclusion(found: Retraining) -> list[str]:
    bench, now, chosen = found.bench, found.current, found.chosen
    gap = (
        f"the gap in the {bench.metric.phrase} between {quoted(bench.group.label)} and "
        f"{_against(found)}"
    )
    tried = counted(len(found.candidates), "other model")
    allowed = f"for at most {points(bench.max_loss)} points of accuracy"
    if found.conclusion is Conclusion.NO_GAP:
        return [
            f"No other model is recommended: {gap} is not confirmed among the people "
            "set aside to test on.",
            f"It is {_ranged(now.trade.harm)} points on the {len(bench.split.report):,} people "
            "kept for reporting. That does not show that there is none.",
        ]
    if chosen is None:
        return [
            f"No other model is recommended: of {tried}, none surely narrows {gap} {allowed}, "
            "without using the group to decide and without levelling down.",
            "That does not show that no such model exists.",
        ]
    name, trade = chosen.details.name, chosen.trade
    sure = (
        f"On {len(bench.split.report):,} people who were used neither to train nor to choose it, "
        f"the gap changes by {_ranged(trade.gap_change)} points, and accuracy by "
        f"{_ranged(trade.accuracy_change)}."
    )
    if found.conclusion is Conclusion.NOT_CONFIRMED:
        return [
            f"No other model is recommended: the most promising of {tried} was not confirmed to "
            f"narrow {gap} {allowed}.",
            f"That was: {name}. {sure}",
        ]
    lead = (
        f"Recommended for review: {name[0].lower()}{name[1:]}. That takes {gap} from "
        f"{points(now.trade.size)} to {points(trade.size)} points"
        f"{', the other way round' * ((trade.harm.value or 0) <= -_NOTICEABLE)}, with accuracy at "
        f"{trade.accuracy:.1%} against {now.trade.accuracy:.1%}."
    )
    costs = list(chosen.details.warnings)
    if (trade.accuracy_change.low or 0) < -bench.max_loss:
        allowed = points(bench.max_loss)
        costs.append(f"The loss of accuracy may be more than the {allowed} points allowed.")
    return [" ".join([lead + _verdict(found, chosen), *costs]), f"{what_it_does(chosen)} {sure}"]


def what_it_does(candidate: Candidate) -> str:
    return "" if candidate.strategy is None else candidate.strategy.does


def cautions(candidate: Candidate) -> list[str]:
    use = candidate.details.at_decision
    never = (
        f"When it decides, it {use}. That can amount to treating people by group, so it is never "
        "recommended."
    )
    return [*[never] * (use is not None), *candidate.details.warnings]


def notes(found: Retraining) -> list[str]:
    bench, split = found.bench, found.bench.split
    sample = f"Of {people(split.population.rows.analysed)}, these were used: "
    rivals = (
        "The data holds no decisions, so the model trained as it is stands for the current ones."
        if split.population.roles.decision is None
        else "Models are compared with the data's own decisions. If those were made by a model "
        "that had learned from these people, their accuracy is flattered."
    )
    copies = (
        f"Left out as copies of other rows: {split.copies:,}. A model that had learned from one "
        "would look too accurate on its copy."
    )
    return [
        f"{sample}{len(split.train):,} to train, {len(split.choose):,} to choose and "
        f"{len(split.report):,} to report on, dealt at random with a fixed seed. Every figure for "
        "a model is from the last part, so it differs a little from the full audit's.",
        *[copies] * bool(split.copies),
        f"The model: {bench.learner.description} It reads "
        f"{joined(map(quoted, bench.learner.columns))}. Each has one cut-off for everyone, set to "
        "say yes as often as the current decisions do.",
        rivals,
        "Accuracy is agreement with the labels. If those are biased, a loss of accuracy may be a "
        "correction. A model that is trained to close a gap may do so through proxies.",
        *(f"Not tried: {name}. {why}" for name, why in found.skipped.items()),
    ]


def chart(found: Retraining, *, with_keys: bool = False) -> IntervalChart:
    """The keys are what names a candidate in Python and on the command line."""

    def row(each: Candidate) -> IntervalRow:
        trade, details, is_now = each.trade, each.details, each is found.current
        remarks = [
            *["On the frontier"] * details.on_frontier,
            *[f"To decide, it {details.at_decision}"] * bool(details.at_decision),
            *[counted(len(details.warnings), "warning")] * bool(details.warnings),
        ]
        region = "Recommended: " * details.is_recommended + (details.region or "")
        cells = (
            Cell(*labels.gap(trade.harm)),
            "" if is_now else Cell(*labels.gap(trade.gap_change)),
            f"{trade.accuracy:.1%}",
            "" if is_now else Cell(*labels.gap(trade.accuracy_change)),
            Cell(region.capitalize(), ". ".join(remarks), is_strong=details.is_recommended),
        )
        name = details.name + f" [{details.candidate}]" * with_keys
        return IntervalRow(name, trade.harm, cells, is_reference=is_now)

    bench = found.bench
    return IntervalChart(
        title="Other models",
        measure="Gap against the group, points",
        label_title="Model",
        columns=(
            *(Column(title, is_number=True) for title in _FIGURES),
            Column("Trade"),
        ),
        rows=tuple(map(row, (found.current, *found.candidates))),
        equal=0,
        unit=100,
        note=f"The gap is by how many points the {bench.metric.phrase} of "
        f"{quoted(bench.group.label)} is worse than that of "
        f"{_against(found)}. Changes have paired 95% intervals, each for "
        "that model alone.",
    )


def steps_sentence(found: Retraining) -> str:
    moved = [step for step in found.steps if is_above_zero(-step.details.gap_change)]
    whose = "your model" if found.bench.learner.is_own else "the built-in model"
    if not found.steps:
        return f"There is no step or member to leave out of {whose}."
    if not moved:
        return f"None of these changes to {whose} is confirmed to narrow the gap."
    return min(moved, key=lambda step: step.details.gap_change.value or 0).summary


def steps_table(found: Retraining) -> Table:
    def result(change: Estimate) -> str:
        if is_above_zero(-change):
            return "Better for the group"
        return "Worse for the group" if is_above_zero(change) else "No confirmed change"

    rows = (
        (
            details.name,
            Cell(*labels.gap(details.gap_change)),
            Cell(*labels.gap(details.accuracy_change)),
            (details.undefined or result(details.gap_change)).capitalize(),
        )
        for details in (step.details for step in found.steps)
    )
    whose = "your model" if found.bench.learner.is_own else "the built-in model, not your system"
    changes = (Column(f"Change in {what}, points", is_number=True) for what in ("gap", "accuracy"))
    return Table(
        "Which step does the harm",
        (Column("The model"), *changes, Column("Result")),
        tuple(rows),
        f"This is about {whose}. Each row is set against the whole model, retrained as it is. "
        "The intervals of the gap are corrected for the number of rows.",
    )


def side_by_side(found: Retraining, candidate: Candidate, metric: str) -> Table:
    """One metric of the full audit, on the reporting part, under both sets of decisions."""

    def cells(finding: GroupFinding) -> tuple[Cell, ...]:
        is_compared = finding.reference is not None and not finding.too_few
        against = f"to {reference_label(finding.reference)}" if finding.reference else ""
        return (
            Cell(labels.rate(finding), labels.counts(finding)),
            Cell(*labels.gap(finding.gap if is_compared else None)),
            Cell(labels.mark(finding)[1], against * is_compared, verdict=finding.verdict),
        )

    audits = [
        audit_metric(each.part, shares_of(each.part)[metric], found.bench.settings)
        for each in (found.current, candidate)
    ]
    pairs = list(zip(*([audit.overall, *audit.cells] for audit in audits), strict=True))
    if found.question.slice is not None:
        own = (
            gap_of(found.bench, each.part, shares_of(each.part)[metric])
            for each in (found.current, candidate)
        )
        pairs.insert(0, tuple(own))
    shown = [(now, new) for now, new in pairs if not (now.too_few and new.too_few)]
    columns = (
        Column(f"{side}: {what}", is_number=what != "result")
        for side in ("Current", "Candidate")
        for what in ("rate", "gap", "result")
    )
    few = f" Not shown: {counted(len(pairs) - len(shown), 'group')} with too few people to judge."
    return Table(
        f"{audits[0].metric.title}, current and candidate",
        (Column("Group"), *columns),
        tuple((now.slice.label, *cells(now), *cells(new)) for now, new in shown),
        f"{audits[0].metric.meaning} Gaps are in points.{few * (len(shown) < len(pairs))}",
    )


def _verdict(found: Retraining, candidate: Candidate) -> str:
    """A narrower gap must not be mistaken for one that is within the limit."""
    bench, part = found.bench, candidate.part
    judged = [each for audit in leading_audits(part, bench.settings) for each in audit.judged]
    # A slice has no verdict of its own.
    remains = found.question.slice is not None and bool(candidate.finding.confirmed)
    said = " A confirmed gap would remain." * remains
    if outside := still_outside(judged):
        return f"{said} {outside}."
    is_open = any(each.verdict is Verdict.INCONCLUSIVE for each in judged) or _has_blank_doubt(
        bench
    )
    return said + " It is not shown that every group would be within the limit." * is_open


def _has_blank_doubt(bench: Bench) -> bool:
    """The models are judged on people who have a decision. Those who have none still count."""
    whole = bench.split.population
    if whole.left_out is None or whole.roles.decision is None:
        return False
    audit = audit_metric(whole, shares_of(whole)[bench.metric.name], bench.settings)
    return any(doubt.code == BLANK_DECISIONS for f in audit.judged for doubt in f.doubts)


def _against(found: Retraining) -> str:
    label = reference_label(found.bench.reference)
    return label if found.bench.reference == REST else quoted(label)


def _ranged(estimate: Estimate) -> str:
    return labels.with_range(labels.gap(estimate))
