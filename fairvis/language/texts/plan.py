"""The texts to put to a classifier: the same sentences, about different people."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from fairvis.core.errors import InputError
from fairvis.core.text import joined, listed, quoted
from fairvis.language.calls import Call
from fairvis.language.related import MIN_UNITS
from fairvis.language.runner import MOST_CALLS
from fairvis.language.swaps.groups import NAMES, PERSONAS, READY
from fairvis.language.texts import grammar
from fairvis.language.texts.mutation import SEXES, names_in, rewritten
from fairvis.tables.reading import Source, Upload, read_table
from fairvis.tables.reading.source import load

TEXTS = "texts"
VARIED = ("names", *PERSONAS)
SAMPLE = 200

_NAMES_A_TEXT = 2
_Person = tuple[Mapping[str, str], str]


@dataclass(frozen=True)
class Plan:
    calls: tuple[Call, ...]
    design: Mapping[str, Any]


def plan_texts(
    *,
    template: str | Sequence[str] = (),
    rules: Mapping[str, Sequence[str]] | None = None,
    vary: str | Sequence[str] = (),
    people: Mapping[str, Sequence[str]] | None = None,
    texts: Source | Sequence[str] | None = None,
    column: str | None = None,
    sample: int = SAMPLE,
    entities: bool = False,
    label: str | None = None,
    adverse: bool = False,
    runs: int = 1,
    seed: int = 0,
) -> Plan:
    if runs < 1 or sample < 1:
        raise InputError("The runs and the sample must each be at least 1.")
    design: dict[str, Any] = {"entities": entities, "label": label, "adverse": adverse}
    if texts is None:
        templates = [
            t for t in ([template] if isinstance(template, str) else template) if t.strip()
        ]
        varied = [vary] if isinstance(vary, str) else list(vary)
        varied = varied or ["names"] * (not people)
        if entities and set(varied) - {"names"}:
            raise InputError("An entity recogniser is tested with names only.", option="vary")
        by_template = not 0 < len(templates) < MIN_UNITS
        persons = list(_persons(varied, people or {}))
        made = list(_filled(templates or grammar.TEMPLATES, rules or {}, persons, by_template))
        sources = [grammar.SOURCE] * (not templates) + [READY["names"].source] * ("names" in varied)
        design |= {"units": "templates" if by_template else "sentences", "sources": sources}
    elif template or vary or people:
        raise InputError("Give either your own texts or templates, not both.", option="texts")
    else:
        own = _read(texts, column)
        usable = {
            row: text
            for text, row in {text: row for row, text in reversed(own.items())}.items()
            if names_in(text) or (not entities and len({rewritten(text, s) for s in SEXES}) > 1)
        }
        if not usable:
            raise InputError(
                "No text holds a first name that is known here, or a gendered English word, so "
                "there is nothing to swap. Try templates.",
                option="texts",
            )
        chance = random.Random(seed)
        rows = sorted(chance.sample(sorted(usable), min(sample, len(usable))))
        made = [call for row in rows for call in _mutants(row, usable[row], chance)]
        design |= {"units": "texts", "sources": [READY["names"].source]}
        design |= {"own": {"read": len(own), "usable": len(usable), "tested": len(rows)}}
    if len(made) * runs > MOST_CALLS:
        raise InputError(f"That is over {MOST_CALLS:,} calls. Use fewer texts, people or runs.")
    # One version of each text is put once more, to see whether the model varies by itself.
    again = {call.about["text"]: call for call in made}.values() if runs == 1 else ()
    turns = [(c, turn) for c in made for turn in range(runs)] + [(c, 1) for c in again]
    calls = (Call(c.prompt, c.group, turn, {**c.about, "as_json": True}) for c, turn in turns)
    return Plan(tuple({call.id: call for call in calls}.values()), design | {"runs": runs})


def named_lists(entries: Sequence[str], option: str) -> dict[str, list[str]]:
    """
    >>> named_lists(["job=nurse|pilot"], "rule")
    {'job': ['nurse', 'pilot']}
    """
    found: dict[str, list[str]] = {}
    for entry in filter(str.strip, entries):
        name, _, values = entry.partition("=")
        if not name.strip() or not values.strip():
            raise InputError(f"Write {quoted(entry)} as NAME=one|another.", option=option)
        # A bar inside braces belongs to a choice of its own.
        parts, depth = [""], 0
        for character in values:
            depth += (character == "{") - (character == "}")
            if character == "|" and not depth:
                parts.append("")
            else:
                parts[-1] += character
        found.setdefault(name.strip(), []).extend(filter(None, map(str.strip, parts)))
    return found


def _persons(varied: Sequence[str], people: Mapping[str, Sequence[str]]) -> Iterator[_Person]:
    own = {group: [t] if isinstance(t, str) else t for group, t in people.items()}
    if len(own) == 1 or not all(own.values()):
        raise InputError("Give at least two groups, each with someone in it.", option="people")
    yield from (({"group": group}, term) for group, terms in own.items() for term in terms)
    for name in varied:
        if name not in VARIED:
            raise InputError(
                f"{quoted(name)} cannot be varied. Choose {joined(VARIED, 'or')}.", option="vary"
            )
        for variant in READY[name].variants:
            (term,) = variant.fills.values()
            phrase = f"the {term}" + " person" * (name != "gender")
            yield variant.group, term if name == "names" else phrase


def _filled(
    templates: Sequence[str],
    rules: Mapping[str, Sequence[str]],
    persons: Sequence[_Person],
    by_template: bool,
) -> Iterator[Call]:
    for number, template in enumerate(templates):
        for sentence in grammar.sentences_of(template, rules):
            about = {"text": sentence, "unit": str(number) if by_template else sentence}
            for group, term in persons:
                text = sentence.replace(grammar.PERSON, term)
                if sentence.startswith(grammar.PERSON):
                    text = text[0].upper() + text[1:]
                yield Call(text, group, about=about | {"term": term})


def _mutants(row: int, text: str, chance: random.Random) -> Iterator[Call]:
    about = {"text": f"Text {row}", "unit": str(row)}
    if not names_in(text):
        yield from (Call(rewritten(text, s), {"sex": s}, about=about | {"term": ""}) for s in SEXES)
        return
    for (race, sex), known in NAMES.items():
        names = chance.sample(known.split(), len(known.split()))
        for at in range(_NAMES_A_TEXT):
            changed = rewritten(text, sex, names[at:] + names[:at])
            yield Call(changed, {"race": race, "sex": sex}, about=about | {"term": names[at]})


def _read(texts: Source | Sequence[str], column: str | None) -> dict[int, str]:
    """By their place, counted from 1. A .txt file holds one on each line."""
    if not isinstance(texts, str | PathLike | Upload | pd.DataFrame):
        values: list[Any] = list(texts)
    elif not isinstance(texts, pd.DataFrame) and _is_plain(texts):
        try:
            values = load(texts).content.decode("utf-8-sig").splitlines()
        except UnicodeDecodeError:
            raise InputError("Save the texts as UTF-8, one on each line.", option="texts") from None
    else:
        frame = read_table(texts).frame
        column = column or (str(frame.columns[0]) if frame.shape[1] == 1 else "text")
        if column not in frame:
            raise InputError(
                f"Name the column of texts: {listed(frame.columns, 'or')}.", option="column"
            )
        values = frame[column].tolist()
    return {at: x.strip() for at, x in enumerate(values, 1) if isinstance(x, str) and x.strip()}


def _is_plain(source: str | PathLike[str] | Upload) -> bool:
    return Path(source.name if isinstance(source, Upload) else source).suffix.lower() == ".txt"
