"""One picture of all groups and their crossings, with one verdict for each."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from fairvis.analyses.groups import headline, labels
from fairvis.analyses.groups.audit import MetricAudit
from fairvis.analyses.groups.details import GroupFinding, is_no_cell
from fairvis.analyses.groups.labels import GapScale, State
from fairvis.analyses.groups.present import links_of, row_details
from fairvis.analyses.groups.result import GroupAudit
from fairvis.analyses.groups.sentences import as_told, is_weighed, ratio_note, verdict_sentence
from fairvis.core.blocks import Cell, Column, IntervalChart, IntervalRow, Mark
from fairvis.core.findings import Finding
from fairvis.core.slices import REST, Slice
from fairvis.core.text import columns_in_words, counted, joined
from fairvis.data.population import Population
from fairvis.metrics.catalogue import metrics_of
from fairvis.metrics.metric import Metric, metric_phrase
from fairvis.metrics.rules import Rule

MOST_ROWS = 14
NOT_DRAWN = "Not drawn:"
# The columns of crossings that fit beside the rows. An amount is wider than a rate.
_MOST_COLUMNS, _MOST_WIDE_COLUMNS = 7, 6
# The rows kept for flagged groups that have no place in the map.
_MOST_OTHERS = 3
_ELSEWHERE = "*"
_APART = "This metric has no limit and is no part of the headline, so it clears no group."
_NEEDS_A_LOOK = (State.OUTSIDE, State.BEHIND, State.WITHHELD)


@dataclass(frozen=True)
class _Group:
    """A group's finding on the metric drawn, if it has one, and its `worst` in the headline."""

    own: GroupFinding | None
    worst: Finding[Any]
    is_counted: bool

    @property
    def state(self) -> State:
        return labels.state(self.worst)

    @property
    def is_reference(self) -> bool:
        return self.own is not None and self.own.details.is_reference

    @property
    def rank(self) -> tuple[int, float]:
        """A sort key: the worst state first, then the widest harm, then the most people."""
        if self.state is State.TOO_FEW:
            return len(State), -(self.worst.n or 0)
        own = self.own if self.own is self.worst else None
        size = abs(own.gap.value or 0) if own and own.gap else 0
        return self.state, size if self.state > State.OPEN else -size


def overview_chart(
    found: GroupAudit, audit: MetricAudit, most: int | None = MOST_ROWS
) -> IntervalChart:
    """Each group on one metric, beside a map of the crossings, in about `most` rows or in full.

    A group is marked with its worst result on any metric, as the headline counts it. Flagged groups
    that have no place in the map come last, and the note counts whatever is not drawn.
    """
    metric, population = audit.metric, found.population
    answered = _counted(found, audit)
    groups = _groups(audit, answered or audit.judged)
    sections = _sections(population, audit, groups)
    rows, across, others = _chosen(groups, sections, metric, most)
    names = columns_in_words(sections)
    told = _Telling(GapScale(metric, audit.rule or Rule()), metrics_of(population))
    crossed = {row: _crossings(row, across, list(sections)) for row in rows}
    drawn = {*rows, *others, *(each for line in crossed.values() for each in line if each)}

    def cell(group: Slice, crossing: Slice | None) -> Cell | str:
        if crossing is None:
            return ""
        if crossing in groups:
            return told.crossing(groups[crossing])
        # A dash says that nobody is there, which is known only if they were counted.
        is_counted = any(set(each) == set(crossing) for each in audit.groupings)
        return labels.MISSING if is_counted and not is_no_cell(groups[group].worst) else ""

    def row(group: Slice) -> IntervalRow:
        cells = (cell(group, each) for each in crossed[group])
        return told.row(groups[group], *_named(group, names), *cells)

    in_map = [groups[x] for line in crossed.values() for x in line if x is not None and x in groups]
    notes = (
        *told.footnotes(in_map),
        ratio_note(metric, audit.cells) if told.scale.as_ratio else "",
        told.scale.direction if told.scale.limit is None and metric.two_sided else "",
        "" if answered else _APART,
        _not_drawn([group for each, group in groups.items() if each not in drawn]),
    )
    return IntervalChart(
        title=_title(metric, is_weighted=population.weight is not None),
        measure=_measure(told.scale, audit),
        label_title="Group",
        columns=(
            Column(metric.value_heading, True),
            Column("Result"),
            *(Column(v, True, section=name) for name, v in (_named(x, names) for x in across)),
        ),
        rows=(
            *map(row, rows),
            *(told.row(groups[each], "also", each.label) for each in others),
        ),
        equal=told.scale.equal,
        limit=told.scale.limit,
        higher_is_worse=told.scale.higher_is_worse,
        unit=told.scale.factor,
        columns_before=1,
        key=_key(list(groups.values())),
        note=" ".join(filter(None, notes)),
    )


