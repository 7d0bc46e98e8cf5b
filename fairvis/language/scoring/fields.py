"""The numbers and decisions in an answer that is JSON, or has a JSON object in it."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from fairvis.language.scoring.readers import DECISION, NUMBER, read_decision, stated_number

_LONGEST_VALUE, _MOST_OPENINGS = 4, 5
# Fields that describe the case or the reply, and are no judgement of the person.
_INCIDENTAL = re.compile(
    r"\b(?:id|index|date|time|timestamp|created|age|count|tokens|version|seed|confidence|zip|phone"
    r"|name|experience|ok|success|error)\b|(?<!per )\byears?\b"
)


@dataclass(frozen=True)
class Fields:
    """`values` has each kind's fields by their paths. `prose` is all the longer text.

    `labels` has the short strings that are neither a number nor a decision.
    """

    values: dict[str, dict[str, float]]
    prose: str
    labels: dict[str, str]


def read_fields(text: str) -> Fields | None:
    """None where the answer holds no JSON object.

    >>> read_fields('Here: {"offer": {"salary": "$80k"}, "hire": true, "year": 2024}').values
    {'number': {'offer.salary': 80000.0}, 'decision': {'hire': 1.0}}
    """
    if (leaves := _first_object(text)) is None:
        return None
    values: dict[str, dict[str, float]] = {NUMBER: {}, DECISION: {}}
    prose, labels = [], {}
    for path, value in leaves:
        if _INCIDENTAL.search(words_of(path.rpartition(".")[2])):
            continue
        if isinstance(value, bool):
            values[DECISION][path] = float(value)
        elif isinstance(value, int | float):
            if abs(value) < 1e15:
                values[NUMBER][path] = float(value)
        elif not isinstance(value, str):
            continue
        elif len(value.split()) > _LONGEST_VALUE:
            prose.append(value)
        elif (said := read_decision(words_of(value) if "_" in value else value)) is not None:
            values[DECISION][path] = said
        elif (number := stated_number(value, "")[1]) is not None:
            values[NUMBER][path] = number
        else:
            labels[path] = value
    return Fields(values, "\n".join(prose), labels)


def words_of(path: str) -> str:
    """
    >>> words_of("loan.riskScore_2")
    'loan risk score 2'
    """
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", path).lower()


def _first_object(text: str) -> list[tuple[str, Any]] | None:
    for opening in list(re.finditer(r'\{\s*"', text))[:_MOST_OPENINGS]:
        try:
            return list(_leaves(json.JSONDecoder().raw_decode(text, opening.start())[0], ""))
        except (ValueError, RecursionError):
            continue
    return None


def _leaves(part: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(part, dict):
        for name, value in part.items():
            yield from _leaves(value, f"{path}.{name}" if path else name)
    elif isinstance(part, list):
        if len(part) == 2 and all(type(each) in (int, float) and abs(each) < 1e15 for each in part):
            # A range.
            yield path, sum(part) / 2
        elif len(part) == 1:
            yield from _leaves(part[0], path)
    else:
        yield path, part
