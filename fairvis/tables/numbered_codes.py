"""Telling the codes 1.1 and 1.10, which are two groups, from an amount that is typed both ways."""

import re

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairvis.tables.spelling import FINAL_ZERO, words_in

_CODE_WORD = re.compile(
    "code|id|grade|band|level|step|class|category|group|type|unit|section|clause|version|dept"
    "|department|site|branch|region|district|job|occupation|race|ethnicity"
)
_AMOUNT_WORD = re.compile(
    "scores?|points|mark|rating|gpa|probability|risk|prediction|pay|wages?|salary|income|bonus"
    "|price|cost|fee|premium|amount|rate|ratio|percent|pct|weight|height|age|years|hours|tenure"
)
_FEW = 30


def code_with_final_zero(name: str, texts: pa.Array) -> str | None:
    """One of the values that would lose a final zero as a number, if this is a column of codes.

    The last telling word of the name decides, as in "pay grade". Failing that, codes are few, or
    count up as the sections of a book do: 1.9, 1.10, 1.11.

    >>> [code_with_final_zero(name, pa.array(["1.1", "1.10"])) for name in ("pay grade", "pay")]
    ['1.10', None]
    """
    telling = [w for w in words_in(name) if _CODE_WORD.fullmatch(w) or _AMOUNT_WORD.fullmatch(w)]
    if telling and _AMOUNT_WORD.fullmatch(telling[-1]):
        return None
    padded = _matching(texts.filter(pc.ends_with(texts, "0")), FINAL_ZERO).unique()
    if not len(padded):
        return None
    # No program writes amounts as 1.2 and 1.10, so such codes need not meet to be known.
    if telling and len(_matching(texts, "[.,][1-9]$")):
        return str(padded[0])
    stems = pc.utf8_rtrim(padded, "0")
    bare = texts.filter(pc.is_in(texts, stems)).unique()
    is_twin = pd.Series([*bare.to_pylist(), *stems.to_pylist()]).duplicated().to_numpy()
    twins = padded.filter(is_twin[len(bare) :])
    if not len(twins):
        return None
    counts_up = len(_matching(twins, r"[.,][12]0$")) == len(twins)
    if telling or len(texts.unique()) <= _FEW or (counts_up and not len(_matching(texts, "[.,]0"))):
        return str(twins[0])
    return None


def holds_numbered_codes(distinct: pd.Series) -> bool:
    """Whether a column's distinct values are such codes, which must not be put in bands."""
    if pd.api.types.is_numeric_dtype(distinct):
        return False
    texts = pa.array(distinct.dropna().astype("str").str.strip().tolist(), pa.large_string())
    return code_with_final_zero(str(distinct.name), texts) is not None


def _matching(texts: pa.Array, pattern: str) -> pa.Array:
    return texts.filter(pc.match_substring_regex(texts, pattern))