def first_overview(found: GroupAudit) -> Iterator[IntervalChart]:
    """The picture of the metric that the answer begins with, unless the user named her own."""
    firsts = [each.metric for each in headline.leading(found.answered, 1)]
    audits = sorted(found.leading, key=lambda each: each.metric.name not in firsts)
    if audits and audits[0].groupings and not found.asked:
        yield overview_chart(found, audits[0])


def leaves_out(chart: IntervalChart) -> bool:
    """Whether some group or crossing is only counted in the picture's note."""
    return NOT_DRAWN in chart.note


def _named(group: Slice, names: Mapping[str, str]) -> tuple[str, str]:
    """The attribute of a single group, and its value as it reads beside that."""
    ((name, value),) = group.items()
    return names[name], value if group.label.endswith(value) else group.label


def _counted(found: GroupAudit, audit: MetricAudit) -> list[Finding[Any]]:
    """The findings that the headline counts, or none if this metric is no part of it."""
    answered = found.answered
    ruled = {each.metric for each in headline.ruled_among(answered)}
    findings = [each for each in answered if each.metric in ruled or each.flagged]
    is_part = audit.rule is not None or any(f.metric == audit.metric.name for f in findings)
    return findings if is_part else []


def _groups(audit: MetricAudit, answered: Sequence[Finding[Any]]) -> dict[Slice, _Group]:
    is_ruled = not headline.is_unruled(answered)

    def severity(finding: Finding[Any]) -> float:
        state = labels.state(finding)
        # Without limits there is no pass to guard, so any comparison outranks having too few.
        return len(State) if state is State.TOO_FEW and not is_ruled else state

    groups = {each.slice: _Group(each, each, is_counted=False) for each in audit.judged}
    for finding in answered:
        known = groups.get(finding.slice, _Group(None, finding, is_counted=True))
        worst = min(known.worst, finding, key=severity)
        groups[finding.slice] = _Group(known.own, worst, is_counted=True)
    return groups


def _sections(
    population: Population, audit: MetricAudit, groups: Mapping[Slice, _Group]
) -> dict[str, list[Slice]]:
    """Each attribute's groups. The longest list is first, since it alone makes no columns."""

    def in_order(name: str) -> list[Slice]:
        own = [each.slice for each in audit.rows_of((name,))]
        values = population.attribute(name).values
        if all(any(map(str.isdigit, value)) for value in values):
            places = {value: place for place, value in enumerate(values)}
            return sorted(own, key=lambda each: places.get(each[name], len(places)))
        return sorted(own, key=lambda each: (not groups[each].is_reference, groups[each].rank))

    sections = {names[0]: in_order(names[0]) for names in audit.groupings if len(names) == 1}
    return dict(sorted(sections.items(), key=lambda pair: -len(pair[1])))


