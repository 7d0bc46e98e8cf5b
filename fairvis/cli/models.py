"""The flags that say how a model is reached, declared once."""

from pathlib import Path
from typing import Annotated, Any

import typer

from fairvis.cli.flags import only_given, with_flags
from fairvis.core.text import joined
from fairvis.models.column_types import TYPES
from fairvis.tables.choices import split_pair

_PANEL = "Reaching a model"

ModelSpec = Annotated[
    str | None,
    typer.Option(
        "--model",
        metavar="SPEC",
        help="An ONNX, skops, LightGBM, XGBoost or CatBoost file, an endpoint's URL, "
        "python:MODULE:FUNCTION, or mediator.",
        rich_help_panel=_PANEL,
    ),
]

_FLAGS: dict[str, tuple[Any, str, str]] = {
    "model_type": (list[str], "COL=TYPE", f"Send a column as {joined(TYPES, 'or')}. Repeats."),
    "model_format": (str, "KIND", "The endpoint's format: json, mlflow, kserve-v1 or kserve-v2."),
    "model_batch": (int, "N", "Rows in each request. Default: 500."),
    "model_rate": (float, "X", "The most requests in a second. Default: 10."),
    "model_timeout": (float, "X", "Seconds to wait for each reply. Default: 30."),
    "model_cache": (Path, "FILE", "Keep the model's answers here, so that none is asked twice."),
    "model_cases": (Path, "FILE", "Where to write the cases for a mediator: .xlsx or .csv."),
    "model_answers": (list[Path], "FILE", "The cases as the mediator answered them. Repeats."),
}


def _read(values: dict[str, Any]) -> dict[str, Any]:
    if pairs := (given := only_given(values)).get("model_type"):
        given["model_type"] = dict(split_pair(pair, "model_type") for pair in pairs)
    return given


# The command declares `model: ModelSpec = None` itself, to pass on to `open_study`.
with_model = with_flags({_PANEL: _FLAGS}, read=_read)
