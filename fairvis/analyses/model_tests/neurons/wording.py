"""What the neurons test found, as findings, sentences and pictures."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from fairvis.analyses.groups import labels
from fairvis.analyses.model_tests.neurons.mediation import MOST, LayerEffects
from fairvis.analyses.model_tests.outcome import ProbeOutcome
from fairvis.core.blocks import Cell, Column, IntervalChart, IntervalRow
from fairvis.core.findings import UNDEFINED, Estimate, Finding
from fairvis.core.slices import EVERYONE, Slice
from fairvis.core.text import column_words, counted, joined, people, percent, points, quoted

NAME = "neurons"
MOST_SHOWN = 5
_LOCATES = "This locates a gap, and does not judge it."


@dataclass(frozen=True)
class TracedGap:
    """By how much more often the `other` group gets the better decision than these `n` people."""

    attribute: str
    group: str
    other: str
    n: int
    total: Estimate

    @property
    def is_sure(self) -> bool:
        return _is_sure(self.total)


@dataclass(frozen=True, kw_only=True)
class Trace:
    """One of the two questions: the attribute `is_alone`, or the groups are as they are.

    Of the `people` tested, so many are `changed` by one of the `attributes` alone. Only a sure
    `contrast` has `layers`, which were measured on so many `patched` people.
    """

    is_alone: bool
    attributes: tuple[str, ...]
    people: int
    is_read: bool = True
    changed: int = 0
    contrast: TracedGap | None = None
    layers: tuple[LayerEffects, ...] = ()
    patched: int = 0
    fed_by: Mapping[tuple[int, int], str] = field(default_factory=dict)

    def effect(self, place: tuple[int, int]) -> Estimate:
        return self.layers[place[0]].alone[place[1]]

    @property
    def shown(self) -> list[tuple[int, int]]:
        """The layer and place of the neurons that add most, those that surely do first."""
        every = ((at, n) for at, layer in enumerate(self.layers) for n in range(len(layer.alone)))
        adding = [each for each in every if (self.effect(each).value or 0) > 0]
        adding.sort(key=lambda at: (not _is_sure(self.effect(at)), -(self.effect(at).value or 0)))
        return adding[:MOST_SHOWN]


@dataclass(frozen=True, kw_only=True)
class NeuronDetails:
    """Layers and neurons count from 1. A whole effect has neither.

    A whole layer always passes on the whole gap, so `neurons_for_most` counts how many of its
    neurons, strongest first, give most of it.

    A finding's metric ends in `effect` for the whole network, `neuron_effect` for one neuron, and
    `layer_effect` for a layer's three strongest together.
    """

    layer: int | None = None
    neurons: tuple[int, ...] = ()
    neurons_for_most: int | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class NeuronOutcome(ProbeOutcome):
    """`pictures` has each chart with the sentence that it shows."""

    pictures: tuple[tuple[str, IntervalChart], ...]


def outcome(alone: Trace, gap: Trace, hidden: Sequence[int], notes: Sequence[str]) -> NeuronOutcome:
    first, second = _sentence(alone), _sentence(gap)
    pictures = tuple(
        (sentence, chart)
        for sentence, trace in ((first, alone), (second, gap))
        if trace.contrast is not None and trace.layers
        for chart in _charts(trace, trace.contrast)
    )
    return NeuronOutcome(
        test=NAME,
        # Alone, "it changes no decision" would read as a clean bill.
        answer=(first, second, _LOCATES) if alone.layers else (f"{first} {second}", _LOCATES),
        rates=(),
        findings=(*_findings(alone), *_findings(gap)),
        charts=tuple(chart for _, chart in pictures[:1]),
        more=tuple(chart for _, chart in pictures[1:]),
        notes=(*notes, *_notes(alone, gap, hidden)),
        pictures=pictures,
    )


def _sentence(trace: Trace) -> str:
    names, found = joined(map(column_words, trace.attributes), "or"), trace.contrast
    if found is not None and found.is_sure:
        size, group, other = (
            points(found.total.value or 0),
            *map(quoted, (found.group, found.other)),
        )
        if trace.is_alone:
            return (
                f"Changing only {column_words(found.attribute)}, from {group} to {other}, raises "
                f"the share who get the better decision by {size} points. "
                f"{_carrier(trace, found.total)}"
            )
        return (
            f"With proxies and every other difference, {group} gets the better decision {size} "
            f"points less often than {other}. {_carrier(trace, found.total)}"
        )
    if not trace.is_alone:
        return "No gap between the groups' decisions is confirmed, so none is traced."
    if not trace.is_read:
        return f"The network does not read {names}."
    if not trace.changed:
        return f"Changing only {names} alters no decision among {people(trace.people)}."
    return (
        f"Changing only {names} alters the decision for {trace.changed:,} of "
        f"{people(trace.people)}, with no sure direction to trace. The flip test judges that."
    )


def _carrier(trace: Trace, whole: Estimate) -> str:
    if not trace.shown or not _is_sure(effect := trace.effect(trace.shown[0])):
        return "No single neuron is shown to carry that."
    layer, neuron = trace.shown[0]
    name, size = f"{neuron + 1} of layer {layer + 1}", points(effect.value or 0)
    if fed := trace.fed_by.get((layer, neuron)):
        name += f" (fed by {fed})"
    if (effect.high or 0) < (whole.value or 0) / 2:
        return f"That is spread out: the strongest neuron, {name}, carries {size} points."
    alone = f"Neuron {name} carries {size} points by itself."
    if (effect.low or 0) > (whole.value or 0):
        return f"{alone} The rest of the network offsets some of that."
    return alone


def _charts(trace: Trace, found: TracedGap) -> Iterator[IntervalChart]:
    if trace.is_alone:
        topic, whole = (
            f"Only {column_words(found.attribute)} changed",
            f"{found.group} → {found.other}",
        )
    else:
        topic, whole = "The groups as they are", f"{found.group} against {found.other}"

    def chart(
        what: str, column: str | None, rows: Sequence[tuple[str, Estimate, str]], note: str
    ) -> IntervalChart:
        def row(label: str, effect: Estimate, remark: str) -> IntervalRow:
            cells = (Cell(*labels.gap(effect)), *([Cell(remark)] if column else []))
            return IntervalRow(label, effect, cells)

        return IntervalChart(
            title=f"{topic}: {what}",
            measure="Gap carried, points",
            label_title="Through",
            columns=(Column("Points", True), *([Column(column)] if column else [])),
            rows=(
                row(f"The whole network ({whole})", found.total, ""),
                *(row(*each) for each in rows),
            ),
            equal=0,
            unit=100,
            as_bars=True,
            note=note,
        )

    alone = [
        (f"Layer {at[0] + 1}, neuron {at[1] + 1}", trace.effect(at), trace.fed_by.get(at, ""))
        for at in trace.shown
    ]
    total = sum(len(each.alone) for each in trace.layers)
    note = f"The strongest of {counted(total, 'neuron')}, each by itself. They need not add up."
    yield chart("neurons", None if trace.is_alone else "Fed most by", alone, note)
    together = [
        (_named(at, each.strongest), each.together, f"{each.needed:,} of {len(each.alone):,}")
        for at, each in enumerate(trace.layers)
    ]
    note = (
        "Each layer's strongest neurons, together. A whole layer passes on the whole gap, so "
        "layers differ in how few neurons that takes."
    )
    yield chart("layers", f"Neurons for {percent(MOST)} of it", together, note)


def _named(layer: int, neurons: Sequence[int]) -> str:
    numbers = joined(str(each + 1) for each in neurons)
    return f"Layer {layer + 1}, {'neurons' if len(neurons) > 1 else 'neuron'} {numbers}"


def _findings(trace: Trace) -> Iterator[Finding[Any]]:
    found, kind = trace.contrast, "attribute" if trace.is_alone else "group"

    def finding(metric: str, effect: Estimate, n: int, summary: str, **where: Any) -> Finding[Any]:
        return Finding(
            check=NAME,
            slice=Slice({found.attribute: found.group}) if found else EVERYONE,
            reference=Slice({found.attribute: found.other}) if found else None,
            metric=f"{kind}_{metric}",
            n=n,
            value=effect.value,
            low=effect.low,
            high=effect.high,
            summary=summary,
            details=NeuronDetails(**where),
        )

    def part(metric: str, at: int, neurons: Sequence[int], effect: Estimate) -> Finding[Any]:
        return finding(
            metric,
            effect,
            trace.patched,
            f"{_named(at, neurons)}: {labels.with_range(labels.gap(effect))} points.",
            layer=at + 1,
            neurons=tuple(each + 1 for each in neurons),
            neurons_for_most=trace.layers[at].needed if metric == "layer_effect" else None,
        )

    total = found.total if found else UNDEFINED if trace.changed else Estimate(0.0, 0.0, 0.0)
    yield finding("effect", total, found.n if found else trace.people, _sentence(trace))
    for at, layer in enumerate(trace.layers):
        yield part("layer_effect", at, layer.strongest, layer.together)
        yield from (part("neuron_effect", at, [n], each) for n, each in enumerate(layer.alone))


def _notes(alone: Trace, gap: Trace, hidden: Sequence[int]) -> Iterator[str]:
    yield (
        f"The network's hidden layers have {joined(f'{each:,}' for each in hidden)} neurons. "
        "Layers and neurons count from 1. Of several groups, the surest gap is traced."
    )
    if alone.layers:
        yield (
            f"Only the attribute changed: for {people(alone.patched)} of the group, one neuron at "
            "a time got the value that it has for the same person in the other group. The change "
            "in decisions is its natural indirect effect (Vig et al., 2020)."
        )
    if gap.layers:
        yield (
            f"The groups as they are: for {people(gap.patched)} of the group, one neuron at a "
            "time got its value from a random member of the other group, and then from one of "
            "their own. The difference is its effect. This gap holds every way in which the "
            "groups differ, legitimate ones too."
        )
    yield "Intervals are 95%, widened for the number of groups and neurons that were looked at."


def _is_sure(effect: Estimate) -> bool:
    return (effect.low or 0) > 0
