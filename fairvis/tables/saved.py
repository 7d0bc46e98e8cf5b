"""The choices file: a recipe as a small JSON document, under the names of the flags.

It holds column names and group names, and no rows.
"""

import json
from collections.abc import Mapping
from typing import Any

from fairvis.core.errors import InputError
from fairvis.core.text import quoted
from fairvis.tables.choices import Choices, apply_choices, as_choices
from fairvis.tables.reading.saved_audits import begins_as_audit, choices_in
from fairvis.tables.recipe import Recipe
from fairvis.tables.spelling import did_you_mean

FORMAT = 1
KIND = "fairvis-choices"

_WAY_OUT = "Choose a file that FairVis saved, or correct this one."


def dump_recipe(recipe: Recipe) -> bytes:
    document = {"format": FORMAT, "kind": KIND, **as_choices(recipe)}
    return (json.dumps(document, indent=2, ensure_ascii=False, default=_plain) + "\n").encode()


def load_recipe(content: bytes) -> Recipe:
    """From a choices file, or from the one inside a saved audit."""
    content = choices_in(content) if begins_as_audit(content) else content
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise _refusal(
            f"This is not a choices file: it is not JSON ({error}). {_WAY_OUT}"
        ) from None
    if not isinstance(document, dict) or document.pop("kind", None) != KIND:
        raise _refusal(f"This is not a choices file: its kind is not {quoted(KIND)}. {_WAY_OUT}")
    if (version := document.pop("format", None)) != FORMAT:
        raise _refusal(
            f"These choices have format {version}, and this FairVis reads format {FORMAT}. "
            "Update FairVis to open them."
        )
    _validate(document)
    return apply_choices(Recipe(), document)


def _validate(document: dict[str, Any]) -> None:
    from pydantic import TypeAdapter, ValidationError

    kinds = Choices.__annotations__
    for name, value in document.items():
        if name not in kinds:
            raise _refusal(
                f"There is no choice {quoted(name)}.{did_you_mean(name, kinds)} {_WAY_OUT}"
            )
        try:
            TypeAdapter(kinds[name]).validate_python(value, strict=True)
        except ValidationError as error:
            why = error.errors()[0]["msg"].lower()
            raise _refusal(f"The choice {quoted(name)} is wrong: {why}. {_WAY_OUT}") from None


def _plain(value: Any) -> object:
    """Slices, and the NumPy numbers that a notebook may have passed."""
    return dict(value) if isinstance(value, Mapping) else value.item()


def _refusal(message: str) -> InputError:
    return InputError(message, option="choices")
