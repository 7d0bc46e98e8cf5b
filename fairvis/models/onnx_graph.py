"""An ONNX model: one file, standard operators, and a column or one table of numbers as input."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairvis.core.errors import InputError
from fairvis.core.extras import missing_extra
from fairvis.core.roles import Roles
from fairvis.core.text import listed, quoted
from fairvis.models.adapter import Adapter, Input, Kind, Outputs, Waiting, one_each
from fairvis.models.onnx_outputs import Scores, declared_classes

_STANDARD = ("", "ai.onnx", "ai.onnx.ml")
_NUMPY_NAMES = {"float": "float32", "double": "float64"}
_KINDS: dict[str, Kind] = {"tensor(string)": "text", "tensor(bool)": "boolean"}
_LABELS = re.compile(r"tensor\((string|bool|u?int)")
# What exporters call their one input. Any other name of a single column is the column's own.
_USUAL_NAME = re.compile(r"[Xx]|features|\w*inputs?[\w.:]*|onnx::.*")


def load_onnx(content: bytes) -> Callable[[Roles], Adapter]:
    try:
        import onnx
        import onnxruntime
    except ImportError:
        raise missing_extra("An ONNX file", "onnx") from None
    parts = list(_parts(model := onnx.load_model_from_string(content)))
    if any(isinstance(p, onnx.TensorProto) and (p.data_location or p.external_data) for p in parts):
        raise InputError(
            "The model keeps its weights in other files, which FairVis does not open. Export it "
            "again as one file.",
            option="model",
        )
    nodes = [part for part in parts if isinstance(part, onnx.NodeProto)]
    if custom := sorted({f"{n.domain}.{n.op_type}" for n in nodes if n.domain not in _STANDARD}):
        raise InputError(
            f"The model uses {listed(custom)}, beyond the standard operators. Export it without "
            "custom operators, or serve it at an endpoint.",
            option="model",
        )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    onnxruntime.disable_telemetry_events()
    session = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
    scores = Scores(declared_classes(model.graph, _label_and_scores(session)[0]))
    call, inputs = partial(_call, session, scores, _blank(parts)), _inputs(session.get_inputs())
    return lambda roles: Adapter(
        name="ONNX", identity="ONNX", call=partial(call, roles), inputs=inputs
    )


def _parts(message: Any) -> Iterator[Any]:
    """Every part of the model, inner graphs and attributes included."""
    yield message
    for field, value in message.ListFields():
        if field.message_type is not None:
            for part in [value] if hasattr(value, "ListFields") else value:
                yield from _parts(part)


def _inputs(inputs: list[Any]) -> tuple[Input, ...]:
    """One table has columns without names, and says how many only if its width is fixed."""
    kinds = [_KINDS.get(each.type, "number") for each in inputs]
    if not _is_one_table(inputs):
        return tuple(Input(each.name, kind) for each, kind in zip(inputs, kinds, strict=True))
    width = inputs[0].shape[1]
    return (Input("", kinds[0]),) * (width if isinstance(width, int) else 0)


def _is_one_table(inputs: list[Any]) -> bool:
    if len(inputs) > 1 or len((first := inputs[0]).shape) != 2:
        return False
    return bool(first.shape[1] != 1 or _USUAL_NAME.fullmatch(first.name))


def _blank(parts: list[Any]) -> str:
    """A text tensor has no blank. skl2onnx spells one out among an encoder's categories."""
    known = {word for part in parts for word in getattr(part, "strings", ())}
    return next((word for word in ("", "nan", "None") if word.encode() in known), "")


def _label_and_scores(session: Any) -> list[str]:
    """The outputs to read: the labels and their scores if it has both, or else the first."""
    outputs = session.get_outputs()
    labels = [each.name for each in outputs if _LABELS.match(each.type)]
    scores = [each.name for each in outputs if each.name not in labels]
    return [labels[0], scores[0]] if labels and scores else [outputs[0].name]


def _call(
    session: Any, scores: Scores, blank: str, roles: Roles, rows: pd.DataFrame, _: Waiting
) -> Outputs:
    feeds = _feeds(session.get_inputs(), rows, blank)
    first, *second = session.run(_label_and_scores(session), feeds)
    outputs = one_each(first, len(rows))
    if not second:
        return outputs
    outputs = scores.read(outputs.values, second[0])
    if outputs.chances is None and roles.threshold is not None:
        raise InputError(
            "The model's scores are neither probabilities nor margins between two classes, so "
            "there is nothing to cut. Leave out the cut-off, to use its labels.",
            option="threshold",
        )
    return outputs


def _feeds(inputs: list[Any], rows: pd.DataFrame, blank: str) -> dict[str, NDArray[Any]]:
    if _is_one_table(inputs):
        return {inputs[0].name: _typed(rows, inputs[0].type, blank)}
    return {
        each.name: _typed(rows[[each.name]], each.type, blank).reshape(
            (-1, 1) if len(each.shape) == 2 else -1
        )
        for each in inputs
    }


def _typed(rows: pd.DataFrame, tensor: str, blank: str) -> NDArray[Any]:
    kind = tensor.removeprefix("tensor(").removesuffix(")")
    if kind == "string":
        return rows.astype(object).fillna(blank).astype(str).to_numpy(dtype=object)
    for name, column in rows.items():
        is_fit = pd.api.types.is_numeric_dtype(column)
        if is_fit and not kind.startswith(("float", "double")):
            is_fit = bool((column.to_numpy(dtype=float, na_value=np.nan) % 1 == 0).all())
        if not is_fit:
            raise InputError(
                f"The model reads {quoted(name)} as {kind} numbers, and not all its values are. "
                "Export the model together with the steps that prepare its inputs.",
                option="model",
            )
    return rows.to_numpy(dtype=float, na_value=np.nan).astype(_NUMPY_NAMES.get(kind, kind))