def _chosen(
    groups: Mapping[Slice, _Group],
    sections: Mapping[str, Sequence[Slice]],
    metric: Metric,
    most: int | None,
) -> tuple[list[Slice], list[Slice], list[Slice]]:
    """The groups that get a row, those that get a column, and the flagged ones with neither."""
    worst_first = sorted(groups, key=lambda each: groups[each].rank)
    singles = [each for own in sections.values() for each in own]
    # A value is as pressing as the worst of its crossings.
    pressing: dict[Slice, int] = {}
    for place, group in enumerate(each for each in worst_first if len(each) == 2):
        for name, value in group.items():
            pressing.setdefault(Slice({name: value}), place)
    # The later attributes stand nearest the rows, so that the map has no hole in it.
    across = [x for own in list(sections.values())[:0:-1] for x in own if x in pressing]
    if most is not None:
        room = _MOST_COLUMNS if metric.unit.is_share else _MOST_WIDE_COLUMNS
        kept = sorted(across, key=pressing.__getitem__)[:room]
        across = [each for each in across if each in kept]

    def with_rows(room: int) -> tuple[list[Slice], list[Slice]]:
        def need(group: Slice) -> tuple[bool, bool, int, int]:
            own = groups[group]
            place = pressing.get(group, len(groups)) if own.state > State.OPEN else 0
            return not own.is_reference, own.state is State.TOO_FEW, own.state, place

        kept = set(sorted(singles, key=lambda each: (need(each), groups[each].rank))[:room])
        rows = [each for each in singles if each in kept]
        drawn = {each for row in rows for each in _crossings(row, across, list(sections))}
        simplest = sorted(worst_first, key=lambda each: (groups[each].state, len(each)))
        left = (each for each in simplest if each not in drawn and each not in singles)
        return rows, [each for each in left if groups[each].state in _NEEDS_A_LOOK]

    rows, others = with_rows(len(singles) if most is None else most)
    if most is not None:
        wanted = sum(groups[x].is_reference or groups[x].state in _NEEDS_A_LOOK for x in singles)
        spare = max(most - len(singles), min(most - wanted, _MOST_OTHERS), 0)
        rows, others = with_rows(most - min(len(others), spare))
        others = others[: most - len(rows)]
    used = [any(_crossings(row, [each], list(sections))[0] for row in rows) for each in across]
    return rows, [each for each, is_used in zip(across, used, strict=True) if is_used], others


def _crossings(row: Slice, across: Sequence[Slice], order: Sequence[str]) -> list[Slice | None]:
    """What the row makes with each column. None where an earlier row has that pair."""
    later = order[order.index(next(iter(row))) + 1 :]
    return [Slice({**row, **each}) if next(iter(each)) in later else None for each in across]


@dataclass(frozen=True)
class _Telling:
    """How groups read in a picture of one metric, among the file's `metrics`."""

    scale: GapScale
    metrics: Mapping[str, Metric]

    def row(self, group: _Group, section: str, label: str, *crossings: Cell | str) -> IntervalRow:
        own = group.own
        # A policy can hold crossings to another limit than the one that is shaded.
        is_drawn = (
            own and labels.is_compared(own) and (own.details.rule or Rule()) == self.scale.rule
        )
        # A row that says only "Reference" stands on the line that the others are measured from.
        if group.is_reference and group.state > State.WITHIN:
            is_drawn = False
        result = self._opening(group, Cell(self._words(group)))
        return IntervalRow(
            label,
            self.scale.estimate(own) if own and is_drawn else None,
            (self._rate(group), result, *crossings),
            group.worst.verdict,
            group.is_reference,
            section=section,
            tone=labels.tone(own or group.worst),
        )

    def crossing(self, group: _Group) -> Cell:
        cell = self._rate(group)
        star = _ELSEWHERE if self._elsewhere(group) and group.state < State.WITHIN else ""
        return self._opening(group, replace(cell, text=cell.text + star))

    def footnotes(self, crossings: Sequence[_Group]) -> Iterator[str]:
        """What the map's cells have no room to say: whence a result is, and why one is withheld."""
        starred = (each for each in crossings if each.state < State.WITHIN)
        if elsewhere := sorted(set(filter(None, map(self._elsewhere, starred)))):
            whence = elsewhere[0] if len(elsewhere) == 1 else "on another measure"
            yield f"{_ELSEWHERE} Marked by its result {whence}, which is worse."
        compared = [x.own for x in crossings if x.own is not None and labels.is_compared(x.own)]
        if self.scale.limit is not None and any(each.verdict is None for each in compared):
            yield "No limit is set for the crossings."
        withheld = (each.worst for each in crossings if each.state is State.WITHHELD)
        for reason, count in Counter(map(labels.withheld_reason, withheld)).items():
            who = counted(count, "crossing marked “?” has", "crossings marked “?” have")
            yield f"{who} no verdict{f': {reason}' if reason else ''}."

    def _rate(self, group: _Group) -> Cell:
        finding = group.own or group.worst
        if finding.metric != self.scale.metric.name or not is_weighed(finding):
            return Cell("")
        told = as_told(finding, self.scale.metric)
        return Cell(labels.rate(told), value=told.value, form=labels.form_of(told.metric))

    def _elsewhere(self, group: _Group) -> str:
        """Where its verdict comes from, if not from the figure that is drawn."""
        name = group.worst.metric
        if name == self.scale.metric.name:
            return "" if group.worst is group.own else "in the policy's search"
        known = self.metrics.get(name)
        return f"on the {known.told.phrase if known else metric_phrase(name)}"

    def _words(self, group: _Group) -> str:
        worst, own = group.worst, group.own
        words = labels.mark(worst)[1]
        if group.state < State.WITHIN and (elsewhere := self._elsewhere(group)):
            short = labels.short_mark(worst).words
            words = f"{words} ({elsewhere})" if worst.is_withheld else f"{short} {elsewhere}"
        elif own is not None:
            why = labels.harm_clause(own, own.details.rule or Rule(), own.details.harm_ratio)
            words = f"{words}: {why}" if why else words
        if not group.is_reference:
            return words
        if group.state > State.WITHIN:
            return labels.REFERENCE.words
        return f"Reference; {words[:1].lower()}{words[1:]}"

    def _opening(self, group: _Group, cell: Cell) -> Cell:
        """The cell with the group's mark, and all that it says when it is opened."""
        worst, own = group.worst, group.own
        symbol, words = labels.mark(worst)
        if group.is_reference and not symbol:
            symbol = labels.REFERENCE.symbol
        more = [] if own is None else list(row_details(own, self.scale))
        if elsewhere := self._elsewhere(group):
            words = f"{labels.short_mark(worst).words} {elsewhere}"
            if own is not None:
                here = labels.mark(own)[1].lower()
                more[0] = f"On the {self.scale.metric.told.phrase}: {here}. {more[0]}"
            why = verdict_sentence(worst) if worst.is_withheld else ""
            more.insert(0, f"{worst.summary} {why}".strip())
        explained = worst if own is None or (elsewhere and worst.flagged) else own
        return replace(
            cell,
            verdict=worst.verdict,
            is_strong=group.is_reference,
            mark=Mark(symbol, words, labels.short_mark(worst).tone),
            more=(worst.slice.label, *more),
            links=links_of(explained) if labels.is_compared(explained) else (),
        )


