"""Tests of language models. Like those of `fairvis` itself, these names are public."""

from fairvis.api.embeddings import weat
from fairvis.api.language import load, swap
from fairvis.api.suites import bbq, dialogue, trust, winogender
from fairvis.api.texts import texts
from fairvis.language.scoring.scorer import Scale, Scorer

__all__ = [
    "Scale",
    "Scorer",
    "bbq",
    "dialogue",
    "load",
    "swap",
    "texts",
    "trust",
    "weat",
    "winogender",
]
