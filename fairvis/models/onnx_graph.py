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
from fairvis.models.adapter import (
    SCORE,
    Adapter,
    Outputs,
    Waiting,
    as_chances,
    check_columns,
    in_order,
    one_each,
)
from fairvis.tables.spelling import tidy

_STANDARD = ("", "ai.onnx", "ai.onnx.ml")
_NUMPY_NAMES = {"float": "float32", "double": "float64"}


def load_onnx(content: bytes) -> Callable[[Roles], Adapter]:
    try:
        import onnx
        import onnxruntime
    except ImportError:
        raise missing_extra("An ONNX file", "onnx") from None
    parts = list(_parts(onnx.load_model_from_string(content)))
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
    call = partial(_call, session, _classes(nodes))
    return lambda roles: Adapter(name="ONNX", identity="ONNX", call=partial(call, roles))


def _parts(message: Any) -> Iterator[Any]:
    """Every part of the model, inner graphs and attributes included."""
    yield message
    for field, value in message.ListFields():
        if field.message_type is not None:
            for part in [value] if hasattr(value, "ListFields") else value:
                yield from _parts(part)


def _classes(nodes: list[Any]) -> tuple[str, ...]:
    for attribute in (attribute for node in nodes for attribute in node.attribute):
        if attribute.name.startswith("classlabels_"):
            return tuple(
                tidy(each) for each in (*attribute.ints, *map(bytes.decode, attribute.strings))
            )
    return ()


def _call(
    session: Any, classes: tuple[str, ...], roles: Roles, rows: pd.DataFrame, _: Waiting
) -> Outputs:
    first, *others = session.run(None, _feeds(session.get_inputs(), rows, roles))
    outputs = one_each(first, len(rows))
    if not others or outputs.chances is not None:
        return outputs
    if isinstance(table := others[0], list):
        classes = tuple(map(tidy, table[0]))
        table = np.array([list(each.values()) for each in table])
    if table.ndim != 2 or len(table) != len(rows):
        return outputs
    if table.shape[1] > 1 and (chances := as_chances(table)) is not None:
        classes = classes or tuple(map(str, range(table.shape[1])))
        if len(classes) == table.shape[1]:
            return Outputs(outputs.values, chances, classes)
    is_margin = table.shape[1] <= 2 and table.dtype.kind == "f"
    return Outputs(outputs.values, table[:, -1:].astype(float), SCORE) if is_margin else outputs


def _feeds(inputs: list[Any], rows: pd.DataFrame, roles: Roles) -> dict[str, NDArray[Any]]:
    # Exporters put an underscore for whatever cannot stand in a program's name.
    names = list(rows.columns)
    named = {re.sub(r"\W", "_", name): name for name in names} | {name: name for name in names}
    first = inputs[0]
    if len(inputs) == 1 and first.name not in named and len(first.shape) == 2:
        width = first.shape[1] if isinstance(first.shape[1], int) else len(roles.feature)
        return {first.name: _typed(in_order(rows, width, roles.feature), first.type)}
    check_columns(tuple(named.get(each.name, each.name) for each in inputs), rows)
    return {
        each.name: _typed(rows[[named[each.name]]], each.type).reshape(
            (-1, 1) if len(each.shape) == 2 else -1
        )
        for each in inputs
    }


def _typed(rows: pd.DataFrame, tensor: str) -> NDArray[Any]:
    kind = tensor.removeprefix("tensor(").removesuffix(")")
    if kind == "string":
        return rows.astype(object).fillna("").astype(str).to_numpy(dtype=object)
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
