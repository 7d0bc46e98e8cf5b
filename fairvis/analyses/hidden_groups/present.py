"""How a search reads: each hidden group, and how its gap builds up as conditions are added."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from fairvis.analyses.groups import labels
from fairvis.analyses.groups.search.hidden import HiddenGroup, Search, beyond_the_audit
from fairvis.analyses.groups.sentences import rate_sentence, size_phrase, sureness_sentence
from fairvis.analyses.groups.slides import WHY, gaps_chart
from fairvis.analyses.groups.views import view_of
from fairvis.core.blocks import (
    Block,
    Cell,
    Column,
    Heading,
    IntervalChart,
    IntervalRow,
    Mark,
    Paragraph,
    Presentation,
    Slide,
    Statement,
)
from fairvis.core.findings import CONFIRMED_SYMBOL, Estimate, Verdict
from fairvis.core.plain import to_plain
from fairvis.core.slices import Slice, value_label
from fairvis.core.text import Unit, counted, listed, people
from fairvis.metrics.metric import Metric
from fairvis.render.slides import shortened
from fairvis.study.study import Study

NO_VERDICT = "A hidden group's gap can have good reasons, so it gets no verdict."
_UNCONFIRMED = Mark(Verdict.INCONCLUSIVE.symbol, "Not confirmed", "muted")


@dataclass(frozen=True)
class RefusedSearch:
    """A search that a report asked for, and that could not be run."""

    reason: str
    findings: tuple[()] = ()


Searched = Search | RefusedSearch


def present(search: Searched) -> Presentation:
    if isinstance(search, RefusedSearch):
        return Presentation(answer=(f"The search did not run. {search.reason}",))
    metric, power = search.metric, search.power_sentence
    title, meaning = metric.told.title, metric.told.meaning
    answer, notes = [search.headline], list(search.notes)
    if search.findings:
        notes += filter(
            None,
            (power, f"{title}: {meaning[0].lower()}{meaning[1:]}", NO_VERDICT),
        )
    elif power:
        answer.append(f"That does not show that there is none. {power}")
    blocks: list[Block] = []
    for finding in search.findings:
        blocks += statement(metric, finding), steps_chart(metric, finding)
    return Presentation(title=title, answer=tuple(answer), blocks=tuple(blocks), notes=tuple(notes))


def statement(metric: Metric, finding: HiddenGroup) -> Statement:
    return Statement(
        rate_sentence(finding, metric, finding.details.reference_value),
        f"{metric.told.title}, found by a search. {_sureness(finding)}",
        mark=None if finding.confirmed else _UNCONFIRMED,
        links=(
            view_of("explore", None, finding.slice),
            view_of("explain", metric.name, finding.slice),
        ),
    )


def steps_chart(metric: Metric, finding: HiddenGroup) -> IntervalChart:
    """A row for each added condition, with that slice's gap to everyone else."""
    details, unit = finding.details, metric.unit
    rows, before = [], Slice()
    for step in details.steps:
        ((column, value),) = step.slice.items() - before.items()
        rate = labels.MISSING if step.value is None else unit.value(metric.told_value(step.value))
        k, gap = step.k, step.gap
        if metric.bad_event:
            k, gap = None if k is None else step.n - k, None if gap is None else -gap
        cells = (
            Cell(rate, size_phrase(k, step.n), is_strong=step.slice == finding.slice),
            gap_cell(gap, unit),
            f"{CONFIRMED_SYMBOL} Confirmed gap" if step.confirmed else "Not confirmed",
        )
        label = value_label(column, value)
        tone = "group" if step.confirmed else "muted"
        rows.append(IntervalRow(f"… and {label}" if before else label, gap, cells, tone=tone))
        before = step.slice
    note = ""
    if details.echoes:
        examples = listed([each.label for each in details.strongest_echoes[:2]])
        note = (
            f"Folded under it: {counted(details.echoes, 'other confirmed slice')} that no longer "
            f"stood out once it was allowed for, such as {examples}."
        )
    return IntervalChart(
        title="How the gap builds up" if len(rows) > 1 else "The size of the gap",
        measure=f"{unit.heading('Gap to everyone else')} ({labels.worse_hint(metric.told)})",
        label_title="Group",
        columns=(
            Column(metric.value_heading, is_number=True),
            Column(unit.heading("Gap"), is_number=True),
            Column("Result"),
        ),
        rows=tuple(rows),
        equal=0,
        higher_is_worse=metric.told.higher_is_worse,
        unit=unit.scale,
        columns_before=1,
        note=note,
    )


