"""Which class each of an ONNX classifier's scores is for.

Exporters name the classes in several places or nowhere, and an SVC's margins come in the opposite
order to its classes. So the order is settled once, against the graph's own labels.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairvis.core.arrays import Floats
from fairvis.core.errors import InputError
from fairvis.core.text import listed
from fairvis.models.adapter import Outputs, as_chances
from fairvis.tables.spelling import tidy

_PASSING = ("Cast", "Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze")
_PICKING = ("ArrayFeatureExtractor", "Gather")


def declared_classes(graph: Any, label: str) -> tuple[str, ...] | None:
    """Those of the step that makes the label. None if the label is the place of the top score."""
    from onnx.numpy_helper import to_array

    makers = {name: node for node in graph.node for name in node.output}
    node = makers.get(label)
    while node is not None and node.op_type in _PASSING:
        node = makers.get(node.input[0])
    if node is None:
        return ()
    if node.op_type == "ArgMax":
        return None
    found = [
        each
        for attribute in node.attribute
        if attribute.name.startswith("classlabels_")
        for each in (*attribute.ints, *map(bytes.decode, attribute.strings))
    ]
    for constant in graph.initializer if node.op_type in _PICKING else ():
        if constant.name == node.input[0]:
            found = to_array(constant).ravel().tolist()
    return tuple(map(tidy, found))


@dataclass(eq=False)
class Scores:
    """`classes` and `are_chances` are set by the first rows, and hold for all later ones."""

    declared: tuple[str, ...] | None
    classes: tuple[str, ...] = ()
    are_chances: bool = False

    def read(self, labels: NDArray[Any], scores: Any) -> Outputs:
        """The labels with a probability or a margin for each class, or alone if there is none."""
        declared = self.declared
        if isinstance(scores, list):
            declared = tuple(map(tidy, scores[0]))
            scores = [list(each.values()) for each in scores]
        table = np.asarray(scores, dtype=float).reshape(len(labels), -1)
        if not self.classes:
            self._settle(np.array([*map(tidy, labels.tolist())]), table, declared)
        return (
            Outputs(labels, self._paired(table), self.classes) if self.classes else Outputs(labels)
        )

    def _settle(self, labels: NDArray[Any], table: Floats, named: tuple[str, ...] | None) -> None:
        if named is None:
            named = tuple(map(str, range(table.shape[1])))
        if table.shape[1] == 1:
            # Margins that are all positive would all have the second class.
            is_mixed = not named or bool((labels != named[-1]).any())
            self.are_chances = is_mixed and bool(((table >= 0) & (table <= 1)).all())
        else:
            self.are_chances = as_chances(table) is not None
        table = self._paired(table)
        if self.are_chances or (table.shape[1] == 2 and np.allclose(table.sum(axis=1), 0)):
            self.classes = self._order(labels, table, named)

    def _paired(self, table: Floats) -> Floats:
        if table.shape[1] > 1:
            return table
        return np.hstack([1 - table if self.are_chances else -table, table])

    def _order(
        self, labels: NDArray[Any], table: Floats, named: tuple[str, ...]
    ) -> tuple[str, ...]:
        seen, width = sorted(set(labels.tolist())), table.shape[1]
        shown = _by_lead(labels, seen, table) if len(seen) == width else ()
        if len(named) != width or not set(seen) <= set(named):
            order = shown
        elif self.are_chances:
            order = () if width == len(seen) == 2 and shown != named else named
        elif len(seen) == width:
            order = shown
        else:
            is_first = (table[:, 0] > table[:, 1]).mean() > 0.5
            order = named if is_first == (seen[0] == named[0]) else named[::-1]
        if not order:
            raise InputError(
                f"The model's scores could not be matched with its own labels ({listed(seen)}), so "
                "it is not known which class each is for. Export it again with its classes, as "
                "skl2onnx does by default, or with its labels alone.",
                option="model",
            )
        return order


def _by_lead(labels: NDArray[Any], seen: list[str], table: Floats) -> tuple[str, ...]:
    """For each column, the label whose rows score highest in it. Empty unless each has its own."""
    centred = table - table.mean(axis=1, keepdims=True)
    means = np.array([centred[labels == each].mean(axis=0) for each in seen])
    order = tuple(seen[at] for at in means.argmax(axis=0))
    if len(seen) == 2 and len(set(order)) == 2:
        # One cut-off must part the two labels, or the scores are not what the labels came from.
        own, is_second = centred[:, 1], labels == order[1]
        return order if (own[~is_second] > own[is_second].min() + 1e-6).mean() <= 0.05 else ()
    return order if len(set(order)) == len(seen) else ()
