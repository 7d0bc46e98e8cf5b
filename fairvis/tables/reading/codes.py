"""Codes that pass for numbers: job grade 1.10 beside 1.1, or department 12E3."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray

from fairvis.core.text import quoted
from fairvis.tables.file_doubts import FileDoubt, doubting
from fairvis.tables.reading.cells import Cells, Mask, as_mask
from fairvis.tables.reading.figures import Figures
from fairvis.tables.table import Change


def exponent_codes(cells: Cells, figures: Figures, numbers: NDArray[np.float64]) -> Mask:
    """For each value, whether it is like 12E3. Programs write a point or a sign: 1.2E+04."""
    is_code = figures.is_decorated & ~np.isnan(numbers)
    if is_code.any():
        texts = cells.trimmed.filter(is_code)
        is_code[is_code] = as_mask(pc.match_substring_regex(texts, "^[0-9]+[eE][0-9]+$"))
    return is_code


def kept_as_text(name: str, cells: Cells, is_code: Mask, index: pd.Index) -> Change:
    rows = np.flatnonzero(is_code[cells.codes])
    text = (
        f"Kept {quoted(name)} as text, since {quoted(cells.texts(rows[:1])[0])} could be a code. "
        "Where a number is needed, it is read with its exponent: 12E3 is 12,000."
    )
    return Change.at(text, len(rows), index[rows])


def merged_codes(name: str, cells: Cells, mark: str, index: pd.Index) -> Iterator[Change]:
    """A warning, if values differ only in final zeros. 1 and 1.0 are too common to mention."""
    ending_in_zero = cells.trimmed.filter(pc.ends_with(cells.trimmed, "0"))
    is_padded = pc.match_substring_regex(ending_in_zero, f"^[0-9]+[{mark}][0-9]*[1-9]0+$")
    padded = ending_in_zero.filter(is_padded).unique()
    if not len(padded):
        return
    bare = cells.trimmed.filter(pc.is_in(cells.trimmed, pc.utf8_rtrim(padded, "0"))).unique()
    spellings = pd.Series([*bare.to_pylist(), *padded.to_pylist()], dtype="str")
    stems = spellings.str.rstrip("0")
    is_later = stems.duplicated()
    if not is_later.any():
        return
    first, second = spellings[stems == stems[is_later].iloc[0]].iloc[:2]
    is_merged = as_mask(pc.is_in(cells.trimmed, padded.filter(is_later.to_numpy()[len(bare) :])))
    rows = index[is_merged[cells.codes]]
    text = (
        f"In {quoted(name)}, {quoted(first)} and {quoted(second)} are read as one number. "
        "If they are different codes, put a letter before each code in the file."
    )
    yield doubting(Change.at(text, len(rows), rows), FileDoubt.MERGED_CODES, columns=[name])