def gap_cell(gap: Estimate | None, unit: Unit) -> Cell:
    value = None if gap is None or gap.value is None else gap.value * unit.scale
    return Cell(*labels.gap(gap, unit), value)


def summary(study: Study, results: Sequence[Searched]) -> Iterator[Statement]:
    """Each confirmed group that the audit's own tables do not hold, the surest first."""
    for search in results:
        if isinstance(search, Search):
            found = beyond_the_audit(search, study.population, study.recipe.settings.depth)
            yield from (statement(search.metric, finding) for finding in found)


def section(study: Study, results: Sequence[Searched]) -> Iterator[Block]:
    """For the audit report, which has told of the groups in its own tables already."""
    searches = [each for each in results if isinstance(each, Search)]
    yield Heading("Hidden groups")
    for refusal in dict.fromkeys(each for each in results if isinstance(each, RefusedSearch)):
        yield Paragraph(present(refusal).answer[0], "warning")
    if searches:
        yield Paragraph(
            f"Each metric below was searched by itself. {searches[0].extent} Each was compared "
            f"with everyone else. {NO_VERDICT}"
        )
    for search in searches:
        new = list(summary(study, [search]))
        said = f"{search.metric.told.title}: {search.headline}"
        if audited := len(search.findings) - len(new):
            which = counted(audited, "of them is", "of them are") if new else "All are"
            said += f" {which if search.findings[1:] else 'It is'} among the groups compared above."
        yield Paragraph(said)
        yield from new
        if search.power_sentence:
            yield Paragraph(search.power_sentence, "muted")


def slides(search: Searched) -> Iterator[Slide]:
    """One for each confirmed group, and one for the whole search."""
    if isinstance(search, RefusedSearch):
        return
    yield from (hidden_slide(search.metric, finding) for finding in search.confirmed)
    named = [(finding.slice.label, finding) for finding in search.findings]
    yield Slide(
        topic=f"The search for hidden groups: {search.metric.told.phrase}",
        sentence=search.headline,
        view=view_of("hidden_groups", search.metric.name),
        sure=search.power_sentence,
        chart=gaps_chart(search.metric, named) if named else None,
    )


def hidden_slide(metric: Metric, finding: HiddenGroup) -> Slide:
    """The finding has a verdict if a policy has ruled on it."""
    verdict = f"{finding.verdict.words}. " if finding.verdict else ""
    return Slide(
        topic=f"Hidden group {finding.slice.label}: {metric.told.phrase}",
        sentence=statement(metric, finding).text,
        view=view_of("explain", metric.name, finding.slice),
        sure=f"{verdict}Found by a search. {_sureness(finding)}",
        verdict=finding.verdict,
        confirmed=bool(finding.confirmed),
        chart=shortened(steps_chart(metric, finding), columns=(0, 2)),
        points_title=WHY,
    )


def steps_frame(findings: Iterable[HiddenGroup]) -> pd.DataFrame:
    """The steps of every finding, unrounded."""
    steps = [
        {"group": finding.slice.exact_label} | to_plain(step) | {"slice": step.slice.exact_label}
        for finding in findings
        for step in finding.details.steps
    ]
    frame = pd.json_normalize(steps, sep="_").drop(columns="gap", errors="ignore")
    return frame.rename(columns={"gap_value": "gap"})


def _sureness(finding: HiddenGroup) -> str:
    details = finding.details
    if not finding.confirmed:
        return "It stands out, but cannot be confirmed."
    if details.affected is None:
        return sureness_sentence(finding)
    return (
        f"{sureness_sentence(finding)} Of its {people(details.people)}, about "
        f"{details.affected:,} would be better off at everyone else's rate."
    )