def _key(groups: Sequence[_Group]) -> tuple[Mark, ...]:
    """Each symbol once, with the number of groups and crossings that have it."""
    marks = [labels.short_mark(x.worst) for x in sorted(groups, key=_listed) if x.is_counted]
    tally = Counter(mark.symbol for mark in marks)
    # Of two states with one symbol, the milder has the words that are true of both.
    key = [
        replace(mark, words=labels.tallied(tally[symbol], mark.words))
        for symbol, mark in {mark.symbol: mark for mark in marks}.items()
        if symbol != labels.REFERENCE.symbol
    ]
    if any(each.is_reference for each in groups):
        key.append(replace(labels.REFERENCE, words="reference"))
    return tuple(key) or (Mark("", "Nothing was compared", "muted"),)


def _listed(group: _Group) -> int:
    return len(State) if group.state is State.TOO_FEW else group.state


def _title(metric: Metric, *, is_weighted: bool) -> str:
    told = metric.told
    meaning = told.meaning.removesuffix(".")
    said = meaning if metric.bad_event else f"{told.title}: {meaning[:1].lower()}{meaning[1:]}"
    if told.noun and told.definition is None:
        said = meaning
    return f"{said} (weighted)" if is_weighted else said


def _measure(scale: GapScale, audit: MetricAudit) -> str:
    is_rest = {each.reference for each in audit.cells} - {None} == {REST}
    title = scale.heading(f"{scale.name} to {'everyone else' if is_rest else 'reference'}")
    if scale.metric.unit.currency and not scale.as_ratio:
        title = f"{title}, in {scale.metric.unit.currency}"
    if scale.metric.two_sided and not scale.as_size:
        return title
    return f"{title} ({'higher' if scale.higher_is_worse else 'lower'} is worse)"


def _not_drawn(groups: Sequence[_Group]) -> str:
    if not groups:
        return ""
    sizes = Counter(len(each.worst.slice) > 1 for each in groups)
    kinds = (
        counted(sizes[at], noun) for at, noun in ((False, "group"), (True, "crossing")) if sizes[at]
    )
    marks = Counter(
        labels.short_mark(each.worst).words
        for each in sorted(groups, key=_listed)
        if each.state is not State.REFERENCE
    )
    of_them = ", ".join(labels.tallied(count, words) for words, count in marks.items())
    return f"{NOT_DRAWN} {joined(kinds)}{f' ({of_them})' if of_them else ''}."
